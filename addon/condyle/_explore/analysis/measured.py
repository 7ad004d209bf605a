"""Measured motion of a joint, with each frame's score and flags."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._joints.pose import wrapped
from ..lookup import Located, canonical

# Within this many degrees of abad = ±90, noise in a matrix swings fe and lar widely.
GIMBAL_MARGIN = 1.0
_CURVE_STEP = 90


@dataclass(frozen=True, eq=False, kw_only=True)
class Motion:
    """One row per frame, from `motion`. Whatever is not known is NaN, and flags are then False.

    configurations: (n, 6) fe, abad, lar, tx, ty, tz, with |abad| ≤ 90 and fe and lar continuous across ±180.
    scored: the frames tested against the bones; those without translations take the best of the prism.
    interpenetrating: the scored frames whose bones collide. They have no raw unless collision was ignored.
    forbidden: likewise those that the soft tissue forbids; None if the joint has none.
    max_raw: the calibration that `score` is scaled to, or None if there is no current one.
    """

    frames: Ints
    configurations: Floats
    scored: Flags
    interpenetrating: Flags
    outside_prism: Flags
    raw: Floats
    max_raw: float | None
    fingerprint: str
    threshold: float
    on_map: Located | None = None
    forbidden: Flags | None = None

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.configurations[:, 0])

    @property
    def gimbal_lock(self) -> Flags:
        return np.abs(self.configurations[:, 1]) >= 90 - GIMBAL_MARGIN

    @property
    def score(self) -> Floats:
        """The (n,) scores of the measured configurations themselves."""
        return 100 * self.raw / (self.max_raw or np.nan)

    @property
    def share(self) -> float | None:
        """The share of scored frames that reach the threshold; None without a calibration or such frames."""
        if not (self.max_raw and self.scored.any()):
            return None
        return float((self.raw / self.max_raw >= self.threshold / 100).sum() / self.scored.sum())

    @property
    def map_score(self) -> Floats:
        """The (n,) scores of the result's cells that the rotations fall in, each at its own best translation."""
        return self.on_map.score if self.on_map else np.full(len(self), np.nan)

    @property
    def map_share(self) -> float | None:
        """The paper's measure: the share of measured poses in cells that reach the threshold."""
        return self.on_map.share if self.on_map else None


def tidied(configurations: Floats, *, turning: bool) -> Floats:
    """The same (n, 6) configurations with |abad| ≤ 90, and with no jump where a curve crosses ±180."""
    result = np.array(configurations)
    result[:, :3] = canonical(result[:, :3])
    if turning:
        # Bringing abad back from past a pole adds a half turn to fe, and the prism turns with it.
        result[np.abs(wrapped(configurations[:, 1])) > 90, 3:5] *= -1
    for axis in (0, 2):
        known = ~np.isnan(result[:, axis])
        angles = result[known, axis]
        curve, jumps = np.unwrap(angles, period=360), np.abs(np.diff(angles)) > 180
        # A list of unrelated poses is no curve, and would drift by whole turns.
        if jumps.any() and np.ptp(curve) < 360 and np.abs(np.diff(curve)[jumps]).max() < _CURVE_STEP:
            result[known, axis] = curve
    return result
