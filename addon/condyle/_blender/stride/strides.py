"""From the scene to a foot and its cycle, as Blender evaluates them: keys, constraints, IK and all."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._api.strides import SampledAnimation, part_of
from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, warn
from ..._files.frame_ranges import among
from ..._geometry.mesh import Mesh
from ..._joints.pose import wrapped
from ..._limits import MAX_FRAMES
from ..._stride.contacts import is_all_of, loops
from ..._stride.model import ROOT, Cycle, Foot, Goals, Link, carried
from ..host import fields, keys, meshes, skins
from ..joint import frames, joints, pose, records
from ..joint.frames import PlacedBone
from ..joint.properties import ROLES, CondyleJoint
from ..joint.tissue import segments
from .settings import CondyleStride, CondyleStrideJoint

# In degrees: poses that differ by less are one pose.
_HELD = 1e-3
# Frames beyond an own range at which the rest of the animation is looked at.
_PROBES = (0, 2, 5, 11, 23, 47)


def carrier_of(obj: Any, group: str = "") -> Any:
    """The pose bone that a mesh or its group is skinned to, or hangs from through any objects; or None."""
    if obj is not None and skins.armatures_of(obj):
        return skins.carrier_of(obj, group)
    while obj is not None and obj.parent is not None:
        if obj.parent_type == "BONE" and obj.parent.pose:
            return obj.parent.pose.bones.get(obj.parent_bone)
        obj = obj.parent
    return None


def carriers(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """The pose bone that moves each joint's distal bone. Raises CondyleError unless each has one of its own."""
    found = [carrier_of(*record.distal.identity) for record in chosen]
    if not any(found):
        raise CondyleError(
            "mending needs an armature: press Build Rig, or parent or skin each mesh to a pose bone of yours"
        )
    for record, bone in zip(chosen, found, strict=True):
        if bone is None or bone == carrier_of(*record.proximal.identity) or found.count(bone) > 1:
            raise CondyleError(f"the distal mesh of {records.name_of(record)!r} needs a pose bone of its own")
    return found


def armature_of(record: CondyleJoint) -> Any:
    if (obj := record.distal.object) is not None and (skinned := skins.armatures_of(obj)):
        return skinned[0]
    carrier = carrier_of(obj)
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
    proximal = [record.proximal.identity for record in chosen]
    return [record for record in chosen if record.distal.identity not in proximal]


def movers_of(objects: Sequence[Any]) -> list[Any]:
    """These objects, and all that move them as parents, as armatures or through constraints."""
    found = list(dict.fromkeys(filter(None, objects)))
    for obj in found:
        constraints = [each for owner in (obj, *(obj.pose.bones if obj.pose else ())) for each in owner.constraints]
        targets = [getattr(each, name, None) for each in constraints for name in ("target", "pole_target")]
        found += [each for each in {obj.parent, *skins.armatures_of(obj), *targets} if each and each not in found]
    return sorted(found, key=lambda obj: obj.session_uid)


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
    # If a script has just retimed the keys, this lets the range follow them.
    meshes.current_depsgraph()
    (first, last), loop = frame_range(scene), {"closed": True, "open": False}.get(CondyleStride.of(scene).loop)
    foot, both = read(scene, chosen, np.arange(2 * first, 2 * last + 3) / 2)
    cycle = Cycle(np.arange(first, last + 2), both.roots[::2], both.configurations[::2])
    in_loop = loop is not False and _is_a_part(scene, chosen, part_of(cycle, slice(-1)))
    loop = False if in_loop else loop
    if loop is False or not _closes_late(cycle, armature_of(chosen[0])) or not (loop or loops(cycle)):
        cycle = part_of(cycle, slice(-1))
    for link in foot.links:
        if link.joint.max_raw and link.joint.calibration and link.joint.calibration.provisional:
            message = f"{link.joint.name}: its calibration is provisional, so its scores may be too high"
            warn(message)
    halves = both.configurations[1::2][: len(cycle.frames) - 1]
    return SampledAnimation(foot, cycle, halves, goals_of(scene, chosen, cycle.frames, loop), in_loop)


def read(
    scene: Any,
    chosen: Sequence[CondyleJoint],
    times: Floats | Ints,
    note: Callable[[Any, list[tuple[PlacedBone, PlacedBone]]], None] = lambda *_: None,
) -> tuple[Foot, Cycle]:
    """`note` is called at each time, with the depsgraph and each joint's bones."""
    foot, roots, poses = None, [], []
    with keys.keeping_frame(scene):
        for time in times:
            depsgraph = keys.go_to(scene, time)
            foot = foot or read_foot(chosen)
            try:
                bones = [frames.both(record, depsgraph) for record in chosen]
            except CondyleError as error:
                raise CondyleError(f"on frame {time:g}, {error}") from error
            for record, link, (proximal, distal) in zip(chosen, foot.links, bones, strict=True):
                if deforms := proximal.deforms or distal.deforms:
                    raise CondyleError(f"on frame {time:g}, {deforms}")
                if proximal.mesh is not link.joint.proximal.mesh or distal.mesh is not link.joint.distal.mesh:
                    slot = record.bone(ROLES[proximal.mesh is link.joint.proximal.mesh])
                    raise CondyleError(
                        f"{skins.label(*slot.identity)} changes its shape or size on frame {time:g}; "
                        "a bone must not be scaled or stretched, so turn off any stretch of the rig"
                    )
                for bone, own in ((proximal, link.joint.proximal), (distal, link.joint.distal)):
                    if segments.others_of(record, bone, depsgraph) != own.others:
                        raise CondyleError(
                            f"on frame {time:g}, the bones of the {bone.role} segment of {link.joint.name} move apart; "
                            "parent them to its first bone, or exclude them under Bones"
                        )
            note(depsgraph, bones)
            roots.append([bones[index][0].placement for index in foot.roots])
            poses.append([pose.configuration_of(r, depsgraph, pair) for r, pair in zip(chosen, bones, strict=True)])
    return foot or read_foot(chosen), Cycle(times, np.array(roots), np.array(poses))


