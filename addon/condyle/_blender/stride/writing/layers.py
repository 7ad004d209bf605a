"""A correction as a layer over the animator's rig, whose bones, controls and curves it leaves alone.

The layer is a hidden armature at the world's origin, and all its bones rest there. For each joint, one bone has the
keys: the joint's change, as the pose bone that carries its mesh sees it. Another, named as that pose bone, takes this
change into the world and adds those of the joints above. Meshes follow it through one more constraint, or one more
Armature modifier. The rig's own bones could not: Blender solves IK after every constraint on a chain.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...._errors import CondyleError
from ...host import meshes, modes, saving, skins
from ...host.curves import Channel
from ...joint import records
from ...joint.properties import CondyleJoint
from .. import strides
from . import actions
from .corrections import Correction

VERSION = 1
# The name of our constraints and modifiers, and the layer's custom properties: its version and its influence.
NAME, _VERSION, INFLUENCE = "Condyle corrections", "condyle_layer", "influence"


def layer_of(chosen: Sequence[CondyleJoint]) -> Any:
    """The armature of corrections that these joints' meshes follow, or None."""
    for record in chosen:
        obj = record.distal.object
        while obj is not None:
            if layer := _followed(obj):
                if layer.get(_VERSION, 0) > VERSION:
                    raise CondyleError(f"{layer.name!r} is of a newer format than this Condyle reads; update Condyle")
                return layer
            obj = obj.parent
    return None


def check_writable(chosen: Sequence[CondyleJoint]) -> None:
    layer = layer_of(chosen)
    if layer and (layer.library or layer.override_library):
        raise CondyleError(f"the corrections {layer.name!r} are linked from another file; refine or remove them there")
    for obj in _followers(chosen):
        if obj.library:
            raise CondyleError(f"{obj.name!r} is linked from another file; make it local or override it")


@contextmanager
def lifted(chosen: Sequence[CondyleJoint]) -> Iterator[None]:
    """The foot moves as if it had no layer."""
    layer = layer_of(chosen)
    if layer is None:
        yield
        return
    position, layer.data.pose_position = layer.data.pose_position, "REST"
    try:
        yield
    finally:
        layer.data.pose_position = position


def begin(scene: Any, chosen: Sequence[CondyleJoint], correction: Correction) -> list[tuple[int, Channel]]:
    """Puts a layer without keys in place of any that there is. Returns the channels to key, each with its link."""
    carriers, followers = strides.carriers(chosen), _followers(chosen)
    remove(chosen)
    layer, keyed = _build(scene, chosen, correction)
    for obj in followers:
        saving.keep_changes(obj)
        if carriers[0].id_data in skins.armatures_of(obj):
            obj.modifiers.new(NAME, "ARMATURE").object = layer
        else:
            copy_transforms(obj, NAME, layer, obj.parent_bone)
    found, count = [], len(correction.times)
    rest = {"location": np.zeros((count, 3)), "rotation_euler": np.zeros((count, 3)), "scale": np.ones((count, 3))}
    for index, (carrier, bone) in enumerate(zip(carriers, keyed, strict=True)):
        matrices = correction.bones[carrier.name]["matrix"]
        bases = np.linalg.inv(matrices) @ correction.steps[:, index] @ matrices
        bases[:, :3, 3] *= not carrier.bone.use_connect
        found += [(index, each) for each in actions.channels_of(bone, bases, rest, correction) if each.changed.any()]
    return found


def remove(chosen: Sequence[CondyleJoint]) -> None:
    """Takes away the foot's layer, or what is left of one that was deleted."""
    layer, armature = layer_of(chosen), strides.armature_of(chosen[0])
    for obj in bpy.data.objects:
        if not obj.library and armature is not None and (obj.parent == armature or armature in skins.armatures_of(obj)):
            holders: tuple[Any, Any] = obj.constraints, obj.modifiers
            for holder in holders:
                if NAME in holder:
                    holder.remove(holder[NAME])
    # A duplicate of the foot follows its original's layer.
    if layer and not any(_followed(obj) == layer for obj in bpy.data.objects):
        owned = [layer.data, layer.animation_data and layer.animation_data.action]
        bpy.data.objects.remove(layer)
        bpy.data.batch_remove([block for block in owned if block and not block.users])


