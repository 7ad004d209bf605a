"""Tables of poses: Condyle's own, flexion alone, and those of Maya's XROMM tools and BlenderROMFinder."""

import os
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, CondyleWarning, check_choice, warn
from ..._joints.pose import ANGLES, DEGREES_OF_FREEDOM, TRANSLATIONS, rotation_matrices
from ..tables import units
from ..tables.layout import key_of, split_unit
from ..tables.table import Table, listed, read_table
from . import opensim

_SYNONYMS = {
    "fe": ("flexion", "flexion_extension"),
    "abad": ("abduction_adduction",),
    "lar": ("long_axis_rotation",),
    **{f"t{axis}": (f"trans_{axis}", f"translation_{axis}", f"{axis}_trans", f"{axis}_translation") for axis in "xyz"},
}
ROMFINDER = ("rot_z", "rot_y", "rot_x", "trans_x", "trans_y", "trans_z")
MAYA = ("rz", "ry", "rx", "tx", "ty", "tz")
FRAME = ("frame", "frame_number", "frames")
_MAYA_LONG = ("rotatez", "rotatey", "rotatex", "translatex", "translatey", "translatez")
_NAMES = {key_of(name) for names in (DEGREES_OF_FREEDOM, ROMFINDER, FRAME, *_SYNONYMS.values()) for name in names}
_MAYA_HEADING = re.compile(rf"(?:(.*)[_. ])?({'|'.join(MAYA + _MAYA_LONG)})", re.IGNORECASE)
_LIKE_TRANSLATION = re.compile(
    r"transl|trans\b|displace|distraction|(\b|_)(t|d|p|trans|pos|position|loc|location|shift|offset)?_?[xyz](\b|_)"
)
# What translations may run along: the fixed frame, that frame turned by flexion, or the mobile frame.
AXES = ("fixed", "turning", "mobile")
# Beyond this, angles in floating point no longer tell one degree from the next to a useful precision.
_LARGEST = 1e9


@dataclass(frozen=True, eq=False)
class Poses:
    """The poses of a table, one a row. Whatever is not known is NaN, and a missing row is NaN throughout.

    configurations: (n, 6) fe, abad, lar, tx, ty, tz, as written: angles are not wrapped.
    frames: (n,) from the table's `frame` column, else counted from 1.
    given: how many of the six the table has: 1 (flexion alone), 3 (rotations) or 6.
    """

    configurations: Floats
    frames: Ints
    given: int
    numbered: bool = False
    layout: str = "condyle"

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.configurations[:, 0])

    @property
    def translated(self) -> Flags:
        """Tell which rows have translations."""
        return ~np.isnan(self.configurations[:, 3])

    def scaled(self, factor: float) -> "Poses":
        """Return the poses with their translations multiplied."""
        return replace(self, configurations=self.configurations * np.repeat([1, factor], 3))


def is_pose_heading(key: str) -> bool:
    return key in _NAMES or key.endswith(MAYA + _MAYA_LONG)


def read_poses(
    path: str | os.PathLike[str],
    *,
    unit: str | None = None,
    turning: bool = True,
    name: str | None = None,
    any_frames: bool = False,
    axes: str | None = None,
) -> Poses:
    """Read a table of poses. `unit` and `turning` are the joint's; `name` picks a joint of a Maya table.

    With `any_frames`, a `frame` column that does not hold whole numbers is passed over like an unknown one.
    axes: those of `AXES` that its translations run along, if not the layout's usual ones.
    """
    table = read_motion_table(path, lambda key: is_pose_heading(key) or key == "time")
    written = unit and opensim.length_unit([table], unit)
    poses = poses_of(table, unit=written, turning=turning, name=name, any_frames=any_frames, axes=axes)
    return poses.scaled(units.factor(written, unit) or 1.0) if written and unit else poses


