"""Closed outlines in a plane, as (n, 2) corners: their checks, areas and chords."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints
from .._errors import CondyleError

# Shares of an outline's size: a crossing shallower than the first is a touch, and a thinner outline is a line.
_TOUCH, _FLAT = 1e-7, 1e-6
_SCAN_LINES = 4096
_EDGES_AT_ONCE = 256


@dataclass(frozen=True)
class Chords:
    """What each of n lines cuts from an outline: the length inside it, that length's middle, and its pieces."""

    lengths: Floats
    middles: Floats
    pieces: Ints


def checked(outline: Floats, name: str) -> Floats:
    """The outline, unless it is a line or crosses itself."""
    if len(outline) < 3:
        raise CondyleError(f"{name} needs three points or more")
    if not np.isfinite(outline).all():
        raise CondyleError(f"{name} has non-finite coordinates (NaN or infinity)")
    crossing = _crossing(outline)
    if crossing is not None:
        raise CondyleError(f"{name} crosses itself near ({crossing[0]:.4g}, {crossing[1]:.4g})")
    if area(outline) <= _FLAT * np.ptp(outline, axis=0).max() ** 2:
        raise CondyleError(f"{name} encloses no area in its view")
    return outline


def between(upper: Floats, lower: Floats, name: str) -> Floats:
    """The outline that two open contours make, whichever way each was traced."""
    upper, lower = (line if line[0, 0] <= line[-1, 0] else line[::-1] for line in (upper, lower))
    outline = np.r_[upper, lower[::-1]]
    if all((np.diff(line[:, 0]) > 0).all() for line in (upper, lower)):
        # Contours that swap sides exactly at a shared point have no two edges that cross.
        x = np.union1d(upper[:, 0], lower[:, 0])
        x = x[(x >= max(upper[0, 0], lower[0, 0])) & (x <= min(upper[-1, 0], lower[-1, 0]))]
        gap = np.interp(x, *upper.T) - np.interp(x, *lower.T)
        wrong = gap * np.sign(gap.sum() or 1) < -_TOUCH * np.ptp(outline, axis=0).max()
        if wrong.any():
            raise CondyleError(f"the two contours of {name} cross: they have changed sides at x = {x[wrong][0]:.4g}")
    return checked(outline, name)


def area(outline: Floats) -> float:
    start = outline - outline.mean(axis=0)
    return abs(float(_cross(start, np.roll(start, -1, axis=0)).sum())) / 2


def chords(outline: Floats, stations: Floats) -> Chords:
    """Across the first coordinate, at rising stations. The end stations take what lies just inside them."""
    low, high = outline[:, 0].min(), outline[:, 0].max()
    inset = 1e-12 * max(high - low, abs(low), abs(high))
    line, _, height = _cuts(outline, np.roll(outline, -1, axis=0), np.clip(stations, low + inset, high - inset))
    order = np.lexsort((height, line))
    line, (bottom, top) = line[order][::2], height[order].reshape(-1, 2).T
    count = len(stations)
    lengths, pieces = np.bincount(line, top - bottom, count), np.bincount(line, minlength=count)
    weights = top - bottom + inset
    middles = np.bincount(line, weights * (top + bottom) / 2, count) / np.bincount(line, weights, count)
    return Chords(lengths.astype(float), middles, pieces)


def shadow_area(triangles: Floats) -> float:
    """The area that (n, 3, 2) triangles cover, counting once what several of them hide."""
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    if (high <= low).any():
        return 0.0
    triangles, (width, height) = triangles - low, high - low
    stations = (np.arange(_SCAN_LINES) + 0.5) * width / _SCAN_LINES
    line, edge, level = _cuts(triangles.reshape(-1, 2), np.roll(triangles, -1, axis=1).reshape(-1, 2), stations)
    # Laid end to end, the lines make one list of intervals whose union is a running maximum.
    spans = (level + 2 * height * line)[np.lexsort((level, edge // 3, line))].reshape(-1, 2)
    start, end = spans[np.argsort(spans[:, 0])].T
    covered = np.r_[-np.inf, np.maximum.accumulate(end)][:-1]
    return float(np.maximum(end - np.maximum(start, covered), 0).sum() * width / _SCAN_LINES)


def _cuts(start: Floats, end: Floats, stations: Floats) -> tuple[Ints, Ints, Floats]:
    """Each meeting of a line with an edge: the line, the edge and the height. An edge includes its lower end only."""
    first, last = np.searchsorted(stations, np.sort([start[:, 0], end[:, 0]], axis=0))
    counts = last - first
    edge = np.arange(len(start)).repeat(counts)
    line = np.arange(len(edge)) - (np.cumsum(counts) - counts - first)[edge]
    step = (end - start)[edge]
    return line, edge, start[edge, 1] + (stations[line] - start[edge, 0]) / step[:, 0] * step[:, 1]


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _crossing(outline: Floats) -> Floats | None:
    start, end = outline, np.roll(outline, -1, axis=0)
    low, high, step = np.minimum(start, end), np.maximum(start, end), end - start
    touch = _TOUCH * np.ptp(outline, axis=0).max() * np.linalg.norm(step, axis=1)

    def straddles(edge: Ints, other: Ints) -> Floats:
        sides = np.array([_cross(step[edge], point[other] - start[edge]) for point in (start, end)])
        return (sides.min(axis=0) < -touch[edge]) & (sides.max(axis=0) > touch[edge])

    for first in range(0, len(start), _EDGES_AT_ONCE):
        some = slice(first, first + _EDGES_AT_ONCE)
        a, b = np.nonzero((low[some, None, 0] <= high[:, 0]) & (high[some, None, 0] >= low[:, 0]))
        a += first
        crossed = np.flatnonzero(straddles(a, b) * straddles(b, a))
        if len(crossed):
            a, b = a[crossed[0]], b[crossed[0]]
            return start[a] + step[a] * _cross(start[b] - start[a], step[b]) / _cross(step[a], step[b])
    return _reversal(outline)


def _reversal(outline: Floats) -> Floats | None:
    """A crossing exactly at a corner shows as a stretch that is wound against the rest."""
    corners, end = np.unique(outline[:, 0]), np.roll(outline, -1, axis=0)
    stations = ((corners[:-1] + corners[1:]) / 2)[:: len(corners) // _SCAN_LINES + 1]
    line, edge, height = _cuts(outline, end, stations)
    order = np.lexsort((height, line))
    turns = np.cumsum(np.sign((end - outline)[edge[order], 0]))[:-1]
    gaps = np.diff(height[order])
    wrong = (turns != 0) & (turns != np.sign(turns @ gaps or 1)) & (gaps > _TOUCH * np.ptp(outline, axis=0).max())
    at = order[:-1][wrong]
    return np.array([stations[line[at[0]]], height[at[0]]]) if len(at) else None
