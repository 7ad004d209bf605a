"""The patches of a hip: the femur's head, and the acetabulum that it belongs in."""

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError
from ..._geometry.fits import fit_sphere
from ..facing import REACH, SAMPLES
from ..mating.cloud import cloud_of
from ..mating.contact import contact_of
from ..mating.ends import Shell
from ..pair_surfaces import LEAST_HEAD, SOCKETS, head_faces, socket_near
from ..quadrics import Ball, best_ball

# A head's radius lies between these shares of its femur's length, which unlike its thickness is the same if hollow.
_HEADS = np.geomspace(0.025, 0.2, 16)
# Bones that lie together have their head within this many radii of the socket.
_TOGETHER = 2.5
# They lie articulated when it is within this many of its seat.
_SEATED = 0.4
_LEAST_FACES = 6


def head_at(femur: Shell, pelvis: Shell) -> Ball | None:
    """The round head with which a bone meets a pelvis in the same space, if it has one."""
    contact = contact_of(pelvis, femur)
    ball = best_ball(femur.cloud, _HEADS * femur.mesh.size, contact.centre, _TOGETHER)
    return ball if ball.support >= LEAST_HEAD and contact.gap < _TOGETHER * ball.radius else None


def hip_in_place(pelvis: Shell, femur: Shell, point: Floats | None) -> tuple[Ints, Ints, bool]:
    """The acetabulum's and the head's faces, and whether the two lie articulated. `point` is on the acetabulum."""
    if (ball := head_at(femur, pelvis)) is None:
        raise CondyleError("the femur has no round head at the pelvis; place it in its socket, and check the order")
    head = _head(femur, ball)
    sphere = fit_sphere(femur.mesh.subset(head))
    faces, moved = socket_near(pelvis, sphere.centre, sphere.radius)
    if point is not None or len(faces) < _LEAST_FACES:
        faces = _socket(pelvis, sphere.radius, sphere.centre if point is None else point, None)
    return faces, head, moved < _SEATED


def hip_apart(pelvis: Shell, femur: Shell, distal: Floats, lateral: Floats, point: Floats | None) -> tuple[Ints, Ints]:
    """The same faces for bones in coordinates of their own. `distal` is on the femur, and `lateral` on the pelvis."""
    upper = femur.cloud.subset((femur.cloud.points - femur.mesh.centroid) @ distal < 0)
    if (ball := best_ball(upper, _HEADS * femur.mesh.size)).support < LEAST_HEAD:
        raise CondyleError("the femur has no round head at its proximal end; check its distal direction")
    head = _head(femur, ball)
    return _socket(pelvis, fit_sphere(femur.mesh.subset(head)).radius, point, lateral), head


def _head(femur: Shell, ball: Ball) -> Ints:
    return head_faces(femur, cloud_of(femur.mesh, ball.radius / SAMPLES, ball.centre, REACH * ball.radius), ball)


def _socket(pelvis: Shell, radius: float, near: Floats | None, lateral: Floats | None) -> Ints:
    """The best socket near a point, or without one, among the hollows that open laterally."""
    cloud = pelvis.cloud
    if near is None and lateral is not None:
        cloud = cloud.subset(cloud.normals @ lateral > -0.1)
    faces = socket_near(pelvis, best_ball(cloud, -SOCKETS * radius, near, _TOGETHER).centre, radius)[0]
    if len(faces) < _LEAST_FACES:
        raise CondyleError("the pelvis has no socket there that suits the femur's head; check the side and the unit")
    return faces
