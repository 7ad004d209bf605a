"""Tables of a body's sections, and of its regions. docs/body.md gives their columns."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from ..._arrays import Floats, Ints
from ..._body.body import Body
from ..._body.parts import Part, Tissue
from ..._body.sections import Sections
from ..._errors import CondyleError, CondyleWarning
from ..tables.table import Table, read_table, write_table

_RADII = ("half_length", "half_width", "half_height")
_TISSUE_UNITS = {"exponent": "", "density": "kg/m3", "air": ""}
COLUMNS = ("x", "y", "z", *_RADII, "part", "region", *_TISSUE_UNITS)


def body_in(table: Table, default: Tissue) -> Body:
    """Return the body that a table of sections describes. A row's tissue holds up to the next row of its part."""
    parts = np.array([text.casefold() or "body" for text in _texts(table, "part")])
    for row in np.flatnonzero(~np.isin(parts, ("body", "leg", "air")))[:1]:
        raise CondyleError(f"{table.where(row)}: the part must be body, leg or air, not `{parts[row]}`")
    tissues = _tissues(table, default)
    names = np.array([tissue.name for tissue in tissues])
    if "body" not in parts:
        raise CondyleError(f"{table.path} has no sections of the body itself")
    axial = _part(table, np.flatnonzero(parts == "body"), tissues, "the body", 0)
    leg = _part(table, np.flatnonzero(parts == "leg"), tissues, "the leg", 2) if "leg" in parts else None
    air = [
        _part(table, np.flatnonzero((parts == "air") & (names == name)), tissues, name or "without a name", 0)
        for name in dict.fromkeys(names[parts == "air"].tolist())
    ]
    return Body(axial, leg, tuple(air))


def read_regions(path: Path, default: Tissue) -> list[tuple[float, Tissue]]:
    """Return each region with the share of the length, from the snout, at which it starts. `leg` has no start."""
    table = read_table(path, expect=("region", "start", *_TISSUE_UNITS))
    starts = table.numbers("start", unit="", missing=True)
    for row, name in enumerate(table.texts("region")):
        if np.isnan(starts[row]) and name.casefold() != "leg":
            raise CondyleError(f"{table.where(row)}: `start` has no value")
    return list(zip(starts.tolist(), _tissues(table, default), strict=True))


def write_slices(path: Path, body: Body) -> None:
    if not isinstance(body.axial.shape, Sections):
        raise CondyleError("a body that is a mesh has no slices to write")
    rows: list[list[object]] = []
    for kind, part in [("body", body.axial), ("leg", body.leg), *(("air", space) for space in body.air)]:
        if part is None:
            continue
        if not isinstance(part.shape, Sections):
            warnings.warn(f"{part.name} is a mesh, and is left out of the slices", CondyleWarning, stacklevel=2)
            continue
        stations = np.union1d(part.shape.stations, part.cuts)[:: 1 if part.shape.front_first else -1]
        sections, tissues = part.shape.at(stations), part.region_at((stations[:-1] + stations[1:]) / 2)
        for centre, radii, tissue in zip(sections.centres, sections.radii, [*tissues, tissues[-1]], strict=True):
            sizes = [None if axis == sections.axis else radii[axis] for axis in range(3)]
            name = part.name if kind == "air" else tissue.name
            rows.append([*centre, *sizes, kind, name, tissue.exponent, tissue.density, tissue.air])
    write_table(path, dict(zip(COLUMNS, zip(*rows, strict=True), strict=True)))


def _texts(table: Table, column: str) -> list[str]:
    return table.texts(column) if table.has(column) else [""] * len(table)


def _tissues(table: Table, default: Tissue) -> list[Tissue]:
    given = {
        name: table.numbers(name, unit=unit, missing=True) for name, unit in _TISSUE_UNITS.items() if table.has(name)
    }
    tissues = []
    for row, name in enumerate(_texts(table, "region")):
        values = {key: getattr(default, key) for key in _TISSUE_UNITS}
        values |= {key: float(column[row]) for key, column in given.items() if not np.isnan(column[row])}
        try:
            tissues.append(Tissue(name, **values))
        except CondyleError as error:
            raise CondyleError(f"{table.where(row)}: {error}") from None
    return tissues


def _lengths(table: Table, rows: Ints, column: str, needed: bool) -> Floats:
    """Return a column's lengths. One that is not `needed` may be absent, or empty throughout a part."""
    values = table.numbers(column, unit="m", missing=True)[rows] if needed or table.has(column) else np.zeros(len(rows))
    if not needed and np.isnan(values).all():
        return np.zeros(len(rows))
    for row in rows[np.isnan(values)][:1]:
        raise CondyleError(f"{table.where(row)}: `{column}` has no value")
    if column in _RADII and (values < 0).any():
        place = (values < 0).argmax()
        raise CondyleError(f"{table.where(rows[place])}: `{column}` is {values[place]:g}; a radius cannot be negative")
    return values


def _part(table: Table, rows: Ints, tissues: Sequence[Tissue], name: str, axis: int) -> Part:
    centres = np.stack([_lengths(table, rows, column, axis == 2 or column == "x") for column in "xyz"], axis=1)
    radii = np.zeros_like(centres)
    for across in sorted({0, 1, 2} - {axis}):
        radii[:, across] = _lengths(table, rows, _RADII[across], True)
    if len(rows) < 2:
        raise CondyleError(f"{table.where(rows[0])}: {name} has one section, and a frustum needs two")
    steps = np.sign(np.diff(centres[:, axis]))
    for row in rows[1:][(steps == 0) | (steps != steps[0])][:1]:
        raise CondyleError(
            f"{table.where(row)}: `{'xyz'[axis]}` repeats or turns back; list the sections of {name} in order"
        )
    order = slice(None, None, int(steps[0]))
    sections = Sections(centres[order], radii[order], axis, front_first=bool(steps[0] > 0))
    runs = [(tissue, len(list(run))) for tissue, run in groupby([tissues[row] for row in rows[:-1]][order])]
    cuts = sections.stations[np.cumsum([count for _, count in runs])[:-1]]
    return Part(name, sections, tuple(tissue for tissue, _ in runs), tuple(cuts.tolist()))
