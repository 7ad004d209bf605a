"""Frames and the box of translations of a ball, saddle or planar joint. See docs/conventions.md."""

import numpy as np

from .._arrays import Floats, unit
from .._errors import CondyleError
from .._geometry.curvature import convexity
from .._geometry.fits import Sphere, across, principal_axes
from .._geometry.mesh import Mesh
from .._joints.conventions import CLEARANCE, GLIDE, SLIDE, anatomical_frame, medial_sign
from .._joints.prism import Prism
from .anatomy import Axes, BoneEnds, FittedFrames, warn

# A shallow socket's own centre is far off, so the head is seated at most this many of its radii from the floor.
_DEEPEST_SEAT = 1.25
# A head is not round if it leaves more than this share of its radius after the fit.
_ROUND = 0.1
# A head that faces its shaft's line to within this sine does not show which way is medial.
_OFFSET = 0.2
# A saddle flexes over its proximal bone's convex curve, as a hinge does, unless the other is this many times as sharp.
_SHARPER = 2.0
_FACING = np.cos(np.radians(30))
# An axis that a bone's shape offers is taken when it is this near to the one that the dorsal direction gives.
_AGREES = np.cos(np.radians(35))
# A saddle's two curves show their directions when they differ by this much, in 1 / its radius.
_CURVED = 0.3
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


def fit_one_pair(
    kind: str,
    side: str,
    bones: tuple[BoneEnds, BoneEnds],
    given: tuple[Floats | None, Floats | None],
    dorsal: Floats | None = None,
) -> FittedFrames:
    """Fits the frames that are not given, and the box that suits the two frames.

    Where the bones lie in one space, a `dorsal` unit vector decides among the axes that their shapes offer.
    """
    check_one_patch(kind, bones)
    fitted, box = _ball(side, *bones, dorsal) if kind == "ball" else _gliding(kind, side, bones, dorsal)
    if dorsal is None and any(frame is None for frame in given):
        warn("one patch a bone says little of anatomical directions; check the axes of both frames")
    fixed, mobile = (own if frame is None else frame for own, frame in zip(fitted, given, strict=True))
    return FittedFrames(
        fixed, mobile, box_for(kind, box, fitted, (fixed, mobile)), None, (*bones[0].fits, *bones[1].fits)
    )


def check_one_patch(kind: str, bones: tuple[BoneEnds, BoneEnds]) -> None:
    for bone in bones:
        if bone.near.medial is not None:
            raise CondyleError(f"a {kind} joint has one patch a bone, but the {bone.role} bone has medial and lateral")


def round_head(head: BoneEnds) -> Sphere:
    sphere = head.used(head.near.sphere)
    if sphere.rms > _ROUND * sphere.radius:
        warn(f"the {head.role} patch is far from round: it leaves {sphere.rms:.3g} on a radius of {sphere.radius:.3g}")
    return sphere


def _ball(
    side: str, proximal: BoneEnds, distal: BoneEnds, dorsal: Floats | None
) -> tuple[tuple[Floats, Floats], Floats]:
    """Both origins are the head's centre as it sits in the socket, and at zero the two patches face each other."""
    head, socket = sorted((proximal, distal), key=lambda bone: -convexity(bone.near.mesh))
    if not convexity(head.near.mesh) > 0:
        raise CondyleError("a ball joint needs one convex patch, its head, and neither of these is")
    sphere = round_head(head)
    origins = {head.role: sphere.centre, socket.role: seat_in(socket, sphere.radius)}
    along = distal.long_axis(origins["distal"])
    medial, box = medial_on(distal, along), np.outer([-1, 1], np.full(3, SLIDE * sphere.radius))
    if dorsal is not None and medial @ (wanted := _medial_from(along, dorsal, side)) < _AGREES:
        medial = wanted
    mobile = anatomical_frame("ball", side, "distal", origins["distal"], along, medial)
    if dorsal is not None:
        # A socket may be a ring, which faces no way, so the directions alone set its frame.
        across_dorsal = np.cross(dorsal, np.cross(along, dorsal))
        return (anatomical_frame("ball", side, "proximal", origins["proximal"], across_dorsal, wanted), mobile), box
    axes = (mobile if distal.given is None else distal.given)[:3, :3]
    # About the line on which the patches face each other, the girdle's longest axis comes nearest to Y.
    inward, outward = -_facing(distal), _facing(proximal)
    guide = axes[:, 1] if abs(axes[:, 1] @ inward) < _FACING else axes[:, 0]
    longest = next(axis for axis in principal_axes(proximal.mesh)[1][::-1] if abs(axis @ outward) < _FACING)
    fixed = np.eye(4)
    fixed[:3, :3] = _triad(outward, np.copysign(1, longest @ guide) * longest) @ _triad(inward, guide).T @ axes
    fixed[:3, 3] = origins["proximal"]
    return (fixed, mobile), box


