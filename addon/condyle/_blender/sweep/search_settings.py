"""The Search subpanel's settings, which a scene's joints share. The numbers of enum items are stored: keep them."""

from typing import Any

from ..._api.background import Searching
from ..._explore.search.plan import RESOLUTION, plan_search
from ..._files.motion.poses import read_poses
from ..._joints.pose import ANGLES, DEGREES_OF_FREEDOM
from ..._limits import MAX_BUDGET
from ..host import fields
from ..joint import joints, pose, records
from ..joint.properties import CondyleJoint
from .settings import CondyleSweepSettings

CRITERIA = ("min_overlap", "max_gap", "min_score")
_STARTS = [
    ("own", "Own Seeds", "The search finds viable poses to start from", 0),
    ("pose", "Current Pose", "Start from the joint as it is posed now", 1),
    ("table", "Table", "Start from the poses in a CSV file", 2),
]
_MODES = [
    ("free", "Free", "Search all of it: every angle, or the whole prism", 0),
    ("limit", "Limit", "Search between two bounds, both included", 1),
    ("hold", "Hold", "Keep it as the joint is posed now", 2),
]


def _number(name: str, description: str, default: float, top: float) -> float:
    return fields.number(name, description, default=default, min=0, max=top)


def _mode(label: str) -> str:
    return fields.choice(label, items=_MODES)


def _bounds(label: str) -> list[float]:
    angle = label.lower() in ANGLES
    description = "Degrees; FE and LAR may wrap" if angle else "In the joint's unit, and never beyond the prism"
    ends = (-45, 45) if angle else (-1, 1)
    return fields.numbers(label, description, size=2, default=ends)


class CondyleSearchSettings(fields.Group):
    attached_as = "Scene.condyle_search"
    budget = fields.integer("Budget", "The most poses to test", default=100_000, min=1, max=MAX_BUDGET)
    seed = fields.integer("Random Seed", "The same seed gives the same poses", min=0)
    start = fields.choice("Start", items=_STARTS)
    table = fields.path("Poses")
    restarts = fields.flag("Restarts", "Look for separate islands of viable poses too", default=True)
    climb = fields.flag("Climb", "End by climbing to the best score, within the budget", default=True)
    resolution = _number(
        "Resolution", "Stop once hardly any new cells of this many degrees are found; 0 never does", RESOLUTION, 90
    )
    use_min_overlap = fields.flag("Least Overlap", "A viable pose needs this share of its rays to hit")
    min_overlap = _number("Least Overlap", "The share of rays that hit", 0.5, 1)
    use_max_gap = fields.flag("Largest Gap", "A viable pose needs its bones this close")
    max_gap = _number("Largest Gap", "The mean length of the rays that hit, in the joint's unit", 2, 1e9)
    use_min_score = fields.flag("Least Score", "A viable pose needs this score. The joint must be calibrated")
    min_score = _number("Least Score", "On the joint's present calibration", 85, 100)
    fe_mode = _mode("FE")
    abad_mode = _mode("ABAD")
    lar_mode = _mode("LAR")
    tx_mode = _mode("TX")
    ty_mode = _mode("TY")
    tz_mode = _mode("TZ")
    fe = _bounds("FE")
    abad = _bounds("ABAD")
    lar = _bounds("LAR")
    tx = _bounds("TX")
    ty = _bounds("TY")
    tz = _bounds("TZ")


def search_of(scene: Any, record: CondyleJoint) -> Searching:
    """The joint, its pose and the settings as they are now. Later edits do not reach it."""
    settings, joint = CondyleSearchSettings.of(scene), joints.joint_of(records.checked(record))
    now, bounds, starts = pose.configuration_of(record), {}, None
    for name, value in zip(DEGREES_OF_FREEDOM, now, strict=True):
        if (mode := getattr(settings, f"{name}_mode")) != "free":
            bounds[name] = [
                fields.from_float32(end) for end in (getattr(settings, name) if mode == "limit" else (value, value))
            ]
    if settings.start == "pose":
        starts = now[None]
    elif settings.start == "table":
        path = fields.path_of(settings.table, "a table of poses to start from")
        starts = read_poses(path, unit=joint.unit, turning=joint.turning).configurations
    choices: dict[str, Any] = {
        key: fields.from_float32(getattr(settings, key)) for key in CRITERIA if getattr(settings, f"use_{key}")
    }
    choices |= {key: getattr(settings, key) for key in ("budget", "seed", "restarts", "climb")}
    plan = plan_search(
        joint, bounds=bounds, starts=starts, resolution=fields.from_float32(settings.resolution), **choices
    )
    folder, workers = CondyleSweepSettings.of(scene).results_folder(), CondyleSweepSettings.of(scene).worker_count()
    return Searching(joint, plan, CondyleSweepSettings.of(scene).engine, workers, folder)
