"""The buttons of the Stride panel."""

from typing import Any

import bpy
import numpy as np
from bpy_extras.io_utils import ExportHelper

from ..._errors import CondyleError, warn
from ..._files.stride_table import write_stride
from ..host import base, fields, tasks
from ..joint import records, ui
from . import baked_rays, checks, repairs, staging, strides
from .settings import CondyleStride, CondyleStrideJoint
from .writing import actions, layers, outputs


def _output_property() -> str:
    return fields.choice("Output", "What to write", items=outputs.KINDS, default="action", options={"SKIP_SAVE"})


def _sparse_property() -> bool:
    return fields.flag(
        "Sparse Keys", "Write few Bézier keys, not one on each frame that changes", options={"SKIP_SAVE"}
    )


class _Repair(ui.JointOperator):
    """In a window the change comes later, with an undo step of its own. A button writes what the panel says."""

    bl_options = {"REGISTER"}

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        chosen = outputs.of_panel(context.scene, strides.foot_records(context.scene))
        for name, value in (("output", chosen.kind), ("sparse", chosen.sparse)):
            if not self.properties.is_property_set(name):
                setattr(self, name, value)
        return self.execute(context)

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return "A stride is being refined" if tasks.is_running(repairs.REFINING) else super().obstacle(context)


class CONDYLE_OT_check_stride(ui.JointOperator):
    """Score every joint of this foot on every frame, and show the heat strip"""

    bl_idname, bl_label = "condyle.check_stride", "Check Stride"
    bl_options = {"REGISTER"}

    def run(self, context: Any) -> str | None:
        check = checks.start(context.scene, strides.foot_records(context.scene))
        CondyleStride.of(context.scene).show_strip = True
        return check.audit.headline if check.audit else None


class CONDYLE_OT_failing_frame(ui.JointOperator):
    """Go to the next or the previous frame that has a fault, and to its worst joint"""

    bl_idname, bl_label = "condyle.failing_frame", "Failing Frame"
    bl_options = {"INTERNAL"}
    backward = fields.flag("Previous", options={"SKIP_SAVE"})

    def run(self, context: Any) -> str:
        scene, audit = context.scene, checks.shown(context.scene)
        # A joint that has no calibration fails everywhere, which leads nowhere.
        faulty = np.any([flags for kind, flags in audit.flags.items() if kind != "uncalibrated"], axis=0)
        scored = audit.failing & ~audit.flags["uncalibrated"]
        faulty = scored if scored.any() else faulty
        rows = np.flatnonzero(faulty.any(axis=1))[:: -1 if self.backward else 1]
        if not len(rows):
            return audit.faults[0].message if audit.faults else audit.headline
        ahead = (audit.cycle.frames[rows] - scene.frame_current) * (-1 if self.backward else 1) > 0
        row = rows[ahead.argmax()]
        link = int(np.where(faulty[row], np.nan_to_num(audit.score[row], nan=-1), np.inf).argmin())
        scene.frame_set(int(audit.cycle.frames[row]))
        records.activate(scene, records.named(scene, audit.foot.names[link]))
        return f"Frame {scene.frame_current}: {audit.foot.names[link]}"


class CONDYLE_OT_choose_joint(base.Operator):
    """Make this the active joint"""

    bl_idname, bl_label = "condyle.choose_joint", "Choose Joint"
    bl_options = {"INTERNAL"}
    name = fields.text("Joint")

    def run(self, context: Any) -> None:
        records.activate(context.scene, records.named(context.scene, self.name))


class CONDYLE_OT_nearest_passing_pose(_Repair):
    """Make the active joint pass on this frame by the least change. An animation is blended into it, in a copy"""

    bl_idname, bl_label = "condyle.nearest_passing_pose", "Nearest Passing Pose"
    output = _output_property()
    sparse = _sparse_property()

    def run(self, context: Any) -> str | None:
        layered = not self.properties.is_property_set("output") and layers.layer_of(strides.foot_records(context.scene))
        output = outputs.Output("layer" if layered else self.output, self.sparse)
        return repairs.start_seeking(context.scene, records.required(context.scene), output)


