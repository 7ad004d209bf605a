"""Whatever Blender does to place a mesh, the joint is that of the applied, triangulated mesh."""

from dataclasses import replace
from math import radians

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

import condyle
from blender import scenes
from blender.scenes import POSE
from condyle._blender.host import meshes
from condyle._blender.joint import armatures, joints, live, patches, pose, records
from condyle._geometry.mesh import Mesh
from condyle._joints.joint import Calibration

# Rz(90°) · Ry(20°) · Rx(30°)
MATRIX = [(0, -0.866025, 0.5), (0.939693, 0.171010, 0.296198), (-0.342020, 0.469846, 0.813798)]


@pytest.fixture(scope="module")
def expected():
    return scenes.raw_of(scenes.toe(), POSE)


def take_true_frames(joint, scale=1):
    fixed, mobile = (scenes.empty_at(b.frame @ np.diag([scale] * 3 + [1])) for b in (joint.proximal, joint.distal))
    bpy.ops.condyle.take_frames(proximal=fixed.name, distal=mobile.name)


@pytest.mark.parametrize("scale", [(0.1, 0.1, 0.1), (1, 2, 1), (-1, 1, 1)])
def test_a_scale_that_is_not_applied(scale, expected):
    world = np.array(Matrix.LocRotScale((3, -40, 7), Euler((0.3, 1.1, -2)), scale))
    record = scenes.by_hand(scenes.toe(), world)
    before = [np.array([v.co for v in record.bone(role).object.data.vertices]) for role in records.ROLES]
    take_true_frames(scenes.toe())
    fingerprint = condyle.scene_joint().fingerprint
    pose.set_configuration(record, POSE)
    state = live.state_of(record)
    assert state.raw == pytest.approx(expected, abs=1e-4)
    # The cotyles face the condyles, which lie towards -X.
    assert (state.inspection.rays.directions @ scenes.relative(record)[:3, 0]).mean() < -0.5
    assert condyle.scene_joint().fingerprint == fingerprint
    for role, vertices in zip(records.ROLES, before, strict=True):
        obj = record.bone(role).object
        assert np.array_equal([v.co for v in obj.data.vertices], vertices)
        assert tuple(np.abs(obj.scale)) == pytest.approx(np.abs(scale), rel=1e-5)


def test_a_scaled_parent_and_frame_objects_at_scale_5(expected):
    record, parent = scenes.by_hand(scenes.toe()), scenes.empty_at(np.diag([2, 3, 0.5, 1]), "parent")
    for obj in (record.proximal.object, record.distal.object):
        obj.data.transform(parent.matrix_world.inverted())
        obj.parent = parent
    take_true_frames(scenes.toe(), scale=5)
    pose.set_configuration(record, POSE)
    assert scenes.shown_raw(record) == pytest.approx(expected, abs=1e-4)


def test_modifiers_quads_and_ngons_count_as_applied():
    record = scenes.add()
    obj, mesh = record.distal.object, bmesh.new()
    mesh.from_mesh(obj.data)
    marks = [mesh.faces.layers.int[records.attribute_name(record, "distal", n)] for n in ("medial", "lateral")]
    for side in ([f for f in mesh.faces if f[mark]] for mark in marks):
        bmesh.ops.join_triangles(mesh, faces=side, angle_face_threshold=1, angle_shape_threshold=1)
    bmesh.ops.dissolve_faces(mesh, faces=list(max(mesh.verts, key=lambda v: v.co.x).link_faces))
    mesh.to_mesh(obj.data)
    assert {min(len(face.vertices), 5) for face in obj.data.polygons} == {3, 4, 5}
    plain = condyle.scene_joint()
    obj.modifiers.new("smooth", "SUBSURF").levels = 1
    modified = condyle.scene_joint()
    assert len(modified.distal.patches["medial"].faces) > 3 * len(plain.distal.patches["medial"].faces)
    with bpy.context.temp_override(object=obj):
        bpy.ops.object.modifier_apply(modifier="smooth")
    obj.data.calc_loop_triangles()
    applied = Mesh([v.co for v in obj.data.vertices], [t.vertices for t in obj.data.loop_triangles])
    assert modified.distal.mesh.digest == applied.digest
    assert condyle.scene_joint().fingerprint == modified.fingerprint


def test_in_an_armature_at_scale_5_a_translation_of_1_moves_the_bone_by_1(expected):
    record = scenes.add()
    pose.set_configuration(record, POSE)
    armatures.controls_of(record).rig.scale = (5, 5, 5)
    assert pose.configuration_of(record) == pytest.approx([*POSE[:3], *(5 * np.array(POSE[3:]))], abs=1e-4)
    assert scenes.shown_raw(record) == pytest.approx(expected, abs=1e-4)
    assert not live.state_of(record).outside_prism
    before = scenes.world_vertices(record.distal.object)
    record.id_data.condyle_pose.translation[0] += 1
    moved = np.linalg.norm(scenes.world_vertices(record.distal.object) - before, axis=1)
    assert moved == pytest.approx(1, abs=1e-3)
    bpy.ops.condyle.build_rig()
    assert np.linalg.norm(scenes.world_vertices(record.distal.object) - before, axis=1) == pytest.approx(1, abs=1e-3)


