"""Measured motion in the scene: as keyframes on the rig, and kept for the map until the file is closed."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._errors import CondyleError
from ..._explore.analysis.measured import Motion
from ..host import tasks
from ..joint import armatures, joints, pose, records
from ..joint.records import Record
from ..stride.strides import LAST_FRAME

# The motion and the files it came from, by the session_uid of the joint's empty: copies of a joint share its key.
_motions: dict[int, tuple[Motion, list[Path]]] = {}


def motion_of(record: Record | None) -> Motion | None:
    kept = None if record is None else _motions.get(record.id_data.session_uid)
    return kept[0] if kept else None


def scoring(record: Record) -> str:
    """The label of the chore that scores this joint's frames."""
    return f"Scoring the frames of {records.name_of(record)}"


def sources() -> list[Path]:
    return [path for _, paths in _motions.values() for path in paths]


def forget(record: Record) -> None:
    tasks.stop(scoring(record))
    _motions.pop(record.id_data.session_uid, None)


def import_motion(
    scene: Any, record: Record, paths: list[Path], *, keyframes: bool, ignore_collision: bool, **options: Any
) -> Motion:
    """The frames are keyed at once and scored in the background. `options` are those of `motion`."""
    from ..._api.motion import motion

    read = partial(motion, joints.joint_of(record), *paths, **options)
    found, key = read(engine=None), record.id_data.session_uid
    if keyframes:
        _key(scene, record, found)
    _motions[key] = found, paths

    def finish(scored: Motion) -> None:
        if key in _motions and _motions[key][0] is found:
            _motions[key] = scored, paths

    if not np.isnan(found.configurations[:, 1]).all():
        tasks.start(scoring(record), partial(read, ignore_collision=ignore_collision), finish)
    return found


def _key(scene: Any, record: Record, motion: Motion) -> None:
    """What was not measured keeps the joint's present value."""
    armatures.required_controls(record)
    frames, rows, counts = np.unique(motion.frames, return_index=True, return_counts=True)
    if counts.max() > 1:
        raise CondyleError(f"frame {frames[counts.argmax()]} is there more than once, so it cannot be keyed")
    if np.abs(frames).max() > LAST_FRAME:
        raise CondyleError(f"Blender's frames end at {LAST_FRAME:,}, and this motion reaches {np.abs(frames).max():,}")
    values, present = motion.configurations[rows], motion.present[rows]
    values = np.where(np.isnan(values) & present[:, None], pose.configuration_of(record), values)
    # A gap holds the last pose, so that nothing is shown as measured that was not.
    gaps = (np.diff(frames[present]) > 1).any()
    pose.key_configurations(record, frames.astype(float), values, interpolation="CONSTANT" if gaps else "LINEAR")
    scene.frame_start, scene.frame_end = max(int(frames[0]), 0), max(int(frames[-1]), 0)
    scene.frame_set(int(frames[present][0]))


def _forget_all(*_: Any) -> None:
    _motions.clear()


HANDLERS = {"load_pre": _forget_all}
unregister = _forget_all
