"""Setting one row of a plain CSV file. Every other byte stays, so an encoding that we misjudge does no harm."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import SoftFileLock, Timeout

from ..._errors import CondyleError, warn
from ..._limits import MAX_TABLE_BYTES
from ..atomic import write_bytes
from ..inputs import decoded, read_bytes
from .table import Table, cell_text

_WAIT_SECONDS = 60


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Keep other runs from editing the file during the block. This kind of lock works on every disk."""
    lock = (real := path.resolve()).with_name(f".{real.name}.lock")
    try:
        with SoftFileLock(lock, timeout=_WAIT_SECONDS):
            yield
    except Timeout:
        raise CondyleError(f"another run is writing {path}; if none is, delete {lock}") from None
    except OSError as error:
        raise CondyleError(f"cannot write {path}: {error.strerror or error}") from error


def set_row(table: Table, row: int, values: Mapping[int | str, object]) -> None:
    """Set cells of a row, or of a new one after the last. A key is a column's place, or a new column's heading."""
    found = decoded(read_bytes(table.path, MAX_TABLE_BYTES, "a table"))
    assert found
    text, encoding = found
    parts = re.split(r"(\r*\n|\r)", text)
    filled = [index for index in range(0, len(parts), 2) if parts[index].strip(", \t\x1a")]
    if table.separator != "," or table.title or len(filled) != len(table) + 1:
        raise CondyleError(
            f"{table.path} is not plain CSV (one header, commas, no comments), and adding to it would lose its layout; "
            "add to a plain copy"
        )
    headings = [key for key in values if isinstance(key, str)]
    width = len(table.headings)
    if headings:
        parts[filled[0]] += "," + _line(list(map(cell_text, headings)))
        for index in filled[1:]:
            parts[index] += "," * (width + len(headings) - len(_cells(parts[index])))
    if row == len(table):
        parts[filled[-1] + 1 : filled[-1] + 1] = [parts[1], ""] + [parts[1], ""] * (filled[-1] + 1 == len(parts))
        filled.append(filled[-1] + 2)
    cells = _cells(parts[filled[row + 1]])
    cells += [""] * (width + len(headings) - len(cells))
    for key, value in values.items():
        place, cell = key if isinstance(key, int) else width + headings.index(key), cell_text(value)
        commas = isinstance(value, float) and table.decimal_mark(min(place, width - 1)) == ","
        cells[place] = cell.replace(".", ",") if commas else cell
    parts[filled[row + 1]] = _line(cells)
    new = "".join(value for value in values.values() if isinstance(value, str))
    write_bytes(table.path, _encoded(table.path, "".join(parts), encoding, new))


def _encoded(path: Path, text: str, encoding: str, new: str) -> bytes:
    try:
        content = text.encode(encoding)
    except UnicodeEncodeError:
        raise CondyleError(f"{path} is in an old encoding that cannot hold this name; save it as UTF-8") from None
    if not (new.isascii() or encoding.startswith("utf")):
        warn(f"{path} is not in Unicode, and was taken to be in Windows-1252; check the accents of the new row")
    return content


def _cells(line: str) -> list[str]:
    return next(csv.reader([line], skipinitialspace=True), [])


def _line(cells: list[str]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="").writerow(" ".join(re.split("[\r\n]", each)) for each in cells)
    return text.getvalue()
