import json

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from condyle import CondyleError
from condyle._files.meshes.mesh_file import write_ply
from condyle._geometry.fits import fit_cylinder, fit_ellipsoid, fit_plane, fit_sphere
from condyle._geometry.mesh import Mesh, joined


def sheet(points):
    rows, columns = points.shape[:2]
    a = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    return Mesh(points, np.r_[np.c_[a, a + columns, a + columns + 1], np.c_[a, a + columns + 1, a + 1]])


def revolved(profile, width, arc=180, counts=(25, 21), crowding=1):
    turn = np.radians(arc) * np.linspace(0, 1, counts[0]) ** crowding
    turn, u = np.meshgrid(turn, 2 * np.linspace(0, 1, counts[1]) ** crowding - 1, indexing="ij")
    return sheet(np.stack([profile(u) * np.cos(turn), profile(u) * np.sin(turn), u * width / 2], axis=-1))


def degrees_apart(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), abs(np.dot(a, b))))


@settings(max_examples=8)
@given(
    seed=st.integers(0, 999),
    scale=st.sampled_from([1e-3, 1, 1e3]),
    height=st.sampled_from([0.2, 1, 2, 12]),
    arc=st.sampled_from([40, 180, 360]),
    rings=st.sampled_from([2, 9]),
)
def test_part_of_a_cylinder_anywhere(seed, scale, height, arc, rings):
    place = np.eye(4)
    place[:3, :3], place[:3, 3] = scale * Rotation.random(random_state=seed).as_matrix(), 1000 * scale
    fit = fit_cylinder(revolved(np.ones_like, height, arc, (25, rings), crowding=2).transformed(place))
    assert degrees_apart(fit.axis, place[:3, 2]) < 1e-4
    np.testing.assert_allclose(np.r_[fit.radius, fit.height, fit.rms] / scale, [1, height, 0], atol=1e-6)
    np.testing.assert_allclose(fit.centre / scale, 1000, rtol=0, atol=1e-6)


@pytest.mark.parametrize("width", [0.6, 1.2, 2, 4])
@pytest.mark.parametrize("taper", [0, 0.1])
def test_a_grooved_condyle_of_any_width(width, taper):
    def profile(u):
        return 1 - 0.25 * np.exp(-((u / 0.35) ** 2)) + taper * u

    u = np.linspace(-1, 1, 2001)
    mean_radius = np.average(profile(u), weights=profile(u) * np.hypot(width / 2, np.gradient(profile(u), u)))
    fit = fit_cylinder(revolved(profile, width, 160, (25, 41), crowding=1.5))
    assert degrees_apart(fit.axis, [0, 0, 1]) < 0.5
    np.testing.assert_allclose([*fit.centre, fit.radius, fit.height], [0, 0, 0, mean_radius, width], atol=0.01)


@pytest.mark.parametrize("height", [0.5, 2, 3])
def test_a_closed_cylinder(height):
    closed = trimesh.creation.cylinder(1, height)
    fit = fit_cylinder(Mesh(closed.vertices, closed.faces))
    np.testing.assert_allclose([*fit.axis, fit.radius, fit.height], [0, 0, 1, 1, height], atol=1e-6)


def test_noise_shows_in_the_residual():
    noise = np.random.default_rng(0).normal(0, 0.01, (40, 40))
    fit = fit_cylinder(revolved(lambda u: 1 + noise, 2, counts=(40, 40)))
    assert degrees_apart(fit.axis, [0, 0, 1]) < 0.5
    assert fit.radius == pytest.approx(1, abs=0.005)
    assert fit.rms == pytest.approx(0.01, rel=0.1)


def test_plane_of_half_a_cylinder():
    fit = fit_plane(revolved(np.ones_like, 4, counts=(200, 3), crowding=2))
    np.testing.assert_allclose([*fit.centre, *fit.axis], [0, 2 / np.pi, 0, 0, 1, 0], atol=1e-3)
    assert fit.rms == pytest.approx(np.sqrt(1 / 2 - 4 / np.pi**2), abs=1e-3)


def test_part_of_a_sphere():
    mesh = revolved(lambda u: np.sqrt(9 - u**2), 2, 50, crowding=2)
    fit = fit_sphere(Mesh(mesh.vertices + np.array([1000, 5, -7]), mesh.faces))
    np.testing.assert_allclose([*fit.centre, fit.radius, fit.rms], [1000, 5, -7, 3, 0], atol=1e-6)


@pytest.mark.parametrize("fit", [fit_cylinder, fit_sphere])
def test_surfaces_without_a_radius_are_refused(fit):
    flat = sheet(np.stack([*np.indices((5, 5)), np.zeros((5, 5))], axis=-1))
    for mesh, message in [(flat, "flat"), (flat.subset([0]), "3 vertices"), (Mesh([], []), "no faces")]:
        with pytest.raises(CondyleError, match=message):
            fit(mesh)


def test_the_ostrich_trochlea(ostrich):
    fit = fit_cylinder(joined(*ostrich.proximal.patches.values()))
    assert degrees_apart(fit.axis, ostrich.proximal.frame[:3, 2]) < 3
    assert fit.radius == pytest.approx(20.7, rel=0.02)


def test_command(cli, tmp_path):
    write_ply(tmp_path / "half.ply", revolved(np.ones_like, 1))
    found = json.loads(cli("fit", tmp_path / "half.ply", "--shape", "cylinder", "--json").stdout)
    np.testing.assert_allclose([*found["centre"], *found["axis"]], [0, 0, 0, 0, 0, 1], atol=1e-6)
    np.testing.assert_allclose([found["radius"], found["height"], found["rms"]], [1, 1, 0], atol=1e-6)
    assert cli("fit", tmp_path / "half.ply", "--shape", "plane").stdout.split()[::4] == ["centre", "axis", "rms"]
    failed = cli("fit", tmp_path / "none.ply", "--shape", "sphere", "--json")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "none.ply" in failed.stderr


def test_an_ellipsoid_is_recovered_from_half_of_a_noisy_one():
    ball, turn = trimesh.creation.icosphere(4), Rotation.from_rotvec([0.3, -1, 0.5]).as_matrix()
    noise = 0.02 * np.random.default_rng(0).standard_normal((len(ball.vertices), 1))
    points = (ball.vertices * [8, 10, 13] + noise * ball.vertices) @ turn.T + [100, -50, 20]
    found = fit_ellipsoid(Mesh(points, ball.faces).subset(ball.triangles_center @ [1, 1, 1] > 0))
    assert found.centre == pytest.approx([100, -50, 20], abs=0.05)
    assert found.radii == pytest.approx([8, 10, 13], abs=0.05)
    assert np.abs(found.axes @ turn) == pytest.approx(np.eye(3), abs=0.01)
    assert found.rms == pytest.approx(0.02, rel=0.1)


def test_a_cylinder_is_no_ellipsoid():
    with pytest.raises(CondyleError, match="does not close"):
        fit_ellipsoid(revolved(np.ones_like, 2))
