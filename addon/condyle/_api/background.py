"""The work that the Sweep panel queues. Each piece runs in a process of its own and returns an `Outcome`."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic

from .._errors import CondyleError, CondyleWarning
from .._explore.analysis.diagnostics import describe_agreement, describe_guidance, describe_stop
from .._explore.analysis.uncertainty import NO_CONFIDENCE, sentences_of
from .._explore.result import HIGH_SCORE, Result
from .._explore.search.plan import SearchPlan
from .._explore.sweep.ensemble import EnsemblePlan
from .._explore.sweep.plan import Plan, Rows
from .._files.result_file import SUFFIX, result_name
from .._jobs.background import Tell
from .._jobs.runs import AnyPlan
from .._jobs.store import Store
from .._joints.joint import Joint
from .runs import Runner
from .sweeps import on_its_own_scale, varied

_FIGURE_DPI = 200


@dataclass(frozen=True)
class Outcome:
    """What finished work has to show. `result` is the file of the joint as it is, never that of a variation."""

    findings: list[str]
    warnings: list[str]
    result: Path | None = None
    figure: Path | None = None


def output_in(folder: Path, joint: Joint, plan: AnyPlan, engine: str) -> Path:
    """A name that only this sweep of this joint has. So asking again resumes, and nothing is ever replaced."""
    identity = [joint.name, joint.kind, joint.side, joint.unit, joint.fingerprint, engine, plan.settings]
    mark = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]
    how: tuple[str | None, ...] = (
        (f"{plan.grid.step:g}deg", plan.refine, "guided" * plan.guided) if isinstance(plan, Plan) else ("search",)
    )
    parts = result_name(joint.name).removesuffix(SUFFIX), *how, mark
    return folder / ("_".join(filter(None, parts)) + SUFFIX)


@dataclass(frozen=True, eq=False)
class _Exploring(Generic[AnyPlan]):
    joint: Joint
    plan: AnyPlan
    engine: str
    workers: int | None
    folder: Path

    @cached_property
    def output(self) -> Path:
        return output_in(self.folder, self.joint, self.plan, self.engine)

    def _runner(self, tell: Tell) -> Runner:
        return Runner(engine=self.engine, workers=self.workers, verify=True, tell=tell, previews=True)


@dataclass(frozen=True, eq=False)
class Sweeping(_Exploring[Plan]):
    """A sweep into `folder`. With a `variation`, it is repeated with that change and the two are compared."""

    variation: str | None = None

    @property
    def identity(self) -> object:
        """Equal for two requests of the same work."""
        return self.output, self.variation

    def __call__(self, tell: Tell) -> Outcome:
        with self._runner(tell) as runner:
            result = runner.run(self.joint, self.plan, self.output, self._unrefined())
            if self.variation is None:
                return Outcome(_findings(result), runner.warnings, self.output)
            output = self.output.with_stem(f"{self.output.stem}_{self.variation}")
            tell(f"Sweeping again with the other {self.variation}")
            runner.warnings, runner.previews = [], False
            other = runner.run(*varied(self.joint, result, self.variation), output)
        outcome = _compared([on_its_own_scale(result), other], output.with_suffix(".png"), tell)
        return replace(outcome, result=self.output, warnings=outcome.warnings + runner.warnings)

    def _unrefined(self) -> Rows | None:
        """The rows of the same sweep without refinement, if it has been run."""
        if self.plan.refine:
            plan = Plan(self.plan.grid)
            with suppress(CondyleError):
                path = output_in(self.folder, self.joint, plan, self.engine)
                if (result := Store(path, self.joint, plan, self.engine).finished()) is not None:
                    return plan.rows(result)
        return None


class Searching(_Exploring[SearchPlan]):
    """A search into `folder`."""

    @property
    def identity(self) -> object:
        return self.output

    def __call__(self, tell: Tell) -> Outcome:
        with self._runner(tell) as runner:
            return Outcome(_findings(runner.run(self.joint, self.plan, self.output)), runner.warnings, self.output)


@dataclass(frozen=True, eq=False)
class Varying:
    """An ensemble of rigs round a sweep, which is run first unless it is finished already."""

    sweeping: Sweeping
    rigs: int
    seed: int
    rim: float
    threshold: float

    @property
    def joint(self) -> Joint:
        return self.sweeping.joint

    @property
    def identity(self) -> object:
        return self.sweeping.output, self.rigs, self.seed, self.rim, self.threshold

    def __call__(self, tell: Tell) -> Outcome:
        first = self.sweeping
        with first._runner(tell) as runner:
            sweep = runner.run(self.joint, first.plan, first.output)
            plan = EnsemblePlan(sweep, self.rigs, self.seed, self.rim, self.threshold)
            mark = hashlib.sha256(json.dumps(plan.settings).encode()).hexdigest()[:8]
            output = first.output.with_stem(f"{first.output.stem}_{self.rigs}rigs_{mark}")
            runner.warnings, runner.previews = [], False
            result = runner.run(self.joint, plan, output)
        return Outcome([*sentences_of(result), NO_CONFIDENCE], runner.warnings, output)


@dataclass(frozen=True)
class Comparing:
    """A figure of result files, drawn into `folder`: the difference of two, or else the region that all share."""

    first: Path
    second: Path
    folder: Path
    more: tuple[Path, ...] = ()
    align: bool = False

    @property
    def output(self) -> Path:
        mark = hashlib.sha256(b"\0".join(map(bytes, (self.first, self.second, *self.more)))).hexdigest()[:8]
        if self.more or self.align:
            how = f"{len(self.more) + 1}_{'aligned' if self.align else 'more'}"
            return self.folder / f"{self.first.stem[:50]}_and_{how}_{mark}.png"
        return self.folder / f"{self.second.stem[:50]}_less_{self.first.stem[:50]}_{mark}.png"

    @property
    def identity(self) -> object:
        return self.output

    def __call__(self, tell: Tell) -> Outcome:
        return _compared([self.first, self.second, *self.more], self.output, tell, align=self.align)


def _findings(result: Result) -> list[str]:
    found = [f"{int(result.viable.sum()):,} of {len(result):,} rotations are viable"]
    if result.grid is None:
        found = [
            f"{len(result):,} of {result.notes['tested']:,} poses are viable",
            describe_stop(result.notes["stopped"]),
        ]
    if result.best is not None:
        fe, abad, lar = result.rotations[result.best]
        found.append(
            f"Best raw {result.raw[result.best]:.4f} at ({round(fe, 2):g}, {round(abad, 2):g}, {round(lar, 2):g})"
        )
        if result.provisional:
            found.append(f"Scores are provisional: only part of pose space was {'swept' if result.grid else 'tested'}")
    found += filter(None, [describe_guidance(result)])
    if (agreement := result.notes.get("agreement")) and agreement["agrees"]:
        found.append(describe_agreement(agreement))
    return found


def _compared(results: Sequence[Result | Path], figure: Path, tell: Tell, *, align: bool = False) -> Outcome:
    from .comparisons import ComparisonFiles, compared  # Blender's own process need not load Matplotlib

    table = figure.with_suffix(".csv") if align or len(results) > 2 else None
    tell("Comparing the regions" if table else "Drawing the difference map")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CondyleWarning)
        comparison = compared(results, ComparisonFiles(figure, table, HIGH_SCORE, _FIGURE_DPI), align=align)
    warned = [str(each.message) for each in caught if each.category is CondyleWarning]
    where = [f"Ranges, volumes and overlaps are in {table.name}, in the results folder"] if table else []
    return Outcome(comparison.sentences + where, warned, figure=figure)
