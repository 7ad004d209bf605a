"""Scores and sweeps with BVHTree for everything exact and NumPy for the pruning."""

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._joints.joint import Joint
from ..._joints.pose import matrices
from ..._joints.score import HitSum, raw_of, subscores_of
from ..base import BaseEngine, Pair, gap_broken, rows_of_numbers
from ..bounds import beats, raw_bound
from ..field import INSIDE, states
from ..protocol import Inspection
from ..tissue.limits import Tissue, path_of, straight_lengths
from .collision import Collider
from .ray_batch import RayBatch
from .rays import Target

_MOST_AT_ONCE = 32
_MOST_ROUNDS, _RAYS_A_ROUND = 10, 600


class BVHTreeEngine(BaseEngine):
    name = "bvhtree"
    _repays_tables = 3

    def __init__(self, joint: Joint) -> None:
        super().__init__(joint)
        centre, size = joint.in_frames[0].patches[0].centroid, max(pair.target.size for pair in self._pairs)
        self._collider = Collider(self._fixed, self._mobile, centre, size, by_vertex=joint.viability == "vertex")
        self._targets = [Target(pair.target) for pair in self._pairs]

    def inspect(self, configuration: Floats) -> Inspection:
        """All that the overlay shows of one configuration. Rays are cast even when it is not viable."""
        configurations = rows_of_numbers(configuration, 6)
        placement = matrices(configurations[0], turning=self.joint.turning)
        hits = self._cast(placement)
        crossing = None if self._clear(placement[None])[0] else self._collider.crossing_triangles(placement)
        lengths = np.concatenate([lengths for lengths, _ in hits])
        return self._inspection(configurations, placement, lengths, _summed(hits)[None], crossing)

    def _wrapped(self, tissue: Tissue, ligament: int, placements: Floats) -> Floats:
        return np.array([path_of(tissue, ligament, placement)[0] for placement in placements])

    def _find_any(self, tissue: Tissue, turns: Floats, prisms: Floats) -> Ints:
        found = np.full(len(turns), -1)
        for row, (turn, prism) in enumerate(zip(turns, prisms, strict=True)):
            placements = _placements(turn, self.joint.prism.translations @ prism.T)
            for at in self._candidates(tissue, placements)[::-1]:
                if self._allowed(tissue, placement := placements[[at]])[0] and not (
                    tissue.least and gap_broken(tissue, self._hit_sums(placement))[0][0]
                ):
                    found[row] = at
                    break
        return found

    def _clear(self, placements: Floats) -> Flags:
        return np.array([not self._collider.collides(placement) for placement in placements], dtype=bool)

    def _lengths(self, placement: Floats) -> Floats:
        return np.concatenate([lengths for lengths, _ in self._cast(placement)])

    def _hit_sums(self, placements: Floats) -> Floats:
        return np.reshape([_summed(self._cast(each)) for each in placements], (-1, len(self._pairs), len(HitSum)))

    def _find_best(self, turns: Floats, prisms: Floats, prune: bool, winners: Ints, sums: Floats) -> None:
        for row, (turn, prism) in enumerate(zip(turns, prisms, strict=True)):
            placements = _placements(turn, self.joint.prism.translations @ prism.T)
            found = (self._best_pruned if prune else self._best_exhaustive)(self._tissue, placements)
            if found:
                winners[row], sums[row] = found

    def _best_exhaustive(self, tissue: Tissue, placements: Floats) -> tuple[int, Floats] | None:
        allowed = np.flatnonzero(self._allowed(tissue, placements))
        sums = self._hit_sums(placements[allowed])
        viable = np.flatnonzero(~np.any(gap_broken(tissue, sums), axis=0))
        if not len(viable):
            return None
        best = viable[self._raw(sums[viable]).argmax()]
        return allowed[best], sums[best]

    def _candidates(self, tissue: Tissue, placements: Floats) -> Ints:
        """Those of one rotation's placements at which no probe is buried, and no ligament is too long even straight."""
        near = np.flatnonzero((straight_lengths(tissue, placements) <= tissue.max_lengths).all(axis=1))
        probes = (self._probes @ placements[0, :3, :3].T)[:, None] + placements[near, :3, 3]
        return near[~(states(self._collider.field, probes) == INSIDE).any(axis=0)]

    def _best_pruned(self, tissue: Tissue, placements: Floats) -> tuple[int, Floats] | None:
        turn, offsets, candidates = placements[0, :3, :3], placements[:, :3, 3], self._candidates(tissue, placements)
        if not len(candidates):
            return None
        batches = [
            RayBatch(target, table, *self._aimed(pair, turn, offsets[candidates]))
            for pair, target, table in zip(self._pairs, self._targets, self._tables, strict=True)
        ]
        bounds = self._bounds(batches, slice(None))
        waiting, size, best_raw = np.argsort(-bounds, kind="stable"), 1, -1.0
        best: tuple[int, Floats] = -1, np.empty(0)
        while len(waiting) and beats(bounds[waiting[0]], candidates[waiting[0]], best_raw, best[0]):
            # Candidates taken together share NumPy's overhead. Few go first, since an early winner prunes the rest.
            chosen, waiting, size = waiting[:size], waiting[size:], min(2 * size, _MOST_AT_ONCE)
            left = self._cast_while_hopeful(batches, chosen[bounds[chosen] >= best_raw], best_raw)
            finished = [(_summed([batch.hits(row) for batch in batches]), candidates[row]) for row in left]
            scored = [(float(self._raw(sums)), index, sums) for sums, index in finished]
            for raw, index, sums in sorted(scored, key=lambda each: (-each[0], each[1])):
                hopeful = beats(raw, index, best_raw, best[0]) and not any(gap_broken(tissue, sums))
                if hopeful and self._allowed(tissue, placements[[index]])[0]:
                    best_raw, best = raw, (index, sums)
        return best if best_raw >= 0 else None

    def _cast_while_hopeful(self, batches: list[RayBatch], chosen: Ints, least: float) -> Ints:
        """Casts the candidates' rays in rounds, and gives those that may still score `least` when all are cast."""
        rounds = min(_MOST_ROUNDS, 1 + sum(batch.pending(chosen) for batch in batches) // _RAYS_A_ROUND)
        for part in range(rounds):
            for batch in batches:
                batch.cast(chosen, slice(part, None, rounds))
            chosen = chosen[self._bounds(batches, chosen) >= least]
        return chosen

    def _bounds(self, batches: list[RayBatch], chosen: Ints | slice) -> Floats:
        sides = [batch.extremes(chosen) for batch in batches]
        return raw_bound(sides[0], sides[-1], self._alternative)

    def _raw(self, sums: Floats) -> Floats:
        return raw_of(*subscores_of(sums, self._ray_counts).T, self._alternative)  # type: ignore[call-arg]

    def _cast(self, placement: Floats) -> list[tuple[Floats, Floats]]:
        aims = (self._aimed(pair, placement[:3, :3], placement[None, :3, 3]) for pair in self._pairs)
        return [target.cast(o + shift, d) for target, (o, d, shift) in zip(self._targets, aims, strict=True)]

    def _aimed(self, pair: Pair, turn: Floats, offsets: Floats) -> tuple[Floats, Floats, Floats]:
        """Origins and directions in the target's axes, and how far each offset moves the origins there."""
        axes, centre = pair.into_target[:3, :3], pair.into_target[:3, 3]
        moves, turn = (axes, turn) if self.joint.rays_from == "distal" else (-axes @ turn.T, turn.T)
        # Not a matrix product, whose rounding depends on the number of rows.
        shifts = (offsets[:, None] * moves).sum(axis=2)
        return pair.origins @ (axes @ turn).T + centre, pair.directions @ (axes @ turn).T, shifts


def _placements(turn: Floats, offsets: Floats) -> Floats:
    placements = np.tile(np.eye(4), (len(offsets), 1, 1))
    placements[:, :3, :3], placements[:, :3, 3] = turn, offsets
    return placements


def _summed(hits: list[tuple[Floats, Floats]]) -> Floats:
    kept = ((lengths[lengths >= 0], angles[lengths >= 0]) for lengths, angles in hits)
    return np.array([(len(d), d.sum(), (d**2).sum(), angles.sum(), d.min(initial=np.inf)) for d, angles in kept])
