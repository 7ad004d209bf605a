"""The Soft Tissue panel, and the list of the meshes that count as a segment."""

from contextlib import suppress
from typing import Any

import bpy

from ...._errors import CondyleError
from ...host import meshes, widgets
from ...joint import frames, live, records, ui
from ...joint.properties import CondyleJoint
from ...joint.showing import readout
from ...joint.tissue import limits, segments
from .fields import CondyleTissue, tissue_of


class CONDYLE_UL_ligaments(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, _data: Any, _item: Any, _icon: Any, _owner: Any, _name: Any, index: int
    ) -> None:
        record = records.required(context.scene)
        ligament = tissue_of(record, meshes.current_depsgraph()).ligaments[index]
        row = layout.split(factor=0.72)
        row.label(text=ligament.name, icon="SPHERECURVE" if ligament.wrap else "IPO_LINEAR", translate=False)
        row = row.row()
        row.alignment = "RIGHT"
        with suppress(CondyleError):
            if found := live.shown(record).inspection:
                row.alert = bool(found.verdicts.broken[0, index])
                row.label(text=f"{found.verdicts.lengths[0, index] / ligament.max_length:.0%}")

    def draw_filter(self, _context: Any, _layout: Any) -> None:
        """The rows have no names of their own to filter by."""


class CONDYLE_PT_tissue(ui.JointPanel):
    bl_label, bl_parent_id = "Soft Tissue", "CONDYLE_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        if not frames.has_frames(record):
            raise CondyleError("fit the frames first")
        bones, own = frames.both(record, meshes.current_depsgraph()), CondyleTissue.of(context.scene)
        try:
            count = len(limits.present(record, bones).ligaments)
        except CondyleError:
            widgets.wrapped(layout, context, "A bone has changed shape since this was set.", icon="ERROR")
            row = layout.row(align=True)
            row.operator("condyle.settle_tissue", text="Keep").keep = True
            row.operator("condyle.settle_tissue", text="Clear").keep = False
            return
        column = layout.column(align=True)
        column.label(text=f"Gap in {record.unit}; 0 is no limit", translate=False)
        column.prop(own, "least")
        column.prop(own, "most")
        _draw_list(context, layout, own, count)
        if count:
            column = layout.column(align=True)
            column.prop(own, "ligament_name", text="")
            column.prop(own, "max_length")
            column.prop(own, "wrap")
        column = layout.column(align=True)
        column.prop(own, "strain")
        row = column.split(factor=0.75, align=True)
        row.operator("condyle.strain_ligaments")
        row.operator("condyle.strain_ligaments", text="All").every = True
        # This raises if a limit is at fault, so it comes after the fields that mend it.
        for name, value in readout.gaps(live.shown(record)):
            widgets.figure(layout, name, value, 0.55)


def _draw_list(context: Any, layout: Any, own: CondyleTissue, count: int) -> None:
    # Unlike a scene, the window manager may be written to while drawing.
    rows = context.window_manager.condyle_ligament_rows
    if len(rows) != count:
        rows.clear()
        for _ in range(count):
            rows.add()
    layout.label(text="Ligaments, and how taut")
    row = layout.row()
    row.template_list("CONDYLE_UL_ligaments", "", context.window_manager, "condyle_ligament_rows", own, "index", rows=3)
    column = row.column(align=True)
    column.operator("condyle.add_ligament", text="", icon="ADD")
    column.operator("condyle.remove_ligament", text="", icon="REMOVE")
    column.operator("condyle.import_ligaments", text="", icon="IMPORT")


def draw_segment(context: Any, layout: Any, record: CondyleJoint, role: str) -> None:
    """The meshes that count besides the bone itself, and those that hang from it but do not."""
    others, uncounted = record.bone(role).others, segments.uncounted(context.scene, record, role)
    layout.separator()
    layout.label(text="These count too:" if others else "No other mesh counts")
    for index, other in enumerate(others):
        row = layout.row(align=True)
        row.label(text=other.object.name if other.object else "deleted", icon="CHECKMARK", translate=False)
        button = row.operator("condyle.exclude_bone", text="", icon="X")
        button.role, button.index = role, index
    if uncounted:
        layout.label(text="Attached, but not counted:")
    for obj in uncounted:
        row = layout.split(factor=0.62, align=True)
        row.label(text=obj.name, icon="LINKED", translate=False)
        button = row.operator("condyle.include_bone")
        button.role, button.name = role, obj.name
    layout.operator("condyle.include_bone", text="Include Selected", icon="ADD").role = role
