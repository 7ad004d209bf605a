"""The Frame Builder: landmarks and shapes on a bone, the recipe of its frame, and a preview in the viewport."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh, joined
from ..host import base, canvas, events, fields, meshes, modes, widgets
from ..host.pointing import Hit, Pointing
from ..joint import frames, joints, records, ui
from ..joint.properties import ROLES, CondyleJoint
from ..joint.showing import drawing
from . import fitting, landmarks, recipes
from .recipes import CondyleBuilder, CondyleRecipe

_SURFACES = [
    ("patches", "Patches", "All of this bone's patches at this joint", 0),
    ("medial", "Medial Patch", "", 1),
    ("lateral", "Lateral Patch", "", 2),
    ("selected", "Selected Faces", "The selected faces of the active mesh, which may be another bone", 3),
]
# The preview's axes, as a share of the bone's size.
_PREVIEW = 0.3


class CondyleBuilding(fields.Group):
    attached_as = "Scene.condyle_building"
    surface = fields.choice("Fit To", "The surface that a shape is fitted to", items=_SURFACES)
    show = fields.flag("Preview", "Draw the landmarks, the shapes and the frame that they give", update=events.redraw)


def _role(record: CondyleJoint) -> str:
    return CondyleBuilder.of(record.id_data).role


class CONDYLE_OT_click_landmarks(ui.JointOperator, Pointing):
    """Click points on the bones. Each becomes an empty that stays with its bone"""

    bl_idname, bl_label = "condyle.click_landmarks", "Click Landmarks"
    bl_options = {"UNDO", "INTERNAL"}

    def targets(self, context: Any) -> list[Any]:
        modes.leave_edit_mode()
        return [obj for obj in context.visible_objects if obj.type == "MESH"]

    def prompt(self, context: Any) -> str:
        return "Click each landmark. Enter ends"

    def pressed(self, context: Any, event: Any, hit: Hit) -> bool:
        landmarks.add_point(hit.obj, hit.point)
        CondyleBuilding.of(context.scene).show = True
        return False


class CONDYLE_OT_fit_shape(ui.JointOperator):
    """Fit this shape by least squares. It becomes an empty at the shape's centre, which stays with the bone"""

    bl_idname, bl_label = "condyle.fit_shape", "Fit Shape"
    shape = fields.choice("Shape", items=[(name, name.title(), "") for name in landmarks.FITS])

    def run(self, context: Any) -> str:
        record, settings = records.required(context.scene), CondyleBuilding.of(context.scene)
        modes.leave_edit_mode()
        bone, surface = _selected(context) if settings.surface == "selected" else _patches(record, settings.surface)
        empty = landmarks.add_shape(bone, self.shape, surface)
        settings.show = True
        return f"{empty.name}: {_sizes(empty)} {record.unit}"


def _selected(context: Any) -> tuple[Any, Mesh]:
    """The active mesh, and its selected faces in the world."""
    obj = context.view_layer.objects.active
    if obj is not None and obj.type == "MESH":
        reading = meshes.read_data(obj.data)
        if (faces := meshes.array_of(obj.data.polygons, "select", bool)[reading.polygon]).any():
            return obj, reading.mesh.subset(faces).transformed(meshes.world_matrix(obj, meshes.current_depsgraph()))
    raise CondyleError("select some faces of a bone in Edit Mode first")


def _patches(record: CondyleJoint, which: str) -> tuple[Any, Mesh]:
    bone = frames.placed(record, _role(record), meshes.current_depsgraph())
    patches = joints.patches_of(record, bone, meshes.current_depsgraph())
    if which != "patches" and which not in patches:
        raise CondyleError(f"this joint has one patch a bone, and no {which} one; fit to Patches")
    surface = patches.get(which) or joined(*patches.values())
    return records.bone_object(record, bone.role), surface.transformed(bone.placement)


def _sizes(empty: Any) -> str:
    shape, scale = landmarks.shape_of(empty) or {}, np.abs(np.linalg.det(np.array(empty.matrix_world))) ** (1 / 3)
    radii = shape.get("radii", [shape["radius"]] if shape.get("shape") in ("sphere", "cylinder") else [])
    sizes = [f"r {' × '.join(f'{scale * each:.3g}' for each in radii)}"] if radii else []
    return ", ".join([*sizes, f"rms {scale * shape['rms']:.2g}"]) if "rms" in shape else ""


class CONDYLE_OT_remove_landmark(base.Operator):
    """Delete this landmark or shape. Frames that were built from it stay"""

    bl_idname, bl_label = "condyle.remove_landmark", "Remove Landmark"
    bl_options = {"UNDO", "INTERNAL"}
    name = fields.text("Landmark")

    def run(self, context: Any) -> None:
        obj = context.scene.objects.get(self.name)
        if obj is None or landmarks.MARK not in obj:
            raise CondyleError(f"the scene has no landmark named {self.name!r}")
        modes.leave_edit_mode()
        bpy.data.objects.remove(obj)


class CONDYLE_OT_build_frames(ui.JointOperator):
    """Give each bone that has a recipe the frame that it builds. The prism is sized again"""

    bl_idname, bl_label = "condyle.build_frames", "Use Built Frames"

    @classmethod
    def obstacle(cls, context: Any) -> None:
        record, depsgraph = records.required(context.scene), context.evaluated_depsgraph_get()
        _built(record, depsgraph)
        for bone in frames.both(record, depsgraph):
            joints.patches_of(record, bone, depsgraph)

    def run(self, context: Any) -> str | None:
        record = records.required(context.scene)
        modes.leave_edit_mode()
        built = _built(record, meshes.current_depsgraph())
        done = None
        if frames.has_frames(record):
            fitting.replace_frames(record, built)
        else:
            done = fitting.fit(record, built)
        fitting.size_prism(record)
        return done


