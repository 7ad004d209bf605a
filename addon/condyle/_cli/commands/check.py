"""`condyle check`: the defects of a bone's mesh."""

import argparse
import json
from pathlib import Path

from ..._errors import CondyleError
from ..arguments import Commands


def add(commands: Commands) -> None:
    parser = commands.add_parser("check", help="name the defects of a bone's mesh")
    parser.add_argument("mesh", metavar="MESH", type=Path, help="a PLY, OBJ or STL file")
    parser.add_argument("--unit", help="um, mm, cm, in or m; with it, the bone's size is checked too")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..._files.meshes.mesh_file import read_mesh
    from ..._files.tables.units import canonical
    from ..._geometry.checks import check_bone

    mesh = read_mesh(args.mesh)
    try:
        defects = check_bone(mesh, args.unit and canonical(args.unit))
    except CondyleError as error:
        raise CondyleError(f"{args.mesh}: {error}") from error
    if args.json:
        rows = [{"kind": defect.kind, "message": defect.message, "faces": len(defect.faces)} for defect in defects]
        print(json.dumps({"faces": len(mesh.faces), "defects": rows}))
        return
    print(f"{args.mesh}: {len(mesh.faces):,} faces{'' if defects else ', no defects'}")
    for defect in defects:
        print(f"  {defect.message}")
