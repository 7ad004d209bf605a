"""An inverse kinematic rig for a foot or a leg: a second armature, which the joints' own rig follows while it drives.

The armature hangs from the metatarsus target. Each joint of a toe has a bone on the centre of its condyles, which
Blender's solver turns, and on that a hidden bone where the mobile frame is. The rest pose is the foot's pose when the
rig was built, and the solver starts from it on every frame. A leg hangs from a pelvis target instead, and is solved as
one more toe, whose tip is the end of the metatarsus.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import radians
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..._errors import CondyleError
from ..._joints.pose import wrapped
from ..host import keys, meshes, modes
from ..joint import armatures, frames, pose, records
from ..joint.properties import CondyleJoint
from ..stride import strides
from . import legs

# A rig with a leg has version 2.
FIRST_VERSION, VERSION = 1, 2
# The name of our constraints, and custom properties: the armature's version, and a tip bone's toe or leg.
_CONSTRAINT, _VERSION, _TOE, _LEG = "Condyle IK", "condyle_ik", "condyle_toe", "condyle_leg"
# For a toe's first joint, then for the others: degrees from straight in fe and in abad, and the stiffness of each.
_LIMITS = (100, 20), (90, 10)
_STIFFNESS = (0.0, 0.5), (0.7, 0.9)


@dataclass(frozen=True)
class Toe:
    """`solver` is the IK constraint on the `bone` at its tip. It has no `target` once that is deleted."""

    name: str
    bone: str
    solver: Any

    @property
    def target(self) -> Any:
        return self.solver.target


@dataclass(frozen=True)
class IKRig:
    """The joints' own armature, `fk`, and the one that can drive it. Never keep one across undo."""

    fk: Any
    armature: Any

    @property
    def metatarsus(self) -> Any:
        """The target that the rig hangs from. With a leg, that is the pelvis's."""
        return self.armature.parent

    @property
    def base_name(self) -> str:
        return "pelvis" if self.legs else "metatarsus"

    @property
    def toes(self) -> list[Toe]:
        return self._solved(_TOE)

    @property
    def legs(self) -> list[Toe]:
        return self._solved(_LEG)

    def _solved(self, key: str) -> list[Toe]:
        tips = [bone for bone in self.armature.pose.bones if key in bone and _CONSTRAINT in bone.constraints]
        return [Toe(bone[key], bone.name, bone.constraints[_CONSTRAINT]) for bone in tips]

    @property
    def targets(self) -> list[Any]:
        return [each for each in (self.metatarsus, *(toe.target for toe in self.legs + self.toes)) if each is not None]

    @property
    def driving(self) -> bool:
        return any(link.enabled and link.influence for _, link in _links(self.fk))

    def drive(self, on: bool) -> None:
        """The targets show only while they move the foot."""
        links = {link.path_from_id("influence"): link for _, link in _links(self.fk)}
        # An action refined from the IK rig's motion keys the links off, which would overrule this choice.
        for curve in keys.curves_of(self.fk):
            if curve.data_path in links:
                curve.keyframe_points.clear()
        for link in links.values():
            link.enabled, link.influence = on, 1
        for target in self.targets:
            if target.name in bpy.context.view_layer.objects:  # type: ignore[union-attr]
                target.hide_set(not on)


def ik_rig_of(fk: Any) -> IKRig | None:
    armature = next((link.target for _, link in _links(fk) if link.target and link.target.users_collection), None)
    if armature is not None and armature.get(_VERSION, 0) > VERSION:
        raise CondyleError(f"the IK rig {armature.name!r} is of a newer format than this Condyle reads; update Condyle")
    return armature and IKRig(fk, armature)


