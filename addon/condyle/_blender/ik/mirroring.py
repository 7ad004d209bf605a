"""The other foot: a mirrored copy of a foot's bones and joints on Condyle's own rig, which plays its motion later."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._api.strides import SampledAnimation
from ..._arrays import Floats, Ints, unit
from ..._errors import CondyleError
from ..._files.frame_ranges import among, ranges_of
from ..._geometry.mesh import Mesh
from ..._joints.conventions import medial_sign
from ..._joints.joint import Joint
from ..._joints.pose import wrapped
from ..._joints.similarity import mirrored
from ..._stride.model import ROOT, Cycle, Foot, carried, placements
from ..host import fields, meshes, modes
from ..joint import armatures, importing, records, ui
from ..joint.properties import ROLES, CondyleJoint
from ..stride import strides
from ..stride.settings import CondyleStrideJoint
from . import ik_motion, ik_rigs

_PLANES = [
    ("beside", "Beside the Foot", "An upright plane along the walk, on the foot's medial side", 0),
    ("x", "X = 0", "The world's YZ plane, for an animal that stands on it and faces along Y", 1),
    ("y", "Y = 0", "The world's XZ plane, for an animal that stands on it and faces along X", 2),
]
# A bone's own coordinates are mirrored by this, which rounds nothing.
_FLIP = np.diag([1.0, -1, 1, 1])
# As shares of the foot's length: a foot that gets less far stays on the spot, and bones that part less are one piece.
_ON_THE_SPOT, _RIGID = 0.05, 1e-3
# In degrees: a cycle ends in its first pose if no joint, nor the metatarsus, is further from it.
_SAME_POSE = 2.0


class CONDYLE_OT_mirror_foot(ui.JointOperator):
    """Add the other foot: a mirrored copy with its own joints and rig, which walks half a cycle later"""

    bl_idname, bl_label = "condyle.mirror_foot", "Mirror Foot"
    offset = fields.number("Offset", "The share of a cycle by which it follows", default=0.5, min=0, max=1)
    plane = fields.choice("Mirror", "The plane to mirror in", items=_PLANES)
    gap = fields.number("Gap", "Beside the foot: the room between the two, in lengths of the foot", default=0.1)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> str:
        modes.leave_edit_mode()
        added, delay = mirror(context.scene, strides.foot_records(context.scene), self.offset, self.plane, self.gap)
        return f"Added the {added[0].side} foot, {delay} frames behind. It does not follow later edits of this one"


def mirror(
    scene: Any, chosen: Sequence[CondyleJoint], offset: float, plane: str, gap: float
) -> tuple[list[CondyleJoint], int]:
    """Give the new joints, and the whole number of frames by which they follow."""
    animation = strides.sample_animation(scene, chosen)
    foot, cycle = animation.foot, animation.cycle
    delay, rows, roots = _delayed(animation, offset)
    first = cycle.roots[0]
    held = np.linalg.inv(first[0]) @ first
    for index, at in enumerate(foot.roots):
        points = foot.links[at].joint.proximal.mesh.vertices[::50, None]
        apart = carried(cycle.roots[:, index], points) - carried(cycle.roots[:, 0] @ held[index], points)
        if np.abs(apart).max() > _RIGID * foot.length:
            raise CondyleError(
                f"the proximal bones of {foot.names[0]} and {foot.names[at]} move apart, and the mirrored foot's rig "
                "would hold them together; mirror this rig with Blender's own tools"
            )
    reflection = _reflection(animation, plane, gap)
    source = strides.armature_of(chosen[0])
    name = _other_name(source.name.removesuffix(" rig") if source else "Foot", foot.links[0].joint.side)
    other, names = _mirrored_joints(foot, chosen, held)
    added = importing.add_joints(scene, name, other, names, seat=False)
    _dress(foot, chosen, added)
    rig = armatures.required_controls(added[0]).rig
    # The first bone lies at the world's origin now, so this takes it to the root bone.
    to_root = np.array(rig.matrix_world @ ik_rigs.root_of(rig).bone.matrix_local)
    rig.matrix_world, rig.show_in_front = Matrix.Identity(4), bool(source and source.show_in_front)
    order = [added.index(record) for record in armatures.joints_of(rig)]
    poses = (cycle.configurations[rows] * (1, 1, 1, -1, -1, -1))[:, order]
    action = source and source.animation_data and source.animation_data.action
    placed = [Matrix(each.tolist()) for each in reflection @ roots @ _FLIP @ to_root]
    ik_motion.key_action(rig, _other_name(action.name, chosen[0].side) if action else name, cycle.frames, poses, placed)
    for old, new in zip(chosen, added, strict=True):
        _copy_goals(old, new, cycle.frames, rows)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return added, delay


def _delayed(animation: SampledAnimation, offset: float) -> tuple[int, Ints, Floats]:
    """The delay in frames; then for each frame, the row of the cycle to show and the first bone's placement.

    A foot that shows an earlier moment is moved on by as far as the animal has come since.
    """
    cycle, period = animation.cycle, len(animation.cycle.frames) - 1
    roots, delay = cycle.roots[:, 0], round(offset * period) % max(period, 1)
    if not delay:
        return 0, np.arange(period + 1), roots
    turn = np.degrees(np.arccos(np.clip((np.vdot(roots[0, :3, :3], roots[-1, :3, :3]) - 1) / 2, -1, 1)))
    apart = np.abs(wrapped(cycle.configurations[-1, :, :3] - cycle.configurations[0, :, :3])).max()
    if max(turn, apart) > _SAME_POSE:
        raise CondyleError(
            f"frame {cycle.frames[-1]:g} is {max(turn, apart):.0f}° from the pose of frame {cycle.frames[0]:g}, so "
            "these frames are no cycle along a straight line; choose the frames of one stride, or set Offset to 0"
        )
    laps, rows = np.divmod(np.arange(period + 1) - delay, period)
    moved = roots[rows]
    moved[:, :3, 3] += np.outer(laps + delay / period, _travel(cycle))
    return delay, rows, moved


def _travel(cycle: Cycle) -> Floats:
    return cycle.roots[-1, 0, :3, 3] - cycle.roots[0, 0, :3, 3]


def _reflection(animation: SampledAnimation, plane: str, gap: float) -> Floats:
    """The 4×4 that mirrors the world."""
    foot, cycle = animation.foot, animation.cycle
    normal, place = np.eye(3)[int(plane == "y")], 0.0
    if plane == "beside":
        proximal, distal = placements(foot, cycle)
        signs = [medial_sign(link.joint.kind, link.joint.side) for link in foot.links]
        medial = sum(signs[at] * proximal[:, at, :3, :3] @ foot.links[at].fixed[:3, 2] for at in foot.roots)
        normal = np.mean(medial, axis=0) / len(foot.roots) * (1, 1, 0)
        way = (_travel(cycle) - np.multiply(animation.goals.ground_motion, len(cycle.frames) - 1)) * (1, 1, 0)
        if np.linalg.norm(way) > _ON_THE_SPOT * foot.length:
            normal -= (normal @ unit(way)) * unit(way)
        if np.linalg.norm(normal) < 0.3:
            raise CondyleError("the foot's medial side does not face sideways, with Z up; choose X = 0 or Y = 0")
        normal = unit(normal)
        parts = [(link.body, distal[:, at]) for at, link in enumerate(foot.links)]
        parts += [(foot.links[at].joint.proximal.mesh, proximal[:, at]) for at in foot.roots]
        reach = max(
            (mesh.vertices @ (normal @ each[:3, :3])).max() + normal @ each[:3, 3]
            for mesh, placed in parts
            for each in placed
        )
        place = reach + gap * foot.length / 2
    return np.r_[np.c_[np.eye(3) - 2 * np.outer(normal, normal), 2 * place * normal], [[0, 0, 0, 1]]]


def _mirrored_joints(foot: Foot, chosen: Sequence[CondyleJoint], held: Floats) -> tuple[list[Joint], dict[Mesh, str]]:
    """The joints, and a name for each bone. `held` places each chain's first bone in the first chain's."""
    made: dict[tuple[Any, str], tuple[Mesh, Floats]] = {}
    other, names = [], {}
    for index, (link, record) in enumerate(zip(foot.links, chosen, strict=True)):
        joint = link.joint
        start = held[foot.roots.index(index)] if link.parent == ROOT and index else np.eye(4)
        for role, bone, matrix in zip(ROLES, (joint.proximal, joint.distal), (_FLIP @ start, _FLIP), strict=True):
            if (identity := record.bone(role).identity) not in made:
                made[identity] = bone.mesh.transformed(matrix), matrix
                names[made[identity][0]] = _other_name(identity[1] or identity[0].name, joint.side)
        new = mirrored(joint, made[record.proximal.identity], made[record.distal.identity])
        other.append(replace(new, name=_other_name(joint.name, joint.side)))
    return other, names


def _other_name(name: str, side: str) -> str:
    """The name of the mirror image of something on this side, as Blender's own tools pair names."""
    flipped = bpy.utils.flip_name(name)
    return flipped if flipped != name else f"{name}.{'L' if side == 'right' else 'R'}"


