"""`condyle report` and `condyle volume`: a result as a page, and its volumes and ranges alone."""

import argparse
import json
from pathlib import Path

from ..._errors import CondyleError
from ..._files.atomic import check_outputs
from ..arguments import Commands, read_joint
from ..options import options_of


def add(commands: Commands) -> None:
    report = commands.add_parser("report", help="write a result's figures, tables and methods as one HTML page")
    volume = commands.add_parser("volume", help="print the volumes and ranges of a result's regions")
    report.add_argument("-o", "--output", metavar="REPORT.html", type=Path, required=True)
    report.add_argument("--poses", metavar="IN.csv", type=Path, help="measured poses to find on the map")
    report.add_argument("--cosine", action="store_true", help="draw fe as fe·cos(abad)")
    for parser, run in ((report, run_report), (volume, run_volume)):
        parser.add_argument("result", metavar="RESULT", type=Path, help="from `sweep` or `search`")
        parser.add_argument("--threshold", metavar="SCORE", type=float, default=95, help="a high score; default: 95")
        parser.add_argument("--alpha", metavar="DEGREES", type=float, help="the alpha radius; default: 1.5 cells")
        parser.add_argument("--json", action="store_true", help="print the numbers as JSON")
        parser.set_defaults(run=run)
    report.add_argument("joint", metavar="JOINT", type=Path, nargs="?", help="its joint, for pictures of the bones")
    report.add_argument("--joint", dest="joint_name", metavar="NAME", help="which joint, if a .blend file has several")


def run_report(args: argparse.Namespace) -> None:
    from ..._api.publishing.reports import report

    options = options_of(args)
    if (name := options.pop("joint_name")) is not None and args.joint is None:
        raise CondyleError("--joint names a joint of a .blend file; give the joint's file after the result")
    check_outputs([args.output], [args.joint])
    options["joint"] = args.joint and read_joint(args.joint, name)
    numbers = report(**options)
    if args.json:
        print(json.dumps(numbers))
    elif numbers["map_share"] is not None:
        print(f"{numbers['map_share']:.1%} of the measured poses fall in cells that score {args.threshold:g} and up")


def run_volume(args: argparse.Namespace) -> None:
    from ..._api.results import volumes

    extents, numbers = volumes(args.result, args.threshold, args.alpha)
    if args.json:
        print(json.dumps(numbers))
        return
    for extent in extents:
        print(extent.label, *(f"  {key:<23}{text}" for key, text in extent.rows().items()), sep="\n")
    if numbers["provisional"]:
        print("Scores are provisional: only part of pose space was visited")
