"""Draws a gap map on the bones, and face-on beside them, since each bone hides the other's covered part."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...._arrays import Floats
from ...._explore.analysis.gaps import GapMap, Surface, area_text
from ...._figures import palette
from ...._figures.bones.camera import Camera, face_on_cameras
from ...._joints.joint import Joint
from ...host import canvas, file_state

# In unscaled pixels: a view's side, the margin round it, and a line of text.
_SIDE, _MARGIN, _LINE = 130, 8, 16
INSET_WIDTH = 2 * _SIDE + 3 * _MARGIN
_BAR_STEPS = 50


@dataclass
class _Painted(file_state.Part):
    """Each map's batches by measure, and for each patch its camera and its faces from the farthest to the nearest."""

    batches: WeakKeyDictionary[GapMap, dict[str, list[list[Any]]]] = field(default_factory=WeakKeyDictionary)
    views: WeakKeyDictionary[Surface, tuple[Camera, Any]] = field(default_factory=WeakKeyDictionary)


def paint(joint: Joint, found: GapMap, measure: str, bone: int, placement: Floats) -> None:
    """Draw one bone's patches, with its frame at a 4×4 placement."""
    with gpu.matrix.push_pop():  # type: ignore[attr-defined]
        gpu.matrix.multiply_matrix(Matrix(placement.tolist()))
        for batch in _batches(joint, found, measure)[bone]:
            batch.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))


def draw_inset(context: Any, joint: Joint, found: GapMap, measure: str) -> None:
    """At the lower right, beside the sidebar."""
    scale, overlap = context.preferences.system.ui_scale, context.preferences.system.use_region_overlap
    side, margin, line, width = scale * np.array([_SIDE, _MARGIN, _LINE, INSET_WIDTH - _MARGIN])
    sidebar = sum(region.width for region in context.area.regions if region.type == "UI" and overlap)
    left, bottom = context.region.width - sidebar - width, 2 * margin
    canvas.boxes(np.array([[left - margin, margin]]), (width, side + 5.5 * line + 2 * margin), canvas.BACKGROUND)
    middle = bottom + 3.5 * line + side / 2

    def write(words: str, x: float, y: float, align: float = 0.5, colour: Any = canvas.TEXT) -> None:
        canvas.text(words, (x, y), scale=scale, align=align, colour=colour, most=2 * side)

    for bone, name in enumerate(("Proximal", "Distal")):
        x, camera, flat = left + (bone + 0.5) * side, _view(joint, found, bone, 0)[0], np.eye(4)
        flat[:3, :3] = np.diag([1, 1, 0]) @ camera.axes * side / camera.height
        flat[:3, 3] = (x, middle, 0) - flat[:3, :3] @ camera.centre
        paint(joint, found, measure, bone, flat)
        covered, whole = found.areas[bone].sum(axis=0)
        write(f"{name}, covered", x, middle + side / 2 + 1.5 * line, colour=canvas.QUIET)
        write(area_text(covered, whole, joint.unit), x, middle + side / 2 + 0.5 * line)
        for patch, surface in zip(joint.patch_names, found.surfaces[bone], strict=True):
            if patch != "patch":
                place = flat[0] @ np.r_[surface.points.mean(axis=0), 1]
                write(patch[0].upper(), place, middle - side / 2, colour=canvas.QUIET)
    steps = np.arange(_BAR_STEPS)
    colours = np.c_[palette.ramp(palette.MAPS[measure], steps / (_BAR_STEPS - 1)), np.ones(_BAR_STEPS)]
    corners = np.c_[left + 2 * side * steps / _BAR_STEPS, np.full(_BAR_STEPS, bottom + 1.1 * line)]
    canvas.boxes(corners, (2 * side / _BAR_STEPS, 0.5 * line), colours)
    over = f", of {found.poses:,} frames" * (found.poses > 1)
    write(found.label(measure, joint.unit) + over, left + side, bottom + 2.2 * line)
    ends = ("0", "100") if measure == "share" else (f"{found.scale[0]:.3g}", f"≥ {found.scale[1]:.3g}")
    for align, end in enumerate(ends):
        write(end, left + 2 * side * align, bottom + line / 2, align)


def _batches(joint: Joint, found: GapMap, measure: str) -> list[list[Any]]:
    kept = _Painted.current().batches.setdefault(found, {})
    if measure not in kept:
        kept[measure] = [
            [
                _batch(found.surfaces[bone][side], measure, shares, _view(joint, found, bone, side)[1])
                for side, shares in enumerate(rows)
            ]
            for bone, rows in enumerate(found.shares(measure))
        ]
    return kept[measure]


def _batch(surface: Surface, measure: str, shares: Floats, faces: Any) -> Any:
    colours = palette.map_colours(measure, *surface.at_vertices(shares))
    content: Any = {
        "pos": surface.mesh.vertices.astype(np.float32),
        "color": np.c_[colours, np.ones(len(colours))].astype(np.float32),
    }
    return batch_for_shader(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", content, indices=faces)


def _view(joint: Joint, found: GapMap, bone: int, side: int) -> tuple[Camera, Any]:
    """The inset has no depth buffer, so near faces must come last."""
    views, surface = _Painted.current().views, found.surfaces[bone][side]
    if surface not in views:
        camera = face_on_cameras(joint, [[each.mesh for each in patches] for patches in found.surfaces])[bone]
        order = camera.seen(surface.mesh.triangles.mean(axis=1))[:, 2].argsort()
        views[surface] = camera, surface.mesh.faces[order].astype(np.uint32)
    return views[surface]
