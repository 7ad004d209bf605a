"""Figures of a result."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError, check_choice, warn
from .._explore.analysis.comparison import Comparison, compare
from .._explore.analysis.coupling import coupling_of
from .._explore.analysis.measured import Motion
from .._explore.analysis.regions import check_threshold
from .._explore.result import HIGH_SCORE, Result
from .._figures.pose_map import PoseMap
from .._files.atomic import check_outputs
from .._files.motion.poses import read_poses
from .._joints.joint import Joint
from .inputs import File, path_from, result_from

SEARCH_VIEWS = ("convergence", "coupling")
VIEWS = ("all", "3d", "fe-lar", "fe-abad", *SEARCH_VIEWS)
COLOURS = ("score", "viability", "limits", "share")


def plot(
    result: Result | File,
    output: File,
    *,
    poses: Motion | File | None = None,
    view: str = "all",
    colour: str = "score",
    threshold: float = HIGH_SCORE,
    high_only: bool = False,
    cosine: bool = False,
    against: Result | File | None = None,
    dpi: float = 300,
) -> None:
    """Write the pose map of a result, or of a result file, as PNG, SVG or PDF.

    poses: measured poses to draw over it: a table of angles, or what `motion` returned.
    view: "3d", "fe-lar", "fe-abad", or "all" of them; for a search also "convergence" or "coupling".
    colour: by "score" or "viability"; by "limits", for what soft tissue removes; or by an ensemble's "share".
    high_only: draw only what scores `threshold` and up. cosine: draw fe as fe·cos(abad).
    against: a second sweep; the figure is then that one's difference from `result`.
    """
    from .._figures import style
    from .._figures.maps import map_figure
    from .._figures.removals import removal_figure

    check_figure(output, dpi)
    check_outputs([output], [result, poses, against])
    check_threshold(threshold)
    check_choice("view", view, VIEWS)
    check_choice("colour", colour, COLOURS)
    if against is not None:
        if poses is not None or high_only or (view, colour) != ("all", "score"):
            raise CondyleError("a difference map takes a threshold and cosine correction, but no poses, view or colour")
        comparison = compare(result_from(result), result_from(against), threshold)
        plot_comparison(comparison, Path(output), cosine=cosine, dpi=dpi)
        return
    result = result_from(result)
    if view in SEARCH_VIEWS:
        if poses is not None or cosine or colour != "score":
            raise CondyleError(f"a {view} plot takes no poses, colour or cosine correction")
        style.save(Path(output), partial(_search_figure, result, view, threshold, high_only), dpi)
        return
    if colour == "limits":
        if poses is not None or high_only:
            raise CondyleError("a map of limits shows no poses and no scores")
        style.save(Path(output), partial(removal_figure, PoseMap(result, cosine=cosine), view), dpi)
        return
    measured = measured_poses(poses)
    pose_map = PoseMap(result, None if measured is None else measured[:, :3], colour, threshold, cosine)
    if colour == "share":
        pose_map = pose_map.by_share()
        if threshold not in (HIGH_SCORE, pose_map.threshold):
            raise CondyleError(f"these shares are of scores of {pose_map.threshold:g} and up, not {threshold:g}")
    if cosine and pose_map.flexion_alone:
        warn("flexion alone cannot be cosine-corrected; it is drawn as if abad were 0")
    style.save(Path(output), partial(map_figure, pose_map, view, high_only=high_only, shares=True), dpi)


def check_figure(output: File, dpi: float) -> None:
    """Refuse a format or a resolution that is not possible, before any long work."""
    from .._figures.style import format_of

    format_of(Path(output))
    if not 30 <= dpi <= 1200:
        raise CondyleError(f"dpi must be from 30 to 1200, not {dpi:g}")


def _search_figure(result: Result, view: str, threshold: float, high_only: bool) -> Any:
    from .._figures.searches import convergence_figure, coupling_figure

    if view == "convergence":
        return convergence_figure(result)
    return coupling_figure(result, coupling_of(result, threshold if high_only else None), threshold)


def plot_comparison(comparison: Comparison, output: Path, *, cosine: bool = False, dpi: float = 300) -> None:
    from .._figures import style
    from .._figures.differences import difference_figure

    style.save(output, partial(difference_figure, comparison, cosine=cosine), dpi)


def measured_poses(poses: Motion | File | None, joint: Joint | None = None) -> Floats | None:
    """(n, 6) configurations. Translations are NaN unless they are known to be this joint's."""
    if poses is None:
        return None
    if isinstance(poses, Motion):
        rows, own = poses.configurations, joint is not None and poses.fingerprint == joint.fingerprint
    else:
        reading: dict[str, Any] = {"unit": joint.unit, "turning": joint.turning} if joint else {}
        table = read_poses(path_from(poses, "poses", "a Motion"), **reading)
        if not table.present.any():
            raise CondyleError(f"{poses} has no poses: every row is empty")
        rows, own = table.configurations, joint is not None
    return rows if own else np.c_[rows[:, :3], np.full((len(rows), 3), np.nan)]
