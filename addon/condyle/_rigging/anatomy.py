"""What frames are fitted to, and what comes of it, at any kind of joint."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from .._arrays import Floats, unit
from .._errors import CondyleError, CondyleWarning
from .._geometry.curvature import convexity
from .._geometry.fits import (
    Cylinder,
    Plane,
    Sphere,
    cylinder_along,
    fit_cylinder,
    fit_plane,
    fit_sphere,
    principal_axes,
)
from .._geometry.mesh import Mesh, joined
from .._joints.bone import check_frame, cleaned
from .._joints.joint import ONE_PATCH, TWO_PATCHES
from .._joints.pose import nearest_rigid
from .._joints.prism import Prism

# A principal axis further than this from the line between the joint and the bone's middle is not its long axis.
_LONG = np.cos(np.radians(35))
# A bone is slender when it spreads this many times as far along one axis as along any other.
_SLENDER = 1.5
# The least `convexity` of a dome.
_DOME = 0.05

_Shape = TypeVar("_Shape", Cylinder, Plane, Sphere)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """A bone and its patches at this joint. `far_patches` are those of its other end, in a chain.

    A `frame` is the user's own, and is kept. An `earlier` one only tells which way round a hip's bone lies.
    `axis` is the direction of flexion, where the patches are too irregular or too round to show it.
    """

    mesh: Mesh
    patches: Mapping[str, Mesh]
    far_patches: Mapping[str, Mesh] = field(default_factory=dict)
    frame: Floats | None = None
    earlier: Floats | None = None
    axis: Floats | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """A shape in the mesh coordinates of the "proximal" or the "distal" bone."""

    role: str
    shape: Cylinder | Plane | Sphere


@dataclass(frozen=True, eq=False)
class FittedFrames:
    """Each 4×4 frame is in its own bone's mesh coordinates. `cylinder` is the condyles', at a hinge."""

    proximal: Floats
    distal: Floats
    prism: Prism
    cylinder: Cylinder | None
    fits: tuple[Fit, ...]


@dataclass(frozen=True, eq=False)
class Axes:
    """Where a frame belongs, whatever the convention: `distal` and `medial` are unit vectors at right angles."""

    origin: Floats
    distal: Floats
    medial: Floats


class Surface:
    """The patches of one end of a bone, facing outward."""

    def __init__(self, patches: Mapping[str, Mesh], label: str, axis: Floats | None = None) -> None:
        self.patches, self.label, self.axis, self.mesh = patches, label, axis, joined(*patches.values())
        self.medial: Floats | None = None
        if len(patches) == 2:
            self.medial = patches["medial"].centroid - patches["lateral"].centroid
            if np.linalg.norm(self.medial) < 0.02 * self.mesh.size:
                raise CondyleError(f"{label} cover the same place: medial and lateral must lie side by side")

    @cached_property
    def plane(self) -> Plane:
        return fit_plane(self.mesh)

    @cached_property
    def cylinder(self) -> Cylinder:
        """Its axis points medially, where there is a medial patch."""
        with _naming(self.label):
            return fit_cylinder(self.mesh, self.medial) if self.axis is None else cylinder_along(self.mesh, self.axis)

    @cached_property
    def sphere(self) -> Sphere:
        with _naming(self.label):
            return fit_sphere(self.mesh)


class BoneEnds:
    """A bone's outer surface, with the surface `near` this joint and perhaps the `far` one.

    With `only_slender`, a squat bone's principal axis is never taken for its long axis. Joint files that leave their
    frames to be fitted go without, so that their numbers stay as they were.
    """

    def __init__(self, anatomy: Anatomy, role: str, only_slender: bool = False) -> None:
        self.role, self.given, self.only_slender = role, None, only_slender
        for patches in (anatomy.patches, anatomy.far_patches or anatomy.patches):
            if set(patches) not in (set(TWO_PATCHES), set(ONE_PATCH)):
                given = " and ".join(patches) or "none"
                raise CondyleError(f"the {role} bone needs a medial and a lateral patch to fit to, but has {given}")
        if anatomy.frame is not None:
            check_frame(anatomy.frame, role)
            self.given = nearest_rigid(anatomy.frame)
        solid, patches = cleaned(anatomy.mesh, anatomy.patches, role)
        self.mesh, self.near, self.far = solid.mesh, Surface(patches, f"the {role} patches", anatomy.axis), None
        if anatomy.far_patches:
            with _naming(f"at the other end of the {role} bone"):
                self.far = Surface(
                    cleaned(anatomy.mesh, anatomy.far_patches, role)[1], f"the {role} bone's far patches"
                )
            if self.near.medial is not None and self.far.medial is not None and self.near.medial @ self.far.medial < 0:
                raise CondyleError(f"the medial and lateral patches are swapped at one end of the {role} bone")
        self.fits: list[Fit] = []

    def used(self, shape: _Shape) -> _Shape:
        self.fits.append(Fit(self.role, shape))
        return shape

    def long_axis(self, origin: Floats, *, femur: bool = False) -> Floats:
        """Pointing distally. `origin` is where the axis meets this joint. A `femur`'s starts in its head."""
        sign = 1 if self.role == "proximal" else -1
        if femur and self.far is not None and self.far.medial is None:
            return sign * unit(origin - self.used(self.far.sphere).centre)
        if self.far is not None:
            end = self.used(self.far.cylinder) if convexity(self.far.mesh) > 0 else self.used(self.far.plane)
            return sign * unit(origin - end.centre)
        outward, (variances, (*_, axis)) = unit(self.near.mesh.centroid - self.mesh.centroid), principal_axes(self.mesh)
        if abs(axis @ outward) > _LONG and (not self.only_slender or is_slender(variances)):
            return sign * np.sign(axis @ outward) * axis
        if self.only_slender and self.role == "distal" and convexity(self.near.mesh) > _DOME:
            # A talus reaches far forward of its dome, so the line through its middle leans.
            warn("the distal bone is too short to have a long axis, so its X is square to its surface; check it")
            return -self.near.plane.axis
        if self.given is None:
            warn(f"the {self.role} bone is too short to have a long axis, so its X runs through its middle; check it")
        return sign * outward


def is_slender(variances: Floats) -> bool:
    """Whether a bone with these principal variances, least first, has a long axis."""
    return bool(variances[2] > _SLENDER**2 * variances[1])


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except CondyleError as error:
        raise CondyleError(f"{place}: {error}") from error


def warn(message: str) -> None:
    warnings.warn(message, CondyleWarning, stacklevel=3)
