"""Changing Blender's mode for a moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


def leave_edit_mode() -> None:
    """For good, before a change to anything but the edited mesh: Edit Mode's undo would not cover it."""
    if str(bpy.context.mode).startswith("EDIT"):
        bpy.ops.object.mode_set(mode="OBJECT")


@contextmanager
def object_mode() -> Iterator[None]:
    """Object Mode for the block; then the mode, selection and active object that there were, if they still are."""
    objects: Any = bpy.context.view_layer.objects  # type: ignore[union-attr]
    selected, active = {obj.session_uid for obj in objects.selected}, objects.active and objects.active.session_uid
    mode = objects.active.mode if objects.active else "OBJECT"
    if mode != "OBJECT":
        _set_mode(objects.active, "OBJECT")
    try:
        yield
    finally:
        present = {obj.session_uid: obj for obj in objects if obj is not None}
        for uid, obj in present.items():
            if obj.select_get() != (uid in selected):
                obj.select_set(uid in selected)
        objects.active = present.get(active)
        if mode != "OBJECT" and objects.active:
            _set_mode(objects.active, mode)


def _set_mode(obj: Any, mode: Any) -> None:
    """Blender will not change the mode of a hidden object."""
    hidden = obj.hide_get()
    obj.hide_set(False)
    bpy.ops.object.mode_set(mode=mode)
    obj.hide_set(hidden)


@contextmanager
def editing_apart(rig: Any) -> Iterator[Any]:
    """The edit bones of an armature that is in no scene yet. The user's mode and selection are not touched."""
    scene: Any = bpy.data.scenes.new("Condyle")
    try:
        scene.collection.objects.link(rig)
        layer = scene.view_layers[0]
        layer.update()
        layer.objects.active = rig
        with bpy.context.temp_override(scene=scene, view_layer=layer, active_object=rig, object=rig):
            bpy.ops.object.mode_set(mode="EDIT")
            try:
                yield rig.data.edit_bones
            finally:
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.scenes.remove(scene)


@contextmanager
def editing(rig: Any) -> Iterator[Any]:
    """An armature's edit bones."""
    with object_mode():
        objects: Any = bpy.context.view_layer.objects  # type: ignore[union-attr]
        for obj in list(objects.selected):
            obj.select_set(False)
        objects.active = rig
        _set_mode(rig, "EDIT")
        try:
            yield rig.data.edit_bones
        finally:
            _set_mode(rig, "OBJECT")
