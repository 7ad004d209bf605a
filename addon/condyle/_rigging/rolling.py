"""Finds the round surface that a face belongs to, among faces that are partly shaft and sides."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, dot, unit
from .._geometry.fits import hemisphere

_DIRECTIONS = 200
_ROUNDS = 8
_SPHERE = 0.7
# How closely a point must agree to count in full: its normal's lean along the arc, and its share of the radius.
_LEAN, _BULGE = 0.25, 0.22
# A bone's own shaft is a fine cylinder, so axes nearer to it than this are not tried.
_ALONG_SHAFT = np.cos(np.radians(55))


@dataclass(frozen=True, eq=False)
class Roller:
    """A cylinder without ends, or a sphere if `axis` is zero."""

    centre: Floats
    axis: Floats
    radius: float


def find_roller(points: Floats, normals: Floats, areas: Floats, start: Floats, radius: float, shaft: Floats) -> Roller:
    """The roller that most of the area agrees with, from a first guess at its centre and radius.

    `points` and `normals` are (n, 3). `shaft` is the bone's long axis, or zero if it has none.
    """
    axes = np.r_[hemisphere(_DIRECTIONS), np.zeros((1, 3))]
    axes = axes[np.abs(axes @ shaft) < _ALONG_SHAFT]
    flatten = np.eye(3) - axes[:, :, None] * axes[:, None]
    flat, facing = (points - start) @ flatten, normals @ flatten
    upright, facing = dot(facing, facing), unit(facing)
    centres, radii = np.zeros((len(axes), 3)), np.full(len(axes), radius)
    for blur in np.linspace(2.5, 1, _ROUNDS):
        radial = flat - centres[:, None]
        distances = np.sqrt(dot(radial, radial)) + 1e-9 * radius
        misfit = 2 * (1 - dot(radial, facing) / distances) / _LEAN**2 + ((distances / radii[:, None] - 1) / _BULGE) ** 2
        weights = areas * upright * np.exp(-misfit / (2 * blur**2)) + 1e-12 * areas
        support = weights.sum(axis=1)
        # Least squares for point = centre + radius · normal.
        mean_point, mean_normal = (np.einsum("an,ani->ai", weights, x) / support[:, None] for x in (flat, facing))
        covariance = dot(weights, dot(flat, facing)) / support - dot(mean_point, mean_normal)
        radii = np.clip(covariance / np.maximum(1 - dot(mean_normal, mean_normal), 1e-9), radius / 4, radius * 4)
        centres = mean_point - radii[:, None] * mean_normal
    # Grooved condyles are roughly a sphere too, sides and all, so a sphere has to win clearly.
    best = (support * np.where(axes.any(axis=1), 1, _SPHERE)).argmax()
    return Roller(start + centres[best], axes[best], float(radii[best]))
