"""`condyle sweep`, `condyle batch`, `condyle calibrate` and `condyle demo`"""

import argparse
import json
from pathlib import Path

from ..._errors import CondyleError, say
from ..._files.atomic import check_outputs
from ..arguments import Commands, add_engine, add_joint, open_joint
from ..sweeps import add_sweep, limit_threads, plan_from, print_summary, runner_from


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "sweep",
        help="score every rotation of a joint",
        description="Find the best viable translation at every rotation of a grid. Running it again resumes.",
    )
    add_joint(parser)
    parser.add_argument("-o", "--output", metavar="RESULT", type=Path, required=True, help="the result file")
    add_sweep(parser)
    parser.set_defaults(run=_sweep)

    parser = commands.add_parser(
        "batch",
        help="sweep many joints",
        description="Sweep each joint in turn, into DIR/NAME.condyle. Running it again resumes.",
    )
    parser.add_argument("joint_files", metavar="JOINT", type=Path, nargs="+", help="joint files, or a .blend file")
    parser.add_argument(
        "--joint", dest="names", metavar="NAME", action="append", help="a joint of the .blend file; give one for each"
    )
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder for the results")
    add_sweep(parser)
    parser.set_defaults(run=_batch)

    parser = commands.add_parser(
        "calibrate",
        help="find and store the largest raw of each joint",
        description="Find the largest raw of the 1 degree lattice by climbing, with no map, and store it in each file.",
    )
    parser.add_argument("joint_files", metavar="JOINT", type=Path, nargs="+", help="joint files")
    parser.add_argument("--workers", type=int, metavar="N", help="joints at a time; default: one for each core")
    parser.add_argument("--json", action="store_true", help="print each joint's name, file and max_raw as JSON")
    parser.set_defaults(run=_calibrate)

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
    parser.set_defaults(run=_demo)


def _sweep(args: argparse.Namespace) -> None:
    limit_threads()
    plan = plan_from(args)  # An impossible step is refused before the meshes are read.
    check_outputs([args.output], [args.joint_file])
    with runner_from(args) as runner:
        print_summary(runner.run(open_joint(args), plan, args.output), args.output, as_json=args.json)


def _batch(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.results import summary_of
    from ..._api.sweeps import batch

    joints = (
        (path, open_joint(argparse.Namespace(**vars(args), joint_file=path, joint_name=name)))
        for path in args.joint_files
        for name in args.names or [None]
    )
    summaries, failures = [], {}
    with runner_from(args) as runner:
        for joint, output, result in batch(runner, joints, plan_from(args), args.output):
            if isinstance(result, CondyleError):
                failures[joint.name] = str(result)
                say(f"{joint.name}: {result}")
                continue
            summaries.append(summary_of(result, output))
            if not args.json:
                print_summary(result, output)
    if args.json:
        print(json.dumps({"sweeps": summaries, "failed": failures}))
    if failures:
        raise CondyleError(f"{len(failures)} of {len(failures) + len(summaries)} joints failed: {', '.join(failures)}")


def _calibrate(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.calibrations import calibrate_files

    done, failures = [], {}
    for path, joint in calibrate_files(args.joint_files, args.workers):
        if isinstance(joint, CondyleError):
            failures[str(path)] = str(joint)
            continue
        done.append({"name": joint.name, "file": str(path), "max_raw": joint.max_raw})
        if not args.json:
            print(f"{joint.name}: scores are 100 at raw {joint.max_raw:.5f}, stored in {path}", flush=True)
    if args.json:
        print(json.dumps({"joints": done, "failed": failures}))
    if failures:
        raise CondyleError("; ".join(failures.values()))


def _demo(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.demo import demo

    result, output, figure, joint_file = demo(args.output, args.engine, args.workers, args.overwrite)
    print_summary(result, output)
    print(f"Map: {figure}\nJoint: {joint_file}")
