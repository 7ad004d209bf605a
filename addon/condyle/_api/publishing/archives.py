"""`condyle.archive`: a study in one file, for a data repository."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from ..._errors import CondyleError, collecting
from ..._explore.analysis.measured import Motion
from ..._explore.analysis.regions import check_threshold
from ..._explore.result import HIGH_SCORE, Result
from ..._explore.rig_record import without_folders
from ..._files.archive_file import JointEntry, pack, safe_name, write_index
from ..._files.atomic import check_outputs, write_bytes
from ..._files.joint_file import load_joint, save_joint
from ..._files.result_file import SUFFIX, load_result, save_result
from ..._joints.joint import Joint
from ..._version import VERSION
from ..figures import plot
from ..inputs import File, path_from, varied_as
from ..motion import motion, write_motion
from .pictures import picture
from .reports import report
from .verification import motion_numbers, result_numbers

Item: TypeAlias = Joint | Result | Motion | File
_DPI = 300
_README = """\
An archive of an articulation analysis, written by Condyle {version}.

Each numbered folder is one joint:

  joint.toml, *.ply   the bones, their articular patches, frames and settings
  patches.png         both bones' patches
  motion.csv          measured poses, if there are any
  *.condyle           a result: a zip of a JSON header and NumPy arrays, with a row for each pose
  *_report.html       that result's figures, tables and methods; it needs no other file
  *_map.pdf           its pose map
  *_best_pose.png     its best pose

archive.json states the numbers, and SHA256SUMS has the checksum of every file.

To check the files, and work the numbers out again from the meshes:  condyle verify .
To check the files alone, without Condyle:                           sha256sum -c SHA256SUMS
To write a result as a table:                                        condyle export RESULT -o table.csv
"""


@dataclass
class _Part:
    """A joint of the study, with what belongs to it."""

    joint: Joint
    motion: Motion | None = None
    results: list[Result] = field(default_factory=list)


def archive(items: Iterable[Item], output: File, *, threshold: float = HIGH_SCORE) -> dict[str, Any]:
    """Write joints, meshes, results, figures and reports as one zip file with checksums, which `verify` checks.

    items: joints (.toml), their results (.condyle) and measured poses, as objects or files. Each result finds its
        own joint. Any other file is a table of poses, of the joint before it.

    Returns the `archive` and the names of its `files`.
    """
    check_threshold(threshold)
    items = [items] if isinstance(items, str | os.PathLike | Joint) else list(items)
    if Path(output).suffix.lower() != ".zip":
        raise CondyleError(f"cannot write an archive to {output}: its name must end in .zip")
    check_outputs([output], items)
    parts = _parts([_opened(item) for item in items])
    # Whatever there is to warn of was said as the inputs were read, and is in the reports.
    with tempfile.TemporaryDirectory(prefix="condyle-") as name, collecting():
        folder = Path(name)
        entries = [_write(folder, number, part, threshold) for number, part in enumerate(parts, 1)]
        write_index(folder, threshold, entries)
        write_bytes(folder / "README.txt", _README.format(version=VERSION).encode())
        return {"archive": str(output), "files": pack(folder, Path(output))}


def _opened(item: Item) -> Joint | Result | Motion | Path:
    if isinstance(item, Joint | Result | Motion):
        return item
    path = Path(path_from(item, "part of an archive", "a Joint, a Result, a Motion"))
    readers: dict[str, Any] = {".toml": load_joint, SUFFIX: load_result}
    return readers.get(path.suffix.lower(), Path)(path)


def _parts(items: list[Joint | Result | Motion | Path]) -> list[_Part]:
    parts: list[_Part] = []
    for item in items:
        if isinstance(item, Joint):
            parts.append(_Part(item))
        elif not isinstance(item, Result):
            what = item if isinstance(item, Path) else "a motion"
            if not parts or parts[-1].motion is not None:
                raise CondyleError(f"{what} is taken as measured poses, of which each joint has one table, after it")
            joint = parts[-1].joint
            parts[-1].motion = measured = motion(joint, item) if isinstance(item, Path) else item
            if measured.fingerprint != joint.fingerprint:
                raise CondyleError(f"the motion that follows {joint.name} was read for another joint")
    if not parts:
        raise CondyleError("an archive needs a joint: its meshes are what the numbers are checked against")
    for result in (item for item in items if isinstance(item, Result)):
        if not result.complete:
            raise CondyleError(f"the {result.method} of {result.name} has not finished")
        fitting = [part for part in parts if varied_as(part.joint, result)]
        if not fitting:
            raise CondyleError(f"the {result.method} of {result.name} is of none of these joints as they are now")
        own = max(
            fitting, key=lambda part: (part.joint.fingerprint == result.fingerprint, part.joint.name == result.name)
        )
        own.results.append(result)
    return parts


def _write(root: Path, number: int, part: _Part, threshold: float) -> JointEntry:
    """Figures and numbers come from the files as written, so that they are what a reader will get."""
    # The number keeps names apart, whatever a system makes of case or of words such as CON.
    folder = root / f"{number}_{safe_name(part.joint.name, 'joint')}"
    rigging = part.joint.rigging and without_folders(part.joint.rigging)
    save_joint(replace(part.joint, rigging=rigging), folder / "joint.toml")
    joint, measured, motions, results = load_joint(folder / "joint.toml"), None, {}, {}
    picture(joint, folder / "patches.png", show="patches", dpi=_DPI)
    if part.motion is not None:
        write_motion(folder / "motion.csv", part.motion, joint, "condyle")
        measured = motion(joint, folder / "motion.csv", threshold=threshold)
        motions[f"{folder.name}/motion.csv"] = motion_numbers(measured)
    for count, result in enumerate(part.results, 1):
        stem = f"{count}_{result.method if result.share is None else 'ensemble'}"
        save_result(result, folder / f"{stem}{SUFFIX}")
        report(result, folder / f"{stem}_report.html", joint=joint, poses=measured, threshold=threshold)
        plot(result, folder / f"{stem}_map.pdf", poses=measured, threshold=threshold, dpi=_DPI)
        if result.best is not None:
            picture(joint, folder / f"{stem}_best_pose.png", result=result, dpi=_DPI)
        results[f"{folder.name}/{stem}{SUFFIX}"] = result_numbers(result, threshold, measured)
    return JointEntry(f"{folder.name}/joint.toml", joint.fingerprint, motions, results)
