"""Setting a joint's frames: by fits, from the user's own objects, or by hand. The rig follows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Floats
from ..._errors import CondyleError, warn
from ..._geometry.mesh import Mesh
from ..._joints.bone import Bone
from ..._joints.conventions import flipped_frame
from ..._joints.joint import Joint
from ..._joints.pose import configurations_of, matrices, nearest_rigid
from ..._joints.prism import Prism
from ..._joints.rigging import Rigging
from ..._rigging.anatomy import Fit
from ..._rigging.cautions import residuals_of, rig_cautions
from ..._rigging.frames import Anatomy, fit_frames
from ..._rigging.pivots import pivots_of
from ..._rigging.prisms import fitted_prism
from ..._version import VERSION
from ..host import events, meshes, tasks
from ..joint import armatures, frames, joints, pose, provenance, records
from ..joint.frames import PlacedBone
from ..joint.properties import ROLES, CondyleJoint
from ..joint.tissue import segments

# Where nothing can be fitted, the prism reaches this share of the patch's size from the present translation.
_BOX = 0.1
PANEL = "joint"


def fit(record: CondyleJoint, own: Mapping[str, Floats] | None = None) -> str | None:
    """Fit each frame that is not among `own`, which are in bone coordinates, and a first prism; then rig the joint.

    Bones that lie articulated stay as they are, and the prism holds them. Others are seated, and the answer says so.
    """
    depsgraph, own = meshes.current_depsgraph(), own or {}
    bones = frames.both(record, depsgraph)
    anatomies = [_anatomy(record, bone, own.get(bone.role), depsgraph) for bone in bones]
    if len(own) == 2:
        fitted, placed = None, [own[role] for role in ROLES]
        prism = _prism_for(record, bones, anatomies)
    else:
        fitted = fit_frames(record.kind, record.side, anatomies[0], anatomies[1])
        placed, prism = [fitted.proximal, fitted.distal], fitted.prism
    proximal, distal = (Bone(each.mesh, each.patches, frame) for each, frame in zip(anatomies, placed, strict=True))
    settings: dict[str, Any] = {key: getattr(record, key) for key in ("kind", "side", "unit", "rays_from")}
    joint = Joint(name=records.name_of(record), proximal=proximal, distal=distal, prism=prism, **settings)
    # This refuses unfit geometry too, before anything is stored.
    wrong_way = any(caution.kind == "rays_from" for caution in rig_cautions(joint))
    first = not frames.has_frames(record)
    if first and wrong_way and record.rays_from == "distal":
        record.rays_from = "proximal"
        warn("rays now start from the proximal bone, whose surface is the concave one")
    _store(record, bones, placed, prism, [stored_fits(fitted.fits if fitted else (), role) for role in ROLES])
    old, articulated = provenance.stored(record) or Rigging(), pose.lies_articulated(record)
    # After the first fit the pose is the sliders', and no longer that of the scans.
    scanned = tuple(pose.configuration_of(record)) if first and articulated else old.scanned
    made: dict[str, Any] = {
        "method": old.method or "marked",
        "condyle_version": VERSION,
        "residuals": residuals_of(joint, pivots_of(joint)),
    }
    oriented = old.oriented if fitted is None or len(joint.patch_names) == 1 else True
    provenance.store(
        record,
        replace(old, scanned=scanned, oriented=oriented, fit_cautions=(), **made),
        [each.patches for each in anatomies],
    )
    for role in own:
        record.bone(role).unoriented = False
    if scanned:
        record.prism = records.encoded(_holding(prism, np.array(scanned[3:])))
    if not _rigged(record) or articulated:
        return None
    _seat(record)
    return "The bones did not lie articulated, so the distal one was posed straight"


def size_prism(record: CondyleJoint) -> None:
    """From where the bones touch and seat. That takes the compiled engine, so it is done in the background."""
    joint, uid = joints.joint_of(record), record.id_data.session_uid

    def finish(prism: Prism) -> None:
        if (found := records.by_uid(uid)) and joints.joint_of(found).fingerprint == joint.fingerprint:
            frames.set_prism(found, prism, meshes.current_depsgraph())
            events.push_undo("Size Prism")

    tasks.start(
        PANEL, sizing(record), partial(fitted_prism, joint, joint.rigging.scanned if joint.rigging else None), finish
    )


def sizing(record: CondyleJoint) -> str:
    """The label of the task that sizes this joint's prism."""
    return f"Sizing the prism of {records.name_of(record)}"


