"""Watches for workers that are suspended, as by a debugger or SIGSTOP, and would be waited for for ever."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from .launch import Worker

# A limiter of processor time suspends a process for less than this many looks, a second apart.
_PATIENCE = 5


def watch(workers: Callable[[], Iterable[Worker]]) -> threading.Event:
    """Abandon any that stays suspended, until the event is set. It takes a thread: the caller may be held by a pipe."""

    def look() -> None:
        seen = Counter[Worker]()
        while not done.wait(1):
            seen = Counter({worker: seen[worker] + 1 for worker in workers() if _is_suspended(worker.pid)})
            for worker in (worker for worker, looks in seen.items() if looks >= _PATIENCE):
                worker.abandon()

    done = threading.Event()
    threading.Thread(target=look, daemon=True).start()
    return done


def _is_suspended(pid: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    return False
