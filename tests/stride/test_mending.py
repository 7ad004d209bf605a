"""What refining leaves alone, what it says of the rest, and how it mends a joint that can only turn."""

from dataclasses import replace

import numpy as np
import pytest

from condyle._api.strides import Refining, SampledAnimation, one_pose, part_of
from condyle._jobs import strides
from condyle._joints.pose import configurations_of
from condyle._stride.changes import Changes
from condyle._stride.contacts import is_all_of, resting_pads
from condyle._stride.model import Foot, Goals, carried, contact_paths, placements
from condyle._stride.pivots import pivot_of
from made_feet import PHALANX, SEAT, made_foot, noisy, shift, straight, waving
from stride.test_refining import assert_articulates, kept_engines, one_toe, refine, vertices_of  # noqa: F401

FLICK = 20 * np.sin(np.linspace(0, np.pi, 7))


def twisted(count=49, at=12, degrees=25):
    foot, cycle = one_toe(waving(count))
    cycle.configurations[at - 4 : at + 5, 1, 2] = degrees * np.sin(np.linspace(0, np.pi, 9)) ** 2
    return foot, cycle


def sampled(foot, cycle, in_loop=False, **goals):
    poses = cycle.configurations
    return SampledAnimation(foot, cycle, (poses[1:] + poses[:-1]) / 2, Goals(**goals), in_loop)


def test_a_stride_that_passes_is_not_touched_however_rough_it_is():
    foot, cycle = one_toe(noisy(waving(), degrees=0.5, length=0.01))
    cycle.configurations[9:16, 1, 0] += FLICK
    assert_articulates(foot, cycle)
    found = refine(cycle, foot)
    assert not found.faults
    np.testing.assert_array_equal(found.cycle.configurations, cycle.configurations)
    assert Changes(foot, cycle, found.cycle).summary() == {
        "changed": "Nothing was changed",
        "changes": [],
        "cautions": [],
    }
    assert np.abs(refine(cycle, foot, smooth_motion=True).cycle.configurations - cycle.configurations).max() > 4


def test_only_the_failing_joint_changes_and_only_near_its_failure():
    foot, cycle = twisted()
    cycle.configurations[9:16, 1, 0] -= FLICK
    refined = refine(cycle, foot).cycle
    assert_articulates(foot, refined)
    change = refined.configurations - cycle.configurations
    assert not change[:, 0].any()
    assert not change[np.abs(np.arange(49) - 12) > 9].any()
    assert np.abs(change[..., 0]).max() < 0.5, "the flick is in the midst of the repair"
    (told,) = Changes(foot, cycle, refined).joints
    assert (told.joint, told.axis, told.frame, told.degrees) == ("a2", "lar", 13, pytest.approx(change[12, 1, 2]))
    assert {11, 12, 13, 14, 15} <= set(told.frames)
    np.testing.assert_array_equal(refine(refined, foot).cycle.configurations, refined.configurations)


def test_a_spike_is_mended_without_denting_the_frames_beside_it():
    foot, cycle = one_toe(waving())
    cycle.configurations[12, 1, 2] = 35
    refined = refine(cycle, foot).cycle
    assert_articulates(foot, refined)
    assert np.abs(np.delete(refined.configurations - cycle.configurations, 12, axis=0)).max() < 0.5


def test_what_cannot_be_mended_does_not_creep_when_refined_again():
    foot, cycle = one_toe(straight(5))
    once = refine(cycle, foot, ground=30).cycle
    np.testing.assert_array_equal(refine(once, foot, ground=30).cycle.configurations, once.configurations)


def test_a_hinge_lets_a_tip_slide_rather_than_kink():
    foot, cycle = one_toe(straight(9))
    cycle.roots[:, 0, 1, 3] = np.linspace(-25, 25, 9)
    locked = np.array([True, False])[:, None]
    # Without a calibration, nothing but the bones' collision would stop the kink.
    foot = Foot((foot.links[0], replace(foot.links[1], joint=replace(foot.links[1].joint, calibration=None))))
    found = refine(cycle, foot, planted={1: np.ones(9, dtype=bool)}, locked=locked, smooth_motion=True)
    assert np.abs(found.cycle.configurations[..., 1:3]).max() < 10
    assert "slide" in [fault.kind for fault in found.faults]


def test_a_sideways_bend_and_a_jump_get_cautions():
    foot, cycle = one_toe(straight(5))
    bent = replace(cycle, configurations=cycle.configurations.copy())
    bent.configurations[:, 0, 1], bent.configurations[3:, 1, 0] = (0, 3, 6, 9, 6), 12
    found = Changes(foot, cycle, bent).cautions
    assert [caution[:3] for caution in found] == [("sideways", "a1", [3, 4, 5]), ("abrupt", "a2", [3])]
    assert "abad reaches 9°" in found[0].message
    assert [caution.kind for caution in Changes(foot, bent, cycle).cautions] == []
    other = replace(cycle, configurations=bent.configurations * (1, -1, 1, 1, 1, 1))
    assert [caution[:3] for caution in Changes(foot, bent, other).cautions] == [("sideways", "a1", [3, 4, 5])]


