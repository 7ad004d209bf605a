"""What every engine offers."""

from dataclasses import dataclass
from typing import Protocol

from .._arrays import Flags, Floats, Ints
from .._joints.joint import Joint
from .._joints.score import Scores


@dataclass(frozen=True, eq=False)
class Rays:
    """Every ray of one configuration, in the fixed frame. `lengths` is NaN for a miss; `patch` is 0 for medial."""

    origins: Floats
    directions: Floats
    lengths: Floats
    patch: Ints


@dataclass(frozen=True, eq=False)
class Inspection:
    """One configuration for display. `crossing` is (k, 3, 3): both bones' crossing triangles, in the fixed frame."""

    scores: Scores
    rays: Rays
    crossing: Floats


class Engine(Protocol):
    """Scores one joint. A row's result never depends on the other rows or on earlier calls. Not for threads."""

    name: str
    joint: Joint

    def viable(self, configurations: Floats) -> Flags:
        """Whether each of (n, 6) configurations is viable."""

    def score(self, configurations: Floats, *, ignore_collision: bool = False) -> Scores:
        """Scores of (n, 6) configurations. With `ignore_collision`, those that are not viable get scores too."""

    def rays(self, configuration: Floats) -> Rays:
        """Every ray of one configuration, viable or not, always in the same order."""

    def best(self, rotations: Floats, *, prune: bool | None = None) -> Scores:
        """The best viable translation of the prism at each of (n, 3) rotations.

        Pruning changes the time taken and nothing else. By default it starts once it repays its tables.
        """
