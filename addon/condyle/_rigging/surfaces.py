"""The articular surfaces of one link of a chain, and what the search for them was unsure of."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, unit
from .._errors import CondyleError, collecting
from .._joints.conventions import distal_sign, medial_sign, straight_fe
from .._joints.joint import HINGE_KINDS
from .._joints.pose import matrices
from .anatomy import Anatomy, BoneEnds, FittedFrames
from .leg.hip import Told, fit_hip
from .leg.knee import mate_knee
from .leg.sockets import hip_apart, hip_in_place
from .mating.contact import Contact, contact_of
from .mating.ends import Shell
from .mating.hinge import Mating, mate
from .mating.meeting import meeting_apart, meeting_at_contact, meeting_in_place
from .pair_surfaces import pair_surfaces, rough_placement
from .pivots import ROLES
from .scans import Link, Scan, direction, medial_of, plane_of, vector

# Scans lie articulated when the concave one's seat is within this many radii, and this angle, of the condyles.
_SEATED, _SQUARE = 0.5, np.cos(np.radians(30))
# A femur rolls back and forth on the tibia, so it may lie further from that seat.
_ROLLED = 1.0
# In radii: the least gap between bones that lie together.
_TOGETHER = 0.3
# In degrees: an axis of flexion further than this from where the directions put it is doubted.
_TURNED = 42
# The least share of a concave end that its cotyles should take up.
_FACING = 0.25


@dataclass(frozen=True, eq=False)
class Surfaces:
    """Each bone's patches as face indices, the proximal bone's first, and the role of the bone that casts the rays.

    articulated: whether the scans lie articulated as they are.
    medial: the unit vector that orients the distal bone's next joints, where the scans lie in one space.
    docked: at a hinge or a hip, a 4×4 matrix that seats the distal mesh on the proximal one.
    fitted: at any joint but a hinge, the frames.
    unsure: whether the patches themselves are in doubt, so that no other joint should lean on them.
    held_axis: the convex bone's direction of flexion, where a cylinder fitted to its patches would not show it.
    """

    patches: tuple[dict[str, Ints], dict[str, Ints]]
    rays_from: str
    articulated: bool
    medial: Floats
    docked: Floats | None = None
    fitted: FittedFrames | None = None
    fit_cautions: tuple[str, ...] = ()
    unsure: bool = False
    held_axis: Floats | None = None


def surfaces_in_place(
    link: Link, scans: tuple[Scan, Scan], bones: tuple[Shell, Shell], side: str, medial: Floats | None
) -> Surfaces:
    """For scans that lie in one space. Without `medial`, the proximal scan's own dorsal direction gives it.

    Flexion changes dorsal from bone to bone of a chain, but leaves medial as it is.
    """
    first, contact = scans[0], contact_of(*bones)
    told = first.distal is not None and medial is None
    if link.kind == "hip":
        socket, head, articulated = hip_in_place(*bones, _point(link, first))
        caudal = _direction(first, "distal") if told else None
        known = Told(_direction(first, "dorsal"), caudal, plane_of(first), together=True)
        return _hip(side, bones, (socket, head), known, articulated)
    distal = _direction(first, "distal") if told else bones[0].towards(contact.centre)
    if link.kind not in HINGE_KINDS:
        dorsal = (
            _direction(first, "dorsal") if medial is None else np.cross(distal, medial if side == "right" else -medial)
        )
        return _one_pair(link.kind, side, bones, unit(dorsal), None)
    if medial is None:
        medial = medial_of(distal, _direction(first, "dorsal"), side, first.name)
    if link.kind == "knee":
        mating = mate_knee(bones, (distal, -bones[1].towards(contact.centre, -contact.normal)), (medial, medial), side)
    else:
        mating = _mated_in_place(bones, contact, medial, _point(link, first), claw=link.kind == "ungual")
    articulated = _articulated(mating, _ROLLED if link.kind == "knee" else _SEATED)
    misplaced = (
        f"{scans[0].name} and {scans[1].name} lie together, but not as their patches would seat them, so that pose is "
        "not kept; if they were scanned articulated, the patches are probably wrong, so look at them"
    )
    cautions = [misplaced] if _together(mating, contact) and not articulated else []
    return _hinge(mating, scans, articulated, medial, cautions)


def _mated_in_place(
    bones: tuple[Shell, Shell], contact: Contact, medial: Floats, point: Floats | None, *, claw: bool
) -> Mating:
    """The bones' tips, unless only the place where they lie together accounts for their pose."""
    try:
        mating = mate(meeting_in_place(bones, contact, medial, point, claw=claw))
    except CondyleError:
        if found := _mated_at_contact(bones, contact, medial):
            return found
        raise
    if _together(mating, contact) and not _articulated(mating, _SEATED):
        found = _mated_at_contact(bones, contact, medial)
        # Scans that were only pushed together touch over less than their true cotyles.
        if found and found.area > mating.area:
            return found
    return mating


def _mated_at_contact(bones: tuple[Shell, Shell], contact: Contact, medial: Floats) -> Mating | None:
    with suppress(CondyleError):
        mating = mate(meeting_at_contact(bones, contact, medial))
        # Any pose would seat an irregular or a round end.
        if _articulated(mating, _SEATED) and not (mating.irregular or mating.round):
            return mating
    return None


