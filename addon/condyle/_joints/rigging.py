"""The record of how a joint's rig was made. No score depends on it."""

import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from .._errors import CondyleError
from .._geometry.mesh import Mesh


@dataclass(frozen=True, kw_only=True)
class Rigging:
    """How a rig was made, and from which specimen. Whatever is empty or None is not known.

    method: how the patches were found, such as "mated" or "marked".
    condyle_version: the version that made the rig.
    specimen: the user's own words, such as a museum's number.
    sources: the names of the scans' files, the proximal bone's first.
    smoothing: the passes of smoothing that the scans were given.
    dorsal, distal: the directions that the user gave, each in the coordinates of its scan.
    oriented: whether the user said which way round the bones lie.
    residuals: each fit's root mean square as a share of the joint's radius, by names such as "proximal cylinder".
    scanned: fe, abad, lar, tx, ty, tz of the pose in which the scans lay articulated.
    patches_digest: `patches_digest` of the patches that the frames were fitted to.
    fit_cautions: what the fit itself was unsure of. The review repeats each as a caution.
    """

    method: str = ""
    condyle_version: str = ""
    specimen: str = ""
    sources: tuple[str, ...] = ()
    smoothing: int | None = None
    dorsal: tuple[tuple[float, ...], ...] = ()
    distal: tuple[tuple[float, ...], ...] = ()
    oriented: bool | None = None
    residuals: Mapping[str, float] = field(default_factory=dict, hash=False)
    scanned: tuple[float, ...] | None = None
    patches_digest: str = ""
    fit_cautions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key, (wanted, fits) in _KINDS.items():
            value = _plain(getattr(self, key))
            if not fits(value):
                raise CondyleError(f"`{key}` in [rigging] must be {wanted}, not {value!r}")
            object.__setattr__(self, key, _tuples(value))

    def table(self) -> dict[str, Any]:
        """What is known, in the types that JSON and TOML share. `Rigging(**table)` gives the record back."""
        values = {key: _plain(getattr(self, key)) for key in KEYS}
        return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def patches_digest(proximal: Mapping[str, Mesh], distal: Mapping[str, Mesh]) -> str:
    """A name for two bones' patches, in mesh coordinates, that changes when a face or a patch's name does."""
    parts = (name.encode() + patches[name].digest for patches in (proximal, distal) for name in sorted(patches))
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _is_text(value: Any) -> bool:
    return type(value) is str


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < math.inf


def _list_of(fits: Callable[[Any], bool], length: int | None = None) -> Callable[[Any], bool]:
    return lambda value: type(value) is list and length in (None, len(value)) and all(map(fits, value))


KEYS = tuple(entry.name for entry in fields(Rigging))
_KINDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(("method", "condyle_version", "specimen", "patches_digest"), ("text in quotes", _is_text)),
    **dict.fromkeys(("sources", "fit_cautions"), ("a list of texts in quotes", _list_of(_is_text))),
    **dict.fromkeys(("dorsal", "distal"), ("rows of 3 numbers", _list_of(_list_of(_is_number, 3)))),
    "smoothing": ("a whole number", lambda value: value is None or type(value) is int),
    "oriented": ("true or false", lambda value: value is None or type(value) is bool),
    "residuals": ("a table of numbers", lambda value: type(value) is dict and all(map(_is_number, value.values()))),
    "scanned": ("6 numbers", lambda value: value is None or _list_of(_is_number, 6)(value)),
}
