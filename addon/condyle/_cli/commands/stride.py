"""`condyle stride check` and `condyle stride refine`: an animation's scores, and its repair."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._blender.command import is_blend, opened_blend, silenced_blender
from ..._errors import CondyleError
from ..._files.atomic import check_outputs
from ..arguments import Commands

if TYPE_CHECKING:
    from ..._stride.audit import Audit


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
    with opened_blend(args.file):
        from ..._blender.stride import checks

        with silenced_blender():
            audit = checks.finish(checks.start(*_prepared(args)))
    _report(args, audit, {})
    return _verdict(audit.headline if audit.failing.any() else None)


def run_refine(args: argparse.Namespace) -> int:
    output = _output(args)
    with opened_blend(args.file):
        from ..._blender.host import saving
        from ..._blender.stride import checks, repairs, strides

        with silenced_blender():
            scene, chosen = _prepared(args)
            _lock(args, scene, chosen)
            plan = repairs.plan(scene, chosen, args.workers)
            audit = checks.finish(repairs.apply(scene, plan, plan.work()))
            action = strides.armature_of(chosen[0]).animation_data.action.name
            saving.save_copy(output)
    _report(args, audit, {"passed": not audit.faults, "output": str(output), "action": action})
    if not args.json:
        print(f"Wrote the action {action!r} to {output}")
    unmended = dict.fromkeys(fault.joint for fault in audit.faults)
    return _verdict(f"could not mend {', '.join(unmended)}" if unmended else None)


def _output(args: argparse.Namespace) -> Path:
    output = args.output or args.file.with_name(f"{args.file.stem}_refined.blend")
    check_outputs([output, args.csv], [args.file])
    if not is_blend(output):
        raise CondyleError(f"{output} must end in .blend; for a table, use --csv")
    if args.output is None and output.exists():
        raise CondyleError(f"{output} exists; name it with -o to replace it")
    return output


def _prepared(args: argparse.Namespace) -> tuple[Any, list[Any]]:
    """The scene with the command's settings, and the foot's joints."""
    import bpy

    from ..._blender.stride import strides
    from ..._stride.model import Goals

    scene: Any = bpy.context.scene
    feet = {armature.name if armature else "none": chosen for armature, chosen in strides.feet(scene).items()}
    if not feet:
        raise CondyleError(f"{args.file} has no joints in its scene {scene.name!r}")
    name = args.rig or next(iter(feet))
    if name not in feet or (args.rig is None and len(feet) > 1):
        raise CondyleError(f"name the foot's armature with --rig; those with joints are {', '.join(feet)}")
    if args.action is not None:
        _assign(strides.armature_of(feet[name][0]), args.action)
    settings = scene.condyle_stride
    # Blender would clamp what Goals refuses.
    Goals(threshold=settings.threshold if args.threshold is None else args.threshold, ground=args.ground)
    if args.threshold is not None:
        settings.threshold = args.threshold
    if args.ground is not None:
        settings.use_ground, settings.ground = True, args.ground
    if args.frames:
        if max(map(abs, args.frames)) > strides.LAST_FRAME:
            raise CondyleError(f"Blender's frames end at {strides.LAST_FRAME:,}")
        settings.use_range, (settings.start, settings.end) = True, args.frames
    settings.loop = args.loop or settings.loop
    return scene, feet[name]


def _assign(armature: Any, name: str) -> None:
    import bpy

    from ..._blender.host import keys

    action: Any = bpy.data.actions.get(name)
    if action is None or armature is None:
        raise CondyleError(
            f"there is no action {name!r} for it; the actions are {', '.join(bpy.data.actions.keys()) or 'none'}"
        )
    animation = armature.animation_data_create()
    if animation.action:
        animation.action.use_fake_user = True
    animation.action = action
    if getattr(action, "slots", None) and animation.action_slot is None:
        animation.action_slot = action.slots[0]
    if not any(curve.data_path.startswith("pose.") for curve in keys.curves_of(armature)):
        raise CondyleError(f"the action {name!r} animates no pose bone of {armature.name!r}")


def _lock(args: argparse.Namespace, scene: Any, chosen: list[Any]) -> None:
    from ..._joints.pose import DEGREES_OF_FREEDOM

    by_name = {record.id_data.name: record.id_data.condyle_stride for record in chosen}
    for text in args.lock:
        name, _, listed = (text, "", "") if text in by_name or ":" not in text else text.rpartition(":")
        if name not in by_name:
            raise CondyleError(f"--lock: there is no joint named {name!r}; the joints are {', '.join(by_name)}")
        for axis in listed.split(",") if listed else DEGREES_OF_FREEDOM:
            if axis not in DEGREES_OF_FREEDOM:
                raise CondyleError(f"--lock: {axis!r} is not one of {', '.join(DEGREES_OF_FREEDOM)}")
            by_name[name].locked[DEGREES_OF_FREEDOM.index(axis)] = True
    if args.lock_frames:
        settings = scene.condyle_stride
        settings.locked_frames = ", ".join(filter(None, (settings.locked_frames, args.lock_frames)))


def _report(args: argparse.Namespace, audit: "Audit", more: dict[str, Any]) -> None:
    from ..._files.stride_table import write_stride

    if args.csv:
        write_stride(args.csv, audit)
    if args.json:
        print(json.dumps(audit.summary() | more))
    else:
        print(*(fault.message for fault in audit.faults), audit.headline, sep="\n")


def _verdict(failure: str | None) -> int:
    from .. import say

    if failure:
        say(failure)
    return int(bool(failure))
