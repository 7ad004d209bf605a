"""The patches and frames of a ball, saddle or planar joint, from how its two bones mate. See docs/bones.md."""

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Flags, Floats, Ints, dot, unit
from .._errors import CondyleError
from .._geometry.curvature import convexity
from .._geometry.fits import Sphere, fit_sphere
from .._geometry.mesh import Mesh
from .._joints.conventions import medial_sign
from .anatomy import Anatomy, BoneEnds, Fit, FittedFrames
from .facing import REACH, SAMPLES, facing_at, near_and_opposed
from .mating.cloud import Cloud, cloud_of
from .mating.contact import contact_of
from .mating.ends import Shell
from .one_pair import fit_one_pair
from .pivots import MORE_CONVEX, ROLES
from .quadrics import Ball, best_ball, smooth_surface

# A head's radius lies between these shares of its bone's thickness, and its socket's between these of the head's.
_HEADS, SOCKETS = np.geomspace(0.3, 2.4, 16), np.linspace(1, 1.5, 6)
# In steradians: a shaft gives a sphere about 1.5.
LEAST_HEAD, _LEAST_SOCKET = 1.5, 0.3
_UPRIGHT = np.cos(np.radians(55))
# A socket's normals point this near to its centre. Its rounded rim would draw the fitted centre outward.
_CENTRED = np.cos(np.radians(28))
# A gliding surface's shape is fitted to the contact's core: within this many radii of the usual gap, and this angle.
_CLOSE, _SQUARELY = 0.08, np.cos(np.radians(20))
# Bones lay articulated if seating moved their surfaces by less than this share of the radius.
_STILL = 0.25
_LEAST_FACES = 6
_NO_MATING = "the two bones have no surfaces that face each other as a {} joint's do"


@dataclass(frozen=True, eq=False)
class PairSurfaces:
    """A one-pair joint as it was found. Each pair has the proximal bone's first, in that bone's own coordinates.

    patches: each bone's {"patch": faces}.
    fitted: the frames, with a default box that `fitted_prism` improves on.
    medials: the unit vector that points medially on each bone.
    articulated: whether the bones lay as they would in life, so that their pose is worth keeping.
    """

    patches: tuple[dict[str, Ints], dict[str, Ints]]
    rays_from: str
    fitted: FittedFrames
    medials: tuple[Floats, Floats]
    articulated: bool


def pair_surfaces(
    kind: str, side: str, bones: tuple[Shell, Shell], dorsal: Floats, placement: Floats | None = None
) -> PairSurfaces:
    """For two cleaned bones that lie articulated or roughly so. `dorsal` is as it points on the proximal one.

    Bones with coordinates of their own need the 4×4 `placement` of the distal one, from `rough_placement`.
    """
    placed = bones if placement is None else (bones[0], Shell(bones[1].mesh.transformed(placement)))
    faces, moved = _ball(placed) if kind == "ball" else _gliding(kind, placed)
    if min(map(len, faces)) < _LEAST_FACES:
        raise CondyleError(_NO_MATING.format(kind))
    patches = [bone.mesh.subset(own) for bone, own in zip(placed, faces, strict=True)]
    ends = [
        BoneEnds(Anatomy(bone.mesh, {"patch": patch}), role)
        for bone, patch, role in zip(placed, patches, ROLES, strict=True)
    ]
    fitted = fit_one_pair(kind, side, (ends[0], ends[1]), (None, None), unit(dorsal))
    if placement is not None:
        fits = tuple(fit if fit.role == "proximal" else _moved(fit, np.linalg.inv(placement)) for fit in fitted.fits)
        fitted = replace(fitted, distal=np.linalg.inv(placement) @ fitted.distal, fits=fits)
    medials = [medial_sign(kind, side) * frame[:3, 2] for frame in (fitted.proximal, fitted.distal)]
    return PairSurfaces(
        ({"patch": faces[0]}, {"patch": faces[1]}),
        _rays_from(patches),
        fitted,
        (medials[0], medials[1]),
        placement is None and moved < _STILL,
    )


