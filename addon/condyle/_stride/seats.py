"""A joint's seat, where one bone rests on the other at each flexion, and the units in which poses are compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._arrays import Flags, Floats
from .._engines.protocol import Engine
from .._joints.joint import Joint
from .._joints.pose import wrapped

# How far a translation may be from the seat, as a share of the prism's span along that axis.
PLAY = 0.25
_FLEXIONS = np.arange(-180.0, 180.0, 10.0)
# The score hardly sees the gap, so a gap as wide as the prism costs this many points while a seat is sought.
_GAP_COST = 3.0
_COLLISION_COST = 30.0
_SAMPLES, _ELITE, _GENERATIONS = 64, 12, 7
# After two generations, flexions that trail the best one by this many points are given up.
_HOPELESS = 25.0
_ANGLE_SPREAD = 6.0
# Sliding a bone is dear, so that it is turned wherever that will do.
_UNITS_A_PRISM = 120


@dataclass(frozen=True, eq=False)
class Seats:
    """Where a joint is seated, and some poses that are known to pass.

    translations: (k, 4) flexions, each with the tx, ty and tz at which the bones fit best and closely.
    anchors: (m, 6) poses well inside the passing region; none if no pose was found to pass.
    depth: by how many points the best of them passes. passing: the flexions at which any pose was found to pass.
    slides: False if the joint is held to a pivot, so that only the angles of a pose count.
    """

    joint: Joint
    translations: Floats
    anchors: Floats
    depth: float
    passing: Floats
    slides: bool = True

    @property
    def moving(self) -> Flags:
        """(6,): the values of a pose that can be chosen."""
        return np.array([True] * 3 + [self.slides] * 3)

    def seat_at(self, flexions: Floats) -> Floats:
        """The (n, 3) seated translations at (n,) flexions."""
        known, *along = self.translations.T
        return np.stack([np.interp(flexions, known, each, period=360) for each in along], axis=-1)

    def flexion_to_pass(self, flexions: Floats) -> Floats:
        """How many degrees each of (n,) flexions is from the nearest at which a pose passes; inf if none does."""
        return np.abs(wrapped(self.passing - flexions[:, None])).min(axis=1, initial=np.inf)

    def limits(self, flexions: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest (n, 3) translations that are near the seat and in the prism, at (n,) flexions."""
        return _limits(self.joint, self.seat_at(flexions))

    def anchor_for(self, poses: Floats) -> Floats:
        """The anchor that is nearest in flexion to each of (n, 6) poses, within half a turn of it."""
        anchors = self.anchors[np.abs(wrapped(self.anchors[:, 0] - poses[:, :1])).argmin(axis=1)]
        anchors[:, :3] = poses[:, :3] + wrapped(anchors[:, :3] - poses[:, :3])
        return np.where(self.moving, anchors, poses)


def units_of(joint: Joint) -> Floats:
    """The (6,) changes of a pose that count as one unit: a degree, and 1/120 of the prism's longest side."""
    length = np.ptp(joint.prism.bounds, axis=0).max() / _UNITS_A_PRISM or joint.distal.mesh.size / 1000
    return np.array([1, 1, 1, length, length, length])


def excess(engine: Engine, poses: Floats, threshold: float | Floats) -> Floats:
    """By how many points each of (..., 6) poses passes; -inf if it is not viable.

    Without a calibration only viability can be asked for, so every viable pose passes by far.
    """
    rows = poses.reshape(-1, 6)
    if engine.joint.max_raw is None:
        return np.where(engine.viable(rows), 100.0, -np.inf).reshape(poses.shape[:-1])
    return np.nan_to_num(engine.score(rows).score.reshape(poses.shape[:-1]) - threshold, nan=-np.inf)


def find_seats(engine: Engine, *, threshold: float, slides: bool = True) -> Seats:
    joint = engine.joint
    low, high = joint.prism.bounds
    gap_cost = _GAP_COST / (_UNITS_A_PRISM * units_of(joint)[3])

    def merit(poses: Floats, cost: float = 0) -> Floats:
        scores = engine.score(poses.reshape(-1, 6), ignore_collision=True)
        points = 100 * scores.raw / (joint.max_raw or 5) - cost * np.nan_to_num(scores.gap)
        return (points - _COLLISION_COST * ~scores.viable).reshape(poses.shape[:-1])

    start = np.c_[_FLEXIONS, np.zeros((len(_FLEXIONS), 2)), np.tile((low + high) / 2, (len(_FLEXIONS), 1))]
    seated, merits = _climb(lambda poses: merit(poses, gap_cost), start, low, high)
    seated = seated[merits >= merits.max() - _HOPELESS / 2]
    seated[:, 3:] = _evened(seated)
    anchors, _ = _climb(merit, seated, *_limits(joint, seated[:, 3:]))
    depths = excess(engine, anchors, threshold)
    deep: Flags = (depths >= 0) & (depths >= depths.max() / 2)
    return Seats(joint, seated[:, [0, 3, 4, 5]], anchors[deep], float(depths.max()), anchors[depths >= 0, 0], slides)


def _limits(joint: Joint, seat: Floats) -> tuple[Floats, Floats]:
    low, high = joint.prism.bounds
    return np.maximum(seat - PLAY * (high - low), low), np.minimum(seat + PLAY * (high - low), high)


def _evened(seated: Floats) -> Floats:
    """Translations averaged over nearby flexions, so that the search's scatter cannot reach an animation."""
    weights = np.exp(-((wrapped(seated[:, 0] - seated[:, :1]) / 15) ** 2))
    return weights @ seated[:, 3:] / weights.sum(axis=1, keepdims=True)


def _climb(merit: Callable[[Floats], Floats], start: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The cross-entropy method from each of (k, 6) poses, with fe held: the best poses, and their merits."""
    low, high = (np.broadcast_to(limit, (len(start), 3)) for limit in (low, high))
    mean, best, merits = start.copy(), start.copy(), merit(start)
    spread = np.c_[np.tile([0, _ANGLE_SPREAD, _ANGLE_SPREAD], (len(start), 1)), (high - low) / 4]
    rows, random = np.arange(len(start)), np.random.default_rng(0)
    for generation in range(_GENERATIONS):
        steps = random.normal(size=(_SAMPLES // 2, 6))
        poses = mean[rows, None] + spread[rows, None] * np.r_[np.zeros((1, 6)), steps, -steps]
        poses[..., 3:] = np.clip(poses[..., 3:], low[rows, None], high[rows, None])
        found = merit(poses)
        order = np.argsort(-found, axis=1, kind="stable")[:, :_ELITE]
        elite = np.take_along_axis(poses, order[..., None], axis=1)
        # About the old mean, so that the spread stays wide while the search is still on its way.
        spread[rows] = 0.3 * spread[rows] + 0.7 * np.sqrt(((elite - mean[rows, None]) ** 2).mean(axis=1))
        mean[rows, 1:] = elite[..., 1:].mean(axis=1)
        better = found.max(axis=1) > merits[rows]
        best[rows[better]], merits[rows[better]] = elite[better, 0], found.max(axis=1)[better]
        if generation:
            rows = rows[merits[rows] >= merits.max() - _HOPELESS]
    return best, merits
