"""Measured motion: reading it, scoring it and writing it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Flags, Floats
from .._errors import CondyleError, check_choice, warn
from .._explore.analysis.measured import Motion, tidied
from .._explore.analysis.regions import check_threshold
from .._explore.lookup import locate
from .._explore.result import HIGH_SCORE, Result
from .._files.atomic import check_outputs, check_writable
from .._files.motion.pose_export import check_layout, write_maya, write_romfinder
from .._files.motion.poses import AXES
from .._files.motion.recordings import read_motion
from .._files.tables.table import write_table
from .._jobs.progress import Showing
from .._jobs.scoring import score_poses
from .._joints.joint import Joint
from .._joints.pose import DEGREES_OF_FREEDOM
from .inputs import File, joint_from, result_from


def motion(
    joint: Joint | File,
    file: File,
    distal_file: File | None = None,
    *,
    proximal: str | None = None,
    distal: str | None = None,
    name: str | None = None,
    unit: str | None = None,
    frames: tuple[int, int] | None = None,
    engine: str | None = "compiled",
    ignore_collision: bool = False,
    result: Result | File | None = None,
    threshold: float = HIGH_SCORE,
    output: File | None = None,
    layout: str = "condyle",
    workers: int | None = None,
    progress: Showing = False,
    translation_axes: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Motion:
    """The poses of a joint in a recording, from the matrices of its two bones or from a table of angles.

    proximal, distal: the bodies' names, where files hold several. name: the joint's, in a Maya table with several.
    unit: of the files' translations, if not the joint's. frames: the first and the last to keep.
    engine: None leaves the frames unscored. ignore_collision: score frames whose bones interpenetrate too.
    result: a sweep of this joint, to find the poses on its map.
    output: a CSV file to write, in the `layout` "condyle", "maya" or "romfinder".
    workers, progress: as for `score`.
    translation_axes: "fixed", "turning" or "mobile": what a table's translations run along, if not its layout's own.
    columns: the headings of fe and the others in a table that has its own, such as {"fe": "-knee_angle_r"}.
    """
    check_layout(layout)
    check_threshold(threshold)
    joint = joint_from(joint)
    check_outputs([output], [file, distal_file, result, *joint.sources])
    if output is not None:
        check_writable(Path(output))
    if engine is None and ignore_collision:
        raise CondyleError("collision can be ignored only when the frames are scored")
    paths = [Path(path) for path in (file, distal_file) if path is not None]
    if translation_axes is not None:
        check_choice("translation_axes", translation_axes, AXES)
    reading: dict[str, Any] = {"unit": unit, "frames": frames, "axes": translation_axes, "columns": columns}
    poses = read_motion(joint, paths, proximal=proximal, distal=distal, name=name, **reading)
    configurations = tidied(poses.configurations, turning=joint.turning)
    result = None if result is None else result_from(result)
    max_raw = _calibration(joint, result)
    scored = poses.present & (engine is not None and poses.given > 1)
    crossing, raw = np.zeros(len(poses), dtype=bool), np.full(len(poses), np.nan)
    forbidden = np.zeros(len(poses), dtype=bool) if joint.limits else None
    if engine is not None and scored.any():
        how: dict[str, Any] = {"workers": workers, "progress": progress, "explain": forbidden is not None}
        scores, found = score_poses(joint, engine, configurations, ignore_collision=ignore_collision, **how)
        crossing, raw = scored & ~scores.viable, scores.raw
        if forbidden is not None:
            rows = np.flatnonzero(crossing)
            crossing[rows], forbidden[rows] = found[:, 0], ~found[:, 0] | found[:, 1:].any(axis=1)
    measured = Motion(
        frames=poses.frames,
        configurations=configurations,
        scored=scored,
        interpenetrating=crossing,
        forbidden=forbidden,
        outside_prism=poses.translated & ~joint.prism.contains(configurations[:, 3:]),
        raw=raw,
        max_raw=max_raw,
        fingerprint=joint.fingerprint,
        threshold=threshold,
        on_map=None if result is None else locate(result, configurations[:, :3], threshold),
    )
    if output is not None:
        write_motion(Path(output), measured, joint, layout)
    return measured


def columns_from(pairs: Sequence[str]) -> dict[str, str] | None:
    """The `columns` that a user types as `fe=-knee_angle_r`, a word for each."""
    if unpaired := [pair for pair in pairs if "=" not in pair]:
        raise CondyleError(f"name a column as in fe=knee_angle_r, not {unpaired[0]!r}")
    return {label.lower(): heading for label, _, heading in (pair.partition("=") for pair in pairs)} or None


def _calibration(joint: Joint, result: Result | None) -> float | None:
    if result is None:
        return joint.max_raw
    if result.fingerprint == joint.fingerprint:
        return max(result.max_raw or 0, joint.max_raw or 0) or None
    message = f"the result is of another joint ({result.name}), or {joint.name} has changed since; only its map is used"
    warn(message, 3)
    return joint.max_raw


def write_motion(path: Path, measured: Motion, joint: Joint, layout: str) -> None:
    configurations = measured.configurations
    if layout != "condyle" and np.isnan(configurations[:, 1]).all():
        raise CondyleError(f"this motion is flexion alone, and the {layout} layout needs all three angles")
    if layout == "romfinder" and not measured.scored.any():
        raise CondyleError("the romfinder layout has a Valid_pose column, so the frames must be scored")
    if layout == "maya":
        write_maya(path, configurations, measured.frames, name=joint.name, turning=joint.turning)
    elif layout == "romfinder":
        failing = measured.interpenetrating | (False if measured.forbidden is None else measured.forbidden)
        write_romfinder(path, configurations, ~failing, turning=joint.turning)
    else:
        known = ~np.isnan(configurations)
        columns: dict[str, Any] = {
            "frame": measured.frames,
            **dict(zip(DEGREES_OF_FREEDOM, configurations.T, strict=True)),
        }
        columns["gimbal_lock"] = _flags(measured.gimbal_lock, known[:, 1])
        columns["outside_prism"] = _flags(measured.outside_prism, known[:, 3])
        columns["interpenetrating"] = _flags(measured.interpenetrating, measured.scored)
        if measured.forbidden is not None:
            columns["forbidden"] = _flags(measured.forbidden, measured.scored)
        columns |= {"raw": measured.raw, "score": measured.score}
        write_table(path, columns | ({"map_score": measured.map_score} if measured.on_map else {}))


def _flags(flags: Flags, known: Flags) -> Floats:
    return np.where(known, flags, np.nan)


def summary_of(measured: Motion) -> dict[str, Any]:
    return {
        "frames": len(measured),
        "missing": int((~measured.present).sum()),
        **{
            key: int(getattr(measured, key).sum())
            for key in ("scored", "interpenetrating", "outside_prism", "gimbal_lock")
        },
        **({} if measured.forbidden is None else {"forbidden": int(measured.forbidden.sum())}),
        "threshold": measured.threshold,
        "share": measured.share,
        "map_share": measured.map_share,
    }


def sentences_of(measured: Motion) -> list[str]:
    counts = summary_of(measured)
    flags = {
        "missing": "missing",
        "interpenetrating": "interpenetrating",
        "forbidden": "forbidden by soft tissue",
        "outside_prism": "outside the prism",
        "gimbal_lock": "in gimbal lock",
    }
    lines = [
        ", ".join(
            [
                f"{len(measured):,} frames",
                *(f"{counts[key]:,} {text}" for key, text in flags.items() if counts.get(key)),
            ]
        )
    ]
    if measured.share is not None:
        lines.append(f"{measured.share:.1%} of {counts['scored']:,} frames score {measured.threshold:g} and up")
    elif counts["scored"]:
        lines.append("The joint has no current calibration, so frames have a raw and no score")
    if measured.on_map:
        lines.append(str(measured.on_map))
    elif np.isnan(measured.configurations[:, 1]).all():
        lines.append("Flexion alone has no score of its own: give a result to find it on the map")
    return lines
