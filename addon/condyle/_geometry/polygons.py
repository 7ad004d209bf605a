"""From quads and n-gons to triangles that cover them and no more."""

import numpy as np

from .._arrays import Floats, Ints, dot

# As a share of a polygon's area. Corners in a straight line fold a fan by rounding alone.
_FOLD = 1e-6


def triangulated(vertices: Floats, corners: Ints, sizes: Ints) -> Ints:
    """(m, 3) faces: a fan from each polygon's first corner, unless that would fold over a concave stretch.

    `corners` are those of all polygons in one row, and `sizes` says how many each has.
    """
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    starts = np.cumsum(sizes) - sizes
    faces: list[Ints] = [np.empty((0, 3), dtype=corners.dtype)]
    for size in np.unique(sizes[sizes >= 3]):
        alike = corners[starts[sizes == size, None] + np.arange(size)]
        faces.append(alike if size == 3 else _split(np.asarray(vertices, dtype=float), alike))
    return np.concatenate(faces)


def _split(vertices: Floats, corners: Ints) -> Ints:
    """`corners` is (polygons, size)."""
    fans = np.stack(np.broadcast_arrays(corners[:, :1], corners[:, 1:-1], corners[:, 2:]), axis=-1)
    spokes = vertices[corners[:, 1:]] - vertices[corners[:, :1]]
    crosses = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = crosses.sum(axis=1)
    for row in np.flatnonzero(dot(crosses, normals[:, None]).min(axis=1) < -_FOLD * dot(normals, normals)):
        fans[row] = corners[row][_ears(vertices[corners[row]], normals[row])]
    return fans.reshape(-1, 3)


def _ears(points: Floats, normal: Floats) -> Ints:
    """Cuts off convex corners that hold no other. What is left of a polygon that crosses itself becomes a fan."""
    left, faces, tries = np.arange(len(points)), [], 0
    while len(left) > 3 and tries < len(left):
        ear = points[left[:3]]
        inward = np.cross(normal, np.roll(ear, -1, axis=0) - ear)
        offsets = points[left[3:], None] - ear
        # A polygon that is bridged to a hole passes through some points twice.
        held = (dot(offsets, inward) >= 0).all(axis=1) & (dot(offsets, offsets).min(axis=1) > 0)
        if inward[0] @ (ear[2] - ear[0]) > 0 and not held.any():
            faces.append(left[:3])
            left, tries = np.delete(left, 1), 0
        else:
            tries += 1
        left = np.roll(left, -1)
    return np.array([*faces, *(left[[0, at, at + 1]] for at in range(1, len(left) - 1))])
