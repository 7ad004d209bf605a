"""Changing an F-curve where it must change, while its other keys and handles stay as they are."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ..._arrays import Flags, Floats
from . import keys

# In frames: Blender takes keys that are nearer than this for one.
_SAME_FRAME = 0.01
_STYLE = ("interpolation", "easing", "type", "back", "amplitude", "period", "handle_left_type", "handle_right_type")
_FREE = {"handle_left_type": "FREE", "handle_right_type": "FREE"}


@dataclass(frozen=True, eq=False)
class _Key:
    """`points` is (3, 2): the frame and value of the left handle, the key and the right handle."""

    points: Floats
    style: dict[str, Any]

    @property
    def time(self) -> float:
        return float(self.points[1, 0])

    def with_handle(self, side: int, point: Floats) -> "_Key":
        points = self.points.copy()
        points[side] = point
        return _Key(points, self.style | _FREE)


@dataclass(frozen=True, eq=False)
class Channel:
    """One number of a property, with its (n,) values at every frame and half-frame: as `played`, and as `wanted`.

    `noise` is the least difference that counts.
    """

    owner: Any
    name: str
    index: int
    played: Floats
    wanted: Floats
    noise: float

    @property
    def changed(self) -> Flags:
        return np.abs(self.wanted - self.played) > self.noise


class Rewriter:
    """Gives a channel its wanted values in its owner's action. Each `write` starts again from the curve as it was.

    times: (n,) frames and half-frames. period: the frames after which the change repeats, if it does.
    """

    def __init__(self, channel: Channel, times: Floats, period: int | None) -> None:
        self._channel, self._times, self._period = channel, times, period
        if self._find() is None:
            channel.owner.keyframe_insert(channel.name, index=channel.index, frame=times[0], group=channel.owner.name)
            _store(self._find(), [])
        self._curve = curve = self._find()
        self._keys, self._sparse, self._slack = [_read(point) for point in curve.keyframe_points], False, times
        steady = np.ptp([key.points[:, 1] for key in self._keys] or 0) == 0 and np.ptp(channel.played) <= channel.noise
        if curve.mute or not self._keys or (period and steady):
            ends = times[0] + np.array([0, period] if period else [0])
            self._keys = [_made(time, channel.played[0], 0, "LINEAR") for time in ends]
            self._set_cycles(bool(period))
        curve.mute = False

    def write(self, slack: Floats | None = None) -> None:
        """With linear keys on the frames that change; or given (n,) `slack`, with few Bézier keys within it."""
        noise = np.full(len(self._times), self._channel.noise)
        self._sparse, self._slack = slack is not None, noise if slack is None else np.maximum(slack, noise)
        if self._keys and self._splice():
            return
        # NLA strips, easings and modifiers such as Noise cannot be cut, so what they played is keyed.
        self._keys = []
        for cyclic in (True, False) if self._period else (False,):
            rows = self._times <= (self._times[0] + (self._period or 0) if cyclic else np.inf)
            self._set_cycles(cyclic)
            _store(self._curve, self._fitted(self._times[rows], self._channel.wanted[rows], self._slack[rows]))
            if self._fits():
                return

    def _find(self) -> Any:
        channel = self._channel
        place = channel.owner.path_from_id(channel.name), channel.index
        return next((c for c in keys.curves_of(channel.owner.id_data) if (c.data_path, c.array_index) == place), None)

    def _set_cycles(self, cyclic: bool) -> None:
        for modifier in list(self._curve.modifiers):
            self._curve.modifiers.remove(modifier)
        self._curve.extrapolation = "CONSTANT"
        if cyclic:
            modifier = self._curve.modifiers.new("CYCLES")
            modifier.mode_before = modifier.mode_after = "REPEAT_OFFSET"

    def _values(self, times: Floats) -> Floats:
        return np.array([self._curve.evaluate(time) for time in times])

    def _fits(self) -> bool:
        return bool(
            (np.abs(self._values(self._times) - self._channel.wanted) <= self._slack + 2 * self._channel.noise).all()
        )

    def _splice(self) -> bool:
        """Replaces only the stretches that change, and says whether the curve then plays what is wanted."""
        channel, found, times = self._channel, self._keys, self._times
        _store(self._curve, found)
        cycles = [each for each in self._curve.modifiers if each.type == "CYCLES" and not each.mute]
        change, slack, span = np.where(channel.changed, channel.wanted - channel.played, 0), self._slack, _span(found)
        if cyclic := bool(cycles and span and self._period):
            period = self._period or 0
            if period % span or found[0].time % 0.5:
                return False
            found = _repeated(found, round(period / span), offset=cycles[0].mode_after == "REPEAT_OFFSET")
            _store(self._curve, found)
            times = found[0].time + np.arange(2 * period + 1) / 2
            rows = np.round(2 * ((times - self._times[0]) % period)).astype(int)
            change, slack = change[rows], slack[rows]
        else:
            # A change that reaches an end of the times dies away in a frame, if there are keys beyond.
            pads = int(found[0].time < times[0] and change[0] != 0), int(found[-1].time > times[-1] and change[-1] != 0)
            times = np.r_[[times[0] - 1] * pads[0], times, [times[-1] + 1] * pads[1]]
            change, slack = np.pad(change, pads), np.pad(slack, pads, "edge")
        values = self._values(times) + change
        for rows in _stretches(times, change != 0):
            ends = [row for row in (rows[0], rows[-1]) if not (change[row] and (cyclic or row in (0, len(times) - 1)))]
            for row in ends:
                found = _cut(found, times[row], values[row])
            found = _replaced(found, self._fitted(times[rows], values[rows], slack[rows]))
        _store(self._curve, found)
        return self._fits()

    def _fitted(self, times: Floats, values: Floats, slack: Floats) -> list[_Key]:
        whole = times % 1 == 0
        whole[[0, -1]] = True
        slopes = np.interp(times, times[whole], np.gradient(values[whole], times[whole])) if len(times) > 1 else [0]
        kept = np.isin(np.arange(len(times)), (0, len(times) - 1)) | (whole & (not self._sparse))
        rows = np.flatnonzero(kept).tolist()
        waiting = list(pairwise(rows))
        while waiting:
            first, last = waiting.pop()
            length, inner = times[last] - times[first], slice(first, last + 1)
            u, rise = (times[inner] - times[first]) / length, values[last] - values[first]
            curve = values[first] + u * rise
            if self._sparse:
                curve += u * (1 - u) * ((1 - u) * (slopes[first] * length - rise) - u * (slopes[last] * length - rise))
            misses = np.abs(curve - values[inner]) / slack[inner]
            if misses.max() > 1:
                # A frame is keyed sooner than a half-frame.
                on_frames = misses * whole[inner]
                kept[worst := first + int((on_frames if on_frames.max() > 1 else misses).argmax())] = True
                waiting += [(first, worst), (worst, last)]
        rows = np.flatnonzero(kept).tolist()
        gaps, style = np.diff(times[rows]).tolist() or [1], "BEZIER" if self._sparse else "LINEAR"
        reaches = zip(rows, [gaps[0], *gaps], [*gaps, gaps[-1]], strict=False)
        return [_made(times[row], values[row], slopes[row], style, before, after) for row, before, after in reaches]


def cycle_of(curve: Any) -> int | None:
    """The whole number of frames after which a curve's Cycles modifier repeats it; None if it has none, or is level."""
    cycles = [each for each in curve.modifiers if each.type == "CYCLES" and not each.mute]
    if curve.mute or not cycles or len({point.co.y for point in curve.keyframe_points}) < 2:
        return None
    first, last = curve.keyframe_points[0].co.x, curve.keyframe_points[-1].co.x
    frames = (last - first) * (2 if cycles[0].mode_after == "MIRROR" else 1)
    return round(frames) if abs(frames - round(frames)) < _SAME_FRAME else None


