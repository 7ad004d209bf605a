"""A preset for rendering a stride: a camera that keeps pace with the foot, daylight, and translucent bones."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..._arrays import Floats, unit
from ..._joints.conventions import medial_sign
from ..._stride.model import Cycle, Foot, carried, placements
from ..host import keys, modes
from ..joint import ui, view
from ..joint.properties import ROLES, CondyleJoint
from . import strides

# On the objects and the material that the preset adds.
MARK = "condyle_stage"
_BONE = (0.8, 0.72, 0.58, 0.3)
# Where Blender's startup file has its camera.
_STARTUP_CAMERA = (7.3589, -6.9258, 4.9583)
# The camera's lens in mm, the share of the picture that the foot may fill, and how far it looks down and from ahead.
_LENS, _FILL, _DOWN, _AHEAD = 70, 0.92, 0.4, 0.3


class CONDYLE_OT_set_up_render(ui.JointOperator):
    """Add a camera that keeps pace with this foot and a sun, and make its bones translucent, so that rays show"""

    bl_idname, bl_label = "condyle.set_up_render", "Set Up Render"

    def run(self, context: Any) -> str:
        modes.leave_edit_mode()
        set_up(context.scene, strides.foot_records(context.scene))
        return "Press F12 to render this frame, or Ctrl F12 for the stride"


class CONDYLE_OT_clear_render(ui.JointOperator):
    """Remove the preset's camera and sun, and give the bones their own materials back"""

    bl_idname, bl_label = "condyle.clear_render", "Remove Render Preset"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if is_set_up(context.scene) else "Press Set Up Render first"

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        clear(context.scene)


def is_set_up(scene: Any) -> bool:
    return any(MARK in obj for obj in scene.objects)


def lacks_camera(scene: Any) -> bool:
    """Whether the scene has no camera, or only that of the startup file, which no one has aimed."""
    camera = scene.camera
    return camera is None or (np.allclose(camera.location, _STARTUP_CAMERA, atol=1e-3) and not camera.animation_data)


def set_up(scene: Any, chosen: Sequence[CondyleJoint]) -> None:
    first, last = strides.frame_range(scene)
    foot, cycle = strides.read(scene, chosen, np.arange(first, last + 1))
    clear(scene, keep_bones=True)
    camera, sun = (
        _added(chosen[0], data)
        for data in (bpy.data.cameras.new("Stride camera"), bpy.data.lights.new("Stride sun", "SUN"))
    )
    _aim(scene, camera, foot, cycle)
    # The scene's own camera, to give back.
    camera[MARK], scene.camera = scene.camera or 0, camera
    sun.parent, sun.rotation_euler, sun.data.energy, sun.data.angle = camera, (-0.6, 0.4, 0), 3, 0.3
    if cube := view.startup_cube():
        cube.hide_render = True
    ours = (each for each in bpy.data.materials if each.get(MARK) is not None and not each.library)
    material = next(ours, None) or _material()
    for obj in {record.bone(role).object for record in chosen for role in ROLES}:
        if not obj.material_slots and not obj.data.library:
            obj.data.materials.append(None)
        # The mesh keeps its own material, which the object's hides.
        for slot in (each for each in obj.material_slots if each.link == "DATA" and not obj.library):
            slot.link, slot.material = "OBJECT", material


def clear(scene: Any, *, keep_bones: bool = False) -> None:
    for obj in [each for each in scene.objects if MARK in each]:
        if scene.camera == obj:
            scene.camera = obj[MARK] or None
        action = obj.animation_data and obj.animation_data.action
        bpy.data.batch_remove([obj, obj.data, *filter(None, [action])])
    for slot in () if keep_bones else translucent_slots(scene):
        slot.material, slot.link = None, "DATA"


def translucent_slots(scene: Any) -> list[Any]:
    slots = (slot for obj in scene.objects for slot in obj.material_slots if slot.link == "OBJECT")
    return [slot for slot in slots if slot.material and MARK in slot.material]


def _added(record: CondyleJoint, data: Any) -> Any:
    obj: Any = bpy.data.objects.new(data.name, data)
    obj[MARK] = 0
    record.id_data.users_scene[0].collection.objects.link(obj)
    return obj


def _aim(scene: Any, camera: Any, foot: Foot, cycle: Cycle) -> None:
    """From the medial side, and moving evenly, at the least distance that shows every toe on every frame."""
    proximal, distal = placements(foot, cycle)
    points = np.concatenate(
        [carried(distal[:, at, None], _corners(link.body.vertices)) for at, link in enumerate(foot.links)], axis=1
    )
    times, joint = np.linspace(0, 1, len(points)), foot.links[0].joint
    start, end = carried(proximal[[0, -1], 0], foot.links[0].fixed[:3, 3])
    travel = (end - start) * (1, 1, 0)
    medial = medial_sign(joint.kind, joint.side) * (proximal[:, 0, :3, :3] @ foot.links[0].fixed[:3, 2]).mean(axis=0)
    side = unit(medial * (1, 1, 0) + (0, -1e-3, 0))
    back = Vector(unit(side + _AHEAD * unit(travel - (travel @ side) * side) + (0, 0, _DOWN)).tolist())
    axes = np.array(back.to_track_quat("Z", "Y").to_matrix())
    seen = ((points - np.outer(times, travel)[:, None]) @ axes).reshape(-1, 3)
    centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
    size = np.array([scene.render.resolution_x, scene.render.resolution_y], dtype=float)
    slopes = _FILL * size / size.max() * camera.data.sensor_width / 2 / _LENS
    distance = float((np.abs(seen - centre)[:, :2] / slopes + (seen - centre)[:, 2:]).max())
    camera.data.lens, camera.data.clip_start, camera.data.clip_end = _LENS, distance / 100, 100 * distance
    camera.data.display_size, camera.rotation_euler = 0.1 * distance, Matrix(axes.tolist()).to_euler()
    ends = axes @ centre + distance * axes[:, 2] + np.outer([0, 1], travel)
    camera.location = ends[0]
    if len(points) > 1:
        keys.key(camera, "location", cycle.frames[[0, -1]], ends)
        for curve in keys.curves_of(camera):
            curve.extrapolation = "LINEAR"


def _corners(points: Floats) -> Floats:
    """The eight of the box round (n, 3) points."""
    return np.where(np.indices((2, 2, 2)).reshape(3, -1).T, points.max(axis=0), points.min(axis=0))


def _material() -> Any:
    material: Any = bpy.data.materials.new("Translucent bone")
    material[MARK], material.diffuse_color, material.roughness = 0, _BONE, 0.5
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    # Dithering would make EEVEE's picture grainy.
    material.surface_render_method, material.use_transparency_overlap = "BLENDED", True
    # With the far walls too, the rays would lie under four layers.
    material.use_backface_culling = True
    surface = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    surface.inputs["Base Color"].default_value, surface.inputs["Alpha"].default_value = (*_BONE[:3], 1), _BONE[3]
    return material
