"""Guidance for the pose that is being looked at. A task works it out once the pose has come to rest."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..._api.guidance import Guide, guide
from ..._joints.conventions import FOLDED_KINDS
from ..._stride.seats import Seats
from ..host import fields, file_state, tasks
from .display import CondyleDisplay
from .live import JointState
from .properties import CondyleJoint

PANEL, GUIDING = "guidance", "Finding what passes"
# Seconds for which a pose must rest before a process is started for it.
_REST = 0.4
_KEPT = 256


class _Question(NamedTuple):
    """All that a guide depends on. The first three decide the joint's seats."""

    fingerprint: str
    max_raw: float
    threshold: float
    free: tuple[bool, ...]
    pose: tuple[float, ...]


@dataclass
class _Guides(file_state.Part):
    """The guides that are known, and the one that was last asked for. One that is None was asked of a task."""

    known: dict[_Question, Guide | None] = field(default_factory=dict)
    seats: dict[tuple[Any, ...], Seats | None] = field(default_factory=dict)
    wanted: tuple[_Question, JointState] | None = None


def threshold_of(scene: Any) -> float:
    """The least score that passes. It is a setting of the Stride panel, which this layer cannot import."""
    return fields.from_float32(scene.condyle_stride.threshold)


def fails(scene: Any, state: JointState) -> bool:
    """Whether the pose is known not to pass."""
    low = state.score is not None and state.score < threshold_of(scene)
    return state.inspection is not None and (low or state.outside_prism or not state.viable)


def is_offered(scene: Any, state: JointState) -> bool:
    return CondyleDisplay.of(scene).guidance and state.joint.max_raw is not None


def shown(scene: Any, record: CondyleJoint, state: JointState) -> Guide | None:
    """For drawing: the guide for exactly this pose. If that is not known, it is worked out soon."""
    if not is_offered(scene, state) or state.inspection is None:
        return None
    guides, joint = _Guides.current(), state.joint
    free = tuple(not each for each in record.id_data.condyle_stride.locked)
    question = _Question(joint.fingerprint, joint.max_raw or 0, threshold_of(scene), free, tuple(state.configuration))
    if question not in guides.known and (guides.wanted is None or guides.wanted[0] != question):
        guides.wanted = question, state
        file_state.stop_timer(_ask)
        file_state.start_timer(_ask, _REST)
    return guides.known.get(question)


def range_text(found: Guide | None, axis: int, state: JointState) -> str:
    """The range that passes along one of the six values, in a few words. It is rounded inward."""
    if found is None:
        return "…"
    # An ankle's or a knee's slider runs from 0 to 360.
    turns = found.pose[0] // 360 * 360 * (axis == 0 and state.joint.kind in FOLDED_KINDS)
    digits = 0 if axis < 3 else max(2 - math.floor(math.log10(np.abs(state.joint.prism.bounds).max() or 1)), 0) + 1
    low, high = (found.ranges[axis] - turns) * 10**digits
    low, high = np.array([np.ceil(low - 1e-6), np.floor(high + 1e-6)]) / 10**digits
    if low <= high:
        return f"passes from {low:z.{digits}f} to {high:z.{digits}f}"
    if found.nearest is None:
        return "no other value passes"
    return f"none alone; the ghost has {found.nearest[axis] - turns:z.{digits or 1}f}"


def _ask() -> float | None:
    """The timer. A task that runs is left to finish, since the first one may be compiling the engine."""
    guides, manager = _Guides.current(), bpy.data.window_managers[0]
    playing = any(window.screen.is_animation_playing for window in manager.windows)
    if playing or bpy.app.is_job_running("RENDER") or tasks.is_running(GUIDING):
        return _REST
    if guides.wanted is not None:
        (question, state), guides.wanted = guides.wanted, None
        if len(guides.known) >= _KEPT:
            guides.known.clear()
            guides.seats.clear()
        # So a task that fails is not started again and again.
        guides.known[question] = None

        def finish(found: Guide) -> None:
            guides.known[question], guides.seats[question[:3]] = found, found.seats

        seats = guides.seats.get(question[:3])
        work = partial(guide, state.joint, state.configuration, np.array(question.free), question.threshold, seats)
        tasks.start(PANEL, GUIDING, work, finish)
    return None
