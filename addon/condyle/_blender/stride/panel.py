"""The Stride panel: a whole foot's scores as it is animated, and what mends them."""

from collections.abc import Sequence
from typing import Any

from ..._errors import CondyleError
from ..._joints.pose import DEGREES_OF_FREEDOM
from ..host import base, tasks, widgets
from ..joint import guides, live, records, ui
from ..joint.display import CondyleDisplay
from ..joint.properties import CondyleJoint
from ..joint.showing import readout
from . import checks, ghosts, repairs, strides
from .settings import CondyleStride, CondyleStrideJoint
from .writing import outputs

_CLOSED: Any = {"DEFAULT_CLOSED"}
# In characters: beside a longer name, half the sidebar has no room for the score.
_SHORT_NAME = 12


class CONDYLE_PT_stride(ui.JointPanel):
    bl_label, bl_order, bl_options = "Stride", base.STRIDE, _CLOSED

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        scene, armature = context.scene, strides.armature_of(record)
        if armature and armature.animation_data:
            layout.template_ID(armature.animation_data, "action")
        _draw_scores(context, layout, record)
        row = layout.split(factor=0.18)
        row.label(text="Rays")
        row.row().prop(CondyleDisplay.of(scene), "scope", expand=True)
        row = layout.row(align=True)
        row.operator("condyle.check_stride")
        row.operator("condyle.failing_frame", text="", icon="PREV_KEYFRAME").backward = True
        row.operator("condyle.failing_frame", text="", icon="NEXT_KEYFRAME")
        row.prop(CondyleStride.of(scene), "show_strip", text="", icon="HIDE_OFF")
        column = layout.column(align=True)
        column.operator("condyle.nearest_passing_pose")
        column.operator("condyle.refine_stride", icon="PLAY")
        outputs.draw_layer(layout, context, record)
        row = layout.row(align=True)
        row.operator("condyle.keep_ghost", icon="GHOST_ENABLED")
        row = row.row(align=True)
        row.enabled = ghosts.earlier(scene) is not None
        row.prop(CondyleDisplay.of(scene), "earlier", text="", icon="HIDE_OFF")
        widgets.tasks(layout, context, tasks.listed(checks.PANEL), cancel="condyle.cancel_refining")
        _draw_check(context, layout, record)


def _draw_scores(context: Any, layout: Any, active: CondyleJoint) -> None:
    chosen, threshold = strides.foot_records(context.scene), guides.threshold_of(context.scene)
    columns = 2 if max(len(records.name_of(record)) for record in chosen) <= _SHORT_NAME else 1
    grid, depsgraph = (
        layout.grid_flow(columns=columns, even_columns=True, align=True),
        context.evaluated_depsgraph_get(),
    )
    uncalibrated = []
    for record in chosen:
        name = records.name_of(record)
        try:
            state = live.shown(record, depsgraph)
        except CondyleError:
            words, failing = "not ready", True
        else:
            words, failing = _verdict(state, threshold)
            uncalibrated += [name] * (state.joint.max_raw is None)
        cell = grid.row(align=True)
        cell.alert = failing
        # A red button that is pressed turns purple, which would read as not viable.
        look = {"icon": "LAYER_ACTIVE"} if failing and record == active else {"depress": record == active}
        cell.operator("condyle.choose_joint", text=f"{name}  {words}", translate=False, **look).name = name
    if uncalibrated:
        names = ", ".join(uncalibrated)
        widgets.wrapped(
            layout, context, f"Without a calibration, {names} cannot be held to {threshold:g}.", icon="ERROR"
        )


def _verdict(state: live.JointState, threshold: float) -> tuple[str, bool]:
    if state.inspection is None:
        return "…", False
    if not state.viable or state.outside_prism:
        return "apart" if state.viable else readout.failure(state), True
    if state.score is None:
        return f"raw {state.raw:.2f}", False
    if state.score < threshold:
        # It must not be rounded up to the threshold.
        return f"{min(state.score, threshold - 0.1):.1f}", True
    return f"{state.score:.1f}", False


