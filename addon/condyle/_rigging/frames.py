"""Frames and the default prism of a joint, from its bones and patches. See docs/conventions.md."""

import numpy as np
from scipy.spatial import ConvexHull

from .._arrays import Floats, unit
from .._errors import CondyleError
from .._geometry.curvature import convexity
from .._geometry.fits import Cylinder, across
from .._joints.conventions import DRIFT, REACH, SLIDE, anatomical_frame, default_prism, medial_sign
from .._joints.joint import CHOICES, HINGE_KINDS
from .._joints.prism import Prism
from .anatomy import Anatomy, Axes, BoneEnds, FittedFrames, warn
from .leg.hip import fit_hip, told_by
from .one_pair import fit_one_pair

# Where the condyles' axis lies in the middle of the default prism, in radii from the cotyles.
_SEAT = sum(REACH) / 2
# A given X this near the long axis is taken as the long axis.
_AGREES = np.cos(np.radians(15))
_ALIGNED = np.cos(np.radians(30))


def fit_frames(kind: str, side: str, proximal: Anatomy, distal: Anatomy, docked: Floats | None = None) -> FittedFrames:
    """Fits the frames that are not given, and the prism that suits the two frames, given or fitted.

    `docked` is a 4×4 matrix that articulates a hinge's distal mesh with its proximal one, where that is known.
    """
    if kind not in CHOICES["kind"]:
        raise CondyleError(f"kind must be one of {', '.join(CHOICES['kind'])}, not {kind!r}")
    if side not in CHOICES["side"]:
        raise CondyleError(f"side must be right or left, not {side!r}")
    bones = BoneEnds(proximal, "proximal", docked is not None), BoneEnds(distal, "distal", docked is not None)
    if kind == "hip":
        return fit_hip(side, bones, (proximal.frame, distal.frame), told_by(side, proximal.earlier, distal.earlier))
    if kind not in HINGE_KINDS:
        return fit_one_pair(kind, side, bones, (proximal.frame, distal.frame))
    bulges = [convexity(bone.near.mesh) for bone in bones]
    reversed_roles = bulges[0] < 0 < bulges[1] if docked is None else bulges[0] < bulges[1]
    reversed_roles &= kind != "knee"
    convex, concave = bones[::-1] if reversed_roles else bones
    cylinder = convex.used(convex.near.cylinder)
    head = _at_condyles(convex, femur=kind == "knee")
    if reversed_roles and docked is not None:
        socket = _carried(head, docked, concave)
        seat = socket.origin
    else:
        socket = _at_ungual(concave) if kind == "ungual" else _at_cotyles(concave)
        if kind == "ungual" and docked is not None:
            socket = _as_docked(socket, head.medial @ docked[:3, :3], concave)
        # The point of the concave bone at which the condyles' centre sits.
        along = _long_axis_in_use(concave, socket)
        seat = socket.origin + (1 if reversed_roles else -1) * _SEAT * cylinder.radius * along
    if reversed_roles:
        # The prism turns with flexion, so the fixed origin has to be on the axis of flexion.
        axes, pivots = [Axes(seat, socket.distal, socket.medial), head], (seat, cylinder.centre)
    else:
        axes, pivots = [head, socket], (cylinder.centre, seat)
    if docked is None and any(bone.given is None for bone in bones):
        axes = _with_sides_settled(bones, axes, medial_sign(kind, side))
        _check_sides(bones, axes, pivots, cylinder.radius)
    fixed, mobile = (
        anatomical_frame(kind, side, bone.role, own.origin, own.distal, own.medial) if given is None else given
        for bone, own, given in zip(bones, axes, (proximal.frame, distal.frame), strict=True)
    )
    if reversed_roles or any(bone.given is not None for bone in bones):
        prism = _prism_for(fixed, mobile, pivots, cylinder)
    else:
        prism = default_prism(cylinder.radius, cylinder.height, side)
    return FittedFrames(fixed, mobile, prism, cylinder, (*convex.fits, *concave.fits))


def _at_condyles(bone: BoneEnds, *, femur: bool) -> Axes:
    """Z is the cylinder's axis, and X gives way to it."""
    cylinder = bone.near.cylinder
    along = bone.long_axis(cylinder.centre, femur=femur)
    return Axes(cylinder.centre, _square_to(along, cylinder.axis, bone), cylinder.axis)


def _carried(head: Axes, docked: Floats, bone: BoneEnds) -> Axes:
    """The origin and Z of the condyles as they sit in a concave proximal bone, whose own long axis gives X."""
    bone.used(bone.near.plane)
    origin, medial = docked[:3, :3] @ head.origin + docked[:3, 3], docked[:3, :3] @ head.medial
    return Axes(origin, _square_to(bone.long_axis(origin), medial, bone), medial)


