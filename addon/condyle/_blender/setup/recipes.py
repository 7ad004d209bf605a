"""How each of a joint's frames is built from landmarks and shapes. The numbers of enum items are stored: keep them."""

from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._geometry.axes import frame_from_axes
from ..._joints.pose import nearest_rigid
from ..host import events, fields, meshes
from ..joint import frames
from ..joint.properties import ROLE_ITEMS, CondyleJoint
from . import landmarks

_AXES = [(name, name.upper(), "", number) for number, name in enumerate("xyz")]
# What single precision can move a frame by, as a share of the bone's size.
_SAME = 1e-4


def _landmark(name: str, description: str) -> Any:
    return fields.pointer(bpy.types.Object, name, description, update=events.redraw)


class CondyleRecipeAxis(fields.Group):
    overridable = True
    start = _landmark("From", "Where the axis starts. Alone, it is a shape or an object whose own axis is taken")
    end = _landmark("To", "Where the axis points to")
    own = fields.choice(
        "Its",
        "Z is a cylinder's axis or a plane's normal. An ellipsoid's X is its shortest axis, and Z its longest",
        items=_AXES,
        default="z",
        update=events.redraw,
    )
    reverse = fields.flag("Reverse", "Point the other way", update=events.redraw)


class CondyleRecipe(fields.Group):
    """The `first` axis is exact, and the `second` is made square to it."""

    overridable = True
    origin = _landmark("Origin", "The landmark or the shape at the frame's origin")
    midway = _landmark("Midway", "If this is set, the origin is half way to it")
    first_axis = fields.choice("Exact", "The axis that is kept as it is given", items=_AXES, update=events.redraw)
    first = fields.group(CondyleRecipeAxis)
    second_axis = fields.choice(
        "Second", "The axis that is made square to the exact one", items=_AXES, default="z", update=events.redraw
    )
    second = fields.group(CondyleRecipeAxis)

    @property
    def begun(self) -> bool:
        return bool(self.origin or self.first.start or self.second.start)


class CondyleBuilder(fields.Group):
    """It is on the joint's empty. `role` is the bone that the panel shows."""

    attached_as, overridable = "Object.condyle_builder", True
    role = fields.choice("Bone", items=ROLE_ITEMS, update=events.redraw)
    proximal = fields.group(CondyleRecipe)
    distal = fields.group(CondyleRecipe)

    def recipe(self, role: str) -> CondyleRecipe:
        return self.proximal if role == "proximal" else self.distal


def world_frame(recipe: CondyleRecipe, depsgraph: Any) -> Floats:
    """The 4×4 frame that the recipe gives, with its objects where they stand now."""
    if not (recipe.origin and recipe.first.start and recipe.second.start):
        raise CondyleError("choose an origin, and where each of the two axes comes from")
    origin = np.mean([_place(obj, depsgraph)[:3, 3] for obj in (recipe.origin, recipe.midway) if obj], axis=0)
    first, second = (_direction(each, depsgraph) for each in (recipe.first, recipe.second))
    return frame_from_axes(origin, (recipe.first_axis, first), (recipe.second_axis, second))


def bone_frame(record: CondyleJoint, role: str, depsgraph: Any) -> Floats:
    """The same in the bone's coordinates."""
    world = world_frame(CondyleBuilder.of(record.id_data).recipe(role), depsgraph)
    return nearest_rigid(np.linalg.inv(frames.placed(record, role, depsgraph).placement) @ world)


def is_in_use(record: CondyleJoint, role: str, depsgraph: Any) -> bool:
    """Whether the bone's frame is the one that its recipe gives."""
    frame, bone = bone_frame(record, role, depsgraph), frames.placed(record, role, depsgraph)
    if bone.stored is None:
        return False
    return bool((np.abs(frame - bone.framing.rigid)[:3] / [1, 1, 1, bone.mesh.size]).max() < _SAME)


def _place(obj: Any, depsgraph: Any) -> Floats:
    if not obj.users_collection:
        raise CondyleError(f"{obj.name!r} was deleted; choose another landmark")
    # An empty that is hidden or disabled is not evaluated, but its place is known all the same.
    return meshes.world_matrix(obj, depsgraph if meshes.is_constrained(obj) else meshes.UNEVALUATED)


def _direction(axis: CondyleRecipeAxis, depsgraph: Any) -> Floats:
    start, sign = _place(axis.start, depsgraph), -1 if axis.reverse else 1
    if axis.end:
        return sign * (_place(axis.end, depsgraph) - start)[:3, 3]
    if (shape := landmarks.shape_of(axis.start)) and shape["shape"] in ("point", "sphere"):
        raise CondyleError(f"{axis.start.name!r} has no axis of its own; choose where the axis points to")
    return sign * start[:3, "xyz".index(axis.own)]
