"""A surface of revolution, and how well points agree with it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._arrays import Floats, dot
from .cloud import Cloud

# A point is no part of the surface once it is this share of the radius off it, or its normal leans this far (a chord).
OFF, LEAN = 0.3, 0.8
# The condyles are the points whose misfit is below this.
FITS = 0.7
# Between these angles from the axis, a normal passes from the trochlea to its flank.
_FLANK = np.cos(np.radians(40)), np.cos(np.radians(25))


@dataclass(frozen=True, eq=False)
class Trochlea:
    """A surface of revolution about the line through `centre` along the unit vector `axis`, which points medially.

    It has the `radii` at the evenly spaced `heights` along the axis. `radius` is their mean over the surface found.
    """

    centre: Floats
    axis: Floats
    heights: Floats
    radii: Floats
    radius: float

    @cached_property
    def slopes(self) -> Floats:
        return np.gradient(self.radii, self.heights)

    def polar(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The height of each of (n, 3) points along the axis, its distance from it, and its unit direction from it."""
        heights = (points - self.centre) @ self.axis
        offsets = points - self.centre - heights[:, None] * self.axis
        distances = np.sqrt(dot(offsets, offsets)) + 1e-12 * self.radius
        return heights, distances, offsets / distances[:, None]

    def offsets(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each point's height, how far it lies outside the surface, and the surface's (n, 3) normal beneath it."""
        heights, distances, outward = self.polar(points)
        slopes = np.interp(heights, self.heights, self.slopes)
        cosines = 1 / np.sqrt(1 + slopes**2)
        normals = cosines[:, None] * (outward - slopes[:, None] * self.axis)
        return heights, (distances - np.interp(heights, self.heights, self.radii)) * cosines, normals

    def misfits(self, cloud: Cloud) -> Floats:
        """For each point, 0 where it and its normal agree with the surface, and 1 or more where it is no part of it.

        A lean round the axis counts twice, as it is what tells the neck from the condyles.
        """
        heights, gaps, normals = self.offsets(cloud.points)
        lean = cloud.normals - normals
        squares = (gaps / (OFF * self.radius)) ** 2 + (dot(lean, lean) + self.skews(cloud) ** 2) / LEAN**2
        beyond = (heights < self.heights[0]) | (heights > self.heights[-1])
        return np.where(beyond, np.inf, np.sqrt(squares + self.flanking(cloud) ** 2))

    def skews(self, cloud: Cloud) -> Floats:
        """How far each normal leans round the axis, as a sine. It is 0 all over any surface of revolution."""
        return dot(cloud.normals, np.cross(self.axis, self.polar(cloud.points)[2]))

    def flanking(self, cloud: Cloud) -> Floats:
        """From 0 to 1, how far each point looks out along the axis, as a flank does and a groove's wall does not."""
        outward = np.sign((cloud.points - self.centre) @ self.axis) * (cloud.normals @ self.axis)
        return np.interp(outward, _FLANK, (0, 1))

    def squared_off(self, low: float, high: float) -> "Trochlea":
        """The same surface between two heights, and cylinders beyond them."""
        return replace(self, radii=np.interp(np.clip(self.heights, low, high), self.heights, self.radii))


def biweight(misfits: Floats) -> Floats:
    """Tukey's weights, which fall smoothly from 1 at a misfit of 0 to nothing at 1."""
    return np.maximum(1 - misfits**2, 0) ** 2
