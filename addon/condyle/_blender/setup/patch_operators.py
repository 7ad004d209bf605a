"""Operators that mark patches: from the selection, by growing from a click, and by splitting."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..._arrays import Flags
from ..._errors import CondyleError, collecting
from ..._rigging.growing import DEFAULT_TOLERANCE
from ..host import fields, file_state, meshes, modes, widgets
from ..host.pointing import Hit, Pointing
from ..joint import patches, records, ui
from ..joint.properties import CondyleJoint
from . import marking

PATCHES = [("medial", "Medial", ""), ("lateral", "Lateral", ""), ("patch", "Patch", "Of a joint with one pair")]
_ACTIONS = [
    ("assign", "Assign", "Make the selected faces the patch"),
    ("add", "Add", "Add the selected faces to the patch"),
    ("remove", "Remove", "Take the selected faces out of the patch"),
    ("select", "Select", "Select the patch's faces"),
    ("clear", "Clear", "Empty the patch"),
]
_TOLERANCE = "How much the curvature may change before the patch stops"


@dataclass
class Growth:
    """The last patch grown, which the panel's slider grows again. `marks` tell that it is still as it was left."""

    joint: int
    role: str
    patch: str
    face: int
    tolerance: float
    marks: bytes = b""
    note: str | None = None


@dataclass
class _Growing(file_state.Part):
    last: Growth | None = None


def last_growth(record: CondyleJoint, role: str) -> Growth | None:
    last = _Growing.current().last
    same = last and (last.joint, last.role) == (record.id_data.session_uid, role) and last.marks == _marks(record, role)
    return last if same else None


def _marks(record: CondyleJoint, role: str) -> bytes:
    marks = meshes.read(records.bone_object(record, role), bpy.context.evaluated_depsgraph_get()).marks
    found = [marks.get(records.attribute_name(record, role, name)) for name in records.patch_names(record)]
    # Of both patches together, so that a swap does not end the growth.
    return np.packbits(np.any([each for each in found if each is not None] or [np.zeros(1, bool)], axis=0)).tobytes()


def _grow(record: CondyleJoint, growth: Growth) -> None:
    with modes.object_mode():
        growth.note = marking.grow(record, growth.role, growth.patch, growth.face, growth.tolerance)
    growth.marks = _marks(record, growth.role)
    _Growing.current().last = growth


def _selected(obj: Any) -> Flags:
    return meshes.array_of(obj.data.polygons, "select", bool)


def _select(obj: Any, faces: Flags) -> None:
    data = obj.data
    corners = np.repeat(faces, meshes.array_of(data.polygons, "loop_total", np.int32))
    for items, index in ((data.vertices, "vertex_index"), (data.edges, "edge_index")):
        used = meshes.array_of(data.loops, index, np.int32)[corners]
        items.foreach_set("select", np.bincount(used, minlength=len(items)) > 0)
    data.polygons.foreach_set("select", faces)


class CONDYLE_OT_mark_patch(ui.JointOperator):
    bl_idname, bl_label = "condyle.mark_patch", "Mark Patch"
    role = ui.role_property()
    patch = fields.choice("Patch", items=PATCHES)
    action = fields.choice("Action", items=_ACTIONS)

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return next(text for action, _, text in _ACTIONS if action == properties.action)

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        obj = records.bone_object(record, self.role)
        with modes.object_mode():
            marked, selected = patches.read_faces(record, self.role, self.patch), _selected(obj)
            if self.action == "select":
                context.tool_settings.mesh_select_mode = (False, False, True)
                _select(obj, marked)
                return
            if self.action != "clear" and not selected.any():
                raise CondyleError(f"select some faces of {obj.name!r} first")
            faces = {"assign": selected, "add": marked | selected, "remove": marked & ~selected}
            marking.put(record, self.role, self.patch, faces.get(self.action, np.zeros_like(marked)))
            # Whoever assigns faces to a patch by its name has said which is medial.
            record.bone(self.role).unoriented &= self.action != "assign"


