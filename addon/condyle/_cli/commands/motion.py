"""`condyle motion`: a joint's poses in a recording."""

import argparse
import json
from pathlib import Path

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_axes, add_engine, add_joint, add_method, add_workers, open_joint


def add(commands: Commands) -> None:
    parser = commands.add_parser("motion", help="turn measured motion into a joint's poses, and score them")
    add_joint(parser)
    parser.add_argument("file", metavar="FILE", type=Path, help="matrices of both bones or the proximal one; or angles")
    parser.add_argument("distal_file", metavar="FILE", type=Path, nargs="?", help="matrices of the distal bone")
    parser.add_argument("-o", "--output", metavar="OUT.csv", type=Path, required=True)
    parser.add_argument("--proximal", metavar="NAME", help="the proximal body; its number in a file with no header")
    parser.add_argument("--distal", metavar="NAME", help="the distal body")
    parser.add_argument("--name", metavar="NAME", help="the joint to read from a Maya table with several")
    parser.add_argument(
        "--columns", metavar="DOF=HEADING", nargs="+", default=[], help="for other headings: fe=-knee_angle_r ..."
    )
    add_axes(parser)
    parser.add_argument("--unit", help="of the files' translations; default: the joint's, or m for OpenSim's")
    parser.add_argument("--frames", metavar=("FIRST", "LAST"), type=int, nargs=2, help="keep only these")
    parser.add_argument("--layout", choices=("condyle", "maya", "romfinder"), default="condyle", help="of the output")
    parser.add_argument("--result", metavar="RESULT", type=Path, help="a sweep, to find the poses on its map")
    parser.add_argument("--threshold", metavar="SCORE", type=float, default=95, help="a high score; default: 95")
    parser.add_argument("--ignore-collision", action="store_true", help="score interpenetrating frames too")
    parser.add_argument("--no-score", action="store_true", help="convert only: test no frame against the bones")
    add_engine(parser)
    add_method(parser)
    add_workers(parser)
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..._api.motion import columns_from, motion, sentences_of, summary_of

    check_outputs([args.output], [args.joint_file, args.file, args.distal_file, args.result])
    names = ("proximal", "distal", "name", "unit", "frames", "ignore_collision", "result", "threshold", "layout")
    options = {name: getattr(args, name) for name in (*names, "output", "workers", "translation_axes")}
    options["columns"] = columns_from(args.columns)
    engine = None if args.no_score else args.engine
    measured = motion(open_joint(args), args.file, args.distal_file, engine=engine, progress=not args.quiet, **options)
    print(json.dumps(summary_of(measured)) if args.json else "\n".join(sentences_of(measured)))