def _holding(prism: Prism, translation: Floats) -> Prism:
    x, y, z = zip(np.minimum(prism.bounds[0], translation), np.maximum(prism.bounds[1], translation), strict=True)
    return Prism(x, y, z, prism.steps)


def _seat(record: CondyleJoint) -> None:
    """Bones farther down the chain that have no rig yet go along, so that they keep the pose they were scanned in."""
    below, others = [record.distal.object], records.in_scene(bpy.context.scene)
    for obj in below:
        below += [r.distal.object for r in others if r.proximal.object == obj and r.distal.object not in (None, *below)]
    loose = [obj for obj in below[1:] if obj.parent is None or armatures.is_carried(obj)]
    before = [meshes.world_matrix(obj, meshes.current_depsgraph()) for obj in (below[0], *loose)]
    pose.articulate(record)
    shift = meshes.world_matrix(below[0], meshes.current_depsgraph()) @ np.linalg.inv(before[0])
    for obj, world in zip(loose, before[1:], strict=True):
        if np.array_equal(meshes.world_matrix(obj, meshes.current_depsgraph()), world):
            obj.matrix_world = Matrix((shift @ world).tolist())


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
    set_frames(record, bones, placed, _prism_for(record, bones, anatomies))


def replace_frames(record: CondyleJoint, own: Mapping[str, Floats]) -> None:
    """Give one bone or both a frame in its own coordinates. No bone moves, and the prism is made anew to suit."""
    depsgraph = meshes.current_depsgraph()
    bones = frames.both(record, depsgraph)
    placed = [own.get(bone.role, bone.framing.matrix) for bone in bones]
    anatomies = [_anatomy(record, bone, frame, depsgraph) for bone, frame in zip(bones, placed, strict=True)]
    prism, before = _prism_for(record, bones, anatomies), joints.joint_of(record)
    proximal, distal = replace(before.proximal, frame=placed[0]), replace(before.distal, frame=placed[1])
    replace(before, proximal=proximal, distal=distal).in_frames  # noqa: B018 (a reversed Z is refused in time)
    _store(record, bones, placed, prism, [[] if bone.role in own else fits_of(bone) for bone in bones])
    _rigged(record)


def nudge(record: CondyleJoint, role: str, degrees: Sequence[float], offset: Sequence[float]) -> None:
    """Turn a frame about its own X, Y and Z, and move it along them. The prism stays."""
    bones = frames.both(record, meshes.current_depsgraph())
    change = matrices(np.r_[list(degrees)[::-1], list(offset)], turning=False)
    if not np.isfinite(change).all():
        raise CondyleError("a nudge must be finite numbers")
    placed = [bone.framing.matrix @ change if bone.role == role else bone.framing.matrix for bone in bones]
    set_frames(record, bones, placed, frames.prism_of(record, bones[0]))


def fits_of(bone: PlacedBone) -> list[dict[str, Any]]:
    """The shapes that the bone's frame was fitted to, in its present coordinates."""
    carry, scale, found = bone.framing.carry, abs(bone.framing.scale), []
    for shape in bone.framing.stored.fits:
        moved: dict[str, Any] = {key: shape[key] * scale for key in ("radius", "height", "rms") if key in shape}
        if "axis" in shape:
            moved["axis"] = carry[:3, :3] @ shape["axis"] / scale
        found.append({**shape, **moved, "centre": carry[:3, :3] @ shape["centre"] + carry[:3, 3]})
    return found


