"""The list of joints, at the top of the tab: add, remove, load a sample, import and export."""

from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..._errors import CondyleError
from ..._files.joint_file import load_joint, save_joint
from ..._files.names import file_stem
from ..._joints.rays import DEFAULT_RAYS
from ..._samples.joints import SAMPLES
from ..host import base, events, fields, modes, widgets
from ..joint import building, guides, importing, joints, live, records, ui, view
from ..joint.properties import CondyleJoint
from ..joint.showing import readout
from . import bones, reviews


class CONDYLE_OT_load_sample(base.Operator):
    """Add a generated joint, ready to pose"""

    bl_idname, bl_label = "condyle.load_sample", "Load Sample"
    sample = fields.choice("Sample", items=[(key, each.label, each.description) for key, each in SAMPLES.items()])

    def run(self, context: Any) -> str:
        record = importing.add_sample(context.scene, self.sample)
        view.show_joint(record)
        return f"{SAMPLES[self.sample].description}. Drag the sliders under Pose"


class CONDYLE_OT_add_joint(base.Operator):
    """Add a joint. Of two selected meshes, the active one becomes its proximal bone"""

    bl_idname, bl_label = "condyle.add_joint", "Add Joint"
    name = fields.text("Name", default="joint", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        before, chosen = records.active(context.scene), [o for o in context.selected_objects if o.type == "MESH"]
        modes.leave_edit_mode()
        record = records.create(context.collection, self.name or "joint")
        record.rays = DEFAULT_RAYS
        if len(chosen) == 2:
            record.proximal.object, record.distal.object = sorted(chosen, key=lambda obj: obj != context.object)
            record.unit = bones.likely_unit(record.proximal.object.dimensions.length)
        if before is not None:
            record.side, record.unit = before.side, before.unit
        records.activate(context.scene, record)


class CONDYLE_OT_remove_joint(ui.JointOperator):
    """Remove the joint, its patches and its pose bones. The meshes stay where they are"""

    bl_idname, bl_label = "condyle.remove_joint", "Remove Joint"

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        if record := records.active(context.scene):
            building.remove(record)


class CONDYLE_OT_import_joint(base.Operator, ImportHelper):  # type: ignore[misc]
    """Add the joint of a joint file, or all those of a folder as one foot. Frames that are left out are fitted"""

    bl_idname, bl_label = "condyle.import_joint", "Import Joint"
    filepath = fields.path()
    filter_glob = fields.text(default="*.toml", options={"HIDDEN"})

    def run(self, context: Any) -> str:
        path = base.chosen_path(self)
        files = sorted([*path.glob("*.toml"), *path.glob("*/joint.toml")]) if path.is_dir() else [path]
        if not files:
            raise CondyleError(f"{path} holds no joint file")
        given = importing.with_shared_bones([load_joint(file) for file in files])
        added = importing.add_joints(context.scene, path.name if path.is_dir() else given[0].name, given)
        view.show_joint(added[0])
        return f"Imported {', '.join(map(records.name_of, added))}"


class CONDYLE_OT_export_joint(ui.JointOperator, ExportHelper):
    """Write the joint as a joint file, with its meshes beside it"""

    bl_idname, bl_label = "condyle.export_joint", "Export Joint"
    bl_options = {"REGISTER"}
    filename_ext = ".toml"
    filepath = fields.path()
    filter_glob = fields.text(default="*.toml", options={"HIDDEN"})

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return next_step(records.required(context.scene))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.filepath = f"{file_stem(records.name_of(records.required(context.scene)))}.toml"
        return ExportHelper.invoke(self, context, event)

    def run(self, context: Any) -> str:
        path = base.chosen_path(self)
        if path.suffix.lower() != ".toml":
            raise CondyleError(f"a joint file's name ends in .toml, unlike {path.name!r}")
        save_joint(joints.reread(records.required(context.scene)), path)
        return f"Wrote {path}"


class CONDYLE_UL_joints(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, _data: Any, item: Any, _icon: Any, _owner: Any, _name: Any
    ) -> None:
        row = layout.split(factor=0.72)
        found = reviews.stored(CondyleJoint.of(item))
        icon = "NONE" if found is None else "ERROR" if found.cautions else "BLANK1"
        row.prop(item, "name", text="", emboss=False, icon=icon)
        row = row.row()
        row.alignment = "RIGHT"
        try:
            state = live.shown(CondyleJoint.of(item))
        except CondyleError:
            row.label(text="to do")
            return
        row.alert = guides.fails(context.scene, state)
        if state.raw is None:
            row.label(text=readout.failure(state) if state.inspection else "…")
        else:
            row.label(text=f"raw {state.raw:.2f}" if state.score is None else f"{state.score:.1f}")

    def filter_items(self, _context: Any, data: Any, name: Any) -> Any:
        objects, wanted = list(getattr(data, name)), self.filter_name.lower()
        flags = [self.bitflag_filter_item * (records.is_joint(obj) and wanted in obj.name.lower()) for obj in objects]
        return flags, bpy.types.UI_UL_list.sort_items_by_name(objects)


class CONDYLE_MT_samples(bpy.types.Menu):
    bl_label = "Load Sample"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        for key, sample in SAMPLES.items():
            layout.operator("condyle.load_sample", text=f"Generated {sample.label}").sample = key
        layout.operator("condyle.load_foot")
        layout.operator("condyle.load_hindlimb")


class CONDYLE_PT_joints(base.Panel):
    bl_label, bl_order = "Joints", base.JOINTS

    def draw_panel(self, context: Any, layout: Any) -> None:
        record = records.active(context.scene)
        if record is None:
            self._draw_welcome(context, layout)
            return
        row = layout.row()
        manager = context.window_manager
        row.template_list(
            "CONDYLE_UL_joints",
            "",
            context.scene,
            "objects",
            manager,
            "condyle_index",
            rows=min(max(len(records.in_scene(context.scene)), 3), 4),
        )
        column = row.column(align=True)
        column.operator("condyle.add_joint", text="", icon="ADD")
        column.operator("condyle.remove_joint", text="", icon="REMOVE")
        column.menu("CONDYLE_MT_samples", text="", icon="DOWNARROW_HLT")
        row = layout.row(align=True)
        row.operator("condyle.import_joint", text="Import", icon="IMPORT")
        row.operator("condyle.export_joint", text="Export", icon="EXPORT")
        if missing := next_step(record):
            widgets.wrapped(layout.box(), context, missing, icon="FORWARD")

    def _draw_welcome(self, context: Any, layout: Any) -> None:
        widgets.wrapped(layout, context, "Try a generated joint, or rig scans of your own below.")
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.operator("condyle.load_sample", icon="BONE_DATA").sample = next(iter(SAMPLES))
        row.menu("CONDYLE_MT_samples", text="", icon="DOWNARROW_HLT")
        layout.operator("condyle.add_joint", icon="ADD")
        layout.operator("condyle.import_joint", icon="IMPORT")


def next_step(record: CondyleJoint) -> str | None:
    """What is still missing before the joint can be scored."""
    try:
        live.shown(record)
    except CondyleError as error:
        return widgets.sentence(error)
    return None


def _index(_: Any) -> int:
    scene: Any = bpy.context.scene
    record = records.active(scene)
    return -1 if record is None else list(scene.objects).index(record.id_data)


def _choose(_: Any, index: int) -> None:
    scene: Any = bpy.context.scene
    if 0 <= index < len(scene.objects) and records.is_joint(scene.objects[index]):
        scene.condyle_active = records.identifier(CondyleJoint.of(scene.objects[index]))


def _chosen(_: Any, context: Any) -> None:
    if record := records.active(context.scene):
        records.activate(context.scene, record)
        events.redraw()


PROPERTIES = {"WindowManager.condyle_index": fields.integer("Joint", get=_index, set=_choose, update=_chosen)}
