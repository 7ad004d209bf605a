"""The Body panel, in the order of work: outlines, scale and tissues, then mass, agility and sensitivity."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..._body.agility import SEMICIRCLE_NOTE
from ..host import base, widgets
from ..host.widgets import labelled, number, table
from . import weighing
from .operators import is_begun
from .settings import INDICES, METHODS, CondyleBody

_RANGES = {
    "Mass (kg)": {"Axial": "body_mass_kg", "Whole": "mass_kg"},
    "Centre of mass (m)": {"X": "com_m"},
    "Yaw inertia (kg·m²)": {"Planted": "inertia_planted_kgm2", "One leg": "inertia_one_leg_kgm2"},
    **{
        f"{label} index": {"Planted": f"agility_{key}_planted", "One leg": f"agility_{key}_one_leg"}
        for key, label, *_ in INDICES
    },
}


def _outline(layout: Any, settings: CondyleBody, role: str) -> None:
    row = labelled(layout, settings, role)
    if not getattr(settings, role):
        row.operator("condyle.add_outline", text="", icon="ADD").role = role


def _fields(layout: Any, owner: Any, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(owner, name)


class CONDYLE_PT_body(base.Panel):
    bl_label, bl_order = "Body", base.BODY
    bl_options = {"DEFAULT_CLOSED"}

    def draw_panel(self, context: Any, layout: Any) -> None:
        settings, state = CondyleBody.of(context.scene), weighing.state_of(context.scene)
        if not is_begun(context.scene):
            layout.operator("condyle.load_theropod", icon="IMPORT")
        layout.row().prop(settings, "source", expand=True)
        self.draw_source(layout.column(align=True), settings)
        if {"curves": settings.leg, "images": settings.leg_image}.get(settings.source):
            layout.prop(settings, "leg_half_width", text="Leg Half-Width (m)")
        self.draw_scale(layout.column(align=True), settings)
        layout.operator("condyle.build_body", text="Rebuild Body" if state else "Build Body", icon="MESH_CAPSULE")
        if state and state.error:
            widgets.wrapped(layout.box(), context, widgets.sentence(state.error), icon="ERROR", alert=True)
        for message in state.warned if state else ():
            widgets.wrapped(layout.box(), context, widgets.sentence(message), icon="INFO")

    def draw_source(self, column: Any, settings: CondyleBody) -> None:
        if settings.source == "curves":
            split = column.split(factor=0.27, align=True)
            split.label(text="Images")
            row = split.row(align=True)
            for view in ("lateral", "dorsal"):
                row.operator("condyle.add_reference", text=view.capitalize(), icon="IMAGE_REFERENCE").view = view
            column.separator()
            for role in ("lateral", "dorsal", "leg"):
                _outline(column, settings, role)
            return
        files = {"images": ("lateral_image", "dorsal_image", "leg_image"), "table": ("table",)}
        for name in files.get(settings.source, ("mesh", "leg_mesh")):
            labelled(column, settings, name)

    def draw_scale(self, column: Any, settings: CondyleBody) -> None:
        labelled(column, settings, "scaling")
        if settings.scaling == "length":
            column.prop(settings, "length")
        elif settings.scaling == "known":
            if settings.source in ("curves", "mesh"):
                _outline(column, settings, "bar")
            else:
                column.prop(settings, "drawn_length")
            column.prop(settings, "known_length")


class Subpanel(base.Panel):
    bl_parent_id = "CONDYLE_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_panel(self, context: Any, layout: Any) -> None:
        state = weighing.state_of(context.scene)
        self.draw_body(context, layout, CondyleBody.of(context.scene), state.found if state else None)

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        raise NotImplementedError


class CONDYLE_UL_regions(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: Any, _data: Any, region: Any, _icon: Any, _owner: Any, _property: Any
    ) -> None:
        layout.prop(region, "name", text="", emboss=False)
        layout.prop(region, "start", text="", emboss=False)


class CONDYLE_PT_body_tissues(Subpanel):
    bl_label, bl_order = "Regions and Air", 0

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        labelled(layout, settings, "head", expand=True)
        if settings.source != "mesh":
            layout.prop(settings, "slices")
        shape = () if settings.source == "mesh" else ("exponent",)
        if not any(region.start == 0 for region in settings.regions):
            _fields(layout, settings, *shape, "density")
        if settings.regions:
            row = layout.row()
            row.template_list("CONDYLE_UL_regions", "", settings, "regions", settings, "active_region", rows=4)
            buttons = row.column(align=True)
            buttons.operator("condyle.add_region", text="", icon="ADD")
            buttons.operator("condyle.remove_region", text="", icon="REMOVE")
        else:
            layout.operator("condyle.add_region", text="Divide into Regions", icon="ADD")
        if 0 <= settings.active_region < len(settings.regions):
            _fields(layout, settings.regions[settings.active_region], "start", *shape, "density", "air")
        layout.label(text="Air spaces")
        layout.prop(settings, "air", text="")


class CONDYLE_PT_body_legs(Subpanel):
    bl_label, bl_order = "Legs", 1

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        if settings.source == "mesh":
            layout.prop(settings, "leg_density")
            return
        _fields(layout, settings, "leg_half_width", "leg_offset", "leg_exponent", "leg_density")
        layout.prop(settings, "leg_taper")
        if settings.source == "table":
            widgets.wrapped(
                layout, context, "These apply to contours; a table of slices gives its own leg.", icon="INFO"
            )


class CONDYLE_PT_body_mass(Subpanel):
    bl_label, bl_order = "Mass", 2
    bl_options = set()

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        if settings.source != "mesh":
            labelled(layout, settings, "method")
        labelled(layout, settings, "stance", expand=True)
        if not found:
            return
        methods = [(label, found["methods"][key]) for key, label, *_ in METHODS if key in found["methods"]]
        others = [(label, found[key]) for label, key in (("A leg", "leg"), ("+1 leg", "one_leg"), ("+2 legs", "whole"))]
        rows: list[Sequence[object]] = [("", "Mass", "COM X", "Inertia"), ("", "kg", "m", "kg·m²")]
        for heading, parts in (
            (f"Axial body, {number(found['length'])} m", methods),
            ("A leg alone, and with the body", others),
        ):
            rows += [(heading,)] * bool(parts[0][1])
            rows += [(label, part["mass"], part["com"], part["yaw_inertia"]) for label, part in parts if part]
        table(layout.box(), rows, 0.25)
        if settings.stance == "one_leg" and not found["leg"]:
            widgets.wrapped(layout, context, "There is no leg, so the planted centre is drawn.", icon="INFO")


class CONDYLE_PT_body_tensor(Subpanel):
    bl_label, bl_order = "Inertia Tensor", 3

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        if not found:
            layout.label(text="Build the body first")
            return
        # Blender's coordinates are single precision, so a symmetric body's zeros come out as noise.
        noise, tensor = 1e-7 * found["yaw_inertia"], found["inertia_tensor"]
        rows: list[Sequence[object]] = [("Axial body, about its COM (kg·m²)",), ("", *"XYZ")]
        rows += [(axis, *(v * (abs(v) > noise) + 0.0 for v in row)) for axis, row in zip("XYZ", tensor, strict=True)]
        table(layout.box(), [*rows, ("COM", *(round(value, 6) + 0.0 for value in found["centre_of_mass"]))], 0.2)
        if settings.source != "mesh":
            layout.operator("condyle.export_body", text="Export Slices", icon="EXPORT").content = "slices"


class CONDYLE_PT_body_agility(Subpanel):
    bl_label, bl_order = "Agility", 4

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        column = layout.column(align=True)
        _outline(column, settings, "ilium")
        column.operator("condyle.mark_ilium", icon="FACESEL")
        if not settings.ilium:
            column.prop(settings, "ilium_area")
        layout.label(text="Caudofemoralis (CFL)")
        layout.row().prop(settings, "muscle", expand=True)
        tail = "tail_depth", "centrum_width", "centrum_height"
        _fields(layout, settings, *(tail if settings.muscle == "tail" else ("muscle_area",)))
        if not found:
            return
        values, box = found["agility"], layout.box()
        table(box, [("Ilium (cm²)", values["ilium_area_cm2"]), ("CFL (cm²)", values["caudofemoralis_area_cm2"])], 0.65)
        if SEMICIRCLE_NOTE in found["notes"]:
            note = "CFL is one semicircle for both sides, less the centrum. The paper does not settle this."
            widgets.wrapped(box, context, note, icon="INFO")
        names = {"Force": "force", "CFL": "caudofemoralis", "Moment": "moment"}
        rows = [
            (label, *(values[f"agility_{key}_{s}"] for s in ("planted", "one_leg"))) for label, key in names.items()
        ]
        table(layout.box(), [("Index", "Planted", "One leg"), *rows])


class CONDYLE_PT_body_sensitivity(Subpanel):
    bl_label, bl_order = "Sensitivity", 5

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        widgets.wrapped(layout, context, "Every combination of tail depth ±10%, tail width ×1.4, and:")
        layout.prop(settings, "ribcage")
        state = weighing.state_of(context.scene)
        if state and state.no_ranges:
            widgets.wrapped(layout, context, widgets.sentence(state.no_ranges), icon="INFO")
        if not found or "sensitivity" not in found:
            return
        rows: list[Sequence[object]] = [("", "Low", "Best", "High")]
        for heading, keys in _RANGES.items():
            known = {label: found["sensitivity"][key] for label, key in keys.items() if key in found["sensitivity"]}
            rows += [(heading,)] * bool(known)
            rows += [(label, each["low"], each["best"], each["high"]) for label, each in known.items()]
        table(layout.box(), rows, 0.25)
        layout.operator("condyle.export_body", text="Export Table", icon="EXPORT").content = "sensitivity"
