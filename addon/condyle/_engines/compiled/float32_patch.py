"""A patch in single precision, with limits on what that precision can lose.

Follow each rounding from a ray's numbers to its point on a face, with u = 2⁻²⁴, the origin within R of the patch's
centre and the patch within S. The point, and so the length, is off by under u (15 R + 20 S) / f, where f is the cosine
between the ray and the face's normal; this counts the rounding of the corner weights too. So a steep ray loses little.
Each face's horizon is raised until the rays that it lets through lose less than the slacks below.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, dot, unit
from .horizon import LOWEST
from .tree import aligned

# Radians. Half is for the shading normal at a point that is slightly off, half for the arc cosine's polynomial.
ANGLE_SLACK = 6e-4
# Covers the rounding of a cosine with a blended normal that is at least _SHORTEST long.
COSINE_SLACK = 4e-6
_SHORTEST = 0.5
# 21 u, as a share of R + S.
_DRIFT = 1.25e-6
# The margin is set so that nine faces in ten take rays this steep, unless it would then turn too many away.
_USUAL_COSINE, _WIDEST_MARGIN = 0.3, 0.02


class Float32Patch(NamedTuple):
    """A target patch in single precision, for the prefilter. `faces` and `normals` are as in `Side`.

    A ray that clears a face's horizon, with every corner weight above `margin`, hits that face in double precision
    too. Its length is right to within half of `length_slack`; the other half covers the rounding of sums.
    """

    faces: Floats
    normals: Floats
    margin: float
    length_slack: float


def build_float32_patch(faces: Floats, normals: Floats, reach: float) -> Float32Patch:
    """Rounds a side's faces and normals, and raises its horizons. `reach` is at least R + S."""
    drift = _DRIFT * reach
    # How fast the second, third and first corner weights change with position.
    second, third = np.linalg.norm(faces[:, :2, :3], axis=2).T
    weight_rate = second + third
    margin = min(float(np.quantile(weight_rate, 0.9)) * drift / _USUAL_COSINE, _WIDEST_MARGIN)
    changes = np.linalg.norm(normals[:, 1:], axis=2)
    # A change of c turns a vector of length n by under (π / 2) c / n.
    turning_rate = (changes[:, 0] * second + changes[:, 1] * third) * (np.pi / 2 / _SHORTEST)
    horizons = np.max(
        [faces[:, 3, 3] + COSINE_SLACK, drift * weight_rate / margin, drift * turning_rate / (ANGLE_SLACK / 2)], axis=0
    )
    short = faces.astype(np.float32)
    short[:, 3, 3] = np.where(_shortest_blend(normals) >= _SHORTEST, horizons, np.inf)
    return Float32Patch(aligned(short), aligned(normals.astype(np.float32)), margin, 2 * drift / LOWEST)


def _shortest_blend(normals: Floats) -> Floats:
    """No blend of a face's corner normals is shorter than their least part along one direction."""
    corners = normals[:, :, :3] + normals[:, :1, :3] * np.array([0, 1, 1])[:, None]
    return dot(corners, unit(corners.sum(axis=1))[:, None]).min(axis=1)
