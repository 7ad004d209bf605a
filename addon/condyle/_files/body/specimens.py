"""The table of specimens: a row for each, from which the agility indices follow."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ..._body.agility import Specimen, caudofemoralis_area, indices
from ..._errors import CondyleError, CondyleWarning
from ..._phylo import taxa
from ..tables import units
from ..tables.editing import editing, set_row
from ..tables.numbers import is_number
from ..tables.table import Table, read_table, split_unit, write_table

NAME_COLUMNS = ("taxon", "specimen", "species", "name", "tip", "label", "taxon_name", "accepted_name", "genus")
# A column's name without its unit, and that unit.
_MEASURES = {field.name: split_unit(field.name) for field in fields(Specimen)}
_DERIVED = tuple(indices(Specimen(1, 1)))
_TAIL = ("tail_depth", "centrum_width", "centrum_height")


def read_specimens(path: Path) -> Table:
    return read_table(path, expect=(*NAME_COLUMNS, "group", *_TAIL, *(name for name, _ in _MEASURES.values())))


def is_specimens(table: Table) -> bool:
    return table.has("body_mass") and table.has("body_inertia")


def names_in(table: Table) -> list[str]:
    """Return the specimens' names, from the column that is headed like a name, or else the first."""
    names = table.texts(place := table.find(*NAME_COLUMNS) or 0)
    if not table.has(*NAME_COLUMNS) and (table.is_expected(place) or len(set(names)) < len(names)):
        raise CondyleError(f"{table.path} has no column of names; add one headed `taxon`")
    taxa.indices(names, str(table.path))
    table.warn_of_summary(names, "specimen")
    return names


def specimens_in(table: Table) -> list[Specimen]:
    columns = {
        field: table.numbers(name, unit=unit, missing=not name.startswith("body"))
        for field, (name, unit) in _MEASURES.items()
        if name.startswith("body") or table.has(name)
    }
    tails = np.array([table.numbers(name, unit="m", missing=True) for name in _TAIL]).T if table.has(_TAIL[0]) else None
    specimens = []
    for row, measured in enumerate(from_tail(table)):
        values = {field: float(column[row]) for field, column in columns.items() if not np.isnan(column[row])}
        try:
            if measured and tails is not None:
                if np.isnan(tails[row]).any():
                    raise CondyleError("the caudofemoralis section needs the centrum's width and height too")
                values["caudofemoralis_area_cm2"] = caudofemoralis_area(*tails[row].tolist())
            specimens.append(Specimen(**values))
        except CondyleError as error:
            raise CondyleError(f"{table.where(row)}: {error}") from None
        for message in specimens[-1].warnings:
            warnings.warn(f"{table.where(row)}: {message}", CondyleWarning, stacklevel=2)
    return specimens


def from_tail(table: Table) -> list[bool]:
    """Tell for each row whether it gives no caudofemoralis area, so that the tail's depth stands in for it."""
    depth, area = (
        ~np.isnan(table.numbers(name, unit=None, missing=True)) if table.has(name) else np.zeros(len(table), dtype=bool)
        for name in (_TAIL[0], "caudofemoralis_area")
    )
    return (depth & ~area).tolist()


def write_indices(path: Path, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write the table with a column for each index, in place of any that it had. `rows` has each specimen's."""
    derived = [*["caudofemoralis_area_cm2"] * any(from_tail(table)), *_DERIVED]
    old = {table.find(split_unit(name)[0]) for name in derived}
    kept = {heading: cells for place, (heading, cells) in enumerate(_cells(table).items()) if place not in old}
    write_table(path, kept | {name: [row[name] for row in rows] for name in derived})


def _cells(table: Table) -> dict[str, list[object]]:
    """Return every column, ready to be written again. A signed number must not be escaped as a formula is."""
    columns: dict[str, list[object]] = {}
    # Where the measures have no commas, a cell such as `12,30` is a note and must stay as it is.
    commas = any("," in cell for name, _ in _MEASURES.values() if table.has(name) for cell in table.texts(name))
    for place, heading in enumerate(table.headings):
        cells: list[object] = list(table.texts(place))
        if _is_numeric(table, place):
            values = table.numbers(place, unit=None, missing=True).tolist()
            cells = [cell if _is_plain(str(cell), commas) else value for cell, value in zip(cells, values, strict=True)]
        columns[heading if heading not in columns else f"{heading} {place + 1}"] = cells
    return columns


def add_specimen(path: Path, name: str, specimen: Specimen, notes: Mapping[str, object], replace: bool = False) -> int:
    """Add a row, keeping every other row and column, and return how many there are. `notes` are further columns."""
    if not taxa.key(name):
        raise CondyleError("the specimen needs a name, the same as its tip's in the tree")
    if path.suffix.lower() != ".csv":
        raise CondyleError(f"specimens can be added only to a .csv file, not to {path}")
    values: dict[str, Any] = {**notes, **{field: getattr(specimen, field) for field in _MEASURES}}
    with editing(path):
        if not (path.exists() and path.stat().st_size):
            write_table(path, {key: [value] for key, value in ({NAME_COLUMNS[0]: name} | values).items()})
            return 1
        names = names_in(table := read_specimens(path))
        specimens_in(table)
        row = taxa.indices(names, str(path)).get(taxa.key(name), len(names))
        if row < len(names) and not replace:
            raise CondyleError(f"{path} already has {names[row]}; choose another name, or ask to replace it")
        # Indices need no columns, but those that are there must not go stale.
        values |= {key: value for key, value in indices(specimen).items() if table.has(split_unit(key)[0])}
        cells: dict[int | str, object] = {table.find(*NAME_COLUMNS) or 0: name} if row == len(names) else {}
        for heading, value in values.items():
            measure, unit = split_unit(heading)
            if (place := table.find(measure)) is not None and unit and value:
                value *= units.factor(unit, table.unit(place) or unit) or 1
            cells[heading if place is None else place] = value
        set_row(table, row, cells)
    return max(len(names), row + 1)


def _is_plain(cell: str, commas: bool) -> bool:
    return not cell.startswith(("-", "+")) and not (commas and "," in cell)


def _is_numeric(table: Table, place: int) -> bool:
    if not any(map(is_number, table.texts(place))):
        return False
    try:
        table.numbers(place, unit=None, missing=True)
    except CondyleError:
        return False
    return True
