"""What the lines above `endheader` say in OpenSim's .sto and .mot files."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..._errors import CondyleError, warn
from ..tables import units
from ..tables.layout import split_unit
from ..tables.table import Table


def is_opensim(table: Table) -> bool:
    return bool(re.search(r"^\W*endheader\W*$", table.title, re.IGNORECASE | re.MULTILINE))


def check_header(table: Table) -> None:
    if re.search(r"^\W*(velocities|accelerations|speeds)\W*$", table.title, re.IGNORECASE | re.MULTILINE):
        raise CondyleError(f"{table.path} holds velocities or accelerations; give the file of positions")
    stated = _setting(table, "nrows|datarows")
    # OpenSim JAM writes its number of columns there.
    if stated.isdecimal() and len(table) < int(stated[:12]) != len(table.headings) - 1:
        warn(f"{table.path} has {len(table):,} rows and its header says {stated}: it may be cut off")


def length_unit(tables: Sequence[Table], joint_unit: str) -> str:
    """Return the unit of translations that state none: OpenSim's are metres, and any others are in the joint's."""
    return "m" if units.is_unit(joint_unit) and all(map(is_opensim, tables)) else joint_unit


def with_angle_units(table: Table, places: list[int]) -> Table:
    """Return the table with the header's unit of angles in the headings at these places."""
    if not (is_opensim(table) and places):
        return table
    stated = _setting(table, "indegrees") or "".join(re.findall(r"angles\W+are\W+in\W+(\w+)", table.title.lower())[:1])
    unit = {"yes": "deg", "true": "deg", "degrees": "deg", "no": "rad", "false": "rad", "radians": "rad"}.get(stated)
    if unit is None:
        raise CondyleError(f"{table.path} does not say how its angles are measured; add `inDegrees=yes` or `=no` above")
    headings = (
        f"{heading} ({unit})" if place in places and not split_unit(heading)[1] else heading
        for place, heading in enumerate(table.headings)
    )
    return replace(table, headings=tuple(headings))


def _setting(table: Table, names: str) -> str:
    match = re.search(rf"^\W*(?:{names})[^\w\n]+(\w+)", table.title.lower(), re.MULTILINE)
    return match[1] if match else ""
