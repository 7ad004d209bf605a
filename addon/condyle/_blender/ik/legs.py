"""Which joints of an IK rig are a leg's, and how far its solver may turn them."""

from collections.abc import Sequence
from math import radians
from typing import Any, NamedTuple

from mathutils import Matrix

from ..._errors import warn
from ..joint import armatures, records
from ..joint.properties import CondyleJoint


class _Freedom(NamedTuple):
    """In degrees: the range of fe from straight, and how far abad and lar may go from the rest pose.

    `stiffness` is for fe, abad and lar, from 0 to 1.
    """

    flexion: tuple[float, float]
    abduction: float
    twist: float
    stiffness: tuple[float, float, float]


_FREEDOMS = {
    "hip": _Freedom((-100, 80), 45, 35, (0.3, 0.3, 0.6)),
    "knee": _Freedom((-140, 0), 0, 25, (0, 0, 0.8)),
    "ankle": _Freedom((-150, 0), 0, 0, (0, 0, 0)),
}
# In degrees. From a joint that is straighter than this, the solver cannot tell how to shorten the leg.
_STRAIGHT = 8


def legs_of(chain: Sequence[CondyleJoint]) -> list[list[CondyleJoint]]:
    """Each run of hip, knee and ankle that starts at the root. An ankle alone is part of a foot, and is held."""
    above = {record: armatures.mover_of(record.proximal.object) for record in chain}
    legs = [[record] for record in chain if record.kind in ("hip", "knee") and above[record] not in chain]
    for leg in legs:
        while len(below := [each for each in chain if above[each] == leg[-1]]) == 1 and below[0].kind in _FREEDOMS:
            leg += below
    return legs


def name_of(leg: Sequence[CondyleJoint], legs: Sequence[Any]) -> str:
    """What its target moves, with its side if there are two legs."""
    name = {"hip": "femur", "knee": "tibia"}.get(leg[-1].kind, "metatarsus")
    return f"{leg[0].side} {name}" if len(legs) > 1 else name


def square_up(tip: Any, world: Matrix) -> None:
    """Give the edit bone at a leg's end the world's axes, so that its target is unturned as the leg was built."""
    end = tip.tail.copy()
    tip.matrix = world.to_quaternion().inverted().to_matrix().to_4x4()
    tip.translate(end - tip.tail)


def limit(bone: Any, record: CondyleJoint, fe: float) -> None:
    """`fe` is from straight, in the rest pose. The bone flexes about Z, abducts about X and twists about Y."""
    (low, high), abduction, twist, stiffness = _FREEDOMS[record.kind]
    if not high and fe > -_STRAIGHT:
        warn(
            f"{records.name_of(record)} is straight, so the solver may not bend it; flex it, and build the IK rig again"
        )
    bone.rotation_mode = "XYZ"
    ranges = (min(low - fe, 0), max(high - fe, 0)), (-abduction, abduction), (-twist, twist)
    for axis, (least, most), stiff in zip("zxy", ranges, stiffness, strict=True):
        # The solver stops flexing a bone once it meets its limit sideways, so a hinge is locked that way.
        setattr(bone, f"lock_ik_{axis}", least == most)
        setattr(bone, f"use_ik_limit_{axis}", True)
        setattr(bone, f"ik_min_{axis}", radians(least))
        setattr(bone, f"ik_max_{axis}", radians(most))
        setattr(bone, f"ik_stiffness_{axis}", stiff)
