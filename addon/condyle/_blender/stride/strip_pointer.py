"""Clicking and dragging in the heat strip."""

from contextlib import suppress
from typing import Any

import bpy

from ..._errors import CondyleError
from ..joint import records
from . import heat_strip


class CONDYLE_OT_strip_pointer(bpy.types.Operator):
    """Go to this frame and joint"""

    bl_idname, bl_label = "condyle.strip_pointer", "Go to Cell"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        strip = heat_strip.strip_of(context)
        if strip is None or not strip.holds(event.mouse_region_x, event.mouse_region_y):
            return {"PASS_THROUGH"}
        _go(context.scene, strip, event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        strip = heat_strip.strip_of(context)
        if strip is None or event.value == "RELEASE" or event.type in ("ESC", "WINDOW_DEACTIVATE"):
            return {"FINISHED"}
        if event.type == "MOUSEMOVE":
            _go(context.scene, strip, event)
        return {"RUNNING_MODAL"}


def _go(scene: Any, strip: heat_strip.Strip, event: Any) -> None:
    row, link = strip.cell_at(event.mouse_region_x, event.mouse_region_y)
    scene.frame_current = int(strip.audit.cycle.frames[row])
    # It may have been renamed or removed since the check.
    with suppress(CondyleError):
        records.activate(scene, records.named(scene, strip.audit.foot.names[link]))


class CONDYLE_GT_strip(bpy.types.Gizmo):
    """Invisible. A gizmo gets a press before the active tool does, which a keymap alone does not."""

    bl_idname = "CONDYLE_GT_strip"

    def draw(self, context: Any) -> None:
        pass

    def test_select(self, context: Any, location: Any) -> int:
        strip = heat_strip.strip_of(context)
        return 0 if strip and strip.holds(*location) else -1


class CONDYLE_GGT_strip(bpy.types.GizmoGroup):
    bl_idname, bl_label = "CONDYLE_GGT_strip", "Heat Strip"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return heat_strip.strip_of(context) is not None

    def setup(self, context: Any) -> None:
        gizmo = self.gizmos.new(CONDYLE_GT_strip.bl_idname)
        gizmo.target_set_operator(CONDYLE_OT_strip_pointer.bl_idname)
        gizmo.use_tooltip = False


BUTTONS = {"LEFTMOUSE": CONDYLE_OT_strip_pointer}
