"""From outlines in lateral and dorsal view to a body's sections."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError, warn
from .body import Body
from .outlines import Chords, chords
from .parts import Part, Tissue
from .sections import Sections

FEWEST_SLICES, MOST_SLICES = 60, 5000
# Shares of the length: two views may differ by the first, and be cut in several pieces along the second, unremarked.
_SAME_LENGTH, _IN_PIECES = 0.02, 0.03


@dataclass(frozen=True, eq=False)
class Drawing:
    """Closed outlines in the drawing's own unit: `dorsal` is in (x, y) and the others are in (x, z).

    `bar` is the drawn length of something whose real length is known. `one_scale` says that the dorsal view
    is meant to be at the scale of the lateral one already.
    """

    lateral: Floats
    dorsal: Floats
    leg: Floats | None = None
    ilium: Floats | None = None
    bar: float | None = None
    one_scale: bool = True

    @property
    def length(self) -> float:
        return float(np.ptp(self.lateral[:, 0]))


@dataclass(frozen=True)
class Leg:
    """A leg's sizes, in m. `half_width` is from the femur's midline to the outside of the thigh, and `offset` from the
    body's midline to the femur's; None puts the femur at the body wall. A tapered leg narrows with its side view.
    """

    half_width: float | None = None
    offset: float | None = None
    taper: bool = False
    tissue: Tissue = Tissue("leg")  # noqa: RUF009 (frozen)


def sliced(
    drawing: Drawing,
    scale: float,
    tissue: Tissue,
    regions: Sequence[tuple[float, Tissue]] = (),
    leg: Leg = Leg(),
    count: int = 100,
    front_first: bool = True,
) -> Body:
    """`scale` is metres to the drawing's unit. As in the paper, the dorsal view is scaled to the lateral's length."""
    if not FEWEST_SLICES <= count <= MOST_SLICES:
        raise CondyleError(f"the number of slices must be from {FEWEST_SLICES} to {MOST_SLICES:,}, not {count}")
    if not 0 < scale < math.inf:
        raise CondyleError("the known length and its drawn length must both be above zero")
    x, side = _cut(drawing.lateral * scale, count, "lateral")
    along, top = _cut(drawing.dorsal * scale, count, "dorsal")
    match = (x[-1] - x[0]) / (along[-1] - along[0])
    if drawing.one_scale and abs(match - 1) > _SAME_LENGTH:
        warn(f"the dorsal outline is {1 / match:.0%} as long as the lateral one, and has been scaled to match")
    _check_facing(side.lengths, top.lengths)
    # A tail drawn curving sideways is straightened: the method is for a body that is symmetric about its midline.
    midline = np.average(top.middles, weights=top.lengths) if drawing.one_scale else 0.0
    centres = np.c_[x, np.full(len(x), midline), side.middles]
    sections = Sections(centres, np.c_[0 * x, top.lengths * match, side.lengths] / 2, 0, front_first)
    axial = Part("the body", sections, (tissue,)).divided(regions, front_first)
    return Body(axial, None if drawing.leg is None else _leg(drawing.leg * scale, leg, sections, count))


def _leg(outline: Floats, leg: Leg, body: Sections, count: int) -> Part:
    if leg.half_width is None or not 0 < leg.half_width < math.inf:
        raise CondyleError("a leg outline needs the leg's half-width, above zero")
    if leg.offset is not None and not 0 <= leg.offset < math.inf:
        raise CondyleError(f"the leg's distance from the midline must be zero or more, not {leg.offset:g}")
    z, side = _cut(outline[:, ::-1], count, "leg")
    hip = body.at(side.middles[[side.lengths.argmax()]])
    y = hip.centres[0, 1] - (hip.radii[0, 1] if leg.offset is None else leg.offset)
    widths = leg.half_width * (side.lengths / side.lengths.max() if leg.taper else np.ones(len(z)))
    centres, radii = np.c_[side.middles, np.full(len(z), y), z], np.c_[side.lengths / 2, widths, 0 * z]
    return Part("the leg", Sections(centres, radii, axis=2, front_first=False), (leg.tissue,))


def _cut(outline: Floats, count: int, view: str) -> tuple[Floats, Chords]:
    stations = np.linspace(outline[:, 0].min(), outline[:, 0].max(), count + 1)
    cut = chords(outline, stations)
    if (cut.pieces > 1).mean() > _IN_PIECES:
        message = f"{(cut.pieces > 1).sum()} slices cut the {view} outline in several pieces, which are taken as one "
        warn(message + "section; close the jaws and leave out the limbs", 3)
    return stations, cut


def _check_facing(depths: Floats, widths: Floats) -> None:
    depths, widths = depths / depths.max(), widths / widths.max()
    if np.abs(depths - widths[::-1]).sum() + 0.01 * len(depths) < 0.6 * np.abs(depths - widths).sum():
        warn("the lateral and dorsal outlines seem to face opposite ways", 3)
