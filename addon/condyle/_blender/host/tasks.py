"""Work of some seconds, such as a report, done in a worker so that Blender keeps answering."""

from collections.abc import Callable
from queue import Empty
from typing import Any

import bpy

from ..._errors import CondyleError
from ..._jobs.calls import Told, start_call
from ..._jobs.launch import Closed, Worker
from . import events

_POLL_SECONDS = 0.2
# By label: the worker, and what takes its value and gives a line for the panel.
running: dict[str, tuple[Worker, Callable[[Any], str | None]]] = {}
# By label: the last line, and whether it tells of a failure.
outcomes: dict[str, tuple[str, bool]] = {}
# By label: the last line that a running chore told.
progress: dict[str, str] = {}


def start(
    label: str, function: Callable[..., object], finish: Callable[[Any], str | None], *, telling: bool = False
) -> str | None:
    """Replaces a chore with the same label. Without a window no timer fires, so the work is done at once."""
    stop(label)
    if bpy.app.background:
        return finish(function())
    running[label] = start_call(function, telling=telling), finish
    events.start(_poll, persistent=True)
    return None


def stop(label: str) -> None:
    outcomes.pop(label, None)
    progress.pop(label, None)
    if label in running:
        running.pop(label)[0].stop()


def _poll() -> float | None:
    for label, (worker, finish) in list(running.items()):
        try:
            while isinstance(value := worker.channel.receive(0), Told):
                progress[label] = value.line
                events.redraw()
            outcome = finish(value), False
        except Empty:
            continue
        except (CondyleError, Closed) as error:
            outcome = str(error) or "the worker ended early", True
        stop(label)
        if outcome[0]:
            outcomes[label] = outcome[0], outcome[1]
        events.redraw()
    return _POLL_SECONDS if running else None


def unregister() -> None:
    for label in [*running, *outcomes]:
        stop(label)