def _at_cotyles(bone: BoneEnds) -> Axes:
    """X is the long axis, and Z gives way to it."""
    origin = bone.used(bone.near.plane).centre
    distal, medial = bone.long_axis(origin), bone.near.medial
    if bone.far is not None and convexity(bone.far.mesh) > 0:
        axis = bone.far.cylinder.axis
        medial = axis if medial is None else np.copysign(1, axis @ medial) * axis
    elif medial is None:
        medial = bone.used(bone.near.cylinder).axis
    return Axes(origin, distal, _square_to(medial, distal, bone))


def _at_ungual(bone: BoneEnds) -> Axes:
    """Seen along Z, Y is a ruler laid across the surface's dorsal and plantar lips. The claw plays no part."""
    plane, cylinder = bone.used(bone.near.plane), bone.used(bone.near.cylinder)
    view = across(cylinder.axis)
    sides = ConvexHull((bone.near.mesh.vertices - plane.centre) @ view.T, qhull_options="QJ").equations
    # The side of the hull by which a line leaves that runs from the surface's centre the way it faces.
    lips = sides[(sides[:, :2] @ (view @ plane.axis) / np.maximum(-sides[:, 2], np.finfo(float).tiny)).argmax(), :2]
    return Axes(plane.centre, -lips @ view, cylinder.axis)


def _as_docked(socket: Axes, medial: Floats, bone: BoneEnds) -> Axes:
    """A claw's shallow surface may suit a cylinder at any angle. Then the axis of the condyles in it serves for Z."""
    if socket.medial @ medial > _ALIGNED:
        return socket
    warn("the claw's articular surface shows no axis of flexion, so its Z follows the condyles'; check its frame")
    return Axes(socket.origin, _square_to(-bone.near.plane.axis, medial, bone), medial)


def _square_to(vector: Floats, axis: Floats, bone: BoneEnds) -> Floats:
    vector = unit(vector) - (unit(vector) @ axis) * axis
    if np.linalg.norm(vector) < 0.2:
        raise CondyleError(
            f"the {bone.role} patches give an axis of flexion that runs along the bone; "
            "medial and lateral must lie side by side across its end"
        )
    return unit(vector)


def _long_axis_in_use(bone: BoneEnds, axes: Axes) -> Floats:
    along = 0 if bone.given is None else bone.given[:3, 0] @ axes.distal
    return np.sign(along) * bone.given[:3, 0] if bone.given is not None and abs(along) > _AGREES else axes.distal


def _with_sides_settled(bones: tuple[BoneEnds, BoneEnds], axes: list[Axes], sign: int) -> list[Axes]:
    """One patch a bone does not say which way is medial, so a fitted Z follows the other bone's."""
    if bones[0].near.medial is not None:
        return axes
    warn("one patch a bone does not tell medial from lateral; check that Z points the right way in both frames")
    guide = next((sign * bone.given[:3, 2] for bone in bones if bone.given is not None), axes[0].medial)
    return [Axes(own.origin, own.distal, np.copysign(1, own.medial @ guide) * own.medial) for own in axes]


def _check_sides(
    bones: tuple[BoneEnds, BoneEnds], axes: list[Axes], pivots: tuple[Floats, Floats], radius: float
) -> None:
    """A fitted Z follows the patches' names, so a swap on one bone would only turn that bone over."""
    if bones[0].near.medial is None or bones[1].near.medial is None:
        return
    if np.linalg.norm(pivots[0] - pivots[1]) < radius and axes[0].medial @ axes[1].medial < -_ALIGNED:
        raise CondyleError(
            "the medial and lateral patches are swapped on one bone: "
            "the proximal medial patch faces the distal lateral patch"
        )


def _prism_for(fixed: Floats, mobile: Floats, pivots: tuple[Floats, Floats], cylinder: Cylinder) -> Prism:
    """Centred on the translation that brings the two bones' pivots together.

    Seen from the turning prism, a pivot that is off the fixed Z circles it, so the prism grows to hold that circle.
    """
    above, below = (
        (pivot - frame[:3, 3]) @ frame[:3, :3] for pivot, frame in zip(pivots, (fixed, mobile), strict=True)
    )
    slide, orbit = SLIDE * cylinder.radius, float(np.hypot(*above[:2]))
    if orbit > 2 * slide:
        warn(
            f"the proximal frame's origin is {orbit:.3g} from the axis of flexion, so the fitted translations are "
            "wide and coarse; move the origin to the condyles' centre, or give the translations"
        )
    centre, reach = np.array([0, 0, above[2]]) - below, max(slide, orbit + slide / 2)
    half = np.array([reach, reach, DRIFT * cylinder.height])
    x, y, z = zip(centre - half, centre + half, strict=True)
    return Prism(x, y, z)
