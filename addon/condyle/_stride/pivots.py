"""Joints that a rig can only turn. Their translation follows from their rotation, as one point stays on both bones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Flags, Floats
from .._engines.protocol import Engine, Rays, Verdicts
from .._joints.pose import matrices, prism_matrices, rotation_matrices
from .._joints.score import Scores
from .model import Cycle, Foot, Link, carried


@dataclass(frozen=True, eq=False)
class Pivot:
    """The point that a joint turns about, as (3,) coordinates in its `fixed` frame and in its `mobile` one."""

    fixed: Floats
    mobile: Floats
    turning: bool

    def posed(self, poses: Floats) -> Floats:
        """(n, 6) poses with the translations that their angles give."""
        angles = poses[:, :3]
        origins = self.fixed - rotation_matrices(angles) @ self.mobile
        return np.c_[angles, np.einsum("nji,nj->ni", prism_matrices(angles, turning=self.turning), origins)]


def pivot_of(link: Link, poses: Floats) -> Pivot | None:
    """None if the link can slide. Where its pivot lies on the distal bone is read from (n, 6) of the rig's poses."""
    if link.pivot is None:
        return None
    fixed, turning = carried(np.linalg.inv(link.fixed), np.asarray(link.pivot, dtype=float)), link.joint.turning
    return Pivot(fixed, np.median(carried(np.linalg.inv(matrices(poses, turning=turning)), fixed), axis=0), turning)


def pivots_of(foot: Foot, cycle: Cycle) -> dict[int, Pivot]:
    """By each link that cannot slide."""
    found = {index: pivot_of(link, cycle.configurations[:, index]) for index, link in enumerate(foot.links)}
    return {index: pivot for index, pivot in found.items() if pivot}


def on_pivot(engine: Engine, *, pivot: Pivot | None, task: Callable[[Engine], Any]) -> Any:
    """Runs a task as if the joint had no poses but those that the pivot allows."""
    return task(_PivotedEngine(engine, pivot) if pivot else engine)


class _PivotedEngine:
    """Takes each pose's translation from its angles. A pose that this takes out of the prism is not viable."""

    def __init__(self, engine: Engine, pivot: Pivot) -> None:
        self.name, self.joint, self._engine, self._pivot = engine.name, engine.joint, engine, pivot

    def viable(self, configurations: Floats) -> Flags:
        poses = self._pivot.posed(configurations)
        return self._engine.viable(poses) & self.joint.prism.contains(poses[:, 3:])

    def score(self, configurations: Floats, *, ignore_collision: bool = False) -> Scores:
        poses = self._pivot.posed(configurations)
        scores = self._engine.score(poses, ignore_collision=ignore_collision)
        viable = scores.viable & self.joint.prism.contains(poses[:, 3:])
        return replace(scores, viable=viable, raw=np.where(viable | ignore_collision, scores.raw, np.nan))

    def best(self, rotations: Floats, *, prune: bool | None = None) -> Scores:
        return self.score(np.c_[rotations, np.zeros_like(rotations)])

    def rays(self, configuration: Floats) -> Rays:
        return self._engine.rays(self._pivot.posed(np.atleast_2d(configuration)))

    def verdicts(self, configurations: Floats) -> Verdicts:
        return self._engine.verdicts(self._pivot.posed(configurations))

    def removers(self, rotations: Floats) -> Flags:
        found = self.verdicts(rotations)
        return np.c_[found.collides, found.broken]
