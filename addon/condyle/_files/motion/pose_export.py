"""Writing poses and their scores as CSV, in Condyle's layout or those of Maya's XROMM tools and BlenderROMFinder."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError
from ..._explore.result import Result
from ..._joints.pose import DEGREES_OF_FREEDOM, TRANSLATIONS
from ..._joints.score import SUBSCORES, Scores
from ..tables.table import write_table
from .poses import axes_of, converted

LAYOUTS = ("condyle", "maya", "romfinder")


def write_scores(path: Path, scores: Scores) -> None:
    """Write Condyle's own layout. Translations keep every digit, so a row scored again gives the same raw."""
    columns: dict[str, Any] = dict(zip(DEGREES_OF_FREEDOM, scores.configurations.T, strict=True))
    columns |= {"viable": scores.viable, **dict(zip(SUBSCORES, scores.subscores.T, strict=True))}
    columns |= {"raw": scores.raw, "score": scores.score}
    if isinstance(scores, Result) and scores.share is not None:
        columns["share"] = scores.share
    write_table(path, columns, exact=TRANSLATIONS)


def write_maya(path: Path, configurations: Floats, frames: Ints, *, name: str, turning: bool) -> None:
    """Write Maya's layout, with translations in the fixed frame. Its importer skips no gap but a literal NaN."""
    node = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "joint"
    values = np.c_[converted(configurations, axes_of("condyle", turning), "fixed"), configurations[:, 2::-1]]
    labels = (f"{node}_{label}" for label in ("tx", "ty", "tz", "rx", "ry", "rz"))
    write_table(path, {"frame": frames, **dict(zip(labels, values.T, strict=True))}, missing="NaN")


def write_romfinder(path: Path, configurations: Floats, viable: Flags, *, turning: bool) -> None:
    """Write BlenderROMFinder's layout. It has no frame numbers, so missing frames are left out."""
    present = ~np.isnan(configurations[:, 0])
    values = np.c_[configurations[:, 2::-1], converted(configurations, axes_of("condyle", turning), "turning")]
    labels = ("rot_x", "rot_y", "rot_z", "trans_x", "trans_y", "trans_z")
    write_table(path, {**dict(zip(labels, values[present].T, strict=True)), "Valid_pose": viable[present]})


def check_layout(layout: str) -> None:
    if layout not in LAYOUTS:
        raise CondyleError(f"layout must be one of {', '.join(LAYOUTS)}, not {layout!r}")
