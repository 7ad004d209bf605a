"""Refines a cycle in rounds. Each solves for all frames, scores them, and adds a cutting plane at each failing pose."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from .._arrays import Flags, Floats
from .._engines.protocol import Engine
from .._joints.pose import wrapped
from . import terms
from .cutting_planes import CuttingPlanes, find_planes, nearest_passing, spare_room
from .joints import Joints
from .model import Cycle
from .obstacles import bodies, clashes, link_of, lowest_points
from .scope import Scope, fade_of
from .seats import Seats, excess
from .solver import Problem, Unknowns, constraints, solve, stacked

ROUNDS = 40
_PLANE_WEIGHT = 300.0
# In units: how far a plane may be moved inward to make up for what pulls against it.
_MOST_SHIFT = 5.0
# In units: a change that is smaller than this is the solver's residue.
_UNMOVED = 0.004
# Rounds in which the faults do not fall by a tenth, after which the rest are taken to be beyond repair.
_PATIENCE = 8
# The first planes are found far from where the poses end up. In these rounds they are measured again.
_LOOSENING = (1, 2)
# A half-frame need only be viable.
_ANY_SCORE = -100.0


def refine_scope(joints: Joints, scope: Scope, tell: Callable[[str], None]) -> Cycle:
    """The scope's cycle after one attempt at its faults. Values that are not near a fault are exactly as they were."""
    tell("Seating the joints")
    joints.seat(np.flatnonzero((scope.failing | scope.everything).any(axis=0)).tolist())
    refinement = _Refinement(joints, scope)
    fewest, since = np.inf, 0
    for count in range(ROUNDS):
        settled = refinement.solve()
        if count in _LOOSENING and refinement.loosen():
            settled = refinement.solve()
        failing = refinement.cut_off(count)
        # Neighbours cost the most to test, and matter only once the joints are nearly in place.
        faults = failing + refinement.sunk() + (refinement.separate_toes() if count % 3 == 0 or not failing else 0)
        tell(f"Round {count + 1}: {faults} {'fault' if faults == 1 else 'faults'} left")
        fewest, since = (faults, 0) if 0 < faults < 0.9 * fewest else (fewest, since + 1)
        if (not faults and (settled or since > 2)) or since >= _PATIENCE:
            break
    return refinement.finished()


