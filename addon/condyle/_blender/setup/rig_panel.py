"""The Rig Bones panel: many scans at once, their orientation, and one button that rigs them all."""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..._api.rigging.rigs import directions_from_clicks
from ..._errors import CondyleError
from ..._files.meshes.mesh_file import SUFFIXES
from ..host import base, canvas, fields, meshes, modes, tasks, widgets
from ..host.pointing import Hit, Pointing
from ..joint import records
from . import bones, rig_bones
from .scans import CondyleScan, CondyleScans, outward

_ARROWS = {"dorsal": (0.3, 0.8, 0.0, 1.0), "distal": (1.0, 0.25, 0.25, 1.0)}


class CONDYLE_OT_import_scans(base.Browsing):
    """Read the scans of a toe, a foot or a limb, all at once. With no file chosen, every scan of the folder is read"""

    bl_idname, bl_label = "condyle.import_scans", "Import Scans"
    bl_options = {"UNDO"}
    directory = fields.path(subtype="DIR_PATH")
    files = fields.groups(bpy.types.OperatorFileListElement)
    filter_glob = fields.text(default=bones.PATTERNS, options={"HIDDEN"})

    def run(self, context: Any) -> str:
        folder = fields.path_of(self.directory, "the scans' folder")
        chosen = [folder / each.name for each in self.files if each.name]
        paths = sorted(chosen or [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES], key=_natural)
        if len(paths) < 2:
            raise CondyleError(f"choose two scans or more in {folder}")
        scans = [bones.read_scan(path) for path in paths]
        modes.leave_edit_mode()
        collection = bpy.data.collections.new("Scans")
        context.scene.collection.children.link(collection)
        objects = [meshes.create_object(collection, path.stem, mesh) for path, mesh in zip(paths, scans, strict=True)]
        CondyleScans.of(context.scene).use(objects, [path.name for path in paths])
        return f"Imported {len(objects)} scans, taken to be in {CondyleScans.of(context.scene).unit}"


