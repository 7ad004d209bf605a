"""A table of congruence bounds: for any ray, that it must miss a patch, or the best congruence that it could have.

A direction belongs to the cube face of its largest component, along axis a, and to a bin of its two slopes
sx = d[a + 1] / d[a] and sy = d[a + 2] / d[a]. A line with those slopes is named by where it crosses the plane
p[a] = 0: x = p[a + 1] - sx · p[a] for any point p on it, and y likewise. That is linear in both p and sx, so the
corners of a triangle at the two ends of a bin give a box that holds every line of the bin through that triangle.
Nothing is sampled.
"""

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Ints, dot, unit
from .._geometry.mesh import Mesh

# An entry b means a congruence of at most b / BOUND_SCALE, and 0 a certain miss. It is even if the ray may well miss.
BOUND_SCALE = 255
TILES = 8
_OUTLINE = 2
# A layer is stored in strips this wide, so that a line of the processor's cache holds a square of cells.
_STRIP = 8
# Bins along a slope and cells along a layer. With few faces, their own size blurs the table more than these do.
_FINE, _COARSE, _FEW_FACES = (24, 64), (12, 32), 400
# Radians. Covers the arc cosine in single precision, which is worst near 0.
_ANGLE_SLACK = 1e-3
# As a share of the farthest coordinate. Covers lookups in single precision.
_POSITION_SLACK = 4e-6
# Triangles closer than this share of the patch's size are entered together, so fine meshes cost no more.
_CLUSTER = 1 / 100


class RayTable(NamedTuple):
    """One patch's table. `congruence_bounds` is (6 cube faces, bins, bins, cells, cells), with a border of misses.

    `place_in_layer` gives the order of a layer's cells.
    `grids` is (3 axes, x or y, bins, 2): a line at x is in cell x · grids[..., 0] + grids[..., 1].
    `tiles` is (6, bins, bins): a bit for each of a layer's 8 × 8 tiles that holds a possible hit.
    """

    congruence_bounds: Ints
    grids: Floats
    tiles: Ints


