import bpy
import pytest

import condyle
from blender.scenes import add
from condyle._blender.sweep import sweeps


def test_a_modifier_that_edit_mode_switches_off_is_not_silently_left_out():
    record = add()
    obj = record.distal.object
    obj.modifiers.new("Decimate", "DECIMATE").ratio = 0.8
    bpy.context.view_layer.objects.active = obj
    faces = len(condyle.scene_joint().distal.mesh.faces)
    bpy.ops.object.mode_set(mode="EDIT")
    for take in (condyle.scene_joint, lambda: sweeps.sweep_of(bpy.context.scene, record).joint):
        with pytest.raises(condyle.CondyleError, match=r"'Decimate'.*leave Edit Mode"):
            take()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(condyle.scene_joint().distal.mesh.faces) == faces


def test_a_body_is_not_weighed_without_its_modifier(fresh_scene):
    bpy.ops.mesh.primitive_uv_sphere_add()
    fresh_scene.condyle_body.source, fresh_scene.condyle_body.mesh = "mesh", bpy.context.object
    bpy.context.object.modifiers.new("Decimate", "DECIMATE").ratio = 0.2
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="leave Edit Mode"):
        bpy.ops.condyle.build_body()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert bpy.ops.condyle.build_body() == {"FINISHED"}
