"""A joint as the flat arrays that the kernels read."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints, dot
from ..._geometry.mesh import Mesh
from ..._geometry.solid import ON_SURFACE, Solid
from ..._geometry.topology import edges_of
from ..base import Pair
from ..field import Field, build_field
from ..grouping import balls, spatial_order
from ..ray_table import RayTable
from .chart import Chart, build_chart
from .culling import edges_by_leaf
from .float32_patch import Float32Patch, build_float32_patch
from .horizon import find_horizons
from .lanes import WIDTH
from .tree import STACK, Tree, aligned, build_tree

# As a share of the farthest coordinate: ten times what a box test loses to single precision.
_BOX_MARGIN = 2e-6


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
    """

    origins: Floats
    directions: Floats
    into_target: Floats
    faces: Floats
    normals: Floats
    tree: Tree
    edges: Floats
    size: float
    chart: Chart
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
    surface = aligned(faces), aligned(normals), tree, edges_by_leaf(triangles), patch.size, build_chart(patch)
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
