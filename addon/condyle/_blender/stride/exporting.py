"""Writing the animated feet for other programs, without all that only helps to pose or to show them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper

from ..._errors import CondyleError
from ..host import base, fields, keys, meshes, modes
from ..joint import armatures, joints, records, ui
from ..joint.properties import ROLES, CondyleJoint
from ..joint.tissue import segments
from . import staging, strides
from .writing import merging

_FORMATS = [("glb", "glTF", "A binary glTF 2.0 file", 0), ("fbx", "FBX", "An FBX file", 1)]


class CONDYLE_OT_export_feet(ui.JointOperator, ExportHelper):  # type: ignore[misc]
    """Write the scene's feet as they play now: bones, attached meshes and armatures, and no helper"""

    bl_idname, bl_label = "condyle.export_feet", "Export Feet"
    bl_options = {"REGISTER"}
    format = fields.choice("Format", items=_FORMATS, options={"HIDDEN"})
    filepath = fields.path()
    filter_glob = fields.text(default="*.glb;*.fbx", options={"HIDDEN"})

    @property
    def filename_ext(self) -> str:
        return f".{self.format}"

    def run(self, context: Any) -> str:
        path, scene = base.chosen_path(self), context.scene
        if path.suffix.lower() not in (".glb", ".fbx"):
            raise CondyleError(f"the file's name must end in .glb or .fbx, unlike {path.name}")
        feet = list(strides.feet(scene).values())
        parts = {obj for chosen in feet for obj in _parts(chosen)}
        with (
            modes.object_mode(),
            keys.keeping_frame(scene),
            merging.merged(scene, feet, parts) as objects,
            _only(context, objects),
        ):
            _write(path)
        return f"Wrote {len(objects)} objects to {path.name}"


def _parts(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """With their parents, which carry some of the motion."""
    own, depsgraph = {obj for record in chosen for obj in joints.objects_of(record)}, meshes.current_depsgraph()
    found = [records.bone_object(record, role) for record in chosen for role in ROLES]
    found += [obj for record in chosen for obj in segments.attached_to(record.proximal.object, own)]
    found += [obj for record in chosen for obj in segments.objects_in(record)]
    found += [obj for record in chosen for obj, *_ in strides.attachments(record, chosen, depsgraph)]
    found += [armature for record in chosen if (armature := strides.armature_of(record))]
    return [*found, *(parent for obj in found for parent in armatures.ancestors(obj))]


@contextmanager
def _only(context: Any, objects: set[Any]) -> Iterator[None]:
    """These objects are selected for the block, hidden or not, and bones have their own materials."""
    present = list(context.view_layer.objects)
    hidden, fixed = [o for o in present if o in objects and o.hide_get()], [o for o in objects if o.hide_select]
    slots = staging.translucent_slots(context.scene)

    def switch(*, on: bool) -> None:
        for obj in hidden:
            obj.hide_set(not on)
        for obj in fixed:
            obj.hide_select = not on
        for slot in slots:
            slot.link = "DATA" if on else "OBJECT"

    switch(on=True)
    try:
        for obj in present:
            obj.select_set(obj in objects)
        yield
    finally:
        switch(on=False)


def _write(path: Path) -> None:
    """Both bake the scene's frames as they play, so constraints, layers and IK are in the file."""
    export: Any = bpy.ops.export_scene
    try:
        if path.suffix.lower() == ".glb":
            export.gltf(
                filepath=str(path),
                use_selection=True,
                use_active_scene=True,
                export_apply=True,
                export_animation_mode="SCENE",
                export_anim_scene_split_object=False,
            )
        else:
            export.fbx(
                filepath=str(path),
                use_selection=True,
                add_leaf_bones=False,
                bake_anim_use_all_actions=False,
                bake_anim_use_nla_strips=False,
                bake_anim_simplify_factor=0,
            )
    except AttributeError as error:
        raise CondyleError(f"enable Blender's exporter of {path.suffix} files under Preferences > Add-ons") from error
    except RuntimeError as error:
        raise CondyleError(f"cannot write {path}: {str(error).strip().splitlines()[-1]}") from error
