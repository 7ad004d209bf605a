"""Finds the surface of revolution that a hinge's convex end follows, among points that are partly shaft and sides."""

from dataclasses import replace

import numpy as np

from ..._arrays import Floats, dot, unit
from ..._errors import CondyleError
from ..._geometry.fits import across
from .cloud import Cloud, quantiles
from .ends import End
from .revolved import FITS, LEAN, OFF, Trochlea, biweight

_KNOTS, _STIFFNESS = 33, 0.02
# Each start is given rounds whose tolerances narrow from these multiples of the last. The best one then goes on.
_SLACKS, _ROUNDS = np.linspace(1.6, 1, 10), 120
_SETTLING = np.r_[_SLACKS, np.ones(_ROUNDS)]
# The fit has settled when a round moves it by less than this, in radians or radii.
_SETTLED = 1e-4
# Points of less weight than this neither count nor join the surface to its neighbours.
_LEAST = 0.15
_FLANK_WEIGHT, _TAPER_WEIGHT = 2.0, 0.25
# The starting axes turn about the bone by these angles, and no axis turns or tilts further than the last two.
_TWISTS, _MOST_TURN = np.radians([0, -25, 25]), np.radians([50, 40])
# A round end curves from side to side by this share of a ball's curve. Its axis stays within this angle of medial.
_ROUND, _WANDERED = 0.4, np.cos(np.radians(25))
# A trochlea takes in at least this share of a sound end's face, and the second if its axis is at a limit.
_COVERED, _COVERED_WELL = 0.5, 0.75
# An end whose radius is more than this many widths is flat.
_FLAT = 10


def find_trochlea(end: End, width: float) -> tuple[Trochlea, bool]:
    """The trochlea under an end's face, no more than `width` wide, and whether the end is irregular.

    An irregular end, such as a broken one, shows no axis of its own, so the trochlea keeps the direction given.
    """
    if end.curvature * end.width * _FLAT < 1:
        raise CondyleError("neither bone's end is convex, as a hinge's condyles are; check the kind and the directions")
    starts = (_first_guess(end, end.turned(twist, 0), width) for twist in _TWISTS)
    rough = max((_refined(start, end, _SLACKS) for start in starts), key=lambda found: found[1])
    best, support = _refined(rough[0], end, _SETTLING)
    # On condyles that flatten to one side, the fit can creep on to the flat and leave the tip behind.
    if _covered(best, end) < _COVERED < _COVERED_WELL < _covered(rough[0], end):
        best, support = rough
    # A sphere is a surface of revolution about any axis, so the fit may have wandered.
    if best.axis @ end.medial < _WANDERED and is_round(best, end):
        best, support = _refined(_first_guess(end, end.medial, width), end, _SETTLING, held=True)
    stopped = (np.abs(end.angles(best.axis)) > 0.99 * _MOST_TURN).any()
    irregular = not support or _covered(best, end) < (_COVERED_WELL if stopped else _COVERED)
    if irregular:
        best, support = _refined(
            _first_guess(end, end.medial, width, end.width / 3), end, np.full(_ROUNDS, 2), held=True
        )
    if not support:
        raise CondyleError("the convex end has no smooth, round surface that could be condyles")
    return best, bool(irregular)


def is_round(trochlea: Trochlea, end: End) -> bool:
    """Whether the face bulges from side to side as a ball does, as a knuckle may and condyles do not."""
    face = end.cloud.subset(end.face & (trochlea.misfits(end.cloud) < FITS))
    if len(face.points) < _KNOTS:
        return False
    heights, distances, _ = trochlea.polar(face.points)
    bend = np.polyfit(heights / trochlea.radius, distances / trochlea.radius, 2, w=np.sqrt(face.areas))[0]
    return bool(-2 * bend > _ROUND)


def _covered(trochlea: Trochlea, end: End) -> float:
    agreeing = end.cloud.piece_at(trochlea.misfits(end.cloud) < FITS, end.face + 1e-9)
    return float(np.average(agreeing, weights=end.cloud.areas * end.face))


