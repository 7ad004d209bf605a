import bpy
import pytest

from blender.scenes import add
from condyle._blender.joint import armatures, pose
from condyle._joints.pose import wrapped


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "ZYX", "AXIS_ANGLE"])
@pytest.mark.parametrize("middle", [180, 0])
def test_keyed_poses_are_joined_the_short_way(mode, middle):
    record = add()
    controls = armatures.required_controls(record)
    controls.swing.rotation_mode = controls.mobile.rotation_mode = mode
    for frame, fe in ((1, middle - 10), (11, middle + 10)):
        pose.set_configuration(record, [fe, 0, 0, 14, 0, 0])
        pose.key_configuration(record, frame)
    bpy.context.scene.frame_set(6)
    assert wrapped(pose.configuration_of(record)[0] - middle) == pytest.approx(0, abs=0.01)
