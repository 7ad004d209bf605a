"""The readers of OBJ, OFF and STL files."""

import io
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from ..._arrays import Floats
from .polygons import SHORT, Polygons, check_counts, text_blocks

_OFF_START = re.compile(r"(?:st)?c?n?off")
_STL_HEADER = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_STL_NAME = re.compile(r"solid.*")
_STL_VERTEX = re.compile(r"vertex\s+(\S+)\s+(\S+)\s+(\S+)\s+(?=[ve])")


def obj_polygons(stream: BinaryIO) -> Polygons:
    """Read an OBJ file, in which a negative index counts back from the last vertex before its face."""
    _count_ahead(stream, "\nf ", "\nv ")
    vertices, corners, sizes = array("d"), array("q"), array("q")
    words: list[str] = []
    for block in text_blocks(stream):
        block = re.sub(r"/\S*", "", re.sub("#.*", "", block).replace("\\\n", " "))
        for words in filter(None, map(str.split, block.split("\n"))):
            if words[0] == "v":
                x, y, z = map(float, words[1:4]) if len(words) > 3 else _too_few(words)
                vertices.extend((x, y, z))
            elif words[0] == "f":
                face = list(map(int, words[1:]))
                if min(face, default=0) < 0:
                    face = [index + len(vertices) // 3 + 1 if index < 0 else index for index in face]
                corners.extend(face)
                sizes.append(len(face))
        check_counts(len(corners) - 2 * len(sizes), len(vertices) // 3)
    if words[:1] == ["f"] and len(words) < 4:
        _too_few(words)
    return Polygons(np.array(vertices).reshape(-1, 3), np.array(corners) - 1, np.array(sizes))


def off_polygons(stream: BinaryIO) -> Polygons:
    """Read an OFF file, without the colours and normals that may end its lines.

    trimesh's reader would take a file that is cut off, and fold concave faces over themselves.
    """
    lines = (words for block in text_blocks(stream) for words in _lines_of_words(block))
    first = " ".join(next(lines, []))
    if not (keyword := _OFF_START.match(first)):
        raise ValueError("it does not begin with `OFF`")
    counts = first[keyword.end() :].split() or next(lines, [])
    if len(counts) < 2 or not (counts[0] + counts[1]).isdecimal():
        raise ValueError("it does not state its numbers of vertices and faces in text")
    check_counts(int(counts[1]), int(counts[0]))
    vertices, corners, sizes = array("d"), array("q"), array("q")
    for words in islice(lines, int(counts[0])):
        vertices.extend(map(float, words[:3]) if len(words) >= 3 else _too_few(words))
    for words in lines:
        if not 0 <= (size := int(words[0])) < len(words):
            raise ValueError("a face does not have as many corners as it states")
        corners.extend(map(int, words[1 : size + 1]))
        sizes.append(size)
        if len(sizes) > int(counts[1]):
            raise ValueError("it is longer than its header says")
    if len(sizes) < int(counts[1]):
        raise ValueError(SHORT)
    return Polygons(np.array(vertices).reshape(-1, 3), np.array(corners), np.array(sizes))


def _lines_of_words(block: str) -> Iterator[list[str]]:
    return filter(None, map(str.split, re.sub("#.*", "", block).split("\n")))


def stl_polygons(stream: BinaryIO) -> Polygons:
    """Read an STL file. Binary ones may begin with `solid` too, so their triangle count tells them from text."""
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    header = stream.read(_STL_HEADER)
    count = int.from_bytes(header[-4:], "little")
    room, spare = divmod(length - _STL_HEADER, _STL_TRIANGLE.itemsize)
    wide_text = b"s\0o\0l\0i\0d" in header.lower() or b"s\0\0\0o" in header.lower()
    if (count, spare) != (room, 0) and (wide_text or (count > room and b"\0" not in header[-4:])):
        vertices = _stl_text(stream)
    else:
        # Some programs leave the count at 0, and some add bytes after the last triangle.
        count = count or room + bool(spare)
        check_counts(min(count, room))
        records = np.frombuffer(stream.read(min(count + 1, max(room, 0)) * _STL_TRIANGLE.itemsize), _STL_TRIANGLE)
        if count > room or any(map(_is_triangle, records[count:])):
            raise ValueError(f"its length is not that of the {count:,} triangles that it states")
        vertices = records["corners"][:count].reshape(-1, 3)
    return Polygons(vertices, np.arange(len(vertices), dtype=np.int32), np.full(len(vertices) // 3, 3))


def _is_triangle(record: Any) -> bool:
    """Tell a triangle that the count leaves out from padding or a note."""
    size = np.linalg.norm(record["normal"].astype(float))
    return bool(record["corners"].any() and (size == 0 or abs(size - 1) < 0.01))


def _stl_text(stream: BinaryIO) -> Floats:
    _count_ahead(stream, "endloop", "vertex")
    parts, loops, last = [np.empty((0, 3))], 0, ""
    for block in text_blocks(stream):
        block = _STL_NAME.sub("solid", block)
        # The `e` stands for the next block's first word.
        parts.append(np.array(_STL_VERTEX.findall(block + " e"), dtype=float).reshape(-1, 3))
        loops, last = loops + block.count("endloop"), block.rstrip() or last
    if not last.endswith("endsolid"):
        raise ValueError("it does not end with `endsolid`")
    vertices = np.concatenate(parts)
    if len(vertices) != 3 * loops:
        raise ValueError("a facet does not have three vertices of three numbers")
    return vertices


def _count_ahead(stream: BinaryIO, face: str, vertex: str) -> None:
    """Check the limits by counting keywords, which unlike reading is quick and takes no memory."""
    faces = vertices = 0
    for block in text_blocks(stream):
        block = "\n" + block
        faces, vertices = faces + block.count(face), vertices + block.count(vertex)
        check_counts(faces, vertices)


def _too_few(words: list[str]) -> Any:
    raise ValueError(f"the line `{' '.join(words)[:60]}` has fewer than three numbers")
