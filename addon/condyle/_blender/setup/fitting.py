"""Setting a joint's frames: by fits, from the user's own objects, or by hand. The rig follows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError, warn
from ..._geometry.mesh import Mesh
from ..._joints.bone import Bone
from ..._joints.conventions import flipped_frame
from ..._joints.joint import Joint
from ..._joints.pose import matrices, nearest_rigid
from ..._joints.prism import Prism
from ..._rigging.frames import Anatomy, FittedFrames, fit_frames
from ..host import meshes
from ..joint import armatures, frames, joints, pose, records
from ..joint.frames import PlacedBone
from ..joint.properties import ROLES, CondyleJoint

# Where nothing can be fitted, the prism reaches this share of the patch's size from the present translation.
_BOX = 0.1


def fit(record: CondyleJoint, own: Mapping[str, Floats] | None = None) -> None:
    """Fit the prism and each frame that is not among `own`, which are in bone coordinates; then rig and seat."""
    depsgraph, own = meshes.current_depsgraph(), own or {}
    bones = frames.both(record, depsgraph)
    anatomies = [_anatomy(record, bone, own.get(bone.role), depsgraph) for bone in bones]
    if len(own) == 2:
        fitted, placed = None, [own[role] for role in ROLES]
        prism = _prism_for(record, bones, anatomies)
    else:
        fitted = fit_frames(record.kind, record.side, *anatomies)
        placed, prism = [fitted.proximal, fitted.distal], fitted.prism
    proximal, distal = (Bone(each.mesh, each.patches, frame) for each, frame in zip(anatomies, placed, strict=True))
    settings: dict[str, Any] = {
        "name": records.name_of(record),
        "kind": record.kind,
        "side": record.side,
        "unit": record.unit,
    }
    Joint(proximal=proximal, distal=distal, prism=prism, **settings).in_frames  # noqa: B018 (refuse before storing)
    for bone, frame in zip(bones, placed, strict=True):
        frames.store(record, bone, frame, _fits(fitted, bone.role))
    record.prism = records.encoded(prism)
    if _rigged(record):
        pose.articulate(record)


def frame_from(record: CondyleJoint, role: str, obj: Any, bone_name: str = "") -> Floats:
    """The frame, in bone coordinates, at which an object or one of its pose bones now stands. Scale is ignored."""
    depsgraph = meshes.current_depsgraph()
    world = meshes.world_matrix(obj, depsgraph)
    if bone_name:
        bones = obj.evaluated_get(depsgraph).pose.bones if obj.pose else {}
        if bone_name not in bones:
            raise CondyleError(f"{obj.name!r} has no bone named {bone_name!r}")
        world = world @ np.array(bones[bone_name].matrix)
    if not np.linalg.det(world) > 0:
        raise CondyleError(f"{bone_name or obj.name!r} is mirrored or has a scale of zero, so it cannot be a frame")
    return nearest_rigid(np.linalg.inv(frames.placed(record, role, depsgraph).placement) @ world)


def flip(record: CondyleJoint, role: str, axis: str) -> None:
    """Half a turn about one of the frame's own axes. The prism is made anew to suit."""
    depsgraph = meshes.current_depsgraph()
    bones = frames.both(record, depsgraph)
    placed = [flipped_frame(b.framing.matrix, axis) if b.role == role else b.framing.matrix for b in bones]
    anatomies = [_anatomy(record, bone, frame, depsgraph) for bone, frame in zip(bones, placed, strict=True)]
    _replace(record, bones, placed, _prism_for(record, bones, anatomies))


def nudge(record: CondyleJoint, role: str, degrees: Sequence[float], offset: Sequence[float]) -> None:
    """Turn a frame about its own X, Y and Z, and move it along them. The prism stays."""
    bones = frames.both(record, meshes.current_depsgraph())
    change = matrices(np.r_[list(degrees)[::-1], list(offset)], turning=False)
    if not np.isfinite(change).all():
        raise CondyleError("a nudge must be finite numbers")
    placed = [bone.framing.matrix @ change if bone.role == role else bone.framing.matrix for bone in bones]
    _replace(record, bones, placed, frames.prism_of(record, bones[0]))


def fits_of(bone: PlacedBone) -> list[dict[str, Any]]:
    """The shapes that the bone's frame was fitted to, in its present coordinates."""
    carry, scale, found = bone.framing.carry, abs(bone.framing.scale), []
    for shape in bone.framing.stored.fits:
        moved: dict[str, Any] = {key: shape[key] * scale for key in ("radius", "height", "rms") if key in shape}
        if "axis" in shape:
            moved["axis"] = carry[:3, :3] @ shape["axis"] / scale
        found.append({**shape, **moved, "centre": carry[:3, :3] @ shape["centre"] + carry[:3, 3]})
    return found


def _replace(record: CondyleJoint, bones: Sequence[PlacedBone], placed: Sequence[Floats], prism: Prism) -> None:
    for bone, frame in zip(bones, placed, strict=True):
        frames.store(record, bone, frame, fits_of(bone))
    record.prism = records.encoded(prism)
    _rigged(record)


def _rigged(record: CondyleJoint) -> bool:
    """A joint whose bones something else moves is scored all the same."""
    try:
        pose.build_rig([record])
    except CondyleError as error:
        warn(str(error))
        armatures.attach_patches(record, meshes.current_depsgraph())
        return False
    return True


def _anatomy(record: CondyleJoint, bone: PlacedBone, frame: Floats | None, depsgraph: Any) -> Anatomy:
    return Anatomy(bone.mesh, joints.patches_of(record, bone, depsgraph), far_patches(record, bone.role), frame)


def far_patches(record: CondyleJoint, role: str) -> dict[str, Mesh]:
    """The patches at the bone's other end, if exactly one joint has them all."""
    depsgraph, other_role, found = meshes.current_depsgraph(), records.other_role(role), []
    for other in records.in_scene(bpy.context.scene):
        if other != record and other.bone(other_role).object == record.bone(role).object:
            with suppress(CondyleError):
                if records.turning(other):
                    found.append(joints.patches_of(other, frames.placed(other, other_role, depsgraph), depsgraph))
    return found[0] if len(found) == 1 else {}


def _prism_for(record: CondyleJoint, bones: Sequence[PlacedBone], anatomies: Sequence[Anatomy]) -> Prism:
    """For two given frames."""
    try:
        return fit_frames(record.kind, record.side, *anatomies).prism
    except CondyleError:
        if records.turning(record):
            raise
    fixed, mobile = (bone.placement @ np.array(each.frame) for bone, each in zip(bones, anatomies, strict=True))
    reach = _BOX * max(patch.size for patch in anatomies[1].patches.values())
    x, y, z = ((middle - reach, middle + reach) for middle in (np.linalg.inv(fixed) @ mobile)[:3, 3])
    warn("the prism is a box round the present translation; check it")
    return Prism(x, y, z)


def _fits(fitted: FittedFrames | None, role: str) -> list[dict[str, Any]]:
    shapes = [each.shape for each in fitted.fits if each.role == role] if fitted else []
    return [{"shape": type(shape).__name__.lower(), **asdict(shape)} for shape in shapes]
