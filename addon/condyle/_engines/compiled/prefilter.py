"""The prefilter walks rays over a patch in single precision, eight at a time, to bound a translation's score.

It settles a ray only where rounding cannot change whether it hits; `float32_patch.py` says how far its length and
angle may be off. The rest go to the exact search. So it counts hits exactly, and its other sums are nearly right.
Its numbers are never reported: a translation that may win is cast again in double precision.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..._arrays import Floats, Ints
from .chart import faces_near, height_over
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
    unsigned,
    where,
    whole,
)
from .layout import Side
from .rays import four, item, starts_of
from .scratch import BATCH, Batch, Live
from .tree import pushed
from .vectors import Vector, add, along, dot

Eight = tuple[int, ...]

_MOST_STEPS = 6
# In the first steps, a ray that is more than a face off starts afresh. Later, a miss would leap on the spot.
_LEAPING_STEPS = 2
# acos(x) / sqrt(1 - x) on [0, 1] to within 1e-4, highest power first.
_ARC = Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 3, domain=[0, 1])
_ARC_TERMS = tuple(_ARC.convert(kind=Polynomial).coef[::-1].tolist())


@kernel
def prefilter_batch(
    side: Side, live: Live, candidate: int, shift: Vector, batch: Batch, pending: Ints, sums: Floats
) -> int:
    """Adds the next batch of live rays to `sums`, out of `pending`. Lists and counts those left unsettled."""
    count = _list_groups(live, candidate, batch, pending) or _list_groups(live, candidate, batch, pending)
    _start(side, live, shift, count, batch)
    _walk(side, live, candidate, shift, count, batch)
    _add_hits(side, live, count, batch, sums)
    lost = 0
    for k in range(count):
        lost = pushed(batch.lost, lost, item(batch.groups, k) * WIDTH, batch.possible[k] & ~batch.found[k])
    return lost


@inlined
def _list_groups(live: Live, candidate: int, batch: Batch, pending: Ints) -> int:
    """The first pass takes the groups near the patch's outline, since a miss lowers a bound far more than a hit."""
    groups, own, count = (live.number[0] + WIDTH - 1) // WIDTH, live.congruence_bounds[candidate], 0
    second = pending[3, candidate] >= groups
    group = pending[3, candidate] - second * groups
    while group < groups and count < BATCH // WIDTH:
        bounds = load(own, group * WIDTH)
        possible, sure = bits(bounds > 0), bits((bounds & 1) > 0)
        batch.groups[unsigned(count)], batch.possible[unsigned(count)] = group, possible
        count += (possible != 0) & ((possible == sure) == second)
        group += 1
    number = total = load(live.layers, 0) * 0
    for k in range(count):
        bounds = load(own, item(batch.groups, k) * WIDTH)
        number, total, batch.walking[k] = number + lesser(bounds, 1), total + bounds, k
    pending[0, candidate] -= summed(number)
    pending[1, candidate] -= summed(total)
    pending[3, candidate] = group + second * groups
    return count


@inlined
def _start(side: Side, live: Live, shift: Vector, count: int, batch: Batch) -> None:
    """Starts each walk near where the ray meets the plane of the face that it hit last time."""
    for k in range(count):
        first = item(batch.groups, k) * WIDTH
        origin, direction = _rays(live, first, shift)
        plane = _fields(side.float32.faces, 4, _eight(live.recent, first), 2)
        length = height_over(plane, origin) / greater(0 - dot(plane[:3], direction), 0.1)
        store(batch.faces, k * WIDTH, faces_near(side.chart, along(origin, direction, length)))


@inlined
def _walk(side: Side, live: Live, candidate: int, shift: Vector, count: int, batch: Batch) -> None:
    """Steps each group until none of its rays moves. Testing a ray that has arrived again changes nothing."""
    for step in range(_MOST_STEPS):
        for k in range(count):
            _step(side, live, candidate, item(batch.walking, k), shift, step < _LEAPING_STEPS, batch)
        still = 0
        for k in range(count):
            place = batch.walking[still] = item(batch.walking, k)
            still += batch.moved[place] != 0
        count = still
        if not count:
            break


@inlined
def _step(side: Side, live: Live, candidate: int, k: int, shift: Vector, leap: bool, batch: Batch) -> None:
    """Tests eight rays on their faces, and moves those that pass beside theirs to the neighbour on that side."""
    at, first, patch = k * WIDTH, item(batch.groups, k) * WIDTH, side.float32
    faces, (origin, direction) = _eight(batch.faces, at), _rays(live, first, shift)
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
    moves = (least < 0) & (cosine > 0) & (onward >= 0) & (load(live.congruence_bounds[candidate], first) > 0)
    store(batch.faces, at, where(moves, whole(onward), load(batch.faces, at)))
    far = moves & (least < -1)
    if leap and bits(far):
        nearer = faces_near(side.chart, point)
        store(batch.faces, at, where(far, nearer, load(batch.faces, at)))
    store(batch.met, at, where(found, length, 0))
    store(batch.met, BATCH + at, u)
    store(batch.met, 2 * BATCH + at, v)
    batch.found[k], batch.moved[k] = bits(found), bits(moves)


@inlined
def _add_hits(side: Side, live: Live, count: int, batch: Batch, sums: Floats) -> None:
    normals, met = side.float32.normals, batch.met
    for k in range(count):
        at, first = k * WIDTH, item(batch.groups, k) * WIDTH
        faces = _eight(batch.faces, at)
        normal = along(_fields(normals, 3, faces, 0)[:3], _fields(normals, 3, faces, 1)[:3], load(met, BATCH + at))
        normal = along(normal, _fields(normals, 3, faces, 2)[:3], load(met, 2 * BATCH + at))
        store(met, BATCH + at, dot(normal, _three(live.rays, first * 6 + 3 * WIDTH)))
        store(met, 2 * BATCH + at, dot(normal, normal))
        store(live.recent, first, where(load(met, at) > 0, load(batch.faces, at), load(live.recent, first)))
    hits = lengths = squares = angles = load(met, 0) * 0
    shortest = hits + math.inf
    for k in range(count):
        at = k * WIDTH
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
