"""From the scene to a Joint and its engine. Both are kept until something that they depend on changes."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..._engines import create_engine
from ..._errors import CondyleError, collecting
from ..._geometry.mesh import Mesh
from ..._joints.bone import Bone
from ..._joints.joint import Joint
from ..._rigging.cautions import patch_label
from ..host import file_state, meshes, skins
from . import calibrations, frames, provenance, records
from .frames import PlacedBone
from .properties import ROLES, CondyleJoint
from .tissue import limits, segments


@dataclass(eq=False)
class _Kept:
    patches: dict[tuple[str, str], tuple[Any, Any, Mesh]] = field(default_factory=dict)
    joint: Joint | None = None
    key: tuple[Any, ...] = ()
    engine: Any = None
    # The part of `key` that the engine's scores depend on, and what making it warned of.
    engine_key: tuple[Any, ...] = ()
    warned: tuple[str, ...] = ()
    warned_of_limits: tuple[str, ...] = ()


@dataclass
class _Joints(file_state.Part):
    kept: file_state.ByObject[_Kept] = field(default_factory=file_state.ByObject)

    def opened(self) -> None:
        note_calibrated(records.in_scene(bpy.context.scene))

    def saving(self, path: Path | None) -> None:
        """What only this session knows of a calibration is put into the file."""
        for record in records.in_scene(bpy.context.scene) if path else ():
            with suppress(CondyleError):
                if record.calibration and (joint := joint_of(record)).calibration != records.calibration_of(record):
                    bones = frames.both(record, meshes.current_depsgraph())
                    if calibrations.original_of(record, joint, _as_framed(record, bones)) is None:
                        calibrations.store(record, joint, bones)


def note_calibrated(chosen: list[CondyleJoint]) -> None:
    """Read joints that are new to the file, so that their calibrations survive whatever is applied to them next."""
    for record in (each for each in chosen if each.calibration):
        with suppress(CondyleError):
            joint_of(record)


def joint_of(record: CondyleJoint, depsgraph: Any = None, bones: tuple[PlacedBone, PlacedBone] | None = None) -> Joint:
    """The same Joint while nothing changes. Raises CondyleError that says what is missing."""
    depsgraph = depsgraph or meshes.current_depsgraph()
    bones = bones or frames.both(record, depsgraph)
    patches = [patches_of(record, bone, depsgraph) for bone in bones]
    choices = {key: getattr(record, key) for key in ("kind", "side", "rays_from", "viability", "formula")}
    choices["rays"] = record.rays or None
    others, tissue = [segments.others_of(record, bone, depsgraph) for bone in bones], limits.present(record, bones)
    shape = (*choices.values(), *(b.framing for b in bones), *(tuple(each.items()) for each in patches), *others)
    key: tuple[Any, ...] = shape, record.prism, records.name_of(record), record.unit, record.calibration, record.rigging
    key += (tissue, *(record.bone(role).unoriented for role in ROLES))
    kept = _kept_for(record)
    if kept.joint is None or kept.key != key:
        proximal, distal = (Bone(b.mesh, patches[at], b.framing.matrix, others[at]) for at, b in enumerate(bones))
        joint = Joint(
            name=records.name_of(record),
            unit=record.unit,
            proximal=proximal,
            distal=distal,
            prism=frames.prism_of(record, bones[0]),
            gap=tissue.gap,
            ligaments=tissue.ligaments,
            calibration=records.calibration_of(record),
            rigging=provenance.current(record, patches, bones[0].framing.scale),
            **choices,
        )
        kept.joint = calibrations.carried(record, joint, kept.joint, lambda: _as_framed(record, bones, depsgraph))
        kept.key = key
    return kept.joint


def engine_of(record: CondyleJoint, depsgraph: Any = None) -> Any:
    """The joint's BVHTree engine. Take the calibration from `joint_of`: a new one does not remake the engine."""
    joint, kept = joint_of(record, depsgraph), _kept_for(record)
    if kept.engine is None or kept.engine_key != kept.key[0] or kept.engine.joint.prism != joint.prism:
        with collecting() as warned:
            kept.engine = create_engine(joint.bare(), "bvhtree")
        kept.engine_key, kept.warned, kept.warned_of_limits = kept.key[0], tuple(warned), ()
    return _limited(kept, joint)


