"""The guided search for each rotation's best translation. See docs/sweeps.md.

Neighbouring rotations score alike, so most translations can be ruled out by prediction. Rotations are taken in blocks
of 5 × 5 × 5: the centre, then the corners, then the points half way between those, then the rest. Each stage is
predicted from those before it, and the exact search then passes over any translation whose prediction, plus a margin,
is below the best. What is reported is viable and exactly scored, but a better translation may have been missed.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._engines.protocol import GuidedEngine
from ..._joints.score import HitSum, Scores, raw_of, rows_from
from ..grid import Grid

SIDE = 5
_REACH = SIDE // 2
# Margins, in raw. A prediction is made by few rays, from the centre alone, from the corners, or from next door.
_BY_FEW_RAYS, _FROM_CENTRE, _FROM_CORNERS, _FROM_NEXT_DOOR = 0.08, 0.35, 0.1, 0.05
# What the first and the last of those grow by, for each unit of `_doubt`.
_FOR_DOUBT, _FOR_DOUBT_NEXT_DOOR = 0.45, 0.05
# Translations whose raw is within this of the best at the centre get predictions of their own at the corners.
_NEAR_BEST = 0.4
# How far below the best of its neighbours a rotation's best is first sought. It decides the time, and no result.
_EXPECTED_FALL = (0.12, 0.03, 0.02)


class _Estimates(NamedTuple):
    """For (rotations, translations). `terms` has a first axis of six: each side's overlap, congruence and length.

    Symmetry has a crease, so these are interpolated and raw is not. `variance` is the square of the margin.
    """

    terms: Floats
    variance: Floats


def offsets_of(free: tuple[bool, ...]) -> Ints:
    """The (n, 3) steps from a block's centre to its rotations. An angle that is not free has none."""
    return np.array([*product(*(range(-_REACH, _REACH + 1) if each else [0] for each in free))])


