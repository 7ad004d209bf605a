"""The result file: a zip of a JSON header and NumPy arrays, with no pickle. docs/formats.md describes it."""

import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .._errors import CondyleError
from .._explore.analysis.removal import check_removed_by
from .._explore.analysis.uncertainty import check_uncertainty
from .._explore.result import ROWS, Result
from .._joints.prism import Prism
from .._joints.rays import check_ray_count
from .._joints.tissue import Limit
from .._limits import MAX_RESULT_BYTES
from .atomic import replacing
from .inputs import check_size, unpacked_size
from .names import file_stem

# Format 2 is for what an older release would misread: `rays`, `limits`, a knee's turning prism and guided refinement.
FORMAT = 2
SUFFIX = ".condyle"
_HEADER = "condyle.json"
_EXTRAS = "extras/"
_HEADER_TYPES: dict[str, Any] = {
    **dict.fromkeys(("name", "kind", "side", "unit", "fingerprint", "rays_from", "viability", "formula"), str),
    **dict.fromkeys(("engine", "method", "condyle_version"), str),
    **dict.fromkeys(("provisional", "complete"), bool),
    **dict.fromkeys(("settings", "notes"), dict),
    "method_version": int,
    "max_raw": float | int | None,
}
_COLUMNS = {"configurations": (6,), "subscores": (5,)}
_LARGEST_HEADER = 1 << 24
# Most of the gain is in runs of NaN, which the quickest level finds.
_COMPRESSION_LEVEL = 1
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, OSError),
    # NumPy reads the header of an array as a literal of Python.
    *(tokenize.TokenError, SyntaxError, OverflowError),
)


def save_result(result: Result, path: Path) -> None:
    """Write a result to exactly `path`. The same result always gives the same bytes."""
    arrays = {name: getattr(result, name) for name in ROWS}
    arrays |= {_EXTRAS + name: values for name, values in result.extras.items()}
    with (
        replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as archive,
    ):
        with archive.open(_HEADER, "w") as member:
            member.write(json.dumps(header_of(result), indent=1, sort_keys=True, allow_nan=False).encode())
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(values), version=(1, 0), allow_pickle=False)


def load_result(path: str | os.PathLike[str]) -> Result:
    """Read the result of a sweep or a search."""
    path = Path(path)
    try:
        stream = path.open("rb")
    except OSError as error:
        if checkpoint_path(path).is_file():
            raise CondyleError(f"the sweep or search to {path} has not finished; run it again to resume") from error
        raise CondyleError(f"cannot read the result {path}: {error.strerror}") from error
    with stream:
        try:
            if stream.read(2) != b"PK":
                raise CondyleError("it is not a Condyle result")
            with zipfile.ZipFile(stream) as archive:
                size = unpacked_size(archive, os.fstat(stream.fileno()).st_size)
                check_size("unpacked, it", size, MAX_RESULT_BYTES, "a result")
                return _read(archive)
        except CondyleError as error:
            raise CondyleError(f"cannot read {path}: {error}") from error
        except _DAMAGE as error:
            raise CondyleError(f"cannot read {path}: it is damaged or cut off ({error})") from error


def result_name(joint_name: str) -> str:
    """Return a file name for this joint's result that is safe on every system."""
    return file_stem(joint_name) + SUFFIX


def checkpoint_path(path: Path) -> Path:
    """Return the file in which a sweep's finished rows wait until its result is written."""
    return path.with_name(f"{path.name}.partial")


def header_of(result: Result) -> dict[str, Any]:
    added = {"rays": result.rays, "limits": [asdict(limit) for limit in result.limits]}
    version: dict[str, Any] = {key: value for key, value in added.items() if value}
    version["format"] = 2 if version or result.kind == "knee" or result.settings.get("refine_guided") else 1
    return version | {"prism": asdict(result.prism)} | {key: getattr(result, key) for key in _HEADER_TYPES}


def described_by(header: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a `Result` that are not arrays. Keys that a later Condyle added are passed over."""
    version = header["format"]
    if type(version) is int and version > FORMAT:
        raise CondyleError(f"format {version} is newer than this Condyle reads (format {FORMAT}); update Condyle")
    if version not in range(1, FORMAT + 1):
        raise ValueError(f"there is no format {version!r}")
    for key, kind in _HEADER_TYPES.items():
        if not isinstance(header[key], kind):
            raise ValueError(f"`{key}` is {header[key]!r}")
    if header["max_raw"] is not None and not 0 < header["max_raw"] < math.inf:
        raise ValueError(f"`max_raw` is {header['max_raw']}")
    prism = Prism(*(header["prism"][key] for key in ("x", "y", "z", "steps")))
    if (rays := header.get("rays")) is not None:
        check_ray_count(rays)
    limits = tuple(Limit(each["name"], each["kind"], each["length"]) for each in header.get("limits", ()))
    return {key: header[key] for key in _HEADER_TYPES} | {"prism": prism, "rays": rays, "limits": limits}


def _read(archive: zipfile.ZipFile) -> Result:
    if _HEADER not in archive.namelist() or archive.getinfo(_HEADER).file_size > _LARGEST_HEADER:
        raise CondyleError("it is not a Condyle result")
    described = described_by(json.loads(archive.read(_HEADER)))
    rows: dict[str, Any] = {name: _array(archive, f"{name}.npy") for name in ROWS}
    for name, values in rows.items():
        kind = "b" if name == "viable" else "f"
        if values.shape != (len(rows["raw"]), *_COLUMNS.get(name, ())) or values.dtype.kind != kind:
            raise ValueError(f"`{name}` has the wrong shape or type")
    if not (np.isfinite(rows["configurations"][:, :3]).all() and np.isfinite(rows["raw"][rows["viable"]]).all()):
        raise ValueError("a rotation, or the score of a viable pose, is not a number")
    names = [name for name in archive.namelist() if name.startswith(_EXTRAS) and name.endswith(".npy")]
    extras = {name.removeprefix(_EXTRAS).removesuffix(".npy"): _array(archive, name) for name in names}
    result = Result(**described, **rows, extras=extras)
    result.grid  # noqa: B018 (impossible settings are reported now, with the file's name)
    check_uncertainty(result)
    check_removed_by(result)
    return result


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        # The shape is checked against the member's size before any memory is set aside for it.
        read_header = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)
        if dtype.hasobject or member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} does not hold the plain numbers that it declares")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
