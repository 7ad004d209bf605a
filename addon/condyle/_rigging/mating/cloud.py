"""Part of a bone as evenly spaced points, so that a fit depends on the shape and not on how it was meshed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from ..._arrays import Flags, Floats, Ints, dot, unit
from ..._geometry.mesh import Mesh
from ..._geometry.topology import components

_NEIGHBOURS = 24
_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Cloud:
    """(n, 3) points about `spacing` apart, each with its outward normal and the area that it stands for."""

    points: Floats
    normals: Floats
    areas: Floats
    spacing: float

    def subset(self, chosen: Flags | Ints) -> "Cloud":
        return Cloud(self.points[chosen], self.normals[chosen], self.areas[chosen], self.spacing)

    def mean(self, weights: Floats | Flags) -> Floats:
        """The centre of the area, where each point counts by its weight too."""
        return np.average(self.points, axis=0, weights=self.areas * weights)

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.points)

    def blurred(self, values: Floats, passes: int = 1) -> Floats:
        """Each point's value averaged with its neighbours', over about one spacing a pass."""
        for _ in range(passes):
            values = self._blur @ values
        return values

    def at(self, values: Floats, points: Floats, normals: Floats) -> Floats:
        """The cloud's values blended at other points of its surface, and 0 at points that are far from it."""
        blended = np.zeros(len(points))
        close = np.flatnonzero(np.isfinite(self.tree.query(points, distance_upper_bound=2 * self.spacing)[0]))
        for part in np.array_split(close, len(close) // _AT_ONCE + 1):
            weights, near = self._weights(points[part], normals[part], 0.6 * self.spacing, 8)
            blended[part] = dot(weights, values[near])
        return blended

    def pieces(self, chosen: Flags) -> Ints:
        """A label from 0 up for each point, equal where chosen points hang together."""
        return components(len(self.points), self._links[chosen[self._links].all(axis=1)])

    def piece_at(self, chosen: Flags, seed: Floats) -> Flags:
        """The connected piece of the chosen points that holds most of the seed's weight."""
        piece = self.pieces(chosen)
        return chosen & (piece == np.bincount(piece, seed * self.areas * chosen).argmax())

    @cached_property
    def _links(self) -> Ints:
        links = self.tree.query_pairs(1.6 * self.spacing, output_type="ndarray")
        return links[dot(*self.normals[links.T]) > 0]

    @cached_property
    def _blur(self) -> csr_array:
        weights, near = self._weights(self.points, self.normals, self.spacing, _NEIGHBOURS)
        starts = np.arange(0, near.size + 1, near.shape[1])
        return csr_array((weights.ravel(), near.ravel(), starts), shape=(len(near), len(near)))

    def _weights(self, points: Floats, normals: Floats, reach: float, count: int) -> tuple[Floats, Ints]:
        distances, near = self.tree.query(points, list(range(1, min(count, len(self.points)) + 1)))
        same_side = np.clip(2 * dot(self.normals[near], normals[:, None]) + 1, 1e-6, 1)
        weights = self.areas[near] * same_side * (np.exp(-((distances / reach) ** 2) / 2) + 1e-30)
        return weights / weights.sum(axis=1, keepdims=True), near


def cloud_of(mesh: Mesh, spacing: float, centre: Floats | None = None, reach: float = np.inf) -> Cloud:
    """The surface of an outward-facing mesh within `reach` of `centre`, pooled in cubes of side `spacing`."""
    if centre is not None:
        mesh = mesh.subset((np.linalg.norm(mesh.vertices - centre, axis=1) < reach)[mesh.faces].any(axis=1))
    points, normals, areas = _samples(mesh, spacing)
    cells = ((points - points.min(axis=0)) / spacing).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
    _, first, pool = np.unique(keys, return_index=True, return_inverse=True)
    # The two sides of a thin wall stay apart.
    pool = np.unique(2 * pool + (dot(normals, normals[first][pool]) < 0), return_inverse=True)[1]
    columns = np.c_[points, normals, np.ones(len(areas))].T
    sums = np.stack([np.bincount(pool, areas * column) for column in columns], axis=1, dtype=float)
    cloud = Cloud(sums[:, :3] / sums[:, 6:], unit(sums[:, 3:6]), sums[:, 6], spacing)
    return Cloud(cloud.points, unit(cloud.blurred(cloud.normals)), cloud.areas, spacing)


def _samples(mesh: Mesh, spacing: float) -> tuple[Floats, Floats, Floats]:
    """The middles, normals and areas of the faces, quartered until none is much longer than the spacing."""
    kept = mesh.areas > 0
    triangles, normals, areas = mesh.triangles[kept], mesh.face_normals[kept], mesh.areas[kept]
    found = []
    while len(triangles):
        sides = triangles - np.roll(triangles, 1, axis=1)
        long = (dot(sides, sides).max(axis=1) > (1.3 * spacing) ** 2) & (areas > spacing**2 / 16)
        found.append(np.c_[triangles[~long].mean(axis=1), normals[~long], areas[~long]])
        a, b, c = triangles[long].transpose(1, 0, 2)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        triangles = np.concatenate(
            [np.stack(part, 1) for part in ((a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca))]
        )
        normals, areas = np.tile(normals[long], (4, 1)), np.tile(areas[long] / 4, 4)
    rows = np.concatenate(found)
    return rows[:, :3], rows[:, 3:6], rows[:, 6]


def thickness(mesh: Mesh) -> float:
    """Four times a closed mesh's volume over its area: a long bone's diameter, whatever its length."""
    volume = mesh.areas @ dot(mesh.vertices[mesh.faces[:, 0]] - mesh.vertices[0], mesh.face_normals) / 3
    return float(4 * abs(volume) / mesh.areas.sum())


def quantiles(values: Floats, weights: Floats, shares: float | tuple[float, ...]) -> Floats:
    """The values below which the given shares of the weight lie."""
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(np.multiply(shares, weights.sum()), below, values[order])
