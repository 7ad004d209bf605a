"""`condyle pgls`"""

import argparse
import json
from pathlib import Path
from typing import Any

from ..arguments import Commands
from ..columns import aligned
from ..options import options_of


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "pgls",
        help="phylogenetic regression and ANCOVA",
        description="Regress one column on another across a tree, under Pagel's lambda.",
    )
    parser.add_argument("data", metavar="DATA.csv", type=Path, help="a row for each tip, named in the column `taxon`")
    parser.add_argument("tree", metavar="TREE", type=Path, help="Newick or Nexus")
    parser.add_argument("--x", metavar="COL", required=True, help="the predictor")
    parser.add_argument("--y", metavar="COL", required=True, help="the response")
    parser.add_argument("--group", metavar="COL", help="compare these groups by phylANCOVA")
    parser.add_argument("--log", choices=("x", "y", "both"), help="take base-10 logarithms")
    parser.add_argument("--lambda", dest="lambda_", metavar="VALUE", type=float, help="default: maximum likelihood")
    parser.add_argument("--drop-unmatched", action="store_true", help="leave out taxa without a tip, row or value")
    parser.add_argument("--tree-number", metavar="N", type=int, help="in a file of several, counted from 1")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    dating = parser.add_argument_group('"equal" time calibration')
    dating.add_argument("--ages", metavar="TABLE", type=Path, help="taxon, FAD and LAD in Ma; may be DATA.csv itself")
    dating.add_argument("--root-length", metavar="MYR", type=float, help="the root's age less the oldest FAD")
    dating.add_argument("--to-last", action="store_true", help="extend each tip to its LAD")
    dating.add_argument("--write-tree", metavar="OUT.nwk", type=Path, help="the tree as it was used")
    bands = parser.add_argument_group("confidence and prediction bands")
    bands.add_argument(
        "--bands", choices=("textbook", "evomap"), default="textbook", help="t on n - 2 (default) or n df"
    )
    bands.add_argument("--at", metavar="X", type=float, nargs="+", help="where --json gives them (default: each taxon)")
    bands.add_argument("--plot", metavar="PLOT.png", type=Path, help="PNG, SVG or PDF")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..._api.phylogeny import pgls

    found = pgls(**options_of(args))
    print(json.dumps(found) if args.json else _text(found))


def _text(found: dict[str, Any]) -> str:
    ends = ("the bound" if end is None else f"{end:.3g}" for end in found["lambda_interval"] or ())
    how = "fixed" if found["lambda_fixed"] else f"95% from {' to '.join(ends)}"
    blocks = [
        f"{found['y']} on {found['x']}, {found['n']} taxa\n"
        f"lambda {found['lambda']:.6g} ({how}); log likelihood {found['log_likelihood']:.6g}\n"
        f"R2 {found['r2']:.4g}; F {found['F']:.5g} on 1 and {found['n'] - 2} df; p {found['p']:.3g}",
        aligned(["", "estimate", "SE"], [[key, found[key], found[f"se_{key}"]] for key in ("intercept", "slope")]),
        aligned(
            ["signal", "lambda", "p"], [[found[k], each["lambda"], each["p"]] for k, each in found["signal"].items()]
        ),
    ]
    if "groups" in found:
        keys = ["group", "n", "intercept", "slope"]
        blocks.append(aligned(keys, [[each[key] for key in keys] for each in found["groups"]]))
        tests = {f"{what}s among groups": found[f"ancova_{what}"] for what in ("intercept", "slope")}
        for each in found["between"] if len(found["groups"]) > 2 else ():
            for what in ("intercept", "slope"):
                tests[f"{what}: {each['group']} against {each['other'] or 'the rest'}"] = each[what]
        keys = ["F", "df1", "df2", "p", "alpha"]
        blocks.append(
            aligned(["ANCOVA", *keys], [[name, *(test[key] for key in keys)] for name, test in tests.items()])
        )
    return "\n\n".join(blocks)
