"""The one error and the one warning that users see, and how a terminal is told of them."""

import io
import platform
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager


class CondyleError(Exception):
    """Input that Condyle cannot use. The message names the cause."""


class CondyleWarning(UserWarning):
    """Input that Condyle used, but that deserves a second look."""


def warn(message: str, stacklevel: int = 2) -> None:
    warnings.warn(message, CondyleWarning, stacklevel=stacklevel + 1)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Keep the warnings of the block from being shown. When it ends, the list holds each of Condyle's once."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CondyleWarning)
        yield messages
    messages += dict.fromkeys(str(each.message) for each in caught if each.category is CondyleWarning)


def wheel_advice() -> str:
    """How to get Blender's `bpy` module into this Python. The wheels are those that pyproject.toml lists."""
    python, system = "{}.{}".format(*sys.version_info), (sys.platform, platform.machine())
    if system == ("linux", "aarch64") or (system == ("darwin", "x86_64") and python != "3.11"):
        return "use another machine, as Condyle's `blender` extra has no wheel for this processor and Python"
    if python not in ("3.11", "3.13"):
        return f"use Python 3.11 or 3.13, as Condyle's `blender` extra has no wheel for {python}"
    return "install Condyle's `blender` extra"


def check_choice(name: str, value: object, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise CondyleError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source`, such as a file's path, before the message of any CondyleError in the block."""
    try:
        yield
    except CondyleError as error:
        raise CondyleError(f"{source}: {error}") from error


class Relay(io.TextIOBase):
    """Stands in for a worker's standard error, and hands each message to `notify`, such as that it is compiling."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify

    def write(self, text: str) -> int:
        if text.strip():
            self._notify(text.strip())
        return len(text)


def say(message: str) -> None:
    print(message if isinstance(sys.stderr, Relay) else f"condyle: {message}", file=sys.stderr)
