"""Sweeps and searches as tasks, and what each leaves in the scene: its map and the joint's calibration."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._api.background import Comparing, Outcome, Searching, Sweeping, Varying
from ..._api.sweeps import check_variation
from ..._errors import CondyleError
from ..._explore.analysis.diagnostics import calibration_after
from ..._explore.result import Result
from ..._explore.sweep.plan import Plan
from ..._files.result_file import load_result
from ..host import events, fields, meshes, tasks
from ..joint import joints, records
from ..joint.properties import CondyleJoint
from ..results import pose_map
from .settings import CondyleSweepSettings

_PANEL = "sweep"
_VARIATIONS = {None: "", "prism": ", wider prism", "formula": ", other formula", "gap": ", looser gap"}


def listed() -> list[tasks.Task]:
    return tasks.listed(_PANEL)


def sweep_of(scene: Any, record: CondyleJoint, variation: str | None = None) -> Sweeping:
    """The joint and the settings as they are now. Later edits do not reach it."""
    for obj in joints.objects_of(record):
        meshes.check_modifiers(obj)
    settings, joint = CondyleSweepSettings.of(scene), joints.joint_of(records.checked(record))
    check_variation(joint, variation)
    return Sweeping(
        joint, settings.plan(), settings.engine, settings.worker_count(), settings.results_folder(), variation
    )


def add_sweep(record: CondyleJoint, work: Sweeping) -> tasks.Task:
    refined = ", guided" if work.plan.guided else ", refined" if work.plan.refine else ""
    return _add(work, work.joint.name, f"{work.plan.grid.step:g}° sweep{refined}{_VARIATIONS[work.variation]}", record)


def add_ensemble(scene: Any, record: CondyleJoint) -> tasks.Task:
    """Its threshold is the map's. It is swept at the grid's own step, so the sweep before it is not refined."""
    settings, sweep = CondyleSweepSettings.of(scene), sweep_of(scene, record)
    choices = settings.rigs, settings.seed, fields.from_float32(settings.rim), pose_map.threshold()
    work = Varying(replace(sweep, plan=Plan(sweep.plan.grid)), *choices)
    return _add(work, work.joint.name, f"{sweep.plan.grid.step:g}° sweep, {work.rigs} rigs", record)


def add_search(record: CondyleJoint, work: Searching) -> tasks.Task:
    return _add(work, work.joint.name, f"search of {work.plan.budget:,} tests", record)


def add_comparison(scene: Any) -> tasks.Task:
    settings = CondyleSweepSettings.of(scene)
    first, second = (fields.path_of(path, "two results").resolve() for path in (settings.first, settings.second))
    more = tuple(fields.path_of(each.path, "a result in every row").resolve() for each in settings.more)
    return _add(Comparing(first, second, settings.results_folder(), more, settings.align), "Comparison")


def numbered(number: int) -> tasks.Task:
    for task in listed():
        if task.number == number:
            return task
    raise CondyleError(f"the queue has no entry {number}")


def resume(task: tasks.Task) -> None:
    work, record = task.work, records.by_uid(task.owner)
    if (
        isinstance(work, Sweeping | Searching | Varying)
        and record
        and joints.joint_of(record).fingerprint != work.joint.fingerprint
    ):
        raise CondyleError(
            f"the joint {work.joint.name} has changed since this sweep began, so it cannot be resumed. "
            "What it finished is kept: undo the change, or start afresh"
        )
    tasks.add(task)


def _add(
    work: Sweeping | Searching | Varying | Comparing, label: str, details: str = "", record: CondyleJoint | None = None
) -> tasks.Task:
    for old in listed():
        if getattr(old.work, "identity", None) == work.identity:
            if old.pending:
                return old
            tasks.remove(old)
    owner = record.id_data.session_uid if record else None

    def show(result: Result, path: Path | None = None) -> None:
        if record := records.by_uid(owner):
            pose_map.show(record.id_data.users_scene[0], result, path, records.name_of(record))

    def finish(outcome: Outcome) -> None:
        if outcome.result and (record := records.by_uid(owner)):
            show(result := load_result(outcome.result), outcome.result)
            _calibrate(record, result, outcome)

    task = tasks.Task(label, work, panel=_PANEL, details=details, owner=owner, finish=finish, show_preview=show)
    tasks.add(task)
    return task


def _calibrate(record: CondyleJoint, result: Result, outcome: Outcome) -> None:
    if not pose_map.is_current(record, result):
        outcome.warnings.insert(0, "the joint changed while it was swept, so this result does not calibrate it")
    elif (calibration := calibration_after(joint := joints.joint_of(record), result)) != joint.calibration:
        records.set_calibration(record, calibration)
        events.push_undo("Calibrate Joint")
