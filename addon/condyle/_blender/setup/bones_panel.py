"""The Bones panel: which meshes, what is wrong with them, and a cleaned copy."""

from contextlib import suppress
from typing import Any

from bpy_extras.io_utils import ImportHelper

from ..._errors import CondyleError
from ..._geometry.cleanup import DEFAULT_SMOOTH
from ..host import base, fields, modes, widgets
from ..joint import records, ui, view
from ..joint.properties import ROLE_ITEMS, ROLES, CondyleJoint
from . import bones
from .tissue.panel import draw_segment


class CONDYLE_OT_import_bone(ui.JointOperator, ImportHelper):  # type: ignore[misc]
    """Read a scan as this bone, and check it"""

    bl_idname, bl_label = "condyle.import_bone", "Import Scan"
    role = ui.role_property()
    filepath = fields.path()
    filter_glob = fields.text(default=bones.PATTERNS, options={"HIDDEN"})

    def run(self, context: Any) -> str:
        record = records.required(context.scene)
        modes.leave_edit_mode()
        obj = bones.import_scan(record, self.role, base.chosen_path(self))
        view.show_objects([each for role in ROLES if (each := record.bone(role).object)])
        with suppress(CondyleError):
            bones.check(record, self.role)
        return f"Imported {obj.name}, taken to be in {record.unit}"


class CONDYLE_OT_check_bone(ui.JointOperator):
    """Look for holes, inner shells, inverted or mixed normals, uneven density and an implausible scale"""

    bl_idname, bl_label = "condyle.check_bone", "Check"
    bl_options = {"REGISTER"}
    role = ui.role_property()

    def run(self, context: Any) -> str:
        defects = bones.check(records.required(context.scene), self.role)
        return f"The {self.role} bone: {'; '.join(defect.message for defect in defects) or 'no defects'}"


class CONDYLE_OT_clean_bone(ui.JointOperator):
    """Use a copy of the bone's outer shell: welded, closed, and smoothed without shrinking. The original is hidden"""

    bl_idname, bl_label = "condyle.clean_bone", "Clean Up"
    role = ui.role_property()
    smooth = fields.integer("Smooth", "Passes of smoothing", default=DEFAULT_SMOOTH, min=0, max=1000)
    subdivide = fields.integer("Subdivide", "Each makes four faces of one", min=0, max=4)

    def run(self, context: Any) -> str:
        record = records.required(context.scene)
        modes.leave_edit_mode()
        copy = bones.clean(record, self.role, self.smooth, self.subdivide)
        bones.check(record, self.role)
        return f"The {self.role} bone is now {copy.name}; the original is hidden and unchanged"


class CONDYLE_OT_show_bone(ui.JointOperator):
    """Bring this bone into view and hide everything else, or show all again"""

    bl_idname, bl_label = "condyle.show_bone", "Show Bone"
    role = fields.choice("Bone", items=[*ROLE_ITEMS, ("both", "Both", "Both bones", 2)])

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        wanted = [records.bone_object(record, role) for role in ROLES if self.role in (role, "both")]
        if not all(obj.name in context.view_layer.objects for obj in wanted):
            raise CondyleError("a bone is not in this view layer")
        if context.object not in wanted:
            modes.leave_edit_mode()
        view.reveal()
        for obj in wanted:
            obj.hide_set(False)
        if self.role != "both":
            view.isolate(wanted[0])
        view.show_objects(wanted)


class CONDYLE_PT_bones(ui.JointPanel):
    bl_label, bl_order = "Bones", base.BONES
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        column = widgets.form(layout, record, "kind")
        if record.kind == "hinge":
            column.prop(record, "one_patch", text="One Patch")
        column.row().prop(record, "side", expand=True)
        column.prop(record, "unit")
        for role in ROLES:
            box = layout.box().column(align=True)
            box.label(text=f"{role.title()} bone")
            row = box.row(align=True)
            row.prop(record.bone(role), "object", text="")
            row.operator("condyle.import_bone", text="", icon="FILE_FOLDER").role = role
            if (obj := record.bone(role).object) and (obj.vertex_groups or record.bone(role).group):
                box.prop_search(record.bone(role), "group", obj, "vertex_groups", text="")
            if obj:
                row = box.row(align=True)
                row.operator("condyle.check_bone").role = role
                row.operator("condyle.clean_bone").role = role
                with suppress(CondyleError):
                    _draw_defects(context, box, bones.last_check(record, role))
                    draw_segment(context, box, record, role)
        layout.operator("condyle.carry_joints", icon="GROUP_VERTEX")


def _draw_defects(context: Any, layout: Any, defects: list[Any] | None) -> None:
    if defects == []:
        layout.label(text="No defects", icon="CHECKMARK")
    for defect in defects or ():
        layout.separator(factor=0.5)
        widgets.wrapped(layout, context, widgets.sentence(defect.message), icon="ERROR")
