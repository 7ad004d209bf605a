"""A bone's signed distance on a grid of points, which wrapped ligaments slide over."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..._arrays import Flags, Floats, Ints
from ..._geometry.mesh import Mesh
from ..._geometry.proximity import closest_points
from ..._geometry.solid import Solid

_POINTS = 600_000
# Cells of grid on every side of the bone.
_BORDER = 2.5
# In cells, so that no column of the grid runs through an edge of a regular mesh.
_NUDGE = np.array([1.37e-7, 2.11e-7])
_PAIRS_AT_ONCE = 1_000_000

_known: "WeakKeyDictionary[Solid, Distances]" = WeakKeyDictionary()


class Distances(NamedTuple):
    """A grid whose point (i, j, k) lies at low + side · (i, j, k). `values` are flat, in cells, and negative inside."""

    values: Any
    shape: tuple[int, int, int]
    low: tuple[float, float, float]
    side: float


def no_distances() -> Distances:
    return Distances(np.zeros(0), (0, 0, 0), (0.0, 0.0, 0.0), 1.0)


def distances_of(solid: Solid) -> Distances:
    """The grid is centred on the bone and sized by it, so a mirrored or scaled bone has a mirrored or scaled one."""
    if solid not in _known:
        vertices = solid.mesh.vertices
        extent = np.ptp(vertices, axis=0)
        side = float(np.prod(np.maximum(extent, extent.max() / 50)) / _POINTS) ** (1 / 3)
        nx, ny, nz = shape = np.ceil(extent / side + 2 * _BORDER + 1).astype(int).tolist()
        x, y, z = low = (vertices.min(axis=0) + extent / 2 - side * (np.array(shape) - 1) / 2).tolist()
        mesh = Mesh((vertices - low) / side, solid.mesh.faces)
        inside = _inside(mesh.triangles, solid.shell, (nx, ny, nz))
        values = np.where(inside, -1.0, 1.0) * _unsigned(mesh, inside)
        _known[solid] = Distances(values.ravel(), (nx, ny, nz), (x, y, z), side)
    return _known[solid]


def _inside(triangles: Floats, shell: Ints, shape: tuple[int, int, int]) -> Flags:
    """Along each column of the grid, a shell's crossings lead in and out by turns."""
    flat = triangles[:, :, :2] - _NUDGE
    first = np.ceil(flat.min(axis=1)).astype(int)
    spans = np.floor(flat.max(axis=1)).astype(int) - first + 1
    counts, found = spans.prod(axis=1), []
    for faces in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1):
        face = faces.repeat(counts[faces])
        place = np.arange(len(face)) - (np.cumsum(counts[faces]) - counts[faces]).repeat(counts[faces])
        columns = first[face] + np.stack(np.divmod(place, spans[face, 1]), axis=1)
        x, y = np.moveaxis(flat[face] - columns[:, None], 2, 0)
        weights = np.roll(x, -1, 1) * np.roll(y, -2, 1) - np.roll(y, -1, 1) * np.roll(x, -2, 1)
        met = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
        heights = (weights[met] * triangles[face[met], :, 2]).sum(axis=1) / weights[met].sum(axis=1)
        found.append((columns[met] @ [shape[1], 1], shell[face[met]], heights))
    column, own, heights = (np.concatenate(each) for each in zip(*found, strict=True))
    order = np.lexsort((heights, own, column))
    key = (column * (int(shell.max()) + 1) + own)[order]
    leaving = (np.arange(len(key)) - np.searchsorted(key, key)) % 2
    changes = np.zeros((shape[0] * shape[1], shape[2]), dtype=np.int32)
    np.add.at(changes, (column[order], np.ceil(heights[order]).astype(int)), 1 - 2 * leaving)
    return changes.cumsum(axis=1).reshape(shape) > 0


def _unsigned(mesh: Mesh, inside: Flags) -> Floats:
    """Points beside the surface get their distance to it, and the rest that to the foot of the nearest such point.

    So where bones of one segment overlap, the surfaces within them do not count.
    """
    beside = ndimage.maximum_filter(inside, size=3) & ~ndimage.minimum_filter(inside, size=3)
    if not beside.any():
        return np.ones(inside.shape)
    points, (samples, faces) = np.argwhere(beside).astype(float), _samples(mesh.triangles)
    near = faces[cKDTree(samples, balanced_tree=False).query(points, k=2)[1]]
    first, second = (closest_points(mesh.vertices[mesh.faces[face]], points) for face in near.T)
    nearer = ((first - points) ** 2).sum(axis=1) <= ((second - points) ** 2).sum(axis=1)
    feet, number = np.where(nearer[:, None], first, second), np.cumsum(beside).reshape(beside.shape) - 1
    own = number[tuple(ndimage.distance_transform_edt(~beside, return_distances=False, return_indices=True))]
    return np.sqrt(sum((feet[:, axis][own] - at) ** 2 for axis, at in enumerate(np.indices(own.shape, sparse=True))))


def _samples(triangles: Floats) -> tuple[Floats, Ints]:
    """Points less than a cell apart all over the triangles, and the triangle of each."""
    sides = np.linalg.norm(np.roll(triangles, -1, axis=1) - triangles, axis=2)
    # Rows run from the corner opposite the shortest side, so that a long thin face takes few.
    face, shortest = np.arange(len(triangles)), sides.argmin(axis=1)
    a, b, tip = (triangles[face, (shortest + k) % 3] for k in range(3))
    rows, across = np.ceil(sides.max(axis=1) + 1e-9).astype(int), np.ceil(sides.min(axis=1) + 1e-9).astype(int)
    face = face.repeat(rows * across)
    place = np.arange(len(face)) - np.searchsorted(face, face)
    u, v = (
        ((part + 0.5) / n[face])[:, None]
        for part, n in zip(np.divmod(place, across[face]), (rows, across), strict=True)
    )
    return tip[face] * u + (a[face] * v + b[face] * (1 - v)) * (1 - u), face
