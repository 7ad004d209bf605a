"""Narrows down, in single precision, the faces that a block's rays may hit. It never drops a face that is hit.

Rays go down the tree together, level by level. At a leaf a ray's line is tested against eight faces: it passes through
one only if it passes its three edges on the same side. With an edge's unit vector e and moment m, and the line's
direction d and moment n, that side is the sign of d · m + n · e. For a line that meets the patch, both moments are
under the patch's size S, so rounding changes that sum by under 1e-6 S.
"""

import numpy as np

from ..._arrays import Floats, Ints, unit
from .jit import inlined
from .lanes import WIDTH, Lanes, bits, greater, lesser, load, signed, store, unsigned
from .scratch import SLOTS, Block
from .tree import Tree, aligned, boxes_on_ray, pushed, slab_of
from .vectors import Vector, along, cross, dot

# In a queue, a ray's place in the list stands above this many bits of node or face.
_SHIFT = 24
# As a share of the patch's size.
_EDGE_MARGIN = 4e-6
# The rows of `Block.lines`, three each.
_SLABS, _DIRECTION, _MOMENT = 0, 9, 12


def edges_by_leaf(triangles: Floats) -> Floats:
    """(leaves, 3 edges, 6, 8): each edge's moment and unit vector. Missing faces are NaN, and fail every test."""
    directions = unit(np.roll(triangles, -1, axis=1) - triangles)
    edges = np.concatenate([np.cross(triangles, directions), directions], axis=2)
    edges = np.r_[edges, np.full((-len(edges) % WIDTH, 3, 6), np.nan)]
    return aligned(edges.reshape(-1, WIDTH, 3, 6).transpose(0, 2, 3, 1).astype(np.float32))


@inlined
def enter_rays(lines: Floats, index: int, origin: Vector, direction: Vector, size: float) -> None:
    """Enters lanes of rays, from a place in the list on."""
    # A ray from afar is first brought up to the patch, which keeps its numbers small.
    near = along(origin, direction, greater(0 - dot(origin, direction) - size, 0))
    _put(lines, _SLABS, index, slab_of(near[0], direction[0]))
    _put(lines, _SLABS + 3, index, slab_of(near[1], direction[1]))
    _put(lines, _SLABS + 6, index, slab_of(near[2], direction[2]))
    _put(lines, _DIRECTION, index, direction)
    _put(lines, _MOMENT, index, cross(near, direction))


@inlined
def faces_left(tree: Tree, edges: Floats, size: float, count: int, block: Block) -> tuple[Ints, int]:
    """A queue of the rays that were entered, each with a face that it may hit, and its length. See `unpacked`."""
    queue, below, lines = block.queues[0], block.queues[1], block.lines
    for index in range(count):
        queue[index] = index << _SHIFT
    for level in range(tree.depth):
        if level < tree.depth - 1:
            for index in range(count):
                ray, node = unpacked(queue[index])
                x, y, z = _three(lines, _SLABS, ray), _three(lines, _SLABS + 3, ray), _three(lines, _SLABS + 6, ray)
                block.verdicts[index] = boxes_on_ray(tree, node, x, y, z)
        else:
            for index in range(count):
                ray, node = unpacked(queue[index])
                block.verdicts[index] = _faces_on_line(edges, node - tree.leaves, lines, ray, _EDGE_MARGIN * size)
        length = 0
        for index in range(count):
            ray, node = unpacked(queue[index])
            length = pushed(below, length, (ray << _SHIFT) + tree.first[node], block.verdicts[index])
        queue, below, count = below, queue, length
    return queue, count


@inlined
def unpacked(code: int) -> tuple[int, int]:
    """A ray's place in the list, and a node or face."""
    return signed(np.uint32(code)) >> _SHIFT, code & ((1 << _SHIFT) - 1)


@inlined
def _faces_on_line(edges: Floats, leaf: int, lines: Floats, ray: int, margin: float) -> int:
    at, direction, moment = leaf * 18 * WIDTH, _three(lines, _DIRECTION, ray), _three(lines, _MOMENT, ray)
    a = _side_of(edges, at, direction, moment)
    b = _side_of(edges, at + 6 * WIDTH, direction, moment)
    c = _side_of(edges, at + 12 * WIDTH, direction, moment)
    return bits((lesser(lesser(a, b), c) >= -margin) | (greater(greater(a, b), c) <= margin))


@inlined
def _side_of(edges: Floats, at: int, direction: Vector, moment: Vector) -> Lanes:
    own_moment = load(edges, at), load(edges, at + WIDTH), load(edges, at + 2 * WIDTH)
    own_direction = load(edges, at + 3 * WIDTH), load(edges, at + 4 * WIDTH), load(edges, at + 5 * WIDTH)
    return dot(own_moment, direction) + dot(own_direction, moment)


@inlined
def _put(lines: Floats, row: int, index: int, three: Vector) -> None:
    store(lines, row * SLOTS + index, three[0])
    store(lines, (row + 1) * SLOTS + index, three[1])
    store(lines, (row + 2) * SLOTS + index, three[2])


@inlined
def _three(lines: Floats, row: int, ray: int) -> Vector:
    at = row * SLOTS + ray
    return lines[unsigned(at)], lines[unsigned(at + SLOTS)], lines[unsigned(at + 2 * SLOTS)]
