"""Every joint's score on every frame, as a strip along the bottom of the viewport."""

from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np

from ..._arrays import Floats
from ..._figures import palette
from ..._stride.audit import Audit
from ..host import canvas
from ..joint import records
from ..joint.display import CondyleDisplay
from ..joint.gaps.painting import INSET_WIDTH
from ..results import map_overlay
from . import checks
from .settings import CondyleStride

# Failing is warm and passing is cool, and the two differ in lightness too.
PASSING, FAILING = ("#35709c", "#1f4466"), ("#ffd866", "#f0782a", "#c8232c")
NOT_VIABLE, OTHER_FAULT, NO_SCORE = "#ff33cc", "#ffffff", "#777777"
# The faults that a cell's colour shows. Any other gets a dot.
_COLOURED = ("uncalibrated", "not_viable", "low_score", "half_frame")
# A score this many points below the threshold has the last colour.
_WORST = 15
# In unscaled pixels.
_MARGIN, _NAMES, _ROW, _HEAD, _FOOT, _READOUT, _NARROWEST = 8, 74, 12, 24, 18, 200, 380


class Strip(NamedTuple):
    """The cells' box in the region's pixels. `scale` is the interface's."""

    audit: Audit
    left: float
    bottom: float
    width: float
    height: float
    scale: float

    @property
    def cell(self) -> Floats:
        return np.array([self.width, self.height]) / self.audit.score.shape

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.left <= self.width and 0 <= y - self.bottom <= self.height

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """The nearest frame's row in the audit, and the nearest joint's link."""
        place = np.array([x - self.left, self.bottom + self.height - y]) // self.cell
        row, link = np.clip(place, 0, np.subtract(self.audit.score.shape, 1))
        return int(row), int(link)

    def corner(self, row: Any, link: Any) -> Floats:
        """The lower left of cells."""
        x, y = np.broadcast_arrays(row * self.cell[0], self.height - (link + 1) * self.cell[1])
        return np.stack([self.left + x, self.bottom + y], axis=-1)


def strip_of(context: Any) -> Strip | None:
    """Beside the readout and the pose map, or at the top where they leave too little room."""
    space, region, check = context.space_data, context.region, checks.last(context.scene)
    if not (check and check.audit and CondyleStride.of(context.scene).show_strip):
        return None
    if not (space and space.type == "VIEW_3D" and space.overlay.show_overlays):
        return None
    scale, inset = context.preferences.system.ui_scale or 1, map_overlay.inset_of(context)
    covered = {each.type: each.width * context.preferences.system.use_region_overlap for each in context.area.regions}
    edge, right = covered.get("TOOLS", 0), region.width - covered.get("UI", 0) - 2 * _MARGIN * scale
    left = (inset.left + inset.width if inset else edge) + _READOUT * scale * CondyleDisplay.of(context.scene).readout
    right -= INSET_WIDTH * scale * (CondyleDisplay.of(context.scene).gaps != "off")
    height, bottom = min(_ROW * scale * len(check.audit.scores), region.height / 3), (_MARGIN + _FOOT) * scale
    if right - left < _NARROWEST * scale:
        left, right, bottom = edge, right - 90 * scale, region.height - height - (_HEAD + 110) * scale
    left += (_MARGIN + _NAMES) * scale
    return Strip(check.audit, left, bottom, right - left, height, scale) if right - left >= 60 * scale else None


def colours_of(audit: Audit) -> Floats:
    """(frames, links, 3)"""
    threshold, score = audit.goals.threshold, np.nan_to_num(audit.score)
    passing = palette.ramp(PASSING, (score - threshold) / (100 - threshold or 1))
    colours = np.where(audit.failing[..., None], palette.ramp(FAILING, (threshold - score) / _WORST), passing)
    colours[audit.flags["uncalibrated"]] = palette.rgb(NO_SCORE)
    colours[audit.flags["not_viable"] | audit.flags["half_frame"]] = palette.rgb(NOT_VIABLE)
    return colours


