"""The patches of a knee. A notch parts its condyles and the tibia does not cup them, so docking cannot find them."""

from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Flags, Floats, Ints, dot, unit
from ..._errors import CondyleError
from ..._geometry.fits import cylinder_along
from ..mating.cloud import Cloud, quantiles
from ..mating.docking import GAP
from ..mating.ends import Shell, tip
from ..mating.hinge import Mating, angle_between, faces_of, frame_on, halves_of, span_of
from ..mating.revolved import Trochlea, biweight
from ..quadrics import best_ball

# Condyles face from this far cranially of the shaft's line, where the patella's groove begins, to this far caudally.
_SECTOR = np.radians([-35, 135])
# A normal with more than this share along the axis is a flank's.
_FLANK = 0.7
# A condyle's radius lies between these shares of the end's width.
_RADII = np.geomspace(0.2, 0.7, 10)
# A point is no part of a condyle once it is this share of the radius off its circle, or its normal this far (a chord).
_OFF, _LEAN = 0.22, 0.55
# Condyles show an axis if each is round over this many degrees, one's radius is at most this many times the other's,
# and the axis is this near, in degrees, to where the directions put it.
_ARC, _UNLIKE, _TURNED = 70, 1.5, 42
_ROUNDS, _VOTERS = 5, 250
# The plateau looks up the shaft to within this angle.
_LEVEL = np.cos(np.radians(38))
# In the plateau's widths: half the strip between its facets, and how far a facet reaches cranially and caudally.
_STRIP, _FACET = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Condyles:
    """A femur's medial and lateral faces, the `trochlea` that they follow, and the `middle` of their surface.

    `irregular` condyles show no axis of their own, so the trochlea has the one that the directions give.
    """

    faces: dict[str, Ints]
    trochlea: Trochlea
    middle: Floats
    irregular: bool


@dataclass(frozen=True, eq=False)
class _Condyle:
    """The circle that one condyle follows in the plane of flexion, its `points`, and the degrees that they span."""

    centre: Floats
    radius: float
    points: Flags
    arc: float


def femoral_condyles(femur: Shell, distal: Floats, medial: Floats, side: str) -> Condyles:
    """Each is fitted by itself, and the axis joins their centres. `distal` and `medial` are rough unit vectors."""
    if np.linalg.norm(np.cross(distal, medial)) < _FLANK / 2:
        raise CondyleError("the femur points sideways, so its pose does not show which way is medial on it")
    end = tip(femur, distal, medial, _depth(femur, distal, medial))
    cloud, middle = end.cloud, end.middle
    near = (cloud.points - middle) @ distal > -0.7 * end.width

    def halves_about(axis: Floats) -> tuple[list[Flags], Floats]:
        """The points that may be the medial and the lateral condyle's, and how far caudally each point faces."""
        caudal = unit(np.cross(axis, distal)) * (1 if side == "right" else -1)
        angles = np.arctan2(cloud.normals @ caudal, cloud.normals @ unit(distal - (distal @ axis) * axis))
        facing = near & (np.abs(cloud.normals @ axis) < _FLANK) & (_SECTOR[0] < angles) & (angles < _SECTOR[1])
        across = cloud.points @ axis - np.mean(span_of(cloud.points @ axis, cloud.areas * facing))
        return [facing & (across > 0), facing & (across <= 0)], angles

    axis = end.medial
    for _ in range(_ROUNDS):
        halves, angles = halves_about(axis)
        pair = [_condyle(cloud, half, axis, angles, end.width) for half in halves]
        axis = unit(pair[0].centre - pair[1].centre)
        if irregular := angle_between(axis, end.medial) > _TURNED:
            break
    radii, chosen = sorted(each.radius for each in pair), [each.points for each in pair]
    if irregular := irregular or min(each.arc for each in pair) < _ARC or radii[1] > _UNLIKE * radii[0]:
        axis, chosen = end.medial, [cloud.piece_at(half, end.face + 1e-9) for half in halves_about(end.medial)[0]]
    on = [cloud.blurred(each.astype(float), 2) for each in chosen]
    medial_faces, lateral_faces = (faces_of(end, values) for values in on)
    faces = halves_of(femur.mesh, medial_faces | lateral_faces, medial_faces - 0.5)
    fit = cylinder_along(femur.mesh.subset(medial_faces | lateral_faces), axis)
    trochlea = Trochlea(fit.centre, axis, np.array([-0.5, 0.5]) * fit.height, np.full(2, fit.radius), fit.radius)
    return Condyles(faces, trochlea, cloud.mean(np.maximum(*on)), irregular)


