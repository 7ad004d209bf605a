"""Reading and writing lists of frames as users type them, such as `1, 20-24`."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._errors import CondyleError

_RANGE = re.compile(r"(-?\d{1,9})(?:\s*[-–]\s*(-?\d{1,9}))?")
# Single precision may put a key this many frames beside a whole one.
_ROUNDING = 0.01


def spans_of(text: str, label: str) -> list[tuple[int, int]]:
    """Give the first and the last frame of each part of the text. `label` says whose they are, for the message."""
    spans = []
    for part in filter(None, (each.strip() for each in re.split("[,;]", text))):
        if part.lower() == "none":
            continue
        match = _RANGE.fullmatch(part)
        if match is None or int(match[2] or match[1]) < int(match[1]):
            raise CondyleError(f"{label}: {part!r} is not a frame or a rising range; write them as 1, 20-24")
        spans.append((int(match[1]), int(match[2] or match[1])))
    return spans


def among(frames: Floats | Ints, text: str, label: str) -> Flags:
    """Tell which of the frames the text names."""
    flags = np.zeros(len(frames), dtype=bool)
    for first, last in spans_of(text, label):
        flags |= (frames >= first) & (frames <= last)
    return flags


def ranges_of(frames: Floats | Ints) -> str:
    """Write rising whole frames as a user would."""
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return _written((int(run[0]), int(run[-1])) for run in runs if len(run))


def retimed(text: str, move: Callable[[float], float]) -> str:
    """Move each range to the whole frames that lie within its new times, or else to the nearest one."""
    spans = []
    for first, last in spans_of(text, "the frames"):
        start, end = move(first), move(last)
        inside = math.ceil(start - _ROUNDING), math.floor(end + _ROUNDING)
        spans.append(inside if inside[0] <= inside[1] else (round((start + end) / 2),) * 2)
    return _written(spans) or text


def _written(spans: Iterable[tuple[int, ...]]) -> str:
    return ", ".join("-".join(map(str, dict.fromkeys(span))) for span in spans)
