"""Where two bones that lie in one space face each other."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Floats, dot, unit
from .ends import Shell

# Points are in contact up to this share of the thinner bone's thickness beyond the least gap.
BEYOND = 0.25


@dataclass(frozen=True, eq=False)
class Contact:
    """The `centre` and `area` of the second bone's surface that lies near the first, and the least `gap` between them.

    `normal` is the unit vector across the contact, from the first bone to the second.
    """

    centre: Floats
    normal: Floats
    area: float
    gap: float


def contact_of(first: Shell, second: Shell) -> Contact:
    a, b = first.cloud, second.cloud
    # Every few points give a bound, without which the far ends of long bones would take most of the time.
    reach = BEYOND * min(first.thickness, second.thickness) + max(a.spacing, b.spacing)
    distances, near = a.tree.query(b.points, distance_upper_bound=a.tree.query(b.points[::50])[0].min() + reach)
    close = np.flatnonzero(distances < distances.min() + reach)
    across = a.normals[near[close]] - b.normals[close]
    weights = (
        b.areas[close] * (1 - (distances[close] - distances.min()) / reach) * (dot(across, across) ** 2 / 16 + 1e-9)
    )
    centre = np.average(b.points[close], axis=0, weights=weights)
    return Contact(centre, unit(weights @ across), float(weights.sum()), float(distances.min()))
