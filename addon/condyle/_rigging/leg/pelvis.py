"""A pelvis's axes: Z through both acetabula, or square to a midsagittal plane, and X along the sacrum."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats, dot, unit
from ..._errors import CondyleError, warn
from ..._geometry.fits import Sphere, fit_sphere, principal_axes
from ..._geometry.mesh import Mesh
from ..mating.cloud import Cloud, cloud_of, quantiles
from ..mating.ends import Shell
from ..pair_surfaces import socket_near
from ..quadrics import best_ball

# In radii of the socket: the spacing of the points, and how far half of a whole pelvis may lie from its mirror image.
_SPACING, _SYMMETRICAL = 0.15, 0.4
# The other acetabulum has at least this share of this one's area.
_ALIKE = 0.4
_MIRRORED, _MIRRORINGS = 600, 15
# In distances from the acetabulum to the midline: half the thickness of the slab that the sacrum is sought in, and
# its least length.
_SLAB, _SHORTEST = 0.2, 1.0
_STATIONS = 24
_ALONG, _ACROSS = np.cos(np.radians(45)), np.sin(np.radians(20))
ONE_SOCKET = "the pelvis has no second acetabulum that mirrors this one"


@dataclass(frozen=True, eq=False)
class Midline:
    """The midsagittal plane, as a `point` on it and the unit vector `medial`. It may come from the `other` socket."""

    point: Floats
    medial: Floats
    other: Sphere | None = None


def midline_given(point: Floats, normal: Floats, socket: Sphere) -> Midline:
    away = (point - socket.centre) @ normal
    if abs(away) < 0.5 * socket.radius:
        raise CondyleError("the midsagittal plane runs through the acetabulum; it must lie on the body's midline")
    return Midline(socket.centre + away * normal, np.sign(away) * normal)


def midline_between(pelvis: Shell, patch: Mesh, socket: Sphere, head_radius: float) -> Midline | None:
    """Half way to the other acetabulum, which is sought at this one's mirror image. None if there is none."""
    cloud = _cloud(pelvis, socket)
    far = cloud.subset(
        np.linalg.norm(cloud.points + socket.radius * cloud.normals - socket.centre, axis=1) > 2 * socket.radius
    )
    cup = best_ball(far, np.array([-socket.radius]))
    # A damaged pelvis has no principal axis across its midline, and a hollow elsewhere may outvote its socket.
    starts = [(pelvis.mesh.centroid, axis) for axis in principal_axes(pelvis.mesh)[1]]
    starts.append(((cup.centre + socket.centre) / 2, unit(cup.centre - socket.centre)))
    for miss, point, normal in sorted((_mirror_plane(cloud, *start) for start in starts), key=lambda each: each[0]):
        away = (point - socket.centre) @ normal
        if miss < _SYMMETRICAL * socket.radius and abs(away) > 0.75 * socket.radius:
            other = pelvis.mesh.subset(socket_near(pelvis, socket.centre + 2 * away * normal, head_radius)[0])
            if other.areas.sum() > _ALIKE * patch.areas.sum():
                sphere = fit_sphere(other)
                return Midline((socket.centre + sphere.centre) / 2, unit(sphere.centre - socket.centre), sphere)
    return None


