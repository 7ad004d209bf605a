"""The finished rows of a running sweep, in a file that is only ever appended to.

After the signature come blocks, each with its length and checksum. The first holds a result's header and the
others rows. A block that a kill or a full disk cut short fails its checksum, and the file is taken up to there.
"""

import json
import os
import struct
import time
import zlib
from collections.abc import Iterator
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .._errors import CondyleError
from .._explore.sweep.plan import ROW, Rows
from .atomic import write_bytes
from .result_file import described_by

_SIGNATURE = b"Condyle checkpoint 1\n"
_PREFIX = struct.Struct("<II")
_LARGEST_BLOCK = 1 << 28
_ROWS_A_BLOCK = 1 << 16
# A killed process loses nothing that it wrote. Only a power cut needs this, and it is slow on network disks.
_SYNC_SECONDS = 10.0


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._sound_length = 0
        self._stream: FileIO | None = None
        self._synced = time.monotonic()

    def read(self) -> tuple[dict[str, Any], Rows]:
        """Return the fields of the result to come, and the rows so far. Later appends follow on from them."""
        with self.path.open("rb") as stream:
            if stream.readline(len(_SIGNATURE)) != _SIGNATURE:
                raise CondyleError(f"{self.path} is not a checkpoint that this Condyle reads")
            blocks = self._blocks(stream)
            try:
                described = described_by(json.loads(next(blocks, b"")))
                return described, np.frombuffer(b"".join(blocks), ROW)
            except (KeyError, TypeError, ValueError) as error:
                raise CondyleError(f"the checkpoint {self.path} is damaged") from error

    def start(self, header: dict[str, Any], rows: Rows) -> None:
        """Write a new checkpoint with this header and these rows, in place of any that is there."""
        parts = (rows[start : start + _ROWS_A_BLOCK].tobytes() for start in range(0, len(rows), _ROWS_A_BLOCK))
        content = b"".join([_SIGNATURE, _block(json.dumps(header).encode()), *map(_block, parts)])
        write_bytes(self.path, content)
        self._sound_length = len(content)

    def append(self, rows: Rows) -> None:
        try:
            if self._stream is None:
                self._stream = FileIO(self.path, "r+")
                self._stream.truncate(self._sound_length)
                self._stream.seek(self._sound_length)
            unwritten = memoryview(_block(rows.tobytes()))
            while unwritten:
                unwritten = unwritten[self._stream.write(unwritten) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._stream.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise CondyleError(f"cannot write {self.path}: {error.strerror or error}") from error

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _blocks(self, stream: BinaryIO) -> Iterator[bytes]:
        while len(prefix := stream.read(_PREFIX.size)) == _PREFIX.size:
            length, checksum = _PREFIX.unpack(prefix)
            if not 0 < length <= _LARGEST_BLOCK or zlib.crc32(content := stream.read(length)) != checksum:
                return
            self._sound_length = stream.tell()
            yield content


def _block(content: bytes) -> bytes:
    return _PREFIX.pack(len(content), zlib.crc32(content)) + content