def _built(record: CondyleJoint, depsgraph: Any) -> dict[str, Floats]:
    builder, built = CondyleBuilder.of(record.id_data), {}
    for role in [role for role in ROLES if builder.recipe(role).begun] or [builder.role]:
        try:
            built[role] = recipes.bone_frame(record, role, depsgraph)
        except CondyleError as error:
            raise CondyleError(f"for the {role} bone, {error}") from error
    return built


class CONDYLE_PT_frame_builder(ui.JointPanel):
    bl_label, bl_parent_id, bl_options = "Frame Builder", "CONDYLE_PT_frames", {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        builder, settings = CondyleBuilder.of(record.id_data), CondyleBuilding.of(context.scene)
        recipe, bone = builder.recipe(builder.role), records.bone_object(record, builder.role)
        layout.row().prop(builder, "role", expand=True)
        row = layout.row(align=True)
        row.operator("condyle.click_landmarks", icon="EYEDROPPER")
        row.prop(settings, "show", text="", icon="HIDE_OFF" if settings.show else "HIDE_ON")
        column = layout.column(align=True)
        widgets.labelled(column, settings, "surface")
        grid = column.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for shape in landmarks.FITS:
            grid.operator("condyle.fit_shape", text=shape.title()).shape = shape
        column = layout.column(align=True)
        for empty in landmarks.on(bone):
            row = column.row(align=True)
            row.prop(empty, "name", text="")
            row.operator("condyle.remove_landmark", text="", icon="X").name = empty.name
            if sizes := _sizes(empty):
                widgets.wrapped(column, context, f"{sizes} {record.unit}")
        column = layout.box().column(align=True)
        widgets.labelled(column, recipe, "origin")
        widgets.labelled(column, recipe, "midway")
        for name in ("first", "second"):
            _draw_axis(layout.box().column(align=True), recipe, name)
        layout.operator("condyle.build_frames", icon="ORIENTATION_LOCAL")
        if recipes.is_in_use(record, builder.role, context.evaluated_depsgraph_get()):
            widgets.wrapped(layout, context, "The bone has this frame.", icon="CHECKMARK")
        else:
            widgets.wrapped(layout, context, "The bone does not have this frame yet.", icon="INFO")


def _draw_axis(column: Any, recipe: CondyleRecipe, name: str) -> None:
    axis, row = getattr(recipe, name), widgets.labelled(column, recipe, f"{name}_axis", expand=True)
    row.prop(axis, "reverse", text="", icon="ARROW_LEFTRIGHT")
    widgets.labelled(column, axis, "start")
    widgets.labelled(column, axis, "end")
    widgets.labelled(column, axis, "own", expand=True).enabled = not axis.end


def _draw_preview() -> None:
    context: Any = bpy.context
    record, scale = records.active(context.scene), context.preferences.system.ui_scale
    if not (record and CondyleBuilding.of(context.scene).show and context.space_data.overlay.show_overlays):
        return
    with suppress(CondyleError):
        bone, depsgraph = records.bone_object(record, _role(record)), context.evaluated_depsgraph_get()
        recipe = CondyleBuilder.of(record.id_data).recipe(_role(record))
        used = [recipe.origin, recipe.midway, *(obj for a in (recipe.first, recipe.second) for obj in (a.start, a.end))]
        for obj in {*landmarks.on(bone), *used} - {None}:
            if obj.visible_get():
                _draw_landmark(obj, scale)
        for axis in (each for each in (recipe.first, recipe.second) if each.start and each.end):
            ends = np.array([obj.matrix_world.translation for obj in (axis.start, axis.end)])
            canvas.lines(canvas.pixels_of(ends)[None], drawing.PRISM, scale)
        frame, length = recipes.world_frame(recipe, depsgraph), _PREVIEW * bone.dimensions.length
        start, *tips = canvas.pixels_of(frame[:3, 3] + length * np.r_[np.zeros((1, 3)), frame[:3, :3].T])
        for name, tip, colour in zip("XYZ", tips, drawing.AXES, strict=True):
            if not np.isnan([start, tip]).any():
                canvas.lines(np.array([[start, tip]]), colour, 3.5 * scale)
                canvas.text(f"built {name}", tip + scale * np.array([6, -10]), scale=scale, size=12)


def _draw_landmark(obj: Any, scale: float) -> None:
    world, shape = np.array(obj.matrix_world), landmarks.shape_of(obj)
    if shape and "rms" in shape:
        ends = drawing.fit_lines(shape) @ world[:3, :3].T + world[:3, 3]
        canvas.lines(canvas.pixels_of(ends).reshape(-1, 2, 2), drawing.FIT, scale)
    if not np.isnan(at := canvas.pixels_of(world[None, :3, 3])).any():
        canvas.diamonds(at, 5 * scale, (*drawing.FIT[:3], 1))
        canvas.text(obj.name, at[0] + scale * np.array([0, 16]), scale=scale, size=11, align=0.5)


OVERLAYS = {"POST_PIXEL": _draw_preview}
