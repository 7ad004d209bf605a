"""Mends a cycle's faults and nothing else. A change is kept only where it leaves fewer, so it can be repeated."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._arrays import Flags, Floats
from .._engines.protocol import Engine
from .audit import Audit, audit, score_link
from .contacts import as_stated, runs
from .joints import Joints, Run
from .model import Cycle, Foot, Goals, unwrapped
from .refinement import refine_scope
from .scope import Scope
from .seats import Seats, excess

_PASSES = 4
# In degrees: taking more than this from the animator's flexion is no repair, if sliding would keep it.
_MOST_FLEXION_LOST = 20.0


def mend_cycle(foot: Foot, rough: Cycle, goals: Goals, run: Run, tell: Callable[[str], None]) -> Audit:
    """The best cycle that was found, with the faults that it still has. `goals` must be resolved."""
    tell("Finding the faults")
    joints = Joints(foot, rough, goals.threshold, run)
    found, wanted = (
        _judged(joints, unwrapped(rough), goals),
        np.broadcast_to(goals.only, rough.configurations.shape[:2]),
    )
    if not goals.smooth_motion and not Scope(found, wanted & _stated(found)).near.any():
        # What was only detected is no reason to touch a stride in which a check finds nothing to mend.
        return _judged(joints, rough, as_stated(goals)) if found.faults else found
    mendable = wanted & ~_out_of_reach(joints, Scope(found, wanted))
    if goals.smooth_motion:
        found = _judged(joints, refine_scope(joints, Scope(found, mendable, everything=True), tell), goals)
    for _ in range(_PASSES):
        scope = Scope(found, mendable)
        if not scope.near.any():
            break
        after = _judged(joints, refine_scope(joints, scope, tell), goals)
        gains = scope.gains(after)
        if not gains.any():
            break
        if (gains != scope.near).any():
            poses = np.where(gains[..., None], after.cycle.configurations, found.cycle.configurations)
            after = _judged(joints, replace(found.cycle, configurations=poses), goals)
        found = after
    return replace(found, flags=found.flags | {"needs_sliding": _needs_sliding(joints, Scope(found, wanted))})


def _judged(joints: Joints, cycle: Cycle, goals: Goals) -> Audit:
    tasks = {}
    for index, poses in enumerate(cycle.configurations.transpose(1, 0, 2)):
        halves, pivot = (poses[:-1] + poses[1:]) / 2, joints.pivots.get(index)
        tasks[index] = partial(score_link, poses=poses, halves=pivot.posed(halves) if pivot else halves)
    scored = joints.run_sliding(tasks)
    return audit(joints.foot, cycle, goals, [scored[index] for index in tasks])


def _stated(found: Audit) -> Flags:
    """(frames, links): where there is a fault that does not rest on a detected loop or contact."""
    flags = {kind: each for kind, each in found.flags.items() if kind != "uncalibrated"}
    flags["slide"] = flags["slide"] & [index not in found.goals.detected_contacts for index in range(len(found.scores))]
    flags["loop"] = flags["loop"] & (not found.goals.detected_loop)
    return np.any(list(flags.values()), axis=0)


def _out_of_reach(joints: Joints, scope: Scope) -> Flags:
    """(frames, links): stretches of failing frames on which a pivot lets the joint pass only at a far other flexion."""
    flags = np.zeros_like(scope.failing)
    stuck = [index for index in joints.pivots if scope.failing[:, index].any()]
    joints.seat(stuck)
    for index in stuck:
        flexions = scope.audit.cycle.configurations[:, index, 0]
        lost = np.where(scope.failing[:, index], joints.seats[index].flexion_to_pass(flexions), 0)
        if lost.max() > _MOST_FLEXION_LOST:
            far = lost > _MOST_FLEXION_LOST + joints.sliding_seats(index).flexion_to_pass(flexions)
            for run in runs(scope.failing[:, index]):
                flags[run, index] = far[run].any()
    return flags


def _needs_sliding(joints: Joints, scope: Scope) -> Flags:
    """(frames, links): where a joint that cannot slide still fails, and a pose is known to pass if it could."""
    flags, poses = np.zeros_like(scope.failing), scope.audit.cycle.configurations
    locked, threshold = np.broadcast_to(scope.audit.goals.locked, poses.shape), scope.audit.goals.threshold
    for index in joints.pivots:
        rows = np.flatnonzero(
            scope.audit.failing[:, index] & scope.wanted[:, index] & ~locked[:, index, 3:].all(axis=1)
        )
        if len(rows) and len((seats := joints.sliding_seats(index)).anchors):
            task = partial(_can_pass, seats=seats, poses=poses[rows, index], free=~locked[rows, index], level=threshold)
            flags[rows, index] = joints.run_sliding({index: task})[index]
    return flags & ~scope.audit.flags["uncalibrated"]


def _can_pass(engine: Engine, *, seats: Seats, poses: Floats, free: Flags, level: float) -> Flags:
    """Whether each of (n, 6) poses passes once it is seated, or once all its free values are an anchor's."""
    seated = np.c_[poses[:, :3], seats.seat_at(poses[:, 0])]
    return excess(engine, np.where(free, [seated, seats.anchor_for(poses)], poses), level).max(axis=0) >= 0
