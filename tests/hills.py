"""An engine whose raw is a known function of the rotation, so that sweeps can be checked against mathematics."""

from dataclasses import dataclass

import numpy as np

from condyle._explore.grid import Grid
from condyle._explore.sweep.plan import Plan
from condyle._jobs.sweeping import Sweep
from condyle._joints.score import Scores


class Stop(Exception):
    pass


@dataclass
class Hill:
    """Raw is 4 at the peak and falls by 1% of that for each `width` degrees. Nothing beyond `reach` is viable.

    It is its own pool, which stops once it has swept `stop_after` rotations.
    """

    peak: tuple = (0, 0, 0)
    width: float = 1.0
    reach: float = 60.0
    translation: tuple = (12.555, 0, 0)
    stop_after: float = np.inf
    swept: int = 0
    name = "compiled"
    size = 1

    def distance(self, rotations):
        return np.linalg.norm((np.asarray(rotations) - self.peak + 180) % 360 - 180, axis=1)

    def best(self, rotations):
        self.swept += len(rotations)
        distance = self.distance(rotations)
        viable = distance <= self.reach
        raw = np.where(viable, 4 * np.maximum(1 - distance / self.width / 100, 0), np.nan)
        translations = np.where(viable[:, None], self.translation, np.nan)
        return Scores(np.c_[rotations, translations], viable, np.tile(raw / 5, (5, 1)).T, raw, raw, self.name)

    def run(self, joint, engine, tasks):
        for task in tasks:
            if self.swept >= self.stop_after:
                raise Stop
            yield task, task(self)

    def sweep(self, joint, output=None, *, refine=None, threshold=85, overwrite=False, engine="compiled", **grid):
        plan = Plan(Grid(**grid), refine, threshold)
        return Sweep(joint, plan, engine, output, overwrite).run(self)


def assert_same(first, second):
    for name in ("configurations", "viable", "subscores", "raw", "gap", "cell", "score"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
