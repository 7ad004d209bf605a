"""Runs a sweep on a pool: chunks, checkpoints, progress and the result."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .._arrays import Ints
from .._engines.protocol import Engine
from .._errors import CondyleError
from .._explore.grid import Grid
from .._explore.result import REMOVED_BY, Result
from .._explore.sweep.guided import blocks_of
from .._explore.sweep.plan import ROW, Plan, Rows
from .._limits import MAX_CONFIGURATIONS
from .guiding import Guidance, best_rows
from .pool import Pool, Task
from .progress import Progress
from .runs import Keep, Report, Run, distinct
from .store import Store

# Long enough to hide a chunk's round trip, short enough that a kill or a cancel loses next to nothing.
_CHUNK_SECONDS = 0.4
_FIRST_CHUNK, _LARGEST_CHUNK, _GROWTH = 4, 8192, 4
# Neighbours stay together for the processor's cache.
_RUN = 8
_SETTLING_CHUNKS = 4
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Sweep(Run[Plan]):
    """Finds the best translation at every rotation of the plan's grid, and then of its refinement."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_size(self.plan.grid.count)
        if self.plan.guided and self.engine != "compiled":
            raise CondyleError(f"guided refinement needs the compiled engine, not {self.engine}")
        self._parts: list[Rows] = [np.empty(0, ROW)]

    def so_far(self) -> Result:
        return self.plan.result(self.joint, self.engine, self._rows(), complete=False)

    def _check_size(self, rotations: int) -> None:
        if (count := rotations * len(self.joint.prism.translations)) > MAX_CONFIGURATIONS:
            raise CondyleError(
                f"this sweep has {count:,} configurations, and the limit is {MAX_CONFIGURATIONS:,}; "
                "use a larger step, narrower ranges or fewer steps of translation"
            )

    def _store(self, output: Path) -> Store:
        return Store(output, self.joint, self.plan, self.engine, overwrite=self.overwrite)

    def recall(self, rows: Rows) -> None:
        self._parts = [distinct(np.concatenate([self._rows(), rows]))]

    def _rows(self) -> Rows:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    def _complete(self, pool: Pool, report: Report, keep: Keep) -> Result:
        plan, guidance = self.plan, Guidance(self.joint, self.plan, pool, self._rows)
        while True:
            refining, keys = plan.lacking(self._rows())
            if not len(keys):
                break
            self._check_size(len(self._rows()) + len(keys))
            done = len(self._rows()) - plan.grid.count * refining
            progress = Progress("refine" if refining else "sweep", done, done + len(keys))
            report(progress)
            widening = guidance.widening if refining and plan.guided else None
            blocks = None if widening is None else blocks_of(plan.grid, keys)
            feed = _Feed(partial(_timed_rows, plan.grid, widening), keys, pool, blocks)
            for _, (rows, seconds) in pool.run(self.joint, self.engine, feed):
                keep(rows)
                self._parts.append(rows)
                self.computed += len(rows)
                feed.record(len(rows), seconds)
                progress = replace(progress, done=progress.done + len(rows), rate=feed.rate)
                report(progress)
        rows, notes = guidance.audited() if plan.guided else (self._rows(), {})
        result = replace(plan.result(self.joint, self.engine, rows, complete=True), notes=notes)
        return self._explained(result, pool, report) if self.joint.limits else result

    def _explained(self, result: Result, pool: Pool, report: Report) -> Result:
        """With what removes each rotation that is not viable. That is quick, so it is kept in no checkpoint."""
        keys, bits = np.sort(self._rows()["key"]), np.zeros((len(result), len(result.limits) // 8 + 1), dtype=np.uint8)
        feed = _Feed(partial(_removers, self.plan.grid), keys[~result.viable], pool)
        progress = Progress("limits", 0, int((~result.viable).sum()))
        for _, (own, found, seconds) in pool.run(self.joint, self.engine, feed):
            bits[np.searchsorted(keys, own)] = found
            feed.record(len(own), seconds)
            report(progress := replace(progress, done=progress.done + len(own), rate=feed.rate))
        return replace(result, extras={REMOVED_BY: bits})


def _removers(grid: Grid, keys: Ints, engine: Engine) -> tuple[Ints, Ints, float]:
    """A worker's task: these keys, their removers as bits, and the seconds that they took."""
    start = time.perf_counter()
    return keys, np.packbits(engine.removers(grid.rotations(keys)), axis=1), time.perf_counter() - start


def _timed_rows(grid: Grid, widening: float | None, keys: Ints, engine: Engine) -> tuple[Rows, float]:
    """A worker's task: the best translation at each of these keys, and the seconds that they took."""
    start = time.perf_counter()
    return best_rows(grid, keys, widening, engine), time.perf_counter() - start


class _Feed:
    """Deals the keys out in chunks of equal time.

    A high-scoring rotation costs many times what a colliding one does, so every chunk is drawn from all over the
    grid. That keeps the workers level and makes the pace so far a fair guide to the rest. Keys that have the
    same number in `blocks` stay in one chunk.
    """

    def __init__(
        self, work: Callable[[Ints, Engine], object], keys: Ints, pool: Pool, blocks: Ints | None = None
    ) -> None:
        self._work, self._pool = work, pool
        runs = np.arange(len(keys)) // _RUN if blocks is None else blocks
        order = np.argsort(runs * _GOLDEN_RATIO % 1, kind="stable")
        self._keys = keys[order]
        self._ends = None if blocks is None else np.r_[np.flatnonzero(np.diff(blocks[order])) + 1, len(keys)]
        self._size = _FIRST_CHUNK
        self._history: list[tuple[float, int]] = []
        self.rate: float | None = None

    def __iter__(self) -> Iterator[Task]:
        dealt = 0
        while left := len(self._keys) - dealt:
            # Chunks shrink towards the end, so that no worker is left alone with a long one.
            share = left if self._pool.size == 1 else max(left // (2 * self._pool.size), _FIRST_CHUNK)
            size = min(self._size, share, left)
            if self._ends is not None:
                size = int(self._ends[np.searchsorted(self._ends, dealt + size)]) - dealt
            yield partial(self._work, self._keys[dealt : dealt + size])
            dealt += size

    def record(self, rotations: int, seconds: float) -> None:
        fitting = rotations * _CHUNK_SECONDS / max(seconds, 1e-6)
        self._size = max(1, int(min(fitting, _GROWTH * self._size, _LARGEST_CHUNK)))
        now, history = time.monotonic(), self._history
        history.append((now, rotations + (history[-1][1] if history else 0)))
        # The first chunks wait for engines and their tables, so only the later two thirds tell the pace.
        then, done = history[len(history) // 3]
        if len(history) >= _SETTLING_CHUNKS * (1 + self._pool.size) and now - then >= _CHUNK_SECONDS:
            self.rate = (history[-1][1] - done) / (now - then)
