"""The kernels that Python calls: viability, hit sums, rays' lengths, and the best translation of each rotation."""

import math
from typing import NamedTuple

from ..._arrays import Flags, Floats, Ints
from ..tissue.limits import Tissue
from .candidates import PREFILTERED, RULED_OUT, SCORED, drop_buried, drop_unlisted, list_all, mark_buried, sift_down
from .collision import BURIED, CLEAR, collision
from .congruence_bounds import look_up, pack_live
from .hit_sums import clear, copy, exact_raw, partial_bound, prefiltered_bound
from .jit import entry, inlined, kernel
from .layout import Body, Side
from .prefilter import prefilter_batch
from .rays import cast_block, item, search_block
from .scratch import BLOCK, Aim, Collision, Scratch
from .soft_tissue import gap_fails, keep_in_reach, length_of, ligaments_hold
from .vectors import Matrix, Vector, add, matrix, product, row, scaled, transposed, turned


class Choices(NamedTuple):
    """The joint's choices of method, and the limits of its gap. With `reverse`, rays start from the fixed bone."""

    by_vertex: bool
    reverse: bool
    alternative: bool
    prune: bool
    least: float
    most: float


class Guide(NamedTuple):
    """For the guided search. Each array has a row for each rotation, or none.

    ceilings: for each translation, a raw that it is taken not to exceed; -inf leaves it out.
    sums: (rotations, translations, sides, 5), to be given the hit sums of those whose rays were all cast.
    """

    ceilings: Floats
    sums: Floats


@entry
def find_clear(
    fixed: Body, mobile: Body, placements: Floats, by_vertex: bool, scratch: Collision, found: Flags
) -> None:
    for index in range(len(placements)):
        turn, offset = _parts(placements[index])
        found[index] = collision(fixed, mobile, turn, offset, by_vertex, scratch) == CLEAR


@entry
def find_hit_sums(sides: tuple[Side, Side], reverse: bool, placements: Floats, scratch: Scratch, sums: Floats) -> None:
    for index in range(len(placements)):
        turn, offset = _parts(placements[index])
        _aim(sides, reverse, turn, scratch.aim)
        _cast_all(sides, reverse, turn, offset, scratch, sums[index])


@entry
def find_lengths(
    sides: tuple[Side, Side], reverse: bool, placement: Floats, scratch: Scratch, sums: Floats, lengths: Floats
) -> None:
    """Fills in the length of each ray that hits, one patch after the other, and the hit sums."""
    turn, offset = _parts(placement)
    clear(sums)
    aim, block, done = scratch.aim, scratch.block, 0
    _aim(sides, reverse, turn, aim)
    for which in range(len(aim.rays)):
        side = sides[which]
        shift = _shift(side, reverse, turn, offset)
        for start in range(0, len(side.origins), BLOCK):
            count = min(BLOCK, len(side.origins) - start)
            for slot in range(count):
                block.rays[slot] = start + slot
            cast_block(side, aim.rays[which], aim.recent[which], shift, count, block, sums[which])
            for slot in range(count):
                lengths[done + slot] = block.met[slot, 0] if block.faces[slot] >= 0 else math.nan
            done += count


@entry
def find_wrapped(tissue: Tissue, ligament: int, placements: Floats, scratch: Scratch, lengths: Floats) -> None:
    for index in range(len(placements)):
        turn, offset = _parts(placements[index])
        lengths[index] = length_of(tissue, ligament, turn, offset, scratch.room)


