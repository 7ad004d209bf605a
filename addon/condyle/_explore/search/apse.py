"""The course of a search after APSE: seeds, generations, restarts and the climb.

It draws from one random stream and hears of tests only as whole batches, in the order in which it asked for them.
So what it visits depends on its plan alone, however the tests are shared out or wherever their outcomes come from.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._joints.joint import Joint
from ..._joints.score import Scores
from ..lookup import SCATTERED_CELL
from ..result import Result, result_of
from .breeding import Limits, Population, random_samples
from .climbing import Climb
from .plan import NoSeed, SearchPlan
from .space import Space

# Scores (n, 6) configurations; if told so, those that collide as well.
Tester: TypeAlias = Callable[[Floats, bool], Scores]

# A generation is this share of the tests so far, within these limits.
_GROWTH, _SMALLEST, _LARGEST = 1 / 32, 48, 16_384
_RANDOM_SHARE = 0.06
# Late in the search, this share of a generation closes in on the limits of motion.
_LIMITS, _LATE = 0.65, 0.45
_CLIMB_SHARE, _LONGEST_CLIMB = 0.1, 20_000
_TESTS_A_GROUP, _MOST_GROUPS = 1500, 8
_SEEDING_ROUNDS = 25
# In degrees. Without restarts, offspring stay this near their parents, so that they do not leap to another island.
_REACH = 20.0
# Coverage has stopped growing when the last third of the tests added less than this share to it.
_STALLED, _FEWEST_TESTS = 0.01, 2000
_COLUMNS = ("configurations", "viable", "subscores", "raw", "gap")
_ROTATIONS = Space(np.array([-180, -90, -180.0]), np.array([180, 90, 180.0]), np.ones(3), np.zeros(3))


class Milestone(NamedTuple):
    """The totals after one batch. `cells` are of all the free axes at the resolution; `rotation_cells` are of 5°."""

    tested: int
    viable: int
    cells: int
    rotation_cells: int
    best_raw: float


class _Coverage:
    def __init__(self) -> None:
        self._keys: Ints = np.empty(0, dtype=np.uint64)

    def count_with(self, keys: Ints) -> int:
        keys = np.unique(keys)
        indices = np.searchsorted(self._keys, keys)
        new = indices == np.searchsorted(self._keys, keys, side="right")
        self._keys = np.insert(self._keys, indices[new], keys[new])
        return len(self._keys)


class Apse:
    """One search, whose `stage` is "seed", "search" or "climb". It now expects to end after `limit` tests."""

    def __init__(self, plan: SearchPlan) -> None:
        self._plan, self._space = plan, plan.space
        self._random = np.random.default_rng(plan.seed)
        self._population = Population(plan.space, self._random, plan.budget, np.inf if plan.restarts else _REACH)
        self._limits = Limits(plan.space)
        self._found: list[Scores] = []
        self._history = [Milestone(0, 0, 0, 0, 0.0)]
        self._cells, self._rotation_cells = _Coverage(), _Coverage()
        self._spent = Counter[str]()
        self._failures = Counter[str]()
        self._stopped = ""
        self.stage, self.limit = "seed", plan.budget

    @property
    def tested(self) -> int:
        return self._history[-1].tested

    def run(self, test: Tester) -> None:
        plan, self._tester = self._plan, test
        reserve = min(int(_CLIMB_SHARE * plan.budget), _LONGEST_CLIMB) if plan.climb else 0
        if len(plan.starts):
            self._start()
        else:
            self._seed()
        self.stage = "search"
        self._stopped = "coverage" if self._spread(plan.budget - reserve) else "budget"
        self.stage, self.limit = "climb", min(self.tested + reserve, plan.budget)
        self._climb()

    def result(self, joint: Joint, engine: str, *, complete: bool) -> Result:
        """The viable poses, in the order of their tests."""
        notes = {"tested": self.tested, "viable": len(self._population), "stopped": self._stopped or None}
        notes |= {"seeding_tests": self._spent["seed"], "climbing_tests": self._spent["climb"]}
        history = zip(Milestone._fields, zip(*self._history, strict=True), strict=True)
        return result_of(
            joint,
            self._scores(engine),
            method="search",
            settings=self._plan.settings,
            provisional=True,
            complete=complete,
            notes=notes,
            extras={name: np.array(values) for name, values in history},
        )

    def _start(self) -> None:
        starts = self._plan.starts
        count = min(len(starts), max(self._plan.budget // 2, 1))
        self._test(self._space.points(starts[np.linspace(0, len(starts) - 1, count).astype(int)]))
        if not len(self._population):
            raise self._no_seed("starting poses", "give others, or let the search find its own")

    def _seed(self) -> None:
        """Tests random samples until one is viable, and between their rounds climbs from the most promising."""
        space, criteria = self._space, self._plan.criteria
        while self.tested < self.limit and not len(self._population):
            points = random_samples(space, self._random, min(max(_SMALLEST, self.tested), _LARGEST))
            if not self.tested:
                points[0] = space.neutral
            promise = criteria.promise(self._test(points, colliding=True)[0])
            climb = Climb(space, self._random, points[: len(promise)], promise, 1 + len(points) // _TESTS_A_GROUP)
            for _ in range(_SEEDING_ROUNDS):
                if self.tested == self.limit or len(self._population) or not len(climb):
                    break
                trials = climb.propose()
                promise = criteria.promise(self._test(trials, colliding=True)[0])
                climb.learn(trials[: len(promise)], promise)
        if not len(self._population):
            advice = "check the bounds, the frames and the prism, or give a starting pose or a larger budget"
            raise self._no_seed("poses tried within the bounds", advice)

    def _spread(self, limit: int) -> bool:
        """Breeds until `limit` tests are spent, or until coverage stops growing, which gives True."""
        restarted_at, judged_from = None, _FEWEST_TESTS
        while left := max(limit - self.tested, 0):
            size = min(int(np.clip(_GROWTH * self.tested, _SMALLEST, _LARGEST)), left)
            late = restarted_at is not None or self.tested >= _LATE * limit
            self._generation(size, round(_RANDOM_SHARE * size) * self._plan.restarts, int(_LIMITS * size) * late)
            cells = self._history[-1].cells
            if not self._plan.resolution or self.tested < judged_from or not self._stalled():
                continue
            if not self._plan.restarts or (restarted_at and cells <= (1 + _STALLED) * restarted_at):
                return True
            end = min(limit, self.tested + self.tested // 2)
            while self.tested < end:
                self._test(random_samples(self._space, self._random, min(end - self.tested, _LARGEST)))
            # An island that a random sample has found needs some generations to show in the coverage.
            restarted_at, judged_from = cells, self.tested + self.tested // 2
        return False

    def _generation(self, size: int, sampling: int, cutting: int) -> None:
        cuts = self._limits.propose(cutting)
        young = self._population.breed(size - sampling - len(cuts))
        _, viable = self._test(np.r_[young.points, cuts, random_samples(self._space, self._random, sampling)])
        born, inside, _ = np.split(viable, [len(young.points), size - sampling])
        self._population.learn(young, born)
        # A mutation's step is often far too long to end near a limit.
        failed = ~born & (young.subpopulations >= 0)
        self._limits.learn(inside, self._population.points[young.parents[failed]], young.points[failed])

    def _stalled(self) -> bool:
        earlier = self._history[bisect_right(self._history, 2 * self.tested // 3, key=lambda each: each.tested) - 1]
        return self._history[-1].cells <= (1 + _STALLED) * earlier.cells

    def _climb(self) -> None:
        allowance = self.limit - self.tested
        groups = int(np.clip(allowance // _TESTS_A_GROUP, 1, _MOST_GROUPS))
        raw = np.concatenate([part.raw for part in self._found])
        climb = Climb(self._space, self._random, self._population.points, raw, groups)
        # Trials that were clipped to the bounds may fall together.
        tried = {self._population.points[raw.argmax()].tobytes()}
        while len(climb) and self.tested < self.limit:
            trials = climb.propose()
            fresh = {key: row for row, trial in enumerate(trials) if (key := trial.tobytes()) not in tried}
            if not fresh:
                break
            tried.update(fresh)
            rows, merits = np.array(list(fresh.values())), np.full(len(trials), -np.inf)
            scores, viable = self._test(trials[rows])
            merits[rows[: len(scores)][viable]] = scores.raw[viable]
            climb.learn(trials, merits)
            climb.narrow(int(np.ceil(1.5 * groups * (self.limit - self.tested) / allowance)))
        self.limit = self.tested

    def _test(self, points: Floats, *, colliding: bool = False) -> tuple[Scores, Flags]:
        """The only way to the engine. Points beyond the limit are dropped."""
        points = self._space.clipped(points[: self.limit - self.tested])
        scores = self._tester(self._space.configurations(points), colliding)
        viable = self._plan.criteria.met(scores)
        if not len(self._population):
            self._failures.update({why: int(rows.sum()) for why, rows in self._plan.criteria.failures(scores).items()})
        found = replace(scores, **{name: getattr(scores, name)[viable] for name in _COLUMNS})
        self._found.append(found)
        self._population.add(points[viable])
        self._spent[self.stage] += len(points)
        rotations = _ROTATIONS.cells(found.configurations[:, :3] - _ROTATIONS.low, SCATTERED_CELL)
        self._history.append(
            Milestone(
                self.tested + len(points),
                len(self._population),
                self._cells.count_with(self._space.cells(points[viable], self._plan.resolution or SCATTERED_CELL)),
                self._rotation_cells.count_with(rotations),
                float(found.raw.max(initial=self._history[-1].best_raw)),
            )
        )
        return scores, viable

    def _scores(self, engine: str) -> Scores:
        none = Scores(np.empty((0, 6)), np.empty(0, dtype=bool), np.empty((0, 5)), np.empty(0), np.empty(0), engine)
        parts = [none, *self._found]
        columns: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
        return replace(none, **columns)

    def _no_seed(self, what: str, advice: str) -> NoSeed:
        reasons = "; ".join(f"in {count:,} {why}" for why, count in self._failures.items() if count)
        return NoSeed(f"no viable seed among the {what} ({self.tested:,} tested: {reasons}); {advice}")
