"""`condyle compare` and `condyle sensitivity`"""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_joint, open_joint
from ..columns import aligned
from ..sweeps import add_running, limit_threads, runner_from

if TYPE_CHECKING:
    from ..._explore.analysis.comparison import Comparison
    from ..._explore.analysis.specimens import Specimens


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "compare",
        help="compare two or more sweeps",
        description="Give the overlap of sweeps' high-scoring regions. Two are mapped by how their scores differ; "
        "more, or aligned ones, by the region that they all share.",
    )
    parser.add_argument("first", metavar="RESULT", type=Path)
    parser.add_argument("second", metavar="OTHER", type=Path)
    parser.add_argument("more", metavar="MORE", type=Path, nargs="*", default=[])
    parser.add_argument("--align", action="store_true", help="read all in the first one's frames, and give the turns")
    parser.add_argument("-o", "--output", metavar="MAP.png", type=Path, help="the figure: PNG, SVG or PDF")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    _add_shared(parser, "; with more sweeps or --align, a row for each sweep")
    parser.set_defaults(run=_compare)

    parser = commands.add_parser(
        "sensitivity",
        help="repeat a sweep with the wider prism, the other formula or another gap",
        description="Repeat a sweep with one choice changed, and compare the two. Running it again resumes.",
    )
    add_joint(parser)
    parser.add_argument("first", metavar="RESULT", type=Path, help="a finished sweep of that joint")
    parser.add_argument(
        "--vary",
        choices=("prism", "formula", "gap"),
        required=True,
        help="prism adds two steps at each end; gap loosens both of its limits by a quarter, unless one is given",
    )
    parser.add_argument("--least", type=float, metavar="LENGTH", help="the other least gap")
    parser.add_argument("--most", type=float, metavar="LENGTH", help="the other largest gap")
    parser.add_argument("-o", "--output", metavar="OTHER", type=Path, required=True, help="the new result file")
    parser.add_argument("--map", metavar="MAP.png", type=Path, help="the difference map (default: OTHER.png)")
    _add_shared(parser)
    add_running(parser)
    parser.set_defaults(run=_sensitivity)


def _add_shared(parser: argparse.ArgumentParser, otherwise: str = "") -> None:
    parser.add_argument(
        "--threshold", type=float, default=95.0, metavar="SCORE", help="what counts as high (default: 95)"
    )
    parser.add_argument(
        "--table", metavar="OUT.csv", type=Path, help=f"both scores and their difference, by rotation{otherwise}"
    )


def _compare(args: argparse.Namespace) -> None:
    from ..._api.comparisons import ComparisonFiles, compared

    files = ComparisonFiles(args.output, args.table, args.threshold)
    comparison = compared([args.first, args.second, *args.more], files, align=args.align)
    _print(comparison, args.json, table=args.table, map=args.output)


def _sensitivity(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.comparisons import ComparisonFiles, sensitivity

    files = ComparisonFiles(args.map or args.output.with_name(f"{args.output.name}.png"), args.table, args.threshold)
    check_outputs([args.output, files.figure, args.table], [args.joint_file])
    gap = {key: value for key in ("least", "most") if (value := getattr(args, key)) is not None}
    comparison = sensitivity(runner_from(args), open_joint(args), args.first, args.vary, args.output, files, **gap)
    _print(comparison, args.json, result=args.output, table=args.table, map=files.figure)


def _print(comparison: "Comparison | Specimens", as_json: bool, **paths: Path | None) -> None:
    from ..._explore.analysis.specimens import Specimens

    files = {kind: str(path) for kind, path in paths.items() if path}
    if as_json:
        print(json.dumps(comparison.summary | files))
        return
    if isinstance(comparison, Specimens):
        print(*_tables(comparison), sep="\n\n", end="\n\n")
    print(*comparison.sentences, *(f"{kind.capitalize()}: {path}" for kind, path in files.items()), sep="\n")


def _tables(found: "Specimens") -> list[str]:
    from ..._explore.analysis.specimens import range_texts

    names = [f"{number} {each.label}" for number, each in enumerate(found.specimens, 1)]
    regions = [(name, each.result.side, each.region) for name, each in zip(names, found.specimens, strict=True)]
    rows = [
        [name, side, *range_texts(region), None if region.cell_volume is None else f"{region.cell_volume:,.0f}"]
        for name, side, region in (*regions, ("Shared by all", "", found.shared))
    ]
    tables = [aligned([f"Score {found.threshold:g} and up", "Side", "FE", "ABAD", "LAR", "Volume (deg³)"], rows)]
    if len(names) > 2:
        shares = [[None if share is None else f"{share:.1%}" for share in row] for row in found.overlaps]
        headings = ["Overlap", *map(str, range(1, len(names) + 1))]
        tables.append(aligned(headings, [[name, *row] for name, row in zip(names, shares, strict=True)]))
    return tables