def _first_guess(end: End, axis: Floats, width: float, widest: float = np.inf) -> Trochlea:
    radius, face = min(1 / end.curvature, widest), end.cloud.subset(end.face)
    votes = face.points - radius * unit(face.normals - np.outer(face.normals @ axis, axis))
    basis = np.array([end.outward, axis, np.cross(end.outward, axis)])
    centre = np.array([quantiles(values, face.areas, 0.5) for values in basis @ votes.T]) @ basis
    first = Trochlea(centre, axis, np.linspace(-width / 2, width / 2, _KNOTS), np.full(_KNOTS, radius), radius)
    return _with_profile(first, face, face.areas * (biweight(first.misfits(face) / 3) + 1e-9))


def _refined(trochlea: Trochlea, end: End, slacks: Floats, held: bool = False) -> tuple[Trochlea, float]:
    """Fitted by reweighted least squares to the surface at the end's face, and the area that agrees with it.

    A `held` axis shifts but does not turn.
    """
    cloud = end.cloud
    for slack in slacks:
        weights = biweight(trochlea.misfits(cloud) / slack) - _LEAST
        kept = cloud.piece_at(weights > 0, end.face + 1e-9)
        if kept.sum() < _KNOTS:
            return trochlea, 0.0
        part, weights, before = cloud.subset(kept), weights[kept] * cloud.areas[kept], trochlea
        centre, axis = _next_axis(trochlea, part, weights, _flanks(trochlea, cloud, part, weights), held)
        axis = end.turned(*np.clip(end.angles(axis), -_MOST_TURN, _MOST_TURN))
        # The centre stays level with the surface's middle, but is not let follow it on to a neighbouring trochlea.
        home, reach = (end.middle - centre) @ axis, 0.2 * end.width
        middle = np.clip(np.average((part.points - centre) @ axis, weights=weights), home - reach, home + reach)
        trochlea = _with_profile(replace(trochlea, centre=centre + middle * axis, axis=axis), part, weights)
        if slack > slacks[-1]:
            trochlea = _with_crown(trochlea, cloud, part.mean(weights / part.areas))
        if (
            slack == slacks[-1]
            and np.abs([axis - before.axis, (trochlea.centre - before.centre) / before.radius]).max() < _SETTLED
        ):
            break
    return trochlea, float(weights.sum())


def _with_crown(trochlea: Trochlea, cloud: Cloud, middle: Floats) -> Trochlea:
    """With the profile taken afresh from the strip across its middle, so that no condyle stays left out."""
    _, distances, outward = trochlea.polar(cloud.points)
    weights = biweight(np.linalg.norm(outward - trochlea.polar(middle[None])[2], axis=1)) * (
        1 - trochlea.flanking(cloud)
    )
    weights *= biweight(trochlea.skews(cloud) / 0.5) * biweight((distances / trochlea.radius - 1) / 0.7)
    weights *= cloud.areas * (dot(cloud.normals, outward) > 0)
    if (weights > 0).sum() < _KNOTS:
        return trochlea
    return replace(_with_profile(trochlea, cloud.subset(weights > 0), weights[weights > 0]), radius=trochlea.radius)


def _flanks(trochlea: Trochlea, cloud: Cloud, rim: Cloud, weights: Floats) -> Cloud:
    """The two sides of the trochlea whose surface is `rim`, with areas cut to how well each point agrees."""
    heights, distances, _ = trochlea.polar(cloud.points)
    low, high = quantiles(trochlea.polar(rim.points)[0], weights, (0.02, 0.98))
    beyond = np.maximum(np.maximum(low - heights, heights - high), 0) / trochlea.radius
    shares = trochlea.flanking(cloud) * biweight(trochlea.skews(cloud) / LEAN) * biweight(beyond / 0.6)
    shares *= np.interp(distances / trochlea.radius, (0.9, 1.1), (1, 0))
    return replace(cloud, areas=_FLANK_WEIGHT * shares * cloud.areas).subset(shares > 0)


