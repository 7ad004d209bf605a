"""Shapes by which the rig's pose bones can be grabbed: they reach outside the bones that hide the armature."""

from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats

# On the objects that hold the shapes, which are in no scene.
MARK = "condyle_shape"
_STEPS = 32
_COLOURS = {"ring": (0.35, 0.65, 1.0), "collar": (0.45, 0.85, 0.35)}


def give(swing: Any, mobile: Any, reach: float, forward: float) -> None:
    """A ring round the hinge for flexion, and a collar round the distal bone for the other five values.

    reach: the distance from the hinge to the joint's surfaces and a little beyond, in the armature's lengths.
    forward: 1 where the mobile frame's X points distally, else -1. A shape of the user's own stays.
    """
    for bone, name in ((swing, "ring"), (mobile, "collar")):
        if bone.custom_shape is None or MARK in bone.custom_shape:
            bone.custom_shape, bone.use_custom_shape_bone_size = _shape(name), False
            bone.custom_shape_scale_xyz = (reach * (forward if bone == mobile else 1), reach, reach)
            bone.custom_shape_wire_width, bone.color.palette, colours = 1.5, "CUSTOM", bone.color.custom
            colours.normal, colours.select, colours.active = _COLOURS[name], (1, 0.55, 0.1), (1, 0.8, 0.4)


def remove_unused() -> None:
    """After an armature is gone."""
    unused: list[Any] = [obj for obj in bpy.data.objects if obj.get(MARK) and not obj.users]
    bpy.data.batch_remove([*unused, *(obj.data for obj in unused)])


def _shape(name: str) -> Any:
    found: Any = next((obj for obj in bpy.data.objects if obj.get(MARK) == name and not obj.library), None)
    if found is None:
        data: Any = bpy.data.meshes.new(f"Condyle {name}")
        points = _outline(name)
        data.from_pydata(points.tolist(), [(index, (index + 1) % len(points)) for index in range(len(points))], [])
        found = bpy.data.objects.new(data.name, data)
        found[MARK], found.hide_render = name, True
    return found


def _outline(name: str) -> Floats:
    angles = np.linspace(0, 2 * np.pi, _STEPS, endpoint=False)
    across, up = np.cos(angles), np.sin(angles)
    return np.c_[across, up, 0 * up] if name == "ring" else np.c_[0.6 + 0 * up, 0.75 * up, 0.85 * across]
