"""Judges a rig by how its bones mate at their best. See docs/rigging.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Flags, Floats, dot
from .._explore.result import Result
from .._explore.rig_record import RigRecord, record_of
from .._geometry.mesh import Mesh
from .._joints.joint import Joint
from .._joints.pose import TRANSLATIONS, matrices, wrapped
from .._joints.score import Scores
from .cautions import Caution, patch_label, residuals_of, rig_cautions
from .pivots import ROLES, pivots_of, spread_evenly

if TYPE_CHECKING:
    from .survey import Sample, Survey

NO_PROOF = "A high raw is no proof of a good rig, as a bone mounted upside down can score as well: look at the frames."
# Well-marked real hinges reach 4.2 and more, of 5, and one with a wrong split about 3.7.
POOR_RAW = 3.8
# As shares of the best raw: the poses that a prism should hold, and those that should cover a patch between them.
_HIGH, _FAIR = 0.95, 0.88
# A prism cuts off the best poses when it costs this share of the best raw, or of the typical high-scoring rotation's.
_LOST_BEST, _LOST_TYPICAL = 0.015, 0.015
# The least share of a concave patch that its mate covers in some pose, and of a convex one, which reaches further.
_COVERED, _CONVEX_COVERED = 0.7, 0.35
_POSES, _POINTS, _LEADS, _POLISH, _COMPARED = 24, 150, 12, 6, 40
# In degrees for each radius of translation.
_TURN = 25.0


@dataclass(frozen=True, eq=False)
class Review:
    """What a quick search of a joint found.

    cautions: what to mend, the gravest first; each has a `kind` and a `message`.
    best_raw: the largest raw found, from 0 to 5, at whole degrees and a translation of the prism. A sweep may find
        a little more. None if no pose was viable. It is no proof of a good rig, and soft tissue plays no part in it.
    best_configuration: its fe, abad, lar, tx, ty, tz.
    """

    cautions: tuple[Caution, ...]
    best_raw: float | None
    best_configuration: tuple[float, ...] | None


def review(joint: Joint, survey: "Survey | None" = None) -> Review:
    """Every caution. It takes a second or two, and the compiled engine; `rig_cautions` gives those that need none."""
    from .survey import Survey  # Numba is slow to import

    survey = survey or Survey(joint)
    free = survey.free()
    peak = survey.improved(free.ranked()[:_LEADS], joint.prism, turn=_TURN)
    best = _best_on_lattice(survey, peak)
    raw = float(best.raw[0]) if best.viable[0] else None
    cautions = [*rig_cautions(joint), *_poor_raw(raw)]
    if free.raw.any():
        cautions += [
            *_cut_off(joint, survey, free, peak),
            *_uncovered(joint, free.configurations[free.at_least(_FAIR)]),
        ]
    return Review(tuple(cautions), raw, None if raw is None else tuple(best.configurations[0].tolist()))


def result_cautions(joint: Joint, result: Result) -> list[Caution]:
    """The cautions of a sweep or a search, from its own rows and with no engine."""
    cautions = rig_cautions(joint)
    if result.max_raw:
        # Part of pose space, or a coarse grid, cannot cover a convex patch, and soft tissue may hold back either.
        poses = result.configurations[result.at_least(100 * _FAIR)]
        where = " that the soft tissue allows" if joint.limits else " among the poses visited" * result.provisional
        cautions += _poor_raw(result.max_raw, where)
        if not joint.limits:
            cautions += _uncovered(joint, poses, convex_too=not result.provisional and len(poses) > 4 * _POSES)
    return cautions


def rig_record(joint: Joint) -> RigRecord:
    """What a result of this joint records of its rig."""
    return record_of(joint, residuals_of(joint, pivots_of(joint)))


def _best_on_lattice(survey: "Survey", peak: "Sample") -> Scores:
    """One row: the best by every ray, among whole degrees and the prism's own translations."""
    rotations = wrapped(peak.ranked()[:_POLISH, :3].round()) + 0.0
    found = survey.exact.best(rotations, prune=False)
    return survey.exact.best(rotations[np.nan_to_num(found.raw, nan=-1).argmax()], prune=False)


