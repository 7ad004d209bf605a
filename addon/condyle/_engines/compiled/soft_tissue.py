"""The limits of soft tissue in the kernels: which candidates they rule out, and how soon that is certain."""

import math

from ..._arrays import Floats
from ..tissue.limits import Tissue, too_wide
from ..tissue.wrapping import Obstacles, Room, wrapped_length
from .jit import inlined, kernel
from .lanes import WIDTH
from .scratch import Candidates
from .vectors import Matrix, Vector, add, dot, row, subtract, turned

# As a share of a sum of lengths: what adding them up in single precision can lose.
_SUM_SLACK = 1e-5


@kernel
def keep_in_reach(tissue: Tissue, turn: Matrix, candidates: Candidates) -> bool:
    """Marks as alive the translations at which no ligament is too long even when straight. Tells if there are any."""
    offsets, alive, count = candidates.offsets, candidates.alive, len(candidates.offsets)
    for group in range(len(alive)):
        alive[group] = (1 << min(count - group * WIDTH, WIDTH)) - 1
    for ligament in range(len(tissue.ends)):
        ends, limit, left = tissue.ends[ligament], tissue.max_lengths[ligament], 0
        distal = turned(turn, row(ends, 1))
        for group in range(len(alive)):
            for lane in range(min(count - group * WIDTH, WIDTH) if alive[group] else 0):
                chord = subtract(add(distal, row(offsets, group * WIDTH + lane)), row(ends, 0))
                alive[group] &= ~((math.sqrt(dot(chord, chord)) > limit) << lane)
            left |= alive[group]
        if not left:
            return False
    return True


@kernel
def ligaments_hold(tissue: Tissue, turn: Matrix, offset: Vector, room: Room) -> bool:
    for ligament in range(len(tissue.ends)):
        if length_of(tissue, ligament, turn, offset, room) > tissue.max_lengths[ligament]:
            return False
    return True


@kernel
def length_of(tissue: Tissue, ligament: int, turn: Matrix, offset: Vector, room: Room) -> float:
    a, b = row(tissue.ends[ligament], 0), add(turned(turn, row(tissue.ends[ligament], 1)), offset)
    straight = math.sqrt(dot(subtract(b, a), subtract(b, a)))
    if not tissue.wraps[ligament]:
        return straight
    return max(wrapped_length(Obstacles(tissue.fixed, tissue.mobile, turn, offset), a, b, room), straight)


@inlined
def gap_fails(least: float, most: float, sums: Floats, pending: int, slack: float) -> bool:
    """Whether (patches, 5) hit sums break the gap, whatever `pending` more rays find. Lengths may be `slack` off.

    The mean can fall no lower than if every pending ray hits at the least gap.
    """
    hits, lengths, shortest = 0.0, 0.0, math.inf
    for which in range(len(sums)):
        hits, lengths, shortest = hits + sums[which, 0], lengths + sums[which, 1], min(shortest, sums[which, 4])
    if slack:
        lengths = lengths * (1 - _SUM_SLACK) - hits * slack
    return shortest + slack < least or too_wide(hits + pending, lengths + pending * least, most)
