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
from .._stride.audit import Audit, audit, is_open, score_link
from .._stride.changes import Changes
from .._stride.contacts import is_all_of, resolved
from .._stride.model import Cycle, Foot, Goals, RefinedCycle

# Locked frames at each end of a part of an animation, through which it blends into the rest.
_MARGIN = 3


@dataclass(frozen=True, eq=False)
class SampledAnimation:
    """A foot's poses on every frame, and what they are held to. `halves` is (n - 1, links, 6): those between frames.

    `in_loop` says that it is a part of a longer animation, which must stay closed if it is.
    `needs_sliding` is (n, links): where a repair found that only sliding would help.
    """

    foot: Foot
    cycle: Cycle
    halves: Floats
    goals: Goals
    in_loop: bool = False
    needs_sliding: Flags | bool = False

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
    found = audit(animation.foot, animation.cycle, animation.goals, scored)
    return replace(found, flags=found.flags | {"needs_sliding": found.failing & animation.needs_sliding})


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

    def __call__(self, tell: Callable[[str], None] = lambda _: None) -> RefinedCycle:
        """Gives the whole cycle, with that part refined."""
        cycle, goals, whole = self.animation.cycle, self.goals, self.whole
        if not goals.loop and len(whole.frames) > len(cycle.frames):
            cycle, goals = self._with_margins()
        refined = refine(self.animation.foot, cycle, goals, workers=self.workers, tell=tell)
        poses, rows = whole.configurations.copy(), np.isin(whole.frames, cycle.frames)
        needs_sliding = np.zeros(poses.shape[:2], dtype=bool)
        poses[rows], needs_sliding[rows] = refined.cycle.configurations, refined.flags["needs_sliding"]
        return RefinedCycle(whole.frames, whole.roots, poses, needs_sliding)

    def would_lose(self, corrected: Cycle) -> bool:
        """Whether `corrected` differs from the whole in a locked value, or outside the part that is refined.

        Frames that only hold or repeat that part do not count, since they follow it.
        """
        own, changes = self.animation.cycle, Changes(self.animation.foot, self.whole, corrected)
        inside = np.isin(self.whole.frames, own.frames)
        if (changes.changed_values[inside] & self.goals.locked).any():
            return True
        return bool(changes.changed[~inside].any() and not is_all_of(own, part_of(self.whole, ~inside)))

    def _with_margins(self) -> tuple[Cycle, Goals]:
        """The part with locked frames round it. At the seam of a closed loop these are all the rest."""
        own, goals, frames = self.animation.cycle, self.goals, self.whole.frames
        first, last = own.frames[[0, -1]]
        seam = first == frames[0] or last == frames[-1]
        loop = bool(seam and self.animation.in_loop and not is_open(self.animation.foot, self.whole).any())
        cycle = part_of(self.whole, loop | ((frames >= first - _MARGIN) & (frames <= last + _MARGIN)))
        ends, shape = (first - cycle.frames[0], cycle.frames[-1] - last), own.configurations.shape
        locked = np.pad(np.broadcast_to(goals.locked, shape), (ends, (0, 0), (0, 0)), constant_values=True)
        if loop:
            locked[[0, -1]] = locked[0] & locked[-1]
        only = np.pad(np.broadcast_to(goals.only, shape[:2]), (ends, (0, 0)))
        planted = {index: np.pad(flags, ends) for index, flags in goals.planted.items()}
        return cycle, replace(goals, loop=loop, detected_loop=False, locked=locked, only=only, planted=planted)


def one_pose(animation: SampledAnimation, frame: int, link: int) -> SampledAnimation:
    """The animation with one joint on one frame as all there is to mend. A loop is kept closed, but not closed anew."""
    foot, cycle, goals = animation.foot, animation.cycle, animation.goals
    only = np.outer(cycle.frames == frame, np.arange(len(foot.links)) == link)
    loop = goals.loop is not False and not is_open(foot, cycle).any()
    return replace(animation, goals=replace(goals, only=only, loop=loop, smooth_motion=False))


def part_of(cycle: Cycle, rows: slice | Flags) -> Cycle:
    return Cycle(cycle.frames[rows], cycle.roots[rows], cycle.configurations[rows])
