"""The Sweep panel's settings, which a scene's joints share. The numbers of enum items are stored: keep them."""

from pathlib import Path
from typing import Any

import bpy
import platformdirs

from ..._explore.grid import Grid
from ..._explore.sweep.ensemble import MOST_RIM, RIGS, RIM
from ..._explore.sweep.plan import REFINE_THRESHOLD, Plan
from ..._jobs.pool import MAX_WORKERS, worker_count
from ..._joints.pose import ANGLES
from ..._limits import MAX_RIGS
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


def _range(name: str, label: str, reach: float) -> list[float]:
    wraps = "" if name == "abad" else " It may wrap, as from 150 to -150."
    return fields.numbers(
        label,
        f"Degrees, from the first up to but without the second.{wraps} Equal ends hold the angle fixed",
        size=2,
        default=getattr(Grid, name),
        min=-reach,
        max=reach,
        step=500,
        precision=1,
    )


class CondyleComparedResult(fields.Group):
    path = fields.path("Result", "A further result to compare")


class CondyleSweepSettings(fields.Group):
    attached_as = "Scene.condyle_sweep"
    step = fields.number(
        "Step",
        "Degrees between rotations. The paper's is 5",
        default=Grid.step,
        min=0.01,
        soft_min=1,
        soft_max=45,
        max=360,
        step=100,
        precision=1,
    )
    limited = fields.flag("Limit Ranges", "Sweep only part of pose space, which gives provisional scores")
    fe = _range("fe", "FE", 360)
    abad = _range("abad", "ABAD", 90)
    lar = _range("lar", "LAR", 360)
    refine = fields.choice("Refine", items=_REFINEMENTS)
    refine_threshold = fields.number(
        "From Score",
        "Refine where the score is this and up. The paper's is 85",
        default=REFINE_THRESHOLD,
        min=1,
        max=100,
        step=100,
        precision=0,
    )
    guided = fields.flag(
        "Guided",
        "Refine by predicting each rotation from its neighbours, and check a sample against the exact search. "
        "Several times quicker, but a few rotations may fall slightly short",
        default=True,
    )
    engine = fields.choice("Engine", items=_ENGINES)
    workers = fields.integer(
        "Workers", "Processes to use; 0 for one on each core, as far as memory allows", min=0, max=MAX_WORKERS
    )
    folder = fields.path(
        "Folder", f"Where results go. If empty: {_FOLDER}, beside this .blend file", subtype="DIR_PATH"
    )
    rigs = fields.integer("Rigs", "How many rigs, this one included", default=RIGS, min=2, soft_max=64, max=MAX_RIGS)
    rim = fields.number(
        "Rims Move",
        "How far the patches' rims are moved in and out, as a share of the joint's radius (root mean square)",
        default=RIM,
        min=0.1,
        max=MOST_RIM,
        precision=1,
        subtype="PERCENTAGE",
    )
    seed = fields.integer("Seed", "The same seed gives the same rigs", min=0)
    first = fields.path("First", "The result to compare with")
    second = fields.path("Second", "The result whose difference from the first is mapped")
    more = fields.groups(CondyleComparedResult)
    align = fields.flag(
        "Align",
        "Read every result in the frames of the first, and give the turn of each frame. "
        "For different bones this can hide a true difference",
    )

    def plan(self) -> Plan:
        ranges: list[Any] = [[round(end, _DECIMALS) for end in getattr(self, name)] for name in ANGLES]
        grid = Grid(round(self.step, _DECIMALS), *(ranges if self.limited else ()))
        refine = None if self.refine == "none" else self.refine
        return Plan(grid, refine, round(self.refine_threshold, _DECIMALS), bool(refine) and self.is_guided())

    def is_guided(self) -> bool:
        """Scripts without a window stay exact, unless they or the user have set it."""
        chosen = self.is_property_set("guided") or not bpy.app.background
        return chosen and self.guided and self.engine == "compiled"

    def worker_count(self) -> int:
        return worker_count(self.workers or None)

    def results_folder(self) -> Path:
        """A scene that was never saved has no folder of its own, and a temporary one would lose hours of work."""
        if chosen := self.folder:
            return fields.path_of(chosen, "a folder").resolve()
        if bpy.data.filepath:
            return Path(bpy.data.filepath).parent / _FOLDER
        return platformdirs.user_data_path("condyle", appauthor=False) / "results"
