"""What the engines share: the joint laid out for ray casting, and the way from poses to `Scores`."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .._arrays import Flags, Floats, Ints, dot
from .._errors import CondyleError
from .._geometry.mesh import Mesh
from .._geometry.solid import Solid
from .._joints.joint import Joint
from .._joints.pose import matrices, prism_matrices, rotation_matrices
from .._joints.score import HitSum, Scores, gap_of, raw_of, subscores_of
from .grouping import spatial_order
from .protocol import Inspection, Rays, Verdicts
from .ray_table import RayTable, build_ray_table
from .tissue.limits import Tissue, limits_gap, only, path_of, straight_lengths, tissue_of, too_wide

_PROBES = 256
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Pair:
    """A pair of patches: the (n, 3) rays of one in its bone's frame, and the `target` in its principal axes.

    `into_target` is the 4×4 from the target's bone to those axes, in which boxes and tables fit it closely.
    """

    origins: Floats
    directions: Floats
    target: Mesh
    into_target: Floats


class BaseEngine(ABC):
    """The part of an engine that batches poses. A placement is a 4×4 from the mobile frame to the fixed one."""

    name: str
    # The number of rotations by which pruning has repaid its tables.
    _repays_tables: int

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        proximal, distal = joint.in_frames
        target = proximal if joint.rays_from == "distal" else distal
        self._fixed, self._mobile = proximal.solid, distal.solid
        self._pairs = [_pair(*rays, patch) for rays, patch in zip(joint.patch_rays, target.patches, strict=True)]
        self._ray_counts = np.array([len(pair.origins) for pair in self._pairs], dtype=float)
        self._alternative = joint.formula == "alternative"
        self._rotations_seen = 0
        self._bones, self._tissue = joint.in_frames, tissue_of(joint, self._fixed, self._mobile)

    def with_limits_of(self, joint: Joint) -> Self:
        """An engine for a joint that differs from this one's only in its gap and ligaments. It shares all else."""
        joint.check_attachments(self._bones)
        other = copy.copy(self)
        # As `cached_property` would, which saves cleaning the same bones again.
        vars(joint).setdefault("in_frames", self._bones)
        other.joint, other._tissue = joint, tissue_of(joint, self._fixed, self._mobile)
        return other

    def viable(self, configurations: Floats) -> Flags:
        if self.joint.limits:
            return self._scored(rows_of_numbers(configurations, 6), cast=limits_gap(self._tissue))[0]
        return self._clear(matrices(rows_of_numbers(configurations, 6), turning=self.joint.turning))

    def verdicts(self, configurations: Floats) -> Verdicts:
        placements = matrices(rows_of_numbers(configurations, 6), turning=self.joint.turning)
        lengths = straight_lengths(self._tissue, placements)
        for ligament in np.flatnonzero(self._tissue.wraps).tolist():
            lengths[:, ligament] = self._wrapped(self._tissue, ligament, placements)
        sums = self._hit_sums(placements) if limits_gap(self._tissue) else self._no_sums(len(placements))
        return self._verdicts(~self._clear(placements), lengths, sums)

    def removers(self, rotations: Floats) -> Flags:
        rotations, tissue, count = rows_of_numbers(rotations, 3), self._tissue, len(self.joint.ligaments)
        turns, prisms = rotation_matrices(rotations), prism_matrices(rotations, turning=self.joint.turning)
        found = np.zeros((len(rotations), 1 + len(self.joint.limits)), dtype=bool)
        clear = self._find_any(only(tissue, []), turns, prisms)
        found[:, 0] = clear < 0
        # Most ligaments hold at the first translation that the bones allow.
        placements = matrices(np.c_[rotations, self.joint.prism.translations[clear]], turning=self.joint.turning)
        for ligament in range(count):
            alone = only(tissue, [ligament])
            slack = ~alone.wraps & (straight_lengths(alone, placements)[:, 0] <= alone.max_lengths)
            rows = ~found[:, 0] & ~slack
            found[rows, 1 + ligament] = self._find_any(alone, turns[rows], prisms[rows]) < 0
        left = np.asarray(~found.any(axis=1))
        for column, limit in list(enumerate(self.joint.limits, 1))[count:]:
            if column == 1 + count and count:
                left[left] = self._find_any(tissue._replace(least=0.0), turns[left], prisms[left]) >= 0
            if limit.kind == "least":
                found[left, column] = self._find_any(tissue, turns[left], prisms[left]) < 0
            else:
                found[:, column] = left & ~found.any(axis=1)
        return found

    def score(self, configurations: Floats, *, ignore_collision: bool = False) -> Scores:
        configurations = rows_of_numbers(configurations, 6)
        return self._scores(configurations, *self._scored(configurations, cast=True, all_rows=ignore_collision))

    def best(self, rotations: Floats, *, prune: bool | None = None) -> Scores:
        rotations = rows_of_numbers(rotations, 3)
        self._rotations_seen += len(rotations)
        if prune is None:
            prune = self._rotations_seen >= self._repays_tables
        winners, sums = np.full(len(rotations), -1), self._no_sums(len(rotations))
        for start in range(0, len(rotations), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            turns = rotation_matrices(rotations[part]), prism_matrices(rotations[part], turning=self.joint.turning)
            self._find_best(*turns, prune, winners[part], sums[part])
        return self._winning(rotations, winners, sums)

    def rays(self, configuration: Floats) -> Rays:
        placement = matrices(rows_of_numbers(configuration, 6)[0], turning=self.joint.turning)
        return self._rays(placement, self._lengths(placement))

    def _scored(self, configurations: Floats, *, cast: bool, all_rows: bool = False) -> tuple[Flags, Floats]:
        """Viability, and with `cast` the hit sums of the viable rows or of all. A limited gap needs `cast`."""
        viable, sums = np.zeros(len(configurations), dtype=bool), self._no_sums(len(configurations))
        for start in range(0, len(configurations), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            placements = matrices(configurations[part], turning=self.joint.turning)
            viable[part] = self._allowed(self._tissue, placements)
            wanted = (viable[part] | all_rows) & cast
            sums[part][wanted] = self._hit_sums(placements[wanted])
        viable &= ~np.any(gap_broken(self._tissue, sums), axis=0)
        sums[~(viable | all_rows)] = np.nan
        return viable, sums

    def _allowed(self, tissue: Tissue, placements: Floats) -> Flags:
        """Whether the bones and the ligaments allow each placement. The cheapest tests go first."""
        allowed = np.asarray((straight_lengths(tissue, placements) <= tissue.max_lengths).all(axis=1))
        allowed[allowed] = self._clear(placements[allowed])
        for ligament in np.flatnonzero(tissue.wraps).tolist():
            allowed[allowed] = self._wrapped(tissue, ligament, placements[allowed]) <= tissue.max_lengths[ligament]
        return allowed

    def _verdicts(self, collides: Flags, lengths: Floats, sums: Floats) -> Verdicts:
        """From the ligaments' lengths and the hit sums."""
        if not self.joint.limits:
            return Verdicts(collides, np.zeros((len(collides), 0), dtype=bool), np.zeros((len(collides), 0)))
        shortest, tissue = sums[..., HitSum.SHORTEST].min(axis=1), self._tissue
        broken = np.column_stack([lengths > tissue.max_lengths, *gap_broken(tissue, sums)])
        lengths = np.column_stack([lengths, np.where(np.isinf(shortest), np.nan, shortest), gap_of(sums)])
        kept = [True] * len(tissue.ends) + [bool(self.joint.gap.least), bool(self.joint.gap.most)]
        return Verdicts(collides, broken[:, kept], lengths[:, kept])

    def _winning(self, rotations: Floats, winners: Ints, sums: Floats) -> Scores:
        translations = np.where(winners[:, None] >= 0, self.joint.prism.translations[winners], np.nan)
        return self._scores(np.c_[rotations, translations], winners >= 0, sums)

    def _inspection(
        self, configurations: Floats, placement: Floats, lengths: Floats, sums: Floats, crossing: Floats | None
    ) -> Inspection:
        """Of one row, given its rays' lengths and its hit sums. `crossing` is None if the bones are clear."""
        paths = [path_of(self._tissue, ligament, placement) for ligament in range(len(self._tissue.ends))]
        verdicts = self._verdicts(np.array([crossing is not None]), np.array([[length for length, _ in paths]]), sums)
        viable = ~verdicts.collides & ~verdicts.broken.any(axis=1)
        scores = self._scores(configurations, viable, sums if viable[0] else self._no_sums(1))
        crossing = np.empty((0, 3, 3)) if crossing is None else crossing
        return Inspection(scores, self._rays(placement, lengths), crossing, verdicts, tuple(path for _, path in paths))

    def _rays(self, placement: Floats, lengths: Floats) -> Rays:
        source = placement if self.joint.rays_from == "distal" else np.eye(4)
        return Rays(
            np.concatenate([pair.origins for pair in self._pairs]) @ source[:3, :3].T + source[:3, 3],
            np.concatenate([pair.directions for pair in self._pairs]) @ source[:3, :3].T,
            lengths,
            np.repeat(range(len(self._pairs)), self._ray_counts.astype(int)),
        )

    @abstractmethod
    def _lengths(self, placement: Floats) -> Floats:
        """The length of every ray at one placement, patch after patch; NaN for a miss."""

    @abstractmethod
    def _clear(self, placements: Floats) -> Flags:
        """Whether the bones are clear of each other at each placement."""

    @abstractmethod
    def _wrapped(self, tissue: Tissue, ligament: int, placements: Floats) -> Floats:
        """The (n,) lengths of a ligament that wraps."""

    @abstractmethod
    def _find_any(self, tissue: Tissue, turns: Floats, prisms: Floats) -> Ints:
        """At each rotation, the index of a translation that the bones, ligaments and least gap allow, or -1."""

    @abstractmethod
    def _hit_sums(self, placements: Floats) -> Floats:
        """The (n, patches, 5) hit sums of (n, 4, 4) placements, in the order of `HitSum`."""

    @abstractmethod
    def _find_best(self, turns: Floats, prisms: Floats, prune: bool, winners: Ints, sums: Floats) -> None:
        """Fills in the index and the hit sums of the best translation at each rotation that has a viable one."""

    def _no_sums(self, count: int) -> Floats:
        return np.full((count, len(self._pairs), len(HitSum)), np.nan)

    def _scores(self, configurations: Floats, viable: Flags, sums: Floats) -> Scores:
        subscores = subscores_of(sums, self._ray_counts)
        raw = raw_of(*subscores.T, self._alternative)  # type: ignore[call-arg]
        return Scores(configurations, viable, subscores, raw, gap_of(sums), self.name, self.joint.max_raw)

    @cached_property
    def _tables(self) -> list[RayTable]:
        return [build_ray_table(pair.target, self._reach(pair)) for pair in self._pairs]

    def _reach(self, pair: Pair) -> float:
        """The farthest from its target's centre that a ray of a sweep can start."""
        parts = pair.origins, self.joint.prism.translations, pair.into_target[None, :3, 3], pair.target.vertices
        return sum(float(np.linalg.norm(points, axis=1).max()) for points in parts)

    @cached_property
    def _probes(self) -> Floats:
        """A few of the mobile bone's vertices, half of them near the joint, which show most collisions."""
        vertices = surface_vertices(self._mobile)
        distance = np.linalg.norm(vertices, axis=1)
        patches = max(np.linalg.norm(patch.vertices, axis=1).max() for patch in self.joint.in_frames[1].patches)
        return np.concatenate([_spread(vertices[distance <= max(1.2 * patches, distance.min())]), _spread(vertices)])


def gap_broken(tissue: Tissue, sums: Floats) -> tuple[Flags, Flags]:
    """Whether (..., patches, 5) hit sums break the least gap, and the largest."""
    hits, lengths = (sums[..., column].sum(axis=-1) for column in (HitSum.HITS, HitSum.LENGTH))
    return sums[..., HitSum.SHORTEST].min(axis=-1) < tissue.least, too_wide(hits, lengths, tissue.most)


def surface_vertices(solid: Solid) -> Floats:
    """The bone's own (n, 3) vertices, without the centres of the caps that close its holes."""
    return solid.mesh.subset(~solid.cap).vertices


def _spread(points: Floats) -> Floats:
    """Half of _PROBES points, each the farthest from those before it, which favours tips and rims."""
    points = points[:: len(points) // 20_000 + 1]
    chosen, distance = [], dot(points, points)
    for _ in range(min(_PROBES // 2, len(points))):
        chosen.append(points[distance.argmax()])
        away = dot(points - chosen[-1], points - chosen[-1])
        distance = np.minimum(distance, away) if len(chosen) > 1 else away
    return np.array(chosen)


def _pair(origins: Floats, directions: Floats, target: Mesh) -> Pair:
    centred = target.vertices - target.vertices.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    axes[0] *= np.sign(np.linalg.det(axes))
    along = target.vertices @ axes.T
    into_target = np.eye(4)
    into_target[:3, :3], into_target[:3, 3] = axes, -(along.min(axis=0) + along.max(axis=0)) / 2
    rays, target = spatial_order(origins), target.transformed(into_target)
    target = Mesh(target.vertices, target.faces[spatial_order(target.triangles.mean(axis=1))])
    return Pair(origins[rays], directions[rays], target, into_target)


def rows_of_numbers(values: Floats, width: int) -> Floats:
    rows = np.array(values, dtype=float, ndmin=2) if np.size(values) else np.empty((0, width))
    if rows.ndim != 2 or rows.shape[1] != width:
        raise CondyleError(f"poses must be rows of {width} numbers, not an array of shape {rows.shape}")
    if not np.isfinite(rows).all():
        raise CondyleError(f"pose {np.flatnonzero(~np.isfinite(rows).all(axis=1))[0] + 1} is not finite")
    return rows
