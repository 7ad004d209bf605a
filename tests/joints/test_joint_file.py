"""The joint file, and what each command does with a bad one."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import trimesh

import condyle
from bpy_wheel import bpy_works
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._geometry.mesh import Mesh
from condyle._joints.joint import Calibration
from condyle._samples.joints import sample_joint
from shapes import rugged, slabs


@pytest.fixture
def path(tmp_path):
    condyle.save_joint(slabs(), tmp_path / "joint.toml")
    (tmp_path / "poses.csv").write_text("fe,abad,lar\n0,0,0\n")
    return tmp_path / "joint.toml"


def edit(path, pattern, new):
    text, count = re.subn(pattern, new, path.read_text(), count=1)
    assert count
    path.write_text(text)


@pytest.fixture(params=["score", "sweep"])
def refused(request, cli, path):
    def check(*words):
        output = path.parent / "out"
        options = ["--poses", path.parent / "poses.csv"] if request.param == "score" else ["--step", 90]
        run = cli(request.param, path, "-o", output, *options)
        assert run.returncode == 1
        assert len(run.stderr.splitlines()) == 1
        assert all(word in run.stderr for word in words), run.stderr
        assert not list(path.parent.glob("*out*"))

    return check


def test_a_joint_survives_saving(tmp_path):
    joint = rugged(1, name='Émeu "3"', formula="alternative", calibration=Calibration(4.25, provisional=True))
    condyle.save_joint(joint, tmp_path / "a b" / "émeu.toml")
    back = condyle.load_joint(tmp_path / "a b" / "émeu.toml")
    assert (back.name, back.fingerprint, back.calibration) == (joint.name, joint.fingerprint, joint.calibration)
    assert np.array_equal(back.distal.mesh.vertices, joint.distal.mesh.vertices)
    assert back.max_raw == 4.25


def test_a_calibration_without_a_fingerprint_is_trusted_even_with_fitted_translations(tmp_path):
    condyle.save_joint(sample_joint("toe", detail=0.5), tmp_path / "joint.toml")
    edit(tmp_path / "joint.toml", r"(?s)\[translations\].*", "[calibration]\nmax_raw = 4.5\n")
    assert condyle.load_joint(tmp_path / "joint.toml").max_raw == 4.5


def test_saving_never_replaces_another_joints_mesh(path):
    before = (path.parent / "distal_bone.ply").read_bytes()
    condyle.save_joint(rugged(1), path)
    assert (path.parent / "distal_bone.ply").read_bytes() == before
    assert condyle.load_joint(path).fingerprint == rugged(1).fingerprint


def test_the_fingerprint_sees_every_change_that_a_score_can():
    joint = slabs()
    moved = np.eye(4)
    moved[1, 3] = 0.001
    patches = {**joint.distal.patches, "medial": joint.distal.patches["medial"].subset(np.arange(1, 16))}
    changes = [
        {},
        {"formula": "alternative"},
        {"viability": "vertex"},
        {"rays_from": "proximal"},
        {"prism": joint.prism.widened()},
        {"distal": replace(joint.distal, frame=moved)},
        {"distal": replace(joint.distal, patches=patches)},
        {"proximal": replace(joint.proximal, mesh=joint.proximal.mesh.transformed(moved))},
    ]
    assert len({replace(joint, **change).fingerprint for change in changes}) == len(changes)
    assert replace(joint, name="other").fingerprint == joint.fingerprint


def test_a_missing_mesh(path, refused):
    (path.parent / "distal_medial.ply").unlink()
    refused("distal_medial.ply", "missing")


@pytest.mark.parametrize("kept", [0.02, 0.3, 0.9, 0.998])
@pytest.mark.parametrize("kind", ["ply", "ply_ascii", "stl", "stl_ascii"])
def test_a_cut_off_mesh(path, refused, kind, kept):
    mesh, file = slabs().distal.mesh, path.parent / f"cut.{kind[:3]}"
    options = {"encoding": "ascii"} if kind == "ply_ascii" else {"file_type": kind}
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file, **options)
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * kept)])
    edit(path, "distal_bone.ply", file.name)
    refused(file.name, "cut off")


@pytest.mark.parametrize("kept", [0.3, 0.7, 0.9])
def test_a_cut_off_obj(path, refused, kept):
    mesh, file = slabs().distal.mesh, path.parent / "cut.obj"
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file)
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(lines[: int(len(lines) * kept)]))
    edit(path, "distal_bone.ply", file.name)
    refused(file.name, "cut off")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_non_finite_mesh(path, refused, value):
    file = path.parent / "proximal_bone.ply"
    mesh = read_mesh(file)
    write_ply(file, Mesh(np.where(np.arange(len(mesh.vertices))[:, None] == 7, value, mesh.vertices), mesh.faces))
    refused(file.name, "non-finite")


@pytest.mark.parametrize(
    ("pattern", "new", "words"),
    [
        (r"\[1.0, 0.0, 0.0, 0.0\]", "[2.0, 0.0, 0.0, 0.0]", ["proximal frame", "scaled"]),
        (r"\[1.0, 0.0, 0.0, 0.0\]", "[-1.0, 0.0, 0.0, 0.0]", ["proximal frame", "mirrored"]),
        (r"\[1.0, 0.0, 0.0, 0.0\]", "[nan, 0.0, 0.0, 0.0]", ["proximal frame", "finite"]),
        (r"\[1.0, 0.0, 0.0, 0.0\]", "[1.0, 0.0, 0.0]", ["`frame` in [proximal]", "4 rows of 4"]),
        (r"\[0.0, 0.0, 0.0, 1.0\]", "[5.0, 0.0, 0.0, 1.0]", ["proximal frame", "last row"]),
        ("format = 1", "format = 2\nnovelty = true", ["format 2 is newer"]),
        ("steps = 3", "steps = 0", ["steps"]),
        ("steps = 3", "steps = 2.5", ["steps"]),
        ("steps = 3", "step = 3", ["`step`", "did you mean `steps`"]),
        ('kind = "hinge"', 'kind = "elbow"', ["kind must be", "elbow"]),
        ('kind = "hinge"', 'kind = "ball"', ["needs patch"]),
        ("side = ", "side ", ["not valid TOML", "line 4"]),
        (r"\Z", "[calibration]\nmax_raw = 0\n", ["max_raw"]),
    ],
)
def test_a_bad_joint_file(path, refused, pattern, new, words):
    edit(path, pattern, new)
    refused(*words)


def test_score_never_replaces_an_input(cli, path):
    for target in (path, path.parent / "poses.csv", path.parent / "distal_bone.ply"):
        before = target.read_bytes()
        assert cli("score", path, "--poses", path.parent / "poses.csv", "-o", target).returncode == 1
        assert target.read_bytes() == before


def test_score_gives_a_row_for_each_row(cli, path):
    poses, output = path.parent / "poses.csv", path.parent / "scores.csv"
    poses.write_text("note,lar,abad,fe,tx,ty,tz\na,0,0,0,1,3.5,0\nb,,,,,,\nc,0,0,0,-1,0,0\nd,0,0,0,,,\n")
    assert cli("score", path, "--poses", poses, "-o", output).returncode == 0
    rows = np.genfromtxt(output, delimiter=",", names=True)
    np.testing.assert_allclose(rows["raw"], [3, np.nan, np.nan, 5])
    np.testing.assert_array_equal(rows["viable"], [1, np.nan, 0, 1])
    np.testing.assert_array_equal(rows["in_prism"], [0, np.nan, 0, 1])


def test_the_bvhtree_engine_needs_no_numba_and_the_package_no_bpy(path, require):
    require(bpy_works(), "the bpy wheel")
    script = (
        "import sys; sys.modules['numba'] = None; from condyle import *\n"
        "joint = load_joint(sys.argv[1]); assert 'bpy' not in sys.modules\n"
        "print(round(score(joint, [[0, 0, 0]] * 5, engine='bvhtree').raw[0], 6))\n"
        "score(joint, [[0, 0, 0]])"
    )
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert run.stdout.split()[0] == "5.0"
    assert "the compiled engine needs Numba" in run.stderr
