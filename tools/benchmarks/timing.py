"""Times `condyle sweep` as a user meets it: a whole process, from its start to its result file."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import condyle

ONE_ROTATION = ("--fe", 0, 0, "--abad", 0, 0, "--lar", 0, 0)


class Run(NamedTuple):
    """`megabytes` is the most that any one process held, and `each_worker` the most that only one worker did."""

    result: condyle.Result
    seconds: float
    megabytes: float
    each_worker: float

    @property
    def rate(self):
        return len(self.result) * len(self.result.prism.translations) / self.seconds


def timed_sweep(joint_file, *options, workers=1, environment=None):
    with tempfile.TemporaryDirectory() as folder:
        output, most, own = Path(folder) / "result.condyle", 0, 0
        arguments = ["sweep", joint_file, "-o", output, "--workers", workers, "--quiet", *options]
        start = time.perf_counter()
        with tempfile.TemporaryFile() as log:
            command = [sys.executable, "-m", "condyle", *map(str, arguments)]
            process = psutil.Popen(command, stdout=log, stderr=log, env=environment)
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    most = max(most, *(each.memory_info().rss for each in (process, *process.children())))
                    # `shared` is Linux's count of pages from files, such as the one that holds the joint.
                    held = (each.memory_info() for each in process.children())
                    own = max([own, *(each.rss - getattr(each, "shared", 0) for each in held)])
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.1)
            seconds = time.perf_counter() - start
            if not output.exists():
                log.seek(0)
                raise subprocess.SubprocessError(log.read().decode())
        return Run(condyle.load_result(output), seconds, most / 1e6, own / 1e6)
