"""Refined cycles are judged by geometry worked out here, and by the engine; never by the optimiser's own report."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from condyle import CondyleError
from condyle._engines import create_engine
from condyle._files.frame_ranges import among
from condyle._geometry.mesh import Mesh
from condyle._geometry.solid import solid_of
from condyle._jobs import strides
from condyle._stride.contacts import loops, resolved
from condyle._stride.model import Foot, Goals, carried, placements, tip_paths
from condyle._stride.solver import WORLD, Points, Unknowns
from made_feet import APART, PHALANX, SEAT, made_foot, noisy, straight, waving

engine_of = cache(create_engine)


@pytest.fixture(autouse=True)
def kept_engines(monkeypatch):
    """Making engines would take most of these tests' time."""
    monkeypatch.setattr(strides, "create_engine", engine_of)


def refine(cycle, foot=None, workers=1, **goals):
    return strides.refine(foot or made_foot(), cycle, Goals(**goals), workers=workers)


def one_toe(cycle):
    return Foot(made_foot().links[:2]), replace(cycle, configurations=cycle.configurations[:, 2:].copy())


def scores_of(foot, poses):
    return np.stack([engine_of(k.joint, "compiled").score(poses[:, at]).score for at, k in enumerate(foot.links)], 1)


def assert_articulates(foot, cycle, threshold=95):
    poses = cycle.configurations
    assert scores_of(foot, poses).min() >= threshold
    assert np.isfinite(scores_of(foot, (poses[1:] + poses[:-1]) / 2)).all()
    assert all(link.joint.prism.contains(poses[:, at, 3:]).all() for at, link in enumerate(foot.links))


def vertices_of(foot, cycle, index):
    return carried(placements(foot, cycle)[1][:, index, None], foot.links[index].body.vertices)


def test_a_chain_is_placed_as_plane_geometry_says():
    foot, cycle = made_foot(), straight(1)
    cycle.configurations[0, :, 0] = 30, 40, 0, 0
    links = (foot.links[0], replace(foot.links[1], tip=np.array([2 * PHALANX, 0, 0])), *foot.links[2:])
    angles = np.radians([30, 70])
    expected = PHALANX * np.array([np.cos(angles).sum(), 0, np.sin(angles).sum()])
    np.testing.assert_allclose(tip_paths(Foot(links), cycle)[1][0], expected, atol=1e-9)
    assert Foot(links[:2]).length == pytest.approx(2 * PHALANX, abs=0.1)


@pytest.mark.parametrize("kind", ["ip", "hinge with a fixed box"])
def test_the_slopes_of_points_match_finite_differences(kind, monkeypatch):
    foot, cycle, random = made_foot(), noisy(waving(4), degrees=20), np.random.default_rng(1)
    if kind != "ip":
        monkeypatch.setattr(type(foot.links[0].joint), "turning", False)
    unknowns = Unknowns(foot, cycle, loop=True)
    direction, point, other = random.normal(size=(3, 3, 3)) * 30
    frames, bodies = np.array([[3, 1, 2], [0, 2, 2]]), np.array([[1, 3, 0], [WORLD, 3, 5]])
    points = Points(direction, frames[0], bodies[0], point, frames[1], bodies[1], other)
    values, step = (cycle.configurations[:3] / unknowns.units).ravel(), 1e-4 * random.normal(size=unknowns.size)
    change = (unknowns.measure(values + step, points) - unknowns.measure(values - step, points)) / 2
    np.testing.assert_allclose(unknowns.slopes(values, points) @ step, change, rtol=1e-6)


def test_a_smooth_passing_cycle_is_left_nearly_alone():
    foot, cycle = one_toe(waving())
    found = refine(cycle, foot)
    assert not found.faults
    assert np.abs(found.cycle.configurations - cycle.configurations).max() < 0.2