def test_a_pad_that_slides_is_named_and_made_to_stand():
    foot, cycle = one_toe(straight(9))
    # The first phalanx slopes at 30°, and its upper end follows an arc about the pad while the joint stays rigid.
    slopes = np.radians(np.linspace(26, 34, 9))
    cycle.configurations[..., 0] = -30, 30
    cycle.roots[:, 0, 0, 3], cycle.roots[:, 0, 2, 3] = -PHALANX * np.cos(slopes), PHALANX * np.sin(slopes)
    planted = {0: np.ones(9, dtype=bool)}
    assert [f.message for f in refine(cycle, foot, planted=planted, locked=True).faults] == [
        "a1 lets its planted pad slide on frames 1-9"
    ]
    refined = refine(cycle, foot, planted=planted).cycle
    np.testing.assert_allclose(refined.configurations[:, 0, 0], -np.degrees(slopes), atol=0.5)
    assert resting_pads(foot, refined, Goals(ground=-12))[0].all()
    assert not resting_pads(foot, refined, Goals(ground=-40))[0].any()


def test_one_pose_is_mended_without_moving_a_planted_claw():
    foot, cycle = one_toe(straight(21))
    bump = np.sin(np.linspace(0, np.pi, 21)) ** 2
    cycle.configurations[..., 0], cycle.configurations[:, 0, 2] = (-25, -30), 16 * bump
    cycle.roots[:, 0, :3, 3] = -contact_paths(foot, cycle)[1]
    ground = vertices_of(foot, cycle, 1)[..., 2].min()
    animation = one_pose(sampled(foot, cycle, ground=ground, planted={1: bump > -1}), 11, 0)
    refined = Refining(animation, cycle, 1)()
    assert_articulates(foot, part_of(refined, slice(10, 12)), threshold=90)
    assert not refine(part_of(refined, slice(10, 11)), foot, locked=True).faults
    assert np.linalg.norm(contact_paths(foot, refined)[1], axis=1).max() < 0.005 * foot.length
    assert vertices_of(foot, refined, 1)[..., 2].min() >= ground - 0.01
    change = (refined.configurations - cycle.configurations)[:, 0, 2]
    assert change[10] < -3
    assert np.abs(np.diff(change, 2)).max() < abs(change[10]) / 3
    assert not change[np.abs(np.arange(21) - 10) > 6].any()


def test_a_range_is_a_loop_only_if_the_frames_round_it_hold_or_repeat_it():
    cycle = straight(60)
    cycle.configurations[..., 0] = 25 * np.sin(np.minimum(np.arange(60), 48) * np.pi / 12)[:, None]

    def is_loop(first, last):
        inside = (cycle.frames >= first) & (cycle.frames <= last)
        return is_all_of(part_of(cycle, inside), part_of(cycle, ~inside & (cycle.frames <= max(last, 49))))

    assert [is_loop(1, 25), is_loop(1, 24), is_loop(7, 31)] == [True] * 3
    assert is_all_of(part_of(cycle, slice(49)), part_of(cycle, slice(49, None)))
    # The first has equal ends, and the second ends where the motion does.
    assert [is_loop(4, 10), is_loop(17, 49), is_loop(5, 5)] == [False] * 3


def test_a_part_at_the_seam_of_a_loop_keeps_it_closed():
    foot, whole = one_toe(waving(25))
    whole.configurations[:, 1, 2] = 14 * np.cos(np.linspace(0, np.pi, 25)) ** 40
    poses = Refining(sampled(foot, part_of(whole, slice(8)), in_loop=True, loop=False), whole, 1)().configurations
    assert poses[0, 1, 2] < 11
    np.testing.assert_allclose(poses[0], poses[-1], atol=1e-12)
    np.testing.assert_array_equal(poses[8:-1], whole.configurations[8:-1])


def connected(angles, beyond=0.0):
    """One joint whose distal bone turns by (n, 3) angles about a point `beyond` the centre of the condyles."""
    link, cycle = made_foot().links[0], straight(len(angles))
    turned = placements(Foot((link,)), replace(cycle, configurations=np.c_[angles, 0 * angles][:, None]))[1][:, 0]
    moved = np.tile(np.eye(4), (len(angles), 1, 1))
    moved[:, :3, :3] = turned[:, :3, :3]
    relative = np.linalg.inv(link.fixed) @ shift(beyond) @ moved @ shift(-beyond) @ link.mobile
    poses = configurations_of(relative, turning=True)[:, None]
    return Foot((replace(link, pivot=np.array([beyond, 0, 0])),)), replace(cycle, configurations=poses)


def assert_on_pivot(foot, cycle):
    pivot = foot.links[0].pivot
    np.testing.assert_allclose(carried(placements(foot, cycle)[1][:, 0], pivot) - pivot, 0, atol=1e-6)


def test_a_connected_bone_is_mended_by_turning_it_about_its_head():
    foot, cycle = connected(waving(twist=30).configurations[:, 3, :3] + np.outer(np.hanning(25), [0, 6, 0]))
    found = refine(cycle, foot)
    assert not found.faults
    assert_articulates(foot, found.cycle)
    assert_on_pivot(foot, found.cycle)
    link, poses = foot.links[0], cycle.configurations[:, 0]
    pose = strides.nearest_pose(link.joint, poses[12], np.ones(6, dtype=bool), 95, pivot_of(link, poses))
    nearest = replace(straight(2), configurations=np.array([[pose]] * 2))
    assert_articulates(foot, nearest)
    assert_on_pivot(foot, nearest)


def test_frames_that_need_sliding_are_named_and_keep_their_flexion():
    foot, cycle = connected(np.outer(np.linspace(0, -55, 12), [1, 0, 0]), beyond=SEAT)
    found = refine(cycle, foot)
    (fault,) = (fault for fault in found.faults if fault.kind == "needs_sliding")
    assert fault.frames == cycle.frames[found.failing[:, 0]].tolist()
    assert (fault.frames[0] > 1, fault.frames[-1]) == (True, 12)
    np.testing.assert_array_equal(found.cycle.configurations, cycle.configurations)
    assert not refine(cycle, Foot((replace(foot.links[0], pivot=None),))).faults
