"""Declarations of properties, typed as the values that they hold, and what users enter in them.

A class declares a property by assignment, as in `step = fields.number("Step")`, so that mypy knows its type.
"""

from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import bpy

from ..._errors import CondyleError

_Group = TypeVar("_Group", bound="Group")
_OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}


class Declaring:
    """A base class that moves assigned properties to the annotations, where Blender looks for them."""

    # Whether a library override may change the properties, and keep the change.
    overridable: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        more = {"override": _OVERRIDABLE} if cls.overridable else {}
        for name, value in list(vars(cls).items()):
            if type(value).__name__ == "_PropertyDeferred":
                delattr(cls, name)
                # A collection takes new items in an override only if it says so.
                grows = more and value.function is bpy.props.CollectionProperty
                insertion = {"override": _OVERRIDABLE | {"USE_INSERTION"}} if grows else {}
                cls.__annotations__[name] = value.function(**value.keywords | more | insertion)


class Group(Declaring, bpy.types.PropertyGroup):
    """A group of properties. `attached_as`, such as "Scene.condyle_body", is where it is registered."""

    attached_as: ClassVar[str] = ""
    id_data: Any

    @classmethod
    def of(cls, owner: Any) -> Self:
        """The group on a scene, object or window manager. Never keep one: undo and loading a file free it."""
        return getattr(owner, cls.attached_as.partition(".")[2])

    @classmethod
    def declaration(cls) -> Any:
        return pointer(cls, override=_OVERRIDABLE if cls.overridable else set())


def _declared(kind: Any, name: str, description: str, more: dict[str, Any]) -> Any:
    """Nothing of ours can be animated, so `options` is empty unless it is given."""
    return kind(name=name, description=description, **{"options": set(), **more})


def flag(name: str = "", description: str = "", **more: Any) -> bool:
    return _declared(bpy.props.BoolProperty, name, description, more)


def integer(name: str = "", description: str = "", **more: Any) -> int:
    return _declared(bpy.props.IntProperty, name, description, more)


def number(name: str = "", description: str = "", **more: Any) -> float:
    return _declared(bpy.props.FloatProperty, name, description, more)


def text(name: str = "", description: str = "", **more: Any) -> str:
    return _declared(bpy.props.StringProperty, name, description, more)


def choice(name: str = "", description: str = "", **more: Any) -> str:
    return _declared(bpy.props.EnumProperty, name, description, more)


def flags(name: str = "", description: str = "", **more: Any) -> list[bool]:
    return _declared(bpy.props.BoolVectorProperty, name, description, more)


def integers(name: str = "", description: str = "", **more: Any) -> list[int]:
    return _declared(bpy.props.IntVectorProperty, name, description, more)


def numbers(name: str = "", description: str = "", **more: Any) -> list[float]:
    return _declared(bpy.props.FloatVectorProperty, name, description, more)


def pointer(kind: Any, name: str = "", description: str = "", **more: Any) -> Any:
    """One of Blender's own datablocks, or None."""
    return _declared(bpy.props.PointerProperty, name, description, {"type": kind, **more})


def group(kind: type[_Group]) -> _Group:
    return pointer(kind)


def groups(kind: Any) -> Any:
    return _declared(bpy.props.CollectionProperty, "", "", {"type": kind})


def path(name: str = "", description: str = "", *, options: Any = (), **more: Any) -> str:
    # Since 4.5, Blender marks a // path as wrong unless the property says that it takes them.
    relative = ["PATH_SUPPORTS_BLEND_RELATIVE"] * (bpy.app.version >= (4, 5))
    return text(name, description, **{"subtype": "FILE_PATH", "options": {*options, *relative}, **more})


def from_float32(value: float) -> float:
    """The number that was entered: Blender stores 2.3 as 2.2999999523."""
    return float(f"{value:.7g}")


def path_of(entered: str, what: str) -> Path:
    """The absolute path of a field. `what` names it in the message for an empty one."""
    if not entered.strip():
        raise CondyleError(f"choose {what}")
    if entered.startswith("//") and not bpy.data.filepath:
        raise CondyleError(f"{entered} is relative to this .blend file, which has not been saved")
    return Path(bpy.path.abspath(entered)).expanduser().absolute()
