"""How kernels are compiled, and where the machine code is kept."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, event
from numba.extending import register_jitable
from platformdirs import user_cache_path

from ..._errors import CondyleError
from ..._joints.score import raw_of
from ..._locks import locked
from ..bounds import beats, extremes, raw_bound
from ..ray_table import place_in_layer
from ..tissue import wrapping
from ..tissue.limits import too_wide

Function = TypeVar("Function", bound=Callable[..., Any])
_SOURCES = ("_engines/*.py", "_engines/compiled/*.py", "_engines/tissue/*.py", "_geometry/solid.py", "_joints/score.py")

# Without Numba's runtime, passing an array costs no reference counting. There is no `fastmath`, so the same
# expression gives the same bits wherever it is inlined or vectorised.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


# What both engines use stays plain Python, and is compiled where a kernel calls it.
for _shared in (raw_of, extremes, raw_bound, beats, place_in_layer, too_wide, *wrapping.INLINED):
    register_jitable(forceinline=True, _nrt=False, error_model="numpy")(_shared)
for _called in wrapping.CALLED:
    register_jitable(_nrt=False, error_model="numpy")(_called)


def kernel(function: Function) -> Function:
    """A function that only other kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A kernel small and hot enough to be copied into its callers."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def entry(function: Function) -> Function:
    """A kernel that Python calls. It is kept on disk together with all that it calls."""
    setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())
    try:
        compiled = numba.njit(nogil=True, **_OPTIONS)(function)
        compiled._cache = _Cache(function)
        return compiled
    finally:
        numba.config.CACHE_DIR = setting


class _Cache(caching.FunctionCache):
    """Numba's own stops at a file that a crash or a full disk has cut short."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # pickle raises whatever it trips over
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *code: Any) -> None:
        with suppress(OSError):
            super().save_overload(*code)


@contextmanager
def compiling() -> Iterator[None]:
    """Around a process's first calls: one process compiles and says so, while the others wait for its cache."""
    with locked(_cache_folder() / "lock", wait=True), event.install_listener("numba:compile", _Announcement()):
        yield


class _Announcement(event.Listener):
    made = False

    def on_start(self, _: object) -> None:
        if not self.made:
            self.made = True
            print(
                "Compiling Condyle's kernels for this machine. It happens once, and takes under a minute.",
                file=sys.stderr,
            )

    def on_end(self, _: object) -> None:
        pass


@cache
def _cache_folder() -> Path:
    """Named by every source that goes into the kernels, since Numba notices changes only in an entry's own file.

    The module's name counts too: cached code imports it, and Blender renames the package.
    """
    package = Path(__file__).parents[2]
    digest = hashlib.sha256(f"{__name__} {numba.__version__} {sys.version}".encode())
    for path in sorted(path for pattern in _SOURCES for path in package.glob(pattern)):
        digest.update(path.read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("condyle", appauthor=False))
    folder = root / f"kernels-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # A cluster's nodes may have no home folder to write to.
        folder = _private_folder() / folder.name
        folder.mkdir(exist_ok=True)
    return folder


def _private_folder() -> Path:
    """This user's among the temporary files. What is found in it is run, so nobody else may write there."""
    user = os.getuid() if sys.platform != "win32" else 0
    folder = Path(tempfile.gettempdir(), f"condyle-cache-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if sys.platform != "win32" and (status.st_uid != user or status.st_mode & 0o022):
        raise CondyleError(f"others may write to {folder}; set NUMBA_CACHE_DIR to a folder of your own")
    return folder
