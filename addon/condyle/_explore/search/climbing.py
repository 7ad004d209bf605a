"""Climbs to the largest merit by differential evolution, which needs no gradient: the score is full of small steps."""

import numpy as np
from numpy.random import Generator

from ..._arrays import Floats, dot
from .space import Space

_PARTY = 24
# Parties set out at least this many degrees apart, as a joint may have several peaks.
_APART = 25.0
_CANDIDATES = 4000
# In degrees. A party that has drawn this close together has arrived.
_ARRIVED = 1e-3


class Climb:
    """Up to `parties` groups, each from one of the best of (n, free) points and its best neighbours."""

    def __init__(self, space: Space, random: Generator, points: Floats, merits: Floats, parties: int) -> None:
        self._space, self._random = space, random
        order = np.argsort(-merits, kind="stable")[:_CANDIDATES]
        points, merits = points[order], merits[order]
        self._parties: list[tuple[Floats, Floats]] = []
        left = np.ones(len(points), dtype=bool)
        while left.any() and len(self._parties) < parties:
            offsets = space.offsets(points, points[left.argmax()])
            distances = np.sqrt(dot(offsets, offsets))
            rows = np.argsort(np.maximum(distances, _APART), kind="stable")[:_PARTY]
            self._parties.append((points[rows], merits[rows]))
            left &= distances > _APART

    def __len__(self) -> int:
        """The parties that are still climbing."""
        return len(self._parties)

    def propose(self) -> Floats:
        return np.concatenate([self._trials(points, merits) for points, merits in self._parties])

    def learn(self, trials: Floats, merits: Floats) -> None:
        """Takes what `propose` gave, with -inf for a trial that is ruled out."""
        parties = []
        for number, (points, own) in enumerate(self._parties):
            part = slice(number * _PARTY, (number + 1) * _PARTY)
            points, own = np.r_[points, trials[part]], np.r_[own, merits[part]]
            kept = np.argsort(-own, kind="stable")[: min(_PARTY, int(np.isfinite(own).sum()))]
            if len(kept) < _PARTY or np.abs(self._space.offsets(points[kept], points[kept[0]])).max() > _ARRIVED:
                parties.append((points[kept], own[kept]))
        self._parties = parties

    def narrow(self, parties: int) -> None:
        """Only the highest parties go on."""
        self._parties = sorted(self._parties, key=lambda party: -party[1].max())[:parties]

    def _trials(self, points: Floats, merits: Floats) -> Floats:
        random, space = self._random, self._space
        offsets = space.offsets(points, points[0])
        ranked = offsets[np.argsort(-merits, kind="stable")]
        base = ranked[(len(points) * random.random(_PARTY) ** 2).astype(int)]
        leader = ranked[random.integers(len(points) // 6 + 1, size=_PARTY)]
        first, second = offsets[random.integers(len(points), size=(2, _PARTY))]
        factor = random.uniform(0.3, 1.0, (_PARTY, 1))
        spread = offsets.std(axis=0) if len(points) > len(space.spans) else space.spans / 10
        noise = spread * 10 ** random.uniform(-2, 0, (_PARTY, 1)) * random.standard_normal(base.shape)
        return space.clipped(points[0] + base + factor * (leader - base + first - second) + noise)
