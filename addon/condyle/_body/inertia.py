"""Mass, its centre and its spread. A body lies along x with z up, in metres and kilograms."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats


@dataclass(frozen=True, eq=False)
class MassProperties:
    """A solid's m³ and kg, its (3,) centre of mass, and its (3, 3) `spread`: the integral of r rᵀ dm about that."""

    volume: float
    mass: float
    centre: Floats
    spread: Floats

    @property
    def tensor(self) -> Floats:
        """The inertia tensor about the centre of mass; its off-diagonal terms are -∫xy dm and so on."""
        return np.trace(self.spread) * np.eye(3) - self.spread

    @property
    def yaw_inertia(self) -> float:
        return float(self.spread[0, 0] + self.spread[1, 1])

    def denser(self, factor: float) -> "MassProperties":
        return MassProperties(self.volume, self.mass * factor, self.centre, self.spread * factor)

    def removed(self) -> "MassProperties":
        """What a sum must include to take this away."""
        return MassProperties(-self.volume, -self.mass, self.centre, -self.spread)

    def stretched(self, width: float, depth: float) -> "MassProperties":
        """Made wider and deeper about its own centre, at the same density."""
        axes, growth = np.array([1, width, depth]), width * depth
        return MassProperties(
            self.volume * growth, self.mass * growth, self.centre, self.spread * np.outer(axes, axes) * growth
        )

    def mirrored(self, midline: float) -> "MassProperties":
        """Its twin on the other side of the plane y = `midline`."""
        axes = np.array([1, -1, 1])
        centre = self.centre * axes + np.array([0, 2 * midline, 0])
        return MassProperties(self.volume, self.mass, centre, self.spread * np.outer(axes, axes))


def gathered(volume: float, masses: Floats, centres: Floats, own_spread: Floats) -> MassProperties:
    """The parallel axis theorem for (n,) masses at (n, 3) centres, whose own spreads sum to `own_spread`."""
    mass = float(masses.sum())
    centre = masses @ centres / mass if mass else np.zeros(3)
    offsets = centres - centre
    return MassProperties(volume, mass, centre, own_spread + (offsets.T * masses) @ offsets)


def combined(parts: Iterable[MassProperties]) -> MassProperties:
    parts = list(parts)
    masses, centres = np.array([part.mass for part in parts]), np.array([part.centre for part in parts])
    return gathered(sum(part.volume for part in parts), masses, centres, np.sum([part.spread for part in parts], 0))
