"""Checking and refining a stride for scripts and commands, which give their choices as arguments and wait."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ..._errors import CondyleError
from ..._files.atomic import check_outputs
from ..._files.stride_table import write_stride
from ..._joints.pose import DEGREES_OF_FREEDOM
from ..._stride.audit import Audit
from ..._stride.model import Goals
from ..host import keys, saving
from ..joint import records
from ..joint.properties import CondyleJoint
from . import checks, repairs, strides
from .settings import LOOPS, CondyleStride, CondyleStrideJoint
from .writing import layers
from .writing.outputs import Output


def prepared(
    scene: Any,
    rig: str | None,
    action: str | None,
    frames: tuple[int, int] | None,
    threshold: float | None,
    ground: float | None,
    loop: str | None,
) -> list[CondyleJoint]:
    """Put the goals that are given into the scene, and find the foot's joints."""
    feet = {armature.name if armature else "none": chosen for armature, chosen in strides.feet(scene).items()}
    if not feet:
        raise CondyleError(f"the scene {scene.name!r} has no joints")
    name, settings = rig or next(iter(feet)), CondyleStride.of(scene)
    if name not in feet or (rig is None and len(feet) > 1):
        raise CondyleError(f"name the foot's armature with --rig; those with joints are {', '.join(feet)}")
    # Blender would clamp what these refuse.
    Goals(threshold=settings.threshold if threshold is None else threshold, ground=ground)
    if frames and max(map(abs, frames)) > keys.LAST_FRAME:
        raise CondyleError(f"Blender's frames end at {keys.LAST_FRAME:,}")
    if loop not in (None, *(key for key, *_ in LOOPS)):
        raise CondyleError(f"loop must be auto, closed or open, not {loop!r}")
    if action is not None:
        _assign(strides.armature_of(feet[name][0]), action)
    if threshold is not None:
        settings.threshold = threshold
    if ground is not None:
        settings.use_ground, settings.ground = True, ground
    if frames:
        settings.use_range, (settings.start, settings.end) = True, frames
    settings.loop = loop or settings.loop
    return feet[name]


def lock(scene: Any, chosen: list[CondyleJoint], locks: Iterable[str], frames: str | None) -> None:
    by_name = {records.name_of(record): CondyleStrideJoint.of(record.id_data) for record in chosen}
    for text in locks:
        name, _, listed = (text, "", "") if text in by_name or ":" not in text else text.rpartition(":")
        if name not in by_name:
            raise CondyleError(f"there is no joint named {name!r} to lock; the joints are {', '.join(by_name)}")
        for axis in listed.split(",") if listed else DEGREES_OF_FREEDOM:
            if axis not in DEGREES_OF_FREEDOM:
                raise CondyleError(f"cannot lock {axis!r}: it is not one of {', '.join(DEGREES_OF_FREEDOM)}")
            by_name[name].locked[DEGREES_OF_FREEDOM.index(axis)] = True
    if frames:
        settings = CondyleStride.of(scene)
        settings.locked_frames = ", ".join(filter(None, (settings.locked_frames, frames)))


def check(scene: Any, chosen: list[CondyleJoint], table: Path | None) -> dict[str, Any]:
    check_outputs([table], [bpy.data.filepath or None])
    return _summary(checks.start(scene, chosen, wait=True).audit, table)


def refine(
    scene: Any, chosen: list[CondyleJoint], form: Output, workers: int | None, output: Path | None, table: Path | None
) -> dict[str, Any]:
    check_outputs([output, table], [bpy.data.filepath or None])
    work, form = repairs.refining(scene, chosen, form, workers)
    check = repairs.apply(scene, work, work(), form, wait=True)
    assert check.changes
    if output:
        saving.save_copy(output)
    found, animation = (
        _summary(check.audit, table) | check.changes.summary(),
        strides.armature_of(chosen[0]).animation_data,
    )
    action, layer = animation and animation.action, layers.layer_of(chosen)
    written = {"output": output and str(output), "action": action and action.name, "layer": layer and layer.name}
    return found | {"passed": not found["faults"], **written}


def _summary(audit: Audit | None, table: Path | None) -> dict[str, Any]:
    assert audit
    if table:
        write_stride(table, audit)
    return audit.summary()


def _assign(armature: Any, name: str) -> None:
    action: Any = bpy.data.actions.get(name)
    if action is None or armature is None:
        raise CondyleError(
            f"there is no action {name!r} for it; the actions are {', '.join(bpy.data.actions.keys()) or 'none'}"
        )
    animation = armature.animation_data_create()
    if animation.action:
        animation.action.use_fake_user = True
    animation.action = action
    if getattr(action, "slots", None) and animation.action_slot is None:
        animation.action_slot = action.slots[0]
    if not any(curve.data_path.startswith("pose.") for curve in keys.curves_of(armature)):
        raise CondyleError(f"the action {name!r} animates no pose bone of {armature.name!r}")
