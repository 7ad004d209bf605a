"""A correction as a new action, on Condyle's rig or on the animator's own armature."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...._arrays import Floats
from ...._errors import CondyleError
from ...._joints.pose import matrices
from ...host import keys, saving
from ...host.curves import Channel
from ...joint import armatures, records
from ...joint.properties import CondyleJoint
from .. import strides
from .corrections import TURN_NOISE, Correction

# The start of the names of the armature's properties that hold baked scores.
SCORE = "score "
NO_SCORE = -1.0
_SOLVERS = ("IK", "SPLINE_IK")
_SCALE_NOISE = 1e-4


def writable(chosen: Sequence[CondyleJoint]) -> Any:
    """The armature, if an action on it can pose these joints."""
    armature = strides.carriers(chosen)[0].id_data
    if armature.library:
        raise CondyleError(f"the armature {armature.name!r} is linked from another file; make it local or override it")
    animation = armature.animation_data
    if animation and animation.use_tweak_mode:
        raise CondyleError("leave the NLA Editor's Tweak Mode first")
    if (
        animation
        and animation.nla_tracks
        and (animation.action_blend_type, animation.action_influence) != ("REPLACE", 1)
    ):
        raise CondyleError("the action is blended with NLA strips; refine as a layer, or bake them into one action")
    for curve in _drivers(chosen)[:1]:
        raise CondyleError(
            f"{curve.data_path} has a driver, which no action can override; refine as a layer, or bake or mute it"
        )
    return armature


def is_plain(record: CondyleJoint) -> bool:
    """Whether the joint is posed by its own channels on Condyle's rig, and by nothing else."""
    controls = armatures.controls_of(record)
    return controls is not None and not _constraints([controls.swing, controls.mobile])


def is_driven(chosen: Sequence[CondyleJoint]) -> bool:
    """Whether constraints or drivers pose the foot, so that an action would leave its controls dead."""
    return bool(_constraints(_scope(chosen)) or _drivers(chosen))


