"""Reading one sweep in the frames of another. See docs/sweeps.md."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ..._arrays import Floats
from ..._joints.pose import angles_of, nearest_rigid, rotation_matrices
from ..result import Result
from ..rig_record import recorded
from .interpolation import ScoreField

FRAMES = ("fixed", "mobile")
# In degrees. Frames that are fitted to one joint in different ways lie up to about this far apart.
MOST_TURN = 15.0
# Points of score either side of the threshold between low and high. The first finds a thin band, the second its edge.
_SOFTNESS = (6.0, 2.0)
_POSES = 3000
# A turn of 10° must remove this share of the mismatch of maps that do not meet. It decides between turns that
# overlay equally well, as the two frames' turns about the axis of flexion nearly do.
_PRICE = 0.005
# In degrees: less is the rounding of a stored frame.
_NO_TURN = 1e-3


@dataclass(frozen=True, eq=False)
class Alignment:
    """How far a result's frames are turned from the reference's. Each 3×3 has its frame's axes as columns.

    method: "exact" from the frames of the same bones, "searched" from the maps, or "none".
    """

    method: str = "none"
    fixed: Floats = field(default_factory=lambda: np.eye(3))
    mobile: Floats = field(default_factory=lambda: np.eye(3))

    @property
    def turns(self) -> Floats:
        """(2, 3): the fixed and the mobile frame's axis of turning, as long as its angle in degrees."""
        return Rotation.from_matrix(np.stack([self.fixed, self.mobile])).as_rotvec(degrees=True)

    @property
    def degrees(self) -> Floats:
        return np.linalg.norm(self.turns, axis=1)

    @property
    def moves(self) -> bool:
        return bool(self.degrees.max() > _NO_TURN)

    def to_reference(self, rotations: Floats) -> Floats:
        """The (n, 3) rotations of the result, as the same poses read in the reference's frames."""
        return angles_of(self.fixed @ rotation_matrices(rotations) @ self.mobile.T) if self.moves else rotations

    def from_reference(self, rotations: Floats) -> Floats:
        return angles_of(self.fixed.T @ rotation_matrices(rotations) @ self.mobile) if self.moves else rotations

    def then(self, onward: "Alignment") -> "Alignment":
        """This alignment, followed by that of its reference to a further one."""
        method = self.method if onward.method == "none" else onward.method
        return Alignment(method, onward.fixed @ self.fixed, onward.mobile @ self.mobile)

    def numbers(self) -> dict[str, Any]:
        found: dict[str, Any] = {"method": self.method}
        for name, turn, degrees in zip(FRAMES, self.turns, self.degrees, strict=True):
            axis = ((turn / degrees).round(4) + 0.0).tolist() if degrees > _NO_TURN else None
            found[name] = {"degrees": round(float(degrees), 3), "axis": axis}
        return found

    def __str__(self) -> str:
        texts = []
        for name, turn, degrees in zip(FRAMES, self.turns, self.degrees, strict=True):
            if degrees < 0.05:
                texts.append(f"{name} frame 0°")
                continue
            axis = (turn / degrees).round(2) + 0.0
            along = int(np.abs(axis).argmax())
            about = "({:g}, {:g}, {:g})".format(*axis)
            if np.count_nonzero(axis) == 1:
                about = f"{'+' if axis[along] > 0 else '-'}{'XYZ'[along]}"
            texts.append(f"{name} frame {degrees:.1f}° about {about}")
        return ", ".join(texts)


def known_alignment(reference: Result, other: Result) -> Alignment | None:
    """The exact alignment of two results of the same bones; None if they are not known to be of the same ones."""
    first, second = recorded(reference), recorded(other)
    if first is None or second is None:
        return Alignment("exact") if reference.fingerprint == other.fingerprint else None
    pairs = list(zip(first.bones, second.bones, strict=True))
    if any(one.digest != two.digest for one, two in pairs):
        return None
    fixed, mobile = (nearest_rigid(one.frame)[:3, :3].T @ nearest_rigid(two.frame)[:3, :3] for one, two in pairs)
    return Alignment("exact", fixed, mobile)


def searched_alignment(reference: Result, other: Result, threshold: float) -> Alignment:
    """The turn of each frame, up to MOST_TURN, that best overlays the two maps around the threshold.

    Each map is softened to run from 0 below the threshold to 1 above it. The integral of their squared difference
    is least where the regions overlap most, since no turn changes a region's volume.
    """
    first, second = (ScoreField(result) for result in (reference, other))

    def mismatch(turns: Floats, one: "_Softened", two: "_Softened") -> Floats:
        found = _bounded(turns)
        parts = np.r_[one.against(two, found.fixed.T, found.mobile.T), two.against(one, found.fixed, found.mobile)]
        return np.r_[parts / np.sqrt(one.size + two.size), np.sqrt(_PRICE) * turns / 10]

    turns = np.zeros(6)
    for softness in _SOFTNESS:
        maps = _Softened(first, threshold, softness), _Softened(second, threshold, softness)
        turns = least_squares(mismatch, turns, args=maps, x_scale=5, ftol=1e-4, xtol=1e-3, max_nfev=40).x
    return _bounded(turns)


def _bounded(turns: Floats) -> Alignment:
    vectors = turns.reshape(2, 3)
    vectors = vectors * MOST_TURN / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), MOST_TURN)
    fixed, mobile = Rotation.from_rotvec(vectors, degrees=True).as_matrix()
    return Alignment("searched", fixed, mobile)


class _Softened:
    """A softened map, with a sample of the poses at which it is above 0. `size` is the integral of its square."""

    def __init__(self, scores: ScoreField, threshold: float, softness: float) -> None:
        self._scores, self._low, self._width, result = scores, threshold - softness, 2 * softness, scores.result
        rows = np.flatnonzero(result.at_least(self._low - 1))
        volumes = result.cell[rows] ** 3 * np.maximum(np.cos(np.radians(result.rotations[rows, 1])), 1e-3)
        # Drawn by volume, and anywhere within a cell: poses on a lattice would favour turns by whole steps.
        self._volume = float(volumes.sum()) / _POSES
        rows = rows[np.searchsorted(volumes.cumsum(), (np.arange(_POSES) + 0.5) * self._volume)]
        within = np.random.default_rng(0).uniform(-0.5, 0.5, (len(rows), 3)) * result.cell[rows, None]
        self._poses = rotation_matrices(result.rotations[rows] + within)
        self._own = self.at(self._poses)
        self.size = self._volume * float((self._own**2).sum() + 1e-9)

    def at(self, poses: Floats) -> Floats:
        share = np.clip((self._scores.coarse(angles_of(poses)) - self._low) / self._width, 0, 1)
        return share**2 * (3 - 2 * share)

    def against(self, other: "_Softened", fixed: Floats, mobile: Floats) -> Floats:
        """The differences at this map's poses, weighted so that their squares and the other's sum to the integral."""
        theirs = other.at(fixed @ self._poses @ mobile.T)
        return (theirs - self._own) * np.sqrt(self._volume * self._own / (self._own + theirs + 1e-9))
