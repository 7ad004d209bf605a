"""The generated foot, its stored walks, and `condyle sample` without Blender."""

import sys

import numpy as np
import pytest

import condyle
from condyle._cli.commands import sample
from condyle._engines import create_engine
from condyle._files.motion.point_tracks import read_point_tracks
from condyle._files.motion.poses import read_poses
from condyle._geometry.checks import check_bone
from condyle._rigging.frames import Anatomy, fit_frames
from condyle._samples.foot import deinonychus
from condyle._samples.walk import planted, stored_cycle
from condyle._stride.model import carried, placements, tip_paths

NAMES = [
    *("II_mtp", "II_ip1", "II_ip2"),
    *("III_mtp", "III_ip1", "III_ip2", "III_ip3"),
    *("IV_mtp", "IV_ip1", "IV_ip2", "IV_ip3", "IV_ip4"),
]


@pytest.fixture(scope="module")
def foot():
    return deinonychus().foot


def test_the_foot_has_three_toes_of_three_four_and_five_joints(foot):
    assert foot.names == NAMES
    assert [len(foot.chain(last)) for last in foot.tips] == [3, 4, 5]
    assert {link.joint.side for link in foot.links} == {"left"}


def test_bones_and_sheaths_are_sound():
    built = deinonychus()
    meshes = built.bone_names | {mesh: name for name, mesh in built.sheaths.items()}
    assert len(meshes) == 18
    faults = {"holes", "inverted_normals", "mixed_normals", "non_manifold", "zero_area", "loose_pieces", "inner_shells"}
    assert [(name, d.kind) for mesh, name in meshes.items() for d in check_bone(mesh) if d.kind in faults] == []


def test_every_calibration_is_current_and_from_all_of_pose_space(foot):
    for link in foot.links:
        assert link.joint.max_raw is not None, f"{link.joint.name} has changed: run tools/build_foot.py"
        assert not link.joint.calibration.provisional


@pytest.mark.parametrize("index", [0, 4, 7, 11])
def test_fitting_finds_the_frames_that_the_bones_were_built_on(foot, index):
    joint = foot.links[index].joint
    fitted = fit_frames(joint.kind, "left", *(Anatomy(b.mesh, b.patches) for b in (joint.proximal, joint.distal)))
    for found, bone in ((fitted.proximal, joint.proximal), (fitted.distal, joint.distal)):
        assert found[:3, 2] @ bone.frame[:3, 2] > np.cos(np.radians(2))
        assert found[:3, 0] @ bone.frame[:3, 0] > np.cos(np.radians(15))
        assert np.linalg.norm(found[:3, 3] - bone.frame[:3, 3]) < 0.1 * fitted.cylinder.radius


def test_the_rough_walk_fails_and_the_refined_one_passes(foot, engine_name):
    rough, refined = (stored_cycle(name).configurations for name in ("rough", "refined"))
    failing = set()
    for index, link in enumerate(foot.links):
        engine, poses = create_engine(link.joint, engine_name), refined[:, index]
        assert (engine.score(poses).raw >= 0.95 * link.joint.max_raw).all()
        assert engine.viable((poses[1:] + poses[:-1]) / 2).all()
        assert link.joint.prism.contains(poses[:, 3:]).all()
        if link.joint.kind == "mtp" and not (engine.score(rough[:, index]).raw >= 0.95 * link.joint.max_raw).all():
            failing.add(link.joint.name)
    assert failing == {"II_mtp", "III_mtp", "IV_mtp"}


@pytest.mark.parametrize("name", ["rough", "refined"])
def test_the_foot_walks(foot, name):
    cycle = stored_cycle(name)
    fe, tips = dict(zip(NAMES, cycle.configurations[..., 0].T, strict=True)), tip_paths(foot, cycle)
    assert len(cycle.frames) > 60
    assert cycle.configurations[-1] == pytest.approx(cycle.configurations[0], abs=0.001)
    assert np.ptp(fe["III_mtp"]) >= 40
    assert fe["II_ip1"].min() > 55
    for last in (6, 11):
        assert np.linalg.norm(np.ptp(tips[last][planted(NAMES[last])], axis=0)) < 0.01 * foot.length
    distal = placements(foot, cycle)[1]
    lowest = [carried(distal[:, i, None], link.body.vertices)[..., 2].min() for i, link in enumerate(foot.links)]
    assert min(lowest) >= 0
    assert tips[2][:, 2].min() > 40


