"""The surface on which a patch's rim can move: the bone round it, or a skirt laid on the bone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import cKDTree

from ..._arrays import Flags, Floats, dot, unit
from ..._geometry.mesh import Mesh
from ..._geometry.proximity import nearest
from ..._geometry.solid import Solid
from ..._geometry.topology import edges_of, slivers
from ..brushing import Brush

# A patch's face is the bone's own when their middles are within this share of the patch's typical edge.
_SAME_FACE = 1e-3
# In edges, past the furthest that a rim may move: smoothing holds the ground's border still.
_MARGIN = 4
_MOST_RINGS = 24
_EVENING_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Ground:
    """A mesh, and for each patch that lies on it the (m,) flags of its faces and their distances from its rim.

    A distance is negative inside, and infinite where the rim can never arrive. The border between two patches that
    meet is no rim.
    """

    mesh: Mesh
    faces: Mapping[str, Flags]
    distances: Mapping[str, Floats]


def edge_length(mesh: Mesh) -> float:
    """The median length of a mesh's edges."""
    return float(np.median(np.linalg.norm(np.subtract(*mesh.vertices[edges_of(mesh).ends.T]), axis=1)))


def grounds_of(solid: Solid, patches: Mapping[str, Mesh], reach: float) -> list[Ground]:
    """One ground for the patches that are faces of this bone, and one for each that is a mesh of its own."""
    middles = solid.mesh.triangles.mean(axis=1)
    tree, own, grounds = cKDTree(middles, balanced_tree=False), {}, []
    for name, patch in patches.items():
        apart, face = tree.query(patch.triangles.mean(axis=1), distance_upper_bound=_SAME_FACE * edge_length(patch))
        if np.isfinite(apart).all():
            own[name] = np.isin(np.arange(len(middles)), face)
        else:
            mesh = _skirted(patch, solid.mesh, reach)
            added = np.arange(len(mesh.faces)) >= len(patch.faces)
            away = {
                key: cKDTree(each.triangles.mean(axis=1)).query(mesh.triangles.mean(axis=1))[0]
                for key, each in patches.items()
            }
            nearest_here = away[name] <= np.min(list(away.values()), axis=0)
            grounds.append(_ground(mesh, {name: ~added}, added & nearest_here, reach))
    if own:
        corners = cKDTree(np.concatenate([patches[name].vertices for name in own]))
        limit = reach + _MARGIN * max(edge_length(patches[name]) for name in own)
        near = np.isfinite(corners.query(solid.mesh.vertices, distance_upper_bound=limit)[0])[solid.mesh.faces].any(1)
        faces = {name: flags[near] for name, flags in own.items()}
        grounds.append(_ground(solid.mesh.subset(near), faces, ~solid.cap[near], reach))
    return grounds


def _ground(mesh: Mesh, faces: Mapping[str, Flags], free: Flags, reach: float) -> Ground:
    """A face that is `free` and in no patch may join the nearest one."""
    brush, marked = Brush(mesh), np.any(list(faces.values()), axis=0)
    depth = brush.distances(~marked, reach)
    outside = {name: np.where(free & ~marked, brush.distances(flags, reach), np.inf) for name, flags in faces.items()}
    least = np.min(list(outside.values()), axis=0)
    distances = {
        name: np.where(flags, -depth, np.where(outside[name] <= least, outside[name], np.inf))
        for name, flags in faces.items()
    }
    return Ground(mesh, faces, distances)


def _skirted(patch: Mesh, bone: Mesh, reach: float) -> Mesh:
    """The patch's faces, then rings of faces of their size that follow the bone outward from its rim."""
    edges = edges_of(patch)
    face, corner = np.nonzero(edges.uses[edges.of_face] == 1)
    if not len(face):
        return patch
    rim, ends = np.unique([patch.faces[face, corner], patch.faces[face, (corner + 1) % 3]], return_inverse=True)
    start, end = ends.reshape(2, -1)
    a, b = np.r_[start, end, np.arange(len(rim))], np.r_[end, start, np.arange(len(rim))]
    along_rim = coo_array((1 / np.bincount(a)[a], (a, b))).tocsr()
    points, normals = patch.vertices[rim], patch.vertex_normals[rim]
    outward = np.zeros_like(points)
    for at in (start, end):
        np.add.at(outward, at, np.cross(points[end] - points[start], patch.face_normals[face]))
    step = max(edge_length(patch), reach / _MOST_RINGS)
    feet = nearest(bone, points, patch.size)[0]
    # A patch that was smoothed apart from its bone lies a little off it, and its skirt keeps that height.
    height, ring = dot(points - feet, normals)[:, None], rim
    vertices, faces = [patch.vertices], [patch.faces]
    for _ in range(int(reach / step) + 2):
        for _ in range(_EVENING_ROUNDS):
            outward = along_rim @ outward
        outward = unit(outward - dot(outward, normals)[:, None] * normals)
        moved, under = nearest(bone, feet + step * outward, patch.size + step)
        facing = bone.face_normals[under]
        normals = unit(along_rim @ (facing * np.copysign(1, dot(facing, normals))[:, None]))
        outward, feet = unit(moved - feet), moved
        new = sum(map(len, vertices)) + np.arange(len(rim))
        vertices.append(feet + height * normals)
        strip = np.r_[np.c_[ring[end], ring[start], new[start]], np.c_[ring[end], new[start], new[end]]]
        laid = Mesh(np.concatenate(vertices), strip)
        # Where the rim zigzags or is hollow, some faces fold over.
        faces.append(strip[(dot(laid.face_normals, normals[np.r_[start, end]]) > 0.3) & ~slivers(laid)])
        ring = new
    whole = Mesh(np.concatenate(vertices), np.concatenate(faces))
    return whole.subset(np.arange(len(whole.faces)))
