"""The space that a bone takes up, defined so that holes, inner shells and winding cannot change it.

Every hole is capped. A point is inside a shell when a line from it crosses that shell an odd number of times,
and inside the bone when it is inside any shell.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from .._arrays import Flags, Floats, Ints, unit
from .mesh import Mesh, joined
from .proximity import TriangleIndex
from .topology import Edges, components, edges_of, slivers, welded

# Along no axis or diagonal, so that the line from a point meets no edge of a regular mesh.
PROBE = unit(np.array([0.5380817351, 0.6941562207, 0.4781403119]))
# A point nearer than this share of the bone's size is on its surface.
ON_SURFACE = 1e-9
EDGE_SLACK = 1e-9
_POINTS_AT_ONCE = 20_000

_solids: "WeakKeyDictionary[Mesh, Solid]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Solid:
    """Closed shells in any winding. For each face, `shell` is its shell and `cap` says that it closes a hole."""

    mesh: Mesh
    shell: Ints
    cap: Flags

    def transformed(self, matrix: Floats) -> "Solid":
        return replace(self, mesh=self.mesh.transformed(matrix))

    @cached_property
    def shell_points(self) -> Floats:
        """One vertex of each shell."""
        return self.mesh.vertices[self.mesh.faces[np.unique(self.shell, return_index=True)[1], 0]]

    def contains(self, points: Floats, *, surface: bool = False) -> Flags:
        """Whether each of (n, 3) points is inside; `surface` is the answer for those on the surface."""
        inside = np.zeros(len(points), dtype=bool)
        for start in range(0, len(points), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            within, on_surface = self._locate(points[part])
            inside[part] = np.where(on_surface, surface, within)
        return inside

    @cached_property
    def _view(self) -> tuple[Floats, TriangleIndex]:
        vertices = _seen_along_probe(self.mesh.vertices)
        return vertices, TriangleIndex(vertices[:, :2][self.mesh.faces])

    def _locate(self, points: Floats) -> tuple[Flags, Flags]:
        (vertices, index), tolerance = self._view, ON_SURFACE * self.mesh.size
        seen = _seen_along_probe(points)
        point, face = index.pairs(seen[:, :2], tolerance)
        x, y, height = np.moveaxis(vertices[self.mesh.faces[face]] - seen[point, None], 2, 0)
        weights = np.roll(x, -1, 1) * np.roll(y, -2, 1) - np.roll(y, -1, 1) * np.roll(x, -2, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            weights /= weights.sum(axis=1, keepdims=True)
            least, distance = weights.min(axis=1), (weights * height).sum(axis=1)
        within, on_surface = np.zeros((2, len(points)), dtype=bool)
        on_surface[point[(least >= -EDGE_SLACK) & (np.abs(distance) <= tolerance)]] = True
        crossed, shells = (least > 0) & (distance > 0), int(self.shell.max()) + 1
        keys, crossings = np.unique(point[crossed] * shells + self.shell[face[crossed]], return_counts=True)
        within[keys[crossings % 2 == 1] // shells] = True
        return within, on_surface


def solid_of(mesh: Mesh) -> Solid | None:
    """The mesh's solid, without shells that lie inside the largest; None if no face has an area."""
    if mesh not in _solids:
        surface = _without_loose_slivers(welded(mesh))
        if not len(surface.faces):
            return None
        _solids[mesh] = _without_inner_shells(_capped(surface, shells_of(surface)))
    return _solids[mesh]


def united(solids: list[Solid]) -> Solid:
    """The space that any of the solids takes up. Each keeps its own shells, so they may touch and overlap."""
    if len(solids) == 1:
        return solids[0]
    firsts = np.cumsum([0, *(solid.shell.max() + 1 for solid in solids[:-1])])
    shell = np.concatenate([solid.shell + first for solid, first in zip(solids, firsts, strict=True)])
    return Solid(joined(*(solid.mesh for solid in solids)), shell, np.concatenate([solid.cap for solid in solids]))


