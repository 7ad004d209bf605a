"""Building and dismantling the armature that armatures.py describes."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._joints.conventions import distal_sign
from ..._joints.pose import nearest_rigid
from ..host import meshes, modes, skins
from . import frames, handles, patches, records
from .armatures import (
    JOINT,
    RIG,
    ancestors,
    attach_patches,
    bones_in_scene,
    controls_of,
    empty_of,
    free,
    joints_of,
    mount,
    pose_bone_of,
    scale_of,
    scaling,
)
from .frames import PlacedBone
from .properties import FIRST_VERSION, ROLES, CondyleJoint


def chain_of(chosen: Sequence[CondyleJoint]) -> list[CondyleJoint]:
    """The chosen joints and all that are rigged with their bones, proximal before distal. Changes nothing."""
    chain = list(chosen)
    for rig in _rigs_of(chosen):
        chain += [record for record in joints_of(rig) if record not in chain]
    for record in chain:
        _check_free(record, chain)
    ordered: list[CondyleJoint] = []
    while len(ordered) < len(chain):
        waiting = [record for record in chain if record not in ordered]
        free = [r for r in waiting if all(r.proximal.identity != other.distal.identity for other in waiting)]
        if not free:
            raise CondyleError(f"the joints {', '.join(map(records.name_of, waiting))} form a loop, which no rig can")
        ordered += free
    return ordered


def build(chain: Sequence[CondyleJoint]) -> Any:
    """Make or update the one armature of a `chain_of`. The caller then sets each joint's configuration."""
    depsgraph = meshes.current_depsgraph()
    bones = [frames.both(record, depsgraph) for record in chain]
    lengths = [_handle_length(record, pair[0]) for record, pair in zip(chain, bones, strict=True)]
    rigs = _rigs_of(chain)
    for other in rigs[1:]:
        if other.animation_data and other.animation_data.action:
            raise CondyleError(f"joining these chains would lose the animation of {other.name!r}; unlink its action")
    for each in rigs:
        meshes.evaluated(each, depsgraph)
    scale = scale_of(rigs[0]) if rigs else 1.0
    for record in chain:
        attach_patches(record, depsgraph)
    rig = rigs[0] if rigs else _new_rig(chain[0], bones[0][0])
    root = next((bone for bone in rig.pose.bones if bone.get(RIG)), None)
    names = _lay_out(rig, root, chain, bones, lengths, scale)
    rig.pose.bones[names[0][0]][RIG] = FIRST_VERSION
    for record, pair, (parent, swing, mobile) in zip(chain, bones, names, strict=True):
        _prepare(record, rig.pose.bones[swing], rig.pose.bones[mobile])
        reach, forward = _handle_reach(record, pair[0]) / abs(scale), distal_sign(record.kind, record.side, "distal")
        handles.give(rig.pose.bones[swing], rig.pose.bones[mobile], reach, forward * np.sign(scale))
        for obj, carrier in ((record.proximal.object, parent), (record.distal.object, mobile)):
            obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", carrier
        for bone in pair:
            mount(record, bone)
    for other in rigs[1:]:
        _remove_if_unused(other)
    return rig


def dismantle(record: CondyleJoint) -> None:
    """Take a joint's pose bones out of their armature. No mesh moves."""
    controls = controls_of(record)
    if controls is None:
        return
    meshes.evaluated(controls.rig, meshes.current_depsgraph())
    del controls.mobile[JOINT]
    rig = controls.rig
    # Joints farther down still hang from these bones.
    if not controls.mobile.children:
        names = controls.mobile.name, controls.swing.name
        for child in rig.children:
            if child.parent_bone in names:
                free(child)
        with modes.editing(rig) as edit_bones:
            for name in names:
                edit_bones.remove(edit_bones[name])
    _remove_if_unused(rig)


def _remove_if_unused(rig: Any) -> None:
    if not joints_of(rig):
        for child in rig.children:
            free(child)
        armature = rig.data
        bpy.data.objects.remove(rig)
        if not armature.users:
            bpy.data.armatures.remove(armature)
        handles.remove_unused()


