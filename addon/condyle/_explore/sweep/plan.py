"""A sweep's settings, the rotations that it still lacks, and the result of those that it has.

What is lacking depends on the finished rows alone, never on their order, so a sweep ends with the same rows
however it was divided, stopped or resumed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Ints
from ..._errors import CondyleError
from ..._joints.joint import Joint
from ..._joints.pose import ANGLES
from ..._joints.score import Scores
from ..._limits import MAX_ROTATIONS
from ..grid import Grid
from ..result import Result, result_of
from . import refinement

REFINEMENTS = ("box", "grow")
REFINE_THRESHOLD = 85.0
# Checkpoints store rows in this layout.
ROW = np.dtype(
    [
        ("key", "<i8"),
        ("translation", "<f8", 3),
        ("subscores", "<f8", 5),
        ("raw", "<f8"),
        ("gap", "<f8"),
        ("viable", "?"),
    ]
)
Rows: TypeAlias = NDArray[np.void]


@dataclass(frozen=True)
class Plan:
    """All that decides a sweep. `refine_threshold` is a score, with 100 for the best of the grid's own rotations.

    With `guided`, refinement uses the guided search in place of the exact one.
    """

    grid: Grid = field(default_factory=Grid)
    refine: str | None = None
    refine_threshold: float = REFINE_THRESHOLD
    guided: bool = False

    def __post_init__(self) -> None:
        if self.refine not in (None, *REFINEMENTS):
            raise CondyleError(f"refine must be one of {', '.join(REFINEMENTS)}, not {self.refine!r}")
        if not 0 < self.refine_threshold <= 100:
            raise CondyleError(
                f"the refinement's threshold must be above 0 and at most 100, not {self.refine_threshold}"
            )
        if self.guided and not self.refine:
            raise CondyleError("only refinement can be guided, so ask for refinement too")
        if self.refine and self.grid.step <= 1:
            raise CondyleError(f"refinement sweeps again at 1°, so it needs a step above that, not {self.grid.step:g}°")

    @property
    def settings(self) -> dict[str, Any]:
        threshold = float(self.refine_threshold) if self.refine else None
        ranges = {name: list(getattr(self.grid, name)) for name in ANGLES}
        guided = {"refine_guided": True} if self.guided else {}
        return {"step": self.grid.step, **ranges, "refine": self.refine, "refine_threshold": threshold, **guided}

    def lacking(self, rows: Rows) -> tuple[bool, Ints]:
        """Whether it is refinement that comes next, and the keys to sweep. None are left once the sweep is finished."""
        own = self.grid.keys()
        keys = np.setdiff1d(own, rows["key"], assume_unique=True)
        if len(keys) or not self.refine:
            return False, keys
        coarse = np.isin(rows["key"], own, assume_unique=True)
        best = rows["raw"][coarse & rows["viable"]].max(initial=0)
        if best == 0:
            return False, keys
        high = rows["raw"] / best >= self.refine_threshold / 100
        if self.refine == "box":
            cells = refinement.box(self.grid, rows["key"][high & coarse])
        else:
            cells = refinement.grown(self.grid, rows["key"][high])
        keys = np.setdiff1d(refinement.keys_in(self.grid, cells), rows["key"], assume_unique=True)
        if len(rows) + len(keys) > MAX_ROTATIONS:
            raise CondyleError(f"refinement would add {len(keys):,} rotations, which is too many; raise its threshold")
        return True, keys

    def result(self, joint: Joint, engine: str, rows: Rows, *, complete: bool) -> Result:
        grid, order = self.grid, np.argsort(rows["key"])
        keys = rows["key"][order]
        configurations = np.concatenate([grid.rotations(keys), rows["translation"][order]], axis=1)
        columns: dict[str, Any] = {name: rows[name][order] for name in ("viable", "subscores", "raw", "gap")}
        cells = grid.cells(keys)
        refined = np.zeros(grid.count, dtype=bool)
        refined[cells[keys != grid.keys()[cells]]] = True
        return result_of(
            joint,
            Scores(configurations, **columns, engine=engine),
            method="sweep",
            settings=self.settings,
            provisional=not (grid.whole and complete),
            cell=np.where(refined[cells], grid.fine_step, grid.step),
            complete=complete,
        )

    def rows(self, unrefined: Result) -> Rows:
        """The rows of a finished sweep of this grid."""
        return rows_of(self.grid.keys(), unrefined)


def plan_of(settings: Mapping[str, Any]) -> Plan:
    grid = Grid(*(settings[key] for key in ("step", *ANGLES)))
    threshold = settings.get("refine_threshold") or REFINE_THRESHOLD
    return Plan(grid, settings.get("refine"), threshold, bool(settings.get("refine_guided")))


def rows_of(keys: Ints, scores: Scores) -> Rows:
    rows = np.empty(len(keys), ROW)
    rows["key"], rows["translation"] = keys, scores.configurations[:, 3:]
    for name in ("subscores", "raw", "gap", "viable"):
        rows[name] = getattr(scores, name)
    # Arithmetic leaves NaNs of either sign, which would make equal results differ as files.
    for name in ("translation", "subscores", "raw", "gap"):
        rows[name][np.isnan(rows[name])] = np.nan
    return rows
