"""Gap maps: for each place on the patches, whether rays leave it or land on it, and how long they are.

Each patch is sampled evenly by area, so an area is a count of samples. A sample of the patch that casts is covered
when its nearest ray hits. One of the mating patch is covered when, traced back along the nearest ray that lands, it
meets the casting patch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..._arrays import Floats, Ints, dot
from ..._engines.protocol import Rays
from ..._geometry.cleanup import subdivided
from ..._geometry.mesh import Mesh
from ..._joints.joint import Joint
from ..._joints.pose import matrices
from ..._joints.rays import rays_of

_SAMPLES = 2000
# A map is drawn on a copy of the patch with at least this many faces, so that a coarse mesh does not blur it.
_FACES = 6000
# Lengths are blended from this many rays or samples.
_BLENDED = 4
# A point is on a patch when this many samples lie within so many spacings. On the rim, half of that disc holds them.
_NEIGHBOURS = 6
_DISC = np.sqrt(2 * (_NEIGHBOURS - 0.5) / np.pi)
# A landing covers nothing farther from it than this many times the reach of its ray on the casting patch.
_SPREAD = 2.5
# The share of gaps that a colour scale spans. A few grazing rays at the rim would take up most of it.
_ON_SCALE = 0.95


class Surface:
    """A patch in its bone's frame: its even `points` with their `normals`, and a finer `mesh` to draw them on."""

    def __init__(self, patch: Mesh) -> None:
        self.points, self.normals = rays_of(patch, _SAMPLES)
        self.area, self.tree, self._patch = float(patch.areas.sum()), cKDTree(self.points), patch
        self.spacing = np.sqrt(self.area / _SAMPLES)

    @cached_property
    def mesh(self) -> Mesh:
        mesh = self._patch
        while len(mesh.faces) < _FACES:
            mesh = subdivided(mesh)
        return mesh

    def at_vertices(self, values: Floats) -> tuple[Floats, Floats]:
        """From the samples' values, NaN where not covered: the value at each vertex, and how covered it is, 0 to 1."""
        near, weights = self._near_vertices
        known = np.isfinite(values)[near]
        return np.nan_to_num(_blended(values[near], weights)), ((weights * known).sum(axis=1) * 2 - 0.5).clip(0, 1)

    @cached_property
    def _near_vertices(self) -> tuple[Ints, Floats]:
        distances, near = self.tree.query(self.mesh.vertices, 2 * _BLENDED)
        weights = np.exp(-np.minimum((distances / self.spacing) ** 2, 50))
        return near, weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class GapMap:
    """The map of one pose or many. Arrays run over the proximal and distal bone, then patches, then samples.

    least: the shortest ray at each sample, in the joint's unit; NaN where it is never covered.
    counts: in how many of the `poses` it is covered. `left_out` more poses were not viable.
    seated: how many of the `poses` came without translations, and took the prism's best.
    """

    surfaces: tuple[tuple[Surface, ...], ...]
    least: Floats
    counts: Ints
    poses: int
    left_out: int = 0
    seated: int = 0

    @property
    def areas(self) -> Floats:
        """(bones, patches, 2): the area that is ever covered, and the patch's whole area."""
        whole = np.array([[patch.area for patch in bone] for bone in self.surfaces])
        return np.stack([whole * (self.counts > 0).mean(axis=2), whole], axis=2)

    @cached_property
    def scale(self) -> tuple[float, float]:
        return scale_of(self.least[self.counts > 0])

    def label(self, measure: str, unit: str) -> str:
        if measure == "share":
            return "Frames covered (%)"
        return f"{'Least gap' if self.poses > 1 else 'Gap'} ({unit})"

    def shares(self, measure: str) -> Floats:
        """Each sample's place from 0 to 1 on the scale of "gap" or of "share"; NaN where it is never covered."""
        if measure == "share":
            return np.where(self.counts > 0, self.counts / max(self.poses, 1), np.nan)
        return (self.least - self.scale[0]) / (self.scale[1] - self.scale[0])


