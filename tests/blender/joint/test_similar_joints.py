"""A calibration survives mirroring and scaling, and nothing else. Expected scores come from the joint as generated."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

import condyle
from blender.scenes import POSE, add, raw_of, toe
from condyle._blender.host import file_state
from condyle._blender.joint import frames, joints, live, patches, pose, records
from condyle._joints.joint import Calibration

MAX_RAW = 4.25
SCALES = [(0.001, -0.001, 0.001), (0.37219,) * 3, (-1000, 1000, 1000)]


@pytest.fixture
def record():
    record = add(replace(toe(), calibration=Calibration(MAX_RAW)))
    pose.set_configuration(record, POSE)
    return record


def transform(record, scale, *, apply):
    """Applied, the bones are first freed from their armature, whose keys Blender would not scale."""
    bones = [record.bone(role).object for role in records.ROLES]
    bones[0].parent.scale, bones[0].parent.rotation_euler = scale, (0.3, 1.1, -2)
    record.side = "left" if np.prod(scale) < 0 else "right"
    if apply:
        bpy.context.view_layer.update()
        for obj in bpy.context.scene.objects:
            obj.select_set(obj in bones)
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
        bpy.ops.object.transform_apply()
        assert all(obj.matrix_world.is_identity for obj in bones)


def reopened(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return records.required(bpy.context.scene)


@pytest.mark.parametrize("apply", [False, True])
@pytest.mark.parametrize("scale", SCALES)
def test_the_score_survives_a_mirror_and_a_scale_through_saving_and_export(record, scale, apply, tmp_path):
    expected = pytest.approx(100 * raw_of(toe(), POSE) / MAX_RAW, abs=0.01)
    # A file of an earlier session, in which nothing has asked for the joint yet.
    record = reopened(tmp_path / "before.blend")
    transform(record, scale, apply=apply)
    record.unit = "m"
    record = reopened(tmp_path / "after.blend")
    assert live.state_of(record).score == expected
    bpy.ops.condyle.export_joint(filepath=str(tmp_path / "joint.toml"))
    exported = condyle.load_joint(tmp_path / "joint.toml")
    configuration = np.multiply(POSE, [1, 1, 1, *[np.cbrt(np.prod(scale))] * 3])
    assert 100 * raw_of(exported, configuration) / exported.max_raw == expected


def test_even_rays_of_the_mirror_image_score_the_same():
    joint = replace(toe(), rays=100)
    record = add(replace(joint, calibration=Calibration(MAX_RAW)))
    pose.set_configuration(record, POSE)
    transform(record, SCALES[0], apply=True)
    assert live.state_of(record).score == pytest.approx(100 * raw_of(joint, POSE) / MAX_RAW, abs=0.01)
    record.rays = 101
    assert live.state_of(record).score is None


def test_a_rig_that_was_scaled_without_condyle_keeps_its_calibration(record):
    transform(record, SCALES[0], apply=False)
    file_state.close()
    assert joints.joint_of(record).max_raw == MAX_RAW


def move_a_vertex(record, patch):
    """By a thousandth of the bone's size."""
    data, faces = record.distal.object.data, patches.read_faces(record, "distal", "medial")
    size = np.ptp([vertex.co for vertex in data.vertices], axis=0).max()
    data.vertices[data.polygons[int(np.flatnonzero(faces == patch)[5])].vertices[0]].co.x += size / 1000
    data.update()


def drop_a_face(record):
    faces = patches.read_faces(record, "proximal", "lateral")
    faces[faces.argmax()] = False
    patches.write_faces(record, "proximal", "lateral", faces)


def widen_the_prism(record):
    prism = joints.joint_of(record).prism
    frames.set_prism(record, replace(prism, z=(prism.z[0], 1.01 * prism.z[1])), bpy.context.evaluated_depsgraph_get())


def turn_a_frame(record):
    bone = frames.placed(record, "distal", bpy.context.evaluated_depsgraph_get())
    turn = [[1, 0, 0, 0], [0, np.cos(0.002), -np.sin(0.002), 0], [0, np.sin(0.002), np.cos(0.002), 0], [0, 0, 0, 1]]
    frames.store(record, bone, bone.framing.matrix @ turn)


def scale_one_bone(record):
    record.distal.object.scale *= 1.01


EDITS = {
    "patch vertex": lambda record: move_a_vertex(record, True),
    "shaft vertex": lambda record: move_a_vertex(record, False),
    "patch face": drop_a_face,
    "prism": widen_the_prism,
    "frame": turn_a_frame,
    "one bone": scale_one_bone,
    "formula": lambda record: setattr(record, "formula", "alternative"),
}


@pytest.mark.parametrize("apply", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_any_other_change_still_makes_it_stale(record, edit, apply, tmp_path):
    transform(record, SCALES[0], apply=apply)
    assert joints.joint_of(record).max_raw == MAX_RAW
    EDITS[edit](record)
    assert joints.joint_of(record).max_raw is None
    assert joints.joint_of(reopened(tmp_path / "edited.blend")).max_raw is None
