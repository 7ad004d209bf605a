"""Whether two bones collide. The fields settle what they can; only what they leave is tested exactly."""

import math

from ..._arrays import Floats, Ints
from ..._geometry.solid import EDGE_SLACK, PROBE
from ..field import INSIDE, UNSURE
from .jit import inlined, kernel
from .lanes import WIDTH, load, lowest_bit
from .layout import Body
from .scratch import Collision
from .tree import boxes_in_box, boxes_on_ray, pushed, slab_of
from .vectors import Matrix, Vector, add, cross, dot, highest, lowest, matrix, row, scaled, subtract, transposed, turned
from .voxels import is_clear, value_at

CLEAR, COLLIDES = 0, 1
# Collides, and the scratch's witness is a mobile vertex well inside, which is likely inside at other translations too.
BURIED = 2
_PROBE = tuple(PROBE.tolist())

Triangle = tuple[Vector, Vector, Vector]


@kernel
def collision(fixed: Body, mobile: Body, turn: Matrix, offset: Vector, by_vertex: bool, scratch: Collision) -> int:
    found = _descend(fixed, mobile, turn, offset, by_vertex, scratch)
    if found != CLEAR:
        return found
    back = transposed(turn)
    back_offset = scaled(turned(back, offset), -1.0)
    if by_vertex:
        return min(_descend(mobile, fixed, back, back_offset, by_vertex, scratch), COLLIDES)
    # Surfaces that do not cross are wholly inside or wholly outside each other, shell by shell.
    held = _holds_any(fixed, mobile.shell_points, turn, offset, scratch)
    return COLLIDES if held or _holds_any(mobile, fixed.shell_points, back, back_offset, scratch) else CLEAR


@kernel
def _descend(still: Body, moved: Body, turn: Matrix, offset: Vector, by_vertex: bool, scratch: Collision) -> int:
    """Tests the moved bone's faces, going down its tree and skipping the balls that the still bone's field clears."""
    stack, top = scratch.stack, 1
    stack[0] = 0
    while top:
        top -= 1
        node, near = stack[top], 0
        first = moved.tree.first[node]
        for child in range(WIDTH):
            ball = moved.balls[node]
            centre = add(turned(turn, row(ball, child)), offset)
            near |= (ball[child, 3] >= 0 and not is_clear(still.field, centre, ball[child, 3])) << child
        if node < moved.tree.leaves:
            top = pushed(stack, top, first, near)
        elif near:
            found = _test_leaf(still, moved, turn, offset, first, near, by_vertex, scratch)
            if found != CLEAR:
                return found
    return CLEAR


@inlined
def _test_leaf(
    still: Body, moved: Body, turn: Matrix, offset: Vector, first: int, near: int, by_vertex: bool, scratch: Collision
) -> int:
    count = 0
    while near:
        face, placed = first + lowest_bit(near), scratch.placed[count]
        near &= near - 1
        count += 1
        for corner in range(3):
            vertex = moved.faces[face, corner]
            point = placed[corner, 0], placed[corner, 1], placed[corner, 2] = add(
                turned(turn, row(moved.vertices, vertex)), offset
            )
            state = value_at(still.field, point) if moved.own[vertex] else UNSURE + 1
            if state == INSIDE:
                scratch.witness[0, 0], scratch.witness[0, 1], scratch.witness[0, 2] = row(moved.vertices, vertex)
                return BURIED
            if by_vertex and state == UNSURE and _encloses(still, point, scratch):
                return COLLIDES
    return COLLIDES if not by_vertex and _crosses(still, scratch.placed[:count], scratch.second_stack) else CLEAR


@inlined
def _triangle(body: Body, face: int) -> Triangle:
    vertices, faces = body.vertices, body.faces
    return row(vertices, faces[face, 0]), row(vertices, faces[face, 1]), row(vertices, faces[face, 2])


@inlined
def _crosses(body: Body, placed: Floats, stack: Ints) -> bool:
    """Whether any of a few neighbouring triangles touches the bone. They share one way down its tree."""
    low = high = row(placed[0], 0)
    for index in range(len(placed)):
        own, (a, b, c) = placed[index], matrix(placed[index])
        own[3, 0], own[3, 1], own[3, 2] = lowest(lowest(a, b), c)
        own[4, 0], own[4, 1], own[4, 2] = highest(highest(a, b), c)
        low, high = lowest(low, row(own, 3)), highest(high, row(own, 4))
    stack[0], top = 0, 1
    while top:
        top -= 1
        node, first = stack[top], body.tree.first[stack[top]]
        children = boxes_in_box(body.tree, node, low, high)
        if node < body.tree.leaves:
            top = pushed(stack, top, first, children)
        elif children and _crosses_leaf(body, node, placed):
            return True
    return False


