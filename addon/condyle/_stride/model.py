"""A foot, a cycle of its poses, and what a refined cycle must keep to.

A *placement* is a 4×4 from a bone's mesh coordinates to the world, in which Z is up.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._errors import CondyleError
from .._explore.result import HIGH_SCORE
from .._geometry.mesh import Mesh, joined
from .._joints.joint import Joint
from .._joints.pose import matrices, nearest_rigid

ROOT = -1


@dataclass(frozen=True, eq=False)
class Link:
    """A joint and its distal bone. `parent` is the earlier link that moves its proximal bone, or ROOT.

    `attached` meshes, such as a claw's sheath, and the toe's `tip` are in the distal bone's mesh coordinates.
    `pivot` is None where the joint can slide. On a rig that can only turn the distal bone, it is the (3,) point that
    stays fixed on both bones, in the proximal bone's mesh coordinates.
    """

    joint: Joint
    parent: int = ROOT
    attached: tuple[Mesh, ...] = ()
    tip: Floats | None = None
    pivot: Floats | None = None

    @cached_property
    def body(self) -> Mesh:
        return joined(self.joint.distal.segment, *self.attached)

    @cached_property
    def fixed(self) -> Floats:
        return nearest_rigid(self.joint.proximal.frame)

    @cached_property
    def mobile(self) -> Floats:
        return nearest_rigid(self.joint.distal.frame)


@dataclass(frozen=True, eq=False)
class Foot:
    """Chains of joints, proximal before distal."""

    links: tuple[Link, ...]

    @property
    def names(self) -> list[str]:
        return [link.joint.name for link in self.links]

    @cached_property
    def roots(self) -> list[int]:
        """The first link of each chain."""
        return [index for index, link in enumerate(self.links) if link.parent == ROOT]

    @cached_property
    def tips(self) -> dict[int, Floats]:
        """Each toe's tip, by its last link: the one that was given, or else the point farthest from the joint."""
        parents, tips = {link.parent for link in self.links}, {}
        for index, link in enumerate(self.links):
            if index not in parents:
                reach = np.linalg.norm(link.body.vertices - link.mobile[:3, 3], axis=1)
                tips[index] = link.body.vertices[reach.argmax()] if link.tip is None else np.asarray(link.tip)
        return tips

    @cached_property
    def pads(self) -> dict[int, Floats]:
        """By each link that ends no toe, the point that stands for the pad under its distal bone's far end.

        It is the next joint's centre, which stays in place while the bone peels off the ground about it.
        """
        nexts = {link.parent: link.fixed[:3, 3] for link in reversed(self.links) if link.parent != ROOT}
        return dict(sorted(nexts.items()))

    @cached_property
    def length(self) -> float:
        """The longest toe's length, along its bones from its first joint to its tip. The metatarsus is not counted."""
        return max(self._length_to(index, tip) for index, tip in self.tips.items())

    def chain(self, index: int) -> list[int]:
        """The links that move this link's distal bone, itself last."""
        return [] if index == ROOT else [*self.chain(self.links[index].parent), index]

    def _length_to(self, index: int, point: Floats) -> float:
        link = self.links[index]
        length = np.linalg.norm(point - link.mobile[:3, 3]) + np.linalg.norm(link.joint.prism.bounds.mean(axis=0))
        return float(length) + (0 if link.parent == ROOT else self._length_to(link.parent, link.fixed[:3, 3]))


@dataclass(frozen=True, eq=False)
class Cycle:
    """An animation of a foot: (n,) evenly spaced frames, and their (n, links, 6) configurations.

    roots: (n, chains, 4, 4) placements of each chain's first proximal bone, or (n, 1, 4, 4) if all share them.
    """

    frames: Floats | Ints
    roots: Floats
    configurations: Floats


@dataclass(frozen=True, eq=False)
class RefinedCycle(Cycle):
    """`needs_sliding` is (n, links): where a joint still fails because its rig can only turn it."""

    needs_sliding: Flags