@pytest.mark.parametrize("threshold", [95, 98.5])
def test_a_twist_is_mended_smoothly_and_within_a_tenth_of_the_least_change(threshold):
    foot, cycle = one_toe(waving(twist=30))
    refined = refine(cycle, foot, threshold=threshold).cycle
    assert_articulates(foot, refined, threshold)
    twists = np.outer(np.arange(0, 30, 0.25), [0, 0, 1, 0, 0, 0]) + cycle.configurations[0, 1]
    most = twists[engine_of(foot.links[1].joint, "compiled").score(twists).score >= threshold, 2].max()
    assert 30 - refined.configurations[12, 1, 2] < 1.1 * (30 - most)
    assert np.abs(np.diff(refined.configurations[8:17, 1, 2], 2)).max() < 0.5
    change = np.abs(refined.configurations - cycle.configurations)
    assert change[:, 0].max() < 0.2
    assert change[..., 0].max() < 1


def test_noise_is_mended_smoothly_and_alike_by_one_process_and_two():
    foot, clean = one_toe(waving(twist=30))
    rough = noisy(clean)
    refined = refine(rough, foot, loop=True, smooth_motion=True).cycle
    poses = refined.configurations
    assert_articulates(foot, refined)
    np.testing.assert_array_equal(poses[0], poses[-1])
    # The clean wave of ±25° in 24 frames has second differences of up to 1.7°, and the noise has some of 25°.
    assert np.abs(np.diff(np.r_[poses, poses[1:2]], 2, axis=0)).max() < 3.5
    assert np.ptp(poses[..., 0], axis=0).min() > 44
    np.testing.assert_array_equal(
        refine(rough, foot, workers=2, loop=True, smooth_motion=True).cycle.configurations, poses
    )


def test_bones_that_were_pulled_apart_or_pushed_together_are_seated():
    foot, cycle = one_toe(waving())
    cycle.configurations[..., 3] = 20, 6
    refined = refine(cycle, foot).cycle
    assert_articulates(foot, refined)
    assert np.abs(refined.configurations[..., 3] - SEAT).max() < 2


@pytest.mark.parametrize("treadmill", [0, -0.5])
def test_a_planted_tip_stays_while_the_metatarsus_moves(treadmill):
    foot, cycle = one_toe(straight())
    cycle.configurations[..., 0] = -10, -50
    cycle.roots[:, 0, 0, 3] = np.linspace(-4, 4, 13) + treadmill * np.arange(13)
    refined = refine(cycle, foot, planted={1: np.ones(13, dtype=bool)}, ground_motion=(treadmill, 0, 0)).cycle
    assert_articulates(foot, refined)
    path = tip_paths(foot, refined)[1] - np.outer(np.arange(13), [treadmill, 0, 0])
    assert np.linalg.norm(np.ptp(path, axis=0)) < 0.005 * foot.length


def test_a_sheath_is_lifted_out_of_the_ground_and_no_farther():
    foot, cycle = one_toe(waving())
    sheath = Mesh([[105, -2, 0], [105, 2, 0], [105, 0, 4], [130, 0, -15]], [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]])
    foot = Foot((foot.links[0], replace(foot.links[1], attached=(sheath,))))
    refined = refine(cycle, foot, ground=-40).cycle
    assert_articulates(foot, refined)
    assert vertices_of(foot, cycle, 1)[..., 2].min() < -80
    assert -40 <= vertices_of(foot, refined, 1)[..., 2].min() < -39.5


def test_crossed_toes_are_parted_in_their_order():
    foot, cycle = made_foot(), straight(5)
    cycle.configurations[:, ::2, 1] = -9, 9

    def crossings(cycle):
        points = carried(np.linalg.inv(placements(foot, cycle)[1][2, 3]), vertices_of(foot, cycle, 1)[2])
        return solid_of(foot.links[3].body).contains(points).sum()

    refined = refine(cycle).cycle
    assert_articulates(foot, refined)
    assert (crossings(cycle) > 0, crossings(refined)) == (True, 0)
    assert 0 < (tip_paths(foot, refined)[1] - tip_paths(foot, refined)[3])[2, 1] < APART


