"""How large a region of pose space is: its range on each axis, and its volume in cosine-corrected cubic degrees."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Flags, Floats
from ..._errors import CondyleError
from ..._joints.pose import ANGLES, wrapped
from ..grid import Axis, Grid
from ..result import Result

# The alpha radius, in cells. An empty sphere inside a filled grid has at most 0.87.
ALPHA_CELLS = 1.5
# The same in the spacing of scattered poses, whose uneven surface a smaller sphere would bite into.
_ALPHA_SCATTER = 3.0
# Scattered poses are taken to go all the way round if they leave no gap wider than this.
SCATTERED_GAP = 10.0
# Of their spacing: the slice of scattered poses that stands for the region's section where it is cut open.
_SEAM = 0.25
# Above this many poses the alpha shape is built from a thinned set: triangulation takes about 30 µs a pose.
_MOST_POINTS = 200_000
_THINNED_POINTS = 40_000


@dataclass(frozen=True)
class Range:
    """From `low` up to `high`, which passes 180 where the range straddles ±180."""

    low: float
    high: float
    closed: bool = False

    def __str__(self) -> str:
        return "all round" if self.closed else f"{round(self.low, 2):g}° to {round(self.high, 2):g}°".replace("-", "−")


@dataclass(frozen=True)
class Region:
    """The size of a set of poses. ranges: of fe, abad and lar, in degrees; none if it is empty.
    cell_volume: None for scattered poses, and where an angle was held fixed.
    solid: False where an angle was held fixed, so that there is no 3-D volume.
    """

    count: int
    ranges: tuple[Range, ...]
    cell_volume: float | None
    solid: bool


@dataclass(frozen=True)
class AlphaShape:
    volume: float
    radius: float


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 100:
        raise CondyleError(f"the threshold must be a score from 0 to 100, not {threshold:g}")


def is_solid(result: Result) -> bool:
    """Whether all three angles were free."""
    if result.grid:
        return min(result.grid.shape) > 1
    return all(np.ptp(result.settings.get(name, (0, 1))) > 0 for name in ANGLES)


def region_of(result: Result, chosen: Flags) -> Region:
    rotations, cell, grid = result.rotations[chosen], result.cell[chosen], result.grid
    solid = is_solid(result)
    volume = cell_volume(rotations, cell, grid) if solid and grid else None
    return Region(len(cell), ranges_of(rotations, _gap(cell)) if len(cell) else (), volume, solid)


def ranges_of(rotations: Floats, gap: float) -> tuple[Range, ...]:
    fe, abad, lar = rotations.T
    return arc(fe, gap), Range(float(abad.min()), float(abad.max())), arc(lar, gap)


def arc(degrees: Floats, gap: float = 0) -> Range:
    """The shortest arc that holds the angles. It is closed if they leave no gap wider than `gap`."""
    values = np.unique(wrapped(np.unique(degrees)).round(9))
    gaps = np.diff(values, prepend=values[-1] - 360).round(6)
    widest = int(gaps.argmax())
    if len(values) > 2 and gaps[widest] <= gap + 1e-6:
        return Range(float(values[0]), float(values[0]) + 360, closed=True)
    return Range(float(values[widest]) + 0.0, float(values[widest - 1]) + 360 * (widest > 0))


def cell_volume(rotations: Floats, cell: Floats, grid: Grid) -> float:
    """The integral of |cos(abad)| over the cubes."""

    def integral(degrees: Floats) -> Floats:
        half_turns = np.round(degrees / 180)
        return np.degrees(2 * half_turns + np.sin(np.radians(degrees - 180 * half_turns)))

    fe, abad, lar = rotations.T
    section = _widths(fe, cell, grid.axes[0]) * _widths(lar, cell, grid.axes[2])
    low, high = _heights(abad, cell, grid.axes[1])
    return float((section * (integral(high) - integral(low))).sum())


def _heights(abad: Floats, cell: Floats, axis: Axis) -> tuple[Floats, Floats]:
    """Where cubes begin and end. From pole to pole, the part past -90 counts only for what is left bare at 90."""
    low, high = abad - cell / 2, abad + cell / 2
    if axis.low != -90 or axis.span < 180:
        return low, high
    bare = np.maximum(180 - (np.ceil(axis.span / cell - 1e-9) - 0.5) * cell, 0)
    return np.maximum(low, -90 - bare), np.minimum(high, 90)


def _widths(degrees: Floats, cell: Floats, axis: Axis) -> Floats:
    """Of cubes along fe or lar. A step that does not divide 360 leaves those at the seam less than a whole one."""
    if axis.count * axis.step <= 360 + 1e-6:
        return cell
    fine = axis.step / axis.ratio
    # A cube is as wide as the lattice points that refinement would split it into, so mixed sizes add up too.
    narrow = np.minimum(fine, 360 - fine * np.arange(len(axis.cells)))
    points = np.round((degrees - axis.low + 1e-6) % 360 / fine).astype(int)
    return np.where(cell > 1.5 * fine, np.bincount(axis.cells, narrow)[axis.cells[points]], narrow[points])


def alpha_shape(result: Result, chosen: Flags, radius: float | None = None) -> AlphaShape | None:
    """The alpha shape through the chosen poses, after cosine correction; None if they fill no 3-D volume."""
    if radius is not None and not radius > 0:
        raise CondyleError(f"the alpha radius must be above 0°, not {radius:g}")
    grid, cell = result.grid, result.cell[chosen]
    if len(cell) < 4 or not is_solid(result):
        return None
    rotations = result.rotations[chosen]
    seam = 0.0 if grid else _SEAM * _scatter(rotations)
    points = _corrected(rotations, _gap(cell), seam)
    spacing = float(cell.max()) if grid else 0.0
    if len(points) > _MOST_POINTS:
        points, spacing = _thinned(points, spacing)
    if radius is None:
        radius = ALPHA_CELLS * spacing if grid else max(ALPHA_CELLS * spacing, _ALPHA_SCATTER * _scatter(points))
    volume = _alpha_volume(points, radius)
    return AlphaShape(volume, radius) if volume else None


def _gap(cell: Floats) -> float:
    return float(np.nan_to_num(cell, nan=SCATTERED_GAP).max(initial=0))


def _corrected(rotations: Floats, gap: float, seam: float) -> Floats:
    """In one piece across ±180, with fe measured from the region's middle, which changes no volume.

    A region that goes all the way round is cut open, and the poses within `seam` of the cut close both its ends.
    """
    points = rotations.astype(float)
    for axis in (0, 2):
        span = arc(points[:, axis], gap)
        points[:, axis] = (points[:, axis] - span.low + 1e-6) % 360 - 1e-6
        if span.closed:
            lid = points[np.abs(wrapped(points[:, axis])) < seam + 1e-6] * (np.arange(3) != axis)
            points = np.r_[points, lid[: len(lid) * (seam > 0)], lid + 360 * np.eye(3)[axis]]
        points[:, axis] -= (span.high - span.low) / 2
    points[:, 0] *= np.cos(np.radians(points[:, 1]))
    return points


def _scatter(points: Floats) -> float:
    """A spacing that leaves few holes among scattered poses: most have their eighth neighbour within it."""
    from scipy.spatial import KDTree

    points = np.unique(points, axis=0)
    distances, _ = KDTree(points).query(points[:: len(points) // 5000 + 1], k=[min(9, len(points))])
    return float(np.percentile(distances, 90))


def _thinned(points: Floats, spacing: float) -> tuple[Floats, float]:
    """One pose from each small cube, and from the cubes at the surface also their outermost poses."""
    from scipy.ndimage import binary_erosion

    low, size = points.min(axis=0), max(spacing, float(np.ptp(points, axis=0).max()) / 200, 1e-6)
    while True:
        indices = ((points - low) / size).astype(np.int32)
        filled = np.zeros(indices.max(axis=0) + 1, dtype=bool)
        keys = np.ravel_multi_index(tuple(indices.T), filled.shape)
        filled.flat[keys] = True
        if filled.sum() <= _THINNED_POINTS:
            break
        size *= max(1.1, (filled.sum() / _THINNED_POINTS) ** (1 / 3))
    outer = np.flatnonzero(~binary_erosion(filled, np.ones((3, 3, 3))).flat[keys])
    kept = []
    for number, corner in enumerate(np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1):
        rows = outer if number else np.arange(len(points))
        reach, furthest = points[rows] @ (corner * (1, 1.01, 1.02)), np.full(filled.size, -np.inf)
        np.maximum.at(furthest, keys[rows], reach)
        kept.append(rows[reach == furthest[keys[rows]]])
    return points[np.unique(np.concatenate(kept))], size


def _alpha_volume(points: Floats, radius: float) -> float:
    """The volume of the Delaunay tetrahedra whose spheres are no larger than `radius`."""
    from scipy.spatial import Delaunay, QhullError

    if np.linalg.matrix_rank(points - points[0], tol=1e-6) < 3:
        return 0.0
    # A grid's corners share spheres, which makes Qhull slow and its tetrahedra overlap. A fixed nudge parts them.
    nudged = points + np.random.default_rng(0).normal(0, 1e-7 * np.ptp(points), points.shape)
    try:
        corners = Delaunay(nudged).simplices
    except QhullError:
        return 0.0
    total = 0.0
    for block in np.array_split(corners, len(corners) // 200_000 + 1):
        a, b, c = (nudged[block[:, corner]] - nudged[block[:, 0]] for corner in (1, 2, 3))
        six = np.abs((a * np.cross(b, c)).sum(axis=1))
        centre = sum((u * u).sum(axis=1)[:, None] * np.cross(v, w) for u, v, w in ((a, b, c), (b, c, a), (c, a, b)))
        total += six[np.linalg.norm(centre, axis=1) / 2 <= radius * six].sum() / 6
    return float(total)
