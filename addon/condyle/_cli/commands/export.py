"""`condyle export` and `condyle coupling`: a result as tables."""

import argparse
import json
from pathlib import Path

from ..arguments import Commands
from ..columns import aligned


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "export", help="write a result as a table", description="Write a result as CSV, with one row for each pose."
    )
    parser.add_argument("result", metavar="RESULT", type=Path, help="the result of a sweep or a search")
    parser.add_argument("-o", "--output", metavar="OUT.csv", type=Path, required=True)
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="only the rows with this score and up")
    parser.add_argument(
        "--layout", choices=("condyle", "maya", "romfinder"), default="condyle", help="default: condyle"
    )
    parser.set_defaults(run=_export)

    parser = commands.add_parser(
        "coupling", help="print how far each degree of freedom of a search confines the others"
    )
    parser.add_argument("result", metavar="RESULT", type=Path, help="from `search`")
    parser.add_argument("-o", "--output", metavar="OUT.csv", type=Path, help="write each one's range given each other")
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="only the poses with this score and up")
    parser.add_argument("--json", action="store_true", help="print the numbers as JSON")
    parser.set_defaults(run=_coupling)


def _export(args: argparse.Namespace) -> None:
    from ..._api.results import export

    export(args.result, args.output, args.threshold, args.layout)


def _coupling(args: argparse.Namespace) -> None:
    from ..._api.results import coupling

    found = coupling(args.result, args.output, args.threshold)
    if args.json:
        print(json.dumps(found.numbers))
        return
    print(f"The share of its range that each degree of freedom keeps given another, in {len(found.values):,} poses")
    header, *lines = found.table
    print(aligned(header, lines), *found.slopes, sep="\n")
