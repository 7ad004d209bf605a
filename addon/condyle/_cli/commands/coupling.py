"""`condyle coupling`"""

import argparse
import json
from pathlib import Path

from ..._files.atomic import check_outputs
from ..arguments import Commands
from ..columns import aligned


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "coupling", help="print how far each degree of freedom of a search confines the others"
    )
    parser.add_argument("result", metavar="RESULT", type=Path, help="from `search`")
    parser.add_argument("-o", "--output", metavar="OUT.csv", type=Path, help="write each one's range given each other")
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="only the poses with this score and up")
    parser.add_argument("--json", action="store_true", help="print the numbers as JSON")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..._explore.analysis.coupling import coupling_of
    from ..._files.result_file import load_result
    from ..._files.tables.table import write_table

    check_outputs([args.output], [args.result])
    coupling = coupling_of(load_result(args.result), args.threshold)
    if args.output:
        rows = [
            (pair.name, pair.given, *along, *ends, count)
            for pair in coupling.pairs.values()
            for along, ends, count in zip(pair.slices, pair.ranges, pair.poses, strict=True)
        ]
        headings = ("name", "given", "given_low", "given_high", "low", "high", "poses")
        write_table(args.output, {heading: [row[place] for row in rows] for place, heading in enumerate(headings)})
    if args.json:
        print(json.dumps(coupling.numbers))
        return
    print(f"The share of its range that each degree of freedom keeps given another, in {len(coupling.values):,} poses")
    header, *lines = coupling.table
    print(aligned(header, lines))
    for sentence in coupling.slopes:
        print(sentence)