def build_ray_table(patch: Mesh, reach: float) -> RayTable:
    """Builds the table of a patch. `reach` is the farthest from the origin that a ray may start."""
    bins, cells = _FINE if len(patch.faces) > _FEW_FACES else _COARSE
    order, starts = _clusters(patch)
    triangles = patch.triangles[order]
    axes, spreads = _normal_cones(patch, order, starts)
    slopes, slack = np.linspace(-1, 1, bins + 1), _POSITION_SLACK * reach
    layers, grids = np.zeros((6, bins, bins, cells, cells), dtype=np.uint8), np.zeros((3, 2, bins, 2))
    for a in range(3):
        spans = []
        for k in range(2):
            crossings = triangles[:, :, (a + 1 + k) % 3].T - slopes[:, None, None] * triangles[:, :, a].T
            low = np.minimum.reduceat(crossings.min(axis=1), starts, axis=1) - slack
            high = np.maximum.reduceat(crossings.max(axis=1), starts, axis=1) + slack
            grids[a, k], span = _gridded(np.minimum(low[:-1], low[1:]), np.maximum(high[:-1], high[1:]), cells)
            spans.append(span)
        for face in (2 * a, 2 * a + 1):
            centres, radii = _bin_cones(face, slopes)
            for i in range(bins):
                bounds = _congruence_bounds(centres[i], radii[i], axes, spreads)
                j, cluster = np.nonzero(bounds)
                _paint(layers[face, i], j, spans[0][:, i, cluster], spans[1][:, j, cluster], bounds[j, cluster])
    tiles = layers.reshape(-1, cells // TILES, cells).max(axis=1).reshape(-1, cells // TILES).any(axis=1)
    _mark_outlines(layers)
    strips = layers.reshape(-1, cells, cells // _STRIP, _STRIP).swapaxes(1, 2).reshape(layers.shape)
    return RayTable(strips, grids, np.packbits(tiles, bitorder="little").view("<i8").reshape(6, bins, bins))


def look_up(table: RayTable, origins: Floats, directions: Floats, offsets: Floats) -> Ints:
    """The (offsets, rays) congruence bounds of the rays when their origins are moved by each offset."""
    bins, cells = table.congruence_bounds.shape[2:4]
    ray, a = np.arange(len(directions)), np.abs(directions).argmax(axis=1)
    index = (2 * a + (directions[ray, a] < 0))[None]
    positions = []
    for k in range(2):
        b = (a + 1 + k) % 3
        slope = directions[ray, b] / directions[ray, a]
        which = np.minimum(((slope + 1) * (bins / 2)).astype(np.intp), bins - 1)
        scale, shift = table.grids[a, k, which].T
        across = np.zeros((3, len(ray)))
        across[b, ray], across[a, ray] = scale, -slope * scale
        positions.append(np.clip(offsets @ across + (dot(origins, across.T) + shift), 0, cells - 1).astype(np.intp))
        index = index * bins + which
    return table.congruence_bounds.ravel()[index * cells**2 + place_in_layer(positions[0], positions[1], cells)]


def place_in_layer(row: Any, column: Any, cells: int) -> Any:
    """Where a cell is stored. The kernels compile this too."""
    return row * _STRIP + column + (column & -_STRIP) * (cells - 1)


def _mark_outlines(layers: Ints) -> None:
    """Raises entries to an even number within `_OUTLINE` cells of a certain miss, and to an odd one elsewhere."""
    for part in layers.reshape(6, -1):
        inner = part > 0
        for step in (1, layers.shape[-1]) * _OUTLINE:
            inner[step:-step] &= inner[: -2 * step] & inner[2 * step :]
        part += ((part & 1) != inner) & (part < BOUND_SCALE)


def _clusters(patch: Mesh) -> tuple[Ints, Ints]:
    """An order of the faces, and where each cluster starts in it."""
    cell = np.floor(patch.triangles.mean(axis=1) / (_CLUSTER * patch.size)).astype(np.int64)
    label = np.unique(cell @ [1 << 40, 1 << 20, 1], return_inverse=True)[1]
    order = np.argsort(label, kind="stable")
    return order, np.flatnonzero(np.diff(label[order], prepend=-1))


def _normal_cones(patch: Mesh, order: Ints, starts: Ints) -> tuple[Floats, Floats]:
    """Axis and half-angle of a cone around each cluster's face and vertex normals, and so around their blends."""
    normals = np.concatenate([patch.vertex_normals[patch.faces[order]], patch.face_normals[order, None]], axis=1)
    axes = unit(np.add.reduceat(normals.sum(axis=1), starts))
    own_axis = np.repeat(axes, np.diff(starts, append=len(order)), axis=0)
    cosines = np.minimum.reduceat(dot(normals, own_axis[:, None]).min(axis=1), starts)
    # A cone wider than a half-space does not hold the blends of its members.
    return axes.astype(np.float32), np.where(cosines > 0, np.arccos(cosines.clip(0, 1)), np.pi).astype(np.float32)


def _gridded(low: Floats, high: Floats, cells: int) -> tuple[Floats, Ints]:
    """Each bin's grid, and the (2, bins, clusters) first and last cells of the intervals."""
    start, stop = low.min(axis=1, keepdims=True), high.max(axis=1, keepdims=True)
    scale = (cells - 2) / (stop - start) * (1 - 1e-6)
    return np.c_[scale, 1 - start * scale], 1 + ((np.stack([low, high]) - start) * scale).astype(np.int32)


def _bin_cones(face: int, slopes: Floats) -> tuple[Floats, Floats]:
    """The reversed direction at the middle of each of a face's bins, and the angle to its farthest corner."""
    sx, sy = np.meshgrid(slopes, slopes, indexing="ij")
    corners = unit(np.roll(np.stack([np.ones_like(sx), sx, sy], axis=-1), face // 2, axis=-1)) * (1 if face % 2 else -1)
    four = np.stack([corners[:-1, :-1], corners[:-1, 1:], corners[1:, :-1], corners[1:, 1:]])
    centres = unit(four.sum(axis=0))
    return centres.astype(np.float32), (np.arccos(dot(four, centres).min(axis=0)) + _ANGLE_SLACK).astype(np.float32)


def _congruence_bounds(centres: Floats, radii: Floats, axes: Floats, spreads: Floats) -> Ints:
    """The (bins, clusters) entries. By the triangle inequality no hit has an angle below that between the two cones."""
    least = np.arccos(np.clip(centres @ axes.T, -1, 1)) - radii[:, None] - spreads
    return np.ceil(BOUND_SCALE * np.clip(1 - least * (2 / np.pi), 0, 1)).astype(np.uint8)


def _paint(layers: Ints, layer: Ints, x: Ints, y: Ints, values: Ints) -> None:
    """Raises boxes of (n, cells, cells) layers to their values; `x` and `y` hold first and last cells.

    A box is the union of four blocks with power-of-two sides, so only its four corners are written, on the sheet
    for that size of block. Each sheet is then folded into the one for blocks of half the size.
    """
    if not len(values):
        return
    cells = layers.shape[1]
    level_of = np.log2(np.arange(1, cells + 1)).astype(np.int32)
    level_x, level_y = level_of[x[1] - x[0]], level_of[y[1] - y[0]]
    sheets = np.zeros((level_x.max() + 1, level_y.max() + 1, layers.size), dtype=np.uint8)
    base = (level_x * sheets.shape[1] + level_y) * layers.size + layer * cells**2
    for row in (x[0], x[1] + 1 - (1 << level_x)):
        for column in (y[0], y[1] + 1 - (1 << level_y)):
            np.maximum.at(sheets.ravel(), base + row * cells + column, values)
    layers[:] = _folded(_folded(sheets, cells), 1).reshape(layers.shape)


def _folded(sheets: Ints, stride: int) -> Ints:
    """Blocks never reach the end of a row or layer, so shifting the flattened sheet cannot spill into the next."""
    for level in range(len(sheets) - 1, 0, -1):
        shift, coarse, fine = stride << (level - 1), sheets[level], sheets[level - 1]
        np.maximum(fine, coarse, out=fine)
        np.maximum(fine[..., shift:], coarse[..., :-shift], out=fine[..., shift:])
    return sheets[0]
