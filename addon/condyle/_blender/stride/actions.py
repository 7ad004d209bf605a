"""From a cycle to a new action, on Condyle's rig or on the animator's own armature."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._stride.model import Cycle, Foot, placements, unwrapped
from ..host import keys
from ..joint import armatures, frames, pose, records
from ..joint.properties import CondyleJoint
from . import strides

# The start of the names of the armature's properties that hold baked scores.
SCORE = "score "
NO_SCORE = -1.0
_SOLVERS = ("IK", "SPLINE_IK")


def writable(chosen: Sequence[CondyleJoint]) -> Any:
    """The armature, if an action on it can pose these joints."""
    armature, carriers = strides.armature_of(chosen[0]), _carriers(chosen)
    if armature is None:
        raise CondyleError("an action needs an armature: press Build Rig, or parent each mesh to a pose bone of yours")
    if armature.library:
        raise CondyleError(f"the armature {armature.name!r} is linked from another file; make it local or override it")
    for record, bone in zip(chosen, carriers, strict=True):
        if bone == strides.carrier_of(*record.proximal.identity) or carriers.count(bone) > 1:
            raise CondyleError(f"the distal mesh of {records.name_of(record)!r} needs a pose bone of its own")
        if bone.bone.use_connect:
            raise CondyleError(f"a joint must be able to slide: disconnect the bone {bone.name!r} (Alt P in Edit Mode)")
    animation = armature.animation_data
    if animation and animation.use_tweak_mode:
        raise CondyleError("leave the NLA Editor's Tweak Mode first")
    paths = [bone.path_from_id() + name for bone in _keyed(chosen) for name in (".location", ".rotation")]
    for curve in animation.drivers if animation else ():
        if not curve.mute and curve.data_path.startswith(tuple(paths)):
            raise CondyleError(f"{curve.data_path} has a driver, which no action can override; bake or mute it")
    return armature


def is_plain(record: CondyleJoint) -> bool:
    """Whether the joint is posed by its own channels on Condyle's rig, and by nothing else."""
    return armatures.controls_of(record) is not None and not _constraints(_keyed([record]))


def write(scene: Any, chosen: Sequence[CondyleJoint], foot: Foot, cycle: Cycle, suffix: str) -> Any:
    """Gives the armature a copy of its action in which the joints follow the cycle, and keeps the old one.

    What constraints did to the bones is baked, and the new action turns them off.
    """
    armature = writable(chosen)
    ours = all(armatures.controls_of(record) for record in chosen)
    above = _with_ancestors(_carriers(chosen))
    constraints = _constraints(above)
    # Condyle's rig interpolates round the condyles. Another may not, so it is keyed on half-frames too.
    cycle = unwrapped(cycle) if ours else _with_halves(scene, chosen, unwrapped(cycle))
    baked = [bone for bone in above if not ours or (constraints and bone not in _keyed(chosen))]
    bases = _bases(scene, chosen, foot, cycle, above) if baked else {}
    held = [(bone, name) for bone in baked for name in ("location", keys.rotation_of(bone))]
    held += [each[:2] for record in chosen if ours for each in pose.channels(record, np.zeros((1, 6)))]
    shifted = _shifted_swings(chosen) if ours else []
    held += [(bone, "location") for bone in shifted]
    action = _fork(scene, armature, suffix, held + [(each, "influence") for each in constraints])
    for constraint in constraints:
        keys.key(constraint, "influence", cycle.frames[:1], np.zeros((1, 1)), span=keys.ALL)
    for bone in shifted:
        keys.key(bone, "location", cycle.frames[:1], np.zeros((1, 3)), span=keys.ALL)
    for bone in baked:
        keys.key(bone, "location", cycle.frames, bases[bone][:, :3, 3])
        keys.key_turns(bone, cycle.frames, bases[bone])
    for index, record in enumerate(chosen) if ours else ():
        pose.key_configurations(record, cycle.frames.astype(float), cycle.configurations[:, index])
    action.update_tag()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return action


def bake_scores(chosen: Sequence[CondyleJoint], times: Any, scores: Floats) -> None:
    """(frames, joints) scores as curves in the armature's action, or else on each joint's empty."""
    for record, values in zip(chosen, scores.T, strict=True):
        owner = strides.armature_of(record) or record.id_data
        # A property's name holds 63 bytes.
        name = (SCORE + records.name_of(record)).encode()[:63].decode(errors="ignore")
        owner[name] = NO_SCORE
        path = f'["{bpy.utils.escape_identifier(name)}"]'
        keys.key(owner, path, times, np.nan_to_num(values, nan=NO_SCORE)[:, None], span=keys.ALL, group="Scores")
        owner.update_tag()
        owner.animation_data.action.update_tag()


def is_score(curve: Any) -> bool:
    return bool(curve.data_path.startswith(f'["{SCORE}'))


