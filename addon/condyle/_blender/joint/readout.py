"""A joint's state in words, the same in the panel and in the viewport."""

import math

from .live import JointState

_TWO = ("Medial overlap", "Lateral overlap", "Symmetry", "Medial congruence", "Lateral congruence")
_ONE = {0: "Overlap", 2: "Symmetry", 3: "Congruence"}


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


def figures(state: JointState) -> list[tuple[str, str]]:
    """The subscores and the mean gap, each with its name."""
    if state.inspection is None or not state.viable:
        return []
    names = dict(enumerate(_TWO)) if len(state.joint.patch_names) == 2 else _ONE
    scores = state.inspection.scores
    rows = [(name, f"{scores.subscores[0, index]:.3f}") for index, name in names.items()]
    return [*rows, (f"Mean gap ({state.joint.unit})", "–" if math.isnan(scores.gap[0]) else f"{scores.gap[0]:.3g}")]