def read_motion_table(path: str | os.PathLike[str], known: Callable[[str], bool], *, headerless: bool = False) -> Table:
    """As `read_table`, and OpenSim's header is checked."""
    if opensim.is_opensim(table := read_table(path, known, headerless=headerless)):
        # A model names its own coordinates, so only the first heading is known.
        table = table if any(table.headings) else read_table(path, lambda key: key == "time")
        opensim.check_header(table)
    return table


def poses_of(
    table: Table,
    *,
    unit: str | None,
    turning: bool,
    name: str | None = None,
    any_frames: bool = False,
    axes: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Poses:
    """`columns` gives the heading of each degree of freedom, after a minus if it has the opposite sign."""
    layout, labels, places = _chosen_columns(table, columns) if columns else _columns(table, name)
    signs = [-1 if (columns or {}).get(label, "").startswith("-") else 1 for label in DEGREES_OF_FREEDOM]
    if opensim.is_opensim(table) and places[0] is None:
        raise CondyleError(
            f"{table.path} has a model's own coordinates: {listed(table.headings)}. Say which are the joint's, "
            "as in `condyle motion --columns fe=-knee_angle_r`, where the minus turns the sign over"
        )
    table = opensim.with_angle_units(table, [place for place in places[:3] if place is not None])
    given = max(size for size in (1, 3, 6) if size == 1 or any(place is not None for place in places[size // 2 : size]))
    if lacking := [label for label, place in zip(labels[:given], places, strict=False) if place is None]:
        raise CondyleError(
            f"{table.path} has no column `{lacking[0]}`: poses need {labels[0]} alone, "
            f"or {', '.join(labels[:3])}, or those and {', '.join(labels[3:])}"
        )
    values = np.full((len(table), 6), np.nan)
    for axis, place in enumerate(places[:given]):
        values[:, axis] = signs[axis] * table.numbers(place or 0, unit="deg" if axis < 3 else unit, missing=True)
    if np.isnan(values[:, 1:]).all() and not np.isnan(values[:, 0]).all():
        # Flexion alone, as `motion` writes it.
        given = 1
    _check_rows(table, values[:, :given], labels)
    if re.search(r"\brad(ians?)?\b", table.title, re.IGNORECASE) and not table.unit(places[0] or 0):
        message = f"{table.path}: the title speaks of radians, but angles are read as degrees unless headed `fe (rad)`"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    values[np.isnan(values[:, 0])] = np.nan
    if given == 6:
        values[:, 3:] = converted(values, axes or axes_of(layout, turning), axes_of("condyle", turning))
    # Without a unit there is no joint, and only the angles are used.
    if unit is not None and not columns:
        _warn_of_translations(table, places, assumed=layout == "romfinder" and given == 6 and not axes)
    frame = table.find(*FRAME)
    if frame is None and table.empty_line:
        message = f"{table.path}, line {table.empty_line}: empty rows are skipped; a missing pose needs NaN"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    try:
        return Poses(values, frames_of(table, frame), given, frame is not None, layout)
    except CondyleError:
        if not any_frames:
            raise
        return Poses(values, frames_of(table, None), given, False, layout)


def axes_of(layout: str, turning: bool) -> str:
    """Return which of `AXES` a layout's translations run along. Condyle's own follow the joint's prism."""
    return {"maya": "fixed", "romfinder": "turning"}.get(layout, "turning" if turning else "fixed")


def converted(configurations: Floats, was: str, wanted: str) -> Floats:
    """Return (n, 3) translations, converted from one of `AXES` to another."""
    if was == wanted:
        return configurations[:, 3:]
    angles = {"fixed": (0, 0, 0), "turning": (1, 0, 0), "mobile": (1, 1, 1)}
    old, new = (rotation_matrices(configurations[:, :3] * angles[axes]) for axes in (was, wanted))
    return np.einsum("nji,njk,nk->ni", new, old, configurations[:, 3:])


def frames_of(table: Table, place: int | None) -> Ints:
    if place is None:
        return np.arange(1, len(table) + 1)
    frames = table.numbers(place, unit=None)
    for row in np.flatnonzero((frames != frames.round()) | (np.abs(frames) > _LARGEST))[:1]:
        raise CondyleError(f"{table.where(row)}: the frame must be a whole number, not {frames[row]:g}")
    return frames.astype(np.int64)


def _columns(table: Table, name: str | None) -> tuple[str, tuple[str, ...], list[int | None]]:
    """Return the table's layout, its names for the three angles and three translations, and their columns."""
    own = [table.find(label, *_SYNONYMS.get(label, ())) for label in DEGREES_OF_FREEDOM]
    if any(place is not None for place in own[:3]):
        return "condyle", DEGREES_OF_FREEDOM, own
    if table.has(*ROMFINDER[:3]):
        return "romfinder", ROMFINDER, [*map(table.find, ROMFINDER[:3]), *own[3:]]
    joints: dict[str, list[int | None]] = {}
    for place, heading in enumerate(table.headings):
        if match := _MAYA_HEADING.fullmatch(split_unit(heading)[0]):
            table.find(heading)  # refuses a heading that is there twice
            axis = (MAYA + _MAYA_LONG).index(match[2].lower()) % 6
            joints.setdefault((match[1] or "").casefold(), [None] * 6)[axis] = place
    joints = {joint: places for joint, places in joints.items() if any(place is not None for place in places[:3])}
    if not joints:
        return "condyle", ANGLES + TRANSLATIONS, own
    if name is None and len(joints) == 1:
        name = next(iter(joints))
    if name is None or name.casefold() not in joints:
        cause = "holds several joints" if name is None else f"has no joint `{name}`"
        raise CondyleError(f"{table.path} {cause}; name one of {', '.join(joints)}")
    places, labels = joints[name.casefold()], tuple(f"{name}_{label}".lstrip("_") for label in MAYA)
    if places[3:] == [None] * 3:
        # As XROMM_BlenderTools heads them.
        labels = labels[:3] + tuple(f"{name}_{axis}".lstrip("_") for axis in "xyz")
        places[3:] = map(table.find, labels[3:])
    return "maya", labels, places


def _chosen_columns(table: Table, columns: Mapping[str, str]) -> tuple[str, tuple[str, ...], list[int | None]]:
    for label, heading in columns.items():
        check_choice("a degree of freedom", label, DEGREES_OF_FREEDOM)
        if not table.has(heading):
            raise CondyleError(f"{table.path} has no column `{heading.lstrip('-')}`; it has {listed(table.headings)}")
    if set(columns) not in ({"fe"}, set(ANGLES), set(DEGREES_OF_FREEDOM)):
        raise CondyleError("name the column of fe alone, or those of fe, abad and lar, or all six")
    return "condyle", DEGREES_OF_FREEDOM, [table.find(columns.get(label, "")) for label in DEGREES_OF_FREEDOM]


def _warn_of_translations(table: Table, places: list[int | None], *, assumed: bool) -> None:
    if assumed:
        warn(
            f"{table.path} does not record BlenderROMFinder's mode: its translations are taken to turn with flexion. "
            "If it was ISB or Simplified, give `motion` or `score` the option `--translation-axes mobile`"
        )
    unread = [each for place, each in enumerate(table.headings) if place not in places]
    if places[3] is None and (like := [each for each in unread if _LIKE_TRANSLATION.search(each.lower())]):
        warn(f"{table.path}: not read as translations: {listed(like)}. If they are the joint's, head them tx, ty, tz")


def _check_rows(table: Table, values: Floats, labels: tuple[str, ...]) -> None:
    """Refuse a row that has only some of its angles, or only some of its translations."""
    for start in range(0, values.shape[1], 3):
        empty = np.isnan(values[:, start : start + 3])
        for row in np.flatnonzero(empty.any(axis=1) & ~empty.all(axis=1))[:1]:
            raise CondyleError(f"{table.where(row)}: `{labels[start + int(empty[row].argmax())]}` has no value")
    for row, axis in np.argwhere(np.abs(np.nan_to_num(values)) > _LARGEST)[:1]:
        raise CondyleError(f"{table.where(row)}: `{labels[axis]}` is {values[row, axis]:g}, which no joint reaches")