def seat_in(socket: BoneEnds, radius: float) -> Floats:
    """Where the centre of a head of this radius lies."""
    facing = _facing(socket)
    try:
        sphere = socket.near.sphere if convexity(socket.near.mesh) < 0 else None
    except CondyleError:
        sphere = None
    if sphere is None:
        return socket.used(socket.near.plane).centre + _DEEPEST_SEAT * radius * facing
    seat = float(np.clip(socket.used(sphere).radius, radius, _DEEPEST_SEAT * radius))
    return sphere.centre + (seat - sphere.radius) * facing


def _facing(bone: BoneEnds) -> Floats:
    """The patch's mean normal; for a whole sphere, which has none, the way from the bone's middle."""
    patch = bone.near.mesh
    for way in (
        patch.areas @ patch.face_normals / patch.areas.sum(),
        (patch.centroid - bone.mesh.centroid) / patch.size,
    ):
        if np.linalg.norm(way) > 0.02:
            return unit(way)
    raise CondyleError(f"the {bone.role} patch covers its whole bone, so it faces no way; mark the articular surface")


def medial_on(bone: BoneEnds, along: Floats) -> Floats:
    """The axis of the bone's far condyles, or the side on which it bears its head, or else its greatest width."""
    far = bone.far
    ways = [far.cylinder.axis] if far is not None and far.medial is not None and convexity(far.mesh) > 0 else []
    square = (way - (way @ along) * along for way in (*ways, _facing(bone), *principal_axes(bone.mesh)[1][::-1]))
    return unit(next(way for way in square if np.linalg.norm(way) > _OFFSET))


def _medial_from(distal: Floats, dorsal: Floats, side: str) -> Floats:
    lateral = np.cross(distal, dorsal) * (1 if side == "right" else -1)
    if np.linalg.norm(lateral) < _OFFSET:
        raise CondyleError("the dorsal direction runs along the distal bone; it must point across the joint")
    return -unit(lateral)


def _triad(first: Floats, guide: Floats) -> Floats:
    second = unit(guide - (guide @ first) * first)
    return np.c_[first, second, np.cross(first, second)]


