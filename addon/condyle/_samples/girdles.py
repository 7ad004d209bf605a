"""A generated hip and a generated screw-shaped shoulder, in mm, on the right side.

Each pair lies articulated, with the head's centre at the origin and the limb bone along +X.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Flags, Floats, dot, unit
from .._geometry.mesh import Mesh
from .long_bone import with_patches
from .surfaces import Field, intersection, surface_of, union

HEAD_RADIUS, HIP_GAP = 10.0, 0.9
# The way that the hip's socket faces: laterally, and a little down the limb.
SOCKET_FACING = unit(np.array([0.5, 0.0, 1.0]))

# The shoulder's socket is a groove that winds about a line along Z, this far behind the origin.
SCREW_RADIUS = 17.0
# Along Z, in a whole turn.
SCREW_PITCH = 42.0
_RIDGE, _SHOULDER_GAP = 5.5, 0.8
_LEAD = SCREW_PITCH / (2 * np.pi)
_SLOPE_COSINE = SCREW_RADIUS / np.hypot(SCREW_RADIUS, _LEAD)
# Meshing keeps a seam on z = 0, which these bones have no use for, so they are meshed away from it.
_ASIDE = np.array([0, 0, 256.0])


@dataclass(frozen=True)
class Part:
    """A bone's field and its patch's outline, both negative inside, and the corners of a box round it."""

    field: Field
    outline: Field
    low: tuple[float, float, float]
    high: tuple[float, float, float]

    def generate(self, cell: float) -> tuple[Mesh, Flags]:
        def field(points: Floats) -> Floats:
            return self.field(points - _ASIDE)

        mesh = surface_of(field, self.low + _ASIDE, self.high + _ASIDE, cell)
        mesh, articular = with_patches(mesh, field, lambda points: self.outline(points - _ASIDE), cell)
        return Mesh(mesh.vertices - _ASIDE, mesh.faces), articular


@dataclass(frozen=True)
class Pair:
    """`cell` is the length of the meshes' edges, and `box` the ranges of tx, ty and tz."""

    girdle: Part
    limb: Part
    cell: float
    box: tuple[tuple[float, float], ...]
    rays_from: str


def _length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def rod(points: Floats, start: ArrayLike, end: ArrayLike, first: float, last: float) -> Floats:
    """Round at both ends, with its radius running from `first` to `last`."""
    offsets, way = points - np.asarray(start), np.subtract(end, start)
    share = np.clip(offsets @ way / (way @ way), 0, 1)
    return _length(offsets - share[..., None] * way) - first - share * (last - first)


def blob(points: Floats, centre: ArrayLike, radii: ArrayLike) -> Floats:
    """An ellipsoid, whose field is scaled by its slope so that it is about a distance even where it is flat."""
    scaled = (points - np.asarray(centre)) / np.asarray(radii)
    return (_length(scaled) - 1) * (_length(scaled) + 1e-9) / (_length(scaled / np.asarray(radii)) + 1e-9)


def _pelvis(points: Floats) -> Floats:
    cup = intersection(_length(points) - HEAD_RADIUS - 6.5, points @ SOCKET_FACING + 1.5, 3)
    ilium = blob(points, (-21, 0, -11), (14, 44, 4.5))
    pubis, ischium = (
        rod(points, (2, 8, -13), (30, 27, -19), 4.6, 3.4),
        rod(points, (2, -8, -13), (30, -27, -19), 4.6, 3.4),
    )
    whole = union(union(cup, ilium, 6), np.minimum(pubis, ischium), 5)
    return intersection(whole, HEAD_RADIUS + HIP_GAP - _length(points), 2)


def _round_patch(points: Floats, degrees: float, radius: float) -> Floats:
    """Negative within this angle of the socket's floor, on a sphere of about this radius."""
    return np.maximum(np.cos(np.radians(degrees)) + unit(points) @ SOCKET_FACING, _length(points) / radius - 1.25)


