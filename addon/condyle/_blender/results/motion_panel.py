"""The Measured Motion panel: a recording as keyframes, on the map, and in other tools' layouts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..._errors import CondyleError
from ..._explore.analysis.measured import Motion
from ..._explore.lookup import locate
from ..._files.atomic import check_outputs
from ..._files.names import file_stem
from ..host import base, fields, tasks, widgets
from ..joint import joints, records, ui
from ..joint.properties import CondyleJoint
from . import measured, pose_map

_LAYOUTS = [
    ("condyle", "Condyle", "Angles, translations, flags and scores"),
    ("maya", "Maya", "As the XROMM tools report it, with translations in the fixed frame"),
    ("romfinder", "BlenderROMFinder", "Without frame numbers"),
]
_AXES = [
    ("usual", "As Usual", "As the table's layout has them"),
    ("fixed", "Fixed Axes", "Those of the proximal bone"),
    ("turning", "Turning Axes", "The fixed axes, turned by flexion"),
    ("mobile", "Mobile Axes", "Those of the distal bone, as in BlenderROMFinder's ISB and Simplified modes"),
]


class _Recording(fields.Declaring):
    """What the panel and the operator both hold."""

    filepath = fields.path("File", "Matrices of both bones or of the proximal one, or a table of angles")
    distal_filepath = fields.path("Distal File", "Matrices of the distal bone, if it has a file of its own")
    proximal = fields.text("Proximal", "The body's name; its number in a file with no header")
    distal = fields.text("Distal", "The body's name; its number in a file with no header")
    maya_joint = fields.text("Maya Joint", "The joint to read from a Maya table with several")
    unit = fields.text("Unit", "Of the files' translations, such as cm, if not the joint's")
    columns = fields.text("Columns", "For a table with headings of its own, such as OpenSim's: fe=-knee_angle_r")
    translation_axes = fields.choice("Translations", "What a table's translations run along", items=_AXES)
    limit_frames = fields.flag("Limit Frames", "Keep only a range of the recording's frames")
    frames = fields.integers("Frames", "The first and the last to keep", size=2, default=(1, 250))
    keyframes = fields.flag("Key the Rig", "Replaces the joint's keys in these frames", default=True)
    ignore_collision = fields.flag("Ignore Collision", "Score frames whose bones interpenetrate too")


class CondyleRecording(_Recording, fields.Group):
    attached_as = "WindowManager.condyle_recording"


class CONDYLE_OT_import_motion(_Recording, ui.JointOperator):
    """Read XMALab, Autoscoper, Maya, OpenSim, BlenderROMFinder or plain angles, and key the joint's rig"""

    bl_idname, bl_label = "condyle.import_motion", "Import Motion"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> str:
        from ..._api.motion import columns_from

        if not self.filepath:
            raise CondyleError("choose the file of the recording first")
        motion = measured.import_motion(
            context.scene,
            records.required(context.scene),
            [Path(bpy.path.abspath(path)) for path in (self.filepath, self.distal_filepath) if path],
            keyframes=self.keyframes,
            ignore_collision=self.ignore_collision,
            proximal=self.proximal or None,
            distal=self.distal or None,
            name=self.maya_joint or None,
            unit=self.unit or None,
            columns=columns_from(self.columns.split()),
            translation_axes=None if self.translation_axes == "usual" else self.translation_axes,
            frames=tuple(self.frames) if self.limit_frames else None,
        )
        partly = self.keyframes and np.isnan(motion.configurations[motion.present]).any()
        return f"Read {motion.present.sum():,} frames" + "; what was not measured keeps its present value" * bool(
            partly
        )


class _MotionOperator(ui.JointOperator):
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return "Import motion first" if measured.motion_of(records.active(context.scene)) is None else None


