"""What Refine Stride and Nearest Passing Pose leave alone, and what they report."""

import bpy
import numpy as np
import pytest

import condyle
from blender.stride.test_stride import add_foot, kept_engines, keys_of, played, twisted_toe  # noqa: F401
from condyle._blender.joint import live, pose, records
from condyle._blender.stride import checks, strides
from made_feet import SEAT, waving


@pytest.mark.parametrize("loop", ["closed", "auto"])
def test_a_part_of_a_loop_is_not_closed_on_itself(loop):
    scene, chosen = bpy.context.scene, add_foot(waving(13), slice(2))
    before, settings = played(chosen, 13)[0], scene.condyle_stride
    settings.use_range, settings.start, settings.end, settings.loop = True, 2, 8, loop
    assert not checks.current(scene).faults
    bpy.ops.condyle.refine_stride(workers=1)
    np.testing.assert_allclose(played(chosen, 13)[0], before, atol=1e-3)
    assert checks.last(scene).changes.headline == "Nothing was changed"


def test_the_summary_says_what_changed_and_smoothing_is_on_request():
    chosen = twisted_toe()
    before = played(chosen, 13)[0][::2]
    found = condyle.refine_stride(workers=1)
    change = played(chosen, 13)[0][::2] - before
    (told,) = found["changes"]
    assert (told["joint"], told["axis"], told["frame"]) == ("b2", "lar", 7)
    assert told["degrees"] == pytest.approx(change[6, 1, 2], abs=1e-3)
    assert condyle.refine_stride(workers=1)["changes"] == []
    assert [each["joint"] for each in condyle.refine_stride(workers=1, smooth_motion=True)["changes"]] == ["b1", "b2"]


def test_a_pose_that_is_not_keyed_is_mended_and_stays_so():
    scene, chosen = bpy.context.scene, add_foot(waving(13), slice(2))
    rig = strides.armature_of(chosen[0])
    action, keys = rig.animation_data.action, keys_of(rig)
    records.activate(scene, chosen[1])
    pose.set_configuration(chosen[1], [-30, 0, 25, SEAT, 0, 0])
    bpy.ops.condyle.nearest_passing_pose()
    state = live.state_of(chosen[1])
    assert 95 <= state.score < 96.5
    assert state.configuration[0] == pytest.approx(-30, abs=3)
    assert (rig.animation_data.action, keys_of(rig)) == (action, keys)
