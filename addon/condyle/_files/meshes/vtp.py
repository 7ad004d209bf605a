"""The reader of VTP files, the XML form of VTK's polygon meshes.

VTK's own reader is larger than all of Condyle's other libraries together, and a damaged file can crash it.
"""

import base64
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, XMLPullParser

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Ints
from ..._errors import CondyleError
from .polygons import BLOCK, SHORT, Polygons, check_counts, joined, read_exactly, with_strips

_TYPES = ("Float32", "Float64", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)))
_UNPACKERS: dict[str, Callable[[], Any]] = {
    "vtkZLibDataCompressor": zlib.decompressobj,
    "vtkLZMADataCompressor": partial(lzma.LZMADecompressor, memlimit=1 << 27),
}


def vtp_polygons(stream: BinaryIO) -> Polygons:
    file, pieces, triangles = _File(stream), [], 0
    for piece in file.root.iterfind("PolyData/Piece"):
        cells: list[Any] = []
        for kind in ("Polys", "Strips"):
            ends = file.array(piece, f"{kind}/DataArray[@Name='offsets']", _count(piece, kind))
            sizes = _sizes(ends)
            check_counts(triangles := triangles + int(np.maximum(sizes - 2, 1).sum()))
            cells += file.array(piece, f"{kind}/DataArray[@Name='connectivity']", int(sizes.sum())), sizes
        vertices = file.array(piece, "Points/DataArray", 3 * _count(piece, "Points")).reshape(-1, 3)
        pieces.append(with_strips(Polygons(vertices, *cells[:2]), *cells[2:]))
    return joined(pieces)


def _count(piece: Element, kind: str) -> int:
    if (count := int(piece.get(f"NumberOf{kind}", 0))) < 0:
        raise ValueError(f"its NumberOf{kind} is negative")
    return count


def _sizes(ends: NDArray[Any]) -> Ints:
    sizes = np.diff(np.clip(np.nan_to_num(ends.astype(float), nan=-1), -1, 2**40).astype(np.int64), prepend=0)
    if (sizes < 0).any():
        raise ValueError("the offsets of its faces do not rise")
    return sizes


class _File:
    """The file's XML, and access to its arrays. Those that are appended after the XML stay on the disk until read."""

    def __init__(self, stream: BinaryIO) -> None:
        parser: Any = XMLPullParser(["start"])
        elements: list[Element] = []
        faces, points, mark = 0, 0, b""
        while not mark and (block := stream.read(BLOCK) + stream.readline()):
            xml, mark, rest = block.partition(b"<AppendedData")
            parser.feed(xml if elements else xml.lstrip())
            for _, element in parser.read_events():
                elements.append(element)
                if element.tag == "Piece":
                    faces += _count(element, "Polys") + _count(element, "Strips")
                    check_counts(faces, points := points + _count(element, "Points"))
        if not mark:
            parser.close()
        if not elements or elements[0].get("type") != "PolyData":
            raise ValueError("it holds no PolyData")
        self.root: Element = elements[0]
        self._stream, self._order = stream, ">" if self.root.get("byte_order") == "BigEndian" else "<"
        stream.seek(-len(rest), io.SEEK_CUR)
        start, tag = stream.tell(), stream.read(1000).partition(b"_")[0]
        self._appended_at, self._appended_raw = start + len(tag) + 1, b"raw" in tag

    def array(self, piece: Element, where: str, count: int) -> NDArray[Any]:
        """Return the `count` numbers of the piece's array at the XPath `where`."""
        element, part = piece.find(where), where.partition("/")[0]
        if element is None:
            if count:
                raise ValueError(f"its {part} are missing")
            return np.empty(0, int)
        dtype = self._dtype(element.get("type"))
        text = " ".join([element.text or "", *(child.tail or "" for child in element)])
        if element.get("format", "ascii") == "ascii":
            values = np.concatenate([np.array(words, float) for words in _in_blocks(text)])
            values = values.astype(dtype) if dtype.kind == "f" else values
        elif not count:
            return np.empty(0, int)
        elif element.get("format") == "appended":
            self._stream.seek(self._appended_at + max(int(element.get("offset", 0)), 0))
            read = partial(read_exactly, self._stream) if self._appended_raw else _from_base64(self._stream)
            values = np.frombuffer(self._unpacked(read, count * dtype.itemsize), dtype)
        else:
            read = _from_base64(io.BytesIO("".join(text.split()).encode()))
            values = np.frombuffer(self._unpacked(read, count * dtype.itemsize), dtype)
        if len(values) != count:
            raise ValueError(f"an array of its {part} has {len(values):,} numbers in place of {count:,}")
        return values

    def _dtype(self, name: str | None) -> np.dtype[Any]:
        if name not in _TYPES:
            raise ValueError(f"it has numbers of the type {name}")
        return np.dtype(name.lower()).newbyteorder(self._order)  # type: ignore[arg-type]

    def _unpacked(self, read: Callable[[int], bytes], size: int) -> bytes | bytearray:
        """Return a binary array's bytes. Whatever it claims or holds, no more than `size` + 1 are unpacked."""
        word, compressor = self._dtype(self.root.get("header_type", "UInt32")), self.root.get("compressor")
        first = int(np.frombuffer(read(word.itemsize), word)[0])
        if not compressor:
            return read(first)
        if compressor not in _UNPACKERS:
            raise CondyleError(f"is compressed by {compressor[:40]}, which is not read; save it with zlib")
        # The header has the number of blocks, two unpacked sizes, and then each block's packed size.
        content = bytearray()
        for packed in np.frombuffer(read((first + 2) * word.itemsize), word)[2:]:
            unpacker = _UNPACKERS[compressor]()
            content += unpacker.decompress(read(int(packed)), size + 1 - len(content))
            if len(content) > size or not unpacker.eof:
                raise ValueError("a compressed array is not of the size that it states")
        return content


def _in_blocks(text: str) -> Iterator[list[str]]:
    """Yield the words of a long text some at a time, since a list of all would take ten times its memory."""
    yield []
    for block in re.finditer(rf"(?s).{{1,{BLOCK}}}\S*", text):
        yield block[0].split()


def _from_base64(stream: BinaryIO) -> Callable[[int], bytes]:
    """Return a function that reads so many decoded bytes. An array's header may be encoded apart from its data."""
    spare = b""

    def read(size: int) -> bytes:
        nonlocal spare
        content = spare + base64.b64decode(read_exactly(stream, 4 * -((len(spare) - size) // 3)), validate=True)
        if len(content) < size:
            raise ValueError(SHORT)
        spare = content[size:]
        return content[:size]

    return read
