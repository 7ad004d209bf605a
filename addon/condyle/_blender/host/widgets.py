"""Pieces of panels: text that wraps, tables of numbers, and labelled fields."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import blf

from ..._jobs.background import Entry

# In unscaled pixels: the tabs and paddings beside a label in a box, and an icon.
_MARGIN, _ICON = 72, 22


def sentence(message: object) -> str:
    """With a capital, unless it starts with a name or a path."""
    text = str(message)
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def wrapped(layout: Any, context: Any, text: str, *, icon: str = "NONE", alert: bool = False) -> None:
    """A label that breaks into lines at the sidebar's width, where Blender's own would be cut short."""
    scale = context.preferences.system.ui_scale or 1
    width = (context.region.width if context.region else 280) - scale * (_MARGIN + _ICON * (icon != "NONE"))
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    column = layout.column(align=True)
    column.scale_y, column.alert = 0.8, alert
    for index, line in enumerate(_lines_of(text, width)):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon, translate=False)


def tasks(layout: Any, context: Any, listed: Sequence[Entry], cancel: str = "") -> None:
    """A line for each task that runs, with the `cancel` operator beside it, and the outcome of the last that ended."""
    for task in (each for each in listed if each.pending):
        row = layout.row()
        wrapped(row, context, f"{(task.message or task.label).removesuffix('.')}…", icon="TIME")
        if cancel:
            row.operator(cancel, text="", icon="X")
    for task in [each for each in listed if not each.pending][-1:]:
        wrapped(
            layout, context, sentence(task.message), icon="ERROR" if task.stopped else "CHECKMARK", alert=task.stopped
        )


def figure(layout: Any, name: str, value: str, share: float = 0.72) -> None:
    """One compact row of a table of numbers. The name takes `share` of the width."""
    row = layout.split(factor=share)
    row.scale_y = 0.8
    row.label(text=name)
    row.label(text=value, translate=False)


def number(value: object) -> str:
    """Four figures, or a whole number, so that it fits a narrow column."""
    if not isinstance(value, float):
        return "–" if value is None else str(value)
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.2g}"
    return f"{value:.{min(max(3 - math.floor(math.log10(abs(value))), 0), 5)}f}"


def table(layout: Any, rows: Iterable[Sequence[object]], first: float = 0.3) -> None:
    """A row of one cell is a heading. `first` is the share of the width that the labels take."""
    column = layout.column(align=True)
    column.scale_y = 0.85
    for label, *cells in rows:
        if not cells:
            heading = column.row()
            heading.active = False
            heading.label(text=str(label), translate=False)
            continue
        split = column.split(factor=first, align=True)
        split.label(text=str(label), translate=False)
        numbers = split.split(align=True)
        for cell in cells:
            numbers.label(text=number(cell), translate=False)


def labelled(layout: Any, owner: Any, name: str, **options: Any) -> Any:
    """A field with its name beside it, in less room than Blender's own split gives. Returns the field's row."""
    split = layout.split(factor=0.27, align=True)
    split.label(text=owner.bl_rna.properties[name].name)
    row = split.row(align=True)
    row.prop(owner, name, **({} if options else {"text": ""}), **options)
    return row


def form(layout: Any, owner: Any = None, *names: str) -> Any:
    """A column whose fields have their names beside them, starting with these of the owner's."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        column.prop(owner, name)
    return column


def _lines_of(text: str, width: float) -> list[str]:
    """The text broken at spaces into lines of at most `width` pixels, in the current size of the default font."""
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
