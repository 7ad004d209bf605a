"""What a .blend file stores of a joint. docs/formats.md describes it.

Each joint is an empty, so that it is saved, undone, renamed and appended as any object is. Numbers that must stay
exact are kept as JSON, because Blender's own are single precision. The numbers of enum items are stored: keep them.
"""

from typing import Any

import bpy

from ..._limits import MAX_RAYS
from ..host import fields, file_state

# A joint has the first format unless it has even rays, a bone that is a vertex group, a kind that it lacks,
# other bones or soft tissue.
FIRST_VERSION, VERSION = 1, 2
ROLES = ("proximal", "distal")
UNITS = ("um", "mm", "cm", "m")
KINDS = [
    ("hip", "Hip", "Pelvis and femur, with one pair of patches. The femur points ventrally at fe = 90°", 8),
    ("knee", "Knee", "Straight at fe = 180°", 9),
    ("ankle", "Ankle", "Straight at fe = 180°", 0),
    ("mtp", "MTP", "Metatarsophalangeal joint", 1),
    ("ip", "IP", "Interphalangeal joint", 2),
    ("ungual", "Ungual", "The joint of a claw", 3),
    ("hinge", "Hinge", "Any other hinge", 4),
    ("ball", "Ball and Socket", "Any other ball joint, with one pair of patches", 5),
    ("saddle", "Saddle", "One pair of patches, such as a screw-shaped shoulder", 6),
    ("planar", "Planar", "One pair of nearly flat patches", 7),
]
SIDES = [("right", "Right", "Of a right limb", 0), ("left", "Left", "Of a left limb", 1)]
ROLE_ITEMS = [
    ("proximal", "Proximal", "The bone nearer the body, which carries the fixed frame", 0),
    ("distal", "Distal", "The bone farther from the body, which carries the mobile frame", 1),
]
_VIABILITIES = [
    ("surface", "Surfaces", "Not viable when the surfaces cross or touch, or one bone lies inside the other", 0),
    ("vertex", "Vertices", "The paper's rule: not viable when a vertex lies inside the other bone", 1),
]
_FORMULAS = [
    ("standard", "Standard", "Weights congruence by the mean overlap", 0),
    ("alternative", "Alternative", "Weights each congruence by its own side's overlap", 1),
]


def _is_mesh(_: Any, obj: Any) -> bool:
    return bool(obj.type == "MESH" and obj.users_scene)


def _units(_record: Any, _context: Any, _entered: str) -> tuple[str, ...]:
    return UNITS


def unit_field() -> str:
    return fields.text("Unit", "What one Blender unit of these meshes is", default="mm", search=_units)


def _mesh_pointer(name: str, description: str) -> Any:
    return fields.pointer(bpy.types.Object, name, description, poll=_is_mesh, update=file_state.note_edit)


def _note_version(record: "CondyleJoint") -> None:
    if record.version <= VERSION:
        newer = record.rays or record.proximal.group or record.distal.group or record.kind in ("hip", "knee")
        newer = newer or record.tissue or record.proximal.others or record.distal.others
        record.version = VERSION if newer else FIRST_VERSION


def note_change(record: "CondyleJoint", _context: Any = None) -> None:
    """After a change of the soft tissue or the other bones."""
    _note_version(record)
    file_state.note_edit(record)


def _group_chosen(bone: "CondyleBone", _context: Any) -> None:
    _note_version(CondyleJoint.of(bone.id_data))
    file_state.note_edit(bone)


class CondyleOtherBone(fields.Group):
    """A further bone of a segment. `placement` is where it lay on the segment's bone, kept against rounding."""

    overridable = True
    object = _mesh_pointer("Bone", "The other bone's mesh")
    placement = fields.text(options={"HIDDEN"})


class CondyleBone(fields.Group):
    """The bone is `object`, or its vertex `group`. A patch is faces marked on it, unless it has a mesh of its own."""

    overridable = True
    object = _mesh_pointer("Bone", "The bone's mesh")
    group = fields.text("Group", "The bone's vertex group, if the mesh holds other bones too", update=_group_chosen)
    medial = _mesh_pointer("Medial", "A separate mesh to use as the medial patch")
    lateral = _mesh_pointer("Lateral", "A separate mesh to use as the lateral patch")
    patch = _mesh_pointer("Patch", "A separate mesh to use as the patch")
    others = fields.groups(CondyleOtherBone)
    frame = fields.text(options={"HIDDEN"})
    # Set while nothing has told which of the two patches is medial.
    unoriented = fields.flag(options={"HIDDEN"})

    @property
    def identity(self) -> tuple[Any, str]:
        """Equal for two joints that share this bone."""
        return self.object, self.group


class CondyleJoint(fields.Group):
    """The record of one joint. Its `id_data` is the joint's empty."""

    attached_as, overridable = "Object.condyle_joint", True
    version = fields.integer(options={"HIDDEN"})
    key = fields.text(options={"HIDDEN"})
    kind = fields.choice("Kind", items=KINDS, default="mtp", update=lambda record, _: _note_version(record))
    side = fields.choice("Side", items=SIDES)
    unit = unit_field()
    one_patch = fields.flag("One Patch per Bone", "The hinge has one pair of surfaces")
    rays_from = fields.choice("Rays From", items=ROLE_ITEMS, default="distal")
    rays = fields.integer(
        "Even Rays",
        "How many rays each patch casts, spread evenly by area. With 0, every vertex casts one, as in the paper",
        min=0,
        max=MAX_RAYS,
        soft_max=2000,
        update=lambda record, _: _note_version(record),
    )
    viability = fields.choice("Viability", items=_VIABILITIES)
    formula = fields.choice("Formula", items=_FORMULAS)
    proximal = fields.group(CondyleBone)
    distal = fields.group(CondyleBone)
    tissue = fields.text(options={"HIDDEN"}, update=note_change)
    prism = fields.text(options={"HIDDEN"})
    calibration = fields.text(options={"HIDDEN"})
    rigging = fields.text(options={"HIDDEN"})
    review = fields.text(options={"HIDDEN"})

    def bone(self, role: str) -> CondyleBone:
        return self.proximal if role == "proximal" else self.distal


def _activated(scene: Any, _context: Any) -> None:
    file_state.current().tell("edited", scene)


PROPERTIES = {"Scene.condyle_active": fields.text(options={"HIDDEN"}, update=_activated)}
