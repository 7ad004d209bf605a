"""Showing a saved figure."""

from pathlib import Path
from typing import Any

import bpy


def show(context: Any, path: Path) -> None:
    """In an open Image Editor, or else in a new window."""
    image = bpy.data.images.load(str(path), check_existing=True)
    image.reload()
    if bpy.app.background:
        return
    windows = context.window_manager.windows
    shown = [(window, area) for window in windows for area in window.screen.areas if area.ui_type == "IMAGE_EDITOR"]
    if not shown:
        bpy.ops.wm.window_new()
        shown = [(windows[-1], windows[-1].screen.areas[0])]
    window, area = shown[0]
    area.ui_type = "IMAGE_EDITOR"
    area.spaces.active.image = image
    region = next(region for region in area.regions if region.type == "WINDOW")
    with context.temp_override(window=window, area=area, region=region):
        bpy.ops.image.view_all(fit_view=True)
