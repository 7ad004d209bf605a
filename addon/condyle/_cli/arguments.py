"""Arguments that several commands take."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from .._blender.command import is_blend, opened_blend
from .._errors import CondyleError

if TYPE_CHECKING:
    from .._joints.joint import Joint

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_joint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("joint_file", metavar="JOINT", type=Path, help="a joint file, or a .blend file")
    parser.add_argument("--joint", dest="joint_name", metavar="NAME", help="which joint, if a .blend file has several")


def add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--viability", choices=("surface", "vertex"), help="default: the joint's, else surface")
    parser.add_argument("--formula", choices=("standard", "alternative"), help="default: the joint's, else standard")


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="default: one for each core, as memory allows")
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def add_axes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--translation-axes",
        choices=("fixed", "turning", "mobile"),
        help="what the table's translations run along; BlenderROMFinder's ISB and Simplified modes are mobile",
    )


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=("compiled", "bvhtree"), default="compiled", help="default: compiled")


def open_joint(args: argparse.Namespace) -> "Joint":
    """The joint that `add_joint` names, with the choices of `add_method` if the command has them."""
    joint = read_joint(args.joint_file, args.joint_name)
    keys = [key for key in ("viability", "formula") if getattr(args, key, None) not in (None, getattr(joint, key))]
    return replace(joint, **{key: getattr(args, key) for key in keys}) if keys else joint


def read_joint(path: Path, name: str | None) -> "Joint":
    """The joint of a joint file, or the named one of a .blend file."""
    if is_blend(path):
        with opened_blend(path):
            from .._blender.api import scene_joint

            return scene_joint(name)
    from .._files.joint_file import load_joint

    joint = load_joint(path)
    if name not in (None, joint.name):
        raise CondyleError(f"{path} has no joint named {name!r}; its one joint is {joint.name!r}")
    return joint
