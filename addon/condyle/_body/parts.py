"""A body as parts (the axial body, one leg, air spaces), each a shape divided into regions of one tissue."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Flags, Floats
from .._errors import CondyleError
from .._geometry.mesh import Mesh
from .inertia import MassProperties, combined
from .sections import Sections, integrate
from .shells import inside, slabs

EXPONENTS = (0.5, 1000.0)
# A cut this near a section, as a share of the part's length, is at that section.
_SNAP = 1e-7


@dataclass(frozen=True)
class Tissue:
    """What a region is made of. `density` is in kg/m³, and `air` is the share of the volume that weighs nothing."""

    name: str = ""
    exponent: float = 2.3
    density: float = 1000.0
    air: float = 0.0

    def __post_init__(self) -> None:
        where = f" of the region {self.name}" if self.name else ""
        if not EXPONENTS[0] <= self.exponent <= EXPONENTS[1]:
            raise CondyleError(
                f"the exponent{where} must be from {EXPONENTS[0]:g} to {EXPONENTS[1]:g}, not {self.exponent:g}"
            )
        if not 0 < self.density < math.inf:
            raise CondyleError(f"the density{where} must be above zero, not {self.density:g}")
        if not 0 <= self.air < 1:
            raise CondyleError(f"the air share{where} must be from 0 to below 1, not {self.air:g}")

    @property
    def bulk_density(self) -> float:
        return self.density * (1 - self.air)


@dataclass(frozen=True, eq=False)
class Part:
    """A shape of several `tissues`, which change at the rising stations `cuts`, in m. A mesh is cut along x."""

    name: str
    shape: Sections | Mesh
    tissues: tuple[Tissue, ...] = (Tissue(),)
    cuts: tuple[float, ...] = ()

    @property
    def span(self) -> tuple[float, float]:
        along = self.shape.stations if isinstance(self.shape, Sections) else self.shape.vertices[:, 0]
        return float(along.min()), float(along.max())

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return list(zip((-math.inf, *self.cuts), (*self.cuts, math.inf), strict=True))

    def region_at(self, stations: Floats) -> list[Tissue]:
        return [self.tissues[index] for index in np.searchsorted(self.cuts, stations)]

    def divided(self, regions: Sequence[tuple[float, Tissue]], front_first: bool = True) -> "Part":
        """Each region starts at a share of the length from the front, and runs to the start of the next."""
        regions = sorted(regions, key=lambda region: region[0])
        starts, tissues = np.array([start for start, _ in regions]), tuple(tissue for _, tissue in regions)
        for start, tissue, step in zip(starts, tissues, np.diff(starts, prepend=-1), strict=True):
            if not 0 <= start < 1:
                raise CondyleError(f"the region {tissue.name} starts at {start:g} of the length, outside 0 to below 1")
            if step <= 0:
                raise CondyleError(f"the region {tissue.name} starts where another does, at {start:g} of the length")
        if not len(starts):
            return self
        if starts[0] > 0:
            starts, tissues = np.r_[0, starts], (self.tissues[0 if front_first else -1], *tissues)
        low, high = self.span
        cuts = low + (starts[1:] if front_first else 1 - starts[:0:-1]) * (high - low)
        for station in self.shape.stations if isinstance(self.shape, Sections) else ():
            cuts[np.abs(cuts - station) < _SNAP * (high - low)] = station
        return replace(self, tissues=tissues if front_first else tissues[::-1], cuts=tuple(cuts.tolist()))

    def volumes(self, method: str, low: float = -math.inf, high: float = math.inf) -> list[MassProperties | None]:
        """Each region at a density of 1, as far as it lies between two stations; None where it does not."""
        bounds = [(max(start, low), min(end, high)) for start, end in self.bounds]
        if isinstance(self.shape, Mesh):
            return list(slabs(self.shape, np.clip([low, *self.cuts, high], low, high)))
        pieces = [self.shape.between(*bound) for bound in bounds]
        return [
            integrate(piece, tissue.exponent, method) if piece else None
            for piece, tissue in zip(pieces, self.tissues, strict=True)
        ]

    def weighed(self, method: str) -> list[tuple[str, MassProperties]]:
        pairs = zip(self.volumes(method), self.tissues, strict=True)
        regions = [(tissue.name, volume.denser(tissue.bulk_density)) for volume, tissue in pairs if volume]
        whole = combined(region for _, region in regions)
        if not np.isfinite(whole.spread).all():
            raise CondyleError(f"{self.name} is too large to compute; check its unit")
        return regions

    def contains(self, points: Floats, slack: float) -> Flags:
        """Whether (n, 3) points are inside. A negative `slack` leaves out the surface; a positive one takes it in."""
        if isinstance(self.shape, Mesh):
            return inside(self.shape, points, surface=slack > 0)
        exponents = np.array([tissue.exponent for tissue in self.region_at(points[:, self.shape.axis])])
        return self.shape.contains(points, exponents, slack)
