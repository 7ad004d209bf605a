"""Seats the concave bone on a trochlea. Flexion does not change the seat, so the pose in the scans hardly matters."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from ..._arrays import Floats, dot
from .cloud import Cloud, quantiles
from .ends import End
from .revolved import Trochlea, biweight

# In radii: the gap left for cartilage, how far from it a point still counts, and the gap at which bones push apart.
GAP, _BAND, _CONTACT = 0.12, 0.4, 0.06
_PUSH = 3.0
# A normal counts for nothing once it is this far from facing the trochlea's (a chord).
_LEAN = 0.9
# Docking stays near the directions given, because a bone may fit as well the wrong way round.
_TURNS, _TWISTS = np.radians([45, 35]), np.radians([0, -22, 22])
# It stays within these shares of the end's width from the end's middle too, along the axis and across it.
_SHIFTS = np.array([0.35, 0.4])
_STEP = 5e-3
# A twist beyond the first angle must gain 5% of the seat's area at 30°, and more as its square.
_DOUBTED, _EARNED = np.radians(20), 0.05 / np.radians(30) ** 2


def dock(trochlea: Trochlea, span: tuple[float, float], end: End, *, held: bool, ball: bool = False) -> Trochlea:
    """The trochlea where most of a concave end faces it, in that bone's coordinates. `span` bounds its heights.

    A `held` trochlea is only a rough one, so it keeps close to the direction given and may overlap the bone.
    One like a `ball` would fit at any turn, so it takes the direction given.
    """
    scale, sideways = scale_of(trochlea, span), np.cross(end.outward, end.medial)
    trust = np.r_[_SHIFTS * end.width / scale, _TURNS] / (6 if held else 1)
    twists, push = ([0.0], _PUSH / 20) if held else (_TWISTS, _PUSH)
    middle = end.middle + (trochlea.radius + GAP * scale) * end.outward

    def placed(values: Floats) -> Trochlea:
        centre, axis = middle + scale * values[:3] @ [end.outward, end.medial, sideways], end.turned(*values[3:])
        return replace(trochlea, centre=centre - np.mean(span) * axis, axis=axis)

    def cost(values: Floats, cloud: Cloud) -> float:
        stray = np.maximum(np.abs(values[1:]) - trust, 0)
        return float(100 * stray @ stray - _facing(placed(values), span, cloud, push) / scale**2)

    def settled(start: Floats, cloud: Cloud, tolerance: float, unturned: tuple[int, ...] = ()) -> tuple[float, Floats]:
        def slope(values: Floats, cloud: Cloud) -> Floats:
            """Over steps wide enough to see past the grain of the points."""
            return np.array([cost(values + step, cloud) - cost(values - step, cloud) for step in _STEP * np.eye(5)]) / (
                2 * _STEP
            )

        bounds = [(0, 0) if index in unturned else (None, None) for index in range(5)]
        options = {"gtol": tolerance, "maxiter": 50, "maxls": 8}
        found = minimize(cost, start, (cloud,), "L-BFGS-B", slope, bounds=bounds, options=options)
        return found.fun, found.x

    near = end.cloud.normals @ end.outward > -0.2
    near &= (end.cloud.points - end.middle) @ end.outward > -0.5 * end.width - 0.5 * scale
    cloud = end.cloud.subset(near)
    grid = [(x, 0, y) for x in np.linspace(-0.6, 0.6, 7) for y in (-0.4, 0, 0.4)]
    starts = [
        min((np.r_[place, twist, 0] for place in grid), key=lambda values: cost(values, cloud)) for twist in twists
    ]
    if ball:
        return placed(settled(starts[0], cloud, 2e-4, (3, 4))[1])
    _, best = min((settled(start, cloud, 1e-2) for start in starts), key=lambda found: found[0])
    least, best = settled(best, cloud, 2e-4)
    # A round socket fits as well however it is twisted, so there the directions given decide.
    if abs(best[3]) > _DOUBTED:
        found, untwisted = settled(best * [1, 0, 1, 0, 1], cloud, 2e-4, (3,))
        if found - least < _EARNED * best[3] ** 2 * abs(least):
            return placed(untwisted)
    return placed(best)


def scale_of(trochlea: Trochlea, span: tuple[float, float]) -> float:
    """The length that gaps are measured in: the radius, unless the trochlea is nearly flat for its width."""
    return min(trochlea.radius, 0.75 * (span[1] - span[0]))


def _facing(trochlea: Trochlea, span: tuple[float, float], cloud: Cloud, push: float) -> float:
    """The area that faces the trochlea across the gap, less a penalty for what lies in it."""
    scale = scale_of(trochlea, span)
    heights, gaps, normals = trochlea.offsets(cloud.points)
    lean, gaps = cloud.normals + normals, gaps / scale
    inside = np.minimum(heights - span[0], span[1] - heights) / scale
    ramp = np.clip(inside / 0.3 + 0.5, 0, 1)
    close = biweight((gaps - GAP) / _BAND) * np.maximum(1 - dot(lean, lean) / _LEAN**2, 0) ** 2
    depth = np.maximum(_CONTACT - gaps, 0) / GAP
    penalty = push * (np.sqrt(1 + depth**2) - 1) * np.clip(inside / 0.3, 0, 1)
    return float(cloud.areas @ (close * ramp**2 * (3 - 2 * ramp) - penalty))


def ray_hits(trochlea: Trochlea, span: tuple[float, float], cloud: Cloud) -> tuple[Floats, Floats, Floats]:
    """For each point's normal, the length to the trochlea, the height of the hit, and the cosine of the incidence.

    A ray that misses has an infinite length.
    """
    steps = np.linspace(-0.3, 1.2, 31) * scale_of(trochlea, span)
    gaps = np.array([trochlea.offsets(cloud.points + step * cloud.normals)[1] for step in steps])
    entering = (gaps[:-1] > 0) & (gaps[1:] <= 0)
    first, ray = entering.argmax(axis=0), np.arange(len(cloud.points))
    before, after = gaps[first, ray], gaps[first + 1, ray]
    hit = entering.any(axis=0)
    lengths = steps[first] + (steps[1] - steps[0]) * np.where(hit, before / np.where(hit, before - after, 1), 0)
    heights, _, normals = trochlea.offsets(cloud.points + lengths[:, None] * cloud.normals)
    hit &= (span[0] <= heights) & (heights <= span[1])
    return np.where(hit, lengths, np.inf), heights, -dot(normals, cloud.normals)


def usual_gap(lengths: Floats, areas: Floats) -> float:
    """The length that the nearest fifth of the rays' area stays within."""
    return float(quantiles(lengths, areas, 0.2))
