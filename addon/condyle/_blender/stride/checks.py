"""The last check of the scene's stride, and whether the scene has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..._api import strides as work
from ..._errors import CondyleError
from ..._joints.pose import wrapped
from ..._stride.audit import Audit
from ..._stride.changes import Changes
from ..._stride.contacts import as_stated
from ..._stride.model import Cycle, RefinedCycle
from ..._stride.seats import units_of
from ..host import file_state, tasks
from ..joint import joints, live, records
from ..joint.properties import CondyleJoint
from . import strides
from .digests import digest_of

PANEL, CHECKING = "stride", "Checking every frame"
# In the units of `units_of`: a pose that is further than this from the checked one has been changed.
_MOVED = 0.02


@dataclass(eq=False)
class Check:
    """A check of one foot. `audit` is None until every joint is scored.

    sampled: the digest of the poses that were checked. digest: that of what gave those poses, which is cheaper.
    stale, edits: whether it was out of date when last asked, and the number of edits by then.
    changes: after a repair, how the poses that were checked differ from those before it; else None.
    drawn: the heat strip's cells, and the box that they were laid out in.
    """

    scene: int
    sampled: bytes
    digest: int
    refined: bool = False
    audit: Audit | None = None
    changes: Changes | None = None
    stale: bool = False
    edits: int = -1
    drawn: tuple[Any, Any] = (None, None)


@dataclass
class _Checks(file_state.Part):
    last: Check | None = None


def last(scene: Any) -> Check | None:
    check = _Checks.current().last
    return check if check and check.scene == scene.session_uid else None


def restore(check: Check) -> None:
    _Checks.current().last = check


def start(scene: Any, chosen: Sequence[CondyleJoint], *, wait: bool = False) -> Check:
    """Reads the animation at once, and scores it in the background."""
    return _start(scene, chosen, strides.sample_animation(scene, chosen), wait=wait or bpy.app.background)


def after_repair(
    scene: Any, chosen: Sequence[CondyleJoint], repair: work.Refining, refined: Cycle, *, wait: bool = False
) -> Check:
    """As `start`, once `refined` was written. It also finds what changed, and judges what the repair detected."""
    animation = strides.sample_animation(scene, chosen)
    frames, sampled = animation.cycle.frames, animation.digest
    before = max(repair.whole, repair.animation.cycle, key=lambda cycle: len(cycle.frames))
    shared = np.intersect1d(before.frames, frames)
    changes = Changes(animation.foot, *(work.part_of(c, np.isin(c.frames, shared)) for c in (before, animation.cycle)))
    whole_stride = bool(np.all(repair.goals.only))
    if whole_stride and np.array_equal(frames, repair.animation.cycle.frames):
        animation = replace(animation, goals=repair.goals if changes.joints else as_stated(repair.goals))
    stuck = np.zeros(animation.cycle.configurations.shape[:2], dtype=bool)
    if isinstance(refined, RefinedCycle):
        stuck[np.isin(frames, refined.frames)] = refined.needs_sliding[np.isin(refined.frames, frames)]
    check = _start(scene, chosen, replace(animation, needs_sliding=stuck), wait=wait or bpy.app.background)
    check.sampled, check.refined, check.changes = sampled, whole_stride, changes
    return check


def current(scene: Any, chosen: Sequence[CondyleJoint] | None = None) -> Audit:
    """Of a foot as it is now; by default the active joint's. Its poses are read again, so no edit can be missed."""
    check, chosen = last(scene), chosen or strides.foot_records(scene)
    animation = strides.sample_animation(scene, chosen)
    if check is None or check.audit is None or check.sampled != animation.digest:
        check = _start(scene, chosen, animation, wait=True)
    assert check.audit
    return check.audit


def shown(scene: Any) -> Audit:
    """As `current`, but quicker, for finding one's way in the heat strip."""
    check, names = last(scene), [records.name_of(record) for record in strides.foot_records(scene)]
    if check and check.audit and check.audit.foot.names == names and not is_stale(scene, check):
        return check.audit
    return current(scene)


def is_stale(scene: Any, check: Check) -> bool:
    """It changes no frame, so panels may ask. It is cheap while nothing is edited, as in playback."""
    edits = file_state.changes().edits
    if check.audit and (check.edits != edits or check.stale or bpy.app.background):
        try:
            chosen = [records.named(scene, name) for name in check.audit.foot.names]
            check.stale = check.digest != digest_of(scene, chosen) or not _matches(scene, chosen, check.audit)
        except CondyleError:
            check.stale = True
        check.edits = edits
    return check.stale


def _start(scene: Any, chosen: Sequence[CondyleJoint], animation: work.SampledAnimation, *, wait: bool) -> Check:
    check = Check(scene.session_uid, animation.digest, digest_of(scene, chosen))
    tasks.stop(CHECKING)
    _Checks.current().last = check
    if wait:
        check.audit = work.check(animation, [joints.engine_of(record) for record in chosen])
    else:
        tasks.start(PANEL, CHECKING, partial(work.check, animation), partial(setattr, check, "audit"), telling=True)
    return check


def _matches(scene: Any, chosen: Sequence[CondyleJoint], checked: Audit) -> bool:
    """Whether the joints, and their poses on this frame, are those that were checked."""
    rows = np.flatnonzero(checked.cycle.frames == scene.frame_current_final)
    for index, (link, state) in enumerate(zip(checked.foot.links, map(live.shown, chosen), strict=True)):
        if (state.joint.fingerprint, state.joint.max_raw) != (link.joint.fingerprint, link.joint.max_raw):
            return False
        apart = state.configuration - checked.cycle.configurations[rows, index]
        if (np.abs(np.c_[wrapped(apart[:, :3]), apart[:, 3:]]) > _MOVED * units_of(link.joint)).any():
            return False
    return True