class CONDYLE_OT_export_motion(_MotionOperator, base.Browsing):
    """Write the imported motion as CSV, for Condyle, Maya or BlenderROMFinder"""

    bl_idname, bl_label = "condyle.export_motion", "Export Motion"

    filepath = fields.path()
    check_existing = fields.flag(default=True, options={"HIDDEN"})
    table_layout = fields.choice("Layout", items=_LAYOUTS)

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        scoring = tasks.is_running(measured.scoring(records.required(context.scene)))
        return "The frames are being scored" if scoring else None

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.filepath = f"{file_stem(records.name_of(records.required(context.scene)))}_motion.csv"
        return super().invoke(context, event)

    def run(self, context: Any) -> str:
        from ..._api.motion import write_motion

        record, path = records.required(context.scene), base.chosen_path(self)
        check_outputs([path], [bpy.data.filepath or None, *measured.sources()])
        motion, joint = _on_map(context, record), joints.joint_of(record)
        if motion.fingerprint != joint.fingerprint:
            raise CondyleError("the joint has changed since its motion was read; import it again")
        write_motion(path, motion, joint, self.table_layout)
        return f"Wrote {path.name}"


class CONDYLE_OT_forget_motion(_MotionOperator):
    """Take the measured poses off the map. Their keyframes stay"""

    bl_idname, bl_label = "condyle.forget_motion", "Forget Motion"

    def run(self, context: Any) -> None:
        measured.forget(records.required(context.scene))


def _on_map(context: Any, record: CondyleJoint) -> Motion:
    """The joint's motion, with the panel's threshold and its place on the map that is shown."""
    motion, entry = measured.motion_of(record), pose_map.shown()
    if motion is None:
        raise CondyleError("import motion first")
    threshold, rotations = pose_map.threshold(), motion.configurations[:, :3]
    current = replace(motion, threshold=threshold)
    if entry is None or not entry.result.complete or pose_map.record_of(context.scene, entry) != record:
        return current
    placed = entry.cached("placed", (motion, threshold), lambda: locate(entry.result, rotations, threshold))
    max_raw = entry.result.max_raw if entry.result.fingerprint == motion.fingerprint else None
    return replace(current, on_map=placed, max_raw=max(max_raw or 0, motion.max_raw or 0) or None)


class CONDYLE_PT_motion(ui.JointPanel):
    bl_label = "Measured Motion"
    bl_parent_id = "CONDYLE_PT_results"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        from ..._api.motion import sentences_of

        recording = CondyleRecording.of(context.window_manager)
        widgets.form(layout, recording, "filepath", "distal_filepath")
        header, body = layout.panel("condyle_recording", default_closed=True)
        header.label(text="Options")
        if body:
            widgets.form(body, recording, "proximal", "distal", "maya_joint", "unit", "columns", "translation_axes")
            column = body.column(align=True)
            column.prop(recording, "limit_frames")
            if recording.limit_frames:
                column.row(align=True).prop(recording, "frames", text="")
            column.prop(recording, "keyframes")
            column.prop(recording, "ignore_collision")
        button = layout.operator("condyle.import_motion", icon="IMPORT")
        for name in _Recording.__annotations__:
            setattr(button, name, getattr(recording, name))
        if measured.motion_of(record) is not None:
            motion, box = _on_map(context, record), layout.box()
            if motion.fingerprint != joints.joint_of(record).fingerprint:
                widgets.wrapped(box, context, "The joint has changed since; import again", icon="ERROR")
            for line in (*sentences_of(motion), *_this_frame(motion, context.scene.frame_current)):
                widgets.wrapped(box, context, line)
            row = layout.row(align=True)
            row.operator("condyle.export_motion", icon="EXPORT")
            row.operator("condyle.forget_motion", text="", icon="X")


def _this_frame(motion: Motion, frame: int) -> list[str]:
    lines = []
    for row in np.flatnonzero(motion.frames == frame)[:1]:
        found = {
            "missing": not motion.present[row],
            "interpenetrating": motion.interpenetrating[row],
            "forbidden by soft tissue": motion.forbidden is not None and motion.forbidden[row],
            "outside the prism": motion.outside_prism[row],
            "gimbal lock": motion.gimbal_lock[row],
            f"score {motion.score[row]:.1f}": not np.isnan(motion.score[row]),
            f"raw {motion.raw[row]:.3f}": motion.max_raw is None and not np.isnan(motion.raw[row]),
        }
        if any(found.values()):
            lines.append(f"Frame {frame}: {', '.join(text for text, true in found.items() if true)}")
    return lines
