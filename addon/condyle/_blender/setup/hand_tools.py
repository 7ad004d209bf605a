"""Mending patches by hand: a brush, a rim that moves by a distance, a split line to drag, and a click for dorsal."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._arrays import Floats, unit
from ..._errors import CondyleError
from ..host import canvas, events, fields, file_state, meshes, modes
from ..host.pointing import Hit
from ..joint import frames, records, ui
from . import marking, orienting
from .patch_operators import PATCHES, PointingAtBone
from .scans import outward

# Unless the user sets a size: as shares of the width of the marked surface, or else of a fifth of the bone's length.
_RADIUS, _DISTANCE = 0.08, 0.04
_SIZING = {"LEFT_BRACKET": 0.8, "RIGHT_BRACKET": 1.25}
_LENGTH: dict[str, Any] = {"min": 0, "precision": 4, "step": 1}


class CondyleTools(fields.Group):
    attached_as = "Scene.condyle_tools"
    radius = fields.number("Brush", "The brush's radius in the joint's unit; 0 suits it to the surface", **_LENGTH)
    distance = fields.number("Step", "How far a rim moves, in the joint's unit; 0 suits it to the surface", **_LENGTH)


@dataclass
class _Cursor(file_state.Part):
    """The brush's centre in the world, and its radius, while it is over the bone."""

    circle: tuple[Floats, float] | None = None


def _width(surface: marking.Surface) -> float:
    marked = surface.marked(*records.patch_names(surface.record))[surface.polygon]
    return surface.mesh.subset(marked).size if marked.any() else surface.mesh.size / 5


