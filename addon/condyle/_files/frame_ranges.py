"""Reading lists of frames as users type them, such as `1, 20-24`."""

import re

import numpy as np

from .._arrays import Flags, Floats, Ints
from .._errors import CondyleError

_RANGE = re.compile(r"(-?\d{1,9})(?:\s*[-–]\s*(-?\d{1,9}))?")


def among(frames: Floats | Ints, text: str, label: str) -> Flags:
    """Tell which of the frames the text names. `label` says whose they are, for the message."""
    flags = np.zeros(len(frames), dtype=bool)
    for part in filter(None, (each.strip() for each in re.split("[,;]", text))):
        if part.lower() == "none":
            continue
        match = _RANGE.fullmatch(part)
        if match is None or int(match[2] or match[1]) < int(match[1]):
            raise CondyleError(f"{label}: {part!r} is not a frame or a rising range; write them as 1, 20-24")
        flags |= (frames >= int(match[1])) & (frames <= int(match[2] or match[1]))
    return flags
