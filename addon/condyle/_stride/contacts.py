"""What an animation shows of its author's intent: whether it loops, and when each toe is planted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import ndimage

from .._arrays import Flags, Floats, Ints
from .._joints.pose import wrapped
from .model import Cycle, Foot, Goals, contact_paths

# A cycle's ends may differ by this many degrees (root mean square), or by twice a typical step.
_SAME_POSE = 2.0
# As shares of the foot's length: how near the ground a planted tip is, and how near its median position.
_LOW, _IN_PLACE = 0.08, (0.007, 0.03)
# A planted tip is slower than this share of its own top speed, or else than this share of the length a frame.
_SLOW, _STILL = 0.15, 0.002
_SHORTEST = 3
# In degrees: a pose that is this near to another repeats it.
_REPEATED = 0.5


def resolved(foot: Foot, cycle: Cycle, goals: Goals) -> Goals:
    """The goals, with the loop and the planted toes found from the cycle where not given. Planting needs a ground."""
    tips = {index: 0.0 for index in foot.tips if index not in goals.planted}
    planted, loop = _planted(foot, cycle, goals, tips), loops(cycle) if goals.loop is None else goals.loop
    return replace(
        goals,
        loop=loop and len(cycle.frames) > 3,
        planted=planted | dict(goals.planted),
        detected_loop=goals.detected_loop or goals.loop is None,
        detected_contacts=goals.detected_contacts.union(planted),
    )


def as_stated(goals: Goals) -> Goals:
    """Resolved goals without what was detected."""
    planted = {index: flags for index, flags in goals.planted.items() if index not in goals.detected_contacts}
    return replace(goals, loop=goals.loop and not goals.detected_loop, planted=planted)


def resting_pads(foot: Foot, cycle: Cycle, goals: Goals) -> dict[int, Flags]:
    """By each link whose pad has no stated frames, the (n,) frames on which it is found to rest on the ground."""
    # A pad lies about as far below its joint's centre as the next bone's origin lies from it.
    depths = {link.parent: float(np.linalg.norm(link.joint.prism.bounds.mean(axis=0))) for link in foot.links}
    return _planted(foot, cycle, goals, {index: depths[index] for index in foot.pads if index not in goals.planted})


def loops(cycle: Cycle) -> bool:
    """Whether it loops: the ends must be far nearer to each other than the poses between them are to the start."""
    angles = cycle.configurations[..., :3]
    if len(angles) <= 3:
        return False
    away = np.sqrt((wrapped(angles - angles[0]) ** 2).mean(axis=(1, 2)))
    step = np.median(np.sqrt((wrapped(np.diff(angles, axis=0)) ** 2).mean(axis=(1, 2))))
    return bool(away[-1] <= max(_SAME_POSE, 2 * step) and away.max() > max(2 * away[-1], _SAME_POSE))


def is_all_of(part: Cycle, outside: Cycle) -> bool:
    """Whether the frames `outside` a part of an animation only hold its end poses, or repeat it.

    If they do more, the part is no loop, however alike its ends are.
    """
    first, last, angles = part.frames[0], part.frames[-1], part.configurations[..., :3]
    since = (outside.frames - first).astype(int)
    periods = [period for period in (int(last - first), int(last - first) + 1) if period]
    rows = [np.clip(since, 0, len(angles) - 1), *(since % period for period in periods)]
    apart = np.abs(wrapped(outside.configurations[..., :3] - angles[np.array(rows)])).max(axis=(2, 3))
    # Where a loop that is not quite closed starts again, it may show either of its ends.
    if last > first:
        apart[1] = np.where(since % periods[0], apart[1], np.minimum(apart[0], apart[1]))
    return all(apart[:, side].max(axis=1, initial=0).min() <= _REPEATED for side in (since < 0, since > 0))


def runs(flags: Flags) -> list[Ints]:
    """The indices of each stretch of set flags."""
    rows = np.flatnonzero(flags)
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []


def over_ground(foot: Foot, cycle: Cycle, goals: Goals) -> dict[int, Floats]:
    """The paths of the tips and pads as seen from the ground, which may move."""
    drift = np.outer(cycle.frames - cycle.frames[0], goals.ground_motion)
    return {index: path - drift for index, path in contact_paths(foot, cycle).items()}


def _planted(foot: Foot, cycle: Cycle, goals: Goals, depths: Mapping[int, float]) -> dict[int, Flags]:
    """For the links of `depths`, which says how far below each one's point its sole is."""
    if goals.ground is None or len(cycle.frames) < _SHORTEST:
        return {}
    found, paths = {}, over_ground(foot, cycle, goals)
    for index, depth in depths.items():
        rough, ground = paths[index], goals.ground + depth
        path = ndimage.gaussian_filter1d(rough, goals.smoothing / 6, axis=0, mode="nearest")
        speed = np.linalg.norm(np.gradient(path, axis=0), axis=1)
        slow = speed <= max(_SLOW * speed.max(), _STILL * foot.length)
        resting = np.pad(slow & (path[:, 2] <= ground + _LOW * foot.length), 1, mode="edge")
        found[index] = np.zeros(len(path), dtype=bool)
        for run in runs((resting | ndimage.binary_closing(resting, np.ones(3)))[1:-1]):
            # Smoothing hides noise, but lifts the tip early before an abrupt take-off.
            near = run[_in_place(path[run] / foot.length) | _in_place(rough[run] / foot.length)]
            if len(near) >= _SHORTEST:
                found[index][near[0] : near[-1] + 1] = True
    return found


def _in_place(path: Floats) -> Flags:
    """Leaves out frames on which the tip is already lifting, unless it is as unsteady throughout."""
    away = np.linalg.norm(path - np.median(path, axis=0), axis=1)
    return away <= np.clip(3 * np.median(away), *_IN_PLACE)
