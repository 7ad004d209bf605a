"""What every figure shares: type, sizes, axes and file formats."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator

from .._arrays import Floats
from .._errors import CondyleError
from .._files.atomic import write_bytes
from .chart import Chart, Raster

# Inches: a journal's two columns and its one.
PAGE, COLUMN = 180 / 25.4, 88 / 25.4
VIEWS = {"fe-lar": (0, 2), "fe-abad": (0, 1)}
MOST_PIXELS = 1_000_000
# Without dates, the same figure gives the same bytes.
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SETTINGS: dict[str, Any] = {
    "font.size": 7,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 7,
    "figure.titlesize": 8,
    "figure.labelsize": 7,
    "axes.linewidth": 0.5,
    "legend.frameon": False,
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("width", 0.5), ("size", 2), ("pad", 2))},
    # Text stays text, for editing, and a name with $ in it is not mathematics.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "condyle",
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved in this, so that a user's own Matplotlib settings neither leak in nor change."""
    with mpl.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def format_of(path: Path) -> str:
    kind = path.suffix.lower().lstrip(".")
    if kind not in _METADATA:
        raise CondyleError(f"cannot write a figure to {path}: its name must end in .png, .svg or .pdf")
    return kind


def rendered(figure: Figure, kind: str, dpi: float) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, dpi=dpi, metadata=_METADATA[kind])
    return stream.getvalue()


def save(path: Path, draw: Callable[[], Figure], dpi: float) -> None:
    with styled():
        write_bytes(path, rendered(draw(), format_of(path), dpi))


def printable(name: str) -> str:
    """Control characters would make an SVG file invalid."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= 48 else f"{text[:47]}…"


def axis_label(axis: int, chart: Chart) -> str:
    fe = "FE · cos(ABAD) (°)" if chart.cosine else "Flexion–extension (°)"
    return (fe, "Abduction–adduction (°)", "Long-axis rotation (°)")[axis]


def degree_ticks(span: float, held: float | None, most: int) -> Locator:
    if held is not None:
        return FixedLocator([held])
    return MaxNLocator(most, steps=[1, 1.5, 3, 4.5, 6, 9, 10] if span > 100 else [1, 2, 5, 10])


def set_up(axes: Axes, view: str, chart: Chart, limits: Floats) -> None:
    """`limits`: (2, 3) the lowest and highest corner."""
    x, y = VIEWS[view]
    axes.set(xlim=limits[:, x], ylim=limits[:, y], xlabel=axis_label(x, chart), ylabel=axis_label(y, chart))
    axes.xaxis.set_major_locator(degree_ticks(float(np.ptp(limits[:, x])), chart.held[x], 5))
    axes.yaxis.set_major_locator(degree_ticks(float(np.ptp(limits[:, y])), chart.held[y], 6))


def letter(axes: Axes, text: str, y: float | None = None) -> None:
    """Names a panel."""
    axes.set_title(text, loc="left", fontweight="bold", fontsize=9, pad=4, y=y)


def paint(axes: Axes, raster: Raster, colours: Floats, shown: Any = True) -> None:
    """(x, y, 3) colours, where the raster has a cell."""
    image = np.dstack([np.broadcast_to(colours, (*raster.rows.shape, 3)), (raster.rows >= 0) & shown])
    extent = (raster.low[0], raster.high[0], raster.low[1], raster.high[1])
    pixels = (255 * image).round().astype(np.uint8).swapaxes(0, 1)
    axes.imshow(pixels, origin="lower", extent=extent, aspect="auto", interpolation="nearest")
