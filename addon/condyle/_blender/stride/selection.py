"""Selecting a pose bone, a control or a mesh makes its joint the active one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from ..host import events, file_state
from ..joint import armatures, frames, records
from ..joint.display import CondyleDisplay
from ..joint.properties import CondyleJoint
from . import strides


@dataclass
class _Selection(file_state.Part):
    """The object and the pose bone that were active when last seen."""

    seen: tuple[int, str] | None = None

    def opened(self) -> None:
        self._newly_selected()

    def edited(self, group: Any) -> None:
        # A joint that is chosen by name holds until something else is selected.
        if isinstance(group, bpy.types.Scene):
            self._newly_selected()

    def changed(self) -> None:
        scene: Any = bpy.context.scene
        if (selected := self._newly_selected()) is None or not CondyleDisplay.of(scene).follow:
            return
        present = records.active(scene)
        if present is None or not frames.has_frames(present) or _is_being_set_up(present, selected):
            return
        if (record := joint_of(scene, selected)) not in (None, present):
            records.activate(scene, record)  # type: ignore[arg-type]
            events.redraw()

    def _newly_selected(self) -> Any:
        """An armature outside Pose Mode does not count: operators make one active for a moment."""
        layer: Any = bpy.context.view_layer
        obj = layer and layer.objects.active
        if obj is None or (obj.pose and (obj.mode != "POSE" or obj.data.bones.active is None)):
            return None
        bone = obj.pose and obj.pose.bones.get(obj.data.bones.active.name)
        before, self.seen = self.seen, (obj.session_uid, bone.name if bone else "")
        return None if before == self.seen or obj.mode not in ("OBJECT", "POSE") else bone or obj


def joint_of(scene: Any, selected: Any) -> CondyleJoint | None:
    """The joint that a pose bone or an object belongs to, or else the one that it moves most directly."""
    found = records.in_scene(scene)
    if selected in (empties := [record.id_data for record in found]):
        return found[empties.index(selected)]
    if isinstance(selected, bpy.types.Object) and selected.type == "MESH":
        for obj in (selected, *armatures.ancestors(selected)):
            for role in reversed(records.ROLES):
                if owners := [record for record in found if record.bone(role).object == obj]:
                    # A mesh that holds many bones names none of them.
                    return owners[0] if len(owners) == 1 else None
    carriers = {record: carrier for record in found if (carrier := strides.carrier_of(*record.distal.identity))}
    fixed = {*carriers.values(), *(strides.carrier_of(*record.proximal.identity) for record in found)}
    steps = {record: _steps(carrier, selected, fixed) for record, carrier in carriers.items()}
    reached = [record for record, count in steps.items() if count is not None]
    return min(reached, key=lambda record: (steps[record], len(carriers[record].parent_recursive)), default=None)


def _is_being_set_up(record: CondyleJoint, selected: Any) -> bool:
    """Until a foot is animated, a joint's proximal bone is selected to mark its patches."""
    return selected == record.proximal.object and not getattr(strides.armature_of(record), "animation_data", None)


def _steps(carrier: Any, selected: Any, fixed: set[Any]) -> int | None:
    """How many constraints and parents lie between a pose bone and what is selected, without passing `fixed` bones."""
    reached, seen, count = {carrier}, set(fixed), 0
    while reached:
        if selected in reached:
            return count
        seen |= reached
        reached, count = {each for bone in reached for each in _movers(bone)} - seen, count + 1
    return None


def _movers(bone: Any) -> Iterator[Any]:
    """What directly moves a pose bone: its parent, and the targets of its constraints and of IK further down."""
    if not isinstance(bone, bpy.types.PoseBone):
        return
    if bone.parent:
        yield bone.parent
    solvers = [each for child in bone.children for each in child.constraints if each.type == "IK"]
    for each in (*bone.constraints, *solvers):
        if each.enabled and (target := getattr(each, "target", None)):
            yield (target.pose and target.pose.bones.get(getattr(each, "subtarget", ""))) or target
