"""`condyle stride check` and `condyle stride refine`: an animation's scores, and its repair."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..._blender.api import check_stride, refine_stride
from ..._blender.command import is_blend, opened_blend, silenced_blender
from ..._errors import CondyleError, say
from ..._files.atomic import check_outputs
from ..arguments import Commands

_PASSED_ON = ("rig", "action", "frames", "threshold", "ground", "loop", "csv")


def add(commands: Commands) -> None:
    parser = commands.add_parser("stride", help="score or repair the animation in a .blend file")
    verbs = parser.add_subparsers(metavar="VERB", required=True)
    check = verbs.add_parser("check", help="score every joint on every frame; exit with 1 if a frame fails")
    _add_common(check)
    check.add_argument("-o", "--output", "--csv", dest="csv", metavar="OUT.csv", type=Path, help="write every score")
    check.set_defaults(run=run_check)
    refine = verbs.add_parser("refine", help="write a mended copy; exit with 1 if anything could not be mended")
    _add_common(refine)
    refine.add_argument("-o", "--output", metavar="OUT.blend", type=Path, help="default: FILE_refined.blend, if new")
    refine.add_argument("--csv", metavar="OUT.csv", type=Path, help="write every refined pose and score")
    refine.add_argument("--lock", metavar="JOINT[:AXIS,...]", action="append", default=[], help="may be repeated")
    refine.add_argument("--lock-frames", metavar="FRAMES", help="such as 1,20-24")
    refine.add_argument(
        "--smooth-motion", action=argparse.BooleanOptionalAction, help="also smooth what passes; default: the file's"
    )
    refine.add_argument(
        "--as", dest="write_as", choices=("action", "layer"), default="action", help="a layer leaves the controls live"
    )
    refine.add_argument("--sparse", action="store_true", help="write few Bézier keys that still pass")
    refine.add_argument("--workers", metavar="N", type=int, help="default: one a core")
    refine.set_defaults(run=run_refine)


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.blend", type=Path)
    parser.add_argument("--rig", metavar="NAME", help="which armature, if several have joints")
    parser.add_argument("--action", metavar="NAME", help="default: the one that the armature has")
    parser.add_argument("--frames", metavar=("FIRST", "LAST"), type=int, nargs=2, help="default: the file's range")
    parser.add_argument("--threshold", metavar="SCORE", type=float, help="default: the file's, which is 95 unless set")
    parser.add_argument("--ground", metavar="Z", type=float, help="the ground's height; default: the file's, if any")
    parser.add_argument("--loop", choices=("auto", "closed", "open"), help="default: the file's")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run_check(args: argparse.Namespace) -> int:
    check_outputs([args.csv], [args.file])
    with opened_blend(args.file), silenced_blender():
        found = check_stride(**{name: getattr(args, name) for name in _PASSED_ON})
    _print(found, as_json=args.json)
    return _verdict(None if found["passed"] else found["headline"])


def run_refine(args: argparse.Namespace) -> int:
    output = _output(args)
    options = {
        name: getattr(args, name)
        for name in (*_PASSED_ON, "lock", "lock_frames", "write_as", "sparse", "smooth_motion", "workers")
    }
    with opened_blend(args.file), silenced_blender():
        found = refine_stride(output, **options)
    _print(found, as_json=args.json)
    if not args.json:
        print(f"Wrote the {args.write_as} {found[args.write_as]!r} to {output}")
    unmended = dict.fromkeys(fault["joint"] for fault in found["faults"])
    return _verdict(f"could not mend {', '.join(unmended)}" if unmended else None)


def _print(found: dict[str, Any], *, as_json: bool) -> None:
    lines = [change["message"] for change in found.get("changes", ())]
    lines += [found["changed"]] if "changed" in found else []
    lines += [f"Caution: {caution['message']}" for caution in found.get("cautions", ())]
    lines += [*(fault["message"] for fault in found["faults"]), found["headline"]]
    print(json.dumps(found) if as_json else "\n".join(lines))


def _output(args: argparse.Namespace) -> Path:
    output = args.output or args.file.with_name(f"{args.file.stem}_refined.blend")
    check_outputs([output, args.csv], [args.file])
    if not is_blend(output):
        raise CondyleError(f"{output} must end in .blend; for a table, use --csv")
    if args.output is None and output.exists():
        raise CondyleError(f"{output} exists; name it with -o to replace it")
    return output


def _verdict(failure: str | None) -> int:
    if failure:
        say(failure)
    return int(bool(failure))
