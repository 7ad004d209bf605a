"""What is wrong with a cycle, by joint and frame. It knows nothing of how the cycle was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._engines.protocol import Engine
from .._joints.pose import wrapped
from .._joints.score import Scores
from .contacts import over_ground, runs
from .model import Cycle, Foot, Goals
from .obstacles import bodies, clashes, link_of, lowest_points
from .seats import units_of

# As shares of the foot's length: how far a planted tip may slide, and what single precision may sink a bone by.
MOST_SLIDE, _SUNK = 0.01, 1e-4
# In the units of `units_of`.
_CLOSED = 0.01
# These fail a frame. The names of all kinds are in the commands' output: keep them.
ARTICULATION = ("uncalibrated", "not_viable", "low_score", "outside_prism", "half_frame")
_WORDS = {
    "uncalibrated": "has no current calibration, so it cannot be held to {threshold:g}; sweep it first",
    "not_viable": "is not viable on {frames}",
    "low_score": "scores below {threshold:g} on {frames} (lowest {lowest:.1f})",
    "outside_prism": "is outside its prism on {frames}",
    "half_frame": "is not viable halfway from {frames} to the next",
    "needs_sliding": "needs to slide on {frames}, but its bone can only turn: disconnect it, or move its head",
    "ground": "has its bone or sheath in the ground on {frames}",
    "neighbour": "has its bone or sheath in a neighbouring toe on {frames}",
    "slide": "lets its planted {part} slide on {frames}",
    "loop": "does not return to its first pose on {frames}",
}


class Fault(NamedTuple):
    kind: str
    joint: str
    frames: list[float]
    message: str


@dataclass(frozen=True, eq=False)
class Audit:
    """A cycle's faults. `flags` is (frames, links) for each kind, and `slide` is the worst, in lengths of the foot."""

    foot: Foot
    cycle: Cycle
    goals: Goals
    scores: Sequence[Scores]
    flags: dict[str, Flags]
    slide: float | None

    @cached_property
    def score(self) -> Floats:
        """(frames, links); NaN where a pose is not viable or its joint is not calibrated."""
        return np.stack([each.score for each in self.scores], axis=1)

    @cached_property
    def failing(self) -> Flags:
        """(frames, links): where a joint does not articulate, or cannot be shown to."""
        return np.any([self.flags[kind] for kind in ARTICULATION], axis=0)

    @property
    def contacts(self) -> list[tuple[int, Ints]]:
        """Each contact's link and rows."""
        return _contacts(self.goals)

    @cached_property
    def faults(self) -> list[Fault]:
        found = []
        for kind, flags in self.flags.items():
            for index in np.flatnonzero(flags.any(axis=0)):
                name, own = self.foot.names[index], flags[:, index]
                # Rounded down, so that a failing score never reads as the threshold.
                lowest = np.floor(10 * self.score[own, index].min()) / 10
                facts = {"frames": self.named(own), "part": "tip" if index in self.foot.tips else "pad"}
                words = _WORDS[kind].format(threshold=self.goals.threshold, lowest=lowest, **facts)
                found.append(Fault(kind, name, self.cycle.frames[own].tolist(), f"{name} {words}"))
        return found

    @property
    def verdict(self) -> str:
        count, failing = len(self.cycle.frames), int(self.failing.any(axis=1).sum())
        return f"{failing} of {count} frames fail" if failing else f"All {count} frames pass"

    @property
    def headline(self) -> str:
        lowest = "" if self.failing.any() else f"; the lowest score is {np.floor(10 * self.score.min()) / 10:.1f}"
        return self.verdict + lowest

    def named(self, flags: Flags) -> str:
        return frames_named(self.cycle.frames, flags)

    def summary(self) -> dict[str, Any]:
        """The verdict and every fault, in JSON's types."""
        frames = self.cycle.frames
        joints = {
            name: {
                "lowest_score": None if np.isnan(score).all() else float(np.nanmin(score)),
                "failing_frames": frames[failing].tolist(),
            }
            for name, score, failing in zip(self.foot.names, self.score.T, self.failing.T, strict=True)
        }
        return {
            "passed": not self.failing.any(),
            "headline": self.headline,
            "threshold": self.goals.threshold,
            "engine": self.scores[0].engine,
            "frames": frames[[0, -1]].tolist(),
            "failing_frames": frames[self.failing.any(axis=1)].tolist(),
            "joints": joints,
            "slide": self.slide,
            "faults": [fault._asdict() for fault in self.faults],
        }


