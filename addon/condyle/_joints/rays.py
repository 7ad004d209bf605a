"""Where a patch's rays start, and which way they go: from its vertices, or spread evenly by area.

Even rays are a Fibonacci lattice, carried on to the patch by a map that keeps areas. Ray i of n lies on the
cross-section that has (i + ½) / n of the area on one side, a golden share further along it than the ray before.
The map is exact, so it depends on the surface and not on how that is cut into faces.
"""

import numpy as np

from .._arrays import Floats, unit
from .._errors import CondyleError
from .._geometry.mesh import Mesh
from .._limits import MAX_RAYS

# What a new rig casts from each patch.
DEFAULT_RAYS = 500
_GOLDEN = (np.sqrt(5) - 1) / 2
# Directions in the bone's frame that settle what the patch's shape leaves open. They are oblique on purpose.
_LEANINGS = np.array([[0.31, 0.57, 0.76], [0.83, -0.52, 0.2]])
# A patch whose two largest variances differ by less than this share has no long axis.
_ROUND = 0.02
# As a share of the patch's size: the least that a face is taken to extend along the long axis.
_THINNEST = 1e-6


def check_ray_count(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= MAX_RAYS:
        raise CondyleError(f"rays must be a whole number from 1 to {MAX_RAYS:,}, not {count!r}")


def rays_of(patch: Mesh, count: int | None) -> tuple[Floats, Floats]:
    """Give the (n, 3) origins and unit directions of `count` even rays, or without a count those of the vertices."""
    if count is None:
        return patch.vertices, patch.vertex_normals
    along, across = (patch.vertices @ axis for axis in _axes(patch))
    corners = np.take_along_axis(patch.faces, along[patch.faces].argsort(axis=1), axis=1)
    low, middle, high = along[corners].T
    low, high = np.minimum(low, middle - _THINNEST * patch.size), np.maximum(high, middle + _THINNEST * patch.size)
    levels = _levels(low, middle, high, patch.areas, (np.arange(count) + 0.5) / count)
    # Centred, so that reversing both axes, as a mirror does, gives the same lattice.
    shares = (0.5 + _GOLDEN * (np.arange(count) - (count - 1) / 2)) % 1
    faces, weights = np.empty(count, dtype=int), np.empty((count, 3))
    for ray, (level, share) in enumerate(zip(levels, shares, strict=True)):
        cut = np.flatnonzero((low <= level) & (level <= high))
        ends, density = _section(level, low[cut], middle[cut], high[cut])
        places = (ends * across[corners[cut]]).sum(axis=2)
        order = places.sum(axis=0).argsort()
        totals = np.r_[0, np.cumsum((density * patch.areas[cut])[order])]
        rank = min(int(np.searchsorted(totals, share * totals[-1], side="right")), len(cut)) - 1
        part, face = (share * totals[-1] - totals[rank]) / (totals[rank + 1] - totals[rank] or 1), order[rank]
        start, stop = ends[places[:, face].argsort(), face]
        faces[ray], weights[ray] = cut[face], start + part * (stop - start)
    origins, normals = (
        np.einsum("nc,ncx->nx", weights, values[corners[faces]]) for values in (patch.vertices, patch.vertex_normals)
    )
    return origins, unit(normals)


def _axes(patch: Mesh) -> Floats:
    """The (2, 3) directions in which the surface spreads most, by its exact second moments."""
    corners = patch.triangles - patch.centroid
    points = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1).reshape(-1, 3)
    variances, axes = np.linalg.eigh((points * patch.areas.repeat(4)[:, None]).T @ points)
    long, short = axes[:, 2], axes[:, 1]
    if variances[1] > (1 - _ROUND) * variances[2]:
        leanings = _LEANINGS @ axes[:, 1:]
        long = unit(axes[:, 1:] @ leanings[np.linalg.norm(leanings, axis=1).argmax()])
        short = np.cross(axes[:, 0], long)
    return np.array([axis if axis @ _LEANINGS[0] > 0 else -axis for axis in (long, short)])


def _levels(low: Floats, middle: Floats, high: Floats, areas: Floats, shares: Floats) -> Floats:
    """The heights below which these shares of the area lie, given the heights of each face's corners.

    A face's area is spread over height as a tent, so the whole is piecewise linear and its integral can be inverted.
    """
    peak = 2 * areas / (high - low)
    rise, fall = peak / (middle - low), peak / (high - middle)
    order = np.r_[low, middle, high].argsort(kind="stable")
    knots = np.r_[low, middle, high][order]
    widths, slopes = np.diff(knots), np.cumsum(np.r_[rise, -rise - fall, fall][order])[:-1]
    density = np.maximum(np.r_[0, np.cumsum(slopes * widths)], 0)
    # Rounding must leave no area in a gap between two pieces of the patch.
    open_faces = np.cumsum(np.repeat([1, 0, -1], len(areas))[order])[:-1]
    below = np.r_[0, np.cumsum((open_faces > 0) * widths * (density[:-1] + density[1:]) / 2)]
    span = np.searchsorted(below, shares * below[-1]) - 1
    rest = shares * below[-1] - below[span]
    root = np.sqrt(np.maximum(density[span] ** 2 + 2 * slopes[span] * rest, 0))
    return np.minimum(knots[span] + 2 * rest / np.maximum(density[span] + root, np.finfo(float).tiny), knots[span + 1])


def _section(level: float, low: Floats, middle: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Where a level cuts m faces: (2, m, 3) corner weights of each cut's ends, and its share of its face by height."""
    whole = (level - low) / (high - low)
    up, down = np.minimum((level - low) / (middle - low), 1), np.minimum((high - level) / (high - middle), 1)
    ends = np.array([[1 - whole, 0 * whole, whole], [1 - up, up * down, 1 - down]]).transpose(0, 2, 1)
    return ends, up * down / (high - low)