def posed_bones(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """The pose bones whose values `begin` needs, parents first."""
    return _with_ancestors(_scope(chosen) + [bone for _, reach in _constraints(_scope(chosen)) for bone in reach])


def begin(scene: Any, chosen: Sequence[CondyleJoint], correction: Correction, suffix: str) -> list[tuple[int, Channel]]:
    """Gives the armature a copy of its action, and keeps the old one. The copy turns off the foot's constraints.

    Returns the channels that the copy must change, each with the link that it serves.
    """
    armature, constraints = writable(chosen), _constraints(_scope(chosen))
    baked = {bone for _, reach in constraints for bone in reach}
    channels = [each for each in _channels(chosen, correction, baked) if each[1].changed.any()]
    places = [(each.owner, each.name, each.index) for _, each in channels]
    _fork(scene, armature, suffix, places + [(constraint, "influence", -1) for constraint, _ in constraints])
    for constraint, _ in constraints:
        keys.key(constraint, "influence", correction.times[:1], np.zeros((1, 1)), span=keys.ALL)
    return channels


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


def _fork(scene: Any, armature: Any, suffix: str, changing: list[tuple[Any, str, int]]) -> None:
    """Blender leaves a value that an action does not key as it was. So the old action gets one key for each
    that only the new one will animate, or going back to it would not bring the old motion back."""
    saving.keep_changes(armature)
    animation = armature.animation_data_create()
    keyed = {(curve.data_path, curve.array_index) for curve in keys.curves_of(armature)}
    if not animation.nla_tracks and not (animation.action and animation.action.library):
        for owner, name, index in changing:
            if (owner.path_from_id(name), max(index, 0)) not in keyed:
                owner.keyframe_insert(name, index=index, frame=scene.frame_start, group=owner.name)
    old = animation.action
    action = old.copy() if old else bpy.data.actions.new("")
    action.name = f"{(old or armature).name.partition(f' {suffix}')[0]} {suffix}"
    for each in filter(None, (old, action)):
        with suppress(AttributeError):
            each.use_fake_user = True
    keys.set_action(armature, action)
    for curve in filter(is_score, keys.curves_of(armature)):
        keys.remove_curve(action, curve)


def _with_ancestors(bones: list[Any]) -> list[Any]:
    """Parents first."""
    return list(dict.fromkeys(each for bone in bones for each in (*reversed(bone.parent_recursive), bone)))


def _scope(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """The bones that the action takes over: all of Condyle's rig, and of another only the toes. A leg stays live."""
    carriers = strides.carriers(chosen)
    above = _with_ancestors(carriers)
    if all(armatures.controls_of(record) for record in chosen):
        return above
    return [bone for bone in above if {bone, *bone.parent_recursive} & set(carriers)]


def _constraints(bones: list[Any]) -> list[tuple[Any, list[Any]]]:
    """Those that move any of these bones, each with all that it moves. IK does so from farther down the chain."""
    found, own = [], set(bones)
    for bone in bones[0].id_data.pose.bones:
        for each in bone.constraints:
            reach = [bone]
            if each.type in _SOLVERS:
                # Without Use Tail, a chain starts at the bone's parent.
                length = each.chain_count + (not getattr(each, "use_tail", True)) if each.chain_count else None
                reach = [bone, *bone.parent_recursive][:length]
            if each.enabled and not own.isdisjoint(reach) and not _is_off(each):
                found.append((each, reach))
    return found


def _is_off(constraint: Any) -> bool:
    """Whether its influence is 0 on every frame."""
    if constraint.influence:
        return False
    animation, path = constraint.id_data.animation_data, constraint.path_from_id("influence")
    if animation and animation.drivers.find(path):
        return False
    keyed = [curve for curve in keys.curves_of(constraint.id_data) if curve.data_path == path]
    keyed = keyed or [curve for curve in keys.all_curves(constraint.id_data) if curve.data_path == path]
    return not any(point.co.y for curve in keyed for point in curve.keyframe_points)


def _drivers(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """Those that would overrule the action's keys."""
    scope = _scope(chosen)
    paths = [bone.path_from_id() + name for bone in scope for name in (".location", ".rotation")]
    paths += [constraint.path_from_id("influence") for constraint, _ in _constraints(scope)]
    animation = scope[0].id_data.animation_data
    return [c for c in (animation.drivers if animation else ()) if not c.mute and c.data_path.startswith(tuple(paths))]


def _channels(chosen: Sequence[CondyleJoint], correction: Correction, baked: set[Any]) -> list[tuple[int, Channel]]:
    """Every channel that may change, with the values that put the meshes in place without any constraint."""
    carriers, swings = strides.carriers(chosen), {}
    for index, record in enumerate(chosen):
        if (controls := armatures.controls_of(record)) and records.turning(record):
            swings[controls.swing] = index
    moves: list[Floats] = []
    for index, above in enumerate(each.parent for each in correction.foot.links):
        step = correction.steps[:, index]
        moves.append(step if above < 0 else moves[above] @ step)
    found, posed, links = [], {}, {}  # type: ignore[var-annotated]
    for bone in posed_bones(chosen):
        played = correction.bones[bone.name]
        links[bone] = carriers.index(bone) if bone in carriers else links.get(bone.parent, -1)
        posed[bone] = played["matrix"] if links[bone] < 0 else moves[links[bone]] @ played["matrix"]
        parent, link = posed.get(bone.parent), swings.get(bone, links[bone])
        if bone in swings:
            anew = bool({bone, carriers[link]} & baked)
            bases = _swung(correction, link, None if anew else played["matrix_basis"])
            posed[bone] = _converted(bone, bases, parent, invert=False)
        elif bone in carriers or bone in baked:
            bases = _converted(bone, posed[bone], parent, invert=True)
        else:
            continue
        found += [(link, each) for each in channels_of(bone, bases, played, correction, chained=bone in baked)]
    return found


def _swung(correction: Correction, link: int, played: Floats | None) -> Floats:
    """A swing bone's (n, 4, 4) local transforms: those played and the change of flexion, or else the flexion alone."""
    flexion = correction.after[:, link, 0] - (0 if played is None else correction.before[:, link, 0])
    turns = matrices(np.outer(flexion, np.eye(6)[0]), turning=True)
    return turns if played is None else played @ turns


def _converted(bone: Any, given: Floats, parent: Floats | None, *, invert: bool) -> Floats:
    """From a bone's (n, 4, 4) local transforms to its matrices in the armature, or with `invert` the other way."""
    found = []
    for row, matrix in enumerate(given):
        above = {}
        if parent is not None:
            above = {
                "parent_matrix": Matrix(parent[row].tolist()),
                "parent_matrix_local": bone.parent.bone.matrix_local,
            }
        rest = bone.bone.matrix_local
        found.append(bone.bone.convert_local_to_pose(Matrix(matrix.tolist()), rest, **above, invert=invert))
    return np.array(found)


def channels_of(
    bone: Any, bases: Floats, played: Mapping[str, Floats], correction: Correction, *, chained: bool = False
) -> list[Channel]:
    """A pose bone's channels for (n, 4, 4) local transforms. `played` is what they were, by property.

    Each rotation is the nearest to the one played, or with `chained` to the one before it.
    """
    parts, turning = [Matrix(basis.tolist()).decompose() for basis in bases], keys.rotation_of(bone)
    turns = [turn for _, turn, _ in parts]
    if chained:
        rotations = keys.rotation_values(bone, turns)
    else:
        rotations = np.concatenate(
            [keys.rotation_values(bone, [t], near) for t, near in zip(turns, played[turning], strict=True)]
        )
        # A quaternion that Blender interpolated is not of length 1.
        rotations *= np.linalg.norm(played[turning], axis=1)[:, None] if bone.rotation_mode == "QUATERNION" else 1
    wanted = [(turning, rotations, TURN_NOISE), ("scale", np.array([each[2] for each in parts]), _SCALE_NOISE)]
    if not bone.bone.use_connect:
        wanted.append(("location", bases[:, :3, 3], correction.length_noise))
    return [
        Channel(bone, name, index, played[name][:, index], values[:, index], noise)
        for name, values, noise in wanted
        for index in range(values.shape[1])
    ]
