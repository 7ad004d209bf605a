"""The largest raw of the 1° lattice, found by climbing and with no map. See docs/method.md.

Rotations are whole numbers of degrees. Climbers start from the best of a coarse grid and go up the 5° lattice, which
is then flooded downward from the top. Its most promising cells are searched at 1°.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from ..._arrays import Floats, Ints
from ..._engines.protocol import GuidedEngine
from ..._joints.score import Scores
from .guided import SIDE, best_in_block, offsets_of

Rotation = tuple[int, ...]

# Coarser grids come first. A finer one is tried only if no ray hits in any viable pose.
_SCOUTING_STEPS = (20, 10, 5)
_CLIMBERS = 10
# The most rotations of the flood, and the most cells that are searched at 1°.
_FLOODED, _CELLS = 500, 110
# In raw: a rotation of the 5° lattice further than this below the best is not worth following.
_WORTH = 0.2
_EXACT = 40
_SIDES = np.r_[np.eye(3, dtype=int), -np.eye(3, dtype=int)]
_OFFSETS = offsets_of((True, True, True))


def peak_of(engine: GuidedEngine) -> Scores:
    """One row, exactly scored. It is not viable if no pose of the 5° grid is."""
    lattice = _Lattice(engine)
    for step in _SCOUTING_STEPS:
        around, across = range(-180, 180, step), range(-80, 90, step)
        # A hinge's band may be too thin for the coarse grid, but lies near the plane of flexion.
        lattice.score([*product(around, across, around), *product(range(-180, 180, 10), (-5, 0, 5), [0])])
        if max(lattice.raw.values()) > 0:
            lattice.climb()
            lattice.flood()
            lattice.score(_best_of_cells(engine, lattice.raw))
            break
    return engine.best(np.array(lattice.ranked()[:1], dtype=float), prune=True)


class _Lattice:
    """The exact best raw of each rotation that has been tried, and -1 where none is viable."""

    def __init__(self, engine: GuidedEngine) -> None:
        self._engine = engine
        self.raw: dict[Rotation, float] = {}

    def score(self, rotations: Iterable[Rotation]) -> None:
        fresh = [each for each in dict.fromkeys(rotations) if each not in self.raw]
        found = self._engine.best(np.array(fresh, dtype=float), prune=True).raw
        self.raw |= zip(fresh, np.nan_to_num(found, nan=-1).tolist(), strict=True)

    def ranked(self) -> list[Rotation]:
        return sorted(self.raw, key=lambda rotation: -self.raw[rotation])

    def climb(self) -> None:
        """From the best rotations that have no better one near them, so that every high peak gets a climber."""
        ranked = np.array(self.ranked()[: 30 * _CLIMBERS])
        apart = np.abs((ranked[:, None] - ranked + 180) % 360 - 180).max(axis=2)
        peaks = ranked[~np.tril(apart <= _SCOUTING_STEPS[0], -1).any(axis=1)]
        for here in map(tuple, peaks[:_CLIMBERS].tolist()):
            for step in (2 * SIDE, SIDE):
                while True:
                    self.score(near := _beside(here, step))
                    if self.raw[there := max(near, key=self.raw.__getitem__)] <= self.raw[here]:
                        break
                    here = there

    def flood(self) -> None:
        done: set[Rotation] = set()
        most = len(self.raw) + _FLOODED
        while len(self.raw) < most:
            ranked = self.ranked()
            highest = [each for each in ranked if each not in done][:8]
            if not highest or self.raw[highest[0]] < self.raw[ranked[0]] - _WORTH:
                return
            done.update(highest)
            self.score(each for rotation in highest for each in _beside(rotation, SIDE))


def _best_of_cells(engine: GuidedEngine, centres: dict[Rotation, float]) -> list[Rotation]:
    """The best rotations of the cells that promise most, by their own centres or by what lies next to them."""
    top = max(centres.values())
    waiting = {cell: raw for cell, raw in centres.items() if raw > top - _WORTH}
    beside: dict[Rotation, float] = {}
    found: dict[Rotation, Floats] = {}
    rises = [0.0]
    while len(found) < _CELLS and (waiting or beside):
        rise = float(np.mean(rises))
        hope = {cell: max(waiting.get(cell, -1) + rise, beside.get(cell, -1)) for cell in (*waiting, *beside)}
        if hope[cell := max(hope, key=hope.__getitem__)] < top - _WORTH / 2:
            break
        raw = np.nan_to_num(best_in_block(engine, (cell + _OFFSETS).astype(float), _OFFSETS).raw, nan=-1)
        found[cell], top = raw, max(top, raw.max())
        rises += [raw.max() - waiting.pop(cell)] if cell in waiting else []
        beside.pop(cell, None)
        for side in _SIDES:
            if (other := _on_lattice(cell + SIDE * side)) and other not in found:
                beside[other] = max(beside.get(other, -1), raw[_OFFSETS @ side == SIDE // 2].max())
    rotations = np.concatenate([cell + _OFFSETS for cell in found])
    best = rotations[np.argsort(-np.concatenate([*found.values()]), kind="stable")[:_EXACT]]
    return [each for rotation in best if (each := _on_lattice(rotation))]


def _beside(rotation: Rotation, step: int) -> list[Rotation]:
    return [each for side in _SIDES if (each := _on_lattice(rotation + step * side))]


def _on_lattice(rotation: Ints) -> Rotation | None:
    """As a sweep has it, or None where abad is beyond a sweep's range."""
    fe, abad, lar = rotation.tolist()
    return ((fe + 180) % 360 - 180, abad, (lar + 180) % 360 - 180) if -90 <= abad < 90 else None
