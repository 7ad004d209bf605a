"""A flat chart of a patch, which suggests the face on which a ray's walk starts. No result depends on it.

Points are seen from a centre of the patch's curvature, by Lambert's equal-area projection. A grid of voxels would do
the same, but would not stay in the processor's cache.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..._arrays import Floats, Ints, dot, unit
from ..._geometry.mesh import Mesh
from .jit import inlined
from .lanes import Lanes, fused, gather, root
from .vectors import Vector
from .voxels import clamped

_CELLS_A_FACE, _MOST_CELLS = 8, 1 << 18
# Where the centre may lie below the patch, as shares of its size. A concave patch has it above.
_DEPTHS = np.array([0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1.2, 4])
# Points all over a face as corner weights, the centre last so that it wins a cell that faces share.
_FACE_POINTS = np.array([*sorted({p for w in ((6, 3, 1), (8, 1, 1), (9, 9, 2)) for p in permutations(w)}), (1, 1, 1)])


class Chart(NamedTuple):
    """`axes` has three rows that, times (p, 1), give a point p from the centre, the last along the line of sight.

    `faces` is (rows, columns). A projected coordinate times `per_length`, plus its own of `shifts`, is its cell.
    """

    faces: Ints
    axes: tuple[tuple[float, ...], ...]
    per_length: float
    shifts: tuple[float, ...]


def build_chart(patch: Mesh) -> Chart:
    axes = _view_of(patch)
    points = np.einsum("kc,fcx->kfx", _FACE_POINTS / _FACE_POINTS.sum(axis=1, keepdims=True), patch.triangles)
    seen = unit(points.reshape(-1, 3) @ axes[:, :3].T + axes[:, 3])
    flat = seen[:, :2] / np.sqrt(np.maximum(1 + seen[:, 2:], 1e-9))
    low, extent = flat.min(axis=0), np.ptp(flat, axis=0)
    side = np.sqrt(np.prod(extent + extent.max() / 100) / min(_CELLS_A_FACE * len(patch.faces), _MOST_CELLS))
    faces = np.full((extent / side).astype(int) + 1, -1, dtype=np.int32)
    faces[tuple(((flat - low) / side).astype(int).T)] = np.tile(np.arange(len(patch.faces)), len(_FACE_POINTS))
    nearest = ndimage.distance_transform_edt(faces < 0, return_distances=False, return_indices=True)
    return Chart(
        faces[tuple(nearest)], tuple(map(tuple, axes.tolist())), float(1 / side), tuple((-low / side).tolist())
    )


def _view_of(patch: Mesh) -> Floats:
    """The (3, 4) axes, at the centre from which the faces are seen most squarely."""
    middles, normals = patch.triangles.mean(axis=1), patch.face_normals
    middle = patch.areas @ middles / patch.areas.sum()
    # The first of these is along the mean normal, and they are at right angles even if that is zero.
    up, *across = np.linalg.svd((patch.areas @ normals)[None])[2]

    def squareness(depth: float) -> float:
        return abs(float(patch.areas @ dot(unit(middles - middle + depth * up), normals)))

    depth = max(np.r_[_DEPTHS, -_DEPTHS] * patch.size, key=squareness)
    axes = np.array([*across, np.sign(depth) * up])
    return np.c_[axes, axes @ (depth * up - middle)]


@inlined
def faces_near(chart: Chart, points: Vector) -> Lanes:
    x, y, z = height_over(chart.axes[0], points), height_over(chart.axes[1], points), height_over(chart.axes[2], points)
    squared = fused(x, x, fused(y, y, z * z))
    scale, (rows, columns) = chart.per_length / root(fused(root(squared), z, squared)), chart.faces.shape
    row, column = clamped(fused(x, scale, chart.shifts[0]), rows), clamped(fused(y, scale, chart.shifts[1]), columns)
    return gather(chart.faces, row * columns + column)


@inlined
def height_over(plane: tuple[Lanes, ...], point: Vector) -> Lanes:
    return fused(plane[0], point[0], fused(plane[1], point[1], fused(plane[2], point[2], plane[3])))