class CONDYLE_OT_edit_bone(ui.JointOperator):
    """Enter or leave Edit Mode on this bone, to choose its patches face by face"""

    bl_idname, bl_label = "condyle.edit_bone", "Edit Faces"
    role = ui.role_property()

    def run(self, context: Any) -> None:
        obj = records.bone_object(record := records.required(context.scene), self.role)
        if obj.data.library or obj.hide_viewport or obj.name not in context.view_layer.objects:
            raise CondyleError(f"{obj.name!r} cannot be edited: it is linked, disabled or not in this view layer")
        leaving = obj.mode == "EDIT"
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        if not leaving:
            for other in context.selected_objects:
                other.select_set(False)
            obj.hide_set(False)
            context.view_layer.objects.active = obj
            # Or the selection would choose the joint that moves this bone.
            records.activate(context.scene, record)
            context.tool_settings.mesh_select_mode = (False, False, True)
            # A mesh that was never edited has every face selected, which is no one's patch.
            if _selected(obj).all():
                _select(obj, ~_selected(obj))
            bpy.ops.object.mode_set(mode="EDIT")


class PointingAtBone(ui.JointOperator, Pointing):
    role = ui.role_property()

    def targets(self, context: Any) -> list[Any]:
        return [records.bone_object(records.required(context.scene), self.role)]


class CONDYLE_OT_grow_patch(PointingAtBone):
    """Click the middle of the articular surface; the patch spreads until the curvature changes"""

    bl_idname, bl_label = "condyle.grow_patch", "Grow Patch"
    patch = fields.choice("Patch", items=[(marking.BOTH, "Both", "The whole surface, split in two"), *PATCHES])
    face = fields.integer("Face", "Where to start; -1 is the selected face", default=-1, min=-1, options={"SKIP_SAVE"})
    tolerance = fields.number("Tolerance", _TOLERANCE, default=DEFAULT_TOLERANCE, min=0, max=1)

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "tolerance", slider=True)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        obj = records.required(context.scene).bone(self.role).object
        if self.face >= 0 or (obj and obj.mode == "EDIT" and obj.data.total_face_sel == 1):
            return self.execute(context)
        return super().invoke(context, event)

    def prompt(self, context: Any) -> str:
        return f"Click the articular surface of {self.targets(context)[0].name}. Esc cancels"

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        self.face = hit.face
        self.run(context)
        return True

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        if self.face < 0:
            with modes.object_mode():
                selected = np.flatnonzero(_selected(records.bone_object(record, self.role)))
            if len(selected) != 1:
                raise CondyleError(f"select one face of the {self.role} bone to grow from, not {len(selected)}")
            self.face = int(selected[0])
        _grow(record, Growth(record.id_data.session_uid, self.role, self.patch, self.face, self.tolerance))
        context.scene.condyle_tolerance = self.tolerance


class CONDYLE_OT_split_patch(ui.JointOperator):
    """Part the marked surface at its groove or ridge into medial and lateral. In Edit Mode, part the selection"""

    bl_idname, bl_label = "condyle.split_patch", "Split"
    role = ui.role_property()

    def run(self, context: Any) -> str:
        record = records.required(context.scene)
        obj = records.bone_object(record, self.role)
        editing = obj.mode == "EDIT" and obj.data.total_face_sel > 1
        with modes.object_mode():
            marked = np.any([patches.read_faces(record, self.role, name) for name in records.patch_names(record)], 0)
            return widgets.sentence(marking.split(record, self.role, _selected(obj) if editing else marked))


class CONDYLE_OT_swap_patches(ui.JointOperator):
    """Exchange this bone's medial and lateral patches"""

    bl_idname, bl_label = "condyle.swap_patches", "Swap"
    role = ui.role_property()

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        growth = last_growth(record, self.role)
        with modes.object_mode():
            marking.swap(record, self.role)
        record.bone(self.role).unoriented = False
        if growth and growth.patch == marking.BOTH:
            growth.note = None
        else:
            _Growing.current().last = None


def _regrow(scene: Any, _context: Any) -> None:
    growth, tolerance = _Growing.current().last, scene.condyle_tolerance
    try:
        record = records.required(scene)
        if growth and growth.tolerance != tolerance and last_growth(record, growth.role):
            growth.tolerance = tolerance
            # A slider has no report; the panel shows the growth's note.
            with collecting():
                _grow(record, growth)
    except CondyleError as error:
        if growth:
            growth.note = str(error)


PROPERTIES = {
    "Scene.condyle_tolerance": fields.number(
        "Tolerance", _TOLERANCE, min=0, max=1, default=DEFAULT_TOLERANCE, update=_regrow
    )
}
