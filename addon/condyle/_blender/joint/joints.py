"""From the scene to a Joint and its engine. Both are kept until something that they depend on changes."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats
from ..._engines import create_engine
from ..._errors import CondyleError, CondyleWarning
from ..._geometry.mesh import Mesh
from ..._joints.bone import Bone
from ..._joints.joint import Joint
from ..host import meshes
from . import frames, records
from .frames import PlacedBone
from .records import ROLES, Record


@dataclass(eq=False)
class _Kept:
    patches: dict[tuple[str, str], tuple[Any, Any, Mesh]] = field(default_factory=dict)
    joint: Joint | None = None
    key: tuple[Any, ...] = ()
    engine: Any = None
    # The part of `key` that the engine's scores depend on, and what making it warned of.
    engine_key: tuple[Any, ...] = ()
    warned: tuple[str, ...] = ()


_kept: dict[int, _Kept] = {}


def current_depsgraph() -> Any:
    return bpy.context.evaluated_depsgraph_get()


def joint_of(record: Record, depsgraph: Any = None, bones: tuple[PlacedBone, PlacedBone] | None = None) -> Joint:
    """The same Joint while nothing changes. Raises CondyleError that says what is missing."""
    depsgraph = depsgraph or current_depsgraph()
    bones = bones or frames.both(record, depsgraph)
    patches = [patches_of(record, bone, depsgraph) for bone in bones]
    choices = {key: getattr(record, key) for key in ("kind", "side", "rays_from", "viability", "formula")}
    shape = (*choices.values(), *(bone.framing for bone in bones), *(tuple(each.items()) for each in patches))
    key = shape, record.prism, records.name_of(record), record.unit, record.calibration
    kept = _kept_for(record)
    if kept.joint is None or kept.key != key:
        proximal, distal = (Bone(b.mesh, each, b.framing.matrix) for b, each in zip(bones, patches, strict=True))
        kept.joint = Joint(
            name=records.name_of(record),
            unit=record.unit,
            proximal=proximal,
            distal=distal,
            prism=frames.prism_of(record, bones[0]),
            calibration=records.calibration_of(record),
            **choices,
        )
        kept.key = key
    return kept.joint


def engine_of(record: Record, depsgraph: Any = None) -> Any:
    """The joint's BVHTree engine. Take the calibration from `joint_of`: a new one does not remake the engine."""
    joint, kept = joint_of(record, depsgraph), _kept_for(record)
    if kept.engine is None or kept.engine_key != kept.key[0] or kept.engine.joint.prism != joint.prism:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", CondyleWarning)
            kept.engine = create_engine(joint, "bvhtree")
        kept.engine_key = kept.key[0]
        kept.warned = tuple(str(each.message) for each in caught if each.category is CondyleWarning)
    return kept.engine


def ready_engine(record: Record) -> Any:
    """After `joint_of`: an engine that scores this joint, whatever its prism, if one is made already."""
    kept = _kept_for(record)
    return kept.engine if kept.key and kept.engine_key == kept.key[0] else None


def warnings_of(record: Record) -> tuple[str, ...]:
    return _kept_for(record).warned if ready_engine(record) else ()


def patches_of(record: Record, bone: PlacedBone, depsgraph: Any) -> dict[str, Mesh]:
    found = {}
    for name in records.patch_names(record):
        patch = patch_of(record, bone, name, depsgraph)
        if patch is None:
            raise CondyleError(f"{patch_label(bone.role, name)} is empty; mark it under Patches")
        found[name] = patch
    return found


def patch_label(role: str, name: str) -> str:
    return f"the {role} patch" if name == "patch" else f"the {role} {name} patch"


def patch_of(record: Record, bone: PlacedBone, name: str, depsgraph: Any) -> Mesh | None:
    """In bone coordinates; None while it has no faces."""
    slot = getattr(record, bone.role)
    separate = getattr(slot, name)
    if separate is not None:
        if not separate.users_collection:
            raise CondyleError(f"the mesh of {patch_label(bone.role, name)}, {separate.name!r}, was deleted")
        patch = meshes.read(separate, depsgraph).transformed(bone.stretch @ relative(separate, slot.object, depsgraph))
        return patch if len(patch.faces) else None
    marks = bone.reading.marks.get(records.attribute_name(record, bone.role, name))
    if marks is None:
        return None
    known = _kept_for(record).patches
    mesh, old_marks, _ = known.get((bone.role, name), (None, None, None))
    if mesh is not bone.mesh or old_marks is not marks:
        known[bone.role, name] = bone.mesh, marks, bone.mesh.subset(marks)
    patch = known[bone.role, name][2]
    return patch if len(patch.faces) else None


def relative(child: Any, obj: Any, depsgraph: Any) -> Floats:
    """From the child's coordinates to the object's, and the same in every pose if it is parented to it."""
    if child.parent == obj and child.parent_type == "OBJECT" and not child.constraints:
        return np.array(child.matrix_parent_inverse, dtype=float) @ np.array(child.matrix_basis, dtype=float)
    own, other = meshes.world_matrix(child, depsgraph), meshes.world_matrix(obj, depsgraph)
    return np.eye(4) if np.array_equal(own, other) else np.linalg.inv(other) @ own


def objects_of(record: Record) -> list[Any]:
    """The joint's bones and separate patches."""
    slots = [getattr(record, role) for role in ROLES]
    found = [getattr(slot, name) for slot in slots for name in ("object", *records.patch_names(record))]
    return [obj for obj in found if obj is not None]


def _kept_for(record: Record) -> _Kept:
    uid = record.id_data.session_uid
    if uid not in _kept:
        alive = {obj.session_uid for obj in bpy.data.objects}
        for gone in _kept.keys() - alive:
            del _kept[gone]
        _kept[uid] = _Kept()
    return _kept[uid]


def unregister() -> None:
    _kept.clear()
