"""Which rotations to sweep again at 1°.

A cell of the grid is refined wholly or not at all, so coarse and fine cells fill pose space without overlap.
"""

import numpy as np

from ..._arrays import Flags, Ints
from ..grid import Grid


def box(grid: Grid, high: Ints) -> Flags:
    """The cells, in the grid's shape, of the smallest box round the keys `high`. It may wrap past ±180."""
    indices = np.unravel_index(grid.cells(high), grid.shape)
    spans = [_span(np.unique(along), axis.count, axis.closed) for axis, along in zip(grid.axes, indices, strict=True)]
    chosen = np.zeros(grid.shape, dtype=bool)
    chosen[np.ix_(*spans)] = True
    return chosen


def grown(grid: Grid, high: Ints) -> Flags:
    """The cells that hold one of the keys `high`, or a rotation one fine step from one."""
    chosen = np.zeros(grid.shape, dtype=bool)
    points = np.unravel_index(high, grid.lattice)
    indices = [axis.cells[along] for axis, along in zip(grid.axes, points, strict=True)]
    for number, axis in enumerate(grid.axes):
        for shift in (-1, 0, 1):
            moved = axis.cells.take(points[number] + shift, mode="wrap" if axis.closed else "clip")
            chosen[(*indices[:number], moved, *indices[number + 1 :])] = True
    return chosen


def keys_in(grid: Grid, cells: Flags) -> Ints:
    """Every key of the chosen cells, in order."""
    return np.flatnonzero(cells[np.ix_(*(axis.cells for axis in grid.axes))])


def _span(occupied: Ints, count: int, closed: bool) -> Ints:
    """The shortest run of indices that holds the sorted `occupied`: on a circle, all but the widest gap."""
    gaps = np.diff(occupied, prepend=occupied[-1] - count)
    start = int(gaps.argmax()) if closed else 0
    return (occupied[start] + np.arange(count - gaps[start] + 1)) % count
