"""`condyle compare` and `condyle sensitivity`"""

import argparse
import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._files.atomic import check_outputs
from ..arguments import Commands, add_joint, open_joint
from ..sweeps import add_running, limit_threads, pool_from

if TYPE_CHECKING:
    from ..._explore.result import Result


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
    from ..._files.result_file import load_result

    check_outputs([args.output, args.table], [args.first, args.second])
    _check(args, args.output)
    _report(load_result(args.first), load_result(args.second), args.output, args, {})


def _sensitivity(args: argparse.Namespace) -> None:
    limit_threads()
    from ..._api.runs import watched
    from ..._api.sweeps import on_its_own_scale, varied_job
    from ..._files.result_file import checkpoint_path, load_result
    from ..._jobs.sweeping import Sweep

    figure = args.map or args.output.with_name(f"{args.output.name}.png")
    baseline, joint = load_result(args.first), open_joint(args)
    outputs = args.output, checkpoint_path(args.output), figure, args.table
    check_outputs(outputs, [args.first, args.joint_file, *joint.sources])
    _check(args, figure)
    job = varied_job(joint, baseline, args.vary, args.output, overwrite=args.overwrite)
    with closing(pool_from(args)) as pool:
        result = watched(Sweep(job), pool, not args.quiet)
    _report(on_its_own_scale(baseline), result, figure, args, {"result": str(args.output)})


def _check(args: argparse.Namespace, figure: Path | None) -> None:
    from ..._explore.analysis.regions import check_threshold
    from ..._figures.style import format_of

    check_threshold(args.threshold)
    if figure:
        format_of(figure)


def _report(
    first: "Result", second: "Result", figure: Path | None, args: argparse.Namespace, files: dict[str, Any]
) -> None:
    from ..._api.figures import plot_comparison
    from ..._explore.analysis.comparison import compare
    from ..._files.comparison_table import write_comparison_table

    comparison = compare(first, second, args.threshold)
    if args.table:
        write_comparison_table(comparison, args.table)
        files["table"] = str(args.table)
    if figure:
        plot_comparison(comparison, figure)
        files["map"] = str(figure)
    if args.json:
        print(json.dumps(comparison.summary | files))
    else:
        print(*comparison.sentences, *(f"{kind.capitalize()}: {path}" for kind, path in files.items()), sep="\n")
