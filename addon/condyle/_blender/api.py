"""The public functions that need Blender."""

from typing import TYPE_CHECKING

from .._errors import CondyleError

if TYPE_CHECKING:
    from .._joints.joint import Joint


def scene_joint(name: str | None = None) -> "Joint":
    """A joint of the open scene as it is now; without a name, its only one. Later edits do not change the Joint."""
    try:
        import bpy
    except ImportError as error:
        raise CondyleError("scene_joint needs Blender, or the bpy wheel of Condyle's `blender` extra") from error
    from . import register
    from .host import meshes
    from .joint import joints, records

    # An enabled extension has done this already, under another package name.
    if not hasattr(bpy.types.Object, "condyle_joint"):
        register()
    record = records.named(bpy.context.scene, name)
    try:
        # A script's foreach_set changes a mesh without telling Blender.
        for obj in joints.objects_of(record):
            meshes.check_modifiers(obj)
            obj.update_tag(refresh={"DATA"})
            meshes.doubt(obj)
        joint = joints.joint_of(record)
        joint.in_frames  # noqa: B018 (unfit geometry is reported now, with the joint's name)
    except CondyleError as error:
        raise CondyleError(f"the joint {records.name_of(record)!r} is not ready: {error}") from error
    return joint
