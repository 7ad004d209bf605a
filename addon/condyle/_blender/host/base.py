"""What all panels and operators share: the tab, its order, and reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import bpy

from ..._errors import CondyleError, collecting
from . import events, fields, file_state, widgets

TAB = "Condyle"
# Values for `bl_order`, in the order of work; but Stride, which starts closed, must open without scrolling.
JOINTS, STRIDE, RIGGING, CAUTIONS, BONES, PATCHES, FRAMES, POSE, SWEEP, RESULTS, BODY = range(11)


class Panel(bpy.types.Panel):
    """Subclasses write `draw_panel`. Panels are empty while a render runs."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB

    def draw(self, context: Any) -> None:
        # Blender has one flag for "scripts may not write", which it sets during a draw. If Cycles calls into Python
        # from its thread meanwhile, that call puts the flag back afterwards, and it stays set.
        if bpy.app.is_job_running("RENDER"):
            file_state.start_timer(_redraw_after_render)
        else:
            self.draw_panel(context, self.layout)

    def draw_panel(self, context: Any, layout: Any) -> None:
        raise NotImplementedError


def _redraw_after_render() -> float | None:
    if bpy.app.is_job_running("RENDER"):
        return 0.5
    events.redraw_sidebars()
    return None


class Operator(fields.Declaring, bpy.types.Operator):
    """Subclasses write `run`, which checks its input before it changes anything, and maybe `obstacle`."""

    bl_options = {"REGISTER", "UNDO"}
    layout: Any

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why the button is disabled, for its tooltip. It may be raised as a CondyleError instead."""
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        try:
            reason = cls.obstacle(context)
        except CondyleError as error:
            reason = widgets.sentence(error)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: Any) -> str | None:
        """Does the work; what it returns is shown in the status bar."""
        raise NotImplementedError

    def execute(self, context: Any) -> set[Any]:
        with reporting(self):
            if done := self.run(context):
                self.report({"INFO"}, done)
            events.redraw()
            return {"FINISHED"}
        return {"CANCELLED"}


class Browsing(Operator):
    """Its button opens the file browser first."""

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class Saving(Browsing):
    """Its button asks for a file to write, and offers the name that `suggested` gives."""

    filepath = fields.path()
    check_existing = fields.flag(default=True, options={"HIDDEN"})
    # The endings that the file may have, the usual one first.
    suffixes: ClassVar[tuple[str, ...]] = (".csv",)

    def suggested(self, context: Any) -> Path:
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.filepath = str(self.suggested(context).with_suffix(self.suffixes[0]))
        return super().invoke(context, event)

    def check(self, context: Any) -> bool:
        """Adds a missing ending at once, so that the browser warns of the very file that would be replaced."""
        path = Path(self.filepath)
        bare = bool(path.name) and not path.is_dir() and path.suffix.lower() not in self.suffixes
        if bare:
            self.filepath += self.suffixes[0]
        return bare


@contextmanager
def reporting(operator: Any) -> Iterator[None]:
    """Turns our errors and warnings into Blender's reports. After an error, the code below the block runs."""
    failure = None
    with collecting() as warned:
        try:
            yield
        except CondyleError as error:
            failure = widgets.sentence(error)
        except OSError as error:
            failure = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError:
            failure = "This machine ran out of memory"
    for message in warned:
        operator.report({"WARNING"}, widgets.sentence(message))
    if failure:
        operator.report({"ERROR"}, failure)


def chosen_path(operator: Any) -> Path:
    """An operator's `filepath`, which may be relative to the .blend file."""
    if not operator.filepath:
        raise CondyleError("choose a file")
    return Path(bpy.path.abspath(operator.filepath))
