"""A quick look at where a joint scores well, for sizing a prism and for the review. It gives no published number."""

import copy
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .._arrays import Flags, Floats
from .._errors import CondyleError
from .._joints.joint import Joint
from .._joints.pose import wrapped
from .._joints.prism import Prism
from .pivots import pivots_of

_RAYS = 128
# In radii. The score hardly sees a gap, so the survey takes a joint whose mean ray is longer to have fallen apart.
WIDEST_GAP = 0.75
# In radii: the gaps at which a rotation is first tried, and the spread of each round of trials that follows.
_GAPS = (0.15, 0.35, 0.6)
_SPREADS, _TRIALS = (0.2, 0.16, 0.12, 0.09, 0.07, 0.05), 12
# The rotations that are tried all over pose space, and the best of them, which are followed up.
_SCOUTED, _LEADS = 1500, 24
# The same for each round in the box round the good rotations, which grows as more are found.
_ROUNDS, _BOXED, _KEPT = 3, 500, 85
# As shares of the best raw: a good rotation, and one whose first tries say that it may reach 95.
_GOOD, _PROMISING = 0.92, 0.87
_PADDING = np.array([15.0, 6.0, 12.0])
# In raw a radius of gap: enough to settle ties, as between flat surfaces, for the nearer pose.
_NEARER = 0.005


@dataclass(frozen=True, eq=False)
class Sample:
    """(n, 6) configurations and their (n,) raws by few rays, which are 0 where none that was tried is viable."""

    configurations: Floats
    raw: Floats

    def at_least(self, share: float) -> Flags:
        return (self.raw > 0) & (self.raw >= share * self.raw.max())

    def ranked(self) -> Floats:
        return self.configurations[np.argsort(-self.raw, kind="stable")]


class Survey:
    """Searches one joint, always by the same steps. `exact` is its engine with every ray.

    It judges how the bones fit, so it leaves out the joint's soft tissue.
    """

    def __init__(self, joint: Joint) -> None:
        try:
            from .thinning import ThinnedEngine
        except ImportError as error:
            raise CondyleError(f"rigging and reviewing need Numba ({error})") from error
        joint = joint.bare()
        self.exact, self.pivots = ThinnedEngine(joint), pivots_of(joint)
        self._engine = self.exact.thinned(_RAYS)
        # A mirrored joint is searched by mirrored steps.
        self._mirror = 1 if joint.side == "right" else -1
        self._free: Sample | None = None

    def for_prism_of(self, joint: Joint) -> "Survey":
        """The survey of the same joint with another prism, without the work that no prism changes."""
        other = copy.copy(self)
        other.exact = self.exact.for_prism_of(joint.bare())
        return other

    def free(self) -> Sample:
        """Rotations spread evenly over the region that scores well, each at its best translation, prism or no prism."""
        self._free = self._free or self._explored()
        return self._free

    def _explored(self) -> Sample:
        # Half of them lie near the plane of flexion, where a hinge's band is too thin to be met by chance.
        rotations = (2 * _evenly(_SCOUTED) - 1) * np.tile([[180, 90, 180], [180, 15, 35]], (_SCOUTED // 2, 1))
        scouts = self._best_of(np.array([self._seated(rotations, gap) for gap in _GAPS]))
        found = self.improved(scouts.ranked()[:_LEADS])
        for sequence in np.split(_evenly(_ROUNDS * _BOXED), _ROUNDS) if found.raw.any() else ():
            good = np.r_[found.configurations[found.at_least(_GOOD)], scouts.configurations[scouts.at_least(_GOOD)]]
            tries = self._around(good, sequence)
            promising = tries.raw >= min(_PROMISING * found.raw.max(), np.sort(tries.raw)[-_KEPT:][0])
            more = self.improved(tries.configurations[promising][:_KEPT])
            found = Sample(np.r_[found.configurations, more.configurations], np.r_[found.raw, more.raw])
        return found

    def improved(self, configurations: Floats, prism: Prism | None = None, turn: float = 0.0) -> Sample:
        """The best found near each configuration, inside the prism if one is given.

        `turn` is how far rotations move, in degrees, for each radius that translations do.
        """
        random, rows = np.random.default_rng(0), np.arange(len(configurations))
        steps = np.repeat([turn, self._mirror * self.pivots.radius], 3)
        for spread in _SPREADS:
            moves = spread * steps * random.standard_normal((len(rows), _TRIALS, 6))
            moves[:, 0] = 0
            trials = configurations[:, None] + moves
            if prism is not None:
                trials[..., 3:] = np.clip(trials[..., 3:], *prism.bounds)
            raw = self._raw(trials.reshape(-1, 6), held=prism is not None).reshape(len(rows), _TRIALS)
            configurations = trials[rows, raw.argmax(axis=1)]
        return Sample(configurations, raw.max(axis=1))

    def touching(self, configurations: Floats) -> Floats:
        """The same viable configurations with the gap closed until the bones all but touch."""
        inward = self._seated(configurations[:, :3], 0) - self._seated(configurations[:, :3], WIDEST_GAP)
        closing = np.linspace(0, 1, 46)[:, None, None] * inward
        clear = self._engine.viable((configurations + closing).reshape(-1, 6)).reshape(len(closing), -1)
        last = np.maximum(np.logical_and.accumulate(clear).sum(axis=0) - 1, 0)
        return configurations + closing[last, np.arange(len(last))]

    def _seated(self, rotations: Floats, gap: float) -> Floats:
        return self.pivots.configurations(rotations, gap * self.pivots.radius * self.pivots.facing[None])

    def _around(self, good: Floats, sequence: Floats) -> Sample:
        """Rotations all over the box round some good configurations, each tried as its nearest of them is seated."""
        apart = wrapped(good[:, :3] - good[0, :3])
        low, high = apart.min(axis=0) - _PADDING, apart.max(axis=0) + _PADDING
        places = low + np.minimum(high - low, 360) * sequence
        places = places[np.abs(good[0, 1] + places[:, 1]) <= max(90, abs(good[0, 1]))]
        rotations, near = wrapped(good[0, :3] + places), good[cKDTree(apart / _PADDING).query(places / _PADDING)[1]]
        alike = self._seated(rotations, 0) + near - self._seated(near[:, :3], 0)
        return self._best_of(np.array([alike, *(self._seated(rotations, gap) for gap in _GAPS[1:])]))

    def _best_of(self, tries: Floats) -> Sample:
        """For (k, n, 6) configurations, the best of each k."""
        raw = self._raw(tries.reshape(-1, 6), held=False).reshape(len(tries), -1)
        return Sample(tries[raw.argmax(axis=0), np.arange(raw.shape[1])], raw.max(axis=0))

    def _raw(self, configurations: Floats, *, held: bool) -> Floats:
        """Without a prism to hold the joint together, a pose that has fallen apart counts for less and less."""
        scores = self._engine.score(configurations)
        gap = np.nan_to_num(scores.gap) / self.pivots.radius
        penalty = _NEARER * gap + (0 if held else 5 * np.maximum(gap - WIDEST_GAP, 0))
        return np.maximum(np.nan_to_num(scores.raw) - penalty, 0)


def _evenly(count: int) -> Floats:
    """(count, 3) points that fill the unit cube evenly, as do the first few of them: a Kronecker sequence."""
    return (0.5 + np.outer(np.arange(count), 1.2207440846057596 ** -np.arange(1.0, 4))) % 1
