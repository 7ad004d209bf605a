"""`condyle ligaments`"""

import argparse
from pathlib import Path

from ...arguments import Commands, add_joint, open_joint


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "ligaments",
        help="add a table of ligaments to a joint",
        description="Write a joint file with the ligaments of a table. Each replaces any of the same name.",
    )
    add_joint(parser)
    parser.add_argument("table", metavar="TABLE", type=Path, help="a row for each: name, proximal_x … distal_z")
    parser.add_argument("-o", "--output", metavar="OUT.toml", type=Path, required=True, help="the new joint file")
    parser.add_argument(
        "--strain", type=float, metavar="PERCENT", help="over its slack_length, for a row without a max_length"
    )
    parser.add_argument(
        "--reference",
        type=float,
        nargs=6,
        metavar=("FE", "ABAD", "LAR", "TX", "TY", "TZ"),
        help="the pose in which a row without a slack_length has no strain",
    )
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--wrap", action="store_const", const=True, help="wrap all round the bones")
    ways.add_argument("--straight", dest="wrap", action="store_const", const=False, help="wrap none")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ...._api.tissue.ligaments import add_ligaments
    from ...._files.atomic import check_outputs

    # Writing it anew would lose its comments.
    check_outputs([args.output], [args.joint_file])
    options = {key: getattr(args, key) for key in ("strain", "reference", "wrap")}
    joint = add_ligaments(open_joint(args), args.table, args.output, **options)
    print(f"{args.output}: {len(joint.ligaments)} ligaments, {sum(each.wrap for each in joint.ligaments)} wrapped")
