"""What pictures of bones share: a bone with coloured patches, and the axes, scale bar and labels drawn over it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..._arrays import Floats
from ..._geometry.mesh import Mesh
from ..._geometry.proximity import nearest
from ..._geometry.topology import edges_of, flipped, winding
from ..._joints.bone import OFF_BONE, FramedBone
from .. import palette, style
from .camera import Camera
from .raster import Layer

HALO: Any = [patheffects.withStroke(linewidth=1.8, foreground="white")]
# As a share of a patch's size: how far it is brought forward so as to hide the faces that it lies on.
_LIFT = 0.004
_PROBES = 500


def surface_of(bone: FramedBone) -> Mesh:
    """The bone's outer surface without the caps of its holes, wound one way so that it can be shaded smoothly."""
    mesh = bone.solid.mesh.subset(~bone.solid.cap)
    return flipped(mesh, winding(mesh, edges_of(mesh))[1])


def lift_of(bone: FramedBone) -> float:
    """How far the patches must be brought toward the eye to show, as one that was smoothed apart may lie under."""
    size = max(patch.size for patch in bone.patches)
    probes = np.concatenate([patch.vertices[:: len(patch.vertices) // _PROBES + 1] for patch in bone.patches])
    feet, _ = nearest(bone.solid.mesh, probes, OFF_BONE * size)
    return _LIFT * size + 2 * float(np.nanmax(np.linalg.norm(feet - probes, axis=1), initial=0))


def place(figure: Figure, box: Sequence[float]) -> Axes:
    """Axes at (left, bottom, width, height) in inches."""
    left, bottom, width, height = np.divide(box, np.tile(figure.get_size_inches(), 2))
    return figure.add_axes((left, bottom, width, height))


def new_layer(axes: Axes, camera: Camera) -> Layer:
    return Layer(camera, (round(axes.bbox.width), round(axes.bbox.height)))


def show(axes: Axes, layer: Layer) -> None:
    """Fills the axes with the picture. Their coordinates are then the camera's."""
    pixels = layer.pixels()
    y = layer.camera.height / 2
    x = y * pixels.shape[1] / pixels.shape[0]
    axes.imshow(pixels, extent=(-x, x, -y, y), aspect="auto", interpolation="none")
    axes.set(xlim=(-x, x), ylim=(-y, y))
    axes.set_axis_off()


def draw_frame(axes: Axes, camera: Camera, frame: Floats, length: float, mark: str = "") -> None:
    """Draws a 4×4 frame's axes as arrows over everything. One that points at the eye or away is a dot or a cross."""
    origin = camera.seen(frame[:3, 3])[:2]
    for name, axis, colour in zip("XYZ", frame[:3, :3].T @ camera.axes.T, palette.AXES, strict=True):
        step, end_on = length * axis[:2], np.hypot(*axis[:2]) < 0.15
        if end_on:
            axes.plot(*origin, "o", color=colour, markerfacecolor="white", markersize=5, markeredgewidth=0.8, zorder=5)
            axes.plot(*origin, "." if axis[2] > 0 else "x", color=colour, markersize=3, markeredgewidth=0.8, zorder=5)
        else:
            arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "path_effects": HALO}
            axes.annotate(
                "", tuple(origin + step), tuple(origin), arrowprops=arrow | {"linewidth": 0.9, "mutation_scale": 7}
            )
        offset: Any = (-6, -6) if end_on else tuple(5 * step / np.hypot(*step))
        label: dict[str, Any] = {"color": colour, "ha": "center", "va": "center", "path_effects": HALO, "zorder": 6}
        axes.annotate(name + mark, origin + step, offset, textcoords="offset points", fontweight="bold", **label)


def round_length(most: float) -> float:
    """The longest of 1, 2 and 5 times a power of ten that is no longer than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)


def draw_scale_bar(axes: Axes, unit: str) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    length, margin = round_length(0.25 * (right - left)), 0.04 * (top - bottom)
    x, y = np.array([right - margin - length, right - margin]), bottom + margin
    edge: Any = [patheffects.withStroke(linewidth=3, foreground="white")]
    axes.plot(x, [y, y], color="black", linewidth=1.8, solid_capstyle="butt", path_effects=edge)
    label = f"{length:g} {style.printable(unit)}"
    axes.annotate(label, (x.mean(), y), (0, 3), textcoords="offset points", ha="center", path_effects=HALO)


def draw_colour_bar(
    axes: Axes, colours: tuple[str, ...], ends: tuple[float, float], label: str, *, open_end: bool
) -> None:
    scale = ScalarMappable(Normalize(*ends), LinearSegmentedColormap.from_list("", colours))
    ticks, extend = MaxNLocator(5, steps=[1, 2, 5, 10]), "max" if open_end else "neither"
    bar = axes.figure.colorbar(scale, cax=axes, orientation="horizontal", ticks=ticks, extend=extend)
    bar.set_label(label, labelpad=1)
