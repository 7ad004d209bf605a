"""Runs tasks against a joint's engine, here or in worker processes that each keep one engine.

A task is any picklable callable that takes the engine.
"""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stderr
from itertools import islice
from numbers import Integral
from threading import Event
from typing import IO, Any, NamedTuple, Protocol, TypeAlias, TypeVar

from .._engines import compiled_engine, create_engine
from .._engines.protocol import Engine
from .._errors import CondyleError, Relay, say
from .._joints.joint import Joint
from .launch import Channel, Closed, Worker, ready, request_for
from .watching import watch

Task: TypeAlias = Callable[[Engine], Any]
AnyTask = TypeVar("AnyTask", bound=Task)
Notify: TypeAlias = Callable[[str], None]
MAX_WORKERS = 1024
_ATTEMPTS = 3
# In bytes: what a worker needs for itself, with room to spare. The joint and its tables are shared.
_WORKER_MEMORY = 500_000_000


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many tasks run at once."""

    def run(self, joint: Joint, engine: str, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        """Each task with its value, as they finish. Tasks are drawn only as workers need them.

        A task whose worker is lost runs again. Engines are kept for as long as `joint` is the same object.
        """

    def close(self) -> None: ...


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int | None) -> int:
    """By default one for each core, or as many as the free memory holds."""
    if workers is None:
        import psutil

        return max(1, min(usable_cores(), psutil.virtual_memory().available // _WORKER_MEMORY))
    if not isinstance(workers, Integral) or not 1 <= workers <= MAX_WORKERS:
        raise CondyleError(f"workers must be a whole number from 1 to {MAX_WORKERS}, not {workers!r}")
    return workers


def open_pool(workers: int | None = None, *, notify: Notify = say) -> Pool:
    """A pool of `workers` processes on this machine, or as many as fit. Close it after use."""
    workers = worker_count(workers)
    return InlinePool() if workers == 1 else ProcessPool(workers, notify)


class InlinePool:
    """A pool of one worker, which is this very process."""

    size = 1

    def __init__(self) -> None:
        self._engine: Engine | None = None

    def run(self, joint: Joint, engine: str, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        for task in tasks:
            if self._engine is None or self._engine.joint is not joint or self._engine.name != engine:
                self.close()
                self._engine = create_engine(joint, engine)
            yield task, task(self._engine)

    def close(self) -> None:
        self._engine = None


class _Setup(NamedTuple):
    joint: Joint
    engine: str


class _Reply(NamedTuple):
    """A worker's message, whose `kind` is "ready", "done", "said" or "refused"."""

    kind: str
    value: Any = None


class ProcessPool:
    """A pool of worker processes. Each holds one task at a time, so neither end of a pipe can block the other."""

    def __init__(self, size: int, notify: Notify = say) -> None:
        self.size, self._notify = size, notify
        self._setup: _Setup | None = None
        self._request: IO[bytes] | None = None
        self._idle: list[Worker] = []
        # None for a worker that is making its engine.
        self._busy: dict[Worker, Any] = {}
        self._said: set[str] = set()
        self._watch: Event | None = None

    def run(self, joint: Joint, engine: str, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        if self._setup != (joint, engine) or self._working:
            self.close()
            self._setup = _Setup(joint, engine)
        self._watch = self._watch or watch(lambda: list(self._busy))
        tasks, waiting, losses = iter(tasks), deque[AnyTask](), Counter[int]()
        self._dispatch(tasks, waiting)
        while waiting or self._working:
            finished = []
            for worker in ready(self._busy):
                try:
                    reply = worker.channel.receive()
                except (CondyleError, Closed) as error:
                    self._lose(worker, error, waiting, losses)
                    continue
                if reply.kind == "refused":
                    raise CondyleError(reply.value)
                if reply.kind == "said":
                    self._relay(reply.value)
                    continue
                self._idle.append(worker)
                if (task := self._busy.pop(worker)) is not None:
                    losses.pop(id(task), None)
                    finished.append((task, reply.value))
            self._dispatch(tasks, waiting)
            yield from finished

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.stop()
        if self._request is not None:
            self._request.close()
        if self._watch is not None:
            self._watch.set()
        self._idle, self._busy, self._request, self._watch = [], {}, None, None

    @property
    def _working(self) -> bool:
        return any(task is not None for task in self._busy.values())

    def _dispatch(self, tasks: Iterator[AnyTask], waiting: deque[AnyTask]) -> None:
        """Feed the idle workers, and start more only while there are tasks for them."""
        free = self.size - sum(task is not None for task in self._busy.values())
        waiting.extend(islice(tasks, max(free - len(waiting), 0)))
        while self._idle and waiting:
            worker, task = self._idle.pop(), waiting.popleft()
            self._busy[worker] = task
            worker.channel.send(task)
        for _ in range(len(waiting) - sum(task is None for task in self._busy.values())):
            self._request = self._request or request_for(_serve, self._shared())
            self._busy[Worker(self._request)] = None

    def _shared(self) -> Engine | _Setup:
        """One engine for all the workers, where that saves memory. BVHTree's cannot leave its process."""
        assert self._setup is not None
        if self.size == 1 or self._setup.engine != "compiled":
            return self._setup
        with redirect_stderr(Relay(self._relay)):  # type: ignore[type-var]
            return compiled_engine(self._setup.joint).with_tables()

    def _lose(self, worker: Worker, error: Exception, waiting: deque[Any], losses: Counter[int]) -> None:
        task = self._busy.pop(worker)
        worker.stop()
        cause = str(error) or "a worker process ended"
        losses[id(task)] += 1
        if losses[id(task)] >= _ATTEMPTS + (self.size - 1) * (task is None):
            raise CondyleError(f"{cause} (tried {losses[id(task)]} times)") from error
        self._relay(f"{cause}; starting another")
        if task is not None:
            waiting.appendleft(task)

    def _relay(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._notify(message)


def _serve(channel: Channel, setup: Engine | _Setup) -> None:
    try:
        with redirect_stderr(Relay(lambda text: channel.send(_Reply("said", text)))):  # type: ignore[type-var]
            engine = create_engine(*setup) if isinstance(setup, _Setup) else setup
            channel.send(_Reply("ready"))
            while True:
                channel.send(_Reply("done", channel.receive()(engine)))
    except CondyleError as error:
        # Bad input, which another worker would refuse too.
        channel.send(_Reply("refused", str(error)))
