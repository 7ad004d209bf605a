"""Voxels that say what is certain about a point and a bone: inside it, or outside and at least so far away."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .._arrays import Floats, Ints
from .._geometry.solid import Solid

INSIDE = -1
# The surface may pass through this voxel. Above it, a value v means outside by (v - 1) / STEPS_A_VOXEL voxels.
UNSURE = 0
STEPS_A_VOXEL = 3
# In voxels. Far more than single precision loses in a lookup, or than the distance that counts as touching.
_MARGIN = 0.01
# Voxels much finer than the faces settle little more.
_VOXELS_A_FACE = 100
_PIECES_AT_ONCE = 200_000


class Field(NamedTuple):
    """A grid of (nx, ny, nz) voxels, whose outermost are outside. A point p is in voxel (p - low) · per_length."""

    cells: Ints
    low: Floats
    per_length: float


def build_field(solid: Solid, most_voxels: int) -> Field:
    vertices, voxels = solid.mesh.vertices, min(most_voxels, _VOXELS_A_FACE * (len(solid.mesh.faces) + 200))
    extent = np.ptp(vertices, axis=0)
    side = float(np.prod(np.maximum(extent, extent.max() / 50)) / voxels) ** (1 / 3)
    low = vertices.min(axis=0) - 2.5 * side
    surface = np.zeros(np.ceil(extent / side).astype(int) + 5, dtype=bool)
    _mark(surface, (vertices - low) / side, solid.mesh.faces)
    # Between two voxels' boxes the distance is that between their centres, less one along each axis.
    distance = ndimage.distance_transform_edt(~ndimage.maximum_filter(surface, size=3))
    cells = (1 + np.minimum(distance * STEPS_A_VOXEL, 126)).astype(np.int8)
    # No surface runs through a connected region of unmarked voxels, so one point speaks for all of it.
    regions, count = ndimage.label(~surface)
    member = np.zeros(count + 1, dtype=np.int64)
    member[regions.ravel()] = np.arange(regions.size)
    centres = low + side * (np.stack(np.unravel_index(member, regions.shape), axis=1) + 0.5)
    cells[solid.contains(centres)[regions]] = INSIDE
    cells[surface] = UNSURE
    return Field(cells, low, 1 / side)


def states(field: Field, points: Floats) -> Ints:
    """The voxel's value at each of (..., 3) points."""
    position, (nx, ny, nz) = (points - field.low) * field.per_length, field.cells.shape
    cell = np.minimum(np.maximum(position, 0), (nx - 1, ny - 1, nz - 1)).astype(np.intp)
    return field.cells[cell[..., 0], cell[..., 1], cell[..., 2]]


def clearances(field: Field, points: Floats) -> Floats:
    """A length that each of (n, 3) points is certainly outside the bone by; 0 if it may not be outside."""
    position = (points - field.low) * field.per_length
    beyond = np.maximum(np.maximum(-position, position - field.cells.shape), 0)
    within = np.maximum(states(field, points) - 1, 0) / STEPS_A_VOXEL
    return np.sqrt(within**2 + (beyond**2).sum(axis=1)) / field.per_length


def _mark(surface: np.ndarray, vertices: Floats, faces: Ints) -> None:
    """Halves triangles until each is under a voxel across, when its box's corners name every voxel it can touch."""
    for start in range(0, len(faces), _PIECES_AT_ONCE):
        pending = [vertices[faces[start : start + _PIECES_AT_ONCE]].astype(np.float32)]
        while pending:
            pieces = pending.pop()
            a, b, c = pieces[:, 0], pieces[:, 1], pieces[:, 2]
            low, high = np.minimum(np.minimum(a, b), c) - _MARGIN, np.maximum(np.maximum(a, b), c) + _MARGIN
            small = (high - low < 1).all(axis=1)
            ends = low[small].astype(np.intp), high[small].astype(np.intp)
            for i, j, k in np.ndindex(2, 2, 2):
                surface[ends[i][:, 0], ends[j][:, 1], ends[k][:, 2]] = True
            halves = _halved(pieces[~small])
            pending += [halves[at : at + _PIECES_AT_ONCE] for at in range(0, len(halves), _PIECES_AT_ONCE)]


def _halved(triangles: Floats) -> Floats:
    longest = ((np.roll(triangles, -1, axis=1) - triangles) ** 2).sum(axis=2).argmax(axis=1)
    a, b, c = (triangles[np.arange(len(triangles)), (longest + k) % 3] for k in range(3))
    middle = (a + b) / 2
    return np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])
