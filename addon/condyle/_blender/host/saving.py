"""What is written with the open file, and writing it under another name."""

import tempfile
from pathlib import Path
from typing import Any

import bpy

from ..._errors import CondyleError
from ..._files.atomic import write_bytes


def save_copy(output: Path) -> None:
    """Blender writes beside the output, so that paths relative to the file stay right."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(suffix=".blend", prefix=".", dir=output.parent) as reserved:
            draft = Path(reserved.name).absolute()
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(draft), compress=True, copy=True)
            write_bytes(output, draft.read_bytes())
        finally:
            draft.unlink(missing_ok=True)
    except RuntimeError as error:
        raise CondyleError(f"cannot write {output}: {str(error).removeprefix('Error: ').strip()}") from error


def keep_changes(obj: Any) -> None:
    """Make a library override editable before it is changed, or Blender would drop the change on saving."""
    if obj.override_library and obj.override_library.is_system_override:
        obj.override_library.is_system_override = False
