"""Names of files, made from the names that users give their joints."""

import re

_DEVICE = re.compile(r"(con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?=\.|$)", re.IGNORECASE)


def not_reserved(name: str) -> str:
    """Windows keeps `aux` and the like for devices, whatever suffix follows."""
    return f"{match[0]}_{name[match.end() :]}" if (match := _DEVICE.match(name)) else name


def file_stem(name: str) -> str:
    """Return a stem that is safe on every system."""
    return not_reserved(re.sub(r"[^\w.+-]+", "_", name).strip(".")[:60] or "joint")