class GapMapper:
    """Turns the rays of a joint's poses into gap maps. Making one takes a moment: keep it."""

    def __init__(self, joint: Joint) -> None:
        self.surfaces = tuple(tuple(map(Surface, bone.patches)) for bone in joint.in_frames)
        self._turning, self._casting = joint.turning, int(joint.rays_from == "distal")
        self._nearest_rays: dict[int, tuple[Ints, Floats, Floats]] = {}

    def map_of(self, poses: Iterable[tuple[Floats, Rays]]) -> GapMap:
        """`poses` are configurations, each with its rays from one engine."""
        least = np.full((2, len(self.surfaces[0]), _SAMPLES), np.nan)
        counts, total = np.zeros(least.shape, dtype=int), 0
        for configuration, rays in poses:
            gaps = self._gaps(configuration, rays)
            least, counts, total = np.fmin(least, gaps), counts + np.isfinite(gaps), total + 1
        return GapMap(self.surfaces, least, counts, total)

    def _gaps(self, configuration: Floats, rays: Rays) -> Floats:
        placements = np.eye(4), matrices(configuration, turning=self._turning)
        into_source = np.linalg.inv(placements[self._casting])
        target_into_source = into_source @ placements[1 - self._casting]
        gaps = np.full((2, len(self.surfaces[0]), _SAMPLES), np.nan)
        for side in range(len(self.surfaces[0])):
            own = rays.patch == side
            origins, lengths = _moved(rays.origins[own], into_source), rays.lengths[own]
            near, weights, reaches = self._nearest(side, origins)
            hit = np.isfinite(lengths)
            gaps[self._casting, side] = np.where(hit[near[:, 0]], _blended(lengths[near], weights), np.nan)
            if hit.any():
                directions = rays.directions[own][hit] @ into_source[:3, :3].T
                landed = origins[hit], directions, lengths[hit], reaches[hit]
                gaps[1 - self._casting, side] = self._landed(side, target_into_source, *landed)
        return gaps

    def _nearest(self, side: int, origins: Floats) -> tuple[Ints, Floats, Floats]:
        """The nearest rays of each sample of a casting patch, their weights, and how far each ray's part reaches."""
        if side not in self._nearest_rays:
            source, tree = self.surfaces[self._casting][side], cKDTree(origins)
            distances, near = tree.query(source.points, range(1, min(_BLENDED, len(origins)) + 1))
            reaches = np.full(len(origins), source.spacing)
            np.maximum.at(reaches, near[:, 0], distances[:, 0])
            self._nearest_rays[side] = near, _weights(distances, source.spacing), reaches
        return self._nearest_rays[side]

    def _landed(
        self, side: int, into_source: Floats, origins: Floats, directions: Floats, lengths: Floats, reaches: Floats
    ) -> Floats:
        """The gap at each sample of the mating patch, from the rays that hit, given in the casting bone's frame."""
        source, target = self.surfaces[self._casting][side], self.surfaces[1 - self._casting][side]
        points, landings = _moved(target.points, into_source), origins + lengths[:, None] * directions
        tree, gaps = cKDTree(landings), np.full(_SAMPLES, np.nan)
        distances, near = tree.query(points, range(1, _BLENDED + 1), distance_upper_bound=2 * _SPREAD * reaches.max())
        near = np.minimum(near, len(lengths) - 1)
        rows = np.flatnonzero(distances[:, 0] <= _SPREAD * reaches[near[:, 0]])
        ray = near[rows, 0]
        offsets = points[rows] - landings[ray]
        back = origins[ray] + offsets - dot(offsets, directions[ray])[:, None] * directions[ray]
        on_source = source.tree.query(back, [_NEIGHBOURS])[0][:, 0] <= _DISC * source.spacing
        rows = rows[on_source & (dot(target.normals[rows] @ into_source[:3, :3].T, directions[ray]) < 0)]
        gaps[rows] = _blended(lengths[near[rows]], _weights(distances[rows], source.spacing))
        return gaps


def scale_of(gaps: Floats) -> tuple[float, float]:
    """The ends of a colour scale for these gaps. An even gap gets some room, so that rounding does not show."""
    if not gaps.size or not gaps.max():
        return 0.0, 1.0
    low, high = gaps.min(), np.quantile(gaps, _ON_SCALE) or gaps.max()
    room = max(0.1 * high - (high - low), 0) / 2
    return float(low - room), float(high + room)


def area_text(covered: float, whole: float, unit: str) -> str:
    return f"{covered:{',.0f' if covered >= 100 else '.3g'}} {unit}² ({covered / whole:.0%})"


def _weights(distances: Floats, spacing: float) -> Floats:
    return 1 / ((distances / spacing) ** 2 + 0.25)


def _blended(values: Floats, weights: Floats) -> Floats:
    """The weighted mean of each row's values that are not NaN."""
    total = (weights * np.isfinite(values)).sum(axis=1)
    return (np.nan_to_num(values) * weights).sum(axis=1) / np.where(total > 0, total, np.nan)


def _moved(points: Floats, matrix: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
