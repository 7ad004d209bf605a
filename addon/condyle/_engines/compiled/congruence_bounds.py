"""Looks up every ray's congruence bound in its patch's table, at all of a rotation's candidate translations."""

import numpy as np

from ..._arrays import Floats, Ints
from ..ray_table import TILES, RayTable, place_in_layer
from .jit import inlined, kernel
from .lanes import WIDTH, Lanes, fused, greater, largest, lesser, load, signed, store, summed, unsigned
from .scratch import Live
from .vectors import Vector, highest, lowest
from .voxels import clamped

Line = tuple[float, float, float]


@kernel
def pack_live(table: RayTable, rays: Floats, recent: Ints, shifts: Floats, count: int, live: Live) -> None:
    """Packs the rays that some shift may bring to a hit.

    A ray keeps its direction through all translations, so it stays on one layer of the table.
    """
    (bins, cells), packed = table.congruence_bounds.shape[2:4], 0
    low = high = shifts[0, 0], shifts[1, 0], shifts[2, 0]
    for candidate in range(count):
        shift = shifts[0, candidate], shifts[1, candidate], shifts[2, candidate]
        low, high = lowest(low, shift), highest(high, shift)
    for ray in range(len(rays)):
        origin, direction = rays[ray, 0], rays[ray, 1]
        a = 0 if abs(direction[0]) >= abs(direction[1]) else 1
        a = a if abs(direction[a]) >= abs(direction[2]) else 2
        b, c, face = (a + 1) % 3, (a + 2) % 3, 2 * a + (direction[a] < 0)
        (i, x), (j, y) = _line(table, origin, direction, a, b, 0), _line(table, origin, direction, a, c, 1)
        if not table.tiles[face, i, j] & _tiles(_span(x, low, high, a, b, cells), _span(y, low, high, a, c, cells)):
            continue
        lines, own, k = live.lines[packed // WIDTH], live.rays[packed // WIDTH], packed % WIDTH
        lines[3, k], lines[b, k], lines[a, k], lines[c, k] = x[0], x[1], x[2], 0
        lines[7, k], lines[4 + c, k], lines[4 + a, k], lines[4 + b, k] = y[0], y[1], y[2], 0
        for axis in range(3):
            own[axis, k], own[3 + axis, k] = origin[axis], direction[axis]
        live.layers[packed] = ((face * bins + i) * bins + j) * cells * cells
        live.ids[packed], live.recent[packed] = ray, recent[ray]
        packed += 1
    live.number[0] = packed
    _pad(live)


@inlined
def _pad(live: Live) -> None:
    """Fills the last group with rays that have no direction, in the table's border of misses."""
    count = live.number[0]
    for packed in range(count, count + -count % WIDTH):
        for number in range(8):
            live.lines[packed // WIDTH, number, packed % WIDTH] = 0
        for number in range(6):
            live.rays[packed // WIDTH, number, packed % WIDTH] = 0


@kernel
def look_up(table: RayTable, shifts: Floats, count: int, live: Live, pending: Ints) -> None:
    """Fills in one side's congruence bounds, and for each candidate their number above 0, their sum and the largest."""
    cells, rays, flat = table.congruence_bounds.shape[3], live.number[0], table.congruence_bounds.flat
    for start in range(0, rays, WIDTH):
        x, y = _lanes_of(live.lines, start * 8), _lanes_of(live.lines, start * 8 + 4 * WIDTH)
        layers = load(live.layers, start)
        for candidate in range(count):
            shift = shifts[0, candidate], shifts[1, candidate], shifts[2, candidate]
            places = place_in_layer(_cell(x, shift, cells), _cell(y, shift, cells), cells)
            store(live.cells, candidate * WIDTH, layers + places)
        # Plain loads and stores move single bytes faster than lanes can.
        for candidate in range(count):
            for k in range(WIDTH):
                live.congruence_bounds[candidate, unsigned(start + k)] = flat[np.uint32(live.cells[candidate, k])]
    for candidate in range(count):
        number = total = most = load(live.layers, 0) * 0
        for start in range(0, rays, WIDTH):
            bounds = load(live.congruence_bounds[candidate], start)
            number, total, most = number + lesser(bounds, 1), total + bounds, greater(most, bounds)
        pending[0, candidate], pending[1, candidate] = summed(number), summed(total)
        pending[2, candidate], pending[3, candidate] = largest(most), 0


@inlined
def _lanes_of(lines: Floats, at: int) -> tuple[Lanes, ...]:
    return load(lines, at), load(lines, at + WIDTH), load(lines, at + 2 * WIDTH), load(lines, at + 3 * WIDTH)


@inlined
def _cell(line: tuple[Lanes, ...], shift: Vector, cells: int) -> Lanes:
    return clamped(fused(line[0], shift[0], fused(line[1], shift[1], fused(line[2], shift[2], line[3]))), cells)


@inlined
def _line(table: RayTable, origin: Floats, direction: Floats, a: int, b: int, k: int) -> tuple[int, Line]:
    """One slope's bin, and the line's cell as a constant plus multiples of a shift along b and along a."""
    bins, slope = table.congruence_bounds.shape[1], direction[b] / direction[a]
    which = min(int((slope + 1) * (bins / 2)), bins - 1)
    scale, shift = table.grids[a, k, which, 0], table.grids[a, k, which, 1]
    return which, ((origin[b] - slope * origin[a]) * scale + shift, scale, -slope * scale)


@inlined
def _span(line: Line, low: Vector, high: Vector, a: int, b: int, cells: int) -> tuple[int, int]:
    """The first and last tile that the line can reach with a shift in the box; the last is lower if there is none."""
    first = line[0] + line[1] * low[b] + min(line[2] * low[a], line[2] * high[a])
    last = line[0] + line[1] * high[b] + max(line[2] * low[a], line[2] * high[a])
    if last < 0 or first > cells:
        return 1, 0
    return int(max(first * TILES / cells, 0.0)), int(min(last * TILES / cells, TILES - 1.0))


@inlined
def _tiles(rows: tuple[int, int], columns: tuple[int, int]) -> int:
    """The bits of a rectangle of tiles."""
    in_a_row = unsigned((2 << columns[1]) - (1 << columns[0]))
    every_row = unsigned(0x0101010101010101)
    chosen = (every_row << unsigned(TILES * rows[0])) & (every_row >> unsigned(TILES * (TILES - 1 - rows[1])))
    return signed(chosen * in_a_row)