def frames_named(frames: Floats | Ints, flags: Flags) -> str:
    """The flagged ones as words, such as "frames 3, 7-9"."""
    spans = [dict.fromkeys(f"{frame:g}" for frame in frames[run[[0, -1]]]) for run in runs(flags)]
    return f"frame{'s' * int(flags.sum() > 1)} {', '.join('-'.join(span) for span in spans)}"


def is_open(foot: Foot, cycle: Cycle) -> Flags:
    """(links,): whether each joint ends in another pose than it starts in."""
    apart = cycle.configurations[-1] - cycle.configurations[0]
    units = np.array([units_of(link.joint) for link in foot.links])
    return (np.abs(np.c_[wrapped(apart[:, :3]), apart[:, 3:]] / units) > _CLOSED).any(axis=1)


def score_link(engine: Engine, *, poses: Floats, halves: Floats) -> tuple[Scores, Flags]:
    """The scores of (n, 6) poses, and whether the (n - 1, 6) between them are viable."""
    return engine.score(poses), engine.viable(halves)


def audit(foot: Foot, cycle: Cycle, goals: Goals, scored: Sequence[tuple[Scores, Flags]]) -> Audit:
    """`scored` is what `score_link` gave for each link. Only the loop and the contacts that `goals` state count."""
    flags = {kind: np.zeros(cycle.configurations.shape[:2], dtype=bool) for kind in _WORDS}
    for index, (link, (scores, halves)) in enumerate(zip(foot.links, scored, strict=True)):
        poses = cycle.configurations[:, index]
        flags["uncalibrated"][:, index] = scores.max_raw is None
        flags["not_viable"][:, index] = ~scores.viable
        flags["low_score"][:, index] = scores.score < goals.threshold
        flags["outside_prism"][:, index] = ~link.joint.prism.contains(poses[:, 3:])
        flags["half_frame"][:-1, index] = ~halves & scores.viable[:-1] & scores.viable[1:]
    flags["loop"][-1] = bool(goals.loop) & is_open(foot, cycle)
    placed = bodies(foot, cycle)
    if goals.ground is not None:
        for index, _, heights in lowest_points(foot, placed):
            flags["ground"][:, index] |= heights < goals.ground - _SUNK * foot.length
    for clash in clashes(foot, placed, 0):
        for body in (clash.body, clash.other):
            flags["neighbour"][clash.frame, link_of(foot, body)] |= clash.crossing and body < len(foot.links)
    paths, slides = over_ground(foot, cycle, goals), []
    for index, run in _contacts(goals):
        path = _joined(paths[index], run)
        slides.append(max(float(np.linalg.norm(path - point, axis=1).max()) for point in path) / foot.length)
        flags["slide"][run, index] = slides[-1] >= MOST_SLIDE
    return Audit(foot, cycle, goals, [scores for scores, _ in scored], flags, max(slides, default=None))


def _contacts(goals: Goals) -> list[tuple[int, Ints]]:
    """A contact that spans a loop's seam is one contact."""
    contacts = []
    for index, planted in goals.planted.items():
        found = runs(planted)
        if goals.loop and len(found) > 1 and planted[0] and planted[-1]:
            found = [np.r_[found[-1], found[0]], *found[1:-1]]
        contacts += [(index, run) for run in found]
    return contacts


def _joined(path: Floats, run: Ints) -> Floats:
    """Past the seam, the path goes on from where the loop ended."""
    return path[run] + np.outer(run < run[0], path[-1] - path[0])
