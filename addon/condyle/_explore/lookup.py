"""Where measured poses fall on a result's map."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._joints.pose import wrapped
from .result import HIGH_SCORE, Result

# A search has no cells of its own, so its poses are gathered into cubes of this edge.
SCATTERED_CELL = 5.0


@dataclass(frozen=True, eq=False)
class Located:
    """Poses on a map. raw, score: (n,) of the cell that each falls in; NaN if it is not viable or not in the result.
    inside: whether the result has that cell. present: whether the pose is known at all.
    """

    raw: Floats
    score: Floats
    high: Flags
    inside: Flags
    present: Flags
    threshold: float
    flexion_alone: bool

    @property
    def share(self) -> float | None:
        """The share of all known poses that score high, counting those outside the result too."""
        return float(self.high.sum() / self.present.sum()) if self.present.any() else None

    def __str__(self) -> str:
        count, outside = int(self.present.sum()), int((self.present & ~self.inside).sum())
        text = f"{self.high.sum():,} of {count:,} measured poses ({self.share or 0:.1%})"
        text += f" fall in cells that score {self.threshold:g} and up"
        text += ", taking the best abad and lar for each fe" * self.flexion_alone
        return text + f"; {outside:,} fall outside the result" * bool(outside)


def canonical(rotations: Floats) -> Floats:
    """The same (n, 3) rotations with |abad| ≤ 90. NaN stays."""
    rotations = np.array(rotations, dtype=float)
    abad = rotations[:, 1]
    abad[np.abs(abad) > 90] = wrapped(abad[np.abs(abad) > 90])
    over = np.abs(abad) > 90
    rotations[over] = wrapped(rotations[over] * (1, -1, 1) + 180)
    return rotations


def locate(result: Result, rotations: Floats, threshold: float = HIGH_SCORE) -> Located:
    """Finds (n, 3) rotations on the map; a missing one is NaN. Flexion alone takes the best cell at its fe."""
    present = ~np.isnan(rotations[:, 0])
    alone = bool(np.isnan(rotations[:, 1]).all())
    known = canonical(rotations[present])[:, : 1 if alone else 3]
    grid = result.grid
    lows = np.array([axis.low for axis in grid.axes] if grid else [0, -90, 0])
    step = grid.step if grid else SCATTERED_CELL
    fine, values = result.cell < step, np.where(result.viable, result.raw, -1)
    found = _best(result.rotations[~fine], values[~fine], known, lows, step)
    if grid and fine.any():
        finer = _best(result.rotations[fine], values[fine], known, lows, grid.fine_step)
        found = np.fmax(found, finer) if alone else np.where(np.isnan(finer), found, finer)
        # A refined sweep still holds the centres of its own cells, which reach a little further at its ends.
        centres = fine & (np.abs((result.rotations - lows + step / 2) % 360 % step - step / 2) < 1e-6).all(axis=1)
        found = np.where(np.isnan(found), _best(result.rotations[centres], values[centres], known, lows, step), found)
    raw = np.full(len(rotations), np.nan)
    raw[present] = found
    inside = ~np.isnan(raw)
    raw[raw < 0] = np.nan
    share = raw / (result.max_raw or np.nan)
    return Located(raw, 100 * share, share >= threshold / 100, inside, present, threshold, alone)


def _best(cells: Floats, values: Floats, poses: Floats, lows: Floats, size: float) -> Floats:
    """For each pose, the largest value among the cells in its cube; NaN if there is none."""
    wanted, back = np.unique(_keys(poses, lows, size), return_inverse=True)
    best = np.full(len(wanted), -np.inf)
    if len(wanted):
        keys = _keys(cells[:, : poses.shape[1]], lows, size)
        indices = np.minimum(np.searchsorted(wanted, keys), len(wanted) - 1)
        hit = wanted[indices] == keys
        np.maximum.at(best, indices[hit], values[hit])
    return np.where(np.isinf(best), np.nan, best)[back]


def _keys(rotations: Floats, lows: Floats, size: float) -> Ints:
    keys = np.zeros(len(rotations), dtype=np.int64)
    for angles, low in zip(rotations.T, lows, strict=False):
        keys = keys * (int(360 / size) + 2) + ((angles - low + size / 2) % 360 / size).astype(np.int64)
    return keys
