"""What each limit of soft tissue removes from the rotations that the bones allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._arrays import Flags
from ..._joints.tissue import GAP_KINDS, Limit
from ..result import REMOVED_BY, Result
from .regions import Region, region_of


@dataclass(frozen=True, eq=False)
class Removal:
    """The rows that one limit removes. Without a `limit`, those that only the ligaments together remove."""

    limit: Limit | None
    rows: Flags
    region: Region

    @property
    def name(self) -> str:
        if self.limit is None:
            return "Ligaments together"
        return self.limit.name.capitalize() if self.limit.kind in GAP_KINDS else self.limit.name


@dataclass(frozen=True, eq=False)
class Removals:
    """The rows that the bones `allow`, their region, the viable one, and what is removed in between, most first."""

    allow: Flags
    bones: Region
    viable: Region
    each: list[Removal]

    def share(self, region: Region) -> float:
        """Of what the bones allow: by volume, or by rotations where an angle was held."""
        if self.bones.cell_volume and region.cell_volume is not None:
            return region.cell_volume / self.bones.cell_volume
        return region.count / max(self.bones.count, 1)

    def numbers(self) -> dict[str, Any]:
        """In JSON's types."""

        def sizes(region: Region) -> dict[str, Any]:
            return {"poses": region.count, "cell_volume": region.cell_volume, "share": self.share(region)}

        removed = [
            {"name": each.name, "kind": each.limit and each.limit.kind} | sizes(each.region) for each in self.each
        ]
        return {"bones_alone": sizes(self.bones), "with_limits": sizes(self.viable), "removed": removed}


def removals_of(result: Result) -> Removals | None:
    """None unless this is a finished sweep of a joint with limits."""
    if (removed := result.removed_by) is None:
        return None
    rows = list(zip(result.limits, removed.T[1:], strict=True))
    each = [Removal(limit, own, region_of(result, own)) for limit, own in rows]
    each.sort(key=lambda removal: -(removal.region.cell_volume or removal.region.count))
    if (together := ~result.viable & ~removed.any(axis=1)).any():
        each.append(Removal(None, together, region_of(result, together)))
    return Removals(~removed[:, 0], region_of(result, ~removed[:, 0]), region_of(result, result.viable), each)


def why_none_is_viable(result: Result) -> str | None:
    """For a result without a viable pose: how its limits are the cause, unless the bones are."""
    if (removed := result.removed_by) is None:
        return "the bones or the soft tissue forbid every pose" if result.limits else None
    if removed[:, 0].all():
        return None
    return unsatisfied(result.limits, removed[~removed[:, 0], 1:], result.unit)


def unsatisfied(limits: Sequence[Limit], broken: Flags, unit: str) -> str:
    """Names what forbids all of n poses that the bones allow. `broken` is (n, limits)."""
    fatal = [limit for limit, own in zip(limits, broken.T, strict=True) if own.all()]
    if not fatal:
        return "the limits together forbid all that the bones allow; loosen the gap or the ligaments"
    limit, more = fatal[0], f", and so do {len(fatal) - 1} more limits" * (len(fatal) > 1)
    advice = "check it and its unit" if limit.kind in GAP_KINDS else "check that length, its unit and the attachments"
    return f"{limit.label}, at {limit.length:g} {unit}, forbids all that the bones allow{more}; {advice}"


def check_removed_by(result: Result) -> None:
    """Raises ValueError if what a file held cannot be this result's."""
    bits, shape = result.extras.get(REMOVED_BY), (len(result), len(result.limits) // 8 + 1)
    if bits is not None and (bits.dtype != np.uint8 or bits.shape != shape):
        raise ValueError(f"`{REMOVED_BY}` has the wrong shape or type")
