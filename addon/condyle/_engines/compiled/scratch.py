"""The space that the kernels write in. Lists have room for a row of lanes past their end."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._joints.score import HitSum
from ..tissue.wrapping import ROOM_SIZES, Room
from .lanes import WIDTH
from .tree import STACK, aligned

# Rays are cast exactly in blocks of this many.
BLOCK = 64
SLOTS = BLOCK + WIDTH
# They are prefiltered in batches of this many, with a look at the translation's bound after each.
BATCH = 128


class Collision(NamedTuple):
    """Space for a collision test. `placed` holds a leaf's triangles and boxes, and `witness` a vertex found inside."""

    stack: Ints
    second_stack: Ints
    crossings: Ints
    placed: Floats
    witness: Floats


class Block(NamedTuple):
    """A block of rays being cast. A slot is an index into `rays`; `met` is a ray's length and two corner weights.

    `lines` holds the lost rays as `culling.py` tests them.
    """

    rays: Ints
    faces: Ints
    met: Floats
    walking: Ints
    lost: Ints
    lines: Floats
    verdicts: Ints
    shading: Floats
    queues: Ints


class Batch(NamedTuple):
    """A batch of rays being prefiltered. `met` is (3, rays): length and two corner weights.

    `groups` lists its groups of eight live rays, and `walking` the places in that list of those still on their way.
    By that place, `possible`, `found` and `moved` have a bit for each ray.
    `lost` lists the rays that the prefilter could not settle.
    """

    faces: Ints
    met: Floats
    groups: Ints
    walking: Ints
    possible: Ints
    found: Ints
    moved: Ints
    lost: Ints


class Aim(NamedTuple):
    """Every ray of each side, turned by the current rotation.

    rays: (sides, rays, 2, 4) origin and direction in the target's axes. recent: the face that each hit last.
    """

    rays: Floats
    recent: Ints


class Live(NamedTuple):
    """One side's rays that may hit at some translation of the current rotation, packed in groups of eight.

    number: (1,) how many. ids: which rays they are. recent: as in `Aim`.
    rays: (groups, 6, 8) origin and direction in single precision.
    lines: (groups, 8, 8) each of the ray's two cells in the table, as multiples of a shift's x, y, z and 1.
    layers: where its layer of the table starts. cells: (candidates, 8) for a group's lookups.
    congruence_bounds: (candidates, rays), as in the table.
    """

    number: Ints
    ids: Ints
    recent: Ints
    rays: Floats
    lines: Floats
    layers: Ints
    cells: Ints
    congruence_bounds: Ints


class Candidates(NamedTuple):
    """The translations that may win at the current rotation. A candidate is an index into these arrays.

    translation: which of the prism's. offsets: by translation, in the fixed frame. shifts: (3, candidates).
    pending: (sides, 4, candidates) the number and the sum of the congruence bounds of the rays not yet prefiltered,
        the largest of all, and how many groups the prefilter's two passes have gone by.
    sums: (candidates, sides, 5) hit sums. bounds: the most that each raw can be.
    progress: the number of batches prefiltered, or a stage. heap: the candidates, the best bound on top.
    """

    translation: Ints
    offsets: Floats
    shifts: Floats
    alive: Ints
    pending: Ints
    sums: Floats
    progress: Ints
    bounds: Floats
    heap: Ints


class Scratch(NamedTuple):
    collision: Collision
    block: Block
    batch: Batch
    aim: Aim
    live: tuple[Live, Live]
    candidates: Candidates
    room: Room


def make_scratch(sides: int, rays: int, faces: int, translations: int, shells: int) -> Scratch:
    capacity = -(-translations // WIDTH) * WIDTH
    live = [_live(-(-rays // WIDTH), capacity) for _ in range(sides)]
    return Scratch(
        Collision(_whole(STACK), _whole(STACK), _whole(shells), np.zeros((WIDTH, 5, 3)), np.zeros((1, 3))),
        Block(
            rays=_whole(SLOTS),
            faces=_whole(SLOTS),
            met=aligned(np.zeros((SLOTS, 4))),
            walking=_whole(SLOTS),
            lost=_whole(SLOTS),
            lines=_short(15 * SLOTS),
            # Enough for every ray to meet every box. Memory that is never written to costs nothing.
            verdicts=_whole(BLOCK * faces + WIDTH),
            shading=aligned(np.zeros((3, SLOTS))),
            queues=_whole(2, BLOCK * faces + WIDTH),
        ),
        Batch(
            faces=aligned(_whole(BATCH)),
            met=_short(3, BATCH),
            lost=_whole(BATCH + WIDTH),
            **{name: _whole(BATCH // WIDTH + 1) for name in ("groups", "walking", "possible", "found", "moved")},
        ),
        Aim(rays=aligned(np.zeros((sides, rays, 2, 4))), recent=_whole(sides, rays)),
        (live[0], live[-1]),
        Candidates(
            translation=_whole(capacity + WIDTH),
            offsets=np.zeros((translations, 3)),
            shifts=_short(3, capacity),
            alive=_whole(capacity // WIDTH),
            pending=aligned(_whole(sides, 4, capacity)),
            sums=np.zeros((capacity, sides, len(HitSum))),
            progress=_whole(capacity),
            bounds=np.zeros(capacity),
            heap=_whole(capacity),
        ),
        Room(*map(np.zeros, ROOM_SIZES)),
    )


def _live(groups: int, capacity: int) -> Live:
    return Live(
        number=_whole(1),
        ids=_whole(groups * WIDTH),
        recent=aligned(_whole(groups * WIDTH)),
        rays=_short(groups, 6, WIDTH),
        lines=_short(groups, 8, WIDTH),
        layers=aligned(_whole(groups * WIDTH)),
        cells=aligned(_whole(capacity, WIDTH)),
        congruence_bounds=np.zeros((capacity, groups * WIDTH), dtype=np.uint8),
    )


def _short(*shape: int) -> Floats:
    return aligned(np.zeros(shape, dtype=np.float32))


def _whole(*shape: int) -> Ints:
    return np.zeros(shape, dtype=np.int32)
