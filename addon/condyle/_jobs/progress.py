"""How far a sweep or a search has come, and the terminal's view of that."""

import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from .._explore.grid import Grid

Showing: TypeAlias = bool | Callable[[int, int], object]
_LOG_SECONDS = 15.0
# One core's time for a rotation on the compiled engine, with this many rays and translations.
_RAYS, _TRANSLATIONS = 1024, 343
_ROTATION_SECONDS = {"whole": (0.0003, 0.0015), "part": (0.0005, 0.005)}
_SLOWNESS = {"compiled": 1, "bvhtree": 50}
_START_SECONDS = 5
_LABELS = {"sweep": "Sweeping", "refine": "Refining", "seed": "Seeding", "search": "Searching", "climb": "Climbing"}
_LABELS |= {"ensemble": "Varying", "limits": "Testing limits", "score": "Scoring"}
_COUNTED = {"sweep": "rotations", "refine": "rotations", "limits": "rotations", "ensemble": "rigs", "score": "poses"}


@dataclass(frozen=True)
class Progress:
    """The rotations done in a stage, "sweep" or "refine", earlier runs included. `rate` is per second, once known.

    Growing adds to `total` for as long as it finds high scores. A search counts its tests through all of its stages,
    "seed", "search" and "climb", and its `total` falls if it stops early. The stage "ensemble" counts rigs.
    The stage "limits" finds what removes each rotation that is not viable, in a sweep of a joint with soft tissue.
    """

    stage: str
    done: int
    total: int
    rate: float | None = None

    @property
    def label(self) -> str:
        return _LABELS[self.stage]

    @property
    def counts(self) -> str:
        return f"{self.done:,} of {self.total:,} {_COUNTED.get(self.stage, 'tests')}"

    @property
    def eta(self) -> float | None:
        """Seconds left in this stage."""
        if self.done == self.total:
            return 0.0
        return (self.total - self.done) / self.rate if self.rate else None

    def __str__(self) -> str:
        eta = "" if self.eta is None else f", ETA {duration(self.eta)}"
        return f"{self.counts}{eta}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"


def expected_seconds(grid: Grid, engine: str, workers: int, rays: int | None, translations: int) -> tuple[float, float]:
    """A rough range for a sweep that has not begun. It cannot know how much of the grid scores high."""
    quickest, slowest = _ROTATION_SECONDS["whole" if grid.whole else "part"]
    rotations = grid.count / workers * (rays or _RAYS) / _RAYS * translations / _TRANSLATIONS * _SLOWNESS[engine]
    return _START_SECONDS + rotations * quickest, 2 * _START_SECONDS + rotations * slowest


class Meter:
    """Shows progress on standard error: a bar on a terminal, and a line now and then in a log."""

    def __init__(self, name: str) -> None:
        self._name, self._stage = name, ""
        self._bar: Any = None
        self._logged: tuple[float, bool] = (0.0, False)

    def __call__(self, progress: Progress) -> None:
        if progress.stage != self._stage:
            self.close()
            self._stage, self._logged = progress.stage, (-math.inf, False)
        label = f"{progress.label} {self._name}"
        if sys.stderr.isatty():
            self._draw(label, progress)
            return
        now, timed = time.monotonic(), progress.eta is not None
        if now - self._logged[0] >= _LOG_SECONDS or timed > self._logged[1] or progress.done == progress.total:
            self._logged = now, timed
            print(f"{label}: {progress.done * 100 // progress.total}%, {progress}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _draw(self, label: str, progress: Progress) -> None:
        from tqdm import tqdm

        if self._bar is None:
            layout = "{percentage:3.0f}% |{bar:20}| {desc}"
            self._bar = tqdm(desc=label, total=progress.total, bar_format=layout, miniters=0, dynamic_ncols=True)
        self._bar.total = progress.total
        self._bar.set_description_str(f"{label}: {progress}", refresh=False)
        self._bar.update(progress.done - self._bar.n)


class Pace:
    """Counts one stage's work, for whatever `progress` is: a function, True for a `Meter`, or False."""

    def __init__(self, name: str, stage: str, total: int, progress: Showing) -> None:
        self._now, self._showing, self._meter = Progress(stage, 0, total), progress, Meter(name)
        self._first: tuple[float, int] | None = None

    def advance(self, count: int) -> None:
        # The first chunk waits for the engine, so the pace is taken from its end.
        now, done = time.monotonic(), self._now.done + count
        then, before = self._first = self._first or (now, done)
        self._now = replace(self._now, done=done, rate=(done - before) / (now - then) if now > then else None)
        if callable(self._showing):
            self._showing(done, self._now.total)
        elif self._showing:
            self._meter(self._now)

    def close(self) -> None:
        self._meter.close()
