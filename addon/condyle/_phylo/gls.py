"""Generalised least squares under Pagel's λ, and λ's maximum likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, special

from .._arrays import Floats

LOWEST_LAMBDA = 1e-6
# The likelihood can have several peaks, and very short branches crowd them against 1.
_GRID = np.unique(np.r_[np.linspace(LOWEST_LAMBDA, 1, 101), 1 - np.logspace(-10, -2, 33)])
_DROP_AT_95 = float(special.chdtri(1, 0.05)) / 2


@dataclass(frozen=True)
class Fit:
    """A generalised least-squares fit. `rss` is e'V⁻¹e, and `unscaled` is (X'V⁻¹X)⁻¹."""

    coefficients: Floats
    unscaled: Floats
    rss: float
    df: int
    log_likelihood: float

    @property
    def sigma2(self) -> float:
        return self.rss / self.df

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.sigma2 * self.unscaled.diagonal())


class Pagel:
    """V = λC + (1 - λ)·diag(C) for every λ at once.

    Scaled to a unit diagonal, all of these share their eigenvectors, so after one decomposition a fit costs O(n).
    """

    def __init__(self, shared: Floats) -> None:
        self.depths = shared.diagonal().copy()
        scale = self.depths**-0.5
        values, vectors = linalg.eigh(shared * scale * scale[:, None], overwrite_a=True, driver="evd")
        self._values = np.maximum(values, np.finfo(float).eps)
        self._rotation = vectors.T * scale

    @property
    def is_star(self) -> bool:
        """Tips that share no history have the same V at every λ."""
        return bool(np.ptp(self._values) < 1e-12)

    def model(self, design: Floats, y: Floats) -> Callable[[float], Fit]:
        """The fit of (n,) `y` to (n, p) `design`, as a function of λ."""
        rotated = self._rotation @ np.c_[design, y]
        count, columns = design.shape
        log_depths = np.log(self.depths).sum()

        def fit(lambda_: float) -> Fit:
            variances = lambda_ * self._values + (1 - lambda_)
            r = np.asarray(np.linalg.qr(rotated / np.sqrt(variances)[:, None], mode="r"))
            inverse, rss = np.linalg.inv(r[:-1, :-1]), float(r[-1, -1] ** 2)
            log_det = np.log(variances).sum() + log_depths
            log_likelihood = -count / 2 * (np.log(2 * np.pi * rss / count) + 1) - log_det / 2
            return Fit(inverse @ r[:-1, -1], inverse @ inverse.T, rss, count - columns, float(log_likelihood))

        return fit


def best_lambda(model: Callable[[float], Fit]) -> float:
    heights = np.array([model(value).log_likelihood for value in _GRID])
    padded = np.r_[-np.inf, heights, -np.inf]
    candidates = [float(_GRID[heights.argmax()])]
    for peak in np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:])).tolist():
        low, high = _GRID[max(peak - 1, 0)], _GRID[min(peak + 1, len(_GRID) - 1)]
        # The search is in 1 - λ because its tolerance is relative.
        found = optimize.minimize_scalar(
            lambda rest: -model(1 - rest).log_likelihood,
            bounds=(1 - high, 1 - low),
            method="bounded",
            options={"xatol": 1e-12},
        )
        candidates.append(1 - float(found.x))
    return max(candidates, key=lambda value: model(value).log_likelihood)


def lambda_interval(model: Callable[[float], Fit], best: float) -> tuple[float | None, float | None]:
    """The outermost ends of the 95% profile interval; None for an end that lies beyond λ's bounds."""
    floor = model(best).log_likelihood - _DROP_AT_95

    def above(value: float) -> float:
        return model(value).log_likelihood - floor

    grid = np.union1d(_GRID, [best])
    first, last = np.flatnonzero([above(value) > 0 for value in grid])[[0, -1]]
    return (
        optimize.brentq(above, grid[first - 1], grid[first]) if first else None,
        optimize.brentq(above, grid[last], grid[last + 1]) if last + 1 < len(grid) else None,
    )
