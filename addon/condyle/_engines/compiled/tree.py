"""An eight-way tree of boxes over triangles that are in spatial order."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ..._arrays import Floats, Ints
from .jit import inlined
from .lanes import WIDTH, Lanes, bit_count, bits, fused, greater, lesser, load, store, where
from .vectors import Vector

Slab: TypeAlias = tuple[Lanes, Lanes, Lanes]

# Room for a depth-first search of any tree: under WIDTH nodes wait at each level.
STACK = 128
_EMPTY = 1e30
_NODE = 6 * WIDTH
# For each pattern of eight bits, the indices of those that are set.
_SET_BITS = np.argsort(1 - (np.arange(256)[:, None] >> np.arange(WIDTH) & 1), axis=1, kind="stable").astype(np.int32)


class Tree(NamedTuple):
    """A tree whose `boxes` are (nodes, 6, 8) in single precision: low x, y, z, then high x, y, z of each child.

    The root is node 0. A node's children are consecutive from `first`: nodes, or triangles from `leaves` on.
    """

    boxes: Floats
    first: Ints
    leaves: int
    depth: int


def build_tree(triangles: Floats, margin: float) -> Tree:
    """`margin` widens the boxes by more than their tests lose to single precision."""
    boxes = np.c_[triangles.min(axis=1) - margin, triangles.max(axis=1) + margin].astype(np.float32)
    levels: list[Floats] = []
    while not levels or len(boxes) > 1:
        padding = np.tile(np.array([_EMPTY] * 3 + [-_EMPTY] * 3, dtype=np.float32), (-len(boxes) % WIDTH, 1))
        nodes = np.r_[boxes, padding].reshape(-1, WIDTH, 6).transpose(0, 2, 1)
        levels.insert(0, nodes)
        boxes = np.c_[nodes[:, :3].min(axis=2), nodes[:, 3:].max(axis=2)]
    starts = [0, *np.cumsum([len(level) for level in levels[:-1]]).tolist()]
    first = [below + WIDTH * np.arange(len(level)) for level, below in zip(levels, [*starts[1:], 0], strict=True)]
    return Tree(aligned(np.concatenate(levels)), np.concatenate(first).astype(np.int32), starts[-1], len(levels))


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line, so that no load of lanes straddles two."""
    space = np.empty(array.nbytes + 64, dtype=np.uint8)
    copy = space[-space.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@inlined
def pushed(stack: Ints, top: int, first: int, children: int) -> int:
    """Appends the children whose bits are set, and gives the new length. Writes a whole row, without a branch."""
    store(stack, top, load(_SET_BITS, children * WIDTH) + first)
    return top + bit_count(children)


@inlined
def boxes_in_box(tree: Tree, node: int, low: Vector, high: Vector) -> int:
    """A bit for each child whose box overlaps the given one."""
    boxes, at = tree.boxes, node * _NODE
    x = (load(boxes, at) <= high[0]) & (load(boxes, at + 3 * WIDTH) >= low[0])
    y = (load(boxes, at + WIDTH) <= high[1]) & (load(boxes, at + 4 * WIDTH) >= low[1])
    z = (load(boxes, at + 2 * WIDTH) <= high[2]) & (load(boxes, at + 5 * WIDTH) >= low[2])
    return bits(x & y & z)


@inlined
def boxes_on_ray(tree: Tree, node: int, x: Slab, y: Slab, z: Slab) -> int:
    """A bit for each child whose box a ray passes through, given its `slab_of` each axis."""
    enter_x, leave_x = _crossings(tree.boxes, node * _NODE, x)
    enter_y, leave_y = _crossings(tree.boxes, node * _NODE + WIDTH, y)
    enter_z, leave_z = _crossings(tree.boxes, node * _NODE + 2 * WIDTH, z)
    return bits(greater(greater(enter_x, enter_y), greater(enter_z, 0)) <= lesser(lesser(leave_x, leave_y), leave_z))


@inlined
def slab_of(origin: Lanes, direction: Lanes) -> Slab:
    """Of rays along one axis: the inverse of the direction if it is positive, if it is negative, and -origin times it.

    One of the first two is 0, which picks the near side of a box with no branch.
    """
    # Finite, since 0 · infinity would lose a ray that runs in a box's face.
    inverse = 1 / where(greater(direction, 0 - direction) > 1e-20, direction, 1e-20)
    return greater(inverse, 0), lesser(inverse, 0), 0 - origin * inverse


@inlined
def _crossings(boxes: Floats, at: int, slab: Slab) -> tuple[Lanes, Lanes]:
    low, high, (rising, falling, start) = load(boxes, at), load(boxes, at + 3 * WIDTH), slab
    return fused(low, rising, fused(high, falling, start)), fused(high, rising, fused(low, falling, start))
