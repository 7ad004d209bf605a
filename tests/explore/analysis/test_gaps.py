"""Gap maps of shapes whose covered areas are known."""

import json

import numpy as np
import pytest
import trimesh

import condyle
from condyle._geometry.mesh import Mesh
from shapes import bone, box, facing, joint_of, slabs


def covered(numbers, role):
    return [patch["covered"] for patch in numbers[role].values()]


@pytest.mark.parametrize("rays_from", ["distal", "proximal"])
def test_a_face_that_overhangs_covers_only_what_it_lies_over(rays_from):
    # Of each 4 × 2 distal patch, 2.5 × 2 lies over its 8 × 8 mate.
    numbers = condyle.gaps(slabs(rays_from=rays_from), [0, 0, 0, 1.5, 3.5, 0])
    assert covered(numbers, "distal") + covered(numbers, "proximal") == pytest.approx([5] * 4, rel=0.03)
    assert numbers["proximal"]["medial"]["area"] == pytest.approx(64)
    assert numbers["distal"]["lateral"]["least_gap"] == pytest.approx(1.5)


def test_a_motion_covers_the_union_and_keeps_the_least_gap(cli, tmp_path):
    condyle.save_joint(slabs(), tmp_path / "joint.toml")
    (tmp_path / "p.csv").write_text("fe,abad,lar,tx,ty,tz\n0,0,0,2,-1,0\n0,0,0,1.25,1,0\n0,0,0,-1,0,0\n,,,,,\n")
    done = cli(
        "gaps", tmp_path / "joint.toml", "--poses", tmp_path / "p.csv", "-o", tmp_path / "g.svg", "--json", "--dpi", 40
    )
    numbers = json.loads(done.stdout)
    assert (numbers["frames"], numbers["left_out"]) == (2, 1)
    assert covered(numbers, "proximal") == pytest.approx([12, 12], rel=0.03)
    assert numbers["proximal"]["medial"]["least_gap"] == pytest.approx(1.25)
    assert "2 frames, and 1 left out as not viable" in (tmp_path / "g.svg").read_text("utf-8")


def test_a_plate_covers_its_shadow_on_a_ball():
    ball, plate = trimesh.creation.icosphere(4, 5), box([0, -2, -2], [1, 2, 2], 2)
    ball = Mesh(ball.vertices, ball.faces)
    joint = joint_of(bone(ball, patch=ball.face_normals[:, 0] > 0.5), bone(plate, patch=facing(plate, -1)), kind="ball")
    numbers = condyle.gaps(joint, [0, 0, 0, 6, 0, 0])
    y, z = np.meshgrid(*[np.linspace(-1.99, 1.99, 200)] * 2)
    assert covered(numbers, "proximal") == pytest.approx([16 * np.mean(5 / np.sqrt(25 - y * y - z * z))], rel=0.03)
    assert numbers["proximal"]["patch"]["least_gap"] == pytest.approx(1, abs=0.01)


def test_translations_that_were_not_measured_are_named():
    with pytest.warns(condyle.CondyleWarning, match="not measured: 1"):
        condyle.gaps(slabs(), [0, 0, 0])


@pytest.mark.parametrize(
    ("poses", "message"), [([0, 0, 0, -1, 0, 0], "not viable"), (np.zeros((10_001, 6)), "at most 10,000 poses")]
)
def test_what_has_no_map_is_refused(poses, message):
    with pytest.raises(condyle.CondyleError, match=message):
        condyle.gaps(slabs(), poses)
