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
    """One configuration for display. `crossing` is (k, 3, 3): both bones' crossing triangles, in the fixed frame.

    paths: the (nodes, 3) of each ligament, in the fixed frame.
    """

    scores: Scores
    rays: Rays
    crossing: Floats
    verdicts: "Verdicts"
    paths: tuple[Floats, ...]


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Why each of n configurations is viable or not. The columns are the joint's `limits`.

    collides: (n,) whether the bones do. broken: (n, limits).
    lengths: (n, limits) of each ligament, of the shortest ray and of the mean one; NaN if no ray hits.
    """

    collides: Flags
    broken: Flags
    lengths: Floats


class Engine(Protocol):
    """Scores one joint. A row's result never depends on the other rows or on earlier calls. Not for threads."""

    name: str
    joint: Joint

    def viable(self, configurations: Floats) -> Flags:
        """Whether each of (n, 6) configurations is viable: the bones are clear, and no limit is broken."""

    def verdicts(self, configurations: Floats) -> Verdicts:
        """Tests the bones and every limit at each of (n, 6) configurations."""

    def removers(self, rotations: Floats) -> Flags:
        """(n, 1 + limits): whether the bones, and each limit, are why each of (n, 3) rotations has no viable pose.

        Ask only of rotations that have none. If the bones leave a translation, every ligament counts that would leave
        none even without the others. If the ligaments together leave one, the least gap counts if it then leaves
        none, and otherwise the largest. So nothing counts where only the ligaments together leave none.
        """

    def score(self, configurations: Floats, *, ignore_collision: bool = False) -> Scores:
        """Scores of (n, 6) configurations. With `ignore_collision`, those that are not viable get scores too."""

    def rays(self, configuration: Floats) -> Rays:
        """Every ray of one configuration, viable or not, always in the same order."""

    def best(self, rotations: Floats, *, prune: bool | None = None) -> Scores:
        """The best viable translation of the prism at each of (n, 3) rotations.

        Pruning changes the time taken and nothing else. By default it starts once it repays its tables.
        """


class GuidedEngine(Engine, Protocol):
    """What the guided search needs besides. Shares are hit sums over the number of the patch's rays."""

    def rough_shares(self, configurations: Floats) -> Floats:
        """The (n, patches, 5) shares of (n, 6) configurations by a few rays, whether or not they are viable."""

    def best_below(self, rotations: Floats, ceilings: Floats, *, with_shares: bool) -> tuple[Scores, Floats]:
        """As `best`, but no translation is tried whose (n, translations) ceiling is -inf or below the best raw.

        It can also give the (n, translations, patches, 5) shares of those whose rays were all cast; NaN for the rest.
        """
