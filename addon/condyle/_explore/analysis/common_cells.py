"""The high-scoring regions of several sweeps on one set of cells, where they can be intersected."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..._arrays import Flags, Floats
from ..._joints.pose import wrapped
from ..result import Result
from .alignment import Alignment
from .comparison import identities, weight_of
from .interpolation import ScoreField
from .regions import Region, ranges_of

# A band may be only three cells thick, so each is split this many times along every angle, but not below 1°.
_SPLIT = 3
_MOST_POINTS = 1_000_000


@dataclass(frozen=True, eq=False)
class CommonCells:
    """The (n, 3) `rotations` at which any of k sweeps scores high.

    high: (k, n) whether each sweep does. edges: (k, n) the edge of its cell there in degrees; 0 where it has none.
    varied: how many of the three angles were swept. meet: whether the sweeps have any rotation in common at all.
    """

    rotations: Floats
    high: Flags
    edges: Floats
    varied: int
    meet: bool

    def weight(self, chosen: Flags, sweeps: Iterable[int]) -> float:
        """The cosine-corrected volume of the chosen rotations that all these sweeps hold, each as its largest cell."""
        edges = self.edges[list(sweeps)]
        chosen = chosen & (edges > 0).all(axis=0)
        return weight_of(self.rotations[chosen], edges[:, chosen].max(axis=0), self.varied)

    def overlap(self, sweeps: Sequence[int]) -> float | None:
        """The intersection of these sweeps' regions over their union; None if that is empty."""
        high = self.high[list(sweeps)]
        union = self.weight(np.any(high, axis=0), sweeps)
        return self.weight(np.all(high, axis=0), sweeps) / union if union else None

    def shared(self, sweeps: Sequence[int]) -> Region:
        """The region in which all these sweeps score high."""
        chosen, solid = np.all(self.high[list(sweeps)], axis=0), self.varied == 3
        ranges = ranges_of(self.rotations[chosen], float(self.edges[:, chosen].max())) if chosen.any() else ()
        return Region(int(chosen.sum()), ranges, self.weight(chosen, sweeps) if solid else None, solid)

    def unswept(self, sweep: int) -> float:
        """The share of this sweep's region that some other sweep does not hold."""
        own = self.weight(self.high[sweep], [sweep])
        return self.weight(self.high[sweep] & (self.edges == 0).any(axis=0), [sweep]) / own if own else 0.0


def own_cells(results: Sequence[Result], threshold: float) -> CommonCells:
    """The sweeps' own cells, matched by their rotations."""
    keys, flags = identities([result.rotations for result in results]), [r.at_least(threshold) for r in results]
    wanted, first = np.unique(np.concatenate([k[f] for k, f in zip(keys, flags, strict=True)]), return_index=True)
    rotations = np.concatenate([result.rotations[f] for result, f in zip(results, flags, strict=True)])[first]
    high, edges = np.zeros((len(results), len(wanted)), dtype=bool), np.zeros((len(results), len(wanted)))
    for index, result in enumerate(results):
        _, places, rows = np.intersect1d(wanted, keys[index], return_indices=True)
        high[index, places], edges[index, places] = flags[index][rows], result.cell[rows]
    varied = min(sum(count > 1 for count in result.grid.shape) for result in results if result.grid)
    return CommonCells(rotations, high, edges, varied, len(reduce(np.intersect1d, keys)) > 0)


def interpolated_cells(results: Sequence[Result], alignments: Sequence[Alignment], threshold: float) -> CommonCells:
    """Small cells in the reference's frames. Every sweep is interpolated alike, so none is favoured."""
    flags = [result.at_least(threshold) for result in results]
    poses = [a.to_reference(r.rotations[f]) for r, a, f in zip(results, alignments, flags, strict=True)]
    sizes = np.concatenate([result.cell[high] for result, high in zip(results, flags, strict=True)])
    finest = float(sizes.min())
    rotations, edge = _lattice(np.concatenate(poses), max(finest / _SPLIT, min(finest, 1)), float(sizes.max()))
    high, swept = np.zeros((2, len(results), len(rotations)), dtype=bool)
    for index, (result, alignment) in enumerate(zip(results, alignments, strict=True)):
        scores, own = ScoreField(result), alignment.from_reference(rotations)
        swept[index] = scores.swept(own)
        high[index, swept[index]] = scores.high(own[swept[index]], threshold)
    kept = high.any(axis=0)
    return CommonCells(rotations[kept], high[:, kept], edge * swept[:, kept], 3, bool(swept.all(axis=0).any()))


def _lattice(poses: Floats, edge: float, margin: float) -> tuple[Floats, float]:
    """The centres of cubes that fill the poses' box and a margin round it, and their edge, which divides 180°."""
    spans = ranges_of(poses, 0)
    # Towards a pole, a small turn is a large change of fe and lar.
    reach = 2 * margin / max(math.cos(math.radians(float(np.abs(poses[:, 1]).max()))), 1e-3)
    fe, lar = ((s.low - reach, s.high + reach) if s.high - s.low + 2 * reach < 350 else (-180, 180) for s in spans[::2])
    box = fe, (max(spans[1].low - 2 * margin, -90), min(spans[1].high + 2 * margin, 90)), lar
    edge = max(edge, (math.prod(high - low for low, high in box) / _MOST_POINTS) ** (1 / 3))
    edge = 180 / max(round(180 / edge), 1)
    axes = [np.arange(math.ceil(low / edge - 1e-9), math.ceil(high / edge - 1e-9)) * edge for low, high in box]
    points = np.stack(np.meshgrid(wrapped(axes[0]), axes[1], wrapped(axes[2]), indexing="ij"), axis=-1)
    return points.reshape(-1, 3).round(9), edge
