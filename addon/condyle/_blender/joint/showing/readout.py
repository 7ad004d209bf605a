"""A joint's state in words, the same in the panel and in the viewport."""

import math

from ..live import JointState

_TWO = ("Medial overlap", "Lateral overlap", "Symmetry", "Medial congruence", "Lateral congruence")
_ONE = {0: "Overlap", 2: "Symmetry", 3: "Congruence"}
_BROKEN = {"least": "The gap is too narrow", "most": "The gap is too wide"}
_MOST_CAUSES = 4


def headline(state: JointState) -> str:
    if state.inspection is None:
        return "Not scored yet"
    if state.raw is None:
        return "Not viable"
    return f"Raw {state.raw:.3f} of 5" if state.score is None else f"Score {state.score:.1f}"


def flags(state: JointState) -> list[str]:
    """A few words for each reason not to take the headline as it stands."""
    calibration = {"none": ["not calibrated"], "stale": ["calibration stale"], "provisional": ["provisional"]}
    return ["outside the prism"] * state.outside_prism + calibration.get(state.calibration, []) * state.viable


def failure(state: JointState) -> str:
    """Why a pose is not viable, in one word."""
    return "limited" if state.inspection and not state.inspection.verdicts.collides[0] else "collides"


def causes(state: JointState) -> list[str]:
    """What forbids the pose, a line for each of the first few."""
    if state.inspection is None:
        return []
    verdicts, unit, found = state.inspection.verdicts, state.joint.unit, []
    for limit, length, broken in zip(state.joint.limits, verdicts.lengths[0], verdicts.broken[0], strict=True):
        if broken and math.isnan(length):
            found.append("No ray hits, so the gap is too wide")
        elif broken:
            words = _BROKEN.get(limit.kind, f"{limit.name} is too long")
            found.append(f"{words}: {length:.4g} {'<' if limit.kind == 'least' else '>'} {limit.length:.4g} {unit}")
    found = ["The bones interpenetrate"] * bool(verdicts.collides[0]) + found
    if len(found) > _MOST_CAUSES:
        found[_MOST_CAUSES - 1 :] = [f"{len(found) - _MOST_CAUSES + 1} more limits are broken"]
    return found


def gaps(state: JointState) -> list[tuple[str, str]]:
    """What the limits of the gap are held against."""
    rays = state.inspection.rays.lengths if state.inspection else None
    if rays is None or not len(hits := rays[rays >= 0]):
        return []
    lengths = {"Shortest ray": hits.min(), "Mean ray": hits.mean()}
    return [(name, f"{length:.4g} {state.joint.unit}") for name, length in lengths.items()]


def figures(state: JointState) -> list[tuple[str, str]]:
    """The subscores and the mean gap, each with its name."""
    if state.inspection is None or not state.viable:
        return []
    names = dict(enumerate(_TWO)) if len(state.joint.patch_names) == 2 else _ONE
    scores = state.inspection.scores
    rows = [(name, f"{scores.subscores[0, index]:.3f}") for index, name in names.items()]
    return [*rows, (f"Mean gap ({state.joint.unit})", "–" if math.isnan(scores.gap[0]) else f"{scores.gap[0]:.3g}")]
