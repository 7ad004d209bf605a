"""What a repair does to the animator's curves, and what it leaves of them."""

import bpy
import numpy as np
import pytest

import condyle
from blender.stride.test_stride import add_foot, assert_passes, kept_engines, played  # noqa: F401
from condyle._blender.host import curves, keys
from condyle._blender.joint import armatures, pose
from made_feet import SEAT


def keyed_toe(rows, last):
    """One joint, with Bézier keys from (frame, fe, lar) rows."""
    (record,) = add_foot(links=slice(1))
    rows = np.array(rows, dtype=float)
    poses = np.outer(rows[:, 1], np.eye(6)[0]) + np.outer(rows[:, 2], np.eye(6)[2]) + SEAT * np.eye(6)[3]
    pose.key_configurations(record, rows[:, 0], poses, interpolation="BEZIER")
    bpy.context.scene.frame_end = last
    bpy.context.scene.frame_set(1)
    return record, armatures.required_controls(record)


def shapes(owner):
    return {
        (curve.data_path, curve.array_index): [(*p.co, *p.handle_left, *p.handle_right) for p in curve.keyframe_points]
        for curve in keys.curves_of(owner)
    }


LONG = [(1, 0, 0), (12, 20, 4), (24, -15, 0), (30, -5, 28), (36, 10, 0), (48, 20, -4), (60, 5, 0)]


def test_curves_keep_their_keys_and_handles_away_from_a_failure():
    record, controls = keyed_toe(LONG, 60)
    before, old = played([record], 60)[0], shapes(controls.rig)
    assert condyle.refine_stride(workers=1, loop="open")["passed"]
    after, scores = played([record], 60)
    assert_passes(scores)
    away = np.r_[:20, 100:119]
    np.testing.assert_allclose(after[away], before[away], atol=1e-3)
    for place, new in shapes(controls.rig).items():
        assert [key[0] for key in new if not 11 < key[0] < 49] == [1, 60]
        np.testing.assert_allclose([new[0][:2], new[-1][:2]], [old[place][0][:2], old[place][-1][:2]])
    # A stride that passes is copied as it is.
    refined = shapes(controls.rig)
    condyle.refine_stride(workers=1)
    assert shapes(controls.rig) == refined


@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR", "CONSTANT", "SINE", "noise"])
def test_a_curve_plays_what_is_wanted_whatever_it_is_made_of(interpolation):
    _, controls = keyed_toe(LONG, 60)
    (curve,) = (c for c in keys.curves_of(controls.rig) if 'fe"' in c.data_path and c.array_index == 2)
    for point in () if interpolation == "noise" else curve.keyframe_points:
        point.interpolation = interpolation
    if interpolation == "noise":
        curve.modifiers.new("NOISE")
    times, fine = np.arange(2, 121) / 2, np.r_[np.arange(1, 17, 0.1), np.arange(22, 60, 0.1)]
    old, between = (np.array([curve.evaluate(time) for time in each]) for each in (times, fine))
    wanted = old + 0.1 * np.interp(times, [17, 19, 22], [0, 1, 0])
    curves.Rewriter(curves.Channel(controls.swing, "rotation_euler", 2, old, wanted, 1e-5), times, None).write()
    np.testing.assert_allclose([curve.evaluate(time) for time in times], wanted, atol=3e-5)
    if interpolation.isupper() and interpolation != "SINE":
        np.testing.assert_allclose([curve.evaluate(time) for time in fine], between, atol=1e-5)
        assert [p.co.x for p in curve.keyframe_points if not 17 <= p.co.x <= 22] == [row[0] for row in LONG]


@pytest.mark.parametrize(("output", "last"), [("action", 13), ("action", 25), ("layer", 13), ("layer", 20)])
def test_a_correction_repeats_with_the_animators_cycles(output, last):
    record, controls = keyed_toe([(1, 0, 0), (4, 15, 28), (8, -15, 0), (13, 0, 0)], last)
    for curve in keys.curves_of(controls.rig):
        if len({point.co.y for point in curve.keyframe_points}) == 1:
            keys.remove_curve(controls.rig.animation_data.action, curve)
        else:
            curve.modifiers.new("CYCLES")
    assert played([record], 17)[1][30] < 90
    condyle.refine_stride(workers=1, write_as=output)
    poses, scores = played([record], 50)
    assert_passes(scores)
    np.testing.assert_allclose(poses[48:], poses[:-48], atol=2e-3)


