"""What a repair changes, on every frame and half-frame, and how the armature stood at each of those times."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...._arrays import Flags, Floats
from ...._joints.pose import matrices, wrapped
from ...._limits import MAX_FRAMES
from ...._stride.model import Cycle, Foot
from ...._stride.seats import units_of
from ...host import curves, keys
from ...joint import joints
from ...joint.properties import CondyleJoint
from .. import strides

# In the units of `units_of`: the least change that counts, and how far two cycles of one motion may differ.
_LEAST, _REPEATS = 5e-4, 0.05
# As a share of its span, how far inside the prism a new translation is put, lest rounding take it out.
_INSIDE = 2e-3
# What single precision moves an angle by, in radians, and a length, as a share of the largest coordinate.
TURN_NOISE, _LENGTH_NOISE = 1e-5, 1e-6


@dataclass(frozen=True, eq=False)
class Correction:
    """At (n,) `times`, the (n, links, 6) configurations `before` and `after` a repair.

    period: the frames after which the change repeats, if the animation is cyclic.
    mobile: (n, links, 4, 4) mobile frames before it, in the armature's coordinates.
    bones: by the name of each pose bone that leads to a joint, its (n, ...) values of each property that poses it.
    """

    foot: Foot
    times: Floats
    before: Floats
    after: Floats
    period: int | None
    mobile: Floats
    bones: dict[str, dict[str, Floats]] = field(repr=False)

    @cached_property
    def changed(self) -> Flags:
        """(n, links)"""
        return (self.after != self.before).any(axis=2)

    @cached_property
    def steps(self) -> Floats:
        """(n, links, 4, 4): what each joint's own change does to its distal bone, in the armature's coordinates."""
        found = []
        for index, link in enumerate(self.foot.links):
            old, new = (matrices(each[:, index], turning=link.joint.turning) for each in (self.before, self.after))
            found.append(self.mobile[:, index] @ np.linalg.inv(old) @ new @ np.linalg.inv(self.mobile[:, index]))
        return np.where(self.changed[..., None, None], np.stack(found, axis=1), np.eye(4))

    @cached_property
    def scale(self) -> float:
        """The armature's lengths for each of the world's."""
        return float(abs(np.cbrt(np.linalg.det(self.mobile[0, 0]))))

    @cached_property
    def length_noise(self) -> float:
        return _LENGTH_NOISE * float(np.abs(self.mobile[..., :3, 3]).max() + self.scale * self.foot.length)


class Timing(NamedTuple):
    """The (n,) frames and half-frames to write, and the length of the animation's `cycle` if it repeats."""

    times: Floats
    cycle: int | None


def timing_of(scene: Any, chosen: Sequence[CondyleJoint], refined: Cycle) -> Timing:
    """Out to the end of a whole cycle."""
    cycle, first, last = _cycle_length(scene, chosen), refined.frames[0], refined.frames[-1]
    end = first + cycle * max(math.ceil((last - first) / cycle), 1) if cycle else last
    return Timing(np.arange(2 * first, 2 * end + 1) / 2, cycle)


def correction_of(
    scene: Any,
    chosen: Sequence[CondyleJoint],
    posed: Sequence[Any],
    timing: Timing,
    refined: Cycle,
    rough: Cycle | None,
    layered: Cycle | None,
) -> Correction:
    """Plays the animation, and adds to it what `refined` differs by from `rough`, or else from what was played.

    posed: the pose bones to keep the values of.
    layered: the motion at those times under a layer whose corrections are to be kept too.
    """
    (times, cycle), first, last = timing, refined.frames[0], refined.frames[-1]
    mobile, values = [], {bone.name: {name: [] for name in _posing(bone)} for bone in posed}  # type: ignore[var-annotated]

    def note(depsgraph: Any, bones: list[Any]) -> None:
        armature = posed[0].id_data.evaluated_get(depsgraph)
        mobile.append(np.linalg.inv(np.array(armature.matrix_world)) @ [distal.world_frame for _, distal in bones])
        for bone, lists in values.items():
            for name, rows in lists.items():
                rows.append(np.array(getattr(armature.pose.bones[bone], name), dtype=float))

    foot, played = strides.read(scene, chosen, times, note)
    before, units = played.configurations, np.array([units_of(link.joint) for link in foot.links])
    change = _apart(refined.configurations, rough.configurations if rough else before[::2][: len(refined.frames)])
    change = np.pad(change * (np.abs(change) > _LEAST * units), ((0, int(times[-1] - last)), (0, 0), (0, 0)))
    worked = np.r_[strides.frame_range(scene), times[::2][change.any(axis=(1, 2))]].clip(first, last) - first
    low, high, period = int(worked.min()), int(worked.max()), None
    if cycle:
        period = cycle * max(math.ceil((high - low) / cycle), 1)
        change = _repeated(change, before[::2], units, (low, high), cycle, period)
    change = change.repeat(2, axis=0)
    kept = _apart(layered.configurations if layered else before, before)
    after = before + kept * (np.abs(kept) > 10 * _LEAST * units) + (change[:-1] + change[1:]) / 2
    for index, record in enumerate(chosen):
        _keep_inside(foot.links[index].joint.prism, before[:, index, 3:], after[:, index, 3:])
        _mend_halves(record, after[:, index], units[index], slice(None) if cycle else slice(low, high))
    bones = {bone: {name: np.array(rows) for name, rows in lists.items()} for bone, lists in values.items()}
    return Correction(foot, times, before, after, period, np.array(mobile), bones)


