"""Cutting planes, which separate failing poses from passing ones, and the passing pose nearest to a failing one.

The score jumps whenever a ray starts or stops hitting, and a collision has no gradient at all. So the passing
region's edge is found by bisection, and its slope from a cloud of poses that is far wider than those jumps.
"""

from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Ints, dot, unit
from .._engines.protocol import Engine
from .seats import Seats, excess, units_of

# In points of score. Planes lie at the first above the threshold and poses are accepted at the second, so that
# a ray that the other engine or single precision decides otherwise does not fail a frame.
_AIM, _ACCEPT = 0.4, 0.15
# Near a joint's best score the region is small, so those margins take at most this share of its depth.
_SPARED = 0.2
# In the units of `units_of`. Later rounds inset more, so that a ragged edge is not crept along for ever.
_INSET, _GROWTH, _EXACT_ROUNDS, _MOST_ROOM = 0.1, 1.5, 4, 4.0
# Wider along the values that the score changes slowly with.
_CLOUD = np.array([3, 0.8, 0.8, 1.6, 1.6, 1.6])
_CLOUD_PAIRS, _BISECTIONS, _STEEPEST = 32, 9, 2.0
# A plane that faces the anchor less squarely than this is taken for an error of sampling.
_LEAST_COSINE = 0.15
_NEAREST_SAMPLES, _NEAREST_GENERATIONS = 96, 24


class CuttingPlanes(NamedTuple):
    """A plane for each failing pose in `rows`. Passing poses x, in units, have normals · x ≥ bounds."""

    rows: Ints
    normals: Floats
    bounds: Floats


def find_planes(engine: Engine, *, seats: Seats, poses: Floats, threshold: Floats, attempt: int) -> CuttingPlanes:
    """The planes that cut off those of (n, 6) poses that miss their (n,) `threshold`. `attempt` counts the rounds."""
    room = min(_SPARED * seats.depth / _AIM, 1)
    rows = np.flatnonzero(excess(engine, poses, threshold) < _ACCEPT * room)
    units, levels = units_of(engine.joint), threshold[rows] + _AIM * room
    anchors = seats.anchor_for(poses[rows])
    edges = _edges(engine, anchors, poses[rows], levels)
    steps = np.random.default_rng(attempt).normal(size=(_CLOUD_PAIRS, 6))
    cloud = edges[:, None] + _CLOUD * units * np.r_[steps, -steps]
    values = np.clip(excess(engine, cloud, levels[:, None]), -_STEEPEST, _STEEPEST)
    slopes = (values[:, :_CLOUD_PAIRS] - values[:, _CLOUD_PAIRS:]) @ np.linalg.pinv(_CLOUD * steps).T
    normals = unit(slopes * seats.moving)
    inward = unit((anchors - poses[rows]) / units)
    normals = unit(normals + np.maximum(_LEAST_COSINE - dot(normals, inward), 0)[:, None] * inward)
    inset = np.minimum(_INSET * _GROWTH ** max(attempt - _EXACT_ROUNDS, 0), dot(normals, (anchors - edges) / units) / 2)
    return CuttingPlanes(rows, normals, dot(normals, edges / units) + inset)


def spare_room(engine: Engine, *, seats: Seats, poses: Floats, normals: Floats, threshold: float) -> Floats:
    """How far, in units, each of (n, 6) poses can go against its plane's normal and still pass well."""
    units, level = units_of(engine.joint), threshold + min(_SPARED * seats.depth, _AIM)
    edges = _edges(engine, poses, poses - _MOST_ROOM * normals * units, level)
    return np.linalg.norm((edges - poses) / units, axis=1)


def nearest_passing(engine: Engine, *, seats: Seats, pose: Floats, free: Flags, threshold: float) -> Floats | None:
    """The least change of the `free` ones of six values that passes, near the seat. None if none was found."""
    if not len(seats.anchors):
        return None
    units, level = units_of(engine.joint), threshold + min(_ACCEPT, _SPARED * seats.depth)
    random, best, free = np.random.default_rng(0), None, free & seats.moving

    def allowed(poses: Floats) -> Floats:
        poses = np.where(free, poses, pose)
        poses[:, 3:] = np.clip(poses[:, 3:], *seats.limits(poses[:, 0]))
        return np.where(free, poses, pose)

    goal, mean = allowed(pose[None]), allowed(seats.anchor_for(pose[None]))
    if seats.slides and not engine.joint.prism.contains(goal[0, 3:]):
        return None
    spread = max(float(np.linalg.norm((mean - goal) / units)) / 4, 2)
    for _ in range(_NEAREST_GENERATIONS):
        poses = allowed(np.r_[goal, mean, mean + spread * units * random.normal(size=(_NEAREST_SAMPLES, 6))])
        passing = excess(engine, poses, level)
        if passing.max() < 0:
            if best is None and np.isfinite(passing.max()):
                mean = poses[[passing.argmax()]]
            spread *= 0.8 if np.isfinite(passing.max()) or best is not None else 1.2
            continue
        found = poses[passing >= 0]
        found = found[np.argsort(np.linalg.norm((found - pose) / units, axis=1), kind="stable")[:8]]
        found = np.r_[found, _edges(engine, found, goal, level)]
        found = found[(allowed(found) == found).all(axis=1)]
        mean = found[[np.linalg.norm((found - pose) / units, axis=1).argmin()]]
        best, spread = mean[0], 0.8 * spread
    return best


def _edges(engine: Engine, inside: Floats, outside: Floats, levels: float | Floats) -> Floats:
    """A passing pose at the region's edge on each line from a passing pose to a failing one."""
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        passes = excess(engine, middle, levels)[:, None] >= 0
        inside, outside = np.where(passes, middle, inside), np.where(passes, outside, middle)
    return inside
