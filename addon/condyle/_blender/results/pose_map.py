"""The result that the viewport shows, and how it is shown. Only the path of its file is saved with a joint."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..._errors import CondyleError
from ..._explore.analysis.diagnostics import calibration_after
from ..._explore.analysis.summary import Extent, extents_of
from ..._explore.result import HIGH_SCORE, Result
from ..._figures.orbit import Cubes
from ..._figures.pose_map import PoseMap
from ..host import events, fields, file_state
from ..joint import joints, pose, records
from ..joint.properties import CondyleJoint
from . import last_results, measured

# A running sweep's map is rebuilt at most this share of the time.
_BUSY_SHARE = 0.15
_COLOURS = [
    ("score", "Score", "Solid where the score reaches the threshold, and faint where a pose is only viable"),
    ("viability", "Viability", "Solid where a pose is viable"),
    ("limits", "Limits", "Solid where a pose is viable, and faint where soft tissue removes it"),
]


def _number(name: str, description: str, default: float, ends: tuple[float, float], **more: Any) -> float:
    low, high = ends
    return fields.number(name, description, default=default, min=low, max=high, update=events.redraw, **more)


class CondyleMap(fields.Group):
    attached_as = "WindowManager.condyle_map"
    visible = fields.flag("Show Map", "Draw the pose map in the viewport", default=True, update=events.redraw)
    colour = fields.choice("Colour", items=_COLOURS, update=events.redraw)
    limit = fields.integer("Limit", "Which limit's removals are shown, from 1; 0 for all", min=0, update=events.redraw)
    threshold = _number(
        "Threshold", "The lowest score that counts as high", HIGH_SCORE, (0, 100), step=100, precision=1
    )
    zoomed = fields.flag(
        "High Scores Only", "Fill the map with the region that reaches the threshold", update=events.redraw
    )
    cosine = fields.flag(
        "Cosine Correction",
        "Draw fe as fe·cos(abad), so that equal volumes hold equally many rotations",
        update=events.redraw,
    )
    shares = fields.flag(
        "Sure and Doubtful",
        "Of an ensemble: solid where every rig reaches its threshold, and faint where only some do",
        default=True,
        update=events.redraw,
    )
    size = _number("Size", "The map's height, as a share of the viewport's", 0.45, (0.3, 1), subtype="FACTOR")
    azimuth = _number("Azimuth", "In degrees", -58, (-360, 360))
    elevation = _number("Elevation", "In degrees", 22, (-90, 90))


@dataclass(eq=False)
class Shown:
    """A result, with what was last worked out from it. `owner` is the session_uid of its joint's empty, if any."""

    result: Result
    path: Path | None
    owner: int | None
    fresh_until: float = 0
    kept: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def cached(self, name: str, key: Any, make: Any) -> Any:
        if name not in self.kept or self.kept[name][0] != key:
            self.kept.pop(name, None)
            start = time.perf_counter()
            self.kept[name] = key, make()
            now = time.perf_counter()
            self.fresh_until = max(self.fresh_until, now + (now - start) / _BUSY_SHARE)
        return self.kept[name][1]


@dataclass
class Viewport(file_state.Part):
    """The result that is shown, and whether the pointer is over its map."""

    shown: Shown | None = None
    hovered: bool = False


def settings() -> CondyleMap:
    return CondyleMap.of(bpy.context.window_manager)


def shown() -> Shown | None:
    return Viewport.current().shown


def show(scene: Any, result: Result, path: Path | None = None, joint_name: str | None = None) -> None:
    """Draw a result, finished or not, keeping the user's threshold and view."""
    old = shown()
    if old and not (result.complete or old.result.complete) and time.perf_counter() < old.fresh_until:
        return
    record = _owner(scene, result, joint_name)
    Viewport.current().shown = Shown(result, path, record.id_data.session_uid if record else None)
    if record and path:
        last_results.remember(record, path)
    events.redraw()


def open_result(scene: Any, path: Path) -> Result:
    from ..._files.result_file import load_result

    result = load_result(path)
    show(scene, result, path)
    record = _owner(scene, result, None)
    if record is not None and is_current(record, result) and result.complete and not record.id_data.library:
        # So that the live score and the map are on one scale.
        records.set_calibration(record, calibration_after(joints.joint_of(record), result))
    settings().visible = True
    return result


def close() -> None:
    Viewport.current().shown = None
    events.redraw()


def record_of(scene: Any, entry: Shown) -> CondyleJoint | None:
    """The joint that a click poses: the result's own, or else the active one."""
    own = (record for record in records.in_scene(scene) if record.id_data.session_uid == entry.owner)
    return next(own, None) or records.active(scene)


def is_current(record: CondyleJoint, result: Result) -> bool:
    """Whether the result was found for the joint as it is now."""
    try:
        return joints.joint_of(record).fingerprint == result.fingerprint
    except CondyleError:
        return False


def cubes_of(scene: Any, entry: Shown) -> Cubes:
    chosen, motion = settings(), measured.motion_of(record_of(scene, entry))
    options = colour_of(entry), threshold(), chosen.cosine, chosen.limit

    def make() -> Cubes:
        poses = None if motion is None else motion.configurations[:, :3]
        drawn = PoseMap(entry.result, poses, *options)
        drawn = drawn.by_share() if drawn.colour == "share" else drawn
        cubes = Cubes(drawn, chosen.zoomed, entry.cached("shells", chosen.cosine, dict))
        cubes.layers  # noqa: B018 (built now, so that its time is counted)
        return cubes

    return entry.cached("cubes", (options, chosen.zoomed, motion), make)


def colour_of(entry: Shown) -> str:
    chosen = settings()
    return "share" if chosen.shares and entry.result.share is not None else chosen.colour


def threshold() -> float:
    return fields.from_float32(settings().threshold)


def extents(entry: Shown) -> list[Extent]:
    """With alpha shapes once they have been measured for this threshold."""
    return entry.cached("extents", threshold(), lambda: extents_of(entry.result, threshold(), alpha=False))


def pose_at(scene: Any, entry: Shown, row: int) -> str:
    """Pose the joint as a row of the result, and say so."""
    record, result = record_of(scene, entry), entry.result
    if record is None:
        raise CondyleError("there is no joint to pose; import the joint of this result")
    configuration = np.array(result.configurations[row])
    text = "FE {:.4g}°, ABAD {:.4g}°, LAR {:.4g}°".format(*configuration[:3])
    if is_current(record, result) and result.viable[row]:
        text += f": score {result.score[row]:.1f}" + ", provisional" * (result.provisional or not result.complete)
        if result.share is not None:
            rigs = result.settings["rigs"]
            text += f"; {result.settings['threshold']:g} and up in {round(result.share[row] * rigs)} of {rigs} rigs"
    else:
        # Another joint's translations would mean nothing here.
        best = pose.best_configuration(record, configuration[:3])
        if best is None:
            raise CondyleError(f"{records.name_of(record)!r} has no viable translation at {text}")
        configuration = best
    configuration[:3] = PoseMap(result).chart.positions(configuration[:3])
    pose.set_configuration(record, configuration)
    return text


def _owner(scene: Any, result: Result, name: str | None) -> CondyleJoint | None:
    found = records.in_scene(scene)
    named = [record for record in found if records.name_of(record) == (name or result.name)]
    if name and named:
        return named[0]
    return next((record for record in (*named, *found) if is_current(record, result)), named[0] if named else None)
