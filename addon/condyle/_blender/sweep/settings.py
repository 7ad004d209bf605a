"""The Sweep panel's settings, which a scene's joints share. The numbers of enum items are stored: keep them."""

from pathlib import Path
from typing import Any

import bpy
import platformdirs
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty

from ..._explore.grid import Grid
from ..._explore.sweep.plan import REFINE_THRESHOLD, Plan
from ..._jobs.pool import MAX_WORKERS, usable_cores
from ..._joints.pose import ANGLES
from ..host import fields

_FOLDER = "condyle_results"
# Blender's numbers are single precision, in which 0.1 is not the 0.1 that was typed.
_DECIMALS = 4
_REFINEMENTS = [
    ("none", "None", "Sweep the grid alone", 0),
    ("box", "Box", "The paper's way: sweep the whole box round the high scores again at 1°", 1),
    ("grow", "Grow", "Cheaper: sweep the high-scoring cells again at 1°, and spread while the score holds", 2),
]
_ENGINES = [
    ("compiled", "Compiled", "The fast engine. BVHTree then rescores a sample of its winners", 0),
    ("bvhtree", "BVHTree", "Blender's own ray casting: the same scores, far more slowly", 1),
]


def _range(name: str, label: str, reach: float) -> Any:
    wraps = "" if name == "abad" else " It may wrap, as from 150 to -150."
    return FloatVectorProperty(
        name=label,
        description=f"Degrees, from the first up to but without the second.{wraps} Equal ends hold the angle fixed",
        size=2,
        default=getattr(Grid, name),
        min=-reach,
        max=reach,
        step=500,
        precision=1,
        options=set(),
    )


def _path(name: str, description: str, subtype: Any) -> Any:
    return fields.path_property(name=name, description=description, subtype=subtype)


class CondyleSweepSettings(bpy.types.PropertyGroup):
    step: FloatProperty(
        name="Step",
        description="Degrees between rotations. The paper's is 5",
        default=Grid.step,
        min=0.01,
        soft_min=1,
        soft_max=45,
        max=360,
        step=100,
        precision=1,
        options=set(),
    )
    limited: BoolProperty(
        name="Limit Ranges", description="Sweep only part of pose space, which gives provisional scores", options=set()
    )
    fe: _range("fe", "FE", 360)
    abad: _range("abad", "ABAD", 90)
    lar: _range("lar", "LAR", 360)
    refine: EnumProperty(name="Refine", items=_REFINEMENTS, options=set())
    refine_threshold: FloatProperty(
        name="From Score",
        description="Refine where the score is this and up. The paper's is 85",
        default=REFINE_THRESHOLD,
        min=1,
        max=100,
        step=100,
        precision=0,
        options=set(),
    )
    engine: EnumProperty(name="Engine", items=_ENGINES, options=set())
    workers: IntProperty(
        name="Workers", description="Processes to use; 0 for one on each core", min=0, max=MAX_WORKERS, options=set()
    )
    folder: _path("Folder", f"Where results go. If empty: {_FOLDER}, beside this .blend file", "DIR_PATH")
    first: _path("First", "The result to compare with", "FILE_PATH")
    second: _path("Second", "The result whose difference from the first is mapped", "FILE_PATH")


CLASSES = (CondyleSweepSettings,)
PROPERTIES = {"Scene.condyle_sweep": bpy.props.PointerProperty(type=CondyleSweepSettings)}


def plan_of(scene: Any) -> Plan:
    settings = scene.condyle_sweep
    ranges: list[Any] = [[round(end, _DECIMALS) for end in getattr(settings, name)] for name in ANGLES]
    grid = Grid(round(settings.step, _DECIMALS), *(ranges if settings.limited else ()))
    return Plan(
        grid, None if settings.refine == "none" else settings.refine, round(settings.refine_threshold, _DECIMALS)
    )


def workers_of(scene: Any) -> int:
    return scene.condyle_sweep.workers or usable_cores()


def folder_of(scene: Any) -> Path:
    """A scene that was never saved has no folder of its own, and a temporary one would lose hours of work."""
    if chosen := scene.condyle_sweep.folder:
        return fields.path_of(chosen, "a folder").resolve()
    if bpy.data.filepath:
        return Path(bpy.data.filepath).parent / _FOLDER
    return platformdirs.user_data_path("condyle", appauthor=False) / "results"
