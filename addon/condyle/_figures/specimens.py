"""Several sweeps in one figure: the outline of each one's high-scoring region, and the region that they all share."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .._arrays import Floats
from .._explore.analysis.regions import arc
from .._explore.analysis.specimens import Specimens
from . import palette, style
from .chart import Chart, Raster, around, raster_of

# After Okabe and Ito, for readers who confuse red and green. Further specimens repeat them with other dashes.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5195")
_DASHES = ("-", "--", ":", "-.")
_SHARED = "#b9b9c4"
_MOST_PRINTED = 10
# Inches for each specimen's row.
_ROW = 0.17


def specimens_figure(found: Specimens) -> Figure:
    """Above: the flat views. Below: each one's ranges, and each pair's overlap."""
    cells, count = found.cells, len(found.specimens)
    chart = _chart(cells.rotations)
    points, sizes = chart.positions(cells.rotations), cells.edges.max(axis=0)
    limits = around(points, sizes) if len(points) else np.array(chart.bounds)
    lower, keys = 0.75 + _ROW * (count + 1), 0.14 * -(-(count + 1) // (columns := 1 if found.aligned else 2))
    figure = Figure(figsize=(style.PAGE, 2.7 + lower + keys), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=[2.4, lower])[:, 0]
    maps, rows = top.subplots(1, 2), bottom.subplots(1, 4, sharey=True, width_ratios=[1, 1, 1, 1.1])
    for axes, (view, pair) in zip(maps, style.VIEWS.items(), strict=True):
        shared = _raster(points[:, pair], sizes, cells.high.all(axis=0))
        style.paint(axes, shared, palette.rgb(_SHARED))
        for index, high in enumerate(cells.high):
            # A little apart, so that outlines which coincide can all be seen.
            nudge = 0.012 * np.ptp(limits[:, pair], axis=0) * (index / (count - 1) - 0.5) * min(1, count / 4)
            lines = _outline(_raster(points[:, pair], cells.edges[index], high)) + nudge
            axes.add_collection(LineCollection(list(lines), linewidths=0.8, capstyle="projecting", **_line(index)))
        style.set_up(axes, view, chart, limits)
    for axis, axes in enumerate(rows[:3]):
        _ranges(axes, found, axis, chart, limits)
    _overlaps(rows[3], found)
    labels = [f"{number}  {style.printable(each.label)}" for number, each in enumerate(found.specimens, 1)]
    rows[0].set_yticks(range(count + 1), [*(label[:27] + "…" * (len(label) > 27) for label in labels), "Shared"])
    rows[0].set_ylim(count + 0.6, -0.6)
    for letter, axes in zip("abcdef", (*maps, *rows), strict=True):
        style.letter(axes, letter)
    figure.suptitle(_title(found))
    handles: list[Any] = []
    for index, (label, each) in enumerate(zip(labels, found.specimens, strict=True)):
        turn = f": {each.alignment} ({each.alignment.method})" if index else ": the reference"
        handles.append(Line2D([], [], lw=1, label=label + turn.replace("-", "−") * found.aligned, **_line(index)))
    none = " (none)" * (not found.shared.count)
    handles.append(Patch(color=_SHARED, label=f"Shared by all in three dimensions{none}"))
    figure.legend(handles=handles, loc="outside lower center", ncols=columns)
    return figure


def _title(found: Specimens) -> str:
    what = f"{len(found.specimens)} regions scoring ≥ {found.threshold:g}{', aligned' * found.aligned}"
    what += ", provisional" * any(each.result.provisional for each in found.specimens)
    return what if found.overlap is None else f"{what}: {found.overlap:.1%} of their union is shared by all"


def _chart(rotations: Floats) -> Chart:
    """Each circle is cut in the widest gap that the regions leave."""
    spans = [arc(angles) if len(angles) else None for angles in rotations.T[::2]]
    fe, lar = ((span.low + span.high) / 2 - 180 if span else -180.0 for span in spans)
    return Chart((fe, lar), ((fe, -90, lar), (fe + 360, 90, lar + 360)), (None,) * 3, False)


def _line(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)]}


def _raster(points: Floats, sizes: Floats, chosen: Any) -> Raster:
    return raster_of(points[chosen], sizes[chosen], np.zeros(int(chosen.sum())), style.MOST_PIXELS)


def _outline(raster: Raster) -> Floats:
    """The (n, 2, 2) ends of the edges between a flat raster's filled pixels and its empty ones."""
    filled, lines = np.pad(raster.rows >= 0, 1), []
    for axis in (0, 1):
        starts = np.argwhere(np.diff(filled, axis=axis)) - np.eye(2)[1 - axis]
        lines.append(np.stack([starts, starts + np.eye(2)[1 - axis]], axis=1))
    return raster.low + raster.pitch * np.concatenate(lines)


def _ranges(axes: Axes, found: Specimens, axis: int, chart: Chart, limits: Floats) -> None:
    for index, region in enumerate([*(each.region for each in found.specimens), found.shared]):
        if region.ranges:
            span = region.ranges[axis]
            low = limits[0, axis] if span.closed else chart.positions(np.full(3, span.low))[axis]
            colour = _line(index)["color"] if index < len(found.specimens) else _SHARED
            width = np.ptp(limits[:, axis]) if span.closed else span.high - span.low
            # A range that passes the circle's cut comes in again at the other side.
            for shift in (0,) if axis == 1 or span.closed else (0, -360):
                axes.barh(index, width, 0.55, low + shift, color=colour, edgecolor=colour, linewidth=0.8)
    axes.set(xlim=limits[:, axis], xlabel=("FE (°)", "ABAD (°)", "LAR (°)")[axis])
    axes.xaxis.set_major_locator(style.degree_ticks(float(np.ptp(limits[:, axis])), None, 5))
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)


def _overlaps(axes: Axes, found: Specimens) -> None:
    table, count = np.array(found.overlaps, dtype=float), len(found.specimens)
    np.fill_diagonal(table, np.nan)
    image = axes.imshow(100 * table, cmap=colormaps["Purples"], vmin=0, vmax=100, aspect="auto")
    if count <= _MOST_PRINTED:
        for (row, column), share in np.ndenumerate(table):
            if not np.isnan(share):
                colour = "w" if share > 0.6 else "k"
                axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=colour, fontsize=6)
    else:
        axes.figure.colorbar(image, ax=axes, aspect=30)
    numbers = range(0, count, -(-count // _MOST_PRINTED))
    axes.set_xticks(numbers, [str(number + 1) for number in numbers])
    axes.set_xlabel("Overlap with each other (%)")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
