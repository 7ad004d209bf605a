"""The pose map as an inset in the viewport, so that the bones stay in sight while it is turned and clicked."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ..._errors import CondyleError
from ..._explore.lookup import canonical
from ..._figures import palette
from ..._figures.orbit import Camera, Cubes
from ..._figures.pose_map import curve_through, described
from ..host import canvas
from ..joint import live
from . import pose_map

_WALLS, _MARKER = (0.45, 0.45, 0.45, 1), (1, 0.85, 0.1, 1)
# In unscaled pixels: round the inset, and for the title, the legend and the side labels.
_MARGIN, _TITLE, _LEGEND, _LABELS = 8, 40, 92, 52
# Blender's own two lines of text, above the inset.
_VIEW_NAME = 50
_MOST_POSES = 4000
_KEYS = {"score": "Score", "viability": "Viable", "limits": "Viable", "share": "Doubtful: in some"}


class Inset(NamedTuple):
    """In the region's pixels. `scale` is the interface's."""

    left: float
    bottom: float
    width: float
    height: float
    scale: float

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.left <= self.width and 0 <= y - self.bottom <= self.height

    def camera(self, cubes: Cubes) -> Camera:
        chosen, room = pose_map.settings(), self.height - (_TITLE + _LEGEND) * self.scale
        centre = self.left + self.width / 2 + 6 * self.scale, self.bottom + _LEGEND * self.scale + room / 2
        return Camera(
            cubes.limits,
            chosen.azimuth,
            chosen.elevation,
            centre,
            (self.width - 2 * (_LABELS + _MARGIN) * self.scale, room),
        )


def inset_of(context: Any) -> Inset | None:
    """Where the map is in this viewport: at the upper left, away from the joint, its score and the redo panel."""
    space, region, chosen = context.space_data, context.region, pose_map.settings()
    if not (pose_map.shown() and chosen.visible and space and space.type == "VIEW_3D" and space.overlay.show_overlays):
        return None
    scale = context.preferences.system.ui_scale or 1
    over = [each for each in context.area.regions if context.preferences.system.use_region_overlap]
    beside = {each.type: each.width for each in over}
    headers = sum(each.height for each in over if each.type.endswith("HEADER") and each.alignment == "TOP")
    left, top = beside.get("TOOLS", 0) + _MARGIN * scale, region.height - headers - _VIEW_NAME * scale
    room = region.width - left - beside.get("UI", 0) - _MARGIN * scale
    height = min(max(chosen.size * region.height, 320 * scale), top - _MARGIN * scale)
    inset = Inset(left, top - height, min(height, room), height, scale)
    return inset if min(inset.width, inset.height) >= 220 * scale else None


def _draw() -> None:
    context, entry = bpy.context, pose_map.shown()
    inset = inset_of(context)
    if entry is None or inset is None:
        return
    cubes = pose_map.cubes_of(context.scene, entry)
    camera = inset.camera(cubes)
    gpu.state.blend_set("ALPHA")
    canvas.boxes(np.array([[inset.left, inset.bottom]]), (inset.width, inset.height), canvas.BACKGROUND)
    canvas.lines(camera.pixels(camera.walls()), _WALLS, inset.scale)
    batch = entry.cached("batch", (cubes, camera.octant), lambda: canvas.quads(*cubes.quads(camera.octant)))
    if batch:
        with gpu.matrix.push_pop():  # type: ignore[attr-defined]
            gpu.matrix.multiply_matrix(Matrix(camera.matrix.tolist()))
            batch.draw(canvas.shader())
    _measured(cubes, camera, inset.scale)
    _marker(context.scene, entry, cubes, camera, inset.scale)
    _legend(cubes, inset)
    _rulers(cubes, camera, inset.scale)
    write = partial(canvas.text, scale=inset.scale, most=inset.width - 2 * _MARGIN * inset.scale)
    x, top = inset.left + _MARGIN * inset.scale, inset.bottom + inset.height
    write(entry.result.name, (x, top - 13 * inset.scale), size=12)
    write(described(entry.result), (x, top - 28 * inset.scale), colour=canvas.QUIET)
    coarser = f". Drawn at {cubes.coarsened:g}°" if cubes.coarsened else ""
    write(f"Drag to turn. Click to pose the joint{coarser}", (x, inset.bottom + 10 * inset.scale), colour=canvas.QUIET)
    gpu.state.blend_set("NONE")


def _rulers(cubes: Cubes, camera: Camera, scale: float) -> None:
    for axis, name in enumerate(("FE·cos(ABAD)" if cubes.pose_map.cosine else "FE", "ABAD", "LAR")):
        middle, outward, values, pixels = camera.ruler(axis, (32 * scale, 14 * scale))
        if np.linalg.norm(camera.axes[:2, axis]) < 0.1:
            continue
        canvas.lines(np.stack([pixels, pixels + 4 * scale * outward], axis=1), _WALLS, scale)
        align = 0.5 - 0.5 * outward[0]
        for value, pixel in zip(values, pixels, strict=True):
            canvas.text(
                f"{value:g}°".replace("-", "−"),
                pixel + 10 * scale * outward,
                scale=scale,
                colour=canvas.QUIET,
                align=align,
            )
        canvas.text(name, middle + scale * outward * (38, 27), scale=scale, size=11, align=align)


def _measured(cubes: Cubes, camera: Camera, scale: float) -> None:
    points = cubes.pose_map.measured
    if cubes.pose_map.flexion_alone:
        # Only fe is known, so its range is drawn as two frames across the box.
        (_, low_y, low_z), (_, high_y, high_z) = camera.limits
        ring = [(low_y, low_z), (high_y, low_z), (high_y, high_z), (low_y, high_z), (low_y, low_z)]
        for fe in (np.nanmin(points[:, 0]), np.nanmax(points[:, 0])):
            pixels = camera.pixels(np.array([(fe, *corner) for corner in ring]))
            canvas.lines(np.stack([pixels[:-1], pixels[1:]], axis=1), canvas.TEXT, scale)
    elif len(points):
        points = points[:: len(points) // _MOST_POSES + 1]
        line, dots = camera.pixels(curve_through(points)), camera.pixels(points[~np.isnan(points[:, 0])])
        canvas.lines(np.stack([line[:-1], line[1:]], axis=1), canvas.TEXT, scale)
        canvas.diamonds(dots, 2 * scale, canvas.TEXT)


def _marker(scene: Any, entry: pose_map.Shown, cubes: Cubes, camera: Camera, scale: float) -> None:
    """The joint's present pose, with a line down to the floor. Outside the box it waits at the wall, and is grey."""
    record = pose_map.record_of(scene, entry)
    with suppress(CondyleError):
        if record is not None:
            point = cubes.pose_map.chart.positions(canonical(live.shown(record).configuration[None, :3]))
            inside = np.clip(point, *camera.limits)
            colour = _MARKER if (inside == point).all() else canvas.QUIET
            ends = camera.pixels(np.r_[inside, [[*inside[0, :2], camera.limits[0, 2]]]])
            canvas.lines(ends[None], colour, scale)
            canvas.diamonds(ends[:1], 8 * scale, (0, 0, 0, 1))
            canvas.diamonds(ends[:1], 6 * scale, colour)


