"""The IK Rig panel, and the button that loads the sample foot."""

from typing import Any

import bpy
import numpy as np
from bpy_extras.io_utils import ImportHelper

from ..._errors import CondyleError
from ..._files.motion.point_tracks import read_point_tracks
from ..host import base, fields, modes, widgets
from ..joint import armatures, pose, records, ui
from ..joint.properties import CondyleJoint
from ..stride import strides
from . import foot_sample, ik_motion, ik_rigs


def _ik_rig(context: Any) -> ik_rigs.IKRig:
    """Of the foot that the active joint belongs to."""
    ik_rig = ik_rigs.ik_rig_of(armatures.required_controls(records.required(context.scene)).rig)
    if ik_rig is None:
        raise CondyleError("press Build IK Rig first")
    return ik_rig


def _apart(context: Any) -> list[CondyleJoint]:
    """The joints that are not in the active one's armature."""
    own = strides.armature_of(records.required(context.scene))
    return [record for record in records.in_scene(context.scene) if strides.armature_of(record) != own]


def _selected_apart(context: Any) -> list[CondyleJoint]:
    selected = set(context.view_layer.objects.selected)
    return [record for record in _apart(context) if {record.proximal.object, record.distal.object} & selected]


class _IKOperator(base.Operator):
    @classmethod
    def obstacle(cls, context: Any) -> None:
        _ik_rig(context)


class CONDYLE_OT_load_foot(base.Operator):
    """Add a generated Deinonychus foot with twelve joints, its IK rig, and a rough and a refined walk"""

    bl_idname, bl_label = "condyle.load_foot", "Generated Deinonychus Foot"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return "The foot is in this scene already" if foot_sample.is_loaded(context.scene) else None

    def run(self, context: Any) -> str:
        foot_sample.load(context.scene)
        foot_sample.show()
        return "A generated foot, and no evidence about the animal. Play its rough walk, then see Stride"


class CONDYLE_OT_join_toes(ui.JointOperator):
    """Put the joints of the selected bones in one armature with the active joint, as one foot. No bone moves"""

    bl_idname, bl_label = "condyle.join_toes", "Join Selected Toes"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (None if _selected_apart(context) else "Select a bone of each toe")

    def run(self, context: Any) -> str:
        modes.leave_edit_mode()
        armature = pose.build_rig([records.required(context.scene), *_selected_apart(context)])
        return f"{armature.name!r} has {len(armatures.joints_of(armature))} joints"


class CONDYLE_OT_build_ik(ui.JointOperator):
    """Add targets for the pelvis, the metatarsus and each toe's tip. The solver starts from the present pose"""

    bl_idname, bl_label = "condyle.build_ik", "Build IK Rig"

    def run(self, context: Any) -> str:
        ik_rig = ik_rigs.build(armatures.required_controls(records.required(context.scene)).rig)
        return f"Move and key the {len(ik_rig.targets)} targets, or import tracks for them"


class CONDYLE_OT_remove_ik(_IKOperator):
    """Remove the IK rig and its targets. Transferred actions stay"""

    bl_idname, bl_label = "condyle.remove_ik", "Remove IK Rig"

    def run(self, context: Any) -> None:
        ik_rigs.remove(_ik_rig(context))


class CONDYLE_OT_drive_ik(_IKOperator):
    """Choose what moves the foot: the IK targets, or the keys of its own joints"""

    bl_idname, bl_label = "condyle.drive_ik", "Moved By"
    on = fields.flag("IK Targets", default=True)

    def run(self, context: Any) -> None:
        _ik_rig(context).drive(self.on)
        context.scene.frame_set(context.scene.frame_current)


