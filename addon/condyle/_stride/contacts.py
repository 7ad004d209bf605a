"""What an animation shows of its author's intent: whether it loops, and when each toe is planted."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .._arrays import Flags, Floats, Ints
from .._joints.pose import wrapped
from .model import Cycle, Foot, Goals, tip_paths

# A cycle's ends may differ by this many degrees (root mean square), or by twice a typical step.
_SAME_POSE = 2.0
# As shares of the foot's length: how near the ground a planted tip is, and how near its median position.
_LOW, _IN_PLACE = 0.08, (0.007, 0.03)
# A planted tip is slower than this share of its own top speed, or else than this share of the length a frame.
_SLOW, _STILL = 0.15, 0.002
_SHORTEST = 3


def resolved(foot: Foot, cycle: Cycle, goals: Goals) -> Goals:
    """The goals, with the loop and the planted toes found from the cycle where not given. Planting needs a ground."""
    planted = {} if goals.ground is None else _planted(foot, cycle, goals, goals.ground)
    loop = loops(cycle) if goals.loop is None else goals.loop
    return replace(goals, loop=loop and len(cycle.frames) > 3, planted=planted | dict(goals.planted))


def loops(cycle: Cycle) -> bool:
    """Whether it loops: the ends must be far nearer to each other than the poses between them are to the start."""
    angles = cycle.configurations[..., :3]
    if len(angles) <= 3:
        return False
    away = np.sqrt((wrapped(angles - angles[0]) ** 2).mean(axis=(1, 2)))
    step = np.median(np.sqrt((wrapped(np.diff(angles, axis=0)) ** 2).mean(axis=(1, 2))))
    return bool(away[-1] <= max(_SAME_POSE, 2 * step) and away.max() > max(2 * away[-1], _SAME_POSE))


def runs(flags: Flags) -> list[Ints]:
    """The indices of each stretch of set flags."""
    rows = np.flatnonzero(flags)
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []


def over_ground(foot: Foot, cycle: Cycle, goals: Goals) -> dict[int, Floats]:
    """The tips' paths as seen from the ground, which may move."""
    drift = np.outer(cycle.frames - cycle.frames[0], goals.ground_motion)
    return {index: path - drift for index, path in tip_paths(foot, cycle).items()}


def _planted(foot: Foot, cycle: Cycle, goals: Goals, ground: float) -> dict[int, Flags]:
    found = {}
    for index, rough in over_ground(foot, cycle, goals).items() if len(cycle.frames) >= _SHORTEST else ():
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
