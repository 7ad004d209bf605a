"""From the scene to a foot and its cycle, as Blender evaluates them: keys, constraints, IK and all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._api.strides import SampledAnimation, part_of
from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, warn
from ..._files.frame_ranges import among
from ..._joints.pose import wrapped
from ..._limits import MAX_FRAMES
from ..._stride.contacts import loops
from ..._stride.model import ROOT, Cycle, Foot, Goals, Link, carried
from ..host import fields, keys, meshes
from ..joint import frames, joints, pose, records
from ..joint.properties import CondyleJoint
from .settings import CondyleStride, CondyleStrideJoint

# In degrees: poses that differ by less are one pose.
_HELD = 1e-3


def carrier_of(obj: Any) -> Any:
    """The pose bone that an object hangs from, directly or through other objects; or None."""
    while obj is not None and obj.parent is not None:
        if obj.parent_type == "BONE" and obj.parent.pose:
            return obj.parent.pose.bones.get(obj.parent_bone)
        obj = obj.parent
    return None


def armature_of(record: CondyleJoint) -> Any:
    carrier = carrier_of(record.distal.object)
    return carrier and carrier.id_data


def feet(scene: Any) -> dict[Any, list[CondyleJoint]]:
    """By armature, its joints, toe by toe and proximal first. Joints that no armature moves are under None."""
    found: dict[Any, list[CondyleJoint]] = {}
    # An underscore sorts after capitals, which would put III_mtp before II_mtp.
    for record in sorted(records.in_scene(scene), key=lambda each: records.name_of(each).replace("_", " ")):
        found.setdefault(armature_of(record), []).append(record)
    return {armature: _in_order(members) for armature, members in found.items()}


def foot_records(scene: Any) -> list[CondyleJoint]:
    """The active joint, and all that its armature moves."""
    return feet(scene)[armature_of(records.required(scene))]


def last_of_toes(chosen: Sequence[CondyleJoint]) -> list[CondyleJoint]:
    proximal = [record.proximal.object for record in chosen]
    return [record for record in chosen if record.distal.object not in proximal]


def frame_range(scene: Any) -> tuple[int, int]:
    settings = CondyleStride.of(scene)
    first, last = (settings.start, settings.end) if settings.use_range else (scene.frame_start, scene.frame_end)
    if last < first:
        raise CondyleError(f"the range ends at frame {last}, before it starts at frame {first}")
    if last - first >= MAX_FRAMES:
        raise CondyleError(f"the range has {last - first + 1:,} frames; take at most {MAX_FRAMES:,} at a time")
    return first, last


def sample_animation(scene: Any, chosen: Sequence[CondyleJoint]) -> SampledAnimation:
    """Over the stride's range. A loop whose first pose returns just after that range gets this frame too."""
    (first, last), loop = frame_range(scene), {"closed": True, "open": False}.get(CondyleStride.of(scene).loop)
    foot, both = read(scene, chosen, np.arange(2 * first, 2 * last + 3) / 2)
    cycle = Cycle(np.arange(first, last + 2), both.roots[::2], both.configurations[::2])
    if loop is False or not _closes_late(cycle, armature_of(chosen[0])) or not (loop or loops(cycle)):
        cycle = part_of(cycle, slice(-1))
    for link in foot.links:
        if link.joint.max_raw and link.joint.calibration and link.joint.calibration.provisional:
            message = f"{link.joint.name}: its calibration is provisional, so its scores may be too high"
            warn(message)
    halves = both.configurations[1::2][: len(cycle.frames) - 1]
    return SampledAnimation(foot, cycle, halves, goals_of(scene, chosen, cycle.frames, loop))


def read(scene: Any, chosen: Sequence[CondyleJoint], times: Floats | Ints) -> tuple[Foot, Cycle]:
    foot, roots, poses = None, [], []
    with keys.keeping_frame(scene):
        for time in times:
            depsgraph = keys.go_to(scene, time)
            foot = foot or read_foot(chosen)
            bones = [frames.both(record, depsgraph) for record in chosen]
            for link, (proximal, distal) in zip(foot.links, bones, strict=True):
                if proximal.mesh is not link.joint.proximal.mesh or distal.mesh is not link.joint.distal.mesh:
                    raise CondyleError(
                        f"a bone of {link.joint.name!r} changes its shape or size at frame {time:g}; "
                        "parent each mesh to its pose bone, without an Armature modifier, and do not animate its scale"
                    )
            roots.append([bones[index][0].placement for index in foot.roots])
            poses.append([pose.configuration_of(r, depsgraph, pair) for r, pair in zip(chosen, bones, strict=True)])
    return foot or read_foot(chosen), Cycle(times, np.array(roots), np.array(poses))


