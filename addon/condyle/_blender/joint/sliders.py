"""Fields that show and change a joint's pose and prism, and hold nothing themselves.

On an empty they are of its joint, for scripts. On a scene they are of the active joint, for the panels, since Blender
lets no one edit such a field on an overridden object. While it compares overrides, Blender calls every getter from
several threads, so getters and setters evaluate nothing and change no cache.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._joints.conventions import FOLDED_KINDS
from ..._joints.pose import ANGLES, wrapped
from ..._joints.prism import Prism
from ..._limits import MAX_STEPS
from ..host import fields, keys, meshes
from ..host.meshes import UNEVALUATED
from . import armatures, frames, pose, records
from .properties import CondyleJoint

# A slider's pace is fixed when it is registered, so there is one for each size of joint: for prisms that reach less
# than this far, its step (in hundredths) and its decimals.
PACES = {"translation_fine": (0.2, 0.01, 5), "translation_medium": (5, 0.3, 3), "translation": (np.inf, 10, 2)}


def _record_of(group: fields.Group) -> CondyleJoint | None:
    owner = group.id_data
    if owner.id_type == "SCENE":
        return records.active(owner)
    # The linked original of an override is in no scene.
    return CondyleJoint.of(owner) if records.is_joint(owner) and (not owner.library or owner.users_scene) else None


def view(get: Callable[[CondyleJoint], Any], put: Callable[[CondyleJoint, Any], None], blank: Any) -> dict[str, Any]:
    """A property's getter and setter. A field has no report, and the panel says what is wrong with the joint."""

    def getter(group: fields.Group) -> Any:
        with suppress(CondyleError):
            if record := _record_of(group):
                return get(record)
        return blank

    def setter(group: fields.Group, value: Any) -> None:
        with suppress(CondyleError):
            if record := _record_of(group):
                put(record, value)

    return {"get": getter, "set": setter}


def key_if_automatic(context: Any, record: CondyleJoint) -> None:
    if context.tool_settings.use_keyframe_insert_auto:
        pose.key_configuration(record, context.scene.frame_current)


def _posed(group: fields.Group, context: Any) -> None:
    """The sliders' `update`, which Blender calls after the setter, and only from the main thread."""
    with suppress(CondyleError):
        if record := _record_of(group):
            key_if_automatic(context, record)
            if meshes.is_constrained(records.bone_object(record, "distal")):
                meshes.current_depsgraph()


def _configuration(record: CondyleJoint) -> Floats:
    bones = frames.both(record, UNEVALUATED)
    configuration = pose.configuration_of(record, UNEVALUATED, bones)
    # Rounding noise would show as -0.00.
    return np.where(abs(configuration) < 1e-6 * np.r_[[10] * 3, [bones[0].mesh.size] * 3], 0, configuration)


def _set(record: CondyleJoint, part: int | slice, value: Any) -> None:
    configuration = pose.configuration_of(record, UNEVALUATED)
    if part == 0 and record.kind in FOLDED_KINDS and keys.curves_of(armatures.required_controls(record).rig):
        # The turn nearest to the present one, so that a key set after it does not spin the bone round.
        value = configuration[0] + wrapped(value - configuration[0])
    configuration[part] = value
    pose.set_configuration(record, configuration, UNEVALUATED)


def _angle(index: int, description: str, low: float) -> float:
    """Typing may go beyond the slider's ends."""

    def get(record: CondyleJoint) -> float:
        angle = float(_configuration(record)[index])
        return angle % 360 if low == 0 or (index == 0 and record.kind in FOLDED_KINDS and angle < -180) else angle

    ends = {"soft_min": low, "soft_max": -low or 360}
    access = view(get, lambda record, value: _set(record, index, value), 0.0)
    return fields.number(ANGLES[index], description, step=100, precision=1, update=_posed, **ends, **access)


def _translation(name: str) -> list[float]:
    _, step, precision = PACES[name]
    text = "Where the mobile frame's origin is in the prism, in the joint's unit"
    access = view(lambda r: _configuration(r)[3:].tolist(), lambda r, value: _set(r, slice(3, 6), value), (0, 0, 0))
    return fields.numbers("Translation", text, step=step, precision=precision, update=_posed, **access)


class CondyleSliders(fields.Group):
    attached_as = "Object.condyle_pose"
    fe = _angle(0, "Flexion-extension, in degrees about the fixed Z", -180)
    # An ankle or a knee is straight at 180°, which belongs in the middle of its slider.
    fe_ankle = _angle(0, "Flexion-extension, in degrees about the fixed Z", 0)
    abad = _angle(1, "Abduction-adduction, in degrees", -90)
    lar = _angle(2, "Long-axis rotation, in degrees about the mobile X", -180)
    translation = _translation("translation")
    translation_medium = _translation("translation_medium")
    translation_fine = _translation("translation_fine")


def _prism_view(name: str, blank: Any) -> dict[str, Any]:
    """A value that makes no prism is not taken."""

    def prism(record: CondyleJoint) -> Prism:
        return frames.prism_of(record, frames.placed(record, "proximal", UNEVALUATED))

    return view(
        lambda record: getattr(prism(record), name),
        lambda record, value: frames.set_prism(record, replace(prism(record), **{name: value}), UNEVALUATED),
        blank,
    )


def _range(axis: str) -> list[float]:
    text = f"The least and the greatest t{axis}"
    return fields.numbers(f"t{axis}", text, size=2, precision=4, step=1, **_prism_view(axis, (0, 0)))


class CondylePrismFields(fields.Group):
    attached_as = "Object.condyle_prism"
    x = _range("x")
    y = _range("y")
    z = _range("z")
    steps = fields.integer("Steps", "Values tried along each axis", min=1, max=MAX_STEPS, **_prism_view("steps", 1))


PROPERTIES = {
    "Scene.condyle_pose": CondyleSliders.declaration(),
    "Scene.condyle_prism": CondylePrismFields.declaration(),
}
