"""The one reader behind every table, and the one CSV writer. docs/tables.md describes what they take."""

import csv
import difflib
import io
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError, CondyleWarning
from ..._limits import MAX_CELLS, MAX_COLUMNS
from ..atomic import replacing
from . import units
from .layout import Layout, key_of, keys_of, layout_of, split_unit, width_of
from .numbers import UnclearNumber, decimal_marks, parse_number
from .rows import Row, readings

_BLOCK_CELLS = 200_000
_LARGEST = 1e50
_SHORTEST_GUESS, _LIKENESS = 6, 0.85
_COMMA_NUMBER = re.compile(r"^\W?[0-9]+,[0-9]+$", re.MULTILINE)
_SUMMARIES = ("total", "totals", "sum", "mean", "average", "median")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells under a header. A column is asked for by its name, in any case, or by its place from 0.

    headings: as written; all empty in a table with no header.
    lines: (rows,) the line of the file that each row is on.
    empty_line: that of the first row of empty cells above the last row, which was skipped; None if there is none.
    """

    path: Path
    headings: tuple[str, ...]
    lines: Ints
    empty_line: int | None
    title: str
    separator: str
    # Each column is one string, a cell a line: a string for every cell would take ten times the memory.
    _columns: tuple[str, ...]
    # The places of the columns that the reader expected.
    _known: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        """Return the file and the line of a row, to start a message with."""
        return f"{self.path}, line {self.lines[row]}"

    def find(self, *names: str) -> int | None:
        """Return the index of the column with the first of these names that the table has, or None."""
        for name in names:
            places = [place for place, heading in enumerate(self.headings) if key_of(name) in keys_of(heading)]
            exact = [place for place in places if self.headings[place] == name and split_unit(name)[1]]
            if len(exact or places) > 1 and len({self._columns[place] for place in places}) > 1:
                numbers = " and ".join(str(place + 1) for place in places)
                raise CondyleError(f"{self.path}: columns {numbers} are both named `{name}`; rename one")
            if places:
                return (exact or places)[0]
        return None

    def has(self, *names: str) -> bool:
        return self.find(*names) is not None

    def is_expected(self, place: int) -> bool:
        """Tell whether the reader asked for this column by name."""
        return place in self._known

    def warn_of_summary(self, names: Sequence[str], what: str) -> None:
        """Point out a last row that a spreadsheet's user may have added. `what` is what each row stands for."""
        if names[-1].casefold().rstrip(":") in _SUMMARIES:
            message = f"{self.where(len(names) - 1)}: `{names[-1]}` is read as a {what}; delete it if it is not one"
            warnings.warn(message, CondyleWarning, stacklevel=3)

    def unit(self, column: str | int) -> str:
        """Return the unit in the column's heading, as written, or ""."""
        return split_unit(self.headings[self._place(column)])[1]

    def texts(self, column: str | int) -> list[str]:
        cells = self._columns[self._place(column)].split("\n")
        return [cell[1:] if cell[:1] == "'" and cell.startswith(_FORMULA, 1) else cell for cell in cells]

    def numbers(self, column: str | int, *, unit: str | None, missing: bool = False) -> Floats:
        """Return (rows,) finite numbers. With `missing`, an empty cell or `NA` gives NaN and not an error.

        A unit in the heading or a cell is converted to `unit`, or refused. Numbers with none are in `unit` already.
        With `unit=None` they are taken as they are, in whatever unit the heading has.
        """
        place = self._place(column)
        stated, label = self.unit(place), self._label(place)
        scale = units.factor(stated, unit) if stated and unit is not None else 1.0
        if scale is None:
            wanted = f"cannot be turned into {unit}" if unit else "is not for a plain number"
            raise CondyleError(f"{self.path}: the unit of {label}, `{stated}`, {wanted}")
        values = self._parsed(place, stated or unit or "") * scale
        for row in np.flatnonzero(np.abs(values) > _LARGEST if missing else ~(np.abs(values) <= _LARGEST))[:1]:
            cause = "has no value" if np.isnan(values[row]) else "is infinite, or too large for any measure"
            raise CondyleError(f"{self.where(row)}: {label} {cause}")
        return values

    def _place(self, column: str | int) -> int:
        place = column if isinstance(column, int) else self.find(column)
        if place is None:
            raise CondyleError(f"{self.path} has no column `{column}`; it has {listed(self.headings)}")
        return place

    def _label(self, place: int) -> str:
        return f"`{self.headings[place]}`" if self.headings[place] else f"column {place + 1}"

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in column for column in self._columns)

    def decimal_mark(self, place: int) -> str | None:
        """Return the decimal mark that settles numbers such as 1,234 in a column, or None if nothing shows it.

        Unknown columns may hold notes such as `1,5`, so they alone never turn 1.125 into a thousand times as much.
        """
        if not self._has_commas:
            return "."
        trusted = [self._columns[other] for other in {place, *self._known}]
        if marks := decimal_marks(trusted):
            return marks.pop() if len(marks) == 1 else None
        if self.separator == "," and not any(map(_COMMA_NUMBER.search, trusted)):
            return "."
        marks = decimal_marks(self._columns)
        if not marks and not any(map(_COMMA_NUMBER.search, self._columns)):
            return "."
        if marks == {"."} and (self.separator == "," or "," not in self._columns[place]):
            return "."
        return "," if marks == {","} and "." not in self._columns[place] else None

    def _parsed(self, place: int, unit: str) -> Floats:
        column, decimal = self._columns[place], self.decimal_mark(place)
        usual = column if decimal == "." else "_"
        if decimal == "," and "." not in column:
            usual = column.replace(",", ".")
        try:
            if "_" not in usual:  # Python would read 1_0 as 10
                return np.array([cell or "nan" for cell in usual.split("\n")], dtype=float)
        except ValueError:
            pass
        return np.array([self._number(cell, row, place, unit, decimal) for row, cell in enumerate(column.split("\n"))])

    def _number(self, cell: str, row: int, place: int, unit: str, decimal: str | None) -> float:
        try:
            value, written = parse_number(cell, decimal)
            scale = units.factor(written, unit) if written else 1.0
            if scale is not None:
                return value * scale
            cause = f"is not a number in {unit}" if unit else "is not a plain number"
        except UnclearNumber:
            cause = "could have a decimal mark or a thousands mark; write numbers as 1234 or 1.234 throughout"
        except ValueError:
            cause = "is not a number"
        raise CondyleError(f"{self.where(row)}: `{cell[:40]}` in {self._label(place)} {cause}")


