"""The smooth surface that a patch of a one-pair joint lies on, found among points that are partly neck and rim."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .._arrays import Flags, Floats, dot, unit
from .mating.cloud import Cloud

# A point is no part of a surface once it is this share of the scale off it, or its normal this far off (a chord).
_OFF, _LEAN = 0.15, 0.5
_ROUNDS, _RING = 12, 13
# A rim turns this many times as fast as the surface within it, and no normal lies further than this from the mean.
_SHARPER, _SIDEWAYS = 2.0, np.cos(np.radians(75))
# Points beyond the seed count for this much, or they would draw the surface after them.
_BEYOND = 0.15
# Votes for a sphere's centre agree when within this share of its radius.
_AGREE = 0.25
_VOTERS = 1500
_PAIRS = np.array([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]).T


@dataclass(frozen=True, eq=False)
class Quadric:
    """The surface p·bend·p / 2 + slope·p + level = 0, where p is measured from `origin` in units of `scale`."""

    origin: Floats
    scale: float
    bend: Floats
    slope: Floats
    level: float

    def misfits(self, cloud: Cloud) -> Floats:
        """For each point, 0 where it and its normal agree with the surface, and 1 or more where it is no part of it."""
        points = (cloud.points - self.origin) / self.scale
        gradients = points @ self.bend + self.slope
        values = dot(points, (gradients + self.slope) / 2) + self.level
        lean = cloud.normals - unit(gradients)
        return np.sqrt(values**2 / (dot(gradients, gradients) + 1e-12) / _OFF**2 + dot(lean, lean) / _LEAN**2)


def smooth_surface(cloud: Cloud, seed: Flags, scale: float, *, sphere: bool = False) -> Flags:
    """The connected points that lie on one quadric, or one sphere, with most of the seed's."""
    kept, weights, allowed = seed, seed * cloud.areas, np.ones(len(seed), dtype=bool)
    if not sphere:
        # A quadric can bend to follow a rounded rim on to the flank, so the rim itself is a fence.
        turning = _turning(cloud)
        allowed = turning < max(_SHARPER * float(np.median(turning[seed])), 1 / scale)
        allowed &= cloud.normals @ unit(weights @ cloud.normals) > _SIDEWAYS
    for _ in range(_ROUNDS):
        misfits = _fitted(cloud.subset(kept), weights[kept], scale, sphere).misfits(cloud)
        found = cloud.piece_at(allowed & (cloud.blurred(np.minimum(misfits, 2)) < 1), seed + 1e-9)
        if not (misfits[found] < 1).any():
            break
        kept, weights = found, cloud.areas * np.maximum(1 - misfits**2, 0) ** 2 * np.where(seed | sphere, 1, _BEYOND)
    return kept


def _turning(cloud: Cloud) -> Floats:
    """How fast the normal turns at each point, in the direction in which it turns fastest."""
    distances, near = cloud.tree.query(cloud.points, min(_RING, len(cloud.points)))
    turns = np.linalg.norm(cloud.normals[near] - cloud.normals[:, None], axis=2) / np.maximum(distances, cloud.spacing)
    return cloud.blurred(turns.max(axis=1))


def _fitted(cloud: Cloud, weights: Floats, scale: float, sphere: bool) -> Quadric:
    """By least squares for a value of 0 at each point, and a gradient equal to its normal."""
    origin = np.average(cloud.points, axis=0, weights=weights)
    points, bends = (cloud.points - origin) / scale, np.zeros((6, 3, 3))
    bends[np.arange(6), _PAIRS[0], _PAIRS[1]] = bends[np.arange(6), _PAIRS[1], _PAIRS[0]] = 1
    bends = np.eye(3)[None] if sphere else bends
    turned, count = np.einsum("kij,nj->nik", bends, points), len(points)
    values = np.c_[np.einsum("nik,ni->nk", turned, points) / 2, points, np.ones(count)]
    gradients = np.concatenate([turned, np.broadcast_to(np.eye(3, 4), (count, 3, 4))], axis=2)
    rows = np.concatenate([values[:, None] / _OFF, gradients / _LEAN], axis=1) * np.sqrt(weights)[:, None, None]
    wanted = np.c_[np.zeros(count), cloud.normals / _LEAN] * np.sqrt(weights)[:, None]
    found = np.linalg.lstsq(rows.reshape(4 * count, -1), wanted.ravel(), rcond=1e-3)[0]
    return Quadric(origin, scale, np.tensordot(found[:-4], bends, 1), found[-4:-1], found[-1])


@dataclass(frozen=True, eq=False)
class Ball:
    """A sphere that part of a bone follows, over the solid angle `support`. `radius` is negative in a socket."""

    centre: Floats
    radius: float
    support: float

    def voters(self, cloud: Cloud) -> Flags:
        return np.linalg.norm(cloud.points - self.radius * cloud.normals - self.centre, axis=1) < _AGREE * abs(
            self.radius
        )


def best_ball(cloud: Cloud, radii: Floats, near: Floats | None = None, reach: float = np.inf) -> Ball:
    """The sphere of one of these radii whose centre most normals point from, within `reach` radii of a point."""
    best = Ball(np.zeros(3), float(radii[0]), 0.0)
    for radius in radii:
        votes, areas = cloud.points - radius * cloud.normals, cloud.areas
        if near is not None:
            close = np.linalg.norm(votes - near, axis=1) < reach * abs(radius)
            votes, areas = votes[close], areas[close]
        if not len(votes):
            continue
        tried = votes[:: len(votes) // _VOTERS + 1]
        pairs = cKDTree(tried).sparse_distance_matrix(cKDTree(votes), _AGREE * abs(radius), output_type="ndarray")
        weights = areas[pairs["j"]] * (1 - (pairs["v"] / (_AGREE * radius)) ** 2) / radius**2
        support = np.bincount(pairs["i"], weights)
        if support.max() > best.support:
            centre = np.average(votes[pairs["j"]], axis=0, weights=weights * (pairs["i"] == support.argmax()))
            best = Ball(centre, float(radius), float(support.max()))
    return best
