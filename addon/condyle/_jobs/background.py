"""A queue of work that runs in other processes, for a caller that must never wait."""

import itertools
import os
import threading
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from enum import Enum
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeAlias

from .._errors import CondyleError
from .._explore.result import Result
from .launch import Channel, Closed, Worker, start_worker
from .pool import Relay
from .progress import Progress

# Work tells how far it is, what it is waiting for, or what it has so far, and returns its outcome.
Tell: TypeAlias = Callable[[Progress | str | Result], None]
Work: TypeAlias = Callable[[Tell], Any]
_NICENESS = 4


class State(Enum):
    WAITING = "Waiting"
    RUNNING = "Running"
    DONE = "Finished"
    CANCELLED = "Cancelled"
    FAILED = "Failed"


@dataclass(eq=False)
class Entry:
    """One piece of picklable work. One that `waits` takes every core, so it runs only after those before it.

    `message` is what it is busy with, or why it failed. `preview` is for the caller to take.
    """

    label: str
    work: Work
    waits: bool = True
    number: int = field(default_factory=itertools.count(1).__next__)
    state: State = State.WAITING
    progress: Progress | None = None
    message: str = ""
    preview: Result | None = None
    outcome: Any = None

    @property
    def pending(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    @property
    def stopped(self) -> bool:
        return self.state in (State.CANCELLED, State.FAILED)


class _Outcome(NamedTuple):
    value: Any


class Queue:
    """Runs entries, each in a process of its own. Nothing happens between calls of `poll`."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._workers: dict[Entry, Worker] = {}

    @property
    def busy(self) -> bool:
        return any(entry.pending for entry in self.entries)

    def poll(self) -> list[Entry]:
        """Start the entries whose turn it is, take in what the running ones have told, and give all of these."""
        pending = sorted((each for each in self.entries if each.pending), key=lambda each: each not in self._workers)
        due = [each for each in pending if each.waits][:1] + [each for each in pending if not each.waits]
        for entry in due:
            try:
                if entry not in self._workers:
                    self._workers[entry] = start_worker(_perform, entry.work)
                    entry.state, entry.message = State.RUNNING, "Starting" * entry.waits
                while entry in self._workers:
                    self._take(entry, self._workers[entry].channel.receive(0))
            except Empty:
                pass
            except (CondyleError, Closed, OSError) as error:
                self._end(entry, State.FAILED, str(error) or "its process ended early")
        return due

    def cancel(self, entry: Entry) -> None:
        """Its process ends at once. A sweep has saved each chunk as it came."""
        if entry.pending:
            self._end(entry, State.CANCELLED)

    def _take(self, entry: Entry, news: object) -> None:
        if isinstance(news, Progress):
            if entry.progress and news.done > entry.progress.done:
                entry.message = ""
            entry.progress = news
        elif isinstance(news, Result):
            entry.preview = news
        elif isinstance(news, _Outcome):
            entry.outcome, entry.preview = news.value, None
            self._end(entry, State.DONE)
        else:
            entry.message = str(news)

    def _end(self, entry: Entry, state: State, message: str = "") -> None:
        if entry in self._workers:
            self._workers.pop(entry).stop()
        entry.state, entry.message = state, message


def called(function: Callable[..., Any], telling: bool, tell: Tell) -> Any:
    """With its first two arguments bound, this makes `Work` of a function that may or may not take `tell`."""
    return function(tell=tell) if telling else function()


def _perform(channel: Channel, work: Work) -> None:
    if hasattr(os, "nice"):
        # The workers inherit this, and the interface keeps its core.
        os.nice(_NICENESS)
    outbox: SimpleQueue[object] = SimpleQueue()
    sender = threading.Thread(target=_send_latest, args=(outbox, channel), daemon=True)
    sender.start()
    with redirect_stderr(Relay(outbox.put)):  # type: ignore[type-var]
        outcome = work(outbox.put)
    outbox.put(_Outcome(outcome))
    sender.join()


def _send_latest(outbox: SimpleQueue[object], channel: Channel) -> None:
    """From a thread, so that the work goes on while the caller is too busy to read, as during a render."""
    latest: dict[type, object] = {}
    while _Outcome not in latest:
        latest = {}
        while not latest or not outbox.empty():
            news = outbox.get()
            latest.pop(type(news), None)
            latest[type(news)] = news
        for news in latest.values():
            channel.send(news)