def read_table(
    path: str | os.PathLike[str], expect: Collection[str] | Callable[[str], object], *, headerless: bool = False
) -> Table:
    """Read a text table or an .xlsx workbook, with at least one row.

    The header is the row with most of the names in `expect`; a function there is given each `key_of` a heading.
    With `headerless`, rows of numbers with no such header are taken too.
    """
    path = Path(path)
    known = expect if callable(expect) else {key_of(name) for name in expect}.__contains__
    layouts, errors = [], []
    for reading in readings(path):
        try:
            layouts.append(layout_of(reading, known, headerless))
        except CondyleError as error:
            errors.append(error)
    best = max(layouts, key=lambda layout: layout.merit, default=None)
    if best is None or not any(best.merit):
        if errors:
            raise errors[0]
        if best is None or not best.title:
            raise CondyleError(f"{path} is empty")
        wanted = "that Condyle knows" if callable(expect) else f"with {listed(list(expect)[:8])}"
        raise CondyleError(f"{path} has no header {wanted}; it begins `{best.title.splitlines()[0][:80]}`")
    if best.reading.sheet and sum(layout.merit[0] == best.merit[0] and any(layout.merit) for layout in layouts) > 1:
        best = next(layout for layout in layouts if layout.merit[0] == best.merit[0] and any(layout.merit))
        message = f"{path} has several sheets with such a table; the first, {best.reading.sheet!r}, was read"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    if not callable(expect):
        _warn_of_misspellings(path, best.headings, expect)
    return _table(path, best, known)


