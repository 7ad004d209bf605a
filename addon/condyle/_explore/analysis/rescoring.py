"""Scoring a result's poses again from its joint, to see that the result is what the bones give."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats, Ints
from ..._engines.protocol import Engine
from ..result import Result
from .diagnostics import raws_agree

_BEST = 50


@dataclass(frozen=True, eq=False)
class Rescoring:
    """`wrong` counts rows whose viability, or what removes them, differs. `differences` are of the viable rest."""

    rows: int
    wrong: int
    differences: Floats

    @property
    def agrees(self) -> bool:
        return not self.wrong and raws_agree(self.differences)


def sample_of(result: Result, threshold: float, count: int) -> Ints:
    """At most `count` rows: the best, then equal shares of the high-scoring, the other viable and the rest."""
    if len(result) <= count:
        return np.arange(len(result))
    ranked = np.argsort(-np.where(result.viable, result.raw, -1), kind="stable")
    best, rest = np.split(ranked, [min(_BEST, count)])
    high, viable = result.at_least(threshold)[rest], result.viable[rest]
    chosen, left = [best], count - len(best)
    for done, group in enumerate(sorted((rest[high], rest[viable & ~high], rest[~viable & ~high]), key=len)):
        taken = min(len(group), left // (3 - done))
        chosen.append(group[np.linspace(0, len(group) - 1, taken).astype(int)])
        left -= taken
    return np.unique(np.concatenate(chosen))


def rescored(result: Result, engine: Engine, rows: Ints) -> Rescoring:
    """Each viable row is scored as it stands. In a sweep, each rotation's whole prism is searched again too."""
    viable = rows[result.viable[rows]]
    again = engine.score(result.configurations[viable])
    gaps = np.abs(np.nan_to_num(again.gap) - np.nan_to_num(result.gap[viable])) / (np.nanmax(again.gap, initial=0) or 1)
    errors = np.c_[again.raw - result.raw[viable], again.subscores - result.subscores[viable], gaps]
    wrong = set(viable[~again.viable])
    if result.grid is not None:
        best = engine.best(result.rotations[rows])
        short = best.raw - result.raw[rows]
        if result.settings.get("refine_guided"):
            # A guided row may fall short of the best, as its result says, but it may never beat it.
            short = np.where(result.cell[rows] < result.grid.step, np.minimum(short, 0), short)
        errors = np.c_[errors, short[result.viable[rows]]]
        wrong |= set(rows[best.viable != result.viable[rows]])
        if (removed := result.removed_by) is not None:
            closed = rows[~result.viable[rows]]
            wrong |= set(closed[(engine.removers(result.rotations[closed]) != removed[closed]).any(axis=1)])
    # A stored number that is missing is as far off as a raw can be.
    differences = np.nan_to_num(np.abs(errors), nan=5, posinf=5).max(axis=1)
    return Rescoring(len(rows), len(wrong), differences[~np.isin(viable, list(wrong))])
