"""`condyle.report`: one page that describes a result and its rig."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._explore.analysis.measured import Motion
from ..._explore.analysis.regions import check_threshold
from ..._explore.analysis.summary import extents_of, numbers_of
from ..._explore.lookup import locate
from ..._explore.result import HIGH_SCORE, Result
from ..._explore.rig_record import recorded
from ..._figures.pose_map import PoseMap
from ..._files.atomic import check_outputs, write_bytes
from ..._joints.joint import Joint
from ..figures import measured_poses
from ..inputs import File, joint_from, result_from
from .gap_maps import gap_map
from .pictures import pose_drawing, scaled_to

# A longer motion is thinned evenly for its gap map.
_MAPPED_FRAMES = 500


def report(
    result: Result | File,
    output: File,
    *,
    joint: Joint | File | None = None,
    poses: Motion | File | None = None,
    threshold: float = HIGH_SCORE,
    cosine: bool = False,
    alpha: float | None = None,
) -> dict[str, Any]:
    """Write one self-contained HTML page with a result's rig, figures, tables, settings and methods.

    Returns its volumes and ranges, and as "map_share" the share of `poses` in high-scoring cells.
    joint: the result's joint, for pictures of its patches, its best pose and its gaps.
    alpha: the radius of the alpha shapes in degrees; by default 1.5 cells.
    """
    from ..._figures.report import page
    from ..._rigging.review import rig_record  # SciPy's optimisers are slow to import

    check_threshold(threshold)
    given = None if joint is None else joint_from(joint)
    check_outputs([output], [result, poses, *(given.sources if given else ())])
    result, measured = result_from(result), measured_poses(poses, given)
    joint = None if given is None else scaled_to(given, result)
    rotations = None if measured is None else measured[:, :3]
    extents = extents_of(result, threshold, radius=alpha)
    # The joint's own record is the later one: its specimen may have been named since the sweep.
    record, pictures = (rig_record(joint), _pictures(joint, result, measured)) if joint else (recorded(result), {})
    content = page(PoseMap(result, rotations, threshold=threshold, cosine=cosine), extents, record, pictures)
    write_bytes(Path(output), content.encode(errors="replace"))
    share = None if rotations is None else locate(result, rotations, threshold).share
    return numbers_of(result, threshold, extents) | {"map_share": share}


def _pictures(joint: Joint, result: Result, measured: Floats | None) -> dict[str, Callable[[float], Any]]:
    """What draws each picture of the bones at a given resolution."""
    from ..._figures.bones.gap_maps import gap_figure
    from ..._figures.bones.pictures import patches_figure

    found: dict[str, Callable[[float], Any]] = {"patches": partial(patches_figure, joint)}
    if result.best is not None:
        best = result.configurations[[result.best]]
        found["pose"] = pose_drawing(joint, best)
        found["gaps"] = partial(gap_figure, joint, gap_map(joint, best))
    if measured is not None and len(whole := measured[~np.isnan(measured).any(axis=1)]):
        # There is no map if the bones cross in every frame.
        with suppress(CondyleError):
            found["motion"] = partial(
                gap_figure, joint, gap_map(joint, whole[:: (len(whole) - 1) // _MAPPED_FRAMES + 1])
            )
    return found
