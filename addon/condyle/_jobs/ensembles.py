"""Runs an ensemble on a pool. A task is one whole rig, so no number depends on how the work was divided.

A checkpoint's key is the rig's number times the grid's count, plus the row.
"""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._arrays import Floats
from .._engines import create_engine
from .._engines.protocol import Engine
from .._explore.analysis.uncertainty import effects_of, interval, spread_of
from .._explore.result import Result
from .._explore.sweep.ensemble import EnsemblePlan, Reach
from .._explore.sweep.plan import Rows
from .._geometry.cleanup import DEFAULT_SMOOTH
from .pool import Pool
from .progress import Progress
from .runs import Keep, Report, Run, distinct
from .store import ENSEMBLE, BaseStore


@dataclass(frozen=True, eq=False)
class _Rig:
    """A task for a worker, which makes this rig from its engine's joint and sweeps it."""

    varying: tuple[float, int, Floats]
    reach: Reach
    number: int

    def __call__(self, engine: Engine) -> Rows:
        from .._rigging.ensemble.variants import Variants  # SciPy's optimisers are slow to import

        rig = Variants(engine.joint, *self.varying).rig(self.number)
        rows = self.reach.swept(create_engine(rig, engine.name).best)
        rows["key"] += self.number * self.reach.grid.count
        return rows


class Ensemble(Run[EnsemblePlan]):
    """Sweeps each varied rig where the threshold is in reach, and gives the original's rows with their shares."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rows: dict[int, Rows] = {}
        self._varying = self.plan.rim, self.plan.seed, self.plan.choices

    def so_far(self) -> Result:
        return replace(self.plan.original, name=self.joint.name, complete=False)

    def _store(self, output: Path) -> BaseStore:
        wanted = replace(self.so_far(), method=ENSEMBLE)
        return BaseStore(output, self.joint, wanted, overwrite=self.overwrite)

    def recall(self, rows: Rows) -> None:
        rows = distinct(rows)
        numbers = rows["key"] // self.plan.grid.count
        self._rows |= {int(number): rows[numbers == number] for number in np.unique(numbers)}

    def _complete(self, pool: Pool, report: Report, keep: Keep) -> Result:
        plan, start = self.plan, time.monotonic()
        lacking = [
            _Rig(self._varying, plan.reach, number) for number in range(1, plan.rigs) if number not in self._rows
        ]
        progress = Progress("ensemble", plan.rigs - len(lacking), plan.rigs)
        report(progress)
        for count, (_, rows) in enumerate(pool.run(self.joint, self.engine, lacking), 1):
            keep(rows)
            self.recall(rows)
            self.computed += len(rows)
            # The pace is known once each worker has finished a rig.
            rate = count / (time.monotonic() - start) if count >= pool.size else None
            report(progress := replace(progress, done=progress.done + 1, rate=rate))
        return self._result()

    def _result(self) -> Result:
        from .._rigging.ensemble.variants import Variants

        plan, result = self.plan, replace(self.so_far(), complete=True)
        reached = np.zeros((plan.rigs, len(result)), dtype=bool)
        reached[0] = result.at_least(plan.threshold)
        # Where the original reaches the threshold, every rig has been swept.
        common, best = [result.score[reached[0]]], [np.nanmax(result.raw)]
        for number in range(1, plan.rigs):
            rows = self._rows[number]
            scores, at = plan.reach.scores(rows["raw"]), rows["key"] % len(result)
            reached[number, at] = scores >= plan.threshold
            common.append(scores[reached[0, at]])
            best.append(np.nan_to_num(rows["raw"]).max())
        found = {
            "rigs": plan.rigs,
            "seed": plan.seed,
            "threshold": plan.threshold,
            "rim_share": plan.rim / 100,
            "smoothing": DEFAULT_SMOOTH,
            "swept": sum(map(len, self._rows.values())),
            "best_raw": interval(np.array(best)),
            **spread_of(result, reached),
            **effects_of(plan.choices, np.array(common)),
            **Variants(self.joint, *self._varying).numbers(),
        }
        extras = {
            "share": reached.mean(axis=0),
            "reached": np.ascontiguousarray(np.packbits(reached.T, axis=1)),
            "choices": plan.choices,
        }
        return replace(result, notes={**result.notes, "uncertainty": found}, extras={**result.extras, **extras})
