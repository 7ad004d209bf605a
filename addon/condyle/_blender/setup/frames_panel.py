"""The Frames panel: fits, the user's own frames, corrections by hand, and the prism."""

from math import degrees
from typing import Any

from ..._errors import CondyleError
from ..host import base, fields, modes, widgets
from ..joint import armatures, frames, joints, pose, provenance, records, ui, view
from ..joint.display import CondyleDisplay
from ..joint.properties import ROLE_ITEMS, ROLES, CondyleJoint
from ..joint.sliders import CondylePrismFields
from . import fitting, orienting

_MEASURES = {"radius": "Radius", "height": "Height", "rms": "Residual (rms)"}


class CONDYLE_OT_fit_frames(ui.JointOperator):
    """Fit both frames to the patches, build the rig, and size the prism from the bones"""

    bl_idname, bl_label = "condyle.fit_frames", "Fit Frames"

    @classmethod
    def obstacle(cls, context: Any) -> None:
        record, depsgraph = records.required(context.scene), context.evaluated_depsgraph_get()
        for bone in frames.both(record, depsgraph):
            joints.patches_of(record, bone, depsgraph)

    def run(self, context: Any) -> str | None:
        record = records.required(context.scene)
        modes.leave_edit_mode()
        done = fitting.fit(record)
        fitting.size_prism(record)
        CondyleDisplay.of(context.scene).fits = True
        view.show_joint(record)
        return done


class CONDYLE_OT_take_frames(ui.JointOperator):
    """Use your own empties or armature bones as frames, where they stand now. One left blank is fitted"""

    bl_idname, bl_label = "condyle.take_frames", "Use Own Frames"
    proximal = fields.text("Fixed", "The object at the proximal bone's frame")
    proximal_bone = fields.text("Bone", "If that is an armature, its bone")
    distal = fields.text("Mobile", "The object at the distal bone's frame")
    distal_bone = fields.text("Bone", "If that is an armature, its bone")
    obstacle = CONDYLE_OT_fit_frames.obstacle

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Any) -> None:
        layout = self.layout
        for role in ROLES:
            layout.prop_search(self, role, context.scene, "objects")
            obj = context.scene.objects.get(getattr(self, role))
            if obj and obj.type == "ARMATURE":
                layout.prop_search(self, f"{role}_bone", obj.data, "bones")

    def run(self, context: Any) -> None:
        record, own = records.required(context.scene), {}
        for role in ROLES:
            if name := getattr(self, role):
                if name not in context.scene.objects:
                    raise CondyleError(f"the scene has no object named {name!r}")
                obj = context.scene.objects[name]
                own[role] = fitting.frame_from(record, role, obj, getattr(self, f"{role}_bone") if obj.pose else "")
        if not own:
            raise CondyleError("choose an object for at least one frame")
        modes.leave_edit_mode()
        fitting.fit(record, own)


