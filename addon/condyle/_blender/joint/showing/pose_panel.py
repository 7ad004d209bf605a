"""The Pose panel: six sliders, the live score, and what the overlay shows."""

from typing import Any

import numpy as np

from ...._errors import CondyleError
from ...._joints.conventions import FOLDED_KINDS, LEFTWARD_KINDS, distal_sign
from ...._joints.pose import DEGREES_OF_FREEDOM
from ...host import base, tasks, widgets
from .. import armatures, display, frames, guides, joints, live, pose, records, ui
from ..display import CondyleDisplay
from ..properties import ROLES, CondyleJoint
from ..sliders import PACES, CondyleSliders, key_if_automatic
from ..tissue import segments
from . import readout

CALIBRATING = "Calibrating"
_CALIBRATIONS = {
    "none": "This is the raw score: the joint has no calibration.",
    "stale": "This is the raw score: the calibration is stale, as the joint has changed.",
    "provisional": "Provisional: calibrated on part of pose space.",
}


def meanings(record: CondyleJoint) -> tuple[str, ...]:
    """What a positive value of each degree of freedom does to the distal bone."""
    if record.kind not in ("hip", "knee", "ankle", "mtp", "ip", "ungual"):
        return "about Z", "about Y", "about X", "along X", "along Y", "along Z"
    leftward, right = record.kind in LEFTWARD_KINDS, distal_sign(record.kind, record.side, "distal") > 0
    # On a right limb, then on a left one. A hip's translations are along the pelvis's axes.
    x, y = {
        "hip": (("cranial", "caudal"), ("ventral", "dorsal")),
        "knee": (("distal", "proximal"), ("cranial", "caudal")),
        "ankle": (("distal", "proximal"), ("plantar", "dorsal")),
    }.get(record.kind, (("distal", "proximal"), ("dorsal", "plantar")))
    return (
        "extension" if record.kind in ("hip", "knee", "ankle") else "dorsiflexion",
        "abduction" if leftward else "adduction",
        "external",
        x[not right],
        y[not right],
        "animal’s left" if leftward else "animal’s right",
    )


