"""All that Condyle remembers of the open file, and every handler and timer that keeps that true.

A feature keeps its caches in a subclass of `Part`. The `FileState` holds one of each, and is thrown away with the file.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

import bpy

from .changes import Changes

Timer: TypeAlias = Callable[[], float | None]
_Value = TypeVar("_Value")


class ByObject(dict[int, _Value]):
    """Values by an object's session_uid. As a field of a `Part`, it loses those of objects that are gone."""


class Part:
    """One feature's share of the file's state. It is made without arguments, and may override any of the hooks."""

    @classmethod
    def current(cls) -> Self:
        parts: dict[type, Any] = current().parts
        return parts.get(cls) or parts.setdefault(cls, cls())

    def opened(self) -> None:
        """The file has been loaded."""

    def changed(self) -> None:
        """Something in the file may have changed. This runs on every frame, so it must be quick."""

    def edited(self, group: Any) -> None:
        """A property of this group was set, whose `update` is `note_edit`; or this scene's active joint was."""

    def saving(self, path: Path | None) -> None:
        """The file is about to be written to `path`, or with None, that is over."""

    def close(self) -> None:
        """The file is gone, or the add-on is being disabled."""


class FileState:
    def __init__(self) -> None:
        self.changes = Changes()
        self.parts: dict[type, Part] = {kind: kind() for kind in Part.__subclasses__()}
        self.timers: set[Timer] = set()
        self._object_count = 0

    def tell(self, hook: str, *arguments: Any) -> None:
        for part in list(self.parts.values()):
            getattr(part, hook)(*arguments)

    def note(self, depsgraph: Any, *, edit: bool) -> None:
        # A render calls handlers from its own thread, with a depsgraph of its own.
        if depsgraph is not None and depsgraph.mode == "VIEWPORT":
            self.changes.note(depsgraph, edit=edit)
            if edit and len(bpy.data.objects) != self._object_count:
                self._drop_deleted()
            self.tell("changed")

    def note_undo(self) -> None:
        self.changes.invalidate()
        self._drop_deleted()
        self.tell("changed")

    def _drop_deleted(self) -> None:
        alive = {obj.session_uid for obj in bpy.data.objects}
        self._object_count = len(alive)
        for values in (each for part in self.parts.values() for each in vars(part).values()):
            for gone in values.keys() - alive if isinstance(values, ByObject) else ():
                del values[gone]


@cache
def current() -> FileState:
    return FileState()


def changes() -> Changes:
    return current().changes


def note_edit(group: Any, _context: Any = None) -> None:
    """The `update` of a property that caches depend on. Blender tells no handler when a script sets one."""
    changes().invalidate(group.id_data)
    current().tell("edited", group)
    current().tell("changed")


def start_timer(timer: Timer, delay: float = 0) -> None:
    """Unless it runs already. It ends with the file. Without a window no timer fires."""
    if not bpy.app.background and not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=delay)
        current().timers.add(timer)


def stop_timer(timer: Timer) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def close() -> None:
    state = current()
    state.tell("close")
    for timer in state.timers:
        stop_timer(timer)
    current.cache_clear()


def _open(*_: Any) -> None:
    close()
    current().tell("opened")


def _edited(_scene: Any, depsgraph: Any = None) -> None:
    current().note(depsgraph, edit=True)


def _framed(_scene: Any, depsgraph: Any = None) -> None:
    current().note(depsgraph, edit=False)


# By the name of their list in `bpy.app.handlers`.
HANDLERS: dict[str, Callable[..., None]] = {
    "load_post": _open,
    "depsgraph_update_post": _edited,
    "frame_change_post": _framed,
    "undo_post": lambda *_: current().note_undo(),
    "redo_post": lambda *_: current().note_undo(),
    "save_pre": lambda path, *_: current().tell("saving", Path(path) if path else None),
    "save_post": lambda *_: current().tell("saving", None),
    "save_post_fail": lambda *_: current().tell("saving", None),
}
