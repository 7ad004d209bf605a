"""Tables of ligaments: a row for each, with its two attachments. docs/soft-tissue.md describes them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError, naming, warn
from .._joints.tissue import Ligament
from .._limits import MAX_LIGAMENTS
from .tables.layout import key_of, split_unit
from .tables.table import Table, read_table

_ROLES = ("proximal", "distal")
_NAMES, _SLACK, _WRAP = ("name", "ligament"), ("slack_length", "rest_length"), ("wrap", "wraps")
_COLUMNS = (*_NAMES, *(f"{role}_{axis}" for role in _ROLES for axis in "xyz"), "max_length", *_SLACK, *_WRAP)
_FLAGS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("", "0", "false", "no"), False)


@dataclass(frozen=True, eq=False)
class LigamentTable:
    """The ligaments, as yet with any length, and the (n,) lengths that the table states for them, or NaN."""

    ligaments: list[Ligament]
    max_lengths: Floats
    slack_lengths: Floats


def read_ligaments(path: Path, unit: str) -> LigamentTable:
    """Lengths and coordinates without a unit of their own are in `unit`."""
    table = read_table(path, _COLUMNS)
    if len(table) > MAX_LIGAMENTS:
        raise CondyleError(f"{path} has {len(table):,} ligaments, over the limit of {MAX_LIGAMENTS}")
    a, b = (np.stack([table.numbers(bone + axis, unit=unit) for axis in "xyz"], axis=1) for bone in _bones(table))
    names, wraps = (_texts(table, *headings) for headings in (_NAMES, _WRAP))
    table.warn_of_summary(names, "ligament")
    ligaments = []
    for row, (name, wrap) in enumerate(zip(names, wraps, strict=True)):
        with naming(table.where(row)):
            if wrap.casefold() not in _FLAGS:
                raise CondyleError(f"`wrap` must be 1 or 0, or true or false, not `{wrap[:40]}`")
            ligaments.append(Ligament(name or f"ligament {row + 1}", a[row], b[row], 1, _FLAGS[wrap.casefold()]))
    return LigamentTable(ligaments, _lengths(table, unit, "max_length"), _lengths(table, unit, *_SLACK))


def _bones(table: Table) -> list[str]:
    """What the headings of the proximal and the distal attachment begin with."""
    if all(table.has(f"{role}_x") for role in _ROLES):
        return [f"{role}_" for role in _ROLES]
    starts = [re.sub("(?i)x$", "", name) for name, _ in map(split_unit, table.headings) if name[-1:] in ("x", "X")]
    bones = [start for start in starts if key_of(start) and table.has(f"{start}y") and table.has(f"{start}z")]
    if len(bones) != 2:
        raise CondyleError(f"{table.path} needs the columns `proximal_x`, `_y` and `_z`, and `distal_x`, `_y` and `_z`")
    if key_of(bones[0]) == "distal" or key_of(bones[1]) == "proximal":
        return bones[::-1]
    warn(f"{table.path}: `{bones[0]}x` comes first, so it is taken to be on the proximal bone")
    return bones


def _texts(table: Table, *headings: str) -> list[str]:
    place = table.find(*headings)
    return [""] * len(table) if place is None else table.texts(place)


def _lengths(table: Table, unit: str, *headings: str) -> Floats:
    if (place := table.find(*headings)) is None:
        return np.full(len(table), np.nan)
    lengths = table.numbers(place, unit=unit, missing=True)
    for row in np.flatnonzero(lengths <= 0)[:1]:
        raise CondyleError(f"{table.where(row)}: `{table.headings[place]}` must be above 0")
    return lengths
