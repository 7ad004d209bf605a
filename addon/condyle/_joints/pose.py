"""Configurations as numbers and as matrices.

A point p of the mobile frame lies in the fixed frame at Rz(fe) · (t + Ry(abad) · Rx(lar) · p) when the prism
turns with flexion, as at a hinge, and at t + Rz(fe) · Ry(abad) · Rx(lar) · p when it does not.
"""

import numpy as np

from .._arrays import Floats

ANGLES = ("fe", "abad", "lar")
TRANSLATIONS = ("tx", "ty", "tz")
DEGREES_OF_FREEDOM = ANGLES + TRANSLATIONS
# Below this cos(abad), fe and lar turn about one axis and cannot be told apart.
_GIMBAL_COSINE = 1e-7


def wrapped(degrees: Floats) -> Floats:
    """The same angles in [-180, 180)."""
    return (np.asarray(degrees) + 180) % 360 - 180


def rotation_matrices(rotations: Floats) -> Floats:
    """(..., 3) rows of fe, abad, lar in degrees to (..., 3, 3) matrices."""
    radians = np.radians(np.asarray(rotations, dtype=float)).T
    (cz, cy, cx), (sz, sy, sx) = np.cos(radians), np.sin(radians)
    rows = [
        [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
        [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
        [-sy, cy * sx, cy * cx],
    ]
    return np.ascontiguousarray(np.array(rows).T.swapaxes(-1, -2))


def prism_matrices(rotations: Floats, *, turning: bool) -> Floats:
    """(..., 3, 3) matrices that take translations into the fixed frame."""
    return rotation_matrices(np.asarray(rotations) * [float(turning), 0, 0])


def matrices(configurations: Floats, *, turning: bool) -> Floats:
    """(..., 6) configurations to (..., 4, 4) matrices from the mobile frame to the fixed one."""
    configurations = np.asarray(configurations, dtype=float)
    rotations, translations = configurations[..., :3], configurations[..., 3:]
    result = np.zeros((*configurations.shape[:-1], 4, 4))
    # One call for both, as a live score pays for each.
    result[..., :3, :3], prisms = rotation_matrices(np.array([rotations, rotations * [float(turning), 0, 0]]))
    result[..., :3, 3] = np.einsum("...ij,...j->...i", np.ascontiguousarray(prisms), translations)
    result[..., 3, 3] = 1
    return result


def angles_of(turns: Floats) -> Floats:
    """The inverse of `rotation_matrices`, with |abad| ≤ 90. In gimbal lock all of the turn goes to fe."""
    m = np.asarray(turns, dtype=float)
    cosine = np.hypot(m[..., 0, 0], m[..., 1, 0])
    locked = cosine < _GIMBAL_COSINE
    fe = np.where(locked, np.arctan2(-m[..., 0, 1], m[..., 1, 1]), np.arctan2(m[..., 1, 0], m[..., 0, 0]))
    lar = np.where(locked, 0, np.arctan2(m[..., 2, 1], m[..., 2, 2]))
    return wrapped(np.degrees(np.stack([fe, np.arctan2(-m[..., 2, 0], cosine), lar], axis=-1)))


def configurations_of(placements: Floats, *, turning: bool) -> Floats:
    """The inverse of `matrices`, with the angles of `angles_of`."""
    m = np.asarray(placements, dtype=float)
    rotations = angles_of(m[..., :3, :3])
    translations = np.einsum("...ji,...j->...i", prism_matrices(rotations, turning=turning), m[..., :3, 3])
    return np.concatenate([rotations, translations], axis=-1)


def nearest_rigid(placements: Floats) -> Floats:
    """(..., 4, 4) matrices with each 3×3 part replaced by the nearest orthonormal one."""
    result = np.array(placements, dtype=float)
    u, _, vt = np.linalg.svd(result[..., :3, :3])
    result[..., :3, :3], result[..., 3, :] = u @ vt, (0, 0, 0, 1)
    return result