class CONDYLE_OT_select_target(_IKOperator):
    """Select this target, to move it with G and key it with I"""

    bl_idname, bl_label = "condyle.select_target", "Select Target"
    name = fields.text("Target")

    def run(self, context: Any) -> None:
        ik_rig = _ik_rig(context)
        target = next((each for each in ik_rig.targets if each.name == self.name), None)
        if target is None or target.name not in context.view_layer.objects:
            raise CondyleError(f"the IK rig has no target {self.name!r} in this view layer")
        ik_rig.drive(True)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        for obj in list(context.view_layer.objects.selected):
            obj.select_set(False)
        target.select_set(True)
        context.view_layer.objects.active = target


class CONDYLE_OT_import_tracks(_IKOperator, ImportHelper):  # type: ignore[misc]
    """Key the targets from a table of points, with columns such as III_x, III_y, III_z and metatarsus_x"""

    bl_idname, bl_label = "condyle.import_tracks", "Import Tracks"
    filepath = fields.path()
    filter_glob = fields.text(default="*.csv;*.tsv;*.txt;*.xlsx", options={"HIDDEN"})
    scale = fields.number("Scale", "For tracks of a smaller or larger animal", default=1, min=1e-6)
    y_up = fields.flag("Y Is Up", "As in Maya. In Blender, Z is up")
    relative = fields.flag("Start at Targets", "Shift each track to start where its target is now")

    def run(self, context: Any) -> str:
        tracks = read_point_tracks(base.chosen_path(self), records.required(context.scene).unit)
        modes.leave_edit_mode()
        options: dict[str, Any] = {"scale": self.scale, "y_up": self.y_up, "relative": self.relative}
        return f"Keyed {', '.join(ik_motion.follow_tracks(context.scene, _ik_rig(context), tracks, **options))}"


class CONDYLE_OT_transfer_ik(_IKOperator):
    """Key what the targets do over the stride's frames on every joint's six values, in a new action"""

    bl_idname, bl_label = "condyle.transfer_ik", "Transfer to Joints"

    def run(self, context: Any) -> str:
        scene = context.scene
        modes.leave_edit_mode()
        first, last = strides.frame_range(scene)
        frames = np.arange(first, last + 1)
        action = ik_motion.transfer(scene, _ik_rig(context), frames, "IK transfer")
        return f"Keyed frames {first} to {last} in the action {action.name!r}, which now moves the foot"


class CONDYLE_PT_stride_ik(ui.JointPanel):
    bl_label, bl_parent_id, bl_options = "IK Rig", "CONDYLE_PT_stride", {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        ik_rig = ik_rigs.ik_rig_of(armatures.required_controls(record).rig)
        if ik_rig is None:
            if _apart(context):
                layout.operator("condyle.join_toes", icon="ARMATURE_DATA")
            widgets.wrapped(layout, context, "Pose it standing, with the leg bent and each toe a little arched. Then:")
            layout.operator("condyle.build_ik", icon="CON_KINEMATIC")
            return
        row = layout.row(align=True)
        for text, on in (("IK Targets", True), ("Joint Keys", False)):
            row.operator("condyle.drive_ik", text=text, depress=ik_rig.driving == on).on = on
        column = layout.column(align=True)
        column.active = ik_rig.driving
        self._draw_target(context, column, ik_rig.base_name.title(), ik_rig.metatarsus)
        for toe in (own_legs := ik_rig.legs) + ik_rig.toes:
            row = column.row(align=True)
            self._draw_target(
                context, row.row(align=True), toe.name.title() if toe in own_legs else f"Toe {toe.name}", toe.target
            )
            row.prop(toe.solver, "influence", text="Follow", slider=True)
            row.prop(toe.solver, "use_rotation", text="", icon="ORIENTATION_GIMBAL")
        layout.operator("condyle.import_tracks", icon="IMPORT")
        row = layout.row(align=True)
        row.operator("condyle.transfer_ik", icon="ACTION")
        row.operator("condyle.remove_ik", text="", icon="TRASH")

    def _draw_target(self, context: Any, layout: Any, text: str, target: Any) -> None:
        if target is None:
            layout.label(text=f"{text}: deleted")
        else:
            chosen = target == context.object and target.select_get()
            layout.operator("condyle.select_target", text=text, depress=chosen).name = target.name
