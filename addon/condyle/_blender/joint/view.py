"""Pointing the viewport at bones, whose size in Blender units may be anything from 0.001 to 1,000."""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Floats, unit
from ..._joints.conventions import distal_sign
from ..host import fields, meshes
from . import frames, joints, records
from .properties import ROLES, CondyleJoint

# Distal, dorsal and to the animal's right.
_OBLIQUE = unit(np.array([0.1, 0.35, 1.0]))
# A view nearer to the vertical than this cosine has no level.
_STEEP = 0.98
PROPERTIES = {"Scene.condyle_hidden": fields.text(options={"HIDDEN"})}


def show_joint(record: CondyleJoint) -> None:
    """From the side, and level, so that the view orbits as usual."""
    bones = [records.bone_object(record, role) for role in ROLES]
    reveal()
    for obj in bones:
        obj.hide_set(False)
    depsgraph = meshes.current_depsgraph()
    proximal, distal = frames.both(record, depsgraph)
    size = max(patch.size for patch in joints.patches_of(record, proximal, depsgraph).values())
    distal_x, dorsal_y = (distal_sign(record.kind, record.side, role) for role in ROLES)
    toward = proximal.world_frame[:3, :3] @ (_OBLIQUE * [distal_x, dorsal_y, distal_x * dorsal_y])
    if record.kind == "hip":
        # The pelvis would hide a left hip from the right.
        toward = proximal.world_frame[:3, :3] @ (_OBLIQUE * [distal_x, 0, -distal_x])
    right = unit(np.cross([0, 0, 1.0] if abs(toward[2]) < _STEEP else [0, 1.0, 0], toward))
    centre = (proximal.world_frame[:3, 3] + distal.world_frame[:3, 3]) / 2
    # A little to the right of the joint, as the sidebar covers that side.
    look(centre + 0.3 * size * right, 1.5 * size, np.c_[right, np.cross(toward, right), toward], proximal.mesh.size)
    _hide_startup_cube(centre, size)


def isolate(obj: Any) -> None:
    """Hide every other object of the view layer, until `reveal`."""
    reveal()
    context: Any = bpy.context
    others = [each for each in context.view_layer.objects if each != obj and each.visible_get()]
    for each in others:
        each.hide_set(True)
    obj.hide_set(False)
    context.scene.condyle_hidden = json.dumps([each.name for each in others])


def reveal() -> None:
    """Show again what `isolate` hid."""
    context: Any = bpy.context
    for name in json.loads(context.scene.condyle_hidden or "[]"):
        if obj := context.view_layer.objects.get(name):
            obj.hide_set(False)
    context.scene.property_unset("condyle_hidden")


def show_objects(objects: list[Any]) -> None:
    meshes.current_depsgraph()
    corners = [np.c_[np.array(obj.bound_box), np.ones(8)] @ np.array(obj.matrix_world).T[:, :3] for obj in objects]
    low, high = np.concatenate(corners).min(axis=0), np.concatenate(corners).max(axis=0)
    radius = 0.7 * float(np.linalg.norm(high - low))
    look((low + high) / 2, radius)
    _hide_startup_cube((low + high) / 2, radius)


def _hide_startup_cube(centre: Floats, radius: float) -> None:
    """Bones in metres lie inside the cube of Blender's startup file."""
    if radius < 2 and np.abs(centre).max() < 1 and (cube := startup_cube()):
        cube.hide_set(True)


def startup_cube() -> Any:
    """The cube of Blender's startup file, if it is there still and is no bone."""
    context: Any = bpy.context
    cube = context.view_layer.objects.get("Cube")
    if cube is None or cube.type != "MESH" or len(cube.data.vertices) != 8 or not cube.matrix_world.is_identity:
        return None
    return None if any(cube in joints.objects_of(record) for record in records.in_scene(context.scene)) else cube


def look(centre: Floats, radius: float, axes: Floats | None = None, extent: float = 0) -> None:
    """Show a ball in every 3D view. `axes` has the view's right, up and backward as columns."""
    areas = [area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"]
    for space in (area.spaces.active for area in areas if radius > 0):
        view: Any = space.region_3d  # type: ignore[union-attr]
        view.view_location, view.view_distance = centre, 2.4 * radius
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        if axes is not None:
            view.view_rotation = Matrix(axes.tolist()).to_quaternion()
        space.clip_start, space.clip_end = radius / 100, 100 * max(radius, extent / 4)  # type: ignore[union-attr]
