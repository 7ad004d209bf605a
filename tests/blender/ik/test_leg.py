"""IK for a whole leg, on the generated hindlimb."""

import bpy
import numpy as np
import pytest

from condyle._blender.host import meshes
from condyle._blender.ik import ik_rigs
from condyle._blender.joint import armatures, frames, importing, pose
from condyle._samples.hindlimb.limb import crouch, hindlimb


def crouching(scene, count=6):
    joints, names = hindlimb()
    chain = importing.add_joints(scene, "leg", joints[:count], names, seat=False)
    for record, configuration in zip(chain, crouch(), strict=False):
        pose.set_configuration(record, configuration)
    bpy.ops.condyle.build_ik()
    return chain, ik_rigs.ik_rig_of(armatures.required_controls(chain[0]).rig)


def configurations(chain):
    return np.array([pose.configuration_of(record) for record in chain])


def centre(record):
    return frames.placed(record, "proximal", meshes.current_depsgraph()).world_frame[:3, 3]


def test_the_leg_folds_over_a_planted_foot_and_its_motion_is_transferred(fresh_scene):
    chain, rig = crouching(fresh_scene)
    assert [target.name for target in rig.targets] == ["Pelvis target", "Metatarsus target", "middle tip target"]
    assert list(rig.targets[1].rotation_euler) == pytest.approx([0, 0, 0], abs=1e-5)
    assert configurations(chain) == pytest.approx(crouch(), abs=0.02)
    hip, foot, claw = (centre(chain[at]) for at in (0, 3, 5))
    pelvis = rig.targets[0]
    pelvis.keyframe_insert("location", frame=1)
    pelvis.location = np.add(pelvis.location, (25, 12, -50))
    pelvis.keyframe_insert("location", frame=3)
    fresh_scene.frame_start, fresh_scene.frame_end = 1, 3
    fresh_scene.frame_set(3)
    folded = configurations(chain)
    assert centre(chain[0]) == pytest.approx(hip + np.array([25, 12, -50]), abs=0.01)
    assert centre(chain[3]) == pytest.approx(foot, abs=0.2)
    assert centre(chain[5]) == pytest.approx(claw, abs=3)
    assert (folded[1:3, 0] < crouch()[1:3, 0] - 8).all()
    # The pelvis went to the left, so the right leg reaches out. The hinges hardly bend sideways.
    assert folded[0, 1] > 1
    assert np.abs(folded[1:3, 1]).max() < 0.5
    assert folded[:3, 3:] == pytest.approx(crouch()[:3, 3:], abs=0.1)
    bpy.ops.condyle.transfer_ik()
    assert not rig.driving
    assert configurations(chain) == pytest.approx(folded, abs=0.02)
    bpy.ops.condyle.remove_ik()
    assert not [obj for obj in bpy.data.objects if "target" in obj.name]


def test_a_leg_without_a_foot_is_moved_by_its_last_bone_and_never_bends_backward(fresh_scene):
    chain, rig = crouching(fresh_scene, 2)
    assert [target.name for target in rig.targets] == ["Pelvis target", "Tibia target"]
    rig.targets[1].location = np.add(centre(chain[0]), (200, 0, -600))
    assert 170 < configurations(chain)[1, 0] % 360 <= 180.01
