"""Refines a cycle in rounds. Each solves for all frames, scores them, and adds a cutting plane at each failing pose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._arrays import Flags, Floats
from .._engines.protocol import Engine
from .._joints.pose import wrapped
from . import terms
from .cutting_planes import CuttingPlanes, find_planes, nearest_passing, spare_room
from .model import Cycle, Foot, Goals, unwrapped
from .obstacles import bodies, clashes, lowest_points
from .seats import Seats, excess, find_seats
from .solver import Problem, Unknowns, constraints, solve, stacked

# Runs a task on the engine of each of some links, and gives their values by link.
Run: TypeAlias = Callable[[Mapping[int, Callable[[Engine], Any]]], dict[int, Any]]

ROUNDS = 40
_PLANE_WEIGHT = 300.0
# In units: how far a plane may be moved inward to make up for what pulls against it.
_MOST_SHIFT = 5.0
# Rounds in which the faults do not fall by a tenth, after which the rest are taken to be beyond repair.
_PATIENCE = 8
# The first planes are found far from where the poses end up. In these rounds they are measured again.
_LOOSENING = (1, 2)
# A half-frame need only be viable.
_ANY_SCORE = -100.0


def refine_cycle(foot: Foot, rough: Cycle, goals: Goals, run: Run, tell: Callable[[str], None]) -> Cycle:
    """The best cycle that was found, which may still have faults. `goals` must be resolved."""
    rough = unwrapped(rough)
    tell("Seating the joints")
    found = run(dict.fromkeys(range(len(foot.links)), partial(find_seats, threshold=goals.threshold)))
    refinement = _Refinement(foot, rough, goals, [found[index] for index in range(len(foot.links))])
    fewest, since = np.inf, 0
    for count in range(ROUNDS):
        settled = refinement.solve()
        if count in _LOOSENING and refinement.loosen(run):
            settled = refinement.solve()
        failing = refinement.cut_off(run, count)
        # Neighbours cost the most to test, and matter only once the joints are nearly in place.
        faults = failing + refinement.sunk() + (refinement.separate_toes() if count % 3 == 0 or not failing else 0)
        tell(f"Round {count + 1}: {faults} {'fault' if faults == 1 else 'faults'} left")
        fewest, since = (faults, 0) if 0 < faults < 0.9 * fewest else (fewest, since + 1)
        if (not faults and (settled or since > 2)) or since >= _PATIENCE:
            break
    return refinement.finished(run)


class _Refinement:
    """A cycle being refined, with all the constraints that have been found for it so far."""

    def __init__(self, foot: Foot, rough: Cycle, goals: Goals, seats: Sequence[Seats]) -> None:
        self._foot, self._rough, self._goals, self._seats = foot, rough, goals, seats
        self._unknowns = unknowns = Unknowns(foot, rough, loop=bool(goals.loop))
        self._locked = np.broadcast_to(goals.locked, rough.configurations.shape)
        target, locked = (
            _closed(rough.configurations, self._locked) if goals.loop else (rough.configurations, self._locked)
        )
        self._free = ~locked
        # Bones that were pulled apart go back, and no longer pull the other values along.
        target = self._clipped(target)
        self._values = (target / unknowns.units).ravel()
        self._likeness = list(terms.likeness(unknowns, self._values, goals.smoothing, loop=bool(goals.loop)))
        self._points = [terms.nothing(foot), *terms.planted(foot, rough, goals)]
        self._planes = sparse.csr_matrix((0, unknowns.size))
        self._bounds, self._shifts = np.empty(0), np.empty(0)

    @property
    def cycle(self) -> Cycle:
        return self._unknowns.cycle(self._values)

    def solve(self) -> bool:
        unknowns, cycle, ground = self._unknowns, self.cycle, self._goals.ground
        planes = self._planes, constraints(self._bounds + self._shifts, _PLANE_WEIGHT)
        poses = [*self._likeness, *terms.near_seats(unknowns, cycle, self._seats), planes]
        points = list(self._points)
        if ground is not None:
            points += terms.above_ground(self._foot, bodies(self._foot, cycle), ground)
        matrix, wanted = sparse.vstack([rows for rows, _ in poses], "csr"), stacked([d for _, d in poses + points])
        problem = Problem(unknowns, matrix, stacked([each for each, _ in points]), wanted, self._free.ravel())
        values, settled = solve(problem, self._values)
        # The method of multipliers, which holds a plane exactly without a weight that would stall the solver.
        self._shifts = np.clip(self._shifts + self._bounds - self._planes @ values, 0, _MOST_SHIFT)
        poses_now = self._clipped(unknowns.cycle(values).configurations[: unknowns.count])
        self._values = (poses_now / unknowns.units).ravel()
        return settled

    def cut_off(self, run: Run, attempt: int) -> int:
        """Adds a cutting plane for each failing frame and half-frame that can move, and gives their number."""
        count, indices = self._unknowns.count, self._unknowns.indices
        poses, halves = self.cycle.configurations, np.arange(len(indices) - 1)
        before, after = np.r_[np.arange(count), halves], np.r_[np.arange(count), halves + 1]
        thresholds = np.where(before == after, self._goals.threshold, _ANY_SCORE)
        movable = (self._free[before % count] | self._free[after % count]).sum(axis=2) > 0
        rows = {index: np.flatnonzero(movable[:, index]) for index, own in enumerate(self._seats) if len(own.anchors)}
        tested = (poses[before] + poses[after]) / 2
        tasks = {
            index: partial(
                find_planes,
                seats=self._seats[index],
                poses=tested[own, index],
                thresholds=thresholds[own],
                attempt=attempt,
            )
            for index, own in rows.items()
        }
        found: dict[int, CuttingPlanes] = run(tasks)
        for index, planes in sorted(found.items()):
            failing = rows[index][planes.rows]
            ends = np.c_[indices[before[failing], index], indices[after[failing], index]]
            self._planes = sparse.vstack(
                [self._planes, self._unknowns.rows(ends, np.tile(planes.normals / 2, 2))], "csr"
            )
            self._bounds, self._shifts = np.r_[self._bounds, planes.bounds], np.r_[self._shifts, np.zeros(len(failing))]
        return sum(len(planes.rows) for planes in found.values())

    def loosen(self, run: Run) -> bool:
        """Moves back each plane that holds a pose farther in than it need be. Says whether any did."""
        holding = np.flatnonzero((self._shifts > 0) & (self._planes.getnnz(axis=1) == 6))
        own = self._planes[holding].sorted_indices()
        indices, normals = own.indices.reshape(-1, 6), own.data.reshape(-1, 6)
        links, room = indices[:, 0] // 6 % len(self._seats), np.zeros(len(holding))
        poses, measure = (
            self._values[indices] * self._unknowns.units[links],
            partial(spare_room, threshold=self._goals.threshold),
        )
        tasks = {
            index: partial(
                measure, seats=self._seats[index], poses=poses[links == index], normals=normals[links == index]
            )
            for index in np.unique(links).tolist()
        }
        for index, found in run(tasks).items():
            room[links == index] = found
        self._bounds[holding] -= room
        return bool(room.any())

    def sunk(self) -> int:
        """How many parts of bones are in the ground."""
        if self._goals.ground is None:
            return 0
        lowest = lowest_points(self._foot, bodies(self._foot, self.cycle))
        return sum(int((heights < self._goals.ground).sum()) for _, _, heights in lowest)

    def separate_toes(self) -> int:
        """Adds a constraint wherever toes cross or nearly do, and gives their number."""
        found = clashes(self._foot, bodies(self._foot, self.cycle), terms.GRAIN * self._foot.length)
        if found:
            self._points.append(terms.apart(self._foot, found))
        return len(found)

    def finished(self, run: Run) -> Cycle:
        """Articulation comes first: a pose that still fails is replaced by the nearest that passes, if any does."""
        poses, count = self.cycle.configurations[: self._unknowns.count], self._unknowns.count
        tasks = {
            index: partial(_mended, seats=own, poses=poses[:, index], free=self._free[:, index], goals=self._goals)
            for index, own in enumerate(self._seats)
        }
        mended = np.stack([values for _, values in sorted(run(tasks).items())], axis=1)
        mended = mended[np.arange(len(self._rough.frames)) % count]
        return replace(self._rough, configurations=np.where(self._locked, self._rough.configurations, mended))

    def _clipped(self, poses: Floats) -> Floats:
        clipped = poses.copy()
        for index, own in enumerate(self._seats):
            clipped[:, index, 3:] = np.clip(poses[:, index, 3:], *own.limits(poses[:, index, 0]))
        return np.where(self._free, clipped, poses)


def _closed(poses: Floats, locked: Flags) -> tuple[Floats, Flags]:
    """Without the last frame. The first takes the mean of both ends, or the one that is locked."""
    apart = poses[-1] - poses[0]
    apart[:, :3] = wrapped(apart[:, :3])
    first = poses[0] + apart * np.where(locked[0], 0, np.where(locked[-1], 1, 0.5))
    return np.r_[first[None], poses[1:-1]], np.r_[(locked[0] | locked[-1])[None], locked[1:-1]]


def _mended(engine: Engine, *, seats: Seats, poses: Floats, free: Flags, goals: Goals) -> Floats:
    poses = poses.copy()
    for row in np.flatnonzero((excess(engine, poses, goals.threshold) < 0) & free.any(axis=1)):
        found = nearest_passing(engine, seats=seats, pose=poses[row], free=free[row], threshold=goals.threshold)
        poses[row] = poses[row] if found is None else found
    return poses