class _FramedOperator(ui.JointOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if frames.has_frames(records.required(context.scene)) else "Fit the frames first"


class CONDYLE_OT_flip_frame(_FramedOperator):
    """Turn the frame half way round this axis, which reverses the other two. The prism is fitted again"""

    bl_idname, bl_label = "condyle.flip_frame", "Flip Frame"
    role = ui.role_property()
    axis = fields.choice("About", items=[(axis, axis.upper(), "") for axis in "xyz"])

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        fitting.flip(records.required(context.scene), self.role, self.axis)


class CONDYLE_OT_nudge_frame(_FramedOperator):
    """Turn and move the frame by small amounts, in its own axes. The bones stay where they are"""

    bl_idname, bl_label = "condyle.nudge_frame", "Nudge Frame"
    role = ui.role_property()
    rotation = fields.numbers("Turn", subtype="EULER", options={"SKIP_SAVE"})
    offset = fields.numbers("Move", subtype="XYZ", precision=4, step=1, options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return context.window_manager.invoke_props_popup(self, event)

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        fitting.nudge(records.required(context.scene), self.role, [degrees(a) for a in self.rotation], self.offset)


class CONDYLE_OT_build_rig(_FramedOperator):
    """Make the joint's pose bones, in one armature with the joints that share its bones. No bone moves"""

    bl_idname, bl_label = "condyle.build_rig", "Build Rig"

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        pose.build_rig([records.required(context.scene)])


class CONDYLE_OT_size_prism(_FramedOperator):
    """Size the prism from where the bones touch and seat through their range. It holds the pose of the scans too"""

    bl_idname, bl_label = "condyle.size_prism", "Size from Bones"

    def run(self, context: Any) -> None:
        fitting.size_prism(records.required(context.scene))


class CONDYLE_OT_scanned_pose(_FramedOperator):
    """Pose the joint as its scans lay"""

    bl_idname, bl_label = "condyle.scanned_pose", "Scanned Pose"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        rigging = provenance.stored(records.required(context.scene))
        return None if rigging and rigging.scanned else "The scans did not lie articulated"

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        if (rigging := joints.joint_of(record).rigging) and rigging.scanned:
            pose.set_configuration(record, rigging.scanned)


class CONDYLE_OT_turn_over(_FramedOperator):
    """Mend a wrong dorsal side: exchange dorsal with plantar, and so medial with lateral"""

    bl_idname, bl_label = "condyle.turn_over", "Turn Over"
    bones = fields.choice(
        "Bones", items=[("all", "Whole Chain", "Every bone that is joined to these", 2), *ROLE_ITEMS], default="all"
    )

    def run(self, context: Any) -> None:
        modes.leave_edit_mode()
        orienting.turn_over(records.required(context.scene), None if self.bones == "all" else self.bones)


class CONDYLE_PT_frames(ui.JointPanel):
    bl_label, bl_order = "Frames", base.FRAMES
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        row = layout.row()
        row.scale_y = 1.3
        row.operator("condyle.fit_frames", icon="ORIENTATION_LOCAL")
        layout.operator("condyle.take_frames", icon="EMPTY_ARROWS")
        if not frames.has_frames(record):
            return
        if armatures.controls_of(record) is None:
            layout.operator("condyle.build_rig", icon="ARMATURE_DATA")
        row = layout.row(align=True)
        row.operator("condyle.turn_over", icon="FILE_REFRESH").bones = "all"
        row.operator_menu_enum("condyle.turn_over", "bones", text="", icon="DOWNARROW_HLT")
        layout.operator("condyle.scanned_pose", icon="LOOP_BACK")
        if provenance.is_stale(record, joints.both_patches(record)):
            widgets.wrapped(layout, context, "The patches have changed since; fit the frames again.", icon="ERROR")
            return
        fits = [
            (b.role, fit) for b in frames.both(record, context.evaluated_depsgraph_get()) for fit in fitting.fits_of(b)
        ]
        for role, fit in fits:
            column = layout.box().column(align=True)
            column.label(text=f"{role.title()} {fit['shape']}")
            for key in ("rms",) if fit["shape"] == "plane" else [key for key in _MEASURES if key in fit]:
                widgets.figure(column, _MEASURES[key], f"{fit[key]:.3g} {record.unit}", 0.55)
        if fits:
            layout.prop(CondyleDisplay.of(context.scene), "fits", text="Show Fits")


class _FramedPanel(ui.JointPanel):
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and frames.has_frames(records.required(context.scene))


class CONDYLE_PT_adjust(_FramedPanel):
    bl_label, bl_parent_id = "Flip and Nudge", "CONDYLE_PT_frames"

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        for role, name in zip(ROLES, ("Fixed frame", "Mobile frame"), strict=True):
            column = layout.column(align=True)
            column.label(text=f"{name} ({role})")
            row = column.row(align=True)
            for axis in "xyz":
                flip = row.operator("condyle.flip_frame", text=f"Flip {axis.upper()}")
                flip.role, flip.axis = role, axis
            column.operator("condyle.nudge_frame", text="Nudge").role = role


class CONDYLE_PT_prism(_FramedPanel):
    bl_label, bl_parent_id = "Prism", "CONDYLE_PT_frames"

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        prism, column = CondylePrismFields.of(context.scene), layout.column(align=True)
        column.label(text=f"Translations, in {record.unit}")
        for axis in "xyz":
            row = column.split(factor=0.12, align=True)
            row.label(text=f"t{axis}")
            row.row(align=True).prop(prism, axis, text="")
        layout.prop(prism, "steps")
        layout.operator("condyle.size_prism")
