"""`condyle demo`"""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..._errors import CondyleError
from ..._files.atomic import check_folder
from ..arguments import Commands, add_engine
from ..sweeps import limit_threads, print_summary, summary_of

_STEPS = {"compiled": 10, "bvhtree": 30}


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "demo",
        help="sweep a built-in joint and draw its map",
        description="Sweep a generated toe joint, and write its joint file, the result and the map.",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, default="condyle-demo", help="default: condyle-demo"
    )
    add_engine(parser)
    parser.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same names")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.figures import plot
    from ..._api.runs import watched
    from ..._explore.analysis.diagnostics import calibration_after
    from ..._explore.grid import Grid
    from ..._explore.sweep.plan import Plan
    from ..._files.joint_file import load_joint, save_joint
    from ..._jobs.pool import open_pool
    from ..._jobs.sweeping import Job, Sweep
    from ..._samples.joints import sample_joint

    check_folder(args.output)
    joint = sample_joint("toe")
    joint_file, output, figure = (args.output / f"{joint.name}{suffix}" for suffix in (".toml", ".condyle", ".png"))
    if joint_file.exists() and not args.overwrite and load_joint(joint_file).fingerprint != joint.fingerprint:
        raise CondyleError(f"{joint_file} holds another joint; it was kept: use another folder, or --overwrite")
    if figure.exists() and not (args.overwrite or output.exists()):
        raise CondyleError(f"{figure} is not from this demo; it was kept: use another folder, or --overwrite")
    job = Job(
        joint=joint, plan=Plan(Grid(_STEPS[args.engine])), engine=args.engine, output=output, overwrite=args.overwrite
    )
    with closing(open_pool(args.workers)) as pool:
        result = watched(Sweep(job), pool, progress=True)
    if args.overwrite or not joint_file.exists():
        save_joint(replace(joint, calibration=calibration_after(joint, result)), joint_file)
    plot(result, figure)
    print_summary(summary_of(result, output))
    print(f"Map: {figure}\nJoint: {joint_file}")
