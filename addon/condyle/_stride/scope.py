"""Which faults of a cycle are to be mended, and which of its values may change for that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from .._arrays import Flags, Ints
from .audit import ARTICULATION, Audit
from .model import Foot, Goals

# A correction fades out within this share of the smoothing's frames.
_FADE = 0.75


def fade_of(goals: Goals) -> int:
    """How many frames before and after a fault may change."""
    return max(round(_FADE * goals.smoothing), 2)


@dataclass(frozen=True, eq=False)
class Scope:
    """The faults of `audit` that lie within the (frames, links) flags `wanted`, and that no lock rules out.

    With `everything`, the whole motion is to be smoothed, so every value that is not locked may change.
    """

    audit: Audit
    wanted: Flags
    everything: bool = False

    @cached_property
    def locked(self) -> Flags:
        """(frames, links, 6). A link that cannot slide has no translation of its own."""
        locked = np.broadcast_to(self.audit.goals.locked, self.audit.cycle.configurations.shape).copy()
        locked[:, [link.pivot is not None for link in self.audit.foot.links], 3:] = True
        return locked

    @cached_property
    def faults(self) -> dict[str, Flags]:
        """(frames, links) for each kind."""
        foot, own = self.audit.foot, np.asarray(~self.locked.all(axis=2))
        carried = np.stack([own[:, foot.chain(index)].any(axis=1) for index in range(len(foot.links))], axis=1)
        movable = dict.fromkeys(ARTICULATION, own) | {"half_frame": own | np.roll(own, -1, 0), "loop": own | own[0]}
        found = {kind: flags & self.wanted & movable.get(kind, carried) for kind, flags in self.audit.flags.items()}
        # A contact can only be steadied as a whole.
        for index, run in self.audit.contacts:
            found["slide"][run, index] = found["slide"][run, index].any() and self.wanted[run, index].all()
        return {kind: flags for kind, flags in found.items() if kind != "uncalibrated"}

    @cached_property
    def failing(self) -> Flags:
        """(frames, links): where a joint is to be brought into articulation."""
        return np.any([flags for kind, flags in self.faults.items() if kind in ARTICULATION], axis=0)

    @cached_property
    def troubled(self) -> Flags:
        """(frames, links): every link of each toe that has a fault on that frame."""
        faulty, toes = np.any(list(self.faults.values()), axis=0) | self.everything, _toes(self.audit.foot)
        faulty[1:] |= self.faults["half_frame"][:-1]
        return faulty @ (toes == toes[:, None])

    @cached_property
    def near(self) -> Flags:
        """(frames, links): the troubled frames, and those over which their corrections fade."""
        size = 2 * fade_of(self.audit.goals) + 1
        if not self.audit.goals.loop:
            return ndimage.maximum_filter1d(self.troubled, size, axis=0, mode="constant")
        once = np.r_[self.troubled[:1] | self.troubled[-1:], self.troubled[1:-1]]
        near = ndimage.maximum_filter1d(once, size, axis=0, mode="wrap")
        return np.r_[near, near[:1]]

    def left(self, kind: str) -> Flags:
        """(frames, links): faults of one kind that are to stay as they are."""
        return self.audit.flags[kind] & ~self.faults[kind]

    def gains(self, after: Audit) -> Flags:
        """(frames, links): each toe's stretches in which `after` has fewer faults. Articulation counts first."""
        gains, toes = np.zeros_like(self.near), _toes(self.audit.foot)
        for toe in np.unique(toes):
            stretches, _ = ndimage.label(self.near[:, toe])
            if self.audit.goals.loop:
                stretches[stretches == stretches[-1]] = stretches[0]
            for stretch in np.unique(stretches[stretches > 0]):
                cells = np.outer(stretches == stretch, toes == toe)
                gains[cells] = self._count(after, cells) < self._count(self.audit, cells)
        return gains

    def _count(self, audit: Audit, cells: Flags) -> tuple[int, int]:
        failing = np.any([audit.flags[kind] for kind in self.faults if kind in ARTICULATION], axis=0)
        others = sum(int(flags[cells].sum()) for kind, flags in audit.flags.items() if kind not in ARTICULATION)
        return int(failing[cells].sum()), others


def _toes(foot: Foot) -> Ints:
    """The first link of each link's chain."""
    return np.array([foot.chain(index)[0] for index in range(len(foot.links))])
