"""Patches as marked faces of a bone's own mesh. Call these outside Edit Mode, whose data Blender keeps apart."""

from typing import Any

import numpy as np

from ..._arrays import Flags
from ..._errors import CondyleError
from ..._joints.joint import ONE_PATCH, TWO_PATCHES
from ..host import meshes
from . import records
from .records import Record


def read_faces(record: Record, role: str, name: str) -> Flags:
    """For each face of the mesh before modifiers, whether it is in the patch."""
    data = records.bone_object(record, role).data
    attribute = data.attributes.get(records.attribute_name(record, role, name))
    if attribute is None:
        return np.zeros(len(data.polygons), dtype=bool)
    return meshes.array_of(attribute.data, "value", np.int32) != 0


def write_faces(record: Record, role: str, name: str, faces: Flags) -> None:
    obj = records.bone_object(record, role)
    if obj.data.library:
        raise CondyleError(f"the mesh of {obj.name!r} is linked from another file; make it local to mark patches")
    mark(obj, records.attribute_name(record, role, name), faces)


def mark(obj: Any, attribute_name: str, faces: Flags) -> None:
    attributes = obj.data.attributes
    attribute = attributes.get(attribute_name) or attributes.new(attribute_name, "INT", "FACE")
    attribute.data.foreach_set("value", faces.astype(np.int32))
    obj.data.update()
    meshes.doubt(obj)


def erase(record: Record) -> None:
    """Remove a joint's marks from its bones."""
    for role in records.ROLES:
        obj = getattr(record, role).object
        for name in (*TWO_PATCHES, *ONE_PATCH) if obj and not obj.data.library else ():
            if attribute := obj.data.attributes.get(records.attribute_name(record, role, name)):
                obj.data.attributes.remove(attribute)
