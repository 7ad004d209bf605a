"""Boxes, lines and text in a viewport's pixels, for the insets that are drawn over it."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..._arrays import Floats

BACKGROUND, TEXT, QUIET = (0.09, 0.09, 0.1, 0.98), (0.92, 0.92, 0.92, 1), (0.65, 0.65, 0.65, 1)


def view_axes() -> Floats:
    """The right, up and backward of the viewport that is being drawn, as rows in the world."""
    context: Any = bpy.context
    return np.array(context.region_data.view_matrix)[:3, :3]


def pixels_of(points: Floats) -> Floats:
    """Where (n, 3) points of the world appear in that viewport; NaN behind the eye."""
    context: Any = bpy.context
    x, y, _, w = np.array(context.region_data.perspective_matrix) @ np.c_[points, np.ones(len(points))].T
    return (np.c_[x, y] / np.where(w > 0, w, np.nan)[:, None] + 1) / 2 * (context.region.width, context.region.height)


def shader() -> Any:
    return gpu.shader.from_builtin("FLAT_COLOR")


def quads(corners: Floats, colours: Any) -> Any:
    """(n, 4, 3) corners, and one colour or one each."""
    if not len(corners):
        return None
    tints = np.repeat(np.broadcast_to(colours, (len(corners), 4)), 4, axis=0)
    triangles: Any = (4 * np.arange(len(corners))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3).astype(np.uint32)
    content: Any = {"pos": corners.reshape(-1, 3).astype(np.float32), "color": tints.astype(np.float32)}
    return batch_for_shader(shader(), "TRIS", content, indices=triangles)


def fill(corners: Floats, colours: Any) -> None:
    """(n, 4, 2) corners in pixels."""
    if batch := quads(np.pad(corners, ((0, 0), (0, 0), (0, 1))), colours):
        gpu.state.blend_set("ALPHA")
        batch.draw(shader())


def boxes(lows: Floats, size: tuple[float, float], colours: Any) -> None:
    fill(lows[:, None] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size, colours)


def diamonds(centres: Floats, radius: float, colour: Any) -> None:
    fill(centres[:, None] + radius * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]), colour)


def lines(ends: Floats, colour: Any, width: float) -> None:
    """(n, 2, 2) ends in pixels. Any with a NaN is left out."""
    ends = ends[~np.isnan(ends).any(axis=(1, 2))]
    program: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    if len(ends):
        points: Any = np.pad(ends.reshape(-1, 2), ((0, 0), (0, 1))).astype(np.float32)
        program.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        program.uniform_float("lineWidth", width)
        program.uniform_float("color", colour)
        gpu.state.blend_set("ALPHA")
        batch_for_shader(program, "LINES", {"pos": points}).draw(program)


def text(
    words: str, at: Any, *, scale: float, size: float = 10, colour: Any = TEXT, align: float = 0, most: float = np.inf
) -> float:
    """`at` is half way up the text, and `align` of the way along it. Gives its width."""
    blf.size(0, size * scale)
    while len(words) > 2 and blf.dimensions(0, words)[0] > most:
        words = f"{words[:-2]}…"
    width = blf.dimensions(0, words)[0]
    blf.color(0, *colour)
    blf.position(0, round(at[0] - align * width), round(at[1] - 0.36 * size * scale), 0)
    blf.draw(0, words)
    return width