def shells_of(mesh: Mesh) -> Ints:
    """Each face's shell. Pieces that meet at edges with three or more faces are one shell unless each is closed."""
    edges = edges_of(mesh)
    piece = components(len(mesh.faces), edges.twins() // 3)
    edge, open_piece = _open_edges(edges, piece)
    links = np.c_[open_piece[:-1], open_piece[1:]][edge[:-1] == edge[1:]]
    return components(int(piece.max()) + 1, links)[piece]


def _open_edges(edges: Edges, group: Ints) -> tuple[Ints, Ints]:
    """Each edge that an odd number of one group's faces use, with that group; sorted by edge."""
    groups = int(group.max()) + 1
    keys = (edges.of_face * groups + group[:, None])[edges.uses[edges.of_face] != 2]
    keys, uses = np.unique(keys, return_counts=True)
    return np.divmod(keys[uses % 2 == 1], groups)


def _seen_along_probe(points: Floats) -> Floats:
    across = unit(np.cross(PROBE, [0.0, 0.0, 1.0]))
    return points @ np.array([across, np.cross(PROBE, across), PROBE]).T


def _without_loose_slivers(mesh: Mesh) -> Mesh:
    """A sliver between other faces keeps the surface closed, and stays."""
    thin = slivers(mesh)
    if thin.all() or not thin.any():
        return mesh.subset(~thin)
    edges = edges_of(mesh)
    return mesh.subset(~(thin & ((edges.uses[edges.of_face] == 1).sum(axis=1) >= 2)))


def _capped(mesh: Mesh, shell: Ints) -> Solid:
    """Each connected rim of edges with an odd number of faces gets a cone to its own centre."""
    edges = edges_of(mesh)
    edge, rim_shell = _open_edges(edges, shell)
    if not len(edge):
        return Solid(mesh, shell, np.zeros(len(shell), dtype=bool))
    ends, shells = edges.ends[edge], int(shell.max()) + 1
    nodes, links = np.unique((ends * shells + rim_shell[:, None]).ravel(), return_inverse=True)
    rim = components(len(nodes), links.reshape(-1, 2))[links[::2]]
    a, b = mesh.vertices[ends.T]
    length = np.linalg.norm(b - a, axis=1)
    centres = np.stack([np.bincount(rim, length * x) for x in ((a + b) / 2).T], 1) / np.bincount(rim, length)[:, None]
    closed = Mesh(np.r_[mesh.vertices, centres], np.r_[mesh.faces, np.c_[ends, rim + len(mesh.vertices)]])
    return Solid(closed, np.r_[shell, rim_shell], np.arange(len(closed.faces)) >= len(shell))


def _without_inner_shells(solid: Solid) -> Solid:
    if not solid.shell.any():
        return solid
    # By extent, not area: a spongy inner shell can have more surface than the bone around it.
    corners = solid.mesh.vertices[solid.mesh.faces[:, 0]]
    low, high = (np.full((solid.shell.max() + 1, 3), limit) for limit in (np.inf, -np.inf))
    np.minimum.at(low, solid.shell, corners)
    np.maximum.at(high, solid.shell, corners)
    outer = solid.shell == np.linalg.norm(high - low, axis=1).argmax()
    others = np.unique(solid.mesh.faces[~outer & ~solid.cap])
    sticks_out = np.zeros(len(solid.mesh.vertices), dtype=bool)
    sticks_out[others] = ~_part(solid, outer).contains(solid.mesh.vertices[others], surface=True)
    return _part(solid, outer | np.isin(solid.shell, solid.shell[sticks_out[solid.mesh.faces].any(axis=1)]))


def _part(solid: Solid, faces: Flags) -> Solid:
    return Solid(solid.mesh.subset(faces), np.unique(solid.shell[faces], return_inverse=True)[1], solid.cap[faces])
