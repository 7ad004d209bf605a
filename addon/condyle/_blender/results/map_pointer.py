"""Turning and clicking the pose map in the viewport."""

from typing import Any

import bpy

from ..host import base
from . import map_overlay, pose_map

_DEGREES_A_PIXEL = 0.5
# A press that moves no further than this many pixels is a click.
_CLICK = 4


class CONDYLE_OT_map_pointer(bpy.types.Operator):
    """Drag to turn the pose map, or click a cell to pose the joint"""

    bl_idname, bl_label = "condyle.map_pointer", "Pose Map"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        # Elsewhere the status bar must go on naming what the buttons really do.
        return bool(
            map_overlay.inset_of(context) and (pose_map.Viewport.current().hovered or not context.space_data.show_gizmo)
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        inset, chosen = map_overlay.inset_of(context), pose_map.settings()
        self.pressed, self.button = (event.mouse_region_x, event.mouse_region_y), event.type
        if inset is None or not inset.holds(*self.pressed):
            return {"PASS_THROUGH"}
        self.view, self.dragged, self.scale = (chosen.azimuth, chosen.elevation), False, inset.scale
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        chosen = pose_map.settings()
        x, y = (
            (now - then) / self.scale
            for now, then in zip((event.mouse_region_x, event.mouse_region_y), self.pressed, strict=True)
        )
        self.dragged |= max(abs(x), abs(y)) > _CLICK
        if event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"):
            chosen.azimuth, chosen.elevation = self.view
            return {"CANCELLED"}
        if self.dragged:
            chosen.azimuth = (self.view[0] - x * _DEGREES_A_PIXEL + 180) % 360 - 180
            chosen.elevation = self.view[1] - y * _DEGREES_A_PIXEL
        if event.type == self.button and event.value == "RELEASE":
            # Turning the map changes no data, so it leaves no undo step.
            return {"CANCELLED"} if self.dragged or self.button == "MIDDLEMOUSE" else self._pose(context)
        return {"RUNNING_MODAL"}

    def _pose(self, context: Any) -> set[Any]:
        entry, inset = pose_map.shown(), map_overlay.inset_of(context)
        if entry and inset:
            cubes = pose_map.cubes_of(context.scene, entry)
            row = cubes.pick(*inset.camera(cubes).ray(*self.pressed))
            with base.reporting(self):
                if row is not None:
                    self.report({"INFO"}, pose_map.pose_at(context.scene, entry, row))
                    return {"FINISHED"}
        return {"CANCELLED"}


class CONDYLE_GT_map(bpy.types.Gizmo):
    """Invisible. A gizmo gets a press before the active tool does, which a keymap alone does not."""

    bl_idname = "CONDYLE_GT_map"

    def draw(self, context: Any) -> None:
        pass

    def test_select(self, context: Any, location: Any) -> int:
        inset = map_overlay.inset_of(context)
        pose_map.Viewport.current().hovered = bool(inset and inset.holds(*location))
        return 0 if pose_map.Viewport.current().hovered else -1


class CONDYLE_GGT_map(bpy.types.GizmoGroup):
    bl_idname, bl_label = "CONDYLE_GGT_map", "Pose Map"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return pose_map.shown() is not None

    def setup(self, context: Any) -> None:
        gizmo = self.gizmos.new(CONDYLE_GT_map.bl_idname)
        gizmo.target_set_operator(CONDYLE_OT_map_pointer.bl_idname)
        gizmo.use_tooltip = False


BUTTONS = {"LEFTMOUSE": CONDYLE_OT_map_pointer, "MIDDLEMOUSE": CONDYLE_OT_map_pointer}
