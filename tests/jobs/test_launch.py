import os
import queue
import signal
import time
from pathlib import Path

import pytest

from condyle import CondyleError
from condyle._jobs.launch import Closed, ready, start_worker
from jobs import launched


def test_messages_go_both_ways_and_the_end_is_told(capfd):
    with start_worker(launched.multiply, 3) as worker:
        with pytest.raises(queue.Empty):
            worker.channel.receive(0)
        worker.channel.send(b"ab" * 1_000_000)
        assert ready([worker]) == [worker]
        assert worker.channel.receive() == b"ab" * 3_000_000
        worker.channel.send(None)
        with pytest.raises(Closed):
            worker.channel.receive(30)
        assert worker.poll() == 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("function", "message"), [(launched.refuse, "^the patch is empty"), (launched.divide, "ZeroDivisionError")]
)
def test_a_failure_is_raised_in_the_parent(function, message):
    with start_worker(function) as worker, pytest.raises(CondyleError, match=message):
        worker.channel.receive(30)


def test_stop_ends_a_busy_worker():
    with start_worker(launched.idle) as worker:
        assert worker.channel.receive(30) == worker.pid
    assert worker.poll() is not None


def _runs(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_a_killed_worker_is_reported_and_its_own_worker_ends(require):
    require(Path("/proc").is_dir(), "/proc")
    with start_worker(launched.start_another) as worker:
        grandchild = worker.channel.receive(30)
        assert _runs(grandchild)
        os.kill(worker.pid, signal.SIGKILL)
        with pytest.raises(CondyleError, match="killed by signal 9"):
            worker.channel.receive(30)
    deadline = time.monotonic() + 20
    while _runs(grandchild) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not _runs(grandchild)
