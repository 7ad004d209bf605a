"""The PGLS line of one trait on another, its bands, and each trait's own phylogenetic signal."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._arrays import Floats
from .._errors import CondyleError, warn
from .gls import Fit, Pagel, best_lambda, lambda_interval

# Scatter below this share of a trait's size is rounding error.
NO_SCATTER = 1e-12


@dataclass(frozen=True)
class Bands:
    """At each of n values of x: the line, two standard errors, and (n, 2) ends of both 95% intervals."""

    fitted: Floats
    se_mean: Floats
    se_prediction: Floats
    confidence: Floats
    prediction: Floats


@dataclass(frozen=True)
class Signal:
    """One trait's own λ. `p` is the likelihood-ratio test against λ = 0."""

    lambda_: float
    log_likelihood: float
    p: float


@dataclass(frozen=True, eq=False)
class Regression:
    """A PGLS line. `interval` is λ's, or None if λ was fixed. `null_rss` is that of an intercept alone at that λ."""

    pagel: Pagel
    x: Floats
    y: Floats
    lambda_: float
    interval: tuple[float | None, float | None] | None
    fit: Fit
    null_rss: float

    @property
    def r2(self) -> float:
        return 1 - self.fit.rss / self.null_rss

    @property
    def f(self) -> float:
        return max(self.null_rss - self.fit.rss, 0) / self.fit.sigma2

    @property
    def p(self) -> float:
        return float(special.fdtrc(1, self.fit.df, self.f))

    def bands(self, at: Floats, df: int) -> Bands:
        """A prediction is for a new taxon of mean tip depth that is related to no tip."""
        design = line_design(at)
        fitted = design @ self.fit.coefficients
        leverage = np.einsum("ni,ij,nj->n", design, self.fit.unscaled, design)
        mean, new = np.sqrt(self.fit.sigma2 * np.array([leverage, leverage + self.pagel.depths.mean()]))
        reach = special.stdtrit(df, 0.975) * np.array([-1, 1])
        return Bands(fitted, mean, new, *(fitted[:, None] + error[:, None] * reach for error in (mean, new)))


def line_design(x: Floats) -> Floats:
    return np.c_[np.ones(len(x)), x]


def regress(shared: Floats, x: Floats, y: Floats, lambda_: float | None = None) -> Regression:
    """`shared` is the tree's covariance, in the order of `x` and `y`. λ is estimated unless it is given."""
    if np.ptp(x) <= NO_SCATTER * np.abs(x).max():
        raise CondyleError("every taxon has the same x, so there is no slope to fit")
    if fits_exactly(line_design(x - x.mean()), y):
        raise CondyleError("y lies exactly on a line in x, so there is no scatter from which to estimate errors")
    if lambda_ is not None and not 0 <= lambda_ <= 1:
        raise CondyleError(f"lambda must be from 0 to 1, not {lambda_:g}")
    pagel = Pagel(shared)
    model = pagel.model(line_design(x), y)
    interval: tuple[float | None, float | None] | None = None
    if lambda_ is None and pagel.is_star:
        warn("no two tips share a branch, so lambda has no effect; it is given as 0")
        lambda_, interval = 0.0, (None, None)
    elif lambda_ is None:
        lambda_ = best_lambda(model)
        interval = lambda_interval(model, lambda_)
    null = pagel.model(np.ones((len(y), 1)), y)(lambda_)
    return Regression(pagel, x, y, float(lambda_), interval, model(lambda_), null.rss)


def signal(pagel: Pagel, trait: Floats) -> Signal:
    model = pagel.model(np.ones((len(trait), 1)), trait)
    lambda_ = 0.0 if pagel.is_star else best_lambda(model)
    best = model(lambda_).log_likelihood
    return Signal(lambda_, best, float(special.chdtrc(1, max(2 * (best - model(0).log_likelihood), 0))))


def fits_exactly(design: Floats, y: Floats) -> bool:
    residuals = y - design @ np.linalg.lstsq(design, y, rcond=None)[0]
    return bool(np.abs(residuals).max() <= NO_SCATTER * np.abs(y).max())
