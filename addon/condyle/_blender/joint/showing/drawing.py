"""The overlay's lines and colours as arrays, without the GPU."""

from typing import Any

import numpy as np

from ...._arrays import Floats
from ...._engines.protocol import Rays
from ...._geometry.fits import across
from ...._joints.prism import Prism

SHORTEST, LONGEST = np.array([1.0, 0.0, 0.0, 1.0]), np.array([0.0, 0.05, 1.0, 1.0])
MISS = (1.0, 1.0, 1.0, 0.4)
CROSSING = (1.0, 0.0, 0.8, 0.9)
# Not orange, which is Blender's colour for what is selected.
PATCHES = {"medial": (1.0, 0.9, 0.0), "lateral": (0.0, 0.5, 0.3), "patch": (1.0, 0.9, 0.0)}
AXES = ((1.0, 0.08, 0.12, 1.0), (0.3, 0.8, 0.0, 1.0), (0.05, 0.3, 1.0, 1.0))
PRISM, OUTSIDE = (1.0, 1.0, 1.0, 0.55), (1.0, 0.7, 0.0, 1.0)
FIT = (0.0, 0.8, 0.9, 0.8)
# The score when it fails, and when there is none because the bones cross: the heat strip's colours.
FAILING, NOT_VIABLE = (1.0, 0.2, 0.15, 1.0), (1.0, 0.3, 0.95, 1.0)
GHOST, EARLIER = (0.1, 0.65, 1.0, 0.3), (1.0, 0.45, 0.05, 0.45)
# A ligament's colour by its share of its largest length, and beyond that.
_TAUTNESS, _TAUT = (0.7, 0.85, 1.0), np.array([(0.15, 0.6, 1.0), (0.95, 0.95, 0.6), (1.0, 0.5, 0.0)])
TOO_LONG = (1.0, 0.0, 0.05, 1.0)
_CIRCLE_STEPS = 48


def hit_lines(rays: Rays) -> tuple[Floats, Floats]:
    """(2n, 3) ends of the rays that hit, and (2n, 4) colours from the shortest to the longest."""
    hit = np.isfinite(rays.lengths)
    starts, lengths = rays.origins[hit], rays.lengths[hit, None]
    if not hit.any():
        return starts, np.empty((0, 4))
    share = (lengths - lengths.min()) / (np.ptp(lengths) or 1)
    colours = SHORTEST + share * (LONGEST - SHORTEST)
    return _segments(starts, starts + lengths * rays.directions[hit]), colours.repeat(2, axis=0)


def miss_lines(rays: Rays, length: float) -> Floats:
    missed = np.isnan(rays.lengths)
    return _segments(rays.origins[missed], rays.origins[missed] + length * rays.directions[missed])


def ligament_colour(share: float, *, broken: bool) -> tuple[float, ...]:
    return TOO_LONG if broken else (*(float(np.interp(share, _TAUTNESS, channel)) for channel in _TAUT.T), 1.0)


def path_lines(nodes: Floats) -> Floats:
    return _segments(nodes[:-1], nodes[1:])


def prism_lines(prism: Prism) -> Floats:
    """Its twelve edges, in its own axes."""
    corners = prism.bounds[np.indices((2, 2, 2)).reshape(3, -1).T, np.arange(3)]
    return corners[[end for a in range(8) for bit in (1, 2, 4) if not a & bit for end in (a, a | bit)]]


def fit_lines(fit: dict[str, Any]) -> Floats:
    if fit["shape"] == "ellipsoid":
        return fit["centre"] + np.concatenate([_circle(np.zeros(3), axis, 1) for axis in np.eye(3)]) * fit["radii"]
    centre, radius = np.array(fit["centre"]), fit["radius"]
    if fit["shape"] == "sphere":
        return np.concatenate([_circle(centre, axis, radius) for axis in np.eye(3)])
    axis = np.array(fit["axis"])
    if fit["shape"] == "plane":
        spokes = radius * across(axis)
        return np.r_[_circle(centre, axis, radius), _segments(centre - spokes, centre + spokes)]
    low, high = (_circle(centre + end * fit["height"] * axis, axis, radius) for end in (-0.5, 0.5))
    return np.r_[low, high, _segments(low[::8], high[::8])]


def _circle(centre: Floats, axis: Floats, radius: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_STEPS + 1)
    points = centre + radius * np.c_[np.cos(angles), np.sin(angles)] @ across(axis)
    return _segments(points[:-1], points[1:])


def _segments(starts: Floats, ends: Floats) -> Floats:
    return np.stack([starts, ends], axis=1).reshape(-1, 3)
