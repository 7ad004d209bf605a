"""Opening a user's file: its size is checked first, and whatever goes wrong is named."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from .._errors import CondyleError

_BLOCK = 1 << 22
# Each encoding's rank: of those that fit a file, the lowest is taken. Left to judge by language, the library reads
# about one short table in a hundred as Windows-1252 or as Chinese in UTF-16, where it is UTF-8.
_ENCODINGS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "latin_1": 2, "utf_16_le": 3, "utf_16_be": 3}
# A table of numbers and signs scores up to about 2 on the library's scale of disorder, and UTF-16 read as bytes 4.
_MOST_DISORDER = 3
# Deflate cannot pack tighter than this.
_TIGHTEST = 1032


@contextmanager
def opened(path: Path, limit: int, what: str) -> Iterator[BinaryIO]:
    """Open a file of at most `limit` bytes. `what` names its kind in the message, such as "a table"."""
    if "\0" in str(path):
        raise CondyleError(f"{str(path)!r} is not the name of a file")
    try:
        with path.open("rb") as stream:
            check_size(path, os.fstat(stream.fileno()).st_size, limit, what)
            yield stream
    except FileNotFoundError:
        raise CondyleError(f"{path} is missing: no such file") from None
    except OSError as error:
        raise CondyleError(f"cannot read {path}: {error.strerror or error}") from error


def read_bytes(path: Path, limit: int, what: str) -> bytes:
    blocks, size = [], 0
    with opened(path, limit, what) as stream:
        # A pipe states no size.
        while block := stream.read(_BLOCK):
            blocks.append(block)
            check_size(path, size := size + len(block), limit, what)
    return b"".join(blocks)


def check_size(subject: object, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise CondyleError(f"{subject} is larger than the limit for {what}, {limit // 10**6:,} MB")


def decoded(content: bytes) -> tuple[str, str] | None:
    """Return the text that the bytes hold and the codec that writes it again, or None if they are not text."""
    matches = charset_normalizer.from_bytes(content, threshold=_MOST_DISORDER, cp_isolation=list(_ENCODINGS))
    fitting = (name for match in matches for name in match.could_be_from_charset)
    encoding = min(fitting, key=_ENCODINGS.__getitem__, default=None)
    if encoding is None or "\0" in (text := content.decode(encoding)):
        return None
    return without_marks(text), "utf_8_sig" if encoding == "utf_8" and text[:1] == "\ufeff" else encoding


def without_marks(text: str) -> str:
    """Remove byte-order marks, also those left where files, or files of two encodings, were joined."""
    return text.replace("\ufeff", "").removeprefix("ï»¿")


def unpacked_size(archive: zipfile.ZipFile, packed: int) -> int:
    """Return the bytes that a zip file of `packed` bytes claims to hold, or raise BadZipFile if it cannot."""
    members = archive.infolist()
    # zipfile unpacks the other methods in one piece, however large.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise zipfile.BadZipFile("it is packed by a method other than Deflate")
    size = sum(member.file_size for member in members)
    if size > _TIGHTEST * packed:
        raise zipfile.BadZipFile("it is too small for what it says it holds")
    return size
