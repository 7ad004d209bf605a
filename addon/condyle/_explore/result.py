"""What a sweep or a search found, with everything that produced it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Flags, Floats
from .._joints.joint import HINGE_KINDS, Joint
from .._joints.prism import Prism
from .._joints.score import METHOD_VERSION, Scores
from .._joints.tissue import Limit
from .._version import VERSION
from .grid import Grid

# The paper found the poses of living birds at this score and up.
HIGH_SCORE = 95.0
ROWS = ("configurations", "viable", "subscores", "raw", "gap", "cell")
REMOVED_BY = "removed_by"
# The extras that have a value for each row too.
_ROW_EXTRAS = ("share", "reached", REMOVED_BY)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(Scores):
    """`Scores` with one row per pose, from `sweep`, `search` or `load_result`. A sweep has no rotation twice.

    cell: (n,) the edge, in degrees, of the cube of rotations that each row stands for. The cubes do not overlap,
        refined or not. NaN for the scattered poses of a search.
    name, kind, side, unit, fingerprint, rays_from, rays, viability, formula, prism, limits: those of the joint.
    method: "sweep" or "search", and `settings` are its own: for a sweep step, fe, abad, lar, refine, refine_threshold.
    provisional: whether only part of pose space was visited, so that `max_raw` may yet rise.
    complete: False for the rows of a run that has not finished.
    notes: findings in JSON's types, such as "agreement" with the other engine.
    extras: further arrays by name, of any length.
    """

    cell: Floats
    name: str
    kind: str
    side: str
    unit: str
    fingerprint: str
    rays_from: str
    rays: int | None = None
    viability: str
    formula: str
    prism: Prism
    limits: tuple[Limit, ...] = ()
    method: str
    settings: Mapping[str, Any]
    provisional: bool
    complete: bool = True
    method_version: int = METHOD_VERSION
    condyle_version: str = VERSION
    notes: Mapping[str, Any] = field(default_factory=dict)
    extras: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Result of a {self.method} of {self.name!r}: {len(self):,} poses, {int(self.viable.sum()):,} viable>"

    @property
    def rotations(self) -> Floats:
        """(n, 3) fe, abad and lar."""
        return self.configurations[:, :3]

    @property
    def turning(self) -> bool:
        return self.kind in HINGE_KINDS

    @property
    def grid(self) -> Grid | None:
        """The grid of a sweep, before any refinement."""
        return Grid(*(self.settings[key] for key in ("step", "fe", "abad", "lar"))) if self.method == "sweep" else None

    @property
    def best(self) -> int | None:
        """The row with the largest raw; None if no pose is viable."""
        return int(np.nanargmax(self.raw)) if self.viable.any() else None

    @property
    def share(self) -> Floats | None:
        """(n,) the fraction of an ensemble's rigs in which each row reaches its threshold; None without one."""
        return self.extras.get("share")

    @property
    def removed_by(self) -> Flags | None:
        """(n, 1 + limits): whether the bones, and each limit, leave a rotation no translation; None without limits.

        Only a finished sweep has it.
        """
        bits = self.extras.get(REMOVED_BY)
        return None if bits is None else np.unpackbits(bits, axis=1, count=1 + len(self.limits)).astype(bool)

    def at_least(self, score: float = HIGH_SCORE) -> Flags:
        """Which rows are viable and reach this score."""
        # Dividing first makes the best row exactly 100.
        return self.raw / (self.max_raw or np.nan) >= score / 100

    def subset(self, rows: Flags) -> "Result":
        """Only the chosen rows, on the same scale."""
        extras = {name: values[rows] if name in _ROW_EXTRAS else values for name, values in self.extras.items()}
        return replace(self, **{name: getattr(self, name)[rows] for name in ROWS}, extras=extras)


def result_of(
    joint: Joint,
    scores: Scores,
    *,
    method: str,
    settings: Mapping[str, Any],
    provisional: bool,
    cell: Floats | None = None,
    **more: Any,
) -> Result:
    """Scores of this joint as a result, scaled to their largest raw or the joint's calibration, whichever is larger."""
    rows = {entry.name: getattr(scores, entry.name) for entry in fields(Scores)}
    rows["max_raw"] = max(float(scores.raw[scores.viable].max(initial=0)), joint.max_raw or 0) or None
    described = ("name", "kind", "side", "unit", "fingerprint", "rays_from", "rays", "viability", "formula", "prism")
    return Result(
        **rows,
        **{key: getattr(joint, key) for key in described},
        limits=joint.limits,
        cell=np.full(len(scores), np.nan) if cell is None else cell,
        method=method,
        settings=settings,
        provisional=provisional,
        **more,
    )
