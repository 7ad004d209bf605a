"""A whole animal, and what it weighs."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from .._errors import CondyleError, warn
from .._geometry.mesh import Mesh, joined
from .inertia import MassProperties, combined
from .loft import loft
from .parts import Part
from .sections import METHODS, Sections
from .shells import probes

# An air space traced against the body wall may pass it by this share of the radius.
_WALL_SLACK = 0.02
# In kg/m³. Nothing alive is lighter throughout, so such a figure is in g/cm³.
_LEAST_LIKELY_DENSITY = 20
# In m. No animal is longer, so such a figure is in another unit.
_LONGEST = 60


@dataclass(frozen=True, eq=False)
class Masses:
    """A weighed body: the axial `regions` before `air`, which is negative, is taken from them, and one `leg`."""

    regions: list[tuple[str, MassProperties]]
    air: list[MassProperties]
    leg: MassProperties | None

    @property
    def axial(self) -> MassProperties:
        return combined([*(region for _, region in self.regions), *self.air])

    @property
    def midline(self) -> float:
        return float(self.axial.centre[1])

    @property
    def whole(self) -> MassProperties:
        """The axial body and both legs."""
        return combined([self.axial, self.leg, self.leg.mirrored(self.midline)]) if self.leg else self.axial

    @property
    def swinging(self) -> MassProperties | None:
        """What turns above the stance foot: the axial body and the other leg."""
        return combined([self.axial, self.leg]) if self.leg else None


@dataclass(frozen=True, eq=False)
class Body:
    """An axial body with its air spaces, and one hind leg where it stands; the other is its mirror image."""

    axial: Part
    leg: Part | None = None
    air: tuple[Part, ...] = ()

    def __post_init__(self) -> None:
        points = {space: probes(loft(space)) for space in self.air}
        for space in self.air:
            outside = ~self.axial.contains(points[space], _WALL_SLACK)
            if outside.any():
                where = points[space][outside][0, 0]
                raise CondyleError(f"the air space {space.name} reaches outside the body, at x = {where:.4g} m")
        for one, other in permutations(self.air, 2):
            if one.contains(points[other], -_WALL_SLACK).mean() > 0.01:
                warn(f"the air spaces {one.name} and {other.name} overlap, and what they share is removed twice")
                break
        length = self.axial.span[1] - self.axial.span[0]
        if length > _LONGEST:
            warn(f"the body is {length:,.0f} m long; check its unit or its scale")
        densest = max(tissue.density for tissue in self.axial.tissues)
        if 1 != densest < _LEAST_LIKELY_DENSITY:
            warn(f"densities are in kg/m³, and {densest:g} looks like g/cm³")

    @property
    def methods(self) -> tuple[str, ...]:
        """The approximations are ways of summing slices, which a mesh does not have."""
        return METHODS if isinstance(self.axial.shape, Sections) else METHODS[:1]

    def weigh(self, method: str = "exact") -> Masses:
        if method not in self.methods:
            raise CondyleError(f"the method {method!r} does not apply here; choose from {', '.join(self.methods)}")
        air = [
            volume.denser(tissue.bulk_density).removed()
            for space in self.air
            for bound, tissue in zip(self.axial.bounds, self.axial.tissues, strict=True)
            for volume in space.volumes(method, *bound)
            if volume
        ]
        leg = combined(region for _, region in self.leg.weighed(method)) if self.leg else None
        masses = Masses(self.axial.weighed(method), air, leg)
        if method == "exact" and masses.axial.mass <= 0:
            raise CondyleError(f"{self.axial.name} has no volume" + (" beside its air spaces" if air else ""))
        if method == "exact" and self.leg and leg and leg.mass <= 0:
            raise CondyleError(f"{self.leg.name} has no volume")
        return masses

    def legs(self, midline: float) -> Mesh | None:
        """The surface of both legs."""
        if not self.leg:
            return None
        mirror, leg = np.diag([1.0, -1, 1, 1]), loft(self.leg)
        mirror[1, 3] = 2 * midline
        return joined(leg, leg.transformed(mirror))
