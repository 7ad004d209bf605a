"""What a map shows, whether in a figure or in the viewport. It needs no Matplotlib."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._errors import CondyleError
from .._explore.lookup import canonical
from .._explore.result import HIGH_SCORE, Result
from .chart import Chart, around, chart_of, sizes_of

# Measured poses are joined by a line where they follow each other within this many degrees.
_CURVE_STEP = 15


@dataclass(frozen=True, eq=False)
class PoseMap:
    """A result as it is drawn. `poses` are (n, 3) measured rotations, with NaN for what is not known.

    colour: by "score", by "viability" or, for an ensemble's result, by "share". Then `high` is what any rig reaches,
        and `scores` are shares in percent.
    limit: coloured by limits, the viewport shows what this one of them removes, counted from 1; or with 0, all.
    """

    result: Result
    poses: Floats | None = None
    colour: str = "score"
    threshold: float = HIGH_SCORE
    cosine: bool = False
    limit: int = 0

    @cached_property
    def chart(self) -> Chart:
        return chart_of(self.result, cosine=self.cosine)

    def points(self, rows: Flags | Ints | slice) -> Floats:
        return self.chart.positions(self.result.rotations[rows])

    @cached_property
    def sizes(self) -> Floats:
        return sizes_of(self.result)

    @cached_property
    def high(self) -> Flags:
        return self.scores > 0 if self.colour == "share" else self.result.at_least(self.threshold)

    @property
    def sure(self) -> Flags:
        """Which rows reach the threshold; by share, in every rig."""
        return self.scores == 100 if self.colour == "share" else self.high

    def by_share(self) -> "PoseMap":
        """The same result coloured by share, at the threshold that its ensemble was swept for."""
        if self.result.share is None:
            raise CondyleError("only an ensemble's result has shares; make one with `condyle uncertainty`")
        return replace(self, colour="share", threshold=self.result.settings["threshold"])

    @cached_property
    def removed(self) -> Flags:
        """The rows that the chosen limit removes."""
        if (found := self.result.removed_by) is None:
            return np.zeros(len(self.result), dtype=bool)
        return found[:, self.limit] if 0 < self.limit < found.shape[1] else ~self.result.viable & ~found[:, 0]

    @cached_property
    def scores(self) -> Floats:
        """The (n,) scores, with -1 where not viable. Rounding never takes a row across the threshold."""
        if self.colour == "share":
            return 100 * self.result.extras["share"]
        scores = np.where(self.result.viable, np.nan_to_num(self.result.score), -1)
        return np.where(self.high, np.maximum(scores, self.threshold), np.minimum(scores, self.threshold - 1e-6))

    @cached_property
    def measured(self) -> Floats:
        return np.empty((0, 3)) if self.poses is None else self.chart.positions(canonical(self.poses))

    @property
    def flexion_alone(self) -> bool:
        return bool(len(self.measured) and np.isnan(self.measured[:, 1]).all())

    def limits(self, zoomed: bool) -> Floats:
        limits = np.array(self.chart.bounds)
        if zoomed and self.high.any():
            limits = around(self.points(self.high), self.sizes[self.high])
        elif self.result.grid is None and len(self.result):
            limits = around(self.points(slice(None)), self.sizes)
        margin = 0.03 * np.ptp(limits, axis=0) * zoomed
        low, high = np.r_[limits, self.measured - margin], np.r_[limits, self.measured + margin]
        return np.array([np.nanmin(low, axis=0), np.nanmax(high, axis=0)])


def described(result: Result) -> str:
    grid = result.grid
    how = f"search, {len(result):,} poses"
    if grid:
        how = f"{grid.step:g}° sweep" + f", refined to {grid.fine_step:g}°" * bool((result.cell < grid.step).any())
    if result.share is not None:
        how += f", {result.settings['rigs']} rigs"
    how += ", unfinished" * (not result.complete) + ", provisional scores" * result.provisional
    return how + ", no viable pose" * (not result.viable.any())


def curve_through(points: Floats) -> Floats:
    """(n, 3) measured poses with NaN at each jump between them; none if they are a list and no curve."""
    jumps = np.linalg.norm(np.diff(points, axis=0), axis=1) > _CURVE_STEP
    return np.insert(points, np.flatnonzero(jumps) + 1, np.nan, axis=0) if jumps.sum() < len(jumps) / 5 else points[:0]