@pytest.mark.parametrize("output", ["action", "layer"])
def test_a_correction_repeats_with_an_nla_strip_and_ends_with_it(output, fresh_scene):
    record, controls = keyed_toe([(1, 0, 28), (4, 15, 0), (8, -15, 0), (13, 0, 28)], 45)
    animation, settings = controls.rig.animation_data, fresh_scene.condyle_stride
    animation.nla_tracks.new().strips.new("walk", 1, animation.action).repeat = 3
    animation.action = None
    settings.use_range, settings.start, settings.end = True, 1, 13
    condyle.refine_stride(workers=1, write_as=output)
    poses, scores = played([record], 45)
    assert_passes(scores)
    assert np.ptp(poses[72:], axis=0).max() < 1e-3


def test_sparse_keys_are_few_and_pass():
    record, controls = keyed_toe(LONG, 60)
    rough, counts = controls.rig.animation_data.action, []
    for sparse in (False, True):
        controls.rig.animation_data.action = rough
        condyle.refine_stride(workers=1, loop="open", sparse=sparse)
        counts.append(sum(len(each) - len(LONG) for each in shapes(controls.rig).values()))
    assert_passes(played([record], 60)[1])
    assert counts[1] < counts[0] / 2
    assert {p.interpolation for curve in keys.curves_of(controls.rig) for p in curve.keyframe_points} == {"BEZIER"}


def test_a_pose_that_is_not_keyed_outlives_a_check_and_a_layer(fresh_scene):
    record, controls = keyed_toe([(1, 0, 0), (3, 10, 28), (5, 0, 0)], 5)
    controls.mobile['a "switch"'] = 0.0
    controls.mobile.keyframe_insert('["a \\"switch\\""]')
    fresh_scene.frame_set(2)
    controls.swing.rotation_euler.z, controls.mobile['a "switch"'] = 0.5, 1.0
    bpy.ops.condyle.check_stride()
    assert pose.configuration_of(record)[0] == pytest.approx(np.degrees(0.5), abs=1e-3)
    bpy.ops.condyle.refine_stride(output="layer", workers=1)
    assert (controls.swing.rotation_euler.z, controls.mobile['a "switch"']) == (0.5, 1)


def test_a_slider_under_a_layer_changes_only_its_own_value(fresh_scene):
    record, _ = keyed_toe([(1, 0, 0), (3, 10, 28), (5, 0, 0)], 5)
    bpy.ops.condyle.refine_stride(output="layer", workers=1)
    fresh_scene.frame_set(3)
    before = pose.configuration_of(record)
    for angle in (11, 12):
        fresh_scene.condyle_pose.fe = angle
    np.testing.assert_allclose(pose.configuration_of(record), [12, *before[1:]], atol=0.05)


def test_refining_again_keeps_the_corrections_that_a_range_or_a_lock_protects(fresh_scene):
    record, _ = keyed_toe([(1, 0, 0), (4, 10, 28), (7, 0, 0), (22, 5, 0), (25, -10, -28), (28, 0, 0)], 28)
    condyle.refine_stride(workers=1, write_as="layer", frames=(1, 14), loop="open")
    first, scores = played([record], 28)
    assert scores[6] >= 95 > scores[48]
    condyle.refine_stride(workers=1, write_as="layer", frames=(15, 28))
    both, scores = played([record], 28)
    assert_passes(scores)
    np.testing.assert_allclose(both[:27], first[:27], atol=0.01)
    found = condyle.refine_stride(workers=1, write_as="layer", frames=(1, 28), lock_frames="4")
    assert found["changed"] == "Nothing was changed"
    np.testing.assert_allclose(played([record], 28)[0], both, atol=0.01)