def _condyle(cloud: Cloud, allowed: Flags, axis: Floats, angles: Floats, width: float) -> _Condyle:
    points, normals = (values - np.outer(values @ axis, axis) for values in (cloud.points, cloud.normals))
    flat = Cloud(points, unit(normals), cloud.areas, cloud.spacing)
    ball = best_ball(flat.subset(np.flatnonzero(allowed)[:: allowed.sum() // _VOTERS + 1]), _RADII * width)
    centre, radius = ball.centre, ball.radius
    for _ in range(12):
        offsets = points - centre
        lean = flat.normals - unit(offsets)
        misfits = np.sqrt((np.linalg.norm(offsets, axis=1) / radius - 1) ** 2 / _OFF**2 + dot(lean, lean) / _LEAN**2)
        weights = biweight(misfits) * allowed
        if not weights.any():
            raise CondyleError("the femur's end has no pair of round condyles; check the kind and the directions")
        kept = cloud.piece_at(weights > 0, weights)
        weights *= kept * cloud.areas
        # Least squares for point = centre + radius · normal.
        mean, normal = (np.average(values, axis=0, weights=weights) for values in (points, flat.normals))
        radius = float(np.average(dot(points - mean, flat.normals), weights=weights)) / max(
            1 - float(normal @ normal), 1e-9
        )
        radius = float(np.clip(radius, *_RADII[[0, -1]] * width))
        centre = mean - radius * normal
    arc = np.degrees(np.ptp(quantiles(angles[kept], cloud.areas[kept], (0.03, 0.97))))
    return _Condyle(centre + (cloud.mean(kept) @ axis) * axis, radius, kept, float(arc))


def mate_knee(
    bones: tuple[Shell, Shell], distals: tuple[Floats, Floats], medials: tuple[Floats, Floats], side: str
) -> Mating:
    """The femur and the tibia, each with rough unit vectors in its own coordinates."""
    head = femoral_condyles(bones[0], distals[0], medials[0], side)
    end = tip(bones[1], -distals[1], medials[1], _depth(bones[1], -distals[1], medials[1]))
    cloud, sideways = end.cloud, np.cross(end.outward, end.medial)
    level = end.face & (cloud.normals @ end.outward > _LEVEL)
    across = cloud.points @ end.medial
    low, high = span_of(across, cloud.areas * level)
    across = (across - (low + high) / 2) / (high - low)
    # A cnemial crest stands before the middle of the plateau, so the sides show where the facets are.
    sides = cloud.areas * level * (np.abs(across) > 0.25)
    behind = (cloud.points @ sideways - quantiles(cloud.points @ sideways, sides + 1e-30, 0.5)) / (high - low)
    oval = ((np.abs(across) - 0.3) / (0.3 - _STRIP)) ** 2 * (np.abs(across) < 0.3) + (behind / _FACET) ** 4 < 1
    values = cloud.blurred((level & oval).astype(float), 2)
    aim = end.mesh.triangles.mean(axis=1) @ end.medial - (low + high) / 2
    facets = halves_of(end.mesh, faces_of(end, values), aim)
    middle = cloud.mean(values > 0.5)
    socket = replace(head.trochlea, centre=middle + (1 + GAP) * head.trochlea.radius * end.outward, axis=end.medial)
    docked = frame_on(head.trochlea, head.middle) @ np.linalg.inv(frame_on(socket, middle))
    return Mating((head.faces, facets), (head.trochlea, socket), 0, docked, (0, 0), head.irregular, 1)


def _depth(bone: Shell, outward: Floats, medial: Floats) -> float:
    """Deep enough to take in the shorter condyle. A hollow scan's thickness is no guide to that."""
    heights = bone.cloud.points @ outward
    return 0.45 * float(np.ptp(bone.cloud.points[heights > heights.max() - 0.2 * np.ptp(heights)] @ medial))
