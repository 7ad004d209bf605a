"""Pose space laid flat for drawing: where the circles of fe and lar are cut, and cells as pixels or voxels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints
from .._explore.lookup import SCATTERED_CELL
from .._explore.result import Result
from .._joints.conventions import FOLDED_KINDS

_ROW_BITS = 32
_BLOCK = 500_000


@dataclass(frozen=True)
class Chart:
    """The axes of a map, in degrees. starts: fe and lar run for 360° from these.
    bounds: the lowest and highest corner of all that was explored. held: each angle that a sweep held fixed.
    """

    starts: tuple[float, float]
    bounds: tuple[tuple[float, ...], tuple[float, ...]]
    held: tuple[float | None, ...]
    cosine: bool

    def positions(self, rotations: Floats) -> Floats:
        """The (..., 3) points at which rotations are drawn."""
        points = np.array(rotations, dtype=float)
        for axis, start in zip((0, 2), self.starts, strict=True):
            points[..., axis] = start + (points[..., axis] - start) % 360
        if self.cosine:
            points[..., 0] *= np.cos(np.radians(np.nan_to_num(points[..., 1])))
        return points


def chart_of(result: Result, *, cosine: bool = False) -> Chart:
    """Cut each circle where nothing was swept, or else on the side away from the best poses."""
    grid = result.grid
    best = result.rotations[result.at_least() if result.complete else slice(0)]
    starts, low, high = [], [0.0, -90.0, 0.0], [0.0, 90.0, 0.0]
    for index in (0, 2):
        # An ankle or a knee is straight at fe = 180, which is all there is to go by while a sweep is running.
        folded = result.kind in FOLDED_KINDS and not index
        far = np.cos(np.radians(best[:, index])).mean() < -0.2 if len(best) else folded
        start = 0.0 if far else -180.0
        low[index], high[index] = start, start + 360
        if grid:
            axis = grid.axes[index]
            first = axis.low + axis.step * round((start - axis.low) / axis.step) if axis.closed else axis.low
            low[index], high[index] = first - axis.step / 2, first + (axis.count - 0.5) * axis.step
            start = low[index] - (0 if axis.closed else max(0.0, 360 - axis.span - axis.step) / 2)
        starts.append(start)
    if grid:
        abad = grid.axes[1]
        low[1], high[1] = abad.low - abad.step / 2, abad.low + (abad.count - 0.5) * abad.step
    if cosine:
        ends = np.outer([low[0], high[0]], np.cos(np.radians([low[1], high[1], np.clip(0, low[1], high[1])])))
        low[0], high[0] = ends.min(), ends.max()
    held = [axis.low if axis.count == 1 else None for axis in grid.axes] if grid else [None] * 3
    return Chart((starts[0], starts[1]), (tuple(low), tuple(high)), (None if cosine else held[0], *held[1:]), cosine)


def sizes_of(result: Result) -> Floats:
    """(n,) the edge with which each row is drawn."""
    return np.nan_to_num(result.cell, nan=SCATTERED_CELL / 2)


@dataclass(frozen=True, eq=False)
class Raster:
    """An image whose `rows` name the cell shown in each pixel or voxel, or -1. `low` is its lowest corner."""

    rows: Ints
    low: Floats
    pitch: float

    @property
    def high(self) -> Floats:
        return self.low + self.pitch * np.array(self.rows.shape)

    def of(self, values: Floats) -> Floats:
        """The cells' values as an image, with NaN where there is no cell."""
        return np.append(values, np.nan)[self.rows]

    def faces(self, sides: Sequence[tuple[int, int]] = ()) -> tuple[Floats, Ints, Ints]:
        """The outer faces of the voxels: (n, 4, 3) corners, (n,) cells and (n,) the axis each one faces along.

        `sides` are (axis, ±1), for a view that sees only some.
        """
        filled = np.pad(self.rows >= 0, 1)
        inner = (slice(1, -1),) * 3
        corners, rows, axes = [], [], []
        for axis, sign in sides or [(axis, sign) for axis in range(3) for sign in (-1, 1)]:
            indices = np.argwhere(filled[inner] & ~np.roll(filled, -sign, axis)[inner])
            square = np.roll([[sign > 0, u, v] for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))[::sign]], axis, axis=1)
            corners.append((self.low + self.pitch * (indices[:, None] + square)).astype(np.float32))
            rows.append(self.rows[tuple(indices.T)])
            axes.append(np.full(len(indices), axis))
        return np.concatenate(corners), np.concatenate(rows), np.concatenate(axes)

    def along(self, origin: Floats, direction: Floats) -> Ints:
        """The cells of the filled voxels that a ray passes through, nearest first."""
        moving = [axis for axis in range(3) if direction[axis]]
        planes = [self.low[axis] + self.pitch * np.arange(self.rows.shape[axis] + 1) for axis in moving]
        crossings = [(along - origin[axis]) / direction[axis] for axis, along in zip(moving, planes, strict=True)]
        times = np.unique(np.maximum(np.concatenate([[0], *crossings]), 0))
        middles = origin + np.outer((times[1:] + times[:-1]) / 2, direction)
        indices = np.floor((middles - self.low) / self.pitch).astype(np.int64)
        rows = self.rows[tuple(indices[((indices >= 0) & (indices < self.rows.shape)).all(axis=1)].T)]
        return rows[rows >= 0]


