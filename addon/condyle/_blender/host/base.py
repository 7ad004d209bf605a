"""What all panels and operators share: the tab, its order, and reports."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ..._errors import CondyleError, CondyleWarning
from ..joint import records
from . import events, widgets

TAB = "Condyle"
# Values for `bl_order`, in the order of work.
JOINTS, BONES, PATCHES, FRAMES, POSE, SWEEP, RESULTS, STRIDE, BODY = range(9)


class Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class JointPanel(Panel):
    """Shown while there is an active joint. A CondyleError in `draw_joint` becomes a line of the panel."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.active(context.scene) is not None

    def draw(self, context: Any) -> None:
        try:
            self.draw_joint(context, self.layout, records.required(context.scene))
        except CondyleError as error:
            widgets.wrapped(self.layout, context, widgets.sentence(error), icon="INFO")

    def draw_joint(self, context: Any, layout: Any, record: records.Record) -> None:
        raise NotImplementedError


class Operator(bpy.types.Operator):
    """Subclasses write `run`, which checks its input before it changes anything, and maybe `obstacle`."""

    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why the button is disabled, for its tooltip."""
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.obstacle(context)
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


class JointOperator(Operator):
    """Acts on the active joint."""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if records.active(context.scene) else "Add a joint or load a sample first"


@contextmanager
def reporting(operator: Any) -> Iterator[None]:
    """Turns our errors and warnings into Blender's reports. After an error, the code below the block runs."""
    failure = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CondyleWarning)
        try:
            yield
        except CondyleError as error:
            failure = widgets.sentence(error)
        except OSError as error:
            failure = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError:
            failure = "This machine ran out of memory"
    for text in dict.fromkeys(widgets.sentence(each.message) for each in caught if each.category is CondyleWarning):
        operator.report({"WARNING"}, text)
    if failure:
        operator.report({"ERROR"}, failure)


def chosen_path(operator: Any) -> Path:
    """An operator's `filepath`, which may be relative to the .blend file."""
    if not operator.filepath:
        raise CondyleError("choose a file")
    return Path(bpy.path.abspath(operator.filepath))


def role_property() -> Any:
    return bpy.props.EnumProperty(name="Bone", items=records.ROLE_ITEMS)