def _span(found: list[_Key]) -> float:
    return round(found[-1].time - found[0].time, 2)


def _stretches(times: Floats, changed: Flags) -> list[Any]:
    """The rows of each run of changes, out to the whole frame on either side that stays."""
    held = np.flatnonzero(~changed & (times % 1 == 0))
    bounds = np.unique(np.r_[0, held, len(times) - 1])
    spans = [np.arange(first, last + 1) for first, last in pairwise(bounds)] or [bounds]
    return [rows for rows in spans if changed[rows].any()]


def _made(time: float, value: float, slope: float, interpolation: str, before: float = 1, after: float = 1) -> _Key:
    """A key whose handles reach a third of the way to keys that are this many frames before and after it."""
    points = np.array([time, value]) + np.outer([-before / 3, 0, after / 3], [1, slope])
    handles = "ALIGNED" if interpolation == "BEZIER" else "AUTO_CLAMPED"
    return _Key(points, {"interpolation": interpolation, "handle_left_type": handles, "handle_right_type": handles})


def _read(point: Any) -> _Key:
    points = np.array([point.handle_left, point.co, point.handle_right], dtype=float)
    return _Key(points, {name: getattr(point, name) for name in _STYLE})


def _store(curve: Any, found: list[_Key]) -> None:
    """An automatic handle that new neighbours would move is set free, and stays where it was."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(found))
    for point, key in zip(points, found, strict=True):
        for name, value in key.style.items():
            setattr(point, name, value)
    curved = [False, *(key.style["interpolation"] == "BEZIER" for key in found[:-1]), False]
    used, wanted = np.c_[curved[:-1], np.ones(len(curved) - 1), curved[1:]], np.array([key.points for key in found])
    for _ in found:
        for side, name in enumerate(("handle_left", "co", "handle_right")):
            points.foreach_set(name, wanted[:, side].astype(np.float32).ravel())
        curve.update()
        gaps = np.abs(np.array([_read(point).points for point in points]) - wanted)
        moved = np.flatnonzero(((gaps > 1e-6 * (1 + np.abs(wanted))).any(axis=2) * used).any(axis=1))
        if not len(moved):
            break
        for index in moved:
            points[index].handle_left_type = points[index].handle_right_type = "FREE"
    curve.id_data.update_tag()


def _repeated(found: list[_Key], times: int, *, offset: bool) -> list[_Key]:
    """The keys of a cycle, laid end to end."""
    step, laid = (found[-1].points[1] - found[0].points[1]) * (1, offset), list(found)
    for count in range(1, times):
        first, *rest = (replace(key, points=key.points + count * step) for key in found)
        laid[-1:] = [_Key(np.r_[laid[-1].points[:1], first.points[1:]], first.style), *rest]
    return laid


def _cut(found: list[_Key], time: float, value: float) -> list[_Key]:
    """With a key at this time, which leaves the curve's shape as it is."""
    if any(abs(key.time - time) < _SAME_FRAME for key in found):
        return found
    before, after = [key for key in found if key.time < time], [key for key in found if key.time > time]
    if not (before and after):
        # The curve is level beyond its ends.
        before[-1:] = [replace(key, style=key.style | {"interpolation": "LINEAR"}) for key in before[-1:]]
    if not (before and after) or before[-1].style["interpolation"] != "BEZIER":
        return [*before, _made(time, value, 0, before[-1].style["interpolation"] if before else "LINEAR"), *after]
    controls, length = np.r_[before[-1].points[1:], after[0].points[:2]], after[0].time - before[-1].time
    for handle, end in ((1, 0), (2, 3)):
        # Blender shortens a handle that reaches past the other key.
        reach = controls[handle] - controls[end]
        controls[handle] = controls[end] + reach * length / max(abs(reach[0]), length)
    share = brentq(lambda u: _casteljau(controls, u)[2][0, 0] - time, 0, 1)
    outer, inner, _ = _casteljau(controls, share)
    middle = _Key(np.array([inner[0], (time, value), inner[1]]), {"interpolation": "BEZIER"} | _FREE)
    return [*before[:-1], before[-1].with_handle(2, outer[0]), middle, after[0].with_handle(0, outer[2]), *after[1:]]


def _casteljau(controls: Floats, share: float) -> list[Floats]:
    """The three, two and one points of De Casteljau's construction."""
    levels = [controls]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][:-1] + share * np.diff(levels[-1], axis=0))
    return levels[1:]


def _replaced(found: list[_Key], new: list[_Key]) -> list[_Key]:
    """With the new keys in place of those that they span. The handles that face outward are the old ones."""
    first, last, new = new[0].time, new[-1].time, list(new)
    before = [key for key in found if key.time < first - _SAME_FRAME]
    after = [key for key in found if key.time > last + _SAME_FRAME]
    for old in found:
        if before and math.isclose(old.time, first, abs_tol=_SAME_FRAME):
            new[0] = new[0].with_handle(0, old.points[0])
        if after and math.isclose(old.time, last, abs_tol=_SAME_FRAME):
            key = new[-1].with_handle(2, old.points[2])
            new[-1] = replace(key, style=old.style | _FREE)
    return before + new + after
