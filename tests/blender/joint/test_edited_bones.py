import numpy as np
import pytest

from blender.scenes import add
from condyle._blender.joint import armatures, joints


@pytest.mark.parametrize("scale", [(0.1, 0.1, 0.1), (1.004, 1.004, 1.004), (-1, 1, 1)])
def test_a_frame_holds_on_a_bone_that_is_remeshed_after_its_rig_was_scaled(scale):
    record = add()
    armatures.required_controls(record).rig.scale = scale
    before = joints.joint_of(record)
    for obj in joints.objects_of(record):
        obj.modifiers.new("finer", "SUBSURF").subdivision_type = "SIMPLE"
    after = joints.joint_of(record)
    assert len(after.distal.mesh.faces) > len(before.distal.mesh.faces)
    assert np.allclose(after.proximal.frame, before.proximal.frame, atol=1e-4)
    assert np.allclose(after.distal.frame, before.distal.frame, atol=1e-4)
    assert np.allclose(after.prism.bounds, before.prism.bounds, atol=1e-4)
