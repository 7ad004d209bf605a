"""Tables of digitised contours: a row for each point, under `contour`, `x` and `y`."""

from itertools import groupby

import numpy as np

from ..._arrays import Floats
from ..._body.outlines import between, checked
from ..._body.slicing import Drawing
from ..._errors import CondyleError
from ..tables import units
from ..tables.table import Table

COLUMNS = ("contour", "x", "y")
_NAMES = ("lateral", "top", "bottom", "dorsal", "left", "right", "midline", "leg", "ilium", "scale")


def drawing_in(table: Table) -> Drawing:
    """Return the table's contours, in metres where its headings state a length, and otherwise as written."""
    unit = "m" if any(units.factor(table.unit(axis), "m") for axis in "xy") else None
    points = np.stack([table.numbers(axis, unit=unit) for axis in "xy"], axis=1)
    lines: dict[str, Floats] = {}
    row = 0
    for name, run in groupby(text.casefold() for text in table.texts("contour")):
        if name not in _NAMES:
            raise CondyleError(f"{table.where(row)}: `{name}` is not a contour; choose from {', '.join(_NAMES)}")
        count = len(list(run))
        lines[name] = np.r_[lines.get(name, np.empty((0, 2))), points[row : row + count]]
        row += count
    try:
        return _drawing(lines)
    except CondyleError as error:
        raise CondyleError(f"{table.path}: {error}") from None


def _drawing(lines: dict[str, Floats]) -> Drawing:
    sides = lines.keys() & {"left", "right"}
    if "midline" in lines and len(sides) == 1:
        side = lines[sides.pop()]
        middle = np.interp(side[:, 0], *lines["midline"][np.argsort(lines["midline"][:, 0])].T)
        lines = lines | {"left": side, "right": np.c_[side[:, 0], 2 * middle - side[:, 1]]}
    if "scale" in lines and len(lines["scale"]) != 2:
        raise CondyleError("the `scale` contour must be two points, the ends of the known length")
    leg, ilium = (checked(lines[name], f"the {name} outline") if name in lines else None for name in ("leg", "ilium"))
    bar = float(np.linalg.norm(np.diff(lines["scale"], axis=0))) if "scale" in lines else None
    return Drawing(_view(lines, "lateral", "top", "bottom"), _view(lines, "dorsal", "left", "right"), leg, ilium, bar)


def _view(lines: dict[str, Floats], view: str, upper: str, lower: str) -> Floats:
    given = lines.keys() & {view, upper, lower}
    if given == {view}:
        return checked(lines[view], f"the {view} outline")
    if given == {upper, lower}:
        return between(lines[upper], lines[lower], f"the {view} outline")
    raise CondyleError(f"the {view} view needs either one closed `{view}` contour, or both `{upper}` and `{lower}`")
