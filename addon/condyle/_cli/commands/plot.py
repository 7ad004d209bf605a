"""`condyle plot`: the pose map of a result."""

import argparse
from pathlib import Path

from ..arguments import Commands
from ..options import options_of


def add(commands: Commands) -> None:
    parser = commands.add_parser("plot", help="draw the pose map of a result")
    parser.add_argument("result", metavar="RESULT", type=Path, help="from `sweep` or `search`")
    parser.add_argument("-o", "--output", metavar="MAP.png", type=Path, required=True, help="a .png, .svg or .pdf")
    parser.add_argument("--poses", metavar="IN.csv", type=Path, help="measured poses to draw over the map")
    views = ("all", "3d", "fe-lar", "fe-abad", "convergence", "coupling")
    parser.add_argument("--view", choices=views, default="all", help="default: all; the last two are for a search")
    colours = ("score", "viability", "limits", "share")
    parser.add_argument(
        "--colour",
        choices=colours,
        default="score",
        help="default: score; limits are of soft tissue, and share of an ensemble",
    )
    parser.add_argument("--threshold", metavar="SCORE", type=float, default=95, help="a high score; default: 95")
    parser.add_argument("--high-only", action="store_true", help="draw only the high-scoring region")
    parser.add_argument("--cosine", action="store_true", help="draw fe as fe·cos(abad)")
    parser.add_argument("--against", metavar="RESULT", type=Path, help="draw this sweep's difference from RESULT")
    parser.add_argument("--dpi", type=float, default=300, help="default: 300")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..._api.figures import plot

    plot(**options_of(args))