def _dress(foot: Foot, chosen: Sequence[CondyleJoint], added: Sequence[CondyleJoint]) -> None:
    """Give the new bones the old ones' material, attached meshes and tips."""
    depsgraph = meshes.current_depsgraph()
    for link, old, new in zip(foot.links, chosen, added, strict=True):
        bone, collection = new.distal.object, new.id_data.users_collection[0]
        for role in ROLES:
            _paint(new.bone(role).object, old.bone(role).object)
        sources = [obj for obj, mesh, _ in strides.attachments(old, chosen, depsgraph) if len(mesh.faces)]
        for source, mesh in zip(sources, link.attached, strict=True):
            obj = meshes.create_object(collection, _other_name(source.name, old.side), mesh.transformed(_FLIP))
            obj.parent = bone
            _paint(obj, source)
        if link.tip is not None:
            tip: Any = bpy.data.objects.new(f"{records.name_of(new)} tip", None)
            tip.parent, tip.location, tip.empty_display_size = bone, carried(_FLIP, link.tip), 0.03 * foot.length
            collection.objects.link(tip)
            CondyleStrideJoint.of(new.id_data).tip = tip
        if "about" in old.id_data:
            new.id_data["about"] = old.id_data["about"]


def _paint(obj: Any, like: Any) -> None:
    if not obj.data.materials and like.data.materials:
        obj.data.materials.append(like.data.materials[0])
    if len(like.data.polygons) and like.data.polygons[0].use_smooth:
        obj.data.shade_smooth()


def _copy_goals(old: CondyleJoint, new: CondyleJoint, times: Floats | Ints, rows: Ints) -> None:
    before, after = CondyleStrideJoint.of(old.id_data), CondyleStrideJoint.of(new.id_data)
    after.locked = before.locked
    if before.planted.strip():
        after.planted = ranges_of(times[among(times, before.planted, "the planted frames")[rows]]) or "none"
