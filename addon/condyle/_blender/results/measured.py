"""Measured motion in the scene: as keyframes on the rig, and kept for the map until the file is closed."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._errors import CondyleError
from ..._explore.analysis.measured import Motion
from ..host import file_state, tasks
from ..host.keys import LAST_FRAME
from ..joint import armatures, joints, pose, records
from ..joint.properties import CondyleJoint

PANEL = "results"


@dataclass
class _Motions(file_state.Part):
    """Each joint's motion, and the files that it came from."""

    of: file_state.ByObject[tuple[Motion, list[Path]]] = field(default_factory=file_state.ByObject)


def motion_of(record: CondyleJoint | None) -> Motion | None:
    kept = None if record is None else _Motions.current().of.get(record.id_data.session_uid)
    return kept[0] if kept else None


def scoring(record: CondyleJoint) -> str:
    """The label of the task that scores this joint's frames."""
    return f"Scoring the frames of {records.name_of(record)}"


def sources() -> list[Path]:
    return [path for _, paths in _Motions.current().of.values() for path in paths]


def forget(record: CondyleJoint) -> None:
    tasks.stop(scoring(record))
    _Motions.current().of.pop(record.id_data.session_uid, None)


def import_motion(
    scene: Any, record: CondyleJoint, paths: list[Path], *, keyframes: bool, ignore_collision: bool, **options: Any
) -> Motion:
    """The frames are keyed at once and scored in the background. `options` are those of `motion`."""
    from ..._api.motion import motion

    read = partial(motion, joints.joint_of(record), *paths, **options)
    found, key = read(engine=None), record.id_data.session_uid
    if keyframes:
        _key(scene, record, found)
    _Motions.current().of[key] = found, paths

    def finish(scored: Motion) -> None:
        if motion_of(records.by_uid(key)) is found:
            _Motions.current().of[key] = scored, paths

    if not np.isnan(found.configurations[:, 1]).all():
        tasks.start(PANEL, scoring(record), partial(read, ignore_collision=ignore_collision), finish)
    return found


def _key(scene: Any, record: CondyleJoint, motion: Motion) -> None:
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
