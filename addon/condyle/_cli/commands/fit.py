"""`condyle fit`: the cylinder, plane or sphere that fits a mesh."""

import argparse
import json
from pathlib import Path

from ..._errors import CondyleError
from ..arguments import Commands

_VALUES = {
    "cylinder": ("centre", "axis", "radius", "height", "rms"),
    "plane": ("centre", "axis", "rms"),
    "sphere": ("centre", "radius", "rms"),
}


def add(commands: Commands) -> None:
    parser = commands.add_parser("fit", help="fit a cylinder, plane or sphere to a patch")
    parser.add_argument("mesh", metavar="MESH", type=Path, help="a PLY, OBJ or STL file; results are in its unit")
    parser.add_argument("--shape", choices=tuple(_VALUES), required=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    import numpy as np

    from ..._files.meshes.mesh_file import read_mesh
    from ..._geometry.fits import fit_cylinder, fit_plane, fit_sphere

    mesh = read_mesh(args.mesh)
    try:
        if args.shape == "cylinder":
            shape: object = fit_cylinder(mesh)
        else:
            shape = fit_plane(mesh) if args.shape == "plane" else fit_sphere(mesh)
    except CondyleError as error:
        raise CondyleError(f"{args.mesh}: {error}") from error
    values = {name: np.asarray(getattr(shape, name)) for name in _VALUES[args.shape]}
    if args.json:
        print(json.dumps({"shape": args.shape} | {name: value.tolist() for name, value in values.items()}))
        return
    for name, value in values.items():
        print(f"{name:<7}", *(f"{number:.7g}" for number in value.flat))
