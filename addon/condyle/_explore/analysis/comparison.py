"""Two sweeps side by side: where their scores differ, and how far their high-scoring regions overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, warn
from ..._joints.conventions import straight_fe
from ..result import HIGH_SCORE, Result
from .regions import check_threshold

_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Comparison:
    """One row for each rotation that both sweeps have. Each sweep is scored against its own calibration.

    rotations: (n, 3). cell: (n,) the larger of the two cells' edges.
    rows: (2, n) the rows of the first and of the second result.
    """

    first: Result
    second: Result
    threshold: float
    rotations: Floats
    cell: Floats
    rows: Ints

    @property
    def scores(self) -> Floats:
        """The (2, n) scores of both sweeps, NaN where not viable."""
        return np.stack([self.first.score[self.rows[0]], self.second.score[self.rows[1]]])

    @property
    def difference(self) -> Floats:
        """The second score less the first; NaN unless both are viable."""
        first, second = self.scores
        return second - first

    @property
    def viable(self) -> Flags:
        """(2, n): whether each rotation is viable in each sweep."""
        return np.stack([self.first.viable[self.rows[0]], self.second.viable[self.rows[1]]])

    @property
    def high(self) -> Flags:
        """(2, n): whether each reaches the threshold."""
        pairs = zip((self.first, self.second), self.rows, strict=True)
        return np.stack([result.at_least(self.threshold)[rows] for result, rows in pairs])

    @property
    def overlap(self) -> float | None:
        """The high-scoring regions' intersection over their union, by cosine-corrected volume; None without either."""
        either = self._weight(np.logical_or(*self.high))
        return self._weight(np.logical_and(*self.high)) / either if either else None

    @property
    def shared(self) -> tuple[float | None, float | None]:
        """For each sweep, the share of its high-scoring region that is high-scoring in the other too."""
        both = self._weight(np.logical_and(*self.high))
        first, second = (both / own if (own := self._weight(high)) else None for high in self.high)
        return first, second

    @property
    def summary(self) -> dict[str, Any]:
        """The figures, in JSON's types."""
        differences = self.difference[np.isfinite(self.difference)]
        return {
            "rotations": len(self.rotations),
            "threshold": self.threshold,
            "overlap": self.overlap,
            **dict(zip(("share_of_first", "share_of_second"), self.shared, strict=True)),
            "viable_in_one": int(np.logical_xor(*self.viable).sum()),
            "mean_difference": float(differences.mean()) if len(differences) else None,
            "largest_difference": float(differences[np.abs(differences).argmax()]) if len(differences) else None,
            "provisional": self.first.provisional or self.second.provisional,
        }

    @property
    def sentences(self) -> list[str]:
        found = self.summary
        lines = ["{rotations:,} rotations compared; {viable_in_one:,} are viable in only one sweep"]
        if found["overlap"] is None:
            lines.append("Neither sweep scores {threshold:g} at these rotations")
        else:
            lines.append("The regions scoring {threshold:g} and up overlap by {overlap:.1%} (intersection over union)")
        if found["overlap"]:
            lines[-1] += ": {share_of_first:.1%} of the first and {share_of_second:.1%} of the second"
        if found["mean_difference"] is not None:
            lines.append("Second score less first: mean {mean_difference:+.2f}, largest {largest_difference:+.2f}")
        if found["provisional"]:
            lines.append("The scores are provisional, as only part of pose space was swept")
        return [line.format(**found) for line in lines]

    def _weight(self, chosen: Flags) -> float:
        varied = int((self.rotations.min(axis=0) < self.rotations.max(axis=0)).sum())
        return weight_of(self.rotations[chosen], self.cell[chosen], varied)


def compare(first: Result, second: Result, threshold: float = HIGH_SCORE) -> Comparison:
    check_comparable([first, second], threshold)
    keys = identities([first.rotations, second.rotations])
    _, *rows = np.intersect1d(keys[0], keys[1], return_indices=True)
    if not len(rows[0]):
        raise CondyleError("these sweeps have no rotation in common; sweep both with the same step and ranges")
    if (straight := straight_fe(first.kind)) != straight_fe(second.kind):
        warn(
            f"the {first.kind} joint is straight at fe = {straight:g} and the {second.kind} joint at "
            f"{straight_fe(second.kind):g}, so these two maps do not line up"
        )
    if first.grid and second.grid and first.grid.axes != second.grid.axes:
        warn(f"these sweeps have different grids; only the {len(rows[0]):,} rotations in both are compared")
    cell = np.maximum(first.cell[rows[0]], second.cell[rows[1]])
    return Comparison(first, second, threshold, first.rotations[rows[0]], cell, np.stack(rows))


def check_comparable(results: Sequence[Result], threshold: float) -> None:
    check_threshold(threshold)
    for result in results:
        if result.grid is None:
            raise CondyleError(f"only sweeps can be compared, and the result for {result.name} is a {result.method}")


def weight_of(rotations: Floats, cell: Floats, varied: int) -> float:
    """The cosine-corrected size of cells in which `varied` of the three angles vary: with all three, deg³."""
    abad, half = np.radians(rotations[:, 1]), np.radians(cell) / 2
    # The mean of cos(abad) over the cell, which at a pole is small but not zero.
    cosine = (np.sin(np.minimum(abad + half, np.pi / 2)) - np.sin(np.maximum(abad - half, -np.pi / 2))) / (2 * half)
    return float((cell**varied * cosine).sum())


def identities(sets: Sequence[Floats]) -> list[Ints]:
    """For each set of (n, 3) rotations, a whole number for each rotation, equal where the rotations are."""
    ends = np.cumsum([len(rotations) for rotations in sets])
    numbers = np.zeros(ends[-1], dtype=np.int64)
    for axis in range(3):
        angles = np.concatenate([rotations[:, axis] for rotations in sets])
        values, ranks = np.unique(angles.round(_DECIMALS), return_inverse=True)
        numbers = numbers * len(values) + ranks
    return np.split(numbers, ends[:-1])
