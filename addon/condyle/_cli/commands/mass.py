"""`condyle mass`"""

import argparse
import json
from pathlib import Path
from typing import Any

from ..arguments import Commands
from ..columns import aligned
from ..options import options_of


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "mass",
        help="mass, centre of mass and inertia of a body",
        description="Weigh a body that lies along x. Lengths are in m, densities in kg/m3 and areas in cm2.",
    )
    parser.add_argument("source", metavar="FILE", type=Path, help="slices, contours, a closed mesh or a lateral image")
    parser.add_argument("dorsal", metavar="DORSAL", type=Path, nargs="?", help="the dorsal image")
    parser.add_argument("--exponent", type=float, default=2.3, help="of the sections; 2 is an ellipse (default: 2.3)")
    parser.add_argument("--density", type=float, default=1000.0, help="default: 1000")
    parser.add_argument("--method", choices=("exact", "paper", "gdi"), default="exact", help="default: exact")
    parser.add_argument("--regions", metavar="TABLE", type=Path, help="region, start, exponent, density, air")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _add_shape(parser.add_argument_group("contours, images and meshes"))
    _add_agility(parser.add_argument_group("agility"))
    out = parser.add_argument_group("files to write")
    out.add_argument("--write-slices", metavar="OUT.csv", type=Path, help="the sections")
    out.add_argument("--write-mesh", metavar="OUT.ply", type=Path, help="the lofted body and legs")
    out.add_argument("--add-to", metavar="SPECIMENS.csv", type=Path, help="add this body to a table of specimens")
    out.add_argument("--taxon", help="its name there")
    out.add_argument("--group", help="its group there")
    out.add_argument("--replace", action="store_true", help="replace a specimen of that name")
    parser.set_defaults(run=run)


def _add_shape(group: Any) -> None:
    group.add_argument("--length", metavar="M", type=float, help="scale the body to this length")
    group.add_argument("--known-length", metavar="M", type=float, help="scale by a known length, such as the femur's")
    group.add_argument("--drawn-length", metavar="UNITS", type=float, help="that length as drawn, as in pixels")
    group.add_argument("--scale", metavar="M", type=float, help="metres to a unit or a pixel")
    group.add_argument("--slices", metavar="N", type=int, default=100, help="60 or more (default: 100)")
    group.add_argument("--head", choices=("left", "right"), default="left", help="left is low x (default: left)")
    group.add_argument("--up", choices=("z", "y"), default="z", help="a mesh's vertical axis (default: z)")
    group.add_argument("--leg", metavar="FILE", type=Path, help="one leg's lateral image, or its mesh")
    group.add_argument("--leg-half-width", metavar="M", type=float, help="from the femur to the outside of the thigh")
    group.add_argument("--leg-offset", metavar="M", type=float, help="from the midline (default: at the body wall)")
    group.add_argument("--leg-taper", action="store_true", help="narrow the leg with its lateral outline")


def _add_agility(group: Any) -> None:
    group.add_argument("--ilium-area", metavar="CM2", type=float, help="in lateral view")
    group.add_argument("--caudofemoralis-area", metavar="CM2", type=float, help="its greatest section")
    group.add_argument(
        "--tail",
        metavar=("DEPTH", "WIDTH", "HEIGHT"),
        nargs=3,
        type=float,
        help="instead of that area: the depth below the caudal ribs, and the centrum's width and height",
    )
    group.add_argument("--sensitivity", action="store_true", help="low, best and high; needs trunk and tail regions")
    group.add_argument("--ribcage", metavar="SHARE", type=float, default=0.1, help="width varied by (default: 0.1)")


def run(args: argparse.Namespace) -> None:
    from ..._api.bodies import mass

    found = mass(**options_of(args))
    print(json.dumps(found) if args.json else _text(found))


def _text(found: dict[str, Any]) -> str:
    rows = {f"axial body, {name}": each for name, each in found["methods"].items()}
    for label, key in (("one leg", "leg"), ("body and one leg", "one_leg"), ("body and both legs", "whole")):
        if found[key]:
            rows[f"{label}, {found['method']}"] = found[key]
    blocks = [
        aligned(
            ["", "mass (kg)", "centre x (m)", "yaw inertia (kg m2)"],
            [[label, each["mass"], each["com"], each["yaw_inertia"]] for label, each in rows.items()],
        )
    ]
    if len(found["methods"]) == 1:
        tensor = zip("xyz", found["centre_of_mass"], found["inertia_tensor"], strict=True)
        blocks.append(aligned(["", "centre (m)", "inertia x", "y", "z"], [[a, c, *row] for a, c, row in tensor]))
    agility = found["agility"]
    if areas := [[key, agility[key]] for key in ("ilium_area_cm2", "caudofemoralis_area_cm2") if agility[key]]:
        indices = [
            [name, agility[f"agility_{name}_planted"], agility[f"agility_{name}_one_leg"]]
            for name in ("force", "caudofemoralis", "moment")
        ]
        blocks += [aligned(["muscle", ""], areas), *found["notes"], aligned(["agility", "planted", "one leg"], indices)]
    if "sensitivity" in found:
        ranges = [[name, each["low"], each["best"], each["high"]] for name, each in found["sensitivity"].items()]
        blocks.append(aligned(["sensitivity", "low", "best", "high"], ranges))
    return "\n\n".join(blocks)
