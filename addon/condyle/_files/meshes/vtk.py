"""The reader of VTK's legacy files, in text or binary, that hold polygons or an unstructured grid of surface cells."""

from array import array
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Ints
from ..._errors import CondyleError
from ..._limits import MAX_LINE
from .polygons import SHORT, Polygons, check_counts, read_exactly, with_strips

_TYPES = {"float": ">f4", "double": ">f8", "short": ">i2", "vtktypeint64": ">i8"}
_TYPES |= dict.fromkeys(("int", "vtktypeint32", "vtkidtype"), ">i4")
_CELL_LISTS = ("vertices", "lines", "polygons", "triangle_strips", "cells")
# VTK's numbers for the types of cell.
_POINTS_AND_LINES, _POLYGONS, _STRIPS = [0, 1, 2, 3, 4], [5, 7, 9], [6]

# The vertex numbers of all cells in one row, and how many of them each cell has.
_Cells = tuple[NDArray[Any], Ints]
_NO_CELLS: _Cells = np.empty(0, int), np.empty(0, int)


def vtk_polygons(stream: BinaryIO) -> Polygons:
    file = _File(stream)
    vertices, types, skipping = np.empty((0, 3)), np.empty(0), False
    cells: dict[str, _Cells] = {}
    while (words := file.words()) and words[0] not in ("point_data", "cell_data"):
        match words:
            case ["dataset", kind]:
                if kind not in ("polydata", "unstructured_grid"):
                    raise CondyleError(f"holds a {kind[:40].upper()}, not a surface; extract its surface first")
            case ["points", count, kind]:
                check_counts(0, int(count))
                vertices = file.numbers(3 * int(count), kind).reshape(-1, 3)
            case [name, count, size] if name in _CELL_LISTS:
                cells[name] = file.cells(int(count), int(size))
            case ["cell_types", count]:
                check_counts(int(count))
                types = file.numbers(int(count), "int")
            case [name, *_] if skipping or name in ("field", "metadata"):
                skipping = True
                continue
            case _:
                raise ValueError(f"it has the line `{' '.join(words)[:60]}`")
        skipping = False
    if "cells" in cells:
        cells = _by_type(*cells["cells"], types)
    return with_strips(Polygons(vertices, *cells.get("polygons", _NO_CELLS)), *cells.get("triangle_strips", _NO_CELLS))


def _by_type(corners: NDArray[Any], sizes: Ints, types: NDArray[Any]) -> dict[str, _Cells]:
    if len(types) != len(sizes):
        raise ValueError("it does not give the type of each cell")
    for other in np.setdiff1d(types, _POINTS_AND_LINES + _POLYGONS + _STRIPS)[:1]:
        raise CondyleError(f"has cells of VTK type {other:g}, which are not plain faces; extract its surface first")
    chosen = {"polygons": np.isin(types, _POLYGONS), "triangle_strips": np.isin(types, _STRIPS)}
    return {name: (corners[np.repeat(rows, sizes)], sizes[rows]) for name, rows in chosen.items()}


class _File:
    """The file, read from start to end as lines of keywords and the numbers that follow them."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        if b"vtk datafile" not in stream.readline(MAX_LINE).lower():
            raise ValueError("it does not begin with `# vtk DataFile`")
        stream.readline(MAX_LINE)
        self._binary = (form := self.words()) == ["binary"]
        if form not in (["ascii"], ["binary"]):
            raise ValueError("its third line is neither ASCII nor BINARY")

    def words(self) -> list[str]:
        """Return the words of the next line that has any, in lower case, or none at the file's end."""
        while line := self._stream.readline(MAX_LINE):
            if words := line.lower().split():
                return [word.decode("latin-1") for word in words]
        return []

    def numbers(self, count: int, kind: str) -> NDArray[Any]:
        if kind not in _TYPES:
            raise ValueError(f"it has numbers of the type {kind[:40]}")
        dtype = np.dtype(_TYPES[kind])
        if self._binary:
            return np.frombuffer(read_exactly(self._stream, count * dtype.itemsize), dtype)
        values = array("d")
        while len(values) < count and (line := self._stream.readline()):
            values.extend(map(float, line.split()))
        if len(values) != count:
            raise ValueError(SHORT if len(values) < count else "it has more numbers than it states")
        return np.array(values, dtype if dtype.kind == "f" else float)

    def cells(self, count: int, size: int) -> _Cells:
        """Read a list of cells. From version 5 it is offsets and corners; before, each cell starts with its size."""
        check_counts(max(count - 1, size - 3 * count))
        start = self._stream.tell()
        if (offsets := self.words())[:1] == ["offsets"]:
            ends = self.numbers(count, offsets[-1])
            corners = self.numbers(size, (self.words() or ["nothing"])[-1])
            if count and not (ends[0] == 0 and ends[-1] == size and (np.diff(ends) >= 0).all()):
                raise ValueError("the offsets of its faces do not rise to their number of corners")
            sizes = np.diff(ends.astype(int))
        else:
            self._stream.seek(start)
            corners, sizes = _counted(self.numbers(size, "int"), count)
        if sizes.sum() != len(corners):
            raise ValueError("its faces do not have as many corners as it states")
        return corners, sizes


def _counted(values: NDArray[Any], count: int) -> _Cells:
    """Part the sizes of `count` cells from their corners."""
    if len(values) == 4 * count and (values[::4] == 3).all():
        return values.reshape(-1, 4)[:, 1:].ravel(), np.full(count, 3)
    starts, place = array("q"), 0
    for _ in range(count):
        if place >= len(values) or not 0 <= values[place] < len(values):
            raise ValueError(SHORT)
        starts.append(place)
        place += int(values[place]) + 1
    return np.delete(values, np.array(starts)), values[np.array(starts)].astype(int)
