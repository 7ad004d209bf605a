"""The map of what each limit of soft tissue removes: two sections through pose space for each."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .._arrays import Floats
from .._errors import CondyleError
from .._explore.analysis.removal import Removal, Removals, removals_of
from .._joints.pose import ANGLES, wrapped
from . import palette, style
from .chart import raster_of
from .pose_map import PoseMap, described

MOST_PANELS, _COLUMNS = 8, 4
_KEYS = {
    "Bones collide": palette.NOT_VIABLE,
    "Removed otherwise": palette.REMOVED_OTHERWISE,
    "Removed by this limit": palette.REMOVED,
    "Viable": palette.VIABLE,
}


def removal_figure(pose_map: PoseMap, view: str = "all") -> Figure:
    """Of the limits that remove most. The sections pass through the best pose."""
    result = pose_map.result
    if (removals := removals_of(result)) is None:
        raise CondyleError("only a finished sweep of a joint with a gap or ligaments can be coloured by limits")
    if view == "3d":
        raise CondyleError("a map of limits is made of flat sections, so it has no 3-D view")
    shown, views = removals.each[:MOST_PANELS], list(style.VIEWS) if view == "all" else [view]
    bands = -(-len(shown) // _COLUMNS)
    columns, heights = -(-len(shown) // bands), [1.0 if name == "fe-lar" else 0.6 for name in views] * bands
    width = max(style.PAGE * columns / _COLUMNS, style.COLUMN * 1.3)
    figure = Figure(figsize=(width, 0.9 + sum(heights) * 0.95 * width / max(columns, 2)), layout="constrained")
    cells = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    through = result.rotations[
        np.abs(result.rotations[:, 1:]).sum(axis=1).argmin() if result.best is None else result.best
    ]
    for number, removal in enumerate(shown):
        for row, name in enumerate(views):
            axes = figure.add_subplot(cells[number // columns * len(views) + row, number % columns])
            _section(axes, pose_map, removals, removal, name, through)
            if number % columns:
                axes.set_ylabel("")
            if not row:
                axes.set_title(f"{style.printable(removal.name)[:24]}: {removals.share(removal.region):.1%}")
    hidden = [3 - sum(style.VIEWS[name]) for name in views]
    where = " and ".join(f"{ANGLES[axis].upper()} = {through[axis]:g}°" for axis in hidden).replace("-", "−")
    more = f"; the {len(shown)} of {len(removals.each)} that remove most" * (len(removals.each) > len(shown))
    figure.suptitle(f"{style.printable(result.name)}: {described(result)}\nSections at {where}{more}")
    keys = [Patch(color=colour, label=label) for label, colour in _KEYS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure


def _section(axes: Axes, pose_map: PoseMap, removals: Removals, removal: Removal, view: str, through: Floats) -> None:
    result, pair = pose_map.result, list(style.VIEWS[view])
    apart = wrapped(through[3 - sum(pair)] - result.rotations[:, 3 - sum(pair)])
    rows = np.flatnonzero((-result.cell / 2 <= apart) & (apart < result.cell / 2))
    kinds = np.select([result.viable[rows], removal.rows[rows], removals.allow[rows]], [3.0, 2.0, 1.0])
    raster = raster_of(pose_map.points(rows)[:, pair], pose_map.sizes[rows], kinds, style.MOST_PIXELS, split=2)
    colours = np.array([palette.rgb(colour) for colour in _KEYS.values()])
    style.paint(axes, raster, colours[kinds[raster.rows].astype(int)])
    style.set_up(axes, view, pose_map.chart, pose_map.limits(False))
    axes.set(xlabel="FE · cos(ABAD) (°)" if pose_map.cosine else "FE (°)", ylabel=f"{ANGLES[pair[1]].upper()} (°)")
