"""Refine Stride and Nearest Passing Pose: read the scene, work in the background, and write what was found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._api.strides import Refining, SampledAnimation, one_pose
from ..._errors import CondyleError
from ..._joints.pose import wrapped
from ..._stride.changes import Changes
from ..._stride.model import Cycle, Foot, RefinedCycle
from ..._stride.seats import units_of
from ..host import events, fields, keys, meshes, tasks
from ..joint import frames, joints, live, pose, records
from ..joint.properties import CondyleJoint
from . import checks, strides
from .settings import CondyleStride
from .writing import actions, layers, outputs
from .writing.outputs import Output

REFINING, SEEKING = "Refining the stride", "Seeking the nearest passing pose"
# In the units of `units_of`: a pose that is further than this from the animation's has not been keyed.
_UNKEYED = 0.02


def refining(
    scene: Any, chosen: Sequence[CondyleJoint], output: Output, workers: int | None = None
) -> tuple[Refining, Output]:
    """The work, and how to write it.

    It starts from the motion without any layer, so that refining again does not pile one correction on another,
    unless that would lose corrections which the range or a lock protects.
    """

    def work() -> Refining:
        animation = strides.sample_animation(scene, chosen)
        return Refining(animation, _whole(scene, chosen, animation.cycle), workers)

    output.check(chosen)
    with layers.lifted(chosen):
        afresh = work()
    if layers.layer_of(chosen) and afresh.would_lose(strides.read(scene, chosen, afresh.whole.frames)[1]):
        return work(), replace(output, adding=True)
    return afresh, output


def apply(
    scene: Any, work: Refining, refined: Cycle, output: Output, *, wait: bool = False, one_pose: bool = False
) -> checks.Check:
    """Writes the repair, and checks what Blender makes of it, with the other engine."""
    chosen = _found_again(scene, work.animation.foot)
    if one_pose:
        outputs.write(scene, chosen, refined, replace(output, adding=True), rough=work.whole, suffix="mended")
    else:
        outputs.write(scene, chosen, refined, output, rough=work.whole, goals=work.goals)
    return checks.after_repair(scene, chosen, work, refined, wait=wait)


def start_refining(scene: Any, output: Output, workers: int | None = None) -> None:
    (work, output), uid = refining(scene, strides.foot_records(scene), output, workers), scene.session_uid

    def finish(refined: Cycle) -> None:
        apply(_scene(uid), work, refined, output)
        events.push_undo("Refine Stride")

    tasks.stop(SEEKING)
    tasks.start(checks.PANEL, REFINING, work, finish, telling=True)


def start_seeking(scene: Any, record: CondyleJoint, output: Output) -> str | None:
    """For the present frame. Gives a line for the user if that is all over at once."""
    state, name, threshold = (
        live.state_of(record),
        records.name_of(record),
        fields.from_float32(CondyleStride.of(scene).threshold),
    )
    if state.joint.max_raw is None:
        raise CondyleError(f"{name} has no current calibration, so it cannot be held to {threshold:g}; sweep it first")
    if state.score is not None and state.score >= threshold and not state.outside_prism:
        return f"{name} passes already, with {state.score:.1f}"
    chosen, frame = strides.feet(scene)[strides.armature_of(record)], scene.frame_current
    free, index, uid = ~strides.locks_of(record), chosen.index(record), scene.session_uid
    if strides.goals_of(scene, [record], np.array([frame]), None).locked.all():  # type: ignore[union-attr]
        raise CondyleError(f"{name} is locked on frame {frame}")
    animation, keyed = _to_mend(scene, chosen, record, output)
    work = Refining(one_pose(animation, frame, index), animation.cycle, workers=1)
    row = int(frame - animation.cycle.frames[0])

    def finish(refined: RefinedCycle) -> str:
        scene, found = _scene(uid), refined.configurations[row]
        again = _found_again(scene, animation.foot)
        score = joints.engine_of(again[index]).score(found[[index]]).raw[0] * 100 / state.joint.max_raw
        if refined.needs_sliding[row, index]:
            raise CondyleError(f"{name} needs to slide on frame {frame}, but its bone is connected and can only turn")
        if not (score >= threshold and state.joint.prism.contains(found[index, 3:])):
            locks = "" if free.all() else " with these locks"
            raise CondyleError(f"no pose of {name} near its seat was found to reach {threshold:g}{locks}")
        changes = Changes(animation.foot, animation.cycle, refined)
        if keyed:
            apply(scene, work, refined, output, one_pose=True)
        for each in np.flatnonzero(changes.changed[row] | (np.arange(len(again)) == index)) if not keyed else ():
            pose.set_configuration(again[each], found[each])
        events.push_undo("Nearest Passing Pose")
        turned = np.linalg.norm(changes.amounts[row, index, :3])
        line = f"{name} was turned by {turned:.1f}° on frame {frame}, and scores {score:.1f}"
        return f"{line}. {changes.headline}" if changes.changed.sum() > 1 else line

    tasks.stop(REFINING)
    return tasks.start(checks.PANEL, SEEKING, work, finish)


def _to_mend(
    scene: Any, chosen: Sequence[CondyleJoint], record: CondyleJoint, output: Output
) -> tuple[SampledAnimation, bool]:
    """The animation round the present frame, and True; or the pose alone and False, if no keys give that pose."""
    depsgraph, foot, frame = meshes.current_depsgraph(), strides.read_foot(chosen), scene.frame_current
    roots = [frames.placed(chosen[root], "proximal", depsgraph).placement for root in foot.roots]
    poses = np.array([[pose.configuration_of(each, depsgraph) for each in chosen]])
    cycle, plain, keyed = Cycle(np.array([frame]), np.array([roots]), poses), actions.is_plain(record), False
    if not plain or keys.curves_of(strides.armature_of(record)):
        output.check(chosen)
        first, last = strides.frame_range(scene)
        times = np.arange(min(first, scene.frame_start, frame), max(last, scene.frame_end, frame) + 1)
        played, index = strides.read(scene, chosen, times)[1], chosen.index(record)
        apart = played.configurations[frame - times[0], index] - poses[0, index]
        keyed = (np.abs(np.r_[wrapped(apart[:3]), apart[3:]]) <= _UNKEYED * units_of(foot.links[index].joint)).all()
        if not (keyed or plain):
            raise CondyleError(f"the pose of {records.name_of(record)} on frame {frame} is not keyed; key it first")
        cycle = played if keyed else cycle
    goals = strides.goals_of(scene, chosen, cycle.frames, None if CondyleStride.of(scene).loop != "open" else False)
    if not keyed:
        goals = replace(goals, locked=goals.locked | np.array([not actions.is_plain(r) for r in chosen])[:, None])
    halves = (cycle.configurations[:-1] + cycle.configurations[1:]) / 2
    return SampledAnimation(foot, cycle, halves, goals), bool(keyed)


def _whole(scene: Any, chosen: Sequence[CondyleJoint], cycle: Cycle) -> Cycle:
    """Over the scene's range too: new keys would bend the curves beside them, and constraints are turned off."""
    first, last = min(scene.frame_start, cycle.frames[0]), max(scene.frame_end, cycle.frames[-1])
    return cycle if last - first < len(cycle.frames) else strides.read(scene, chosen, np.arange(first, last + 1))[1]


def _found_again(scene: Any, foot: Foot) -> list[CondyleJoint]:
    chosen = [records.named(scene, name) for name in foot.names]
    for old, new in zip(foot.links, strides.read_foot(chosen).links, strict=True):
        if old.joint.fingerprint != new.joint.fingerprint:
            raise CondyleError(f"the joint {old.joint.name!r} changed meanwhile, so nothing was written; refine again")
    return chosen


def _scene(uid: int) -> Any:
    if bpy.context.scene.session_uid != uid:  # type: ignore[union-attr]
        raise CondyleError("the window shows another scene now, so nothing was written")
    return bpy.context.scene