def _posing(bone: Any) -> tuple[str, ...]:
    return "matrix", "matrix_basis", "location", keys.rotation_of(bone), "scale"


def _apart(new: Floats, old: Floats) -> Floats:
    return np.concatenate([wrapped(new[..., :3] - old[..., :3]), new[..., 3:] - old[..., 3:]], axis=-1)


def _cycle_length(scene: Any, chosen: Sequence[CondyleJoint]) -> int | None:
    """The frames after which Cycles modifiers or NLA strips repeat the poses of the joints, if they do."""
    movers = strides.movers_of([obj for record in chosen for obj in joints.objects_of(record)])
    found = {curves.cycle_of(curve) for obj in movers for curve in keys.all_curves(obj)}
    strips = [strip for obj in movers for strip in keys.strips_of(obj) if strip.repeat > 1]
    lengths = sorted(filter(None, found | {round((s.frame_end - s.frame_start) / s.repeat) for s in strips}))
    # Some of those curves, such as a tail's, may have nothing to do with the foot.
    for length in dict.fromkeys([*lengths, math.lcm(*lengths)] if lengths else []):
        if length <= MAX_FRAMES:
            times = strides.frame_range(scene)[0] + np.linspace(0, length, 7, endpoint=False)
            foot, played = strides.read(scene, chosen, np.round(np.r_[times, times + length] * 2) / 2)
            units = np.array([units_of(link.joint) for link in foot.links])
            if (np.abs(_apart(*np.split(played.configurations, 2))) <= _REPEATS * units).all():
                return length
    return None


def _repeated(change: Floats, poses: Floats, units: Floats, worked: tuple[int, int], cycle: int, period: int) -> Floats:
    """The (frames, links, 6) change of the rows `worked`, on the other cycles too, for as long as the poses repeat."""
    (low, high), own = worked, np.arange(len(change))
    rows = low + (own - low) % period
    rows -= cycle * np.ceil((rows - high).clip(0) / cycle).astype(int)

    def differs(others: Any) -> Any:
        return (np.abs(_apart(poses, poses[others])) > _REPEATS * units).any(axis=(1, 2))

    breaks = own[differs(rows.clip(0)) & (rows >= low)]
    within = own.clip(breaks[breaks < low].max(initial=-1) + 1, breaks[breaks > high].min(initial=len(own)) - 1)
    # Where the cycles end, a pose that is held keeps its correction.
    kept = (rows[within] >= low) & ~differs(within) & ~np.isin(own, breaks[(breaks >= low) & (breaks <= high)])
    return np.where(kept[:, None, None], change[rows[within]], change)


def _keep_inside(prism: Any, before: Floats, after: Floats) -> None:
    """Moves (n, 3) new translations off the prism's faces."""
    (low, high), moved = prism.bounds, (after != before) & prism.contains(after)[:, None]
    after[moved] = after.clip(low + _INSIDE * (high - low), high - _INSIDE * (high - low))[moved]


def _mend_halves(record: CondyleJoint, poses: Floats, units: Floats, within: slice) -> None:
    """A half-frame keeps the bend of the animator's curve, unless it is viable only midway between its frames.

    poses: (n, 6), on frames and half-frames in turn. within: which half-frames may change.
    """
    halves, middles = poses[1::2][within], (poses[:-2:2] + _apart(poses[2::2], poses[:-2:2]) / 2)[within]
    rows = np.flatnonzero((np.abs(_apart(middles, halves)) > 10 * _LEAST * units).any(axis=1))
    if len(rows) and len(rows := rows[~(engine := joints.engine_of(record)).viable(halves[rows])]):
        rows = rows[engine.viable(middles[rows])]
        halves[rows] += _apart(middles[rows], halves[rows])
