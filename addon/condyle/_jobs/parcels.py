"""A pickled value in a nameless file, from which any number of processes can share its arrays.

Each process maps the file privately, so an array costs it no memory of its own until it writes to it.
"""

import mmap
import os
import pickle
import struct
import tempfile
from typing import IO, Any

from .._errors import CondyleError

# The kernels load whole cache lines.
_ALIGNMENT = 64
_OFFSET = struct.Struct("<Q")


def packed(value: object) -> IO[bytes]:
    """The file holds each array's bytes, then the pickle with where those lie, then where that starts."""
    buffers: list[pickle.PickleBuffer] = []
    content, spans = pickle.dumps(value, protocol=5, buffer_callback=buffers.append), []
    try:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        for buffer in buffers:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            spans.append((file.tell(), file.write(buffer.raw())))
        file.write(pickle.dumps((content, spans)) + _OFFSET.pack(file.tell()))
        file.flush()
    except OSError as error:
        raise CondyleError(f"cannot hand work to a worker through {tempfile.gettempdir()}: {error.strerror}") from error
    return file


def unpacked(descriptor: int) -> Any:
    # On Windows, mmap takes the descriptor 0 to mean no file.
    own = os.dup(descriptor)
    whole = memoryview(mmap.mmap(own, 0, access=mmap.ACCESS_COPY))
    os.close(own)
    content, spans = pickle.loads(whole[_OFFSET.unpack(whole[-_OFFSET.size :])[0] :])
    return pickle.loads(content, buffers=[whole[start : start + size] for start, size in spans])
