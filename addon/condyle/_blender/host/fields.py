"""What is typed into Blender's fields: numbers and paths."""

from pathlib import Path
from typing import Any

import bpy

from ..._errors import CondyleError


def typed(value: float) -> float:
    """The number that was entered: Blender stores 2.3 as 2.2999999523."""
    return float(f"{value:.7g}")


def path_property(*options: str, **settings: Any) -> Any:
    # Since 4.5, Blender marks a // path as wrong unless the property says that it takes them.
    relative = ["PATH_SUPPORTS_BLEND_RELATIVE"] * (bpy.app.version >= (4, 5))
    usual: dict[str, Any] = {"subtype": "FILE_PATH", "options": {*options, *relative}}
    return bpy.props.StringProperty(**usual | settings)


def path_of(text: str, what: str) -> Path:
    if not text.strip():
        raise CondyleError(f"choose {what}")
    if text.startswith("//") and not bpy.data.filepath:
        raise CondyleError(f"{text} is relative to this .blend file, which has not been saved")
    return Path(bpy.path.abspath(text)).expanduser().absolute()
