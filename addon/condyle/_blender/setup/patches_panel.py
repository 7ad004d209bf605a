"""The Patches panel: the articular surfaces of both bones."""

from typing import Any

from ..._errors import CondyleError
from ..host import base, widgets
from ..joint import frames, joints, records, ui
from ..joint.properties import ROLES, CondyleJoint
from . import marking, patch_operators
from .hand_tools import CondyleTools

# The nearest of Blender's icons to the overlay's colours.
_SWATCHES = {"medial": "COLLECTION_COLOR_03", "lateral": "COLLECTION_COLOR_04", "patch": "COLLECTION_COLOR_03"}


class CONDYLE_PT_patches(ui.JointPanel):
    bl_label, bl_order = "Patches", base.PATCHES
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        for role in ROLES:
            box = layout.box()
            try:
                _draw_bone(context, box, record, role)
            except CondyleError as error:
                widgets.wrapped(box, context, widgets.sentence(error), icon="INFO")
        row = layout.row(align=True)
        for name in ("radius", "distance"):
            row.prop(CondyleTools.of(context.scene), name)


def _draw_bone(context: Any, box: Any, record: CondyleJoint, role: str) -> None:
    depsgraph = context.evaluated_depsgraph_get()
    bone, obj, names = frames.placed(record, role, depsgraph), record.bone(role).object, records.patch_names(record)
    alone = obj.visible_get() and bool(context.scene.condyle_hidden)
    row = box.row(align=True)
    row.label(text=role.title())
    row.operator("condyle.show_bone", text="Alone", depress=alone).role = "both" if alone else role
    row.operator("condyle.edit_bone", text="Edit", depress=obj.mode == "EDIT").role = role
    _button(box, "grow_patch", role, text="Grow from a Click", icon="EYEDROPPER").patch = marking.BOTH
    if growth := patch_operators.last_growth(record, role):
        box.prop(context.scene, "condyle_tolerance", slider=True)
    for name in names:
        patch, column = joints.patch_of(record, bone, name, depsgraph), box.column(align=True)
        row = column.row(align=True)
        row.label(text=f"{name.title()}: {f'{len(patch.faces):,} faces' if patch else 'empty'}", icon=_SWATCHES[name])
        _button(row, "grow_patch", role, text="", icon="EYEDROPPER").patch = name
        _button(row, "brush_patch", role, text="", icon="BRUSH_DATA").patch = name
        _mark(row, role, name, "clear", text="", icon="X")
        if obj.mode == "EDIT":
            grid = column.grid_flow(row_major=True, columns=2, align=True)
            for action in ("assign", "select", "add", "remove"):
                _mark(grid, role, name, action, text=action.title())
    column = box.column(align=True)
    row = column.row(align=True)
    _button(row, "resize_patch", role, text="Widen", icon="ADD")
    _button(row, "resize_patch", role, text="Shrink", icon="REMOVE").shrink = True
    if len(names) == 2:
        row = column.row(align=True)
        _button(row, "split_patch", role)
        _button(row, "move_split", role, text="Drag")
        _button(row, "swap_patches", role)
        row = column.row(align=True)
        row.alert = record.bone(role).unoriented
        _button(row, "orient_bone", role, icon="EYEDROPPER")
    if record.bone(role).unoriented:
        widgets.wrapped(box, context, "Which half is medial is not known: point out dorsal.", icon="ERROR")
    elif growth and growth.note:
        widgets.wrapped(box, context, widgets.sentence(growth.note), icon="INFO")


def _button(layout: Any, operator: str, role: str, **look: Any) -> Any:
    properties = layout.operator(f"condyle.{operator}", **look)
    properties.role = role
    return properties


def _mark(layout: Any, role: str, name: str, action: str, **look: Any) -> None:
    properties = _button(layout, "mark_patch", role, **look)
    properties.patch, properties.action = name, action


class CONDYLE_PT_separate_patches(ui.JointPanel):
    bl_label, bl_parent_id = "Separate Meshes", "CONDYLE_PT_patches"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        widgets.wrapped(
            layout, context, "A mesh chosen here is used in place of marked faces. It must lie on its bone."
        )
        for role in ROLES:
            column = layout.column(align=True)
            column.label(text=role.title())
            for name in records.patch_names(record):
                column.prop(record.bone(role), name)
