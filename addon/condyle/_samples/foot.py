"""A generated left foot in the likeness of Deinonychus, in mm. It is no scan, and no evidence about the animal.

The three metatarsals share one space: X distal, Y dorsal and Z medial, with the third's condyles on the origin.
Each phalanx has its own, with the same axes, and the centre of the condyles that it sits on as its origin.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.spatial.transform import Rotation

from .._arrays import Flags, Floats
from .._geometry.mesh import Mesh, joined
from .._joints.bone import Bone
from .._joints.conventions import anatomical_frame
from .._joints.joint import Joint
from .._stride.model import Foot, foot_of
from .calibrations import calibrated
from .foot_bones import Metatarsal, Phalanx, Ungual
from .long_bone import GeneratedBone, Trochlea, prism_for
from .surfaces import on_lattice

NAME = "Generated Deinonychus foot"
NOTICE = "Generated foot: no scan, and no evidence about Deinonychus"
ABOUT = f"""{NAME}

These bones and their walk are generated. They are no scan of any specimen, and their sizes, joint surfaces and
motion are made up. Use them to learn the workflow, never as evidence about the animal.

The foot's armature has two actions. "Rough walk" came from the IK rig, and "Refined walk" is what Refine Stride
made of it. Both are worked from the sidebar's Condyle tab, under Stride.
"""
Shape: TypeAlias = Metatarsal | Phalanx | Ungual
_MIRROR = np.diag([1.0, 1, -1, 1])
_TOP = -152.0
# In the metatarsus, the direction that is up in mid-stance. The side toes fan out about it.
_UP = np.array([-np.sin(np.radians(55)), np.cos(np.radians(55)), 0])


@dataclass(frozen=True, eq=False)
class SampleFoot:
    """`joints` run proximal to distal in each digit, and neighbours share a Mesh.

    sheaths: by the name of the claw's joint, in its distal bone's coordinates.
    seats: (12, 3), the translations at which cotyles and condyles are concentric.
    """

    joints: tuple[Joint, ...]
    bone_names: dict[Mesh, str]
    sheaths: dict[str, Mesh]
    seats: Floats

    @property
    def foot(self) -> Foot:
        return foot_of(self.joints, {name: [sheath] for name, sheath in self.sheaths.items()})


def _trochlea(radius: float, width: float, groove: float, arc: tuple[float, float]) -> Trochlea:
    return Trochlea(radius, width, groove, gap=0.18, arc=arc, pit=0.34, taper=0.07)


def _metatarsal(condyles: Trochlea, centre: tuple[float, ...], splay: float, *shaft: tuple[float, float]) -> Metatarsal:
    placement = np.eye(4)
    placement[:3, :3], placement[:3, 3] = Rotation.from_rotvec(-splay * _UP, degrees=True).as_matrix(), centre
    return Metatarsal(condyles, placement, _TOP, *shaft)


def _digits() -> dict[str, list[Shape]]:
    """As a right foot. The second digit's joints are deeply grooved, and its first phalanx's condyles face dorsally."""
    a, b, c = (
        _trochlea(10.5, 19, 0.27, (-60, 112)),
        _trochlea(10, 17, 0.33, (-15, 128)),
        _trochlea(11.5, 16, 0.31, (-85, 58)),
    )
    second: list[Shape] = [
        _metatarsal(a, (-19, -2, -23), -11, (-1, -13.9), (8.6, 7)),
        Phalanx(40, a, b, waist=0.64, bow=0.0, neck=-0.3, heel=0.15),
        Phalanx(45, b, c, waist=0.58, bow=0.0, neck=0.0, heel=0.85),
        Ungual(c, length=92, radius=47, rise=24, sheath=130, tubercle=0.62),
    ]
    a, b, c, d = (
        _trochlea(11, 21, 0.21, (-78, 108)),
        _trochlea(8.4, 17, 0.22, (-85, 66)),
        _trochlea(7.2, 14.5, 0.22, (-85, 66)),
        _trochlea(6.6, 12, 0.24, (-85, 66)),
    )
    third: list[Shape] = [
        _metatarsal(a, (0, 0, 0), 0, (1.5, 0), (7.6, 6.6)),
        Phalanx(60, a, b, waist=0.57, bow=0.16),
        Phalanx(37, b, c, waist=0.62, bow=0.1),
        Phalanx(34, c, d, waist=0.6, bow=0.1),
        Ungual(d, length=40, radius=54, rise=14, sheath=53),
    ]
    a, b, c, d, e = (
        _trochlea(10, 17.4, 0.17, (-78, 108)),
        _trochlea(8, 16, 0.22, (-85, 66)),
        _trochlea(7.1, 14.5, 0.22, (-85, 66)),
        _trochlea(6.4, 13, 0.22, (-85, 66)),
        _trochlea(5.9, 11.4, 0.24, (-85, 66)),
    )
    fourth: list[Shape] = [
        _metatarsal(a, (-9, -4, 23), 13, (-1.5, 13.7), (8, 6.8)),
        Phalanx(50, a, b, waist=0.6, bow=0.14),
        Phalanx(35, b, c, waist=0.64, bow=0.08),
        Phalanx(27, c, d, waist=0.66, bow=0.06),
        Phalanx(25, d, e, waist=0.64, bow=0.06),
        Ungual(e, length=34, radius=46, rise=14, sheath=45),
    ]
    return {"II": second, "III": third, "IV": fourth}


@cache
def deinonychus() -> SampleFoot:
    joints, seats, sheaths = [], [], {}
    names: dict[Mesh, str] = {}
    for digit, shapes in _digits().items():
        bones = [shape.generate() for shape in shapes]
        meshes = [
            on_lattice(bone.mesh.transformed(_MIRROR @ getattr(shape, "placement", np.eye(4))))
            for shape, bone in zip(shapes, bones, strict=True)
        ]
        names |= {mesh: f"Phalanx {digit}-{n}" if n else f"Metatarsal {digit}" for n, mesh in enumerate(meshes)}
        for joint, seat in _joints(digit, shapes, bones, meshes):
            joints.append(calibrated(joint))
            seats.append((-seat, 0, 0))
        if isinstance(claw := shapes[-1], Ungual):
            sheaths[joints[-1].name] = on_lattice(claw.horn().transformed(_MIRROR))
    return SampleFoot(tuple(joints), names, sheaths, np.array(seats))


def _joints(
    digit: str, shapes: list[Shape], bones: list[GeneratedBone], meshes: list[Mesh]
) -> Iterator[tuple[Joint, float]]:
    """Each with the distance from its condyles' axis to its mobile origin. Frames follow from the construction."""
    for n, shape in enumerate(shapes[:-1]):
        kind = "mtp" if n == 0 else "ungual" if n == len(shapes) - 2 else "ip"
        condyles, cotyles = _patches(meshes[n], bones[n].condyles), _patches(meshes[n + 1], bones[n + 1].cotyles)
        head = _MIRROR @ shape.placement @ _MIRROR if isinstance(shape, Metatarsal) else _along(shape.length)
        trochlea = joined(*condyles.values()).transformed(np.linalg.inv(head))
        # Rounded, so that the last bits of a sum cannot reach the fingerprint.
        seat = round(float(joined(*cotyles.values()).centroid[0]), 2)
        axes = anatomical_frame(kind, "left", "distal", np.zeros(3), np.array([1.0, 0, 0]), np.array([0, 0, 1.0]))
        joint = Joint(
            name=f"{digit}_ip{n}" if n else f"{digit}_mtp",
            kind=kind,
            side="left",
            unit="mm",
            proximal=Bone(meshes[n], condyles, (head @ axes).round(12) + 0.0),
            distal=Bone(meshes[n + 1], cotyles, _along(seat) @ axes + 0.0),
            prism=prism_for(trochlea, "left"),
        )
        yield joint, seat


def _patches(mesh: Mesh, faces: dict[str, Flags]) -> dict[str, Mesh]:
    return {name: mesh.subset(chosen) for name, chosen in faces.items()}


def _along(distance: float) -> Floats:
    matrix = np.eye(4)
    matrix[0, 3] = distance
    return matrix
