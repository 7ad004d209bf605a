"""Patches, frames, rays and the score, drawn over the viewport. It adds nothing to the scene."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...._arrays import Floats
from ...._errors import CondyleError
from ...._explore.analysis.gaps import GapMap
from ...._geometry.mesh import Mesh
from ...._joints.pose import prism_matrices
from ...host import file_state
from .. import display, frames, guides, joints, live, provenance, records
from ..display import CondyleDisplay
from ..gaps import maps, painting
from ..live import JointState
from ..properties import ROLES, CondyleJoint
from . import drawing, readout

# Patches lie on their bone, so they are drawn this share of their distance nearer to the eye.
_NEARER = 2e-3
_PLAIN, _LINES, _COLOURED_LINES = "UNIFORM_COLOR", "POLYLINE_UNIFORM_COLOR", "POLYLINE_SMOOTH_COLOR"
_WHITE, _AMBER = (1.0, 1.0, 1.0, 1.0), (1.0, 0.75, 0.25, 1.0)


@dataclass
class _Batches(file_state.Part):
    """What was sent to the GPU, by the mesh or the inspection that it shows."""

    of: WeakKeyDictionary[Any, Any] = field(default_factory=WeakKeyDictionary)


def _active(context: Any) -> CondyleJoint | None:
    return records.active(context.scene) if context.space_data.overlay.show_overlays else None


def _state(record: CondyleJoint, depsgraph: Any) -> JointState | None:
    """The panel tells why there is none."""
    try:
        state = live.shown(record, depsgraph)
    except CondyleError:
        return None
    return state if display.is_visible(record) and not display.is_edited(record) else None


def _draw_scene() -> None:
    context: Any = bpy.context
    active = _active(context)
    if active is None:
        return
    show, depsgraph = CondyleDisplay.of(context.scene), context.evaluated_depsgraph_get()
    gpu.state.blend_set("ALPHA")
    try:
        mapped = _draw_gaps(context, active, depsgraph)
        for role in ROLES if show.patches and not mapped else ():
            with suppress(CondyleError):
                _draw_patches(context, active, role, depsgraph)
        for record in display.with_rays(context, active) if show.ligaments else ():
            if state := _state(record, depsgraph):
                _draw_ligaments(context, state, active=record == active)
        # All else lies inside the joint, and is drawn through the bones.
        gpu.state.depth_test_set("NONE")
        for record in display.with_rays(context, active):
            if state := _state(record, depsgraph):
                _draw_rays(state, show)
        if state := _state(active, depsgraph):
            _draw_frames(state, show)
    finally:
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def _draw_gaps(context: Any, record: CondyleJoint, depsgraph: Any) -> bool:
    """Gives whether there was a map. It is drawn on a bone while the other is hidden too."""
    if mapped := _gap_map(context, record, depsgraph):
        state, found, measure = mapped
        gpu.state.depth_test_set("LESS_EQUAL")
        for index, bone in enumerate(state.bones):
            if records.bone_object(record, bone.role).visible_get():
                painting.paint(state.joint, found, measure, index, towards_eye(context, _NEARER) @ bone.world_frame)
    return mapped is not None


def _gap_map(context: Any, record: CondyleJoint, depsgraph: Any) -> tuple[JointState, GapMap, str] | None:
    """The map that is shown, with its joint's state and its measure."""
    choice = CondyleDisplay.of(context.scene).gaps
    if choice != "off" and not display.is_edited(record):
        with suppress(CondyleError):
            if found := maps.shown(record, state := live.shown(record, depsgraph), choice):
                return state, found, "share" if choice == "share" else "gap"
    return None


def _draw_patches(context: Any, record: CondyleJoint, role: str, depsgraph: Any) -> None:
    if not records.bone_object(record, role).visible_get():
        return
    bone = frames.placed(record, role, depsgraph)
    # In Edit Mode the selection must show through.
    opacity = 0.3 if context.mode == "EDIT_MESH" else 0.55
    gpu.state.depth_test_set("LESS_EQUAL")
    for name in records.patch_names(record):
        if patch := joints.patch_of(record, bone, name, depsgraph):
            fill(patch, towards_eye(context, _NEARER) @ bone.placement, (*drawing.PATCHES[name], opacity))


