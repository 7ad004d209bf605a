"""Adding, importing and removing ligaments, and counting further meshes as bones."""

from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from bpy_extras.io_utils import ImportHelper

from ...._api.tissue.ligaments import add_ligaments, strained
from ...._errors import CondyleError
from ...._joints.joint import Joint
from ...._joints.tissue import Ligament
from ...host import base, fields, meshes, modes, pointing
from ...joint import frames, joints, pose, records, ui
from ...joint.properties import ROLES, CondyleJoint
from ...joint.tissue import limits, segments
from .fields import CondyleTissue, change, chosen, strain_field, tissue_of

_PATHS = [
    ("table", "As in the Table", "By its column `wrap`; without one they are straight", 0),
    ("straight", "All Straight", "", 1),
    ("wrapped", "All Wrapped", "", 2),
]


def _usable(record: CondyleJoint) -> Joint:
    """Its engine's joint, whose bones are cleaned already; or else the joint without limits, which may be faulty."""
    joint = joints.joint_of(record)
    engine = joints.ready_engine(record)
    return engine.joint if engine else joint.bare()


class _OnFrames(ui.JointOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        joints.joint_of(records.required(context.scene))
        return None


class CONDYLE_OT_add_ligament(pointing.Pointing, _OnFrames):
    """Click where a ligament attaches to the proximal bone, and then to the distal one"""

    bl_idname, bl_label = "condyle.add_ligament", "Add Ligament"
    name = fields.text("Name", options={"SKIP_SAVE"})
    proximal = fields.numbers("Proximal", "In the world, in the present pose", size=3, options={"HIDDEN", "SKIP_SAVE"})
    distal = fields.numbers("Distal", "In the world, in the present pose", size=3, options={"HIDDEN", "SKIP_SAVE"})
    strain = strain_field()
    wrap = fields.flag("Wrap Round Bones", default=True)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.clicks, self.strain = 0, CondyleTissue.of(context.scene).strain
        return super().invoke(context, event)

    def targets(self, context: Any) -> list[Any]:
        slot = records.required(context.scene).bone(ROLES[self.clicks])
        return [slot.object, *(other.object for other in slot.others)]

    def prompt(self, context: Any) -> str:
        return f"Click where the ligament attaches to the {ROLES[self.clicks]} bone. Esc cancels"

    def pressed(self, context: Any, event: Any, hit: pointing.Hit) -> bool:
        setattr(self, ROLES[self.clicks], np.array(hit.obj.matrix_world)[:3] @ [*hit.point, 1])
        if self.clicks:
            self.report({"INFO"}, self.run(context))
        self.clicks += 1
        return self.clicks == len(ROLES)

    def ended(self, context: Any) -> None:
        self.changed = self.clicks == len(ROLES)

    def run(self, context: Any) -> str:
        record, depsgraph = records.required(context.scene), meshes.current_depsgraph()
        if not all(self.properties.is_property_set(role) for role in ROLES):
            raise CondyleError("give both attachments: `proximal` and `distal`")
        bones, old = frames.both(record, depsgraph), tissue_of(record, depsgraph).ligaments
        a, b = (np.linalg.inv(bone.placement)[:3] @ [*getattr(self, bone.role), 1] for bone in bones)
        free = (name for number in count(1) if (name := f"ligament {number}") not in {each.name for each in old})
        joint, new = _usable(record), Ligament(self.name or next(free), a, b, 1, self.wrap)
        replace(joint, ligaments=(*old, new)).check_attachments(joint.in_frames)
        (new,) = strained(joint, [new], pose.configuration_of(record), fields.from_float32(self.strain))
        change(record, depsgraph, ligaments=(*old, new))
        CondyleTissue.of(context.scene).index = len(old)
        return f"{new.name} may be {new.max_length:.4g} {joint.unit} long, {self.strain:g}% over its present length"


class _OnLigament(ui.JointOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        chosen(context.scene, tissue_of(records.required(context.scene)))
        return None


class CONDYLE_OT_remove_ligament(_OnLigament):
    """Remove the chosen ligament"""

    bl_idname, bl_label = "condyle.remove_ligament", "Remove Ligament"

    def run(self, context: Any) -> None:
        record, depsgraph = records.required(context.scene), meshes.current_depsgraph()
        tissue = tissue_of(record, depsgraph)
        at = chosen(context.scene, tissue)
        change(record, depsgraph, ligaments=tissue.ligaments[:at] + tissue.ligaments[at + 1 :])


class CONDYLE_OT_strain_ligaments(_OnLigament):
    """Take the present pose as the reference: the largest length becomes the present one, plus the strain"""

    bl_idname, bl_label = "condyle.strain_ligaments", "Set From This Pose"
    every = fields.flag("All Ligaments", "Otherwise only the chosen one", options={"SKIP_SAVE"})

    def run(self, context: Any) -> str:
        record, depsgraph = records.required(context.scene), meshes.current_depsgraph()
        tissue, strain = tissue_of(record, depsgraph), fields.from_float32(CondyleTissue.of(context.scene).strain)
        at, ligaments = chosen(context.scene, tissue), list(tissue.ligaments)
        part = slice(None) if self.every else slice(at, at + 1)
        ligaments[part] = strained(_usable(record), ligaments[part], pose.configuration_of(record), strain)
        change(record, depsgraph, ligaments=tuple(ligaments))
        return f"{'Each' if self.every else ligaments[at].name} may be {strain:g}% longer than it is now"


class CONDYLE_OT_import_ligaments(_OnFrames, ImportHelper):  # type: ignore[misc]
    """Add the ligaments of a table. Each replaces any of the same name"""

    bl_idname, bl_label = "condyle.import_ligaments", "Import Ligaments"
    filepath = fields.path()
    filter_glob = fields.text(default="*.csv;*.tsv;*.txt;*.xlsx", options={"HIDDEN"})
    strain = strain_field()
    paths = fields.choice("Paths", items=_PATHS)

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "paths", text="")
        self.layout.prop(self, "strain")
        for line in ("For rows without a max_length:", "over the slack_length, or else", "the length in this pose"):
            self.layout.label(text=line)

    def run(self, context: Any) -> str:
        record, depsgraph = records.required(context.scene), meshes.current_depsgraph()
        old = tissue_of(record, depsgraph).ligaments
        new = add_ligaments(
            _usable(record),
            base.chosen_path(self),
            strain=fields.from_float32(self.strain),
            reference=pose.configuration_of(record),
            wrap={"straight": False, "wrapped": True}.get(self.paths),
        ).ligaments
        change(record, depsgraph, ligaments=tuple({each.name: each for each in (*old, *new)}.values()))
        return f"{records.name_of(record)} now has {len(tissue_of(record, depsgraph).ligaments)} ligaments"


class CONDYLE_OT_settle_tissue(ui.JointOperator):
    """A bone has changed shape: keep the soft tissue at the coordinates that it had, or clear it"""

    bl_idname, bl_label = "condyle.settle_tissue", "Keep or Clear Soft Tissue"
    keep = fields.flag("Keep")

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        tissue = limits.as_set(record) if self.keep else limits.SoftTissue()
        limits.store(record, frames.both(record, meshes.current_depsgraph()), tissue)


class CONDYLE_OT_include_bone(ui.JointOperator):
    """Count a further mesh as a bone of this segment: it then collides with the other segment"""

    bl_idname, bl_label = "condyle.include_bone", "Include"
    role = ui.role_property()
    name = fields.text("Mesh", "If empty, the selected ones", options={"SKIP_SAVE"})

    def run(self, context: Any) -> str:
        record = records.required(context.scene)
        modes.leave_edit_mode()
        if self.name and self.name not in context.scene.objects:
            raise CondyleError(f"the scene has no object named {self.name!r}")
        selected = [obj for obj in context.selected_objects if obj.type == "MESH"]
        own = joints.objects_of(record)
        wanted = [context.scene.objects[self.name]] if self.name else [obj for obj in selected if obj not in own]
        if not wanted:
            raise CondyleError("select the meshes to include first")
        for obj in wanted:
            segments.include(record, self.role, obj)
        return f"The {self.role} segment now includes {', '.join(obj.name for obj in wanted)}"


class CONDYLE_OT_exclude_bone(ui.JointOperator):
    """No longer count this mesh as a bone of the joint. It stays where it is"""

    bl_idname, bl_label = "condyle.exclude_bone", "Exclude"
    role = ui.role_property()
    index = fields.integer(options={"HIDDEN"})

    def run(self, context: Any) -> None:
        segments.remove(records.required(context.scene), self.role, self.index)