@pytest.mark.parametrize("name", ["rough", "refined"])
@pytest.mark.parametrize("toe", [slice(3, 7), slice(8, 12)])
def test_a_toe_peels_off_the_ground_pad_by_pad_and_folds_in_swing(foot, name, toe):
    cycle = stored_cycle(name)
    distal = placements(foot, cycle)[1]
    heights = np.array([carried(distal[:, i, None], foot.links[i].body.vertices)[..., 2].min(1) for i in range(12)])
    # The row on which each bone has risen by 3 mm, from proximal to distal.
    lifted = (heights[toe] > heights[toe, :1] + 3).argmax(axis=1)
    assert lifted[0] > 15 and (np.diff(lifted) >= 2).all()
    assert (cycle.configurations[46, 3:, 0] < -20).all()


def test_the_second_toe_is_on_the_inside_of_a_left_foot(foot):
    # Walking along +X with Z up, the animal's right is -Y.
    across = [path[0, 1] for path in tip_paths(foot, stored_cycle("rough")).values()]
    assert across == sorted(across)


def test_without_blender_the_command_writes_the_joints_and_says_what_is_missing(cli, tmp_path, monkeypatch, foot):
    monkeypatch.setitem(sys.modules, "bpy", None)
    done = cli("sample", "deinonychus", "-o", tmp_path)
    assert done.returncode == 0
    assert "needs Blender" in done.stderr
    assert "Generated" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(NAMES)
    for index, link in enumerate(foot.links):
        folder = tmp_path / link.joint.name
        assert condyle.load_joint(folder / "joint.toml").max_raw == link.joint.max_raw
        for name in ("rough", "refined"):
            poses = read_poses(folder / f"{name}.csv", unit="mm", turning=True)
            assert poses.configurations == pytest.approx(stored_cycle(name).configurations[:, index], abs=1e-9)
            assert list(poses.frames) == list(range(1, 62))


def test_the_command_keeps_files_unless_told_to_overwrite(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "has_blender", lambda: False)
    own = tmp_path / "II_mtp" / "rough.csv"
    own.parent.mkdir()
    own.write_text("mine")
    assert "--overwrite" in cli("sample", "deinonychus", "-o", tmp_path).stderr
    assert own.read_text() == "mine"
    assert "is a file" in cli("sample", "deinonychus", "-o", own).stderr
    cli("sample", "deinonychus", "-o", tmp_path, "--overwrite")
    assert own.read_text().startswith("frame,fe,abad,lar,tx,ty,tz")


def test_tracks_are_sorted_converted_and_keep_their_gaps(tmp_path):
    path = tmp_path / "tips.csv"
    path.write_text("Frame,a_X (cm),a_Y (cm),a_Z (cm),b_x,b_y,b_z\n3,1,2,3,NaN,NaN,NaN\n1,4,5,6,7,8,9\n")
    a, b = read_point_tracks(path, "mm").values()
    assert (a.frames.tolist(), a.places.tolist(), a.turns) == ([1, 3], [[40, 50, 60], [10, 20, 30]], None)
    assert (b.frames.tolist(), b.places.tolist(), b.missing) == ([1], [[7, 8, 9]], 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,a_x,a_y\n1,2,3\n", "no column `a_z`"),
        ("frame,a_x,a_y,a_z,a_rx\n1,2,3,4,5\n", "no column `a_ry`"),
        ("frame,a_x,a_y,a_z\n1,2,,4\n", "line 2: a has only some"),
        ("frame,a_x,a_y,a_z\n1,2,3,4\n1,2,3,5\n", "frame 1 is there more than once"),
        ("frame,x,y,z\n1,2,3,4\n", "has no track"),
    ],
)
def test_bad_tracks_are_refused(tmp_path, text, message):
    path = tmp_path / "tips.csv"
    path.write_text(text)
    with pytest.raises(condyle.CondyleError, match=message):
        read_point_tracks(path, "mm")
