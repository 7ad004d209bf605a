"""Tables of poses: Condyle's own, flexion alone, and those of Maya's XROMM tools and BlenderROMFinder."""

import os
import re
import warnings
from dataclasses import dataclass

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, CondyleWarning
from ..._joints.pose import ANGLES, DEGREES_OF_FREEDOM, TRANSLATIONS, prism_matrices
from ..tables.layout import key_of, split_unit
from ..tables.table import Table, read_table

_SYNONYMS = {
    "fe": ("flexion", "flexion_extension"),
    "abad": ("abduction_adduction",),
    "lar": ("long_axis_rotation",),
}
ROMFINDER = ("rot_z", "rot_y", "rot_x", "trans_x", "trans_y", "trans_z")
MAYA = ("rz", "ry", "rx", "tx", "ty", "tz")
FRAME = ("frame", "frame_number", "frames")
_MAYA_LONG = ("rotatez", "rotatey", "rotatex", "translatex", "translatey", "translatez")
_NAMES = {key_of(name) for names in (DEGREES_OF_FREEDOM, ROMFINDER, FRAME, *_SYNONYMS.values()) for name in names}
_MAYA_HEADING = re.compile(rf"(?:(.*)[_. ])?({'|'.join(MAYA + _MAYA_LONG)})", re.IGNORECASE)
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


def is_pose_heading(key: str) -> bool:
    return key in _NAMES or key.endswith(MAYA + _MAYA_LONG)


def read_poses(
    path: str | os.PathLike[str],
    *,
    unit: str | None = None,
    turning: bool = True,
    name: str | None = None,
    any_frames: bool = False,
) -> Poses:
    """Read a table of poses. `unit` and `turning` are the joint's; `name` picks a joint of a Maya table.

    With `any_frames`, a `frame` column that does not hold whole numbers is passed over like an unknown one.
    """
    return poses_of(read_table(path, is_pose_heading), unit=unit, turning=turning, name=name, any_frames=any_frames)


def poses_of(
    table: Table, *, unit: str | None, turning: bool, name: str | None = None, any_frames: bool = False
) -> Poses:
    layout, labels, places = _columns(table, name)
    given = max(size for size in (1, 3, 6) if size == 1 or any(place is not None for place in places[size // 2 : size]))
    if lacking := [label for label, place in zip(labels[:given], places, strict=False) if place is None]:
        raise CondyleError(
            f"{table.path} has no column `{lacking[0]}`: poses need {labels[0]} alone, "
            f"or {', '.join(labels[:3])}, or those and {', '.join(labels[3:])}"
        )
    values = np.full((len(table), 6), np.nan)
    for axis, place in enumerate(places[:given]):
        values[:, axis] = table.numbers(place or 0, unit="deg" if axis < 3 else unit, missing=True)
    if np.isnan(values[:, 1:]).all() and not np.isnan(values[:, 0]).all():
        # Flexion alone, as `motion` writes it.
        given = 1
    _check_rows(table, values[:, :given], labels)
    if re.search(r"\brad(ians?)?\b", table.title, re.IGNORECASE) and not table.unit(places[0] or 0):
        message = f"{table.path}: the title speaks of radians, but angles are read as degrees unless headed `fe (rad)`"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    values[np.isnan(values[:, 0])] = np.nan
    if given == 6:
        values[:, 3:] = converted(values, turns(layout, turning), turning)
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


def turns(layout: str, turning: bool) -> bool:
    """Tell whether a layout's translations turn with flexion. Condyle's own follow the joint's prism."""
    return {"maya": False, "romfinder": True}.get(layout, turning)


def converted(configurations: Floats, was_turning: bool, turning: bool) -> Floats:
    """Return (n, 3) translations, converted from axes that turn with flexion to fixed ones, or back."""
    if was_turning == turning:
        return configurations[:, 3:]
    flexion = prism_matrices(configurations[:, :3], turning=True)
    return np.einsum("nji,nj->ni" if turning else "nij,nj->ni", flexion, configurations[:, 3:])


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
        return "romfinder", ROMFINDER, [table.find(label) for label in ROMFINDER]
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
    return "maya", tuple(f"{name}_{label}".lstrip("_") for label in MAYA), joints[name.casefold()]


def _check_rows(table: Table, values: Floats, labels: tuple[str, ...]) -> None:
    """Refuse a row that has only some of its angles, or only some of its translations."""
    for start in range(0, values.shape[1], 3):
        empty = np.isnan(values[:, start : start + 3])
        for row in np.flatnonzero(empty.any(axis=1) & ~empty.all(axis=1))[:1]:
            raise CondyleError(f"{table.where(row)}: `{labels[start + int(empty[row].argmax())]}` has no value")
    for row, axis in np.argwhere(np.abs(np.nan_to_num(values)) > _LARGEST)[:1]:
        raise CondyleError(f"{table.where(row)}: `{labels[axis]}` is {values[row, axis]:g}, which no joint reaches")
