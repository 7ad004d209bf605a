"""`condyle report` and `condyle volume`: a result as a page, and its volumes and ranges alone."""

import argparse
import json
from pathlib import Path

from ..arguments import Commands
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


def run_report(args: argparse.Namespace) -> None:
    from ..._api.figures import report

    numbers = report(**options_of(args))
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
