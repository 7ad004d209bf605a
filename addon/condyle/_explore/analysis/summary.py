"""The numbers that describe a result, as the report, the `volume` command and the Results panel give them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from ..._joints.pose import ANGLES
from ..result import Result
from .regions import AlphaShape, Region, alpha_shape, region_of
from .removal import removals_of

NO_VOLUME = "no 3-D volume"


@dataclass(frozen=True)
class Extent:
    """A region with its label, and its alpha shape if that was asked for and there is one."""

    label: str
    region: Region
    alpha: AlphaShape | None = None

    @property
    def by_cells(self) -> str:
        if not self.region.solid:
            return NO_VOLUME
        return "no cells in a search" if self.region.cell_volume is None else f"{self.region.cell_volume:,.0f} deg³"

    @property
    def by_alpha(self) -> str:
        return f"{self.alpha.volume:,.0f} deg³ (α = {self.alpha.radius:.3g}°)" if self.alpha else NO_VOLUME

    def rows(self) -> dict[str, str]:
        ranges = [str(span) for span in self.region.ranges] or ["none"] * 3
        return {
            "Poses": f"{self.region.count:,}",
            "Volume by cells": self.by_cells,
            "Volume by alpha shape": self.by_alpha,
            **{name.upper(): text for name, text in zip(ANGLES, ranges, strict=True)},
        }

    def numbers(self) -> dict[str, Any]:
        return {
            "poses": self.region.count,
            "cell_volume": self.region.cell_volume,
            "alpha_volume": self.alpha and self.alpha.volume,
            "alpha_radius": self.alpha and self.alpha.radius,
            "ranges": {name: asdict(span) for name, span in zip(ANGLES, self.region.ranges, strict=False)},
        }


def extents_of(result: Result, threshold: float, *, alpha: bool = True, radius: float | None = None) -> list[Extent]:
    """The extents of the viable region and of the high-scoring one. `radius` is the alpha radius in degrees."""
    extents = []
    for label, chosen in (("Viable", result.viable), (f"Score {threshold:g} and up", result.at_least(threshold))):
        extent = Extent(label, region_of(result, chosen))
        extents.append(replace(extent, alpha=alpha_shape(result, chosen, radius)) if alpha else extent)
    return extents


def numbers_of(result: Result, threshold: float, extents: list[Extent]) -> dict[str, Any]:
    viable, high = (extent.numbers() for extent in extents)
    return {
        "name": result.name,
        "provisional": result.provisional,
        "threshold": threshold,
        "viable": viable,
        "high": high,
    } | ({"limits": removals.numbers()} if (removals := removals_of(result)) else {})
