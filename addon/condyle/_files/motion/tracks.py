"""The rigid-body matrices that XMALab, Autoscoper, Maya and OpenSim export."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError, CondyleWarning, warn
from ..._joints.pose import nearest_rigid, rotation_matrices
from ..tables.layout import split_unit
from ..tables.table import Table
from . import opensim
from .poses import FRAME, frames_of

# XMALab's 16 columns are a matrix column by column; Autoscoper's are row by row.
_XMALAB = ("r11", "r12", "r13", "01", "r21", "r22", "r23", "02", "r31", "r32", "r33", "03", "tx", "ty", "tz", "1")
_MAYA = (*(f"r{axis}{part}" for axis in "xyz" for part in "xyz0"), "tx", "ty", "tz", "t1")
_OPENSIM = tuple(f"t{row}{column}" for column in "1234" for row in "1234")
# OpenSim's BodyKinematics: a centre of mass, and turns about the body's own X, then Y, then Z.
_KINEMATICS = ("x", "y", "z", "ox", "oy", "oz")
_HEADINGS = {
    labels: re.compile(rf"(?:(.*)[_. ])?({'|'.join(labels)})([_ ][0-9.,]+ ?Hz)?", re.IGNORECASE)
    for labels in (_XMALAB, _MAYA, _OPENSIM, _KINEMATICS)
}
# Autoscoper's rotations are off by 0.004. Ten times that is a scale or a shear, not rounding.
_ORTHONORMAL = 0.05
_ZERO = 1e-6


@dataclass(frozen=True, eq=False)
class Track:
    """One bone's (n, 4, 4) matrices from its mesh's coordinates into the world; NaN in a missing frame.

    name: from the header, or else the body's place in its file, from 1.
    placed: whether the translations are those of the mesh. by_angles: whether it was six bare numbers a frame.
    """

    path: Path
    name: str
    matrices: Floats
    frames: Ints
    numbered: bool
    placed: bool = True
    by_angles: bool = False


def is_matrix_heading(key: str) -> bool:
    return bool(re.search(r"(r[123][123]|r[xyz][xyz0]|t[1-4][1-4])([0-9]+hz)?$", key))


def holds_tracks(table: Table) -> bool:
    return not any(table.headings) or _labels(table) is not None


def _labels(table: Table) -> tuple[str, ...] | None:
    """Return the ends of a body's headings, in the program that wrote this table."""
    for labels, pattern in _HEADINGS.items():
        matches = (pattern.fullmatch(split_unit(heading)[0]) for heading in table.headings)
        if any(match and match[2].lower() == _turning(labels)[0] for match in matches):
            return labels if labels != _KINEMATICS or opensim.is_opensim(table) else None
    return None


