"""Which of a joint's two surfaces is the convex one, and the point of each bone about which the joint turns."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .._arrays import Floats, Ints, dot, unit
from .._geometry.curvature import convexity
from .._geometry.mesh import Mesh, joined
from .._joints.joint import Joint
from .._joints.pose import prism_matrices, rotation_matrices

ROLES = ("proximal", "distal")
# One surface is clearly the concave one when the other's `convexity` is more than this above its own.
MORE_CONVEX = 0.06
# A surface that is nearly flat turns about a point at most this many of its own sizes behind it.
_FLAT = 2.0
_EVENING_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Pivots:
    """The two points, each in its own bone's frame, that coincide when the surfaces touch.

    convex: "proximal" or "distal", whichever bulges more.
    centre: the centre of the convex surface's curve.
    seat: where that centre lies on the concave bone, and `facing` the unit vector by which the gap grows.
    radius: the joint's measure of length: the convex surface's radius, or half its size if that is less.
    """

    convex: str
    centre: Floats
    seat: Floats
    facing: Floats
    radius: float
    turning: bool

    def configurations(self, rotations: Floats, offsets: Floats) -> Floats:
        """(n, 6) configurations that put the centre at (n, 3) offsets from its seat, in the concave bone's frame."""
        turns, points = rotation_matrices(rotations), (self.centre, self.seat + offsets)
        fixed, mobile = points if self.convex == "proximal" else points[::-1]
        origins = fixed - (turns @ mobile[..., None])[..., 0]
        return np.c_[rotations, (origins[:, None] @ prism_matrices(rotations, turning=self.turning))[:, 0]]


def pivots_of(joint: Joint) -> Pivots:
    """They are a first guess from the patches alone, and need no engine."""
    surfaces = [joined(*bone.patches) for bone in joint.in_frames]
    convex = int(convexity(surfaces[1]) > convexity(surfaces[0]))
    head, socket = surfaces[convex], surfaces[1 - convex]
    # A hinge curves about Z alone, and its groove's walls say nothing of that curve.
    kept = np.array([1.0, 1.0, float(not joint.turning)])
    (normals, weights), (inward, shares) = _flattened(head, kept), _flattened(socket, kept)
    middles = head.triangles.mean(axis=1)
    middle, mean_normal = weights @ middles, weights @ normals
    # Least squares for point = centre + radius · normal.
    spread = max(1 - float(mean_normal @ mean_normal), 1e-12)
    radius = float(weights @ dot(middles - middle, normals) / spread)
    radius = radius if head.size / 20 < radius < _FLAT * head.size else _FLAT * head.size
    seat = shares @ socket.triangles.mean(axis=1) + radius * shares @ inward
    length = min(radius, head.size / 2)
    return Pivots(ROLES[convex], middle - radius * mean_normal, seat, unit(shares @ inward), length, joint.turning)


def spread_evenly(points: Floats, count: int) -> Ints:
    """The indices of at most `count` of (n, 3) points, each in the middle of its own part of the rest."""
    if len(points) <= count:
        return np.arange(len(points))
    chosen, distance = [], np.linalg.norm(points - points.mean(axis=0), axis=1)
    for _ in range(count):
        chosen.append(int(distance.argmax()))
        away = np.linalg.norm(points - points[chosen[-1]], axis=1)
        distance = np.minimum(distance, away) if len(chosen) > 1 else away
    # The farthest points crowd the rim, so each moves to the middle of those nearest to it.
    centres = points[chosen]
    for _ in range(_EVENING_ROUNDS):
        part = np.unique(cKDTree(centres).query(points)[1], return_inverse=True)[1]
        centres = np.stack([np.bincount(part, x) for x in points.T], axis=1) / np.bincount(part)[:, None]
    return np.unique(cKDTree(points).query(centres)[1])


def _flattened(surface: Mesh, kept: Floats) -> tuple[Floats, Floats]:
    """Unit normals within the kept axes, and weights that sum to 1."""
    normals = surface.face_normals * kept
    weights = surface.areas * (dot(normals, normals) + 1e-9)
    return unit(normals), weights / weights.sum()
