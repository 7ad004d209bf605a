"""Checks a guided refinement against the exact search: first to choose its margin, and then to report on it.

Both checks depend on the plan and the rows alone, so a resumed run makes them again and finds the same.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from .._arrays import Floats, Ints
from .._engines.protocol import Engine, GuidedEngine
from .._explore.grid import Grid
from .._explore.sweep.guided import best_at_keys, blocks_of
from .._explore.sweep.plan import ROW, Plan, Rows, rows_of
from .._joints.joint import Joint
from .pool import Pool

# What margins may be multiplied by. None is the exact search.
WIDENINGS = (1.0, 2.0, 4.0, None)
# A check fails if a smaller share has the exact winner, or if any row is more than this many points short.
_SAME, _SHORT = 0.99, 0.5
# The trial takes some rotations from each of some blocks, and the audit takes a random sample and the best rows.
_TRIAL_BLOCKS, _A_BLOCK, _SAMPLE, _BEST = 40, 20, 1500, 300
# Of a small refinement, a check takes no more than this share, though never less than a block's worth.
_SHARE, _LEAST = 0.02, 40
_CHUNK = 100


def best_rows(grid: Grid, keys: Ints, widening: float | None, engine: Engine) -> Rows:
    if widening is None:
        return rows_of(keys, engine.best(grid.rotations(keys)))
    return rows_of(keys, best_at_keys(cast("GuidedEngine", engine), grid, keys, widening))


class Guidance:
    """The checks of one guided sweep. `rows` gives those that it has so far, and its grid must be finished."""

    def __init__(self, joint: Joint, plan: Plan, pool: Pool, rows: Callable[[], Rows]) -> None:
        self._joint, self._plan, self._grid, self._pool, self._so_far = joint, plan, plan.grid, pool, rows

    def audited(self) -> tuple[Rows, dict[str, Any]]:
        """All the rows, with what the check found mended, and the result's note of it."""
        rows = self._so_far()[np.argsort(self._so_far()["key"])]
        fine = ~np.isin(rows["key"], self._coarse["key"])
        if not fine.any():
            return rows, {}
        rows[fine], record = self._audited(rows[fine], self.widening)
        return rows, {"guided": record}

    @cached_property
    def _coarse(self) -> Rows:
        return (rows := self._so_far())[np.isin(rows["key"], self._grid.keys())]

    @cached_property
    def widening(self) -> float | None:
        """The narrowest margin that passes a trial on the first rotations to be refined."""
        keys = self._plan.lacking(self._coarse)[1]
        random, blocks = np.random.default_rng(0), blocks_of(self._grid, keys)
        count = min(_TRIAL_BLOCKS, _allowed(len(keys)) // _A_BLOCK)
        chosen = random.permutation(np.unique(blocks))[:count]
        parts = [np.sort(random.permutation(keys[blocks == block])[:_A_BLOCK]) for block in chosen]
        exact = self._rows(parts, None)
        return next(each for each in WIDENINGS if each is None or _passes(self._short(self._rows(parts, each), exact)))

    def _audited(self, rows: Rows, widening: float | None) -> tuple[Rows, dict[str, Any]]:
        """The guided rows, in order of key, with what the check found mended; and the record of the check.

        Where the random sample fails as a whole, everything is searched again with the next margin. Otherwise each
        block that holds a row that is too short gets the exact search.
        """
        if widening is None:
            return rows, {"margin": None, "rotations": len(rows)}
        rows = rows.copy()
        sample = np.sort(np.random.default_rng(1).permutation(len(rows))[: min(_SAMPLE, _allowed(len(rows)))])
        best = np.argsort(-np.nan_to_num(rows["raw"]), kind="stable")[: min(_BEST, _allowed(len(rows)))]
        checked = np.union1d(sample, best)
        exact = self._rows(_chunks(rows["key"][checked]), None)
        short, blocks = self._short(rows[checked], exact), blocks_of(self._grid, rows["key"])
        in_sample = np.isin(checked, sample)
        if not _passes(np.minimum(short[in_sample], _SHORT)):
            wider = WIDENINGS[WIDENINGS.index(widening) + 1]
            order = np.argsort(blocks, kind="stable")
            parts = np.split(rows["key"][order], np.flatnonzero(np.diff(blocks[order])) + 1)
            rows[order] = self._rows(parts, wider)
            return self._audited(rows, wider)
        again = np.flatnonzero(np.isin(blocks, blocks[checked[short > _SHORT]]))
        rows[checked], rows[again] = exact, self._rows(_chunks(rows["key"][again]), None)
        return rows, {
            "margin": widening,
            "rotations": len(rows),
            "sampled": len(sample),
            "same_winner": int((short[in_sample] == 0).sum()),
            "best_checked": len(best),
            "largest_shortfall": float(short.max()),
            "searched_again": len(again),
        }

    def _rows(self, parts: list[Ints], widening: float | None) -> Rows:
        tasks: list[Callable[[Engine], Rows]] = [partial(best_rows, self._grid, keys, widening) for keys in parts]
        found = dict(self._pool.run(self._joint, "compiled", tasks))
        return np.concatenate([np.empty(0, ROW), *(found[task] for task in tasks)])

    def _short(self, guided: Rows, exact: Rows) -> Floats:
        """In points. Both searches score a configuration alike, so the same winner gives exactly 0."""
        return 100 * (np.nan_to_num(exact["raw"]) - np.nan_to_num(guided["raw"])) / np.nanmax(self._coarse["raw"])


def _passes(short: Floats) -> bool:
    return bool((short > 0).sum() <= (1 - _SAME) * len(short) and short.max(initial=0) <= _SHORT)


def _allowed(count: int) -> int:
    return max(int(_SHARE * count), _LEAST)


def _chunks(keys: Ints) -> list[Ints]:
    return [keys[start : start + _CHUNK] for start in range(0, len(keys), _CHUNK)]
