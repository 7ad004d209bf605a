"""Viability through BVHTree. Only the mobile triangles that can touch the fixed bone ever go into a new tree."""

from functools import cached_property

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._geometry.mesh import Mesh
from ..._geometry.solid import PROBE, Solid
from ..._geometry.topology import edges_of, flipped, winding
from ..base import surface_vertices
from ..field import INSIDE, UNSURE, Field, build_field, clearances, states
from ..grouping import balls, spatial_order
from .trees import BVHTree, scale_for, tree_of

# As a share of the patches' size: surfaces this close touch. Single precision resolves no less.
TOUCH = 2e-6
_FIXED_VOXELS, _MOBILE_VOXELS = 600_000, 60_000
_GROUP = 32
# The fixed bone's trees are built a part at a time, when first needed, so a huge scan's shaft costs nothing.
_PART = 1 << 15


class Collider:
    def __init__(self, fixed: Solid, mobile: Solid, centre: Floats, size: float, *, by_vertex: bool) -> None:
        """Trees are built about `centre`, where the bones meet, so that single precision is spent there."""
        self.field = build_field(fixed, _FIXED_VOXELS)
        self._fixed, self._mobile, self._by_vertex = fixed, mobile, by_vertex
        self._centre, self._scale, self._touch = centre, scale_for(size), TOUCH * size
        self._mobile_mesh, self._fixed_mesh = _in_spatial_order(mobile.mesh), _in_spatial_order(fixed.mesh)
        self._group_balls, self._face_balls = (balls(self._mobile_mesh.triangles, size) for size in (_GROUP, 1))
        corners, starts = self._fixed_mesh.triangles.reshape(-1, 3), np.arange(0, 3 * len(fixed.cap), 3 * _PART)
        self._part_boxes = np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)
        self._part_trees: dict[int, BVHTree] = {}

    def collides(self, placement: Floats) -> bool:
        if self._by_vertex:
            return self._holds_a_point(placement, *self._vertices, surface=False)
        near = self._near(placement)
        if (states(self.field, near.vertices) == INSIDE).any() or len(self._crossing(near)[0]):
            return True
        # Surfaces that do not cross are wholly inside or wholly outside each other, shell by shell.
        return self._holds_a_point(placement, self._fixed.shell_points, self._mobile.shell_points, surface=True)

    def crossing_triangles(self, placement: Floats) -> Floats:
        """(k, 3, 3) triangles of both bones that cross the other, in the fixed frame."""
        near = self._near(placement)
        mobile, fixed = (np.unique(faces) for faces in self._crossing(near))
        return np.r_[near.vertices[near.faces[mobile]], self._fixed_mesh.vertices[self._fixed_mesh.faces[fixed]]]

    @cached_property
    def _vertices(self) -> tuple[Floats, Floats]:
        return surface_vertices(self._fixed), surface_vertices(self._mobile)

    @cached_property
    def _mobile_field(self) -> Field:
        return build_field(self._mobile, _MOBILE_VOXELS)

    def _holds_a_point(self, placement: Floats, fixed: Floats, mobile: Floats, *, surface: bool) -> bool:
        turn, offset = placement[:3, :3], placement[:3, 3]
        return _holds(self._fixed, self.field, mobile @ turn.T + offset, surface) or _holds(
            self._mobile, self._mobile_field, (fixed - offset) @ turn, surface
        )

    def _near(self, placement: Floats) -> Mesh:
        """The mobile triangles, in the fixed frame, that the field cannot show to be clear of the fixed bone."""
        faces = (np.flatnonzero(self._unclear(self._group_balls, placement))[:, None] * _GROUP + range(_GROUP)).ravel()
        faces = faces[faces < len(self._face_balls)]
        return self._mobile_mesh.subset(faces[self._unclear(self._face_balls[faces], placement)]).transformed(placement)

    def _unclear(self, around: Floats, placement: Floats) -> Flags:
        return clearances(self.field, around[:, :3] @ placement[:3, :3].T + placement[:3, 3]) <= around[:, 3]

    def _crossing(self, near: Mesh) -> tuple[Ints, Ints]:
        """Pairs of faces: those of `near`, and those of the fixed bone."""
        found = [np.empty((0, 2), dtype=np.intp)]
        if len(near.faces):
            tree, (low, high) = self._tree_of(near.vertices, near.faces), self._part_boxes
            apart = (low > near.vertices.max(axis=0) + self._touch) | (high < near.vertices.min(axis=0) - self._touch)
            for part in np.flatnonzero(~apart.any(axis=1)).tolist():
                pairs = np.array(tree.overlap(self._part_tree(part)), dtype=np.intp).reshape(-1, 2)
                found.append(np.c_[pairs[:, 0], pairs[:, 1] // 2 + part * _PART])
        mobile, fixed = np.concatenate(found).T
        return mobile, fixed

    def _tree_of(self, vertices: Floats, faces: Ints) -> BVHTree:
        return tree_of((vertices - self._centre) * self._scale, faces)

    def _part_tree(self, part: int) -> BVHTree:
        """Holds each face twice, nudged in and out, since `overlap` misses faces that touch or share a plane."""
        if part not in self._part_trees:
            mesh = self._fixed_mesh.subset(np.arange(len(self._fixed.cap))[part * _PART :][:_PART])
            normals = flipped(mesh, winding(mesh, edges_of(mesh))[1]).vertex_normals
            nudge = self._touch * (normals + PROBE / 4)
            vertices = np.r_[mesh.vertices + nudge, mesh.vertices - nudge]
            faces = np.c_[mesh.faces, mesh.faces + len(mesh.vertices)].reshape(-1, 3)
            self._part_trees[part] = self._tree_of(vertices, faces)
        return self._part_trees[part]


def _in_spatial_order(mesh: Mesh) -> Mesh:
    return Mesh(mesh.vertices, mesh.faces[spatial_order(mesh.triangles.mean(axis=1))])


def _holds(solid: Solid, field: Field, points: Floats, surface: bool) -> bool:
    state = states(field, points)
    return bool((state == INSIDE).any() or solid.contains(points[state == UNSURE], surface=surface).any())
