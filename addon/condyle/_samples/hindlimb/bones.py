"""The generated bones of a right leg and a whole pelvis, in mm, lying articulated with the leg straight.

X runs down the leg, Y cranially and Z to the right. The right hip's centre is the origin.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..._arrays import Flags, Floats, unit
from ..._geometry.mesh import Mesh
from ..foot_bones import Phalanx, Ungual
from ..girdles import Part, blob, rod
from ..long_bone import GeneratedBone, LongBone, Trochlea, generate, with_patches
from ..surfaces import intersection, surface_of, union

HEAD, HIP_GAP, MIDLINE = 12.0, 1.1, -32.0
KNEE = Trochlea(16, 36, groove=0.3, gap=0.14, arc=(-140, 42), pit=0.1)
ANKLE = Trochlea(12, 28, groove=0.26, gap=0.18, arc=(-95, 150), pit=0.1)
_MTP, _IP, _CLAW = Trochlea(10, 21, gap=0.18), Trochlea(8, 17, gap=0.18), Trochlea(6.6, 13, 0.24, 0.18, (-85, 66))
# The distance of each hinge's axis from the hip: knee, ankle, MTP, IP and the claw's.
AXES = 140.0, 305.0, 410.0, 456.0, 490.0
_SOCKET_FACING = unit(np.array([0.45, 0.0, 1.0]))
_CELL = 1.5


@dataclass(frozen=True, eq=False)
class LegBone:
    """A mesh, with flags over its faces for each patch of its proximal and of its distal end."""

    name: str
    mesh: Mesh
    proximal: dict[str, Flags]
    distal: dict[str, Flags]


@cache
def leg_bones() -> tuple[LegBone, ...]:
    """The pelvis, the femur, the tibia, the metatarsus and the three bones of one toe."""
    mesh, socket = Part(_pelvis, _acetabulum, (-50, -76, -78), (68, 62, 14)).generate(_CELL)
    lengths = np.diff(AXES).tolist()
    below: dict[str, GeneratedBone] = {
        "Tibia": generate(LongBone(lengths[0], KNEE, ANKLE, waist=0.47, bow=0.1, neck=-0.36), _CELL),
        "Metatarsus": generate(LongBone(lengths[1], ANKLE, _MTP, waist=0.5, bow=-0.1), 0.8 * _CELL),
        "Phalanx 1": Phalanx(lengths[2], _MTP, _IP, waist=0.6, bow=0.14).generate(),
        "Phalanx 2": Phalanx(lengths[3], _IP, _CLAW, waist=0.62, bow=0.1).generate(),
        "Claw": Ungual(_CLAW, length=36, radius=54, rise=14, sheath=48).generate(),
    }
    return (
        LegBone("Pelvis", mesh, {}, {"patch": socket}),
        _generated_femur(),
        *(
            LegBone(name, Mesh(bone.mesh.vertices + np.array([at, 0, 0]), bone.mesh.faces), bone.cotyles, bone.condyles)
            for (name, bone), at in zip(below.items(), AXES, strict=True)
        ),
    )


@cache
def fibula() -> Mesh:
    def field(points: Floats) -> Floats:
        shaft = rod(points, (172, -4, 20.5), (268, -1, 9.6), 3.4, 2.2)
        return union(shaft, blob(points, (167, -4, 22), (7, 7, 4.2)), 5)

    return surface_of(field, np.array([156.0, -14, 4]), np.array([274.0, 6, 31]), _CELL)


def _pelvis(points: Floats) -> Floats:
    """The left half mirrors the right."""
    points = np.concatenate([points[..., :2], np.abs(points[..., 2:] - MIDLINE) + MIDLINE], axis=-1)
    distance = np.linalg.norm(points, axis=-1)
    cup = intersection(distance - HEAD - 7, points @ _SOCKET_FACING + 1.5, 3)
    ilium = blob(points, (-26, -6, -14), (21, 64, 4.6))
    pubis, ischium = (
        rod(points, (3, 10, -15), (58, 36, -29), 5.2, 4),
        rod(points, (3, -10, -15), (42, -54, -28), 5, 3.6),
    )
    # Five vertebrae, each with a rib that reaches the ilium.
    vertebra = np.clip(np.round(points[..., 1:2] / 19), -2, 2) * np.array([0, 19, 0])
    centra = union(
        rod(points, (-20, -44, MIDLINE), (-20, 44, MIDLINE), 6, 6),
        blob(points - vertebra, (-20, 0, MIDLINE), (8, 7, 8)),
        3,
    )
    sacrum = union(centra, rod(points - vertebra, (-23, 0, MIDLINE), (-26, 0, -15), 3.4, 3.4), 3)
    sacrum = union(sacrum, blob(points, (-33, 0, MIDLINE), (14, 46, 2.8)), 3)
    whole = union(union(union(cup, ilium, 6), np.minimum(pubis, ischium), 5), sacrum, 3)
    return intersection(whole, HEAD + HIP_GAP - distance, 2)


def _round(points: Floats, degrees: float, radius: float) -> Floats:
    """Negative within this angle of the socket's floor, on a sphere of about this radius."""
    beyond = np.linalg.norm(points, axis=-1) / radius - 1.25
    return np.maximum(np.cos(np.radians(degrees)) + unit(points) @ _SOCKET_FACING, beyond)


def _acetabulum(points: Floats) -> Floats:
    return _round(points, 70, HEAD + HIP_GAP)


def _femur(points: Floats) -> Floats:
    knee = AXES[0]
    shaft = union(rod(points, (7, 0, 25), (55, 5, 13), 8.5, 7), rod(points, (55, 5, 13), (100, 5, 0), 7, 7.5), 1)
    flare = union(
        rod(points, (100, 5, 0), (knee - 12, 4, 0), 7.5, 9), blob(points, (knee - 14, 3, 0), (24, 9.5, 14)), 5
    )
    upper = union(union(shaft, flare, 1), rod(points, (0, 0, 0), 25 * _SOCKET_FACING, 6, 6.4), 4)
    upper = union(upper, np.linalg.norm(points, axis=-1) - HEAD, 2.5)
    return union(upper, KNEE.head(points - np.array([knee, 0, 0])), 7)


def _generated_femur() -> LegBone:
    def outline(points: Floats) -> Floats:
        return np.minimum(_round(points, 115, HEAD), KNEE.condyle_outline(points - np.array([AXES[0], 0, 0])))

    mesh = surface_of(_femur, np.array([-14.0, -19, -21]), np.array([AXES[0] + 18, 19, 36]), _CELL, AXES[0] - 22)
    mesh, articular = with_patches(mesh, _femur, outline, _CELL)
    x, _, z = mesh.triangles.mean(axis=1).T
    # The condyles' outline is a wedge without end, so it is cut off here.
    condyles = articular & (x > AXES[0] - KNEE.radius)
    head = articular & (x < HEAD + 1)
    return LegBone("Femur", mesh, {"patch": head}, {"medial": condyles & (z < 0), "lateral": condyles & (z > 0)})
