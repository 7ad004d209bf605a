"""`condyle.sweep`, and the sensitivity runs that repeat one."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from .._errors import CondyleError
from .._explore.grid import Grid
from .._explore.result import Result
from .._explore.sweep.plan import REFINE_THRESHOLD, Plan, plan_of
from .._jobs.launch import in_blender
from .._jobs.pool import open_pool
from .._jobs.sweeping import Job, Sweep
from .._joints.joint import Joint
from .inputs import joint_from
from .runs import watched


def sweep(
    joint: Joint | str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    step: float = Grid.step,
    fe: tuple[float, float] = Grid.fe,
    abad: tuple[float, float] = Grid.abad,
    lar: tuple[float, float] = Grid.lar,
    refine: bool | str | None = None,
    refine_threshold: float = REFINE_THRESHOLD,
    engine: str = "compiled",
    workers: int | None = None,
    scheduler: str | None = None,
    wait: float | None = None,
    verify: bool | None = None,
    overwrite: bool = False,
    progress: bool | Callable[[int, int], object] = False,
) -> Result:
    """Find the best viable translation at every rotation of a grid.

    joint: a Joint, or the path of a joint file.
    output: the result file. With one, work is saved as it finishes, and the same call resumes it.
    step, fe, abad, lar: degrees. Ranges are [low, high); fe and lar may wrap; equal ends hold an angle fixed.
    refine: "box" or True sweeps the box round the scores of `refine_threshold` and up again at 1°;
        "grow" sweeps only their cells, and spreads for as long as the score holds.
    workers: processes, by default one a core. scheduler: the address of a Dask cluster to use instead,
        which may be without workers for `wait` seconds.
    verify: have BVHTree rescore a sample of the winners. By default it does in the Blender application.
    overwrite: replace whatever `output` holds.
    progress: True shows it on standard error; a function is called with the stage's finished and total rotations.
    """
    plan = Plan(Grid(step, fe, abad, lar), "box" if refine is True else refine or None, refine_threshold)
    with closing(open_pool(workers, scheduler, wait=wait)) as pool:
        job = Job(
            joint=joint_from(joint),
            plan=plan,
            engine=engine,
            output=None if output is None else Path(output),
            overwrite=overwrite,
            verify=in_blender() if verify is None else verify,
        )
        return watched(Sweep(job), pool, progress)


def varied_job(joint: Joint, baseline: Result, variation: str, output: Path, *, overwrite: bool = False) -> Job:
    """The baseline's sweep once more, with the wider prism or with the other formula."""
    if baseline.method != "sweep":
        raise CondyleError(f"a sensitivity run repeats a sweep, and this result is of a {baseline.method}")
    joint = replace(joint, viability=baseline.viability, formula=baseline.formula, calibration=None)
    if joint.fingerprint != baseline.fingerprint:
        raise CondyleError(
            f"the sweep of {baseline.name} is not of the joint {joint.name} as it is now; sweep that joint first"
        )
    if variation == "prism":
        joint = replace(joint, prism=joint.prism.widened())
    else:
        joint = replace(joint, formula="standard" if joint.formula == "alternative" else "alternative")
    plan = plan_of(baseline.settings)
    return Job(joint=joint, plan=plan, engine=baseline.engine, output=output, overwrite=overwrite, verify=in_blender())


def on_its_own_scale(result: Result) -> Result:
    """Scored against its own best raw, as a sensitivity run is, whatever calibration the joint had."""
    return result if result.best is None else replace(result, max_raw=float(result.raw[result.best]) or None)
