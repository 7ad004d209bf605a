"""The path of each joint's last result. It is relative in the saved file, so that a project's folder can move."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..host import fields, file_state, saving
from ..joint import records
from ..joint.properties import CondyleJoint

_STORED: dict[str, Any] = {"options": {"HIDDEN"}, "override": {"LIBRARY_OVERRIDABLE"}}
# The second finds a result that stayed where it was while the .blend file moved.
PROPERTIES = {"Object.condyle_result": fields.text(**_STORED), "Object.condyle_result_absolute": fields.text(**_STORED)}


def remember(record: CondyleJoint, path: Path) -> None:
    empty = record.id_data
    if not empty.library:
        saving.keep_changes(empty)
        empty.condyle_result = empty.condyle_result_absolute = str(path)


def path_of(record: CondyleJoint) -> Path | None:
    """Where the joint's last result is, if it can be found."""
    empty = record.id_data
    if not (stored := empty.condyle_result.replace("\\", "/")):
        return None
    library = (empty.override_library.reference if empty.override_library else empty).library
    # A file of the first release holds an absolute path, which most often led to this folder beside it.
    usual = f"//condyle_results/{stored.rpartition('/')[2]}"
    tried = [(stored, None), (stored, library), (empty.condyle_result_absolute, None), (usual, None)]
    paths = (Path(bpy.path.abspath(text, library=source)) for text, source in tried)
    return next((path.resolve() for path in paths if path.is_file()), None)


class _Relocating(file_state.Part):
    def opened(self) -> None:
        self.saving(None)

    def saving(self, path: Path | None) -> None:
        local: Any = (obj for obj in bpy.data.objects if records.is_joint(obj) and not obj.library)
        for empty in (obj for obj in local if not (obj.override_library and obj.override_library.is_system_override)):
            if result := path_of(CondyleJoint.of(empty)):
                remember(CondyleJoint.of(empty), result)
                # No relative path leads to another drive.
                with suppress(ValueError):
                    if path is not None:
                        empty.condyle_result = bpy.path.relpath(str(result), start=str(path.resolve().parent))
