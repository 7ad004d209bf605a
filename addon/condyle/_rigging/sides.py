"""Which half of an articular surface is medial."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, unit
from .._errors import CondyleError
from .._geometry.curvature import convexity
from .._geometry.mesh import Mesh, joined
from .._geometry.welding import checked_faces
from .._joints.bone import cleaned
from .._joints.joint import CHOICES, TWO_PATCHES

# Directions further apart than this tell nothing about each other.
_ALIGNED = np.cos(np.radians(45))
NOT_GIVEN = "not known, as orientation was not given; say which way is dorsal"


@dataclass(frozen=True, eq=False)
class Halves:
    """`reason` says how medial was told; where it is not `certain`, the two names are arbitrary."""

    medial: Ints
    lateral: Ints
    certain: bool
    reason: str


def medial_first(
    mesh: Mesh,
    first: Ints,
    second: Ints,
    side: str,
    *,
    dorsal: Floats | None = None,
    far: Mapping[str, Mesh] | None = None,
    mate: Mapping[str, Mesh] | None = None,
) -> Halves:
    """Names two sets of faces. A left bone upside down looks like a right one, so the side alone cannot settle it.

    Any of these can, in the mesh's coordinates: the `dorsal` (cranial) direction, the named patches at the bone's
    `far` end, or those of its `mate` when the two bones lie articulated.
    """
    if side not in CHOICES["side"]:
        raise CondyleError(f"side must be right or left, not {side!r}")
    halves = [mesh.subset(checked_faces(mesh, faces)) for faces in (first, second)]
    if not all(half.areas.sum() > 0 for half in halves):
        raise CondyleError("cannot tell medial from lateral: one of the two halves is empty")
    both, apart = joined(*halves), unit(halves[0].centroid - halves[1].centroid)
    far, mate = (patches if patches and set(patches) == set(TWO_PATCHES) else None for patches in (far, mate))
    clues = []
    if dorsal is not None:
        lateral = np.cross(_distal(mesh, both), unit(np.asarray(dorsal, dtype=float))) * (1 if side == "right" else -1)
        clues.append((-lateral, f"from the dorsal direction of a {side} limb"))
    if far:
        clues.append((_medial(far), "from the patches at the bone's other end"))
    if mate and np.linalg.norm(joined(*mate.values()).centroid - both.centroid) < 0.75 * both.size:
        clues.append((_medial(mate), "from the patches of the bone that it touches"))
    for medial, reason in clues:
        if abs(apart @ medial) > _ALIGNED:
            return Halves(first, second, True, reason) if apart @ medial > 0 else Halves(second, first, True, reason)
    # Any order would be as likely to be wrong, so this one only has to stay put as the halves grow or shrink.
    return Halves(*((first, second) if apart[np.abs(apart).argmax()] > 0 else (second, first)), False, NOT_GIVEN)


def _medial(patches: Mapping[str, Mesh]) -> Floats:
    return unit(patches["medial"].centroid - patches["lateral"].centroid)


def _distal(mesh: Mesh, patch: Mesh) -> Floats:
    """Condyles are at the distal end of a limb bone, and cotyles at the proximal."""
    solid, patches = cleaned(mesh, {"patch": patch}, "chosen")
    return np.sign(convexity(patches["patch"])) * unit(patch.centroid - solid.mesh.centroid)