class CONDYLE_OT_refine_stride(_Repair):
    """Change the animation by the least that makes every joint pass. It writes a layer or a new action"""

    bl_idname, bl_label = "condyle.refine_stride", "Refine Stride"
    workers = fields.integer("Workers", "Processes to use; 0 for one a core", min=0, options={"SKIP_SAVE"})
    output = _output_property()
    sparse = _sparse_property()

    def run(self, context: Any) -> str | None:
        repairs.start_refining(context.scene, outputs.Output(self.output, self.sparse), self.workers or None)
        check = checks.last(context.scene)
        if not (bpy.app.background and check and check.audit):
            return None
        for caution in check.changes.cautions if check.changes else ():
            warn(caution.message)
        for fault in check.audit.faults:
            warn(f"Not mended: {fault.message}")
        return check.audit.headline


class CONDYLE_OT_cancel_refining(base.Operator):
    """Stop. The animation stays as it is"""

    bl_idname, bl_label = "condyle.cancel_refining", "Cancel"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> None:
        tasks.stop(repairs.REFINING, repairs.SEEKING, checks.CHECKING)


class CONDYLE_OT_lock_joint(ui.JointOperator):
    """Lock all six values of the active joint, or free them all"""

    bl_idname, bl_label = "condyle.lock_joint", "Whole Joint"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Any) -> None:
        settings = CondyleStrideJoint.of(records.required(context.scene).id_data)
        settings.locked = [not all(settings.locked)] * 6


class CONDYLE_OT_bake_scores(ui.JointOperator):
    """Key every joint's score as a curve in the armature's action. A frame without a score gets -1"""

    bl_idname, bl_label = "condyle.bake_scores", "Bake Scores"

    def run(self, context: Any) -> str:
        audit = checks.current(context.scene)
        if audit.flags["uncalibrated"].all():
            raise CondyleError("no joint has a current calibration, so there are no scores; sweep them first")
        actions.bake_scores(strides.foot_records(context.scene), audit.cycle.frames, audit.score)
        return f"Baked {len(audit.scores)} curves: see Scores in the Graph Editor"


class CONDYLE_OT_bake_rays(ui.JointOperator):
    """Make an object that shows each frame's rays in renders. Bake again after the animation changes"""

    bl_idname, bl_label = "condyle.bake_rays", "Bake Rays"
    rays = fields.integer("Rays per Joint", "The most rays to keep of each joint", default=200, min=1)
    thickness = fields.number("Thickness", "At 1, a ray is 3% as thick as a condyle's radius", default=1, min=0.01)
    set_up = fields.flag("Set Up Render", "Add the render preset if no camera has been aimed", options={"SKIP_SAVE"})

    def run(self, context: Any) -> str:
        scene, chosen = context.scene, strides.foot_records(context.scene)
        obj = baked_rays.bake(scene, chosen, most=self.rays, thickness=self.thickness)
        if staged := self.set_up and staging.lacks_camera(scene):
            staging.set_up(scene, chosen)
        return f"Baked {len(obj.data.edges):,} rays into {obj.name!r}" + ", and set up the render" * staged


class CONDYLE_OT_export_stride(ui.JointOperator, ExportHelper):  # type: ignore[misc]
    """Write every joint's pose and score on every frame as CSV"""

    bl_idname, bl_label = "condyle.export_stride", "Export CSV"
    bl_options = {"REGISTER"}
    filename_ext = ".csv"
    filepath = fields.path()
    filter_glob = fields.text(default="*.csv", options={"HIDDEN"})

    def run(self, context: Any) -> str:
        path = base.chosen_path(self)
        if path.suffix.lower() != ".csv":
            raise CondyleError(f"the table's name must end in .csv, unlike {path.name}")
        write_stride(path, checks.current(context.scene))
        return f"Wrote {path.name}"