def read_foot(chosen: Sequence[CondyleJoint]) -> Foot:
    depsgraph, links = meshes.current_depsgraph(), []
    own = {obj for record in chosen for obj in joints.objects_of(record)}
    for index, record in enumerate(chosen):
        try:
            joint = joints.joint_of(record, depsgraph)
        except CondyleError as error:
            raise CondyleError(f"the joint {records.name_of(record)!r} is not ready: {error}") from error
        above = (at for at, other in enumerate(chosen[:index]) if other.distal.object == record.proximal.object)
        into_bone = np.linalg.inv(frames.placed(record, "distal", depsgraph).placement)
        tip = CondyleStrideJoint.of(record.id_data).tip
        attached = (
            meshes.read(obj, depsgraph).mesh.transformed(into_bone @ meshes.world_matrix(obj, depsgraph))
            for obj in attached_to(record.distal.object, own)
        )
        links.append(
            Link(
                joint,
                next(above, ROOT),
                tuple(mesh for mesh in attached if len(mesh.faces)),
                tip and carried(into_bone, meshes.world_matrix(tip, depsgraph)[:3, 3]),
            )
        )
    return Foot(tuple(links))


def goals_of(scene: Any, chosen: Sequence[CondyleJoint], times: Floats | Ints, loop: bool | None) -> Goals:
    settings, ends = CondyleStride.of(scene), last_of_toes(chosen)
    planted = {
        index: among(times, text, f"the planted frames of {records.name_of(record)}")
        for index, record in enumerate(chosen)
        if (text := CondyleStrideJoint.of(record.id_data).planted.strip()) and record in ends
    }
    held = among(times, settings.locked_frames, "the locked frames")
    return Goals(
        threshold=fields.from_float32(settings.threshold),
        ground=settings.ground if settings.use_ground else None,
        ground_motion=(settings.ground_motion[0], settings.ground_motion[1], 0.0),
        loop=loop,
        planted=planted,
        locked=held[:, None, None] | np.array([locks_of(record) for record in chosen]),
        smoothing=settings.smoothing,
    )


def locks_of(record: CondyleJoint) -> Flags:
    return np.array(CondyleStrideJoint.of(record.id_data).locked[:], dtype=bool)


def _closes_late(cycle: Cycle, armature: Any) -> bool:
    """Animators play a cycle from 1 to 60 and key its first pose again on 61."""
    first, last, after = cycle.configurations[[0, -2, -1], :, :3]
    if np.abs(wrapped(after - last)).max() < _HELD:
        return False
    action = armature and armature.animation_data and armature.animation_data.action
    nearer = np.linalg.norm(wrapped(after - first)) < np.linalg.norm(wrapped(last - first))
    return bool(nearer or (action and action.frame_range[1] == cycle.frames[-1]))


def attached_to(bone: Any, own: set[Any]) -> list[Any]:
    """The meshes that hang from this one, or from its pose bone, and are not among the joints' `own`."""
    waiting = [obj for obj in bone.children if obj not in own]
    if bone.parent and bone.parent_type == "BONE":
        beside = (o for o in bone.parent.children if o.parent_type == "BONE" and o.parent_bone == bone.parent_bone)
        waiting += [obj for obj in beside if obj not in own]
    for obj in waiting:
        waiting += [child for child in obj.children if child not in own]
    return [obj for obj in waiting if obj.type == "MESH" and obj.users_scene and not obj.hide_viewport]


def _in_order(members: list[CondyleJoint]) -> list[CondyleJoint]:
    distal = [record.distal.object for record in members]
    waiting, ordered = [r for r in members if r.proximal.object is None or r.proximal.object not in distal], []
    while waiting:
        ordered.append(record := waiting.pop(0))
        below = [r for r in members if r.proximal.object == record.distal.object and r not in ordered + waiting]
        waiting[:0] = below
    return ordered + [record for record in members if record not in ordered]
