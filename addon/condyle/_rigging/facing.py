"""Where two bones that lie in one space face each other, whatever kind of joint they form."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from .._arrays import Flags, Floats, dot
from .mating.cloud import Cloud, cloud_of, quantiles
from .mating.contact import Contact
from .mating.ends import Shell

# Points a radius, and how many radii are sampled round the joint.
SAMPLES, REACH = 14, 2.6
# In radii: the gap left for cartilage, and how much wider than usual it may be where two surfaces still face.
_GAP, _FARTHER = 0.1, 0.3
_OPPOSED = np.cos(np.radians(42))
# Pieces with less than this share of the largest's area are left out.
_SCRAP = 0.15
_SEATINGS = 30


@dataclass(frozen=True, eq=False)
class Facing:
    """Two bones' clouds round their contact, and the second again once it is `seated` on the first.

    `radius` is about that of the contact, and gaps are measured in it.
    """

    clouds: tuple[Cloud, Cloud]
    seated: Cloud
    radius: float

    def gaps(self, bone: int) -> tuple[Floats, Floats]:
        """For each point of one bone, the gap to the other and the cosine by which their normals oppose."""
        own, other = (self.seated, self.clouds[0]) if bone else (self.clouds[0], self.seated)
        return _towards(own, other, self.radius)[:2]


def facing_at(bones: tuple[Shell, Shell], contact: Contact) -> Facing:
    radius = max(float(np.sqrt(contact.area / np.pi)), 0.5 * min(bone.thickness for bone in bones))
    first, second = (
        cloud_of(bone.mesh, radius / SAMPLES, contact.centre, REACH * radius + contact.gap) for bone in bones
    )
    return Facing((first, second), _seated(first, second, radius, contact.gap / radius, contact.normal), radius)


def off_mate(bone: Shell, mate: Shell, contact: Contact) -> Floats | None:
    """How far each face of a bone is from facing its mate, where 1 is the limit. None unless it is the concave one."""
    facing = facing_at((bone, mate), contact)
    measures = [facing.gaps(0), facing.gaps(1)]
    chosen = [near_and_opposed(cloud, *own) for cloud, own in zip(facing.clouds, measures, strict=True)]
    if not all(each.any() for each in chosen):
        return None
    own, other = (
        bending(cloud.subset(each)) for cloud, each in zip((facing.clouds[0], facing.seated), chosen, strict=True)
    )
    # The strongest curve of the contact is the one round the joint's axis, whatever ridges cross it.
    least, *_, most = np.linalg.eigvalsh(own - other)
    if most > -least:
        return None
    cloud, (gaps, cosines) = facing.clouds[0], measures[0]
    beyond = (gaps - quantiles(gaps[chosen[0]], cloud.areas[chosen[0]], 0.2)) / _FARTHER
    shares = np.maximum(beyond, np.arccos(np.clip(cosines, -1, 1)) / np.arccos(_OPPOSED))
    # The cloud gives 0 far from itself, and that must come out as past every tolerance.
    spare = cloud.blurred(3 - np.minimum(shares, 3), 2)
    return 3 - cloud.at(spare, bone.mesh.triangles.mean(axis=1), bone.mesh.face_normals)


def bending(cloud: Cloud) -> Floats:
    """The 3×3 that best takes a step along the surface to the change of its normal. A bulge is positive."""
    offsets, normals = cloud.points - cloud.mean(np.ones(1)), cloud.normals - np.average(cloud.normals, 0, cloud.areas)
    spread = offsets.T * cloud.areas @ offsets
    fitted = np.linalg.solve(spread + 0.05 * np.trace(spread) * np.eye(3), offsets.T * cloud.areas @ normals)
    return (fitted + fitted.T) / 2


def _towards(own: Cloud, other: Cloud, radius: float) -> tuple[Floats, Floats, Floats]:
    """For each point, the gap to the other surface in radii, the cosine by which they oppose, and that one's normal."""
    distances, near = other.tree.query(own.points)
    normals = other.normals[near]
    heights = dot(own.points - other.points[near], normals)
    gaps = np.where(distances > np.abs(heights) + other.spacing, distances, heights)
    return gaps / radius, -dot(own.normals, normals), normals


def _seated(fixed: Cloud, mobile: Cloud, radius: float, least: float, normal: Floats) -> Cloud:
    """The mobile cloud after damped steps that make the gap even. `least` is the gap now, along `normal`."""
    mobile = replace(mobile, points=mobile.points - normal * radius * max(least - _FARTHER, 0))
    gap = float(np.clip(least + _GAP / 2, _GAP, _FARTHER))
    for band in np.geomspace(0.8, 0.2, _SEATINGS):
        gaps, cosines, normals = _towards(mobile, fixed, radius)
        weights = mobile.areas * np.maximum(1 - ((gaps - gap) / band) ** 2, 0) ** 2 * np.maximum(cosines, 0) ** 4
        if not weights.any():
            break
        weights, middle = weights / weights.sum(), np.average(mobile.points, axis=0, weights=weights)
        rows = np.c_[np.cross((mobile.points - middle) / radius, normals), normals]
        # The damping keeps the bone from sliding along a surface that does not care.
        step = np.linalg.solve(rows.T * weights @ rows + 0.02 * np.eye(6), rows.T * weights @ (gap - gaps))
        turn = Rotation.from_rotvec(step[:3]).as_matrix()
        points = (mobile.points - middle) @ turn.T + middle + radius * step[3:]
        mobile = replace(mobile, points=points, normals=mobile.normals @ turn.T)
    return mobile


def near_and_opposed(cloud: Cloud, gaps: Floats, cosines: Floats, farther: float = _FARTHER) -> Flags:
    """The large pieces of surface that face the other bone across about the usual gap."""
    opposed = (cosines > _OPPOSED) & (np.abs(gaps) < 2 * _FARTHER)
    if not opposed.any():
        return opposed
    usual = quantiles(gaps[opposed], cloud.areas[opposed], 0.2)
    chosen = cloud.blurred((opposed & (gaps < usual + farther)).astype(float), 2) > 0.5
    piece = cloud.pieces(chosen)
    areas = np.bincount(piece, cloud.areas * chosen)
    return (areas > _SCRAP * areas.max())[piece]
