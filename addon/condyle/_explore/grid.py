"""The rotations that a sweep visits.

Every rotation has a key: its index, in C order, in a lattice fine enough for refinement. The sweep's own
rotations are every `ratio`-th point of that lattice, so a key means the same before and after refinement.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Floats, Ints
from .._errors import CondyleError
from .._joints.pose import ANGLES, wrapped
from .._limits import MAX_ROTATIONS

MIN_STEP = 1e-4
_DECIMALS = 9
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Axis:
    """One angle: `count` values every `step` from `low`, and `ratio` lattice points to each step."""

    low: float
    span: float
    step: float
    circular: bool

    @property
    def count(self) -> int:
        return max(1, math.ceil(self.span / self.step - _ROUNDING))

    @property
    def closed(self) -> bool:
        """Whether it goes all the way round, so that its last value lies next to its first."""
        return self.circular and self.span == 360

    @property
    def ratio(self) -> int:
        return math.ceil(self.step)

    @cached_property
    def cells(self) -> Ints:
        """For each lattice point, the nearest of the `count` values. An angle with one value is held there."""
        if self.count == 1:
            return np.zeros(1, dtype=np.int64)
        points = math.ceil(self.span * self.ratio / self.step - _ROUNDING)
        if not self.circular:
            points = min(points, math.floor((90 - self.low) * self.ratio / self.step + _ROUNDING) + 1)
        cells = (np.arange(points, dtype=np.int64) + self.ratio // 2) // self.ratio
        return cells % self.count if self.closed else np.minimum(cells, self.count - 1)

    def angles(self, points: Ints) -> Floats:
        degrees = np.round(self.low + points * self.step / self.ratio, _DECIMALS)
        return np.round(wrapped(degrees) if self.circular else degrees, _DECIMALS) + 0.0


@dataclass(frozen=True)
class Grid:
    """Rotations every `step` degrees in ranges [low, high). fe and lar may wrap, and equal ends hold an angle."""

    step: float = 5.0
    fe: tuple[float, float] = (-180.0, 180.0)
    abad: tuple[float, float] = (-90.0, 90.0)
    lar: tuple[float, float] = (-180.0, 180.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "step", _checked_step(self.step))
        for name in ANGLES:
            object.__setattr__(self, name, _checked_range(name, getattr(self, name)))
        abad = self.axes[1]
        if abad.low < -90 or abad.low + (abad.count - 1) * self.step > 90 + _ROUNDING:
            raise CondyleError(f"abad must stay within -90 to 90, not {self.abad[0]:g} to {self.abad[1]:g}")
        if self.count > MAX_ROTATIONS:
            raise CondyleError(
                f"a step of {self.step:g}° gives {self.count:,} rotations, and a sweep takes at most "
                f"{MAX_ROTATIONS:,}; use a larger step or narrower ranges"
            )

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        """fe, abad and lar."""
        ranges = {name: getattr(self, name) for name in ANGLES}
        return tuple(Axis(low, _span(low, high), self.step, name != "abad") for name, (low, high) in ranges.items())

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.count for axis in self.axes)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def whole(self) -> bool:
        """Whether it covers all of pose space."""
        fe, abad, lar = self.axes
        return fe.closed and lar.closed and abad.low == -90 and abad.span >= 180

    @property
    def fine_step(self) -> float:
        """1°, or the largest step below that which divides the grid's own."""
        return self.step / math.ceil(self.step)

    @property
    def lattice(self) -> tuple[int, ...]:
        return tuple(len(axis.cells) for axis in self.axes)

    def keys(self) -> Ints:
        """The grid's own rotations, in order."""
        return self.keys_of([np.arange(axis.count) * axis.ratio for axis in self.axes])

    def keys_of(self, points: Sequence[Ints]) -> Ints:
        """Every combination of the lattice points given for each angle."""
        return np.ravel_multi_index(np.ix_(*points), self.lattice).ravel()

    def rotations(self, keys: Ints) -> Floats:
        """(n, 3) fe, abad and lar, with fe and lar in [-180, 180)."""
        points = np.unravel_index(keys, self.lattice)
        return np.stack([axis.angles(along) for axis, along in zip(self.axes, points, strict=True)], axis=1)

    def cells(self, keys: Ints) -> Ints:
        """For each key, the index in `keys()` of the nearest of the grid's own rotations."""
        points = np.unravel_index(keys, self.lattice)
        cells = tuple(axis.cells[along] for axis, along in zip(self.axes, points, strict=True))
        return np.ravel_multi_index(cells, self.shape)


def _checked_step(step: float) -> float:
    try:
        if MIN_STEP <= float(step) <= 360:
            return float(step)
    except (TypeError, ValueError):
        pass
    raise CondyleError(f"step must be a number of degrees from {MIN_STEP:g} to 360, not {step!r}")


def _checked_range(name: str, ends: Sequence[float]) -> tuple[float, float]:
    try:
        low, high = (float(end) for end in ends)
    except (TypeError, ValueError):
        raise CondyleError(f"{name} must be two angles, low and high, not {ends!r}") from None
    given = f"{low:g} to {high:g}"
    if not (abs(low) <= 720 and abs(high) <= 720):
        raise CondyleError(f"the ends of {name} must be finite angles within ±720°, not {given}")
    if name == "abad" and low > high:
        raise CondyleError(f"abad does not wrap: give its lower end first, not {given}")
    if round(abs(high - low), _DECIMALS) > 360:
        raise CondyleError(f"{name} goes round more than once: {given}")
    return low, high


def _span(low: float, high: float) -> float:
    span = round(high - low, _DECIMALS)
    return span if span >= 0 else (span % 360 or 360)
