"""`condyle.rig`: from raw scans to joint files. The Rig Bones button takes its parts from here too."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..._errors import CondyleError, warn
from ..._files.atomic import check_folder, check_outputs
from ..._files.joint_file import load_joint, save_joint
from ..._files.meshes.mesh_file import read_mesh
from ..._files.names import file_stem
from ..._files.tables.units import canonical
from ..._geometry.cleanup import DEFAULT_SMOOTH
from ..._joints.joint import Joint
from ..._rigging.cautions import Caution
from ..._rigging.chain import FailedJoint, RiggedJoint, rig_bones
from ..._rigging.scans import Link, Scan, default_kinds, directions_from_clicks, find_links, joint_names

__all__ = [
    "FailedJoint",
    "Link",
    "Rig",
    "RiggedJoint",
    "Scan",
    "default_kinds",
    "directions_from_clicks",
    "find_links",
    "joint_names",
    "rig",
    "rig_bones",
]


@dataclass(frozen=True, eq=False)
class Rig:
    """One joint of a chain. Where it could not be rigged, `joint` is None, and a caution of kind "failed" says why.

    file: its joint file, if one was written.
    best_raw: the largest raw that a quick search found, from 0 to 5. It is no proof of a good rig.
    cautions: what to look at or mend; each has a `kind` and a `message`.
    """

    name: str
    joint: Joint | None
    file: Path | None
    best_raw: float | None
    cautions: tuple[Caution, ...]


def rig(
    meshes: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str] | None = None,
    *,
    kind: str | Sequence[str],
    side: str,
    unit: str,
    dorsal: ArrayLike,
    distal: ArrayLike | None = None,
    end: ArrayLike | None = None,
    midsagittal: ArrayLike | None = None,
    name: str | Sequence[str] | None = None,
    smooth: int = DEFAULT_SMOOTH,
    overwrite: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> list[Rig]:
    """Rig a chain of raw scans, and give one `Rig` for each joint. A joint that fails loses no other.

    meshes: the scans' files, the most proximal bone first.
    output: a folder, in which each joint gets NAME/joint.toml. Meshes and frames stay in each scan's coordinates.
    kind, name: one for each joint. By default a joint is named after its distal bone and its kind.
    dorsal: for scans that lie articulated or roughly placed, one direction, as it points on the first bone.
    distal: for scans in coordinates of their own, one rough direction for each scan, with a `dorsal` for each.
    end: a point on the first bone's articular end, which chooses among several trochleae.
    midsagittal: for a hip with half a pelvis, six numbers: a point on the body's midsagittal plane, then its normal.
    smooth: the passes of smoothing that each scan is given.
    overwrite: replace a different joint of the same name. Otherwise the new one gets a number, with a warning.
    progress: a function that is called with the steps finished and their total.
    """
    paths = [] if isinstance(meshes, str | os.PathLike) else [Path(each) for each in meshes]
    if len(paths) < 2:
        raise CondyleError("a rig needs two meshes or more, the most proximal bone first")
    kinds = [each.strip().lower() for each in _one_a_joint(kind, "kind", len(paths))]
    names = [None] * len(kinds) if name is None else _one_a_joint(name, "name", len(paths))
    dorsals, distals = _directions(dorsal, "dorsal"), [] if distal is None else _directions(distal, "distal")
    placed = len(dorsals) == 1 and len(distals) <= 1
    if not placed and not len(dorsals) == len(distals) == len(paths):
        raise CondyleError(
            f"{len(dorsals)} dorsal and {len(distals)} distal directions do not suit {len(paths)} meshes: "
            "give one dorsal for scans that lie articulated, or a dorsal and a distal for each scan that does not"
        )
    if output is not None:
        check_folder(Path(output))
    rest = [None] * len(paths)
    scans = [
        Scan(path.stem, read_mesh(path), up, along, path.name)
        for path, up, along in zip(paths, [*dorsals, *rest], [*distals, *rest], strict=False)
    ]
    scans[0] = replace(scans[0], midsagittal=midsagittal)
    links = [Link(at, at + 1, kinds[at], names[at], None if at else end) for at in range(len(kinds))]
    results = rig_bones(
        scans, links, side.strip().lower(), canonical(unit), placed=placed, smooth=smooth, progress=progress
    )
    return [_written(result, output, paths, overwrite) for result in results]


def _one_a_joint(given: str | Sequence[str], key: str, meshes: int) -> list[str]:
    values = [given] if isinstance(given, str) else list(given)
    if len(values) != meshes - 1:
        raise CondyleError(f"give one {key} for each joint: {meshes} meshes need {meshes - 1}, not {len(values)}")
    return values


def _directions(given: ArrayLike, key: str) -> list[ArrayLike]:
    try:
        rows = np.array(given, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.shape[1:] != (3,):
        raise CondyleError(f"{key} must be three numbers, or a row of three for each mesh")
    return list(rows)


def _written(
    result: RiggedJoint | FailedJoint, output: str | os.PathLike[str] | None, inputs: list[Path], overwrite: bool
) -> Rig:
    if isinstance(result, FailedJoint):
        return Rig(result.name, None, None, None, (Caution("failed", result.message),))
    if output is None:
        return Rig(result.name, result.joint, None, result.best_raw, result.cautions)
    stem = file_stem(result.name)
    wanted = Path(output) / stem / "joint.toml"
    for number in count(1):
        path = wanted if number == 1 else Path(output) / f"{stem}_{number}" / "joint.toml"
        if overwrite or not path.exists():
            check_outputs([path], inputs)
            save_joint(result.joint, path)
            break
        if _holds(path, result.joint):
            break
    if path != wanted:
        warn(f"{wanted} holds another rig and was kept, so this one is {path}; --overwrite replaces it instead")
    return Rig(result.name, result.joint, path, result.best_raw, result.cautions)


def _holds(path: Path, joint: Joint) -> bool:
    try:
        stored = load_joint(path)
    except CondyleError:
        return False
    return all(getattr(stored, key) == getattr(joint, key) for key in ("fingerprint", "name", "kind", "side", "unit"))
