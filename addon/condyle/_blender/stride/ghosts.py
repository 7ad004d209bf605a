"""Ghosts over the viewport: the active joint's nearest passing pose, and the foot's motion before it was changed."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import gpu
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._joints.pose import matrices
from ..._stride.changes import Changes
from ..._stride.model import Cycle, Foot, placements, tip_paths
from ..host import file_state
from ..joint import display, frames, guides, live, records, ui
from ..joint.display import CondyleDisplay
from ..joint.properties import CondyleJoint
from ..joint.showing import drawing, overlay
from . import checks, strides

# A ghost is drawn this share of its distance farther from the eye, so that it does not flicker on its bone.
_BEHIND = 1e-3


@dataclass(frozen=True, eq=False)
class Earlier:
    """A foot's motion as it was: each distal bone's (frames, links, 4, 4) placements, and the tips' paths."""

    scene: int
    foot: Foot
    frames: Floats
    placed: Floats
    paths: list[Floats]


@dataclass
class _Ghosts(file_state.Part):
    """The motion that is kept, and the repair that was the last one by then."""

    earlier: Earlier | None = None
    repair: Changes | None = None


def keep(scene: Any, foot: Foot, cycle: Cycle) -> None:
    """Remember a motion, to show it beside whatever the foot does later."""
    paths = list(tip_paths(foot, cycle).values())
    times = np.asarray(cycle.frames, dtype=float)
    ghosts, check = _Ghosts.current(), checks.last(scene)
    ghosts.repair = check.changes if check else None
    ghosts.earlier = Earlier(scene.session_uid, foot, times, placements(foot, cycle)[1], paths)


def earlier(scene: Any) -> Earlier | None:
    """What was last kept, by hand or as a repair began."""
    ghosts, check = _Ghosts.current(), checks.last(scene)
    if check and check.changes and check.changes is not ghosts.repair:
        keep(scene, check.changes.foot, check.changes.before)
    kept = ghosts.earlier
    return kept if kept and kept.scene == scene.session_uid else None


class CONDYLE_OT_keep_ghost(ui.JointOperator):
    """Keep the foot's present motion as an orange ghost, to compare it with another action or with later edits"""

    bl_idname, bl_label = "condyle.keep_ghost", "Keep as Ghost"
    bl_options = {"REGISTER"}

    def run(self, context: Any) -> str:
        scene = context.scene
        first, last = strides.frame_range(scene)
        keep(scene, *strides.read(scene, strides.foot_records(scene), np.arange(first, last + 1)))
        CondyleDisplay.of(scene).earlier = True
        return "Choose another action, or edit this one. The ghost shows where the bones were"


def _draw() -> None:
    context: Any = bpy.context
    scene = context.scene
    record = records.active(scene) if context.space_data.overlay.show_overlays else None
    if record is None:
        return
    gpu.state.blend_set("ALPHA")
    try:
        if (kept := earlier(scene)) and CondyleDisplay.of(scene).earlier:
            _draw_earlier(scene, kept)
        with suppress(CondyleError):
            _draw_nearest(scene, record, context.evaluated_depsgraph_get())
    finally:
        gpu.state.depth_test_set("NONE")
        gpu.state.face_culling_set("NONE")
        gpu.state.blend_set("NONE")


def _draw_earlier(scene: Any, kept: Earlier) -> None:
    """The bones hide their ghosts, so orange shows only where the motion differs."""
    gpu.state.depth_test_set("LESS")
    gpu.state.face_culling_set("BACK")
    behind = overlay.towards_eye(bpy.context, -_BEHIND)
    for row in np.flatnonzero(kept.frames == scene.frame_current_final):
        for link, placement in zip(kept.foot.links, kept.placed[row], strict=True):
            overlay.fill(link.body, behind @ placement, drawing.EARLIER)
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_test_set("NONE")
    paths, check = [(path, drawing.EARLIER) for path in kept.paths], checks.last(scene)
    if check and check.audit and not checks.is_stale(scene, check):
        paths += [(path, drawing.GHOST) for path in tip_paths(check.audit.foot, check.audit.cycle).values()]
    for path, colour in paths:
        overlay.lines(path.repeat(2, axis=0)[1:-1], (*colour[:3], 0.9), 1.5)


def _draw_nearest(scene: Any, record: CondyleJoint, depsgraph: Any) -> None:
    """The distal bone and all beyond it, as they would lie. It is drawn through the bones, which it hardly leaves."""
    state = live.shown(record, depsgraph)
    if not guides.fails(scene, state) or not display.is_visible(record) or display.is_edited(record):
        return
    found = guides.shown(scene, record, state)
    if found is None or found.nearest is None:
        return
    proximal, distal = state.bones
    wanted = proximal.world_frame @ matrices(found.nearest, turning=state.joint.turning)
    change, moved = wanted @ np.linalg.inv(distal.world_frame), [distal]
    for other in strides.foot_records(scene):
        above, below = frames.both(other, depsgraph)
        moved += [below] * any(above.reading is each.reading for each in moved)
    gpu.state.depth_test_set("NONE")
    gpu.state.face_culling_set("BACK")
    for bone in moved:
        overlay.fill(bone.mesh, change @ bone.placement, drawing.GHOST)


OVERLAYS = {"POST_VIEW": _draw}
