"""The most that a configuration can score, given what is known about its rays. Both engines prune by it."""

import numpy as np

from .._joints.score import Number, raw_of

# A bound is raised by this much, so that rounding cannot put it below the score it bounds.
ROUNDING = 1e-9


def extremes(sure: Number, possible: Number, total: Number, top: Number, rays: int) -> tuple[Number, ...]:
    """One patch's overlap and congruence with few hits, then with many. Its best case is one of the two.

    Between `sure` and `possible` rays hit, none with a congruence above `top`, and their congruences sum to at most
    `total`. With h hits the mean is then at most min(top, total / h). While that is `top`, more hits raise the
    score. Beyond, the score is convex in h, so it peaks at an end. Fewer hits can win: losing a poor ray lifts the
    mean, which the other patch's overlap multiplies.
    """
    few = np.minimum(np.maximum(total / np.maximum(top, 1e-9), sure), possible)
    return (
        few / rays,
        np.minimum(total / np.maximum(few, 1e-9), top),
        possible / rays,
        np.minimum(total / np.maximum(possible, 1e-9), top),
    )


def raw_bound(medial: tuple[Number, ...], lateral: tuple[Number, ...], alternative: bool) -> Number:
    """The largest raw that two patches' `extremes` allow, given perfect symmetry. It is 0 if no ray can hit."""
    symmetry = 1.0 * (medial[2] > 0) * (lateral[2] > 0)
    bound = raw_of(medial[0], lateral[0], symmetry, medial[1], lateral[1], alternative)
    bound = np.maximum(bound, raw_of(medial[0], lateral[2], symmetry, medial[1], lateral[3], alternative))
    bound = np.maximum(bound, raw_of(medial[2], lateral[0], symmetry, medial[3], lateral[1], alternative))
    bound = np.maximum(bound, raw_of(medial[2], lateral[2], symmetry, medial[3], lateral[3], alternative))
    return bound * (1 + ROUNDING)


def beats(raw: float, translation: int, best_raw: float, best_translation: int) -> bool:
    """Of equal scores, the translation nearer the prism's centre wins, which is the one listed first."""
    return raw > best_raw or (raw == best_raw and translation < best_translation)
