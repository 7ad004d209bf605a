"""A pose map that can be turned and clicked: its camera, its axes and its cubes, ready for any renderer."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._explore.result import HIGH_SCORE
from . import palette
from .chart import Raster, raster_of
from .pose_map import PoseMap

_MOST_VOXELS, _MOST_FAINT_VOXELS = 3_000_000, 250_000
_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 45, 60, 90, 180, 360)


@dataclass(frozen=True, eq=False)
class Camera:
    """A parallel view, with lar upward, that keeps the box `limits` (2, 3) within `room` pixels about `centre`."""

    limits: Floats
    azimuth: float
    elevation: float
    centre: tuple[float, float]
    room: tuple[float, float]

    @cached_property
    def axes(self) -> Floats:
        """Rows: right, up, and towards the eye."""
        turn, tilt = np.radians([self.azimuth, self.elevation])
        eye = np.array([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
        right = np.array([-np.sin(turn), np.cos(turn), 0])
        return np.array([right, np.cross(eye, right), eye])

    @property
    def scale(self) -> float:
        """Pixels a degree; the same at every azimuth, so that the map does not pulse as it turns."""
        fe, abad, lar = np.ptp(self.limits, axis=0)
        across, tilt = np.hypot(fe, abad), np.radians(self.elevation)
        return float(min(self.room[0] / across, self.room[1] / (lar * np.cos(tilt) + across * abs(np.sin(tilt)))))

    @property
    def octant(self) -> tuple[int, ...]:
        """Which side of each axis the eye is on, as ±1."""
        return tuple(1 if along >= 0 else -1 for along in self.axes[2])

    @cached_property
    def matrix(self) -> Floats:
        """(4, 4), from the map to pixels."""
        matrix = np.diag([0.0, 0, 0, 1])
        matrix[:2, :3] = self.scale * self.axes[:2]
        matrix[:2, 3] = self.centre - matrix[:2, :3] @ self.limits.mean(axis=0)
        return matrix

    def pixels(self, points: Floats) -> Floats:
        return points @ self.matrix[:2, :3].T + self.matrix[:2, 3]

    def ray(self, x: float, y: float) -> tuple[Floats, Floats]:
        """The origin and direction of the line of sight through a pixel."""
        offset = np.r_[(np.array([x, y]) - self.centre) / self.scale, 1000]
        return self.limits.mean(axis=0) + offset @ self.axes, -self.axes[2]

    def walls(self) -> Floats:
        """(9, 2, 3): the edges of the box's three far walls."""
        near = self.limits[(np.array(self.octant) + 1) // 2, range(3)]
        return np.array([edge for axis in range(3) for edge in self._edges(axis) if not (edge == near).all(1).any()])

    def ruler(self, axis: int, label: tuple[float, float]) -> tuple[Floats, Floats, Floats, Floats]:
        """An outer edge along an axis: its middle, its outward direction, and ticks that leave room for a label.

        `label` is its width and height. The ticks come as values and as pixels.
        """
        edges = self._edges(axis)
        middles, along = self.pixels(edges.mean(axis=1)), self.matrix[:2, axis]
        length = float(np.linalg.norm(along)) or 1e-12
        outward = np.array([along[1], -along[0]]) / length
        outward *= 1 if outward @ ((-1, 0) if axis == 2 else (0.01, -1)) >= 0 else -1
        chosen = int((middles @ outward).argmax())
        step = next((step for step in _TICK_STEPS if (step * np.abs(along) >= label).any()), np.inf)
        low, high = self.limits[:, axis]
        values = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step if step < np.inf else np.empty(0)
        points = np.repeat(edges[chosen, :1], len(values), axis=0)
        points[:, axis] = values
        return middles[chosen], outward, values + 0.0, self.pixels(points)

    def _edges(self, axis: int) -> Floats:
        """The (4, 2, 3) ends of the box's four edges along an axis."""
        ends = [[np.roll([end, u, v], axis) for end in (0, 1)] for u in (0, 1) for v in (0, 1)]
        return self.limits[np.array(ends), range(3)]


class _Layer(NamedTuple):
    raster: Raster
    rows: Ints
    colour: str | None
    opacity: float


@dataclass(frozen=True, eq=False)
class Cubes:
    """Solid cubes for what reaches the threshold or, by viability, is viable; the rest as a faint shell.

    By share, they are solid where every rig reaches it, and faint where some do.

    `shells` keeps the layers that no threshold changes. Maps of one result with the same axes may share it.
    """

    pose_map: PoseMap
    zoomed: bool = False
    shells: dict[str, _Layer] = field(default_factory=dict)

    @cached_property
    def limits(self) -> Floats:
        return self.pose_map.limits({"score": self.zoomed, "share": True}.get(self.pose_map.colour, False))

    @cached_property
    def layers(self) -> list[_Layer]:
        """The faintest first, and the solid one last."""
        pose_map, result = self.pose_map, self.pose_map.result
        visited = np.ones(len(result), dtype=bool)
        layers = [] if result.complete else [self._shell("visited", visited, palette.NOT_VIABLE, 0.15)]
        if pose_map.colour == "limits":
            layers.append(self._layer(pose_map.removed, palette.REMOVED, 0.35))
        if pose_map.colour in ("viability", "limits"):
            return [*layers, self._shell("solid", result.viable, palette.VIABLE, 1)]
        if pose_map.colour == "share":
            doubtful = self._shell("doubtful", pose_map.high, palette.DOUBTFUL[1], 0.45)
            return [doubtful, self._shell("sure", pose_map.sure, palette.HIGH, 1)]
        faint = [] if self.zoomed and pose_map.high.any() else [*layers, self._shell("faint", result.viable, None, 0.4)]
        return [*faint, self._layer(pose_map.high, None, 1)]

    @cached_property
    def coarsened(self) -> float | None:
        """The edge of the solid cubes, where there were too many cells to give each its own."""
        raster, rows, *_ = self.layers[-1]
        return raster.pitch if raster.pitch > self.pose_map.sizes[rows].min(initial=np.inf) else None

    def quads(self, octant: tuple[int, ...]) -> tuple[Floats, Floats]:
        """(n, 4, 3) corners and (n, 4) colours, in an order that needs no depth test from any eye in this octant."""
        quads, colours = [], []
        for layer in self.layers:
            corners, cells, facing = layer.raster.faces(list(enumerate(octant)))
            order = np.argsort(corners.sum(axis=1) @ octant)
            scores = self.pose_map.scores[layer.rows[cells[order]]]
            tints = palette.rgb(layer.colour) if layer.colour else palette.score_colours(scores, self.red_from)
            quads.append(corners[order])
            colours.append(np.c_[tints * palette.SHADES[facing[order], None], np.full(len(order), layer.opacity)])
        return np.concatenate(quads), np.concatenate(colours)

    @property
    def red_from(self) -> float:
        """Lowering the threshold shows more cubes and leaves each its colour."""
        return max(HIGH_SCORE, self.pose_map.threshold)

    def pick(self, origin: Floats, direction: Floats) -> int | None:
        """The row of the solid cube that a ray meets first, or else of the best viable one behind the faint shell."""
        for layer in reversed(self.layers):
            rows = layer.rows[layer.raster.along(origin, direction)]
            rows = rows[self.pose_map.result.viable[rows]]
            if len(rows):
                return int(rows[0] if layer.opacity == 1 else rows[self.pose_map.scores[rows].argmax()])
        return None

    def _shell(self, name: str, chosen: Flags, colour: str | None, opacity: float) -> _Layer:
        if name not in self.shells:
            self.shells[name] = self._layer(chosen, colour, opacity)
        return self.shells[name]

    def _layer(self, chosen: Flags, colour: str | None, opacity: float) -> _Layer:
        pose_map, rows = self.pose_map, np.flatnonzero(chosen)
        most = _MOST_VOXELS if opacity == 1 else _MOST_FAINT_VOXELS
        raster = raster_of(pose_map.points(rows), pose_map.sizes[rows], pose_map.scores[rows], most)
        return _Layer(raster, rows, colour, opacity)