def _warn_of_misspellings(path: Path, headings: Sequence[str], names: Collection[str]) -> None:
    """Warn of near misses, since an optional column that is not found gives way to its default in silence."""
    wanted = {key_of(name): name for name in names}
    found = {key for heading in headings for key in keys_of(heading)}
    lacking = [key for key in wanted if key not in found and len(key) >= _SHORTEST_GUESS]
    for heading in (heading for heading in headings if not keys_of(heading) & wanted.keys()):
        for key in difflib.get_close_matches(key_of(split_unit(heading)[0]), lacking, 1, _LIKENESS):
            message = f"{path}: the column `{heading[:40]}` is not read; did you mean `{wanted[key]}`?"
            warnings.warn(message, CondyleWarning, stacklevel=3)


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name[:40]}`" for name in names[:20] if name) or "no header"


def _table(path: Path, layout: Layout, known: Callable[[str], object]) -> Table:
    width, headed = len(layout.headings), any(layout.headings)
    if width > MAX_COLUMNS:
        raise CondyleError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns")
    empty: list[int] = []
    rows = _body(path, layout, width, headed, empty)
    parts: list[list[str]] = [[] for _ in range(width)]
    lines: list[Ints] = []
    size = _BLOCK_CELLS // width
    while block := list(islice(rows, size)):
        # Short rows are filled out, so a small file can stand for many cells.
        if max(len(lines) * size + len(block), layout.reading.lines - layout.first_line) * width > MAX_CELLS:
            raise CondyleError(f"{path} has more than the limit of {MAX_CELLS:,} cells; split it")
        lines.append(np.array([line for line, _ in block]))
        for part, cells in zip(parts, zip(*(cells for _, cells in block), strict=True), strict=True):
            text = "\n".join(map(str.strip, cells))
            part.append(text if text.count("\n") < len(cells) else "\n".join(" ".join(cell.split()) for cell in cells))
    if not lines:
        raise CondyleError(f"{path} has a header but no rows")
    columns = tuple("\n".join(part) for part in parts)
    places = tuple(place for place, name in enumerate(layout.headings) if not headed or any(map(known, keys_of(name))))
    gap = empty[0] if empty and empty[0] < lines[-1][-1] else None
    return Table(
        path, layout.headings, np.concatenate(lines), gap, layout.title, layout.reading.separator, columns, places
    )


def _body(path: Path, layout: Layout, width: int, headed: bool, empty: list[int]) -> Iterator[Row]:
    """Yield the rows below the header, all of one width, without comments and repeats of the header.

    The line of the first row of empty cells goes into `empty`.
    """
    separator, named = layout.reading.separator, width_of(list(layout.headings)) if headed else width
    for line, cells in layout.reading.rows():
        if not any(map(str.strip, cells)):
            if len(cells) >= width and line >= layout.first_line and not empty:
                empty.append(line)
            continue
        if line < layout.first_line or (cells[0][:1] == "#" and (width_of(cells) == 1 < width or cells[0][:2] == "# ")):
            continue
        if headed and cells[0].strip() == layout.headings[0] and tuple(map(str.strip, cells)) == layout.headings:
            continue
        if len(cells) != width or named < width:
            # Cells that have slipped would be read as other columns.
            if separator and (width_of(cells) > named or (separator == " " and len(cells) < width)):
                hint = "; with decimal commas, separate cells by semicolons" if separator == "," else ""
                raise CondyleError(f"{path}, line {line}: {width_of(cells)} cells in a table of {named} columns{hint}")
            cells = (cells + [""] * width)[:width]
        yield line, cells


def write_table(
    path: str | os.PathLike[str], columns: Mapping[str, Any], *, exact: Collection[str] = (), missing: str = ""
) -> None:
    """Write equally long columns as CSV. NaN gives `missing`, None nothing, flags 0 and 1; text is never a formula.

    Numbers have 12 digits, and those in the `exact` columns as many as it takes to read back the same.
    """
    arrays = [
        values if isinstance(values, np.ndarray) else np.array(values, dtype=object) for values in columns.values()
    ]
    if len({len(values) for values in arrays}) != 1:
        raise ValueError("the columns of a table must be equally long")
    size = _BLOCK_CELLS // len(arrays) + 1
    with replacing(Path(path)) as stream:
        stream.write(_csv([map(cell_text, columns)]))
        for start in range(0, len(arrays[0]), size):
            parts = zip(columns, (values[start : start + size] for values in arrays), strict=True)
            stream.write(_csv(zip(*(_cells(values, name in exact, missing) for name, values in parts), strict=True)))


def _csv(rows: Iterable[Iterable[str]]) -> bytes:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="replace")


def _cells(values: np.ndarray, exact: bool = False, missing: str = "") -> list[str]:
    if values.dtype.kind not in "biuf":
        return [cell_text(value) for value in values]
    # Grids repeat their values, and formatting is most of the cost.
    distinct, places = np.unique(values, return_inverse=True)
    form = "%d\n" if values.dtype.kind != "f" else "%r\n" if exact else "%.7g\n" if values.itemsize <= 4 else "%.12g\n"
    texts = (
        (form * len(distinct) % tuple((distinct + 0).tolist()))
        .replace("nan", missing)
        .replace(".0\n", "\n")
        .split("\n")
    )
    return np.array(texts, dtype=object)[places].tolist()


def cell_text(value: object) -> str:
    if isinstance(value, int | float | np.number | np.bool_):
        return _cells(np.array([value]))[0]
    # Before Python 3.13, csv quotes only the line end that it writes.
    text = "" if value is None else re.sub("\r\n?", "\n", str(value))
    return f"'{text}" if text.startswith(_FORMULA) or text.lstrip().startswith(_FORMULA) else text
