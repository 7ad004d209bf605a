"""Even rays: where they start, what they do not depend on, and that both engines score them alike."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import condyle
from condyle._engines import create_engine
from condyle._geometry.mesh import Mesh, joined
from condyle._geometry.topology import welded
from condyle._joints.rays import rays_of
from condyle._joints.similarity import mirrored
from condyle._rigging.cautions import rig_cautions
from shapes import slabs


def sheet(xs, ys):
    """A flat patch that faces +Z, with vertices at these places along X and Y."""
    grid = np.arange(len(xs) * len(ys)).reshape(len(xs), len(ys))
    a, b, c, d = (part.ravel() for part in (grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]))
    return Mesh([(x, y, 0) for x in xs for y in ys], np.r_[np.c_[a, b, c], np.c_[a, c, d]])


def subdivided(mesh, chosen):
    """The same surface, with each chosen face cut into three about its centre."""
    centres = len(mesh.vertices) + np.arange(chosen.sum())
    fans = [np.c_[mesh.faces[chosen][:, pair], centres] for pair in ([0, 1], [1, 2], [2, 0])]
    vertices = np.r_[mesh.vertices, mesh.triangles[chosen].mean(axis=1)]
    return Mesh(vertices, np.concatenate([mesh.faces[~chosen], *fans]))


def crowded(patch):
    for _ in range(2):
        patch = subdivided(patch, patch.triangles[:, :, 1].mean(axis=1) > patch.centroid[1])
    return patch


def apart(first, second):
    return cKDTree(first).query(second)[0].max()


def test_rays_follow_area_and_keep_their_distance_on_a_graded_mesh():
    origins, directions = rays_of(sheet(4 * np.linspace(0, 1, 30) ** 3, 2 * np.linspace(0, 1, 20) ** 2), 800)
    assert np.allclose(directions, [0, 0, 1]) and np.allclose(origins[:, 2], 0)
    # Each unit square is due 100. Random points would stray by 10.
    assert np.abs(np.histogram2d(*origins[:, :2].T, [range(5), range(3)])[0] - 100).max() <= 2
    assert cKDTree(origins).query(origins, 2)[0][:, 1].min() > 0.6 * np.sqrt(8 / 800)


def test_on_a_hemisphere_heights_are_uniform_and_rays_are_radial():
    flat = sheet(np.linspace(0, 2 * np.pi, 81), np.linspace(0, np.pi / 2, 21))
    around, up, _ = flat.vertices.T
    points = np.c_[np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)].round(12)
    dome = welded(Mesh(points, flat.faces))
    origins, directions = rays_of(dome.subset(dome.areas > 1e-9), 1000)
    # Archimedes: zones of equal height have equal area.
    assert np.abs(np.histogram(origins[:, 2], 5, (0, 1))[0] - 200).max() <= 6
    # Face normals would be up to 3° off. Along the rim the vertices' own lean inward.
    assert (
        np.degrees(np.arccos((directions * origins).sum(axis=1) / np.linalg.norm(origins, axis=1)))[
            origins[:, 2] > 0.1
        ].max()
        < 1
    )


@pytest.mark.parametrize("count", [1, 2, 101])
def test_no_ray_starts_between_the_pieces_of_a_patch(count):
    origins, _ = rays_of(joined(sheet([-3, -2], [0, 1]), sheet([2, 3], [0, 1])), count)
    assert len(origins) == count and (np.abs(np.abs(origins[:, 0]) - 2.5) <= 0.5 + 1e-9).all()
    assert abs(np.sign(origins[:, 0]).sum()) == count % 2


def test_walls_square_to_the_long_axis_get_their_share():
    floor = sheet([-4, 0, 4], [0, 1])
    walls = [Mesh(sheet([0, 1], [0, 1]).vertices[:, ::-1] + (x, 0, 0), [[0, 2, 3], [0, 3, 1]]) for x in (-4, 4)]
    origins, _ = rays_of(joined(floor, *walls), 500)
    assert (origins[:, 2] > 1e-4).sum() == pytest.approx(100, abs=2)


@pytest.mark.parametrize("shape", ["cotyle", "square"])
def test_rays_depend_on_the_surface_alone(small_toe, shape):
    patch = small_toe.in_frames[1].patches[0] if shape == "cotyle" else sheet(range(6), range(6))
    origins, close = rays_of(patch, 300)[0], 1e-4 * patch.size
    shuffled = Mesh(patch.vertices, np.roll(np.random.default_rng(0).permutation(patch.faces), 1, axis=1))
    assert apart(origins, rays_of(shuffled, 300)[0]) < close
    assert apart(origins, rays_of(crowded(patch), 300)[0]) < close
    for scale in (1e-3, -1):
        assert apart(origins, rays_of(patch.transformed(np.diag([scale] * 3 + [1])), 300)[0] / scale) < close


def test_rays_stay_on_the_bone_when_its_frame_is_turned(small_toe):
    patch, turn = small_toe.in_frames[1].patches[0], np.eye(4)
    turn[:3, :3] = Rotation.from_euler("y", 7, degrees=True).as_matrix()
    assert apart(rays_of(patch, 300)[0] @ turn[:3, :3].T, rays_of(patch.transformed(turn), 300)[0]) < 1e-6


@pytest.mark.filterwarnings("ignore:.*outside the prism")
def test_overlap_is_the_share_of_the_area_that_is_covered(engine_name):
    # Each casting patch spans y = -2 to 2, and its mate ends at y = 4.
    shifts = np.array([0, 2.5, 3.3, 4.6, 5.9])
    poses = np.c_[np.zeros((5, 3)), np.full(5, 2), shifts, np.zeros(5)]
    scores = condyle.score(replace(slabs(), rays=400), poses, engine=engine_name)
    assert scores.subscores[:, 0] == pytest.approx(np.minimum((6 - shifts) / 4, 1), abs=1 / 400)
    assert scores.gap == pytest.approx(2)


def test_engines_agree_and_pruning_changes_nothing(small_toe, engine_name):
    joint = replace(small_toe, rays=60, prism=replace(small_toe.prism, steps=3))
    rotations = np.array([[0, 0, 0], [35, 4, -6], [-50, -10, 20], [80, 25, 5]], dtype=float)
    exhaustive = create_engine(joint, "compiled").best(rotations, prune=False)
    pruned = create_engine(joint, engine_name).best(rotations, prune=True)
    assert exhaustive.viable.sum() >= 3
    np.testing.assert_array_equal(pruned.configurations, exhaustive.configurations)
    np.testing.assert_allclose(pruned.subscores, exhaustive.subscores, rtol=0, atol=1e-6)


def test_the_other_limb_scores_the_same(small_toe):
    joint, mirror = replace(small_toe, rays=200), np.diag([1.0, 1, -1, 1])
    left = mirrored(joint, *((bone.mesh.transformed(mirror), mirror) for bone in (joint.proximal, joint.distal)))
    rotations = [[10, 3, -4], [-40, -6, 9]]
    assert condyle.score(left, rotations).raw == pytest.approx(condyle.score(joint, rotations).raw, abs=1e-7)


def test_even_rays_answer_the_caution_about_an_uneven_mesh(small_toe):
    patches = {name: crowded(patch) for name, patch in small_toe.distal.patches.items()}
    joint = replace(small_toe, distal=replace(small_toe.distal, patches=patches))
    kinds = [{each.kind for each in rig_cautions(replace(joint, rays=rays))} for rays in (None, 500, 10)]
    assert [each & {"uneven_mesh", "small_patch"} for each in kinds] == [{"uneven_mesh"}, set(), {"small_patch"}]


@pytest.mark.parametrize("value", ["0", "-5", "20001", "2.5", "true", '"500"'])
def test_a_joint_file_with_an_impossible_count_is_refused(toe_file, value):
    toe_file.write_text(f"rays = {value}\n{toe_file.read_text()}")
    with pytest.raises(condyle.CondyleError, match=r"rays.* must be a whole number"):
        condyle.load_joint(toe_file)


def test_the_count_goes_through_files_and_into_the_methods(small_toe, tmp_path):
    condyle.save_joint(replace(small_toe, rays=40), tmp_path / "joint.toml")
    joint, output = condyle.load_joint(tmp_path / "joint.toml"), tmp_path / "toe.condyle"
    assert len({small_toe.fingerprint, joint.fingerprint, replace(joint, rays=41).fingerprint}) == 3
    ranges = {"step": 10, "fe": (0, 20), "abad": (0, 0), "lar": (0, 0), "workers": 1}
    condyle.sweep(joint, output, **ranges)
    assert condyle.load_result(output).rays == 40
    condyle.report(output, tmp_path / "report.html")
    assert "casting 40 rays from each articular surface" in (tmp_path / "report.html").read_text()
    with pytest.raises(condyle.CondyleError, match="with 40 even rays, not rays from vertices"):
        condyle.sweep(small_toe, output, **ranges)
