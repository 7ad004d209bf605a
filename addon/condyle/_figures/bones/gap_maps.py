"""The gap map of a motion: on each bone's patches, the least gap and how often rays land there."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..._arrays import Floats
from ..._explore.analysis.gaps import GapMap, Surface, area_text
from ..._joints.joint import Joint
from .. import palette, style
from . import panels
from .camera import face_on_cameras

# Inches: a panel's side, the room between panels, that for titles, and that for the legends.
_SIDE, _BETWEEN, _TOP, _BOTTOM = 1.72, 0.06, 0.5, 0.62


def gap_figure(joint: Joint, gaps: GapMap, dpi: float) -> Figure:
    """A map of one pose has the gap alone."""
    measures = ("gap", "share")[: 1 + (gaps.poses > 1)]
    pair, unit = 2 * _SIDE + _BETWEEN, style.printable(joint.unit)
    figure = Figure((len(measures) * (pair + _BETWEEN) - _BETWEEN, _SIDE + _TOP + _BOTTOM), dpi=dpi)
    cameras = face_on_cameras(joint, [bone.patches for bone in joint.in_frames])
    for index, (bone, camera) in enumerate(zip(joint.in_frames, cameras, strict=True)):
        surface, lift = panels.surface_of(bone), panels.lift_of(bone)
        for column, measure in enumerate(measures):
            axes = panels.place(figure, ((2 * column + index) * (_SIDE + _BETWEEN), _BOTTOM, _SIDE, _SIDE))
            picture = panels.new_layer(axes, camera)
            picture.draw_mesh(surface, palette.rgb(palette.BONE))
            for patch, shares in zip(gaps.surfaces[index], gaps.shares(measure)[index], strict=True):
                picture.draw_mesh(patch.mesh, palette.map_colours(measure, *patch.at_vertices(shares)), lift)
            panels.show(axes, picture)
            for name, patch in zip(joint.patch_names, gaps.surfaces[index], strict=True):
                if name != "patch":
                    x = camera.seen(_middle(patch))[0]
                    axes.text(x, 0.44 * camera.height, name, ha="center", fontsize=6, path_effects=panels.HALO)
            if column == 0:
                panels.draw_scale_bar(axes, joint.unit)
            covered, whole = gaps.areas[index].sum(axis=0)
            area = f"\n{area_text(covered, whole, unit)} covered" if column == 0 else "\n"
            axes.set_title(("Proximal bone", "Distal bone")[index] + area, pad=3)
    for column, measure in enumerate(measures):
        bar = panels.place(figure, (column * (pair + _BETWEEN) + 0.3, 0.42, 2.0, 0.07))
        ends = gaps.scale if measure == "gap" else (0.0, 100.0)
        panels.draw_colour_bar(bar, palette.MAPS[measure], ends, gaps.label(measure, unit), open_end=measure == "gap")
        key = [Patch(color=palette.UNCOVERED, label="Not covered")]
        bar.legend(handles=key, loc="center left", bbox_to_anchor=(1.08, 0.5), handlelength=1, handletextpad=0.4)
    left_out = f", and {gaps.left_out:,} left out as not viable" * bool(gaps.left_out)
    count = f"{gaps.poses:,} frames" if gaps.poses > 1 else "one pose"
    count += " at the best translation" * bool(gaps.seated)
    figure.text(0.01, 0.985, f"{style.printable(joint.name)}: {count}{left_out}", va="top", fontweight="bold")
    return figure


def _middle(patch: Surface) -> Floats:
    return np.mean(patch.points, axis=0)
