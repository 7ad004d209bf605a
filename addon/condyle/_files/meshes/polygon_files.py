"""The vertices and faces of OBJ and STL files, and what the PLY reader shares with them.

Damage shows as ValueError, whose text is the cause. A passed limit is a CondyleError that lacks the file's name.
"""

import io
import re
from array import array
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Floats, Ints
from ..._errors import CondyleError
from ..._limits import MAX_LINE, MAX_TRIANGLES, MAX_VERTICES
from ..inputs import decoded, without_marks

_BLOCK = 1 << 22
_TEXT_SAMPLE = 128
_STL_HEADER = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_STL_NAME = re.compile(r"solid.*")
_STL_VERTEX = re.compile(r"vertex\s+(\S+)\s+(\S+)\s+(\S+)\s+(?=[ve])")


class Polygons(NamedTuple):
    """(n, 3) vertices; the corners of all faces in one row; and how many of them each face has."""

    vertices: Floats
    corners: NDArray[Any]
    sizes: Ints


def check_counts(triangles: int, vertices: int = 0) -> None:
    for count, limit, name in ((triangles, MAX_TRIANGLES, "triangles"), (vertices, MAX_VERTICES, "vertices")):
        if count > limit:
            raise CondyleError(f"has more than the limit of {limit:,} {name}; decimate it")


def text_blocks(stream: BinaryIO, start: int = 0) -> Iterator[str]:
    """Whole lines from byte `start` on, in lower case, with plain line ends and with decimal commas as points."""
    stream.seek(0)
    # A mesh may be too large to hold as text, so its start stands for the whole.
    if (found := decoded(stream.read(_TEXT_SAMPLE))) is None:
        raise ValueError("it is not lines of text")
    stream.seek(start)
    text = io.TextIOWrapper(stream, found[1], errors="replace")
    try:
        while block := text.read(_BLOCK):
            rest = text.readline(MAX_LINE)
            while rest.endswith("\\\n") and len(rest) < MAX_LINE and (more := text.readline(MAX_LINE)):
                rest += more
            if len(rest) >= MAX_LINE or "\0" in (block := block + rest).rstrip("\0"):
                raise ValueError("it is not lines of text")
            yield without_marks(block).rstrip("\0\x1a").lower().replace(",", ".")
    finally:
        if not stream.closed:
            text.detach()


def obj_polygons(stream: BinaryIO) -> Polygons:
    """A negative index counts back from the last vertex before its face."""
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


def stl_polygons(stream: BinaryIO) -> Polygons:
    """Binary files may begin with `solid` too, so it is the length that tells them from text."""
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    header = stream.read(_STL_HEADER)
    count = int.from_bytes(header[-4:], "little")
    if length == _STL_HEADER + count * _STL_TRIANGLE.itemsize:
        check_counts(count)
        vertices = np.frombuffer(stream.read(), _STL_TRIANGLE)["corners"].reshape(-1, 3)
    elif b"\0" in header[-4:] and b"s\0o\0l\0i\0d" not in header.lower():
        raise ValueError(f"its length is not that of the {count:,} triangles that it states")
    else:
        vertices = _stl_text(stream)
    return Polygons(vertices, np.arange(len(vertices), dtype=np.int32), np.full(len(vertices) // 3, 3))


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
    """Counting is quick and takes no memory, where reading is neither."""
    faces = vertices = 0
    for block in text_blocks(stream):
        block = "\n" + block
        faces, vertices = faces + block.count(face), vertices + block.count(vertex)
        check_counts(faces, vertices)


def _too_few(words: list[str]) -> Any:
    raise ValueError(f"the line `{' '.join(words)[:60]}` has fewer than three numbers")
