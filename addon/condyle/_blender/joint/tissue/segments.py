"""The other bones of a joint's segments, and the meshes that hang from a bone without counting."""

import json
from typing import Any

import numpy as np

from ...._arrays import Floats
from ...._errors import CondyleError
from ...._geometry.mesh import Mesh
from ...._limits import MAX_OTHER_BONES
from ...host import meshes, saving, skins
from .. import armatures, frames, records
from ..frames import PlacedBone
from ..properties import ROLES, CondyleJoint, note_change

# As a share of its bone's size: how far single precision may seem to move another bone as the two are posed.
_NOISE = 2e-5


def others_of(record: CondyleJoint, bone: PlacedBone, depsgraph: Any) -> tuple[Mesh, ...]:
    """In the bone's coordinates. They are the same Meshes in every pose, if they move with it."""
    found = []
    for other in record.bone(bone.role).others:
        if other.object is None or not other.object.users_collection:
            raise CondyleError(
                f"another bone of the {bone.role} segment was deleted; undo that, or remove it under Bones"
            )
        reading, inward = _relative(record, bone, other.object, depsgraph)
        if not reading.finite:
            raise CondyleError(f"the other bone {other.object.name!r} has non-finite coordinates (NaN or infinity)")
        known = records.decoded(other.placement or "{}", lambda matrix=inward: np.array(matrix), "other bone")
        reach = np.abs(inward[:3, :3]).max() * reading.mesh.size + np.abs(inward[:3, 3]).max() + bone.reading.mesh.size
        slack = _NOISE * np.array([*[np.abs(inward[:3, :3]).max()] * 3, reach])
        found.append(reading.transformed(bone.stretch @ (known if (abs(inward - known) <= slack).all() else inward)))
    return tuple(found)


def objects_in(record: CondyleJoint) -> list[Any]:
    return [other.object for role in ROLES for other in record.bone(role).others if other.object]


def include(record: CondyleJoint, role: str, obj: Any) -> None:
    """Count a mesh as a bone of this segment. One that nothing moves is parented to the segment's bone."""
    slot, depsgraph = record.bone(role), meshes.current_depsgraph()
    bone, patches = frames.placed(record, role, depsgraph), _patches(record)
    if obj in (record.proximal.object, record.distal.object, *objects_in(record), *patches):
        raise CondyleError(f"{obj.name!r} is a part of this joint already")
    if len(slot.others) >= MAX_OTHER_BONES:
        raise CondyleError(f"a segment has at most {MAX_OTHER_BONES} other bones")
    reading, inward = _relative(record, bone, obj, depsgraph)
    if not len(reading.mesh.faces):
        raise CondyleError(f"{obj.name!r} has no faces")
    saving.keep_changes(record.id_data)
    free = obj.parent is None and not (obj.library or obj.constraints or obj.animation_data or skins.armatures_of(obj))
    if free and not skins.armatures_of(slot.object) and obj not in armatures.ancestors(slot.object):
        armatures.hang(obj, slot.object, depsgraph)
    other = slot.others.add()
    other.object, other.placement = obj, json.dumps({"matrix": inward.tolist()})
    note_change(record)


def remove(record: CondyleJoint, role: str, index: int) -> None:
    if not 0 <= index < len(record.bone(role).others):
        raise CondyleError(f"the {role} segment has no other bone with the index {index}")
    record.bone(role).others.remove(index)
    note_change(record)


def uncounted(scene: Any, record: CondyleJoint, role: str) -> list[Any]:
    """The meshes that move with this bone, but that the joint does not test."""
    bone, group = record.bone(role).identity
    if bone is None:
        return []
    everyone = records.in_scene(scene)
    own = {obj for each in everyone for obj in (*_patches(each), each.distal.object)} | {record.proximal.object}
    hanging = attached_to(bone, own, skins.carrier_of(bone, group) if skins.armatures_of(bone) else None)
    return [obj for obj in hanging if obj not in objects_in(record)]


def attached_to(bone: Any, own: set[Any], carrier: Any = None) -> list[Any]:
    """The meshes that hang from this one, or from its pose bone, and are not among the joints' `own`.

    `carrier` is the pose bone of a skinned mesh, whose children do not move with it.
    """
    waiting = [] if carrier else [obj for obj in bone.children if obj not in own]
    if carrier or (bone.parent and bone.parent_type == "BONE"):
        parent, name = (carrier.id_data, carrier.name) if carrier else (bone.parent, bone.parent_bone)
        waiting += [o for o in parent.children if o.parent_type == "BONE" and o.parent_bone == name and o not in own]
    for obj in waiting:
        waiting += [child for child in obj.children if child not in own]
    return [obj for obj in waiting if obj.type == "MESH" and obj.users_scene and not obj.hide_viewport]


def _patches(record: CondyleJoint) -> list[Any]:
    return [getattr(record.bone(role), name) for role in ROLES for name in records.patch_names(record)]


def _relative(record: CondyleJoint, bone: PlacedBone, obj: Any, depsgraph: Any) -> tuple[meshes.Reading, Floats]:
    """The object's shape, and the 4×4 from its coordinates to those of the bone's own mesh."""
    reading, world, _ = frames.shape_of(obj, "", depsgraph)
    own = record.bone(bone.role).object
    if skins.armatures_of(own) or skins.armatures_of(obj):
        return reading, np.linalg.inv(bone.world) @ world
    return reading, meshes.relative_matrix(obj, own, depsgraph)
