"""The armature that poses joints: finding its parts, and mounting meshes on them.

Each joint has two pose bones. The *swing* bone sits on the fixed frame and turns by fe. Its child, the *mobile*
bone, carries tx, ty, tz, abad and lar, and the distal mesh. So keys interpolate around the condyles, not through them.
Where the prism does not turn, the mobile bone carries all six. Meshes that no joint moves hang from the root bone.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Floats
from ..._errors import CondyleError
from ..host import file_state, meshes, skins
from . import records
from .frames import PlacedBone
from .properties import ROLES, CondyleBone, CondyleJoint

# Custom properties. A mobile bone points to its joint's empty, so that appending any part brings the rest.
JOINT, RIG = "condyle_joint", "condyle_rig"


@dataclass(frozen=True)
class Controls:
    """The armature object and a joint's two pose bones."""

    rig: Any
    swing: Any
    mobile: Any


def controls_of(record: CondyleJoint) -> Controls | None:
    """Found through the distal mesh's parent, which Blender keeps right when anything is renamed."""
    mobile = pose_bone_of(record.distal.object)
    if mobile is None or empty_of(mobile) != record.id_data or mobile.parent is None:
        return None
    if mobile.parent.parent is None or pose_bone_of(record.proximal.object) != mobile.parent.parent:
        return None
    return Controls(mobile.id_data, mobile.parent, mobile)


def empty_of(bone: Any) -> Any:
    """The empty of the joint whose mobile bone this is, or None."""
    empty, override = bone.get(JOINT), bone.id_data.override_library
    if not (empty and empty.library and override):
        return empty
    # On loading, Blender points the custom properties of an override back at the linked file.
    wanted, found = (empty, override.hierarchy_root), ((obj, obj.override_library) for obj in bpy.data.objects)
    return next((obj for obj, own in found if own and (own.reference, own.hierarchy_root) == wanted), empty)


def required_controls(record: CondyleJoint) -> Controls:
    controls = controls_of(record)
    if controls is None:
        raise CondyleError(f"the joint {records.name_of(record)!r} has no rig; press Build Rig under Frames")
    return controls


def mover_of(obj: Any) -> CondyleJoint | None:
    """The joint whose rig moves this mesh."""
    carrier = pose_bone_of(obj)
    empty = carrier and empty_of(carrier)
    if empty and empty.users_collection and CondyleJoint.of(empty).distal.object == obj:
        return CondyleJoint.of(empty)
    return None


def is_carried(obj: Any) -> bool:
    """Whether the mesh hangs from one of our armatures."""
    return pose_bone_of(obj) is not None and any(bone.get(RIG) for bone in obj.parent.pose.bones)


def joints_of(rig: Any) -> list[CondyleJoint]:
    """The joints that an armature poses, proximal before distal."""
    found = [empty_of(bone) for bone in sorted(rig.pose.bones, key=lambda bone: len(bone.parent_recursive))]
    return [CondyleJoint.of(e) for e in found if e and e.users_collection and controls_of(CondyleJoint.of(e))]


def scale_of(rig: Any) -> float:
    """World lengths per armature length; negative for a mirror."""
    linear = meshes.world_matrix(rig, meshes.UNEVALUATED)[:3, :3]
    scale = float(np.cbrt(np.linalg.det(linear)))
    if scale == 0 or np.abs(linear.T @ linear / scale**2 - np.eye(3)).max() > 1e-4:
        raise CondyleError(f"the armature {rig.name!r} is scaled unevenly, which would bend its bones; clear its scale")
    return float(np.sign(scale)) if abs(abs(scale) - 1) < 1e-5 else scale


def mount(record: CondyleJoint, bone: PlacedBone) -> None:
    """Put a mesh's frame on its place in the rig. Only the parent's inverse changes, not the mesh's own transform."""
    obj = record.bone(bone.role).object
    local = mount_matrix(record, bone)
    if not is_mounted(obj, local, bone):
        obj.matrix_parent_inverse = Matrix((local @ np.linalg.inv(np.array(obj.matrix_basis))).tolist())


def mount_matrix(record: CondyleJoint, bone: PlacedBone) -> Floats:
    """From the mesh's coordinates to those of its pose bone's tail, which Blender parents to."""
    controls = required_controls(record)
    local = scaling(1 / scale_of(controls.rig)) @ bone.framing.inverse @ bone.stretch
    carrier = controls.mobile.bone
    if bone.role == "proximal":
        carrier = controls.swing.parent.bone
        local = np.array(carrier.matrix_local.inverted() @ controls.swing.bone.matrix_local) @ local
    local[1, 3] -= carrier.length
    return local


def is_mounted(obj: Any, local: Floats, bone: PlacedBone) -> bool:
    now = np.array(obj.matrix_parent_inverse, dtype=float) @ np.array(obj.matrix_basis, dtype=float)
    error, linear = np.abs(now - local), np.abs(local[:3, :3]).max()
    reach = np.abs(local[:3, 3]).max() + linear * (bone.reading.mesh.size + np.abs(obj.location).max())
    return bool(error[:3, :3].max() <= 1e-5 * linear and error[:3, 3].max() <= 2e-6 * reach)


class _Attaching(file_state.Part):
    def edited(self, group: Any) -> None:
        # The panel says what is wrong with a mesh that cannot be read.
        with suppress(CondyleError):
            if isinstance(group, CondyleBone):
                attach_patches(CondyleJoint.of(group.id_data), meshes.current_depsgraph())


def attach_patches(record: CondyleJoint, depsgraph: Any) -> None:
    """Separate patches must move with their bone. A bone that was chosen as a patch by mistake is left alone."""
    bones = bones_in_scene()
    for slot in (record.bone(role) for role in ROLES if record.bone(role).object):
        for patch in (getattr(slot, name) for name in records.patch_names(record)):
            if patch and skins.armatures_of(patch):
                continue
            if patch and patch not in bones and patch.parent != slot.object and patch not in ancestors(slot.object):
                hang(patch, slot.object, depsgraph)


def hang(obj: Any, parent: Any, depsgraph: Any) -> None:
    """Parent an object without moving it."""
    local = meshes.relative_matrix(obj, parent, depsgraph) @ np.array(obj.matrix_basis.inverted_safe())
    obj.parent, obj.parent_type = parent, "OBJECT"
    obj.matrix_parent_inverse = Matrix(local.tolist())


def free(obj: Any) -> None:
    world = obj.matrix_world.copy()
    obj.parent = None
    obj.matrix_world = world


def pose_bone_of(obj: Any) -> Any:
    """The pose bone that a mesh hangs from, in an armature that is not deleted."""
    if obj is None or obj.parent is None or obj.parent_type != "BONE" or not obj.parent.users_collection:
        return None
    return obj.parent.pose.bones.get(obj.parent_bone) if obj.parent.pose else None


def bones_in_scene() -> list[Any]:
    return [record.bone(role).object for record in records.in_scene(bpy.context.scene) for role in ROLES]


def ancestors(obj: Any) -> list[Any]:
    return [obj.parent, *ancestors(obj.parent)] if obj.parent else []


def scaling(scale: float) -> Floats:
    return np.diag([scale, scale, scale, 1.0])
