"""The demonstration: a sweep of a generated toe joint, with its joint file and its map."""

from dataclasses import replace
from pathlib import Path

from .._errors import CondyleError
from .._explore.analysis.diagnostics import calibration_after
from .._explore.grid import Grid
from .._explore.result import Result
from .._explore.sweep.plan import Plan
from .._files.atomic import check_folder
from .._files.joint_file import load_joint, save_joint
from .._samples.joints import sample_joint
from .figures import plot
from .runs import Runner

_STEPS = {"compiled": 10, "bvhtree": 30}


def demo(folder: Path, engine: str, workers: int | None, overwrite: bool) -> tuple[Result, Path, Path, Path]:
    """Returns the result, and the paths of the result file, the map and the joint file."""
    check_folder(folder)
    joint = sample_joint("toe")
    joint_file, output, figure = (folder / f"{joint.name}{suffix}" for suffix in (".toml", ".condyle", ".png"))
    if joint_file.exists() and not overwrite and load_joint(joint_file).fingerprint != joint.fingerprint:
        raise CondyleError(f"{joint_file} holds another joint; it was kept: use another folder, or --overwrite")
    if figure.exists() and not (overwrite or output.exists()):
        raise CondyleError(f"{figure} is not from this demo; it was kept: use another folder, or --overwrite")
    with Runner(engine=engine, workers=workers, verify=False, overwrite=overwrite, progress=True) as runner:
        result = runner.run(joint, Plan(Grid(_STEPS[engine])), output)
    if overwrite or not joint_file.exists():
        save_joint(replace(joint, calibration=calibration_after(joint, result)), joint_file)
    plot(result, figure)
    return result, output, figure, joint_file
