"""The one way to work in the background: a task runs in a process of its own, and its outcome comes back here."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy

from ..._errors import CondyleError
from ..._jobs.background import Entry, Queue, State, called
from . import events, file_state

_POLL_SECONDS = 0.2


@dataclass(eq=False, kw_only=True)
class Task(Entry):
    """An entry of the file's queue, which the panel named `panel` shows.

    finish: takes the outcome into the scene, and may give a line for the panel.
    show_preview: takes what the work has so far.
    owner: the session_uid of the object that the work is for.
    """

    panel: str
    finish: Callable[[Any], str | None]
    show_preview: Callable[[Any], None] = lambda _: None
    details: str = ""
    owner: int | None = None


@dataclass
class _Tasks(file_state.Part):
    queue: Queue = field(default_factory=Queue)

    def close(self) -> None:
        for entry in self.queue.entries:
            self.queue.cancel(entry)


def listed(panel: str | None = None) -> list[Task]:
    """The tasks of one panel, or all, oldest first."""
    entries = _Tasks.current().queue.entries
    return [each for each in entries if isinstance(each, Task) and panel in (None, each.panel)]


def is_running(label: str) -> bool:
    return any(task.label == label and task.pending for task in listed())


def start(
    panel: str, label: str, function: Callable[..., Any], finish: Callable[[Any], str | None], *, telling: bool = False
) -> str | None:
    """Call a picklable function at once, in place of any task with the same label.

    With `telling` it is given `tell`, for lines of progress. Without a window it is called here, and the line that
    `finish` gives is returned.
    """
    stop(label)
    if bpy.app.background:
        return finish(function())
    add(Task(label, partial(called, function, telling), waits=False, panel=panel, finish=finish))
    return None


def add(task: Task) -> None:
    """Put a task in the queue, or have one that was stopped run again."""
    entries = _Tasks.current().queue.entries
    entries += [task] * (task not in entries)
    task.state, task.message = State.WAITING, ""
    file_state.start_timer(poll)


def cancel(task: Task) -> None:
    _Tasks.current().queue.cancel(task)


def remove(task: Task) -> None:
    cancel(task)
    _Tasks.current().queue.entries.remove(task)


def stop(*labels: str) -> None:
    for task in listed():
        if task.label in labels:
            remove(task)


def wait_for(tasks: list[Task]) -> None:
    """For scripts, where no timer fires."""
    try:
        while any(task.pending for task in tasks):
            poll()
            time.sleep(_POLL_SECONDS / 4)
    finally:
        for task in tasks:
            cancel(task)
    if failures := [f"{task.label} failed: {task.message}" for task in tasks if task.state is State.FAILED]:
        raise CondyleError("; ".join(failures))


def poll() -> float | None:
    """The timer: bring the scene up to date with the running tasks."""
    queue = _Tasks.current().queue
    if not bpy.app.is_job_running("RENDER"):
        for task in queue.poll():
            _receive(task)  # type: ignore[arg-type]
            (events.redraw_sidebars if task.pending else events.redraw)()
    return _POLL_SECONDS if queue.busy else None


def _receive(task: Task) -> None:
    preview, task.preview = task.preview, None
    try:
        if task.state is State.DONE:
            task.message = task.finish(task.outcome) or ""
        elif preview is not None:
            task.show_preview(preview)
    except (CondyleError, MemoryError) as error:
        task.state = task.state if task.pending else State.FAILED
        task.message = str(error) or "this machine has too little memory to show the result"
    if task.state is State.DONE and not task.waits and not task.message and task in listed():
        remove(task)
