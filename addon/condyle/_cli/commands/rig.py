"""`condyle rig`: joint files from raw scans."""

import argparse
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..._errors import say
from ..arguments import Commands


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "rig",
        help="turn a chain of raw scans into joint files",
        description="Clean the scans, find each joint's articular surfaces, and fit its frames and prism. "
        "Scans that lie articulated or roughly placed take one --dorsal. Scans in coordinates of their own take "
        "--dorsal and --distal once for each mesh, in the meshes' order.",
    )
    # Scripts print directions such as -6e-17, which argparse before Python 3.14 takes for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    point: dict[str, Any] = {"nargs": 3, "type": float, "metavar": ("X", "Y", "Z")}
    parser.add_argument("meshes", metavar="MESH", type=Path, nargs="+", help="the scans, the most proximal bone first")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help="gets a folder for each joint")
    parser.add_argument(
        "--kind",
        nargs="+",
        action="extend",
        required=True,
        help="one for each joint, as in hip knee ankle mtp ip ungual",
    )
    parser.add_argument("--side", required=True, help="right or left")
    parser.add_argument("--unit", required=True, help="the meshes' unit: um, mm, cm, in or m")
    parser.add_argument("--dorsal", action="append", required=True, **point, help="roughly; on a leg bone, cranial")
    parser.add_argument("--distal", action="append", **point, help="roughly, along the bone; on a pelvis, caudal")
    parser.add_argument("--end", **point, help="a point on the first bone's trochlea, if it has several")
    parser.add_argument(
        "--midsagittal",
        nargs=6,
        type=float,
        metavar=("X", "Y", "Z", "NX", "NY", "NZ"),
        help="for half a pelvis: a point on the body's midsagittal plane, and its normal",
    )
    parser.add_argument(
        "--name", nargs="+", action="extend", help="one for each joint; default: its distal bone and kind"
    )
    parser.add_argument("--smooth", type=int, default=15, metavar="N", help="passes of smoothing; default: 15")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace other rigs of the same names; else they are kept"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from ..._api.rigging.rigs import rig
    from ..._rigging.review import NO_PROOF

    keys = "kind", "side", "unit", "dorsal", "distal", "end", "midsagittal", "name", "smooth", "overwrite"
    rigs = rig(args.meshes, args.output, **{key: getattr(args, key) for key in keys})
    if args.json:
        rows = [
            {
                "name": each.name,
                "file": each.file and str(each.file),
                "best_raw": each.best_raw,
                "cautions": [asdict(caution) for caution in each.cautions],
            }
            for each in rigs
        ]
        print(json.dumps({"joints": rows}))
    elif made := [each for each in rigs if each.joint]:
        for each in made:
            print(
                f"{each.file}: " + ("no viable pose" if each.best_raw is None else f"best raw {each.best_raw:.2f} of 5")
            )
            for caution in each.cautions:
                print(f"  {caution.kind}: {caution.message}")
        print(NO_PROOF)
    failed = [each for each in rigs if each.joint is None]
    for each in failed:
        say(f"{each.name} could not be rigged: {each.cautions[0].message}")
    return 1 if failed else 0
