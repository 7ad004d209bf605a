"""A sweep or a search as a script or a command meets it: with progress and warnings."""

import warnings
from collections.abc import Callable
from contextlib import closing
from typing import TypeAlias

from .._errors import CondyleWarning, say
from .._explore.analysis.diagnostics import warnings_of
from .._explore.result import Result
from .._jobs.pool import Pool
from .._jobs.progress import Meter, Progress
from .._jobs.runs import RESUMABLE, Run

Showing: TypeAlias = bool | Callable[[int, int], object]


def watched(running: Run, pool: Pool, progress: Showing) -> Result:
    """Run it on a pool that may serve others too, and warn of whatever is doubtful in the result."""
    with closing(Meter(running.joint.name)) as meter:

        def report(now: Progress) -> None:
            if callable(progress):
                progress(now.done, now.total)
            elif progress:
                meter(now)

        try:
            result = running.run(pool, report)
        except KeyboardInterrupt:
            if progress is True and running.output and running.computed:
                meter.close()
                say(RESUMABLE.lower())
            raise
    if progress is True and not running.ran:
        say(f"the {result.method} in {running.output} was finished already")
    for message in warnings_of(result):
        warnings.warn(f"{result.name}: {message}", CondyleWarning, stacklevel=3)
    return result
