"""A search's settings: where it may go, what counts as viable, and how much it may test."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..._arrays import Flags, Floats
from ..._errors import CondyleError, warn
from ..._joints.joint import Joint
from ..._joints.pose import DEGREES_OF_FREEDOM, TRANSLATIONS
from ..._joints.score import Scores
from ..._limits import MAX_BUDGET
from ..lookup import canonical
from .space import Space, space_of

RESOLUTION = 1.0
# Raised whenever a change makes the same seed visit other poses.
SEARCH_VERSION = 1
_EIGHTHS = np.indices((2, 2, 2)).reshape(3, -1).T


class NoSeed(CondyleError):
    """The search found nothing to start from, and would find nothing if it were run again."""


@dataclass(frozen=True)
class Criteria:
    """What a pose must meet, besides keeping the bones apart. `max_raw` is the calibration that `min_score` is of."""

    min_overlap: float | None = None
    max_gap: float | None = None
    min_score: float | None = None
    max_raw: float | None = None

    def __post_init__(self) -> None:
        for name, top, text in (
            ("min_overlap", 1, "the least overlap must be a share from 0 to 1"),
            ("max_gap", math.inf, "the largest gap must be a length of 0 or more"),
            ("min_score", 100, "the least score must be from 0 to 100"),
        ):
            if (value := getattr(self, name)) is not None:
                if not (isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= top):
                    raise CondyleError(f"{text}, not {value!r}")
                object.__setattr__(self, name, float(value))

    def failures(self, scores: Scores) -> dict[str, Flags]:
        """The rows that fail, under the reason. A row is listed for its first reason only."""
        passed = {"the bones interpenetrate": scores.viable}
        if self.min_overlap is not None:
            passed[f"overlap is under {self.min_overlap:g}"] = scores.subscores[:, :2].mean(axis=1) >= self.min_overlap
        if self.max_gap is not None:
            passed[f"the gap is over {self.max_gap:g}, or no ray hits"] = scores.gap <= self.max_gap
        if self.min_score is not None and self.max_raw:
            passed[f"the score is under {self.min_score:g}"] = scores.raw / self.max_raw >= self.min_score / 100
        left, failed = np.ones(len(scores), dtype=bool), {}
        for reason, flags in passed.items():
            failed[reason], left = left & ~flags, left & flags
        return failed

    def met(self, scores: Scores) -> Flags:
        return ~np.logical_or.reduce(list(self.failures(scores).values()))

    def promise(self, scores: Scores) -> Floats:
        """A merit that rises towards viable poses. Raw does, since a ray that starts inside the other bone misses."""
        promise = scores.raw / 5 + 0.25 * scores.viable
        if self.max_gap is None:
            return promise
        return promise + np.nan_to_num(self.max_gap / np.maximum(scores.gap, self.max_gap or 1e-300))


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchPlan:
    """All that decides a search. `starts` are (n, 6) within the bounds, or none if it finds its own seeds."""

    space: Space
    budget: int
    seed: int = 0
    criteria: Criteria = field(default_factory=Criteria)
    starts: Floats = field(default_factory=lambda: np.empty((0, 6)))
    restarts: bool = True
    climb: bool = True
    resolution: float = RESOLUTION

    def __post_init__(self) -> None:
        for name, low, high in (("budget", 1, MAX_BUDGET), ("seed", 0, 2**53)):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
                raise CondyleError(f"the {name} must be a whole number from {low} to {high:,}, not {value!r}")
            object.__setattr__(self, name, int(value))
        if not (isinstance(self.resolution, Real) and (self.resolution == 0 or 1e-4 <= self.resolution <= 90)):
            raise CondyleError(f"the resolution must be 0, or from 0.0001 to 90 degrees, not {self.resolution!r}")

    @property
    def settings(self) -> dict[str, Any]:
        bounds = dict(zip(DEGREES_OF_FREEDOM, np.c_[self.space.low, self.space.high].tolist(), strict=True))
        digest = hashlib.sha256((self.starts + 0.0).astype("<f8").tobytes()).hexdigest()[:16]
        criteria = self.criteria
        return {
            "search_version": SEARCH_VERSION,
            "budget": self.budget,
            "seed": self.seed,
            **bounds,
            "min_overlap": criteria.min_overlap,
            "max_gap": criteria.max_gap,
            "min_score": criteria.min_score,
            "min_score_of": criteria.max_raw,
            "starts": len(self.starts),
            "starts_digest": digest if len(self.starts) else None,
            "restarts": bool(self.restarts),
            "climb": bool(self.climb),
            "resolution": float(self.resolution),
        }


def plan_search(
    joint: Joint,
    *,
    bounds: Mapping[str, Sequence[float] | None],
    starts: Floats | None = None,
    min_overlap: float | None = None,
    max_gap: float | None = None,
    min_score: float | None = None,
    **choices: Any,
) -> SearchPlan:
    """`starts` are (n, 6), with NaN for what is not known. `choices` are the other fields of the plan."""
    space = space_of(joint, bounds)
    for name, low, high in zip(TRANSLATIONS, space.low[3:], space.high[3:], strict=True):
        if (given := bounds.get(name)) is not None and not np.allclose(np.array(given, float), (low, high), atol=0):
            warn(f"{name} is cut back to {low:g} to {high:g}, since a search never leaves the prism", 4)
    criteria = Criteria(min_overlap, max_gap, min_score, None if min_score is None else joint.max_raw)
    if min_score is not None and joint.max_raw is None:
        raise CondyleError(
            f"a least score needs a current calibration, and {joint.name} has none; "
            "calibrate it first, with a sweep or with a search that has no least score"
        )
    if starts is not None:
        choices["starts"] = _starts_within(space, starts)
    return SearchPlan(space=space, criteria=criteria, **choices)


def _starts_within(space: Space, starts: Floats) -> Floats:
    """The (n, 6) starts within the bounds. A pose without translations is tried at the middle and the corners."""
    starts = starts[~np.isnan(starts[:, 0])]
    if not len(starts):
        raise CondyleError("there is no starting pose: every row is empty")
    rotations = canonical(
        np.where(np.isnan(starts[:, :3]), space.configurations(space.neutral[None])[0, :3], starts[:, :3])
    )
    translated = ~np.isnan(starts[:, 3])
    middle = (space.low[3:] + space.high[3:]) / 2
    starts = np.c_[rotations, np.where(translated[:, None], starts[:, 3:], middle)]
    inside = space.holds(space.points(starts))
    if not inside.any():
        given = "the starting pose lies" if len(starts) == 1 else f"all {len(starts):,} starting poses lie"
        raise CondyleError(f"no viable seed: {given} outside the bounds or the prism")
    if not inside.all():
        warn(f"{(~inside).sum():,} of {len(starts):,} starting poses lie outside the bounds or the prism: left out", 4)
    loose = rotations[inside & ~translated]
    corners = np.where(_EIGHTHS, space.high[3:], space.low[3:])
    starts = np.r_[starts[inside], np.c_[loose.repeat(len(corners), axis=0), np.tile(corners, (len(loose), 1))]]
    starts = space.configurations(space.clipped(space.points(starts)))
    return starts[np.sort(np.unique(starts, axis=0, return_index=True)[1])]
