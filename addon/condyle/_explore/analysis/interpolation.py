"""A sweep's scores between its own rotations, which is where a map falls once its frames are turned."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from ..._arrays import Flags, Floats
from ..grid import Axis
from ..result import Result

# Cells copied past each end of a closed circle, which is as far as a cubic spline feels its neighbours.
_WRAP = 6
# Straight lines between coarser cells than this, in degrees, cut the crest off a thin band, so cubics join those.
_LINEAR_UP_TO = 2.0


class ScoreField:
    """The score of a sweep of all three angles at any rotation. A rotation that is not viable scores 0 here."""

    def __init__(self, result: Result) -> None:
        grid = result.grid
        assert grid is not None
        self.result, self._grid = result, grid
        self._points = [_offsets(axis, angles) for axis, angles in zip(grid.axes, result.rotations.T, strict=True)]

    def swept(self, rotations: Floats) -> Flags:
        """Whether each of (n, 3) rotations lies in a cell of the sweep."""
        inside = np.ones(len(rotations), dtype=bool)
        for axis, angles in zip(self._grid.axes, rotations.T, strict=True):
            if axis.span < (360 if axis.circular else 180):
                cells = _offsets(axis, angles) / axis.step
                inside &= (cells >= -0.5) & (cells <= axis.count - 0.5)
        return inside

    def coarse(self, rotations: Floats) -> Floats:
        """(n,) scores from the grid's own rotations alone. Past the end of the sweep, its last cells carry on."""
        scores, viable = self._own
        places = [_places(axis, angles) for axis, angles in zip(self._grid.axes, rotations.T, strict=True)]
        found = ndimage.map_coordinates(scores, places, order=self._order, mode="mirror", prefilter=False)
        # Viability ends halfway between a viable cell and one that is not, as it does on a map.
        return found * np.clip(10 * ndimage.map_coordinates(viable, places, order=1) - 4.5, 0, 1)

    def high(self, rotations: Floats, threshold: float) -> Flags:
        """Whether each of (n, 3) rotations is viable and reaches the threshold, by the finest cells around it."""
        scores = self.coarse(rotations)
        if (self.result.cell < self._grid.step).any():
            fine = self._refined(rotations)
            scores = np.where(np.isnan(fine), scores, fine)
        return (scores >= threshold - 1e-4) & (scores > 0)

    @property
    def _order(self) -> int:
        return 1 if self._grid.step <= _LINEAR_UP_TO else 3

    @cached_property
    def _own(self) -> tuple[Floats, Floats]:
        """Over the grid, with closed circles carried on: the spline of the scores, and 1 where they are viable."""
        grid, cells = self._grid, np.array(self._points) / self._grid.step
        own = (np.abs(cells - cells.round()) < 1e-6).all(axis=0) & self.result.viable
        scores = np.zeros(grid.shape, dtype=np.float32)
        where = np.ravel_multi_index(tuple(cells[:, own].round().astype(int)), grid.shape, mode="clip")
        scores.flat[where] = np.nan_to_num(self.result.score[own])
        viable = np.zeros_like(scores)
        viable.flat[where] = 1
        margins = [(_WRAP * axis.closed,) * 2 for axis in grid.axes]
        scores, viable = (np.pad(values, margins, mode="wrap") for values in (scores, viable))
        # A collision is no low score, so it must not pull its neighbours down.
        for _ in range(self._order):
            scores = np.where(scores > 0, scores, ndimage.maximum_filter(scores, 3) * (1 - viable))
        return (ndimage.spline_filter(scores, mode="mirror") if self._order == 3 else scores), viable

    def _refined(self, rotations: Floats) -> Floats:
        """The score of the refined cell that each rotation falls in; NaN where there is none."""
        grid, fine = self._grid, self.result.cell < self._grid.step

        def keys(offsets: list[Floats]) -> Floats:
            around = round(360 / grid.fine_step)
            points = [np.rint(along / grid.fine_step).astype(np.int64) % around for along in offsets]
            return (points[0] * around + points[1]) * around + points[2]

        held = keys([along[fine] for along in self._points])
        wanted = keys([_offsets(axis, angles) for axis, angles in zip(grid.axes, rotations.T, strict=True)])
        order = np.argsort(held)
        rows = order[np.minimum(np.searchsorted(held, wanted, sorter=order), len(held) - 1)]
        return np.where(held[rows] == wanted, np.nan_to_num(self.result.score[fine])[rows], np.nan)


def _offsets(axis: Axis, angles: Floats) -> Floats:
    """Degrees past the axis's first value. A circle is cut in the middle of what was not swept."""
    if not axis.circular:
        return angles - axis.low
    before = (360 - (axis.count - 1) * axis.step) / 2
    return (angles - axis.low + before) % 360 - before


def _places(axis: Axis, angles: Floats) -> Floats:
    """The angles as fractional indices into the padded grid. The cell at a circle's seam may be narrower."""
    knots = np.arange(axis.count) * axis.step
    if not axis.closed:
        return np.clip(_offsets(axis, angles) / axis.step, 0, axis.count - 1)
    return _WRAP + np.interp(_offsets(axis, angles), np.r_[knots[-1] - 360, knots, 360], np.arange(-1, axis.count + 1))
