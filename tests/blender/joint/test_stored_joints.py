"""A joint survives files, undo, renaming and appending."""

import csv
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest

import condyle
from blender import scenes
from blender.scenes import POSE
from condyle._blender.joint import armatures, joints, live, pose, records
from condyle._geometry.mesh import Mesh, joined
from condyle._joints.bone import Bone
from condyle._joints.joint import Calibration
from condyle._joints.pose import DEGREES_OF_FREEDOM
from condyle._samples.calibrations import calibrated
from condyle._samples.joints import sample_joint

RIGS = Path(__file__).parents[3] / "sample_rigs"


def one_pair(kind, **choices):
    joint = scenes.toe()
    bones = {
        role: Bone(bone.mesh, {"patch": joined(*bone.patches.values())}, bone.frame)
        for role, bone in (("proximal", joint.proximal), ("distal", joint.distal))
    }
    return replace(joint, kind=kind, **bones, **choices)


def awkward():
    """Double precision, a collapsed and a doubled face, and a patch that is not made of the bone's faces."""
    joint = scenes.toe()
    mesh, medial = joint.distal.mesh, joint.distal.patches["medial"]
    mesh = Mesh(mesh.vertices, np.r_[mesh.faces, [[0, 0, 1]], mesh.faces[:1]])
    frame = joint.distal.frame + np.diag([1e-4, 0, 0, 0])
    distal = Bone(mesh, {**joint.distal.patches, "medial": Mesh(medial.vertices + 1e-3 / 3, medial.faces)}, frame)
    return replace(joint, distal=distal, unit="inch", viability="vertex", formula="alternative")


@pytest.mark.parametrize("make", [awkward, lambda: one_pair("hinge"), lambda: one_pair("saddle", rays_from="proximal")])
def test_file_to_blender_to_file_loses_nothing(make, tmp_path):
    joint = make()
    joint = replace(joint, calibration=Calibration(4.5, joint.fingerprint, provisional=True))
    condyle.save_joint(joint, tmp_path / "in" / "joint.toml")
    bpy.ops.condyle.import_joint(filepath=str(tmp_path / "in" / "joint.toml"))
    configuration = [25, 2, 3, 13.5, 4 * (not joint.turning) + 1, 0]
    pose.set_configuration(scenes.active(), configuration)
    assert scenes.shown_raw(scenes.active()) == pytest.approx(scenes.raw_of(joint, configuration), abs=1e-4)
    bpy.ops.condyle.export_joint(filepath=str(tmp_path / "out" / "joint.toml"))
    back = condyle.load_joint(tmp_path / "out" / "joint.toml")
    for key in ("fingerprint", "name", "kind", "side", "unit", "prism", "calibration", "max_raw"):
        assert getattr(back, key) == getattr(joint, key)
    assert np.array_equal(back.distal.frame, joint.distal.frame)


def test_the_panels_score_is_that_of_the_command_on_the_exported_joint(ostrich, cli, tmp_path):
    record, rows = scenes.add(replace(ostrich, calibration=Calibration(4.47175))), []
    for configuration in ([-5, 0, 10, 27.9, 0, 0], [40, 4, -6, 29, 1, -1], [0, 0, 0, 12, 0, 0]):
        pose.set_configuration(record, configuration)
        rows.append(live.state_of(record))
    bpy.ops.condyle.export_joint(filepath=str(tmp_path / "joint.toml"))
    assert condyle.load_joint(tmp_path / "joint.toml").fingerprint == ostrich.fingerprint
    poses = [state.configuration for state in rows]
    np.savetxt(tmp_path / "in.csv", poses, delimiter=",", header=",".join(DEGREES_OF_FREEDOM), comments="")
    arguments = "--poses", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--engine", "bvhtree"
    assert cli("score", tmp_path / "joint.toml", *arguments).returncode == 0
    scored = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [state.viable for state in rows] == [row["viable"] == "1" for row in scored] == [True, True, False]
    for state, row in zip(rows[:2], scored, strict=False):
        assert state.raw == pytest.approx(float(row["raw"]), abs=1e-6)
        assert state.score == pytest.approx(100 * float(row["raw"]) / 4.47175, abs=1e-4)