def build(fk: Any) -> IKRig:
    """Rig the foot as it is posed now. Nothing moves until a target does."""
    if ik_rig_of(fk):
        raise CondyleError(f"{fk.name!r} has an IK rig already; remove that first")
    chain = armatures.joints_of(fk)
    own_legs, tips = legs.legs_of(chain), _tips(chain)
    toes = _toes([record for record in chain if not any(record in leg for leg in own_legs)])
    limbs, labels = own_legs + toes, [legs.name_of(leg, own_legs) for leg in own_legs] + list(map(_name_of, toes))
    angles = {record: pose.configuration_of(record)[:2] - pose.straight(record)[:2] for record in chain}
    posed = {bone.name: bone.matrix.copy() for bone in fk.evaluated_get(meshes.current_depsgraph()).pose.bones}
    armatures.scale_of(fk)
    lines = [_line(fk, limb, chain, posed, tips) for limb in limbs]
    modes.leave_edit_mode()
    _unlink(fk)
    longest = max(lines, key=lambda line: (line[-1] - line[0]).length)
    size = (fk.matrix_world.to_3x3() @ (longest[-1] - longest[0])).length
    base = "Pelvis target" if own_legs else "Metatarsus target"
    armature = _armature(
        fk, _target(fk, base, "CUBE", (0.08 if own_legs else 0.16) * size, fk.matrix_world @ longest[0])
    )
    armature[_VERSION] = VERSION if own_legs else FIRST_VERSION
    followed = [root_of(fk), *(armatures.required_controls(record).mobile for record in chain)]
    with modes.editing(armature) as bones:
        followers = {bone.name: _bone(bones, bone.name, posed[bone.name], bone.bone.length) for bone in followed}
        names = [_lay_out(bones, *each, posed, followers) for each in zip(limbs, labels, lines, strict=True)]
        for *_, tip in names[: len(own_legs)]:
            legs.square_up(bones[tip], fk.matrix_world)
    for limb, label, line, (*movers, tip) in zip(limbs, labels, lines, names, strict=True):
        is_leg, end = limb in own_legs, fk.matrix_world @ line[-1]
        for place, (record, name) in enumerate(zip(limb, movers, strict=True)):
            if is_leg:
                legs.limit(armature.pose.bones[name], record, float(wrapped(angles[record])[0]))
            else:
                _limit(armature.pose.bones[name], wrapped(angles[record]), later=place > 0)
        if is_leg:
            target = _target(fk, f"{label.capitalize()} target", "CUBE", 0.05 * size, end)
        else:
            target = _target(fk, f"{label} tip target", "SPHERE", (0.018 if own_legs else 0.035) * size, end)
        target.rotation_euler = (fk.matrix_world @ armature.data.bones[tip].matrix_local).to_euler()
        armature.pose.bones[tip][_LEG if is_leg else _TOE] = label
        _solve(armature.pose.bones[tip], target, len(limb) + 1)
    for bone in followed:
        armature.data.bones[bone.name].hide = True
        link = bone.constraints.new("COPY_TRANSFORMS")
        link.name, link.target, link.subtarget = _CONSTRAINT, armature, bone.name
    armature.hide_set(True)
    return IKRig(fk, armature)


def remove(ik_rig: IKRig) -> None:
    """The armature and its targets. The foot goes back to its own keys."""
    modes.leave_edit_mode()
    data, objects = ik_rig.armature.data, [ik_rig.armature, *ik_rig.targets]
    _unlink(ik_rig.fk)
    for obj in objects:
        # A target may be an object of the user's own, put in the place of ours.
        if is_ours(obj):
            bpy.data.objects.remove(obj)
    if not data.users:
        bpy.data.armatures.remove(data)


def is_ours(obj: Any) -> bool:
    """Whether the object is an IK armature or a target that `build` made."""
    return _VERSION in obj


def root_of(fk: Any) -> Any:
    """The pose bone that carries the metatarsus."""
    return armatures.required_controls(armatures.joints_of(fk)[0]).swing.parent


def _links(fk: Any) -> list[tuple[Any, Any]]:
    return [(bone, bone.constraints[_CONSTRAINT]) for bone in fk.pose.bones if _CONSTRAINT in bone.constraints]


def _unlink(fk: Any) -> None:
    for bone, link in _links(fk):
        bone.constraints.remove(link)


def _toes(chain: Sequence[CondyleJoint]) -> list[list[CondyleJoint]]:
    """From each last joint back to an MTP joint, a fork or the root. Joints above those are held as they are."""
    above: dict[CondyleJoint, Any] = {record: armatures.mover_of(record.proximal.object) for record in chain}
    parents = list(above.values())
    toes = [[record] for record in chain if record not in parents]
    for toe in toes:
        while toe[0].kind != "mtp" and above[toe[0]] in chain and parents.count(above[toe[0]]) == 1:
            toe.insert(0, above[toe[0]])
    return sorted(toes, key=_name_of)


def _tips(chain: list[CondyleJoint]) -> dict[CondyleJoint, Vector]:
    """In the world, by each toe's last joint. They are the tips that Refine Stride keeps planted."""
    tips, depsgraph = strides.read_foot(chain).tips, meshes.current_depsgraph()
    placements = {index: frames.placed(chain[index], "distal", depsgraph).placement for index in tips}
    return {chain[index]: Vector(placements[index][:3] @ np.r_[tip, 1]) for index, tip in tips.items()}