def _legend(cubes: Cubes, inset: Inset) -> None:
    scale, chosen = inset.scale, cubes.pose_map
    x, y = inset.left + _MARGIN * scale, inset.bottom + 42 * scale
    if chosen.colour == "share":
        above = y + 16 * scale
        canvas.boxes(np.array([[x, above - 4 * scale]]), (16 * scale, 8 * scale), (*palette.rgb(palette.HIGH), 1))
        canvas.text(f"Sure: ≥ {chosen.threshold:g} in every rig", (x + 22 * scale, above), scale=scale)
        canvas.boxes(np.array([[x, y - 4 * scale]]), (16 * scale, 8 * scale), (*palette.rgb(palette.DOUBTFUL[1]), 0.6))
        x += 22 * scale
    x += canvas.text(_KEYS[chosen.colour], (x, y), scale=scale) + 6 * scale
    width = 0.0
    if chosen.colour == "score":
        width, scores = inset.width * 0.3, np.arange(100) + 0.5
        colours = np.c_[palette.score_colours(scores, cubes.red_from), np.where(scores < chosen.threshold, 0.6, 1)]
        canvas.boxes(
            np.c_[x + width * (scores - 0.5) / 100, np.full(100, y - 4 * scale)], (width / 100, 8 * scale), colours
        )
        cut = x + width * chosen.threshold / 100
        canvas.lines(np.array([[(cut, y - 7 * scale), (cut, y + 7 * scale)]]), canvas.TEXT, scale)
        canvas.text(f"≥ {chosen.threshold:g}", (cut, y + 13 * scale), scale=scale, align=0.5)
        for score in (0, 50, 100):
            canvas.text(
                str(score), (x + width * score / 100, y - 13 * scale), scale=scale, colour=canvas.QUIET, align=0.5
            )
    elif chosen.colour in ("viability", "limits"):
        width = 16 * scale
        canvas.boxes(np.array([[x, y - 4 * scale]]), (width, 8 * scale), (*palette.rgb(palette.VIABLE), 1))
    if chosen.colour == "limits":
        x += width + 12 * scale
        x += canvas.text("Removed", (x, y), scale=scale) + 6 * scale
        canvas.boxes(np.array([[x, y - 4 * scale]]), (width, 8 * scale), (*palette.rgb(palette.REMOVED), 0.6))
    x += width + 20 * scale
    canvas.diamonds(np.array([[x, y]]), 5 * scale, _MARKER)
    x += canvas.text("Pose", (x + 8 * scale, y), scale=scale) + 20 * scale
    if len(chosen.measured):
        canvas.diamonds(np.array([[x, y]]), 2.5 * scale, canvas.TEXT)
        canvas.text("Measured", (x + 6 * scale, y), scale=scale)


OVERLAYS = {"POST_PIXEL": _draw}
