"""The configurations that a search may visit, and how far apart two of them are.

A *point* holds the free degrees of freedom only, each from its lower bound and in degrees. A length counts as the
angle that would move the rim of the distal articular surface as far.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError
from ..._geometry.mesh import joined
from ..._joints.conventions import straight_fe
from ..._joints.joint import Joint
from ..._joints.pose import ANGLES, DEGREES_OF_FREEDOM, TRANSLATIONS, wrapped
from ..grid import Grid

CIRCULAR = np.array([name in ("fe", "lar") for name in DEGREES_OF_FREEDOM])
# However narrow its bounds, an axis has this many cells.
_FEWEST_CELLS = 4
# In degrees. Tables round their poses, so one this near a bound is on it.
_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class Space:
    """The (6,) bounds `low` and `high`, both included; fe and lar may pass 180. `weights` are degrees to each unit.
    `straight` is the configuration of the straight limb, in the middle of the prism.
    """

    low: Floats
    high: Floats
    weights: Floats
    straight: Floats

    @cached_property
    def free(self) -> Flags:
        return self.low < self.high

    @cached_property
    def spans(self) -> Floats:
        return ((self.high - self.low) * self.weights)[self.free]

    @cached_property
    def closed(self) -> Flags:
        """Which of the free axes go all the way round."""
        return CIRCULAR[self.free] & (self.spans > 360 - 1e-9)

    @cached_property
    def neutral(self) -> Floats:
        """The point nearest to the straight limb."""
        return self.clipped(self.points(self.straight))

    def points(self, configurations: Floats) -> Floats:
        """The (..., free) points of (..., 6) configurations. An angle out of bounds is taken on the nearer side."""
        middle = (self.low + self.high) / 2
        nearest = np.where(CIRCULAR, middle + wrapped(configurations - middle), configurations)
        return ((nearest - self.low) * self.weights)[..., self.free]

    def configurations(self, points: Floats) -> Floats:
        rows = np.tile(self.low, (len(points), 1))
        rows[:, self.free] += points / self.weights[self.free]
        rows = np.clip(rows, self.low, self.high)
        return np.where(CIRCULAR & ((rows < -180) | (rows >= 180)), wrapped(rows), rows)

    def holds(self, points: Floats) -> Flags:
        return np.logical_and.reduce((points >= -_ROUNDING) & (points <= self.spans + _ROUNDING), axis=-1)

    def offsets(self, points: Floats, origins: Floats) -> Floats:
        """The shortest way from each origin to each point."""
        offsets = points - origins
        offsets[..., self.closed] -= 360 * np.rint(offsets[..., self.closed] / 360)
        return offsets

    def reflected(self, points: Floats) -> Floats:
        """The points brought back inside as by mirrors, so that nothing piles up on the bounds."""
        return self.clipped(np.where(self.closed, points, self.spans - np.abs(points % (2 * self.spans) - self.spans)))

    def clipped(self, points: Floats) -> Floats:
        # Twice, since the remainder of a tiny negative angle is 360 itself.
        return np.where(self.closed, points % 360 % 360, np.clip(points, 0, self.spans))

    def cells(self, points: Floats, edge: float) -> Ints:
        """A number for the cell that each point lies in."""
        counts = np.maximum(np.ceil(self.spans / edge), _FEWEST_CELLS)
        indices = np.minimum(points / self.spans * counts, counts - 1).astype(np.uint64)
        keys = np.zeros(len(points), dtype=np.uint64)
        for along, count in zip(indices.T, counts, strict=True):
            # Odd, so that an overflow at a very fine edge loses no axis.
            keys = keys * np.uint64(int(count) | 1) + along
        return keys


def space_of(joint: Joint, bounds: Mapping[str, Sequence[float] | None]) -> Space:
    """What is not bounded takes all that it can. Translations are cut back to the prism."""
    angles = {name: bounds[name] for name in ANGLES if bounds.get(name) is not None}
    grid = Grid(360, **angles)  # type: ignore[arg-type]
    if grid.abad[1] > 90:
        raise CondyleError(f"abad must stay within -90 to 90, not {grid.abad[0]:g} to {grid.abad[1]:g}")
    ends = [(axis.low, axis.low + axis.span) for axis in grid.axes]
    for name, allowed in zip(TRANSLATIONS, joint.prism.bounds.T, strict=True):
        ends.append(_within(name, bounds.get(name), allowed, joint.unit))
    low, high = np.array(ends).T
    if (low == high).all():
        raise CondyleError("the bounds hold all six degrees of freedom fixed, which leaves nothing to search")
    lever = joined(*joint.in_frames[1].patches).size / 2
    straight = np.r_[straight_fe(joint.kind), 0, 0, joint.prism.bounds.mean(axis=0)]
    return Space(low, high, np.repeat([1, math.degrees(1 / lever)], 3), straight)


def _within(name: str, ends: Sequence[float] | None, allowed: Floats, unit: str) -> tuple[float, float]:
    try:
        low, high = (float(end) for end in (allowed if ends is None else ends))
    except (TypeError, ValueError):
        raise CondyleError(f"{name} must be two lengths, low and high, not {ends!r}") from None
    if not low <= high:
        raise CondyleError(f"the bounds exclude every pose: {name} must run from low to high, not {low:g} to {high:g}")
    slack = 1e-5 * np.abs(allowed).max()
    if low > allowed[1] + slack or high < allowed[0] - slack:
        raise CondyleError(
            f"the bounds exclude every pose: {name} from {low:g} to {high:g} lies outside the prism, which spans "
            f"{allowed[0]:g} to {allowed[1]:g} {unit}; a search never leaves the prism"
        )
    return float(np.clip(low, *allowed)), float(np.clip(high, *allowed))
