"""`condyle.search`"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from .._explore.result import Result
from .._explore.search.plan import RESOLUTION, SearchPlan, plan_search
from .._files.atomic import check_outputs
from .._files.motion.poses import read_poses
from .._files.result_file import checkpoint_path
from .._joints.joint import Joint
from .inputs import File, joint_from
from .runs import Runner
from .scores import pose_rows


def search(
    joint: Joint | File,
    output: File | None = None,
    *,
    budget: int,
    seed: int = 0,
    start: ArrayLike | File | None = None,
    fe: tuple[float, float] | None = None,
    abad: tuple[float, float] | None = None,
    lar: tuple[float, float] | None = None,
    tx: tuple[float, float] | None = None,
    ty: tuple[float, float] | None = None,
    tz: tuple[float, float] | None = None,
    min_overlap: float | None = None,
    max_gap: float | None = None,
    min_score: float | None = None,
    restarts: bool = True,
    climb: bool = True,
    resolution: float = RESOLUTION,
    engine: str = "compiled",
    workers: int | None = None,
    scheduler: str | None = None,
    wait: float | None = None,
    verify: bool | None = None,
    overwrite: bool = False,
    progress: bool | Callable[[int, int], object] = False,
) -> Result:
    """Find viable configurations by a search after APSE. The result has a row for each, and `notes["tested"]`.

    budget: the most configurations to test, seeding and the climb included. seed: of the random numbers.
    start: rows of fe, abad, lar and perhaps tx, ty, tz, or a table of them. By default it finds its own seeds.
    fe to tz: bounds, both ends included. fe and lar may wrap, equal ends hold one fixed, and none leaves the prism.
    min_overlap (0 to 1), max_gap (the joint's unit), min_score: what a viable pose needs besides clear bones.
    restarts: look for separate islands of viable poses. climb: end by climbing to the best score.
    resolution: it stops early once it finds hardly any new cells of this many degrees; with 0, never.
    The other arguments are those of `sweep`; a `progress` function is called with the tests done and planned.
    """
    joint = joint_from(joint)
    plan = search_plan(
        joint,
        output,
        start,
        bounds={"fe": fe, "abad": abad, "lar": lar, "tx": tx, "ty": ty, "tz": tz},
        min_overlap=min_overlap,
        max_gap=max_gap,
        min_score=min_score,
        budget=budget,
        seed=seed,
        restarts=restarts,
        climb=climb,
        resolution=resolution,
    )
    pool: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "wait": wait}
    with Runner(engine=engine, verify=verify, overwrite=overwrite, progress=progress, **pool) as runner:
        return runner.run(joint, plan, output)


def search_plan(joint: Joint, output: File | None, start: ArrayLike | File | None, **settings: Any) -> SearchPlan:
    """The plan of a search from `start`, which the output may not replace. `settings` are those of `plan_search`."""
    if output is not None:
        check_outputs([output, checkpoint_path(Path(output))], [start])
    if isinstance(start, str | os.PathLike):
        starts = read_poses(start, unit=joint.unit, turning=joint.turning).configurations
        return plan_search(joint, starts=starts, **settings)
    return plan_search(joint, starts=None if start is None else pose_rows(start), **settings)
