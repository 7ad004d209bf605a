"""How far one degree of freedom of a search's poses is confined by another."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError
from ..._joints.pose import ANGLES, DEGREES_OF_FREEDOM
from ..result import Result
from ..search.space import CIRCULAR
from .regions import SCATTERED_GAP, arc, check_threshold

SLICES = 24
# A slice of fewer poses than this says nothing of a range.
_FEWEST = 5
# With more freedom than this left, the middles of the ranges trace no path that a slope would describe.
_COUPLED = 0.5
# A path is straight if a line leaves less than this share of its spread.
_STRAIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Dependence:
    """The range of `name` in each slice of `given`.

    slices, ranges: (m, 2) the lowest and highest value of each, among the poses in the slice. poses: (m,) how many.
    freedom: the mean of those ranges as a share of the whole range of `name`; None if no slice has enough poses.
    slope: the change of `name` for each unit of `given` along the middles of the ranges, if those lie on a line.
    """

    name: str
    given: str
    slices: Floats
    ranges: Floats
    poses: Ints
    freedom: float | None
    slope: float | None


@dataclass(frozen=True, eq=False)
class Coupling:
    """How a search's free `names` depend on each other. `values` is (n, free), in one piece across ±180."""

    names: tuple[str, ...]
    units: tuple[str, ...]
    values: Floats
    scores: Floats
    pairs: dict[tuple[str, str], Dependence]

    @property
    def numbers(self) -> dict[str, Any]:
        """In JSON's types. `freedom[a][b]` is that of a given b, and `slope[a][b]` likewise."""
        ends = np.c_[self.values.min(axis=0), self.values.max(axis=0)].tolist()
        found: dict[str, Any] = {"poses": len(self.values), "ranges": dict(zip(self.names, ends, strict=True))}
        for key in ("freedom", "slope"):
            found[key] = {
                name: {given: getattr(self.pairs[name, given], key) for given in self.names if given != name}
                for name in self.names
            }
        return found

    @property
    def table(self) -> list[list[str]]:
        """A header, and a row for each degree of freedom: its whole range, and its freedom given each of the others."""
        rows = [["", "Range", *(f"given {name}" for name in self.names)]]
        for name, unit, values in zip(self.names, self.units, self.values.T, strict=True):
            shares = (self.pairs[name, given].freedom if given != name else None for given in self.names)
            span = f"{values.min():.4g} to {values.max():.4g}{'' if name in ANGLES else ' '}{unit}"
            rows.append([name, span, *("" if share is None else f"{share:.0%}" for share in shares)])
        return rows

    @property
    def slopes(self) -> list[str]:
        """A sentence for each coupled pair, the tightest first."""
        units = {name: unit.replace("°", "deg") for name, unit in zip(self.names, self.units, strict=True)}
        said: dict[frozenset[str], str] = {}
        for pair in sorted(self.pairs.values(), key=lambda pair: pair.freedom or 0):
            if pair.slope is not None:
                text = f"{pair.name} follows {pair.given} at {pair.slope:.4g} {units[pair.name]}/{units[pair.given]}"
                said.setdefault(frozenset((pair.name, pair.given)), text)
        return list(said.values())


def coupling_of(result: Result, threshold: float | None = None) -> Coupling:
    """Among all viable poses, or those that score `threshold` and up."""
    if result.grid is not None:
        raise CondyleError("coupling needs the result of a search: a sweep keeps only one translation a rotation")
    if threshold is not None:
        check_threshold(threshold)
    chosen = result.viable if threshold is None else result.at_least(threshold)
    values = result.configurations[chosen]
    axes: list[int] = np.flatnonzero(np.ptp(values, axis=0) > 0).tolist() if len(values) else []
    if len(axes) < 2:
        raise CondyleError(f"coupling needs two degrees of freedom that vary, and these {len(values):,} poses have not")
    for axis in np.flatnonzero(CIRCULAR):
        low = arc(values[:, axis], SCATTERED_GAP).low - 1e-6
        values[:, axis] = low + (values[:, axis] - low) % 360
    names = tuple(DEGREES_OF_FREEDOM[axis] for axis in axes)
    pairs = {
        (DEGREES_OF_FREEDOM[a], DEGREES_OF_FREEDOM[b]): _dependence(values, a, b) for a, b in permutations(axes, 2)
    }
    units = tuple("°" if name in ANGLES else result.unit for name in names)
    return Coupling(names, units, values[:, axes], result.score[chosen], pairs)


def _dependence(values: Floats, axis: int, given: int) -> Dependence:
    own, other = values[:, axis], values[:, given]
    indices = np.minimum((other - other.min()) / np.ptp(other) * SLICES, SLICES - 1).astype(np.int8)
    parts = np.split(np.argsort(indices, kind="stable"), np.cumsum(np.bincount(indices))[:-1])
    parts = [rows for rows in parts if len(rows) >= _FEWEST]
    # Only an angle that goes all the way round can have a range that passes the cut.
    round_ = bool(CIRCULAR[axis] and np.ptp(own) >= 360 - SCATTERED_GAP)
    slices = np.array([_ends(other[rows], False) for rows in parts]).reshape(-1, 2)
    ranges = np.array([_ends(own[rows], round_) for rows in parts]).reshape(-1, 2)
    freedom = min(float(np.diff(ranges).mean() / np.ptp(own)), 1.0) if parts else None
    slope = None
    if freedom is not None and freedom < _COUPLED and len(parts) > 2:
        slope = _slope(
            slices.mean(axis=1), np.unwrap(ranges.mean(axis=1), period=360) if round_ else ranges.mean(axis=1)
        )
    counts = np.array([len(rows) for rows in parts], dtype=np.int64)
    return Dependence(DEGREES_OF_FREEDOM[axis], DEGREES_OF_FREEDOM[given], slices, ranges, counts, freedom, slope)


def _slope(x: Floats, y: Floats) -> float | None:
    line = np.polyfit(x, y, 1)
    return float(line[0]) if (y - np.polyval(line, x)).std() < _STRAIGHT * y.std() else None


def _ends(values: Floats, circular: bool) -> tuple[float, float]:
    if not circular:
        return float(values.min()), float(values.max())
    span = arc(values)
    return span.low, span.high
