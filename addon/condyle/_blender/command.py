"""Where the commands meet Blender: `blender -c condyle`, and .blend files as inputs."""

import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from .._errors import CondyleError, say, warn, wheel_advice

# .blend1 and so on are Blender's backups.
_BLEND = re.compile(r"\.blend\d*$", re.IGNORECASE)
_handles: list[Any] = []


def register(main: Callable[[list[str]], int]) -> None:
    """Make `main` the command `blender -c condyle`."""
    import bpy

    _handles.append(bpy.utils.register_cli_command("condyle", partial(_run, main)))


def unregister() -> None:
    import bpy

    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())


def _run(main: Callable[[list[str]], int], argv: list[str]) -> int:
    import bpy

    # Blender goes on to the command even when it could not read the file named before it.
    named = _file_named(sys.argv[: len(sys.argv) - len(argv)])
    if named and not bpy.data.filepath:
        say(f"Blender could not open {named}")
        return 1
    # Blender's own handler would swallow the first Ctrl-C and kill the process at the second.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    code = main(argv)
    sys.stdout.flush()
    return code


def _file_named(arguments: list[str]) -> str | None:
    """The file that Blender's own arguments ask it to open."""
    for before, word in pairwise(arguments):
        if is_blend(Path(word)) or (before in ("-b", "--background") and not word.startswith("-")):
            return word
    return None


def is_blend(path: Path) -> bool:
    return bool(_BLEND.search(path.name))


@contextmanager
def opened_blend(path: Path) -> Iterator[None]:
    """Have Blender hold the file, with the add-on registered, for the length of the block. Its scripts never run."""
    if not path.is_file():
        raise CondyleError(f"cannot read {path}: no such file")
    if not has_blender():
        raise CondyleError(
            f"reading {path} needs Blender: run `blender -c condyle ...`, export a joint file from Blender, "
            f"or {wheel_advice()}"
        )
    import bpy

    with registered():
        try:
            with silenced_blender():
                bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
        except RuntimeError as error:
            raise CondyleError(f"cannot read {path}: {str(error).removeprefix('Error: ').strip()}") from error
        if bpy.app.autoexec_fail:
            message = f"{path} holds Python, which was not run ({bpy.app.autoexec_fail_message})"
            warn(message)
        yield


def has_blender() -> bool:
    try:
        with silenced_blender():
            import_module("bpy")
    except ImportError:
        return False
    return True


@contextmanager
def registered() -> Iterator[None]:
    """The add-on is registered for the length of the block, and afterwards only if it was before."""
    addon = import_module(__name__.rsplit(".", 2)[0])
    registered_here = not _handles
    if registered_here:
        addon.register()
    try:
        yield
    finally:
        # The bpy wheel hangs at exit if a handler is left behind.
        if registered_here:
            addon.unregister()


@contextmanager
def silenced_blender() -> Iterator[None]:
    """Drop what Blender itself prints on standard output, which belongs to the command's table or JSON."""
    _flush()
    kept = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        _flush()
        os.dup2(kept, 1)
        os.close(kept)


def _flush() -> None:
    """Empty Python's buffer and the C library's, where Blender's lines would otherwise wait until exit."""
    import ctypes

    sys.stdout.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