def test_locks_hold_exactly_and_what_they_prevent_is_named():
    foot, cycle = one_toe(noisy(waving(twist=30), degrees=1, length=0.05))
    locked = np.zeros((25, 2, 6), dtype=bool)
    locked[12] = locked[:, 0] = locked[..., 0] = True
    found = refine(cycle, foot, locked=locked, loop=False)
    np.testing.assert_array_equal(found.cycle.configurations[locked], cycle.configurations[locked])
    assert np.argwhere(~(scores_of(foot, found.cycle.configurations) >= 95)).tolist() == [[12, 1]]
    assert [fault[:3] for fault in found.faults] == [("low_score", "a2", [13])]


def test_an_impossible_ground_is_reported_and_costs_no_articulation():
    foot, cycle = one_toe(straight(5))
    found = refine(cycle, foot, ground=30)
    assert_articulates(foot, found.cycle)
    assert found.faults[0].message == "a1 has its bone or sheath in the ground on frames 1-5"


def test_a_tip_that_cannot_reach_its_place_is_reported():
    foot, cycle = one_toe(straight(9))
    cycle.roots[:, 0, 1, 3] = np.linspace(0, 150, 9)
    found = refine(cycle, foot, planted={1: np.ones(9, dtype=bool)})
    assert_articulates(foot, found.cycle)
    assert [fault[:2] for fault in found.faults] == [("slide", "a2")]


def test_a_joint_without_a_calibration_is_kept_viable_and_named():
    link, cycle = made_foot().links[0], straight(5)
    foot = Foot((replace(link, joint=replace(link.joint, calibration=None)),))
    cycle = replace(cycle, configurations=cycle.configurations[:, :1] + [0, 40, 0, 0, 0, 0])
    engine = engine_of(link.joint, "compiled")
    assert not engine.viable(cycle.configurations[:, 0]).any()
    found = refine(cycle, foot)
    assert engine.viable(found.cycle.configurations[:, 0]).all()
    assert found.failing.all()
    assert [fault.message for fault in found.faults] == [
        "a1 has no current calibration, so it cannot be held to 95; sweep it first"
    ]


def test_no_passing_pose_of_a_cloud_is_nearer_than_the_nearest():
    joint, pose = made_foot().links[0].joint, np.array([10, 5, 25, SEAT, 0, 0])
    found = strides.nearest_pose(joint, pose, np.arange(6) < 3, 95)
    cloud = pose + np.c_[np.random.default_rng(3).uniform(-20, 20, (4000, 3)), np.zeros((4000, 3))]
    score = engine_of(joint, "compiled").score(np.r_[found[None], cloud]).score
    assert score[0] >= 95
    assert np.linalg.norm(found - pose) <= np.linalg.norm(cloud[score[1:] >= 95.2] - pose, axis=1).min()
    np.testing.assert_array_equal(found[3:], pose[3:])


def test_loops_and_contacts_are_found():
    assert [loops(each) for each in (waving(), noisy(waving()), straight())] == [True, True, False]
    assert not loops(replace(waving(), configurations=waving().configurations[:18]))
    cycle, swing = straight(30), np.clip(np.arange(30) - 17, 0, 12) / 12
    cycle.roots[:, 0, 0, 3], cycle.roots[:, 0, 2, 3] = 200 * swing, 40 * np.sin(np.pi * swing)
    planted = resolved(made_foot(), noisy(cycle, degrees=0.3, length=0), Goals(ground=-5)).planted[1]
    assert planted[:16].all()
    assert not planted[18:].any()
    assert not resolved(made_foot(), cycle, Goals()).planted


def test_frames_are_read_as_typed():
    frames = np.arange(-3, 9)
    assert frames[among(frames, "-2--1, 3;5 – 6,", "locks")].tolist() == [-2, -1, 3, 5, 6]
    with pytest.raises(CondyleError, match="locks: '4 to 6'"):
        among(frames, "1, 4 to 6", "locks")
