"""The frames and the box of translations of a hip. See docs/rigging.md."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats, unit
from ..._errors import CondyleError, warn
from ..._geometry.curvature import convexity
from ..._geometry.fits import Cylinder, Sphere
from ..._joints.conventions import SLIDE, anatomical_frame, distal_sign, medial_sign
from ..anatomy import BoneEnds, FittedFrames, Surface
from ..mating.ends import Shell
from ..one_pair import box_for, check_one_patch, medial_on, round_head, seat_in
from .knee import femoral_condyles
from .pelvis import ONE_SOCKET, cranial_of, midline_between, midline_given

# A socket whose sphere is more than this many times the head's is too shallow to have a centre.
_SHALLOW = 1.75


@dataclass(frozen=True, eq=False)
class Told:
    """What is known of how a hip's bones lie, each in its own coordinates. Directions are unit vectors.

    dorsal, caudal: on the pelvis. The first is rough; the second replaces the sacrum's line.
    midsagittal: a point on that plane, and its normal.
    medial: on the femur, roughly. With `together`, the pelvis's serves instead.
    earlier: a frame that the pelvis had. Half a pelvis keeps its axes.
    """

    dorsal: Floats | None = None
    caudal: Floats | None = None
    midsagittal: tuple[Floats, Floats] | None = None
    medial: Floats | None = None
    together: bool = False
    earlier: Floats | None = None


def told_by(side: str, pelvis: Floats | None, femur: Floats | None) -> Told:
    """What the bones' earlier frames say."""
    return Told(
        dorsal=None if pelvis is None else -distal_sign("hip", side, "proximal") * pelvis[:3, 1],
        medial=None if femur is None else medial_sign("hip", side) * femur[:3, 2],
        earlier=pelvis,
    )


def fit_hip(
    side: str, bones: tuple[BoneEnds, BoneEnds], given: tuple[Floats | None, Floats | None], told: Told
) -> FittedFrames:
    """Fits the frames that are not given, and the box that suits the two frames."""
    pelvis, femur = bones
    check_one_patch("hip", bones)
    if not convexity(femur.near.mesh) > max(convexity(pelvis.near.mesh), 0):
        raise CondyleError("a hip's distal patch must be the femur's convex head, and its proximal one the acetabulum")
    head = round_head(femur)
    socket = _socket(pelvis, head)
    fixed = _pelvis_frame(side, pelvis, socket, head, told) if given[0] is None else given[0]
    medial = medial_sign("hip", side) * fixed[:3, 2] if told.together else told.medial
    mobile = _femur_frame(side, femur, head, medial) if given[1] is None else given[1]
    centred = fixed.copy(), mobile.copy()
    centred[0][:3, 3], centred[1][:3, 3] = socket.centre, head.centre
    box = box_for("ball", np.outer([-1, 1], np.full(3, SLIDE * head.radius)), centred, (fixed, mobile))
    return FittedFrames(fixed, mobile, box, None, (*pelvis.fits, *femur.fits))


def _socket(pelvis: BoneEnds, head: Sphere) -> Sphere:
    """The acetabulum's sphere, or for a shallow one, the head's as it sits there."""
    if convexity(pelvis.near.mesh) < 0 and pelvis.near.sphere.radius < _SHALLOW * head.radius:
        return pelvis.used(pelvis.near.sphere)
    warn("the acetabulum is too shallow to have a centre, so the pelvis's origin is that of the head as it sits there")
    return Sphere(seat_in(pelvis, head.radius), head.radius, 0)


def _pelvis_frame(side: str, pelvis: BoneEnds, socket: Sphere, head: Sphere, told: Told) -> Floats:
    shell = Shell(pelvis.mesh)
    if told.midsagittal is not None:
        midline = midline_given(*told.midsagittal, socket)
    elif found := midline_between(shell, pelvis.near.mesh, socket, head.radius):
        midline = found
    elif told.earlier is not None:
        warn(f"{ONE_SOCKET}, so its frame keeps the axes that it had")
        return np.c_[told.earlier[:, :3], np.r_[socket.centre, 1]]
    else:
        raise CondyleError(
            f"{ONE_SOCKET}; give its midsagittal plane when you rig it (--midsagittal, or Midline under Rig Bones), "
            "or give it a frame of your own"
        )
    if midline.other:
        pelvis.used(midline.other)
    if told.caudal is None:
        cranial = cranial_of(shell, socket, midline, side, told.dorsal)
    else:
        cranial, left = -told.caudal, midline.medial * medial_sign("hip", side)
        if told.dorsal is not None and np.cross(cranial, left) @ told.dorsal < 0.2:
            raise CondyleError(
                f"the directions do not suit a {side} hip: on a pelvis, distal is caudal along the sacrum, and dorsal "
                "is to the back; check them and the side"
            )
    return anatomical_frame("hip", side, "proximal", socket.centre, cranial, midline.medial)


def _femur_frame(side: str, femur: BoneEnds, head: Sphere, medial: Floats | None) -> Floats:
    """X runs to the centre of the condyles, and Z gives way to it."""
    if femur.far is not None and femur.far.medial is not None:
        condyles = femur.used(femur.far.cylinder)
    else:
        shaft = -Shell(femur.mesh).towards(head.centre)
        if medial is None:
            warn("medial on the femur was taken to be the side that bears its head; check its frame")
            medial = medial_on(femur, shaft)
        try:
            condyles = femur.used(_condyles(side, femur, shaft, medial))
        except CondyleError:
            warn("the femur has no condyles, so its X follows its shaft and its Z the directions given; check them")
            condyles = Cylinder(head.centre + shaft, medial, 0, 0, 0)
    along = unit(condyles.centre - head.centre)
    return anatomical_frame("hip", side, "distal", head.centre, along, condyles.axis - (condyles.axis @ along) * along)


def _condyles(side: str, femur: BoneEnds, shaft: Floats, medial: Floats) -> Cylinder:
    found = femoral_condyles(Shell(femur.mesh), shaft, medial, side)
    if found.irregular:
        warn("the femur's condyles are too irregular to show an axis, so its Z follows the directions given; check it")
    patches = {name: femur.mesh.subset(faces) for name, faces in found.faces.items()}
    return Surface(patches, "the femur's condyles", found.trochlea.axis if found.irregular else None).cylinder