def _draw() -> None:
    context: Any = bpy.context
    strip, check = strip_of(context), checks.last(context.scene)
    if strip is None or check is None:
        return
    scale, audit = strip.scale, strip.audit
    low = np.array([[strip.left - _NAMES * scale, strip.bottom - _FOOT * scale]])
    size = strip.width + (_NAMES + _MARGIN) * scale, strip.height + (_HEAD + _FOOT) * scale
    canvas.boxes(low, size, canvas.BACKGROUND)
    if check.drawn[1] != strip[1:]:
        check.drawn = _cells(strip), strip[1:]
    check.drawn[0].draw(canvas.shader())
    stale = checks.is_stale(context.scene, check)
    if stale:
        canvas.boxes(low, size, (*canvas.BACKGROUND[:3], 0.7))
    _labels(strip, context.scene)
    _heading(strip, "Changed since: check again" if stale else audit.verdict)
    gpu.state.blend_set("NONE")


def _cells(strip: Strip) -> Any:
    audit, square = strip.audit, np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    rows, links = np.indices(audit.score.shape).reshape(2, -1)
    size = strip.cell - (strip.cell >= 5 * strip.scale)
    # Failing cells are drawn last and at least a pixel wide, so that none is lost in a long animation.
    order = np.argsort(audit.failing.ravel(), kind="stable")
    cells = strip.corner(rows, links)[order, None] + square * np.maximum(size, 1)
    other = np.any([flags for kind, flags in audit.flags.items() if kind not in _COLOURED], axis=0)
    dots = strip.corner(*np.nonzero(other))[:, None] + size / 2 + (square - 0.5) * 2.5 * strip.scale
    colours = np.r_[colours_of(audit).reshape(-1, 3)[order], np.tile(palette.rgb(OTHER_FAULT), (len(dots), 1))]
    return canvas.quads(np.pad(np.r_[cells, dots], ((0, 0), (0, 0), (0, 1))), np.c_[colours, np.ones(len(colours))])


def _labels(strip: Strip, scene: Any) -> None:
    scale, frames, active = strip.scale, strip.audit.cycle.frames, records.active(scene)
    for link, name in enumerate(strip.audit.foot.names) if strip.cell[1] >= 9 * scale else ():
        colour = canvas.TEXT if active and name == records.name_of(active) else canvas.QUIET
        at = strip.corner(0, link) + np.array([-5 * scale, strip.cell[1] / 2])
        canvas.text(name, at, scale=scale, colour=colour, align=1, most=(_NAMES - 8) * scale)
    steps = np.outer(10 ** np.arange(5), [1, 2, 5]).ravel()
    step, y = steps[np.argmax(steps * strip.cell[0] >= 40 * scale)], strip.bottom - _FOOT * scale / 2
    now = scene.frame_current - frames[0]
    for row in np.flatnonzero(frames % step == 0):
        if abs(row - now) * strip.cell[0] > 22 * scale:
            at = strip.left + (row + 0.5) * strip.cell[0], y
            canvas.text(f"{frames[row]:g}", at, scale=scale, colour=canvas.QUIET, align=0.5)
    if 0 <= now < len(frames):
        box = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (strip.cell[0], strip.height)
        box += (strip.left + now * strip.cell[0] - 0.5, strip.bottom)
        canvas.lines(np.stack([box[:-1], box[1:]], axis=1), canvas.TEXT, 1.5 * scale)
        canvas.text(str(scene.frame_current), (box[0, 0] + strip.cell[0] / 2, y), scale=scale, align=0.5)


def _heading(strip: Strip, title: str) -> None:
    scale, threshold = strip.scale, strip.audit.goals.threshold
    y, x = strip.bottom + strip.height + _HEAD * scale / 2, strip.left + strip.width
    start = strip.left - (_NAMES - _MARGIN) * scale
    start += canvas.text(title, (start, y), scale=scale, size=11)
    keys = [(f"≥ {threshold:g}", PASSING[0]), (f"< {threshold:g}", FAILING[1]), ("Not viable", NOT_VIABLE)]
    keys += [("No score", NO_SCORE)] * bool(strip.audit.flags["uncalibrated"].any())
    for words, colour in reversed(keys) if x - start >= 55 * scale * len(keys) else ():
        x -= canvas.text(words, (x, y), scale=scale, colour=canvas.QUIET, align=1) + 12 * scale
        canvas.boxes(np.array([[x, y - 4 * scale]]), (8 * scale, 8 * scale), (*palette.rgb(colour), 1))
        x -= 10 * scale


OVERLAYS = {"POST_PIXEL": _draw}