def _draw_check(context: Any, layout: Any, record: CondyleJoint) -> None:
    check = checks.last(context.scene)
    if check is None or check.audit is None or tasks.is_running(repairs.REFINING):
        return
    if records.name_of(record) not in check.audit.foot.names:
        widgets.wrapped(layout, context, "The last check did not take in this joint.", icon="INFO")
    elif checks.is_stale(context.scene, check):
        widgets.wrapped(layout, context, "The scene has changed since the check.", icon="INFO")
    else:
        faults = check.audit.faults
        widgets.wrapped(
            layout, context, check.audit.headline, icon="ERROR" if check.audit.failing.any() else "CHECKMARK"
        )
        title = f"{'Not Mended' if check.refined else 'Faults'} ({len(faults)})"
        _draw_list(context, layout, f"faults_{check.refined}", title, faults, closed=not check.refined)
        if changes := check.changes:
            widgets.wrapped(layout, context, changes.headline, icon="INFO")
            _draw_list(
                context, layout, "cautions", f"Look At ({len(changes.cautions)})", changes.cautions, closed=False
            )
            _draw_list(context, layout, "changes", f"Changes ({len(changes.joints)})", changes.joints, closed=True)


def _draw_list(context: Any, layout: Any, key: str, title: str, items: Sequence[Any], *, closed: bool) -> None:
    """Each item's `message`, under a heading that folds them away."""
    if items:
        header, body = layout.panel(f"condyle_{key}", default_closed=closed)
        header.label(text=title)
        for item in items if body else ():
            widgets.wrapped(body, context, item.message, icon="DOT")


class _Subpanel(ui.JointPanel):
    bl_parent_id, bl_options = "CONDYLE_PT_stride", _CLOSED


class CONDYLE_PT_stride_goals(_Subpanel):
    bl_label = "Goals"

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        settings = CondyleStride.of(context.scene)
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("threshold", "smoothing", "smooth_motion", "loop"):
            layout.prop(settings, name)
        for switch, names in (("use_range", ("start", "end")), ("use_ground", ("ground", "ground_motion"))):
            column = layout.column(align=True)
            column.prop(settings, switch)
            for name in names if getattr(settings, switch) else ():
                column.prop(settings, name)
        chosen = strides.foot_records(context.scene)
        ends = strides.last_of_toes(chosen)
        for each in chosen:
            own = CondyleStrideJoint.of(each.id_data)
            if each in ends or each == record or own.planted:
                column = layout.column(align=True)
                column.label(text=f"{records.name_of(each)}: {'tip' if each in ends else 'pad'}", translate=False)
                column.prop(own, "planted", placeholder="Detect" if settings.use_ground else "None")
                if each in ends:
                    column.prop(own, "tip")


class CONDYLE_PT_stride_locks(_Subpanel):
    bl_label = "Locks"

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        own = CondyleStrideJoint.of(record.id_data)
        column = layout.column(align=True)
        text, icon = records.name_of(record), "LOCKED" if all(own.locked) else "UNLOCKED"
        column.operator("condyle.lock_joint", text=text, icon=icon, translate=False)
        grid = column.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for index, name in enumerate(DEGREES_OF_FREEDOM):
            grid.prop(own, "locked", index=index, text=name, toggle=True, translate=False)
        layout.prop(CondyleStride.of(context.scene), "locked_frames", placeholder="1, 20-24")
        locked = [records.name_of(r) for r in strides.foot_records(context.scene) if strides.locks_of(r).any()]
        if locked:
            widgets.wrapped(layout, context, f"With locks: {', '.join(locked)}", icon="LOCKED")


class CONDYLE_PT_stride_output(_Subpanel):
    bl_label = "Finish"

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        column = layout.column(align=True)
        column.operator("condyle.bake_scores", icon="GRAPH")
        column.operator("condyle.bake_rays", icon="RENDER_ANIMATION").set_up = True
        row = column.row(align=True)
        row.operator("condyle.set_up_render", icon="CAMERA_DATA")
        row.operator("condyle.clear_render", text="", icon="TRASH")
        column = layout.column(align=True)
        column.operator("condyle.export_stride", icon="EXPORT")
        row = column.row(align=True)
        for text, kind in (("Export glTF", "glb"), ("Export FBX", "fbx")):
            row.operator("condyle.export_feet", text=text).format = kind
        layout.operator("condyle.mirror_foot", icon="MOD_MIRROR")