@inlined
def _crosses_leaf(body: Body, node: int, placed: Floats) -> bool:
    for index in range(len(placed)):
        children = boxes_in_box(body.tree, node, row(placed[index], 3), row(placed[index], 4))
        while children:
            if _touch(matrix(placed[index]), _triangle(body, body.tree.first[node] + lowest_bit(children)), body.touch):
                return True
            children &= children - 1
    return False


@kernel
def _touch(p: Triangle, q: Triangle, tolerance: float) -> bool:
    """Two triangles are apart if and only if one of these axes separates them. The last ones are for flat pairs."""
    p_sides = subtract(p[1], p[0]), subtract(p[2], p[1]), subtract(p[0], p[2])
    q_sides = subtract(q[1], q[0]), subtract(q[2], q[1]), subtract(q[0], q[2])
    p_normal, q_normal = cross(p_sides[0], p_sides[1]), cross(q_sides[0], q_sides[1])
    if _separates(q_normal, p, q, tolerance) or _separates(p_normal, p, q, tolerance):
        return False
    for i in range(9):
        if _separates(cross(p_sides[i // 3], q_sides[i % 3]), p, q, tolerance):
            return False
    sides, normals = p_sides + q_sides, (p_normal, q_normal)
    for i in range(12):
        if _separates(cross(normals[i // 6], sides[i % 6]), p, q, tolerance):
            return False
    # A face with no area has no normal to separate it by; the faces around it stand in for it.
    return dot(p_normal, p_normal) > 0 and dot(q_normal, q_normal) > 0


@inlined
def _separates(axis: Vector, p: Triangle, q: Triangle, tolerance: float) -> bool:
    a, b, c = dot(axis, p[0]), dot(axis, p[1]), dot(axis, p[2])
    d, e, f = dot(axis, q[0]), dot(axis, q[1]), dot(axis, q[2])
    gap = max(min(a, b, c) - max(d, e, f), min(d, e, f) - max(a, b, c))
    return gap > 0 and gap * gap > tolerance * tolerance * dot(axis, axis)


@kernel
def _holds_any(body: Body, points: Floats, turn: Matrix, offset: Vector, scratch: Collision) -> bool:
    for index in range(len(points)):
        point = add(turned(turn, row(points, index)), offset)
        state = value_at(body.field, point)
        if state == INSIDE or (state == UNSURE and _encloses(body, point, scratch)):
            return True
    return False


@kernel
def _encloses(body: Body, point: Vector, scratch: Collision) -> bool:
    """As `Solid.contains`: strictly inside a shell that the line from the point crosses an odd number of times."""
    stack, crossings, top = scratch.second_stack, scratch.crossings, 1
    # The same ray in every lane.
    zero = load(body.tree.boxes, 0) * 0
    x, y, z = (
        slab_of(point[0], zero + _PROBE[0]),
        slab_of(point[1], zero + _PROBE[1]),
        slab_of(point[2], zero + _PROBE[2]),
    )
    for shell in range(len(crossings)):
        crossings[shell] = 0
    stack[0] = odd = 0
    while top:
        top -= 1
        node, first = stack[top], body.tree.first[stack[top]]
        children = boxes_on_ray(body.tree, node, x, y, z)
        if node < body.tree.leaves:
            top = pushed(stack, top, first, children)
            continue
        while children:
            face = first + lowest_bit(children)
            children &= children - 1
            least, distance = _along_probe(_triangle(body, face), point)
            if least >= -EDGE_SLACK and abs(distance) <= body.touch:
                return False
            if least > 0 and distance > 0:
                odd += 1 - 2 * crossings[body.shell[face]]
                crossings[body.shell[face]] ^= 1
    return odd > 0


@inlined
def _along_probe(triangle: Triangle, point: Vector) -> tuple[float, float]:
    """The least corner weight where the line meets the triangle's plane, and the distance to there."""
    a, b, c = subtract(triangle[0], point), subtract(triangle[1], point), subtract(triangle[2], point)
    u, v, w = dot(cross(b, c), _PROBE), dot(cross(c, a), _PROBE), dot(cross(a, b), _PROBE)
    total = u + v + w
    if total == 0:
        return -math.inf, math.inf
    return min(u / total, v / total, w / total), (u * dot(a, _PROBE) + v * dot(b, _PROBE) + w * dot(c, _PROBE)) / total
