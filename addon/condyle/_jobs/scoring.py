"""Scores given poses, on several workers where there are enough of them."""

from contextlib import closing
from functools import partial

import numpy as np

from .._arrays import Flags, Floats
from .._engines.protocol import Engine
from .._joints.joint import Joint
from .._joints.score import SUBSCORES, Scores, rows_from
from .pool import open_pool
from .progress import Pace, Showing

# In the cost of one whole configuration: finding a best translation, a chunk, and the least that counts as long.
_BEST, _CHUNK, _LONG = 50, 4_000, 60_000
_SLOWNESS = {"bvhtree": 50}


def score_poses(
    joint: Joint,
    engine: str,
    rows: Floats,
    *,
    ignore_collision: bool,
    workers: int | None,
    progress: Showing,
    explain: bool = False,
) -> tuple[Scores, Flags]:
    """The `score_rows` of (n, 6) rows; and with `explain`, what forbids each of those that are not viable.

    Short work is done here and in silence, unless workers or a function for progress are given.
    """
    cost = np.cumsum(np.where(np.isnan(rows[:, 3]), _BEST, 1) * ~np.isnan(rows[:, 1])) * _SLOWNESS.get(engine, 1)
    long = cost.max(initial=0) >= _LONG
    chunks = np.split(rows, np.flatnonzero(np.diff(cost // _CHUNK)) + 1)
    tasks, found = [partial(_scored, chunk, ignore_collision, explain) for chunk in chunks], {}
    with (
        closing(open_pool(workers if long or workers is not None else 1)) as pool,
        closing(Pace(joint.name, "score", len(rows), progress if long or callable(progress) else False)) as pace,
    ):
        for task, value in pool.run(joint, engine, tasks):
            found[task] = value
            pace.advance(len(value[0]))
    scores, flags = zip(*(found[task] for task in tasks), strict=True)
    return rows_from(scores), np.concatenate(flags)


def _scored(rows: Floats, ignore_collision: bool, explain: bool, scorer: Engine) -> tuple[Scores, Flags]:
    scores = score_rows(scorer, rows, ignore_collision)
    if not explain:
        return scores, np.empty(0, dtype=bool)
    return scores, forbidding(scorer, rows[~np.isnan(rows[:, 0]) & ~scores.viable])


def forbidding(scorer: Engine, rows: Floats) -> Flags:
    """(n, 1 + limits): whether the bones and each limit forbid each of (n, 6) rows, none of which is viable."""
    found, translated = np.zeros((len(rows), 1 + len(scorer.joint.limits)), dtype=bool), ~np.isnan(rows[:, 3])
    verdicts = scorer.verdicts(rows[translated])
    found[translated] = np.c_[verdicts.collides, verdicts.broken]
    found[~translated] = scorer.removers(rows[~translated, :3])
    return found


def score_rows(scorer: Engine, rows: Floats, ignore_collision: bool) -> Scores:
    """Scores of (n, 6) rows. Those without translations get the prism's best, and those without angles none."""
    rows, present, translated = rows.copy(), ~np.isnan(rows[:, 1]), ~np.isnan(rows[:, 3])
    viable, subscores = np.zeros(len(rows), dtype=bool), np.full((len(rows), len(SUBSCORES)), np.nan)
    raw, gap = np.full((2, len(rows)), np.nan)
    parts = (
        (translated, scorer.score(rows[translated], ignore_collision=ignore_collision)),
        (present & ~translated, scorer.best(rows[present & ~translated, :3])),
    )
    for chosen, part in parts:
        rows[chosen], viable[chosen], subscores[chosen] = part.configurations, part.viable, part.subscores
        raw[chosen], gap[chosen] = part.raw, part.gap
    return Scores(rows, viable, subscores, raw, gap, scorer.name, scorer.joint.max_raw)
