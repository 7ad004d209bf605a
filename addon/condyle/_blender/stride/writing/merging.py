"""A rig and its layer of corrections as one armature, for exporters, which take a mesh's motion from one alone."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ...host import meshes
from ...joint.properties import CondyleJoint
from .. import strides
from . import layers


@contextmanager
def merged(scene: Any, feet: Sequence[Sequence[CondyleJoint]], objects: set[Any]) -> Iterator[set[Any]]:
    """Gives the objects to export in place of these. For the block, they follow a copy of each rig that has a layer."""
    with ExitStack() as undo:
        for chosen in feet:
            if (rig := strides.armature_of(chosen[0])) and (layer := layers.layer_of(chosen)):
                layers.check_writable(chosen)
                copy = _corrected_copy(scene, rig, layer, undo)
                for obj in objects - set(strides.movers_of([rig])):
                    _hand_over(obj, rig, copy, undo)
                objects = objects - {rig} | {copy}
        meshes.current_depsgraph()
        yield objects
    meshes.current_depsgraph()


def _corrected_copy(scene: Any, rig: Any, layer: Any, undo: ExitStack) -> Any:
    """It has the rig's name, unless that belongs to a library."""
    name = rig.name
    copy: Any = bpy.data.objects.new(name, rig.data)
    if not (rig.library or rig.override_library):
        undo.callback(setattr, rig, "name", name)
        rig.name = copy.name + " as it was"
        copy.name = name
    undo.callback(bpy.data.objects.remove, copy)
    scene.collection.objects.link(copy)
    copy.parent = rig.parent
    layers.copy_transforms(copy, "The rig", rig, "", "REPLACE")
    # A new armature has pose bones only once it is evaluated.
    meshes.current_depsgraph()
    for bone in copy.pose.bones:
        layers.copy_transforms(bone, "The rig", rig, bone.name, "REPLACE")
        if bone.name in layer.pose.bones:
            layers.copy_transforms(bone, layers.NAME, layer, bone.name)
    return copy


def _hand_over(obj: Any, rig: Any, copy: Any, undo: ExitStack) -> None:
    def change(owner: Any, name: str, value: Any) -> None:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    if obj.parent == rig:
        # A new parent resets this matrix.
        inverse = obj.matrix_parent_inverse.copy()
        undo.callback(setattr, obj, "matrix_parent_inverse", inverse)
        change(obj, "parent", copy)
        obj.matrix_parent_inverse = inverse
    if layers.NAME in obj.constraints:
        change(obj.constraints[layers.NAME], "enabled", False)
    # The glTF exporter takes the last Armature modifier, even one that is off.
    if (index := obj.modifiers.find(layers.NAME)) >= 0:
        undo.callback(_add_modifier, obj, obj.modifiers[index].object, index)
        obj.modifiers.remove(obj.modifiers[index])
    for modifier in obj.modifiers:
        if modifier.type == "ARMATURE" and modifier.object == rig:
            change(modifier, "object", copy)


def _add_modifier(obj: Any, layer: Any, index: int) -> None:
    obj.modifiers.new(layers.NAME, "ARMATURE").object = layer
    if (added := obj.modifiers.find(layers.NAME)) != index:
        obj.modifiers.move(added, index)
