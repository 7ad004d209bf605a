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
from ..._stride.model import Goals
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
    drawn: the heat strip's cells, and the box that they were laid out in.
    """

    scene: int
    sampled: bytes
    digest: int
    refined: bool
    audit: Audit | None = None
    stale: bool = False
    edits: int = -1
    drawn: tuple[Any, Any] = (None, None)


@dataclass
class _Checks(file_state.Part):
    last: Check | None = None


def last(scene: Any) -> Check | None:
    check = _Checks.current().last
    return check if check and check.scene == scene.session_uid else None


def start(scene: Any, chosen: Sequence[CondyleJoint], *, refined: Goals | None = None, wait: bool = False) -> Check:
    """Reads the animation at once, and scores it in the background. The goals of a refinement count too."""
    return _start(scene, chosen, strides.sample_animation(scene, chosen), refined, wait=wait or bpy.app.background)


def current(scene: Any, chosen: Sequence[CondyleJoint] | None = None) -> Audit:
    """Of a foot as it is now; by default the active joint's. Its poses are read again, so no edit can be missed."""
    check, chosen = last(scene), chosen or strides.foot_records(scene)
    animation = strides.sample_animation(scene, chosen)
    if check is None or check.audit is None or check.sampled != animation.digest:
        check = _start(scene, chosen, animation, None, wait=True)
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


def _start(
    scene: Any, chosen: Sequence[CondyleJoint], animation: work.SampledAnimation, refined: Goals | None, *, wait: bool
) -> Check:
    check = Check(scene.session_uid, animation.digest, digest_of(scene, chosen), refined is not None)
    if refined and all(len(flags) == len(animation.cycle.frames) for flags in refined.planted.values()):
        animation = replace(animation, goals=refined)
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
