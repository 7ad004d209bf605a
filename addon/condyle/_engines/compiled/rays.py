"""Exact rays. Most are found by a short walk over the patch; the tree is searched for the rest.

A block of rays goes through each stage together, four at a time, so that none waits on its own last step or on a
guessed branch. Tests and the lists that they feed have loops of their own, since a store to an index that is not yet
known holds up the loads behind it. Where a walk starts depends on earlier calls, but the face that is found never does.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..._arrays import Floats, Ints
from ..._geometry.solid import EDGE_SLACK
from .chart import faces_near, height_over
from .culling import enter_rays, faces_left, unpacked
from .jit import inlined, kernel
from .lanes import (
    QUAD,
    Lanes,
    bits,
    columns,
    fused,
    greater,
    lane,
    lesser,
    load,
    root,
    signed,
    store,
    unsigned,
    where,
    whole,
)
from .layout import Side
from .scratch import Block
from .vectors import Vector, add, along, dot

Four = tuple[int, int, int, int]

# A walk accepts no hit nearer an edge than this corner weight, as the face across it could claim the ray too.
_WELL_INSIDE = 1e-5
_MOST_STEPS = 10
_FOUND = -2
# acos(x) / sqrt(1 - x) is smooth on [0, 1]. This polynomial in 2x - 1, highest power first, is within 1e-13 of it.
_ARC = Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 15, domain=[0, 1])
_ARC_TERMS = tuple(_ARC.convert(kind=Polynomial, domain=[0, 1]).coef[::-1].tolist())


@kernel
def cast_block(side: Side, rays: Floats, recent: Ints, shift: Vector, count: int, block: Block, sums: Floats) -> None:
    """Casts the block's first `count` rays, moved by `shift`, and adds their hits to the side's (5,) hit sums."""
    _pad(block.rays, count)
    _start(side, rays, recent, shift, count, block)
    lost = _walk(side, rays, shift, count, block)
    if lost:
        _search(side, rays, shift, lost, block)
    _add_hits(side, rays, recent, count, block, sums)


@kernel
def search_block(side: Side, rays: Floats, recent: Ints, shift: Vector, count: int, block: Block, sums: Floats) -> None:
    """As `cast_block`, for rays that the prefilter could not settle, which go straight to the tree."""
    for slot in range(count):
        block.lost[slot] = slot
    _search(side, rays, shift, count, block)
    _add_hits(side, rays, recent, count, block, sums)


@inlined
def _start(side: Side, rays: Floats, recent: Ints, shift: Vector, count: int, block: Block) -> None:
    """Starts each walk near where the ray meets the plane of the face that it hit last time."""
    for slot in range(0, count, QUAD):
        ids = four(block.rays, slot)
        origin, direction = _rays(rays, ids, shift)
        plane = _fields(side.faces, 4, _picked(recent, ids), 2)
        length = height_over(plane, origin) / greater(0 - dot(plane[:3], direction), 0.1)
        store(block.faces, slot, faces_near(side.chart, along(origin, direction, length)))
    for slot in range(count):
        block.walking[slot] = slot


@inlined
def _walk(side: Side, rays: Floats, shift: Vector, count: int, block: Block) -> int:
    """Steps towards each ray's hit until it is found and certainly the nearest. Lists the lost, and counts them."""
    walking, lost = block.walking, 0
    for step in range(_MOST_STEPS):
        _pad(walking, count)
        for index in range(0, count, QUAD):
            store(block.verdicts, index, _step(side, rays, shift, four(walking, index), block))
        still = 0
        for index in range(count):
            slot, verdict = item(walking, index), block.verdicts[index]
            moves = (verdict >= 0) & (step < _MOST_STEPS - 1)
            walking[unsigned(still)] = block.lost[unsigned(lost)] = slot
            block.faces[slot] = verdict if moves else block.faces[slot]
            still += moves
            lost += (verdict != _FOUND) & (not moves)
        count = still
        if not count:
            break
    return lost


@inlined
def _step(side: Side, rays: Floats, shift: Vector, slots: Four, block: Block) -> Lanes:
    """Tests four rays on their faces. Gives for each _FOUND, the neighbour to try next, or -1 if it is lost."""
    faces = _picked(block.faces, slots)
    origin, direction = _rays(rays, _picked(block.rays, slots), shift)
    length, u, v, facing = _meeting(side, faces, origin, direction)
    across_first, across_second, across_third, horizon = _fields(side.faces, 4, faces, 3)
    least = lesser(lesser(u, v), 1 - u - v)
    for k in range(QUAD):
        _note(block.met, slots[k], k, length, u, v)
    onward = where(u <= least, across_second, where(v <= least, across_third, across_first))
    found = (least > _WELL_INSIDE) & (length > 0) & (facing + horizon < 0)
    return whole(where(found, _FOUND, where((least < 0) & (facing < 0), onward, -1)))


@inlined
def _search(side: Side, rays: Floats, shift: Vector, lost: int, block: Block) -> None:
    """Gives each lost ray the face that it hits first; -1 if there is none, or if it is hit from behind."""
    _pad(block.lost, lost)
    for index in range(0, lost, QUAD):
        origin, direction = _rays(rays, _picked(block.rays, four(block.lost, index)), shift)
        enter_rays(block.lines, index, origin, direction, side.size)
    for index in range(lost):
        block.faces[item(block.lost, index)], block.met[item(block.lost, index), 0] = -1, math.inf
    queue, count = faces_left(side.tree, side.edges, side.size, lost, block)
    _keep_nearest(side, rays, shift, queue, count, block)


