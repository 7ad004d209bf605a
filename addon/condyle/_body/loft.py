"""The visible surface of a part."""

import numpy as np

from .._arrays import Floats
from .._geometry.mesh import Mesh
from .parts import Part
from .sections import Sections

# A polygon with this many corners has 0.16% less area than its ellipse, and 0.32% less inertia.
CORNERS = 64


def loft(part: Part) -> Mesh:
    """A closed mesh, wound outward. Where the exponent changes it has two rings at one station, as the integrals do."""
    if isinstance(part.shape, Mesh):
        return part.shape
    stacks: list[Floats] = []
    exponent = None
    # Below an exponent of 1 the section is a star, whose hollow sides need more.
    count = CORNERS * (2 if min(tissue.exponent for tissue in part.tissues) < 1 else 1)
    for bound, tissue in zip(part.bounds, part.tissues, strict=True):
        if piece := part.shape.between(*bound):
            stacks.append(_rings(piece, tissue.exponent, count)[int(tissue.exponent == exponent) :])
            exponent = tissue.exponent
    rings = np.concatenate(stacks)
    here = np.arange(len(rings) * count).reshape(-1, count)
    beside = np.roll(here, -1, axis=1)
    first, last = np.full(count, here.size), np.full(count, here.size + 1)
    faces = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (first, beside[0], here[0]),
        (last, here[-1], beside[-1]),
    ]
    return Mesh(
        np.r_[rings.reshape(-1, 3), part.shape.centres[[0, -1]]],
        np.concatenate([np.stack(corners, axis=-1).reshape(-1, 3) for corners in faces]),
    )


def _rings(sections: Sections, exponent: float, count: int) -> Floats:
    """The (sections, count, 3) corners of a polygon round each section."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    # Rounded because a high exponent would blow the 1e-17 of cos 90° up to a visible size.
    circle = np.c_[np.cos(angles), np.sin(angles)].round(15)
    outline = np.zeros((count, 3))
    outline[:, sections.across] = np.sign(circle) * np.abs(circle) ** (2 / exponent)
    return sections.centres[:, None] + sections.radii[:, None] * outline
