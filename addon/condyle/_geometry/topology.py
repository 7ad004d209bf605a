"""How a mesh's faces hang together: welding, edges, connected pieces and winding."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from .._arrays import Flags, Ints
from .mesh import Mesh

# Vertices on open edges are one vertex when nearer than this share of the median edge.
SEAM_TOLERANCE = 1e-3
# A face lower than this share of its longest edge has a normal made of rounding error.
SLIVER_HEIGHT = 1e-4


@dataclass(frozen=True)
class Edges:
    """A mesh's edges. `ends` is (e, 2), lower index first; `uses` counts each edge's faces; `of_face` is (m, 3).

    Edge k of a face runs from its corner k to the next.
    """

    ends: Ints
    uses: Ints
    of_face: Ints

    def twins(self) -> Ints:
        """(n, 2): for each edge with exactly two faces, its two indices in `of_face.ravel()`."""
        edge = self.of_face.ravel()
        indices = np.flatnonzero(self.uses[edge] == 2)
        return indices[np.argsort(edge[indices], kind="stable")].reshape(-1, 2)


def edges_of(mesh: Mesh) -> Edges:
    start, end = mesh.faces.astype(np.int64), np.roll(mesh.faces, -1, axis=1).astype(np.int64)
    count = max(len(mesh.vertices), 1)
    keys = np.minimum(start, end) * count + np.maximum(start, end)
    keys, of_face, uses = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    return Edges(np.stack(np.divmod(keys, count), axis=1), uses, of_face.reshape(-1, 3))


def components(count: int, links: Ints) -> Ints:
    """A label from 0 up for each of `count` nodes, equal where the (n, 2) links connect them."""
    graph = coo_array((np.ones(len(links), dtype=bool), (links[:, 0], links[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def welded(mesh: Mesh) -> Mesh:
    """Coincident vertices merged; doubled and collapsed faces and loose vertices dropped.

    Vertices and faces come out sorted, so the order in the file cannot reach a result.
    """
    order = np.lexsort(mesh.vertices.T)
    first = _starts_of_runs(mesh.vertices[order])
    renumber = np.empty(len(order), dtype=np.int64)
    renumber[order] = np.cumsum(first) - 1
    return _closed_seams(_distinct_faces(Mesh(mesh.vertices[order][first], renumber[mesh.faces])))


def stitched(mesh: Mesh) -> Mesh:
    """An open mesh with the vertices merged that only rounding keeps apart, as at the poles of a NURBS sphere."""
    if not len(mesh.faces) or not np.isfinite(mesh.vertices).all() or (edges_of(mesh).uses == 2).all():
        return mesh
    group = components(len(mesh.vertices), cKDTree(mesh.vertices).query_pairs(1e-5 * mesh.size, output_type="ndarray"))
    return _distinct_faces(Mesh(mesh.vertices[np.unique(group, return_index=True)[1]], group[mesh.faces]))


def slivers(mesh: Mesh) -> Flags:
    """Faces with no area to speak of."""
    triangles = mesh.triangles
    longest_squared = ((triangles - np.roll(triangles, 1, axis=1)) ** 2).sum(axis=2).max(axis=1)
    return 2 * mesh.areas <= SLIVER_HEIGHT * longest_squared


def winding(mesh: Mesh, edges: Edges) -> tuple[Ints, Flags]:
    """Each face's piece (joined by edges with two faces), and whether it is wound against most of that piece."""
    count, twins = len(mesh.faces), edges.twins()
    a, b = (twins // 3).T
    opposed = mesh.faces.ravel()[twins[:, 0]] == mesh.faces.ravel()[twins[:, 1]]
    # Node f is face f as it is and node f + count is that face reversed; links join nodes that agree.
    links = np.concatenate([np.c_[a, b + count * opposed], np.c_[a + count, b + count * ~opposed]])
    as_is, reverse = components(2 * count, links).reshape(2, count)
    piece = np.unique(np.minimum(as_is, reverse), return_inverse=True)[1]
    other = as_is > reverse
    return piece, other ^ (2 * np.bincount(piece, other) > np.bincount(piece))[piece]


def flipped(mesh: Mesh, faces: Flags) -> Mesh:
    return Mesh(mesh.vertices, np.where(faces[:, None], mesh.faces[:, [0, 2, 1]], mesh.faces))


def _starts_of_runs(rows: np.ndarray) -> Flags:
    first = np.ones(len(rows), dtype=bool)
    first[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return first


def _distinct_faces(mesh: Mesh) -> Mesh:
    keys = np.sort(mesh.faces, axis=1)
    order = np.lexsort(keys.T)
    keys = keys[order]
    kept = mesh.subset(order[_starts_of_runs(keys) & (keys[:, 0] != keys[:, 1]) & (keys[:, 1] != keys[:, 2])])
    from_lowest = (kept.faces.argmin(axis=1)[:, None] + np.arange(3)) % 3
    return Mesh(kept.vertices, np.take_along_axis(kept.faces, from_lowest, axis=1))


def _closed_seams(mesh: Mesh) -> Mesh:
    edges = edges_of(mesh)
    rim = np.unique(edges.ends[edges.uses == 1])
    if not len(rim):
        return mesh
    lengths = np.linalg.norm(np.subtract(*mesh.vertices[edges.ends.T]), axis=1)
    near = cKDTree(mesh.vertices[rim]).query_pairs(SEAM_TOLERANCE * np.median(lengths), output_type="ndarray")
    if not len(near):
        return mesh
    _, first, group = np.unique(components(len(mesh.vertices), rim[near]), return_index=True, return_inverse=True)
    return _distinct_faces(Mesh(mesh.vertices, first[group][mesh.faces]))
