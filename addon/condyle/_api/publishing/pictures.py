"""`condyle.picture`: the bones in a pose, or their patches."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._arrays import Floats
from ..._engines import create_engine
from ..._errors import CondyleError, check_choice
from ..._explore.analysis.diagnostics import calibration_after
from ..._explore.result import Result
from ..._figures.bones.camera import checked_view, pose_camera
from ..._files.atomic import check_outputs
from ..._jobs.scoring import score_rows
from ..._joints.joint import Joint
from ..._joints.pose import matrices
from ..figures import check_figure
from ..inputs import File, joint_from, joint_of_result, result_from
from ..scores import pose_rows


def picture(
    joint: Joint | File,
    output: File,
    pose: ArrayLike | None = None,
    *,
    result: Result | File | None = None,
    show: str = "pose",
    view: str | ArrayLike = "oblique",
    zoom: float = 1.0,
    rays: bool = True,
    axes: bool = True,
    dpi: float = 300,
    engine: str = "compiled",
) -> None:
    """Write a picture of the bones as PNG, SVG or PDF.

    pose: fe, abad, lar, tx, ty, tz; or the angles alone, which get the prism's best translation.
    result: a sweep or search of this joint. It gives the calibration, and without `pose` its best pose is drawn.
    show: the "pose" with its rays and score, or the "patches" face-on, which take no pose.
    view: "oblique", "medial", "lateral", "dorsal" or "plantar"; or three rows that give the picture's right, up and
        backward in the fixed frame.
    """
    from ..._figures import style
    from ..._figures.bones.pictures import patches_figure

    check_choice("show", show, ("pose", "patches"))
    check_figure(output, dpi)
    seen_from = checked_view(view, zoom)
    check_outputs([output], [result, *(joint := joint_from(joint)).sources])
    if show == "patches":
        if pose is not None or result is not None or zoom != 1 or not np.array_equal(seen_from, "oblique"):
            raise CondyleError("patches are seen face-on, and take no pose, result, view or zoom")
        style.save(Path(output), partial(patches_figure, joint, dpi, frames=axes), dpi)
        return
    joint, pose = _with_result(joint, pose, None if result is None else result_from(result))
    draw = pose_drawing(joint, pose_rows(pose), seen_from, zoom, rays=rays, axes=axes, engine=engine)
    style.save(Path(output), partial(draw, dpi), dpi)


def pose_drawing(
    joint: Joint,
    rows: Floats,
    view: str | Floats = "oblique",
    zoom: float = 1.0,
    *,
    rays: bool = True,
    axes: bool = True,
    engine: str = "compiled",
) -> Callable[[float], Any]:
    """Score the one pose of (1, 6) rows, and give what makes its figure at a resolution."""
    from ..._figures.bones.pictures import pose_figure

    if len(rows) != 1 or np.isnan(rows[0, 0]):
        raise CondyleError("a picture is of one pose: fe, abad and lar, with or without tx, ty and tz")
    scores = score_rows(scorer := create_engine(joint, engine), rows, False)
    if np.isnan(configuration := scores.configurations[0]).any():
        raise CondyleError("no translation of the prism is viable at this rotation; give tx, ty and tz to draw it")
    camera = pose_camera(joint, matrices(configuration, turning=joint.turning), view, zoom)
    return partial(pose_figure, joint, scores, scorer.rays(configuration) if rays else None, camera, frames=axes)


def scaled_to(joint: Joint, result: Result) -> Joint:
    """The joint as this result of it was found, with the calibration that it has once the result is known."""
    joint = joint_of_result(joint, result)
    return replace(joint, calibration=calibration_after(joint, result))


def _with_result(joint: Joint, pose: ArrayLike | None, result: Result | None) -> tuple[Joint, ArrayLike]:
    if result is not None:
        joint = scaled_to(joint, result)
    if pose is not None:
        return joint, pose
    if result is None:
        raise CondyleError("give a pose to draw, or a result to take the best pose from")
    if result.best is None:
        raise CondyleError("the result has no viable pose to draw")
    return joint, result.configurations[result.best]