def test_fit_undo_fit_twice_leaves_the_same_frames_and_nothing_stray():
    scenes.by_hand(scenes.toe())
    bpy.ops.ed.undo_push(message="patches")
    unfitted = scenes.snapshot()
    bpy.ops.condyle.fit_frames()
    bpy.ops.ed.undo_push(message="frames")
    fingerprint, names = condyle.scene_joint().fingerprint, bpy.data.objects.keys()
    bpy.ops.ed.undo()
    assert scenes.snapshot() == unfitted
    for _ in range(2):
        bpy.ops.condyle.fit_frames()
        assert (condyle.scene_joint().fingerprint, bpy.data.objects.keys()) == (fingerprint, names)
        assert [len(armature.bones) for armature in bpy.data.armatures] == [3]
    assert live.state_of(scenes.active()).viable


def test_renaming_saving_and_appending_one_bone(tmp_path):
    record, path = scenes.add(), str(tmp_path / "rig.blend")
    pose.set_configuration(record, POSE)
    controls, raw = armatures.controls_of(record), scenes.shown_raw(record)
    for index, each in enumerate((record.id_data, record.distal.object, controls.rig, controls.swing, controls.mobile)):
        each.name = f"renamed {index}"
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert scenes.shown_raw(scenes.active()) == raw
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.append(directory=f"{path}/Object/", filename="renamed 1")
    assert condyle.scene_joint("renamed 0").fingerprint == scenes.toe().fingerprint
    assert scenes.shown_raw(scenes.active()) == raw
    pose.set_configuration(scenes.active(), [0, 0, 0, 12, 0, 0])
    assert scenes.relative(scenes.active())[:3, 3] == pytest.approx([12, 0, 0], abs=1e-4)


def test_a_deleted_bone_is_named_and_the_joint_can_be_removed():
    record = scenes.add()
    with bpy.context.temp_override(selected_objects=[record.distal.object]):
        bpy.ops.object.delete()
    with pytest.raises(condyle.CondyleError, match="distal bone"):
        condyle.scene_joint()
    assert not bpy.ops.condyle.fit_frames.poll()
    bpy.ops.condyle.remove_joint()
    assert bpy.context.scene.objects.keys() == ["generated_toe proximal"]


def test_removing_a_joint_leaves_its_meshes_where_they_are():
    record = scenes.add()
    pose.set_configuration(record, POSE)
    obj = record.distal.object
    before = scenes.world_vertices(obj)
    bpy.ops.condyle.remove_joint()
    assert (len(bpy.data.objects), len(bpy.data.armatures)) == (2, 0)
    assert np.abs(scenes.world_vertices(obj) - before).max() < 1e-4
    assert not [name for name in obj.data.attributes.keys() if "condyle" in name]  # noqa: SIM118


def test_a_misspelt_name_lists_the_valid_ones():
    scenes.add(replace(scenes.toe(), name="MTP III"))
    scenes.add(replace(scenes.toe(), name="ankle"))
    for name in ("MTP 3", None):
        with pytest.raises(condyle.CondyleError, match="MTP III, ankle"):
            condyle.scene_joint(name)


def test_data_of_a_later_version_is_refused():
    record = scenes.add()
    record.version, record.prism = records.VERSION + 1, "something else"
    for read in (condyle.scene_joint, lambda: live.state_of(record), lambda: joints.joint_of(record)):
        with pytest.raises(condyle.CondyleError, match="update Condyle"):
            read()


@pytest.mark.parametrize("name", ["toe", "ankle"])
def test_the_sample_rigs_open_calibrated(name):
    """They were saved by Blender 4.3, in the first version of the stored data."""
    joint = calibrated(sample_joint(name))
    bpy.ops.wm.open_mainfile(filepath=str(RIGS / f"generated_{name}.blend"))
    state = live.state_of(scenes.active())
    assert (state.joint.fingerprint, state.joint.max_raw) == (joint.fingerprint, joint.calibration.max_raw)
    assert state.score > 95
