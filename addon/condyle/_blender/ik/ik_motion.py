"""Motion into the IK rig from tracks, and out of it into the joints' own rig."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ..._arrays import Floats, Ints
from ..._errors import CondyleError, warn
from ..._files.motion.point_tracks import PointTrack
from ..._files.tables.layout import key_of
from ..host import keys, meshes
from ..joint import armatures, pose
from . import ik_rigs
from .ik_rigs import IKRig

_SAME_SIZE = 1e-3
_Y_UP = Matrix(((1, 0, 0), (0, 0, -1), (0, 1, 0)))


def follow_tracks(
    scene: Any, ik_rig: IKRig, tracks: Mapping[str, PointTrack], *, scale: float, y_up: bool, relative: bool
) -> list[str]:
    """Key the targets that have a track, in place of their old keys, and give their names.

    With `relative`, each track is shifted to start where its target is now.
    """
    matched = _matched(ik_rig, tracks)
    frames = np.concatenate([track.frames for _, track in matched.values()])
    if (reach := np.abs(frames).max()) > keys.LAST_FRAME:
        raise CondyleError(f"Blender's frames end at {keys.LAST_FRAME:,}, and these tracks reach {reach:,}")
    meshes.current_depsgraph()
    axes = _Y_UP if y_up else Matrix.Identity(3)
    now = {name: target.matrix_world.copy() for name, (target, _) in matched.items()}
    for name, (target, track) in matched.items():
        places = scale * track.places @ np.array(axes).T
        armatures.free(target)
        places += relative * (np.array(now[name].translation) - places[0])
        keys.key(target, "location", track.frames, places, span=keys.ALL)
        if track.turns is not None:
            turns = [axes @ Euler(row).to_matrix() @ axes.transposed() for row in np.radians(track.turns)]
            start = turns[0].transposed() @ now[name].to_3x3() if relative else Matrix.Identity(3)
            keys.key_turns(target, track.frames, [turn @ start for turn in turns], span=keys.ALL)
        target.animation_data.action.update_tag()
        if track.missing:
            warn(f"{name} has no place in {track.missing} of the frames; its target moves straight across them")
    ik_rig.drive(True)
    scene.frame_start, scene.frame_end = max(int(frames.min()), 0), max(int(frames.max()), 0)
    scene.frame_set(int(frames.min()))
    return list(matched)


def transfer(scene: Any, ik_rig: IKRig, frames: Ints, name: str) -> Any:
    """Key all six degrees of freedom of every joint, and the metatarsus, in a new action that then moves the foot."""
    chain, root, driving = armatures.joints_of(ik_rig.fk), ik_rigs.root_of(ik_rig.fk), ik_rig.driving
    configurations, roots, misses = [], [], defaultdict(list)
    with keys.keeping_frame(scene):
        ik_rig.drive(True)
        try:
            for frame in frames:
                depsgraph = keys.go_to(scene, frame)
                roots.append(ik_rig.fk.evaluated_get(depsgraph).pose.bones[root.name].matrix.copy())
                if abs(roots[-1].determinant() - 1) > _SAME_SIZE:
                    raise CondyleError("the foot or its IK rig was scaled; undo that, or build the IK rig again")
                configurations.append([pose.configuration_of(record, depsgraph) for record in chain])
                for toe in _out_of_reach(ik_rig, depsgraph):
                    misses[toe].append(frame)
        finally:
            ik_rig.drive(driving)
        ik_rig.drive(False)
        action = key_action(ik_rig.fk, name, frames, np.array(configurations), roots)
    for toe, missed in misses.items():
        warn(f"{toe} does not reach its target in {len(missed)} of the frames, the first being {missed[0]}")
    return action


def key_action(fk: Any, name: str, frames: Ints | Floats, configurations: Floats, roots: list[Matrix]) -> Any:
    """A new action from (n, joints, 6) configurations, in the order of `joints_of`, and the root bone's matrices."""
    animation, root = fk.animation_data_create(), ik_rigs.root_of(fk)
    if animation.action:
        animation.action.use_fake_user = True
    animation.action = action = bpy.data.actions.new(name)
    action.use_fake_user = True
    bases = [root.bone.matrix_local.inverted() @ matrix for matrix in roots]
    keys.key(root, "location", frames, np.array([basis.translation for basis in bases]))
    keys.key_turns(root, frames, [basis.to_3x3() for basis in bases], span=keys.ALL)
    for record, values in zip(armatures.joints_of(fk), configurations.transpose(1, 0, 2), strict=True):
        pose.key_configurations(record, np.asarray(frames, dtype=float), values)
    return action


def _matched(ik_rig: IKRig, tracks: Mapping[str, PointTrack]) -> dict[str, tuple[Any, PointTrack]]:
    targets = {ik_rig.base_name: ik_rig.metatarsus, **{toe.name: toe.target for toe in ik_rig.legs + ik_rig.toes}}
    known = {
        key_of(alias): name
        for name, target in targets.items()
        for alias in (name, f"{name} tip", f"toe {name}", f"digit {name}", target and target.name)
        if target is not None
    }
    matched: dict[str, tuple[Any, PointTrack]] = {}
    for label, track in tracks.items():
        name = known.get(key_of(label))
        if name in matched:
            raise CondyleError(f"two tracks are for {name}; keep one")
        if name is not None and len(track.frames):
            matched[name] = targets[name], track
    unused = [label for label, track in tracks.items() if not any(track is each for _, each in matched.values())]
    wanted = f"{', '.join(targets)} (as in {list(targets)[-1]}_x)"
    if not matched:
        raise CondyleError(f"none of the tracks {', '.join(unused)} has places for a target; the targets are {wanted}")
    if unused:
        warn(f"these tracks are empty or name no target, and were left out: {', '.join(unused)}")
    return matched


def _out_of_reach(ik_rig: IKRig, depsgraph: Any) -> list[str]:
    """The toes and legs that follow a target, and end farther from it than a hundredth of their length."""
    armature, missed = ik_rig.armature.evaluated_get(depsgraph), []
    for toe in (legs := ik_rig.legs) + ik_rig.toes:
        if toe.target is not None and toe.solver.influence == 1:
            tip = armature.pose.bones[toe.bone]
            solved = tip.parent_recursive[: toe.solver.chain_count - 1]
            length = sum((armature.matrix_world.to_3x3() @ bone.vector).length for bone in solved)
            goal = toe.target.evaluated_get(depsgraph).matrix_world.translation
            if (armature.matrix_world @ tip.tail - goal).length > 0.01 * length:
                missed.append(f"the {toe.name}" if toe in legs else f"toe {toe.name}")
    return missed
