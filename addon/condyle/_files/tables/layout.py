"""Finding a table's header and rows among titles and empty rows, and what its headings mean."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from ..._limits import MAX_COLUMNS
from . import units
from .numbers import MISSING, is_number, plain
from .rows import Reading, Row

# The header is looked for in this many rows that are not empty.
_TOP_ROWS = 60
_BRACKETED = re.compile(r"(.+?)[(\[]([^()\[\]]*)[)\]]\s*")
_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")
_BEFORE_UNIT = re.compile(r"(?<=.)(?: in |[\s_/,.]+|(?=°))")


def key_of(name: str) -> str:
    """Return a column's name without case, spaces and punctuation: `Half-Width` gives `halfwidth`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def split_unit(heading: str) -> tuple[str, str]:
    """Split `FE (deg)`, `fe [deg]` or `fe_deg` into the name and `deg`. Whatever is in brackets is a unit."""
    heading = " ".join(heading[:200].translate(_BRACKETS).split())
    if match := _BRACKETED.fullmatch(heading):
        return match[1].strip(), match[2].strip()
    parts = ((heading[: gap.start()], heading[gap.end() :]) for gap in _BEFORE_UNIT.finditer(heading))
    return next((part for part in parts if _ends_a_heading(part[1])), (heading, ""))


def _ends_a_heading(unit: str) -> bool:
    """Tell whether the text is a unit. Only densities and inertias have several words: `tail_D_m` is not in dm."""
    if re.search(r"[\s_,.]", unit):
        return any(units.factor(unit, kind) for kind in ("kg/m3", "kgm2"))
    return units.is_unit(unit)


@dataclass(frozen=True)
class Layout:
    """Where the table starts in one reading. Of a file's layouts, that with the highest `merit` is taken."""

    reading: Reading
    merit: tuple[float, ...]
    title: str
    headings: tuple[str, ...] = ()
    first_line: int = 0


def keys_of(heading: str) -> set[str]:
    return {key_of(heading), key_of(split_unit(heading)[0])} - {""}


def filled_rows(reading: Reading) -> Iterator[Row]:
    return ((line, cells) for line, cells in reading.rows() if any(map(str.strip, cells)))


def width_of(cells: list[str]) -> int:
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def _all_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return all(is_number(cell) or plain(cell) in MISSING - {"-", "--"} for cell in filled)


def layout_of(reading: Reading, known: Callable[[str], object], headerless: bool) -> Layout:
    top = [(line, cells[: MAX_COLUMNS + 1]) for line, cells in islice(filled_rows(reading), _TOP_ROWS)]
    counts = [len({key for cell in cells for key in keys_of(cell) if known(key)}) for _, cells in top]
    if any(counts):
        return _with_header(reading, top, counts)
    widths = [width_of(cells) * _all_numbers(cells) for _, cells in top]
    if not (headerless and any(widths)):
        return Layout(reading, (0,), _title(reading, top[:1]))
    width = max(set(widths) - {0}, key=lambda width: (widths.count(width), width))
    # A damaged first row must be reported, not taken for a title.
    starts = (
        own == width or 2 * sum(map(is_number, cells)) > max(width, 2)
        for own, (_, cells) in zip(widths, top, strict=True)
    )
    row = list(starts).index(True)
    merit = 0, _fit(top[row:], width) * (width > 1), width
    return Layout(reading, merit, _title(reading, top[:row]), ("",) * width, top[row][0])


def _with_header(reading: Reading, top: list[Row], counts: list[int]) -> Layout:
    def below(row: int) -> list[str]:
        return [cell.strip("()[] ") for _, cells in top[row + 1 : row + 2] for cell in cells]

    def merit(row: int) -> tuple[float, bool]:
        """Rate a row as the header. A title may name as many columns, but is narrower or not above the numbers."""
        return _fit(top[row + 1 :], width_of(top[row][1])), any(map(is_number, below(row)))

    row = max((row for row, count in enumerate(counts) if count == max(counts)), key=merit)
    headings, stated = (
        [cell.strip() for cell in top[row][1]],
        [cell for cell in below(row) if cell not in ("", "-", "#")],
    )
    has_units = all(map(units.is_unit, stated)) if stated else below(row).count("-") > 1
    for place, cell in enumerate(below(row)[: len(headings) * has_units]):
        if units.is_unit(cell) and not split_unit(headings[place])[1]:
            headings[place] += f" ({cell})"
    merits = counts[row], merit(row)[0], -len(headings)
    return Layout(reading, merits, _title(reading, top[:row]), tuple(headings), top[row + has_units][0] + 1)


def _title(reading: Reading, rows: list[Row]) -> str:
    return "\n".join((reading.separator or " ").join(cells).strip() for _, cells in rows)


def _fit(rows: list[Row], width: int) -> float:
    """Return the share of the first few rows that have this many cells."""
    return sum(width_of(cells) <= width <= len(cells) for _, cells in rows[:10]) / max(len(rows[:10]), 1)