def cranial_of(pelvis: Shell, socket: Sphere, midline: Midline, side: str, dorsal: Floats | None) -> Floats:
    """The unit vector along the sacrum. Without a rough `dorsal` one, it warns of its guess."""
    left = midline.medial * (1 if side == "right" else -1)
    if dorsal is not None and np.linalg.norm(np.cross(left, dorsal)) < _ACROSS:
        raise CondyleError("the dorsal direction of the pelvis runs from hip to hip; it must point to the back")
    sacrum = _sacrum(_cloud(pelvis, socket), midline, float(np.linalg.norm(midline.point - socket.centre)), dorsal)
    if sacrum is None:
        if dorsal is None:
            raise CondyleError("the pelvis has no sacrum on its midline; build its frame under Frames, or give it")
        warn("no sacrum was found on the midline, so the pelvis's X is square to the dorsal direction given; check it")
        return unit(np.cross(left, dorsal))
    cranial = _long_axis(sacrum.points, sacrum.areas, left)
    if dorsal is None:
        warn("dorsal was taken to be from the acetabula to the sacrum; check that the pelvis's frame is right way up")
        dorsal = sacrum.mean(np.ones(1)) - midline.point
        dorsal -= (dorsal @ cranial) * cranial
    elif abs(cranial @ unit(dorsal - (dorsal @ left) * left)) > _ALONG:
        warn("the dorsal direction runs along the sacrum, so it was taken for cranial, as on a leg bone; check that")
        dorsal = np.cross(dorsal, left)
    cranial *= np.copysign(1, cranial @ np.cross(left, dorsal))
    return _underside(sacrum, cranial, np.cross(cranial, left))


def _cloud(pelvis: Shell, socket: Sphere) -> Cloud:
    """Spaced by the socket, as the thickness of a pelvis is that of its blades."""
    return cloud_of(pelvis.mesh, max(_SPACING * socket.radius, np.sqrt(pelvis.mesh.areas.sum() / 30_000)))


def _mirror_plane(cloud: Cloud, point: Floats, normal: Floats) -> tuple[float, Floats, Floats]:
    """The nearby plane that best mirrors the points on to themselves, after the median distance that it leaves."""
    points = cloud.points[:: len(cloud.points) // _MIRRORED + 1]
    for _ in range(_MIRRORINGS):
        misses, near = cloud.tree.query(points - 2 * np.outer((points - point) @ normal, normal))
        kept = misses <= np.quantile(misses, 0.7)
        own, images = points[kept], cloud.points[near[kept]]
        point = (own + images).mean(axis=0) / 2
        # The best reflection's normal is the way in which points and their images vary most contrarily.
        spread = (own - point).T @ (images - point)
        normal = np.linalg.eigh(spread + spread.T)[1][:, 0]
    return float(np.median(misses)), point, normal


def _sacrum(cloud: Cloud, midline: Midline, reach: float, dorsal: Floats | None) -> Cloud | None:
    """The largest piece of bone on the midline, where the pubes and ischia, which lie ventrally, count for little."""
    offsets = cloud.points - midline.point
    on = np.abs(offsets @ midline.medial) < max(_SLAB * reach, cloud.spacing)
    weights = 1 / (1 + dot(offsets, offsets) / (2 * reach) ** 2) * (dorsal is None or offsets @ dorsal > -0.5 * reach)
    if not (on * weights).any():
        return None
    piece = cloud.subset(cloud.piece_at(on, weights))
    if len(piece.points) < _STATIONS:
        return None
    length = np.ptp(piece.points @ _long_axis(piece.points, piece.areas, midline.medial))
    return piece if length > _SHORTEST * reach else None


def _long_axis(points: Floats, weights: Floats, normal: Floats) -> Floats:
    flat = points - np.outer(points @ normal, normal)
    return np.linalg.eigh(np.cov(flat.T, aweights=weights, ddof=0))[1][:, 2]


def _underside(sacrum: Cloud, cranial: Floats, dorsal: Floats) -> Floats:
    """The line of the centra's ventral surface, by the median of its slopes. Spines and ilia play no part in it."""
    along, up = sacrum.points @ cranial, sacrum.points @ dorsal
    low, high = quantiles(along, sacrum.areas, (0.02, 0.98))
    station = np.digitize(along, np.linspace(low, high, _STATIONS + 1))
    lowest = [np.where(station == at, up, np.inf).argmin() for at in np.unique(station) if 0 < at <= _STATIONS]
    first, second = np.array(lowest)[np.array(np.triu_indices(len(lowest), 1))]
    return unit(cranial + np.median((up[second] - up[first]) / (along[second] - along[first])) * dorsal)
