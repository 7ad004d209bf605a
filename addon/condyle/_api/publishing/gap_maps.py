"""`condyle.gaps`: the gap map of a pose or of a whole motion."""

import math
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._arrays import Floats
from ..._engines import create_engine
from ..._errors import CondyleError, warn
from ..._explore.analysis.gaps import GapMap, GapMapper
from ..._explore.analysis.measured import Motion
from ..._files.atomic import check_outputs
from ..._files.motion.recordings import read_motion
from ..._jobs.scoring import score_rows
from ..._joints.joint import Joint
from ..._limits import MAX_FRAMES
from ..figures import check_figure
from ..inputs import File, joint_from
from ..scores import pose_rows

# From each patch: about one for each of a map's samples, however few rays the joint scores with.
_MAP_RAYS = 2000


def gaps(
    joint: Joint | File,
    poses: ArrayLike | Motion | File,
    output: File | None = None,
    *,
    dpi: float = 300,
    engine: str = "compiled",
) -> dict[str, Any]:
    """Find how much of each patch is covered in a pose or over a motion, and how narrow the gap gets there.

    poses: rows as for `score`, a table of them, or what `motion` returned. Those that are not viable are left out.
    output: the map as PNG, SVG or PDF.

    Returns the counts of `frames` and of those `left_out`, and under "proximal" and "distal" each patch's `area`, the
    area that is ever `covered` and the `least_gap`, in the joint's unit.
    """
    if output is not None:
        check_figure(output, dpi)
    check_outputs([output], [poses, *(joint := joint_from(joint)).sources])
    if isinstance(poses, str | os.PathLike):
        rows = read_motion(joint, [Path(poses)]).configurations
    else:
        rows = poses.configurations if isinstance(poses, Motion) else pose_rows(poses)
    found = gap_map(joint, rows, engine)
    if found.seated:
        warn(f"poses without translations took the prism's best, so their gaps were not measured: {found.seated:,}")
    if output is not None:
        save_gap_map(joint, found, Path(output), dpi)
    return coverage_of(joint, found)


def gap_map(joint: Joint, poses: Floats, engine: str = "compiled") -> GapMap:
    """The gap map of (n, 6) poses. Those without translations take the prism's best, and those without angles none."""
    poses = poses[~np.isnan(poses[:, 1])]
    if not len(poses):
        raise CondyleError("a gap map needs poses with all three angles")
    if len(poses) > MAX_FRAMES:
        raise CondyleError(f"a gap map takes at most {MAX_FRAMES:,} poses, not {len(poses):,}")
    # The joint's own rays choose translations and judge viability, as they do for its scores.
    scores = score_rows(create_engine(joint, engine), poses, False)
    if not scores.viable.any():
        raise CondyleError(
            f"there is no gap map, as {'none of these poses is' if len(poses) > 1 else 'this pose is not'} viable"
        )
    caster = create_engine(replace(joint, rays=max(joint.rays or 0, _MAP_RAYS)), engine)
    found = GapMapper(joint).map_of((pose, caster.rays(pose)) for pose in scores.configurations[scores.viable])
    return replace(found, left_out=len(poses) - found.poses, seated=int(np.isnan(poses[scores.viable, 3]).sum()))


def save_gap_map(joint: Joint, found: GapMap, output: Path, dpi: float = 300) -> None:
    from ..._figures import style
    from ..._figures.bones.gap_maps import gap_figure

    style.save(output, partial(gap_figure, joint, found, dpi), dpi)


def coverage_of(joint: Joint, found: GapMap) -> dict[str, Any]:
    """A gap map's numbers, in JSON's types."""
    numbers: dict[str, Any] = {"unit": joint.unit, "frames": found.poses, "left_out": found.left_out}
    for role, areas, least in zip(("proximal", "distal"), found.areas, found.least, strict=True):
        rows = zip(joint.patch_names, areas.tolist(), np.fmin.reduce(least, axis=1).tolist(), strict=True)
        numbers[role] = {
            name: {"covered": covered, "area": whole, "least_gap": None if math.isnan(gap) else gap}
            for name, (covered, whole), gap in rows
        }
    return numbers


def sentences_of(numbers: dict[str, Any]) -> list[str]:
    """What `coverage_of` gave, as lines for a terminal."""
    unit, lines = numbers["unit"], ["Frames: {frames:,}; left out as not viable: {left_out:,}".format(**numbers)]
    for role in ("proximal", "distal"):
        for name, patch in numbers[role].items():
            covered, whole, least = patch["covered"], patch["area"], patch["least_gap"]
            area = f"{covered:.4g} of {whole:.4g} {unit}² covered ({covered / whole:.0%})"
            lines.append(
                f"{role.title()} {name}: {area}" + ("" if least is None else f", least gap {least:.3g} {unit}")
            )
    return lines