def ready_engine(record: CondyleJoint) -> Any:
    """After `joint_of`: an engine that scores this joint, whatever its prism, if one is made already."""
    kept = _kept_for(record)
    with suppress(CondyleError):
        if kept.joint and kept.engine_key == kept.key[0]:
            return _limited(kept, kept.joint)
    return None


def _limited(kept: _Kept, joint: Joint) -> Any:
    """The engine with the joint's present limits, which takes far less time than making another."""
    own = kept.engine.joint
    if (own.gap, own.ligaments) != (joint.gap, joint.ligaments):
        with collecting() as warned:
            kept.engine = kept.engine.with_limits_of(
                joint if joint.prism == own.prism else replace(joint, prism=own.prism)
            )
        kept.warned_of_limits = tuple(warned)
    return kept.engine


def warnings_of(record: CondyleJoint) -> tuple[str, ...]:
    kept = _kept_for(record)
    return kept.warned + kept.warned_of_limits if ready_engine(record) else ()


def patches_of(record: CondyleJoint, bone: PlacedBone, depsgraph: Any) -> dict[str, Mesh]:
    found = {}
    for name in records.patch_names(record):
        patch = patch_of(record, bone, name, depsgraph)
        if patch is None:
            raise CondyleError(f"{patch_label(bone.role, name)} is empty; mark it under Patches")
        found[name] = patch
    return found


def both_patches(record: CondyleJoint) -> list[dict[str, Mesh]]:
    depsgraph = meshes.current_depsgraph()
    return [patches_of(record, bone, depsgraph) for bone in frames.both(record, depsgraph)]


def patch_of(record: CondyleJoint, bone: PlacedBone, name: str, depsgraph: Any) -> Mesh | None:
    """In bone coordinates; None while it has no faces."""
    slot = record.bone(bone.role)
    separate = getattr(slot, name)
    if separate is not None:
        if not separate.users_collection:
            raise CondyleError(f"the mesh of {patch_label(bone.role, name)}, {separate.name!r}, was deleted")
        reading, world, _ = frames.shape_of(separate, "", depsgraph)
        # Beside a skinned bone, a patch that is neither its child nor skinned is where it is drawn, and not at rest.
        if skins.armatures_of(slot.object) and separate.parent != slot.object and not skins.armatures_of(separate):
            inward = np.linalg.inv(bone.world) @ world
        else:
            inward = meshes.relative_matrix(separate, slot.object, depsgraph)
        patch = reading.transformed(bone.stretch @ inward)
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


def reread(record: CondyleJoint) -> Joint:
    """The joint, checked and read afresh, since a script's foreach_set changes a mesh without telling Blender."""
    try:
        for obj in objects_of(record):
            meshes.check_modifiers(obj)
            obj.update_tag(refresh={"DATA"})
            file_state.changes().invalidate(obj)
        joint = joint_of(record)
        joint.in_frames  # noqa: B018 (unfit geometry is reported now, with the joint's name)
    except CondyleError as error:
        raise CondyleError(f"the joint {records.name_of(record)!r} is not ready: {error}") from error
    return joint


def objects_of(record: CondyleJoint) -> list[Any]:
    """The joint's bones, with their other bones and separate patches."""
    slots = [record.bone(role) for role in ROLES]
    found = [getattr(slot, name) for slot in slots for name in ("object", *records.patch_names(record))]
    return [obj for obj in found if obj is not None] + segments.objects_in(record)


def _as_framed(record: CondyleJoint, bones: tuple[PlacedBone, PlacedBone], depsgraph: Any = None) -> list[Bone]:
    """The bones with the frames that are stored, and with the stretch that they had when those were set."""
    kept, found, depsgraph = _kept_for(record), [], depsgraph or meshes.current_depsgraph()
    present, kept.patches = kept.patches, {}
    try:
        for bone in bones:
            stored = bone.framing.stored
            old = replace(bone, mesh=bone.reading.mesh.transformed(stored.stretch), stretch=stored.stretch)
            patches, others = patches_of(record, old, depsgraph), segments.others_of(record, old, depsgraph)
            found.append(Bone(old.mesh, patches, stored.matrix, others))
    finally:
        kept.patches = present
    return found


def _kept_for(record: CondyleJoint) -> _Kept:
    kept, uid = _Joints.current().kept, record.id_data.session_uid
    return kept.get(uid) or kept.setdefault(uid, _Kept())
