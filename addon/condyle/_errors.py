"""The one error and the one warning that users see, and how a terminal is told of them."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class CondyleError(Exception):
    """Input that Condyle cannot use. The message names the cause."""


class CondyleWarning(UserWarning):
    """Input that Condyle used, but that deserves a second look."""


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