def rough_placement(
    kind: str,
    side: str,
    bones: tuple[Shell, Shell],
    distals: tuple[Floats, Floats],
    dorsals: tuple[Floats, Floats],
    point: Floats | None = None,
) -> Floats:
    """The 4×4 that brings a distal bone with coordinates of its own near its joint, with the directions aligned.

    `point` lies on the proximal bone's articular surface. Without it, the joint is at that bone's distal end, and
    a socket is the best one on the side of the body that was named.
    """
    axes = [_axes(*directions) for directions in zip(distals, dorsals, strict=True)]
    placement = np.eye(4)
    placement[:3, :3] = axes[0] @ axes[1].T
    outwards = axes[0][:, 0], -axes[1][:, 0]
    spots = [_tip(bone, outward) for bone, outward in zip(bones, outwards, strict=True)]
    spots[0] = spots[0] if point is None else point
    if kind == "ball":
        spots = _ball_centres(bones, outwards, axes[0][:, 2] * (1 if side == "right" else -1), point)
    placement[:3, 3] = spots[0] - placement[:3, :3] @ spots[1]
    return placement


def _moved(fit: Fit, matrix: Floats) -> Fit:
    shape = replace(fit.shape, centre=matrix[:3, :3] @ fit.shape.centre + matrix[:3, 3])
    return Fit(fit.role, shape if isinstance(shape, Sphere) else replace(shape, axis=matrix[:3, :3] @ shape.axis))


def _axes(distal: Floats, dorsal: Floats) -> Floats:
    right = unit(np.cross(distal, dorsal))
    return np.c_[unit(distal), np.cross(right, unit(distal)), right]


def _tip(bone: Shell, outward: Floats) -> Floats:
    """The middle of the surface that faces outward at a bone's end, which reaches behind a malleolus or a lip."""
    cloud = bone.cloud
    heights = cloud.points @ outward
    return cloud.mean((heights > heights.max() - bone.thickness) * np.maximum(cloud.normals @ outward, 0) ** 8)


def _ball_centres(
    bones: tuple[Shell, Shell], outwards: tuple[Floats, Floats], lateral: Floats, point: Floats | None
) -> list[Floats]:
    """The centres of a head at the end of one bone and of the socket that suits it anywhere on the other."""
    found = []
    for head, socket in ((1, 0), (0, 1)):
        cloud, hollow = bones[head].cloud, bones[socket].cloud
        ball = best_ball(
            cloud.subset((cloud.points - bones[head].mesh.centroid) @ outwards[head] > 0),
            _HEADS * bones[head].thickness,
        )
        near = point if socket == 0 else None
        if socket == 0 and point is None:
            # A whole pelvis has two sockets, which are alike but for their side.
            aside = (hollow.points - bones[0].mesh.centroid) @ lateral
            hollow = replace(hollow, areas=hollow.areas * np.where(aside > 0, 1, 0.6))
        cup = best_ball(hollow, -SOCKETS * ball.radius, near, 1.5)
        found.append((ball.support * cup.support, [ball.centre, cup.centre][:: 1 if head == 0 else -1]))
    return max(found, key=lambda each: each[0])[1]


def _ball(bones: tuple[Shell, Shell]) -> tuple[list[Ints], float]:
    """Each bone's faces, and how far the head lay from its seat, in radii."""
    contact = contact_of(*bones).centre
    balls = [best_ball(bone.cloud, _HEADS * bone.thickness, contact, 2.5) for bone in bones]
    head = int(balls[1].support >= balls[0].support)
    if balls[head].support < LEAST_HEAD:
        raise CondyleError("neither bone has a round head where they meet, as a ball joint needs")
    centre, radius = balls[head].centre, balls[head].radius
    clouds = [cloud_of(bone.mesh, radius / SAMPLES, centre, REACH * radius) for bone in (bones[head], bones[1 - head])]
    on_head = head_faces(bones[head], clouds[0], balls[head])
    sphere = fit_sphere(bones[head].mesh.subset(on_head))
    on_socket, moved = socket_faces(bones[1 - head], clouds[1], sphere.centre, sphere.radius)
    if not len(on_socket):
        raise CondyleError(_NO_MATING.format("ball"))
    return [on_head, on_socket][:: 1 if head == 0 else -1], moved


