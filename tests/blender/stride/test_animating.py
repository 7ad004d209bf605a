"""What helps an animator: selection, guidance, goals that follow the keys, the render preset and exports."""

import json
import struct
import subprocess
import sys

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from blender.scenes import world_vertices
from blender.stride.test_stride import add_foot
from condyle._api.guidance import guide
from condyle._blender.host import keys
from condyle._blender.joint import armatures, records
from condyle._blender.stride import checks, ghosts, heat_strip, strides
from condyle._blender.stride.settings import CondyleStride, CondyleStrideJoint
from condyle._engines import create_engine
from made_feet import SEAT, made_foot, waving


def active_after(selected):
    layer = bpy.context.view_layer
    if isinstance(selected, bpy.types.PoseBone):
        layer.objects.active = selected.id_data
        bpy.ops.object.mode_set(mode="POSE")
        selected.id_data.data.bones.active = selected.bone
        selected.id_data.update_tag()
    else:
        layer.objects.active = selected
        selected.select_set(True)
    layer.update()
    return records.name_of(records.active(bpy.context.scene))


def test_selecting_a_mesh_a_pose_bone_or_a_control_activates_its_joint(fresh_scene):
    a1, a2, b1, b2 = add_foot(waving(5))
    assert [active_after(record.distal.object) for record in (b2, b1, a2)] == ["b2", "b1", "a2"]
    records.activate(fresh_scene, b2)
    fresh_scene.frame_set(2)
    assert records.active(fresh_scene) == b2
    control = bpy.data.objects.new("control", None)
    fresh_scene.collection.objects.link(control)
    armatures.controls_of(b1).mobile.constraints.new("COPY_ROTATION").target = control
    assert active_after(control) == "b1"
    assert active_after(armatures.controls_of(a1).swing) == "a1"
    assert active_after(armatures.controls_of(a2).mobile) == "a2"


def test_editing_the_proximal_bone_keeps_the_joint(fresh_scene):
    second = add_foot(waving(5))[1]
    records.activate(fresh_scene, second)
    for _ in range(2):
        bpy.ops.condyle.edit_bone(role="proximal")
        assert records.active(fresh_scene) == second


def test_a_range_ends_where_the_other_engine_stops_passing_and_the_ghost_passes():
    joint = made_foot().links[0].joint
    engine, free = create_engine(joint, "bvhtree"), np.ones(6, dtype=bool)

    def passes(pose):
        return bool(engine.score(np.array([pose], dtype=float)).score[0] >= 95)

    pose = np.array([10, 0, 0, SEAT, 0, 0])
    found = guide(joint, pose, free, 95)
    assert found.nearest is None
    for axis, (low, high) in enumerate(found.ranges[:3]):
        tried = [np.where(np.arange(6) == axis, value, pose) for value in (low - 1, low, high, high + 1)]
        assert [passes(each) for each in tried] == [False, True, True, False]
    pose[2] = 30
    twisted = guide(joint, pose, free, 95)
    assert not passes(pose) and passes(twisted.nearest)
    assert np.isnan(twisted.ranges[0]).all() and (twisted.ranges[2] == found.ranges[2]).all()


def retime(curves, move):
    for curve in curves:
        for point in curve.keyframe_points:
            point.co.x = move(point.co.x)
        curve.update()
        curve.id_data.update_tag()
    bpy.context.view_layer.update()


@pytest.fixture
def timed(fresh_scene):
    """The armature, and a function that gives the frames of the goals."""
    added, settings = add_foot(waving(25)), CondyleStride.of(fresh_scene)
    own = CondyleStrideJoint.of(added[1].id_data)
    settings.use_range, settings.start, settings.end = True, 3, 21
    own.planted, settings.locked_frames = "1-13, 23-25", "7"
    return strides.armature_of(added[0]), lambda: (own.planted, settings.locked_frames, settings.start, settings.end)


def test_frames_of_goals_follow_keys_that_are_scaled_and_come_back_exactly(timed):
    rig, goals = timed
    retime(keys.curves_of(rig), lambda frame: 2 * frame + 9)
    assert goals() == ("11-35, 55-59", "23", 15, 51)
    retime(keys.curves_of(rig), lambda frame: (frame - 11) / 8 + 1)
    retime(keys.curves_of(rig), lambda frame: (frame - 1) * 4 + 1)
    assert goals() == ("1-13, 23-25", "7", 3, 21)


