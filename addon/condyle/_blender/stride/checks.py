"""The last check of the scene's stride, scored with BVHTree, and whether the scene has changed since."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..._errors import CondyleError
from ..._joints.pose import wrapped
from ..._stride.audit import Audit, audit, score_link
from ..._stride.model import Goals
from ..._stride.seats import units_of
from ..host import events, keys, meshes
from ..joint import joints, live, records
from . import actions, strides

# In the units of `units_of`: a pose that is further than this from the checked one has been changed.
_MOVED = 0.02


@dataclass(eq=False)
class Check:
    """`audit` is None until every joint is scored, and stays so if `problem` says why it could not be."""

    scene: int
    digest: int
    refined: bool
    progress: float = 0
    audit: Audit | None = None
    problem: str | None = None
    steps: Iterator[None] | None = None
    # Whether it was out of date when last asked, and the number of edits by then.
    stale: bool = False
    edits: int = -1


_checks: list[Check] = []
_edits = 0


def last(scene: Any) -> Check | None:
    return _checks[0] if _checks and _checks[0].scene == scene.session_uid else None


def start(scene: Any, chosen: list[records.Record], *, refined: Goals | None = None) -> Check:
    """Reads the animation at once, and scores it bit by bit. After a refinement, its loop and contacts count too."""
    take = strides.read_take(scene, chosen)
    goals = refined if refined and _fits(refined, len(take.cycle.frames)) else take.goals
    check = Check(scene.session_uid, _digest(scene), refined is not None)
    check.steps = _score(check, take, goals)
    _checks[:] = [check]
    if bpy.app.background:
        finish(check)
    events.start(_step)
    return check


def finish(check: Check) -> Audit:
    steps, check.steps = check.steps or (), None
    for _ in steps:
        pass
    if check.audit is None:
        raise CondyleError(check.problem or "the check did not finish; press Check Stride")
    return check.audit


def current(scene: Any) -> Audit:
    """Of the active joint's foot as it is now, checked again if need be."""
    check, chosen = last(scene), strides.foot_records(scene)
    if check is None or not (check.steps or check.audit) or is_stale(scene, check):
        check = start(scene, chosen)
    if finish(check).foot.names != [records.name_of(record) for record in chosen]:
        check = start(scene, chosen)
    return finish(check)


def is_stale(scene: Any, check: Check) -> bool:
    """Cheap while nothing is edited, as in playback."""
    if check.audit and (check.edits != _edits or check.stale or bpy.app.background):
        check.edits, check.stale = _edits, check.digest != _digest(scene) or not _matches(scene, check.audit)
    return check.stale


def _fits(goals: Goals, count: int) -> bool:
    return all(len(flags) == count for flags in goals.planted.values())


def _score(check: Check, take: strides.Take, goals: Goals) -> Iterator[None]:
    scored = []
    for index, link in enumerate(take.foot.links):
        record = records.named(bpy.context.scene, link.joint.name)
        if joints.joint_of(record).fingerprint != link.joint.fingerprint:
            raise CondyleError(f"the joint {link.joint.name!r} changed while it was being checked")
        engine = joints.engine_of(record)
        yield
        scores, halves = score_link(engine, poses=take.cycle.configurations[:, index], halves=take.halves[:, index])
        # The engine may be older than the calibration.
        scored.append((replace(scores, max_raw=link.joint.max_raw), halves))
        check.progress = (index + 1) / len(take.foot.links)
        yield
    check.audit = audit(take.foot, take.cycle, goals, scored)


def _step() -> float | None:
    for check in _checks:
        try:
            if check.steps is not None and next(check.steps, False) is None:
                return 0.01
        except CondyleError as error:
            check.problem = str(error)
        finally:
            events.redraw()
        check.steps = None
    return None


def _matches(scene: Any, checked: Audit) -> bool:
    """Shows edits that are in no action, such as to a patch or a constraint."""
    found = {records.name_of(record): record for record in records.in_scene(scene)}
    rows = np.flatnonzero(checked.cycle.frames == scene.frame_current_final)
    for index, link in enumerate(checked.foot.links):
        try:
            state = live.shown(found[link.joint.name])
        except (KeyError, CondyleError):
            return False
        if (state.joint.fingerprint, state.joint.max_raw) != (link.joint.fingerprint, link.joint.max_raw):
            return False
        apart = state.configuration - checked.cycle.configurations[rows, index]
        if (np.abs(np.c_[wrapped(apart[:, :3]), apart[:, 3:]]) > _MOVED * units_of(link.joint)).any():
            return False
    return True


def _digest(scene: Any) -> int:
    """Of every key in the scene, and of the settings that a check depends on."""
    settings = scene.condyle_stride
    names = "threshold", "use_range", "start", "end", "loop", "use_ground", "ground"
    parts = [scene.frame_start, scene.frame_end, *settings.ground_motion, *(getattr(settings, name) for name in names)]
    parts += [record.id_data.condyle_stride.planted for record in records.in_scene(scene)]
    for obj in scene.objects:
        for curve in keys.curves_of(obj) if obj.type != "CAMERA" else ():
            if not actions.is_score(curve):
                points = curve.keyframe_points
                parts += [
                    curve.mute,
                    len(curve.modifiers),
                    meshes.array_of(points, "interpolation", np.int32).tobytes(),
                ]
                parts += [
                    meshes.array_of(points, k, np.float32, 2).tobytes() for k in ("co", "handle_left", "handle_right")
                ]
    return hash(tuple(parts))


def _note_edit(*_: Any) -> None:
    global _edits
    _edits += 1


def forget(*_: Any) -> None:
    _checks.clear()
    events.stop(_step)


HANDLERS = {"depsgraph_update_post": _note_edit, "undo_post": _note_edit, "redo_post": _note_edit, "load_pre": forget}


unregister = forget
