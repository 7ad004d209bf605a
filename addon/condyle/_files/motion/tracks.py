"""The rigid-body matrices that XMALab and Autoscoper export."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError, CondyleWarning
from ..._joints.pose import nearest_rigid
from ..tables.layout import split_unit
from ..tables.table import Table
from .poses import FRAME, frames_of

# XMALab's 16 columns are a matrix column by column; Autoscoper's are row by row.
_XMALAB = ("r11", "r12", "r13", "01", "r21", "r22", "r23", "02", "r31", "r32", "r33", "03", "tx", "ty", "tz", "1")
_HEADING = re.compile(rf"(?:(.*)[_ ])?({'|'.join(_XMALAB)})([_ ][0-9.,]+ ?Hz)?", re.IGNORECASE)
# Autoscoper's rotations are off by 0.004. Ten times that is a scale or a shear, not rounding.
_ORTHONORMAL = 0.05
_ZERO = 1e-6


@dataclass(frozen=True, eq=False)
class Track:
    """One bone's (n, 4, 4) matrices from its mesh's coordinates into the world; NaN in a missing frame.

    name: from the header, or else the body's place in its file, from 1.
    """

    path: Path
    name: str
    matrices: Floats
    frames: Ints
    numbered: bool


def is_matrix_heading(key: str) -> bool:
    return bool(re.search(r"r[123][123]([0-9]+hz)?$", key))


def holds_tracks(table: Table) -> bool:
    names = (_HEADING.fullmatch(split_unit(heading)[0]) for heading in table.headings)
    return not any(table.headings) or any(match and match[2].lower() == "r11" for match in names)


def tracks_of(table: Table, unit: str) -> list[Track]:
    """Return the tracks in a table. Translations are converted to `unit` where a heading states another."""
    headed = any(table.headings)
    frame, bodies = _named_bodies(table) if headed else _unnamed_bodies(table)
    frames = frames_of(table, frame)
    if frame is None and (np.diff(table.lines) > 1).any():
        line = table.lines[int(np.argmax(np.diff(table.lines) > 1))] + 1
        message = f"{table.path}, line {line}: empty rows are not counted as frames; a missing frame needs NaN"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    blocks = {}
    for name, places in bodies.items():
        units = [unit if label[0] == "t" else "" for label in _XMALAB]
        values = [table.numbers(place, unit=wanted, missing=True) for place, wanted in zip(places, units, strict=True)]
        blocks[name] = _with_gaps(table, name, np.stack(values, axis=1).reshape(-1, 4, 4))
    by_column = headed or _by_column(table, np.concatenate(list(blocks.values())))
    return [
        Track(
            table.path,
            name,
            _rigid(table, name, block.swapaxes(1, 2) if by_column else block),
            frames,
            frame is not None,
        )
        for name, block in blocks.items()
    ]


def _named_bodies(table: Table) -> tuple[int | None, dict[str, list[int]]]:
    found: dict[tuple[str, str], dict[str, int]] = {}
    for place, heading in enumerate(table.headings):
        if match := _HEADING.fullmatch(split_unit(heading)[0]):
            body = found.setdefault((match[1] or "", match[3] or ""), {})
            if body.setdefault(match[2].lower(), place) != place:
                raise CondyleError(f"{table.path}: two columns are named `{heading}`; give each body its own name")
    bodies = {}
    found = {key: body for key, body in found.items() if any(label[0] == "r" for label in body)}
    for number, ((name, filtered), body) in enumerate(found.items(), 1):
        if lacking := [label for label in _XMALAB if label not in body]:
            raise CondyleError(f"{table.path} has no column `{name}_{lacking[0].upper()}{filtered}`")
        twice = sum(other == name for other, _ in found) > 1
        bodies[name + filtered * twice or str(number)] = [body[label] for label in _XMALAB]
    return table.find(*FRAME), bodies


def _unnamed_bodies(table: Table) -> tuple[int | None, dict[str, list[int]]]:
    count, first = divmod(len(table.headings), 16)
    if not count or first > 1:
        raise CondyleError(
            f"{table.path} has {len(table.headings)} columns and no header that Condyle knows: matrices take 16 "
            "columns a body, after a frame number or not, and angles need a header such as fe,abad,lar"
        )
    bodies = {str(body + 1): list(range(first + 16 * body, first + 16 * body + 16)) for body in range(count)}
    return 0 if first else None, bodies


def _with_gaps(table: Table, name: str, block: Floats) -> Floats:
    missing = np.isnan(block[:, :3, :3]).all(axis=(1, 2)) | (block == 0).all(axis=(1, 2))
    for row in np.flatnonzero(np.isnan(block).any(axis=(1, 2)) & ~missing)[:1]:
        raise CondyleError(f"{table.where(row)}: body {name} has only some of its 16 values")
    block[missing] = np.nan
    return block


def _by_column(table: Table, blocks: Floats) -> bool:
    """Tell whether the translation is in values 13 to 15, as in XMALab, or in 4, 8 and 12, as in Autoscoper."""
    blocks = np.nan_to_num(blocks)
    xmalab, autoscoper = (
        int((np.abs(part) > _ZERO).any(axis=1).sum()) for part in (blocks[:, 3, :3], blocks[:, :3, 3])
    )
    if not xmalab and not autoscoper and np.abs(blocks - blocks.swapaxes(1, 2)).max() > _ZERO:
        raise CondyleError(
            f"{table.path} has no header and no translation, so its matrices could be by rows or by columns; "
            "give it XMALab's header"
        )
    return xmalab > autoscoper


def _rigid(table: Table, name: str, matrices: Floats) -> Floats:
    rows = np.flatnonzero(~np.isnan(matrices[:, 0, 0]))
    turns = np.clip(matrices[rows, :3, :3], -10, 10)
    faults = {
        "does not end in 0, 0, 0, 1": np.abs(matrices[rows, 3] - (0, 0, 0, 1)).max(axis=1) > 1e-3,
        "is scaled or sheared": np.abs(turns @ turns.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) > _ORTHONORMAL,
        "is mirrored": np.linalg.det(turns) < 0,
        "lies impossibly far away": np.abs(matrices[rows, :3, 3]).max(axis=1) > 1e12,
    }
    for fault, flags in faults.items():
        for row in rows[flags][:1]:
            raise CondyleError(f"{table.where(row)}: the matrix of body {name} {fault}, so it is no rigid motion")
    result = matrices.copy()
    result[rows] = nearest_rigid(matrices[rows])
    return result