def _gliding(
    kind: str, side: str, bones: tuple[BoneEnds, BoneEnds], dorsal: Floats | None
) -> tuple[tuple[Floats, Floats], Floats]:
    """Each origin is the middle of its patch, and X is the normal there."""
    planes = [bone.used(bone.near.plane) for bone in bones]
    heights, bends, ways = zip(*map(_quadric, bones), strict=True)
    reach = GLIDE * max(plane.radius for plane in planes)
    distance = np.linalg.norm(planes[0].centre - planes[1].centre)
    articulated = planes[0].axis @ planes[1].axis < -_FACING and distance < 2 * reach
    if kind == "saddle":
        for bone, own in zip(bones, bends, strict=True):
            if not own[0] < 0 < own[1]:
                warn(f"the {bone.role} patch is not saddle-shaped; a ball, hinge or planar joint may suit it better")
        over = (bends[0][0] - bends[1][1]) * -_SHARPER >= bends[0][1] - bends[1][0]
        medials = [ways[0][int(over)], ways[1][1 - int(over)]]
        if articulated:
            medials[1] = ways[1][np.abs(ways[1] @ medials[0]).argmax()]
    else:
        medials = [principal_axes(bone.near.mesh)[1][2] for bone in bones]
        if articulated:
            medials[1] = medials[0]
    given = (medial_sign(kind, side) * bone.given[:3, 2] for bone in bones if bone.given is not None)
    guide = next(given, medial_sign(kind, side) * medials[0] * np.sign(medials[0][np.abs(medials[0]).argmax()]))
    if dorsal is not None:
        guide = _medial_from(planes[0].axis, dorsal, side)
        # Of a saddle's two curves, flexion runs over the one that is nearer to dorsal. A plane has none to offer.
        for at, (own, bend, plane) in enumerate(zip(ways, bends, planes, strict=True)):
            curved = kind == "saddle" and np.ptp(bend) * plane.radius > _CURVED
            nearest = own[np.abs(own @ guide).argmax()]
            guide = medials[at] = np.sign(nearest @ guide) * nearest if curved else guide
    frames = []
    for bone, plane, height, medial, sign in zip(bones, planes, heights, medials, (1, -1), strict=True):
        medial = np.copysign(1, medial @ guide) * (medial - (medial @ plane.axis) * plane.axis)
        own = Axes(plane.centre + height * plane.axis * (kind == "saddle"), sign * plane.axis, medial)
        frames.append(anatomical_frame(kind, side, bone.role, own.origin, own.distal, own.medial))
    # As the mobile origin glides to the side of the box, a saddle carries it up or down.
    sag = np.array([min(bends[0][0], 0), max(bends[0][1], 0)]) * reach**2 / 2 * (kind == "saddle")
    relief = (bones[0].near.mesh.vertices - frames[0][:3, 3]) @ planes[0].axis
    sag = np.clip(sag, min(relief.min(), 0), max(relief.max(), 0))
    apart = (sag + np.array([0, CLEARANCE / GLIDE * reach])) * (1 if side == "right" else -1)
    return (frames[0], frames[1]), np.c_[apart, [-reach, reach], [-reach, reach]]


def _quadric(bone: BoneEnds) -> tuple[float, Floats, Floats]:
    """The patch's height over its plane's centre, its (2,) curvatures, convex (negative) first, and their ways."""
    patch: Mesh = bone.near.mesh
    plane, tangents = bone.near.plane, across(bone.near.plane.axis)
    offsets = (patch.vertices - plane.centre) / plane.radius
    (u, v), root = tangents @ offsets.T, np.sqrt(np.bincount(patch.faces.ravel(), patch.areas.repeat(3)))
    columns = np.c_[u * u / 2, u * v, v * v / 2, u, v, np.ones(len(u))]
    uu, uv, vv, _, _, height = np.linalg.lstsq(columns * root[:, None], offsets @ plane.axis * root, rcond=1e-10)[0]
    bends, ways = np.linalg.eigh([[uu, uv], [uv, vv]])
    return float(height * plane.radius), bends / plane.radius, ways.T @ tangents


def box_for(kind: str, box: Floats, fitted: tuple[Floats, Floats], used: tuple[Floats, Floats]) -> Prism:
    """The (2, 3) box of the fitted frames, for the frames in use.

    A mobile origin that is off the fitted one swings round it: all the way at a ball, and some 30° elsewhere.
    """
    offset = (used[1][:3, 3] - fitted[1][:3, 3]) @ fitted[1][:3, :3]
    into_used = np.linalg.inv(used[0]) @ fitted[0]
    if kind == "ball":
        points, swing = into_used[None, :3, 3], np.linalg.norm(offset) + box[1, 0]
    else:
        points = (np.where(_CORNERS, box[1], box[0]) + offset) @ into_used[:3, :3].T + into_used[:3, 3]
        swing = np.linalg.norm(offset) / 2
    if np.linalg.norm(offset) > np.ptp(box, axis=0).max():
        warn(
            f"the distal frame's origin is {np.linalg.norm(offset):.3g} from the joint's centre, so the fitted "
            "translations are wide and coarse; move the origin there, or give the translations"
        )
    x, y, z = zip(points.min(axis=0) - swing, points.max(axis=0) + swing, strict=True)
    return Prism(x, y, z)
