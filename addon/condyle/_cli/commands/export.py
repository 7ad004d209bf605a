"""`condyle export`"""

import argparse
import warnings
from pathlib import Path

from ..._errors import CondyleWarning
from ..._files.atomic import check_outputs
from ..arguments import Commands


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
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    import numpy as np

    from ..._explore.analysis.regions import check_threshold
    from ..._files.motion.pose_export import write_maya, write_romfinder, write_scores
    from ..._files.result_file import load_result

    check_outputs([args.output], [args.result])
    result = load_result(args.result)
    if args.threshold is not None:
        check_threshold(args.threshold)
        result = result.subset(result.at_least(args.threshold))
    if args.layout == "maya":
        poses = result.configurations[result.viable]
        write_maya(args.output, poses, np.arange(1, len(poses) + 1), name=result.name, turning=result.turning)
    elif args.layout == "romfinder":
        write_romfinder(args.output, result.configurations, result.viable, turning=result.turning)
    else:
        write_scores(args.output, result)
    if result.provisional and result.max_raw and (args.layout == "condyle" or args.threshold is not None):
        warnings.warn("the scores are provisional: only part of pose space was visited", CondyleWarning, stacklevel=1)
