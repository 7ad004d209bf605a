"""Starts worker processes from plain Python, the bpy wheel or the Blender application.

`multiprocessing` cannot do it: the application is no Python interpreter, and Blender gives the package a name
that a fresh interpreter cannot import, yet which Numba's cache and pickled objects both carry.
"""

import os
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from queue import Empty
from typing import IO, Any, NamedTuple, Self

from .._errors import CondyleError
from .parcels import packed, unpacked

_PACKAGE = __name__.rsplit(".", 2)[0]
_SCRIPT = Path(__file__).with_name("worker_script.py")
_GRACE_SECONDS = 2.0
# Windows waits for at most 63 handles, so more are waited for in turns.
_WAITED_AT_ONCE, _TURN_SECONDS = 60, 0.005
# One process a core is the parallelism; a pool of BLAS threads in each would only fight over the cores.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


class Closed(Exception):
    """The other end of a channel has finished, and everything that it sent has been received."""


class _Failure(NamedTuple):
    message: str
    details: str


class Channel:
    """One end of a private pipe between a worker and its parent. It carries anything picklable."""

    def __init__(self, connection: Connection, on_end: Callable[[], None] = lambda: None) -> None:
        self.connection = connection
        self._on_end = on_end
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        """Blocks while the pipe is full. If the other end is gone, the next `receive` says why."""
        with self._sending, suppress(OSError):
            self.connection.send(message)

    def receive(self, timeout: float | None = None) -> Any:
        """The next message. Raises `queue.Empty` after `timeout`, `Closed` at the end, CondyleError on failure."""
        try:
            if not self.connection.poll(timeout):
                raise Empty
            message = self.connection.recv()
        except (EOFError, OSError):
            self._on_end()
            raise Closed from None
        if isinstance(message, _Failure):
            error = CondyleError(message.message)
            error.add_note(message.details)
            raise error
        return message


class Worker:
    """A running process. It ends when its function returns, on `stop`, and when its parent dies."""

    def __init__(self, request: IO[bytes]) -> None:
        near, far = Pipe()
        # Nothing is ever sent down the lifeline: the worker waits for it to close.
        watched, self._lifeline = Pipe(duplex=False)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._stopped = self._abandoned = False
        self.channel = Channel(near, self._check_exit)
        with far, watched:
            handles = [far.fileno(), watched.fileno()]
            command, environment = _interpreter()
            try:
                self._process = subprocess.Popen(
                    [*command, _PACKAGE, *map(str, handles)],
                    env=environment,
                    stdin=request,
                    stdout=self._log,
                    stderr=self._log,
                    **_inheriting(handles),
                )
            except OSError as error:
                raise CondyleError(f"cannot start a worker with {command[0]}: {error.strerror}") from error
        self.pid = self._process.pid

    def poll(self) -> int | None:
        """The exit code, or None while it runs."""
        return self._process.poll()

    def abandon(self) -> None:
        """Kill a process that has been suspended. Any thread may call this; the channel then tells of it."""
        self._abandoned = True
        self._process.kill()

    def stop(self) -> None:
        """End the process at once if it still runs, and free what it held. Calling it again does nothing."""
        self._stopped = True
        self._lifeline.close()
        self._reap()
        self.channel.connection.close()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _reap(self) -> int:
        try:
            return self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def _check_exit(self) -> None:
        if self._stopped or (code := self._reap()) == 0:
            return
        if self._abandoned:
            raise CondyleError("a worker process was suspended, and did not go on") from None
        cause = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
        error = CondyleError(f"a worker process {cause}" + ("; memory may have run out" if code == -9 else ""))
        self._log.seek(0)
        error.add_note(self._log.read().decode(errors="replace")[-4000:])
        raise error from None


def in_blender() -> bool:
    """Whether this is the Blender application, which is no Python interpreter and always has BVHTree."""
    return bool(getattr(getattr(sys.modules.get("bpy"), "app", None), "binary_path", ""))


def start_worker(function: Callable[..., object], *arguments: object) -> Worker:
    """Call `function(channel, *arguments)` in a new process, without waiting for it to start.

    The function must be at the top level of its module, and the arguments picklable.
    """
    with request_for(function, *arguments) as request:
        return Worker(request)


def request_for(function: Callable[..., object], *arguments: object) -> IO[bytes]:
    """What a `Worker` is started with. Workers that are given the same one share its arrays."""
    # A file rather than the pipe, which would hold the caller up until the worker had started.
    return packed((function, arguments))


def ready(workers: Iterable[Worker]) -> list[Worker]:
    """Wait for the workers whose `channel.receive` would return or raise at once."""
    by_connection: dict[Any, Worker] = {worker.channel.connection: worker for worker in workers}
    connections = list(by_connection)
    groups = [connections[start : start + _WAITED_AT_ONCE] for start in range(0, len(connections), _WAITED_AT_ONCE)]
    while groups:
        pause = None if len(groups) == 1 else _TURN_SECONDS
        if found := [by_connection[each] for group in groups for each in wait(group, pause)]:
            return found
    return []


def serve(connection: Connection, request: int) -> int:
    """The worker's side of `start_worker`, given its request's file descriptor. Returns the exit code."""
    channel = Channel(connection)
    try:
        function, arguments = unpacked(request)
        function(channel, *arguments)
    except Closed:
        pass
    except Exception as error:
        channel.send(_Failure(_describe(error), traceback.format_exc()))
        return 1
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, CondyleError):
        return str(error)
    if isinstance(error, MemoryError):
        return "this machine ran out of memory"
    return f"a worker process failed with {type(error).__name__}: {error}"


def _interpreter() -> tuple[list[str], dict[str, str]]:
    """The command that runs the worker's script, and its environment."""
    environment = ONE_THREAD | dict(os.environ)
    if in_blender():
        # Blender finds the bundled wheels by itself. With --addons it would delete those of other extensions.
        flags = ["--background", "--factory-startup", "-noaudio", "--python-exit-code", "1"]
        if "--python-use-system-env" in sys.argv:
            flags.append("--python-use-system-env")
        return [sys.modules["bpy"].app.binary_path, *flags, "--python", str(_SCRIPT), "--"], environment
    # The wheel's scripts/modules holds a second package named bpy, which would hide the real one.
    paths = [Path(path).absolute() for path in sys.path if Path(path).parts[-2:] != ("scripts", "modules")]
    environment["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    return [sys.executable, "-P", str(_SCRIPT)], environment


def _inheriting(handles: list[int]) -> dict[str, Any]:
    """Popen's options to pass these handles on, and to keep Ctrl-C for the parent alone."""
    if sys.platform == "win32":
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW,
        }
    return {"pass_fds": handles, "start_new_session": True}