def _femur(points: Floats) -> Floats:
    shaft = union(rod(points, (6, 0, 22), (50, 0, 14), 6.4, 4.8), rod(points, (50, 0, 14), (92, 0, 2), 4.8, 6), 1)
    condyles = np.minimum(*(blob(points, (98, -1, z), (9, 9.5, 6)) for z in (-5, 5)))
    neck = rod(points, (0, 0, 0), 21 * SOCKET_FACING, 5, 5.2)
    return union(union(union(shaft, condyles, 6), neck, 4), _length(points) - HEAD_RADIUS, 2.5)


def _screw(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The angle round the screw in degrees, and the way from its helix: outward, and across the groove."""
    x, y, z = np.moveaxis(points, -1, 0)
    turn = np.arctan2(y, x + SCREW_RADIUS)
    return np.degrees(turn), np.hypot(x + SCREW_RADIUS, y) - SCREW_RADIUS, (z - _LEAD * turn) * _SLOPE_COSINE


def _scapulocoracoid(points: Floats) -> Floats:
    turn, outward, across = _screw(points)
    # Near the screw's axis the angle changes too fast to shape anything by, so the core fills that.
    buttress = intersection(np.abs(across) - 9.5, np.maximum(outward + 1.2, -outward - 12), 3)
    buttress = intersection(buttress, -17 - points[..., 0], 4)
    core = blob(points, (-20, 0, 0), (11, 11, 20))
    blade, plate = blob(points, (-27, -2, 20), (4.5, 16, 40)), blob(points, (-27, 0, -8), (6, 27, 20))
    whole = union(union(union(blade, plate, 4), core, 6), buttress, 4)
    groove = np.maximum(np.hypot(outward, across) - _RIDGE - _SHOULDER_GAP, np.abs(turn) * 0.2 - 21)
    return intersection(whole, -groove, 2.5)


def _strap(points: Floats, length: float, width: float) -> Floats:
    """Negative within these angles along the helix and round it, on the side that faces the screw's axis."""
    turn, outward, across = _screw(points)
    round_it = np.degrees(np.arctan2(across, -outward))
    outline = ((turn / length) ** 6 + (round_it / width) ** 6) ** (1 / 6) - 1
    return np.maximum(outline, np.hypot(outward, across) / _RIDGE - 1.5)


def _humerus(points: Floats) -> Floats:
    turn, outward, across = _screw(points)
    head = intersection(np.hypot(outward, across) - _RIDGE, (np.abs(turn) - 46) * 0.25, 4)
    # The two ends are broad in different planes, as in a sprawler's humerus.
    flare = np.minimum(*(rod(points, (2, y, 0.39 * y), (26, 0, 0), 3.4, 3.8) for y in (-7, 7)))
    shaft = union(flare, rod(points, (4, 0, 0), (50, 0, 0), 3.6, 4.2), 4)
    return union(union(shaft, blob(points, (58, 0, 0), (12, 5.5, 14)), 7), head, 2)


HIP = Pair(
    Part(_pelvis, lambda points: _round_patch(points, 70, HEAD_RADIUS + HIP_GAP), (-38, -47, -25), (36, 47, 12)),
    Part(_femur, lambda points: _round_patch(points, 118, HEAD_RADIUS), (-12, -13, -14), (110, 13, 31)),
    cell=1.15,
    box=((-1.5, 1.5),) * 3,
    rays_from="proximal",
)
SHOULDER = Pair(
    Part(_scapulocoracoid, lambda points: _strap(points, 62, 64), (-36, -29, -30), (3, 29, 62)),
    Part(_humerus, lambda points: _strap(points, 33, 56), (-12, -18, -17), (73, 18, 17)),
    cell=1.0,
    box=((-3.0, 1.5), (-9.0, 9.0), (-3.6, 3.6)),
    rays_from="distal",
)
