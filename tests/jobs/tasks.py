"""Tasks for the pools' tests to run in workers."""

import os
import signal
import sys
import time

from condyle import CondyleError


def identify(engine):
    print("hello", file=sys.stderr)
    return os.getpid(), id(engine), engine.joint.name, os.environ.get("OPENBLAS_NUM_THREADS")


def die_once(mark, engine):
    if not mark.exists():
        mark.touch()
        die(engine)
    return "lived"


def stop_once(mark, engine):
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGSTOP)
    return "lived"


def die(engine):
    os._exit(3)


def refuse(engine):
    raise CondyleError("no seed is viable")


def idle(tell):
    tell(str(os.getpid()))
    time.sleep(120)
