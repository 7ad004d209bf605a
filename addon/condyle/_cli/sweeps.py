"""What the commands that sweep or search have in common."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .._jobs.launch import ONE_THREAD
from .arguments import add_engine, add_method, add_workers

if TYPE_CHECKING:
    from .._api.runs import Runner
    from .._explore.result import Result
    from .._explore.sweep.plan import Plan

_RANGES = {"fe": (-180.0, 180.0), "abad": (-90.0, 90.0), "lar": (-180.0, 180.0)}


def add_sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--step", type=float, default=5.0, metavar="DEG", help="default: 5")
    for name, (low, high) in _RANGES.items():
        text = f"from LO up to, but without, HI; equal ends hold it fixed (default: {low:g} {high:g})"
        parser.add_argument(f"--{name}", type=float, nargs=2, default=(low, high), metavar=("LO", "HI"), help=text)
    parser.add_argument("--refine", action="store_true", help="sweep the high scores again at 1 degree")
    parser.add_argument(
        "--refine-mode", choices=("box", "grow"), help="box, the paper's and the default, or the cheaper grow"
    )
    parser.add_argument(
        "--refine-threshold", type=float, metavar="SCORE", help="the score to refine from (default: 85)"
    )
    parser.add_argument("--guided", action="store_true", help="refine by prediction: far quicker, and spot-checked")
    add_scoring(parser, "winners")


def add_scoring(parser: argparse.ArgumentParser, rows: str) -> None:
    add_engine(parser)
    add_method(parser)
    parser.add_argument("--verify", action="store_true", help=f"have BVHTree rescore a sample of the {rows}")
    parser.add_argument("--calibrate", action="store_true", help="store the largest raw in the joint file")
    add_running(parser)


def add_running(parser: argparse.ArgumentParser) -> None:
    add_workers(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument("--wait", type=float, metavar="SECONDS", help="for a cluster without workers (default: 600)")
    parser.add_argument("--overwrite", action="store_true", help="replace an output that holds something else")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def limit_threads() -> None:
    """A lone worker is this very process, and BLAS reads its number of threads as NumPy loads."""
    if "numpy" not in sys.modules:
        for name, value in ONE_THREAD.items():
            os.environ.setdefault(name, value)


def plan_from(args: argparse.Namespace) -> "Plan":
    from .._explore.grid import Grid
    from .._explore.sweep.plan import REFINE_THRESHOLD, Plan

    threshold = args.refine_threshold
    refine = args.refine_mode or ("box" if args.refine or args.guided or threshold is not None else None)
    grid = Grid(args.step, args.fe, args.abad, args.lar)
    return Plan(grid, refine, REFINE_THRESHOLD if threshold is None else threshold, args.guided)


def runner_from(args: argparse.Namespace) -> "Runner":
    """From those flags of `add_scoring` and `add_running` that the command has."""
    from .._api.runs import Runner

    names = ("engine", "workers", "scheduler", "wait", "overwrite", "calibrate")
    options = {name: value for name, value in vars(args).items() if name in names}
    return Runner(**options, verify=getattr(args, "verify", None) or None, progress=not args.quiet)


def print_summary(result: "Result", path: Path, *, as_json: bool = False) -> None:
    from .._api.results import sentences_of, summary_of

    summary = summary_of(result, path)
    print(json.dumps(summary) if as_json else "\n".join(sentences_of(summary)))
