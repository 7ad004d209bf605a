"""The gap map that a joint shows: that of its present pose, or that of a motion which was mapped."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...._explore.analysis.gaps import GapMap, GapMapper
from ...host import file_state, tasks
from .. import joints
from ..live import JointState
from ..properties import CondyleJoint

PANEL = "gaps"


@dataclass(eq=False)
class _Live:
    """A mapper belongs to one engine, whose rays it knows by their order."""

    engine: Any
    mapper: GapMapper | None = None
    last: tuple[Any, GapMap] | None = None


@dataclass
class _Maps(file_state.Part):
    """By joint. A motion's map comes with the fingerprint of the joint that it was made for."""

    live: file_state.ByObject[_Live] = field(default_factory=file_state.ByObject)
    motions: file_state.ByObject[tuple[str, GapMap]] = field(default_factory=file_state.ByObject)


def of_pose(record: CondyleJoint, state: JointState) -> GapMap | None:
    """None if the pose is not viable, and while the patches are being sampled in the background."""
    engine, kept, key = joints.ready_engine(record), _Maps.current().live, record.id_data.session_uid
    if engine is None or state.inspection is None:
        return None
    if key not in kept or kept[key].engine is not engine:
        kept[key] = _Live(engine)
        label = f"Sampling the patches of {state.joint.name}"
        tasks.start(PANEL, label, partial(GapMapper, state.joint), partial(setattr, kept[key], "mapper"))
    live = kept[key]
    if live.mapper is None or not state.viable:
        return None
    if live.last is None or live.last[0] is not state.inspection:
        live.last = state.inspection, live.mapper.map_of([(state.configuration, state.inspection.rays)])
    return live.last[1]


def of_motion(record: CondyleJoint, state: JointState) -> GapMap | None:
    """None until a motion has been mapped, and once the joint has changed."""
    fingerprint, found = _Maps.current().motions.get(record.id_data.session_uid, (None, None))
    return found if found and fingerprint == state.joint.fingerprint else None


def keep_motion(session_uid: int, fingerprint: str, found: GapMap) -> None:
    _Maps.current().motions[session_uid] = fingerprint, found


def shown(record: CondyleJoint, state: JointState, choice: str) -> GapMap | None:
    """`choice` is the display's `gaps`."""
    return None if choice == "off" else (of_pose if choice == "pose" else of_motion)(record, state)
