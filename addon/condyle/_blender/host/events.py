"""Redrawing and undo steps, for work that ends outside an operator."""

from typing import Any

import bpy


def redraw(_owner: Any = None, _context: Any = None) -> None:
    """Every 3D view. The arguments let it be a property's `update`."""
    for area in _views():
        area.tag_redraw()


def redraw_sidebars() -> None:
    for region in (region for area in _views() for region in area.regions if region.type == "UI"):
        region.tag_redraw()


def push_undo(message: str) -> None:
    """An undo step of its own, or undoing the user's next edit would take this change with it."""
    windows = _windows()
    if bpy.app.background or bpy.context.mode not in ("OBJECT", "POSE") or any(w.modal_operators for w in windows):
        return
    with bpy.context.temp_override(window=windows[0]):
        bpy.ops.ed.undo_push(message=message)


def _windows() -> list[Any]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def _views() -> list[Any]:
    return [area for window in _windows() for area in window.screen.areas if area.type == "VIEW_3D"]
