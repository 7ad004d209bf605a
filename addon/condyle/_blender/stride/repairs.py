"""Refine Stride and Nearest Passing Pose: read the scene, work in the background, and write what was found."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..._api.strides import Refining, nearest_pose
from ..._arrays import Floats
from ..._errors import CondyleError
from ..._joints.pose import wrapped
from ..._stride.model import Cycle, Foot
from ..host import events, fields, keys, tasks
from ..joint import live, pose, records
from ..joint.properties import CondyleJoint
from . import actions, checks, strides
from .settings import CondyleStride

REFINING, SEEKING = "Refining the stride", "Seeking the nearest passing pose"


def refining(scene: Any, chosen: Sequence[CondyleJoint], workers: int | None = None) -> Refining:
    actions.writable(chosen)
    animation = strides.sample_animation(scene, chosen)
    return Refining(animation, _whole(scene, chosen, animation.cycle), workers)


def apply(scene: Any, work: Refining, refined: Cycle, *, wait: bool = False) -> checks.Check:
    """Writes the new action, and checks what Blender makes of it, with the other engine."""
    chosen = _found_again(scene, work.animation.foot)
    actions.write(scene, chosen, work.animation.foot, refined, "refined")
    return checks.start(scene, chosen, refined=work.goals, wait=wait)


def start_refining(scene: Any, workers: int | None = None) -> None:
    work, uid = refining(scene, strides.foot_records(scene), workers), scene.session_uid

    def finish(refined: Cycle) -> None:
        apply(_scene(uid), work, refined)
        events.push_undo("Refine Stride")

    tasks.stop(SEEKING)
    tasks.start(checks.PANEL, REFINING, work, finish, telling=True)


def start_seeking(scene: Any, record: CondyleJoint) -> str | None:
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
    free, frame, uid = ~strides.locks_of(record), scene.frame_current, scene.session_uid
    if not free.any() or strides.goals_of(scene, [record], np.array([frame]), None).locked.all():  # type: ignore[union-attr]
        raise CondyleError(f"{name} is locked on frame {frame}")
    if not actions.is_plain(record):
        actions.writable(strides.foot_records(scene))

    def finish(found: Floats | None) -> str:
        if found is None:
            locks = "" if free.all() else " with these locks"
            raise CondyleError(f"no pose of {name} near its seat was found to reach {threshold:g}{locks}")
        score = _put(_scene(uid), name, frame, found)
        events.push_undo("Nearest Passing Pose")
        turned = np.linalg.norm(wrapped(found[:3] - state.configuration[:3]))
        return f"{name} was turned by {turned:.1f}° on frame {frame}, and {score}"

    tasks.stop(REFINING)
    return tasks.start(
        checks.PANEL, SEEKING, partial(nearest_pose, state.joint, state.configuration, free, threshold), finish
    )


def _put(scene: Any, name: str, frame: int, configuration: Floats) -> str:
    """Keys the pose if the joint is animated. Says how it then scores."""
    record = records.named(scene, name)
    if scene.frame_current != frame:
        scene.frame_set(frame)
    if actions.is_plain(record):
        pose.set_configuration(record, configuration)
        if keys.curves_of(strides.armature_of(record)):
            pose.key_configuration(record, frame)
    else:
        chosen = strides.feet(scene)[strides.armature_of(record)]
        foot, now = strides.read(scene, chosen, np.array([frame]))
        whole = _whole(scene, chosen, now)
        whole.configurations[whole.frames == frame, chosen.index(record)] = configuration
        actions.write(scene, chosen, foot, whole, "mended")
    score = live.state_of(record).score
    return "is still not viable" if score is None else f"scores {score:.1f}"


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