def set_frames(record: CondyleJoint, bones: Sequence[PlacedBone], placed: Sequence[Floats], prism: Prism) -> None:
    """Put new frames on the two bones, which keep their fits and do not move."""
    _store(record, bones, placed, prism, [fits_of(bone) for bone in bones])
    _rigged(record)


def _store(
    record: CondyleJoint, bones: Sequence[PlacedBone], placed: Sequence[Floats], prism: Prism, fits: Sequence[Any]
) -> None:
    if (rigging := provenance.stored(record)) and rigging.scanned:
        provenance.store(record, replace(rigging, scanned=_in_new_frames(record, rigging.scanned, bones, placed)))
    for bone, frame, own in zip(bones, placed, fits, strict=True):
        frames.store(record, bone, frame, own)
    record.prism = records.encoded(prism)


def _in_new_frames(
    record: CondyleJoint, configuration: Sequence[float], bones: Sequence[PlacedBone], placed: Sequence[Floats]
) -> tuple[float, ...] | None:
    """The numbers of the same pose between other frames; None if a bone has lost its old frame."""
    try:
        fixed, mobile = (bone.framing.inverse @ frame for bone, frame in zip(bones, placed, strict=True))
    except CondyleError:
        return None
    old = matrices(
        np.multiply(configuration, np.repeat([1, bones[0].framing.scale], 3)), turning=records.turning(record)
    )
    return tuple(configurations_of(np.linalg.inv(fixed) @ old @ mobile, turning=records.turning(record)))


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
    earlier = None
    with suppress(CondyleError):
        earlier = bone.framing.rigid
    far = far_patches(record, bone.role) or _femoral_head(record, bone, depsgraph)
    patches = joints.patches_of(record, bone, depsgraph)
    bearing = Bone(bone.mesh, patches, np.eye(4), segments.others_of(record, bone, depsgraph)).bearing
    return Anatomy(bearing, patches, far, frame, earlier)


def _femoral_head(record: CondyleJoint, bone: PlacedBone, depsgraph: Any) -> dict[str, Mesh]:
    """For the femur of a knee, its patch at the hip, if it has one."""
    for other in records.in_scene(bpy.context.scene) if (record.kind, bone.role) == ("knee", "proximal") else ():
        with suppress(CondyleError):
            if other.kind == "hip" and other.distal.identity == record.proximal.identity:
                return joints.patches_of(other, frames.placed(other, "distal", depsgraph), depsgraph)
    return {}


def far_patches(record: CondyleJoint, role: str, *, sure: bool = False) -> dict[str, Mesh]:
    """The patches at the bone's other end, if exactly one joint has them all, and with `sure` knows their names."""
    depsgraph, other_role, found = meshes.current_depsgraph(), records.other_role(role), []
    for other in records.in_scene(bpy.context.scene):
        if other != record and other.bone(other_role).identity == record.bone(role).identity:
            with suppress(CondyleError):
                if records.turning(other) and not (sure and other.bone(other_role).unoriented):
                    found.append(joints.patches_of(other, frames.placed(other, other_role, depsgraph), depsgraph))
    return found[0] if len(found) == 1 else {}


def _prism_for(record: CondyleJoint, bones: Sequence[PlacedBone], anatomies: Sequence[Anatomy]) -> Prism:
    """For two given frames."""
    try:
        return fit_frames(record.kind, record.side, anatomies[0], anatomies[1]).prism
    except CondyleError:
        if records.turning(record):
            raise
    fixed, mobile = (bone.placement @ np.array(each.frame) for bone, each in zip(bones, anatomies, strict=True))
    reach = _BOX * max(patch.size for patch in anatomies[1].patches.values())
    x, y, z = ((middle - reach, middle + reach) for middle in (np.linalg.inv(fixed) @ mobile)[:3, 3])
    warn("the prism is a box round the present translation; check it")
    return Prism(x, y, z)


def stored_fits(fits: Sequence[Fit], role: str) -> list[dict[str, Any]]:
    """One bone's shapes, as a stored frame holds them."""
    return [{"shape": type(each.shape).__name__.lower(), **asdict(each.shape)} for each in fits if each.role == role]
