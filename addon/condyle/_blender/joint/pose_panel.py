"""The Pose panel: six sliders, the live score, and what the overlay shows."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.props import FloatProperty, FloatVectorProperty, PointerProperty

from ..._errors import CondyleError
from ..._joints.conventions import distal_sign
from ..._joints.pose import ANGLES, DEGREES_OF_FREEDOM, wrapped
from ..host import base, widgets
from . import armatures, display, frames, joints, live, pose, readout, records
from .records import Record

# A slider's pace is fixed when it is registered, so there is one for each size of joint: for prisms that reach less
# than this far, its step (in hundredths) and its decimals.
_PACES = {"translation_fine": (0.2, 0.01, 5), "translation_medium": (5, 0.3, 3), "translation": (np.inf, 10, 2)}
_CALIBRATIONS = {
    "none": "This is the raw score: the joint has no calibration. A sweep gives it one.",
    "stale": "This is the raw score: the calibration is stale, as the joint has changed. Sweep it again.",
    "provisional": "Provisional: calibrated on part of pose space.",
}


def meanings(record: Record) -> tuple[str, ...]:
    """What a positive value of each degree of freedom does to the distal bone."""
    if record.kind not in ("ankle", "mtp", "ip", "ungual"):
        return "about Z", "about Y", "about X", "along X", "along Y", "along Z"
    ankle, forward = record.kind == "ankle", distal_sign(record.kind, record.side, "distal") > 0
    return (
        "extension" if ankle else "dorsiflexion",
        "abduction" if ankle else "adduction",
        "external",
        "distal" if forward else "proximal",
        "dorsal" if forward != ankle else "plantar",
        "animal’s left" if ankle else "animal’s right",
    )


def _get(group: Any, part: int | slice) -> Any:
    with suppress(CondyleError):
        state = live.shown(group.id_data.condyle_joint)
        # Rounding noise would show as -0.00.
        noise = 1e-6 * np.r_[[10] * 3, [state.joint.proximal.mesh.size] * 3]
        return np.where(abs(state.configuration) < noise, 0, state.configuration)[part].tolist()
    return np.zeros(6)[part].tolist()


def _set(group: Any, part: int | slice, value: Any) -> None:
    # A slider has no report, and the panel says what is wrong with the joint.
    with suppress(CondyleError):
        record = group.id_data.condyle_joint
        configuration = pose.configuration_of(record)
        # The turn nearest to the present one, so that a key set after it does not spin the bone round.
        configuration[part] = (
            configuration[0] + wrapped(value - configuration[0]) if part == 0 and record.kind == "ankle" else value
        )
        _pose(bpy.context, record, configuration)


def _pose(context: Any, record: Record, configuration: Any) -> None:
    pose.set_configuration(record, configuration)
    if context.tool_settings.use_keyframe_insert_auto:
        pose.key_configuration(record, context.scene.frame_current)


def _access(part: int | slice) -> dict[str, Any]:
    return {
        "get": lambda group: _get(group, part),
        "set": lambda group, value: _set(group, part, value),
        "options": set(),
    }


def _angle(index: int, description: str, low: float, high: float) -> Any:
    """Typing may go beyond the slider's ends."""
    options = {"soft_min": low, "soft_max": high, **_access(index)}
    if low == 0:
        options["get"] = lambda group: _get(group, index) % 360
    return FloatProperty(name=ANGLES[index], description=description, step=100, precision=1, **options)


def _translation(name: str) -> Any:
    _, step, precision = _PACES[name]
    text = "Where the mobile frame's origin is in the prism, in the joint's unit"
    return FloatVectorProperty(
        name="Translation", description=text, step=step, precision=precision, **_access(slice(3, 6))
    )


class CondyleSliders(bpy.types.PropertyGroup):
    """A view of the joint's pose; it holds nothing itself."""

    fe: _angle(0, "Flexion-extension, in degrees about the fixed Z", -180, 180)
    # An ankle is straight at 180°, which belongs in the middle of its slider.
    fe_ankle: _angle(0, "Flexion-extension, in degrees about the fixed Z", 0, 360)
    abad: _angle(1, "Abduction-adduction, in degrees", -90, 90)
    lar: _angle(2, "Long-axis rotation, in degrees about the mobile X", -180, 180)
    translation: _translation("translation")
    translation_medium: _translation("translation_medium")
    translation_fine: _translation("translation_fine")


