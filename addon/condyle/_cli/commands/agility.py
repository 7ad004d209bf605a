"""`condyle agility`"""

import argparse
import json
from pathlib import Path

from ..arguments import Commands
from ..columns import aligned

_INDICES = ("force", "caudofemoralis", "moment")


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "agility",
        help="turning agility of a table of specimens",
        description="The force and moment indices of each specimen, planted and on one leg.",
    )
    parser.add_argument("table", metavar="SPECIMENS.csv", type=Path, help="as `condyle mass --add-to` writes it")
    parser.add_argument("-o", "--output", metavar="OUT.csv", type=Path, help="the table with its indices")
    parser.add_argument("--plot", metavar="PLOT.png", type=Path, help="agility against mass, by group; PNG, SVG or PDF")
    parser.add_argument("--index", choices=_INDICES, default="force", help="the one to plot (default: force)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..._api.bodies import agility_table

    found = agility_table(args.table, args.output, args.plot, args.index)
    if args.json:
        print(json.dumps(found))
        return
    rows = found["specimens"]
    if not args.output:
        shown = [name for name in _INDICES if any(row[f"agility_{name}_planted"] for row in rows)]
        keys = [f"agility_{name}_{stance}" for name in shown for stance in ("planted", "one_leg")]
        headings = [heading for name in shown for heading in (f"{name}: planted", "one leg")]
        print(
            aligned(["", "mass (kg)", *headings], [[row[key] for key in ("taxon", "mass_kg", *keys)] for row in rows])
        )
    for note in found["notes"]:
        print(note)