def test_they_follow_an_nla_strip_but_not_one_curve(timed):
    rig, goals = timed
    retime([curve for curve in keys.curves_of(rig) if "a1 fe" in curve.data_path], lambda frame: frame + 3)
    assert goals() == ("1-13, 23-25", "7", 3, 21)
    animation = rig.animation_data
    strip = animation.nla_tracks.new().strips.new("walk", 1, animation.action)
    animation.action = None
    bpy.context.view_layer.update()
    strip.scale = 2
    bpy.context.view_layer.update()
    assert goals() == ("1-25, 45-49", "13", 5, 41)


def test_the_heat_strip_comes_back_with_the_file_and_knows_when_it_is_out_of_date(tmp_path):
    def reopened():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
        return bpy.context.scene, checks.last(bpy.context.scene)

    cycle = waving(9, twist=30)
    add_foot(cycle, slice(2, 4))
    bpy.ops.condyle.check_stride()
    audit = checks.last(bpy.context.scene).audit
    scene, check = reopened()
    assert audit.failing.any() and not checks.is_stale(scene, check)
    assert (heat_strip.colours_of(check.audit) == heat_strip.colours_of(audit)).all()
    assert check.audit.faults == audit.faults

    bpy.ops.condyle.refine_stride(workers=1)
    scene, check = reopened()
    assert not check.audit.failing.any() and [change.joint for change in check.changes.joints][-1] == "b2"
    assert check.changes.before.configurations == pytest.approx(cycle.configurations[:, 2:], abs=1e-3)
    assert ghosts.earlier(scene).frames.tolist() == list(range(1, 10))

    keys.curves_of(scene.objects["foot rig"])[0].keyframe_points[4].co.y += 0.1
    assert checks.is_stale(*reopened())


def test_baking_rays_in_the_startup_scene_frames_the_foot_and_can_be_taken_back():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene, added = bpy.context.scene, add_foot(waving(5))
    rig, own = strides.armature_of(added[0]), scene.camera
    keys.key(rig, "location", [1, 5], np.array([[0, 0, 0], [400.0, 0, 0]]))
    bpy.ops.condyle.bake_rays(rays=5, set_up=True)
    places = []
    for frame in range(1, 6):
        scene.frame_set(frame)
        points = np.concatenate([world_vertices(record.distal.object)[::20] for record in added])
        places += [world_to_camera_view(scene, scene.camera, Vector(point)) for point in points]
    seen = np.array(places)
    assert (seen[:, :2] > 0).all() and (seen[:, :2] < 1).all() and np.ptp(seen[:, :2], axis=0).max() > 0.7
    assert scene.camera.data.clip_start < seen[:, 2].min() < seen[:, 2].max() < scene.camera.data.clip_end
    bone = added[0].distal.object
    assert scene.objects["Cube"].hide_render and bone.active_material.diffuse_color[3] < 0.5
    bpy.ops.condyle.clear_render()
    assert (scene.camera, bone.active_material, len(bpy.data.cameras)) == (own, None, 1)


def test_exports_hold_the_moving_bones_and_no_helper(fresh_scene, tmp_path):
    added = add_foot(waving(5))
    bpy.ops.condyle.build_ik()
    bpy.ops.condyle.drive_ik(on=False)
    bpy.ops.object.text_add()
    bpy.ops.condyle.bake_rays(rays=5, set_up=True)
    wanted = {record.bone(role).object.name for record in added for role in records.ROLES}
    fresh_scene.frame_set(2)
    middles = {name: world_vertices(bpy.data.objects[name]).mean(axis=0) for name in wanted}
    for name in ("foot.glb", "foot.fbx"):
        bpy.ops.condyle.export_feet(filepath=str(tmp_path / name))
    assert [obj.name for obj in bpy.context.selected_objects] == ["Text"]
    data = (tmp_path / "foot.glb").read_bytes()
    gltf = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert {node["name"] for node in gltf["nodes"] if "mesh" in node} == wanted
    assert len(gltf["animations"]) == 1 and "materials" not in gltf
    assert not [node for node in gltf["nodes"] if any(word in node["name"] for word in ("IK", "target", "Stride"))]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "foot.fbx"), anim_offset=0)
    assert {obj.name for obj in bpy.data.objects} == {*wanted, "foot rig"}
    bpy.context.scene.frame_set(2)
    for name, middle in middles.items():
        assert world_vertices(bpy.data.objects[name]).mean(axis=0) == pytest.approx(middle, abs=0.01)


def test_a_script_on_the_wheel_ends_cleanly_after_exporting_gltf(tmp_path):
    code = "import bpy, condyle; condyle.register(); bpy.ops.export_scene.gltf(filepath='cube.glb')"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, timeout=300).returncode == 0
