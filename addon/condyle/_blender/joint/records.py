"""Finding, creating and reading the records of a scene's joints."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from typing import Any

import bpy

from ..._errors import CondyleError
from ..._joints.joint import HINGE_KINDS, ONE_PAIR_KINDS, ONE_PATCH, TWO_PATCHES, Calibration
from ..._joints.prism import Prism
from ..host import file_state, saving
from .properties import FIRST_VERSION, ROLES, VERSION, CondyleJoint


@dataclass
class _Activated(file_state.Part):
    """The session_uid of the empty that was meant, by that of a scene and its `condyle_active`."""

    uids: dict[tuple[int, str], int] = field(default_factory=dict)


def is_joint(obj: Any) -> bool:
    # Reading the group of an object that has none would add one.
    return bool(obj.type == "EMPTY" and obj.is_property_set("condyle_joint") and CondyleJoint.of(obj).version)


def in_scene(scene: Any) -> list[CondyleJoint]:
    """The scene's joints, by name."""
    return sorted((CondyleJoint.of(obj) for obj in scene.objects if is_joint(obj)), key=name_of)


def name_of(record: CondyleJoint) -> str:
    return str(record.id_data.name)


def named(scene: Any, name: str | None) -> CondyleJoint:
    """Without a name, the scene's only joint."""
    found = {name_of(record): record for record in in_scene(scene)}
    if not found:
        raise CondyleError(f"the scene {scene.name!r} has no joints")
    if name is None and len(found) > 1:
        raise CondyleError(f"the scene has several joints; name one of {', '.join(found)}")
    if name is not None and name not in found:
        raise CondyleError(f"there is no joint named {name!r}; the joints are {', '.join(found)}")
    return checked(next(iter(found.values())) if name is None else found[name])


def active(scene: Any) -> CondyleJoint | None:
    found = in_scene(scene)
    key, _, name = scene.condyle_active.partition(" ")
    uid = _Activated.current().uids.get((scene.session_uid, scene.condyle_active))
    # The key outlives a rename; the name tells a duplicate from its original, and the uid a renamed one.
    return max(found, key=lambda r: (r.key == key, r.id_data.session_uid == uid, name_of(r) == name), default=None)


def required(scene: Any) -> CondyleJoint:
    """The active joint."""
    record = active(scene)
    if record is None:
        raise CondyleError("add a joint or load a sample first")
    return checked(record)


def identifier(record: CondyleJoint) -> str:
    """What a scene's `condyle_active` holds for this joint."""
    return f"{record.key} {name_of(record)}"


def by_uid(uid: int | None) -> CondyleJoint | None:
    """The joint whose empty has this session_uid, unless it is gone."""
    return next((CondyleJoint.of(obj) for obj in bpy.data.objects if obj.session_uid == uid and obj.users_scene), None)


def activate(scene: Any, record: CondyleJoint) -> None:
    scene.condyle_active = identifier(record)
    _Activated.current().uids[scene.session_uid, scene.condyle_active] = record.id_data.session_uid


def checked(record: CondyleJoint) -> CondyleJoint:
    if record.version > VERSION:
        raise CondyleError(
            f"the joint {name_of(record)!r} has format {record.version}, newer than this Condyle reads "
            f"(format {VERSION}); update Condyle"
        )
    return record


def create(collection: Any, name: str) -> CondyleJoint:
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_size = 0
    collection.objects.link(empty)
    record = CondyleJoint.of(empty)
    record.version, record.key = FIRST_VERSION, new_key()
    # Blender stores only what was set, and a default is no part of the format.
    for key in ("kind", "side", "unit", "one_patch", "rays_from", "viability", "formula"):
        setattr(record, key, getattr(record, key))
    return record


def new_key() -> str:
    return secrets.token_hex(4)


def patch_names(record: CondyleJoint) -> tuple[str, ...]:
    one_pair = record.kind in ONE_PAIR_KINDS or (record.kind == "hinge" and record.one_patch)
    return ONE_PATCH if one_pair else TWO_PATCHES


def turning(record: CondyleJoint) -> bool:
    return record.kind in HINGE_KINDS


def attribute_name(record: CondyleJoint, role: str, patch: str) -> str:
    """The integer face attribute that is 1 on a patch."""
    return f"condyle_{record.key}_{role}_{patch}"


def bone_object(record: CondyleJoint, role: str) -> Any:
    obj = record.bone(role).object
    if obj is None:
        raise CondyleError(f"choose the {role} bone under Bones")
    if not obj.users_collection:
        raise CondyleError(f"the {role} bone {obj.name!r} was deleted; undo that, or choose another under Bones")
    return obj


def stored_prism(record: CondyleJoint) -> Prism | None:
    """As it was stored; `frames.prism_of` follows bones that were scaled since."""
    return decoded(record.prism, Prism, "translations")


def calibration_of(record: CondyleJoint) -> Calibration | None:
    """Current or not: `Joint.max_raw` tells."""
    return decoded(record.calibration, Calibration, "calibration")


def set_calibration(record: CondyleJoint, calibration: Calibration | None) -> None:
    saving.keep_changes(record.id_data)
    stored = asdict(calibration) if calibration else {}
    # An older release cannot read a key that it does not know.
    if stored.get("method") is None:
        stored.pop("method", None)
    record.calibration = json.dumps(stored) if stored else ""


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