def blocks_of(grid: Grid, keys: Ints) -> Ints:
    """A number for the block of each key. On a 5° grid the blocks are its cells."""
    points = np.array(np.unravel_index(keys, grid.lattice))
    return np.ravel_multi_index(tuple((points + _REACH) // SIDE), np.add(grid.lattice, SIDE))


def best_at_keys(engine: GuidedEngine, grid: Grid, keys: Ints, widening: float) -> Scores:
    """A row for each key. Whole blocks are searched, so a row never depends on which others are asked for."""
    points, blocks = np.array(np.unravel_index(keys, grid.lattice)).T, blocks_of(grid, keys)
    free = tuple(size > 1 for size in grid.lattice)
    offsets, parts = offsets_of(free), []
    for block in np.unique(blocks):
        wanted = points[blocks == block]
        centre = (wanted[0] + _REACH) // SIDE * SIDE
        rotations = np.stack([axis.angles(each) for axis, each in zip(grid.axes, (centre + offsets).T, strict=True)], 1)
        rows = np.ravel_multi_index(tuple((wanted - centre - offsets[0]).T), [SIDE if each else 1 for each in free])
        parts.append(rows_from([best_in_block(engine, rotations, offsets, widening)], rows))
    return rows_from(parts, np.argsort(np.argsort(blocks, kind="stable")))


def best_in_block(engine: GuidedEngine, rotations: Floats, offsets: Ints, widening: float = 1.0) -> Scores:
    """A row for each rotation of a block, given its `offsets_of`. `widening` multiplies every margin."""
    block, stages = _Block(engine, rotations, widening), _stages(offsets)
    centre, corners, halves, rest = (np.flatnonzero(stages == number) for number in range(4))
    everything = np.arange(len(engine.joint.prism.translations))
    block.search(centre, block.rough(centre, everything), np.full(1, -np.inf))
    if np.isnan(block.best[centre[0]]):
        # Nothing to predict from, and where bones collide the exact search is quick.
        return engine.best(rotations, prune=True)
    if len(corners):
        terms = np.repeat(block.known.terms[:, centre], len(corners), axis=1)
        variance = np.full(terms.shape[1:], _FROM_CENTRE**2, dtype=np.float32)
        near = np.flatnonzero(block.raw(terms[:, 0]) + widening * _NEAR_BEST > block.best[centre[0]])
        terms[:, :, near], variance[:, near] = block.rough(corners, near)
        block.search(corners, _Estimates(terms, variance), block.best[centre] - _EXPECTED_FALL[0])
    for rows, parents, spacing, margin, fall in (
        (halves, corners, 2 * _REACH, _FROM_CORNERS, _EXPECTED_FALL[1]),
        (rest, np.flatnonzero(stages < 3), _REACH, _FROM_NEXT_DOOR, _EXPECTED_FALL[2]),
    ):
        if len(rows):
            nearness = 1 - np.abs(offsets[rows, None] - offsets[parents]) / spacing
            weights = np.maximum(nearness, 0).prod(axis=2).astype(np.float32)
            terms, variance = weights @ block.known.terms[:, parents], weights @ block.known.variance[parents]
            floor = weights @ np.nan_to_num(block.best[parents], nan=-100.0) - fall
            widened = margin + _FOR_DOUBT_NEXT_DOOR * _doubt(terms) * (rows is rest)
            block.search(rows, _Estimates(terms, variance + widened**2), floor, learn=rows is halves)
    return block.scores()


class _Block:
    """What is known so far of one block. `best` is each rotation's raw, and NaN where none is viable."""

    def __init__(self, engine: GuidedEngine, rotations: Floats, widening: float) -> None:
        self._engine, self._rotations, self._widening = engine, rotations, widening
        shape = len(rotations), len(engine.joint.prism.translations)
        self.known = _Estimates(np.zeros((6, *shape), dtype=np.float32), np.zeros(shape, dtype=np.float32))
        self.best = np.full(len(rotations), np.nan)
        self._parts: list[Scores] = []
        self._latest = np.zeros(len(rotations), dtype=int)

    def rough(self, rows: Ints, chosen: Ints) -> _Estimates:
        translations = self._engine.joint.prism.translations[chosen]
        poses = np.c_[np.repeat(self._rotations[rows], len(chosen), axis=0), np.tile(translations, (len(rows), 1))]
        terms = _terms(self._engine.rough_shares(poses)).reshape(6, len(rows), len(chosen))
        return _Estimates(terms, (_BY_FEW_RAYS + _FOR_DOUBT * _doubt(terms)) ** 2)

    def search(self, rows: Ints, estimates: _Estimates, floor: Floats, *, learn: bool = True) -> None:
        """Finds the rows' winners, at first among the translations that may reach the `floor`."""
        ceilings = (self.raw(estimates.terms) + self._widening * np.sqrt(estimates.variance)).astype(float)
        floor, left = np.broadcast_to(floor, len(rows)), np.arange(len(rows))
        while len(left):
            limited = np.where(ceilings[left] >= floor[:, None], ceilings[left], -np.inf)
            scores, shares = self._engine.best_below(self._rotations[rows[left]], limited, with_shares=learn)
            self._latest[rows[left]] = sum(map(len, self._parts)) + np.arange(len(left))
            self._parts.append(scores)
            self.best[rows[left]] = scores.raw
            if learn:
                row, column = np.nonzero(~np.isnan(shares[..., 0, 0]))
                estimates.terms[:, left[row], column] = _terms(shares[row, column])
                estimates.variance[left[row], column] = 0
            found = np.where(scores.viable, scores.raw, -np.inf)
            again = (np.isinf(limited) & (ceilings[left] >= found[:, None])).any(axis=1)
            left, floor = left[again], found[again]
        self.known.terms[:, rows], self.known.variance[rows] = estimates

    def scores(self) -> Scores:
        return rows_from(self._parts, self._latest)

    def raw(self, terms: Floats) -> Floats:
        symmetry = np.maximum(np.minimum(terms[4], terms[5]), 0) / np.maximum(np.maximum(terms[4], terms[5]), 1e-30)
        return raw_of(terms[0], terms[1], symmetry, terms[2], terms[3], self._engine.joint.formula == "alternative")


def _terms(shares: Floats) -> Floats:
    """The (6, n) terms of (n, patches, 4) hit sums per ray. Of one patch, the second length gives its symmetry."""
    overlap = shares[..., HitSum.HITS]
    means = shares / np.where(overlap > 0, overlap, 1)[..., None]
    congruence = (overlap > 0) * (1 - means[..., HitSum.ANGLE] / (np.pi / 2))
    first, second = means[:, 0, HitSum.LENGTH], means[:, -1, HitSum.LENGTH]
    if shares.shape[1] == 1:
        second = first - np.sqrt(np.maximum(means[:, 0, HitSum.SQUARED_LENGTH] - first**2, 0))
    return np.array([*overlap[:, [0, -1]].T, *congruence[:, [0, -1]].T, first, second], dtype=np.float32)


def _doubt(terms: Floats) -> Floats:
    """From 0 to 0.5. Overlap is least sure, and changes in the largest jumps, where about half of the rays hit."""
    return np.sqrt(np.maximum(terms[:2] * (1 - terms[:2]), 0)).mean(axis=0)


def _stages(offsets: Ints) -> Ints:
    stages = np.where((offsets % 2).any(axis=1), 3, 2)
    stages[(np.abs(offsets) == np.abs(offsets[0])).all(axis=1)] = 1
    stages[~offsets.any(axis=1)] = 0
    return stages
