"""From two scans to a joint, with the panels' operators alone."""

from math import radians

import bpy
import numpy as np
import pytest

import condyle
from blender import scenes
from condyle._blender.host import meshes
from condyle._blender.joint import frames, joints, live, patches, pose
from condyle._blender.joint.properties import ROLES
from condyle._blender.setup import bones, fitting
from condyle._blender.setup.joints_panel import next_step

# A point on each articular surface, in the scans' own coordinates.
CLICKS = {"r_tarsometatarsus": (0.0141, -0.4441, -0.0127), "r_phalanx1": (0.0264, -0.0015, -0.0150)}


def face_at(obj, point):
    return int(np.linalg.norm(meshes.array_of(obj.data.polygons, "center", np.float32, 3) - point, axis=1).argmin())


def test_raw_ostrich_scans_become_a_working_joint(shared_data, ostrich):
    bpy.ops.condyle.add_joint()
    record = scenes.active()
    assert next_step(record) == "Choose the proximal bone under Bones"
    for role, (name, click) in zip(ROLES, CLICKS.items(), strict=True):
        bpy.ops.condyle.import_bone(role=role, filepath=str(shared_data / "ostrich_raw" / f"{name}.stl"))
        original = record.bone(role).object
        vertices = scenes.world_vertices(original)
        assert "inner_shells" in [defect.kind for defect in bones.last_check(record, role)]
        bpy.ops.condyle.clean_bone(role=role)
        assert not [defect for defect in bones.last_check(record, role) if defect.kind != "uneven_density"]
        assert np.array_equal(scenes.world_vertices(original), vertices)
        bpy.ops.condyle.grow_patch(role=role, face=face_at(record.bone(role).object, click))
        found = joints.patches_of(record, frames.placed(record, role, meshes.current_depsgraph()), None)
        # The animal's left, which is medial on this limb, is at -Z in both scans.
        if found["medial"].centroid[2] > found["lateral"].centroid[2]:
            bpy.ops.condyle.swap_patches(role=role)
    assert (record.unit, next_step(record)) == ("m", "Press Fit Frames")
    bpy.ops.condyle.fit_frames()
    state = live.state_of(record)
    (cylinder,) = fitting.fits_of(state.bones[0])
    assert cylinder["radius"] == pytest.approx(0.0207, rel=0.1)
    assert state.joint.proximal.frame[:3, 2] @ ostrich.proximal.frame[:3, 2] > np.cos(radians(10))
    assert state.raw > 3.5 and not state.outside_prism and next_step(record) is None


def test_patches_are_assigned_and_reselected_in_edit_mode():
    record = scenes.add()
    obj, medial = record.distal.object, patches.read_faces(record, "distal", "medial")
    bpy.ops.condyle.edit_bone(role="distal")
    bpy.ops.condyle.mark_patch(role="distal", patch="medial", action="select")
    assert (obj.mode, obj.data.total_face_sel) == ("EDIT", medial.sum())
    bpy.ops.condyle.mark_patch(role="distal", patch="lateral", action="add")
    assert next_step(record) == "The distal medial patch is empty; mark it under Patches"
    bpy.ops.condyle.mark_patch(role="distal", patch="lateral", action="select")
    bpy.ops.condyle.split_patch(role="distal")
    bpy.ops.condyle.edit_bone(role="distal")
    found = patches.read_faces(record, "distal", "medial")
    assert (found & medial).sum() > 0.9 * (found | medial).sum()


def test_the_tolerance_slider_grows_the_last_patch_again():
    record = scenes.add()
    face = face_at(record.proximal.object, (9, 0, -5))
    bpy.ops.condyle.grow_patch(role="proximal", patch="medial", face=face, tolerance=0.6)
    wide = patches.read_faces(record, "proximal", "medial")
    bpy.context.scene.condyle_tolerance = 0.1
    assert 0 < patches.read_faces(record, "proximal", "medial").sum() < wide.sum()
    bpy.context.scene.condyle_tolerance = 0.6
    assert np.array_equal(patches.read_faces(record, "proximal", "medial"), wide)


def test_a_separate_patch_moves_with_its_bone():
    joint = scenes.toe()
    record = scenes.add(joint)
    bpy.ops.condyle.mark_patch(role="distal", patch="medial", action="clear")
    record.distal.medial = meshes.create_object(bpy.context.collection, "facet", joint.distal.patches["medial"])
    pose.set_configuration(record, scenes.POSE)
    assert scenes.shown_raw(record) == pytest.approx(scenes.raw_of(joint, scenes.POSE), abs=1e-4)


