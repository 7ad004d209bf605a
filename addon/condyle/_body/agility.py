"""The agility indices of Snively et al. 2019, and how far its sensitivity cases move them."""

import math
from dataclasses import dataclass, fields, replace
from itertools import product

import numpy as np

from .._errors import CondyleError
from .body import Masses

CM2_PER_M2 = 1e4
# In N/cm²: the paper's sub-maximal specific tension.
SPECIFIC_TENSION = 20
# In cm² for each kg^(2/3) of body. Both muscles' areas are of the order of 10; beyond these a unit has slipped.
_LIKELY_AREA = (0.05, 500)
TAIL, RIBCAGE = ("tail",), ("trunk", "ribcage")
SEMICIRCLE_NOTE = (
    "The caudofemoralis section is one semicircle for both sides, whose radius is the depth from the caudal ribs to "
    "the haemal spine's tip, less the centrum. The paper does not settle this; enter an area to use another reading."
)


@dataclass(frozen=True)
class Specimen:
    """Each field is a column of the table of specimens, and is None where it is not known.

    The body is the axial body and the leg is one leg. Each inertia is in yaw about its own centre of mass,
    and the distance between those two centres is horizontal.
    """

    body_mass_kg: float
    body_inertia_kgm2: float
    leg_mass_kg: float | None = None
    leg_inertia_kgm2: float | None = None
    leg_distance_m: float | None = None
    ilium_area_cm2: float | None = None
    caudofemoralis_area_cm2: float | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            may_be_zero = field.name.startswith("leg")
            if value is not None and not (0 < value < math.inf or (may_be_zero and value == 0)):
                raise CondyleError(
                    f"{field.name} must be {'zero or more' if may_be_zero else 'above zero'}, not {value:g}"
                )

    @property
    def warnings(self) -> list[str]:
        areas = {"an ilium": self.ilium_area_cm2, "a caudofemoralis section": self.caudofemoralis_area_cm2}
        return [
            f"{name} of {area:g} cm² is unlikely in a body of {self.body_mass_kg:g} kg; check the units"
            for name, area in areas.items()
            if area and not _LIKELY_AREA[0] < area / self.body_mass_kg ** (2 / 3) < _LIKELY_AREA[1]
        ]


@dataclass(frozen=True)
class Case:
    """One sensitivity case, as factors on the reconstruction's sizes."""

    tail_depth: float = 1.0
    tail_width: float = 1.0
    ribcage_width: float = 1.0


def specimen_of(masses: Masses, ilium: float | None, caudofemoralis: float | None) -> Specimen:
    """The row of a table of specimens for a weighed body. Areas are in cm²."""
    axial, leg = masses.axial, masses.leg
    specimen = Specimen(axial.mass, axial.yaw_inertia, ilium_area_cm2=ilium, caudofemoralis_area_cm2=caudofemoralis)
    if not leg:
        return specimen
    distance = float(np.linalg.norm((leg.centre - axial.centre)[:2]))
    return replace(specimen, leg_mass_kg=leg.mass, leg_inertia_kgm2=leg.yaw_inertia, leg_distance_m=distance)


def caudofemoralis_area(depth: float, centrum_width: float, centrum_height: float) -> float:
    """In cm², from metres: a semicircle below the caudal ribs, less an elliptical centrum."""
    if depth <= 0 or centrum_width < 0 or centrum_height < 0:
        raise CondyleError("the tail's depth must be above zero, and the centrum's width and height not negative")
    area = math.pi / 2 * depth**2 - math.pi / 4 * centrum_width * centrum_height
    if area <= 0:
        raise CondyleError(f"the centrum is larger than the semicircle of a tail {depth:g} m deep; check their units")
    return area * CM2_PER_M2


def indices(specimen: Specimen) -> dict[str, float | None]:
    """Whole mass, and inertia and every index in both stances. What needs an unknown value is None."""
    body, leg, ilium = specimen.body_mass_kg, specimen.leg_mass_kg, specimen.ilium_area_cm2
    mass = None if leg is None else body + 2 * leg
    stances: dict[str, float | None] = {"planted": specimen.body_inertia_kgm2, "one_leg": None}
    if leg is not None and specimen.leg_inertia_kgm2 is not None and specimen.leg_distance_m is not None:
        # m_body·r_body² + m_leg·r_leg² about their common centre is the reduced mass times the distance squared.
        offsets = body * leg / (body + leg) * specimen.leg_distance_m**2
        stances["one_leg"] = specimen.body_inertia_kgm2 + specimen.leg_inertia_kgm2 + offsets
    torque = mass ** (1 / 3) / 100 * ilium * SPECIFIC_TENSION if mass and ilium else None
    found = {"mass_kg": mass} | {f"inertia_{stance}_kgm2": inertia for stance, inertia in stances.items()}
    for name, drive in (("force", ilium), ("caudofemoralis", specimen.caudofemoralis_area_cm2), ("moment", torque)):
        for stance, inertia in stances.items():
            found[f"agility_{name}_{stance}"] = drive / inertia if drive and inertia else None
    return found


def varied(masses: Masses, ilium: float | None, caudofemoralis: float | None, case: Case) -> dict[str, float]:
    """Every known quantity under one case. The muscle's section goes with the square of depth, as in the paper."""
    factors = dict.fromkeys(TAIL, (case.tail_width, case.tail_depth)) | dict.fromkeys(RIBCAGE, (case.ribcage_width, 1))
    regions = [(name, part.stretched(*factors.get(_kind(name), (1, 1)))) for name, part in masses.regions]
    masses = replace(masses, regions=regions)
    muscle = caudofemoralis and caudofemoralis * case.tail_depth**2 * case.tail_width
    found = {
        "body_mass_kg": masses.axial.mass,
        "com_m": float(masses.axial.centre[0]),
        "caudofemoralis_area_cm2": muscle,
    } | indices(specimen_of(masses, ilium, muscle))
    return {name: value for name, value in found.items() if value is not None}


def sensitivity(
    masses: Masses, ilium: float | None, caudofemoralis: float | None, ribcage: float = 0.1
) -> dict[str, dict[str, float]]:
    """For each quantity: its low, best and high over every combination of the cases, then its value in each alone."""
    if not 0 <= ribcage < 1:
        raise CondyleError(f"the change in ribcage width must be a share from 0 to below 1, not {ribcage:g}")
    kinds = {_kind(name) for name, _ in masses.regions}
    for needed in (TAIL, RIBCAGE):
        if kinds.isdisjoint(needed):
            raise CondyleError(f"the sensitivity cases need a region named {' or '.join(needed)}")
    depths, widths, ribcages = (1, 0.9, 1.1), (1, 1.4), (1, 1 - ribcage, 1 + ribcage)
    every = {
        case: varied(masses, ilium, caudofemoralis, case)
        for case in (Case(*factors) for factors in product(depths, widths, ribcages))
    }
    alone = {
        "tail_shallow": Case(tail_depth=depths[1]),
        "tail_deep": Case(tail_depth=depths[2]),
        "tail_wide": Case(tail_width=widths[1]),
        "ribcage_narrow": Case(ribcage_width=ribcages[1]),
        "ribcage_wide": Case(ribcage_width=ribcages[2]),
    }
    table = {}
    for quantity, best in every[Case()].items():
        values = [found[quantity] for found in every.values()]
        table[quantity] = {"low": min(values), "best": best, "high": max(values)}
        table[quantity] |= {name: every[case][quantity] for name, case in alone.items()}
    return table


def _kind(name: str) -> str:
    """`Tail base` and `tail_2` are both tail."""
    return next(iter(name.replace("_", " ").replace(".", " ").casefold().split()), "")