def _fork(scene: Any, armature: Any, suffix: str, changing: list[tuple[Any, str]]) -> Any:
    """Blender leaves a value that an action does not key as it was. So the old action gets one key for each
    that only the new one will animate, or going back to it would not bring the old motion back."""
    animation = armature.animation_data_create()
    keyed = {(curve.data_path, curve.array_index) for curve in keys.curves_of(armature)}
    if not animation.nla_tracks and not (animation.action and animation.action.library):
        for owner, name in changing:
            for index in range(np.size(getattr(owner, name))):
                if (owner.path_from_id(name), index) not in keyed:
                    channel = -1 if name == "influence" else index
                    owner.keyframe_insert(name, index=channel, frame=scene.frame_start, group=owner.name)
    old = animation.action
    action = old.copy() if old else bpy.data.actions.new("")
    action.name = f"{(old or armature).name.partition(f' {suffix}')[0]} {suffix}"
    for each in filter(None, (old, action)):
        with suppress(AttributeError):
            each.use_fake_user = True
    keys.set_action(armature, action)
    for curve in filter(is_score, keys.curves_of(armature)):
        keys.remove_curve(action, curve)
    return action


def _carriers(chosen: Sequence[CondyleJoint]) -> list[Any]:
    return [strides.carrier_of(*record.distal.identity) for record in chosen]


def _keyed(chosen: Sequence[CondyleJoint]) -> list[Any]:
    return _carriers(chosen) + [controls.swing for record in chosen if (controls := armatures.controls_of(record))]


def _shifted_swings(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """Swing bones that were unlocked and moved. The mobile bones take that motion over."""
    swings = [armatures.required_controls(record).swing for record in chosen]
    keyed = {curve.data_path for curve in keys.curves_of(swings[0].id_data)}
    return [bone for bone in swings if any(bone.location) or bone.path_from_id("location") in keyed]


def _with_ancestors(bones: list[Any]) -> list[Any]:
    """Parents first."""
    return list(dict.fromkeys(each for bone in bones for each in (*reversed(bone.parent_recursive), bone)))


def _constraints(bones: list[Any]) -> list[Any]:
    """Those that move any of these bones. IK does so from farther down the chain."""
    found = []
    for bone in bones[0].id_data.pose.bones:
        for each in bone.constraints:
            reach = bone.parent_recursive[: each.chain_count - 1 or 0] if each.type in _SOLVERS else []
            if each.type in _SOLVERS and not each.chain_count:
                reach = bone.parent_recursive
            if each.enabled and any(moved in bones for moved in (bone, *reach)):
                found.append(each)
    return found


def _with_halves(scene: Any, chosen: Sequence[CondyleJoint], cycle: Cycle) -> Cycle:
    times = np.arange(2 * cycle.frames[0], 2 * cycle.frames[-1] + 1) / 2
    poses = cycle.configurations.repeat(2, axis=0)
    return Cycle(times, strides.read(scene, chosen, times)[1].roots, (poses[:-1] + poses[1:]) / 2)


def _bases(scene: Any, chosen: Sequence[CondyleJoint], foot: Foot, cycle: Cycle, bones: list[Any]) -> dict[Any, Floats]:
    """For each bone, (n, 4, 4) local transforms that put the meshes in place without any constraint."""
    found: dict[Any, list[Any]] = {bone: [] for bone in bones}
    with keys.keeping_frame(scene):
        for time, wanted in zip(cycle.frames, placements(foot, cycle)[1], strict=True):
            posed = dict(_posed(chosen, wanted, bones, keys.go_to(scene, time)))
            for bone, matrix in posed.items():
                parent = bone.parent
                above = parent and {"parent_matrix": posed[parent], "parent_matrix_local": parent.bone.matrix_local}
                found[bone].append(
                    bone.bone.convert_local_to_pose(matrix, bone.bone.matrix_local, **above or {}, invert=True)
                )
    return {bone: np.array(matrices) for bone, matrices in found.items()}


def _posed(
    chosen: Sequence[CondyleJoint], wanted: Floats, bones: list[Any], depsgraph: Any
) -> Iterator[tuple[Any, Any]]:
    """Each bone's matrix in the armature. One that carries no mesh follows its parent's change."""
    armature = bones[0].id_data.evaluated_get(depsgraph)
    world, changes = np.array(armature.matrix_world, dtype=float), {}
    for record, bone, placement in zip(chosen, _carriers(chosen), wanted, strict=True):
        now = frames.placed(record, "distal", depsgraph).placement
        changes[bone] = np.linalg.inv(world) @ placement @ np.linalg.inv(now) @ world
    for bone in bones:
        change = changes.setdefault(bone, changes.get(bone.parent, np.eye(4)))
        yield bone, Matrix((change @ np.array(armature.pose.bones[bone.name].matrix)).tolist())