def test_cleaning_a_rigged_bone_keeps_the_joint_working():
    record = scenes.add()
    pose.set_configuration(record, scenes.POSE)
    raw = scenes.shown_raw(record)
    bpy.ops.condyle.clean_bone(role="distal", smooth=2)
    assert record.distal.object.name == "generated_toe distal clean"
    assert scenes.shown_raw(record) == pytest.approx(raw, abs=0.1)
    pose.set_configuration(record, [0, 0, 0, 12, 0, 0])
    assert scenes.relative(record)[:3, 3] == pytest.approx([12, 0, 0], abs=1e-4)


def test_flips_and_nudges_change_the_frame_and_move_no_bone():
    record = scenes.add()
    frame, before = condyle.scene_joint().distal.frame, scenes.world_vertices(record.distal.object)
    bpy.ops.condyle.flip_frame(role="distal", axis="z")
    assert joints.joint_of(record).distal.frame == pytest.approx(frame * [-1, -1, 1, 1])
    bpy.ops.condyle.flip_frame(role="distal", axis="z")
    bpy.ops.condyle.nudge_frame(role="distal", rotation=(radians(5), 0, 0), offset=(1, 0, 0))
    assert pose.configuration_of(record) == pytest.approx([0, 0, 5, frame[0, 3] + 1, 0, 0], abs=1e-3)
    assert np.abs(scenes.world_vertices(record.distal.object) - before).max() < 1e-3


def swapped(record):
    bpy.ops.condyle.swap_patches(role="distal")


def mirrored_frame(record):
    scenes.empty_at(np.diag([-1, 1, 1, 1]))


def unselected(record):
    scenes.select_faces(record.distal.object, [])


@pytest.mark.parametrize(
    ("prepare", "operator", "arguments", "message"),
    [
        (None, "import_joint", {"filepath": "/no/such/joint.toml"}, "joint.toml is missing"),
        (None, "import_joint", {}, "Choose a file"),
        (None, "import_bone", {"filepath": __file__}, "not a PLY, OBJ or STL"),
        (None, "grow_patch", {"face": 10**8}, "has no face"),
        (None, "mark_patch", {"patch": "patch", "action": "clear"}, "has no 'patch' patch"),
        (None, "take_frames", {"proximal": "nothing"}, "no object named 'nothing'"),
        (unselected, "mark_patch", {"role": "distal"}, "Select some faces"),
        (unselected, "grow_patch", {"role": "distal"}, "Select one face"),
        (mirrored_frame, "take_frames", {"distal": "frame"}, "mirrored"),
        (swapped, "fit_frames", {}, "swapped"),
    ],
)
def test_bad_input_is_one_report_and_changes_nothing(prepare, operator, arguments, message):
    record = scenes.by_hand(scenes.toe())
    if prepare:
        prepare(record)
    before = scenes.snapshot()
    with pytest.raises(RuntimeError, match=message) as caught:
        getattr(bpy.ops.condyle, operator)(**arguments)
    assert "Traceback" not in str(caught.value)
    assert scenes.snapshot() == before


def test_a_swap_outlasts_a_change_of_tolerance():
    record = scenes.add()
    medial_before, lateral = (patches.read_faces(record, "proximal", name) for name in ("medial", "lateral"))
    bpy.ops.condyle.grow_patch(role="proximal", face=face_at(record.proximal.object, (9, 0, -5)))
    bpy.ops.condyle.swap_patches(role="proximal")
    before = patches.read_faces(record, "proximal", "medial")
    bpy.context.scene.condyle_tolerance = 0.2
    medial = patches.read_faces(record, "proximal", "medial")
    assert medial.sum() < before.sum()
    assert (medial & lateral).sum() > 10 * (medial & medial_before).sum()


@pytest.mark.parametrize("mode", ["POSE", "EDIT"])
def test_a_rig_is_rebuilt_and_removed_from_any_mode(mode):
    record = scenes.add()
    armature = bpy.context.view_layer.objects.active = record.distal.object.parent
    bpy.ops.object.mode_set(mode=mode)
    armature.hide_set(mode == "POSE")
    bpy.ops.condyle.nudge_frame(role="proximal", offset=(0, 1, 0))
    assert pose.configuration_of(record)[4] == pytest.approx(-1, abs=1e-4)
    bpy.ops.condyle.remove_joint()
    assert (len(bpy.data.objects), bpy.context.mode) == (2, "OBJECT")
