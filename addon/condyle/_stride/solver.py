"""Least squares over all of a cycle's values at once, with constraints on its poses and on points of its bones.

The unknowns are the configurations in the units of `units_of`, flattened from (frames, links, 6). A loop's last
frame has none of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from .._arrays import Flags, Floats, Ints, dot
from .._joints.pose import prism_matrices, rotation_matrices
from .model import Cycle, Foot, carried, placements
from .obstacles import bodies
from .pivots import Pivot
from .seats import units_of

WORLD = -1
_STEPS, _HALVINGS = 12, 6
# In units: a step that is longer than the first is cut short, and one that is shorter than the second is the last.
_LONGEST, _SETTLED = 20.0, 0.02


class Constraints(NamedTuple):
    """Soft constraints: each row's value should reach its `bound`, and if it is `exact` not pass it.

    A miss costs `weight` times its square up to `huber_threshold`, and grows only linearly from there. So a
    constraint that cannot be met pulls with a limited force, and cannot drag the joints out of articulation.
    """

    bound: Floats
    weight: Floats
    huber_threshold: Floats
    exact: Flags


class Points(NamedTuple):
    """Rows whose value is direction · (a point of one body on one frame, less a point of another or of WORLD)."""

    direction: Floats
    frame: Ints
    body: Ints
    point: Floats
    other_frame: Ints
    other: Ints
    other_point: Floats


def constraints(bound: Floats, weight: float, huber_threshold: float = np.inf, *, exact: bool = False) -> Constraints:
    return Constraints(bound, *(np.full(len(bound), value) for value in (weight, huber_threshold, exact)))


def stacked(parts: Sequence[Any]) -> Any:
    """Several Constraints, or several Points, as one."""
    return type(parts[0])(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


class Unknowns:
    """Converts between a cycle and the solver's flat vector of unknowns. `count` is the frames that have their own.

    The translations of a link in `pivots` follow from its angles, and must not be free.
    """

    def __init__(self, foot: Foot, cycle: Cycle, *, loop: bool, pivots: Mapping[int, Pivot] | None = None) -> None:
        self.foot, self._cycle, self._pivots = foot, cycle, pivots or {}
        self.units = np.array([units_of(link.joint) for link in foot.links])
        self.count = len(cycle.frames) - loop
        self.size = self.count * self.units.size
        # For every frame, (frames, links, 6): the index of each value among the unknowns.
        self.indices = np.arange(self.size).reshape(self.count, -1, 6)[np.arange(len(cycle.frames)) % self.count]
        self._moves = np.zeros((len(foot.links) + len(foot.roots) + 1, len(foot.links)), dtype=bool)
        for index in range(len(foot.links)):
            self._moves[index, foot.chain(index)] = True

    def cycle(self, values: Floats) -> Cycle:
        poses = values[self.indices] * self.units
        for index, pivot in self._pivots.items():
            poses[:, index] = pivot.posed(poses[:, index])
        return replace(self._cycle, configurations=poses)

    def rows(self, indices: Ints, factors: Floats) -> Any:
        """A sparse matrix from (m, k) indices of unknowns and their factors."""
        rows = np.arange(len(indices)).repeat(indices.shape[1])
        entries = np.broadcast_to(factors, indices.shape).ravel()
        return sparse.csr_matrix((entries, (rows, indices.ravel())), shape=(len(indices), self.size))

    def measure(self, values: Floats, points: Points) -> Floats:
        own, other = self._ends(self.cycle(values), points)
        return dot(points.direction, own - other)

    def slopes(self, values: Floats, points: Points) -> Any:
        """The sparse Jacobian of `measure`."""
        cycle = self.cycle(values)
        axes, centres = self._axes(cycle)
        ends = (points.frame, points.body, 1), (points.other_frame, points.other, -1)
        total = sparse.csr_matrix((len(points.frame), self.size))
        for at, (frames, body, sign) in zip(self._ends(cycle, points), ends, strict=True):
            row, link = np.nonzero(self._moves[body])
            frame, direction = frames[row], sign * points.direction[row, None]
            turning = np.radians(dot(axes[frame, link, :3], np.cross(at[row, None] - centres[frame, link], direction)))
            entries = np.c_[turning, dot(axes[frame, link, 3:], direction)] * self.units[link]
            total += sparse.csr_matrix(
                (entries.ravel(), (row.repeat(6), self.indices[frame, link].ravel())), total.shape
            )
        return total

    def _ends(self, cycle: Cycle, points: Points) -> tuple[Floats, Floats]:
        placed = bodies(self.foot, cycle)
        placed = np.concatenate([placed, np.broadcast_to(np.eye(4), (len(placed), 1, 4, 4))], axis=1)
        return (
            carried(placed[points.frame, points.body], points.point),
            carried(placed[points.other_frame, points.other], points.other_point),
        )

    def _axes(self, cycle: Cycle) -> tuple[Floats, Floats]:
        """In the world: (n, links, 6, 3) directions of the six values, and (n, links, 3, 3) centres of the turns."""
        proximal, distal = placements(self.foot, cycle)
        axes, centres = np.empty((*distal.shape[:2], 6, 3)), np.empty((*distal.shape[:2], 3, 3))
        for index, link in enumerate(self.foot.links):
            fixed, mobile = proximal[:, index] @ link.fixed, distal[:, index] @ link.mobile
            turn, angles = fixed[:, :3, :3], cycle.configurations[:, index, :3]
            flexed = turn @ rotation_matrices(angles * [1, 0, 0])
            axes[:, index, :3] = np.stack([turn[..., 2], flexed[..., 1], mobile[:, :3, 0]], axis=1)
            axes[:, index, 3:] = (turn @ prism_matrices(angles, turning=link.joint.turning)).transpose(0, 2, 1)
            centres[:, index] = mobile[:, None, :3, 3]
            centres[:, index, 0] = (fixed if link.joint.turning else mobile)[:, :3, 3]
            if index in self._pivots:
                axes[:, index, 3:], centres[:, index] = 0, carried(fixed, self._pivots[index].fixed)[:, None]
        return axes, centres


@dataclass(frozen=True, eq=False)
class Problem:
    """What `solve` minimises over the `free` unknowns. `wanted` has the rows of `matrix`, then those of `points`."""

    unknowns: Unknowns
    matrix: Any
    points: Points
    wanted: Constraints
    free: Flags

    def misses(self, values: Floats) -> Floats:
        return np.r_[self.matrix @ values, self.unknowns.measure(values, self.points)] - self.wanted.bound

    def forces(self, misses: Floats) -> Floats:
        most = self.wanted.huber_threshold
        return self.wanted.weight * np.clip(misses, -most, np.where(self.wanted.exact, most, 0))

    def cost(self, misses: Floats) -> float:
        forces = self.forces(misses)
        return float((forces * (misses - forces / self.wanted.weight / 2)).sum())


def solve(problem: Problem, start: Floats) -> tuple[Floats, bool]:
    """Some steps of Gauss-Newton: the values, and whether they have settled."""
    values, misses = start, problem.misses(start)
    for _ in range(_STEPS if problem.free.any() else 0):
        slopes = sparse.vstack([problem.matrix, problem.unknowns.slopes(values, problem.points)], "csr")[
            :, problem.free
        ]
        forces, pulling = problem.forces(misses), problem.wanted.exact | (misses < 0)
        stiffness = problem.wanted.weight / np.maximum(np.abs(misses) / problem.wanted.huber_threshold, 1)
        normal = slopes[pulling].T @ sparse.diags(stiffness[pulling]) @ slopes[pulling]
        factors = splu(normal.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        direction, step = -factors.solve(slopes.T @ forces), np.zeros(len(values))
        longest = np.abs(direction).max()
        step[problem.free] = direction * _share(
            problem, misses, slopes @ direction, _LONGEST / max(longest, _LONGEST / 2)
        )
        for _ in range(_HALVINGS):
            if problem.cost(after := problem.misses(values + step)) <= problem.cost(misses):
                values, misses = values + step, after
                break
            step /= 2
        else:
            break
        if longest < _SETTLED:
            break
    else:
        return values, not problem.free.any()
    return values, True


def _share(problem: Problem, misses: Floats, change: Floats, most: float) -> float:
    """How much of a step is best if the misses change in proportion to it."""
    low, high = 0.0, most
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if (problem.forces(misses + middle * change) * change).sum() < 0 else (low, middle)
    return high
