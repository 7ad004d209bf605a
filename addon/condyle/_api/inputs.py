"""Arguments that may be an object or the path of its file."""

import os

from .._errors import CondyleError
from .._explore.result import Result
from .._files.joint_file import load_joint
from .._files.result_file import load_result
from .._joints.joint import Joint

File = str | os.PathLike[str]


def joint_from(given: Joint | File) -> Joint:
    return given if isinstance(given, Joint) else load_joint(path_from(given, "joint", "a Joint"))


def result_from(given: Result | File) -> Result:
    return given if isinstance(given, Result) else load_result(path_from(given, "result", "a Result"))


def path_from(given: object, name: str, otherwise: str) -> File:
    if not isinstance(given, str | os.PathLike):
        raise CondyleError(f"the {name} must be {otherwise} or the path of a file, not of type {type(given).__name__}")
    return given
