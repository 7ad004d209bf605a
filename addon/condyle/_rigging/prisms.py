"""A prism sized from the bones. See docs/rigging.md."""

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats
from .._joints.joint import Joint
from .._joints.prism import Prism
from .survey import Sample, Survey

# A rotation counts for nothing at the first share of the best raw and in full at the second, so that none that
# comes or goes can make the prism jump.
_HIGH = (0.935, 0.96)
# Each end of a range is the mean of this share of the translations, the farthest that way.
_TAIL, _TOUCHING = 0.06, 0.3
# Room at each end, as a share of the range between those ends. Of 7 steps, an end takes what lies within a twelfth.
_MARGIN = 0.3
# In radii: the least range of each axis, and the room left round the pose that is held.
_LEAST, _ROOM = 0.3, 0.02


def fitted_prism(joint: Joint, held: ArrayLike | None = None, survey: Survey | None = None) -> Prism:
    """The translations from where the bones touch to a little beyond where they score best, at the rotations that
    score well. It holds the configuration `held` too. The joint's own prism gives only the number of steps.

    Where no pose scores at all, the joint's own prism is kept, and the review says why.
    """
    survey = survey or Survey(joint)
    found, radius, steps = survey.free(), survey.pivots.radius, max(joint.prism.steps, 3)
    low, high = _bounds(survey, found) if found.raw.any() else joint.prism.bounds
    if held is not None:
        translation = np.asarray(held, dtype=float)[3:]
        low, high = np.minimum(low, translation - _ROOM * radius), np.maximum(high, translation + _ROOM * radius)
    # Outward to three or four figures, which a person can read and type.
    grain = 10 ** (2 - int(np.floor(np.log10(radius))))
    x, y, z = zip(np.floor(low * grain) / grain, np.ceil(high * grain) / grain, strict=True)
    return Prism(x, y, z, steps)


def _bounds(survey: Survey, found: Sample) -> tuple[Floats, Floats]:
    weights = np.interp(found.raw / found.raw.max(), _HIGH, (0, 1))
    best, weights = found.configurations[weights > 0], weights[weights > 0]
    low, high = _ends(best[:, 3:], weights, _TAIL)
    margin = _MARGIN * (high - low)
    near, far = _ends(survey.touching(best)[:, 3:], weights, _TOUCHING)
    low, high = np.minimum(low - margin, near - margin / 2), np.maximum(high + margin, far + margin / 2)
    short = np.maximum(_LEAST * survey.pivots.radius - (high - low), 0) / 2
    return low - short, high + short


def _ends(translations: Floats, weights: Floats, tail: float) -> tuple[Floats, Floats]:
    """The (3,) means of the lowest and of the highest `tail` of the weight, along each axis."""

    def lowest(values: Floats) -> Floats:
        order = np.argsort(values, axis=0)
        shares = np.diff(np.minimum(np.cumsum(weights[order], axis=0) / weights.sum(), tail), axis=0, prepend=0)
        return (shares * np.take_along_axis(values, order, axis=0)).sum(axis=0) / tail

    return lowest(translations), -lowest(-translations)
