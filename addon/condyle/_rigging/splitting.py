"""Splits a trochlea at its groove, or a pair of cotyles at their ridge."""

import warnings
from collections.abc import Mapping

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize

from .._arrays import Flags, Floats, Ints, dot, unit
from .._errors import CondyleError, CondyleWarning, warn
from .._geometry.fits import across, fit_cylinder, hemisphere, principal_axes
from .._geometry.mesh import Mesh, joined
from .._geometry.topology import components, edges_of, flipped, winding
from .._geometry.welding import checked_faces, welding_of
from .._joints.joint import TWO_PATCHES

# Neither half may have less than this share of the area, and a groove counts for less the nearer it is to that.
_LEAST_SHARE, _OFF_CENTRE = 0.25, 0.15
# A piece of a selection with this share of the area is a half already.
_OWN_PIECE = 0.15
_BINS = 64
# The groove is looked for at this share of the patch's width.
_BLUR = 0.07
# Normals that turn by less than this (in radians, over the whole width at the groove's rate) show no groove.
_FAINT = 0.15
_SEARCH_FACES, _PAIRED = 4000, 220
# A ridge counts for less as it turns from the axis of flexion, over about this tangent.
_TILT = 0.2
# A surface whose mean normal is shorter than this wraps far enough round its axis to show it.
_WRAPS = 0.8
# An axis is looked for within this angle of the one that the dorsal direction gives.
_NEAR = np.cos(np.radians(20))
# A direction within this sine of the bone's own says nothing of what lies across it.
_ALONG = 0.3


def split_patch(
    mesh: Mesh, faces: Ints, *, dorsal: Floats | None = None, mate: Mapping[str, Mesh] | None = None
) -> tuple[Ints, Ints]:
    """The faces in two halves, the larger first. Faces that are in two pieces already stay so.

    The clues are those of `split_plane`.
    """
    faces = _chosen(mesh, faces)
    if (first := _first_of_two_pieces(mesh.subset(faces))) is not None:
        return _halves(mesh, faces, first)
    return split_at(mesh, faces, *split_plane(mesh, faces, dorsal=dorsal, mate=mate))


