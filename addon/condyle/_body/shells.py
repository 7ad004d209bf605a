"""The mass of a closed mesh."""

from itertools import pairwise

import numpy as np

from .._arrays import Flags, Floats, Ints, dot
from .._errors import CondyleError, warn
from .._geometry.mesh import Mesh
from .._geometry.solid import Solid
from .._geometry.topology import edges_of, flipped, welded, winding
from .inertia import MassProperties, combined

_PROBES = 200
_NO_VOLUME = 1e-12


def closed(mesh: Mesh, name: str) -> Mesh:
    """Wound outward, whatever its winding was, and with a shell inside another as a cavity. An open one is refused."""
    if not len(mesh.faces):
        raise CondyleError(f"{name} has no faces")
    if not np.isfinite(mesh.vertices).all():
        raise CondyleError(f"{name} has non-finite coordinates (NaN or infinity)")
    # Welding a mesh that is already closed would fuse shells that merely touch.
    mesh = mesh.subset(np.arange(len(mesh.faces))) if (edges_of(mesh).uses == 2).all() else welded(mesh)
    if not len(mesh.faces):
        raise CondyleError(f"{name} encloses no volume")
    edges = edges_of(mesh)
    shell, against = winding(mesh, edges)
    mesh = flipped(mesh, against)
    _check_closed(mesh, shell, name)
    volumes = np.bincount(shell, _cone_volumes(mesh.triangles - mesh.vertices.mean(axis=0)))
    if np.abs(volumes).sum() <= _NO_VOLUME * mesh.size**3:
        raise CondyleError(f"{name} encloses no volume")
    return flipped(mesh, ((volumes < 0) ^ _cavities(mesh, shell, np.abs(volumes), name))[shell])


def slabs(mesh: Mesh, cuts: Floats, axis: int = 0) -> list[MassProperties]:
    """At a density of 1, what lies between each two of the rising `cuts` along an axis."""
    beyond = [_beyond(mesh, float(cut), axis) for cut in cuts]
    return [combined([low, high.removed()]) for low, high in pairwise(beyond)]


def inside(mesh: Mesh, points: Floats, *, surface: bool) -> Flags:
    count = len(mesh.faces)
    return Solid(mesh, np.zeros(count, dtype=int), np.zeros(count, dtype=bool)).contains(points, surface=surface)


def probes(mesh: Mesh) -> Floats:
    """A few hundred vertices from all over the mesh, with its extremes."""
    vertices = mesh.vertices
    spaced = np.linspace(0, len(vertices) - 1, min(_PROBES, len(vertices))).astype(int)
    return vertices[np.r_[spaced, vertices.argmin(axis=0), vertices.argmax(axis=0)]]


def _check_closed(mesh: Mesh, shell: Ints, name: str) -> None:
    """A shell is closed when it runs along each of its edges as often one way as the other."""
    edges, shells = edges_of(mesh), int(shell.max()) + 1
    keys, key_of = np.unique((edges.of_face * shells + shell[:, None]).ravel(), return_inverse=True)
    direction = np.sign(np.roll(mesh.faces, -1, axis=1) - mesh.faces).ravel()
    unpaired = np.unique(keys[np.bincount(key_of, direction) != 0] // shells)
    if not len(unpaired):
        return
    rim = unpaired[edges.uses[unpaired] == 1]
    where = ", ".join(f"{x:.4g}" for x in mesh.vertices[edges.ends[(rim if len(rim) else unpaired)[0], 0]])
    if len(rim):
        raise CondyleError(f"{name} is open: {len(rim)} edges border a hole, one at ({where}); fill the holes")
    raise CondyleError(f"{name} is not manifold at {len(unpaired)} edges, one at ({where}); remove its inner faces")


def _cavities(mesh: Mesh, shell: Ints, volumes: Floats, name: str) -> Flags:
    """Which shells lie inside an odd number of others."""
    hollow = np.zeros(len(volumes), dtype=bool)
    if len(volumes) == 1:
        return hollow
    pieces = [mesh.subset(shell == index) for index in range(len(volumes))]
    low, high = (np.array([end(piece.vertices, axis=0) for piece in pieces]) for end in (np.min, np.max))
    order, overlap = np.argsort(-volumes, kind="stable"), False
    for rank, outer in enumerate(order):
        smaller = order[rank + 1 :]
        for inner in smaller[((low[smaller] < high[outer]) & (high[smaller] > low[outer])).all(axis=1)]:
            faces = pieces[inner].triangles[:: max(len(pieces[inner].faces) // _PROBES, 1)]
            within = inside(pieces[outer], np.r_[probes(pieces[inner]), faces.mean(axis=1)], surface=False)
            hollow[inner] ^= within.all()
            overlap |= bool(within.any() and not within.all())
    if overlap:
        warn(f"{name} has shells that overlap, and what they share counts twice", 3)
    if hollow.any():
        warn(f"{name} has inner shells ({hollow.sum()}), which count as air spaces", 3)
    return hollow


def _cone_volumes(triangles: Floats) -> Floats:
    return dot(triangles[:, 0], np.cross(triangles[:, 1], triangles[:, 2])) / 6


def _beyond(mesh: Mesh, cut: float, axis: int) -> MassProperties:
    """Sums tetrahedra from an apex on the cutting plane, where the missing cap would add nothing."""
    apex, along = mesh.vertices.mean(axis=0), mesh.vertices[:, axis]
    if cut >= along.max():
        return MassProperties(0.0, 0.0, apex, np.zeros((3, 3)))
    if cut > along.min():
        apex[axis] = cut
    triangles = mesh.triangles - apex
    if cut > along.min():
        triangles = _clipped(triangles, axis)
    volumes, sums = _cone_volumes(triangles), triangles.sum(axis=1)
    volume = float(volumes.sum())
    centre = volumes @ sums / (4 * volume) if volume else np.zeros(3)
    corners = triangles.reshape(-1, 3)
    second = ((corners.T * volumes.repeat(3)) @ corners + (sums.T * volumes) @ sums) / 20
    return MassProperties(volume, volume, centre + apex, second - volume * np.outer(centre, centre))


def _clipped(triangles: Floats, axis: int) -> Floats:
    """What lies above 0 on the axis. A triangle that loses one corner is kept whole, with that corner subtracted."""
    above = triangles[..., axis] > 0
    count = above.sum(axis=1)
    cut = (count == 1) | (count == 2)
    alone = (above[cut] == (count[cut] == 1)[:, None]).argmax(axis=1)
    turned = np.take_along_axis(triangles[cut], ((alone[:, None] + np.arange(3)) % 3)[..., None], axis=1)
    tip, others = turned[:, :1], turned[:, 1:]
    crossings = tip + (others - tip) * (tip[..., axis] / (tip - others)[..., axis])[..., None]
    corners = np.concatenate([tip, crossings], axis=1)
    return np.r_[triangles[count >= 2], np.where((count[cut] == 1)[:, None, None], corners, corners[:, ::-1])]
