"""Splitting a text file or a workbook into rows of cells, in every way that it might be meant."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from ..._errors import CondyleError
from ..._limits import MAX_LINE, MAX_ROWS, MAX_TABLE_BYTES
from ..inputs import check_size, decoded, read_bytes, unpacked_size

# The line a row starts on, from 1, and its cells.
Row: TypeAlias = tuple[int, list[str]]
_SEPARATORS = ("\t", ";", ",", "|", " ")
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+")
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+(?: [(\[][^()\[\]]{0,20}[)\]])?)')


@dataclass(frozen=True)
class Reading:
    """One way to split a file into cells: by one separator, or as one sheet. `lines` is 0 if not known."""

    rows: Callable[[], Iterator[Row]]
    separator: str = ""
    sheet: str = ""
    lines: int = 0


def readings(path: Path) -> list[Reading]:
    content = read_bytes(path, MAX_TABLE_BYTES, "a table")
    if content.startswith(b"PK\x03\x04"):
        return _sheets(path, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise CondyleError(f"{path} is an old or locked Excel file; save it as .xlsx or CSV, with no password")
    text = _decoded(path, content)
    # Counting lines is quick where reading them is not. The margin is for a title and the header.
    if (lines := text.count("\n") or text.count("\r")) > MAX_ROWS + 100:
        raise _too_many_rows(path)
    return [Reading(partial(_text_rows, path, text, separator), separator, lines=lines) for separator in _SEPARATORS]


def _too_many_rows(path: Path) -> CondyleError:
    return CondyleError(f"{path} has more than the limit of {MAX_ROWS:,} rows; split it")


def _decoded(path: Path, content: bytes) -> str:
    if (found := decoded(content)) is None:
        raise CondyleError(f"{path} is damaged, or is not a table: it is neither text nor .xlsx")
    return found[0].removesuffix("\x1a")


def _text_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    lines = _lines(path, text)
    if separator == " ":
        for number, line in enumerate(lines, 1):
            yield number, [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
        return
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            # An open quote would otherwise swallow the rows after it without a word.
            if reader.line_num > start and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
                raise CondyleError(f'{path}, line {start}: a quote (") is opened and not closed')
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise CondyleError(f"{path}, line {start}: a quote is not closed, or a cell is far too long") from None


def _lines(path: Path, text: str) -> Iterator[str]:
    for number, match in enumerate(_LINE.finditer(text), 1):
        if len(line := match[0]) > MAX_LINE:
            raise CondyleError(f"{path}, line {number}: it is longer than the limit of {MAX_LINE:,} characters")
        yield line


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    return any(line.count(separator) >= max(width - 1, 1) for line in cell.splitlines()[1:])


def _sheets(path: Path, content: bytes) -> list[Reading]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(f"unpacked, {path}", unpacked_size(archive, len(content)), MAX_TABLE_BYTES, "a table")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    except (CondyleError, MemoryError):
        raise
    except Exception as error:  # openpyxl raises whatever its parsing trips over
        raise CondyleError(f"{path} is damaged, or is not an .xlsx workbook; save it as .xlsx or CSV") from error
    return [Reading(partial(_sheet_rows, path, sheet), sheet=sheet.title) for sheet in sheets]


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    try:
        sheet.reset_dimensions()  # some programs state too small a size, which would drop rows
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > MAX_ROWS:
                raise _too_many_rows(path)
            yield number, [_text(value) for value in values]
    except (CondyleError, MemoryError):
        raise
    except Exception as error:
        raise CondyleError(f"{path} is damaged: its sheet {sheet.title!r} cannot be read") from error


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    # A cell that holds the number 1.125 must not pass for 1125 beside one that holds the text 10,5.
    return text + "0" if isinstance(value, float) and re.fullmatch(r"-?[0-9]{1,3}\.[0-9]{3}", text) else text
