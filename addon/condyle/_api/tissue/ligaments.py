"""`condyle.add_ligaments`, and setting a ligament's largest length from its length in a pose."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..._arrays import Floats
from ..._engines.tissue.limits import path_of, tissue_of
from ..._errors import CondyleError, naming
from ..._files.atomic import check_outputs
from ..._files.joint_file import save_joint
from ..._files.ligament_table import read_ligaments
from ..._joints.joint import Joint
from ..._joints.pose import matrices
from ..._joints.tissue import Ligament
from ..inputs import File, joint_from


def add_ligaments(
    joint: Joint | File,
    table: File,
    output: File | None = None,
    *,
    strain: float | None = None,
    reference: ArrayLike | None = None,
    wrap: bool | None = None,
) -> Joint:
    """Give the joint with the ligaments of a table. Each replaces any of the same name.

    output: a joint file to write it to.
    strain: in percent. A row without a `max_length` may stretch by this much over its `slack_length`, or, without
        that too, over its length in the `reference` pose: fe, abad, lar, tx, ty, tz.
    wrap: whether all of them wrap round the bones. By default the table says.
    """
    check_outputs([output], [table])
    joint = joint_from(joint)
    found = read_ligaments(Path(table), joint.unit)
    ligaments = [each if wrap is None else replace(each, wrap=wrap) for each in found.ligaments]
    with naming(table):
        for row, (stated, slack) in enumerate(zip(found.max_lengths, found.slack_lengths, strict=True)):
            if math.isnan(stated) and strain is None:
                raise CondyleError(f"{ligaments[row].name} has no `max_length`; give one, or a strain")
            if not math.isnan(length := slack * _stretch(strain or 0) if math.isnan(stated) else stated):
                ligaments[row] = replace(ligaments[row], max_length=length)
        if rows := np.flatnonzero(np.isnan(found.max_lengths) & np.isnan(found.slack_lengths)).tolist():
            if reference is None:
                raise CondyleError(f"{ligaments[rows[0]].name} has no `slack_length`; give one, or a reference pose")
            for row, each in zip(
                rows, strained(joint, [ligaments[row] for row in rows], reference, strain or 0), strict=True
            ):
                ligaments[row] = each
        names = {each.name for each in ligaments}
        added = replace(joint, ligaments=(*(each for each in joint.ligaments if each.name not in names), *ligaments))
        added.check_attachments(joint.in_frames)
    if output is not None:
        save_joint(added, output)
    return added


def strained(joint: Joint, ligaments: Sequence[Ligament], reference: ArrayLike, strain: float) -> list[Ligament]:
    """The ligaments, each allowed `strain` percent over its length between the joint's bones in the reference pose."""
    stretch, (proximal, distal) = _stretch(strain), joint.in_frames
    tissue = tissue_of(replace(joint, ligaments=tuple(ligaments)), proximal.solid, distal.solid)
    placement = matrices(_configuration(reference), turning=joint.turning)
    return [replace(each, max_length=stretch * path_of(tissue, at, placement)[0]) for at, each in enumerate(ligaments)]


def _stretch(strain: float) -> float:
    if not isinstance(strain, Real) or not -100 < strain < math.inf:
        raise CondyleError(f"the strain must be a percentage above -100, not {strain!r}")
    return 1 + strain / 100


def _configuration(reference: ArrayLike) -> Floats:
    try:
        values = np.array(reference, dtype=float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (6,) or not np.isfinite(values).all():
        raise CondyleError("the reference pose must be six finite numbers: fe, abad, lar, tx, ty, tz")
    return values
