"""`condyle picture` and `condyle gaps`: the bones in a pose, and where their surfaces meet."""

import argparse
import json
from pathlib import Path

from ...._files.atomic import check_outputs
from ...arguments import Commands, add_engine, add_joint, open_joint

_POSE = "fe abad lar, and tx ty tz unless the best translation is wanted"


def add(commands: Commands) -> None:
    picture = commands.add_parser("picture", help="draw the bones in a pose, with patches, rays, axes and the score")
    picture.add_argument("--pose", metavar="N", type=float, nargs="+", help=_POSE)
    picture.add_argument("--result", metavar="RESULT", type=Path, help="gives the calibration, and the default pose")
    picture.add_argument("--show", choices=("pose", "patches"), default="pose", help="default: pose")
    views = ("oblique", "medial", "lateral", "dorsal", "plantar")
    picture.add_argument("--view", choices=views, default="oblique", help="default: oblique")
    picture.add_argument("--zoom", type=float, default=1, help="default: 1")
    picture.add_argument("--no-rays", dest="rays", action="store_false", help="leave out the rays")
    picture.add_argument("--no-axes", dest="axes", action="store_false", help="leave out the frames' axes")
    gaps = commands.add_parser("gaps", help="map the gap and the area covered, in a pose or over a motion")
    poses = gaps.add_mutually_exclusive_group(required=True)
    poses.add_argument("--pose", dest="poses", metavar="N", type=float, nargs="+", help=_POSE)
    poses.add_argument("--poses", metavar="IN.csv", type=Path, help="a table of poses, such as `motion` writes")
    gaps.add_argument("--json", action="store_true", help="print the numbers as JSON")
    for parser, run in ((picture, run_picture), (gaps, run_gaps)):
        add_joint(parser)
        kinds = "a .png, .svg or .pdf"
        parser.add_argument("-o", "--output", metavar="OUT.png", type=Path, required=parser is picture, help=kinds)
        parser.add_argument("--dpi", type=float, default=300, help="default: 300")
        add_engine(parser)
        parser.set_defaults(run=run)


def run_picture(args: argparse.Namespace) -> None:
    from ...._api.publishing.pictures import picture

    check_outputs([args.output], [args.joint_file])
    names = ("result", "show", "view", "zoom", "rays", "axes", "dpi", "engine")
    picture(open_joint(args), args.output, args.pose, **{name: getattr(args, name) for name in names})


def run_gaps(args: argparse.Namespace) -> None:
    from ...._api.publishing.gap_maps import gaps, sentences_of

    check_outputs([args.output], [args.joint_file])
    numbers = gaps(open_joint(args), args.poses, args.output, dpi=args.dpi, engine=args.engine)
    print(json.dumps(numbers) if args.json else "\n".join(sentences_of(numbers)))
