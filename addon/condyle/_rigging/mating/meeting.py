"""Which two ends meet at a joint, from the directions that the user gave or from how the scans lie."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from .contact import BEYOND, Contact
from .ends import End, Shell, end_against, tip, tip_at

# A convex end this many times as wide as its mate bears other trochleae too.
_WIDER = 1.3
# In widths of the condyles.
_DEEPEST = 1.0
# A tip with less than this share of the other's area may be only a spur.
_SPUR = 0.4
# A claw curves, so its articular surface may look this far up or down from the line through the bone.
_PITCHES = np.radians([-35, 35])


@dataclass(frozen=True, eq=False)
class Meeting:
    """The convex `head`, and the concave end as seen from each side on which it may lie, the likeliest first.

    convex: 0 where the proximal bone bears the head, and 1 where the distal does.
    guessed: whether the proximal bone had several heads and nobody picked one.
    """

    head: End
    bases: tuple[End, ...]
    convex: int
    guessed: bool


def meeting_apart(
    bones: tuple[Shell, Shell],
    distals: tuple[Floats, Floats],
    medials: tuple[Floats, Floats],
    point: Floats | None,
    *,
    claw: bool,
) -> Meeting:
    """The ends of two bones with coordinates of their own. `point` lies on the proximal one's articular end."""
    outwards = distals[0], -distals[1]
    tips = [tip(*given) for given in zip(bones, outwards, medials, strict=True)]
    # Cotyles may lie far behind a malleolus, a heel or a lip.
    if tips[0].area < _SPUR * tips[1].area:
        tips[0] = tip(bones[0], outwards[0], medials[0], _DEEPEST * tips[1].width)
    depth = _DEEPEST * tips[0].width
    ends = [tips[0], tip(bones[1], outwards[1], medials[1], depth)]
    if not claw and _more_convex(ends[1], ends[0]):
        ends[1] = tips[1]
    convex = int(not claw and _more_convex(ends[1], ends[0]))
    whole, bases = ends[convex], [ends[1 - convex]]
    picked = point is not None and not convex
    if point is None or convex:
        point = whole.cloud.points[whole.face][(whole.cloud.points[whole.face] @ whole.outward).argmax()]
    head = tip_at(bones[convex], outwards[convex], medials[convex], point, bases[0].width)
    several = not convex and whole.width > _WIDER * max(bases[0].width, head.width)
    for pitch in _PITCHES if claw else ():
        outward = np.cos(pitch) * outwards[1] + np.sin(pitch) * np.cross(outwards[1], bases[0].medial)
        with suppress(CondyleError):
            bases.append(tip(bones[1], outward, medials[1], depth))
    return Meeting(head, tuple(bases), convex, several and not picked)


def meeting_in_place(
    bones: tuple[Shell, Shell], contact: Contact, medial: Floats, point: Floats | None, *, claw: bool
) -> Meeting:
    """The ends of two bones that lie articulated, or roughly so."""
    distals = bones[0].towards(contact.centre, contact.normal), -bones[1].towards(contact.centre, -contact.normal)
    # The bones may touch at one edge only, even on a neighbouring trochlea.
    centre = tip(bones[1], -distals[1], medial, bones[1].thickness).middle
    if point is None:
        point = bones[0].cloud.points[np.linalg.norm(bones[0].cloud.points - centre, axis=1).argmin()]
    return meeting_apart(bones, distals, (medial, medial), point, claw=claw)


def meeting_at_contact(bones: tuple[Shell, Shell], contact: Contact, medial: Floats) -> Meeting:
    """The places at which two bones lie against each other, which at an elbow are not their tips."""
    reach = contact.gap + BEYOND * min(bone.thickness for bone in bones)
    ends = [
        end_against(bones[0], bones[1], reach, contact.normal, medial),
        end_against(bones[1], bones[0], reach, -contact.normal, medial),
    ]
    convex = int(_more_convex(ends[1], ends[0]))
    return Meeting(ends[convex], (ends[1 - convex],), convex, False)


def _more_convex(distal: End, proximal: End) -> bool:
    """Clearly so, as at a mammal's ankle."""
    return distal.curvature > max(1.3 * proximal.curvature, 0)
