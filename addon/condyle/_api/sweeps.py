"""`condyle.sweep`, batches of sweeps, and the changes that a sensitivity run makes to one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._errors import CondyleError
from .._explore.grid import Grid
from .._explore.result import Result
from .._explore.sweep.plan import REFINE_THRESHOLD, Plan, plan_of
from .._files.atomic import check_folder
from .._files.result_file import result_name
from .._joints.joint import Joint
from .._joints.tissue import Gap
from .inputs import File, joint_from
from .runs import Runner

_LOOSER = 0.25


def sweep(
    joint: Joint | File,
    output: File | None = None,
    *,
    step: float = Grid.step,
    fe: tuple[float, float] = Grid.fe,
    abad: tuple[float, float] = Grid.abad,
    lar: tuple[float, float] = Grid.lar,
    refine: bool | str | None = None,
    refine_threshold: float = REFINE_THRESHOLD,
    guided: bool = False,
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
    guided: refine by the guided search, which is far quicker, may fall slightly short, and checks itself.
    workers: processes, by default one a core. scheduler: the address of a Dask cluster to use instead,
        which may be without workers for `wait` seconds.
    verify: have BVHTree rescore a sample of the winners. By default it does in the Blender application.
    overwrite: replace whatever `output` holds.
    progress: True shows it on standard error; a function is called with the stage's finished and total rotations.
    """
    plan = Plan(Grid(step, fe, abad, lar), "box" if refine is True else refine or None, refine_threshold, guided)
    pool: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "wait": wait}
    with Runner(engine=engine, verify=verify, overwrite=overwrite, progress=progress, **pool) as runner:
        return runner.run(joint_from(joint), plan, output)


def batch(
    runner: Runner, joints: Iterable[tuple[Path, Joint]], plan: Plan, folder: Path
) -> Iterator[tuple[Joint, Path, Result | CondyleError]]:
    """Sweep each joint, given with its file, into `folder`. Yields it with its output and its result or its error."""
    check_folder(folder)
    # All are read first: a slip in the last should not wait hours to be found.
    named: dict[str, Joint] = {}
    for path, joint in joints:
        if (key := result_name(joint.name).casefold()) in named:
            raise CondyleError(f"two joints are named {joint.name}; give the one in {path} a name of its own")
        named[key] = joint
    for joint in named.values():
        output = folder / result_name(joint.name)
        try:
            yield joint, output, runner.run(joint, plan, output)
        except CondyleError as error:
            yield joint, output, error


def varied(
    joint: Joint, baseline: Result, variation: str, gap: Mapping[str, float] | None = None
) -> tuple[Joint, Plan]:
    """The joint and the plan that repeat the baseline's sweep with the wider "prism", the other "formula" or "gap".

    gap: its new `least` or `most`. Without either, both of the joint's are loosened by a quarter.
    """
    check_variation(joint, variation, gap)
    if baseline.method != "sweep":
        raise CondyleError(f"a sensitivity run repeats a sweep, and this result is of a {baseline.method}")
    joint = replace(joint, viability=baseline.viability, formula=baseline.formula, calibration=None)
    if joint.fingerprint != baseline.fingerprint:
        raise CondyleError(
            f"the sweep of {baseline.name} is not of the joint {joint.name} as it is now; sweep that joint first"
        )
    if variation == "prism":
        joint = replace(joint, prism=joint.prism.widened())
    elif variation == "gap":
        joint = replace(joint, gap=_other_gap(joint.gap, gap))
    else:
        joint = replace(joint, formula="standard" if joint.formula == "alternative" else "alternative")
    return joint, plan_of(baseline.settings)


def check_variation(joint: Joint, variation: str | None, gap: Mapping[str, float] | None = None) -> None:
    if gap and variation != "gap":
        raise CondyleError(f"a least or a largest gap is for varying the gap, not the {variation}")
    if variation == "gap" and _other_gap(joint.gap, gap) == joint.gap:
        raise CondyleError(
            "that is the joint's own gap" if gap else f"{joint.name} has no least or largest gap to vary"
        )


def _other_gap(own: Gap, given: Mapping[str, float] | None) -> Gap:
    if given:
        return replace(own, **given)
    return Gap(own.least and own.least * (1 - _LOOSER), own.most and own.most * (1 + _LOOSER))


def on_its_own_scale(result: Result) -> Result:
    """The result scored against its own best raw, as a sensitivity run is, whatever calibration the joint had."""
    return result if result.best is None else replace(result, max_raw=float(result.raw[result.best]) or None)
