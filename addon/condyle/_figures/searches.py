"""The figures that only a search has: how it converged, and how its degrees of freedom are coupled."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from .._errors import CondyleError
from .._explore.analysis.coupling import Coupling, Dependence
from .._explore.lookup import SCATTERED_CELL
from .._explore.result import Result
from . import palette, style
from .pose_map import described

_PIXELS = 64
_PANEL_INCHES = 1.6
_CURVES = {
    "viable": "Viable poses",
    "rotation_cells": f"{SCATTERED_CELL:g}° cells of rotation reached",
    "best_raw": "Best raw score",
}
_CLIMB = "#f3eeb0"


def convergence_figure(result: Result) -> Figure:
    if not all(key in result.extras for key in ("tested", *_CURVES)):
        raise CondyleError(f"a convergence plot needs the history of a search, and this {result.method} has none")
    figure = Figure(figsize=(style.PAGE, 2.3), layout="constrained")
    tested, climbed = result.extras["tested"], result.notes.get("climbing_tests", 0)
    for letter, axes, (key, label) in zip("abc", figure.subplots(1, 3), _CURVES.items(), strict=True):
        # Before the first viable pose there is no best score.
        rows = result.extras["viable"] > 0 if key == "best_raw" else slice(None)
        axes.plot(tested[rows], result.extras[key][rows], color=palette.VIABLE, lw=1)
        axes.set(xlim=(0, max(tested[-1], 1)), xlabel="Configurations tested", ylabel=label)
        style.letter(axes, letter)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.ticklabel_format(axis="y", useOffset=False)
        if key != "best_raw":
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        if climbed:
            axes.axvspan(tested[-1] - climbed, tested[-1], color=_CLIMB, lw=0, label="Climb to the best score")
    if climbed:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), borderaxespad=0)
    figure.suptitle(f"{style.printable(result.name)}: {described(result)}")
    return figure


def coupling_figure(result: Result, coupling: Coupling, threshold: float) -> Figure:
    """Below the diagonal the poses, pair by pair; above it the range of each row's value given each column's."""
    count = len(coupling.names)
    side = min(style.PAGE, 1.2 + count * _PANEL_INCHES)
    figure = Figure(figsize=(side, 0.92 * side), layout="constrained")
    grid = figure.subplots(count, count, sharex="col")
    low, high = coupling.values.min(axis=0), coupling.values.max(axis=0)
    indices = np.minimum((coupling.values - low) / (high - low) * _PIXELS, _PIXELS - 1).astype(np.int64)
    labels = [f"{name} ({unit})" for name, unit in zip(coupling.names, coupling.units, strict=True)]
    for (row, column), axes in np.ndenumerate(grid):
        if row > column:
            best = np.full((_PIXELS, _PIXELS), -1.0)
            np.maximum.at(best, (indices[:, row], indices[:, column]), np.nan_to_num(coupling.scores))
            image = np.dstack([palette.score_colours(best, threshold), best >= 0])
            extent = low[column], high[column], low[row], high[row]
            axes.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="nearest")
        elif row < column:
            _ranges(axes, coupling.pairs[coupling.names[row], coupling.names[column]])
        else:
            axes.text(0.5, 0.5, coupling.names[row], ha="center", va="center", fontsize=10, transform=axes.transAxes)
        axes.set(xlim=(low[column], high[column]), ylim=(low[row], high[row]))
        axes.set(xlabel=labels[column] * (row == count - 1), ylabel=labels[row] * (column == 0))
        axes.tick_params(labelleft=column == 0, labelsize=6)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4))
    colours = ListedColormap(palette.score_colours((np.arange(400) + 0.5) / 4, threshold))
    bar = figure.colorbar(ScalarMappable(Normalize(0, 100), colours), ax=grid, aspect=40, pad=0.02, shrink=0.6)
    bar.set_label("Best articulation score")
    figure.suptitle(
        f"{style.printable(result.name)}: coupling among {len(coupling.values):,} poses\n"
        "Above the diagonal: each row's range given the column, and its mean share"
    )
    return figure


def _ranges(axes: Axes, pair: Dependence) -> None:
    (starts, ends), (lows, highs) = pair.slices.T, pair.ranges.T
    # A range that passes the cut of a circle comes back in at the other side.
    for turn in (0, -360) if pair.name in ("fe", "lar") else (0,):
        axes.bar(starts, highs - lows, ends - starts, lows + turn, align="edge", color=palette.VIABLE, alpha=0.55, lw=0)
    if pair.freedom is not None:
        box = {"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 1}
        axes.text(0.04, 0.96, f"{pair.freedom:.0%}", va="top", transform=axes.transAxes, bbox=box)