def towards_eye(context: Any, share: float) -> Floats:
    """The 4×4 that brings points a share of their distance nearer to the eye, and leaves them on their pixels."""
    view = context.region_data
    shift = (
        Matrix.Scale(1 - share, 4) if view.is_perspective else Matrix.Translation((0, 0, share * view.view_distance))
    )
    return np.array(view.view_matrix.inverted() @ shift @ view.view_matrix)


def fill(mesh: Mesh, placement: Floats, colour: Sequence[float]) -> None:
    """Draw a mesh in one flat colour."""
    batches = _Batches.current().of
    if mesh not in batches:
        batches[mesh] = _batch(_PLAIN, "TRIS", pos=mesh.triangles.reshape(-1, 3))
    with _space(placement):
        batches[mesh].draw(_shader(_PLAIN, colour))


def _draw_rays(state: JointState, show: CondyleDisplay) -> None:
    inspection, batches = state.inspection, _Batches.current().of
    if inspection is None:
        return
    with _space(state.bones[0].world_frame):
        # A pose that only a limit forbids keeps its rays, which show the gap.
        clear = not inspection.verdicts.collides[0]
        if show.misses and clear:
            lines(drawing.miss_lines(inspection.rays, 0.2 * _reach(state)), drawing.MISS, 1)
        if show.rays and clear and np.isfinite(inspection.rays.lengths).any():
            if inspection not in batches:
                ends, colours = drawing.hit_lines(inspection.rays)
                batches[inspection] = _batch(_COLOURED_LINES, "LINES", pos=ends, color=colours)
            batches[inspection].draw(_shader(_COLOURED_LINES, width=1.5))
        if show.crossing and len(inspection.crossing):
            _batch(_PLAIN, "TRIS", pos=inspection.crossing.reshape(-1, 3)).draw(_shader(_PLAIN, drawing.CROSSING))


def _draw_ligaments(context: Any, state: JointState, *, active: bool) -> None:
    """Bold where they can be seen, and faint behind or inside a bone. The one that the panel shows is boldest."""
    if (found := state.inspection) is None or not found.paths:
        return
    chosen = min(context.scene.condyle_tissue.index, len(found.paths) - 1) if active else None
    shares = found.verdicts.lengths[0] / [limit.length for limit in state.joint.limits]
    with _space(towards_eye(context, 2 * _NEARER) @ state.bones[0].world_frame):
        for at, path in enumerate(found.paths):
            *colour, _ = drawing.ligament_colour(shares[at], broken=found.verdicts.broken[0, at])
            for test, opacity, width in (("NONE", 0.45, 2), ("LESS_EQUAL", 1, 6 if at == chosen else 4)):
                gpu.state.depth_test_set(test)  # type: ignore[arg-type]
                lines(drawing.path_lines(path), (*colour, opacity), width)


def _draw_frames(state: JointState, show: CondyleDisplay) -> None:
    for bone, length in zip(state.bones, _axis_lengths(state), strict=True):
        with _space(bone.placement @ bone.framing.carry):
            for fit in bone.framing.stored.fits if _shows_fits(state, show) else ():
                lines(drawing.fit_lines(fit), drawing.FIT, 1)
        with _space(bone.world_frame):
            for axis, colour in zip(np.eye(3), drawing.AXES, strict=True) if show.frames else ():
                lines(np.array([0 * axis, length * axis]), colour, 2)
    if show.prism:
        turn = prism_matrices(state.configuration[:3], turning=state.joint.turning)
        colour = drawing.OUTSIDE if state.outside_prism else drawing.PRISM
        with _space(state.bones[0].world_frame):
            lines(drawing.prism_lines(state.joint.prism) @ turn.T, colour, 1)


def _shows_fits(state: JointState, show: CondyleDisplay) -> bool:
    """Not those of patches that have changed since."""
    return show.fits and not (state.joint.rigging and state.joint.rigging.patches_digest == provenance.CHANGED)


def _reach(state: JointState) -> float:
    """A length to suit the joint."""
    return max(patch.size for patch in state.joint.distal.patches.values())


def _axis_lengths(state: JointState) -> tuple[float, float]:
    return 0.9 * _reach(state), 0.6 * _reach(state)