def head_faces(bone: Shell, cloud: Cloud, ball: Ball) -> Ints:
    return _faces(bone.mesh, cloud, smooth_surface(cloud, ball.voters(cloud), ball.radius, sphere=True))


def socket_faces(bone: Shell, cloud: Cloud, centre: Floats, radius: float) -> tuple[Ints, float]:
    """The faces of a socket for a head that lies about there, if any, and how far it is from its seat, in radii."""
    cup = best_ball(cloud, -SOCKETS * radius, centre, 0.7)
    if cup.support < _LEAST_SOCKET:
        return np.empty(0, dtype=int), np.inf
    inward = cup.centre - cloud.points
    gaps = np.linalg.norm(inward, axis=1) / radius - 1
    cosines = dot(unit(inward), cloud.normals)
    facing = near_and_opposed(cloud, gaps, cosines * (cosines > _CENTRED))
    moved = np.linalg.norm(cup.centre - centre) / radius - (-cup.radius / radius - 1)
    return _faces(bone.mesh, cloud, facing), float(moved)


def socket_near(bone: Shell, centre: Floats, radius: float) -> tuple[Ints, float]:
    """As `socket_faces`, where there may be no bone at all."""
    if np.linalg.norm(bone.mesh.vertices - centre, axis=1).min() > 2 * radius:
        return np.empty(0, dtype=int), np.inf
    return socket_faces(bone, cloud_of(bone.mesh, radius / SAMPLES, centre, REACH * radius), centre, radius)


def _gliding(kind: str, bones: tuple[Shell, Shell]) -> tuple[list[Ints], float]:
    """Each bone's faces, and how far seating moved the distal one's along its normals, in radii of their contact."""
    contact = contact_of(*bones)
    pair = facing_at(bones, contact)
    clouds, seated, radius = pair.clouds, pair.seated, pair.radius
    facing, cores = [], []
    for bone, own in enumerate((clouds[0], seated)):
        gaps, cosines = pair.gaps(bone)
        # The flanks that a malleolus or a lip lies against are no part of a surface that glides.
        cosines *= np.abs(own.normals @ contact.normal) > _UPRIGHT
        facing.append(near_and_opposed(own, gaps, cosines))
        cores.append(near_and_opposed(own, gaps, cosines * (cosines > _SQUARELY), _CLOSE))
    if not all(core.any() for core in cores):
        raise CondyleError(_NO_MATING.format(kind))
    # The surface that rays are cast at runs on beyond what its mate covers in this one pose.
    whole = [smooth_surface(cloud, core, radius) for cloud, core in zip(clouds, cores, strict=True)]
    faces = [_faces(bone.mesh, cloud, kept) for bone, cloud, kept in zip(bones, clouds, whole, strict=True)]
    if min(map(len, faces)) >= _LEAST_FACES:
        source = ROLES.index(_rays_from([bone.mesh.subset(own) for bone, own in zip(bones, faces, strict=True)]))
        faces[source] = _faces(bones[source].mesh, clouds[source], facing[source] & whole[source])
    moved = np.abs(dot(seated.points - clouds[1].points, seated.normals))[facing[1]].mean() / radius
    return faces, float(moved)


def _faces(mesh: Mesh, cloud: Cloud, chosen: Flags) -> Ints:
    values = cloud.blurred(chosen.astype(float), 2)
    return np.flatnonzero(cloud.at(values, mesh.triangles.mean(axis=1), mesh.face_normals) > 0.5)


def _rays_from(patches: list[Mesh]) -> str:
    """The concave patch, or of two that are alike, the smaller."""
    bulges, areas = [convexity(patch) for patch in patches], [patch.areas.sum() for patch in patches]
    return ROLES[int(np.argmin(bulges if np.ptp(bulges) > MORE_CONVEX else areas))]
