"""The shortest path between two points round both bones. It is plain Python, which the kernels compile too.

A string is first laid over the bones in eight planes through the two points. The best of these, and the best that
passes on another side, are then pulled taut in space: each of a string's nodes moves towards the middle of its
neighbours, and back out of any bone. The steps are always the same, so a length depends on its pose alone.
"""

import math
from typing import Any, NamedTuple, TypeAlias

from .distances import Distances

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]

SEGMENTS = 32
_STATIONS, _PLANES = 16, 8
# A second side is followed up if its first estimate is within this many times the best.
_RIVAL = 1.2
_COARSE_STEPS, _FINE_STEPS = 24, 8
# Moving a node past the middle of its neighbours straightens a string in far fewer steps.
_OVERSHOOT = 1.5


class Obstacles(NamedTuple):
    """Both bones. `turn` and `offset` take the mobile frame to the fixed one."""

    fixed: Distances
    mobile: Distances
    turn: Matrix
    offset: Vector


class Room(NamedTuple):
    """Lists of numbers to work in. `path` is left holding the x, y and z of each node of the path that was found."""

    path: Any
    coarse: Any
    fine: Any
    heights: Any
    estimates: Any


ROOM_SIZES = (*[3 * (SEGMENTS + 1)] * 3, _PLANES * (_STATIONS + 1), _PLANES)


def wrapped_length(bones: Obstacles, a: Vector, b: Vector, room: Room) -> float:
    """The length of the path between two points of the fixed frame. It is never less than the straight one."""
    chord, blocked = _moved(b, a, -1.0), False
    straight = math.sqrt(_dot(chord, chord))
    for node in range(SEGMENTS + 1):
        point = _moved(a, chord, node / SEGMENTS)
        _put(room.path, node, point)
        blocked = blocked or (0 < node < SEGMENTS and _distance(bones, point)[0] < 0)
    if not blocked or straight == 0:
        return straight
    best, estimates = 0, room.estimates
    for plane in range(_PLANES):
        estimates[plane] = _laid_over(bones, a, chord, _upward(chord, plane), room.heights, plane * (_STATIONS + 1))
        best = plane if estimates[plane] < estimates[best] else best
    length = math.inf
    for plane in range(_PLANES):
        own, apart = estimates[plane], (plane - best) % _PLANES
        lowest = own < estimates[(plane + 1) % _PLANES] and own <= estimates[(plane - 1) % _PLANES]
        if apart == 0 or (lowest and 1 < apart < _PLANES - 1 and own < _RIVAL * estimates[best]):
            found = _pulled_taut(bones, a, chord, plane, room)
            for number in range(3 * (SEGMENTS + 1) if found < length else 0):
                room.path[number] = room.fine[number]
            length = min(length, found)
    return max(length, straight)


def _upward(chord: Vector, plane: int) -> Vector:
    """One of the directions square to the chord, which are evenly spread round it."""
    x, y, z = chord
    across = (y, -x, 0.0) if 4 * (x * x + y * y) > z * z else (0.0, z, -y)
    third = y * across[2] - z * across[1], z * across[0] - x * across[2], x * across[1] - y * across[0]
    angle = 2 * math.pi * plane / _PLANES
    upward = _moved((0.0, 0.0, 0.0), across, math.cos(angle) / math.sqrt(_dot(across, across)))
    return _moved(upward, third, math.sin(angle) / math.sqrt(_dot(third, third)))


def _laid_over(bones: Obstacles, a: Vector, chord: Vector, upward: Vector, heights: Any, first: int) -> float:
    """Lifts stations along the chord out of the bones, and onto their convex hull. Gives that line's length."""
    spacing = math.sqrt(_dot(chord, chord)) / _STATIONS
    for station in range(_STATIONS + 1):
        heights[first + station] = 0.0
    # The hull over one bone may run through the other.
    for _ in range(3):
        lifted = False
        for station in range(1, _STATIONS):
            foot, height = _moved(a, chord, station / _STATIONS), heights[first + station]
            distance = _distance(bones, _moved(foot, upward, height))[0]
            while distance < 0:
                height, lifted = height + max(-distance, (spacing + height) / 8), True
                distance = _distance(bones, _moved(foot, upward, height))[0]
            heights[first + station] = height
        if not lifted:
            break
        _hull(heights, first, first + _STATIONS)
    length = 0.0
    for at in range(first, first + _STATIONS):
        rise = heights[at + 1] - heights[at]
        length += math.sqrt(spacing * spacing + rise * rise)
    return length


def _hull(heights: Any, start: int, last: int) -> None:
    while start < last:
        end, slope = last, -math.inf
        for at in range(start + 1, last + 1):
            if (heights[at] - heights[start]) / (at - start) >= slope:
                end, slope = at, (heights[at] - heights[start]) / (at - start)
        for at in range(start + 1, end):
            heights[at] = heights[start] + slope * (at - start)
        start = end


