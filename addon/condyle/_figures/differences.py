"""The difference map of two sweeps, and the overlap of their high-scoring regions."""

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .._explore.analysis.comparison import Comparison
from . import palette, style
from .chart import around, chart_of, raster_of

_FIRST, _SECOND, _BOTH = "#67a9cf", "#f1a340", "#3b3b4f"
_NEITHER, _ONE_ONLY = "#cfcfcf", "#5d9c59"


def difference_figure(comparison: Comparison, *, cosine: bool = False) -> Figure:
    """Above: the second map less the first, each with its best score along the hidden axis. Below: their regions."""
    first, second = (style.printable(name) for name in names_of(comparison))
    chart = chart_of(comparison.first, cosine=cosine)
    points, sizes = chart.positions(comparison.rotations), comparison.cell
    figure = Figure(figsize=(style.PAGE, 5.2), layout="constrained")
    panels = figure.subplots(2, 2)
    scores, high = np.nan_to_num(comparison.scores, nan=-1), comparison.high
    either = high.any(axis=0)
    zoom = around(points[either], sizes[either]) if either.any() else np.array(chart.bounds)
    images = []
    for pair in style.VIEWS.values():
        rasters = [raster_of(points[:, pair], sizes, values, style.MOST_PIXELS, split=2) for values in scores]
        before, after = (raster.of(values) for raster, values in zip(rasters, comparison.scores, strict=True))
        inside = [raster.of(flags.astype(float)) > 0 for raster, flags in zip(rasters, high, strict=True)]
        images.append((rasters[0], after - before, np.isnan(before) != np.isnan(after), inside))
    reach = max(1.0, *(float(np.abs(np.nan_to_num(image[1])).max()) for image in images))
    scale = ScalarMappable(Normalize(-reach, reach), colormaps["RdBu_r"])
    regions = np.array([palette.rgb(colour) for colour in ("#ffffff", _FIRST, _SECOND, _BOTH)])
    for (top, bottom), view, (raster, change, one_sided, inside) in zip(panels.T, style.VIEWS, images, strict=True):
        colours = scale.to_rgba(np.nan_to_num(change))[..., :3]
        colours[np.isnan(change)], colours[one_sided] = palette.rgb(_NEITHER), palette.rgb(_ONE_ONLY)
        style.paint(top, raster, colours)
        style.set_up(top, view, chart, np.array(chart.bounds))
        style.paint(bottom, raster, regions[inside[0] + 2 * inside[1]])
        style.set_up(bottom, view, chart, zoom)
    for letter, axes in zip("abcd", panels.flat, strict=True):
        style.letter(axes, letter)
    figure.colorbar(scale, ax=panels[0, 1], aspect=24, pad=0.03).set_label("Change in best score")
    level, overlap = f"≥ {comparison.threshold:g}", comparison.overlap
    found = f"neither scores {level}" if overlap is None else f"regions {level} overlap by {overlap:.1%} of their union"
    figure.suptitle(f"{second} minus {first}\n{found[0].upper()}{found[1:]}")
    keys = (
        {_NEITHER: "Viable in neither"}
        if any((np.isnan(i[1]) & ~i[2] & (i[0].rows >= 0)).any() for i in images)
        else {}
    )
    keys |= {_ONE_ONLY: "Viable in one only"} if any(image[2].any() for image in images) else {}
    keys |= {_FIRST: f"{level}: {first}", _SECOND: f"{level}: {second}", _BOTH: f"{level}: both, in this view"}
    handles = [Patch(color=colour, label=label) for colour, label in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3 if len(first + second) < 60 else 2)
    return figure


def names_of(comparison: Comparison) -> tuple[str, str]:
    """By whatever tells the two apart."""
    first, second = (
        (result.name, f"{result.formula} formula", f"{result.prism.steps}³ prism", f"{result.viability} rule", order)
        for result, order in ((comparison.first, "first"), (comparison.second, "second"))
    )
    return next((one, other) for one, other in zip(first, second, strict=True) if one != other)
