"""Operators of the Body panel."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ..._body.parts import Tissue
from ..._errors import CondyleError
from ..._files.atomic import check_outputs
from ..._files.body.slices import write_slices
from ..._files.tables.table import write_table
from ..host import base, fields, file_state
from . import lofts, sources, theropod_sample, tracing, weighing
from .settings import CondyleBody

_VIEWS = [("lateral", "Lateral", "In Front view"), ("dorsal", "Dorsal", "In Top view")]
# Each shape's centre and radii, as shares of the body's length, before the user moves its points.
_STARTERS = {
    "lateral": ((0.5, 0.25), (0.5, 0.07)),
    "dorsal": ((0.5, 0.0), (0.5, 0.05)),
    "leg": ((0.45, 0.15), (0.05, 0.15)),
    "ilium": ((0.45, 0.28), (0.05, 0.02)),
    "bar": ((0.45, 0.22), (0.0, 0.05)),
}
_USUAL_REGIONS = {"head": 0.0, "neck": 0.1, "trunk": 0.2, "tail": 0.5}
# In scene units, for an outline or an image that has nothing to match.
_USUAL_LENGTH = 10.0


class ObjectModeOperator(base.Operator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if context.mode == "OBJECT" else "Switch to Object Mode first"


class CONDYLE_OT_build_body(base.Operator):
    """Slice, loft and weigh the body, and keep it up to date from now on. Press again after editing a file"""

    bl_idname, bl_label = "condyle.build_body", "Build Body"

    def run(self, context: Any) -> str:
        found = weighing.build(context).found or {}
        return f"The axial body weighs {found['mass']:,.5g} kg"


class CONDYLE_OT_load_theropod(ObjectModeOperator):
    """Add the outlines of a generated theropod, which is no real species, and build its body"""

    bl_idname, bl_label = "condyle.load_theropod", "Load Generated Theropod"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return (
            "This scene has a body already; start a new scene" if is_begun(context.scene) else super().obstacle(context)
        )

    def run(self, context: Any) -> None:
        theropod_sample.add_theropod(context.scene)
        weighing.build(context)
        if context.space_data and context.space_data.type == "VIEW_3D":
            _look_at_theropod(context.space_data, 1 / sources.unit_of(context.scene))


class CONDYLE_OT_add_outline(ObjectModeOperator):
    """Add a curve in the right plane. Move its points onto the drawing in Edit Mode, and subdivide it for more"""

    bl_idname, bl_label = "condyle.add_outline", "Add Outline"

    role = fields.choice("Outline", items=[(key, key.capitalize(), "") for key in _STARTERS], options={"HIDDEN"})

    def run(self, context: Any) -> None:
        settings, (centre, radii) = CondyleBody.of(context.scene).checked(), _STARTERS[self.role]
        angles = np.radians([90, 270] if self.role == "bar" else np.arange(0, 360, 30))
        start, length = _extent(settings)
        points = (np.c_[np.cos(angles), np.sin(angles)] * radii + centre) * length + np.array([start, 0])
        name = "Known length" if self.role == "bar" else f"{self.role.capitalize()} outline"
        view = "dorsal" if self.role == "dorsal" else "lateral"
        obj = tracing.create_curve(lofts.collection_of(context.scene), name, points.tolist(), view)
        setattr(settings, self.role, obj)
        _choose(context, obj, view, start, length)


class CONDYLE_OT_add_reference(ObjectModeOperator, base.Browsing):
    """Put an image behind the Front or Top view, to trace over"""

    bl_idname, bl_label = "condyle.add_reference", "Add Reference Image"

    filepath = fields.path(options={"HIDDEN", "SKIP_SAVE"})
    view = fields.choice("View", items=_VIEWS)

    def run(self, context: Any) -> None:
        start, length = _extent(CondyleBody.of(context.scene).checked())
        path = fields.path_of(self.filepath, "an image")
        obj = tracing.create_reference(lofts.collection_of(context.scene), path, self.view, length)
        obj.location.x = start
        _choose(context, obj, self.view, start, length)


class CONDYLE_OT_add_region(base.Operator):
    """Add a region. The first press adds head, neck, trunk and tail, whose starts you then set"""

    bl_idname, bl_label = "condyle.add_region", "Add Region"

    def run(self, context: Any) -> None:
        settings = CondyleBody.of(context.scene).checked()
        last = max((region.start / 100 for region in settings.regions), default=0)
        starts = {"region": (last + 1) / 2} if settings.regions else _USUAL_REGIONS
        regions = [(start, Tissue(name, settings.exponent, settings.density)) for name, start in starts.items()]
        theropod_sample.add_regions(settings, regions)
        settings.active_region = len(settings.regions) - 1


class CONDYLE_OT_remove_region(base.Operator):
    """Remove the highlighted region; the one in front of it takes its place"""

    bl_idname, bl_label = "condyle.remove_region", "Remove Region"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        settings = CondyleBody.of(context.scene)
        return None if 0 <= settings.active_region < len(settings.regions) else "Highlight a region first"

    def run(self, context: Any) -> None:
        settings = CondyleBody.of(context.scene).checked()
        settings.regions.remove(settings.active_region)
        settings.active_region = max(settings.active_region - 1, 0)
        file_state.note_edit(settings)


class CONDYLE_OT_mark_ilium(base.Operator):
    """Take the selected faces as the ilium. Its area is what they cover in Front view"""

    bl_idname, bl_label = "condyle.mark_ilium", "Use Selected Faces"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if context.mode == "EDIT_MESH" else "Select the ilium's faces in Edit Mode first"

    def run(self, context: Any) -> str:
        settings, count = CondyleBody.of(context.scene).checked(), tracing.mark_ilium(context.edit_object)
        settings.ilium = context.edit_object
        return f"The ilium is {count} faces"


class CONDYLE_OT_export_body(base.Browsing):
    """Write the body's sections, or its sensitivity table, as CSV"""

    bl_idname, bl_label = "condyle.export_body", "Export CSV"
    bl_options = {"REGISTER"}

    filepath = fields.path(options={"HIDDEN", "SKIP_SAVE"})
    check_existing = fields.flag(default=True, options={"HIDDEN"})
    content = fields.choice("Content", items=[("slices", "Slices", ""), ("sensitivity", "Sensitivity", "")])

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.filepath = f"{self.content}.csv"
        return super().invoke(context, event)

    def run(self, context: Any) -> str:
        settings = CondyleBody.of(context.scene).checked()
        path = Path(bpy.path.ensure_ext(str(fields.path_of(self.filepath, "a file to write")), ".csv"))
        inputs = (Path(bpy.path.abspath(text)) for text in (settings.table, settings.study.table) if text)
        check_outputs([path], inputs)
        state = weighing.build(context)
        if self.content == "slices" and state.body:
            write_slices(path, state.body)
        elif state.no_ranges or not state.found:
            raise CondyleError(state.no_ranges)
        else:
            ranges = state.found["sensitivity"]
            cases = {case: [row[case] for row in ranges.values()] for case in ranges["body_mass_kg"]}
            write_table(path, {"quantity": list(ranges)} | cases)
        return f"Wrote {path}"


