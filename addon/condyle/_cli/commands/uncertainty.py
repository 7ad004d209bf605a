"""`condyle uncertainty`"""

import argparse
import json
from pathlib import Path

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_joint, open_joint
from ..sweeps import add_running, limit_threads


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "uncertainty",
        help="find how much of a map is owed to the rig",
        description="Sweep an ensemble of rigs, with the patches' rims and smoothing varied, where the threshold is in "
        "reach. It is a sensitivity to those choices, not a confidence interval. Running it again resumes.",
    )
    add_joint(parser)
    parser.add_argument("result", metavar="RESULT", type=Path, help="a finished sweep of that joint")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help="the new result file")
    parser.add_argument("--rigs", type=int, default=16, metavar="N", help="the original included (default: 16)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "--rim", type=float, default=5.0, metavar="PERCENT", help="how far rims move, of the radius (default: 5)"
    )
    parser.add_argument(
        "--threshold", type=float, default=95.0, metavar="SCORE", help="what counts as high (default: 95)"
    )
    add_running(parser)
    parser.set_defaults(run=_uncertainty)


def _uncertainty(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.ensembles import lines_of, summary_of, uncertainty

    check_outputs([args.output], [args.joint_file])
    names = ("rigs", "seed", "rim", "threshold", "workers", "scheduler", "wait", "overwrite")
    options = {name: getattr(args, name) for name in names}
    result = uncertainty(open_joint(args), args.result, args.output, progress=not args.quiet, **options)
    print(json.dumps(summary_of(result, args.output)) if args.json else "\n".join(lines_of(result, args.output)))