def _smoother(trochlea: Trochlea, heights: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Matrices from the values at n heights to those of a smooth profile at its knots, and from those back."""
    places = np.clip(heights, trochlea.heights[0], trochlea.heights[-1])
    hats = np.maximum(1 - np.abs(places[:, None] - trochlea.heights) / (trochlea.heights[1] - trochlea.heights[0]), 0)
    second = np.diff(np.eye(_KNOTS), 2, axis=0)
    bending = weights.sum() / _KNOTS * (_STIFFNESS * second.T @ second + 1e-9 * np.eye(_KNOTS))
    return np.linalg.inv(hats.T * weights @ hats + bending) @ (hats.T * weights), hats


def _with_profile(trochlea: Trochlea, cloud: Cloud, weights: Floats) -> Trochlea:
    heights, distances, _ = trochlea.polar(cloud.points)
    radii, radius = _smoother(trochlea, heights, weights)[0] @ distances, float(np.average(distances, weights=weights))
    return replace(trochlea, radii=np.clip(radii, 0.1 * radius, 3 * radius), radius=radius)


def _next_axis(trochlea: Trochlea, cloud: Cloud, weights: Floats, flanks: Cloud, held: bool) -> tuple[Floats, Floats]:
    """A point and a direction, after one Gauss-Newton step in two shifts and two tilts of the axis.

    Distances alone let the axis tilt. So each normal must meet the axis too, and lean as others at its height do.
    """
    heights, distances, outward = trochlea.polar(cloud.points)
    plane, (to_knots, from_knots) = across(trochlea.axis), _smoother(trochlea, heights, weights)
    slopes, axial = np.interp(heights, trochlea.heights, trochlea.slopes), cloud.normals @ trochlea.axis
    bends, out = (
        np.interp(heights, trochlea.heights, np.gradient(to_knots @ axial, trochlea.heights)),
        outward @ plane.T,
    )
    # Each row holds how a residual falls with the four unknowns, and then the residual.
    off = np.c_[out, (heights + slopes * distances)[:, None] * out, distances]
    lean = np.c_[0 * out, (bends * distances)[:, None] * out - cloud.normals @ plane.T, axial]
    # What a change of profile would account for says nothing of the axis.
    off, lean = (rows - from_knots @ (to_knots @ rows) for rows in (off, lean))
    off /= (OFF * trochlea.radius * np.sqrt(1 + slopes**2))[:, None]
    rows = np.r_[off, lean / LEAN, _skew_rows(trochlea, cloud, plane), _skew_rows(trochlea, flanks, plane)]
    sums = rows.T * np.r_[np.tile(weights, 3), flanks.areas] @ rows
    # Over a short arc, a cone about a tilted axis fits as well as the true cylinder, so tapering has a small cost.
    taper = np.average(np.c_[0 * out, -cloud.normals @ plane.T, axial], axis=0, weights=weights) / LEAN
    sums += _TAPER_WEIGHT * weights.sum() * np.outer(taper, taper)
    free, step = 2 if held else 4, np.zeros(4)
    step[:free] = np.linalg.solve(sums[:free, :free] * (1 + 1e-3 * np.eye(free)), sums[:free, 4])
    return trochlea.centre + step[:2] @ plane, unit(trochlea.axis + step[2:] @ plane)


def _skew_rows(trochlea: Trochlea, cloud: Cloud, plane: Floats) -> Floats:
    heights, distances, outward = trochlea.polar(cloud.points)
    along = np.cross(trochlea.axis, outward)
    radial = dot(cloud.normals, outward) / np.maximum(distances, 0.3 * trochlea.radius)
    tilts, round_ = radial * heights - cloud.normals @ trochlea.axis, along @ plane.T
    return np.c_[radial[:, None] * round_, tilts[:, None] * round_, -dot(cloud.normals, along)] / LEAN
