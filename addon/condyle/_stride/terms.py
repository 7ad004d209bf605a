"""The constraints on a refined cycle. A weight of 1 is that of changing one angle on one frame."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Floats
from .contacts import over_ground, runs
from .model import Cycle, Foot, Goals
from .obstacles import Clash, lowest_points
from .seats import Seats
from .solver import WORLD, Constraints, Points, Unknowns, constraints

OnPoses: TypeAlias = tuple[Any, Constraints]
OnPoints: TypeAlias = tuple[Points, Constraints]

# Lengths below are in this share of the foot's length.
GRAIN = 1e-3
CLEARANCE = 1.5
# Weight and Huber threshold. Articulation outweighs the ground and the neighbours, and those a planted tip.
_OBSTACLE, _STILL, _SPOT = (30.0, 2.0), (4.0, 2.5), (1.0, 4.0)
_LIMIT_WEIGHT, _LIMIT_INSET = 300.0, 0.3
# A target far outside the passing region would press a curve into every ripple of that region's edge.
_STRONGEST_PULL = 3.0
_UP = np.array([0.0, 0.0, 1.0])


def likeness(unknowns: Unknowns, target: Floats, smoothing: float, *, loop: bool) -> Iterator[OnPoses]:
    """Stay near the target, with little acceleration and less jerk: a wave of `smoothing` frames is about halved."""
    indices = unknowns.indices[: unknowns.count].reshape(unknowns.count, -1)
    yield unknowns.rows(indices.reshape(-1, 1), np.ones(1)), constraints(target, 1, _STRONGEST_PULL, exact=True)
    gain = 2 * np.sin(np.pi / max(smoothing, 2))
    for factors, weight in (([1, -2, 1], 0.25 / gain**4), ([1, -3, 3, -1], 1 / gain**6)):
        starts = np.arange(max(unknowns.count - (0 if loop else len(factors) - 1), 0))
        windows = indices[(starts[:, None] + range(len(factors))) % unknowns.count].transpose(0, 2, 1)
        rows = unknowns.rows(windows.reshape(-1, len(factors)), np.array(factors, dtype=float))
        yield rows, constraints(np.zeros(rows.shape[0]), weight, exact=True)


def near_seats(unknowns: Unknowns, cycle: Cycle, seats: Sequence[Seats]) -> Iterator[OnPoses]:
    """Translations stay near the seat and inside the prism."""
    for index, own in enumerate(seats):
        limits = own.limits(cycle.configurations[: unknowns.count, index, 0])
        low, high = (limit.ravel() / unknowns.units[index, 3] for limit in limits)
        inset, indices = np.minimum(_LIMIT_INSET, (high - low) / 4), unknowns.indices[: unknowns.count, index, 3:]
        for sign, bound in ((1, low + inset), (-1, inset - high)):
            yield unknowns.rows(indices.reshape(-1, 1), np.array([sign])), constraints(bound, _LIMIT_WEIGHT)


def planted(foot: Foot, cycle: Cycle, goals: Goals) -> Iterator[OnPoints]:
    """In each contact the tip stays where it is on the middle frame, and that is near where the animator had it."""
    paths, motion = over_ground(foot, cycle, goals), np.array(goals.ground_motion)
    for index, flags in goals.planted.items():
        for run in runs(flags):
            middle, tip = run[len(run) // 2], foot.tips[index]
            spot = np.median(paths[index][run], axis=0) + (cycle.frames[middle] - cycle.frames[0]) * motion
            yield _points(np.eye(3), middle, index, tip, 0, WORLD, spot), _lengths(foot, np.zeros(3), _SPOT, True)
            others = run[run != middle]
            drift = np.outer(cycle.frames[others] - cycle.frames[middle], motion).ravel()
            points = _points(np.tile(np.eye(3), (len(others), 1)), others.repeat(3), index, tip, middle, index, tip)
            yield points, _lengths(foot, drift, _STILL, True)


def above_ground(foot: Foot, placed: Floats, ground: float) -> Iterator[OnPoints]:
    """The points of each bone that are lowest now stay above the ground. `placed` is what `bodies` gives."""
    for index, lowest, heights in lowest_points(foot, placed):
        frames = np.flatnonzero(heights < ground + 0.2 * foot.length)
        points = _points(np.tile(_UP, (len(frames), 1)), frames, index, lowest[frames], 0, WORLD, ground * _UP)
        yield points, _clear(foot, len(frames))


def apart(foot: Foot, found: Sequence[Clash]) -> OnPoints:
    frame, body, point, other, other_point, direction, _ = (np.array(each) for each in zip(*found, strict=True))
    return Points(direction, frame, body, point, frame, other, other_point), _clear(foot, len(found), 2)


def nothing(foot: Foot) -> OnPoints:
    return _points(np.empty((0, 3)), 0, 0, _UP, 0, WORLD, _UP), _clear(foot, 0)


def _clear(foot: Foot, count: int, times: float = 1) -> Constraints:
    return _lengths(foot, np.full(count, times * CLEARANCE * GRAIN * foot.length), _OBSTACLE, False)


def _lengths(foot: Foot, bound: Floats, strength: tuple[float, float], exact: bool) -> Constraints:
    grain = GRAIN * foot.length
    return constraints(bound, strength[0] / grain**2, strength[1] * grain, exact=exact)


def _points(directions: Floats, *columns: Any) -> Points:
    shapes = [(len(directions),), (len(directions),), (len(directions), 3)] * 2
    return Points(directions, *(np.broadcast_to(*each) for each in zip(columns, shapes, strict=True)))  # type: ignore[arg-type]
