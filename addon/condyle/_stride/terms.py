"""The constraints on a refined cycle. A weight of 1 is that of changing one angle on one frame."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Floats, Ints
from .._joints.pose import wrapped
from .contacts import over_ground, resting_pads, runs
from .model import Foot, Goals, contact_paths
from .obstacles import Clash, bodies, lowest_points
from .scope import Scope
from .solver import WORLD, Constraints, Points, Unknowns, constraints

OnPoses: TypeAlias = tuple[Any, Constraints]
OnPoints: TypeAlias = tuple[Points, Constraints]

# Lengths below are in this share of the foot's length.
GRAIN = 1e-3
CLEARANCE = 1.5
# Weight and Huber threshold. Articulation outweighs the ground and the neighbours, and those a planted tip.
_OBSTACLE, _STILL, _SPOT = (30.0, 2.0), (4.0, 2.5), (1.0, 4.0)
# A pad that was only found to rest gives way to all of those.
_RESTING = (0.1, 4.0)
# Degrees of abad or lar beyond which a bend costs more, with the weight and the Huber threshold of that cost.
# The last step outweighs a planted tip, so that a toe rather slides than kinks.
_HINGES = ("ip", "ungual")
_HINGE_BENDS, _OTHER_BENDS = ((2.0, 4.0, 10.0), (7.0, 150.0, 3.0)), ((10.0, 2.0, 10.0),)
# In units: where the animator's curve itself bends more sharply than this, the correction may too.
_SHARP = 4.0
_LIMIT_WEIGHT, _LIMIT_INSET = 300.0, 0.3
# A target far outside the passing region would press a curve into every ripple of that region's edge.
_STRONGEST_PULL = 3.0
_UP = np.array([0.0, 0.0, 1.0])


def likeness(unknowns: Unknowns, target: Floats, shape: Floats | None, goals: Goals) -> Iterator[OnPoses]:
    """Stay near the target, and add little acceleration and less jerk to those of `shape`, or have little at all.

    A wave of `goals.smoothing` frames is about halved.
    """
    indices = unknowns.indices[: unknowns.count].reshape(unknowns.count, -1)
    yield unknowns.rows(indices.reshape(-1, 1), np.ones(1)), constraints(target, 1, _STRONGEST_PULL, exact=True)
    gain = 2 * np.sin(np.pi / max(goals.smoothing, 2))
    for factors, weight in (([1, -2, 1], 0.25 / gain**4), ([1, -3, 3, -1], 1 / gain**6)):
        starts = np.arange(max(unknowns.count - (0 if goals.loop else len(factors) - 1), 0))
        windows = indices[(starts[:, None] + range(len(factors))) % unknowns.count].transpose(0, 2, 1)
        rows = unknowns.rows(windows.reshape(-1, len(factors)), np.array(factors, dtype=float))
        own = np.zeros(rows.shape[0]) if shape is None else rows @ shape
        # Or a spike that fails would be mended by denting the frames beside it, which pass.
        yield rows, constraints(own, weight, exact=True)._replace(weight=weight / (1 + (own / _SHARP) ** 4))


def suited(unknowns: Unknowns, poses: Floats) -> Iterator[OnPoses]:
    """No joint, and least of all a hinge, bends sideways or twists much farther than in (count, links, 6) poses."""
    for index, link in enumerate(unknowns.foot.links):
        own, indices = poses[:, index, 1:3].ravel(), unknowns.indices[: unknowns.count, index, 1:3].reshape(-1, 1)
        for degrees, *strength in _HINGE_BENDS if link.joint.kind in _HINGES else _OTHER_BENDS:
            for sign in (1, -1):
                room = np.maximum(degrees + sign * wrapped(own), 0)
                yield unknowns.rows(indices, np.array([sign])), constraints(sign * own - room, *strength)


def near_seats(unknowns: Unknowns, limits: Mapping[int, tuple[Floats, Floats]], poses: Floats) -> Iterator[OnPoses]:
    """Translations stay a little inside their `limits`, which are by link, or as near to them as `poses` have them."""
    for index, own in limits.items():
        low, high, start = (each.ravel() / unknowns.units[index, 3] for each in (*own, poses[:, index, 3:]))
        inset, indices = np.minimum(_LIMIT_INSET, (high - low) / 4), unknowns.indices[: unknowns.count, index, 3:]
        for sign, limit in ((1, low), (-1, -high)):
            bound = np.where(sign * start < limit, limit + inset, np.minimum(limit + inset, sign * start))
            yield unknowns.rows(indices.reshape(-1, 1), np.array([sign])), constraints(bound, _LIMIT_WEIGHT)


def planted(scope: Scope) -> Iterator[OnPoints]:
    """A tip or pad that slides is made to stand still. One that does not stays where it is on each frame."""
    foot, cycle, goals = scope.audit.foot, scope.audit.cycle, scope.audit.goals
    paths, resting = contact_paths(foot, cycle), {} if scope.everything else resting_pads(foot, cycle, goals)
    for index, flags in (resting | dict(goals.planted)).items():
        for run in runs(flags):
            if scope.everything or scope.faults["slide"][run, index].any():
                yield from _still(scope, index, run)
            elif len(rows := run[scope.near[run, index]]):
                point, spots = (foot.pads | foot.tips)[index], paths[index][rows].repeat(3, axis=0)
                points = _points(np.tile(np.eye(3), (len(rows), 1)), rows.repeat(3), index, point, 0, WORLD, spots)
                yield points, _lengths(foot, np.zeros(len(spots)), _RESTING if index in resting else _STILL, True)


def floors(scope: Scope) -> list[Floats]:
    """For each part that `lowest_points` gives, the (n,) heights that it should keep above; -inf where it cannot move.

    A part that is lower than the clearance is lifted only on a frame that is being mended.
    """
    foot, ground = scope.audit.foot, scope.audit.goals.ground
    if ground is None:
        return []
    clear, lifted = ground + CLEARANCE * GRAIN * foot.length, scope.troubled & ~scope.left("ground")
    return [
        np.where(lifted[:, index], clear, np.where(scope.near[:, index], np.minimum(clear, heights), -np.inf))
        for index, _, heights in lowest_points(foot, bodies(foot, scope.audit.cycle))
    ]


def above_ground(foot: Foot, placed: Floats, floors: Sequence[Floats]) -> Iterator[OnPoints]:
    """The points of each bone that are lowest now stay above their floors. `placed` is what `bodies` gives."""
    for floor, (index, lowest, heights) in zip(floors, lowest_points(foot, placed), strict=False):
        frames = np.flatnonzero(heights < floor + 0.2 * foot.length)
        points = _points(np.tile(_UP, (len(frames), 1)), frames, index, lowest[frames], 0, WORLD, np.zeros(3))
        yield points, _lengths(foot, floor[frames], _OBSTACLE, False)


def apart(foot: Foot, found: Sequence[Clash]) -> OnPoints:
    frame, body, point, other, other_point, direction, _ = (np.array(each) for each in zip(*found, strict=True))
    return Points(direction, frame, body, point, frame, other, other_point), _clear(foot, len(found), 2)


def nothing(foot: Foot) -> OnPoints:
    return _points(np.empty((0, 3)), 0, 0, _UP, 0, WORLD, _UP), _clear(foot, 0)


def _still(scope: Scope, index: int, run: Ints) -> Iterator[OnPoints]:
    """The point stays where it is on the contact's middle frame, and that is near where the animator had it."""
    foot, cycle, goals = scope.audit.foot, scope.audit.cycle, scope.audit.goals
    middle, point, motion = run[len(run) // 2], (foot.pads | foot.tips)[index], np.array(goals.ground_motion)
    spot = np.median(over_ground(foot, cycle, goals)[index][run], axis=0)
    spot += (cycle.frames[middle] - cycle.frames[0]) * motion
    yield _points(np.eye(3), middle, index, point, 0, WORLD, spot), _lengths(foot, np.zeros(3), _SPOT, True)
    others = run[run != middle]
    drift = np.outer(cycle.frames[others] - cycle.frames[middle], motion).ravel()
    points = _points(np.tile(np.eye(3), (len(others), 1)), others.repeat(3), index, point, middle, index, point)
    yield points, _lengths(foot, drift, _STILL, True)


def _clear(foot: Foot, count: int, times: float = 1) -> Constraints:
    return _lengths(foot, np.full(count, times * CLEARANCE * GRAIN * foot.length), _OBSTACLE, False)


def _lengths(foot: Foot, bound: Floats, strength: tuple[float, float], exact: bool) -> Constraints:
    grain = GRAIN * foot.length
    return constraints(bound, strength[0] / grain**2, strength[1] * grain, exact=exact)


def _points(directions: Floats, *columns: Any) -> Points:
    shapes = [(len(directions),), (len(directions),), (len(directions), 3)] * 2
    return Points(directions, *(np.broadcast_to(*each) for each in zip(columns, shapes, strict=True)))  # type: ignore[arg-type]
