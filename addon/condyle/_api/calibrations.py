"""`condyle.calibrate`: a joint's largest raw, without a map."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from .._engines import compiled_engine
from .._errors import CondyleError
from .._explore.sweep.peak import peak_of
from .._files.atomic import check_writable
from .._files.joint_file import load_joint, store_calibration
from .._jobs.background import Entry, Queue, State, called
from .._jobs.pool import worker_count
from .._joints.joint import CLIMBED, Calibration, Joint
from .inputs import File, joint_from

_POLL_SECONDS = 0.02


def calibrate(joint: Joint | File) -> Joint:
    """The joint, calibrated by the largest raw that climbing finds on the 1° lattice. No map is made.

    Given the path of a joint file, it stores the calibration there too. A larger one that is current is kept.
    """
    given = joint_from(joint)
    if isinstance(joint, Joint):
        return with_peak(given, peak_raw(given))
    check_writable(Path(joint))
    return _stored(Path(joint), given, peak_raw(given))


def peak_raw(joint: Joint) -> float:
    best = peak_of(compiled_engine(joint))
    if not best.raw[0] > 0:
        cause = "no ray hits its patch in any viable pose" if best.viable[0] else "no pose is viable"
        raise CondyleError(f"{joint.name} cannot be calibrated, as {cause}; check the frames and the prism")
    return float(best.raw[0])


def with_peak(joint: Joint, raw: float) -> Joint:
    old = joint.calibration
    if old is not None and (joint.max_raw or 0) >= raw:
        return replace(joint, calibration=replace(old, provisional=False))
    return replace(joint, calibration=Calibration(raw, joint.fingerprint, method=CLIMBED))


def calibrate_files(paths: Sequence[Path], workers: int | None) -> Iterator[tuple[Path, Joint | CondyleError]]:
    """Each file with its calibrated joint or its error, in order. All are read before any is calibrated."""
    joints = [load_joint(path) for path in paths]
    for path in paths:
        check_writable(path)
    for path, joint, found in zip(paths, joints, _peaks(joints, worker_count(workers)), strict=True):
        try:
            yield path, found if isinstance(found, CondyleError) else _stored(path, joint, found)
        except CondyleError as error:
            yield path, error


def peaks_of(joints: Sequence[Joint], workers: int | None) -> list[float | CondyleError]:
    return [*_peaks(joints, worker_count(workers))]


def _peaks(joints: Sequence[Joint], workers: int) -> Iterator[float | CondyleError]:
    """Each joint is climbed by one process, so its peak is the same with any number of them."""
    if min(workers, len(joints)) == 1:
        yield from map(_peak_or_error, joints)
        return
    queue = Queue()
    entries = [Entry(each.name, partial(called, partial(_peak_or_error, each), False), waits=False) for each in joints]
    try:
        for entry in entries:
            while entry.pending:
                running = sum(each.pending for each in queue.entries)
                queue.entries += entries[len(queue.entries) :][: workers - running]
                queue.poll()
                time.sleep(_POLL_SECONDS)
            yield entry.outcome if entry.state is State.DONE else CondyleError(f"{entry.label}: {entry.message}")
    finally:
        for entry in entries:
            queue.cancel(entry)


def _peak_or_error(joint: Joint) -> float | CondyleError:
    try:
        return peak_raw(joint)
    except CondyleError as error:
        return error


def _stored(path: Path, joint: Joint, raw: float) -> Joint:
    # Read again, as the file may have been edited or calibrated meanwhile.
    now = load_joint(path)
    if now.fingerprint != joint.fingerprint:
        raise CondyleError(f"{path} changed while it was being calibrated; calibrate it again")
    found = with_peak(now, raw)
    if found.calibration is not None and found.calibration != now.calibration:
        store_calibration(path, found.calibration)
    return found