def raster_of(points: Floats, sizes: Floats, priority: Floats, most: int, *, split: int = 1) -> Raster:
    """(n, 2 or 3) centres of squares or cubes, as at most `most` pixels. Where they meet, the highest priority shows.

    A pixel is the smallest cell's edge over `split` if that fits, and else a multiple of the largest cell's.
    """
    if not len(points):
        return Raster(np.full((1,) * points.shape[1], -1), np.zeros(points.shape[1]), 1.0)
    low = np.array([(along - sizes / 2).min() for along in points.T])
    extent = np.array([(along + sizes / 2).max() for along in points.T]) - low
    pitch, multiple = float(sizes.min()) / split, 0
    while np.ceil(extent / pitch - 1e-6).prod() > most:
        multiple += 1 + multiple // 8
        pitch = float(sizes.max()) * multiple
    shape = np.ceil(extent / pitch - 1e-6).astype(int)
    # Priority and row in one number, so that a maximum keeps both.
    ranks = ((priority - priority.min()) / (np.ptp(priority) or 1) * 2**30).astype(np.int64) << _ROW_BITS
    ranks |= np.arange(len(points))
    image = np.full(shape, -1, dtype=np.int64)
    widths = np.maximum(np.rint(sizes / pitch), 1).astype(np.int32)
    for width in np.flatnonzero(np.bincount(widths))[::-1]:
        for start in range(0, len(points), _BLOCK):
            rows = start + np.flatnonzero(widths[start : start + _BLOCK] == width)
            indices = np.floor((points[rows] - low) / pitch - (width - 1) / 2 + 1e-6).astype(np.int64)
            keys = np.ravel_multi_index(tuple(indices.T), tuple(shape), mode="clip")
            if width == 1:
                np.maximum.at(image.reshape(-1), keys, ranks[rows])
            elif len(rows):
                np.maximum(image, _spread(keys, ranks[rows], image.shape, width), out=image)
    image &= 2**_ROW_BITS - 1
    return Raster(image.astype(np.uint32).view(np.int32), low, pitch)


def _spread(keys: Ints, ranks: Ints, shape: tuple[int, ...], width: int) -> Ints:
    """Each rank, from its lowest pixel over `width` pixels along every axis."""
    layer = np.full(shape, -1, dtype=np.int64)
    np.maximum.at(layer.reshape(-1), keys, ranks)
    for axis in range(len(shape)):
        along, reach = np.moveaxis(layer, axis, 0), 1
        while reach < width:
            shift = min(reach, width - reach)
            along[shift:] = np.maximum(along[shift:], along[:-shift])
            reach += shift
    return layer


def around(points: Floats, sizes: Floats) -> Floats:
    """The (2, 3) corners of a box with a margin round (n, 3) cubes of these sizes. NaN is passed over."""
    low, high = np.nanmin(points - sizes[:, None] / 2, axis=0), np.nanmax(points + sizes[:, None] / 2, axis=0)
    margin = np.maximum(0.08 * (high - low), sizes.max())
    return np.array([low - margin, high + margin])