def _pulled_taut(bones: Obstacles, a: Vector, chord: Vector, plane: int, room: Room) -> float:
    upward = _upward(chord, plane)
    for station in range(_STATIONS + 1):
        height = room.heights[plane * (_STATIONS + 1) + station]
        _put(room.fine, station, _moved(_moved(a, chord, station / _STATIONS), upward, height))
    _respaced(room.fine, _STATIONS, room.coarse, _STATIONS)
    for step in range(_COARSE_STEPS):
        _tighten(bones, room.coarse, _STATIONS, _OVERSHOOT, step % 2 == 0)
    _respaced(room.coarse, _STATIONS, room.fine, SEGMENTS)
    for step in range(_FINE_STEPS):
        _tighten(bones, room.fine, SEGMENTS, 1.0, step % 2 == 0)
    return _length(room.fine, SEGMENTS)


def _tighten(bones: Obstacles, nodes: Any, segments: int, share: float, forward: bool) -> None:
    for count in range(1, segments):
        node = count if forward else segments - count
        before, own = _node(nodes, node - 1), _node(nodes, node)
        along = _moved(_node(nodes, node + 1), before, -1.0)
        point = _moved(own, _moved(_moved(before, along, 0.5), own, -1.0), share)
        distance, slope = _distance(bones, point)
        if distance < 0:
            # Only across the string, or its nodes would slide off a ridge and let it cut through.
            outward = _moved(slope, along, -_dot(slope, along) / max(_dot(along, along), 1e-300))
            point = _moved(point, outward, -distance / max(_dot(outward, outward), 0.25))
        _put(nodes, node, point)


def _respaced(nodes: Any, segments: int, into: Any, wanted: int) -> None:
    """Puts nodes at equal steps along the same line."""
    step, segment, behind = _length(nodes, segments) / wanted, 0, 0.0
    for node in range(wanted):
        while segment < segments - 1 and behind + _side(nodes, segment) < node * step:
            behind, segment = behind + _side(nodes, segment), segment + 1
        start, share = _node(nodes, segment), (node * step - behind) / max(_side(nodes, segment), 1e-300)
        _put(into, node, _moved(start, _moved(_node(nodes, segment + 1), start, -1.0), share))
    _put(into, wanted, _node(nodes, segments))


def _distance(bones: Obstacles, point: Vector) -> tuple[float, Vector]:
    """The signed distance to the nearer bone, and its gradient."""
    (p, q, r), (x, y, z) = bones.turn, _moved(point, bones.offset, -1.0)
    near, slope = _sampled(bones.fixed, point)
    own = p[0] * x + q[0] * y + r[0] * z, p[1] * x + q[1] * y + r[1] * z, p[2] * x + q[2] * y + r[2] * z
    other, turned = _sampled(bones.mobile, own)
    return (near, slope) if near <= other else (other, (_dot(p, turned), _dot(q, turned), _dot(r, turned)))


def _sampled(grid: Distances, point: Vector) -> tuple[float, Vector]:
    """Blends the eight values round a point. Beyond the grid the distance is only known to be positive."""
    values, (nx, ny, nz), low, side = grid
    x, y, z = (point[0] - low[0]) / side, (point[1] - low[1]) / side, (point[2] - low[2]) / side
    if not (0 <= x < nx - 1 and 0 <= y < ny - 1 and 0 <= z < nz - 1):
        return side, (0.0, 0.0, 0.0)
    i, j, k = int(x), int(y), int(z)
    x, y, z, at, far = x - i, y - j, z - k, (i * ny + j) * nz + k, ((i + 1) * ny + j) * nz + k
    a, b, c, d = values[at], values[at + nz], values[far], values[far + nz]
    da, db, dc, dd = values[at + 1] - a, values[at + nz + 1] - b, values[far + 1] - c, values[far + nz + 1] - d
    a, b, c, d = a + z * da, b + z * db, c + z * dc, d + z * dd
    first, second = a + y * (b - a), c + y * (d - c)
    rises = da + y * (db - da), dc + y * (dd - dc)
    slope = second - first, b - a + x * (d - c - b + a), rises[0] + x * (rises[1] - rises[0])
    return side * (first + x * (second - first)), slope


def _length(nodes: Any, segments: int) -> float:
    length = 0.0
    for segment in range(segments):
        length += _side(nodes, segment)
    return length


def _side(nodes: Any, segment: int) -> float:
    step = _moved(_node(nodes, segment + 1), _node(nodes, segment), -1.0)
    return math.sqrt(_dot(step, step))


def _node(nodes: Any, node: int) -> Vector:
    return nodes[3 * node], nodes[3 * node + 1], nodes[3 * node + 2]


def _put(nodes: Any, node: int, point: Vector) -> None:
    nodes[3 * node], nodes[3 * node + 1], nodes[3 * node + 2] = point


def _moved(point: Vector, way: Vector, times: float) -> Vector:
    return point[0] + times * way[0], point[1] + times * way[1], point[2] + times * way[2]


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


# For the kernels: the functions to copy into their callers, and those to call.
INLINED = (_dot, _moved, _put, _node, _side, _sampled, _distance)
CALLED = (_length, _respaced, _tighten, _pulled_taut, _hull, _laid_over, _upward, wrapped_length)
