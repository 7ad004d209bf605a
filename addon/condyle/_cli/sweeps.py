"""What the commands that sweep or search have in common."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._blender.command import is_blend
from .._errors import CondyleError
from .._jobs.launch import ONE_THREAD, in_blender
from .arguments import add_engine, add_method

if TYPE_CHECKING:
    from .._explore.result import Result
    from .._explore.sweep.plan import Plan
    from .._jobs.pool import Pool
    from .._joints.joint import Joint

_RANGES = {"fe": (-180.0, 180.0), "abad": (-90.0, 90.0), "lar": (-180.0, 180.0)}


def add_sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--step", type=float, default=5.0, metavar="DEG", help="default: 5")
    for name, (low, high) in _RANGES.items():
        text = f"from LO up to, but without, HI; equal ends hold it fixed (default: {low:g} {high:g})"
        parser.add_argument(f"--{name}", type=float, nargs=2, default=(low, high), metavar=("LO", "HI"), help=text)
    parser.add_argument("--refine", action="store_true", help="sweep the high scores again at 1 degree")
    parser.add_argument(
        "--refine-mode", choices=("box", "grow"), help="box, the paper's and the default, or the cheaper grow"
    )
    parser.add_argument(
        "--refine-threshold", type=float, metavar="SCORE", help="the score to refine from (default: 85)"
    )
    add_engine(parser)
    add_method(parser)
    parser.add_argument("--verify", action="store_true", help="have BVHTree rescore a sample of the winners")
    parser.add_argument("--calibrate", action="store_true", help="store the largest raw in the joint file")
    add_running(parser)


def add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument("--wait", type=float, metavar="SECONDS", help="for a cluster without workers (default: 600)")
    parser.add_argument("--overwrite", action="store_true", help="replace an output that holds something else")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def limit_threads() -> None:
    """A lone worker is this very process, and BLAS reads its number of threads as NumPy loads."""
    if "numpy" not in sys.modules:
        for name, value in ONE_THREAD.items():
            os.environ.setdefault(name, value)


def plan_from(args: argparse.Namespace) -> "Plan":
    from .._explore.grid import Grid
    from .._explore.sweep.plan import REFINE_THRESHOLD, Plan

    threshold = args.refine_threshold
    refine = args.refine_mode or ("box" if args.refine or threshold is not None else None)
    return Plan(
        Grid(args.step, args.fe, args.abad, args.lar), refine, REFINE_THRESHOLD if threshold is None else threshold
    )


def pool_from(args: argparse.Namespace) -> "Pool":
    from .._jobs.pool import open_pool

    return open_pool(args.workers, args.scheduler, wait=args.wait)


def sweep_joint(joint: "Joint", output: Path, pool: "Pool", args: argparse.Namespace) -> "Result":
    from .._api.runs import watched
    from .._jobs.sweeping import Job, Sweep

    if args.calibrate:
        check_calibratable(joint, args)
    verify = args.verify or in_blender()
    job = Job(
        joint=joint, plan=plan_from(args), engine=args.engine, output=output, overwrite=args.overwrite, verify=verify
    )
    result = watched(Sweep(job), pool, not args.quiet)
    if args.calibrate:
        calibrate_file(joint.sources[0], result)
    return result


def summary_of(result: "Result", path: Path) -> dict[str, Any]:
    from .._joints.pose import DEGREES_OF_FREEDOM

    best = None
    if (row := result.best) is not None:
        best = dict(zip(DEGREES_OF_FREEDOM, result.configurations[row].tolist(), strict=True))
        best["raw"] = float(result.raw[row])
    return {
        "joint": result.name,
        "result": str(path),
        "engine": result.engine,
        "unit": result.unit,
        **({"rotations": len(result)} if result.grid else {key: result.notes[key] for key in ("tested", "stopped")}),
        "viable": int(result.viable.sum()),
        "high_scoring": int(result.at_least().sum()),
        "best": best,
        "max_raw": result.max_raw,
        "provisional": result.provisional,
        "agreement": result.notes.get("agreement"),
    }


def print_summary(summary: dict[str, Any], *, as_json: bool = False) -> None:
    from .._explore.analysis.diagnostics import describe_agreement, describe_stop

    if as_json:
        print(json.dumps(summary))
        return
    searched = "tested" in summary
    counts = "{tested:,} configurations tested" if searched else "{rotations:,} rotations"
    counts = "{joint}: " + counts + ", {viable:,} viable, {high_scoring:,} scoring 95 and up ({engine} engine)"
    print(counts.format(**summary))
    if searched:
        print(describe_stop(summary["stopped"]))
    if summary["best"]:
        print("Best raw {raw:.5f} at fe {fe:g}, abad {abad:g}, lar {lar:g}".format(**summary["best"]))
    if summary["max_raw"]:
        provisional = f"; they are provisional, as only part of pose space was {'tested' if searched else 'swept'}"
        print(f"Scores are 100 at raw {summary['max_raw']:.5f}{provisional * summary['provisional']}")
    if summary["agreement"]:
        print(f"Check: {describe_agreement(summary['agreement'])}")
    print(f"Result: {summary['result']}")


def check_calibratable(joint: "Joint", args: argparse.Namespace) -> None:
    from .._files.joint_file import load_joint

    if not joint.sources or is_blend(joint.sources[0]):
        raise CondyleError("--calibrate writes to a joint file; in a .blend file, sweep from the panel to calibrate")
    if (args.viability or args.formula) and load_joint(joint.sources[0]).fingerprint != joint.fingerprint:
        raise CondyleError("--calibrate needs the joint file's own viability and formula; set them in that file")


def calibrate_file(path: Path, result: "Result") -> None:
    from .._explore.analysis.diagnostics import calibration_after
    from .._files.joint_file import load_joint, store_calibration

    # Read again, as the file may have been edited or calibrated while the sweep ran.
    joint = load_joint(path)
    if joint.fingerprint != result.fingerprint:
        raise CondyleError(
            f"{path} changed during the {result.method}, so it was not calibrated; the result was written"
        )
    calibration = calibration_after(joint, result)
    if calibration and calibration != joint.calibration:
        store_calibration(path, calibration)