@dataclass(frozen=True, eq=False, kw_only=True)
class Goals:
    """What a cycle is checked against and refined towards.

    ground: its height, or None. ground_motion: how far it moves in a frame, under a foot that walks on the spot.
    loop: whether the last frame repeats the first one's configurations; None finds out.
    planted: (n,) flags by link, for its tip or its pad. For a tip that is left out they are found from its motion.
    locked: flags that broadcast to (n, links, 6), for values that must stay as they are.
    only: flags that broadcast to (n, links), for where faults are to be mended.
    smoothing: a correction hardly repeats faster than in this many frames.
    smooth_motion: whether the animator's own motion is smoothed in that way too, on every frame.
    detected_loop, detected_contacts: which of `loop` and the links in `planted` were found rather than given.
    """

    threshold: float = HIGH_SCORE
    ground: float | None = None
    ground_motion: tuple[float, float, float] = (0.0, 0.0, 0.0)
    loop: bool | None = None
    planted: Mapping[int, Flags] = field(default_factory=dict)
    locked: Flags | bool = False
    only: Flags | bool = True
    smoothing: float = 8.0
    smooth_motion: bool = False
    detected_loop: bool = False
    detected_contacts: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 100:
            raise CondyleError(f"the threshold must be above 0 and at most 100, not {self.threshold:g}")
        if self.ground is not None and not math.isfinite(self.ground):
            raise CondyleError(f"the ground's height must be a finite number, not {self.ground}")


def foot_of(joints: Sequence[Joint], attached: Mapping[str, Sequence[Mesh]] | None = None) -> Foot:
    """Chains joints, given proximal first, wherever they share a Mesh. `attached` is by a joint's name."""
    links: list[Link] = []
    for joint in joints:
        above = (index for index, link in enumerate(links) if link.joint.distal.mesh is joint.proximal.mesh)
        links.append(Link(joint, next(above, ROOT), tuple((attached or {}).get(joint.name, ()))))
    return Foot(tuple(links))


def placements(foot: Foot, cycle: Cycle) -> tuple[Floats, Floats]:
    """The (n, links, 4, 4) placements of each link's proximal bone, and those of its distal one."""
    count = len(cycle.frames)
    roots = np.broadcast_to(cycle.roots, (count, len(foot.roots), 4, 4))
    proximal, distal = np.empty((2, count, len(foot.links), 4, 4))
    for index, link in enumerate(foot.links):
        proximal[:, index] = roots[:, foot.roots.index(index)] if link.parent == ROOT else distal[:, link.parent]
        pose = matrices(cycle.configurations[:, index], turning=link.joint.turning)
        distal[:, index] = proximal[:, index] @ link.fixed @ pose @ np.linalg.inv(link.mobile)
    return proximal, distal


def carried(placed: Floats, points: Floats) -> Floats:
    """(..., 3) points moved by (..., 4, 4) matrices."""
    return np.einsum("...ij,...j->...i", placed[..., :3, :3], points) + placed[..., :3, 3]


def tip_paths(foot: Foot, cycle: Cycle) -> dict[int, Floats]:
    """The (n, 3) positions in the world of each toe's tip, by its last link."""
    distal = placements(foot, cycle)[1]
    return {index: carried(distal[:, index], tip) for index, tip in foot.tips.items()}


def contact_paths(foot: Foot, cycle: Cycle) -> dict[int, Floats]:
    """The (n, 3) positions in the world of each link's tip or pad."""
    distal = placements(foot, cycle)[1]
    return {index: carried(distal[:, index], point) for index, point in (foot.pads | foot.tips).items()}


def unwrapped(cycle: Cycle) -> Cycle:
    """The same cycle with no angle that jumps by a turn."""
    values = np.array(cycle.configurations, dtype=float)
    values[..., :3] = np.unwrap(values[..., :3], period=360, axis=0)
    return replace(cycle, configurations=values)
