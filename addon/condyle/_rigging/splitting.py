"""Splits a trochlea at its groove, or a pair of cotyles at their ridge."""

import warnings
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize

from .._arrays import Flags, Floats, Ints, unit
from .._errors import CondyleError, CondyleWarning
from .._geometry.fits import across, fit_cylinder, hemisphere, principal_axes
from .._geometry.mesh import Mesh
from .._geometry.topology import components, edges_of, flipped
from .._geometry.welding import checked_faces, facing_inward, welding_of

# Neither half may have less than this share of the area.
_LEAST_SHARE = 0.25
# A piece of a selection with this share of the area is a half already.
_OWN_PIECE = 0.15
_BINS = 64
# The groove is looked for at this share of the patch's width.
_BLUR = 0.07
# Normals that turn by less than this (in radians, over the whole width at the groove's rate) show no groove.
_FAINT = 0.15
_SEARCH_FACES = 4000


def split_patch(mesh: Mesh, faces: Ints) -> tuple[Ints, Ints]:
    """The faces in two halves, the larger first. Faces that are in two pieces already stay so."""
    faces = np.unique(checked_faces(mesh, faces))
    if len(faces) < 8:
        raise CondyleError(f"cannot split a patch of {len(faces)} faces; choose the whole articular surface")
    given = mesh.subset(faces)
    welding = welding_of(given)
    patch = welding.mesh
    piece = components(len(patch.faces), edges_of(patch).twins() // 3)
    large = np.flatnonzero(np.bincount(piece, patch.areas) > _OWN_PIECE * patch.areas.sum())
    middles = given.triangles.mean(axis=1)
    if len(large) == 2:
        a, b = (np.linalg.norm(middles - patch.subset(piece == each).centroid, axis=1) for each in large)
        own = np.r_[piece, -1][welding.face_of]
        first = np.where(np.isin(own, large), own == large[0], a < b)
    else:
        # Seen from behind, cotyles with a ridge are condyles with a groove.
        first = _beyond_groove(flipped(patch, facing_inward(patch)), middles)
    if first.all() or not first.any():
        raise CondyleError("cannot split this patch: it has no two sides")
    first ^= given.areas[first].sum() < given.areas[~first].sum()
    return faces[first], faces[~first]


def _beyond_groove(patch: Mesh, points: Floats) -> Flags:
    """Which of (n, 3) points lie on one side of the plane across which a convex patch is most concave."""
    few = slice(None, None, len(patch.faces) // _SEARCH_FACES + 1)
    middles = patch.triangles.mean(axis=1)[few]
    groove = partial(_groove, middles, patch.face_normals[few], patch.areas[few])
    start = max(hemisphere(150) @ principal_axes(patch)[1], key=lambda axis: groove(axis, np.ptp(middles @ axis))[0])
    # From here the width is held, since a tilt that widens the patch would seem to deepen its groove.
    plane, width = across(start), np.ptp(middles @ start)
    options = {"initial_simplex": [[0, 0], [0.1, 0], [0, 0.1]], "xatol": 2e-3, "fatol": np.inf}
    tilt = minimize(lambda x: -groove(unit(start + x @ plane), width)[0], [0, 0], method="Nelder-Mead", options=options)
    axis = unit(start + tilt.x @ plane)
    depth, level = groove(axis, width)
    if depth > _FAINT:
        return points @ axis > level
    cylinder = fit_cylinder(patch)
    warnings.warn("this patch has no groove or ridge, so it was split half way across", CondyleWarning, stacklevel=3)
    return (points - cylinder.centre) @ cylinder.axis > 0


def _groove(middles: Floats, normals: Floats, areas: Floats, axis: Floats, width: float) -> tuple[float, float]:
    """How fast normals close in on the best plane across `axis`, and that plane's level."""
    heights, leans = middles @ axis, normals @ axis
    low = heights.min()
    if not width > 0:
        return 0.0, low
    z = (heights - low) / width
    bins = (z * _BINS).astype(int)
    sums = np.array([np.bincount(bins, areas * term, _BINS) for term in (1, z, z * z, leans, z * leans)])
    blurred = gaussian_filter1d(sums, _BLUR * _BINS, mode="constant")
    mean, square, lean, product = blurred[1:] / np.maximum(blurred[0], 1e-12 * sums[0].sum())
    # The slope of a local regression; the floor keeps one row of faces from making a steep one.
    closing = (mean * lean - product) / np.maximum(square - mean**2, (_BLUR / 2) ** 2)
    share = np.cumsum(sums[0]) / sums[0].sum()
    closing = np.where(np.abs(share - 0.5) <= 0.5 - _LEAST_SHARE, closing, -1e9)
    best = int(closing.argmax())
    # Between bins, by the parabola through the best three.
    before, here, after = np.pad(closing, 1, mode="edge")[best : best + 3]
    shift = (before - after) / min(2 * (before - 2 * here + after), -1e-12)
    return float(here), low + width * (best + 0.5 + shift) / _BINS
