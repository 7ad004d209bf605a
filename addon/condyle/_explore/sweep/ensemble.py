"""An ensemble's settings, the choices of each of its rigs, and the rotations that a rig must be swept at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError
from ..._geometry.cleanup import DEFAULT_SMOOTH
from ..._joints.score import Scores
from ..._limits import MAX_RIGS
from ..grid import Grid
from ..result import HIGH_SCORE, REMOVED_BY, Result
from .plan import Plan, Rows, rows_of

RIGS, RIM, MOST_RIM = 16, 5.0, 25.0
# In units of `rim`: a bone's rims move as a whole by up to ±LEVEL, and wander about that with a root mean square of
# WAVE. Together they have a root mean square of 1.
LEVEL, WAVE = 1.5, 0.5
# In points below the threshold. Every rig is swept where the original is within NEAR, and at its peaks within REACH.
NEAR, REACH = 1.0, 10.0
_DESIGNS = 200


@dataclass(frozen=True, eq=False)
class EnsemblePlan:
    """All that decides an ensemble. `sweep` is the original's finished sweep; only its grid's own rotations are used.

    rigs: how many, the original included. rim: how far rims move, as a percentage of the joint's radius.
    """

    sweep: Result
    rigs: int = RIGS
    seed: int = 0
    rim: float = RIM
    threshold: float = HIGH_SCORE

    def __post_init__(self) -> None:
        for name, least, most in (("rigs", 2, MAX_RIGS), ("seed", 0, 2**32 - 1)):
            if not isinstance(value := getattr(self, name), Integral) or not least <= int(value) <= most:
                raise CondyleError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
            object.__setattr__(self, name, int(value))
        for name, limit in (("rim", MOST_RIM), ("threshold", 100.0)):
            if not isinstance(value := getattr(self, name), Real) or not 0 < float(value) <= limit:
                raise CondyleError(f"{name} must be a number above 0 and at most {limit:g}, not {value!r}")
            object.__setattr__(self, name, float(value))
        if self.sweep.grid is None or not self.sweep.complete:
            raise CondyleError("an ensemble repeats part of a finished sweep, and this result is not one")
        if not self.original.at_least(self.threshold).any():
            raise CondyleError(
                f"no rotation of this sweep's {self.grid.step:g}° grid scores {self.threshold:g} and up, so there is "
                "no region to vary; lower the threshold, or sweep with a finer step"
            )

    @cached_property
    def grid(self) -> Grid:
        return Grid(*(self.sweep.settings[key] for key in ("step", "fe", "abad", "lar")))

    @property
    def settings(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("rigs", "seed", "rim", "threshold")}
        return Plan(self.grid).settings | own | {"max_raw": self.sweep.max_raw}

    @cached_property
    def original(self) -> Result:
        """The sweep without its refinement or an earlier ensemble, on its own scale. Its rows fill the grid's shape."""
        grid, sweep = self.grid, self.sweep
        own = np.ones(len(sweep), dtype=bool)
        for axis, angles in zip(grid.axes, sweep.rotations.T, strict=True):
            own &= np.isin(angles, axis.angles(np.arange(axis.count) * axis.ratio))
        if not np.array_equal(sweep.rotations[own], grid.rotations(grid.keys())):
            raise CondyleError("this result lacks some rotations of its own grid")
        notes = {key: value for key, value in sweep.notes.items() if key != "uncertainty"}
        cell = np.full(grid.count, grid.step)
        extras = {key: values[own] for key, values in sweep.extras.items() if key == REMOVED_BY}
        return replace(sweep.subset(own), cell=cell, settings=self.settings, notes=notes, extras=extras)

    @cached_property
    def choices(self) -> Floats:
        """(rigs, 3): the levels of the proximal and of the distal rims, in units of `rim`, and passes of smoothing.

        Each choice is spread evenly over its range, in the order that leaves the three least correlated.
        """
        count, random = self.rigs - 1, np.random.default_rng(self.seed)
        if count == 1:
            shares = random.random((1, 3))
        else:
            designs = (random.random((_DESIGNS, 3, count)).argsort(axis=2) + 0.5) / count
            shares = min(designs, key=lambda design: round(float((np.corrcoef(design) ** 2).sum()), 9)).T
        varied = np.c_[LEVEL * (2 * shares[:, :2] - 1), np.floor(shares[:, 2] * (DEFAULT_SMOOTH + 1))]
        return np.r_[np.zeros((1, 3)), varied]

    @cached_property
    def reach(self) -> "Reach":
        scores = np.nan_to_num(self.original.score, nan=-np.inf).reshape(self.grid.shape)
        start = (scores >= self.threshold - NEAR) | _peaks(self.grid, scores, self.threshold)
        top = 100 * float(np.nanmax(self.original.raw) / (self.original.max_raw or np.nan))
        return Reach(self.grid, np.flatnonzero(start), self.threshold, top)


@dataclass(frozen=True, eq=False)
class Reach:
    """Finds where a rig reaches the threshold. Rotations are named by their index in the grid's `keys()`.

    start: those at which every rig is swept.
    top: what a rig's best raw scores. It is what the original's does: 100, unless a calibration found a better raw.
    """

    grid: Grid
    start: Ints
    threshold: float
    top: float

    def scores(self, raw: Floats) -> Floats:
        """A rig's scores from all its raws, with 0 for what is not viable."""
        raw = np.nan_to_num(raw)
        return self.top * (raw / (raw.max() or 1))

    def swept(self, best: Callable[[Floats], Scores]) -> Rows:
        """A rig's rows, given its engine's `best`.

        From `start` it spreads to the 26 neighbours of every rotation that reaches the threshold, and climbs from
        every peak within reach. So a rig's region ends only where the rotations all round it score less.
        """
        grid, keys, rows, parts = self.grid, self.grid.keys(), self.start, []
        done, raw = np.zeros(grid.count, dtype=bool), np.zeros(grid.count)
        while len(rows):
            parts.append(rows_of(rows, best(grid.rotations(keys[rows]))))
            done[rows], raw[rows] = True, parts[-1]["raw"]
            scores = np.where(done, self.scores(raw), -np.inf).reshape(grid.shape)
            spread = _largest_round(grid, (scores >= self.threshold) | _peaks(grid, scores, self.threshold))
            rows = np.flatnonzero(spread.ravel() & ~done)
        return np.concatenate(parts)


def _peaks(grid: Grid, scores: Floats, threshold: float) -> Flags:
    return (scores >= _largest_round(grid, scores)) & (scores > max(threshold - REACH, 0))


def _largest_round(grid: Grid, values: Any) -> Any:
    """For each cell of the grid, the largest of its own value and its 26 neighbours', across ±180 too."""
    from scipy.ndimage import maximum_filter

    return maximum_filter(values, size=3, mode=["wrap" if axis.closed else "nearest" for axis in grid.axes])
