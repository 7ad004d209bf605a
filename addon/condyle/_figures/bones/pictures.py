"""The picture of a pose, and that of each bone's patches face-on."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..._engines.protocol import Rays
from ..._explore.analysis.gaps import scale_of
from ..._joints.joint import Joint
from ..._joints.pose import matrices
from ..._joints.score import Scores
from .. import palette, style
from . import panels
from .camera import Camera, face_on_cameras

# Inches: the picture of a pose, at a journal's column and a half, and the strip of words under it.
_WIDTH, _HEIGHT, _STRIP = 120 / 25.4, 85 / 25.4, 0.74
_PRIME = "\N{PRIME}"
# More rays than this would merge into a sheet.
_MOST_RAYS = 1500
# How strongly patches and rays show through the bones that hide them.
_PATCHES_THROUGH, _RAYS_THROUGH = 0.3, 0.6


def pose_figure(
    joint: Joint, scores: Scores, rays: Rays | None, camera: Camera, dpi: float, *, frames: bool = True
) -> Figure:
    """`scores` has the one pose. Its `rays` are drawn if they are given and it is viable."""
    figure = Figure((_WIDTH, _HEIGHT + _STRIP), dpi=dpi)
    axes = panels.place(figure, (0, _STRIP, _WIDTH, _HEIGHT))
    placements = np.eye(4), matrices(scores.configurations[0], turning=joint.turning)
    picture, patches = panels.new_layer(axes, camera), panels.new_layer(axes, camera)
    for bone, placement in zip(joint.in_frames, placements, strict=True):
        picture.draw_mesh(panels.surface_of(bone).transformed(placement), palette.rgb(palette.BONE))
        lift = panels.lift_of(bone)
        for name, patch in zip(joint.patch_names, bone.patches, strict=True):
            for layer in (picture, patches):
                layer.draw_mesh(patch.transformed(placement), palette.rgb(palette.PATCHES[name]), lift)
    picture.show_through(patches, _PATCHES_THROUGH)
    if rays is not None and scores.viable[0] and np.isfinite(rays.lengths).any():
        hit = np.flatnonzero(np.isfinite(rays.lengths))
        low, high = scale_of(rays.lengths[hit])
        shown = hit[:: (len(hit) - 1) // _MOST_RAYS + 1]
        starts, lengths, lines = rays.origins[shown], rays.lengths[shown], panels.new_layer(axes, camera)
        colours = palette.ramp(palette.RAYS, (lengths - low) / (high - low))
        lines.draw_lines(starts, starts + lengths[:, None] * rays.directions[shown], colours, dpi / 260)
        picture.show_through(lines, _RAYS_THROUGH)
        count = f"{len(hit):,} of {len(rays.lengths):,} hit" + f", {len(shown):,} drawn" * (len(shown) < len(hit))
        bar = panels.place(figure, (_WIDTH - 2.05, 0.3, 1.7, 0.06))
        panels.draw_colour_bar(
            bar, palette.RAYS, (low, high), f"Ray length ({style.printable(joint.unit)}); {count}", open_end=True
        )
    panels.show(axes, picture)
    reach = min(max(patch.size for patch in joint.in_frames[0].patches), camera.height / 1.6)
    # Of two lengths, since the frames of some joints nearly coincide.
    for placement, share, mark in zip(placements, (0.46, 0.3), ("", _PRIME), strict=True) if frames else ():
        panels.draw_frame(axes, camera, placement, share * reach, mark)
    panels.draw_scale_bar(axes, joint.unit)
    headline, *details = caption_of(joint, scores)
    figure.text(0.015, 0.6 / figure.get_figheight(), headline, fontweight="bold", fontsize=8)
    figure.text(0.015, 0.55 / figure.get_figheight(), "\n".join(details), va="top", linespacing=1.35)
    _add_key(figure, joint, "center", (1 - 1.2 / _WIDTH, 0.48 / figure.get_figheight()))
    return figure


def caption_of(joint: Joint, scores: Scores) -> list[str]:
    """The score of the one pose with whatever qualifies it, then the joint's name, the pose and its gap."""
    fe, abad, lar, *translation = scores.configurations[0]
    if not scores.viable[0]:
        headline = ["Not viable"]
    elif joint.max_raw is None:
        headline = [f"Raw {scores.raw[0]:.3f} of 5", "calibration stale" if joint.calibration else "not calibrated"]
    else:
        headline = [f"Score {100 * scores.raw[0] / joint.max_raw:.1f}"]
        headline += ["provisional"] * bool(joint.calibration and joint.calibration.provisional)
    headline += ["outside the prism"] * (not joint.prism.contains(np.array(translation)))
    unit = style.printable(joint.unit)
    gap = [f"Mean gap {scores.gap[0]:.3g} {unit}"] * bool(np.isfinite(scores.gap[0]))
    angles = ", ".join(f"{name} {round(v, 1) + 0:g}°" for name, v in (("FE", fe), ("ABAD", abad), ("LAR", lar)))
    # Rounded to the joint's own size, so that a rounding error shows as 0.
    places = 3 - int(np.floor(np.log10(joint.in_frames[0].patches[0].size)))
    shift = ", ".join(f"{round(value, places) + 0:.4g}" for value in translation)
    pose = angles.replace("-", "−"), f"Translation ({shift.replace('-', '−')}) {unit}"
    return [", ".join(headline), style.printable(joint.name), *pose, *gap]


def patches_figure(joint: Joint, dpi: float, *, frames: bool = True) -> Figure:
    """Both bones' patches face-on, at one scale."""
    side, top, strip = _WIDTH / 2 - 0.03, 0.2, 0.22
    figure = Figure((_WIDTH, side + top + strip), dpi=dpi)
    cameras = face_on_cameras(joint, [bone.patches for bone in joint.in_frames])
    for column, (bone, camera) in enumerate(zip(joint.in_frames, cameras, strict=True)):
        axes = panels.place(figure, (column * (_WIDTH - side), strip, side, side))
        picture, lift = panels.new_layer(axes, camera), panels.lift_of(bone)
        picture.draw_mesh(panels.surface_of(bone), palette.rgb(palette.BONE))
        for name, patch in zip(joint.patch_names, bone.patches, strict=True):
            picture.draw_mesh(patch, palette.rgb(palette.PATCHES[name]), lift)
        panels.show(axes, picture)
        if frames:
            panels.draw_frame(axes, camera, np.eye(4), 0.2 * camera.height, _PRIME * column)
        panels.draw_scale_bar(axes, joint.unit)
        axes.set_title(("Proximal bone", "Distal bone")[column], pad=3)
    _add_key(figure, joint, "lower center", (0.5, 0.0))
    return figure


def _add_key(figure: Figure, joint: Joint, corner: Any, at: tuple[float, float]) -> None:
    handles = [Patch(color=palette.PATCHES[name], label=name.capitalize()) for name in joint.patch_names]
    figure.legend(handles=handles, loc=corner, bbox_to_anchor=at, ncols=2, handlelength=1, handletextpad=0.4)
