"""Which two ends meet at a joint, from the directions that the user gave or from how the scans lie."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats
from .contact import Contact
from .ends import End, Shell, tip, tip_at
from .hinge import convex_one

# A convex end this many times as wide as its mate bears other trochleae too.
_WIDER = 1.3
# In widths of the condyles.
_DEEPEST = 1.0


@dataclass(frozen=True, eq=False)
class Meeting:
    """The proximal and the distal bone's ends. `guessed` says that the proximal had several and nobody picked one."""

    ends: tuple[End, End]
    guessed: bool


def meeting_apart(
    bones: tuple[Shell, Shell], distals: tuple[Floats, Floats], medials: tuple[Floats, Floats], point: Floats | None
) -> Meeting:
    """The ends of two bones with coordinates of their own. `point` lies on the proximal one's articular end."""
    outwards = distals[0], -distals[1]
    tips = [tip(*given) for given in zip(bones, outwards, medials, strict=True)]
    # Cotyles may lie far behind a heel or a lip.
    ends = [tips[0], tip(bones[1], outwards[1], medials[1], _DEEPEST * tips[0].width)]
    if convex_one(*ends):
        ends[1] = tips[1]
    convex = convex_one(*ends)
    head, width = ends[convex], ends[1 - convex].width
    picked = point is not None and not convex
    if point is None or convex:
        point = head.cloud.points[head.face][(head.cloud.points[head.face] @ head.outward).argmax()]
    ends[convex] = tip_at(bones[convex], outwards[convex], medials[convex], point, width)
    several = not convex and head.width > _WIDER * max(width, ends[0].width)
    return Meeting((ends[0], ends[1]), several and not picked)


def meeting_in_place(bones: tuple[Shell, Shell], contact: Contact, medial: Floats, point: Floats | None) -> Meeting:
    """The ends of two bones that lie articulated, or roughly so."""
    distals = bones[0].towards(contact.centre, contact.normal), -bones[1].towards(contact.centre, -contact.normal)
    # The bones may touch at one edge only, even on a neighbouring trochlea.
    centre = tip(bones[1], -distals[1], medial, bones[1].thickness).middle
    if point is None:
        point = bones[0].cloud.points[np.linalg.norm(bones[0].cloud.points - centre, axis=1).argmin()]
    return meeting_apart(bones, distals, (medial, medial), point)
