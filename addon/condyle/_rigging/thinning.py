"""The survey's engine. It has a module of its own so that Numba is loaded only when a survey starts."""

import copy

import numpy as np

from .._engines.compiled import CompiledEngine
from .._joints.joint import Joint
from .pivots import spread_evenly


class ThinnedEngine(CompiledEngine):
    """The compiled engine, which can also give a copy of itself that casts few rays."""

    def thinned(self, rays: int) -> "ThinnedEngine":
        """The copy shares the bones' trees and voxels, which take most of the time to build."""
        few = copy.copy(self)
        chosen = [spread_evenly(side.origins, rays) for side in self._sides]
        few._sides = [
            side._replace(origins=side.origins[rows], directions=side.directions[rows])
            for side, rows in zip(self._sides, chosen, strict=True)
        ]
        few._ray_counts = np.array([len(rows) for rows in chosen], dtype=float)
        return few

    def for_prism_of(self, joint: Joint) -> "ThinnedEngine":
        """An engine for a joint that differs from this one's only in a prism of about the same reach."""
        if len(joint.prism.translations) != len(self._translations) or self._sides[0].table.congruence_bounds.size:
            return ThinnedEngine(joint)
        other = copy.copy(self)
        other.joint, other._translations = joint, np.array(joint.prism.translations)
        return other
