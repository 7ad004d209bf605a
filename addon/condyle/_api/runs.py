"""The one place where a sweep or a search is put together and run, for buttons, commands and scripts."""

import time
import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .._errors import CondyleError, CondyleWarning, say
from .._explore.analysis.diagnostics import calibration_after, warnings_of
from .._explore.result import Result
from .._explore.search.plan import SearchPlan
from .._explore.sweep.ensemble import EnsemblePlan
from .._explore.sweep.plan import Plan, Rows
from .._files.joint_file import load_joint, store_calibration
from .._jobs.background import Tell
from .._jobs.cluster import ClusterPool
from .._jobs.ensembles import Ensemble
from .._jobs.launch import in_blender
from .._jobs.pool import Pool, open_pool
from .._jobs.progress import Meter, Progress
from .._jobs.runs import RESUMABLE, Run
from .._jobs.searching import Search
from .._jobs.sweeping import Sweep
from .._joints.joint import Joint
from .inputs import File

# Previews come once a second, and less often as they grow, since each is sent and drawn whole.
_PREVIEW_ROWS_A_SECOND = 50_000
_JOBS: dict[type, Any] = {Plan: Sweep, SearchPlan: Search, EnsemblePlan: Ensemble}


@dataclass(kw_only=True)
class Runner:
    """Runs sweeps and searches on one pool of workers, inside a `with` block. `sweep` describes most fields.

    calibrate: store each result's largest raw in the joint's file.
    tell: for background work. It is given progress and messages, and the warnings are left in `warnings`.
    previews: whether `tell` is also given the result so far.
    """

    engine: str = "compiled"
    workers: int | None = None
    scheduler: str | None = None
    wait: float | None = None
    verify: bool | None = None
    overwrite: bool = False
    calibrate: bool = False
    progress: bool | Callable[[int, int], object] = False
    tell: Tell | None = None
    previews: bool = False

    def __enter__(self) -> Self:
        self.warnings: list[str] = []
        if self.scheduler is None:
            self._pool: Pool = open_pool(self.workers, notify=self.tell or say)
        elif self.workers is None:
            self._pool = ClusterPool(self.scheduler, self.wait, self.tell or say)
        else:
            raise CondyleError("give a number of workers or a scheduler, not both: a cluster brings its own workers")
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def run(
        self, joint: Joint, plan: Plan | SearchPlan | EnsemblePlan, output: File | None, known: Rows | None = None
    ) -> Result:
        """Run or resume one plan. `known` are rows of this joint and grid that another sweep has finished."""
        if self.calibrate:
            _check_calibratable(joint)
        verify = in_blender() if self.verify is None else self.verify
        how = self.engine, None if output is None else Path(output), self.overwrite, verify
        job: Run[Any] = _JOBS[type(plan)](joint, plan, *how)
        if known is not None:
            job.recall(known)
        result = self._told(job, self.tell) if self.tell else self._shown(job)
        for message in warnings_of(result):
            self.warnings.append(message)
            if not self.tell:
                warnings.warn(f"{result.name}: {message}", CondyleWarning, stacklevel=3)
        if self.calibrate:
            _calibrate_file(joint.sources[0], result)
        return result

    def _told(self, job: Run[Any], tell: Tell) -> Result:
        due = 0.0

        def report(progress: Progress) -> None:
            nonlocal due
            tell(progress)
            if self.previews and job.computed and time.monotonic() >= due:
                tell(preview := job.so_far())
                due = time.monotonic() + max(1, len(preview) / _PREVIEW_ROWS_A_SECOND)

        return job.run(self._pool, report)

    def _shown(self, job: Run[Any]) -> Result:
        def report(now: Progress) -> None:
            if callable(self.progress):
                self.progress(now.done, now.total)
            elif self.progress:
                meter(now)

        try:
            with closing(Meter(job.joint.name)) as meter:
                result = job.run(self._pool, report)
        except KeyboardInterrupt:
            if self.progress is True and job.output and job.computed:
                say(RESUMABLE.lower())
            raise
        if self.progress is True and not job.ran:
            say(f"the {result.method} in {job.output} was finished already")
        return result


def _check_calibratable(joint: Joint) -> None:
    if not joint.sources:
        raise CondyleError("--calibrate writes to a joint file; in a .blend file, sweep from the panel to calibrate")
    if load_joint(joint.sources[0]).fingerprint != joint.fingerprint:
        raise CondyleError("--calibrate needs the joint file's own viability and formula; set them in that file")


def _calibrate_file(path: Path, result: Result) -> None:
    # Read again, as the file may have been edited or calibrated while the sweep ran.
    joint = load_joint(path)
    if joint.fingerprint != result.fingerprint:
        raise CondyleError(
            f"{path} changed during the {result.method}, so it was not calibrated; the result was written"
        )
    calibration = calibration_after(joint, result)
    if calibration and calibration != joint.calibration:
        store_calibration(path, calibration)
