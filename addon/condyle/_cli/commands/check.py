"""`condyle check` and `condyle fit`: the defects of a mesh, and the shape that fits it."""

import argparse
import json
from pathlib import Path

from ..arguments import Commands


def add(commands: Commands) -> None:
    parser = commands.add_parser("check", help="name the defects of a bone's mesh")
    parser.add_argument("mesh", metavar="MESH", type=Path, help="a PLY, OBJ, STL, VTP, VTK, OFF or GLB file")
    parser.add_argument("--unit", help="um, mm, cm, in or m; with it, the bone's size is checked too")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_check)

    parser = commands.add_parser("fit", help="fit a cylinder, ellipsoid, plane or sphere to a patch")
    parser.add_argument(
        "mesh", metavar="MESH", type=Path, help="a PLY, OBJ, STL, VTP, VTK, OFF or GLB file; results are in its unit"
    )
    parser.add_argument("--shape", choices=("cylinder", "ellipsoid", "plane", "sphere"), required=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_fit)


def _check(args: argparse.Namespace) -> None:
    from ..._api.rigging.meshes import check_mesh

    found = check_mesh(args.mesh, args.unit)
    lines = [f"{args.mesh}: {found['faces']:,} faces{'' if found['defects'] else ', no defects'}"]
    print(json.dumps(found) if args.json else "\n  ".join(lines + [each["message"] for each in found["defects"]]))


def _fit(args: argparse.Namespace) -> None:
    import numpy as np

    from ..._api.rigging.meshes import fit_shape

    values = fit_shape(args.mesh, args.shape)
    if args.json:
        print(json.dumps({"shape": args.shape} | values))
        return
    for name, value in values.items():
        print(f"{name:<7}", *(f"{number:.7g}" for number in np.ravel(value)))
