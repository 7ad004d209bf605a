"""Frames that were typed into the goals follow the animation when it is retimed.

The animation counts as retimed when its keys keep their values, and most curves of every object that moves the foot
take theirs to the same new times. That covers moving and scaling keys or NLA strips, and Time Stretching.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._files.frame_ranges import retimed, spans_of
from ..host import file_state, keys, meshes, saving
from ..joint import records
from ..joint.properties import CondyleJoint
from . import strides
from .settings import CondyleStride, CondyleStrideJoint
from .writing import actions

# (n, 2) scene frames and values, by the object's session_uid and the curve's track, path and index.
_Curves: TypeAlias = dict[tuple[int, int, str, int], Floats]
# In frames: keys that are nearer to each other are at one time.
_SAME_TIME = 0.01


@dataclass
class _Timing:
    """A foot's curves and its goals' frames as they were when those were typed, and the frames as last written."""

    curves: _Curves
    typed: list[str]
    written: list[str]


@dataclass
class _Timings(file_state.Part):
    """By the session_uid of each foot's first joint."""

    known: file_state.ByObject[_Timing] = field(default_factory=file_state.ByObject)
    edits: int = -1
    busy: bool = False

    def opened(self) -> None:
        self.changed()

    def edited(self, group: Any) -> None:
        if isinstance(group, CondyleStride | CondyleStrideJoint) and not self.busy:
            self.known.clear()

    def changed(self) -> None:
        if self.edits != file_state.changes().edits:
            _follow_all(bpy.context.scene)


def _follow_all(scene: Any) -> None:
    """Bring the scene's goals up to date."""
    timings = _Timings.current()
    if timings.busy or scene.library:
        return
    timings.busy = True
    try:
        for chosen in strides.feet(scene).values():
            # What cannot be read is left as it was typed, and the next check names it.
            with suppress(CondyleError):
                _follow(scene, chosen, timings.known)
    finally:
        timings.busy, timings.edits = False, file_state.changes().edits


def _follow(scene: Any, chosen: Sequence[CondyleJoint], known: dict[int, _Timing]) -> None:
    settings, uid = CondyleStride.of(scene), chosen[0].id_data.session_uid
    owners = [CondyleStrideJoint.of(record.id_data) for record in chosen]
    texts = [each.planted for each in owners]
    # These belong to the scene, so they follow the foot that the panel shows.
    if shown := records.active(scene) in chosen:
        texts += [settings.locked_frames, f"{settings.start}-{settings.end}" * settings.use_range]
    if not any(texts):
        return
    curves, old = dict(_curves(scene, chosen)), known.get(uid)
    if old is None or texts not in (old.typed, old.written) or not _same_values(old.curves, curves):
        known[uid] = _Timing(curves, texts, texts)
        return
    move = _movement(old.curves, curves)
    old.written = old.typed if move is None else [retimed(text, move) for text in old.typed]
    if old.written == texts:
        return
    for owner, text in zip(owners, old.written, strict=False):
        if owner.planted != text and not owner.id_data.library:
            saving.keep_changes(owner.id_data)
            owner.planted = text
    if shown:
        settings.locked_frames = old.written[-2]
        if settings.use_range:
            settings.start, settings.end = spans_of(old.written[-1], "the range")[0]


def _curves(scene: Any, chosen: Sequence[CondyleJoint]) -> Iterator[tuple[tuple[int, int, str, int], Floats]]:
    """Those that change, of all that moves the foot."""
    stretch = scene.render.frame_map_new / scene.render.frame_map_old
    for obj in _movers(chosen):
        animation = obj.animation_data
        strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips]
        for number, player in enumerate((animation, *strips)):
            for curve in keys.curves_in(player):
                points = meshes.array_of(curve.keyframe_points, "co", np.float32, 2).astype(float)
                if len(points) > 1 and (points[:, 1] != points[0, 1]).any() and not actions.is_score(curve):
                    if number:
                        points[:, 0] = player.frame_start + player.scale * (points[:, 0] - player.action_frame_start)
                    yield (obj.session_uid, number, curve.data_path, curve.array_index), points * (stretch, 1)


def _movers(chosen: Sequence[CondyleJoint]) -> list[Any]:
    """The animated objects that move the foot. An armature that only copies another one's bones is not among them."""
    waiting = list(dict.fromkeys(strides.armature_of(record) or record.distal.object for record in chosen))
    carriers = [carrier for record in chosen if (carrier := strides.carrier_of(*record.distal.identity))]
    idle = {bone.id_data for bone in carriers} - {bone.id_data for bone in carriers if not _copies_another(bone)}
    for obj in waiting:
        acting = [c for owner in (obj, *(obj.pose.bones if obj.pose else ())) for c in owner.constraints if c.enabled]
        found = [obj.parent, *(getattr(each, "target", None) for each in acting if each.influence)]
        waiting += [each for each in dict.fromkeys(found) if each is not None and each not in waiting]
    return [obj for obj in waiting if obj.animation_data and obj not in idle]


def _copies_another(bone: Any) -> bool:
    copying = (each for each in bone.constraints if each.type == "COPY_TRANSFORMS" and each.enabled)
    return any(each.influence == 1 and each.target not in (None, bone.id_data) for each in copying)


def _same_values(old: _Curves, new: _Curves) -> bool:
    return old.keys() == new.keys() and all(np.array_equal(old[name][:, 1], new[name][:, 1]) for name in old)


def _movement(old: _Curves, new: _Curves) -> Callable[[float], float] | None:
    """The function from old frames to new ones, if the animation was retimed."""
    moved = [name for name in old if not np.array_equal(old[name], new[name])]
    counts = Counter(name[0] for name in moved)
    if not moved or any(2 * counts[uid] <= count for uid, count in Counter(name[0] for name in old).items()):
        return None
    before, after = (np.concatenate([curves[name][:, 0] for name in moved]) for curves in (old, new))
    times, first = np.unique(before, return_index=True)
    shifts = after[first] - times
    if np.abs(np.interp(before, times, shifts) + before - after).max() > _SAME_TIME:
        return None
    return lambda frame: frame + float(np.interp(frame, times, shifts))
