"""`condyle.search`"""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from numpy.typing import ArrayLike

from .._arrays import Floats
from .._explore.result import Result
from .._explore.search.plan import RESOLUTION, plan_search
from .._files.atomic import check_outputs
from .._files.motion.poses import read_poses
from .._files.result_file import checkpoint_path
from .._jobs.launch import in_blender
from .._jobs.pool import open_pool
from .._jobs.searching import Search
from .._joints.joint import Joint
from .inputs import joint_from
from .runs import watched
from .scores import pose_rows


def search(
    joint: Joint | str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    budget: int,
    seed: int = 0,
    start: ArrayLike | str | os.PathLike[str] | None = None,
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
    if output is not None:
        check_outputs([output, checkpoint_path(Path(output))], [start])
    plan = plan_search(
        joint,
        bounds={"fe": fe, "abad": abad, "lar": lar, "tx": tx, "ty": ty, "tz": tz},
        starts=None if start is None else _starts(start, joint),
        min_overlap=min_overlap,
        max_gap=max_gap,
        min_score=min_score,
        budget=budget,
        seed=seed,
        restarts=restarts,
        climb=climb,
        resolution=resolution,
    )
    path, verify = None if output is None else Path(output), in_blender() if verify is None else verify
    running = Search(joint, plan, engine, path, overwrite=overwrite, verify=verify)
    with closing(open_pool(workers, scheduler, wait=wait)) as pool:
        return watched(running, pool, progress)


def _starts(start: ArrayLike | str | os.PathLike[str], joint: Joint) -> Floats:
    if isinstance(start, str | os.PathLike):
        return read_poses(start, unit=joint.unit, turning=joint.turning).configurations
    return pose_rows(start)
