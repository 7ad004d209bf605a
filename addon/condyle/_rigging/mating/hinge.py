"""The four patches of a hinge, from the two ends that form it."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Flags, Floats, Ints, unit
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from .cloud import Cloud, quantiles
from .docking import dock, ray_hits, scale_of, usual_gap
from .ends import End
from .meeting import Meeting
from .revolved import FITS, Trochlea
from .trochlea import find_trochlea, is_round

# This share of the condyles' width, at each side, is their edge.
_EDGE = 0.12
# A cotyle's rays are at most this many radii longer than the usual gap, and meet the trochlea within this angle.
_FARTHER, _OPPOSED = 0.3, np.cos(np.radians(42))
# The strip along the ridge that belongs to neither cotyle, as a share of their width.
_RIDGE = 0.06
# Pieces with less than this share of the largest's area are left out, and holes of that size filled.
_SCRAP = 0.15
# Cotyles that look further than this from the way that their end does lie on its side.
_AWAY = np.cos(np.radians(60))
# Seen from a less likely side, the cotyles must be this many times as large to be taken.
_CLEARLY = 1.15
_LEAST_FACES = 6


@dataclass(frozen=True, eq=False)
class Mating:
    """The medial and lateral faces of each bone, the proximal first, and the trochlea in each bone's coordinates.

    convex: 0 where the proximal bone bears the condyles, and 1 where the distal does.
    docked: the 4×4 matrix that seats the distal mesh on the proximal one, with the patches' middles face to face.
    turns: how far each bone's axis of flexion lies from where the directions put it, in degrees.
    irregular: whether the convex end showed no axis of its own, so that the directions gave it.
    facing: the cotyles' area as a share of the concave end's.
    area: the cotyles' area.
    round: whether the convex end is so like a ball that its patches alone would not show its axis.
    """

    patches: tuple[dict[str, Ints], dict[str, Ints]]
    trochleae: tuple[Trochlea, Trochlea]
    convex: int
    docked: Floats
    turns: tuple[float, float]
    irregular: bool
    facing: float
    area: float = 0.0
    round: bool = False


def mate(meeting: Meeting) -> Mating:
    """Finds the articular surfaces of two ends, each in its own coordinates."""
    head, convex = meeting.head, meeting.convex
    trochlea, irregular = find_trochlea(head, 1.4 * max(head.width, meeting.bases[0].width))
    condyles = _condyles(trochlea, head.cloud, head.face, 1.5 if irregular else 1)
    span = span_of(trochlea.polar(head.cloud.points)[0], head.cloud.areas * (condyles > 0.5))
    ball = not irregular and is_round(trochlea, head)
    sockets = [dock(trochlea, span, base, held=irregular, ball=ball) for base in meeting.bases]
    seats = [_cotyles(socket, span, base.cloud) for socket, base in zip(sockets, meeting.bases, strict=True)]
    areas = np.array([base.cloud.areas @ (seat[0] > 0.5) for base, seat in zip(meeting.bases, seats, strict=True)])
    chosen = int(areas.argmax()) if areas.max() > _CLEARLY * areas[0] else 0
    base, socket, (cotyles, heights) = meeting.bases[chosen], sockets[chosen], seats[chosen]
    covered = span_of(heights, base.cloud.areas * (cotyles > 0.5))
    groove, width = _groove(trochlea, covered), covered[1] - covered[0]
    along = trochlea.polar(head.mesh.triangles.mean(axis=1))[0]
    # A socket slides sideways on a round head, but stays in line on condyles.
    on_head = faces_of(head, condyles) & (ball | (np.abs(along - np.mean(covered)) < 0.65 * width))
    aim = socket.polar(base.mesh.triangles.mean(axis=1))[0] - groove
    on_base = faces_of(base, cotyles) & (np.abs(aim) > _RIDGE / 2 * width)
    patches = halves_of(head.mesh, on_head, along - groove), halves_of(base.mesh, on_base, aim)
    turns = angle_between(trochlea.axis, head.medial), angle_between(socket.axis, base.medial)
    looking = unit(base.cloud.areas * (cotyles > 0.5) @ base.cloud.normals)
    area = float(areas[chosen])
    facing = area / base.area * (looking @ base.outward > _AWAY)
    frames = frame_on(trochlea, head.cloud.mean(condyles > 0.5)), frame_on(socket, base.cloud.mean(cotyles > 0.5))
    docked = frames[convex] @ np.linalg.inv(frames[1 - convex])
    if convex:
        return Mating(patches[::-1], (socket, trochlea), convex, docked, turns[::-1], irregular, facing, area, ball)
    return Mating(patches, (trochlea, socket), convex, docked, turns, irregular, facing, area, ball)


def angle_between(first: Floats, second: Floats) -> float:
    return float(np.degrees(np.arccos(np.clip(first @ second, -1, 1))))


def frame_on(trochlea: Trochlea, point: Floats) -> Floats:
    """A 4×4 frame with Z along the axis, and X towards the point."""
    towards = trochlea.polar(point[None])[2][0]
    return np.r_[np.c_[towards, np.cross(trochlea.axis, towards), trochlea.axis, trochlea.centre], [[0, 0, 0, 1]]]


def span_of(heights: Floats, areas: Floats) -> tuple[float, float]:
    if not areas.any():
        raise CondyleError("the two ends have no surfaces that face each other as a hinge's do")
    low, high = quantiles(heights[areas > 0], areas[areas > 0], (0.03, 0.97))
    return float(low - 0.04 * (high - low)), float(high + 0.04 * (high - low))


def _condyles(trochlea: Trochlea, cloud: Cloud, seed: Flags, slack: float) -> Floats:
    """For each point, a value that is above a half on the condyles. `slack` widens the tolerances."""
    misfits = trochlea.misfits(cloud) / slack
    # A trochlea is wider at some angles than at others, and there its edge stands proud of the profile.
    low, high = span_of(trochlea.polar(cloud.points)[0], cloud.areas * cloud.piece_at(misfits < FITS, seed + 1e-9))
    misfits = np.minimum(
        misfits, trochlea.squared_off(low + _EDGE * (high - low), high - _EDGE * (high - low)).misfits(cloud) / slack
    )
    values = cloud.blurred(np.clip(0.5 + 2 * (FITS - misfits), 0, 1), 2)
    return _tidied(cloud, values, cloud.piece_at(values > 0.5, seed + 1e-9))


def _cotyles(socket: Trochlea, span: tuple[float, float], cloud: Cloud) -> tuple[Floats, Floats]:
    """For each point, a value that is above a half on the cotyles, and the height at which its ray hits."""
    lengths, heights, cosines = ray_hits(socket, span, cloud)
    facing = np.isfinite(lengths) & (cosines > _OPPOSED)
    if not facing.any():
        return np.zeros(len(facing)), heights
    longest = usual_gap(lengths[facing], cloud.areas[facing]) + _FARTHER * scale_of(socket, span)
    values = cloud.blurred((facing & (lengths < longest)).astype(float), 2)
    piece = cloud.pieces(values > 0.5)
    areas = np.bincount(piece, cloud.areas * (values > 0.5))
    return _tidied(cloud, values, (areas > _SCRAP * areas.max())[piece]), heights


def _tidied(cloud: Cloud, values: Floats, kept: Flags) -> Floats:
    """The values with all but the kept points brought below a half, and small holes among those brought above it."""
    piece = cloud.pieces(~kept)
    areas = np.bincount(piece, cloud.areas)
    near = cloud.blurred(kept.astype(float))
    enclosed = np.bincount(piece, cloud.areas * near) > 0.1 * areas
    hole = ~kept & ((areas < _SCRAP * cloud.areas[kept].sum()) & enclosed)[piece]
    return np.where(hole, 1, np.where(kept | (values <= 0.5), values, 0))


def _groove(trochlea: Trochlea, span: tuple[float, float]) -> float:
    """The height of the groove between the condyles. The shallower it is, the more it gives way to the middle."""
    heights = np.linspace(*span, 41)
    radii = np.interp(heights, trochlea.heights, trochlea.radii)
    # The level to which water would fill the profile.
    level = np.minimum(np.maximum.accumulate(radii), np.maximum.accumulate(radii[::-1])[::-1])
    weights = ((level - radii) / (0.02 * trochlea.radius)) ** 3 * np.hanning(len(heights))
    return float((weights @ heights + 4 * np.mean(span)) / (weights.sum() + 4))


def faces_of(end: End, values: Floats) -> Flags:
    return end.cloud.at(values, end.mesh.triangles.mean(axis=1), end.mesh.face_normals) > 0.5


def halves_of(mesh: Mesh, faces: Flags, medially: Floats) -> dict[str, Ints]:
    sides = {"medial": medially > 0, "lateral": medially <= 0}
    halves: dict[str, Ints] = {name: np.flatnonzero(faces & side) for name, side in sides.items()}
    if min(map(len, halves.values())) < _LEAST_FACES:
        raise CondyleError("the two ends have no surfaces that face each other as a hinge's do")
    return halves
