"""`condyle score`"""

import argparse
import sys
from pathlib import Path

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_axes, add_engine, add_joint, add_method, add_workers, open_joint


def add(commands: Commands) -> None:
    parser = commands.add_parser("score", help="score the poses in a table")
    add_joint(parser)
    parser.add_argument(
        "--poses",
        type=Path,
        required=True,
        metavar="IN.csv",
        help="columns fe, abad, lar, and tx, ty, tz unless the best translation is wanted",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    parser.add_argument("--ignore-collision", action="store_true", help="score poses that are not viable too")
    add_axes(parser)
    add_engine(parser)
    add_method(parser)
    add_workers(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..._api.scores import score_table

    joint = open_joint(args)
    check_outputs([args.output], [args.joint_file])
    scores = score_table(
        joint,
        args.poses,
        args.output,
        engine=args.engine,
        ignore_collision=args.ignore_collision,
        axes=args.translation_axes,
        workers=args.workers,
        progress=not args.quiet,
    )
    note = "" if scores.max_raw else "; no current calibration, so raw scores only"
    print(f"{args.output}: {scores.viable.sum():,} of {len(scores):,} viable ({scores.engine}){note}", file=sys.stderr)
