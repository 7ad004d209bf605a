"""The reader of PLY files, in text or binary."""

import re
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Ints
from ..._limits import MAX_LINE
from .polygons import SHORT, Polygons, check_counts, text_blocks, with_strips

_TYPES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
# The numbers of a text file are read as a binary one of doubles, in this machine's order.
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_END = re.compile(rb"(?<=[\r\n])[ \t]*end_header[ \t]*(?:\r?\n|\r|\Z)", re.IGNORECASE)


class _Property(NamedTuple):
    """A column of an element. `code` is its values' struct code, and `counter` that of a list's length, or ""."""

    name: str
    code: str
    counter: str


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


# A property's values in all rows, and how many each row has.
_Column = tuple[NDArray[Any], Ints]


def ply_polygons(stream: BinaryIO) -> Polygons:
    order, elements = _header(stream)
    rows = {element.name: element.rows for element in elements}
    check_counts(rows.get("face", 0), rows.get("vertex", 0))
    if order == "=":
        body = b"".join(np.array(block.split(), dtype=float).tobytes() for block in text_blocks(stream, stream.tell()))
    else:
        body = stream.read()
    columns: dict[str, _Column] = {}
    place = 0
    for name, count, properties in elements:
        stored = (
            [_Property(key, "d", counter and "d") for key, _, counter in properties] if order == "=" else properties
        )
        found, place = _columns(body, place, count, stored, order)
        for (key, code, _), (values, sizes) in zip(properties, found, strict=True):
            # Through the declared type, so that a text file and a binary one give the same mesh.
            columns[f"{name} {key}"] = values.astype(code, copy=False) if code in "ef" else values, sizes
    if body[place:] not in (b"", b"\n", b"\r\n"):
        raise ValueError("it is longer than its header says")
    if not all(f"vertex {axis}" in columns for axis in "xyz"):
        raise ValueError("its vertices have no x, y and z")
    vertices = np.stack([columns[f"vertex {axis}"][0] for axis in "xyz"], axis=1)
    faces = columns.get("face vertex_indices") or columns.get("face vertex_index")
    polygons = Polygons(vertices, *faces or (np.empty(0, int), np.empty(0, int)))
    if not (strips := columns.get("tristrips vertex_indices")):
        return polygons
    # A strip ends at a -1, or with its row.
    corners = np.insert(strips[0].astype(float), np.cumsum(strips[1]), -1)
    return with_strips(polygons, corners[corners != -1], np.diff(np.flatnonzero(corners == -1), prepend=-1) - 1)


def _header(stream: BinaryIO) -> tuple[str, list[_Element]]:
    """Return the byte order and the elements, and leave the stream at the first element."""
    start = stream.read(MAX_LINE)
    if not re.match(rb"\W*ply", start, re.IGNORECASE):
        raise ValueError("it does not begin with `ply`")
    if not (end := _END.search(start)):
        raise ValueError("its header has no `end_header`")
    stream.seek(end.end())
    order, elements = "", []
    for line in start[: end.start()].lower().splitlines():
        match line.decode("latin-1").split():
            case ["format", name, *_] if name in _ORDERS:
                order = _ORDERS[name]
            case ["element", name, count] if count.isdecimal():
                elements.append(_Element(name, int(count), []))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _TYPES[kind], ""))
            case ["property", "list", counter, kind, name] if elements and {counter, kind} <= _TYPES.keys():
                elements[-1].properties.append(_Property(name, _TYPES[kind], _TYPES[counter]))
            case ["format" | "element" | "property", *_] as words:
                raise ValueError(f"its header has the line `{' '.join(words)[:60]}`")
    if not order:
        raise ValueError("its header names no format")
    return order, [element for element in elements if element.properties]


def _columns(body: bytes, place: int, count: int, properties: list[_Property], order: str) -> tuple[list[_Column], int]:
    """Return an element's columns and the offset after it. Rows that are all laid out alike are read at once."""
    if count * sum(struct.calcsize(order + (counter or code)) for _, code, counter in properties) > len(body) - place:
        raise ValueError(SHORT)
    first, end = _row_by_row(body, place, min(count, 1), properties, order)
    if count and count * (end - place) <= len(body) - place:
        fields: list[Any] = []
        for number, ((_, code, counter), (values, _)) in enumerate(zip(properties, first, strict=True)):
            fields += [(f"size{number}", order + counter)] if counter else []
            fields += [(f"values{number}", order + code, values.shape)]
        rows = np.frombuffer(body, fields, count, place)
        if all((rows[name] == rows[name][0]).all() for name, *_ in fields if name.startswith("size")):
            columns = [
                (rows[f"values{n}"].ravel(), np.broadcast_to(sizes, count)) for n, (_, sizes) in enumerate(first)
            ]
            return columns, place + rows.nbytes
    return _row_by_row(body, place, count, properties, order)


def _row_by_row(
    body: bytes, place: int, count: int, properties: list[_Property], order: str
) -> tuple[list[_Column], int]:
    readers: list[tuple[struct.Struct | None, int, bytearray, list[int]]] = [
        (struct.Struct(order + counter) if counter else None, struct.calcsize(order + code), bytearray(), [])
        for _, code, counter in properties
    ]
    for _ in range(count):
        for counter, width, values, sizes in readers:
            size = 1
            if counter:
                if place + counter.size > len(body):
                    raise ValueError(SHORT)
                (size,), place = counter.unpack_from(body, place), place + counter.size
            if not 0 <= size * width <= len(body) - place or size % 1:
                raise ValueError(SHORT)
            start, place = place, place + int(size) * width
            values += body[start:place]
            sizes.append(int(size))
    return [
        (np.frombuffer(values, order + each.code), np.array(sizes, dtype=int))
        for each, (*_, values, sizes) in zip(properties, readers, strict=True)
    ], place