def _followed(obj: Any) -> Any:
    constraint, modifier = obj.constraints.get(NAME), obj.modifiers.get(NAME)
    return (constraint and constraint.target) or (modifier and modifier.object)


def _moved(chosen: Sequence[CondyleJoint]) -> dict[str, str]:
    """By the name of each pose bone that a correction moves, that of the carrier which it is or hangs from."""
    carriers = strides.carriers(chosen)
    lines = ((bone, *bone.parent_recursive) for bone in carriers[0].id_data.pose.bones)
    found = {line[0].name: next((each.name for each in line if each in carriers), "") for line in lines}
    return {name: carrier for name, carrier in found.items() if carrier}


def _followers(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """The objects that hang from the moved bones or are skinned to them, but for those that move the rig."""
    armature, moved = strides.armature_of(chosen[0]), _moved(chosen)
    controls, found = strides.movers_of([armature]), []
    for obj in bpy.data.objects:
        hangs = obj.parent == armature and obj.parent_type == "BONE" and obj.parent_bone in moved
        skinned = armature in skins.armatures_of(obj) and not moved.keys().isdisjoint(obj.vertex_groups.keys())
        if (hangs or skinned) and obj not in controls and obj.users_scene:
            found.append(obj)
    return found


def _build(scene: Any, chosen: Sequence[CondyleJoint], correction: Correction) -> tuple[Any, list[Any]]:
    """The layer, and for each joint the pose bone that takes its keys."""
    carriers, moved = strides.carriers(chosen), _moved(chosen)
    armature = carriers[0].id_data
    name = f"{armature.name} corrections"
    layer: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    layer[_VERSION], layer[INFLUENCE], layer.hide_render = VERSION, 1.0, True
    layer.id_properties_ui(INFLUENCE).update(min=0, max=1, subtype="FACTOR", description="How much of it is applied")
    layer.lock_location = layer.lock_rotation = layer.lock_scale = (True, True, True)
    with modes.editing_apart(layer) as bones:
        # An Armature modifier shares a vertex among the bones that it knows, so it needs those that stay still too.
        for bone in armature.data.bones:
            if bone.use_deform or bone.name in moved:
                _add_bone(bones, bone.name, deform=bone.use_deform)
        for bone, carrier in moved.items():
            bones[bone].parent = bones[carrier] if bone != carrier else None
        names = [_add_bone(bones, f"{records.name_of(record)} correction") for record in chosen]
        still = _add_bone(bones, "no correction")
    own = (each for each in armature.users_collection if not (each.library or each.override_library))
    next(own, scene.collection).objects.link(layer)
    meshes.current_depsgraph()
    layer.hide_set(True)
    for carrier, link, name in zip(carriers, correction.foot.links, names, strict=True):
        layer.pose.bones[name].rotation_mode = "XYZ"
        _fade(layer.pose.bones[name], still)
        own_change = copy_transforms(layer.pose.bones[carrier.name], "This joint", layer, name)
        own_change.owner_space, own_change.space_object, own_change.space_subtarget = "CUSTOM", armature, carrier.name
        if link.parent >= 0:
            copy_transforms(layer.pose.bones[carrier.name], "The joints above", layer, carriers[link.parent].name)
    return layer, [layer.pose.bones[name] for name in names]


def _add_bone(bones: Any, name: str, *, deform: bool = False) -> str:
    bone = bones.new(name)
    bone.tail, bone.use_deform = (0, 1, 0), deform
    return str(bone.name)


def copy_transforms(owner: Any, name: str, target: Any, bone: str, mix: str = "BEFORE_FULL") -> Any:
    constraint = owner.constraints.new("COPY_TRANSFORMS")
    constraint.name, constraint.target, constraint.subtarget, constraint.mix_mode = name, target, bone, mix
    return constraint


def _fade(bone: Any, still: str) -> None:
    """Blender works out an expression this simple by itself, even where scripts may not run."""
    driver = copy_transforms(bone, "Influence", bone.id_data, still, "REPLACE").driver_add("influence").driver
    variable = driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = "share", bone.id_data, f'["{INFLUENCE}"]'
    driver.expression = "1 - share"
