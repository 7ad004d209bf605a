"""`condyle compare` and `condyle sensitivity`"""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_joint, open_joint
from ..sweeps import add_running, limit_threads, runner_from

if TYPE_CHECKING:
    from ..._explore.analysis.comparison import Comparison


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "compare",
        help="compare two sweeps",
        description="Give the overlap of two sweeps' high-scoring regions, and map how their scores differ.",
    )
    parser.add_argument("first", metavar="RESULT", type=Path)
    parser.add_argument("second", metavar="OTHER", type=Path)
    parser.add_argument("-o", "--output", metavar="MAP.png", type=Path, help="the difference map: PNG, SVG or PDF")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    _add_shared(parser)
    parser.set_defaults(run=_compare)

    parser = commands.add_parser(
        "sensitivity",
        help="repeat a sweep with the wider prism or the other formula",
        description="Repeat a sweep with one choice changed, and compare the two. Running it again resumes.",
    )
    add_joint(parser)
    parser.add_argument("first", metavar="RESULT", type=Path, help="a finished sweep of that joint")
    parser.add_argument("--vary", choices=("prism", "formula"), required=True, help="prism adds two steps at each end")
    parser.add_argument("-o", "--output", metavar="OTHER", type=Path, required=True, help="the new result file")
    parser.add_argument("--map", metavar="MAP.png", type=Path, help="the difference map (default: OTHER.png)")
    _add_shared(parser)
    add_running(parser)
    parser.set_defaults(run=_sensitivity)


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold", type=float, default=95.0, metavar="SCORE", help="what counts as high (default: 95)"
    )
    parser.add_argument("--table", metavar="OUT.csv", type=Path, help="both scores and their difference, by rotation")


def _compare(args: argparse.Namespace) -> None:
    from ..._api.comparisons import ComparisonFiles, compare_files

    comparison = compare_files(args.first, args.second, ComparisonFiles(args.output, args.table, args.threshold))
    _print(comparison, args.json, table=args.table, map=args.output)


def _sensitivity(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.comparisons import ComparisonFiles, sensitivity

    files = ComparisonFiles(args.map or args.output.with_name(f"{args.output.name}.png"), args.table, args.threshold)
    check_outputs([args.output, files.figure, args.table], [args.joint_file])
    comparison = sensitivity(runner_from(args), open_joint(args), args.first, args.vary, args.output, files)
    _print(comparison, args.json, result=args.output, table=args.table, map=files.figure)


def _print(comparison: "Comparison", as_json: bool, **paths: Path | None) -> None:
    files = {kind: str(path) for kind, path in paths.items() if path}
    if as_json:
        print(json.dumps(comparison.summary | files))
    else:
        print(*comparison.sentences, *(f"{kind.capitalize()}: {path}" for kind, path in files.items()), sep="\n")