class _PoseOperator(ui.JointOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        rigged = (record := records.active(context.scene)) is not None and armatures.controls_of(record)
        return super().obstacle(context) or (None if rigged else "Fit the frames and build the rig first")


class CONDYLE_OT_best_translation(_PoseOperator):
    """Seat the distal bone at the prism's best viable translation for the present rotation"""

    bl_idname, bl_label = "condyle.best_translation", "Best Translation"

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        best = pose.best_configuration(record, rotation := pose.configuration_of(record)[:3])
        if best is None:
            why = pose.why_not_viable(record, rotation)
            raise CondyleError(f"no translation of the prism is viable at this rotation: {why}")
        pose.set_configuration(record, best)
        key_if_automatic(context, record)


class CONDYLE_OT_key_pose(_PoseOperator):
    """Key the joint's six degrees of freedom on its pose bones, at the present frame"""

    bl_idname, bl_label = "condyle.key_pose", "Key Pose"

    def run(self, context: Any) -> None:
        pose.key_configuration(records.required(context.scene), context.scene.frame_current)


class CONDYLE_PT_pose(ui.JointPanel):
    bl_label, bl_order = "Pose", base.POSE

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        if not frames.has_frames(record):
            widgets.wrapped(layout, context, "The sliders and the score appear once the frames are fitted.")
            return
        state, rigged = live.shown(record), armatures.controls_of(record) is not None
        linked = record.distal.object.library is not None
        _draw_sliders(layout, context.scene, record, state, rigged and not linked)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("condyle.best_translation")
        row.operator("condyle.key_pose", text="", icon="KEY_HLT")
        if linked:
            widgets.wrapped(layout, context, "It is linked: make a library override to pose it.", icon="INFO")
        elif not rigged:
            widgets.wrapped(
                layout, context, "It has no rig: move the bones themselves, or press Build Rig.", icon="INFO"
            )
        _draw_score(context, layout, record, state)
        layout.operator("condyle.save_picture", icon="IMAGE_DATA")
        widgets.tasks(layout, context, [task for task in tasks.listed(guides.PANEL) if task.message])


def _draw_sliders(layout: Any, scene: Any, record: CondyleJoint, state: live.JointState, rigged: bool) -> None:
    sliders, reach = CondyleSliders.of(scene), np.abs(state.joint.prism.bounds).max()
    translation = next(name for name, (limit, *_) in PACES.items() if reach < limit)
    texts = [f"{name}  (+ {meaning})" for name, meaning in zip(DEGREES_OF_FREEDOM, meanings(record), strict=True)]
    angles, lengths = layout.column(align=True), layout.column(align=True)
    offered, found = guides.is_offered(scene, state), guides.shown(scene, record, state)
    for index, name in enumerate(("fe_ankle" if record.kind in FOLDED_KINDS else "fe", "abad", "lar")):
        for column, axis, field, options in (
            (angles, index, name, {"slider": True}),
            (lengths, 3 + index, translation, {"index": index}),
        ):
            row = column.row(align=True)
            row.enabled = rigged
            row.prop(sliders, field, text=texts[axis], **options)
            if offered:
                row = column.row()
                row.scale_y, row.alignment = 0.7, "RIGHT"
                row.alert = found is not None and not found.ranges[axis, 0] <= found.pose[axis] <= found.ranges[axis, 1]
                row.label(text=guides.range_text(found, axis, state))


def _draw_score(context: Any, layout: Any, record: CondyleJoint, state: live.JointState) -> None:
    column = layout.box().column(align=True)
    row = column.row()
    row.alert = guides.fails(context.scene, state)
    row.label(text=readout.headline(state))
    rows = ([] if state.score is None else [("Raw", f"{state.raw:.3f}")]) + readout.figures(state)
    for name, value in rows:
        widgets.figure(column, name, value)
    if state.inspection is None:
        widgets.wrapped(column, context, "Leave Edit Mode to score." if display.is_edited(record) else "Getting ready…")
    elif not state.viable:
        widgets.wrapped(column, context, f"{'. '.join(readout.causes(state))}. Try Best Translation.")
    if names := [obj.name for role in ROLES for obj in segments.uncounted(context.scene, record, role)]:
        text = f"Attached, but not counted: {', '.join(names[:3])}{'…' * (len(names) > 3)}. See Bones."
        widgets.wrapped(layout, context, text, icon="INFO")
    if state.outside_prism:
        text = "Outside the prism. The score hardly sees the gap, so it may be high with the bones apart."
        widgets.wrapped(layout, context, text, icon="ERROR", alert=True)
    for text in joints.warnings_of(record):
        widgets.wrapped(layout, context, text, icon="ERROR")
    if state.calibration in _CALIBRATIONS:
        icon = "ERROR" if state.calibration == "stale" else "INFO"
        widgets.wrapped(layout, context, _CALIBRATIONS[state.calibration], icon=icon)
        row = layout.row(align=True)
        row.enabled = not tasks.is_running(CALIBRATING)
        row.operator("condyle.calibrate")
        if len(records.in_scene(context.scene)) > 1:
            row.operator("condyle.calibrate_all")
    widgets.tasks(layout, context, tasks.listed(CALIBRATING))
    if state.joint.max_raw is not None:
        text = "The threshold of 95 was shown for bird ankles and MTP III; elsewhere it is extrapolation."
        widgets.wrapped(layout, context, text, icon="QUESTION")


class CONDYLE_PT_overlay(ui.JointPanel):
    bl_label, bl_parent_id = "Overlay", "CONDYLE_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        show, grid = CondyleDisplay.of(context.scene), layout.grid_flow(row_major=True, columns=2, align=True)
        for name in ("rays", "misses", "crossing", "patches", "frames", "fits", "prism", "ligaments", "readout"):
            grid.prop(show, name)
        column = layout.column(align=True)
        column.prop(show, "guidance")
        column.prop(show, "follow")
        layout.label(text="Rays of which joints")
        layout.row().prop(show, "scope", expand=True)


class CONDYLE_PT_method(ui.JointPanel):
    bl_label, bl_parent_id = "Method", "CONDYLE_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        widgets.form(layout, record, "rays_from", "rays", "viability", "formula")
        paper = "Every vertex casts a ray, as in the paper, so finely meshed parts count for more."
        even = "Rays are spread by area. Enter 0 to cast one from every vertex, as in the paper."
        widgets.wrapped(layout, context, even if record.rays else paper)
