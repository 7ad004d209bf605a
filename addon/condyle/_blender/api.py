"""The public functions that need Blender. They work on the open scene."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import CondyleError, wheel_advice
from . import register

if TYPE_CHECKING:
    from .._joints.joint import Joint

File = str | os.PathLike[str]


def scene_joint(name: str | None = None) -> "Joint":
    """A joint of the open scene as it is now; without a name, its only one. Later edits do not change the Joint."""
    scene = _scene("scene_joint")
    from .joint import joints, records

    return joints.reread(records.named(scene, name))


def check_stride(
    *,
    rig: str | None = None,
    action: str | None = None,
    frames: tuple[int, int] | None = None,
    threshold: float | None = None,
    ground: float | None = None,
    loop: str | None = None,
    csv: File | None = None,
) -> dict[str, Any]:
    """Score every joint of a foot on every frame, and return what `condyle stride check --json` prints.

    rig: the name of the foot's armature, if several have joints. action: one to give it first.
    frames (the first and the last), threshold, ground (its height), loop ("auto", "closed" or "open"):
        each replaces that goal of the scene.
    csv: a file for every pose and score.
    """
    scene = _scene("check_stride")
    from .stride import scripted

    chosen = scripted.prepared(scene, rig, action, frames, threshold, ground, loop)
    return scripted.check(scene, chosen, _path(csv))


def refine_stride(
    output: File | None = None,
    *,
    rig: str | None = None,
    action: str | None = None,
    frames: tuple[int, int] | None = None,
    threshold: float | None = None,
    ground: float | None = None,
    loop: str | None = None,
    lock: Iterable[str] = (),
    lock_frames: str | None = None,
    smooth_motion: bool | None = None,
    write_as: str = "action",
    sparse: bool = False,
    workers: int | None = None,
    csv: File | None = None,
) -> dict[str, Any]:
    """Mend a foot's animation, and return what `condyle stride refine --json` prints.

    output: a .blend file in which to save a copy of the scene afterwards.
    lock: more values to leave alone, each as "JOINT" or "JOINT:fe,abad". lock_frames: more frames, such as "1, 20-24".
    smooth_motion: whether to smooth the animator's own motion too, on every frame; by default as the file says.
    write_as: "action" for a new action, or "layer" for corrections over the rig's live controls.
    sparse: whether to write few Bézier keys, rather than a linear one on each frame that changes.
    workers: processes, by default one a core. The other arguments are those of `check_stride`.
    """
    scene = _scene("refine_stride")
    from .stride import scripted
    from .stride.writing import outputs

    form = outputs.Output(write_as, sparse)
    chosen = scripted.prepared(scene, rig, action, frames, threshold, ground, loop)
    scripted.lock(scene, chosen, [lock] if isinstance(lock, str) else lock, lock_frames)
    if smooth_motion is not None:
        scene.condyle_stride.smooth_motion = smooth_motion
    return scripted.refine(scene, chosen, form, workers, _path(output), _path(csv))


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _scene(function: str) -> Any:
    try:
        import bpy
    except ImportError as error:
        raise CondyleError(f"{function} needs Blender: run it there, or {wheel_advice()}") from error
    from .host import file_state

    if not hasattr(bpy.types.Object, "condyle_joint"):
        register()
    elif file_state.HANDLERS["load_post"] not in bpy.app.handlers.load_post:
        # An extension is enabled under another package name, so this copy is told of no change.
        file_state.close()
    return bpy.context.scene
