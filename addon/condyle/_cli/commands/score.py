"""`condyle score`"""

import argparse
import sys
from pathlib import Path

from ..._errors import CondyleError
from ..._files.atomic import check_outputs
from ..arguments import Commands, add_engine, add_joint, add_method, open_joint


def add(commands: Commands) -> None:
    parser = commands.add_parser("score", help="score the poses in a table")
    add_joint(parser)
    parser.add_argument(
        "--poses",
        type=Path,
        required=True,
        metavar="IN.csv",
        help="columns fe, abad, lar, and tx, ty, tz unless the best translation is wanted",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    parser.add_argument("--ignore-collision", action="store_true", help="score poses that are not viable too")
    add_engine(parser)
    add_method(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    import numpy as np

    from ..._api.scores import score
    from ..._files.motion.poses import read_poses
    from ..._files.tables.table import write_table
    from ..._joints.pose import DEGREES_OF_FREEDOM
    from ..._joints.score import SUBSCORES

    joint = open_joint(args)
    check_outputs([args.output], [args.joint_file, args.poses, *joint.sources])
    poses = read_poses(args.poses, unit=joint.unit, turning=joint.turning, any_frames=True)
    if poses.given < 3:
        raise CondyleError(f"{args.poses} has no columns `abad` and `lar`; `condyle report` takes flexion alone")
    scores = score(joint, poses.configurations, engine=args.engine, ignore_collision=args.ignore_collision)
    translations = scores.configurations[:, 3:]
    columns = {
        **dict(zip(DEGREES_OF_FREEDOM, scores.configurations.T, strict=True)),
        "viable": np.where(poses.present, scores.viable, np.nan),
        **dict(zip(SUBSCORES, scores.subscores.T, strict=True)),
        "raw": scores.raw,
        "score": scores.score,
        "in_prism": np.where(np.isnan(translations[:, 0]), np.nan, joint.prism.contains(translations)),
        "engine": [scores.engine] * len(scores),
    }
    write_table(args.output, columns | ({"frame": poses.frames} if poses.numbered else {}))
    note = "" if scores.max_raw else "; no current calibration, so raw scores only"
    print(f"{args.output}: {scores.viable.sum():,} of {len(scores):,} viable ({scores.engine}){note}", file=sys.stderr)
