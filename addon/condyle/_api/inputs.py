"""Arguments that may be an object or the path of its file."""

import os
from dataclasses import replace

from .._errors import CondyleError
from .._explore.result import Result
from .._files.joint_file import load_joint
from .._files.result_file import load_result
from .._joints.joint import Joint
from .._joints.tissue import GAP_KINDS, Gap

File = str | os.PathLike[str]


def joint_from(given: Joint | File) -> Joint:
    return given if isinstance(given, Joint) else load_joint(path_from(given, "joint", "a Joint"))


def result_from(given: Result | File) -> Result:
    return given if isinstance(given, Result) else load_result(path_from(given, "result", "a Result"))


def varied_as(joint: Joint, result: Result) -> Joint | None:
    """The joint with the result's own prism, gap and choices of method, if it is otherwise the result's; else None."""
    if joint.fingerprint != result.fingerprint:
        choices = ("prism", "rays", "rays_from", "viability", "formula")
        gap = Gap(**{limit.kind: limit.length for limit in result.limits if limit.kind in GAP_KINDS})
        joint = replace(joint, gap=gap, **{key: getattr(result, key) for key in choices})
    return joint if joint.fingerprint == result.fingerprint else None


def joint_of_result(joint: Joint, result: Result) -> Joint:
    if (found := varied_as(joint, result)) is None:
        raise CondyleError(f"the result is of another joint ({result.name}), or {joint.name} has changed since")
    return found


def path_from(given: object, name: str, otherwise: str) -> File:
    if not isinstance(given, str | os.PathLike):
        raise CondyleError(f"the {name} must be {otherwise} or the path of a file, not of type {type(given).__name__}")
    return given
