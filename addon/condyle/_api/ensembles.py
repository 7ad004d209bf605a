"""`condyle.uncertainty`: how much of a map is owed to the rig."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._errors import CondyleError
from .._explore.analysis.uncertainty import method_of, sentences_of
from .._explore.result import HIGH_SCORE, Result
from .._explore.sweep.ensemble import RIGS, RIM, EnsemblePlan
from .._files.atomic import check_outputs
from .._joints.joint import Joint
from .inputs import File, joint_from, result_from
from .runs import Runner


def uncertainty(
    joint: Joint | File,
    result: Result | File,
    output: File | None = None,
    *,
    rigs: int = RIGS,
    seed: int = 0,
    rim: float = RIM,
    threshold: float = HIGH_SCORE,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: float | None = None,
    overwrite: bool = False,
    progress: bool | Callable[[int, int], object] = False,
) -> Result:
    """Find how a sweep's high-scoring region varies among rigs that a careful person might equally have made.

    Returns the sweep's rows with their `share`, and with the spread of ranges, volume and frames in
    `notes["uncertainty"]`. It is a sensitivity to stated choices, never a confidence interval.

    result: a finished sweep of this joint. Of a refined one, only the rotations of its own step are used.
    output: the new result file. With one, each rig is saved as it finishes, and the same call resumes.
    rigs: how many, the original included. seed: the same one gives the same rigs.
    rim: how far the patches' rims move, as a root mean square and in percent of the joint's radius.
    The rest are as for `sweep`, and `progress` counts rigs.
    """
    check_outputs([output], [result])
    plan = EnsemblePlan(result_from(result), rigs, seed, rim, threshold)
    pool: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "wait": wait}
    with Runner(engine=plan.sweep.engine, verify=False, overwrite=overwrite, progress=progress, **pool) as runner:
        return runner.run(joint_of(plan.sweep, joint_from(joint)), plan, output)


def joint_of(sweep: Result, joint: Joint) -> Joint:
    """The joint with the sweep's own viability and formula, if it is otherwise the one that was swept."""
    if (joint.viability, joint.formula) != (sweep.viability, sweep.formula):
        joint = replace(joint, viability=sweep.viability, formula=sweep.formula)
    if joint.fingerprint != sweep.fingerprint:
        raise CondyleError(
            f"the sweep of {sweep.name} is not of the joint {joint.name} as it is now; sweep that joint first"
        )
    return joint


def summary_of(result: Result, path: Path) -> dict[str, Any]:
    """The numbers of the ensemble stored at `path`, in JSON's types."""
    head = {"joint": result.name, "result": str(path), "unit": result.unit, "step": result.settings["step"]}
    return head | result.notes["uncertainty"]


def lines_of(result: Result, path: Path) -> list[str]:
    """The same for a terminal."""
    head = f"{result.name}, on the sweep's {result.settings['step']:g}° grid"
    return [head, *sentences_of(result), method_of(result), f"Result: {path}"]
