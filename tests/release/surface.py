"""Lists what scripts may rely on, one fact a line, for whichever Condyle is on the path. It needs the bpy wheel.

PYTHONPATH=addon python tests/release/surface.py tests/release/surface.txt

An addition only adds lines, so a line that goes missing is a break.
"""

import argparse
import inspect
import sys
from pathlib import Path

import condyle
from condyle._cli import build_parser

PINNED = Path(__file__).with_suffix(".txt")
# The attributes and the settings that the manual lists. The others are private.
_CHOICES = "name kind side unit rays_from viability formula fingerprint max_raw"
_SCORES = "configurations viable subscores raw score gap engine max_raw"
_ATTRIBUTES = {
    "Joint": _CHOICES,
    "Scores": _SCORES,
    "Result": f"{_CHOICES} {_SCORES} rotations best cell extras prism method settings method_version condyle_version "
    "provisional complete notes __len__",
    "Motion": "frames configurations gimbal_lock outside_prism interpenetrating raw score map_score present scored "
    "share map_share",
}
_SETTINGS = {
    "Scene": ("condyle_sweep", "condyle_search", "condyle_stride", "condyle_body", "condyle_scans"),
    "Object": ("condyle_pose",),
    "WindowManager": ("condyle_map",),
}


def pinned(kind):
    return {line for line in PINNED.read_text(encoding="utf-8").splitlines() if line.startswith(f"{kind} ")}


def python_lines():
    for name in sorted({*condyle.__all__, "check_stride", "refine_stride", "register", "scene_joint", "unregister"}):
        thing = getattr(condyle, name)
        if inspect.isclass(thing):
            yield f"python {name} is a class"
            yield from (f"python {name} is a {base.__name__}" for base in thing.__mro__[1:-1])
            present = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
            yield from (f"python {name}.{key}" for key in sorted(present & {*_ATTRIBUTES.get(name, "").split()}))
            continue
        arguments = list(inspect.signature(thing).parameters.values())
        yield f"python {name} requires {[a.name for a in arguments if a.default is a.empty]}"
        for place, each in enumerate(arguments):
            where = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
            yield f"python {name}({each.replace(annotation=each.empty)}){where}"


def command_lines(parser=None, name="condyle"):
    actions = (parser or build_parser())._actions
    yield f"command {name} requires {[(a.option_strings or ['argument'])[-1] for a in actions if a.required]}"
    for place, action in enumerate(each for each in actions if not each.option_strings):
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in sorted(action.choices.items()):
                yield from command_lines(inner, f"{name} {word}")
        else:
            yield from _argument_lines(f"command {name} argument {place}", action)
    for action in actions:
        if not isinstance(action, argparse._HelpAction):
            for flag in action.option_strings:
                yield from _argument_lines(f"command {name} {flag}", action)


def _argument_lines(start, action):
    repeated = ", repeated" if isinstance(action, argparse._AppendAction) else ""
    default = f", default {action.default}" if action.nargs != 0 and action.default is not None else ""
    yield f"{start} takes {1 if action.nargs is None else action.nargs}{repeated}{default}"
    yield from (f"{start} may be {choice}" for choice in action.choices or ())


def blender_lines():
    import bpy

    for name in dir(bpy.ops.condyle):
        yield f"blender ops.condyle.{name}"
        yield from _property_lines(f"blender ops.condyle.{name}", getattr(bpy.ops.condyle, name).get_rna_type())
    for owner, groups in _SETTINGS.items():
        for group in groups:
            settings = getattr(bpy.types, owner).bl_rna.properties[group].fixed_type
            yield from _property_lines(f"blender {owner}.{group}", settings)


def _property_lines(start, struct):
    for each in struct.properties:
        if each.is_runtime and not each.identifier.startswith("filter_"):
            length = getattr(each, "array_length", 0)
            yield f"{start} {each.identifier}: {each.type.lower()}{f' × {length}' if length else ''}"
            yield from (f"{start} {each.identifier} may be {key}" for key in getattr(each, "enum_items", {}).keys())  # noqa: SIM118


if __name__ == "__main__":
    import bpy  # noqa: F401

    condyle.register()
    lines = [*python_lines(), *command_lines(), *blender_lines()]
    Path(sys.argv[1]).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
