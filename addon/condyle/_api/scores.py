"""Scoring given poses."""

from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Flags, Floats
from .._errors import CondyleError, warn
from .._explore.analysis.removal import unsatisfied
from .._files.atomic import check_outputs, check_writable
from .._files.motion.poses import read_poses
from .._files.tables.table import write_table
from .._jobs.progress import Showing
from .._jobs.scoring import score_poses
from .._joints.joint import Joint
from .._joints.pose import DEGREES_OF_FREEDOM
from .._joints.score import SUBSCORES, Scores
from .inputs import File, joint_from


def score(
    joint: Joint | File,
    poses: ArrayLike,
    *,
    engine: str = "compiled",
    ignore_collision: bool = False,
    workers: int | None = None,
    progress: Showing = False,
) -> Scores:
    """Score rows of fe, abad, lar, tx, ty, tz. Rows of fe, abad, lar alone get the prism's best translation.

    A row of NaN is a missing pose, and has no scores. With `ignore_collision`, configurations that are not viable
    get scores too. Preparing the joint takes seconds, so pass all poses in one call.
    workers, progress: as for `sweep`. By default only long work uses several processes.
    """
    return _scored(joint_from(joint), pose_rows(poses), engine, ignore_collision, workers=workers, progress=progress)[0]


def _scored(joint: Joint, rows: Floats, engine: str, ignore_collision: bool, **how: Any) -> tuple[Scores, Flags]:
    present, translated = ~np.isnan(rows[:, 0]), ~np.isnan(rows[:, 3])
    if ignore_collision and (present & ~translated).any():
        raise CondyleError("ignoring collisions needs tx, ty and tz: the best translation is always a viable one")
    scores, forbidden = score_poses(joint, engine, rows, ignore_collision=ignore_collision, **how)
    if outside := int((~joint.prism.contains(rows[translated, 3:])).sum()):
        warn(f"{joint.name}: poses outside the prism: {outside}. The score hardly sees a gap, so theirs may mislead")
    if joint.calibration and joint.max_raw is None:
        warn(f"{joint.name}: the calibration is stale, as the joint has changed since: only raw scores are given")
    elif joint.calibration and joint.calibration.provisional:
        warn(f"{joint.name}: scores are provisional: the calibration comes from a sweep of part of pose space")
    return scores, forbidden


def _reasons(joint: Joint, rows: Floats, scores: Scores, found: Flags) -> list[str]:
    """For each row, the names of all that forbids it. It warns if the limits leave none of the rows viable."""
    forbidden = ~np.isnan(rows[:, 0]) & ~scores.viable
    names, reasons = ["bones", *(limit.name for limit in joint.limits)], [""] * len(rows)
    for row, own in zip(np.flatnonzero(forbidden), found, strict=True):
        reasons[row] = "; ".join(compress(names, own)) or "ligaments together"
    if not scores.viable.any() and not found[:, 0].all():
        cause = unsatisfied(joint.limits, found[~found[:, 0], 1:], joint.unit)
        warn(f"{joint.name}: none of these poses is viable: {cause}")
    return reasons


def score_table(
    joint: Joint, table: Path, output: Path, *, engine: str, ignore_collision: bool, axes: str | None = None, **how: Any
) -> Scores:
    """Score the poses of a table, and write them with their scores as CSV. `how` is `workers` and `progress`."""
    check_outputs([output], [table, *joint.sources])
    check_writable(output)
    poses = read_poses(table, unit=joint.unit, turning=joint.turning, any_frames=True, axes=axes)
    if poses.given < 3:
        raise CondyleError(f"{table} has no columns `abad` and `lar`; `condyle report` takes flexion alone")
    rows = pose_rows(poses.configurations)
    scores, forbidden = _scored(joint, rows, engine, ignore_collision, explain=bool(joint.limits), **how)
    translations = scores.configurations[:, 3:]
    columns = {
        **dict(zip(DEGREES_OF_FREEDOM, scores.configurations.T, strict=True)),
        "viable": np.where(poses.present, scores.viable, np.nan),
        **dict(zip(SUBSCORES, scores.subscores.T, strict=True)),
        "raw": scores.raw,
        "score": scores.score,
        "in_prism": np.where(np.isnan(translations[:, 0]), np.nan, joint.prism.contains(translations)),
        "engine": [scores.engine] * len(scores),
    }
    if joint.limits:
        columns["forbidden_by"] = _reasons(joint, rows, scores, forbidden)
    write_table(output, columns | ({"frame": poses.frames} if poses.numbered else {}))
    return scores


def pose_rows(poses: ArrayLike) -> Floats:
    """Rows of 3 or 6 numbers as (n, 6) configurations, with NaN for the translations that were not given."""
    try:
        given = np.array(poses, dtype=float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise CondyleError(f"poses must be rows of numbers ({error})") from error
    if given.ndim != 2 or given.shape[1] not in (3, 6):
        raise CondyleError(f"poses must be rows of 3 or 6 numbers, not an array of shape {np.shape(poses)}")
    rows = np.c_[given, np.full((len(given), 6 - given.shape[1]), np.nan)]
    missing = np.isnan(rows).reshape(-1, 2, 3)
    partly = (missing.any(axis=2) != missing.all(axis=2)).any(axis=1) | (missing[:, 0, 0] & ~missing[:, 1, 0])
    for row in np.flatnonzero(partly | np.isinf(rows).any(axis=1))[:1]:
        raise CondyleError(f"pose {row + 1} has a number that is missing or not finite")
    return rows
