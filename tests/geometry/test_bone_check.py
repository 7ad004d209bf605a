import json

import numpy as np
import pytest
import trimesh

from condyle import CondyleError
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._geometry.checks import check_bone
from condyle._geometry.cleanup import clean_bone
from condyle._geometry.mesh import Mesh, joined

_SPHERE = trimesh.creation.icosphere(3, radius=10)
BALL = Mesh(_SPHERE.vertices, _SPHERE.faces)
COUNT = len(BALL.faces)


def ball(scale, shift=0):
    return Mesh(BALL.vertices * scale + shift, BALL.faces)


def with_faces(*faces, vertices=()):
    return Mesh(np.r_[BALL.vertices, np.reshape(vertices, (-1, 3))], np.concatenate(faces))


def judged(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


A, B, C = BALL.faces[0]
# Each defective ball, and the faces that each of its defects should name.
DEFECTIVE = {
    "hole": (
        with_faces(BALL.faces[1:]),
        {"holes": _SPHERE.face_adjacency[(_SPHERE.face_adjacency == 0).any(1)].max(1) - 1},
    ),
    "cavity": (joined(Mesh(BALL.vertices / 2, BALL.faces[:, ::-1]), BALL), {"inner_shells": range(COUNT)}),
    "crumb": (joined(ball(0.05, 15), BALL), {"loose_pieces": range(COUNT)}),
    "inside out": (with_faces(BALL.faces[:, ::-1]), {"inverted_normals": range(COUNT)}),
    "a few turned": (with_faces(BALL.faces[:9, ::-1], BALL.faces[9:]), {"mixed_normals": range(9)}),
    "most turned": (with_faces(BALL.faces[:9], BALL.faces[9:, ::-1]), {"mixed_normals": range(9, COUNT)}),
    "doubled": (with_faces(BALL.faces, [[B, C, A]]), {"doubled_faces": [COUNT]}),
    "collapsed": (with_faces([[A, A, B]], BALL.faces), {"zero_area": [0]}),
    "soup": (Mesh(BALL.triangles, np.arange(3 * COUNT)), {"unwelded": range(COUNT)}),
    "fin": (
        with_faces(BALL.faces, [[A, B, len(BALL.vertices)]], vertices=1.1 * BALL.vertices[A]),
        {
            "holes": [COUNT],
            "loose_pieces": [COUNT],
            "non_manifold": [*np.flatnonzero(np.isin(BALL.faces, [A, B]).sum(axis=1) == 2), COUNT],
        },
    ),
}


@pytest.mark.parametrize("name", DEFECTIVE)
def test_each_defect_is_named_with_its_faces_and_cleaned(name):
    mesh, expected = DEFECTIVE[name]
    found = {defect.kind: list(defect.faces) for defect in check_bone(mesh, "mm")}
    assert found == {kind: sorted(faces) for kind, faces in expected.items()}
    cleaned = clean_bone(mesh, smooth=0)
    assert check_bone(cleaned) == []
    assert judged(cleaned).is_volume
    assert judged(cleaned).volume == pytest.approx(_SPHERE.volume)


def test_a_large_fragment_is_kept():
    pair = joined(BALL, ball(0.5, 20))
    assert check_bone(pair) == []
    assert judged(clean_bone(pair, smooth=0)).volume == pytest.approx(1.125 * _SPHERE.volume)


def test_uneven_density():
    crowded = BALL.vertices + np.array([0, 0, 9])
    crowded = Mesh(10 * crowded / np.linalg.norm(crowded, axis=1, keepdims=True), BALL.faces)
    assert [defect.kind for defect in check_bone(crowded)] == ["uneven_density"]


@pytest.mark.parametrize(("scale", "unit", "hint"), [(1e-3, "mm", "is it in m?"), (1, "m", "is it in mm or cm?")])
def test_implausible_scale(scale, unit, hint):
    (defect,) = check_bone(ball(scale), unit)
    assert defect.message.endswith(hint)
    assert check_bone(ball(scale)) == []


@pytest.mark.parametrize("subdivide", [0, 1])
def test_smoothing_takes_noise_and_leaves_size(subdivide):
    noisy = ball(np.random.default_rng(0).normal(1, 0.02, (len(BALL.vertices), 1)))
    cleaned = clean_bone(noisy, subdivide=subdivide)
    radii = np.linalg.norm(cleaned.vertices, axis=1)
    assert len(cleaned.faces) == COUNT * 4**subdivide
    assert radii.std() < 0.5 * 0.2
    assert radii.mean() == pytest.approx(10, rel=0.005)


def test_a_coarse_mesh_does_not_melt():
    box = trimesh.creation.box().subdivide()
    assert judged(clean_bone(Mesh(box.vertices, box.faces))).volume == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("run", [check_bone, clean_bone])
def test_unusable_meshes(run):
    line = Mesh(np.outer([0, 1, 2], [1, 0, 0]), [[0, 1, 2]])
    for mesh, message in [(Mesh([], []), "empty"), (ball(np.nan), "non-finite"), (line, "zero-area")]:
        with pytest.raises(CondyleError, match=message):
            run(mesh)


def test_a_real_scan(shared_data):
    scan = read_mesh(shared_data / "ostrich_raw" / "r_tarsometatarsus.stl")
    kinds = {defect.kind for defect in check_bone(scan, "m")}
    assert {"holes", "inner_shells", "non_manifold", "doubled_faces", "unwelded"} <= kinds
    assert not {"scale", "uneven_density", "inverted_normals"} & kinds
    cleaned = clean_bone(scan)
    assert check_bone(cleaned, "m") == []
    assert judged(cleaned).is_volume
    outer = max(
        trimesh.Trimesh(scan.vertices, scan.faces).split(only_watertight=False, repair=False),
        key=lambda shell: shell.area,
    )
    assert judged(cleaned).volume == pytest.approx(outer.volume, rel=0.005)


def test_command(cli, tmp_path):
    write_ply(tmp_path / "good.ply", BALL)
    write_ply(tmp_path / "bad.ply", DEFECTIVE["hole"][0])
    assert "no defects" in cli("check", tmp_path / "good.ply", "--unit", "millimetres").stdout
    assert "1 hole, with 3 open edges" in cli("check", tmp_path / "bad.ply").stdout
    report = json.loads(cli("check", tmp_path / "bad.ply", "--unit", "m", "--json").stdout)
    assert [(defect["kind"], defect["faces"]) for defect in report["defects"]] == [("scale", 0), ("holes", 3)]
    failed = cli("check", tmp_path / "good.ply", "--unit", "kg")
    assert failed.returncode == 1
    assert "unit must be one of" in failed.stderr
