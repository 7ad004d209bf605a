"""All that a report says and shows of an ensemble."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from .._explore.analysis.uncertainty import method_of, rows_of, sentences_of, uncertainty_of
from .maps import map_figure
from .pose_map import PoseMap


class EnsembleSection(NamedTuple):
    """All are plain text, to be escaped. `findings` lack full stops, and `method` is for the methods paragraph."""

    findings: list[str]
    rows: dict[str, str]
    method: str
    draw: Callable[[], Figure]
    caption: str


def ensemble_section(pose_map: PoseMap) -> EnsembleSection | None:
    """The section for this map's result, with its measured poses; None if the result has no ensemble."""
    result = pose_map.result
    if (found := uncertainty_of(result)) is None:
        return None
    caption = (
        f"The poses that score {found['threshold']:g} and up in all {found['rigs']} rigs (sure) and in only some "
        "(doubtful). The flat views show the most rigs along the hidden axis."
    )
    draw = partial(map_figure, pose_map.by_share())
    return EnsembleSection(sentences_of(result), rows_of(result), method_of(result), draw, caption)
