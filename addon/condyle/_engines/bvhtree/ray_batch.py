"""A batch of rays: one patch's at one rotation, with what is known of them at each candidate translation."""

import numpy as np

from ..._arrays import Floats, Ints
from ..bounds import extremes
from ..ray_table import BOUND_SCALE, RayTable, look_up
from .rays import Target


class RayBatch:
    """`origins` and `directions` are (rays, 3), and `shifts` is (candidates, 3), all in the target's axes."""

    def __init__(self, target: Target, table: RayTable, origins: Floats, directions: Floats, shifts: Floats) -> None:
        self._target, self._origins, self._directions, self._shifts = target, origins, directions, shifts
        self._bounds = look_up(table, origins, directions, shifts)
        self._hits = np.full((2, *self._bounds.shape), np.nan)
        self._sure, self._possible = np.zeros(len(shifts)), np.count_nonzero(self._bounds, axis=1).astype(float)
        self._total, self._top = self._bounds.sum(axis=1) / BOUND_SCALE, self._bounds.max(axis=1) / BOUND_SCALE

    def pending(self, candidates: Ints) -> int:
        return int((self._possible - self._sure)[candidates].sum())

    def cast(self, candidates: Ints, rays: slice) -> None:
        """Casts some of the rays at some of the candidates, but for the certain misses."""
        row, column = np.nonzero(self._bounds[candidates, rays])
        if not len(row):
            return
        candidate, ray = candidates[row], np.arange(len(self._origins))[rays][column]
        lengths, angles = self._target.cast(self._origins[ray] + self._shifts[candidate], self._directions[ray])
        self._hits[:, candidate, ray], hit, count = (lengths, angles), lengths >= 0, len(self._shifts)
        fits = np.where(hit, 1 - angles / (np.pi / 2), 0)
        self._sure += np.bincount(candidate, hit, count)
        self._possible -= np.bincount(candidate, ~hit, count)
        self._total += np.bincount(candidate, fits - self._bounds[candidate, ray] / BOUND_SCALE, count)

    def extremes(self, candidates: Ints | slice) -> tuple[Floats, ...]:
        total = np.maximum(self._total[candidates], 0)
        return extremes(
            self._sure[candidates], self._possible[candidates], total, self._top[candidates], len(self._origins)
        )

    def hits(self, candidate: int) -> tuple[Floats, Floats]:
        return self._hits[0, candidate], self._hits[1, candidate]
