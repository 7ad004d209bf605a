"""The articular surfaces of one link of a chain, and what the search for them was unsure of."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints
from .._errors import CondyleError
from .._joints.joint import HINGE_KINDS
from .mating.contact import contact_of
from .mating.ends import Shell
from .mating.hinge import Mating, mate
from .meeting import meeting_apart, meeting_in_place
from .scans import Link, Scan, direction, medial_of, vector

# Scans lie articulated when the concave one's seat is within this many radii, and this angle, of the condyles.
_SEATED, _SQUARE = 0.5, np.cos(np.radians(30))
# In degrees: an axis of flexion further than this from where the directions put it is doubted.
_TURNED = 40


@dataclass(frozen=True, eq=False)
class Surfaces:
    """Each bone's patches as face indices, the proximal bone's first, and which bone's are the `concave` ones.

    docked: at a hinge, a 4×4 matrix that seats the distal mesh on the proximal one.
    articulated: whether the scans lie articulated as they are.
    """

    patches: tuple[dict[str, Ints], dict[str, Ints]]
    concave: int
    docked: Floats | None
    articulated: bool
    doubts: tuple[str, ...]


def medial_in_place(bones: tuple[Shell, Shell], scan: Scan, side: str) -> Floats:
    """The medial direction of scans that lie in one space, from the dorsal direction of a joint's proximal bone."""
    dorsal = direction(scan.dorsal, f"the dorsal direction of {scan.name}")
    if scan.distal is None:
        return medial_of(bones[0].towards(contact_of(*bones).centre), dorsal, side, scan.name)
    return medial_of(direction(scan.distal, f"the distal direction of {scan.name}"), dorsal, side, scan.name)


def surfaces_of(
    link: Link, scans: tuple[Scan, Scan], bones: tuple[Shell, Shell], side: str, medial: Floats | None
) -> Surfaces:
    """`medial` is given where the scans lie in one space. Otherwise each has directions of its own."""
    if link.kind not in HINGE_KINDS:
        raise CondyleError(f"a {link.kind} joint cannot be rigged from scans")
    point = None if link.end is None else vector(link.end, f"the articular end of {scans[0].name}")
    if medial is not None:
        meeting = meeting_in_place(bones, medial, point)
    else:
        (first, first_medial), (second, second_medial) = (own_directions(scan, side) for scan in scans)
        meeting = meeting_apart(bones, (first, second), (first_medial, second_medial), point)
    mating = mate(*meeting.ends)
    doubts = [
        f"the axis of flexion of {scan.name} lies {turn:.0f}° from where its directions put it; look at the patches, "
        "and give its dorsal direction again"
        for scan, turn in zip(scans, mating.turns, strict=True)
        if turn > _TURNED
    ]
    if meeting.chosen:
        doubts.append(
            f"{scans[0].name} seems to have several articular ends side by side, and the most distal was taken; "
            "check that it is the right one, and if not, point at the right one or place the scans together"
        )
    articulated = medial is not None and _articulated(mating)
    return Surfaces(mating.patches, 1 - mating.convex, mating.docked, articulated, tuple(doubts))


def own_directions(scan: Scan, side: str) -> tuple[Floats, Floats]:
    """The distal and medial unit vectors of a scan in coordinates of its own."""
    distal = direction(scan.distal, f"the distal direction of {scan.name}")
    return distal, medial_of(distal, direction(scan.dorsal, f"the dorsal direction of {scan.name}"), side, scan.name)


def _articulated(mating: Mating) -> bool:
    first, second = mating.trochleae
    return bool(
        np.linalg.norm(first.centre - second.centre) < _SEATED * first.radius and first.axis @ second.axis > _SQUARE
    )
