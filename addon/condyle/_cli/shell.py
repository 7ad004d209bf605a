"""Making up for a Windows shell, which expands no patterns and reads piped output in a code page."""

import codecs
import glob
import io
import os
import sys
from collections.abc import Sequence

# These take several files.
_MANY_FILES = ("archive", "batch", "calibrate", "compare", "rig")
_SPELT = {"α": "alpha", "λ": "lambda", "σ": "sigma", "−": "-", "≥": ">=", "≤": "<=", "×": "x", "°": " deg"}
_SPELT |= {"²": "^2", "³": "^3", "–": "-", "·": "*"}


def expanded(argv: Sequence[str]) -> list[str]:
    """Each pattern gives way to its files, in order. One that is itself a file, or that matches none, stays."""
    if not argv or argv[0] not in _MANY_FILES:
        return list(argv)
    words = []
    for before, word in zip(["", *argv], argv, strict=False):
        named = before in ("-o", "--output", "--name", "--joint", "--specimen") or word.startswith("-")
        pattern = not named and ("*" in word or "?" in word) and not os.path.lexists(word)
        # Brackets are part of many a folder's name.
        words += (pattern and sorted(glob.glob(word.replace("[", "[[]"), recursive=True))) or [word]  # noqa: PTH207
    return words


def print_any_character() -> None:
    """What the output's encoding lacks is spelt out, or else escaped."""
    codecs.register_error("condyle", _spelt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="condyle")


def _spelt(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = "".join(_SPELT.get(each, each) for each in error.object[error.start : error.end])
    return text.encode("ascii", "backslashreplace").decode(), error.end