class CONDYLE_OT_brush_patch(PointingAtBone):
    """Drag on the bone to add faces to this patch, or with Ctrl to remove them. The other patch keeps its own"""

    bl_idname, bl_label, cursor = "condyle.brush_patch", "Brush", "PAINT_BRUSH"
    bl_options = {"UNDO"}
    patch = fields.choice("Patch", items=PATCHES)
    face = fields.integer("Face", "For scripts: where to make one dab", min=0, options={"SKIP_SAVE"})
    radius = fields.number("Radius", "In the joint's unit; 0 for the panel's", options={"SKIP_SAVE"}, **_LENGTH)
    remove = fields.flag("Remove", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        with modes.object_mode():
            surface = self._surface(context)
            surface.triangle(self.face)
            centre = np.array(self.targets(context)[0].data.polygons[self.face].center)
            marking.paint(surface, self.patch, self.face, centre, self.radius, remove=self.remove)

    def prompt(self, context: Any) -> str:
        return "Drag to add, Ctrl-drag to remove. [ and ] change the size. Enter or Esc ends"

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type not in _SIZING or event.value != "PRESS":
            return super().modal(context, event)
        self.radius = CondyleTools.of(context.scene).radius = self.radius * _SIZING[event.type]
        if circle := _Cursor.current().circle:
            _Cursor.current().circle = circle[0], self.radius
        events.redraw()
        return {"RUNNING_MODAL"}

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        with modes.object_mode():
            marking.paint(self._surface(context), self.patch, hit.face, hit.point, self.radius, remove=event.ctrl)
        return False

    def moved(self, context: Any, event: Any, hit: Hit | None) -> None:
        if hit and self.down:
            self.pressed(context, event, hit)
        elif not self.radius:
            with modes.object_mode():
                self._surface(context)
        centre = None if hit is None else np.array(hit.obj.matrix_world)[:3] @ np.r_[hit.point, 1]
        _Cursor.current().circle = None if centre is None else (centre, self.radius)
        events.redraw()

    def ended(self, context: Any) -> None:
        _Cursor.current().circle = None

    def _surface(self, context: Any) -> marking.Surface:
        surface = marking.Surface(records.required(context.scene), self.role)
        self.radius = self.radius or CondyleTools.of(context.scene).radius or _RADIUS * _width(surface)
        return surface


class CONDYLE_OT_resize_patch(ui.JointOperator):
    """Move the rim of the marked surface out or in by a distance along the bone"""

    bl_idname, bl_label = "condyle.resize_patch", "Resize Patch"
    role = ui.role_property()
    patch = fields.choice("Patch", items=[(marking.BOTH, "Both", "The whole surface"), *PATCHES])
    distance = fields.number("Distance", "In the joint's unit; 0 for the panel's", options={"SKIP_SAVE"}, **_LENGTH)
    shrink = fields.flag("Shrink", options={"SKIP_SAVE"})

    def run(self, context: Any) -> str:
        record = records.required(context.scene)
        with modes.object_mode():
            usual = CondyleTools.of(context.scene).distance or _DISTANCE * _width(marking.Surface(record, self.role))
            self.distance = self.distance or usual
            marking.resize(record, self.role, self.patch, -self.distance if self.shrink else self.distance)
        return f"The rim moved {'in' if self.shrink else 'out'} by {self.distance:.3g} {record.unit}"


class CONDYLE_OT_move_split(PointingAtBone):
    """Drag the line between the two patches across the bone, or with Ctrl swing it round"""

    bl_idname, bl_label, cursor = "condyle.move_split", "Drag Split", "MOVE_X"
    bl_options = {"UNDO"}
    point = fields.numbers("Point", "For scripts: a point of the plane that parts them, in the mesh's coordinates")
    normal = fields.numbers("Normal", "That plane's normal; zero keeps the present one", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        with modes.object_mode():
            surface = marking.Surface(records.required(context.scene), self.role)
            stretch = surface.bone.stretch[:3, :3]
            normal = np.linalg.solve(stretch.T, self.normal) if any(self.normal) else marking.split_line(surface)[1]
            marking.move_split(surface, stretch @ self.point, normal)

    def prompt(self, context: Any) -> str:
        return "Drag on the surface to move the split, Ctrl-drag to swing it. Enter or Esc ends"

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        with modes.object_mode():
            surface = marking.Surface(records.required(context.scene), self.role)
            if not self.down:
                self.plane = marking.split_line(surface)
            (point, normal), pointer = self.plane, surface.bone.stretch[:3, :3] @ hit.point
            if event.ctrl:
                # The plane turns about its middle until it passes through the pointer.
                towards = unit(pointer - point)
                normal = unit(normal - (normal @ towards) * towards)
            # Off the marked surface the line stays where it was.
            with suppress(CondyleError):
                marking.move_split(surface, pointer, normal)
        return False

    def moved(self, context: Any, event: Any, hit: Hit | None) -> None:
        if hit and self.down:
            self.pressed(context, event, hit)


class CONDYLE_OT_orient_bone(PointingAtBone):
    """Click the bone's dorsal side (on a leg bone, cranial). That names its patches, and those that follow from them"""

    bl_idname, bl_label = "condyle.orient_bone", "Point Out Dorsal"
    dorsal = fields.numbers("Dorsal", "Roughly, in the mesh's coordinates")

    def prompt(self, context: Any) -> str:
        return f"Click the dorsal side of the shaft of {self.targets(context)[0].name}. Esc cancels"

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        self.dorsal = outward(meshes.read(hit.obj, meshes.current_depsgraph()).mesh, hit).tolist()
        self.report({"INFO"}, self.run(context))
        return True

    def run(self, context: Any) -> str:
        record = records.required(context.scene)
        modes.leave_edit_mode()
        stretch = frames.placed(record, self.role, meshes.current_depsgraph()).stretch[:3, :3]
        count = orienting.orient(record, self.role, stretch @ self.dorsal)
        return f"Medial is now known on {count} surface{'s' * (count > 1)}"


def _draw_brush() -> None:
    if circle := _Cursor.current().circle:
        centre, radius = circle
        angles = np.linspace(0, 2 * np.pi, 49)
        ring = canvas.pixels_of(centre + radius * np.c_[np.cos(angles), np.sin(angles)] @ canvas.view_axes()[:2])
        canvas.lines(np.stack([ring[:-1], ring[1:]], axis=1), canvas.TEXT, 2)


OVERLAYS = {"POST_PIXEL": _draw_brush}
