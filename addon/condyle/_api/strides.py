"""The work of checking and refining a stride, once its animation has been sampled. All of it can go to a worker."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from .._arrays import Flags, Floats
from .._engines import create_engine
from .._engines.protocol import Engine
from .._errors import CondyleError
from .._jobs.strides import nearest_pose as nearest_pose
from .._jobs.strides import refine
from .._stride.audit import Audit, audit, score_link
from .._stride.contacts import resolved
from .._stride.model import Cycle, Foot, Goals

# Locked frames at each end of a part of an animation, through which it blends into the rest.
_MARGIN = 3


@dataclass(frozen=True, eq=False)
class SampledAnimation:
    """A foot's poses on every frame, and what they are held to. `halves` is (n - 1, links, 6): those between frames."""

    foot: Foot
    cycle: Cycle
    halves: Floats
    goals: Goals

    @cached_property
    def digest(self) -> bytes:
        """Equal for two animations only if checking them gives the same result."""
        goals, arrays = self.goals, [*astuple(self.cycle), self.halves, *self.foot.tips.values()]
        facts: list[object] = [goals.threshold, goals.ground, goals.ground_motion, goals.loop, list(goals.planted)]
        for link in self.foot.links:
            facts += [link.joint.name, link.joint.fingerprint, link.joint.max_raw, link.parent]
            facts += [mesh.digest for mesh in link.attached]
        numbers = b"".join(np.asarray(each).tobytes() for each in (*arrays, *goals.planted.values()))
        return hashlib.sha256(repr(facts).encode() + numbers).digest()


def check(
    animation: SampledAnimation, engines: Sequence[Engine] = (), tell: Callable[[str], None] = lambda _: None
) -> Audit:
    """Score every joint on every frame with BVHTree. `engines` may be the joints' own, if they are made already."""
    links, poses, scored = animation.foot.links, animation.cycle.configurations, []
    for index, link in enumerate(links):
        tell(f"Checking joint {index + 1} of {len(links)}")
        engine = engines[index] if engines else create_engine(link.joint, "bvhtree")
        scores, halves = score_link(engine, poses=poses[:, index], halves=animation.halves[:, index])
        # The engine may be older than the calibration.
        scored.append((replace(scores, max_raw=link.joint.max_raw), halves))
    return audit(animation.foot, animation.cycle, animation.goals, scored)


@dataclass(frozen=True, eq=False)
class Refining:
    """The refinement of an animation, which may be only a part of the `whole` that the new action will key."""

    animation: SampledAnimation
    whole: Cycle
    workers: int | None = None

    def __post_init__(self) -> None:
        if np.all(self.goals.locked):
            raise CondyleError("everything is locked, so there is nothing to refine")

    @cached_property
    def goals(self) -> Goals:
        """With the loop and the contacts that were detected."""
        return resolved(self.animation.foot, self.animation.cycle, self.animation.goals)

    def __call__(self, tell: Callable[[str], None] = lambda _: None) -> Cycle:
        """Gives the whole cycle, with that part refined."""
        cycle, goals, whole = self.animation.cycle, self.goals, self.whole
        if not goals.loop and len(whole.frames) > len(cycle.frames):
            first, last = cycle.frames[[0, -1]]
            cycle = part_of(whole, (whole.frames >= first - _MARGIN) & (whole.frames <= last + _MARGIN))
            ends = first - cycle.frames[0], cycle.frames[-1] - last
            goals = replace(
                goals,
                locked=np.pad(goals.locked, (ends, (0, 0), (0, 0)), constant_values=True),
                planted={index: np.pad(flags, ends) for index, flags in goals.planted.items()},
            )
        refined = refine(self.animation.foot, cycle, goals, workers=self.workers, tell=tell).cycle
        poses = whole.configurations.copy()
        poses[np.isin(whole.frames, refined.frames)] = refined.configurations
        return replace(whole, configurations=poses)


def part_of(cycle: Cycle, rows: slice | Flags) -> Cycle:
    return Cycle(cycle.frames[rows], cycle.roots[rows], cycle.configurations[rows])
