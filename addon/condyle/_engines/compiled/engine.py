"""Hands a joint to the kernels."""

from contextlib import nullcontext
from functools import cached_property
from typing import Self

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._joints.joint import Joint
from ..._joints.pose import matrices, prism_matrices, rotation_matrices
from ..._joints.score import HitSum, Scores
from ..base import BaseEngine, rows_of_numbers
from ..protocol import Inspection
from ..tissue.limits import Tissue
from .jit import compiling
from .layout import Body, Side, lay_out_body, lay_out_side
from .scratch import make_scratch
from .search import Choices, Guide, find_any, find_best, find_clear, find_hit_sums, find_lengths, find_wrapped

_FIXED_VOXELS, _MOBILE_VOXELS = 2_000_000, 200_000
# Of each patch, for a rough score.
_FEW_RAYS = 64
_UNGUIDED = Guide(np.empty((0, 0)), np.empty((0, 0, 0, 0)))


class CompiledEngine(BaseEngine):
    name = "compiled"
    _repays_tables = 50

    def __init__(self, joint: Joint) -> None:
        super().__init__(joint)
        self._translations = np.array(joint.prism.translations)
        reach = sum(
            np.abs(each).max() for each in (self._fixed.mesh.vertices, self._mobile.mesh.vertices, self._translations)
        )
        self._bodies = (
            lay_out_body(self._fixed, _FIXED_VOXELS, reach),
            lay_out_body(self._mobile, _MOBILE_VOXELS, reach),
        )
        shells = 1 + max(self._fixed.shell.max(), self._mobile.shell.max())
        rays, faces = int(self._ray_counts.max()), max(len(pair.target.faces) for pair in self._pairs)
        self._scratch = make_scratch(len(self._pairs), rays, faces, len(self._translations), shells)
        self._by_vertex, self._reverse = joint.viability == "vertex", joint.rays_from == "proximal"
        with compiling():
            self._sides = [lay_out_side(pair, self._reach(pair)) for pair in self._pairs]
            none = np.empty((0, 4, 4))
            turns = np.empty((0, 3, 3))
            self._clear(none)
            self._find_best(turns, turns, False, np.full(0, -1), self._hit_sums(none))
            # These share most of their code with the search, so they cost little if they are compiled with it.
            self._wrapped(self._tissue, 0, none)
            self._find_any(self._tissue, turns, turns)

    def with_tables(self) -> Self:
        """This engine, pruning from now on. Its tables are otherwise built once they would be repaid."""
        self._repays_tables = 0
        if not self._sides[0].table.congruence_bounds.size:
            self._sides = [side._replace(table=table) for side, table in zip(self._sides, self._tables, strict=True)]
        return self

    def inspect(self, configuration: Floats) -> Inspection | None:
        """As the BVHTree engine's; None if the bones collide, since only that engine finds where they cross."""
        configurations = rows_of_numbers(configuration, 6)
        placements = matrices(configurations, turning=self.joint.turning)
        if not self._clear(placements)[0]:
            return None
        return self._inspection(configurations, placements[0], *self._cast(placements[0]), crossing=None)

    def rough_shares(self, configurations: Floats) -> Floats:
        sums, (first, *_, last) = self._no_sums(len(configurations)), self._thinned * 2
        placements = matrices(configurations, turning=self.joint.turning)
        find_hit_sums((first, last), self._reverse, placements, self._scratch, sums)
        return sums / np.array([[len(side.origins)] for side in self._thinned])

    def best_below(self, rotations: Floats, ceilings: Floats, *, with_shares: bool) -> tuple[Scores, Floats]:
        winners, sums = np.full(len(rotations), -1), self._no_sums(len(rotations))
        shape = len(rotations) * with_shares, len(self._translations), len(self._pairs), len(HitSum)
        guide = Guide(np.ascontiguousarray(ceilings), np.full(shape, np.nan))
        if with_shares:
            # The last bits of the prefilter's sums depend on where its walks start, so those must not be inherited.
            self._scratch.aim.recent[:] = 0
        turns = rotation_matrices(rotations), prism_matrices(rotations, turning=self.joint.turning)
        self._find_best(*turns, True, winners, sums, guide)
        return self._winning(rotations, winners, sums), guide.sums / self._ray_counts[:, None]

    @cached_property
    def _thinned(self) -> list[Side]:
        """Rays are in spatial order, so every nth is a fair sample."""
        thinned = []
        for side in self._sides:
            count = min(_FEW_RAYS, len(side.origins))
            rows = (2 * np.arange(count) + 1) * len(side.origins) // (2 * count)
            thinned.append(side._replace(origins=side.origins[rows], directions=side.directions[rows]))
        return thinned

    def _clear(self, placements: Floats) -> Flags:
        clear = np.zeros(len(placements), dtype=bool)
        find_clear(*self._bodies, placements, self._by_vertex, self._scratch.collision, clear)
        return clear

    def _wrapped(self, tissue: Tissue, ligament: int, placements: Floats) -> Floats:
        lengths = np.empty(len(placements))
        find_wrapped(tissue, ligament, placements, self._scratch, lengths)
        return lengths

    def _find_any(self, tissue: Tissue, turns: Floats, prisms: Floats) -> Ints:
        found = np.full(len(turns), -1)
        find_any(*self._laid_out(tissue, prune=True), turns, prisms, self._scratch, found)
        return found

    def _hit_sums(self, placements: Floats) -> Floats:
        sums = self._no_sums(len(placements))
        find_hit_sums((self._sides[0], self._sides[-1]), self._reverse, placements, self._scratch, sums)
        return sums

    def _lengths(self, placement: Floats) -> Floats:
        return self._cast(placement)[0]

    def _cast(self, placement: Floats) -> tuple[Floats, Floats]:
        """Every ray's length, and the (1, patches, 5) hit sums."""
        lengths, sums = np.empty(int(self._ray_counts.sum())), self._no_sums(1)
        # Few runs need this kernel, so it is compiled when first asked for.
        with nullcontext() if find_lengths.overloads else compiling():  # type: ignore[attr-defined]
            find_lengths((self._sides[0], self._sides[-1]), self._reverse, placement, self._scratch, sums[0], lengths)
        return lengths, sums

    def _find_best(
        self, turns: Floats, prisms: Floats, prune: bool, winners: Ints, sums: Floats, guide: Guide = _UNGUIDED
    ) -> None:
        if prune:
            self.with_tables()
        find_best(*self._laid_out(self._tissue, prune=bool(prune)), guide, turns, prisms, self._scratch, winners, sums)

    def _laid_out(
        self, tissue: Tissue, *, prune: bool
    ) -> tuple[Body, Body, tuple[Side, Side], Tissue, Floats, Floats, Choices]:
        choices = Choices(self._by_vertex, self._reverse, self._alternative, prune, tissue.least, tissue.most)
        return *self._bodies, (self._sides[0], self._sides[-1]), tissue, self._probes, self._translations, choices
