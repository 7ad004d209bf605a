"""Each joint's score in its present pose. Nothing is worked out until it is asked for, or twice."""

import contextlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bpy

from ..._arrays import Floats
from ..._engines.protocol import Inspection
from ..._errors import CondyleError
from ..._joints.joint import Joint
from ..host import events, file_state, meshes
from . import frames, joints, pose, quick_engines, records
from .frames import PlacedBone
from .properties import ROLES, CondyleJoint

# Seconds for which a changed joint must rest before its engine is remade, so that dragging a value stays smooth.
_REST = 0.25
# For each joint; about 4 MB.
_RAYS_KEPT = 64_000
_SETTINGS = (
    *("version", "kind", "side", "unit", "one_patch"),
    *("rays_from", "rays", "viability", "formula", "prism", "tissue", "rigging"),
)


@dataclass(frozen=True, eq=False)
class JointState:
    """A joint as it is now. `inspection` is None only while `shown` waits for the engine."""

    joint: Joint
    bones: tuple[PlacedBone, PlacedBone]
    configuration: Floats
    inspection: Inspection | None

    @property
    def viable(self) -> bool:
        return bool(self.inspection and self.inspection.scores.viable[0])

    @property
    def raw(self) -> float | None:
        return float(self.inspection.scores.raw[0]) if self.inspection and self.viable else None

    @property
    def score(self) -> float | None:
        """None if the pose is not viable or the joint has no current calibration."""
        return None if self.raw is None or self.joint.max_raw is None else 100 * self.raw / self.joint.max_raw

    @cached_property
    def outside_prism(self) -> bool:
        return not self.joint.prism.contains(self.configuration[3:])

    @property
    def calibration(self) -> str:
        """One of "none", "stale", "provisional" and "current"."""
        if self.joint.calibration is None:
            return "none"
        if self.joint.max_raw is None:
            return "stale"
        return "provisional" if self.joint.calibration.provisional else "current"


@dataclass(eq=False)
class _Last:
    key: tuple[Any, ...] = ()
    state: JointState | None = None
    problem: str | None = None
    engine: Any = None
    # What that engine found, by configuration, so that frames that are scrubbed over again cost little.
    seen: dict[bytes, Inspection] = field(default_factory=dict)
    # The joint that no engine could be made for, and why.
    unfit: tuple[Joint, str] | None = None


@dataclass
class _Live(file_state.Part):
    """What was last found for each joint, and the joints that wait for an engine."""

    last: file_state.ByObject[_Last] = field(default_factory=file_state.ByObject)
    waiting: set[int] = field(default_factory=set)


def state_of(record: CondyleJoint, depsgraph: Any = None) -> JointState:
    """Makes the engine if need be, which takes a second or so. Raises CondyleError that says what is missing."""
    return _state(record, depsgraph or meshes.current_depsgraph(), wait=True)


def shown(record: CondyleJoint, depsgraph: Any = None) -> JointState:
    """For drawing: it never waits for an engine, but has one made soon and the viewport drawn again."""
    return _state(record, depsgraph or meshes.current_depsgraph(), wait=bpy.app.background)


def _state(record: CondyleJoint, depsgraph: Any, *, wait: bool) -> JointState:
    last = _Live.current().last.setdefault(record.id_data.session_uid, _Last())
    key = file_state.changes().count, depsgraph.as_pointer(), _signature(record)
    unscored = last.state is not None and last.state.inspection is None
    if key != last.key or (unscored and (wait or joints.ready_engine(record))):
        try:
            last.state, last.problem = _work_out(record, depsgraph, last, wait), None
        except CondyleError as error:
            last.state, last.problem = None, str(error)
        last.key = key
    if last.state is None:
        raise CondyleError(last.problem)
    return last.state


def _signature(record: CondyleJoint) -> tuple[Any, ...]:
    """Blender tells no handler when a script sets one of these."""
    slots = [record.bone(role) for role in ROLES]
    pointers = [obj and obj.session_uid for s in slots for obj in (s.object, s.medial, s.lateral, s.patch)]
    pointers += [other.object and other.object.session_uid for slot in slots for other in slot.others]
    settings = [getattr(record, name) for name in _SETTINGS]
    return (
        *settings,
        record.calibration,
        record.id_data.name,
        *pointers,
        *((slot.frame, slot.group, slot.unoriented) for slot in slots),
    )


def _work_out(record: CondyleJoint, depsgraph: Any, last: _Last, wait: bool) -> JointState:
    bones = frames.both(record, depsgraph)
    joint = joints.joint_of(record, depsgraph, bones)
    if last.unfit and last.unfit[0] is joint:
        raise CondyleError(last.unfit[1])
    configuration, engine = pose.configuration_of(record, depsgraph, bones), joints.ready_engine(record)
    if engine is None and not wait:
        if all(obj.mode == "OBJECT" for obj in joints.objects_of(record)):
            _make_engine_soon(record, changed=last.state is None or last.state.joint is not joint)
        return JointState(joint, bones, configuration, None)
    if engine is None:
        try:
            engine = joints.engine_of(record, depsgraph)
        except CondyleError as error:
            last.unfit = joint, str(error)
            raise
    return JointState(joint, bones, configuration, _inspection(last, record, joint, engine, configuration))


def _inspection(last: _Last, record: CondyleJoint, joint: Joint, engine: Any, configuration: Floats) -> Inspection:
    if last.engine is not engine:
        last.engine, last.seen = engine, {}
    key = configuration.tobytes()
    last.seen[key] = inspection = last.seen.pop(key, None) or quick_engines.inspect(
        record, joint, engine, configuration
    )
    if len(last.seen) > max(_RAYS_KEPT // len(inspection.rays.lengths), 1):
        del last.seen[next(iter(last.seen))]
    return inspection


def _make_engine_soon(record: CondyleJoint, *, changed: bool) -> None:
    _Live.current().waiting.add(record.id_data.session_uid)
    if changed:
        file_state.stop_timer(_make_engine)
    file_state.start_timer(_make_engine, _REST)


def _make_engine() -> float | None:
    """One joint a call, so that the window answers in between."""
    if bpy.app.is_job_running("RENDER"):
        return _REST
    waiting = _Live.current().waiting
    if record := records.by_uid(waiting.pop() if waiting else None):
        # The panel shows it: it is kept as the joint's problem.
        with contextlib.suppress(CondyleError):
            state_of(record)
    events.redraw()
    return 0.01 if waiting else None
