"""The surface of revolution that a hinge's convex end follows, found among points that are partly shaft and sides."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._arrays import Floats, dot, unit
from ..._errors import CondyleError
from ..._geometry.fits import across
from .cloud import Cloud, quantiles
from .ends import End

_KNOTS = 33
_ROUNDS = 20
# A point counts for nothing once it is this share of the radius off the surface, or its normal this far off (a chord).
_OFF, _LEAN, _SKEW = 0.3, 0.8, 0.8
_LEAST = 0.15
_FLANK_WEIGHT = 2.0
_TWISTS, _TRUST = np.radians([0, -25, 25]), np.cos(np.radians(55))
# Where a normal is nearer than this to the axis, the trochlea has ended in a flank.
_FLANK = np.cos(np.radians(40)), np.cos(np.radians(25))
_STIFFNESS = 0.02


@dataclass(frozen=True, eq=False)
class Trochlea:
    """A surface of revolution about the line through `centre` along the unit vector `axis`, which points medially.

    It has the `radii` at the evenly spaced `heights` along the axis. `radius` is their mean over the surface found.
    """

    centre: Floats
    axis: Floats
    heights: Floats
    radii: Floats
    radius: float

    @cached_property
    def slopes(self) -> Floats:
        return np.gradient(self.radii, self.heights)

    def polar(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The height of each of (n, 3) points along the axis, its distance from it, and its unit direction from it."""
        heights = (points - self.centre) @ self.axis
        offsets = points - self.centre - heights[:, None] * self.axis
        distances = np.sqrt(dot(offsets, offsets)) + 1e-12 * self.radius
        return heights, distances, offsets / distances[:, None]

    def offsets(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each point's height, how far it lies outside the surface, and the surface's (n, 3) normal beneath it."""
        heights, distances, outward = self.polar(points)
        slopes = np.interp(heights, self.heights, self.slopes)
        cosines = 1 / np.sqrt(1 + slopes**2)
        normals = cosines[:, None] * (outward - slopes[:, None] * self.axis)
        return heights, (distances - np.interp(heights, self.heights, self.radii)) * cosines, normals

    def misfits(self, cloud: Cloud) -> Floats:
        """For each point, 0 where it and its normal agree with the surface, and 1 or more where it is no part of it."""
        heights, gaps, normals = self.offsets(cloud.points)
        lean, flank = cloud.normals - normals, self.flanking(cloud)
        squares = (gaps / (_OFF * self.radius)) ** 2 + dot(lean, lean) / _LEAN**2 + (self.skews(cloud) / _SKEW) ** 2
        return np.where((heights < self.heights[0]) | (heights > self.heights[-1]), 2, np.sqrt(squares + flank**2))

    def skews(self, cloud: Cloud) -> Floats:
        """How far each normal leans round the axis, as a sine. It is 0 all over any surface of revolution."""
        return dot(cloud.normals, np.cross(self.axis, self.polar(cloud.points)[2]))

    def flanking(self, cloud: Cloud) -> Floats:
        """From 0 to 1, how far each point looks out along the axis, as a flank does and a groove's wall does not."""
        return np.interp(
            np.sign((cloud.points - self.centre) @ self.axis) * (cloud.normals @ self.axis), _FLANK, (0, 1)
        )


def find_trochlea(end: End, width: float) -> Trochlea:
    """The trochlea under an end's face, no more than about `width` wide."""
    if end.curvature * end.width < 0.1:
        raise CondyleError("neither bone's end is convex, as a hinge's condyles are")
    sideways, seed = np.cross(end.outward, end.medial), end.face.astype(float)
    starts = [_first_guess(end, np.cos(twist) * end.medial + np.sin(twist) * sideways, width) for twist in _TWISTS]
    found = [_refined(start, end.cloud, seed, np.linspace(1.8, 1, _ROUNDS // 2)) for start in starts]
    best, _ = max(found, key=lambda each: each[1] * (each[0].axis @ end.medial > _TRUST))
    best, support = _refined(best, end.cloud, seed, np.ones(_ROUNDS))
    if not support:
        raise CondyleError("the convex end has no smooth, round surface that could be condyles")
    return best


def _first_guess(end: End, axis: Floats, width: float) -> Trochlea:
    radius, face = 1 / end.curvature, end.cloud.subset(end.face)
    votes = face.points - radius * unit(face.normals - np.outer(face.normals @ axis, axis))
    basis = np.array([end.outward, axis, np.cross(end.outward, axis)])
    centre = np.array([quantiles(values, face.areas, 0.5) for values in basis @ votes.T]) @ basis
    first = Trochlea(centre, axis, np.linspace(-width / 2, width / 2, _KNOTS), np.full(_KNOTS, radius), radius)
    return _with_profile(first, face, face.areas * (biweight(first.misfits(face) / 3) + 1e-9))


def _refined(trochlea: Trochlea, cloud: Cloud, seed: Floats, slacks: Floats) -> tuple[Trochlea, float]:
    """Fitted by reweighted least squares to the piece of surface at the seed, and the area that agrees with it.

    There is a round for each of the `slacks`, by which the tolerances are widened.
    """
    for slack in slacks:
        weights = biweight(trochlea.misfits(cloud) / slack) - _LEAST
        kept = cloud.piece_at(weights > 0, seed + 1e-9)
        if kept.sum() < _KNOTS:
            return trochlea, 0.0
        part, weights = cloud.subset(kept), weights[kept] * cloud.areas[kept]
        trochlea = _with_axis(trochlea, part, weights, _flanks(trochlea, cloud, part.points, weights))
        # The middle of the surface tells the two flanks apart, and keeps it within the knots.
        trochlea = replace(
            trochlea,
            centre=trochlea.centre + np.average(trochlea.polar(part.points)[0], weights=weights) * trochlea.axis,
        )
        trochlea = _with_profile(trochlea, part, weights)
    return trochlea, float(weights.sum())


def _flanks(trochlea: Trochlea, cloud: Cloud, points: Floats, weights: Floats) -> Cloud:
    """The sides of the trochlea whose rim is the given points, with areas cut to how well each point agrees."""
    heights, distances, _ = trochlea.polar(cloud.points)
    low, high = quantiles(trochlea.polar(points)[0], weights, (0.02, 0.98))
    beyond = np.maximum(np.maximum(low - heights, heights - high), 0) / trochlea.radius
    shares = trochlea.flanking(cloud) * biweight(trochlea.skews(cloud) / _LEAN) * biweight(beyond / 0.6)
    shares *= np.clip((1.1 - distances / trochlea.radius) / 0.2, 0, 1)
    return replace(cloud, areas=_FLANK_WEIGHT * shares * cloud.areas).subset(shares > 0)


def biweight(misfits: Floats) -> Floats:
    """Tukey's weights, which fall smoothly from 1 at a misfit of 0 to nothing at 1."""
    return np.maximum(1 - misfits**2, 0) ** 2


def _hats(trochlea: Trochlea, heights: Floats) -> Floats:
    """(n, knots): how much each knot's radius counts at each height."""
    places = np.clip(heights, trochlea.heights[0], trochlea.heights[-1])
    return np.maximum(1 - np.abs(places[:, None] - trochlea.heights) / (trochlea.heights[1] - trochlea.heights[0]), 0)


def _bending(weights: Floats) -> Floats:
    second = np.diff(np.eye(_KNOTS), 2, axis=0)
    return weights.sum() / _KNOTS * (_STIFFNESS * second.T @ second + 1e-9 * np.eye(_KNOTS))


def _with_profile(trochlea: Trochlea, cloud: Cloud, weights: Floats) -> Trochlea:
    heights, distances, _ = trochlea.polar(cloud.points)
    hats = _hats(trochlea, heights)
    radii = np.linalg.solve(hats.T * weights @ hats + _bending(weights), hats.T * weights @ distances)
    radius = float(np.average(distances, weights=weights))
    return replace(trochlea, radii=np.clip(radii, 0.1 * radius, 3 * radius), radius=radius)


def _with_axis(trochlea: Trochlea, cloud: Cloud, weights: Floats, flanks: Cloud) -> Trochlea:
    """One Gauss-Newton step in two shifts and two tilts of the axis.

    Distances alone let the axis tilt. So each normal must meet the axis too, and lean as others at its height do.
    """
    heights, distances, outward = trochlea.polar(cloud.points)
    plane, hats = across(trochlea.axis), _hats(trochlea, heights)
    slopes, axial = np.interp(heights, trochlea.heights, trochlea.slopes), cloud.normals @ trochlea.axis
    out, smoothing = outward @ plane.T, np.linalg.solve(hats.T * weights @ hats + _bending(weights), hats.T * weights)

    def uneven(columns: Floats) -> Floats:
        """What no profile can account for."""
        return columns - hats @ (smoothing @ columns)

    bends = np.interp(heights, trochlea.heights, np.gradient(smoothing @ axial, trochlea.heights))
    # Each row is how a residual falls with the four unknowns, and then the residual.
    off = uneven(np.c_[out, (heights + slopes * distances)[:, None] * out, distances])
    lean = uneven(np.c_[0 * out, (bends * distances)[:, None] * out - cloud.normals @ plane.T, axial])
    rows = np.r_[
        off / (_OFF * trochlea.radius * np.sqrt(1 + slopes**2))[:, None],
        lean / _LEAN,
        *(_skew_rows(trochlea, each, plane) / _LEAN for each in (cloud, flanks)),
    ]
    sums = rows.T * np.r_[np.tile(weights, 3), flanks.areas] @ rows
    step = np.linalg.solve(sums[:4, :4] * (1 + 1e-3 * np.eye(4)), sums[:4, 4])
    return replace(trochlea, centre=trochlea.centre + step[:2] @ plane, axis=unit(trochlea.axis + step[2:] @ plane))


def _skew_rows(trochlea: Trochlea, cloud: Cloud, plane: Floats) -> Floats:
    heights, distances, outward = trochlea.polar(cloud.points)
    along = np.cross(trochlea.axis, outward)
    radial = dot(cloud.normals, outward) / np.maximum(distances, 0.3 * trochlea.radius)
    tilts = radial * heights - cloud.normals @ trochlea.axis
    return np.c_[radial[:, None] * (along @ plane.T), tilts[:, None] * (along @ plane.T), -dot(cloud.normals, along)]
