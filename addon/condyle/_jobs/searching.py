"""Runs a search on a pool: its tests in chunks, checkpoints, progress and the result.

A search is resumed by running it again from its seed, with the checkpoint answering every test that it holds. A
row's key is the test's number and a hash of its pose, so a row can never answer for another pose.
"""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path

import numpy as np

from .._arrays import Floats, Ints
from .._engines.protocol import Engine
from .._explore.analysis.removal import unsatisfied
from .._explore.result import Result
from .._explore.search.apse import Apse
from .._explore.search.plan import NoSeed, SearchPlan
from .._explore.sweep.plan import ROW, Rows, rows_of
from .._joints.score import Scores
from .pool import Pool
from .progress import Progress
from .runs import Keep, Report, Run, distinct
from .store import BaseStore

# A generation ends when its last chunk does, so chunks are shorter than a sweep's.
_CHUNK_SECONDS, _SHORTEST_SECONDS = 0.25, 0.004
_FIRST_CHUNK, _GROWTH = 8, 4
_PACE_CHUNKS, _PACE_SECONDS = 200, 1.0
# The poses that are looked into when no seed is found.
_EXPLAINED = 400
_MIXERS = np.uint64(0x9E3779B97F4A7C15) * np.arange(1, 12, 2, dtype=np.uint64)


@dataclass(frozen=True, eq=False)
class _Tests:
    """A task for a worker. `indices` say which rows of their batch these configurations are."""

    indices: Ints
    keys: Ints
    configurations: Floats
    colliding: bool

    def __call__(self, engine: Engine) -> tuple[Rows, float]:
        start = time.perf_counter()
        rows = rows_of(self.keys, engine.score(self.configurations, ignore_collision=self.colliding))
        return rows, time.perf_counter() - start


class Search(Run[SearchPlan]):
    """Tests the configurations that the search proposes, one batch after another."""

    _hopeless = (NoSeed,)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._apse = Apse(self.plan)
        self.recall(np.empty(0, ROW))
        self._chunk, self._shortest = _FIRST_CHUNK, 1
        self._pace = deque[tuple[float, int]](maxlen=_PACE_CHUNKS)

    def so_far(self) -> Result:
        return self._apse.result(self.joint, self.engine, complete=False)

    def _store(self, output: Path) -> BaseStore:
        return BaseStore(output, self.joint, self.so_far(), overwrite=self.overwrite)

    def recall(self, rows: Rows) -> None:
        self._known = distinct(rows)
        # A search through the rows' own column would copy it each time.
        self._known_keys = np.ascontiguousarray(self._known["key"])

    def _complete(self, pool: Pool, report: Report, keep: Keep) -> Result:
        apse, tried = self._apse, deque[Floats](maxlen=_EXPLAINED)

        def test(configurations: Floats, colliding: bool) -> Scores:
            tried.extend(configurations[: _EXPLAINED // 8])
            keys = _keys(apse.tested, configurations)
            rows, lacking = self._recalled(keys)
            done = apse.tested + len(keys) - len(lacking)
            report(Progress(apse.stage, done, apse.limit, self._rate))
            tasks = (_Tests(each, keys[each], configurations[each], colliding) for each in self._deal(lacking, pool))
            for task, (found, seconds) in pool.run(self.joint, self.engine, tasks) if len(lacking) else ():
                keep(found)
                rows[task.indices], done = found, done + len(found)
                self._record(len(found), seconds)
                if done < apse.limit:
                    report(Progress(apse.stage, done, apse.limit, self._rate))
            return Scores(configurations, rows["viable"], rows["subscores"], rows["raw"], rows["gap"], self.engine)

        try:
            apse.run(test)
        except NoSeed as error:
            if self.joint.limits and (cause := self._cause(np.array(tried), pool)):
                raise NoSeed(f"no viable seed among the {apse.tested:,} poses tested: {cause}") from error
            raise
        report(Progress(apse.stage, apse.tested, apse.tested))
        return apse.result(self.joint, self.engine, complete=True)

    def _cause(self, configurations: Floats, pool: Pool) -> str | None:
        """How the limits forbid all of these that the bones allow, if they do."""
        ((_, verdicts),) = pool.run(self.joint, self.engine, [methodcaller("verdicts", configurations)])
        broken = verdicts.broken[~verdicts.collides]
        if not len(broken) or not broken.any(axis=1).all():
            return None
        return unsatisfied(self.joint.limits, broken, self.joint.unit)

    def _recalled(self, keys: Ints) -> tuple[Rows, Ints]:
        """Rows for these keys, filled in from earlier runs, and the indices of those still to be tested."""
        indices = np.searchsorted(self._known_keys, keys)
        known = indices < np.searchsorted(self._known_keys, keys, side="right")
        rows = np.empty(len(keys), ROW)
        rows[known] = self._known[indices[known]]
        return rows, np.flatnonzero(~known)

    def _deal(self, indices: Ints, pool: Pool) -> Iterator[Ints]:
        while len(indices):
            # Chunks shrink towards the end, so that no worker is left alone with a long one.
            share = len(indices) if pool.size == 1 else max(len(indices) // (2 * pool.size), self._shortest)
            chunk, indices = np.split(indices, [min(self._chunk, share)])
            yield chunk

    def _record(self, tests: int, seconds: float) -> None:
        self.computed += tests
        rate = tests / max(seconds, 1e-6)
        self._chunk = max(1, int(min(rate * _CHUNK_SECONDS, _GROWTH * self._chunk)))
        self._shortest = max(1, int(rate * _SHORTEST_SECONDS))
        self._pace.append((time.monotonic(), self.computed))

    @property
    def _rate(self) -> float | None:
        if not self._pace or (seconds := self._pace[-1][0] - self._pace[0][0]) < _PACE_SECONDS:
            return None
        return (self._pace[-1][1] - self._pace[0][1]) / seconds


def _keys(first: int, configurations: Floats) -> Ints:
    bits = np.ascontiguousarray(configurations).view(np.uint64)
    hashes = ((bits ^ (bits >> np.uint64(32))) * _MIXERS).sum(axis=1) >> np.uint64(32)
    return (np.arange(first, first + len(bits), dtype=np.int64) << 32) | hashes.astype(np.int64)
