"""A joint as the flat arrays that the kernels read."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..._arrays import Floats, Ints, dot
from ..._geometry.mesh import Mesh
from ..._geometry.solid import ON_SURFACE, Solid
from ..._geometry.topology import edges_of
from ..base import Pair
from ..field import Field, build_field
from ..grouping import balls, spatial_order
from ..ray_table import RayTable
from .float32_patch import Float32Patch, build_float32_patch
from .horizon import find_horizons
from .lanes import WIDTH
from .tree import STACK, Tree, aligned, build_tree

# As a share of the farthest coordinate: ten times what a box test loses to single precision.
_BOX_MARGIN = 2e-6
_START_VOXELS = 600_000
# Points all over a face as corner weights, the centre last so that it wins a voxel that faces share.
_FACE_POINTS = np.array([*sorted({p for w in ((6, 3, 1), (8, 1, 1), (9, 9, 2)) for p in permutations(w)}), (1, 1, 1)])


class Body(NamedTuple):
    """A bone for collision tests. `balls` is (nodes, 8, 4), one for each box; `own` is 0 at the centre of a cap."""

    vertices: Floats
    faces: Ints
    own: Ints
    shell: Ints
    shell_points: Floats
    tree: Tree
    balls: Floats
    field: Field
    touch: float


class Side(NamedTuple):
    """One pair of patches: the (n, 3) rays of one, and the m faces of the other in its principal axes.

    faces: (m, 4, 4). For a point p, the first three rows · (p, 1) are the weights of the face's second and third
        corner and the height above it. The last row holds the face across from each corner, or -1, and the horizon.
    normals: (m, 3, 4), the first corner's normal, then the others' less that one.
    starts: for each voxel, a face near it.
    """

    origins: Floats
    directions: Floats
    into_target: Floats
    faces: Floats
    normals: Floats
    tree: Tree
    size: float
    starts: Field
    table: RayTable
    float32: Float32Patch


def lay_out_body(solid: Solid, voxels: int, reach: float) -> Body:
    """Lays a bone out. `reach` is the farthest from the origin that either bone may be tested."""
    order = spatial_order(solid.mesh.triangles.mean(axis=1))
    vertices, faces = np.array(solid.mesh.vertices), solid.mesh.faces[order]
    triangles = vertices[faces]
    tree, field = build_tree(triangles, _BOX_MARGIN * reach), build_field(solid, voxels)
    own = np.zeros(len(vertices), dtype=np.uint8)
    own[solid.mesh.faces[~solid.cap]] = 1
    shell, touch = solid.shell[order].astype(np.int32), ON_SURFACE * solid.mesh.size
    return Body(vertices, faces, own, shell, solid.shell_points, tree, _balls(triangles), field, touch)


def lay_out_side(pair: Pair, reach: float) -> Side:
    """Lays a pair out, with an empty table until pruning starts. No ray of a sweep is longer than `reach`."""
    patch, triangles = pair.target, pair.target.triangles
    tree = build_tree(triangles, _BOX_MARGIN * 2 * patch.size)
    faces, horizons = np.zeros((len(triangles), 4, 4)), np.empty(len(triangles))
    axes = np.concatenate([triangles[:, 1:] - triangles[:, :1], patch.face_normals[:, None]], axis=1)
    faces[:, :3, :3] = np.linalg.inv(axes).transpose(0, 2, 1)
    faces[:, :3, 3] = -dot(faces[:, :3, :3], triangles[:, :1])
    find_horizons(triangles, faces, tree, _balls(triangles), np.zeros(STACK, dtype=np.int32), horizons)
    faces[:, 3] = np.c_[_neighbours(patch), horizons]
    normals = np.pad(patch.vertex_normals, ((0, 0), (0, 1)))[patch.faces]
    normals[:, 1:] -= normals[:, :1]
    table = RayTable(np.zeros((0,) * 5, dtype=np.uint8), np.zeros((0,) * 4), np.zeros((0,) * 3, dtype=np.int64))
    surface = aligned(faces), aligned(normals), tree, patch.size, _nearest_faces(patch)
    return Side(
        pair.origins, pair.directions, pair.into_target, *surface, table, build_float32_patch(faces, normals, reach)
    )


def _balls(triangles: Floats) -> Floats:
    levels: list[Floats] = []
    while not levels or len(levels[0]) > 1:
        around = balls(triangles, WIDTH ** len(levels))
        levels.insert(0, np.r_[around, np.full((-len(around) % WIDTH, 4), -1.0)].reshape(-1, WIDTH, 4))
    return np.concatenate(levels)


def _neighbours(patch: Mesh) -> Ints:
    across, twins = np.full(patch.faces.size, -1), edges_of(patch).twins()
    across[twins] = twins[:, ::-1] // 3
    return np.roll(across.reshape(-1, 3), -1, axis=1)


def _nearest_faces(patch: Mesh) -> Field:
    """For each voxel, a face near it. It only suggests where a walk starts, so it need not be the nearest."""
    extent = np.ptp(patch.vertices, axis=0)
    side = max(np.sqrt(np.median(patch.areas)) / 2, (np.prod(extent + extent.max() / 100) / _START_VOXELS) ** (1 / 3))
    low, shape = patch.vertices.min(axis=0), (extent / side).astype(int) + 1
    points = np.einsum("kc,fcx->kfx", _FACE_POINTS / _FACE_POINTS.sum(axis=1, keepdims=True), patch.triangles)
    cells = np.minimum(((points - low) / side).astype(int).reshape(-1, 3), shape - 1)
    faces = np.full(shape, -1, dtype=np.int32)
    faces[tuple(cells.T)] = np.tile(np.arange(len(patch.faces)), len(_FACE_POINTS))
    nearest = ndimage.distance_transform_edt(faces < 0, return_distances=False, return_indices=True)
    return Field(faces[tuple(nearest)], low, float(1 / side))