def _draw_text() -> None:
    context: Any = bpy.context
    active = _active(context)
    state = _state(active, context.evaluated_depsgraph_get()) if active else None
    if state is None:
        return
    show, scale = CondyleDisplay.of(context.scene), context.preferences.system.ui_scale
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 3, 0, 0, 0, 1)
    blf.shadow_offset(0, 1, -1)
    try:
        for point, text in _labels(state, show):
            if place := location_3d_to_region_2d(context.region, context.region_data, point[:3].tolist()):
                _text(text, place.x + 4 * scale, place.y + 4 * scale, 11 * scale)
        if show.readout:
            _draw_readout(context, state, scale)
    finally:
        blf.disable(0, blf.SHADOW)


def _draw_pixels() -> None:
    context: Any = bpy.context
    _draw_text()
    if (active := _active(context)) and (mapped := _gap_map(context, active, context.evaluated_depsgraph_get())):
        painting.draw_inset(context, mapped[0].joint, *mapped[1:])
        gpu.state.blend_set("NONE")


def _labels(state: JointState, show: CondyleDisplay) -> Iterator[tuple[Floats, str]]:
    """Points in the world, each with its text."""
    for name, axis in zip("XYZ", np.eye(3), strict=True) if show.frames else ():
        yield state.bones[0].world_frame @ np.r_[_axis_lengths(state)[0] * axis, 1], name
    for bone, end in zip(state.bones, (np.argmax, np.argmin), strict=True) if _shows_fits(state, show) else ():
        up = np.array(bpy.context.region_data.view_matrix)[1]  # type: ignore[union-attr]
        for fit in bone.framing.stored.fits:
            ends = drawing.fit_lines(fit)
            points = np.c_[ends, np.ones(len(ends))] @ (bone.placement @ bone.framing.carry).T
            rms = fit["rms"] * abs(bone.framing.scale)
            yield points[end(points @ up)], f"{fit['shape']}, rms {rms:.3g} {state.joint.unit}"


def _draw_readout(context: Any, state: JointState, scale: float) -> None:
    """From the lower left corner up, clear of the toolbar and of the last operator's panel."""
    tools = sum(region.width for region in context.area.regions if region.type == "TOOLS")
    redo = sum(region.height for region in context.area.regions if region.type == "HUD" and region.height > 1)
    x, y = tools + 14 * scale, max(redo + 24 * scale, 50 * scale)
    for name, value in reversed(readout.figures(state)):
        _text(name, x, y, 12 * scale)
        _text(value, x + 130 * scale, y, 12 * scale)
        y += 17 * scale
    for cause in reversed(readout.causes(state)):
        _text(cause, x, y, 12 * scale)
        y += 17 * scale
    if flags := readout.flags(state):
        _text(", ".join(flags), x, y + 2 * scale, 12 * scale, _AMBER)
        y += 19 * scale
    _text(readout.headline(state), x, y + 4 * scale, 22 * scale, _score_colour(context.scene, state))
    _text(state.joint.name, x, y + 30 * scale, 12 * scale)


def _score_colour(scene: Any, state: JointState) -> Sequence[float]:
    if not guides.fails(scene, state):
        return _WHITE
    return drawing.FAILING if state.viable else drawing.NOT_VIABLE


def _text(text: str, x: float, y: float, size: float, colour: Sequence[float] = _WHITE) -> None:
    blf.size(0, size)
    blf.color(0, *colour)
    blf.position(0, x, y, 0)
    blf.draw(0, text)


@contextmanager
def _space(matrix: Floats) -> Iterator[None]:
    with gpu.matrix.push_pop():  # type: ignore[attr-defined]
        gpu.matrix.multiply_matrix(Matrix(matrix.tolist()))
        yield


def lines(ends: Floats, colour: Sequence[float], width: float) -> None:
    """Draw a line between each two of (2n, 3) ends."""
    if len(ends):
        _batch(_LINES, "LINES", pos=ends).draw(_shader(_LINES, colour, width))


def _batch(shader: str, primitive: Any, **attributes: Floats) -> Any:
    content: Any = {name: np.ascontiguousarray(values, dtype=np.float32) for name, values in attributes.items()}
    return batch_for_shader(gpu.shader.from_builtin(shader), primitive, content)


def _shader(name: str, colour: Sequence[float] | None = None, width: float | None = None) -> Any:
    shader = gpu.shader.from_builtin(name)
    shader.bind()
    if colour is not None:
        shader.uniform_float("color", colour)
    if width is not None:
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)  # type: ignore[union-attr]
    return shader


OVERLAYS = {"POST_VIEW": _draw_scene, "POST_PIXEL": _draw_pixels}
