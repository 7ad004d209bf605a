"""Outlines from silhouette images: one shape on a plain or transparent background."""

import warnings
from pathlib import Path

import numpy as np

from ..._arrays import Floats
from ..._body.outlines import area
from ..._body.slicing import Drawing
from ..._errors import CondyleError, CondyleWarning
from ..._limits import MAX_PIXELS

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
# In pixels: a smaller shape is dust, and a shorter body is too coarse to weigh within 2%.
_DUST, _FEWEST_ALONG = 6, 400
# A shape that fills less of its own outline is a line drawing or a skeleton.
_LEAST_FILLED = 0.5


def read_silhouettes(lateral: Path, dorsal: Path, leg: Path | None = None) -> Drawing:
    """Trace the images' outlines, in the lateral image's pixels, with x to the right and the second axis up."""
    (side, size), (top, _) = _traced(lateral), _traced(dorsal)
    limb, limb_size = _traced(leg) if leg else (None, size)
    if limb_size != size:
        raise CondyleError(f"{leg} must be as large as {lateral}, so that the leg keeps its place beside the body")
    for path, outline in ((lateral, side), (dorsal, top)):
        length, breadth = np.ptp(outline, axis=0)
        if breadth > 1.5 * length:
            warnings.warn(f"{path} is taken to show the body lying left to right, but it is upright", CondyleWarning, 2)
        elif length < _FEWEST_ALONG:
            warnings.warn(f"the body in {path} is only {length:.0f} pixels long, which is coarse", CondyleWarning, 2)
    return Drawing(side, top, limb, one_scale=False)


def _traced(path: Path) -> tuple[Floats, tuple[int, ...]]:
    """Return the largest shape's edge, to a part of a pixel where the image is smoothed, and the image's size."""
    from contourpy import contour_generator

    cover = _coverage(path)
    edges = contour_generator(z=np.pad(cover[::-1], 1), line_type="Separate").lines(0.5)
    lines = sorted((np.asarray(line)[:-1] - 0.5 for line in edges), key=area, reverse=True)
    if not lines or area(lines[0]) < _DUST:
        raise CondyleError(f"{path} shows no silhouette against its background")
    if (cover >= 0.5).sum() < _LEAST_FILLED * area(lines[0]):
        message = f"the shape in {path} is mostly hollow; everything within its outer edge is taken as body"
        warnings.warn(message, CondyleWarning, stacklevel=3)
    elif others := sum(area(line) >= _DUST for line in lines[1:]):
        message = f"{path} has {others} other shapes or holes; only the outer edge of the largest shape is used"
        warnings.warn(message, CondyleWarning, stacklevel=3)
    return lines[0], cover.shape


def _coverage(path: Path) -> Floats:
    """Return (rows, columns) values from 0 for the background, which most of the border shows, to 1 for the shape."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise CondyleError(f"{path} has more than the limit of {MAX_PIXELS:,} pixels")
            image = ImageOps.exif_transpose(file)
            channels = np.asarray(image if image.mode[0] in "IF" else image.convert("RGBA"))
    except FileNotFoundError:
        raise CondyleError(f"{path} is missing: no such file") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise CondyleError(f"{path} is cut off or damaged, or is not an image") from error
    channels = np.atleast_3d(channels)
    border = np.concatenate([channels[0], channels[-1], channels[:, 0], channels[:, -1]])
    background = np.median(border, axis=0).astype(np.float32)
    used = [3] if len(background) == 4 and background[3] < 128 else range(min(len(background), 3))
    distance = np.zeros(channels.shape[:2], dtype=np.float32)
    for channel in used:
        np.maximum(distance, np.abs(channels[..., channel] - background[channel]), out=distance)
    if not distance.any():
        return distance
    return np.minimum(distance / np.median(distance[distance >= distance.max() / 4]), 1)