def test_a_mirrored_joint_marked_left_takes_the_mirror_pose():
    joint, mirror = scenes.toe(), np.diag([1.0, 1, -1, 1])
    right = scenes.by_hand(joint, name="right")
    bpy.ops.condyle.fit_frames()
    left = scenes.by_hand(replace(joint, side="left"), name="left")
    for obj in (left.proximal.object, left.distal.object):
        obj.scale = (1, 1, -1)
    bpy.ops.condyle.fit_frames()
    pose.set_configuration(right, POSE)
    pose.set_configuration(left, np.multiply(POSE, [1, 1, 1, -1, -1, -1]))
    mirrored = scenes.world_vertices(right.distal.object) @ mirror[:3, :3]
    assert np.abs(scenes.world_vertices(left.distal.object) - mirrored).max() < 1e-2
    ours, theirs = (live.state_of(record).inspection.scores for record in (left, right))
    assert abs(theirs.subscores[0, 3] - theirs.subscores[0, 4]) > 0.005
    assert ours.subscores == pytest.approx(theirs.subscores, abs=1e-3)


def test_mirroring_a_whole_rig_keeps_angles_and_reverses_translations(expected):
    record = scenes.add()
    pose.set_configuration(record, POSE)
    armatures.controls_of(record).rig.scale.z = -1
    record.side = "left"
    state = live.state_of(record)
    assert state.configuration == pytest.approx(np.multiply(POSE, [1, 1, 1, -1, -1, -1]), abs=1e-4)
    assert state.raw == pytest.approx(expected, abs=1e-4)
    assert not state.outside_prism
    assert not joints.warnings_of(record)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_a_rotation_set_on_the_pose_bone(mode):
    record = scenes.add()
    bone, euler = armatures.controls_of(record).mobile, Euler([radians(30), radians(20), radians(90)])
    bone.rotation_mode = mode
    bone.rotation_euler, bone.rotation_quaternion = euler, euler.to_quaternion()
    assert scenes.relative(record)[:3, :3] == pytest.approx(np.array(MATRIX), abs=2e-6)
    assert pose.configuration_of(record)[:3] == pytest.approx([90, 20, 30], abs=1e-4)
    pose.set_configuration(record, [170, 5, 100, 12, 1, 2])
    assert pose.configuration_of(record) == pytest.approx([170, 5, 100, 12, 1, 2], abs=1e-4)


def test_applying_transforms_keeps_the_frames_on_the_bones(expected):
    record = scenes.add()
    pose.set_configuration(record, POSE)
    meshes.current_depsgraph()
    objects = [record.proximal.object, record.distal.object]
    with bpy.context.temp_override(selected_editable_objects=objects):
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
        bpy.ops.object.transform_apply()
    assert pose.configuration_of(record) == pytest.approx(POSE, abs=1e-3)
    assert scenes.shown_raw(record) == pytest.approx(expected, abs=1e-3)
    bpy.ops.condyle.build_rig()
    assert len(bpy.data.armatures) == 1
    assert pose.configuration_of(record) == pytest.approx(POSE, abs=1e-3)


def test_a_bone_stretched_after_fitting_is_not_scored():
    record = scenes.add()
    record.distal.object.scale = (1, 2, 1)
    with pytest.raises(condyle.CondyleError, match="distal bone has changed shape"):
        live.state_of(record)


def test_a_patch_edited_after_calibration_makes_the_score_stale():
    record = scenes.add(replace(scenes.toe(), calibration=Calibration(4.9)))
    state, faces = live.state_of(record), patches.read_faces(record, "distal", "medial")
    assert state.score == pytest.approx(100 * state.raw / 4.9)
    scenes.select_faces(record.distal.object, np.flatnonzero(faces)[:1])
    bpy.ops.condyle.mark_patch(role="distal", patch="medial", action="remove")
    assert (live.state_of(record).calibration, live.state_of(record).score) == ("stale", None)
    bpy.ops.condyle.mark_patch(role="distal", patch="medial", action="add")
    assert live.state_of(record).score == state.score


@pytest.mark.parametrize("switch", ["object", "collection", "exclude"])
def test_a_hidden_bone_is_scored_and_a_disabled_one_is_named(switch):
    record, collection = scenes.add(), bpy.data.collections.new("apart")
    obj, layers = record.distal.object, bpy.context.view_layer.layer_collection.children
    bpy.context.scene.collection.children.link(collection)
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    layers["apart"].hide_viewport = True
    obj.hide_set(True)
    pose.set_configuration(record, POSE)
    assert live.state_of(record).configuration == pytest.approx(POSE)
    if switch == "exclude":
        layers["apart"].exclude = True
    else:
        (obj if switch == "object" else collection).hide_viewport = True
    with pytest.raises(condyle.CondyleError, match="distal' is disabled in viewports"):
        live.state_of(record)


def test_a_vertex_that_is_not_a_number_is_named():
    scenes.add().distal.object.data.vertices[0].co.x = np.nan
    with pytest.raises(condyle.CondyleError, match="distal' has non-finite coordinates"):
        condyle.scene_joint()
