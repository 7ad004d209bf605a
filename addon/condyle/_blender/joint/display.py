"""What the overlay shows. It is saved with the scene."""

from typing import Any

from ..host import events, fields
from . import armatures, joints, records
from .properties import ROLES, CondyleJoint

_SCOPES = [
    ("active", "Active", "The joint that is chosen in the list", 0),
    ("selected", "Selected", "Joints whose distal bone or pose bone is selected", 1),
    ("all", "All", "Every joint of the scene", 2),
]
_GAPS = [
    ("off", "Off", "Patches keep their own colours", 0),
    ("pose", "Pose", "Colour the patches by the length of the rays that leave them and land on them", 1),
    ("least", "Least", "The least gap over the motion that was mapped", 2),
    ("share", "Often", "The share of that motion's frames in which each place is covered", 3),
]


def _toggle(name: str, description: str, default: bool = True) -> bool:
    return fields.flag(name, description, default=default, update=events.redraw)


class CondyleDisplay(fields.Group):
    attached_as = "Scene.condyle_display"
    scope = fields.choice("Rays Of", items=_SCOPES, update=events.redraw)
    rays = _toggle("Rays", "Rays that hit, from red (shortest) to blue (longest)")
    misses = _toggle("Misses", "Rays that miss, in white", False)
    crossing = _toggle("Crossings", "Faces where the bones interpenetrate, in magenta")
    patches = _toggle("Patches", "Medial in yellow, lateral in green")
    gaps = fields.choice("Gap Map", items=_GAPS, update=events.redraw)
    frames = _toggle("Frames", "Both frames: X red, Y green, Z blue")
    fits = _toggle("Fits", "The shapes that the frames were fitted to, with their residuals", False)
    prism = _toggle("Prism", "The translations that the joint may take")
    ligaments = _toggle("Ligaments", "From blue when slack to orange when taut, and red when too long")
    readout = _toggle("Readout", "The score and its subscores, in the viewport")
    guidance = _toggle("Guidance", "The range that passes under each slider, and a ghost of the nearest passing pose")
    follow = _toggle("Follow Selection", "Selecting a pose bone or a mesh makes its joint the active one")
    earlier = _toggle("Earlier Motion", "An orange ghost of the foot as it moved before it was refined or kept")


def with_rays(context: Any, active: CondyleJoint) -> list[CondyleJoint]:
    scope = CondyleDisplay.of(context.scene).scope
    if scope == "active":
        return [active]
    return [record for record in records.in_scene(context.scene) if scope == "all" or _selected(context, record)]


def is_visible(record: CondyleJoint) -> bool:
    return all(record.bone(role).object.visible_get() for role in ROLES)


def is_edited(record: CondyleJoint) -> bool:
    return any(obj.mode != "OBJECT" for obj in joints.objects_of(record))


def _selected(context: Any, record: CondyleJoint) -> bool:
    controls, chosen = armatures.controls_of(record), context.selected_pose_bones or ()
    if controls and (controls.swing in chosen or controls.mobile in chosen):
        return True
    return record.distal.object in context.selected_objects
