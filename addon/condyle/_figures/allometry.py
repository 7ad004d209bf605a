"""Agility against mass by group, and any phylogenetic regression with its bands."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .._arrays import Floats
from .._errors import CondyleError, warn
from .._files.atomic import write_bytes
from .._phylo.ancova import false_positive_risk
from .._phylo.comparison import Comparison
from .._phylo.taxa import listed
from .style import COLUMN, PAGE, format_of, printable, rendered, styled

# Okabe and Ito's colours; with the shapes, groups also differ in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvP"
_STANCES = {"planted": "planted", "one_leg": "on one leg"}
_INDICES = {
    "force": ("Force index", " (cm² per kg·m²)"),
    "caudofemoralis": ("Caudofemoralis index", " (cm² per kg·m²)"),
    "moment": ("Moment index", ""),
}
_MASS = "Body mass (kg)"
_DPI = 300


def plot_agility(path: Path, rows: Sequence[Mapping[str, Any]], index: str) -> None:
    """Raw indices against log mass, as in Snively et al. 2019, with a power law through each group of three or more."""
    kind, keys = format_of(path), {stance: f"agility_{index}_{stance}" for stance in _STANCES}
    known = {stance: [row for row in rows if row["mass_kg"] and row[key]] for stance, key in keys.items()}
    known = {stance: some for stance, some in known.items() if some}
    if not known:
        raise CondyleError(f"no specimen has both a {index} index and a leg's mass, so there is nothing to plot")
    if lacking := [row["taxon"] for row in rows if not all(row in some for some in known.values())]:
        warn(f"for want of values, the plot leaves out {listed(lacking)}")
    groups = sorted({row["group"] or "" for row in rows})
    with styled():
        figure = Figure((PAGE if len(known) > 1 else COLUMN, 0.85 * COLUMN), layout="constrained")
        panels = figure.subplots(1, len(known), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (stance, some) in zip(panels, known.items(), strict=True):
            for number, group in enumerate(groups):
                points = [(row["mass_kg"], row[keys[stance]]) for row in some if (row["group"] or "") == group]
                if points:
                    _power_law(axes, np.array(points), number, group or "No group")
            axes.set(xscale="log", xlabel=_MASS, title=_STANCES[stance].capitalize())
            axes.spines[["top", "right"]].set_visible(False)
            _plain_log_ticks(axes)
        panels[0].set(ylabel="".join(_INDICES[index]), ylim=(0, None))
        if any(groups):
            panels[0].legend()
        write_bytes(path, rendered(figure, kind, _DPI))


def plot_regression(path: Path, comparison: Comparison) -> None:
    """The taxa, the single line with its 95% bands, and each group's own line."""
    kind, line, groups = format_of(path), comparison.line, comparison.groups
    margin = 0.04 * np.ptp(line.x)
    x = np.linspace(line.x.min() - margin, line.x.max() + margin, 100)
    bands = line.bands(x, comparison.band_df)
    with styled():
        figure = Figure((0.8 * PAGE, 0.95 * COLUMN), layout="constrained")
        axes = figure.subplots()
        for number, name in enumerate(groups.names if groups else ["Taxa"]):
            own = groups.member == number if groups else np.ones(len(line.x), dtype=bool)
            colour = _points(axes, line.x[own], line.y[own], number, name)
            if groups:
                ends = np.array([line.x[own].min(), line.x[own].max()])
                intercept, slope = groups.separate.coefficients[number :: len(groups.names)]
                axes.plot(ends, intercept + slope * ends, color=colour, linewidth=0.8)
        axes.plot(x, bands.fitted, color="black", linewidth=1, label="PGLS line")
        axes.fill_between(x, *bands.confidence.T, color="0.88", linewidth=0, zorder=0, label="95% confidence")
        axes.plot(x, bands.prediction, "--", color="0.4", linewidth=0.6, label=["95% prediction", "_"])
        axes.set(xlim=x[[0, -1]], xlabel=_label(*comparison.columns[0]), ylabel=_label(*comparison.columns[1]))
        axes.set_title(_caption(comparison), loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right center")
        write_bytes(path, rendered(figure, kind, _DPI))


def _points(axes: Axes, x: Floats, y: Floats, number: int, name: str) -> str:
    colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
    # Matplotlib leaves a label that starts with an underscore out of the legend.
    label = f"{printable(name).replace('_', ' ').strip()} ({len(x)})"
    axes.plot(x, y, marker, color=colour, markersize=4, mec="white", mew=0.3, label=label, zorder=3)
    return colour


def _power_law(axes: Axes, points: Floats, number: int, name: str) -> None:
    masses, values = points.T
    colour = _points(axes, masses, values, number, name)
    if len(set(masses)) >= 3:
        slope, intercept = np.polyfit(np.log(masses), np.log(values), 1)
        x = np.geomspace(masses.min(), masses.max(), 60)
        axes.plot(x, np.exp(intercept) * x**slope, color=colour, linewidth=0.8)


def _plain_log_ticks(axes: Axes) -> None:
    """Matplotlib's own are mathematical text, which the shared style turns off."""
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _label(column: str, logged: bool) -> str:
    known = {"mass_kg": _MASS} | {
        f"agility_{index}_{stance}": f"{title}, {words}{unit}"
        for index, (title, unit) in _INDICES.items()
        for stance, words in _STANCES.items()
    }
    return "log10 " * logged + known.get(column, printable(column))


def _caption(comparison: Comparison) -> str:
    line, groups = comparison.line, comparison.groups
    slope = f"slope {line.fit.coefficients[1]:#.3g} ± {line.fit.errors[1]:.2g} SE".replace(" -", " −")
    lines = [f"λ = {line.lambda_:.2f}{' (fixed)' * (line.interval is None)};  {slope};  R² = {line.r2:.2f}"]
    for what, test in (("Intercepts", groups.intercept), ("Slopes", groups.slope)) if groups else ():
        risk = false_positive_risk(test.p)
        lines.append(
            f"{what} among groups: F({test.df1}, {test.df2}) = {test.f:.3g}, p = {test.p:.2g}, α(p) = {risk:.2g}"
        )
    return "\n".join(lines)
