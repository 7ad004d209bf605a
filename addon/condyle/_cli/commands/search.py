"""`condyle search`"""

import argparse
from pathlib import Path

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_joint, open_joint
from ..sweeps import add_scoring, limit_threads, print_summary, runner_from

_BOUNDS = {
    **dict.fromkeys(("fe", "abad", "lar"), "degrees (default: all)"),
    **dict.fromkeys(("tx", "ty", "tz"), "in the joint's unit (default: the prism's)"),
}
_CHOICES = ("budget", "seed", "min_overlap", "max_gap", "min_score", "restarts", "climb", "resolution")


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "search",
        help="find a joint's viable poses without a grid",
        description="Breed new poses from the viable ones known, after APSE. Running it again resumes.",
    )
    add_joint(parser)
    parser.add_argument("-o", "--output", metavar="RESULT", type=Path, required=True, help="the result file")
    parser.add_argument("--budget", type=int, metavar="N", required=True, help="the most configurations to test")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="of the random numbers (default: 0)")
    parser.add_argument("--start", type=Path, metavar="IN.csv", help="poses to start from (default: it finds its own)")
    bounds = parser.add_argument_group("bounds", "Both ends are included, and equal ends hold one fixed.")
    for name, text in _BOUNDS.items():
        bounds.add_argument(f"--{name}", type=float, nargs=2, metavar=("LO", "HI"), help=text)
    viable = parser.add_argument_group("what a viable pose needs, besides bones that do not interpenetrate")
    viable.add_argument("--min-overlap", type=float, metavar="SHARE", help="of rays that hit, from 0 to 1")
    viable.add_argument("--max-gap", type=float, metavar="LENGTH", help="the mean length of the rays that hit")
    viable.add_argument("--min-score", type=float, metavar="SCORE", help="needs a calibrated joint")
    parser.add_argument("--no-restarts", dest="restarts", action="store_false", help="look for no separate islands")
    parser.add_argument("--no-climb", dest="climb", action="store_false", help="do not end by climbing to the best")
    text = "stop once hardly any new cells of this size are found; 0 spends the whole budget (default: 1)"
    parser.add_argument("--resolution", type=float, default=1.0, metavar="DEG", help=text)
    add_scoring(parser, "poses")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.searches import search_plan

    check_outputs([args.output], [args.joint_file, args.start])
    joint, bounds = open_joint(args), {name: getattr(args, name) for name in _BOUNDS}
    plan = search_plan(joint, args.output, args.start, bounds=bounds, **{key: getattr(args, key) for key in _CHOICES})
    with runner_from(args) as runner:
        print_summary(runner.run(joint, plan, args.output), args.output, as_json=args.json)
