"""From Joints to the scene, without loss."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Flags, Floats
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from ..._joints.joint import ONE_PATCH, Joint
from ..._joints.rigging import Rigging, patches_digest
from ..._samples.calibrations import calibrated
from ..._samples.joints import SAMPLES, sample_joint
from ..host import meshes, modes
from . import armatures, building, frames, joints, patches, pose, provenance, records
from .properties import ROLES, CondyleJoint
from .tissue import limits, segments

# The samples have Y up, and Blender has Z.
_Y_UP = ((1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1))


def add_joints(
    scene: Any,
    name: str,
    given: Sequence[Joint],
    bone_names: Mapping[Mesh, str] | None = None,
    *,
    seat: bool = True,
    placements: Mapping[Mesh, Floats] | None = None,
) -> list[CondyleJoint]:
    """Add joints to a new collection, in one armature. Joints that share a Mesh share that bone.

    With `seat`, those whose meshes do not lie articulated are posed straight.
    `placements` put meshes elsewhere in the world than at their own coordinates.
    """
    for joint in given:
        joint.in_frames  # noqa: B018 (unfit geometry is refused before the scene changes)
    placements = placements or {}
    modes.leave_edit_mode()
    with modes.object_mode():
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        objects = _shared_with_scene(scene, given)
        shared = next(iter(objects), None)
        # New bones go to wherever the bone that they share has been put.
        shift = np.eye(4)
        if shared is not None:
            shift = np.array(objects[shared].matrix_world) @ np.linalg.inv(placements.get(shared, shift))
        for joint in given:
            for role, mesh in zip(ROLES, (joint.proximal.mesh, joint.distal.mesh), strict=True):
                if mesh not in objects:
                    label = (bone_names or {}).get(mesh, f"{joint.name} {role}")
                    objects[mesh] = meshes.create_object(collection, label, mesh)
                    objects[mesh].matrix_world = Matrix((shift @ placements.get(mesh, np.eye(4))).tolist())
        added = [_add(collection, joint, objects) for joint in given]
        others: dict[tuple[Any, bytes], Any] = {}
        for record, joint in zip(added, given, strict=True):
            _add_tissue(record, joint, bone_names or {}, others)
        armature = pose.build_rig(added)
        if shared is None:
            armature.name = f"{name} rig"
    for record in building.chain_of(added) if seat else ():
        if record in added:
            pose.articulate(record)
    joints.note_calibrated(added)
    records.activate(scene, added[0])
    return added


def with_shared_bones(given: Sequence[Joint]) -> list[Joint]:
    """Joints from separate files, in which a bone that several have is one Mesh. No bone is distal in two."""
    known: dict[bytes, Mesh] = {}
    moved: set[bytes] = set()
    found = []
    for joint in given:
        if joint.distal.mesh.digest not in moved and joint.distal.mesh.digest != joint.proximal.mesh.digest:
            moved.add(joint.distal.mesh.digest)
            bones = joint.proximal, joint.distal
            proximal, distal = (replace(bone, mesh=known.setdefault(bone.mesh.digest, bone.mesh)) for bone in bones)
            joint = replace(joint, proximal=proximal, distal=distal)
        found.append(joint)
    return found


def _shared_with_scene(scene: Any, given: Sequence[Joint]) -> dict[Mesh, Any]:
    """The object of a bone that the scene has already, if these joints were rigged from scans and hang from it."""
    there: dict[bytes, Any] = {}
    for record in records.in_scene(scene) if all(joint.rigging and joint.rigging.sources for joint in given) else ():
        with suppress(CondyleError):
            if armatures.controls_of(record) and not (record.id_data.library or record.id_data.override_library):
                bones = frames.both(record, meshes.current_depsgraph())
                there |= {b.mesh.digest: record.bone(b.role).object for b in bones if b.mesh is b.reading.mesh}
    if any(joint.distal.mesh.digest in there for joint in given):
        return {}
    return {
        joint.proximal.mesh: there[joint.proximal.mesh.digest] for joint in given if joint.proximal.mesh.digest in there
    }


def add_sample(scene: Any, name: str) -> CondyleJoint:
    """A built-in joint, dorsal side up, behind the joints that are there already."""
    joint, row = calibrated(sample_joint(name)), len(records.in_scene(scene))
    (record,) = add_joints(scene, joint.name, [joint])
    record.id_data["about"] = f"{SAMPLES[name].description}. It is no scan, and no evidence about any animal."
    armature = armatures.required_controls(record).rig
    place = Matrix.Translation((0, 0.6 * row * joint.proximal.mesh.size, 0)) @ Matrix(_Y_UP)
    armature.matrix_world = place @ armature.matrix_world
    return record


def _add(collection: Any, joint: Joint, objects: dict[Mesh, Any]) -> CondyleJoint:
    record = records.create(collection, joint.name)
    for key in ("kind", "side", "unit", "rays_from", "viability", "formula"):
        setattr(record, key, getattr(joint, key))
    record.rays = joint.rays or 0
    record.one_patch = joint.patch_names == ONE_PATCH
    for role, bone in zip(ROLES, (joint.proximal, joint.distal), strict=True):
        slot = record.bone(role)
        slot.object = objects[bone.mesh]
        for name, patch in bone.patches.items():
            faces = _faces_within(patch, meshes.read_data(slot.object.data).mesh)
            if faces is None:
                separate = meshes.create_object(collection, f"{joint.name} {role} {name}", patch)
                separate.matrix_world = slot.object.matrix_world
                setattr(slot, name, separate)
            else:
                patches.write_faces(record, role, name, faces)
        frames.store(record, frames.placed(record, role, meshes.current_depsgraph()), bone.frame)
    record.prism = records.encoded(joint.prism)
    if joint.rigging:
        _keep_rigging(record, joint, joint.rigging)
    if joint.calibration:
        # One that is taken on trust holds for the joint as it came, and must go stale when that is edited.
        fingerprint = joint.calibration.fingerprint or joint.fingerprint
        records.set_calibration(record, replace(joint.calibration, fingerprint=fingerprint))
    return record


def _add_tissue(
    record: CondyleJoint, joint: Joint, names: Mapping[Mesh, str], made: dict[tuple[Any, bytes], Any]
) -> None:
    """The other bones and the soft tissue. Joints that share a bone share what was `made` for its other bones."""
    for role, bone in zip(ROLES, (joint.proximal, joint.distal), strict=True):
        parent = record.bone(role).object
        for mesh in {mesh.digest: mesh for mesh in bone.others}.values():
            if (parent, mesh.digest) not in made:
                name = names.get(mesh, f"{parent.name} other")
                made[parent, mesh.digest] = meshes.create_object(record.id_data.users_collection[0], name, mesh)
                made[parent, mesh.digest].parent = parent
            segments.include(record, role, made[parent, mesh.digest])
    tissue = limits.SoftTissue(joint.gap.least or 0.0, joint.gap.most or 0.0, joint.ligaments)
    limits.store(record, frames.both(record, meshes.current_depsgraph()), tissue)


def _keep_rigging(record: CondyleJoint, joint: Joint, rigging: Rigging) -> None:
    record.proximal.unoriented = record.distal.unoriented = rigging.oriented is False
    fresh = rigging.patches_digest == patches_digest(joint.proximal.patches, joint.distal.patches)
    provenance.store(record, rigging, joints.both_patches(record) if fresh else None)


def _faces_within(patch: Mesh, bone: Mesh) -> Flags | None:
    """Which faces of the bone are the patch, if all of it is made of them."""
    faces = np.isin(_face_keys(bone), _face_keys(patch))
    return faces if faces.any() and bone.subset(faces).digest == patch.digest else None


def _face_keys(mesh: Mesh) -> Any:
    """Equal for faces with the same corners; `digest` then rules out a chance match."""
    bits = (mesh.vertices.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    return (bits @ np.array([1, 2**20 + 7, 2**40 + 15], dtype=np.uint64))[mesh.faces].sum(axis=1)
