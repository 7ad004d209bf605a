"""Climbs to the largest merit by differential evolution, which needs no gradient: the score is full of small steps."""

import numpy as np
from numpy.random import Generator

from ..._arrays import Floats, dot
from .space import Space

_GROUP = 24
# Groups set out at least this many degrees apart, as a joint may have several peaks.
_APART = 25.0
_CANDIDATES = 4000
# In degrees. A group that has drawn this close together has arrived.
_ARRIVED = 1e-3


class Climb:
    """A climb in up to `groups` groups, each starting from one of the best (n, free) points and its neighbours."""

    def __init__(self, space: Space, random: Generator, points: Floats, merits: Floats, groups: int) -> None:
        self._space, self._random = space, random
        order = np.argsort(-merits, kind="stable")[:_CANDIDATES]
        points, merits = points[order], merits[order]
        self._groups: list[tuple[Floats, Floats]] = []
        left = np.ones(len(points), dtype=bool)
        while left.any() and len(self._groups) < groups:
            offsets = space.offsets(points, points[left.argmax()])
            distances = np.sqrt(dot(offsets, offsets))
            rows = np.argsort(np.maximum(distances, _APART), kind="stable")[:_GROUP]
            self._groups.append((points[rows], merits[rows]))
            left &= distances > _APART

    def __len__(self) -> int:
        """The number of groups that are still climbing."""
        return len(self._groups)

    def propose(self) -> Floats:
        return np.concatenate([self._trials(points, merits) for points, merits in self._groups])

    def learn(self, trials: Floats, merits: Floats) -> None:
        """Takes what `propose` gave, with -inf for a trial that is ruled out."""
        groups = []
        for number, (points, own) in enumerate(self._groups):
            part = slice(number * _GROUP, (number + 1) * _GROUP)
            points, own = np.r_[points, trials[part]], np.r_[own, merits[part]]
            kept = np.argsort(-own, kind="stable")[: min(_GROUP, int(np.isfinite(own).sum()))]
            if len(kept) < _GROUP or np.abs(self._space.offsets(points[kept], points[kept[0]])).max() > _ARRIVED:
                groups.append((points[kept], own[kept]))
        self._groups = groups

    def narrow(self, groups: int) -> None:
        """Only the highest groups go on."""
        self._groups = sorted(self._groups, key=lambda group: -group[1].max())[:groups]

    def _trials(self, points: Floats, merits: Floats) -> Floats:
        random, space = self._random, self._space
        offsets = space.offsets(points, points[0])
        ranked = offsets[np.argsort(-merits, kind="stable")]
        base = ranked[(len(points) * random.random(_GROUP) ** 2).astype(int)]
        leader = ranked[random.integers(len(points) // 6 + 1, size=_GROUP)]
        first, second = offsets[random.integers(len(points), size=(2, _GROUP))]
        factor = random.uniform(0.3, 1.0, (_GROUP, 1))
        spread = offsets.std(axis=0) if len(points) > len(space.spans) else space.spans / 10
        noise = spread * 10 ** random.uniform(-2, 0, (_GROUP, 1)) * random.standard_normal(base.shape)
        return space.clipped(points[0] + base + factor * (leader - base + first - second) + noise)