def read_foot(chosen: Sequence[CondyleJoint]) -> Foot:
    depsgraph, links = meshes.current_depsgraph(), []
    for index, record in enumerate(chosen):
        try:
            joint = joints.joint_of(record, depsgraph)
        except CondyleError as error:
            raise CondyleError(f"the joint {records.name_of(record)!r} is not ready: {error}") from error
        above = (at for at, other in enumerate(chosen[:index]) if other.distal.identity == record.proximal.identity)
        into_bone = np.linalg.inv(frames.placed(record, "distal", depsgraph).placement)
        tip = CondyleStrideJoint.of(record.id_data).tip
        attached = (mesh.transformed(into_bone @ world) for _, mesh, world in attachments(record, chosen, depsgraph))
        links.append(
            Link(
                joint,
                next(above, ROOT),
                tuple(mesh for mesh in attached if len(mesh.faces)),
                tip and carried(into_bone, meshes.world_matrix(tip, depsgraph)[:3, 3]),
                pivot=_pivot(record, depsgraph),
            )
        )
    return Foot(tuple(links))


def goals_of(scene: Any, chosen: Sequence[CondyleJoint], times: Floats | Ints, loop: bool | None) -> Goals:
    settings = CondyleStride.of(scene)
    planted = {
        index: among(times, text, f"the planted frames of {records.name_of(record)}")
        for index, record in enumerate(chosen)
        if (text := CondyleStrideJoint.of(record.id_data).planted.strip())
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
        smooth_motion=settings.smooth_motion,
    )


def locks_of(record: CondyleJoint) -> Flags:
    return np.array(CondyleStrideJoint.of(record.id_data).locked[:], dtype=bool)


def _is_a_part(scene: Any, chosen: Sequence[CondyleJoint], cycle: Cycle) -> bool:
    """Whether the scene's range has other motion before or after these frames. A few frames of each side tell."""
    sides = (cycle.frames[0] - 1, scene.frame_start, -1), (cycle.frames[-1] + 1, scene.frame_end, 1)
    times = [near + step * k for near, far, step in sides for k in _PROBES if k <= step * (far - near)]
    return bool(times) and not is_all_of(cycle, read(scene, chosen, np.array(times))[1])


def _closes_late(cycle: Cycle, armature: Any) -> bool:
    """Animators play a cycle from 1 to 60 and key its first pose again on 61."""
    first, last, after = cycle.configurations[[0, -2, -1], :, :3]
    if np.abs(wrapped(after - last)).max() < _HELD:
        return False
    action = armature and armature.animation_data and armature.animation_data.action
    nearer = np.linalg.norm(wrapped(after - first)) < np.linalg.norm(wrapped(last - first))
    return bool(nearer or (action and action.frame_range[1] == cycle.frames[-1]))


def _pivot(record: CondyleJoint, depsgraph: Any) -> Floats | None:
    """The head of a connected pose bone, which cannot slide, in the proximal bone's coordinates."""
    carrier = carrier_of(*record.distal.identity)
    if carrier is None or not carrier.bone.use_connect:
        return None
    armature = carrier.id_data.evaluated_get(depsgraph)
    head = carried(np.array(armature.matrix_world), np.array(armature.pose.bones[carrier.name].head))
    return carried(np.linalg.inv(frames.placed(record, "proximal", depsgraph).placement), head)


def attachments(record: CondyleJoint, chosen: Sequence[CondyleJoint], depsgraph: Any) -> list[tuple[Any, Mesh, Floats]]:
    """What moves with a joint's distal bone, and is no bone or patch: each object, its mesh and that mesh's matrix."""
    own, (bone, group) = {obj for each in chosen for obj in joints.objects_of(each)}, record.distal.identity
    carrier = carrier_of(bone, group)
    hanging = segments.attached_to(bone, own, carrier if skins.armatures_of(bone) else None)
    found = [(obj, meshes.read(obj, depsgraph).mesh, meshes.world_matrix(obj, depsgraph)) for obj in hanging]
    bones = [each.bone(role).identity for each in chosen for role in ROLES]
    for obj in depsgraph.scene.objects if carrier else ():
        if obj.type == "MESH" and carrier.name in obj.vertex_groups and carrier.id_data in skins.armatures_of(obj):
            groups = [name for each, name in bones if each == obj]
            if (groups and all(groups)) or (obj not in own and meshes.is_enabled(obj, depsgraph)):
                mesh = skins.carried_by(obj, carrier, groups, depsgraph)
                found.append((obj, mesh, skins.bone_world(obj, carrier.name, depsgraph)))
    return found


def _in_order(members: list[CondyleJoint]) -> list[CondyleJoint]:
    distal = [record.distal.identity for record in members]
    waiting, ordered = [r for r in members if r.proximal.object is None or r.proximal.identity not in distal], []
    while waiting:
        ordered.append(record := waiting.pop(0))
        below = [r for r in members if r.proximal.identity == record.distal.identity and r not in ordered + waiting]
        waiting[:0] = below
    return ordered + [record for record in members if record not in ordered]