def _rigs_of(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """Our armatures that hold any of these joints or their bones, the animated first."""
    carriers = [pose_bone_of(record.bone(role).object) for record in chosen for role in ROLES]
    empties = [record.id_data for record in chosen]
    armatures: list[Any] = [obj for obj in bpy.data.objects if obj.pose and obj.users_collection]
    carriers += [bone for obj in armatures for bone in obj.pose.bones if empty_of(bone) in empties]
    rigs = dict.fromkeys(c.id_data for c in carriers if c and any(bone.get(RIG) for bone in c.id_data.pose.bones))
    return sorted(rigs, key=lambda rig: not (rig.animation_data and rig.animation_data.action))


def _check_free(record: CondyleJoint, chain: Sequence[CondyleJoint]) -> None:
    name = records.name_of(record)
    for role in ROLES:
        obj = records.bone_object(record, role)
        if record.bone(role).group or skins.armatures_of(obj):
            raise CondyleError(f"{obj.name!r} is skinned or holds several bones, so {name!r} is scored but gets no rig")
        animation = obj.animation_data
        if obj.library or obj.constraints or (animation and (animation.action or animation.drivers)):
            raise CondyleError(f"{obj.name!r} is linked, keyed or constrained, so {name!r} is scored but gets no rig")
        if obj.parent and obj.parent.type == "ARMATURE" and obj.parent not in _rigs_of([record]):
            raise CondyleError(
                f"{obj.name!r} is moved by your armature {obj.parent.name!r}, so {name!r} is scored but gets no rig"
            )
    for other in chain:
        if other != record and other.distal.object == record.distal.object:
            raise CondyleError(
                f"{record.distal.object.name!r} is moved by the joint {records.name_of(other)!r}, "
                f"so {name!r} is scored but gets no rig"
            )


def _handle_length(record: CondyleJoint, proximal: PlacedBone) -> float:
    return max(1.3 * float(np.abs(frames.prism_of(record, proximal).bounds).max()), 0.05 * proximal.mesh.size)


def _handle_reach(record: CondyleJoint, proximal: PlacedBone) -> float:
    """A hinge's prism ends at about one and a half radii of its condyles. A ball's is small, unlike the ball."""
    reach = float(np.abs(frames.prism_of(record, proximal).bounds).max())
    share = 0.06 if records.turning(record) else 0.12 if record.kind == "hip" else 0.2
    return max(1.2 * reach, share * proximal.mesh.size)


def _new_rig(record: CondyleJoint, proximal: PlacedBone) -> Any:
    name = f"{records.name_of(record)} rig"
    rig: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    rig.data.display_type, rig.show_in_front = "STICK", True
    record.id_data.users_collection[0].objects.link(rig)
    bone = record.proximal.object
    # The rig takes the bone's place under its parent, unless that may come to hang from the rig itself.
    if bone.parent and bone.parent_type == "OBJECT" and not set(ancestors(bone)) & set(bones_in_scene()):
        rig.parent, rig.matrix_parent_inverse = bone.parent, bone.parent.matrix_world.inverted_safe()
    rig.matrix_basis = Matrix(nearest_rigid(proximal.world_frame).tolist())
    meshes.current_depsgraph()
    return rig


def _lay_out(
    rig: Any,
    root: Any,
    chain: Sequence[CondyleJoint],
    bones: Sequence[tuple[PlacedBone, PlacedBone]],
    lengths: Sequence[float],
    scale: float,
) -> list[tuple[str, str, str]]:
    """Sets the rest pose, in which every configuration is zero. Gives each joint's parent, swing and mobile bone."""
    posed = np.array(root.matrix @ root.bone.matrix_local.inverted()) if root else np.eye(4)
    into_rest = np.linalg.inv(meshes.world_matrix(rig, meshes.current_depsgraph()) @ posed)
    old = {empty_of(bone): (bone.parent.name, bone.name) for bone in rig.pose.bones if bone.parent}
    root_name, names = root and root.name, []
    with modes.editing(rig) as edit_bones:
        base = edit_bones[root_name] if root_name else edit_bones.new("root")
        if not root_name:
            base.tail = (0, 0.3 * lengths[0], 0)
        carriers: dict[Any, tuple[Any, Floats]] = {}
        for record, (proximal, distal), length in zip(chain, bones, lengths, strict=True):
            parent, placement = carriers.get(record.proximal.object, (base, into_rest @ proximal.placement))
            rest, name = placement @ proximal.framing.rigid, records.name_of(record)
            known = old.get(record.id_data)
            swing, mobile = [edit_bones[n] for n in known] if known else map(edit_bones.new, (f"{name} fe", name))
            for bone, above, share in ((swing, parent, 1), (mobile, swing, 0.8)):
                bone.parent, bone.head, bone.tail = above, (0, 0, 0), (0, share * length / abs(scale), 0)
                bone.matrix = Matrix(nearest_rigid(rest @ scaling(scale)).tolist())
            carriers[record.distal.object] = mobile, rest @ distal.framing.inverse
            names.append((parent.name, swing.name, mobile.name))
    return names


def _prepare(record: CondyleJoint, swing: Any, mobile: Any) -> None:
    if empty_of(mobile) != record.id_data:
        mobile[JOINT] = record.id_data
        for bone in (swing, mobile):
            bone.rotation_mode, bone.lock_scale = "XYZ", (True, True, True)
    turning = records.turning(record)
    swing.lock_location, swing.lock_rotation = (True, True, True), (True, True, not turning)
    mobile.lock_rotation = (False, False, turning)


def remove(record: CondyleJoint) -> None:
    """A joint with its patches and pose bones. No mesh moves."""
    dismantle(record)
    # A duplicate of the joint may share its marks.
    if sum(records.is_joint(obj) and CondyleJoint.of(obj).key == record.key for obj in bpy.data.objects) == 1:
        patches.erase(record)
    bpy.data.objects.remove(record.id_data)
