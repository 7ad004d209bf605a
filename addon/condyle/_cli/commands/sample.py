"""`condyle sample`"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..._blender.command import has_blender, registered, silenced_blender
from ..._errors import CondyleWarning
from ..._files.atomic import check_folder
from ..arguments import Commands

_BLEND = "generated_deinonychus.blend"


def add(commands: Commands) -> None:
    parser = commands.add_parser(
        "sample",
        help="write the generated Deinonychus foot",
        description="Write a generated foot: a .blend file with its rigs and walks, and for each of its twelve joints "
        "a folder with the calibrated joint.toml, rough.csv and refined.csv. It is no evidence about the animal.",
    )
    parser.add_argument("name", choices=["deinonychus"], help="the sample")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same names; else they are kept")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..._samples.foot import NOTICE

    check_folder(args.output)
    writers, blend = _joint_files(args.output), args.output / _BLEND
    if has_blender():
        writers[blend] = _save_blend
    kept = [path for path in writers if path.exists() and not args.overwrite]
    for path, write in writers.items():
        if path not in kept:
            write(path)
    if kept:
        _warn(f"kept {len(kept)} files that were there already, such as {kept[-1]}; --overwrite replaces them")
    print(f"{NOTICE}.\nJoints: {', '.join(path.parent.name for path in writers if path.suffix == '.toml')}")
    print(f"Folder: {args.output}")
    if blend in writers:
        print(f"Blender file: {blend}")
    else:
        _warn(
            f"the joint folders are complete, but {_BLEND} was not written, as that needs Blender: run "
            "`blender -c condyle sample deinonychus -o DIR`, or install Condyle's `blender` extra"
        )


def _joint_files(folder: Path) -> dict[Path, Callable[[Path], None]]:
    from ..._files.joint_file import save_joint
    from ..._files.tables.table import write_table
    from ..._joints.pose import DEGREES_OF_FREEDOM
    from ..._samples.foot import deinonychus
    from ..._samples.walk import stored_cycle

    cycles = {name: stored_cycle(name) for name in ("rough", "refined")}
    writers: dict[Path, Callable[[Path], None]] = {}
    for index, joint in enumerate(deinonychus().joints):
        writers[folder / joint.name / "joint.toml"] = partial(save_joint, joint)
        for name, cycle in cycles.items():
            values = dict(zip(DEGREES_OF_FREEDOM, cycle.configurations[:, index].T, strict=True))
            writers[folder / joint.name / f"{name}.csv"] = partial(
                write_table, columns={"frame": cycle.frames, **values}
            )
    return writers


def _save_blend(path: Path) -> None:
    with registered(), silenced_blender():
        from ..._blender.ik.foot_sample import save

        save(path)


def _warn(message: str) -> None:
    warnings.warn(message, CondyleWarning, stacklevel=2)