def is_begun(scene: Any) -> bool:
    settings = CondyleBody.of(scene)
    sources = settings.lateral, settings.dorsal, settings.mesh, settings.table, settings.lateral_image
    return any(sources) or bool(settings.regions)


def _look_at_theropod(space: Any, scale: float) -> None:
    view = space.region_3d
    view.view_location, view.view_distance = (4.9 * scale, 0, 1.3 * scale), 10 * scale
    view.view_rotation = Euler(np.radians([76, 0, -18]).tolist()).to_quaternion()
    space.clip_end = max(space.clip_end, 100 * scale)


def _extent(settings: CondyleBody) -> tuple[float, float]:
    """Where the lateral outline starts along x, and its length."""
    if not settings.lateral:
        return 0.0, _USUAL_LENGTH
    try:
        x = tracing.outline(settings.lateral, "lateral", bpy.context.evaluated_depsgraph_get())[:, 0]
    except CondyleError:
        return 0.0, _USUAL_LENGTH
    return float(x.min()), float(np.ptp(x))


def _choose(context: Any, obj: Any, view: str, start: float, length: float) -> None:
    """Select the object alone, and face its plane with the body's whole length clear of the sidebar."""
    context.view_layer.update()
    for other in context.selected_objects:
        other.select_set(False)
    if obj.name in context.view_layer.objects:
        obj.select_set(True)
        context.view_layer.objects.active = obj
    if not bpy.app.background and context.space_data and context.space_data.type == "VIEW_3D":
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        with context.temp_override(region=region):
            bpy.ops.view3d.view_axis(type="FRONT" if view == "lateral" else "TOP")
        context.space_data.region_3d.view_location = start + 0.7 * length, 0, 0.2 * length
        context.space_data.region_3d.view_distance = 1.3 * length
