"""The archive of a study: a zip of one folder, with every file's checksum and an index. See docs/formats.md."""

import hashlib
import json
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .._errors import CondyleError, naming
from .._limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, MAX_INDEX_BYTES
from .._version import VERSION
from .atomic import replacing, write_bytes
from .inputs import check_size, opened, read_bytes, unpacked_size
from .names import not_reserved

FORMAT = 1
CHECKSUMS, INDEX = "SHA256SUMS", "archive.json"
# At most one folder deep, with no part that leads upward or that some system would spell otherwise.
_NAME = re.compile(r"(?:\w[\w-]{0,99}/)?\w[\w-]{0,99}(?:\.[a-z]{1,10})?", re.ASCII)
_LINE = re.compile(r"([0-9a-f]{64}) [ *](.*)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


@dataclass(frozen=True)
class JointEntry:
    """A joint of the index. `motion` and `results` give the numbers that each file, by its name, must yield."""

    file: str
    fingerprint: str
    motion: Mapping[str, Any]
    results: Mapping[str, Any]


def safe_name(text: str, otherwise: str) -> str:
    return not_reserved(re.sub(r"[^\w-]+", "_", text, flags=re.ASCII).strip("_-")[:60] or otherwise)


def write_index(folder: Path, threshold: float, joints: list[JointEntry]) -> None:
    index = {"format": FORMAT, "condyle_version": VERSION, "threshold": threshold, "joints": list(map(asdict, joints))}
    write_bytes(folder / INDEX, json.dumps(index, indent=1, allow_nan=False).encode())


def read_index(path: Path) -> tuple[float, list[JointEntry]]:
    """The threshold and the joints."""
    content = read_bytes(path, MAX_INDEX_BYTES, "an archive's index")
    try:
        index = json.loads(content)
        if type(version := index["format"]) is int and version > FORMAT:
            raise CondyleError(f"the archive's format {version} is newer than this Condyle reads; update Condyle")
        joints = [
            JointEntry(str(each["file"]), str(each["fingerprint"]), dict(each["motion"]), dict(each["results"]))
            for each in index["joints"]
        ]
        if version != FORMAT or not joints:
            raise ValueError("it has no format or no joint")
        return float(index["threshold"]), joints
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise CondyleError(f"{path.name} is damaged ({str(error)[:200]})") from error


def pack(folder: Path, output: Path) -> list[str]:
    """Add the checksums and write the zip, whose folder is named after it. Gives the names of the files."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    _check_limits(len(names), sum((folder / name).stat().st_size for name in names))
    write_bytes(folder / CHECKSUMS, "".join(f"{_checksum(folder / name)}  {name}\n" for name in names).encode())
    with replacing(output) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name in (CHECKSUMS, *names):
            # Without dates, the same study gives the same bytes.
            member = zipfile.ZipInfo(f"{safe_name(output.stem, 'study')}/{name}")
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
            member.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)
    return names


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The archive's folder: `path` itself, or a temporary copy of what its zip holds."""
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="condyle-") as folder:
        with opened(path, MAX_ARCHIVE_BYTES, "an archive") as stream, naming(path):
            try:
                with zipfile.ZipFile(stream) as archive:
                    _extract(archive, path.stat().st_size, Path(folder))
            except _DAMAGE as error:
                raise CondyleError(f"it is no zip file, or is damaged ({str(error)[:200]})") from error
        yield Path(folder)


def checked_files(folder: Path) -> tuple[list[str], list[str]]:
    """The names that the checksums list, and a sentence for each file that is missing or changed."""
    if not _is_plain(folder, CHECKSUMS):
        raise CondyleError(f"this is not the archive of a study: it has no {CHECKSUMS}")
    listed = _listed(read_bytes(folder / CHECKSUMS, MAX_INDEX_BYTES, "a list of checksums"))
    present = [name for name in listed if _is_plain(folder, name)]
    _check_limits(len(listed), sum((folder / name).stat().st_size for name in present))
    faults = [f"{name} is missing, or is a link" for name in sorted(listed.keys() - present)]
    return [*listed], faults + [f"{name} has changed" for name in present if _checksum(folder / name) != listed[name]]


def _listed(content: bytes) -> dict[str, str]:
    listed = {}
    for number, line in enumerate(content.decode("ascii", "replace").splitlines(), 1):
        if not (found := _LINE.fullmatch(line)) or not _NAME.fullmatch(found[2]) or found[2] in listed:
            raise CondyleError(f"line {number} of {CHECKSUMS} is not the checksum of a new file inside the archive")
        listed[found[2]] = found[1]
    if INDEX not in listed:
        raise CondyleError(f"{CHECKSUMS} does not list {INDEX}")
    return listed


def _extract(archive: zipfile.ZipFile, packed: int, folder: Path) -> None:
    """Every member is checked before any is written."""
    _check_limits(len(archive.infolist()), unpacked_size(archive, packed))
    top = next((name.removesuffix(CHECKSUMS) for name in archive.namelist() if name.endswith(CHECKSUMS)), None)
    if top is None or not re.fullmatch(r"(\w[\w .-]*/)?", top):
        raise CondyleError(f"it is not the archive of a study: it has no {CHECKSUMS} in its top folder")
    check_size(CHECKSUMS, archive.getinfo(top + CHECKSUMS).file_size, MAX_INDEX_BYTES, "a list of checksums")
    allowed = {top + name: name for name in (CHECKSUMS, *_listed(archive.read(top + CHECKSUMS)))}
    members = [each for each in archive.infolist() if not each.filename.endswith("/")]
    names = []
    for member in members:
        if stat.S_ISLNK(member.external_attr >> 16) or member.filename not in allowed:
            raise CondyleError(f"it holds {member.filename[:200]!r}, which is a link, a repeat or not in {CHECKSUMS}")
        names.append(allowed.pop(member.filename))
    for member, name in zip(members, names, strict=True):
        (folder / name).parent.mkdir(exist_ok=True)
        with archive.open(member) as source, (folder / name).open("xb") as target:
            shutil.copyfileobj(source, target)


def _is_plain(folder: Path, name: str) -> bool:
    """Whether it is an ordinary file that no link leads to."""
    path = folder / name
    return not path.is_symlink() and not ("/" in name and path.parent.is_symlink()) and path.is_file()


def _check_limits(files: int, size: int) -> None:
    if files > MAX_ARCHIVE_FILES:
        raise CondyleError(f"the archive has {files:,} files, over the limit of {MAX_ARCHIVE_FILES:,}")
    check_size("unpacked, the archive", size, MAX_ARCHIVE_BYTES, "an archive")


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
