"""Where a foot goes through the ground, and where its toes go through one another."""

from collections.abc import Iterator
from functools import cached_property
from itertools import permutations
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from .._arrays import Floats, Ints, dot, unit
from .._engines.field import INSIDE, UNSURE, Field, build_field, clearances, states
from .._engines.grouping import spatial_order
from .._geometry.mesh import Mesh
from .._geometry.proximity import nearest
from .._geometry.solid import Solid, solid_of
from .model import Cycle, Foot, carried, placements

_VOXELS = 60_000
_GROUP = 32
# A bone can lie on both its ends and on both its sides, so each of these parts of it has its own lowest point.
_SLICES = 3
_POINTS_A_CLASH = 24
_FRAMES_AT_ONCE = 64


class Clash(NamedTuple):
    """On one frame, a point of one body should move along `direction`, in the world, to clear a point of another.

    Bodies are numbered as in `bodies`, and points are in their coordinates. `crossing` is False for a near miss.
    """

    frame: int
    body: int
    point: Floats
    other: int
    other_point: Floats
    direction: Floats
    crossing: bool


class _Shape:
    """A solid's vertices in groups, and its field, which is made when first needed."""

    def __init__(self, solid: Solid) -> None:
        self.solid = solid
        vertices = solid.mesh.vertices[spatial_order(solid.mesh.vertices)]
        self.groups = np.pad(vertices, ((0, -len(vertices) % _GROUP), (0, 0)), mode="edge").reshape(-1, _GROUP, 3)
        self.centres = self.groups.mean(axis=1)
        self.radii = np.linalg.norm(self.groups - self.centres[:, None], axis=2).max(axis=1)
        self.box = vertices.min(axis=0), vertices.max(axis=0)

    @cached_property
    def field(self) -> Field:
        return build_field(self.solid, _VOXELS)


_shapes: "WeakKeyDictionary[Mesh, _Shape]" = WeakKeyDictionary()
_soles: "WeakKeyDictionary[Mesh, list[Floats]]" = WeakKeyDictionary()


def bodies(foot: Foot, cycle: Cycle) -> Floats:
    """(n, links + chains, 4, 4) placements of every link's distal bone, and then of every chain's first bone."""
    proximal, distal = placements(foot, cycle)
    return np.concatenate([distal, proximal[:, foot.roots]], axis=1)


def link_of(foot: Foot, body: int) -> int:
    """The joint that a body is named after."""
    return body if body < len(foot.links) else foot.roots[body - len(foot.links)]


def lowest_points(foot: Foot, placed: Floats) -> Iterator[tuple[int, Floats, Floats]]:
    """For each part of each toe's bone: its link, its (n, 3) lowest points in that bone, and their heights."""
    for index, link in enumerate(foot.links):
        for points in _sole_of(link.body):
            heights = placed[:, index, 2, :3] @ points.T + placed[:, index, 2, 3:]
            yield index, points[heights.argmin(axis=1)], heights.min(axis=1)


def clashes(foot: Foot, placed: Floats, reach: float) -> list[Clash]:
    """Wherever a vertex of one toe is inside another toe or its metatarsal, or within `reach` of it."""
    meshes = [
        (index, mesh)
        for index, link in enumerate(foot.links)
        for mesh in (link.joint.distal.mesh, *link.joint.distal.others, *link.attached)
    ]
    meshes += [(len(foot.links) + at, foot.links[root].joint.proximal.mesh) for at, root in enumerate(foot.roots)]
    shapes = [(body, shape) for body, mesh in meshes if (shape := _shape_of(mesh))]
    found = []
    for (body, shape), (other, obstacle) in permutations(shapes, 2):
        if not _neighbours(foot, body, other):
            continue
        relative = np.linalg.inv(placed[:, other]) @ placed[:, body]
        sideways = unit(_base(foot, placed, body) - _base(foot, placed, other))
        for start in range(0, len(placed), _FRAMES_AT_ONCE):
            frames, points, exits, depths = _intrusions(shape, obstacle, relative[start:][:_FRAMES_AT_ONCE], reach)
            for frame in np.unique(frames) + start:
                own = frames + start == frame
                outward = (exits[own] - carried(relative[frame], points[own])) * np.sign(depths[own, None])
                # Deep inside, the nearest way out may be through the far side; toes should keep their order.
                turn = placed[frame, other, :3, :3]
                direction = unit(turn @ unit(outward).mean(axis=0) + 0.5 * sideways[frame])
                deepest = (dot(outward, direction @ turn) * np.sign(depths[own])).argmax()
                ends = body, points[own][deepest], other, exits[own][deepest]
                found.append(Clash(int(frame), *ends, direction, bool(depths[own].max() > 0)))
    return found


