"""Refines a stride with its joints shared among processes. The result does not depend on their number.

A pool's worker holds one engine, and a foot needs a dozen for many short rounds. So here each process keeps the
engines of its own joints, and the calling process is one of them.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import numpy as np

from .._arrays import Flags, Floats
from .._engines import create_engine
from .._engines.protocol import Engine
from .._errors import CondyleError
from .._joints.joint import Joint
from .._stride.audit import Audit
from .._stride.contacts import resolved
from .._stride.cutting_planes import nearest_passing
from .._stride.mending import mend_cycle
from .._stride.model import Cycle, Foot, Goals
from .._stride.pivots import Pivot, on_pivot
from .._stride.seats import find_seats
from .launch import Channel, Closed, start_worker
from .pool import Task, worker_count


def refine(
    foot: Foot, cycle: Cycle, goals: Goals, *, workers: int | None = None, tell: Callable[[str], None] = lambda _: None
) -> Audit:
    """The refined `cycle` with its `faults` by the compiled engine, and the `goals` as they were understood."""
    if not (np.isfinite(cycle.configurations).all() and np.isfinite(cycle.roots).all()):
        raise CondyleError("the animation has a pose that is not a number")
    goals = resolved(foot, cycle, goals)
    with _Workers([link.joint for link in foot.links], worker_count(workers)) as pool:
        return mend_cycle(foot, cycle, goals, pool.run, tell)


def nearest_pose(
    joint: Joint, pose: Floats, free: Flags, threshold: float, pivot: Pivot | None = None
) -> Floats | None:
    """The least change of the `free` values of one joint's pose that passes, about the pivot if any; or None."""
    held = partial(on_pivot, create_engine(joint, "compiled"), pivot=pivot)
    seats = held(task=partial(find_seats, threshold=threshold, slides=pivot is None))
    found = held(task=partial(nearest_passing, seats=seats, pose=pose, free=free, threshold=threshold))
    return pivot.posed(found[None])[0] if pivot and found is not None else found


class _Engines:
    """Runs tasks on some joints' engines, each made when it is first needed."""

    def __init__(self, joints: Mapping[int, Joint]) -> None:
        self._joints = joints
        self._engines: dict[int, Engine] = {}

    def run(self, tasks: Mapping[int, Task]) -> dict[int, Any]:
        for index in tasks.keys() - self._engines.keys():
            self._engines[index] = create_engine(self._joints[index], "compiled")
        return {index: task(self._engines[index]) for index, task in tasks.items()}


class _Workers(ExitStack):
    """This process and `size` - 1 others, among which the joints are dealt out."""

    def __init__(self, joints: Sequence[Joint], size: int) -> None:
        super().__init__()
        size = min(size, len(joints))
        self._shares = [dict(list(enumerate(joints))[start::size]) for start in range(size)]
        self._own, self._channels = _Engines(self._shares[0]), list[Channel]()

    def __enter__(self) -> Self:
        with ExitStack() as started:
            self._channels = [started.enter_context(start_worker(_serve, share)).channel for share in self._shares[1:]]
            self.push(started.pop_all())
        return self

    def run(self, tasks: Mapping[int, Task]) -> dict[int, Any]:
        own, *others = ({index: task for index, task in tasks.items() if index in share} for share in self._shares)
        for channel, share in zip(self._channels, others, strict=True):
            channel.send(share)
        values = self._own.run(own)
        try:
            for channel in self._channels:
                values |= channel.receive()
        except Closed:
            raise CondyleError("a worker process ended early") from None
        return values


def _serve(channel: Channel, joints: Mapping[int, Joint]) -> None:
    engines = _Engines(joints)
    while True:
        channel.send(engines.run(channel.receive()))
