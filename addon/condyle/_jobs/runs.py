"""What a sweep and a search do alike: resume, keep their work, finish, and have the other engine check it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import ClassVar, Generic, TypeAlias, TypeVar

import numpy as np

from .._engines import ENGINES, create_engine
from .._engines.protocol import Engine
from .._errors import CondyleError, check_choice
from .._explore.analysis.diagnostics import agreement
from .._explore.result import Result
from .._explore.rig_record import NOTE
from .._explore.search.plan import SearchPlan
from .._explore.sweep.ensemble import EnsemblePlan
from .._explore.sweep.plan import Plan, Rows
from .._joints.joint import Joint
from .pool import Pool
from .progress import Progress
from .store import BaseStore

Report: TypeAlias = Callable[[Progress], None]
Keep: TypeAlias = Callable[[Rows], None]
AnyPlan = TypeVar("AnyPlan", Plan, SearchPlan, EnsemblePlan)
RESUMABLE = "What was finished is kept: run it again to resume"


@dataclass(eq=False)
class Run(ABC, Generic[AnyPlan]):
    """One sweep or search of a joint, on the engine of that name.

    output: the result file; without one nothing is written. overwrite: replace whatever else that file holds.
    verify: have BVHTree rescore some winners.
    `computed` counts the rows that this run made itself, and `ran` is False if the file was finished already.
    """

    joint: Joint
    plan: AnyPlan
    engine: str = "compiled"
    output: Path | None = None
    overwrite: bool = False
    verify: bool = False

    # Errors after which the checkpoint would only stand in the way of the next try.
    _hopeless: ClassVar[tuple[type[CondyleError], ...]] = ()

    def __post_init__(self) -> None:
        check_choice("engine", self.engine, ENGINES)
        self.computed, self.ran = 0, False

    def run(self, pool: Pool, report: Report = lambda _: None) -> Result:
        if self.output is None:
            return self._checked(pool, report, lambda _: None)
        store = self._store(self.output)
        if (result := store.finished()) is not None:
            result = self._reviewed(result)
            return result if "agreement" in result.notes else _verified(result, self._second_engine())
        with store.opened() as rows:
            self.recall(rows)
            try:
                result = self._checked(pool, report, store.append)
                store.finish(result)
            except self._hopeless:
                store.drop_checkpoint()
                raise
            except CondyleError as error:
                if not self.computed:
                    raise
                raise CondyleError(f"{error}. {RESUMABLE}") from error
        return result

    @abstractmethod
    def so_far(self) -> Result: ...

    @abstractmethod
    def _store(self, output: Path) -> BaseStore: ...

    @abstractmethod
    def recall(self, rows: Rows) -> None:
        """Take in finished rows of this joint and plan, such as a checkpoint's. Some may come twice."""

    @abstractmethod
    def _complete(self, pool: Pool, report: Report, keep: Keep) -> Result: ...

    def _checked(self, pool: Pool, report: Report, keep: Keep) -> Result:
        self.ran = True
        self.joint.in_frames  # noqa: B018 (checked once here, and sent to the workers ready made)
        # Made first, so that a missing engine is known before the long work.
        other = self._second_engine()
        return _verified(self._reviewed(self._complete(pool, report, keep)), other)

    def _reviewed(self, result: Result) -> Result:
        """With the cautions and the record of the joint as it is now, since those may change while scores do not."""
        from .._rigging.review import result_cautions, rig_record  # SciPy's optimisers are slow to import

        notes = {key: value for key, value in result.notes.items() if key != "cautions"}
        notes[NOTE] = rig_record(self.joint).note()
        cautions = [asdict(caution) for caution in result_cautions(self.joint, result)]
        return replace(result, notes=notes | ({"cautions": cautions} if cautions else {}))

    def _second_engine(self) -> Engine | None:
        return create_engine(self.joint, "bvhtree") if self.verify and self.engine != "bvhtree" else None


def distinct(rows: Rows) -> Rows:
    """Each key once, in rising order."""
    return rows[np.unique(rows["key"], return_index=True)[1]]


def _verified(result: Result, other: Engine | None) -> Result:
    if other is None or not result.viable.any():
        return result
    return replace(result, notes={**result.notes, "agreement": agreement(result, other)})
