"""A file of 0.2.0 opens whole. tests/release/write_stored_2.py says what was put into it."""

import bpy
import pytest

import condyle
from blender.animators import WORST
from condyle._blender.ik import ik_rigs
from condyle._blender.stride import checks
from release.test_stored_files_2 import STORED


@pytest.fixture(autouse=True)
def opened(fresh_scene):
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "version_2.blend"))


def test_a_joint_with_even_rays_and_soft_tissue():
    assert bpy.data.objects["generated"].condyle_joint.version == 2
    joint = condyle.scene_joint("generated")
    assert joint.fingerprint == condyle.load_joint(STORED / "joint" / "joint.toml").fingerprint
    assert joint.max_raw == pytest.approx(5)


def test_a_layer_still_mends_a_skinned_toe():
    assert checks.last(bpy.context.scene) is not None
    assert condyle.check_stride(rig="own")["passed"]
    bpy.ops.condyle.remove_layer()
    assert WORST in condyle.check_stride(rig="own")["failing_frames"]


def test_the_ik_rig_of_a_leg():
    found = ik_rigs.ik_rig_of(bpy.data.objects["Generated hindlimb rig"])
    assert (found.armature["condyle_ik"], len(found.legs), len(found.toes)) == (2, 1, 1)
