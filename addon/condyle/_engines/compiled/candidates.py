"""A rotation's candidate translations: dropping those that plainly collide, and keeping the best bound on top."""

import math

from ..._arrays import Floats, Ints
from ..bounds import beats
from ..field import INSIDE, Field
from .jit import inlined, kernel
from .lanes import WIDTH, bits, load
from .scratch import Candidates
from .tree import pushed
from .vectors import Matrix, Vector, add, dot, highest, lowest, row, scaled, subtract, turned
from .voxels import is_clear, position_in, value_at, values_at

# A candidate's progress may be a stage: it is not viable; all of its rays are prefiltered; it is viable and scored.
RULED_OUT, PREFILTERED, SCORED = -1, -2, -3


@inlined
def list_all(translations: Floats, prism: Matrix, candidates: Candidates) -> None:
    offsets = candidates.offsets
    for index in range(len(translations)):
        offsets[index, 0], offsets[index, 1], offsets[index, 2] = turned(prism, row(translations, index))
        candidates.translation[index] = index


@inlined
def drop_unlisted(ceilings: Floats, candidates: Candidates) -> None:
    for index in range(len(ceilings)):
        candidates.alive[index // WIDTH] &= ~((ceilings[index] == -math.inf) << index % WIDTH)


@kernel
def drop_buried(field: Field, probes: Floats, turn: Matrix, candidates: Candidates) -> int:
    """Drops those of the `alive` translations at which a probe is inside the fixed bone, and counts the rest."""
    offsets, shifts, alive, listed = candidates.offsets, candidates.shifts, candidates.alive, candidates.translation
    count = 0
    for group in range(len(alive)):
        count = pushed(listed, count, group * WIDTH, alive[group])
    # A guide leaves only a few, close together, so they are packed and most probes miss them all.
    low = high = row(offsets, listed[0] if count else 0)
    for index in range(count):
        low, high = lowest(low, row(offsets, listed[index])), highest(high, row(offsets, listed[index]))
    centre, groups, farthest = scaled(add(low, high), 0.5), (count + WIDTH - 1) // WIDTH, 0.0
    for index in range(count):
        # From the centre, since single precision would not hold a prism that is far from the origin.
        shift = subtract(row(offsets, listed[index]), centre)
        shifts[0, index], shifts[1, index], shifts[2, index] = scaled(shift, field.per_length)
        farthest = max(farthest, dot(shift, shift))
    for group in range(groups):
        alive[group] = (1 << min(count - group * WIDTH, WIDTH)) - 1
    radius = math.sqrt(farthest)
    # Probes that are inside at the centre drop the most, so they go first.
    for deep in (True, False):
        for probe in range(len(probes)):
            point = add(turned(turn, row(probes, probe)), centre)
            if (value_at(field, point) == INSIDE) != deep or is_clear(field, point, radius):
                continue
            if not _drop_where_inside(field, position_in(field, point), groups, candidates):
                return 0
    left = 0
    for index in range(count):
        listed[left] = listed[index]
        left += alive[index // WIDTH] >> index % WIDTH & 1
    return left


@inlined
def _drop_where_inside(field: Field, position: Vector, groups: int, candidates: Candidates) -> bool:
    """Whether any translation is left."""
    shifts, alive, capacity, left = candidates.shifts, candidates.alive, candidates.shifts.shape[1], 0
    for group in range(groups):
        if alive[group]:
            at = group * WIDTH
            moves = load(shifts, at), load(shifts, capacity + at), load(shifts, 2 * capacity + at)
            alive[group] &= bits(values_at(field, add(moves, position)) > INSIDE)
            left |= alive[group]
    return left != 0


@inlined
def mark_buried(field: Field, point: Vector, count: int, candidates: Candidates) -> None:
    for candidate in range(count):
        if value_at(field, add(point, row(candidates.offsets, candidates.translation[candidate]))) == INSIDE:
            candidates.progress[candidate] = RULED_OUT


@kernel
def sift_down(start: int, size: int, bounds: Floats, heap: Ints) -> None:
    """Moves one item down the heap until no bound below it is better. Of equal bounds, the earlier candidate wins."""
    candidate, child = heap[start], 2 * start + 1
    while child < size:
        if child + 1 < size and beats(bounds[heap[child + 1]], heap[child + 1], bounds[heap[child]], heap[child]):
            child += 1
        if not beats(bounds[heap[child]], heap[child], bounds[candidate], candidate):
            break
        heap[start], start, child = heap[child], child, 2 * child + 1
    heap[start] = candidate