def _natural(path: Path) -> list[Any]:
    """So that phalanx10 comes after phalanx9."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name.casefold())]


class CONDYLE_OT_use_selected_scans(base.Operator):
    """Take the selected meshes as the scans to rig"""

    bl_idname, bl_label = "condyle.use_selected_scans", "Use Selected"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if len(_selected(context)) > 1 else "Select two meshes or more"

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        CondyleScans.of(context.scene).use(_selected(context))


def _selected(context: Any) -> list[Any]:
    return [obj for obj in context.view_layer.objects.selected if obj.type == "MESH"]


class CONDYLE_OT_orient_scans(Pointing):
    """Click the scans to say which way round they lie. On a leg bone, dorsal is cranial"""

    bl_idname, bl_label = "condyle.orient_scans", "Point Out Dorsal"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        # The click on an end that waits for its bone's dorsal side, and the end from which the next bone hangs.
        self.end: Hit | None = None
        self.above: Hit | None = None
        modes.leave_edit_mode()
        for scan in CondyleScans.of(context.scene).scans:
            if scan.bone:
                scan.bone.hide_set(True)
        return super().invoke(context, event)

    def targets(self, context: Any) -> list[Any]:
        return CondyleScans.of(context.scene).objects()

    def prompt(self, context: Any) -> str:
        hip = CondyleScans.of(context.scene).first_kind == "hip"
        if CondyleScans.of(context.scene).lie == "placed":
            spot = "the top of the pelvis" if hip else "the dorsal side of the shaft of the most proximal bone"
            return f"Click {spot}. Esc cancels"
        if hip and self.above is None:
            return "Click the top of the pelvis" if self.end else "Click the caudal end of the pelvis. Esc cancels"
        if self.end:
            return f"Click the dorsal side of the shaft of {self.end.obj.name}"
        if self.above is None:
            return "Click the distal end of the most proximal bone: the trochlea of its first toe. Esc cancels"
        after = self.above.obj.name
        return f"Click the distal end of the bone after {after}, or an earlier bone's next trochlea. Enter ends"

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        settings = CondyleScans.of(context.scene)
        scan, mesh = settings.scan_of(hit.obj), meshes.read(hit.obj, meshes.current_depsgraph()).mesh
        if not self.changed:
            settings.forget_directions()
        if settings.lie == "placed":
            scan.dorsal = outward(mesh, hit).tolist()
            return True
        if self.end and self.end.obj == hit.obj:
            try:
                scan.distal, scan.dorsal = (
                    way.tolist() for way in directions_from_clicks(mesh, self.end.point, hit.point, hit.normal)
                )
            except CondyleError as error:
                self.report({"WARNING"}, widgets.sentence(error))
                return False
            if self.above:
                # The click on a pelvis was on its caudal end, and not on the socket.
                pelvis = settings.first_kind == "hip" and not settings.scan_of(self.above.obj).parent
                scan.parent, scan.end = self.above.obj, [0, 0, 0] if pelvis else self.above.point.tolist()
            self.above, self.end = self.end, None
        elif any(scan.dorsal):
            self.above, self.end = hit, None
        else:
            self.end = hit
        return all(any(each.dorsal) for each in settings.present())


class CONDYLE_OT_rig_bones(base.Operator):
    """Clean the scans, find where they mate, and build one armature. Joints made from them before are replaced"""

    bl_idname, bl_label = "condyle.rig_bones", "Rig Bones"
    # In a window the joints come later, with an undo step of their own.
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return (
            "The bones are being rigged"
            if tasks.is_running(rig_bones.RIGGING)
            else CondyleScans.of(context.scene).missing()
        )

    def run(self, context: Any) -> str | None:
        modes.leave_edit_mode()
        return rig_bones.start(context.scene)


class CONDYLE_OT_cancel_rigging(base.Operator):
    """Stop. The scene stays as it is"""

    bl_idname, bl_label = "condyle.cancel_rigging", "Cancel"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> None:
        tasks.stop(rig_bones.RIGGING)


class CONDYLE_PT_rig_bones(base.Panel):
    bl_label, bl_order = "Rig Bones", base.RIGGING

    def draw_panel(self, context: Any, layout: Any) -> None:
        settings, again = CondyleScans.of(context.scene), bool(rig_bones.made_before(context.scene))
        row = layout.row(align=True)
        row.scale_y = 1 if settings.present() or records.active(context.scene) else 1.5
        row.operator("condyle.import_scans", icon="IMPORT")
        row.operator("condyle.use_selected_scans", text="", icon="RESTRICT_SELECT_OFF")
        if settings.present():
            header, body = layout.panel(f"condyle_scans_{again}", default_closed=again)
            header.label(text=f"{len(settings.present())} scans")
            if body:
                _draw_choices(context, body, settings, again)
        widgets.tasks(layout, context, tasks.listed(rig_bones.PANEL), cancel="condyle.cancel_rigging")


def _draw_choices(context: Any, layout: Any, settings: CondyleScans, again: bool) -> None:
    column = layout.column(align=True)
    for name, values in (("lie", ("placed", "apart")), ("side", ("left", "right"))):
        row = column.row(align=True)
        for value in values:
            row.prop_enum(settings, name, value)
    column = widgets.form(layout, settings, "unit", "first_kind", "smooth")
    column.prop(settings, "claws", text="Claws")
    if settings.first_kind == "hip":
        column.prop(settings, "midline")
    layout.operator(
        "condyle.orient_scans",
        text="Point Out Dorsal" if settings.lie == "placed" else "Point Out Each Bone",
        icon="EYEDROPPER",
    )
    column = layout.column(align=True)
    column.scale_y = 0.8
    for scan in (each for each in settings.present() if any(each.dorsal)):
        column.label(text=_described(scan), icon="CHECKMARK", translate=False)
    row = layout.row()
    row.scale_y = 1.5
    row.operator("condyle.rig_bones", text="Rig Again" if again else "Rig Bones", icon="ARMATURE_DATA")
    if missing := settings.missing():
        widgets.wrapped(layout, context, missing, icon="FORWARD")


def _described(scan: CondyleScan) -> str:
    return f"{scan.object.name} on {scan.parent.name}" if scan.parent else f"{scan.object.name} is first"


def _draw_directions() -> None:
    """The directions that were given, and each scan's name while it still has to be clicked."""
    context: Any = bpy.context
    settings, scale = CondyleScans.of(context.scene), context.preferences.system.ui_scale
    for scan in settings.present() if context.space_data.overlay.show_overlays else ():
        if not scan.object.visible_get():
            continue
        world, corners = np.array(scan.object.matrix_world), np.array(scan.object.bound_box)
        middle, reach = corners.mean(axis=0), 0.4 * np.ptp(corners, axis=0).max()
        ends = {name: middle + reach * np.array(getattr(scan, name)) for name in _ARROWS if any(getattr(scan, name))}
        start, *tips = canvas.pixels_of(np.array([middle, *ends.values()]) @ world[:3, :3].T + world[:3, 3])
        if np.isnan([start, *tips]).any():
            continue
        for name, tip in zip(ends, tips, strict=True):
            canvas.lines(np.array([[start, tip]]), _ARROWS[name], 3 * scale)
            canvas.text(name, tip + np.array([6, 6]) * scale, scale=scale, size=12, colour=_ARROWS[name])
        if settings.lie == "apart" and not ends:
            canvas.text(scan.object.name, start, scale=scale, size=12, align=0.5, colour=(1.0, 0.75, 0.25, 1.0))


OVERLAYS = {"POST_PIXEL": _draw_directions}
