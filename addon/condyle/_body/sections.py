"""A stack of superellipse sections, |u/a|^k + |v/b|^k = 1, and the three ways of integrating it."""

from dataclasses import dataclass, replace
from math import gamma, pi

import numpy as np

from .._arrays import Flags, Floats, frozen
from .._errors import CondyleError
from .inertia import MassProperties, gathered

METHODS = ("exact", "paper", "gdi")
PAPER_EXPONENT, PAPER_FACTOR = 2.3, 1.047


@dataclass(frozen=True, eq=False)
class Sections:
    """(n, 3) centres and (n, 3) radii, sorted along `axis`, on which the radius is 0. Both vary linearly between.

    A body is stacked along x (axis 0) and a leg along z (axis 2). `front_first` is False when the front is last.
    """

    centres: Floats
    radii: Floats
    axis: int = 0
    front_first: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "centres", frozen(self.centres))
        object.__setattr__(self, "radii", frozen(self.radii))

    @property
    def stations(self) -> Floats:
        return self.centres[:, self.axis]

    @property
    def across(self) -> list[int]:
        """The two axes of a section, in right-handed order after `axis`."""
        return [(self.axis + 1) % 3, (self.axis + 2) % 3]

    def at(self, stations: Floats) -> "Sections":
        centres, radii = (
            np.stack([np.interp(stations, self.stations, column) for column in values.T], axis=1)
            for values in (self.centres, self.radii)
        )
        centres[:, self.axis] = stations
        return replace(self, centres=centres, radii=radii)

    def between(self, low: float, high: float) -> "Sections | None":
        low, high = max(low, self.stations[0]), min(high, self.stations[-1])
        if low >= high:
            return None
        return self.at(np.r_[low, self.stations[(self.stations > low) & (self.stations < high)], high])

    def contains(self, points: Floats, exponents: Floats, slack: float) -> Flags:
        """Whether each of (n, 3) points is inside, were the radii larger by the share `slack`."""
        along = points[:, self.axis]
        there = self.at(along)
        reach = np.maximum(there.radii[:, self.across] * (1 + slack), 1e-12)
        shares = np.minimum(np.abs(points - there.centres)[:, self.across] / reach, 2)
        within = (along >= self.stations[0]) & (along <= self.stations[-1])
        return within & ((shares ** exponents[:, None]).sum(axis=1) <= 1)


def area_factor(exponent: float) -> float:
    """A section's area is this times a·b."""
    return 4 * gamma(1 + 1 / exponent) ** 2 / gamma(1 + 2 / exponent)


def moment_factor(exponent: float) -> float:
    """A section's ∫u² dA is this times a³·b."""
    return 4 / 3 * gamma(1 + 3 / exponent) * gamma(1 + 1 / exponent) / gamma(1 + 4 / exponent)


def integrate(sections: Sections, exponent: float, method: str = "exact") -> MassProperties:
    """The mass properties of the stack at a density of 1."""
    if method not in METHODS:
        raise CondyleError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    if method == "paper":
        return _paper(sections, exponent)
    # Every integrand is a polynomial of degree 4 along a frustum, for which three Gauss points are exact.
    nodes, weights = np.polynomial.legendre.leggauss(3)
    shares = np.tile((nodes[:, None, None] + 1) / 2, 3)
    if method == "gdi":
        shares[..., sections.across] = 0 if sections.front_first else 1
    centres, radii = ((v[:-1] + shares * np.diff(v, axis=0)).reshape(-1, 3) for v in (sections.centres, sections.radii))
    boxes = np.outer(weights / 2, np.diff(sections.stations)).ravel() * radii[:, sections.across].prod(axis=1)
    volumes = area_factor(exponent) * boxes
    return gathered(float(volumes.sum()), volumes, centres, np.diag(moment_factor(exponent) * boxes @ radii**2))


def _paper(sections: Sections, exponent: float) -> MassProperties:
    """Snively et al. 2019: frusta with similar ends for mass, and thin plates of the mean radii for own inertia."""
    factor = PAPER_FACTOR if abs(exponent - PAPER_EXPONENT) < 1e-6 else area_factor(exponent) / pi
    lengths, areas = np.diff(sections.stations), factor * pi * sections.radii[:, sections.across].prod(axis=1)
    near, far, middle = areas[:-1], areas[1:], np.sqrt(areas[:-1] * areas[1:])
    total = near + middle + far
    volumes = lengths * total / 3
    shares = (near + 2 * middle + 3 * far) / (4 * np.where(total > 0, total, 1))
    centres = sections.centres[:-1] + shares[:, None] * np.diff(sections.centres, axis=0)
    radii = (sections.radii[:-1] + sections.radii[1:]) / 2
    own = factor * pi / 4 * (lengths * radii[:, sections.across].prod(axis=1)) @ radii**2
    if sections.axis == 2 and volumes.any():
        # The paper turns a leg as if straight, about an axis through the centres of its frusta.
        centres[:, :2] = np.average(centres[:, :2], axis=0, weights=volumes)
    return gathered(float(volumes.sum()), volumes, centres, np.diag(own))
