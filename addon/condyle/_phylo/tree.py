"""A rooted tree as flat arrays, so that no depth of nesting can overflow the stack."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Floats, Ints, frozen
from .._errors import CondyleError
from .._limits import MAX_TIPS
from .taxa import listed

# Tips nearer than this share of the tree's depth cannot be told apart in double precision.
SAME_POINT = 1e-10


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in Newick order, each before its children; the root is node 0 and its parent is -1.

    `lengths` is that of the branch above each node, NaN where none was given. `labels` is "" for a node without one.
    """

    parents: Ints
    lengths: Floats
    labels: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "parents", frozen(self.parents, np.int64))
        object.__setattr__(self, "lengths", frozen(self.lengths))

    @cached_property
    def tips(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.parents)), self.parents)

    @property
    def names(self) -> list[str]:
        return [self.labels[tip] for tip in self.tips]

    def from_root(self, steps: Floats) -> Floats:
        """For each node, the sum of `steps` over the branches between it and the root."""
        total = np.zeros(len(steps))
        for node in range(1, len(total)):
            total[node] = total[self.parents[node]] + steps[node]
        return total

    def covariance(self) -> Floats:
        """(tips, tips): the length of path from the root that each two share. A singular one is refused."""
        if len(self.tips) > MAX_TIPS:
            raise CondyleError(f"the tree has {len(self.tips):,} tips, and the limit is {MAX_TIPS:,}")
        self._check_lengths()
        depth, below = self.from_root(self.lengths), self._count_below(self.tips)
        first = np.searchsorted(self.tips, np.arange(len(depth)))
        shared = np.diag(depth[self.tips])
        for node in range(1, len(depth)):
            parent = self.parents[node]
            own, earlier = slice(first[node], first[node] + below[node]), slice(first[parent], first[node])
            shared[own, earlier] = shared[earlier, own] = depth[parent]
        _check_regular(shared, self.names)
        return shared

    def keeping(self, names: Collection[str]) -> "Tree":
        """Only the named tips, rooted at their last common ancestor, with unbranched nodes merged away."""
        wanted = set(names)
        kept = np.array([tip for tip in self.tips if self.labels[tip] in wanted], dtype=int)
        if len(kept) == len(self.tips):
            return self
        used = self._count_below(kept) > 0
        branches = np.bincount(self.parents[1:], used[1:], len(used))
        parents: list[int] = []
        lengths, labels = [], []
        anchor = {-1: (-1, 0.0)}
        for node in np.flatnonzero(used).tolist():
            parent, length = anchor[int(self.parents[node])]
            length += self.lengths[node]
            if branches[node] == 1:
                anchor[node] = parent, length
                continue
            anchor[node] = len(parents), 0.0
            parents.append(parent)
            lengths.append(length if parent >= 0 else np.nan)
            labels.append(self.labels[node])
        return Tree(np.array(parents), np.array(lengths), tuple(labels))

    def _count_below(self, tips: Ints) -> Ints:
        count = np.zeros(len(self.parents), dtype=np.int64)
        count[tips] = 1
        for node in range(len(count) - 1, 0, -1):
            count[self.parents[node]] += count[node]
        return count

    def _check_lengths(self) -> None:
        lengths = self.lengths[1:]
        if np.isnan(lengths).all():
            raise CondyleError("the tree has no branch lengths; give the taxa's ages (FAD) to date it")
        for bad, fault in ((~np.isfinite(lengths), "no length"), (lengths < 0, "a negative length")):
            if bad.any():
                node = int(bad.argmax()) + 1
                tip = self.tips[np.searchsorted(self.tips, node)]
                end = self.labels[tip] if tip == node else f"a clade that starts with {self.labels[tip]}"
                raise CondyleError(f"the tree's branch to {end} has {fault}")


def _check_regular(shared: Floats, names: list[str]) -> None:
    """Brownian motion is degenerate only where a tip sits on the root or on another tip."""
    depth = shared.diagonal()
    tolerance = SAME_POINT * depth.max()
    if (depth <= tolerance).any():
        on_root = listed([names[tip] for tip in np.flatnonzero(depth <= tolerance)])
        raise CondyleError(f"the tree is singular: the path from the root to {on_root} has zero length")
    for tip in range(1, len(depth)):
        apart = depth[tip] + depth[:tip] - 2 * shared[tip, :tip]
        if apart.min() <= tolerance:
            raise CondyleError(
                f"the tree is singular: {names[apart.argmin()]} and {names[tip]} are joined by branches of zero "
                "length; lengthen these, or date the tree from the taxa's ages"
            )