def own_half(mesh: Mesh, faces: Ints, face: int) -> Ints:
    """Of a surface that spans a groove or a ridge, the half nearer to a face. Any other surface is left whole."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", CondyleWarning)
            halves = split_patch(mesh, faces)
    except (CondyleError, CondyleWarning):
        return faces
    middles = mesh.triangles.mean(axis=1)
    return min(halves, key=lambda half: np.linalg.norm(middles[half] - middles[face], axis=1).min())


def split_at(mesh: Mesh, faces: Ints, point: Floats, normal: Floats) -> tuple[Ints, Ints]:
    """The faces on each side of a plane, the larger half first."""
    faces = _chosen(mesh, faces)
    first = (mesh.subset(faces).triangles.mean(axis=1) - point) @ np.asarray(normal, dtype=float) > 0
    if first.all() or not first.any():
        raise CondyleError("cannot split this patch there: all of it lies on one side of the line")
    return _halves(mesh, faces, first)


def split_plane(
    mesh: Mesh, faces: Ints, *, dorsal: Floats | None = None, mate: Mapping[str, Mesh] | None = None
) -> tuple[Floats, Floats]:
    """A point near the middle of the patch and a unit normal, for the plane of its groove or ridge.

    Shallow cotyles may not show their axis of flexion. The `dorsal` direction does, and so do the medial and lateral
    patches of a `mate` that lies articulated, in this mesh's coordinates.
    """
    given = mesh.subset(_chosen(mesh, faces))
    if (first := _first_of_two_pieces(given)) is not None:
        return plane_between(given.subset(first), given.subset(~first))
    patch = welding_of(given).mesh
    patch = flipped(patch, winding(patch, edges_of(patch))[1])
    middle, mated = patch.centroid, _mates_plane(patch, mate)
    axes: Floats = hemisphere(400) @ principal_axes(patch)[1]
    if mated is not None:
        axes = mated[1][None]
    elif dorsal is not None:
        side = np.cross(unit(np.asarray(dorsal, dtype=float)), unit(middle - mesh.centroid))
        if np.linalg.norm(side) > _ALONG:
            axes = np.r_[[unit(side)], axes[np.abs(axes @ unit(side)) > _NEAR]]
    axis, sign = _axis_of_flexion(patch, axes)
    # Seen from behind, cotyles with a ridge are condyles with a groove.
    few = slice(None, None, len(patch.faces) // _SEARCH_FACES + 1)
    surface = patch.triangles.mean(axis=1)[few], sign * patch.face_normals[few], patch.areas[few]
    wraps = np.linalg.norm(patch.areas @ patch.face_normals) < _WRAPS * patch.areas.sum()
    if wraps or mated is None:
        axis = _along_ridge(surface, fit_cylinder(patch, axis).axis if wraps else axis)
    heights = surface[0] @ axis
    depth, level = _groove(*surface, axis, np.ptp(heights))
    if depth < _FAINT:
        level = float(np.mean([(patch.vertices @ axis).min(), (patch.vertices @ axis).max()]))
        warn("this patch has no groove or ridge, so it was split half way across", 3)
    return middle + (level - middle @ axis) * axis, axis


def plane_between(first: Mesh, second: Mesh) -> tuple[Floats, Floats]:
    """A point between two patches, and the unit normal of the plane that parts them best, towards the first."""
    points = np.concatenate([half.triangles.mean(axis=1) for half in (first, second)])
    signs, weights = np.repeat([1.0, -1.0], [len(first.faces), len(second.faces)]), np.r_[first.areas, second.areas]
    middle, size = np.average(points, axis=0, weights=weights), joined(first, second).size
    rows = np.c_[(points - middle) / size, np.ones(len(points))] * signs[:, None]
    plane = np.r_[unit(first.centroid - second.centroid), 0]

    def loss(plane: Floats) -> tuple[float, Floats]:
        """A soft margin, which only the faces near the line feel."""
        short = np.maximum(1 - rows @ plane, 0) * weights / weights.sum()
        slope = plane * [1, 1, 1, 0]
        return float(short @ (1 - rows @ plane) + 2e-6 * slope @ slope), -2 * short @ rows + 4e-6 * slope

    plane = minimize(loss, 10 * plane, jac=True, method="BFGS", options={"gtol": 1e-8}).x
    return middle - size * plane[3] * plane[:3] / (plane[:3] @ plane[:3]), unit(plane[:3])


def _chosen(mesh: Mesh, faces: Ints) -> Ints:
    faces = np.unique(checked_faces(mesh, faces))
    if len(faces) < 8:
        raise CondyleError(f"cannot split a patch of {len(faces)} faces; choose the whole articular surface")
    return faces


def _halves(mesh: Mesh, faces: Ints, first: Flags) -> tuple[Ints, Ints]:
    areas = mesh.subset(faces).areas
    first = first ^ (areas[first].sum() < areas[~first].sum())
    return faces[first], faces[~first]


def _first_of_two_pieces(given: Mesh) -> Flags | None:
    """The faces of one of two large pieces, with the scraps that are nearer to it; None unless there are two."""
    welding = welding_of(given)
    patch = welding.mesh
    piece = components(len(patch.faces), edges_of(patch).twins() // 3)
    large = np.flatnonzero(np.bincount(piece, patch.areas) > _OWN_PIECE * patch.areas.sum())
    if len(large) != 2:
        return None
    middles, own = given.triangles.mean(axis=1), np.r_[piece, -1][welding.face_of]
    a, b = (np.linalg.norm(middles - patch.subset(piece == each).centroid, axis=1) for each in large)
    return np.where(np.isin(own, large), own == large[0], a < b)


def _mates_plane(patch: Mesh, mate: Mapping[str, Mesh] | None) -> tuple[Floats, Floats] | None:
    if not mate or set(mate) != set(TWO_PATCHES) or not all(half.areas.sum() > 0 for half in mate.values()):
        return None
    near = np.linalg.norm(joined(*mate.values()).centroid - patch.centroid) < 0.75 * patch.size
    return plane_between(mate["medial"], mate["lateral"]) if near else None


def _axis_of_flexion(patch: Mesh, axes: Floats) -> tuple[Floats, float]:
    """The one of (n, 3) axes about which the surface curves most steadily, and 1 if it is convex about it, else -1.

    The surface as a whole does not say: a tall ridge makes cotyles bulge.
    """
    shares = (np.arange(_PAIRED) + 0.5) / _PAIRED
    faces = np.unique(np.searchsorted(np.cumsum(patch.areas) / patch.areas.sum(), shares))
    points, normals = patch.triangles[faces].mean(axis=1), patch.face_normals[faces]
    a, b = np.triu_indices(len(faces), 1)
    steps = (points[a] - points[b]) / patch.size
    apart = np.flatnonzero((dot(steps, steps) > 0.1**2) & (dot(steps, steps) < 0.5**2))
    steps, bends = steps[apart], (dot(normals[a] - normals[b], steps) / np.maximum(dot(steps, steps), 1e-12))[apart]
    weights = np.maximum(1 - (axes @ unit(steps).T / 0.35) ** 2, 0) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    mean = weights @ bends
    steady = np.abs(mean) - 0.5 * np.sqrt(np.maximum(weights @ bends**2 - mean**2, 0))
    # An axis lies across the surface, not through it, and more often the long way than the short.
    through = np.abs(axes @ normals.T).mean(axis=1)
    widths = np.std(points @ axes.T, axis=0)
    oblique = np.maximum(through - through.min() - 0.25, 0)
    best = int((steady - 4 * oblique + 2 * np.log(widths / widths.max() + 1e-9)).argmax())
    return axes[best], float(np.copysign(1, mean[best]))


def _along_ridge(surface: tuple[Floats, Floats, Floats], start: Floats) -> Floats:
    """The normal, near the first, of the plane across which the surface's normals close in fastest."""
    # The width is held, since a tilt that widens the patch would seem to deepen its groove.
    plane, width = across(start), np.ptp(surface[0] @ start)
    if _groove(*surface, start, width)[0] < _FAINT:
        return start

    def cost(tilt: Floats) -> float:
        depth = _groove(*surface, unit(start + tilt @ plane), width)[0]
        return -depth * float(np.exp(-(tilt @ tilt) / (2 * _TILT**2)))

    options = {"initial_simplex": [[0, 0], [0.1, 0], [0, 0.1]], "xatol": 2e-3, "fatol": np.inf}
    return unit(start + minimize(cost, [0, 0], method="Nelder-Mead", options=options).x @ plane)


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
    # Only a true peak can be a groove: the slope up to one that lies too far out is not.
    padded = np.pad(closing, 1, constant_values=np.inf)
    peaks = (closing >= padded[:-2]) & (closing >= padded[2:]) & (np.abs(share - 0.5) <= 0.5 - _LEAST_SHARE)
    weighed = peaks * closing * np.exp(-(((share - 0.5) / _OFF_CENTRE) ** 2) / 2)
    best = int(weighed.argmax())
    # Between bins, by the parabola through the best three.
    before, here, after = np.pad(closing, 1, mode="edge")[best : best + 3]
    shift = (before - after) / min(2 * (before - 2 * here + after), -1e-12)
    return float(weighed[best]), low + width * (best + 0.5 + shift) / _BINS