def surfaces_apart(link: Link, scans: tuple[Scan, Scan], bones: tuple[Shell, Shell], side: str) -> Surfaces:
    """For scans in coordinates of their own, each with its dorsal and distal directions."""
    distals, medials = zip(*(own_directions(scan, side) for scan in scans), strict=True)
    point = _point(link, scans[0])
    if link.kind == "hip":
        # A pelvis's distal is caudal, which makes the medial of a limb bone its lateral.
        faces = hip_apart(*bones, distals[1], medials[0], point)
        known = Told(_direction(scans[0], "dorsal"), None, plane_of(scans[0]), medials[1])
        found = _hip(side, bones, faces, known, False)
        if found.fitted and distal_sign("hip", side, "proximal") * found.fitted.proximal[:3, 0] @ distals[0] > 0:
            raise CondyleError(f"by the directions given, the socket that was found is not the {side} one; check them")
        return found
    if link.kind == "knee":
        return _hinge(mate_knee(bones, distals, medials, side), scans, False, medials[1], [])
    if link.kind not in HINGE_KINDS:
        dorsals = _direction(scans[0], "dorsal"), _direction(scans[1], "dorsal")
        placement = rough_placement(link.kind, side, bones, distals, dorsals, point)
        return _one_pair(link.kind, side, bones, dorsals[0], placement)
    meeting = meeting_apart(bones, distals, medials, point, claw=link.kind == "ungual")
    several = (
        f"{scans[0].name} seems to have several articular ends side by side, and the most distal was taken; check "
        "that it is the right one, and if it is not, give a point on the right one or place the scans together"
    )
    return _hinge(mate(meeting), scans, False, medials[1], [several] if meeting.guessed else [])


def own_directions(scan: Scan, side: str) -> tuple[Floats, Floats]:
    """The distal and medial unit vectors of a scan in coordinates of its own."""
    distal = _direction(scan, "distal")
    return distal, medial_of(distal, _direction(scan, "dorsal"), side, scan.name)


def _direction(scan: Scan, which: str) -> Floats:
    return direction(getattr(scan, which), f"the {which} direction of {scan.name}")


def _point(link: Link, scan: Scan) -> Floats | None:
    return None if link.end is None else vector(link.end, f"the articular end of {scan.name}")


def _one_pair(kind: str, side: str, bones: tuple[Shell, Shell], dorsal: Floats, placement: Floats | None) -> Surfaces:
    found = pair_surfaces(kind, side, bones, dorsal, placement)
    return Surfaces(found.patches, found.rays_from, found.articulated, found.medials[1], fitted=found.fitted)


def _hip(side: str, bones: tuple[Shell, Shell], faces: tuple[Ints, Ints], told: Told, articulated: bool) -> Surfaces:
    pelvis, femur = (
        BoneEnds(Anatomy(bone.mesh, {"patch": bone.mesh.subset(own)}), role)
        for bone, own, role in zip(bones, faces, ROLES, strict=True)
    )
    with collecting() as cautions:
        fitted = fit_hip(side, (pelvis, femur), (None, None), told)
    medial = medial_sign("hip", side) * (fitted.proximal if told.together else fitted.distal)[:3, 2]
    standing = fitted.proximal @ matrices(np.r_[straight_fe("hip"), np.zeros(5)], turning=False)
    patches = {"patch": faces[0]}, {"patch": faces[1]}
    docked = np.eye(4) if told.together else standing @ np.linalg.inv(fitted.distal)
    return Surfaces(patches, "proximal", articulated, medial, docked, fitted, tuple(cautions))


def _hinge(
    mating: Mating, scans: tuple[Scan, Scan], articulated: bool, medial: Floats, fit_cautions: list[str]
) -> Surfaces:
    faults = [
        f"the axis of flexion of {scan.name} lies {turn:.0f}° from where the directions put it; look at the patches, "
        "and give the dorsal direction again"
        for scan, turn in zip(scans, mating.turns, strict=True)
        if turn > _TURNED
    ]
    if mating.irregular:
        faults.append(
            f"the end of {scans[mating.convex].name} is too irregular to show an axis of flexion, so the "
            "patches follow the directions given; check those, and mend the patches and frames by hand"
        )
    elif mating.round:
        faults.append(
            f"the end of {scans[mating.convex].name} is as round as a ball, so it shows its axis of flexion poorly; "
            "check the Z of its frame, or rig the joint as a ball"
        )
    if mating.facing < _FACING and not mating.irregular:
        faults.append(
            f"only {mating.facing:.0%} of the end of {scans[1 - mating.convex].name} faces the condyles, so the "
            "bones mate poorly; check their order and directions, and mend the patches by hand"
        )
    rays_from = ROLES[1 - mating.convex]
    axis = mating.trochleae[mating.convex].axis if mating.irregular or mating.round else None
    cautions = (*faults, *fit_cautions)
    return Surfaces(mating.patches, rays_from, articulated, medial, mating.docked, None, cautions, bool(faults), axis)


def _together(mating: Mating, contact: Contact) -> bool:
    return contact.gap < _TOGETHER * mating.trochleae[0].radius


def _articulated(mating: Mating, reach: float) -> bool:
    first, second = mating.trochleae
    apart = np.linalg.norm(first.centre - second.centre) / first.radius
    return bool(apart < reach and first.axis @ second.axis > _SQUARE)
