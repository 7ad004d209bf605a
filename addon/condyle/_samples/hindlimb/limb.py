"""The generated hindlimb's joints, with x cranial, y to the left and z up. Frames follow from the construction."""

from functools import cache
from itertools import pairwise

import numpy as np

from ..._arrays import Floats
from ..._geometry.mesh import Mesh, joined
from ..._joints.bone import Bone
from ..._joints.conventions import anatomical_frame
from ..._joints.joint import Joint
from ..._joints.prism import Prism
from ..._joints.tissue import Ligament
from ..calibrations import calibrated
from ..long_bone import prism_for
from ..surfaces import on_lattice
from .bones import AXES, MIDLINE, fibula, leg_bones

NAME = "Generated hindlimb"
NOTICE = "Generated hindlimb: no scan, and no evidence about any animal"
ABOUT = f"""{NAME}

These bones and ligaments are generated. Their sizes, joint surfaces and lengths are made up. Use them to learn the
workflow, never as evidence about an animal.
"""
# Each joint's name and kind, and its flexion in a crouch that has the toe flat beneath the hip.
JOINTS = (
    ("hip", "hip", 45),
    ("knee", "knee", 100),
    ("ankle", "ankle", 125),
    ("middle_mtp", "mtp", 62),
    ("middle_ip", "ip", 6),
    ("middle_claw", "ungual", 14),
)
# Each with its attachments in the bones' own space, its largest length, and whether it wraps.
_LIGAMENTS = {
    "hip": (
        ("ligament of the head", (11, 0, -8), (-4.5, 0, -11), 17.5, False),
        ("iliofemoral", (-16, 7, 4), (2, 6, 19), 27, True),
    ),
    "knee": (
        ("medial collateral", (140, 0, -16.5), (165, -2, -17), 27, False),
        ("lateral collateral", (140, 0, 16.5), (163, -4, 25), 27, False),
        ("cranial cruciate", (143, -11, 2), (157, 12, 0), 28, False),
        ("caudal cruciate", (148, -8, -2), (158, -15, 0), 27, False),
    ),
    "ankle": (
        ("medial collateral", (305, 0, -13), (324, 0, -14.5), 20.5, False),
        ("lateral collateral", (305, 0, 13), (324, 0, 14.5), 20.5, False),
    ),
}
_CRANIAL, _LEFT, _UP = np.eye(3)
# With this height of the hip, the crouch stands on z = 0.
_WORLD = np.r_[np.c_[-_UP, _CRANIAL, -_LEFT, (0, MIDLINE, 352)], [[0, 0, 0, 1]]]
_HIP_BOX = (-1.8, 1.8)


@cache
def hindlimb() -> tuple[tuple[Joint, ...], dict[Mesh, str]]:
    """The joints from hip to claw, whose neighbours share a Mesh, and the name of each bone."""
    bones = leg_bones()
    meshes = [on_lattice(bone.mesh.transformed(_WORLD)) for bone in bones]
    others, joints = {"Tibia": (on_lattice(fibula().transformed(_WORLD)),)}, []
    for (name, kind, _), at, ((upper, above), (lower, below)) in zip(
        JOINTS, (0, *AXES), pairwise(zip(bones, meshes, strict=True)), strict=True
    ):
        fixed = {key: above.subset(faces) for key, faces in upper.distal.items()}
        mobile = {key: below.subset(faces) for key, faces in lower.proximal.items()}
        centre = seat = _placed(at, 0, 0)
        prism = Prism(_HIP_BOX, _HIP_BOX, _HIP_BOX)
        if kind != "hip":
            # Rounded, so that the last bits of a sum cannot reach the fingerprint.
            seat = np.r_[centre[:2], joined(*mobile.values()).centroid[2].round(2)]
            into_axis = np.linalg.inv(anatomical_frame(kind, "right", "proximal", centre, -_UP, _LEFT))
            prism = prism_for(joined(*fixed.values()).transformed(into_axis), "right")
        along = _CRANIAL if kind == "hip" else -_UP
        joint = Joint(
            name=name,
            kind=kind,
            side="right",
            unit="mm",
            proximal=Bone(
                above,
                fixed,
                anatomical_frame(kind, "right", "proximal", centre, along, _LEFT),
                others.get(upper.name, ()),
            ),
            distal=Bone(
                below, mobile, anatomical_frame(kind, "right", "distal", seat, -_UP, _LEFT), others.get(lower.name, ())
            ),
            prism=prism,
            rays_from="proximal" if kind == "hip" else "distal",
            ligaments=tuple(
                Ligament(label, _placed(*start), _placed(*end), length, wrap)
                for label, start, end, length, wrap in _LIGAMENTS.get(name, ())
            ),
        )
        joints.append(calibrated(joint))
    return tuple(joints), {mesh: bone.name for mesh, bone in zip(meshes, bones, strict=True)} | {
        others["Tibia"][0]: "Fibula"
    }


def crouch() -> Floats:
    """(joints, 6): the configurations of the standing pose, with each pair of surfaces concentric."""
    seats = [joint.proximal.frame[2, 3] - joint.distal.frame[2, 3] for joint in hindlimb()[0]]
    return np.array([(fe, 0, 0, seat, 0, 0) for (*_, fe), seat in zip(JOINTS, seats, strict=True)], dtype=float)


def _placed(*point: float) -> Floats:
    """A point of the bones' own space, in the world."""
    return _WORLD[:3] @ np.r_[point, 1]
