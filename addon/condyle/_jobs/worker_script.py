"""The script that a worker process starts in. Its last arguments are the package's name and two pipe handles.

It runs by its path, before the package has a name, so it cannot use relative imports.
"""

import gc
import importlib
import importlib.util
import os
import sys
import threading
from contextlib import suppress
from multiprocessing import connection
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn


def _load_package(name: str) -> None:
    """Import the package that this file is in under `name`, such as bl_ext.user_default.condyle."""
    if name.startswith("bl_ext."):
        # The bpy wheel makes that package as it starts, and fails if one is there already.
        importlib.import_module("bpy")
    parent = name
    while parent := parent.rpartition(".")[0]:
        sys.modules.setdefault(parent, ModuleType(parent))
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parent.parent / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


def _open(handle: str, *, writable: bool) -> Any:
    kind = getattr(connection, "PipeConnection", connection.Connection)
    return kind(int(handle), writable=writable)


def _exit(code: int) -> NoReturn:
    """Leave without tidying up, which can hang in the bpy wheel and is impossible from a second thread."""
    with suppress(KeyError, AttributeError, OSError):
        Path(sys.modules["bpy"].app.tempdir).rmdir()
    os._exit(code)


def _exit_with_parent(lifeline: Any) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    _exit(0)


def main() -> None:
    package, pipe, lifeline = sys.argv[-3:]
    threading.Thread(target=_exit_with_parent, args=[_open(lifeline, writable=False)], daemon=True).start()
    # Loading SciPy and Numba would set off hundreds of collections that find nothing.
    gc.set_threshold(100_000)
    _load_package(package)
    launch = importlib.import_module(f"{package}._jobs.launch")
    _exit(launch.serve(_open(pipe, writable=True), 0))


if __name__ == "__main__":
    main()
