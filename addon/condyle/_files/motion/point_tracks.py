"""Tracks of points, such as toe tips: a table with columns NAME_x, NAME_y and NAME_z, as XMALab's 3D points have."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError
from ..tables.layout import split_unit
from ..tables.table import Table, read_table
from .poses import FRAME, frames_of

_HEADING = re.compile(r"(.+?)([_ ][0-9.,]+ ?Hz)?[_ .](r?[xyz])([_ ][0-9.,]+ ?Hz)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class PointTrack:
    """A point's path: (n,) rising frames, (n, 3) positions, and any (n, 3) `turns` in degrees about X, Y, then Z.

    missing: how many of the table's frames were left out, because the point has no place in them.
    """

    frames: Ints
    places: Floats
    turns: Floats | None
    missing: int


def read_point_tracks(path: Path, unit: str) -> dict[str, PointTrack]:
    """Return the tracks by name. Positions are converted to `unit` where a heading states another."""
    table = read_table(path, lambda key: key.endswith(("x", "y", "z")) or key == "frame")
    found: dict[tuple[str, str], dict[str, int]] = {}
    for place, heading in enumerate(table.headings):
        match = _HEADING.fullmatch(split_unit(heading)[0])
        if not match:
            continue
        if found.setdefault((match[1], match[2] or match[4] or ""), {}).setdefault(match[3].lower(), place) != place:
            raise CondyleError(f"{path}: two columns are named `{heading}`")
    # XMALab adds its filter's frequency, which is part of the name only where it tells two tracks apart.
    names = [name for name, _ in found]
    columns = {name + filtered * (names.count(name) > 1): places for (name, filtered), places in found.items()}
    if not columns:
        raise CondyleError(f"{path} has no track; a track is three columns such as III_x, III_y and III_z")
    frames = frames_of(table, table.find(*FRAME))
    unique, rows, counts = np.unique(frames, return_index=True, return_counts=True)
    if counts.max() > 1:
        raise CondyleError(f"{path}: frame {unique[counts.argmax()]} is there more than once")
    tracks = {}
    for name, places in columns.items():
        turned = any(axis.startswith("r") for axis in places)
        values = _numbers(table, name, places, ("x", "y", "z", "rx", "ry", "rz")[: 6 if turned else 3], unit)[rows]
        known = ~np.isnan(values[:, 0])
        turns = np.unwrap(values[known, 3:], period=360, axis=0) if turned else None
        tracks[name] = PointTrack(unique[known], values[known, :3], turns, int((~known).sum()))
    return tracks


def _numbers(table: Table, name: str, places: dict[str, int], axes: tuple[str, ...], unit: str) -> Floats:
    for axis in axes:
        if axis not in places:
            raise CondyleError(f"{table.path} has no column `{name}_{axis}`")
    values = np.stack([table.numbers(places[a], unit="deg" if "r" in a else unit, missing=True) for a in axes], axis=1)
    for row in np.flatnonzero(np.isnan(values).any(axis=1) & ~np.isnan(values).all(axis=1))[:1]:
        raise CondyleError(f"{table.where(row)}: {name} has only some of its {len(axes)} values")
    return values
