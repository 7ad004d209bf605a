"""Phylogenetic ANCOVA after Smaers & Rohlf 2016: nested models, all on the whole tree at the single line's λ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from .._arrays import Floats, Ints
from .._errors import CondyleError
from .._limits import MAX_GROUPS
from .gls import Fit
from .regression import NO_SCATTER, Regression, fits_exactly


@dataclass(frozen=True)
class FTest:
    """An F-test of nested models. Sums of squares are under V scaled to a mean diagonal of 1, as evomap gives them."""

    f: float
    df1: int
    df2: int
    p: float
    ss_reduced: float
    ss_full: float


@dataclass(frozen=True)
class Contrast:
    """Whether `group` differs from `other`, which is None for all the rest together.

    `difference` is how far the group's line lies above the other's when they share a slope.
    """

    group: str
    other: str | None
    difference: float
    intercept: FTest
    slope: FTest


@dataclass(frozen=True)
class Ancova:
    """Each test is against the single line, but for `slope`, which is against parallel lines.

    `parallel` has an intercept for each group and then one slope; `separate` has the intercepts and then the slopes.
    """

    names: list[str]
    member: Ints
    parallel: Fit
    separate: Fit
    intercept: FTest
    slope: FTest
    slope_only: FTest
    both: FTest
    contrasts: list[Contrast]


def false_positive_risk(p: float) -> float:
    """α(p) of Sellke, Bayarri & Berger 2001: the least chance that rejecting the null hypothesis at p is wrong."""
    if p >= 1 / math.e:
        return 0.5
    odds = -math.e * p * math.log(p) if p > 0 else 0.0
    return odds / (1 + odds)


def ancova(line: Regression, groups: Sequence[str], taxa: Sequence[str]) -> Ancova:
    names = sorted(set(groups))
    member = np.array([names.index(group) for group in groups])
    _check(line, names, member, taxa)
    one = np.zeros_like(member)

    def fit(intercepts: Ints, slopes: Ints) -> Fit:
        return line.pagel.model(_design(line.x, intercepts, slopes), line.y)(line.lambda_)

    def test(reduced: Fit, full: Fit) -> FTest:
        df1, scale = reduced.df - full.df, float(line.pagel.depths.mean())
        f = max(reduced.rss - full.rss, 0) / df1 / full.sigma2
        return FTest(f, df1, full.df, float(special.fdtrc(df1, full.df, f)), reduced.rss * scale, full.rss * scale)

    parallel, separate, contrasts = fit(member, one), fit(member, member), []
    for a, b in combinations(range(len(names)), 2):
        merged = np.where(member == b, a, member)
        difference = float(parallel.coefficients[a] - parallel.coefficients[b])
        tests = test(fit(merged, one), parallel), test(fit(member, merged), separate)
        contrasts.append(Contrast(names[a], names[b], difference, *tests))
    for a in range(len(names) if len(names) > 2 else 0):
        rest = (member != a).astype(int)
        apart = fit(rest, one)
        difference = float(apart.coefficients[0] - apart.coefficients[1])
        contrasts.append(Contrast(names[a], None, difference, test(line.fit, apart), test(apart, fit(rest, rest))))
    among = (line.fit, parallel), (parallel, separate), (line.fit, fit(one, member)), (line.fit, separate)
    intercept, slope, slope_only, both = (test(*pair) for pair in among)
    return Ancova(names, member, parallel, separate, intercept, slope, slope_only, both, contrasts)


def _design(x: Floats, intercepts: Ints, slopes: Ints) -> Floats:
    return np.c_[intercepts[:, None] == np.unique(intercepts), (slopes[:, None] == np.unique(slopes)) * x[:, None]]


def _check(line: Regression, names: list[str], member: Ints, taxa: Sequence[str]) -> None:
    if len(names) < 2:
        raise CondyleError(f"every taxon is in the group {names[0]}; a comparison needs two groups or more")
    for index, name in enumerate(names):
        rows = np.flatnonzero(member == index)
        if len(rows) == 1:
            raise CondyleError(
                f"the group {name} has only one member, {taxa[rows[0]]}; a group of one has no slope, "
                "so merge it with another or leave it out"
            )
        if np.ptp(line.x[rows]) <= NO_SCATTER * np.abs(line.x).max():
            raise CondyleError(f"every member of the group {name} has the same x, so the group has no slope")
    if len(names) > MAX_GROUPS:
        raise CondyleError(f"there are {len(names)} groups, and the limit is {MAX_GROUPS}")
    if fits_exactly(_design(line.x - line.x.mean(), member, member), line.y):
        raise CondyleError("each group lies exactly on its own line, so no scatter is left to test; add taxa")
