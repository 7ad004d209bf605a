"""Compiled engines for the live score and Best Translation, made in the background once a joint is being posed.

Until one has arrived and agreed with BVHTree, and wherever bones collide, BVHTree does the work.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..._api.guidance import live_engines
from ..._arrays import Floats
from ..._engines.protocol import Inspection
from ..._explore.analysis.diagnostics import RIM_TOLERANCE
from ..._joints.joint import Joint
from ..host import file_state, tasks
from .properties import CondyleJoint

_PREPARING = "Preparing the compiled engine"
# The poses that BVHTree scores before a compiled engine is worth making, and the seconds for which a joint must rest.
_POSES, _REST = 12, 1.0


@dataclass(eq=False)
class _Use:
    """`check` is a pose that BVHTree scored, and what it found."""

    joint: Joint
    poses: int = 0
    asked: bool = False
    seating: bool = False
    engine: Any = None
    check: tuple[Floats, Inspection] | None = None


@dataclass
class _Uses(file_state.Part):
    by_joint: file_state.ByObject[_Use] = field(default_factory=file_state.ByObject)


def inspect(record: CondyleJoint, joint: Joint, fallback: Any, configuration: Floats) -> Inspection:
    use = _use_of(record, joint)
    if use.engine and (found := use.engine.inspect(configuration)):
        return found
    found = fallback.inspect(configuration)
    if use.check is None or found.scores.viable[0]:
        use.check = configuration, found
    _count(use, 1)
    return found


def for_best_translation(record: CondyleJoint, joint: Joint) -> Any:
    """The compiled engine if it is ready. Otherwise None, and it is asked for."""
    if not (use := _use_of(record, joint)).seating:
        use.seating, use.asked = True, False
    _count(use, _POSES)
    return use.engine


def prepare() -> float | None:
    """Make the engines that are wanted. It is a timer, and without a window it makes them at once."""
    if bpy.app.is_job_running("RENDER") or tasks.is_running(_PREPARING):
        return _REST
    wanted = [use for use in _Uses.current().by_joint.values() if use.poses >= _POSES and use.check and not use.asked]
    for use in wanted:
        use.asked = True

    def finish(engines: list[Any]) -> None:
        for use, engine in zip(wanted, engines, strict=True):
            use.engine = engine if use.check and _agrees(engine, *use.check) else None

    if wanted:
        work = partial(live_engines, [use.joint for use in wanted], [use.seating for use in wanted])
        tasks.start(_PREPARING, _PREPARING, work, finish)
    return None


def _use_of(record: CondyleJoint, joint: Joint) -> _Use:
    uses, uid = _Uses.current().by_joint, record.id_data.session_uid
    if uid not in uses or uses[uid].joint.fingerprint != joint.fingerprint:
        uses[uid] = _Use(joint)
    return uses[uid]


def _count(use: _Use, poses: int) -> None:
    use.poses += poses
    if use.poses >= _POSES and not use.asked and not bpy.app.background:
        file_state.start_timer(prepare, _REST)


def _agrees(engine: Any, configuration: Floats, expected: Inspection) -> bool:
    if (found := engine.inspect(configuration)) is None:
        return bool(expected.verdicts.collides[0])
    return bool(np.allclose(found.scores.raw, expected.scores.raw, rtol=0, atol=RIM_TOLERANCE, equal_nan=True))
