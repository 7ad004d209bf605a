"""The articulation score: from what the rays of a configuration hit to its subscores and raw score."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Flags, Floats, Ints

# Raised whenever a change makes the same joint give other numbers, which makes old calibrations stale.
METHOD_VERSION = 1
SUBSCORES = ("overlap_medial", "overlap_lateral", "symmetry", "congruence_medial", "congruence_lateral")

# A float in the kernels and an array elsewhere.
Number: TypeAlias = Any


class HitSum(IntEnum):
    """The columns of the hit sums, which engines add up over the rays of one patch that hit. Angles are in radians.

    The last is no sum: it is the least length, and infinite if no ray hits.
    """

    HITS = 0
    LENGTH = 1
    SQUARED_LENGTH = 2
    ANGLE = 3
    SHORTEST = 4


@dataclass(frozen=True, eq=False)
class Scores:
    """One row per pose. A pose that is not viable has NaN for every score, never 0.

    configurations: (n, 6) fe, abad, lar, tx, ty, tz; translations are NaN where none was viable.
    subscores: (n, 5) medial and lateral overlap, symmetry, medial and lateral congruence.
        A joint with one pair of patches repeats that pair's values.
    gap: the mean length of the rays that hit, in the joint's unit; NaN where none does.
    max_raw: the joint's calibration, or None if it has no current one.
    """

    configurations: Floats
    viable: Flags
    subscores: Floats
    raw: Floats
    gap: Floats
    engine: str
    max_raw: float | None = None

    @property
    def score(self) -> Floats:
        """100 · raw / max_raw; NaN without a current calibration."""
        return 100 * self.raw / (self.max_raw or np.nan)

    def __len__(self) -> int:
        return len(self.raw)


def rows_from(parts: Sequence[Scores], rows: Ints | slice = slice(None)) -> Scores:
    """Some or all rows of the parts, laid end to end."""
    names = "configurations", "viable", "subscores", "raw", "gap"
    columns = {name: np.concatenate([getattr(part, name) for part in parts])[rows] for name in names}
    return Scores(**columns, engine=parts[0].engine, max_raw=parts[0].max_raw)


def subscores_of(sums: Floats, rays: Floats) -> Floats:
    """The (..., 5) subscores of (..., patches, 5) hit sums, given each patch's number of rays."""
    hits = sums[..., HitSum.HITS]
    means = sums / np.maximum(hits, 1)[..., None]
    length, overlap = means[..., HitSum.LENGTH], hits / rays
    congruence = np.where(hits == 0, 0, 1 - means[..., HitSum.ANGLE] / (np.pi / 2))
    longest = length.max(axis=-1)
    divisor = np.where(longest == 0, 1, longest)
    if len(rays) == 2:
        symmetry = length.min(axis=-1) / divisor
    else:
        deviation = np.sqrt(np.maximum(means[..., 0, HitSum.SQUARED_LENGTH] - longest**2, 0))
        symmetry = np.where(longest == 0, 0, np.maximum(1 - deviation / divisor, 0))
    return np.stack([overlap[..., 0], overlap[..., -1], symmetry, congruence[..., 0], congruence[..., -1]], axis=-1)


def raw_of(
    medial: Number, lateral: Number, symmetry: Number, medial_fit: Number, lateral_fit: Number, alternative: bool
) -> Number:
    """The raw score, from 0 to 5, of two overlaps, symmetry and two congruences. The kernels compile this too."""
    mean = (medial + lateral) / 2
    if alternative:
        return medial + lateral + mean * symmetry + medial * medial_fit + lateral * lateral_fit
    return medial + lateral + mean * (symmetry + medial_fit + lateral_fit)


def gap_of(sums: Floats) -> Floats:
    hits = sums[..., HitSum.HITS].sum(axis=-1)
    return sums[..., HitSum.LENGTH].sum(axis=-1) / np.where(hits == 0, np.nan, hits)