def _cut_off(joint: Joint, survey: "Survey", free: "Sample", peak: "Sample") -> Iterator[Caution]:
    """Searches alike inside the prism and without it, at the peak and all over the high-scoring region."""
    high = free.configurations[free.at_least(_HIGH)][-_COMPARED:]
    held, loose = survey.improved(high, joint.prism), survey.improved(high)
    top = survey.improved(free.ranked()[:_LEADS], turn=_TURN)
    lost_best = 1 - peak.raw.max() / top.raw.max()
    lost = float(np.mean(1 - held.raw / np.maximum(loose.raw, 1e-9)))
    if lost_best < _LOST_BEST and lost < _LOST_TYPICAL:
        return
    translations = np.r_[loose.configurations, top.configurations][:, 3:]
    low, high = joint.prism.bounds
    beyond = np.maximum([low - translations, translations - high], 0).mean(axis=1)
    end, axis = np.unravel_index(beyond.argmax(), beyond.shape)
    yield Caution(
        "prism",
        f"the prism cuts off the best poses, which lie beyond {TRANSLATIONS[axis]} = "
        f"{joint.prism.bounds[end, axis]:.4g} and score up to {100 * max(lost, lost_best):.0f} points more; "
        "widen it there, or size it from the bones",
    )


def _poor_raw(raw: float | None, where: str = "") -> Iterator[Caution]:
    check = "check that the patches are the surfaces that meet, with medial facing medial, then the frames and prism"
    if raw is None:
        yield Caution("poor_fit", f"no viable pose was found: the bones collide wherever they were tried; {check}")
    elif raw < POOR_RAW:
        yield Caution(
            "poor_fit", f"the best raw{where} is only {raw:.2f} of 5, so even a score of 100 is a poor fit; {check}"
        )


def _uncovered(joint: Joint, configurations: Floats, *, convex_too: bool = True) -> Iterator[Caution]:
    if not len(configurations):
        return
    configurations = configurations[:: len(configurations) // (100 * _POSES) + 1]
    placements = matrices(configurations[spread_evenly(configurations[:, :3], _POSES)], turning=joint.turning)
    for bone, into_mate in enumerate((np.linalg.inv(placements), placements)):
        casts = ROLES[bone] == joint.rays_from and ROLES[bone] != pivots_of(joint).convex
        if not (casts or convex_too):
            continue
        pairs = zip(joint.patch_names, joint.in_frames[bone].patches, joint.in_frames[1 - bone].patches, strict=True)
        for name, patch, mate in pairs:
            if (share := covered_share(patch, mate, into_mate)) < (_COVERED if casts else _CONVEX_COVERED):
                yield Caution(
                    "uncovered_patch",
                    f"{1 - share:.0%} of {patch_label(ROLES[bone], name)} faces its mate in no pose that scores well; "
                    "trim it where it leaves the articular surface, or mark more of its mate",
                )


def covered_share(patch: Mesh, mate: Mesh, into_mate: Floats) -> float:
    """The share of the patch whose normals meet the front of its mate at any of (n, 4, 4) placements."""
    own, other = (spread_evenly(mesh.vertices, _POINTS) for mesh in (patch, mate))
    targets, facing = mate.vertices[other], mate.vertex_normals[other]
    # Each point of the mate stands for a disc a little larger than its share of the area.
    squared_radius = 0.5 * mate.areas.sum() / len(other)
    covered: Flags = np.zeros(len(own), dtype=bool)
    for placement in into_mate:
        normals = patch.vertex_normals[own] @ placement[:3, :3].T
        offsets = targets - (patch.vertices[own] @ placement[:3, :3].T + placement[:3, 3])[:, None]
        along = dot(offsets, normals[:, None])
        met = (dot(offsets, offsets) - along**2 < squared_radius) & (normals @ facing.T < -0.2)
        covered |= (met & (along**2 < mate.size**2) & (along > -np.sqrt(squared_radius))).any(axis=1)
    return float(covered.mean())