def _turning(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Return the labels of a rotation, which unlike `tx` or `1` are a sure sign of a body."""
    return labels[3:] if labels == _KINEMATICS else labels[:3] + labels[4:7] + labels[8:11]


def tracks_of(table: Table, unit: str) -> list[Track]:
    """Return the tracks in a table. Translations are converted to `unit` where a heading states another."""
    labels = _labels(table)
    frame, bodies = _named_bodies(table, labels) if labels else _unnamed_bodies(table)
    frames = frames_of(table, frame)
    if frame is None and (np.diff(table.lines) > 1).any():
        line = table.lines[int(np.argmax(np.diff(table.lines) > 1))] + 1
        message = f"{table.path}, line {line}: empty rows are not counted as frames; a missing frame needs NaN"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    blocks = {}
    for name, places in bodies.items():
        units = [""] * 12 + [unit] * 3 + [""] if len(places) == 16 else [unit] * 3 + ["deg"] * 3
        own = opensim.with_angle_units(table, places[3:]) if len(places) == 6 else table
        values = np.stack([own.numbers(at, unit=u, missing=True) for at, u in zip(places, units, strict=True)], axis=1)
        blocks[name] = _with_gaps(table, name, values.reshape(-1, 4, 4) if len(places) == 16 else _of(values, labels))
    by_angles = labels is None and len(places) == 6
    by_column = bool(labels) or by_angles or _by_column(table, np.concatenate(list(blocks.values())))
    return [
        Track(
            table.path,
            name,
            _rigid(table, name, block.swapaxes(1, 2) if by_column else block),
            frames,
            frame is not None,
            labels != _KINEMATICS,
            by_angles,
        )
        for name, block in blocks.items()
    ]


def _of(values: Floats, labels: tuple[str, ...] | None) -> Floats:
    """Return matrices by columns, from (n, 6) places and angles: OpenSim's, or else Autoscoper's about Z, Y and X."""
    block = np.zeros((len(values), 4, 4))
    # Rx·Ry·Rz is the inverse of Rz·Ry·Rx with the opposite angles.
    block[:, :3, :3] = (
        rotation_matrices(-values[:, :2:-1]) if labels else rotation_matrices(values[:, 3:]).swapaxes(1, 2)
    )
    block[:, 3, :3], block[:, 3, 3] = values[:, :3], 1
    return block


def _named_bodies(table: Table, labels: tuple[str, ...]) -> tuple[int | None, dict[str, list[int]]]:
    found: dict[tuple[str, str], dict[str, int]] = {}
    for place, heading in enumerate(table.headings):
        if match := _HEADINGS[labels].fullmatch(split_unit(heading)[0]):
            body = found.setdefault((match[1] or "", match[3] or ""), {})
            if body.setdefault(match[2].lower(), place) != place:
                raise CondyleError(f"{table.path}: two columns are named `{heading}`; give each body its own name")
    bodies = {}
    found = {key: body for key, body in found.items() if body.keys() & _turning(labels)}
    for number, ((name, filtered), body) in enumerate(found.items(), 1):
        if lacking := [label for label in labels if label not in body]:
            raise CondyleError(f"{table.path} has no column `{name}_{lacking[0].upper()}{filtered}`")
        twice = sum(other == name for other, _ in found) > 1
        bodies[name + filtered * twice or str(number)] = [body[label] for label in labels]
    return table.find(*FRAME), bodies


def _unnamed_bodies(table: Table) -> tuple[int | None, dict[str, list[int]]]:
    count, first = divmod(len(table.headings), 16)
    if (not count or first > 1) and len(table.headings) % 6 == 0 and not _has_unit_rows(table):
        if table.path.suffix.lower() != ".tra":
            warn(f"{table.path} has no header, and is read as Autoscoper's x, y, z and angles about Z, Y and X")
        return None, {str(start // 6 + 1): list(range(start, start + 6)) for start in range(0, len(table.headings), 6)}
    if not count or first > 1:
        raise CondyleError(
            f"{table.path} has {len(table.headings)} columns and no header that Condyle knows: matrices take 16 "
            "columns a body, after a frame number or not, Autoscoper's xyzypr 6, "
            "and a joint's angles need a header such as fe,abad,lar"
        )
    bodies = {str(body + 1): list(range(first + 16 * body, first + 16 * body + 16)) for body in range(count)}
    return 0 if first else None, bodies


def _has_unit_rows(table: Table) -> bool:
    """Tell a matrix of 12 or 9 values, or two with a time, from places and angles: three values make a unit vector."""
    first = np.stack([table.numbers(place, unit=None, missing=True) for place in range(min(len(table.headings), 7))])
    sizes = [np.linalg.norm(first[start : start + 3], axis=0) for start in range(len(first) - 2)]
    return len(table.headings) > 6 and sum(bool((np.abs(size - 1) < 0.01).mean() > 0.5) for size in sizes) > 1


def _with_gaps(table: Table, name: str, block: Floats) -> Floats:
    missing = np.isnan(block[:, :3, :3]).all(axis=(1, 2)) | (block == 0).all(axis=(1, 2))
    for row in np.flatnonzero(np.isnan(block).any(axis=(1, 2)) & ~missing)[:1]:
        raise CondyleError(f"{table.where(row)}: body {name} has only some of its values")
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
