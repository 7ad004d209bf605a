"""Mirroring and exporting a toe that an animator's rig moves and a layer corrects, judged by Blender's vertices."""

from importlib import import_module

import bpy
import numpy as np
import pytest
from scipy.spatial import KDTree

from blender import animators
from condyle._blender.joint import live
from condyle._blender.stride import strides


def layered(bind, *, one_mesh=False):
    """The joints, on the frame that the layer corrects most."""
    toe = animators.add_toe(lambda name: import_module(f"condyle.{name}"))
    rig = animators.own_rig(toe, bind, connected=False)
    animators.twist(rig.pose.bones["bone 2"])
    if one_mesh:
        animators.join(animators.bones_of(toe))
        bpy.ops.condyle.carry_joints()
    bpy.ops.condyle.refine_stride(output="layer", workers=1)
    bpy.context.scene.frame_set(animators.WORST)
    return toe


def drawn(objects):
    return np.concatenate([animators.vertices(obj) for obj in set(objects)])


def farthest(points, others):
    return KDTree(others).query(points)[0].max()


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_an_export_holds_the_layer_of_bones_that_hang_from_the_rig(suffix, tmp_path):
    bones, path = animators.bones_of(layered(animators.hang)), str(tmp_path / f"toe.{suffix}")
    expected, names = drawn(bones), [obj.name for obj in bones]
    bpy.ops.condyle.export_feet(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if suffix == "glb":
        bpy.ops.import_scene.gltf(filepath=path)
    else:
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    bpy.context.scene.frame_set(animators.WORST)
    assert farthest(drawn(bpy.data.objects[name] for name in names), expected) < 0.01


def test_one_skinned_mesh_is_mirrored_with_its_layer(fresh_scene):
    toe = layered(animators.skin, one_mesh=True)
    scores = [live.state_of(record).score for record in toe]
    bpy.ops.condyle.mirror_foot(plane="y", offset=0)
    other = strides.foot_records(fresh_scene)
    assert farthest(drawn(animators.bones_of(other)) * (1, -1, 1), drawn(animators.bones_of(toe))) < 0.01
    assert min(scores) >= 95 and [live.state_of(record).score for record in other] == pytest.approx(scores, abs=0.01)
