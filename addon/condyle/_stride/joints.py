"""The solver's way to a foot's engines, which may be in other processes, and to the seats that they have found."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

from .._engines.protocol import Engine
from .model import Cycle, Foot
from .pivots import on_pivot, pivots_of
from .seats import Seats, find_seats

Tasks: TypeAlias = Mapping[int, Callable[[Engine], Any]]
# Runs a task on the engine of each of some links, and gives their values by link.
Run: TypeAlias = Callable[[Tasks], dict[int, Any]]


class Joints:
    """`seats` and `pivots` are by link. Seats cost more than all else, so only joints that fail are given them."""

    def __init__(self, foot: Foot, cycle: Cycle, threshold: float, run: Run) -> None:
        self.foot, self.pivots, self.run_sliding = foot, pivots_of(foot, cycle), run
        self.seats: dict[int, Seats] = {}
        self._find, self._sliding = partial(find_seats, threshold=threshold), dict[int, Seats]()

    def run(self, tasks: Tasks) -> dict[int, Any]:
        """As `run_sliding`, but each joint that has a pivot is held to it."""
        return self.run_sliding(
            {index: partial(on_pivot, pivot=self.pivots.get(index), task=task) for index, task in tasks.items()}
        )

    def seat(self, links: Iterable[int]) -> None:
        """Finds the seats of those of these links that have none yet."""
        missing = [index for index in links if index not in self.seats]
        self.seats |= self.run({index: partial(self._find, slides=index not in self.pivots) for index in missing})

    def sliding_seats(self, index: int) -> Seats:
        """The seats that a link with a pivot would have without it."""
        if index not in self._sliding:
            self._sliding |= self.run_sliding({index: self._find})
        return self._sliding[index]
