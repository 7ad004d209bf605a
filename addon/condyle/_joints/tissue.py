"""A joint's soft tissue: limits on its gap, and ligaments. Each only tests viability. See docs/soft-tissue.md."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError, check_choice, warn
from .._geometry.mesh import Mesh
from .._geometry.proximity import closest_points
from .._limits import MAX_LIGAMENTS
from .bone import FramedBone

Point = tuple[float, float, float]
GAP_KINDS = ("least", "most")
# As shares of the width of a bone's patches: an attachment this far from the bone is warned of, and then refused.
_OFF_BONE, _FAR_OFF_BONE = 0.5, 1.5
# As a share of a limit: so much over it is rounding, and still within it.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Gap:
    """The joint space, in the joint's unit. Either limit may be None.

    least: no ray that hits may be shorter. most: some ray must hit, and their mean length may not be longer.
    """

    least: float | None = None
    most: float | None = None

    def __post_init__(self) -> None:
        for key in GAP_KINDS:
            if (value := getattr(self, key)) is not None:
                object.__setattr__(self, key, _length(value, f"the gap's `{key}`", zero=key == "least") or None)
        if self.least and self.most and self.least > self.most:
            raise CondyleError(f"the least gap, {self.least:g}, is above the largest, {self.most:g}: no pose fits both")


@dataclass(frozen=True)
class Ligament:
    """A band between a point on each bone, given as three numbers in that bone's mesh coordinates.

    It may not be longer than `max_length`. It is straight, or with `wrap` takes the shortest path round the bones.
    """

    name: str
    proximal: Point | Any
    distal: Point | Any
    max_length: float
    wrap: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", self.name):
            raise CondyleError(f"a ligament's name must be one line of text, not {self.name!r}")
        for role in ("proximal", "distal"):
            try:
                x, y, z = point = tuple(map(float, getattr(self, role)))
            except (TypeError, ValueError):
                point = (math.nan,)
            if not all(abs(value) < 1e30 for value in point):
                raise CondyleError(f"the {role} attachment of the ligament {self.name} must be 3 finite numbers")
            object.__setattr__(self, role, (x, y, z))
        object.__setattr__(self, "max_length", _length(self.max_length, f"the largest length of {self.name}"))
        object.__setattr__(self, "wrap", bool(self.wrap))

    def moved(self, proximal: Floats, distal: Floats, scale: float = 1.0) -> "Ligament":
        """With each attachment moved by its bone's 4×4 matrix, and its length multiplied by `scale`."""
        a, b = (tuple(matrix[:3] @ [*end, 1]) for matrix, end in ((proximal, self.proximal), (distal, self.distal)))
        return replace(self, proximal=a, distal=b, max_length=self.max_length * scale)


@dataclass(frozen=True)
class Limit:
    """One limit as results record it. `kind` is "least" or "most" for the gap, or "straight" or "wrapped"."""

    name: str
    kind: str
    length: float

    def __post_init__(self) -> None:
        check_choice("a limit's kind", self.kind, (*GAP_KINDS, "straight", "wrapped"))
        object.__setattr__(self, "name", str(self.name))
        object.__setattr__(self, "length", _length(self.length, "a limit"))

    @property
    def label(self) -> str:
        """Its name in a sentence."""
        return f"the {self.name}" if self.kind in GAP_KINDS else f"the ligament {self.name}"


def limits_of(gap: Gap, ligaments: Sequence[Ligament]) -> tuple[Limit, ...]:
    """The ligaments in their order, and then those limits of the gap that are set."""
    gaps = (("least gap", "least", gap.least), ("largest gap", "most", gap.most))
    return (
        *(Limit(each.name, "wrapped" if each.wrap else "straight", each.max_length) for each in ligaments),
        *(Limit(name, kind, length) for name, kind, length in gaps if length),
    )


def check_ligaments(ligaments: Sequence[Ligament]) -> None:
    if len(ligaments) > MAX_LIGAMENTS:
        raise CondyleError(f"there are {len(ligaments):,} ligaments, over the limit of {MAX_LIGAMENTS}")
    for name, count in Counter(each.name for each in ligaments).items():
        if count > 1:
            raise CondyleError(f"two ligaments are named {name}; give each a name of its own")


def check_attachments(names: Sequence[str], ends: Floats, bones: Sequence[FramedBone], unit: str) -> None:
    """Refuse an attachment that is far off its bone. `ends` is (ligaments, 2, 3), each in its bone's frame."""
    doubts = []
    for role, bone, points in zip(("proximal", "distal"), bones, ends.swapaxes(0, 1), strict=True):
        width = Mesh(np.concatenate([patch.vertices for patch in bone.patches]), np.empty((0, 3), int)).size
        for name, point in zip(names, points, strict=True):
            distance = _distance(bone.solid.mesh, point, _OFF_BONE * width)
            if distance > _OFF_BONE * width and not bone.solid.contains(point[None])[0]:
                doubts.append((distance / width, role, name, distance))
    if doubts:
        share, role, name, distance = max(doubts)
        more = f" ({len(doubts)} attachments lie off their bones)" * (len(doubts) > 1)
        message = (
            f"the {role} attachment of the ligament {name} is {distance:.3g} {unit} off its bone{more}; "
            "it must be in the same coordinates and unit as that bone's mesh"
        )
        if share > _FAR_OFF_BONE:
            raise CondyleError(message)
        warn(message)


def _distance(mesh: Mesh, point: Floats, enough: float) -> float:
    """From a point to a surface. It may be overstated as long as it is within `enough`."""
    if (to_vertex := float(np.linalg.norm(mesh.vertices - point, axis=1).min())) <= enough:
        return to_vertex
    feet = closest_points(mesh.triangles, np.broadcast_to(point, (len(mesh.faces), 3)))
    return float(np.linalg.norm(feet - point, axis=1).min())


def _length(value: object, label: str, *, zero: bool = False) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < 1e30 or not (value or zero):
        raise CondyleError(f"{label} must be a length {'of 0 or more' if zero else 'above 0'}, not {value!r}")
    return float(value)
