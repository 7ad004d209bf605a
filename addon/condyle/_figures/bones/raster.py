"""A small renderer: smoothly shaded triangles and lines, with a depth buffer and several samples to a pixel."""

import math
from contextlib import nullcontext

import numpy as np
from PIL import Image

from ..._arrays import Floats, Ints
from ..._engines.compiled.jit import compiling, entry, inlined
from ..._geometry.mesh import Mesh
from .camera import Camera

# A corner whose vertex normal is farther from its face's than this cosine lies on a crease, which stays sharp.
_CREASE = 0.75
# In the camera's axes: a light from the upper left, and the direction half way from it to the eye.
_LIGHT, _HALF_WAY = (-0.42, 0.56, 0.714), (-0.227, 0.302, 0.926)
_AMBIENT, _KEY, _HEADLIGHT, _GLOSS = 0.3, 0.48, 0.28, 0.1
_MOST_SAMPLES = 16_000_000


class Layer:
    """A picture being drawn: white, with the depth of what is nearest at each sample."""

    def __init__(self, camera: Camera, size: tuple[int, int]) -> None:
        """`size` is the width and height in pixels."""
        self.camera, self._samples = camera, int(np.clip(math.sqrt(_MOST_SAMPLES / math.prod(size)), 1, 3))
        shape = size[1] * self._samples, size[0] * self._samples
        self._scale = shape[0] / camera.height
        self.nearness = np.full(shape, -np.inf, dtype=np.float32)
        self.colours = np.full((*shape, 3), 255, dtype=np.uint8)

    def draw_mesh(self, mesh: Mesh, colours: Floats, lift: float = 0.0) -> None:
        """`colours` is one colour, or one for each vertex. `lift` brings the mesh that much nearer to the eye."""
        points = self._placed(mesh.vertices) + np.array([0, 0, lift * self._scale])
        self._draw(points, mesh.faces, mesh.vertex_normals @ self.camera.axes.T, colours, lit=True)

    def draw_lines(self, starts: Floats, ends: Floats, colours: Floats, width: float) -> None:
        """Draws n lines, each of its own colour and `width` pixels wide."""
        starts, ends = self._placed(starts), self._placed(ends)
        angles = np.arctan2(*(ends - starts)[:, 1::-1].T)
        along = width * self._samples / 2 * np.c_[np.cos(angles), np.sin(angles), np.zeros(len(angles))]
        aside = along[:, [1, 0, 2]] * (-1, 1, 0)
        corners = np.stack([starts - along - aside, starts - along + aside, ends + along + aside, ends + along - aside])
        points = corners.swapaxes(0, 1).reshape(-1, 3)
        faces = (4 * np.arange(len(starts))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
        self._draw(points, faces, points, np.repeat(colours, 4, axis=0), lit=False)

    def show_through(self, other: "Layer", opacity: float) -> None:
        """Adds another layer, which shows with this opacity where it is hidden."""
        drawn = np.flatnonzero(other.nearness > -np.inf)
        share = np.where(other.nearness.ravel()[drawn] >= self.nearness.ravel()[drawn], 1, np.float32(opacity))[:, None]
        own, added = self.colours.reshape(-1, 3), other.colours.reshape(-1, 3)
        own[drawn] = (1 - share) * own[drawn] + share * added[drawn] + 0.5

    def pixels(self) -> Ints:
        """The (height, width, 3) picture, top row first."""
        return np.asarray(Image.fromarray(self.colours).reduce(self._samples))[::-1]

    def _placed(self, points: Floats) -> Floats:
        height, width = self.nearness.shape
        return self.camera.seen(points) * self._scale + ((width - 1) / 2, (height - 1) / 2, 0)

    def _draw(self, points: Floats, faces: Ints, normals: Floats, colours: Floats, *, lit: bool) -> None:
        # One type for each argument, so that one compiled kernel serves.
        vertices = np.ascontiguousarray(np.c_[points, normals, np.broadcast_to(colours, points.shape)], dtype=float)
        with nullcontext() if _fill.signatures else compiling():  # type: ignore[attr-defined]
            _fill(vertices, np.array(faces, dtype=np.int32, order="C"), lit, self.nearness, self.colours)


@entry
def _fill(vertices: Floats, faces: Ints, lit: bool, nearness: Floats, colours: Ints) -> None:
    """Each row of `vertices` is a place in samples, a normal and a colour. Both sides of a face are drawn."""
    height, width = nearness.shape
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        ux, uy, uz, vx, vy, vz = b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2]
        area = ux * vy - uy * vx
        left, right = max(min(a[0], b[0], c[0]), 0.0), min(max(a[0], b[0], c[0]), width - 1.0)
        low, high = max(min(a[1], b[1], c[1]), 0.0), min(max(a[1], b[1], c[1]), height - 1.0)
        if area == 0 or left > right or low > high:
            continue
        flat = _unit(uy * vz - uz * vy, uz * vx - ux * vz, area)
        first, second, third = _normal_at(a, flat), _normal_at(b, flat), _normal_at(c, flat)
        side = 1.0 if area > 0 else -1.0
        for y in range(math.ceil(low), math.floor(high) + 1):
            for x in range(math.ceil(left), math.floor(right) + 1):
                u, v = ((x - a[0]) * vy - (y - a[1]) * vx) / area, (ux * (y - a[1]) - uy * (x - a[0])) / area
                w, z = 1 - u - v, a[2] + u * uz + v * vz
                if min(u, v, w) < -1e-9 or z <= nearness[y, x]:
                    continue
                nearness[y, x] = z
                nx, ny, nz = _unit(
                    side * (w * first[0] + u * second[0] + v * third[0]),
                    side * (w * first[1] + u * second[1] + v * third[1]),
                    side * (w * first[2] + u * second[2] + v * third[2]),
                )
                light, shine = _lighting(nx, ny, nz) if lit else (1.0, 0.0)
                for channel in range(3):
                    colour = w * a[6 + channel] + u * b[6 + channel] + v * c[6 + channel]
                    colours[y, x, channel] = int(255 * min(light * colour + shine, 1.0) + 0.5)


@inlined
def _unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    length = math.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length


@inlined
def _normal_at(vertex: Floats, flat: tuple[float, float, float]) -> tuple[float, float, float]:
    smooth = vertex[3] * flat[0] + vertex[4] * flat[1] + vertex[5] * flat[2] > _CREASE
    return (vertex[3], vertex[4], vertex[5]) if smooth else flat


@inlined
def _lighting(x: float, y: float, z: float) -> tuple[float, float]:
    """How much of its own colour a surface with this normal shows, and how much white."""
    key = max(x * _LIGHT[0] + y * _LIGHT[1] + z * _LIGHT[2], 0.0)
    gloss = max(x * _HALF_WAY[0] + y * _HALF_WAY[1] + z * _HALF_WAY[2], 0.0) ** 24
    return _AMBIENT + _KEY * key + _HEADLIGHT * math.sqrt(max(z, 0.0)), _GLOSS * gloss