class _Refinement:
    """A cycle being refined, with all the constraints that have been found for it so far."""

    def __init__(self, joints: Joints, scope: Scope) -> None:
        self._joints, self._scope, self._foot, self._goals = joints, scope, joints.foot, scope.audit.goals
        self._rough = rough = scope.audit.cycle
        self._unknowns = unknowns = Unknowns(self._foot, rough, loop=bool(self._goals.loop), pivots=joints.pivots)
        self._held = scope.locked | ~scope.near[..., None]
        self._start, held = rough.configurations, self._held
        if self._goals.loop:
            self._start, held = _closed(self._start, held, 1 if scope.everything else fade_of(self._goals))
        self._allowed = ~held
        # Only bones that have left the prism go back to the seat, and no longer pull the other values along.
        self._settled = ~(scope.faults["outside_prism"] | scope.everything)[: unknowns.count]
        self._left = np.any([scope.left(kind) for kind in ("not_viable", "low_score", "outside_prism")], axis=0)
        self._values = (self._clipped(self._start) / unknowns.units).ravel()
        shape = None if scope.everything else (self._start / unknowns.units).ravel()
        self._poses = [
            *terms.likeness(unknowns, self._values, shape, self._goals),
            *terms.suited(unknowns, self._start),
        ]
        self._points = [terms.nothing(self._foot), *terms.planted(scope)]
        self._floors = terms.floors(scope)
        self._planes = sparse.csr_matrix((0, unknowns.size))
        self._bounds, self._shifts = np.empty(0), np.empty(0)

    @property
    def cycle(self) -> Cycle:
        return self._unknowns.cycle(self._values)

    @property
    def _free(self) -> Flags:
        """(count, links, 6). A joint slides only once it has failed."""
        free = self._allowed.copy()
        free[:, [index not in self._joints.seats for index in range(len(self._foot.links))], 3:] = False
        return free

    def solve(self) -> bool:
        unknowns, cycle = self._unknowns, self.cycle
        planes = self._planes, constraints(self._bounds + self._shifts, _PLANE_WEIGHT)
        limits = self._limits(cycle.configurations[: unknowns.count])
        poses = [*self._poses, *terms.near_seats(unknowns, limits, self._start), planes]
        points = [*self._points, *terms.above_ground(self._foot, bodies(self._foot, cycle), self._floors)]
        matrix, wanted = sparse.vstack([rows for rows, _ in poses], "csr"), stacked([d for _, d in poses + points])
        problem = Problem(unknowns, matrix, stacked([each for each, _ in points]), wanted, self._free.ravel())
        values, settled = solve(problem, self._values)
        # The method of multipliers, which holds a plane exactly without a weight that would stall the solver.
        self._shifts = np.clip(self._shifts + self._bounds - self._planes @ values, 0, _MOST_SHIFT)
        poses_now = self._clipped(unknowns.cycle(values).configurations[: unknowns.count])
        self._values = (poses_now / unknowns.units).ravel()
        return settled

    def cut_off(self, attempt: int) -> int:
        """Adds a cutting plane for each failing frame and half-frame that is ours to mend, and gives their number."""
        count, indices, seats = self._unknowns.count, self._unknowns.indices, self._joints.seats
        poses, halves = self.cycle.configurations, np.arange(len(indices) - 1)
        before, after = np.r_[np.arange(count), halves], np.r_[np.arange(count), halves + 1]
        thresholds, tested = np.where(before == after, self._goals.threshold, _ANY_SCORE), poses[before] + poses[after]
        open_ = self._moved(poses) | self._scope.failing
        movable = np.asarray(self._allowed.any(axis=2))
        broken = self._scope.left("not_viable") | self._scope.left("half_frame")
        ours = (open_[before] | open_[after]) & (movable[before % count] | movable[after % count])
        ours &= ~np.r_[self._left[:count], broken[:-1] | broken[1:]]
        rows = {index: np.flatnonzero(own) for index, own in enumerate(ours.T) if own.any()}
        given = {i: {"poses": tested[own, i] / 2, "threshold": thresholds[own]} for i, own in rows.items()}
        passing = self._joints.run({i: partial(excess, **each) for i, each in given.items() if i not in seats})
        self._joints.seat(index for index, points in passing.items() if points.min() < 0)
        found: dict[int, CuttingPlanes] = self._joints.run(
            {
                index: partial(find_planes, seats=seats[index], attempt=attempt, **each)
                for index, each in given.items()
                if index in seats and len(seats[index].anchors)
            }
        )
        for index, planes in sorted(found.items()):
            failing = rows[index][planes.rows]
            ends = np.c_[indices[before[failing], index], indices[after[failing], index]]
            self._planes = sparse.vstack(
                [self._planes, self._unknowns.rows(ends, np.tile(planes.normals / 2, 2))], "csr"
            )
            self._bounds, self._shifts = np.r_[self._bounds, planes.bounds], np.r_[self._shifts, np.zeros(len(failing))]
        return sum(len(planes.rows) for planes in found.values())

    def loosen(self) -> bool:
        """Moves back each plane that holds a pose farther in than it need be. Says whether any did."""
        holding = np.flatnonzero((self._shifts > 0) & (self._planes.getnnz(axis=1) == 6))
        own = self._planes[holding].sorted_indices()
        indices, normals = own.indices.reshape(-1, 6), own.data.reshape(-1, 6)
        links, room = indices[:, 0] // 6 % len(self._foot.links), np.zeros(len(holding))
        poses, measure = (
            self._values[indices] * self._unknowns.units[links],
            partial(spare_room, threshold=self._goals.threshold),
        )
        tasks = {
            index: partial(
                measure, seats=self._joints.seats[index], poses=poses[links == index], normals=normals[links == index]
            )
            for index in np.unique(links).tolist()
        }
        for index, found in self._joints.run(tasks).items():
            room[links == index] = found
        self._bounds[holding] -= room
        return bool(room.any())

    def sunk(self) -> int:
        """How many parts of bones are in the ground, and below the height that they should keep."""
        if self._goals.ground is None:
            return 0
        lowest, slack = lowest_points(self._foot, bodies(self._foot, self.cycle)), terms.GRAIN * self._foot.length / 10
        return sum(
            int((heights < np.minimum(floor, self._goals.ground) - slack).sum())
            for (_, _, heights), floor in zip(lowest, self._floors, strict=True)
        )

    def separate_toes(self) -> int:
        """Adds a constraint wherever a toe that has moved or should crosses another, or nearly; gives their number."""
        foot, cycle = self._foot, self.cycle
        moved = self._moved(cycle.configurations)
        ours = np.stack([moved[:, foot.chain(index)].any(axis=1) for index in range(len(foot.links))], axis=1)
        ours = (ours | self._scope.faults["neighbour"]) & ~self._scope.left("neighbour")
        frames = np.flatnonzero(ours.any(axis=1))
        found = [
            clash._replace(frame=frames[clash.frame])
            for clash in clashes(foot, bodies(foot, cycle)[frames], terms.GRAIN * foot.length)
            if ours[frames[clash.frame], [link_of(foot, clash.body), link_of(foot, clash.other)]].any()
        ]
        if found:
            self._points.append(terms.apart(foot, found))
        return len(found)

    def finished(self) -> Cycle:
        """Articulation comes first: a pose that still fails is replaced by the nearest that passes, if any does."""
        count = self._unknowns.count
        poses, free = self.cycle.configurations[:count], self._free & ~self._left[:count, :, None]
        tasks = {
            index: partial(_mended, seats=own, poses=poses[:, index], free=free[:, index], level=self._goals.threshold)
            for index, own in self._joints.seats.items()
        }
        for index, values in self._joints.run(tasks).items():
            poses[:, index] = values
        rough = self._rough.configurations
        poses = np.where(self._held, rough, poses[np.arange(len(rough)) % count])
        for index, pivot in self._joints.pivots.items():
            poses[:, index] = pivot.posed(poses[:, index])
        moved = self._moved(poses)
        if self._goals.loop:
            moved[[0, -1]] = moved[0] | moved[-1]
        return replace(self._rough, configurations=np.where(moved[..., None], poses, rough))

    def _moved(self, poses: Floats) -> Flags:
        """(frames, links): where these poses differ from the animator's."""
        change = np.abs(poses - self._rough.configurations) / self._unknowns.units
        return ((change > _UNMOVED) & ~self._held).any(axis=2)

    def _limits(self, poses: Floats) -> dict[int, tuple[Floats, Floats]]:
        """By each link that may slide, its least and greatest translations: near the seat, or as they were."""
        limits = {}
        for index, own in self._joints.seats.items():
            if own.slides:
                low, high = own.limits(poses[:, index, 0])
                start = np.where(self._settled[:, index, None], self._start[:, index, 3:], np.nan)
                limits[index] = np.fmin(low, start), np.fmax(high, start)
        return limits

    def _clipped(self, poses: Floats) -> Floats:
        clipped = poses.copy()
        for index, limits in self._limits(poses).items():
            clipped[:, index, 3:] = np.clip(poses[:, index, 3:], *limits)
        return np.where(self._allowed, clipped, poses)


def _closed(poses: Floats, held: Flags, fade: int) -> tuple[Floats, Flags]:
    """Without the last frame. Both ends meet halfway, or at the one that is held, and ease there over `fade` frames."""
    apart = poses[-1] - poses[0]
    apart[:, :3] = wrapped(apart[:, :3])
    share = np.where(held[0], 0, np.where(held[-1], 1, 0.5))
    ease = np.cos(np.pi / 2 * np.minimum(np.arange(len(poses)) / min(fade, len(poses) - 1), 1))[:, None, None] ** 2
    eased = np.where(held, poses, poses + apart * (share * ease - (1 - share) * ease[::-1]))
    return eased[:-1], np.r_[(held[0] | held[-1])[None], held[1:-1]]


def _mended(engine: Engine, *, seats: Seats, poses: Floats, free: Flags, level: float) -> Floats:
    poses, rows = poses.copy(), np.flatnonzero(free.any(axis=1))
    for row in rows[excess(engine, poses[rows], level) < 0]:
        found = nearest_passing(engine, seats=seats, pose=poses[row], free=free[row], threshold=level)
        poses[row] = poses[row] if found is None else found
    return poses
