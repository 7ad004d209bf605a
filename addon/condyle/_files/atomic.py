"""Writes that leave either the old file or the whole new one, and never take the place of an input."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._errors import CondyleError

_MOST_LINKS = 40


def check_outputs(outputs: Iterable[object], inputs: Iterable[object] = ()) -> None:
    """Refuse, before any long work, an output that is a folder, an input or another output, however it is spelt.

    Whatever is not a path, such as None or a result in memory, is passed over.
    """
    read, written = {_identity(path) for path in _paths(inputs)}, set()
    for output in _paths(outputs):
        if output.is_dir():
            raise CondyleError(f"{output} is a folder; give a file name")
        if is_stream(output):
            continue
        identity = _identity(output)
        if identity in read and output.exists():
            raise CondyleError(f"{output} is one of the inputs, and an input is never replaced; write to another file")
        if identity in written:
            raise CondyleError(f"{output} is named twice; give each file a name of its own")
        written.add(identity)


def check_writable(output: Path) -> None:
    """Refuse, before any long work, an output whose folder takes no new file."""
    if not is_stream(output):
        folder = next(each for each in Path(os.path.realpath(output)).parents if each.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise CondyleError(f"cannot write {output}: {error.strerror or error}") from error


def check_folder(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise CondyleError(f"{output} is a file; give a folder")


def _paths(given: Iterable[object]) -> list[Path]:
    """Return the paths as `replacing` will see them: it makes missing folders, so `new/../a.csv` is `a.csv`."""
    paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    return [path if path.exists() else Path(os.path.realpath(path)) for path in paths]


def _identity(path: Path) -> object:
    with suppress(OSError):
        # Some network and removable disks number every file 0.
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """Tell whether the path is a pipe or /dev/stdout, which must be written to and never renamed over."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def _descriptor(path: Path) -> int | None:
    """Return the number of the open file that a path such as /dev/stdout stands for, wherever that leads."""
    folders = {os.path.realpath(each) for each in ("/dev/fd", "/proc/self/fd")}
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in folders:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Give a stream that replaces `path` if the block ends without an error. Missing folders are made."""
    try:
        if is_stream(path):
            # Opening it afresh would empty a file that the shell is appending to.
            number = _descriptor(path)
            sys.stdout.flush()
            with path.open("wb") if number is None else os.fdopen(os.dup(number), "wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CondyleError(f"cannot write {path}: {error.strerror or error}") from error


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
