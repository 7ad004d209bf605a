"""A triangle mesh that never changes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Flags, Floats, Ints, frozen, unit


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh of (n, 3) `vertices` and (m, 3) `faces`, which run counter-clockwise seen from outside."""

    vertices: Floats
    faces: Ints

    def __post_init__(self) -> None:
        object.__setattr__(self, "vertices", frozen(self.vertices).reshape(-1, 3))
        object.__setattr__(self, "faces", frozen(self.faces, np.int32).reshape(-1, 3))

    @property
    def triangles(self) -> Floats:
        """The (m, 3, 3) corners of the faces."""
        return self.vertices[self.faces]

    @cached_property
    def face_normals(self) -> Floats:
        return unit(self._crosses())

    @cached_property
    def areas(self) -> Floats:
        return np.linalg.norm(self._crosses(), axis=1) / 2

    @cached_property
    def vertex_normals(self) -> Floats:
        """The unweighted mean of the unit normals around each vertex. Blender's own are weighted by angle."""
        corners, count = self.faces.ravel(), len(self.vertices)
        return unit(np.stack([np.bincount(corners, n.repeat(3), count) for n in self.face_normals.T], axis=1))

    @property
    def centroid(self) -> Floats:
        """The centre of the surface, by area."""
        return np.average(self.triangles.mean(axis=1), axis=0, weights=self.areas)

    @cached_property
    def size(self) -> float:
        """Twice the distance from the vertices' mean to the farthest one: a length that ignores orientation."""
        return 2 * float(np.linalg.norm(self.vertices - self.vertices.mean(axis=0), axis=1).max())

    @cached_property
    def digest(self) -> bytes:
        """Names the set of triangles in single precision, as Blender holds them, whatever their order or winding."""
        bits = (self.vertices.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
        vertex_keys = _mix(_mix(_mix(bits[:, 0]) + bits[:, 1]) + bits[:, 2])
        return hashlib.sha256(np.unique(vertex_keys[self.faces].sum(axis=1)).astype("<u8").tobytes()).digest()

    def transformed(self, matrix: Floats) -> "Mesh":
        """A copy moved by a 4×4 matrix. A mirror also reverses the winding, so that normals still point outward."""
        faces = self.faces if np.linalg.det(matrix[:3, :3]) > 0 else self.faces[:, ::-1]
        return Mesh(self.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces)

    def subset(self, faces: Ints | Flags) -> "Mesh":
        """The chosen faces, with only the vertices that they use."""
        chosen = self.faces[faces]
        used = np.zeros(len(self.vertices), dtype=bool)
        used[chosen] = True
        return Mesh(self.vertices[used], (np.cumsum(used) - 1)[chosen])

    def _crosses(self) -> Floats:
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        return np.cross(b - a, c - a)


def joined(*meshes: Mesh) -> Mesh:
    """All the meshes' faces as one mesh, not welded."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def _mix(keys: Ints) -> Ints:
    """Scatters 64-bit keys, so that a sum of them names the set that was summed."""
    for _ in range(3):
        keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return keys
