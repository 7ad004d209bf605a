"""Patches as marked faces of a bone's own mesh. Call these outside Edit Mode, whose data Blender keeps apart."""

from typing import Any

import bpy
import numpy as np

from ..._arrays import Flags
from ..._errors import CondyleError
from ..._joints.joint import ONE_PATCH, TWO_PATCHES
from ..host import file_state, meshes
from . import records
from .properties import ROLES, CondyleJoint


def read_faces(record: CondyleJoint, role: str, name: str) -> Flags:
    """For each face of the mesh before modifiers, whether it is in the patch."""
    data = records.bone_object(record, role).data
    attribute = data.attributes.get(records.attribute_name(record, role, name))
    if attribute is None:
        return np.zeros(len(data.polygons), dtype=bool)
    return meshes.array_of(attribute.data, "value", np.int32) != 0


def write_faces(record: CondyleJoint, role: str, name: str, faces: Flags) -> None:
    obj = records.bone_object(record, role)
    if obj.data.library:
        raise CondyleError(f"the mesh of {obj.name!r} is linked from another file; make it local to mark patches")
    _part_from_copies(record)
    mark(obj, records.attribute_name(record, role, name), faces)


def _part_from_copies(record: CondyleJoint) -> None:
    """A duplicate has its original's key, and a linked one its meshes too. Each such copy gets a key of its own."""
    copies = [obj for obj in bpy.data.objects if records.is_joint(obj) and CondyleJoint.of(obj).key == record.key]
    taken: set[Any] = set()
    for copy in (CondyleJoint.of(obj) for obj in sorted(copies, key=lambda obj: (not obj.library, obj.session_uid))):
        bones = {role: obj for role in ROLES if (obj := copy.bone(role).object) and not obj.data.library}
        if taken & {obj.data for obj in bones.values()}:
            marks = {(role, name): read_faces(copy, role, name) for role in bones for name in records.patch_names(copy)}
            showing = [scene for scene in copy.id_data.users_scene if records.active(scene) == copy]
            copy.key = records.new_key()
            for (role, name), faces in marks.items():
                mark(bones[role], records.attribute_name(copy, role, name), faces)
            for scene in showing:
                records.activate(scene, copy)
        taken |= {obj.data for obj in bones.values()}


def mark(obj: Any, attribute_name: str, faces: Flags) -> None:
    attributes = obj.data.attributes
    attribute = attributes.get(attribute_name) or attributes.new(attribute_name, "INT", "FACE")
    attribute.data.foreach_set("value", faces.astype(np.int32))
    obj.data.update()
    file_state.changes().invalidate(obj)


def erase(record: CondyleJoint) -> None:
    """Remove a joint's marks from its bones."""
    for role in ROLES:
        obj = record.bone(role).object
        for name in (*TWO_PATCHES, *ONE_PATCH) if obj and not obj.data.library else ():
            if attribute := obj.data.attributes.get(records.attribute_name(record, role, name)):
                obj.data.attributes.remove(attribute)
