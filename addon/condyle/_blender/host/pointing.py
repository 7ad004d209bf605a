"""Operators that wait for the user to click or drag on a mesh in the viewport."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

from ..._arrays import Floats
from . import base, events, meshes, modes

_ENDING = ("ESC", "RIGHTMOUSE", "RET", "NUMPAD_ENTER")


@dataclass(frozen=True, eq=False)
class Hit:
    """A spot on an object, in the object's own coordinates. `face` is of the mesh before modifiers.

    `normal` is on the side that the user sees, whatever the mesh's winding. It and `towards_eye` are unit vectors.
    """

    obj: Any
    face: int
    point: Floats
    normal: Floats
    towards_eye: Floats


class Pointing(base.Operator):
    """A subclass names its `targets`, and is told of each press on one until it answers that it is done.

    The view can be turned meanwhile. Enter, Esc or a right click ends it, and all its changes are one undo step.
    """

    cursor = "EYEDROPPER"

    def targets(self, context: Any) -> list[Any]:
        raise NotImplementedError

    def prompt(self, context: Any) -> str:
        """What to click, for the viewport's header."""
        raise NotImplementedError

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        raise NotImplementedError

    def moved(self, context: Any, event: Any, hit: Hit | None) -> None:
        """The pointer has moved; `self.down` tells whether the button is held."""

    def ended(self, context: Any) -> None:
        """It is over, in whichever way."""

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        with base.reporting(self):
            for obj in self.targets(context):
                if obj.name in context.view_layer.objects:
                    obj.hide_set(False)
            self.area, self.down, self.changed = context.area, False, False
            self._show_prompt(context)
            context.window.cursor_modal_set(self.cursor)
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        with base.reporting(self):
            if event.type not in _ENDING:
                if (state := self._handle(context, event)) != "FINISHED":
                    return {state}
            elif event.value != "PRESS":
                return {"PASS_THROUGH"}
        self.cancel(context)
        return {"FINISHED" if self.changed else "CANCELLED"}

    def cancel(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        if self.area:
            self.area.header_text_set(None)
        self.ended(context)
        events.redraw()

    def _handle(self, context: Any, event: Any) -> str:
        if event.type == "MOUSEMOVE" and type(self).moved is not Pointing.moved:
            self.moved(context, event, hit_under(context, event, self.targets(context)))
        if event.type != "LEFTMOUSE" or event.alt:
            return "PASS_THROUGH"
        was_down, self.down = self.down, False
        # A click beside the bone may be on a gizmo that turns the view.
        if event.value != "PRESS" or (hit := hit_under(context, event, self.targets(context))) is None:
            return "RUNNING_MODAL" if was_down else "PASS_THROUGH"
        done = self.pressed(context, event, hit)
        self.down = self.changed = True
        if not done:
            self._show_prompt(context)
        return "FINISHED" if done else "RUNNING_MODAL"

    def _show_prompt(self, context: Any) -> None:
        if self.area:
            self.area.header_text_set(self.prompt(context))
        events.redraw()


def hit_under(context: Any, event: Any, objects: Iterable[Any]) -> Hit | None:
    """The nearest spot of these objects that is under the pointer."""
    under = [
        region
        for area in context.window.screen.areas
        for region in area.regions
        if area.type == "VIEW_3D"
        and 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    ]
    if not under or any(region.type in ("UI", "HUD") for region in under) or under[-1].type != "WINDOW":
        return None
    pixel = event.mouse_x - under[-1].x, event.mouse_y - under[-1].y
    origin, ray = (
        along(under[-1], under[-1].data, pixel) for along in (region_2d_to_origin_3d, region_2d_to_vector_3d)
    )
    with modes.object_mode():
        hits = [hit for obj in objects if obj.visible_get() and (hit := _hit(obj, origin, ray))]
    return min(hits, key=lambda hit: (hit.obj.matrix_world @ Vector(hit.point.tolist())).dot(ray), default=None)


def _hit(obj: Any, origin: Any, ray: Any) -> Hit | None:
    inward = obj.matrix_world.inverted_safe()
    along = (inward.to_3x3() @ ray).normalized()
    found, point, normal, face = obj.ray_cast(inward @ origin, along)
    if not found:
        return None
    if obj.modifiers:
        face = np.linalg.norm(meshes.array_of(obj.data.polygons, "center", np.float32, 3) - point, axis=1).argmin()
    return Hit(
        obj, int(face), np.array(point), np.array(normal if normal.dot(along) < 0 else -normal), -np.array(along)
    )