def _line(
    fk: Any,
    limb: list[CondyleJoint],
    chain: list[CondyleJoint],
    posed: dict[str, Any],
    tips: dict[CondyleJoint, Vector],
) -> list[Vector]:
    """In the armature: each joint's centre, then the tip. A leg ends amid the joints that hang from it."""

    def centre(record: CondyleJoint) -> Vector:
        # A hip turns about the femur's head, so that its translations stay as they are.
        controls = armatures.required_controls(record)
        return posed[(controls.mobile if record.kind == "hip" else controls.swing).name].translation

    below = [centre(record) for record in chain if record.proximal.object == limb[-1].distal.object]
    end = sum(below, Vector()) / len(below) if below else fk.matrix_world.inverted() @ tips[limb[-1]]
    return [*map(centre, limb), end]


def _name_of(toe: Sequence[CondyleJoint]) -> str:
    """What its joints' names begin with, such as III."""
    names = [records.name_of(record) for record in toe]
    words = zip(*(name.replace(" ", "_").split("_") for name in names), strict=False)
    return "_".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words)) or names[-1]


def _target(fk: Any, name: str, shape: str, size: float, place: Vector) -> Any:
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size, empty.location = shape, size, place
    empty.show_in_front, empty.lock_scale, empty[_VERSION] = True, (True, True, True), FIRST_VERSION
    fk.users_collection[0].objects.link(empty)
    return empty


def _armature(fk: Any, metatarsus: Any) -> Any:
    name = f"{fk.name.removesuffix(' rig')} IK"
    armature: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    armature.data.display_type, armature.show_in_front = "STICK", True
    fk.users_collection[0].objects.link(armature)
    armature.parent = metatarsus
    armature.matrix_parent_inverse = Matrix.Translation(-metatarsus.location) @ fk.matrix_world
    return armature


def _bone(bones: Any, name: str, matrix: Matrix, length: float) -> Any:
    bone = bones.new(name)
    bone.tail = (0, length, 0)
    bone.matrix = matrix
    return bone


def _lay_out(
    bones: Any,
    toe: Sequence[CondyleJoint],
    name: str,
    line: list[Any],
    posed: dict[str, Any],
    followers: dict[str, Any],
) -> list[str]:
    """`line` is each joint's centre, then the tip. Gives the names of the bones that turn, then the tip's."""
    made: list[Any] = []
    base = followers[armatures.required_controls(toe[0]).swing.parent.name]
    for record, start, end in zip(toe, line, line[1:], strict=False):
        controls = armatures.required_controls(record)
        z = posed[controls.swing.name].col[2].xyz.normalized()
        x = (end - start).cross(z).normalized()
        matrix = Matrix.Translation(start) @ Matrix((x, z.cross(x), z)).transposed().to_4x4()
        bone = _bone(bones, f"{records.name_of(record)} IK", matrix, (end - start).length)
        bone.parent, followers[controls.mobile.name].parent = made[-1] if made else base, bone
        made.append(bone)
    # A bone's tail lies in its plane of flexion, and the tip may not.
    tip = _bone(bones, f"{name} tip", made[-1].matrix, made[-1].length / 4)
    tip.translate(line[-1] - tip.tail)
    tip.parent = made[-1]
    return [bone.name for bone in (*made, tip)]


def _limit(bone: Any, angles: Any, *, later: bool) -> None:
    """`angles` are fe and abad from straight, in the rest pose. The bone flexes about Z, and does not twist."""
    (flexion, abduction), room = _LIMITS[later], np.abs(angles[0]) + 5
    flexion = max(flexion, room)
    bone.rotation_mode, bone.lock_ik_y = "XYZ", True
    bone.use_ik_limit_z = bone.use_ik_limit_x = True
    bone.ik_min_z, bone.ik_max_z = radians(-flexion - angles[0]), radians(flexion - angles[0])
    bone.ik_min_x, bone.ik_max_x = radians(-abduction), radians(abduction)
    bone.ik_stiffness_z, bone.ik_stiffness_x = _STIFFNESS[later]


def _solve(tip: Any, target: Any, count: int) -> None:
    tip.lock_ik_x = tip.lock_ik_y = tip.lock_ik_z = True
    solver = tip.constraints.new("IK")
    solver.name, solver.target, solver.chain_count, solver.use_stretch = _CONSTRAINT, target, count, False
