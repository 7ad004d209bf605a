"""The pose map of a result: its 3-D view and its two flat ones, with measured poses over them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from .._arrays import Flags, Floats
from .._explore.lookup import locate
from . import palette, style
from .chart import raster_of
from .pose_map import PoseMap, curve_through, described

_MOST_VOXELS = 1_500_000
_MOST_SQUARES = 30_000
# The camera looks from +fe, -abad and +lar, and sees only those sides of a cube.
_ELEVATION, _AZIMUTH, _SIDES = 22, -52, ((0, 1), (1, -1), (2, 1))


def map_figure(pose_map: PoseMap, view: str = "all", *, high_only: bool = False, shares: bool = False) -> Figure:
    """With every view: a row for all that was explored, and below it one for the high-scoring region alone.

    shares: add a row for those of an ensemble's result.
    """
    views = ["3d", *style.VIEWS] if view == "all" else [view]
    both = view == "all" and pose_map.colour == "score" and pose_map.high.any()
    zooms = [True] if high_only or pose_map.colour == "share" else [False, True] if both else [False]
    rows = [(pose_map, zoomed) for zoomed in zooms]
    if shares and view == "all" and pose_map.colour == "score" and pose_map.result.share is not None:
        rows.append((pose_map.by_share(), True))
    size = (style.PAGE, 0.65 + 2.05 * len(rows)) if view == "all" else (style.COLUMN, 3.4)
    figure = Figure(figsize=size, layout="constrained")
    cells = figure.add_gridspec(len(rows), len(views), width_ratios=[1.4, 1, 1][: len(views)])
    for row, (shown, zoomed) in enumerate(rows):
        for column, name in enumerate(views):
            axes = figure.add_subplot(cells[row, column])
            if name == "3d":
                _solid(axes, shown, zoomed)
            else:
                _flat(axes, shown, name, zoomed)
            if view == "all":
                style.letter(axes, "abcdefghi"[3 * row + column], y=1)
        if shown.colour != "viability":
            _colour_bar(figure, axes, shown, zoomed)
    figure.suptitle(
        style.printable(pose_map.result.name) + (": " if view == "all" else "\n") + described(pose_map.result)
    )
    if keys := _keys(pose_map, zooms, views) + _share_keys(rows[-1][0]):
        columns = (len(keys) if len(keys) < 5 else 3) if view == "all" else 1
        figure.legend(handles=keys, loc="outside lower center", ncols=columns)
    return figure


def _keys(pose_map: PoseMap, rows: list[bool], views: list[str]) -> list[Any]:
    keys: list[Any] = []
    if pose_map.colour == "viability":
        keys.append(Patch(color=palette.VIABLE, label="Viable"))
    if not rows[0] and views != ["3d"] and not pose_map.result.viable.all():
        keys.append(Patch(color=palette.NOT_VIABLE, label="Not viable"))
    if pose_map.colour == "score":
        label = f"Score ≥ {pose_map.threshold:g}" + " (none)" * (not pose_map.high.any())
        keys.append(Patch(color=palette.HIGH, label=label))
    if pose_map.poses is not None:
        located = locate(pose_map.result, pose_map.poses, pose_map.threshold)
        counts = f"n = {located.present.sum():,}; {located.share or 0:.1%} at ≥ {pose_map.threshold:g}"
        if pose_map.flexion_alone:
            keys.append(Line2D([], [], color="k", lw=0.6, ls="--", label=f"Measured flexion ({counts})"))
        else:
            keys.append(Line2D([], [], color="k", lw=0, marker="o", ms=2, label=f"Measured poses ({counts})"))
    return keys


def _share_keys(pose_map: PoseMap) -> list[Any]:
    if pose_map.colour != "share":
        return []
    return [
        Patch(color=palette.HIGH, label=f"Sure: ≥ {pose_map.threshold:g} in every rig"),
        Patch(color=palette.DOUBTFUL[1], label="Doubtful: in some rigs"),
    ]


def _colours(pose_map: PoseMap, scores: Floats, zoomed: bool) -> Floats:
    if pose_map.colour == "share":
        return palette.share_colours(scores)
    if pose_map.colour == "viability":
        return np.broadcast_to(palette.rgb(palette.VIABLE), (*scores.shape, 3))
    return (palette.high_colours if zoomed else palette.score_colours)(scores, pose_map.threshold)


def _colour_bar(figure: Figure, axes: Axes, pose_map: PoseMap, zoomed: bool) -> None:
    if pose_map.colour == "share":
        rigs = pose_map.result.settings["rigs"]
        counts = ListedColormap(palette.share_colours(100 * (np.arange(1, rigs + 1) / rigs)))
        bar = figure.colorbar(ScalarMappable(Normalize(0.5, rigs + 0.5), counts), ax=axes, aspect=24, pad=0.03)
        bar.set_ticks(np.unique(np.ceil(np.arange(5) / 4 * rigs).clip(1)).tolist())
        bar.set_label(f"Rigs that score ≥ {pose_map.threshold:g}")
        return
    low = min(pose_map.threshold, 99.9) if zoomed else 0
    colours = ListedColormap(_colours(pose_map, low + (np.arange(400) + 0.5) / 400 * (100 - low), zoomed))
    bar = figure.colorbar(ScalarMappable(Normalize(low, 100), colours), ax=axes, aspect=24, pad=0.03)
    bar.set_label("Articulation score")


def _flat(axes: Axes, pose_map: PoseMap, view: str, zoomed: bool) -> None:
    """Draws a flat view, in which each pixel shows the best cell along the hidden axis."""
    pair, rows = list(style.VIEWS[view]), pose_map.high if zoomed else slice(None)
    scores = pose_map.scores[rows]
    raster = raster_of(pose_map.points(rows)[:, pair], pose_map.sizes[rows], scores, style.MOST_PIXELS, split=2)
    image = raster.of(scores)
    viable = raster.of(pose_map.result.viable[rows].astype(float))[..., None] > 0
    style.paint(axes, raster, np.where(viable, _colours(pose_map, image, zoomed), palette.rgb(palette.NOT_VIABLE)))
    if pose_map.flexion_alone:
        _flexion(axes, pose_map.measured[:, 0])
    elif len(pose_map.measured):
        _curve(axes, pose_map.measured, pair, zoomed)
    style.set_up(axes, view, pose_map.chart, pose_map.limits(zoomed))


def _flexion(axes: Axes, fe: Floats) -> None:
    """Its range across the map, and its histogram above it."""
    fe = fe[~np.isnan(fe)]
    for end in (fe.min(), fe.max()):
        axes.axvline(end, color="k", lw=0.6, ls="--")
    counts, edges = np.histogram(fe, bins=int(np.clip(np.sqrt(len(fe)), 1, 40)))
    heights, above = 1 + 0.08 * counts / counts.max(), axes.get_xaxis_transform()
    axes.stairs(heights, edges, baseline=1, fill=True, color="0.2", transform=above, clip_on=False)


def _curve(axes: Any, points: Floats, shown: list[int], zoomed: bool) -> None:
    many = len(points) > 1000
    common = {"color": "k", "rasterized": many, "zorder": 5}
    if not many:
        axes.plot(*curve_through(points)[:, shown].T, lw=0.4, **common)
    size = (1.0 if many else 2.2) * (1 if zoomed else 0.75)
    axes.plot(*points[:, shown].T, ls="", marker="o", ms=size, mew=0 if many else 0.2, mec="w", **common)


def _solid(holder: Axes, pose_map: PoseMap, zoomed: bool) -> None:
    """Cubes for the region in question; with scores, the other viable poses as a haze of squares around it."""
    # 3-D axes take no account of their labels, so they sit inside flat ones that the layout can place.
    holder.set_axis_off()
    axes: Any = holder.inset_axes((-0.05, -0.01, 0.98, 1.1), projection="3d", computed_zorder=False, facecolor="none")
    axes.set_in_layout(False)
    by_score, viable, limits = pose_map.colour == "score", pose_map.result.viable, pose_map.limits(zoomed)
    if by_score and not zoomed:
        _haze(axes, pose_map, viable & ~pose_map.high, float(np.ptp(limits, axis=0).max()))
    if pose_map.colour == "share":
        _cubes(axes, pose_map, pose_map.high, palette.DOUBTFUL[1], 0.5)
    colour = palette.VIABLE if pose_map.colour == "viability" else palette.HIGH
    _cubes(axes, pose_map, pose_map.sure if by_score or zoomed else viable, colour, 1)
    if pose_map.flexion_alone:
        for end in (np.nanmin(pose_map.measured[:, 0]), np.nanmax(pose_map.measured[:, 0])):
            axes.plot([end] * 3, limits[[0, 1, 1], 1], limits[[0, 0, 1], 2], color="k", lw=0.6, ls="--", zorder=2.5)
    elif len(pose_map.measured):
        _curve(axes, pose_map.measured, [0, 1, 2], zoomed)
    spans = np.ptp(limits, axis=0)
    axes.set(xlim=limits[:, 0], ylim=limits[:, 1], zlim=limits[:, 2], proj_type="ortho")
    axes.set_box_aspect(np.maximum(spans, spans.max() * np.array([0.7, 0.7, 0.5])), zoom=0.93)
    axes.view_init(_ELEVATION, _AZIMUTH)
    labels = ("FE · cos(ABAD) (°)" if pose_map.cosine else "FE (°)", "ABAD (°)", "LAR (°)")
    for axis, label, span, held in zip(
        (axes.xaxis, axes.yaxis, axes.zaxis), labels, spans, pose_map.chart.held, strict=True
    ):
        axis.set_major_locator(style.degree_ticks(span, held, 4 if span > 0.7 * spans.max() else 3))
        axis.set_pane_color((0.97, 0.97, 0.97))
        axis.set_tick_params(pad=-1 if axis is axes.zaxis else -3, labelsize=6)
        axis.set_label_text(label)
        axis.labelpad = -3 if axis is axes.xaxis else -5
    axes.grid(False)


def _cubes(axes: Any, pose_map: PoseMap, rows: Flags, colour: str, opacity: float) -> None:
    """Later cubes are drawn over earlier ones, so that a core shows through what surrounds it."""
    raster = raster_of(pose_map.points(rows), pose_map.sizes[rows], pose_map.scores[rows], _MOST_VOXELS)
    corners, _, facing = raster.faces(_SIDES)
    if len(corners):
        colours = 1 - opacity * (1 - palette.rgb(colour) * palette.SHADES[facing, None])
        cubes = Poly3DCollection(corners, facecolors=colours, linewidths=0, antialiased=False, zorder=3)
        cubes.set_rasterized(True)
        axes.add_collection3d(cubes)


def _haze(axes: Any, pose_map: PoseMap, rows: Flags, span: float) -> None:
    scores = pose_map.scores[rows]
    raster = raster_of(pose_map.points(rows), pose_map.sizes[rows], scores, _MOST_SQUARES)
    filled = raster.rows >= 0
    if filled.any():
        shown, centres = scores[raster.rows[filled]], raster.low + raster.pitch * (np.argwhere(filled) + 0.5)
        opacity = (0.04 + 0.5 * (shown / 100) ** 3) * min(3, 30 / max(raster.rows.shape))
        colours = np.c_[palette.score_colours(shown, pose_map.threshold), np.clip(opacity, 0, 0.9)]
        size = min(70 * raster.pitch / span, 8) ** 2
        axes.scatter(*centres.T, c=colours, s=size, marker="s", lw=0, depthshade=False, rasterized=True, zorder=2)
