"""The prefilter walks rays over a patch in single precision, eight at a time, to bound a translation's score.

It settles a ray only where rounding cannot change whether it hits; `float32_patch.py` says how far its length and
angle may be off. The rest go to the exact search. So it counts hits exactly, and its other sums are nearly right.
Its numbers are never reported: a translation that may win is cast again in double precision.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..._arrays import Floats, Ints
from .float32_patch import COSINE_SLACK
from .jit import inlined, kernel
from .lanes import (
    WIDTH,
    Lanes,
    bits,
    fused,
    greater,
    lesser,
    load,
    root,
    short_columns,
    smallest,
    store,
    summed,
    where,
    whole,
)
from .layout import Side
from .rays import four, height_over, item, starts_of
from .scratch import BATCH, Batch, Live
from .tree import pushed
from .vectors import Vector, add, along, dot
from .voxels import position_in, values_at

Eight = tuple[int, ...]

_MOST_STEPS = 6
# In the first steps, a ray that is more than a face off starts afresh. Later, a miss would leap on the spot.
_LEAPING_STEPS = 2
# acos(x) / sqrt(1 - x) on [0, 1] to within 1e-4, highest power first.
_ARC = Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 3, domain=[0, 1])
_ARC_TERMS = tuple(_ARC.convert(kind=Polynomial).coef[::-1].tolist())


@kernel
def prefilter_batch(
    side: Side, live: Live, candidate: int, start: int, shift: Vector, batch: Batch, pending: Ints, sums: Floats
) -> int:
    """Adds a batch of live rays from `start` to `sums`, out of `pending`. Lists and counts those left unsettled."""
    count = _list_groups(live, candidate, start, batch, pending)
    _start(side, live, start, shift, count, batch)
    _walk(side, live, candidate, start, shift, count, batch)
    _add_hits(side, live, start, count, batch, sums)
    lost = 0
    for k in range(count):
        group = item(batch.groups, k)
        lost = pushed(batch.lost, lost, start + group * WIDTH, batch.possible[group] & ~batch.found[group])
    return lost


@inlined
def _list_groups(live: Live, candidate: int, start: int, batch: Batch, pending: Ints) -> int:
    count = 0
    number = total = load(live.layers, 0) * 0
    for group in range((min(live.number[0] - start, BATCH) + WIDTH - 1) // WIDTH):
        bounds = load(live.congruence_bounds[candidate], start + group * WIDTH)
        number, total = number + lesser(bounds, 1), total + bounds
        batch.possible[group] = bits(bounds > 0)
        batch.groups[count] = batch.walking[count] = group
        count += bits(bounds > 0) != 0
    pending[0, candidate] -= summed(number)
    pending[1, candidate] -= summed(total)
    return count


@inlined
def _start(side: Side, live: Live, start: int, shift: Vector, count: int, batch: Batch) -> None:
    """Starts each walk near where the ray meets the plane of the face that it hit last time."""
    for k in range(count):
        at = item(batch.groups, k) * WIDTH
        origin, direction = _rays(live, start + at, shift)
        plane = _fields(side.float32.faces, 4, _eight(live.recent, start + at), 2)
        length = height_over(plane, origin) / greater(0 - dot(plane[:3], direction), 0.1)
        store(batch.faces, at, values_at(side.starts, position_in(side.starts, along(origin, direction, length))))


@inlined
def _walk(side: Side, live: Live, candidate: int, start: int, shift: Vector, count: int, batch: Batch) -> None:
    """Steps each group until none of its rays moves. Testing a ray that has arrived again changes nothing."""
    for step in range(_MOST_STEPS):
        for k in range(count):
            _step(side, live, candidate, start, item(batch.walking, k), shift, step < _LEAPING_STEPS, batch)
        still = 0
        for k in range(count):
            group = batch.walking[still] = item(batch.walking, k)
            still += batch.moved[group] != 0
        count = still
        if not count:
            break


@inlined
def _step(
    side: Side, live: Live, candidate: int, start: int, group: int, shift: Vector, leap: bool, batch: Batch
) -> None:
    """Tests eight rays on their faces, and moves those that pass beside theirs to the neighbour on that side."""
    at, patch = group * WIDTH, side.float32
    faces, (origin, direction) = _eight(batch.faces, at), _rays(live, start + at, shift)
    plane = _fields(patch.faces, 4, faces, 2)
    cosine = 0 - dot(plane[:3], direction)
    length = height_over(plane, origin) / cosine
    point = along(origin, direction, length)
    u = height_over(_fields(patch.faces, 4, faces, 0), point)
    v = height_over(_fields(patch.faces, 4, faces, 1), point)
    across_first, across_second, across_third, horizon = _fields(patch.faces, 4, faces, 3)
    least = lesser(lesser(u, v), 1 - u - v)
    onward = where(u <= least, across_second, where(v <= least, across_third, across_first))
    found = (least > patch.margin) & (length > patch.length_slack) & (cosine > horizon)
    moves = (least < 0) & (cosine > 0) & (onward >= 0) & (load(live.congruence_bounds[candidate], start + at) > 0)
    store(batch.faces, at, where(moves, whole(onward), load(batch.faces, at)))
    far = moves & (least < -1)
    if leap and bits(far):
        nearer = values_at(side.starts, position_in(side.starts, point))
        store(batch.faces, at, where(far, nearer, load(batch.faces, at)))
    store(batch.met, at, where(found, length, 0))
    store(batch.met, BATCH + at, u)
    store(batch.met, 2 * BATCH + at, v)
    batch.found[group], batch.moved[group] = bits(found), bits(moves)


@inlined
def _add_hits(side: Side, live: Live, start: int, count: int, batch: Batch, sums: Floats) -> None:
    normals, met = side.float32.normals, batch.met
    for k in range(count):
        at = item(batch.groups, k) * WIDTH
        faces = _eight(batch.faces, at)
        normal = along(_fields(normals, 3, faces, 0)[:3], _fields(normals, 3, faces, 1)[:3], load(met, BATCH + at))
        normal = along(normal, _fields(normals, 3, faces, 2)[:3], load(met, 2 * BATCH + at))
        store(met, BATCH + at, dot(normal, _three(live.rays, (start + at) * 6 + 3 * WIDTH)))
        store(met, 2 * BATCH + at, dot(normal, normal))
        store(live.recent, start + at, where(load(met, at) > 0, load(batch.faces, at), load(live.recent, start + at)))
    hits = lengths = squares = angles = load(met, 0) * 0
    shortest = hits + math.inf
    for k in range(count):
        at = item(batch.groups, k) * WIDTH
        length = load(met, at)
        cosine = lesser(greater(COSINE_SLACK - load(met, BATCH + at) / root(load(met, 2 * BATCH + at)), 0), 1)
        angle = fused(fused(fused(cosine, _ARC_TERMS[0], _ARC_TERMS[1]), cosine, _ARC_TERMS[2]), cosine, _ARC_TERMS[3])
        hits, lengths, squares = where(length > 0, hits + 1, hits), lengths + length, fused(length, length, squares)
        angles = angles + where(length > 0, angle * root(1 - cosine), 0)
        shortest = where(length > 0, lesser(shortest, length), shortest)
    sums[0] += summed(hits)
    sums[1] += summed(lengths)
    sums[2] += summed(squares)
    sums[3] += summed(angles)
    sums[4] = min(sums[4], smallest(shortest))


@inlined
def _rays(live: Live, first: int, shift: Vector) -> tuple[Vector, Vector]:
    return add(_three(live.rays, first * 6), shift), _three(live.rays, first * 6 + 3 * WIDTH)


@inlined
def _three(numbers: Floats, at: int) -> Vector:
    return load(numbers, at), load(numbers, at + WIDTH), load(numbers, at + 2 * WIDTH)


@inlined
def _eight(items: Ints, at: int) -> Eight:
    return four(items, at) + four(items, at + 4)


@inlined
def _fields(records: Floats, rows: int, ids: Eight, which: int) -> tuple[Lanes, ...]:
    """One of the `rows` rows of four numbers from each of eight records, as the lanes of each number."""
    return short_columns(records, starts_of(rows, ids[:4], which) + starts_of(rows, ids[4:], which))
