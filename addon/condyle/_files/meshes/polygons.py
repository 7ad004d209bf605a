"""What every mesh reader returns, and the helpers that the readers share.

A reader reports damage as a ValueError whose text is the cause, and any other refusal as a CondyleError whose text
follows the file's name. `read_mesh` adds the name to both.
"""

import io
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Floats, Ints
from ..._errors import CondyleError
from ..._limits import MAX_LINE, MAX_TRIANGLES, MAX_VERTICES
from ..inputs import decoded, without_marks

BLOCK = 1 << 22
SHORT = "it is shorter than its header says"
_TEXT_SAMPLE = 128


class Polygons(NamedTuple):
    """A mesh's (n, 3) vertices, the vertex numbers of all its faces in one row, and how many of those each face has."""

    vertices: Floats
    corners: NDArray[Any]
    sizes: Ints


def check_counts(triangles: int, vertices: int = 0) -> None:
    for count, limit, name in ((triangles, MAX_TRIANGLES, "triangles"), (vertices, MAX_VERTICES, "vertices")):
        if count > limit:
            raise CondyleError(f"has more than the limit of {limit:,} {name}; decimate it")


def check_corners(polygons: Polygons) -> None:
    vertices, corners, _ = polygons
    whole = corners.dtype.kind != "f" or (corners == corners.round()).all()
    if len(corners) and not (whole and 0 <= corners.min() <= corners.max() < len(vertices)):
        raise CondyleError("is damaged: a face names a vertex that is not there")


def joined(parts: Sequence[Polygons]) -> Polygons:
    """Make one mesh of several, each of which numbers its own vertices from 0."""
    corners, start = [], 0
    for part in parts:
        check_corners(part)
        corners.append(part.corners.astype(np.int32) + start)
        start += len(part.vertices)
    if not parts:
        return Polygons(np.empty((0, 3)), np.empty(0, int), np.empty(0, int))
    vertices, _, sizes = zip(*parts, strict=True)
    return Polygons(np.concatenate(vertices), np.concatenate(corners), np.concatenate(sizes))


def with_strips(polygons: Polygons, corners: NDArray[Any], sizes: Ints) -> Polygons:
    """Add triangle strips, in which each corner after the second makes a triangle with the two before it."""
    if not len(corners):
        return polygons
    check_counts(len(corners) - 2 * len(sizes))
    position = np.arange(len(corners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    last = np.flatnonzero(position >= 2)
    odd = position[last] % 2
    faces = corners[np.c_[last - 2 + odd, last - 1 - odd, last]]
    # A strip repeats a vertex to jump to another place.
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return Polygons(
        polygons.vertices, np.r_[polygons.corners, faces.ravel()], np.r_[polygons.sizes, np.full(len(faces), 3)]
    )


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    """Read `size` bytes, taking no memory for more than the stream holds."""
    here = stream.tell()
    if not 0 <= size <= stream.seek(0, io.SEEK_END) - here:
        raise ValueError(SHORT)
    stream.seek(here)
    return stream.read(size)


def text_blocks(stream: BinaryIO, start: int = 0) -> Iterator[str]:
    """Yield whole lines from byte `start` on, in lower case, with plain line ends and with decimal commas as points."""
    stream.seek(0)
    # A mesh may be too large to hold as text, so its start stands for the whole.
    if (found := decoded(stream.read(_TEXT_SAMPLE))) is None:
        raise ValueError("it is not lines of text")
    stream.seek(start)
    text = io.TextIOWrapper(stream, found[1], errors="replace")
    try:
        while block := text.read(BLOCK):
            rest = text.readline(MAX_LINE)
            while rest.endswith("\\\n") and len(rest) < MAX_LINE and (more := text.readline(MAX_LINE)):
                rest += more
            if len(rest) >= MAX_LINE or "\0" in (block := block + rest).rstrip("\0"):
                raise ValueError("it is not lines of text")
            yield without_marks(block).rstrip("\0\x1a").lower().replace(",", ".")
    finally:
        if not stream.closed:
            text.detach()
