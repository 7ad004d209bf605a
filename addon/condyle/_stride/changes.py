"""What refining changed in a cycle, by joint and frame, and the changes that an animator should look at."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags, Floats
from .._joints.pose import ANGLES, wrapped
from .audit import Fault, frames_named
from .model import Cycle, Foot
from .seats import units_of

# In the units of `units_of`: less than this is no change.
_CHANGED = 0.05
# In degrees: a bend that grows by the first, or that is changed at all and ends beyond the second, gets a caution.
_SIDEWAYS, _KINK = 5.0, 15.0
# In degrees a frame: how much a change may add to the step between two frames without a caution.
_ABRUPT = 5.0


class Change(NamedTuple):
    """A joint's changed `frames`. Its largest turn is by `degrees` about `axis` on `frame`, and it slid by `slid`."""

    joint: str
    frames: list[float]
    degrees: float
    axis: str
    frame: float
    slid: float
    message: str


@dataclass(frozen=True, eq=False)
class Changes:
    """The difference between two cycles of one foot, which have the same frames."""

    foot: Foot
    before: Cycle
    after: Cycle

    @cached_property
    def amounts(self) -> Floats:
        """(frames, links, 6) after less before, in degrees and in the joints' unit."""
        apart = self.after.configurations - self.before.configurations
        return np.concatenate([wrapped(apart[..., :3]), apart[..., 3:]], axis=-1)

    @cached_property
    def changed_values(self) -> Flags:
        """(frames, links, 6)."""
        return np.abs(self.amounts) > _CHANGED * np.array([units_of(link.joint) for link in self.foot.links])

    @cached_property
    def changed(self) -> Flags:
        """(frames, links)."""
        return np.asarray(self.changed_values.any(axis=2))

    @cached_property
    def joints(self) -> list[Change]:
        """One for each joint that changed."""
        found, frames = [], self.after.frames
        for index in np.flatnonzero(self.changed.any(axis=0)):
            joint, own, turns = self.foot.links[index].joint, self.changed[:, index], self.amounts[:, index, :3]
            row, axis = np.unravel_index(np.abs(turns).argmax(), turns.shape)
            degrees, slid = float(turns[row, axis]), float(np.linalg.norm(self.amounts[:, index, 3:], axis=1).max())
            parts = [f"{ANGLES[axis]} by {degrees:+.1f}° on frame {frames[row]:g}"] * (abs(degrees) > _CHANGED)
            parts += [f"its translation by {slid:.2g} {joint.unit}"] * bool(slid > _CHANGED * units_of(joint)[3])
            words = f"{joint.name} changed on {frames_named(frames, own)}; at most, {' and '.join(parts)}"
            found.append(
                Change(joint.name, frames[own].tolist(), degrees, ANGLES[axis], frames[row].item(), slid, words)
            )
        return found

    @cached_property
    def cautions(self) -> list[Fault]:
        """Of the kinds `sideways` and `abrupt`. The names are in the commands' output: keep them."""
        before, after = (wrapped(each.configurations[..., 1:3]) for each in (self.before, self.after))
        # A bend to the other side is all new.
        before, after = np.maximum(before * np.sign(after), 0), np.abs(after)
        bent = (after - before >= _SIDEWAYS) | ((after >= _KINK) & (after - before > _CHANGED))
        old, new = (np.abs(wrapped(np.diff(c.configurations[..., :3], axis=0))) for c in (self.before, self.after))
        added, found, frames = np.pad((new - old).max(axis=2), ((0, 1), (0, 0))), [], self.after.frames
        for index, name in enumerate(self.foot.names):
            if (own := np.asarray(bent[:, index].any(axis=1))).any():
                most = np.where(bent[:, index], after[:, index], 0).max(axis=0)
                angle = f"{ANGLES[1 + most.argmax()]} reaches {most.max():.0f}°"
                words = f"{name} was bent sideways on {frames_named(frames, own)} ({angle})"
                found.append(Fault("sideways", name, frames[own].tolist(), words))
            if (own := added[:, index] >= _ABRUPT).any():
                words = f"{name} now jumps {added[:, index].max():.0f}° farther after {frames_named(frames, own)}"
                found.append(Fault("abrupt", name, frames[own].tolist(), words))
        return found

    @property
    def headline(self) -> str:
        if not self.joints:
            return "Nothing was changed"
        count, frames = len(self.joints), f"{self.changed.any(axis=1).sum()} of {len(self.changed)} frames"
        most = np.abs(self.amounts[..., :3]).max()
        return f"Changed {count} joint{'s' * (count > 1)} on {frames}, by at most {most:.1f}°"

    def summary(self) -> dict[str, Any]:
        """In JSON's types."""
        return {
            "changed": self.headline,
            "changes": [change._asdict() for change in self.joints],
            "cautions": [caution._asdict() for caution in self.cautions],
        }
