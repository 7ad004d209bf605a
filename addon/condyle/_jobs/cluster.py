"""Runs a pool's tasks on a Dask cluster.

Each Dask thread hands its tasks to a process of its own that keeps the engine. So any mix of Dask processes and
threads uses all its cores, a long compile never starves a worker's heartbeat, and bpy gets the main thread it needs.
"""

import logging
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from .._errors import CondyleError
from .._joints.joint import Joint
from .._joints.score import METHOD_VERSION
from .._version import VERSION
from .pool import AnyTask, Notify, ProcessPool, Task, usable_cores

DEFAULT_WAIT = 600.0
_CONNECT_SECONDS = 10
_POLL_SECONDS = 1.0
# One running and one waiting, which hides the round trip to the scheduler.
_TASKS_A_THREAD = 2


class ClusterPool:
    """A pool on the Dask scheduler at `address`. `wait` is how many seconds the cluster may be without workers."""

    def __init__(self, address: str, wait: float | None, notify: Notify) -> None:
        self._wait = DEFAULT_WAIT if wait is None else wait
        if not self._wait >= 0:
            raise CondyleError(f"the time to wait for workers must be 0 seconds or more, not {wait}")
        if not address.strip():
            # Given no address, Dask would start a cluster of its own.
            raise CondyleError("the scheduler's address is empty; give one such as tcp://127.0.0.1:8786")
        self._address, self._notify = address, notify
        self._client: Any = None
        self._setup: tuple[Joint, str] | None = None
        self._token, self._pickled_setup = "", None
        self._counted, self._empty_since = 0.0, 0.0
        self.size = 1

    def run(self, joint: Joint, engine: str, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        self._connect()
        running: dict[Any, AnyTask] = {}
        try:
            self._send(joint, engine)
            yield from self._run(iter(tasks), running)
        except CondyleError:
            raise
        except Exception as error:
            raise CondyleError(self._explain(error)) from error
        finally:
            for future in running:
                future.release()

    def close(self) -> None:
        if self._client is not None:
            self._release()
            self._client.close(timeout=_CONNECT_SECONDS)
            self._client = None

    def _run(self, tasks: Iterator[AnyTask], running: dict[Any, AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        # Nested, so that Dask sends its code and not its name. A worker that cannot import a task's function
        # shuts down, whereas a task that fails to import gives its error back.
        def enter(module: str, *arguments: Any) -> Any:
            return import_module(module)._perform(*arguments)

        finished: SimpleQueue[Any] = SimpleQueue()
        while True:
            self._count_workers()
            for task in islice(tasks, max(_TASKS_A_THREAD * self.size - len(running), 0)):
                arguments = (VERSION, METHOD_VERSION), self._token, self._pickled_setup, pickle.dumps(task)
                future = self._client.submit(enter, __name__, *arguments, key=f"condyle-{uuid.uuid4().hex}")
                running[future] = task
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                future = finished.get(timeout=_POLL_SECONDS)
                # A value that was lost with its worker is being made again, perhaps with no worker left.
                value = future.result(timeout=_CONNECT_SECONDS)
            except Empty:
                continue
            except TimeoutError:
                finished.put(future)
                continue
            yield running.pop(future), value

    def _connect(self) -> None:
        if self._client is not None:
            return
        try:
            from distributed import Client
        except ImportError as error:
            raise CondyleError("a scheduler needs Dask: install Condyle with its `cluster` extra") from error
        # Dask would log a traceback for each failure that is reported here in one line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CondyleError(f"cannot reach a Dask scheduler at {self._address}: {error}") from error

    def _send(self, joint: Joint, engine: str) -> None:
        if self._setup == (joint, engine):
            return
        self._release()
        self._setup, self._token = (joint, engine), uuid.uuid4().hex
        # As a task, which the scheduler can make again. Scattered data is lost with the workers that hold it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._pickled_setup = self._client.submit(bytes, pickle.dumps(self._setup), key=f"joint-{self._token}")

    def _release(self) -> None:
        if self._setup and self._client.status == "running":
            # Whatever is left is ended when another joint needs its core, or with its worker.
            with suppress(Exception):
                self._client.run(_forget, self._token, on_error="ignore", callback_timeout=_CONNECT_SECONDS)
        self._setup = self._pickled_setup = None

    def _count_workers(self) -> None:
        now = time.monotonic()
        if now - self._counted < _POLL_SECONDS:
            return
        if self._client.status != "running":
            raise ConnectionError
        threads = sum(self._client.nthreads().values())
        self.size, self._counted = max(threads, 1), now
        if threads:
            self._empty_since = 0.0
        elif not self._empty_since:
            self._empty_since = now
            self._notify(f"the cluster at {self._address} has no workers; waiting up to {self._wait:g} s for one")
        elif now - self._empty_since > self._wait:
            raise CondyleError(f"the cluster at {self._address} has had no workers for {self._wait:g} s")

    def _explain(self, error: Exception) -> str:
        if self._client.status != "running" or isinstance(error, OSError) or "scheduler-connection" in str(error):
            return f"the connection to the Dask scheduler at {self._address} was lost"
        if isinstance(error, ImportError):
            return f"every worker of the cluster at {self._address} needs Condyle {VERSION} installed ({error})"
        first_line = str(error).partition("\n")[0]
        return f"the cluster at {self._address} failed with {type(error).__name__}: {first_line}"


class _Process(NamedTuple):
    """A process that a Dask worker keeps, with the engine of the run that `token` names."""

    token: str
    setup: tuple[Joint, str]
    pool: ProcessPool


_idle: list[_Process] = []
_lock = threading.Lock()


def _perform(versions: tuple[str, int], token: str, setup: bytes, pickled: bytes) -> Any:
    if tuple(versions) != (VERSION, METHOD_VERSION):
        raise CondyleError(
            f"a worker of the cluster has Condyle {VERSION}, and this is {versions[0]}; install the same"
        )
    task: Task = pickle.loads(pickled)
    process = _take_idle(token) or _Process(token, pickle.loads(setup), ProcessPool(1))
    try:
        [(_, value)] = process.pool.run(*process.setup, [task])
    except BaseException:
        process.pool.close()
        raise
    with _lock:
        _idle.append(process)
    return value


def _take_idle(token: str) -> _Process | None:
    with _lock:
        for process in _idle:
            if process.token == token:
                _idle.remove(process)
                return process
        # Runs that were killed never ended their processes.
        if len(_idle) >= max(usable_cores(), 2):
            _idle.pop(0).pool.close()
    return None


def _forget(token: str) -> None:
    with _lock:
        for process in [process for process in _idle if process.token == token]:
            _idle.remove(process)
            process.pool.close()
