"""Calibrate, the Guided setting, and the compiled engine behind the live score."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from condyle._blender.joint import importing, joints, live, pose, quick_engines
from condyle._engines import create_engine


@pytest.fixture
def record(small_toe):
    return importing.add_joints(bpy.context.scene, "toe", [replace(small_toe, calibration=None)])[0]


def test_calibrate_all_gives_a_whole_calibration_and_names_a_joint_that_is_not_ready(record):
    assert live.state_of(record).calibration == "none"
    bpy.ops.condyle.add_joint()
    assert bpy.ops.condyle.calibrate_all() == {"FINISHED"}
    state = live.state_of(record)
    assert (state.calibration, state.joint.calibration.method) == ("current", "climbed")
    near = create_engine(state.joint, "bvhtree").best([[fe, 0, 0] for fe in (-10, 0, 10)]).raw
    assert near.max() - 0.005 <= state.joint.max_raw < 5


def test_a_script_refines_exactly_unless_it_asks_for_guidance():
    settings = bpy.context.scene.condyle_sweep
    settings.refine = "box"
    assert not settings.plan().guided
    settings.guided = True
    assert settings.plan().guided
    settings.engine = "bvhtree"
    assert not settings.plan().guided


def test_the_compiled_engine_takes_over_once_it_is_ready(record):
    start = pose.best_configuration(record, np.zeros(3))
    pose.set_configuration(record, start)
    assert live.state_of(record).inspection.scores.engine == "bvhtree"
    quick_engines.prepare()
    check = joints.engine_of(record)
    np.testing.assert_array_equal(pose.best_configuration(record, np.zeros(3)), start)
    for configuration, name in ((start + [5, 0, 0, 0.1, 0, 0], "compiled"), (start * 0.5, "bvhtree")):  # noqa: RUF005
        pose.set_configuration(record, configuration)
        state = live.state_of(record)
        expected = check.inspect(state.configuration)
        assert state.inspection.scores.engine == name
        np.testing.assert_allclose(state.inspection.scores.raw, expected.scores.raw, atol=1e-4)
        np.testing.assert_allclose(state.inspection.rays.lengths, expected.rays.lengths, atol=1e-3)
    assert len(state.inspection.crossing)
    record.formula = "alternative"
    pose.set_configuration(record, start)
    assert live.state_of(record).inspection.scores.engine == "bvhtree"
