"""A joint's limits as arrays, and the tests of a gap that both engines make."""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Flags, Floats
from ..._geometry.solid import Solid
from ..._joints.joint import Joint
from ..._joints.score import Number
from ..._joints.tissue import ROUNDING
from .distances import Distances, distances_of, no_distances
from .wrapping import ROOM_SIZES, Obstacles, Room, wrapped_length


class Tissue(NamedTuple):
    """The limits to test, with room for rounding. A gap that is not limited has a `least` of 0 or an infinite `most`.

    ends: (ligaments, 2, 3), each in its bone's frame. fixed, mobile: the bones, if any ligament wraps.
    """

    ends: Floats
    max_lengths: Floats
    wraps: Flags
    least: float
    most: float
    fixed: Distances
    mobile: Distances


def tissue_of(joint: Joint, fixed: Solid, mobile: Solid) -> Tissue:
    wraps = np.array([each.wrap for each in joint.ligaments], dtype=bool)
    lengths = np.array([each.max_length for each in joint.ligaments], dtype=float) * (1 + ROUNDING)
    gap = (joint.gap.least or 0.0) * (1 - ROUNDING), (joint.gap.most or math.inf) * (1 + ROUNDING)
    bones = (distances_of(solid) if wraps.any() else no_distances() for solid in (fixed, mobile))
    return Tissue(np.array(joint.attachments), lengths, wraps, *gap, *bones)


def only(tissue: Tissue, ligaments: list[int]) -> Tissue:
    """The tissue with just these ligaments, and no limit on its gap."""
    ends, max_lengths, wraps = tissue.ends[ligaments], tissue.max_lengths[ligaments], tissue.wraps[ligaments]
    return tissue._replace(ends=ends, max_lengths=max_lengths, wraps=wraps, least=0.0, most=math.inf)


def limits_gap(tissue: Tissue) -> bool:
    return tissue.least > 0 or tissue.most < math.inf


def too_wide(hits: Number, lengths: Number, most: float) -> Number:
    """Whether rays with this many hits, and this sum of their lengths, break the largest gap."""
    return (most < math.inf) & ((hits == 0) | (lengths > most * np.maximum(hits, 1.0)))


def straight_lengths(tissue: Tissue, placements: Floats) -> Floats:
    """(n, ligaments) at (n, 4, 4) placements."""
    # Not a matrix product, whose rounding depends on the number of rows.
    distal = (placements[:, None, :3, :3] * tissue.ends[:, 1, None]).sum(axis=3) + placements[:, None, :3, 3]
    return np.linalg.norm(distal - tissue.ends[:, 0], axis=2)


def path_of(tissue: Tissue, ligament: int, placement: Floats) -> tuple[float, Floats]:
    """A ligament's length, and the (nodes, 3) path that it takes in the fixed frame. It needs no kernel."""
    turn, offset = placement[:3, :3], placement[:3, 3]
    a, b = tissue.ends[ligament, 0], turn @ tissue.ends[ligament, 1] + offset
    if not tissue.wraps[ligament]:
        return float(straight_lengths(tissue, placement[None])[0, ligament]), np.array([a, b])
    # Python's own numbers are several times quicker than NumPy's, one at a time.
    fixed, mobile = (grid._replace(values=grid.values.data) for grid in (tissue.fixed, tissue.mobile))
    room = Room(*([0.0] * size for size in ROOM_SIZES))
    length = wrapped_length(Obstacles(fixed, mobile, turn.tolist(), offset.tolist()), a.tolist(), b.tolist(), room)
    return length, np.reshape(room.path, (-1, 3))
