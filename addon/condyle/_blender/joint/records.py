"""What a .blend file stores of a joint. docs/blend-data.md describes it.

Each joint is an empty, so that it is saved, undone, renamed and appended as any object is. Numbers that must stay
exact are kept as JSON, because Blender's own are single precision. The numbers of enum items are stored: keep them.
"""

import json
import secrets
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeAlias

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ..._errors import CondyleError
from ..._joints.joint import HINGE_KINDS, ONE_PAIR_KINDS, ONE_PATCH, TWO_PATCHES, Calibration
from ..._joints.prism import Prism

VERSION = 1
ROLES = ("proximal", "distal")
UNITS = ("um", "mm", "cm", "m")
# A CondyleJoint, whose `id_data` is its empty. Never keep one: undo and loading a file free it.
Record: TypeAlias = Any
# The session_uid of the empty that was meant, by that of a scene and its `condyle_active`.
_activated: dict[tuple[int, str], int] = {}

KINDS = [
    ("ankle", "Ankle", "Straight at fe = 180°", 0),
    ("mtp", "MTP", "Metatarsophalangeal joint", 1),
    ("ip", "IP", "Interphalangeal joint", 2),
    ("ungual", "Ungual", "The joint of a claw", 3),
    ("hinge", "Hinge", "Any other hinge", 4),
    ("ball", "Ball and Socket", "One pair of patches, such as a hip", 5),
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


def _units(_record: Any, _context: Any, _typed: str) -> tuple[str, ...]:
    return UNITS


def _attach_patches(slot: Any, context: Any) -> None:
    from . import armatures

    # The panel says what is wrong with a mesh that cannot be read.
    with suppress(CondyleError):
        armatures.attach_patches(slot.id_data.condyle_joint, context.evaluated_depsgraph_get())


def _mesh_pointer(name: str, description: str) -> Any:
    return PointerProperty(
        type=bpy.types.Object, name=name, description=description, poll=_is_mesh, update=_attach_patches
    )


class CondyleBone(bpy.types.PropertyGroup):
    """A patch is the faces marked on `object`, unless a mesh of its own is given here."""

    object: _mesh_pointer("Bone", "The bone's mesh")
    medial: _mesh_pointer("Medial", "A separate mesh to use as the medial patch")
    lateral: _mesh_pointer("Lateral", "A separate mesh to use as the lateral patch")
    patch: _mesh_pointer("Patch", "A separate mesh to use as the patch")
    frame: StringProperty(options={"HIDDEN"})


class CondyleJoint(bpy.types.PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    key: StringProperty(options={"HIDDEN"})
    kind: EnumProperty(name="Kind", items=KINDS, default="mtp", options=set())
    side: EnumProperty(name="Side", items=SIDES, options=set())
    unit: StringProperty(
        name="Unit", description="What one Blender unit of these meshes is", default="mm", search=_units
    )
    one_patch: BoolProperty(name="One Patch a Bone", description="The hinge has one pair of surfaces", options=set())
    rays_from: EnumProperty(name="Rays From", items=ROLE_ITEMS, default="distal", options=set())
    viability: EnumProperty(name="Viability", items=_VIABILITIES, options=set())
    formula: EnumProperty(name="Formula", items=_FORMULAS, options=set())
    proximal: PointerProperty(type=CondyleBone)
    distal: PointerProperty(type=CondyleBone)
    prism: StringProperty(options={"HIDDEN"})
    calibration: StringProperty(options={"HIDDEN"})


CLASSES = (CondyleBone, CondyleJoint)
PROPERTIES = {
    "Object.condyle_joint": PointerProperty(type=CondyleJoint),
    "Scene.condyle_active": StringProperty(options={"HIDDEN"}),
}


def is_joint(obj: Any) -> bool:
    # Reading the group of an object that has none would add one.
    return bool(obj.type == "EMPTY" and obj.is_property_set("condyle_joint") and obj.condyle_joint.version)


def in_scene(scene: Any) -> list[Record]:
    """The scene's joints, by name."""
    return sorted((obj.condyle_joint for obj in scene.objects if is_joint(obj)), key=name_of)


def name_of(record: Record) -> str:
    return str(record.id_data.name)


def named(scene: Any, name: str | None) -> Record:
    """Without a name, the scene's only joint."""
    found = {name_of(record): record for record in in_scene(scene)}
    if not found:
        raise CondyleError(f"the scene {scene.name!r} has no joints")
    if name is None and len(found) > 1:
        raise CondyleError(f"the scene has several joints; name one of {', '.join(found)}")
    if name is not None and name not in found:
        raise CondyleError(f"there is no joint named {name!r}; the joints are {', '.join(found)}")
    return checked(next(iter(found.values())) if name is None else found[name])


def active(scene: Any) -> Record | None:
    found = in_scene(scene)
    key, _, name = scene.condyle_active.partition(" ")
    uid = _activated.get((scene.session_uid, scene.condyle_active))
    # The key outlives a rename; the name tells a duplicate from its original, and the uid a renamed one.
    return max(found, key=lambda r: (r.key == key, r.id_data.session_uid == uid, name_of(r) == name), default=None)


def required(scene: Any) -> Record:
    """The active joint."""
    record = active(scene)
    if record is None:
        raise CondyleError("add a joint or load a sample first")
    return checked(record)


def activate(scene: Any, record: Record) -> None:
    scene.condyle_active = f"{record.key} {name_of(record)}"
    _activated[scene.session_uid, scene.condyle_active] = record.id_data.session_uid


def checked(record: Record) -> Record:
    if record.version > VERSION:
        raise CondyleError(
            f"the joint {name_of(record)!r} has format {record.version}, newer than this Condyle reads "
            f"(format {VERSION}); update Condyle"
        )
    return record


def create(collection: Any, name: str) -> Record:
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_size = 0
    collection.objects.link(empty)
    record = empty.condyle_joint
    record.version, record.key = VERSION, secrets.token_hex(4)
    # Blender stores only what was set, and a default is no part of the format.
    for key in ("kind", "side", "unit", "one_patch", "rays_from", "viability", "formula"):
        setattr(record, key, getattr(record, key))
    return record


def patch_names(record: Record) -> tuple[str, ...]:
    one_pair = record.kind in ONE_PAIR_KINDS or (record.kind == "hinge" and record.one_patch)
    return ONE_PATCH if one_pair else TWO_PATCHES


def turning(record: Record) -> bool:
    return record.kind in HINGE_KINDS


def attribute_name(record: Record, role: str, patch: str) -> str:
    """The integer face attribute that is 1 on a patch."""
    return f"condyle_{record.key}_{role}_{patch}"


def bone_object(record: Record, role: str) -> Any:
    obj = getattr(record, role).object
    if obj is None:
        raise CondyleError(f"choose the {role} bone under Bones")
    if not obj.users_collection:
        raise CondyleError(f"the {role} bone {obj.name!r} was deleted; undo that, or choose another under Bones")
    return obj


def stored_prism(record: Record) -> Prism | None:
    """As it was stored; `frames.prism_of` follows bones that were scaled since."""
    return decoded(record.prism, Prism, "translations")


def calibration_of(record: Record) -> Calibration | None:
    """Current or not: `Joint.max_raw` tells."""
    return decoded(record.calibration, Calibration, "calibration")


def set_calibration(record: Record, calibration: Calibration | None) -> None:
    record.calibration = encoded(calibration)


def encoded(value: Any) -> str:
    """A dataclass as JSON, and None as no text."""
    return "" if value is None else json.dumps(asdict(value), default=lambda array: array.tolist())


def decoded(text: str, kind: Any, label: str) -> Any:
    try:
        return kind(**json.loads(text)) if text else None
    except (ValueError, TypeError) as error:
        raise CondyleError(f"the joint's stored {label} cannot be read; set it again") from error


def other_role(role: str) -> str:
    return ROLES[role == ROLES[0]]
