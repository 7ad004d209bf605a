"""A frame from an origin and two directions, as published conventions define them."""

import numpy as np

from .._arrays import Floats, unit
from .._errors import CondyleError

# Directions nearer to each other than this leave the third axis to chance.
_APART = np.sin(np.radians(10))


def frame_from_axes(origin: Floats, first: tuple[str, Floats], second: tuple[str, Floats]) -> Floats:
    """The right-handed 4×4 frame with two axes, each given by its name, "x", "y" or "z", and a direction.

    The first is kept exactly, and the second is made square to it.
    """
    (name, exact), (other, rough) = first, second
    if name == other:
        raise CondyleError(f"both axes are {name.upper()}; choose two different ones")
    for label, direction in (first, second):
        if not (np.isfinite(direction).all() and direction.any()):
            raise CondyleError(f"{label.upper()} has no direction, as it starts and ends at one point")
    exact, rough = unit(exact), unit(rough)
    if np.linalg.norm(np.cross(exact, rough)) < _APART:
        raise CondyleError(f"{name.upper()} and {other.upper()} run along nearly one line; they must lie across it")
    frame, i, j = np.eye(4), "xyz".index(name), "xyz".index(other)
    frame[:3, i], frame[:3, j], frame[:3, 3] = exact, unit(rough - (rough @ exact) * exact), origin
    k = 3 - i - j
    frame[:3, k] = np.cross(frame[:3, (k + 1) % 3], frame[:3, (k + 2) % 3])
    return frame + 0.0