class _PoseOperator(base.JointOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        rigged = (record := records.active(context.scene)) is not None and armatures.controls_of(record)
        return super().obstacle(context) or (None if rigged else "Fit the frames and build the rig first")


class CONDYLE_OT_best_translation(_PoseOperator):
    """Seat the distal bone at the prism's best viable translation for the present rotation"""

    bl_idname, bl_label = "condyle.best_translation", "Best Translation"

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        best = pose.best_configuration(record, pose.configuration_of(record)[:3])
        if best is None:
            raise CondyleError("no translation of the prism is viable at this rotation: the bones collide at each")
        _pose(context, record, best)


class CONDYLE_OT_key_pose(_PoseOperator):
    """Key the joint's six degrees of freedom on its pose bones, at the present frame"""

    bl_idname, bl_label = "condyle.key_pose", "Key Pose"

    def run(self, context: Any) -> None:
        pose.key_configuration(records.required(context.scene), context.scene.frame_current)


class CONDYLE_PT_pose(base.JointPanel):
    bl_label, bl_order = "Pose", base.POSE

    def draw_joint(self, context: Any, layout: Any, record: Record) -> None:
        if not frames.has_frames(record):
            widgets.wrapped(layout, context, "The sliders and the score appear once the frames are fitted.")
            return
        state, rigged = live.shown(record), armatures.controls_of(record) is not None
        _draw_sliders(layout, record, state, rigged)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("condyle.best_translation")
        row.operator("condyle.key_pose", text="", icon="KEY_HLT")
        if not rigged:
            widgets.wrapped(
                layout, context, "It has no rig: move the bones themselves, or press Build Rig.", icon="INFO"
            )
        _draw_score(context, layout, record, state)


def _draw_sliders(layout: Any, record: Record, state: live.State, rigged: bool) -> None:
    sliders, reach = record.id_data.condyle_pose, np.abs(state.joint.prism.bounds).max()
    translation = next(name for name, (limit, *_) in _PACES.items() if reach < limit)
    texts = [f"{name}  (+ {meaning})" for name, meaning in zip(DEGREES_OF_FREEDOM, meanings(record), strict=True)]
    angles, lengths = layout.column(align=True), layout.column(align=True)
    angles.enabled = lengths.enabled = rigged
    for index, name in enumerate(("fe_ankle" if record.kind == "ankle" else "fe", "abad", "lar")):
        angles.prop(sliders, name, text=texts[index], slider=True)
        lengths.prop(sliders, translation, index=index, text=texts[3 + index])


def _draw_score(context: Any, layout: Any, record: Record, state: live.State) -> None:
    column = layout.box().column(align=True)
    row = column.row()
    row.alert = state.inspection is not None and not state.viable
    row.label(text=readout.headline(state))
    rows = [("Raw", state.raw)] * (state.score is not None) + readout.subscores(state)
    for name, value in rows:
        widgets.figure(column, name, f"{value:.3f}")
    if state.inspection is None:
        widgets.wrapped(column, context, "Leave Edit Mode to score." if display.is_edited(record) else "Getting ready…")
    elif not state.viable:
        widgets.wrapped(column, context, "The bones interpenetrate. Try Best Translation.")
    if state.outside_prism:
        text = "Outside the prism. The score hardly sees the gap, so it may be high with the bones apart."
        widgets.wrapped(layout, context, text, icon="ERROR", alert=True)
    for text in joints.warnings_of(record):
        widgets.wrapped(layout, context, text, icon="ERROR")
    if state.calibration in _CALIBRATIONS:
        icon = "ERROR" if state.calibration == "stale" else "INFO"
        widgets.wrapped(layout, context, _CALIBRATIONS[state.calibration], icon=icon)
    if state.joint.max_raw is not None:
        text = "The threshold of 95 was shown for bird ankles and MTP III; elsewhere it is extrapolation."
        widgets.wrapped(layout, context, text, icon="QUESTION")


class CONDYLE_PT_overlay(base.JointPanel):
    bl_label, bl_parent_id = "Overlay", "CONDYLE_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_joint(self, context: Any, layout: Any, record: Record) -> None:
        show, grid = context.scene.condyle_display, layout.grid_flow(row_major=True, columns=2, align=True)
        for name in ("rays", "misses", "crossing", "patches", "frames", "fits", "prism", "readout"):
            grid.prop(show, name)
        layout.label(text="Rays of which joints")
        layout.row().prop(show, "scope", expand=True)


class CONDYLE_PT_method(base.JointPanel):
    bl_label, bl_parent_id = "Method", "CONDYLE_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_joint(self, context: Any, layout: Any, record: Record) -> None:
        widgets.form(layout, record, "rays_from", "viability", "formula")


CLASSES = (
    CondyleSliders,
    CONDYLE_OT_best_translation,
    CONDYLE_OT_key_pose,
    CONDYLE_PT_pose,
    CONDYLE_PT_overlay,
    CONDYLE_PT_method,
)
PROPERTIES = {"Object.condyle_pose": PointerProperty(type=CondyleSliders)}
