"""Mends a patch by hand: a brush, and growing or shrinking by a distance along the surface."""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from .._arrays import Flags, Floats, Ints, dot
from .._errors import CondyleError
from .._geometry.mesh import Mesh
from .._geometry.proximity import closest_points
from .._geometry.topology import components, edges_of
from .._geometry.welding import checked_faces, welding_of

# A path along edges is at most about this many times as long as the shortest on the surface.
_ZIGZAG = 1.42
_NEAREST = 6


class Brush:
    """Make one for a mesh and keep it: each dab then takes time only for the faces near it.

    Faces are those of the mesh as given, which need not be welded.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._given, welding = mesh, welding_of(mesh)
        self._mesh, self._face_of = welding.mesh, welding.face_of
        self._middles = self._mesh.triangles.mean(axis=1)
        self._tree = cKDTree(self._middles, balanced_tree=False, compact_nodes=False)
        self._edges = edges_of(self._mesh)
        # The given faces, grouped by the welded face that each became.
        self._order = np.argsort(self._face_of, kind="stable")
        self._starts = np.searchsorted(self._face_of[self._order], np.arange(len(self._middles) + 1))

    def brushed(self, face: int, point: Floats, radius: float) -> Ints:
        """`face`, and the faces joined to it whose middles lie within `radius` of a point on it.

        So a brush does not reach across a gap, or through a thin wall.
        """
        seed = self._face_of[checked_faces(self._given, np.array([face]))[0]]
        if not (0 <= radius < math.inf and np.isfinite(point).all()):
            raise CondyleError(f"a brush needs a finite place and a radius of 0 or more, not {radius}")
        if seed < 0:
            return np.array([face])
        near = np.union1d(self._tree.query_ball_point(point, radius, return_sorted=False), [seed]).astype(np.int64)
        edges = self._edges.of_face[near].ravel()
        order = np.argsort(edges)
        links = np.c_[order[:-1], order[1:]][np.diff(edges[order]) == 0] // 3
        piece = components(len(near), links)
        return self._given_faces(near[piece == piece[np.searchsorted(near, seed)]])

    def resized(self, faces: Flags, distance: float) -> Flags:
        """The flagged faces with their rim moved out along the surface by a distance, or in by a negative one.

        A face joins or leaves when the rim passes its middle.
        """
        faces = np.asarray(faces, dtype=bool)
        if faces.shape != self._face_of.shape or not math.isfinite(distance):
            raise CondyleError("resizing a patch needs a flag for each face of the mesh, and a finite distance")
        inside = np.zeros(len(self._middles) + 1, dtype=bool)
        inside[self._face_of[faces]] = True
        moving = inside[:-1] if distance > 0 else ~inside[:-1]
        passed = np.r_[self._from_rim(moving, abs(distance)) < abs(distance), False][self._face_of]
        return np.where(passed, distance > 0, faces)

    def distances(self, faces: Flags, limit: float) -> Floats:
        """How far along the surface the middle of each other face is from the flagged ones; infinite past a limit."""
        inside = np.zeros(len(self._middles) + 1, dtype=bool)
        inside[self._face_of[faces]] = True
        return np.r_[self._from_rim(inside[:-1], limit), np.inf][self._face_of]

    def _given_faces(self, welded: Ints) -> Ints:
        starts, counts = self._starts[welded], self._starts[welded + 1] - self._starts[welded]
        return np.sort(self._order[np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)])

    def _from_rim(self, region: Flags, limit: float) -> Floats:
        """How far the middle of each face outside a region is from it along the surface; infinite well past a limit.

        A path along edges zigzags, so it is only used to find which point of the rim a face is reached from. The
        distance is the arc from there, which is taken as a circle's.
        """
        mesh, count = self._mesh, len(self._mesh.vertices)
        found = np.full(len(region), np.inf)
        rim = np.intersect1d(mesh.faces[region], mesh.faces[~region])
        if not len(rim):
            return found
        ends = self._edges.ends
        lengths = np.linalg.norm(np.subtract(*mesh.vertices[ends.T]), axis=1)
        graph = coo_array((lengths, tuple(ends.T.astype(np.int32))), shape=(count, count)).tocsr()
        walked = dijkstra(graph, directed=False, indices=rim, min_only=True, limit=_ZIGZAG * limit)
        reached = np.flatnonzero(~region & np.isfinite(walked)[mesh.faces].any(axis=1))
        middles, border = self._middles[reached], np.flatnonzero(region & np.isin(mesh.faces, rim).any(axis=1))
        near = border[cKDTree(self._middles[border]).query(middles, list(range(1, min(len(border), _NEAREST) + 1)))[1]]
        feet = closest_points(mesh.vertices[mesh.faces[near.ravel()]], middles.repeat(near.shape[1], axis=0))
        chords = np.linalg.norm(feet.reshape(*near.shape, 3) - middles[:, None], axis=2)
        source = near[np.arange(len(near)), chords.argmin(axis=1)]
        # The size of the cosine, since a scan's faces may be wound either way.
        turn = np.arccos(np.minimum(np.abs(dot(mesh.face_normals[source], mesh.face_normals[reached])), 1))
        corners = mesh.faces[reached]
        path = (walked[corners] + np.linalg.norm(mesh.vertices[corners] - middles[:, None], axis=2)).min(axis=1)
        # Across a gap or through a wall the chord is far too short, and the path shows that.
        slack = np.sqrt(mesh.areas[reached])
        found[reached] = np.maximum(chords.min(axis=1) / np.sinc(turn / (2 * np.pi)), path / _ZIGZAG - slack)
        return found


def brushed(mesh: Mesh, face: int, point: Floats, radius: float) -> Ints:
    """One dab of a `Brush`. To drag one, keep the `Brush`."""
    return Brush(mesh).brushed(face, point, radius)


def resized(mesh: Mesh, faces: Flags, distance: float) -> Flags:
    """As `Brush.resized`."""
    return Brush(mesh).resized(faces, distance)
