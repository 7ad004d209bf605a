"""From a candidate's hit sums to its score, or to a bound on it."""

import math

from ..._arrays import Floats
from ..._joints.score import raw_of
from ..bounds import ROUNDING, extremes, raw_bound
from ..ray_table import BOUND_SCALE
from .float32_patch import ANGLE_SLACK
from .jit import inlined
from .scratch import Candidates

_RIGHT_ANGLE = math.pi / 2
# As a share of the mean squared length: what a variance can lose to sums in single precision.
_VARIANCE_SLACK = 1e-5


@inlined
def partial_bound(rays: tuple[int, int], alternative: bool, candidate: int, candidates: Candidates) -> float:
    """A bound on raw, from the hit sums of the rays prefiltered so far and the congruence bounds of the rest."""
    last = len(candidates.pending) - 1
    return raw_bound(
        _extremes(0, rays[0], candidate, candidates), _extremes(last, rays[1], candidate, candidates), alternative
    )


@inlined
def prefiltered_bound(rays: tuple[int, int], alternative: bool, sums: Floats, length_slack: float) -> float:
    """A bound on raw, from the prefilter's sums of all rays. Hits are exact; lengths and angles get their slack."""
    medial, medial_length, medial_fit = _means(sums[0], rays[0])
    lateral, lateral_length, lateral_fit = _means(sums[len(sums) - 1], rays[1])
    if medial == 0 or lateral == 0:
        symmetry = 0.0
    elif len(sums) == 2:
        shorter = min(medial_length, lateral_length) + length_slack
        symmetry = shorter / max(max(medial_length, lateral_length) - length_slack, shorter)
    else:
        # Moving each length by at most the slack moves their deviation by no more.
        variance = sums[0, 2] / sums[0, 0] * (1 - _VARIANCE_SLACK) - medial_length**2
        deviation = max(math.sqrt(max(variance, 0.0)) - length_slack, 0.0)
        symmetry = max(1 - deviation / (medial_length + length_slack), 0.0)
    slack = ANGLE_SLACK / _RIGHT_ANGLE
    medial_fit, lateral_fit = medial_fit + slack * (medial > 0), lateral_fit + slack * (lateral > 0)
    return raw_of(medial, lateral, symmetry, medial_fit, lateral_fit, alternative) * (1 + ROUNDING)


@inlined
def exact_raw(rays: tuple[int, int], alternative: bool, sums: Floats) -> float:
    """The raw of (patches, 5) hit sums, as by `subscores_of` and `raw_of`, which give the winner's figures."""
    medial, medial_length, medial_fit = _means(sums[0], rays[0])
    lateral, lateral_length, lateral_fit = _means(sums[len(sums) - 1], rays[1])
    longest, symmetry = max(medial_length, lateral_length), 0.0
    if longest > 0 and len(sums) == 2:
        symmetry = min(medial_length, lateral_length) / longest
    elif longest > 0:
        symmetry = max(1 - math.sqrt(max(sums[0, 2] / sums[0, 0] - longest**2, 0.0)) / longest, 0.0)
    return raw_of(medial, lateral, symmetry, medial_fit, lateral_fit, alternative)


@inlined
def clear(sums: Floats) -> None:
    for which in range(len(sums)):
        for column in range(4):
            sums[which, column] = 0
        sums[which, 4] = math.inf


@inlined
def copy(sums: Floats, into: Floats) -> None:
    for which in range(len(sums)):
        for column in range(5):
            into[which, column] = sums[which, column]


@inlined
def _extremes(which: int, rays: int, candidate: int, candidates: Candidates) -> tuple[float, ...]:
    hits, angles = candidates.sums[candidate, which, 0], candidates.sums[candidate, which, 3]
    pending = candidates.pending[which]
    total = hits - (angles - hits * ANGLE_SLACK) * (1 / _RIGHT_ANGLE) + pending[1, candidate] * (1 / BOUND_SCALE)
    return extremes(hits, hits + pending[0, candidate], total, pending[2, candidate] * (1 / BOUND_SCALE), rays)


@inlined
def _means(sums: Floats, rays: int) -> tuple[float, float, float]:
    hits = sums[0]
    return (hits / rays, sums[1] / hits, 1 - sums[3] / hits / _RIGHT_ANGLE) if hits else (0.0, 0.0, 0.0)
