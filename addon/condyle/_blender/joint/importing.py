"""From Joints to the scene, without loss."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Flags
from ..._geometry.mesh import Mesh
from ..._joints.joint import ONE_PATCH, Joint
from ..._samples.calibrations import calibrated
from ..._samples.joints import SAMPLES, sample_joint
from ..host import meshes, modes
from . import armatures, building, frames, joints, patches, pose, records
from .properties import ROLES, CondyleJoint

# The samples have Y up, and Blender has Z.
_Y_UP = ((1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1))


def add_joints(
    scene: Any, name: str, given: Sequence[Joint], bone_names: Mapping[Mesh, str] | None = None, *, seat: bool = True
) -> list[CondyleJoint]:
    """Add joints to a new collection, in one armature. Joints that share a Mesh share that bone.

    With `seat`, those whose meshes do not lie articulated are posed straight.
    """
    for joint in given:
        joint.in_frames  # noqa: B018 (unfit geometry is refused before the scene changes)
    modes.leave_edit_mode()
    with modes.object_mode():
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        objects: dict[Mesh, Any] = {}
        added = [_add(collection, joint, objects, bone_names or {}) for joint in given]
        pose.build_rig(added).name = f"{name} rig"
    for record in building.chain_of(added) if seat else ():
        pose.articulate(record)
    joints.note_calibrated(added)
    records.activate(scene, added[0])
    return added


def add_sample(scene: Any, name: str) -> CondyleJoint:
    """A built-in joint, dorsal side up, behind the joints that are there already."""
    joint, row = calibrated(sample_joint(name)), len(records.in_scene(scene))
    (record,) = add_joints(scene, joint.name, [joint])
    record.id_data["about"] = f"{SAMPLES[name].description}. It is no scan, and no evidence about any animal."
    armature = armatures.required_controls(record).rig
    place = Matrix.Translation((0, 0.6 * row * joint.proximal.mesh.size, 0)) @ Matrix(_Y_UP)
    armature.matrix_world = place @ armature.matrix_world
    return record


def _add(collection: Any, joint: Joint, objects: dict[Mesh, Any], bone_names: Mapping[Mesh, str]) -> CondyleJoint:
    record = records.create(collection, joint.name)
    for key in ("kind", "side", "unit", "rays_from", "viability", "formula"):
        setattr(record, key, getattr(joint, key))
    record.one_patch = joint.patch_names == ONE_PATCH
    for role, bone in zip(ROLES, (joint.proximal, joint.distal), strict=True):
        if bone.mesh not in objects:
            label = bone_names.get(bone.mesh, f"{joint.name} {role}")
            objects[bone.mesh] = meshes.create_object(collection, label, bone.mesh)
        slot = record.bone(role)
        slot.object = objects[bone.mesh]
        for name, patch in bone.patches.items():
            faces = _faces_within(patch, bone.mesh)
            if faces is None:
                setattr(slot, name, meshes.create_object(collection, f"{joint.name} {role} {name}", patch))
            else:
                patches.write_faces(record, role, name, faces)
        frames.store(record, frames.placed(record, role, meshes.current_depsgraph()), bone.frame)
    record.prism = records.encoded(joint.prism)
    if joint.calibration:
        # One that is taken on trust holds for the joint as it came, and must go stale when that is edited.
        fingerprint = joint.calibration.fingerprint or joint.fingerprint
        records.set_calibration(record, replace(joint.calibration, fingerprint=fingerprint))
    return record


def _faces_within(patch: Mesh, bone: Mesh) -> Flags | None:
    """Which faces of the bone are the patch, if all of it is made of them."""
    faces = np.isin(_face_keys(bone), _face_keys(patch))
    return faces if faces.any() and bone.subset(faces).digest == patch.digest else None


def _face_keys(mesh: Mesh) -> Any:
    """Equal for faces with the same corners; `digest` then rules out a chance match."""
    bits = (mesh.vertices.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    return (bits @ np.array([1, 2**20 + 7, 2**40 + 15], dtype=np.uint64))[mesh.faces].sum(axis=1)
