"""The queue of background sweeps, and what each one leaves in the scene: its map and the joint's calibration.

The queue belongs to this Blender session and not to the file, so it runs on through undo and through loading.
"""

import time
from dataclasses import replace
from typing import Any

import bpy

from ..._api.background import Comparing, Searching, Sweeping
from ..._errors import CondyleError
from ..._explore.analysis.diagnostics import calibration_after
from ..._files.result_file import load_result
from ..._jobs.background import Entry, Queue, State
from ..host import events, fields, meshes
from ..joint import joints, records
from ..joint.records import Record
from ..results import pose_map
from . import settings as sweep_settings

_TICK_SECONDS = 0.2
_VARIATIONS = {None: "", "prism": ", wider prism", "formula": ", other formula"}

queue = Queue()
# For each entry's number, the key and the name that its joint had.
_owners: dict[int, tuple[str, str]] = {}


def sweep_of(scene: Any, record: Record, variation: str | None = None) -> Sweeping:
    """The joint and the settings as they are now. Later edits do not reach it."""
    for obj in joints.objects_of(record):
        meshes.check_modifiers(obj)
    return Sweeping(
        joint=joints.joint_of(records.checked(record)),
        plan=sweep_settings.plan_of(scene),
        engine=scene.condyle_sweep.engine,
        workers=sweep_settings.workers_of(scene),
        folder=sweep_settings.folder_of(scene),
        variation=variation,
    )


def add_sweep(record: Record, work: Sweeping) -> Entry:
    refined = ", refined" if work.plan.refine else ""
    entry = _add(f"{work.joint.name}: {work.plan.grid.step:g}° sweep{refined}{_VARIATIONS[work.variation]}", work)
    _owners[entry.number] = record.key, records.name_of(record)
    return entry


def add_search(record: Record, work: Searching) -> Entry:
    entry = _add(f"{work.joint.name}: search of {work.plan.budget:,} tests", work)
    _owners[entry.number] = record.key, records.name_of(record)
    return entry


def add_comparison(scene: Any) -> Entry:
    settings = scene.condyle_sweep
    first, second = (fields.path_of(path, "two results").resolve() for path in (settings.first, settings.second))
    return _add("Comparison", Comparing(first, second, sweep_settings.folder_of(scene)))


def numbered(number: int) -> Entry:
    for entry in queue.entries:
        if entry.number == number:
            return entry
    raise CondyleError(f"the queue has no entry {number}")


def resume(entry: Entry) -> None:
    work, found = entry.work, _owner(entry)
    if (
        isinstance(work, Sweeping | Searching)
        and found
        and joints.joint_of(found[1]).fingerprint != work.joint.fingerprint
    ):
        raise CondyleError(
            f"the joint {work.joint.name} has changed since this sweep began, so it cannot be resumed. "
            "What it finished is kept: undo the change, or start afresh"
        )
    entry.state, entry.message = State.WAITING, ""
    events.start(tick, persistent=True)


def remove(entry: Entry) -> None:
    """From the list only: its files stay."""
    queue.cancel(entry)
    queue.entries.remove(entry)
    _owners.pop(entry.number, None)


def wait_for(entries: list[Entry]) -> None:
    """For scripts, where no timer fires."""
    try:
        while any(entry.pending for entry in entries):
            tick()
            time.sleep(_TICK_SECONDS / 4)
    finally:
        for entry in entries:
            queue.cancel(entry)
    if failures := [f"{entry.label} failed: {entry.message}" for entry in entries if entry.state is State.FAILED]:
        raise CondyleError("; ".join(failures))


def tick() -> float | None:
    """The timer: bring the scene up to date with the running entry."""
    if bpy.app.is_job_running("RENDER"):
        return _TICK_SECONDS
    if entry := queue.poll():
        try:
            _show(entry)
        except (CondyleError, MemoryError) as error:
            entry.message = str(error) or "this machine has too little memory to show the map"
        events.redraw_sidebars()
    return _TICK_SECONDS if queue.busy else None


def unregister() -> None:
    for entry in list(queue.entries):
        remove(entry)


def _add(label: str, work: Sweeping | Searching | Comparing) -> Entry:
    for entry in list(queue.entries):
        if getattr(entry.work, "identity", None) == work.identity:
            if entry.pending:
                return entry
            remove(entry)
    queue.entries.append(entry := Entry(label, work))
    events.start(tick, persistent=True)
    return entry


def _owner(entry: Entry) -> tuple[Any, Record] | None:
    """The entry's scene and joint, unless they are gone. The key outlives a rename; the name tells copies apart."""
    key, name = _owners.get(entry.number, (None, None))
    scenes = bpy.context.scene, *bpy.data.scenes
    found = [(scene, record) for scene in scenes for record in records.in_scene(scene) if record.key == key]
    return max(found, key=lambda pair: records.name_of(pair[1]) == name, default=None)


def _show(entry: Entry) -> None:
    preview, entry.preview = entry.preview, None
    finished: Any = entry.outcome.result if entry.state is State.DONE else None
    if not (finished or preview) or not (found := _owner(entry)):
        return
    scene, record = found
    if preview is not None:
        pose_map.show(scene, preview, None, records.name_of(record))
        return
    result = load_result(finished)
    pose_map.show(scene, result, finished, records.name_of(record))
    joint = joints.joint_of(record)
    if joint.fingerprint != result.fingerprint:
        stale = "the joint changed while it was swept, so this result does not calibrate it"
        entry.outcome = replace(entry.outcome, doubts=[stale, *entry.outcome.doubts])
    elif (calibration := calibration_after(joint, result)) != joint.calibration:
        records.set_calibration(record, calibration)
        events.remember("Calibrate Joint")