@entry
def find_any(
    fixed: Body,
    mobile: Body,
    sides: tuple[Side, Side],
    tissue: Tissue,
    probes: Floats,
    translations: Floats,
    choices: Choices,
    turns: Floats,
    prisms: Floats,
    scratch: Scratch,
    found: Ints,
) -> None:
    """Finds a translation that the bones, the ligaments and the least gap allow, at each rotation that has one.

    The prism's corners go first, since some of them keep the bones well apart.
    """
    candidates, sums = scratch.candidates, scratch.candidates.sums[0]
    for rotation in range(len(turns)):
        turn = matrix(turns[rotation])
        list_all(translations, matrix(prisms[rotation]), candidates)
        count = drop_buried(fixed.field, probes, turn, candidates) if keep_in_reach(tissue, turn, candidates) else 0
        for candidate in range(count):
            candidates.progress[candidate] = PREFILTERED
        if count and choices.least:
            _aim(sides, choices.reverse, turn, scratch.aim)
        for candidate in range(count - 1, -1, -1):
            translation, buried = candidates.translation[candidate], candidates.progress[candidate] == RULED_OUT
            if buried or not _allowed(fixed, mobile, tissue, choices.by_vertex, turn, candidate, count, scratch):
                continue
            if choices.least:
                _cast_all(sides, choices.reverse, turn, row(candidates.offsets, translation), scratch, sums)
            if not (choices.least and gap_fails(choices.least, math.inf, sums, 0, 0.0)):
                found[rotation] = translation
                break


