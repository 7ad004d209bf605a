"""The engines that score a joint, behind one protocol."""

from typing import TYPE_CHECKING, cast

from .._errors import CondyleError, check_choice, wheel_advice
from .._joints.joint import Joint
from .protocol import Engine

if TYPE_CHECKING:
    from .compiled import CompiledEngine

ENGINES = ("compiled", "bvhtree")


def create_engine(joint: Joint, name: str) -> Engine:
    """Makes the named engine, and never falls back on another. That takes a second or so: keep it."""
    check_choice("engine", name, ENGINES)
    try:
        if name == "compiled":
            from . import compiled

            return compiled.CompiledEngine(joint)
        from .bvhtree import BVHTreeEngine

        return BVHTreeEngine(joint)
    except ImportError as error:
        needs = "Numba" if name == "compiled" else f"Blender: run it there, or {wheel_advice()}"
        raise CondyleError(f"the {name} engine needs {needs} ({error})") from error


def compiled_engine(joint: Joint) -> "CompiledEngine":
    return cast("CompiledEngine", create_engine(joint, "compiled"))