def _intrusions(shape: _Shape, obstacle: _Shape, relative: Floats, reach: float) -> tuple[Ints, Floats, Floats, Floats]:
    """Frames, vertices, the obstacle's nearest points, and how deep inside it each vertex is."""
    centres, (low, high) = carried(relative[:, None], shape.centres), obstacle.box
    near = np.linalg.norm(centres - np.clip(centres, low, high), axis=2) <= shape.radii + reach
    frames, groups = np.nonzero(near)
    nothing = frames[:0], np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
    if not len(frames):
        return nothing
    close = clearances(obstacle.field, centres[near]) <= shape.radii[groups] + reach
    frames, points = frames[close].repeat(_GROUP), shape.groups[groups[close]].reshape(-1, 3)
    moved = carried(relative[frames], points)
    state = states(obstacle.field, moved)
    inside, unsure = state == INSIDE, np.flatnonzero(state == UNSURE)
    # On a frame that certainly crosses, grazing points add nothing.
    unsure = unsure[~np.isin(frames[unsure], frames[inside])]
    if len(unsure):
        inside[unsure] = obstacle.solid.contains(moved[unsure])
    kept = np.flatnonzero(inside)
    kept = kept[np.arange(len(kept)) % (np.bincount(frames[kept])[frames[kept]] // _POINTS_A_CLASH + 1) == 0]
    unsure = unsure[~np.isin(frames[unsure], frames[kept])]
    if reach and len(unsure):
        kept = np.r_[kept, unsure[nearest(obstacle.solid.mesh, moved[unsure], reach)[1] >= 0]]
    if not len(kept):
        return nothing
    exits = nearest(obstacle.solid.mesh, moved[kept], obstacle.solid.mesh.size)[0]
    depths = np.linalg.norm(exits - moved[kept], axis=1) * np.where(inside[kept], 1, -1)
    return frames[kept], points[kept], exits, depths


def _neighbours(foot: Foot, body: int, other: int) -> bool:
    """Bones of one toe are left to their joints, and nothing can move two metatarsals apart."""
    first, second = sorted((body, other))
    if first >= len(foot.links):
        return False
    if second < len(foot.links):
        return first not in foot.chain(second)
    own, root = foot.links[foot.chain(first)[0]], foot.links[link_of(foot, second)]
    return own.joint.proximal.mesh is not root.joint.proximal.mesh


def _base(foot: Foot, placed: Floats, body: int) -> Floats:
    """(n, 3): where a body's toe begins."""
    root = foot.chain(link_of(foot, body))[0]
    return carried(placed[:, len(foot.links) + foot.roots.index(root)], foot.links[root].fixed[:3, 3])


def _shape_of(mesh: Mesh) -> _Shape | None:
    if mesh not in _shapes and (solid := solid_of(mesh)) is not None:
        _shapes[mesh] = _Shape(solid)
    return _shapes.get(mesh)


def _sole_of(mesh: Mesh) -> list[Floats]:
    """The vertices that can be lowest, in parts."""
    if mesh not in _soles:
        try:
            points = mesh.vertices[ConvexHull(mesh.vertices).vertices]
        except QhullError:
            points = mesh.vertices
        centred = points - points.mean(axis=0)
        _, across, along = (centred @ np.linalg.eigh(centred.T @ centred)[1]).T
        part = 2 * np.minimum(_SLICES * (along - along.min()) // (np.ptp(along) or 1), _SLICES - 1) + (across > 0)
        _soles[mesh] = [points[part == each] for each in np.unique(part)]
    return _soles[mesh]