@entry
def find_best(
    fixed: Body,
    mobile: Body,
    sides: tuple[Side, Side],
    tissue: Tissue,
    probes: Floats,
    translations: Floats,
    choices: Choices,
    guide: Guide,
    turns: Floats,
    prisms: Floats,
    scratch: Scratch,
    winners: Ints,
    sums: Floats,
) -> None:
    """Always works on the candidate with the best bound: its rays are prefiltered, a batch at a time, then it is
    tested for collision and its ligaments, and scored exactly. Its bound is then its score, so if it is still on top,
    it has won. It is dropped as soon as its rays are certain to break the gap.

    Without pruning nothing is prefiltered, and every bound is infinite until then.
    """
    candidates = scratch.candidates
    for rotation in range(len(turns)):
        turn = matrix(turns[rotation])
        list_all(translations, matrix(prisms[rotation]), candidates)
        count = len(translations)
        if choices.prune:
            in_reach = keep_in_reach(tissue, turn, candidates)
            if len(guide.ceilings):
                drop_unlisted(guide.ceilings[rotation], candidates)
            count = drop_buried(fixed.field, probes, turn, candidates) if in_reach else 0
        size = count
        if count:
            _prepare(sides, choices, turn, count, scratch)
        for candidate in range(count * (len(guide.ceilings) > 0)):
            ceiling = guide.ceilings[rotation, candidates.translation[candidate]]
            candidates.bounds[candidate] = min(candidates.bounds[candidate], ceiling)
        for candidate in range(count // 2 - 1, -1, -1):
            sift_down(candidate, count, candidates.bounds, candidates.heap)
        # A guide's favourite mostly wins, and would only be cast twice if it were prefiltered.
        favourite = len(guide.ceilings) > len(guide.sums)
        while size:
            candidate = candidates.heap[0]
            offset, stage = row(candidates.offsets, candidates.translation[candidate]), candidates.progress[candidate]
            if stage == SCORED:
                winners[rotation] = candidates.translation[candidate]
                copy(candidates.sums[candidate], sums[rotation])
                break
            if stage == RULED_OUT:
                size -= 1
                candidates.heap[0] = candidates.heap[size]
            elif stage == PREFILTERED or favourite:
                candidates.progress[candidate] = RULED_OUT
                if _allowed(fixed, mobile, tissue, choices.by_vertex, turn, candidate, count * choices.prune, scratch):
                    _score(sides, choices, turn, offset, candidate, scratch)
                    favourite = False
            else:
                _advance(sides, choices, turn, offset, candidate, scratch)
                if len(guide.sums) and candidates.progress[candidate] > 0:
                    # Its whole sums will rule it out at the rotations nearby, which a bound would not.
                    candidates.bounds[candidate] = math.inf
            sift_down(0, size, candidates.bounds, candidates.heap)
        for candidate in range(count * (len(guide.sums) > 0)):
            if candidates.progress[candidate] == PREFILTERED or candidates.progress[candidate] == SCORED:
                copy(candidates.sums[candidate], guide.sums[rotation, candidates.translation[candidate]])


@kernel
def _allowed(
    fixed: Body,
    mobile: Body,
    tissue: Tissue,
    by_vertex: bool,
    turn: Matrix,
    candidate: int,
    count: int,
    scratch: Scratch,
) -> bool:
    """Tests a candidate's bones and ligaments. A buried vertex rules out any of the first `count` that bury it too."""
    candidates = scratch.candidates
    offset = row(candidates.offsets, candidates.translation[candidate])
    found = collision(fixed, mobile, turn, offset, by_vertex, scratch.collision)
    if found == BURIED:
        mark_buried(fixed.field, turned(turn, row(scratch.collision.witness, 0)), count, candidates)
    return found == CLEAR and ligaments_hold(tissue, turn, offset, scratch.room)


@kernel
def _prepare(sides: tuple[Side, Side], choices: Choices, turn: Matrix, count: int, scratch: Scratch) -> None:
    """Aims the rays, and gives the candidates their first bounds."""
    aim, candidates, shifts = scratch.aim, scratch.candidates, scratch.candidates.shifts
    _aim(sides, choices.reverse, turn, aim)
    for which in range(len(aim.rays) * choices.prune):
        side, live = sides[which], scratch.live[which]
        for candidate in range(count):
            offset = row(candidates.offsets, candidates.translation[candidate])
            shift = _shift(side, choices.reverse, turn, offset)
            shifts[0, candidate], shifts[1, candidate], shifts[2, candidate] = shift
        pack_live(side.table, aim.rays[which, : len(side.origins)], aim.recent[which], shifts, count, live)
        look_up(side.table, shifts, count, live, candidates.pending[which])
    for candidate in range(count):
        clear(candidates.sums[candidate])
        candidates.heap[candidate] = candidate
        candidates.progress[candidate], candidates.bounds[candidate] = PREFILTERED, math.inf
        if choices.prune:
            candidates.progress[candidate] = 0
            candidates.bounds[candidate] = partial_bound(_ray_counts(sides), choices.alternative, candidate, candidates)


@inlined
def _advance(
    sides: tuple[Side, Side], choices: Choices, turn: Matrix, offset: Vector, candidate: int, scratch: Scratch
) -> None:
    """Prefilters a candidate's next batch of rays on each side, and tightens its bound."""
    candidates = scratch.candidates
    pending, sums = candidates.pending, candidates.sums[candidate]
    _prefilter(sides[0], 0, _shift(sides[0], choices.reverse, turn, offset), candidate, scratch)
    if len(pending) == 2:
        _prefilter(sides[1], 1, _shift(sides[1], choices.reverse, turn, offset), candidate, scratch)
    left = pending[0, 0, candidate] + (pending[1, 0, candidate] if len(pending) == 2 else 0)
    slack = max(sides[0].float32.length_slack, sides[1].float32.length_slack)
    if gap_fails(choices.least, choices.most, sums, left, slack):
        candidates.progress[candidate] = RULED_OUT
    elif left:
        candidates.progress[candidate] += 1
        candidates.bounds[candidate] = partial_bound(_ray_counts(sides), choices.alternative, candidate, candidates)
    else:
        candidates.progress[candidate] = PREFILTERED
        candidates.bounds[candidate] = prefiltered_bound(_ray_counts(sides), choices.alternative, sums, slack)


@inlined
def _prefilter(side: Side, which: int, shift: Vector, candidate: int, scratch: Scratch) -> None:
    live, batch, block = scratch.live[which], scratch.batch, scratch.block
    pending, sums = scratch.candidates.pending[which], scratch.candidates.sums[candidate, which]
    lost = prefilter_batch(side, live, candidate, shift, batch, pending, sums) if pending[0, candidate] else 0
    for first in range(0, lost, BLOCK):
        count = min(lost - first, BLOCK)
        for slot in range(count):
            block.rays[slot] = live.ids[item(batch.lost, first + slot)]
        search_block(side, scratch.aim.rays[which], scratch.aim.recent[which], shift, count, block, sums)
        for slot in range(count):
            live.recent[item(batch.lost, first + slot)] = scratch.aim.recent[which, item(block.rays, slot)]


@kernel
def _score(
    sides: tuple[Side, Side], choices: Choices, turn: Matrix, offset: Vector, candidate: int, scratch: Scratch
) -> None:
    """Replaces the prefilter's hit sums and bound of a candidate with its exact ones, unless they break the gap."""
    sums = scratch.candidates.sums[candidate]
    if choices.prune:
        clear(sums)
        for which in range(len(sums)):
            shift = _shift(sides[which], choices.reverse, turn, offset)
            _cast_possible(sides[which], which, shift, candidate, scratch, sums[which])
    else:
        _cast_all(sides, choices.reverse, turn, offset, scratch, sums)
    if not gap_fails(choices.least, choices.most, sums, 0, 0.0):
        scratch.candidates.progress[candidate] = SCORED
        scratch.candidates.bounds[candidate] = exact_raw(_ray_counts(sides), choices.alternative, sums)


@kernel
def _cast_all(
    sides: tuple[Side, Side], reverse: bool, turn: Matrix, offset: Vector, scratch: Scratch, sums: Floats
) -> None:
    clear(sums)
    for which in range(len(sums)):
        side, aim = sides[which], scratch.aim
        shift = _shift(side, reverse, turn, offset)
        for start in range(0, len(side.origins), BLOCK):
            count = min(BLOCK, len(side.origins) - start)
            for slot in range(count):
                scratch.block.rays[slot] = start + slot
            cast_block(side, aim.rays[which], aim.recent[which], shift, count, scratch.block, sums[which])


@inlined
def _cast_possible(side: Side, which: int, shift: Vector, candidate: int, scratch: Scratch, sums: Floats) -> None:
    """Leaves out the certain misses, but keeps the blocks of `_cast_all`, so that the sums round alike."""
    live, aim, packed = scratch.live[which], scratch.aim, 0
    while packed < live.number[0]:
        end, count = (live.ids[packed] // BLOCK + 1) * BLOCK, 0
        while packed < live.number[0] and live.ids[packed] < end:
            scratch.block.rays[count] = live.ids[packed]
            count += live.congruence_bounds[candidate, packed] != 0
            packed += 1
        if count:
            cast_block(side, aim.rays[which], aim.recent[which], shift, count, scratch.block, sums)


@kernel
def _aim(sides: tuple[Side, Side], reverse: bool, turn: Matrix, aim: Aim) -> None:
    """Turns every ray into its target's axes."""
    for which in range(len(aim.rays)):
        side, rays = sides[which], aim.rays[which]
        axes, centre = _parts(side.into_target)
        whole = product(axes, transposed(turn) if reverse else turn)
        for ray in range(len(side.origins)):
            rays[ray, 0, 0], rays[ray, 0, 1], rays[ray, 0, 2] = add(turned(whole, row(side.origins, ray)), centre)
            rays[ray, 1, 0], rays[ray, 1, 1], rays[ray, 1, 2] = turned(whole, row(side.directions, ray))


@inlined
def _shift(side: Side, reverse: bool, turn: Matrix, offset: Vector) -> Vector:
    """How far an offset of the mobile bone moves the rays' origins in their target's axes."""
    return turned(matrix(side.into_target), scaled(turned(transposed(turn), offset), -1.0) if reverse else offset)


@inlined
def _ray_counts(sides: tuple[Side, Side]) -> tuple[int, int]:
    return len(sides[0].origins), len(sides[1].origins)


@inlined
def _parts(placement: Floats) -> tuple[Matrix, Vector]:
    return matrix(placement), (placement[0, 3], placement[1, 3], placement[2, 3])
