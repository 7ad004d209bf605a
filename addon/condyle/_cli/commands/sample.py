"""`condyle sample`"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..._blender.command import has_blender, registered, silenced_blender
from ..._errors import CondyleWarning, wheel_advice
from ..._files.atomic import check_folder
from ..arguments import Commands


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "sample",
        help="write the generated Deinonychus foot, or the generated hindlimb",
        description="Write a generated sample: a .blend file with its rigs, and a folder with each joint's calibrated "
        "joint.toml. The foot's have its walks too, rough.csv and refined.csv. It is no evidence about any animal.",
    )
    parser.add_argument("name", choices=["deinonychus", "hindlimb"], help="the sample")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same names; else they are kept")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..._files.joint_file import save_joint
    from ..._samples import foot
    from ..._samples.hindlimb import limb

    check_folder(args.output)
    is_leg, blend = args.name == "hindlimb", args.output / f"generated_{args.name}.blend"
    writers = {} if is_leg else _walks(args.output)
    for joint in limb.hindlimb()[0] if is_leg else foot.deinonychus().joints:
        writers[args.output / joint.name / "joint.toml"] = partial(save_joint, joint)
    if has_blender():
        writers[blend] = partial(_save_blend, is_leg=is_leg)
    kept = [path for path in writers if path.exists() and not args.overwrite]
    for path, write in writers.items():
        if path not in kept:
            write(path)
    if kept:
        _warn(f"kept {len(kept)} files that were there already, such as {kept[-1]}; --overwrite replaces them")
    print(f"{limb.NOTICE if is_leg else foot.NOTICE}.")
    print(f"Joints: {', '.join(path.parent.name for path in writers if path.suffix == '.toml')}")
    print(f"Folder: {args.output}")
    if blend in writers:
        print(f"Blender file: {blend}")
    else:
        _warn(
            f"the joint folders are complete, but {blend.name} was not written, as that needs Blender: run "
            f"`blender -c condyle sample {args.name} -o DIR`, or {wheel_advice()}"
        )


def _walks(folder: Path) -> dict[Path, Callable[[Path], None]]:
    from ..._files.tables.table import write_table
    from ..._joints.pose import DEGREES_OF_FREEDOM
    from ..._samples.foot import deinonychus
    from ..._samples.walk import stored_cycle

    cycles = {name: stored_cycle(name) for name in ("rough", "refined")}
    writers: dict[Path, Callable[[Path], None]] = {}
    for index, joint in enumerate(deinonychus().joints):
        for name, cycle in cycles.items():
            values = dict(zip(DEGREES_OF_FREEDOM, cycle.configurations[:, index].T, strict=True))
            writers[folder / joint.name / f"{name}.csv"] = partial(
                write_table, columns={"frame": cycle.frames, **values}
            )
    return writers


def _save_blend(path: Path, *, is_leg: bool) -> None:
    with registered(), silenced_blender():
        from ..._blender.ik import foot_sample, leg_sample

        (leg_sample if is_leg else foot_sample).save(path)


def _warn(message: str) -> None:
    warnings.warn(message, CondyleWarning, stacklevel=2)
