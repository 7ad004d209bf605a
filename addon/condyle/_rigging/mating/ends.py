"""The end of a bone that takes part in a joint, as far as rough directions or a neighbouring bone show it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._arrays import Flags, Floats, dot, unit
from ..._errors import CondyleError
from ..._geometry.fits import across, principal_axes
from ..._geometry.mesh import Mesh
from ..anatomy import is_slender
from .cloud import Cloud, cloud_of, quantiles, thickness

# An end is sampled this many times across its width, out to this many widths from its middle.
_SAMPLES, _REACH = 32, 1.3
# The tip of a bone is as deep as this share of its width.
_DEPTH = 0.5
# And at least this share of the bone's thickness, so that it reaches past a malleolus or a lip.
_LEAST_DEPTH = 0.7
# A principal axis further than this from the line between a joint and the bone's middle is not its long axis.
_LONG = np.cos(np.radians(35))
_FACING = np.cos(np.radians(55))
_LEAST_POINTS = 20


@dataclass(frozen=True, eq=False)
class Shell:
    """A whole bone as one closed, outward-facing mesh."""

    mesh: Mesh

    @cached_property
    def thickness(self) -> float:
        return thickness(self.mesh)

    @cached_property
    def cloud(self) -> Cloud:
        """All of the bone, sampled just finely enough to find its ends."""
        return cloud_of(self.mesh, max(self.thickness / 12, np.sqrt(self.mesh.areas.sum() / 20_000)))

    def towards(self, point: Floats, otherwise: Floats | None = None) -> Floats:
        """The bone's long axis, as a unit vector to its end at a point.

        A bone that has none that way gives `otherwise`, or else the line from its middle.
        """
        line, (variances, (*_, axis)) = unit(point - self.mesh.centroid), principal_axes(self.mesh)
        if abs(axis @ line) > _LONG and is_slender(variances):
            return np.sign(axis @ line) * axis
        return line if otherwise is None else otherwise


@dataclass(frozen=True, eq=False)
class End:
    """One end of a bone. `face` flags the points that look towards the other bone, along the unit vector `outward`.

    `medial` is a unit vector square to `outward`. Both are rough: fits start from them and do not keep them.
    """

    mesh: Mesh
    cloud: Cloud
    face: Flags
    outward: Floats
    medial: Floats

    @cached_property
    def middle(self) -> Floats:
        return self.cloud.mean(self.face)

    @cached_property
    def width(self) -> float:
        return _extent(self.cloud, self.face, self.medial)

    @cached_property
    def area(self) -> float:
        return float(self.cloud.areas @ self.face)

    def turned(self, twist: float, tilt: float) -> Floats:
        """`medial` after a twist about `outward` and a tilt towards it, in radians."""
        sideways = np.cross(self.outward, self.medial)
        return np.cos(tilt) * (np.cos(twist) * self.medial + np.sin(twist) * sideways) + np.sin(tilt) * self.outward

    def angles(self, axis: Floats) -> Floats:
        """The twist and the tilt that turn `medial` into a unit vector."""
        twist = np.arctan2(axis @ np.cross(self.outward, self.medial), axis @ self.medial)
        return np.array([twist, np.arcsin(np.clip(axis @ self.outward, -1, 1))])

    @cached_property
    def curvature(self) -> float:
        """The face's typical curvature in the plane of flexion: 1/radius on condyles, and below 0 in cotyles."""
        face = self.cloud.subset(self.face)
        pairs = face.tree.query_pairs(0.35 * self.width, output_type="ndarray")
        steps, turns = (np.subtract(*values[pairs.T]) for values in (face.points, face.normals))
        lengths = dot(steps, steps)
        kept = (np.abs(steps @ self.medial) < face.spacing) & (lengths > (0.12 * self.width) ** 2)
        if not kept.any():
            return 0.0
        # Every end is convex at its rim, so the middle counts for most.
        offsets = (face.points - self.middle) @ np.cross(self.outward, self.medial)
        weights = face.areas * np.exp(-(offsets**2) / np.average(offsets**2, weights=face.areas))
        return float(quantiles((dot(steps, turns) / lengths)[kept], weights[pairs[kept]].prod(axis=1), 0.5))


def tip(bone: Shell, outward: Floats, medial: Floats, depth: float = 0.0) -> End:
    """What is seen of a bone's extreme from along the unit vector `outward`, down to at least the given depth."""
    cloud = bone.cloud
    heights = cloud.points @ outward
    cells = np.unique((cloud.points @ across(outward).T) // (2 * cloud.spacing), axis=0, return_inverse=True)[1].ravel()
    tops = np.full(cells.max() + 1, -np.inf)
    np.maximum.at(tops, cells, heights)
    seen = (cloud.normals @ outward > _FACING) & (heights > tops[cells] - 4 * cloud.spacing)
    depth = max(depth, _LEAST_DEPTH * bone.thickness)
    for _ in range(3):
        face = seen & (heights > heights.max() - depth)
        depth = max(depth, _DEPTH * _extent(cloud, face, medial))
    return _end(bone, face, outward, medial)


def tip_at(bone: Shell, outward: Floats, medial: Floats, point: Floats, width: float) -> End:
    """The one of a bone's tips that lies at a point, for a mate of the given width."""
    cloud, centre = bone.cloud, point
    slab = (cloud.points - point) @ outward > -_DEPTH * width
    for _ in range(4):
        near = slab & (np.abs((cloud.points - centre) @ medial) < 0.7 * width)
        near &= np.linalg.norm(cloud.points - centre, axis=1) < 1.2 * width
        seed = np.exp(-np.linalg.norm(cloud.points - point, axis=1) / cloud.spacing)
        face = cloud.piece_at(near, seed) & (cloud.normals @ outward > _FACING)
        centre = cloud.mean(face) if face.any() else centre
    return _end(bone, face, outward, medial)


def end_against(bone: Shell, other: Shell, reach: float, outward: Floats, medial: Floats) -> End:
    """The part of a bone that looks outward and lies within `reach` of another."""
    near = np.isfinite(other.cloud.tree.query(bone.cloud.points, distance_upper_bound=reach)[0])
    return _end(bone, near & (bone.cloud.normals @ outward > _FACING), outward, medial)


def _end(bone: Shell, face: Flags, outward: Floats, medial: Floats) -> End:
    """The end round the flagged points of the whole bone's cloud."""
    if face.sum() < _LEAST_POINTS:
        raise CondyleError("no articular end was found there")
    medial, whole = unit(medial - (medial @ outward) * outward), bone.cloud
    width = _extent(whole, face, medial)
    size = max(width, _extent(whole, face, np.cross(outward, medial)))
    cloud = cloud_of(bone.mesh, np.sqrt(width * size) / _SAMPLES, whole.mean(face), _REACH * size)
    return End(bone.mesh, cloud, face[whole.tree.query(cloud.points)[1]], outward, medial)


def _extent(cloud: Cloud, chosen: Flags, direction: Floats) -> float:
    if not chosen.any():
        return 0.0
    return max(
        float(np.ptp(quantiles(cloud.points[chosen] @ direction, cloud.areas[chosen], (0.01, 0.99)))), cloud.spacing
    )