@inlined
def _keep_nearest(side: Side, rays: Floats, shift: Vector, queue: Ints, count: int, block: Block) -> None:
    _pad(queue, count)
    for index in range(0, count, QUAD):
        a, b, c, d = (
            unpacked(queue[index]),
            unpacked(queue[index + 1]),
            unpacked(queue[index + 2]),
            unpacked(queue[index + 3]),
        )
        slots, faces = _picked(block.lost, (a[0], b[0], c[0], d[0])), (a[1], b[1], c[1], d[1])
        origin, direction = _rays(rays, _picked(block.rays, slots), shift)
        length, u, v, facing = _meeting(side, faces, origin, direction)
        hits = bits((lesser(lesser(u, v), 1 - u - v) >= -EDGE_SLACK) & (length >= 0))
        if hits:
            for k in range(QUAD):
                if hits >> k & 1 and lane(length, k) < block.met[slots[k], 0]:
                    _note(block.met, slots[k], k, length, u, v)
                    block.faces[slots[k]] = faces[k] if lane(facing, k) < 0 else -1


@inlined
def _add_hits(side: Side, rays: Floats, recent: Ints, count: int, block: Block, sums: Floats) -> None:
    """Sums hit by hit in the rays' order, so the rays that were skipped as certain misses change no bit."""
    hits = 0
    for slot in range(count):
        block.walking[unsigned(hits)] = slot
        hits += block.faces[slot] >= 0
    _pad(block.walking, hits)
    shading = block.shading
    for index in range(0, hits, QUAD):
        slots = four(block.walking, index)
        faces, ids = _picked(block.faces, slots), _picked(block.rays, slots)
        length, u, v, _ = _fields(block.met, 1, slots, 0)
        normal = along(_fields(side.normals, 3, faces, 0)[:3], _fields(side.normals, 3, faces, 1)[:3], u)
        normal = along(normal, _fields(side.normals, 3, faces, 2)[:3], v)
        store(shading[0], index, length)
        store(shading[1], index, dot(normal, _fields(rays, 2, ids, 1)[:3]))
        store(shading[2], index, dot(normal, normal))
        for k in range(QUAD):
            recent[ids[k]] = faces[k]
    for index in range(0, hits, QUAD):
        store(shading[1], index, lesser(greater(0 - load(shading[1], index) / root(load(shading[2], index)), 0), 1))
    for index in range(0, hits, QUAD):
        store(shading[1], index, _arc_cosine(load(shading[1], index)))
    lengths = squares = angles = 0.0
    shortest = sums[4]
    for index in range(hits):
        lengths += shading[0, index]
        squares += shading[0, index] * shading[0, index]
        angles += shading[1, index]
        shortest = min(shortest, shading[0, index])
    sums[0] += hits
    sums[1] += lengths
    sums[2] += squares
    sums[3] += angles
    sums[4] = shortest


@inlined
def _meeting(side: Side, faces: Four, origin: Vector, direction: Vector) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Where rays meet their faces' planes: the length, two corner weights, and the cosine with the face's normal."""
    plane = _fields(side.faces, 4, faces, 2)
    facing = dot(plane[:3], direction)
    length = 0 - height_over(plane, origin) / facing
    point = along(origin, direction, length)
    u, v = height_over(_fields(side.faces, 4, faces, 0), point), height_over(_fields(side.faces, 4, faces, 1), point)
    return length, u, v, facing


@inlined
def _arc_cosine(cosine: Lanes) -> Lanes:
    """Of cosines from 0 to 1. Odd and even powers are summed apart, which halves the wait."""
    centred = 2 * cosine - 1
    square, odd, even = centred * centred, centred * 0, centred * 0
    for term in range(0, len(_ARC_TERMS), 2):
        odd, even = fused(odd, square, _ARC_TERMS[term]), fused(even, square, _ARC_TERMS[term + 1])
    return lesser(fused(odd, centred, even) * root(1 - cosine), math.pi / 2)


@inlined
def _rays(rays: Floats, ids: Four, shift: Vector) -> tuple[Vector, Vector]:
    return add(_fields(rays, 2, ids, 0)[:3], shift), _fields(rays, 2, ids, 1)[:3]


@inlined
def _fields(records: Floats, rows: int, ids: Four, which: int) -> tuple[Lanes, ...]:
    """One of the `rows` rows of four numbers from each of four records, as the lanes of each number."""
    return columns(records, starts_of(rows, ids, which))


@inlined
def starts_of(rows: int, ids: tuple[int, ...], which: int) -> Four:
    size, at = 4 * rows, 4 * which
    return ids[0] * size + at, ids[1] * size + at, ids[2] * size + at, ids[3] * size + at


@inlined
def _note(met: Floats, slot: int, k: int, length: Lanes, u: Lanes, v: Lanes) -> None:
    met[slot, 0], met[slot, 1], met[slot, 2] = lane(length, k), lane(u, k), lane(v, k)


@inlined
def four(items: Ints, index: int) -> Four:
    return _picked(items, (index, index + 1, index + 2, index + 3))


@inlined
def _picked(items: Ints, indices: Four) -> Four:
    return item(items, indices[0]), item(items, indices[1]), item(items, indices[2]), item(items, indices[3])


@inlined
def item(items: Ints, index: int) -> int:
    return signed(np.uint32(items[unsigned(index)]))


@inlined
def _pad(items: Ints, count: int) -> None:
    """Repeats a list's last item, so that its last four can go together. Doing a ray twice changes nothing."""
    last = items[max(count - 1, 0)]
    for index in range(count, count + QUAD - 1):
        items[unsigned(index)] = last
