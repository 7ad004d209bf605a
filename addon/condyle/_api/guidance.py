"""What an animator is shown of one pose: how far each value may go, and the nearest pose that passes."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Flags, Floats
from .._engines import compiled_engine, create_engine
from .._engines.protocol import Engine
from .._joints.joint import Joint
from .._stride.contacts import runs
from .._stride.cutting_planes import nearest_passing
from .._stride.seats import Seats, excess, find_seats

_TRANSLATION_STEPS = 121


@dataclass(frozen=True, eq=False)
class Guide:
    """The guidance for one (6,) pose.

    ranges: (6, 2) the least and the greatest of each value that pass while the other five stay; NaN where none does.
    nearest: the nearest pose that passes; None if this one does, or if none was found.
    seats: what the search for it began with, which saves time at the joint's next pose.
    """

    pose: Floats
    ranges: Floats
    nearest: Floats | None
    seats: Seats | None


def guide(joint: Joint, pose: Floats, free: Flags, threshold: float, seats: Seats | None = None) -> Guide:
    """Work out the guidance for a calibrated joint. Only the `free` ones of the six values may change in `nearest`."""
    engine, nearest = create_engine(joint, "compiled"), None
    if free.any() and not _passing(engine, pose[None], threshold)[0]:
        seats = seats or find_seats(engine, threshold=threshold)
        nearest = nearest_passing(engine, seats=seats, pose=pose, free=free, threshold=threshold)
    return Guide(pose, np.array([_range(engine, pose, axis, threshold) for axis in range(6)]), nearest, seats)


def _range(engine: Engine, pose: Floats, axis: int, threshold: float) -> Floats:
    """The unbroken stretch that holds the present value, or else the widest. Angles are tried at whole degrees."""
    if axis < 3:
        tried = np.arange(-90.0, 91) if axis == 1 else np.round(pose[axis]) + np.arange(-180.0, 181)
    else:
        low, high = engine.joint.prism.bounds[:, axis - 3]
        tried = np.linspace(low, high, _TRANSLATION_STEPS)
    tried = np.union1d(tried, pose[axis])
    poses = np.where(np.arange(6) == axis, tried[:, None], pose)
    found = [tried[run] for run in runs(_passing(engine, poses, threshold))]
    return max(found, key=lambda run: (pose[axis] in run, len(run)), default=np.array([np.nan]))[[0, -1]]


def _passing(engine: Engine, poses: Floats, threshold: float) -> Flags:
    return (excess(engine, poses, threshold) >= 0) & engine.joint.prism.contains(poses[:, 3:])


def live_engines(joints: list[Joint], seating: list[bool]) -> list[Engine]:
    """Compiled engines to hand to the window, with every kernel that it will call compiled here.

    seating: for each, whether it will seek best translations. The tables for that are large, and slow to hand over.
    """
    made = zip(map(compiled_engine, joints), seating, strict=True)
    engines: list[Engine] = [engine.with_tables() if seats else engine for engine, seats in made]
    engines[0].rays(np.zeros(6))
    return engines
