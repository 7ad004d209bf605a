"""A .blend file in the place of a joint file, from a pip install."""

import csv
import subprocess
from dataclasses import replace

import bpy
import pytest

import condyle
from condyle._blender.joint.importing import add_joints
from condyle._samples.joints import sample_joint


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "poses.csv").write_text("fe,abad,lar\n20,0,0\n")
    return tmp_path


def test_the_named_joint_is_scored_and_a_wrong_name_lists_the_right_ones(folder, command, cli):
    joints = {name: replace(sample_joint(name, detail=0.5), name=name) for name in ("ankle", "toe")}
    for name, joint in joints.items():
        add_joints(bpy.context.scene, name, [joint], seat=False)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "foot.blend"), copy=True)
    arguments = ["score", "foot.blend", "--poses", "poses.csv", "-o", "out.csv", "--engine", "bvhtree", "--joint"]

    wrong = cli(*arguments, "teo")
    assert wrong.returncode == 1 and "ankle" in wrong.stderr and "toe" in wrong.stderr
    assert not (folder / "out.csv").exists()

    # In a process of its own, which must register the add-on, keep standard output clean, and end.
    done = subprocess.run([*command, *arguments, "toe"], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    (row,) = csv.DictReader((folder / "out.csv").read_text().splitlines())
    expected = condyle.score(joints["toe"], [[float(row[key]) for key in list(row)[:6]]], engine="bvhtree").raw[0]
    assert expected > 1 and float(row["raw"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("content", [None, b"not a scene"])
def test_an_unreadable_file_gets_one_message(folder, cli, content):
    if content:
        (folder / "foot.blend").write_bytes(content)
    done = cli("score", "foot.blend", "--poses", "poses.csv", "-o", "out.csv")
    assert done.returncode == 1
    assert done.stderr.startswith("condyle: cannot read foot.blend") and done.stderr.count("\n") == 1
