"""What to make of a finished result: its calibration, its warnings, and whether the other engine agrees."""

from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._engines.protocol import Engine
from ..._joints.joint import Calibration, Joint
from ..._joints.pose import TRANSLATIONS
from ..result import HIGH_SCORE, Result
from . import uncertainty
from .removal import why_none_is_viable

# Of the high-scoring rotations; a few lie on the edge of any prism.
EDGE_SHARE = 0.1
# In degrees: twice the step of the paper.
_COARSE = 10
_SAMPLE = 200
# Nearly every raw must be within the first. One ray that grazes a patch's rim may move it up to the second.
_RAW_TOLERANCE, RIM_TOLERANCE, _CLOSE_SHARE = 1e-4, 0.02, 0.99


def calibration_after(joint: Joint, result: Result) -> Calibration | None:
    """The joint's calibration once this result is known: raised perhaps, never lowered."""
    if result.fingerprint != joint.fingerprint or result.max_raw is None:
        return joint.calibration
    old = joint.calibration
    settled = joint.max_raw is not None and old is not None and not old.provisional
    if old is not None and settled and result.max_raw <= old.max_raw:
        return old
    return Calibration(max(result.max_raw, joint.max_raw or 0), joint.fingerprint, result.provisional and not settled)


def warnings_of(result: Result) -> list[str]:
    """What deserves a second look before the result is used."""
    found = []
    if not result.viable.any():
        why = why_none_is_viable(result) or "the bones collide at every translation; check the frames and the prism"
        found.append(f"no pose is viable: {why}")
    elif not np.nanmax(result.raw) > 0:
        found.append("no ray hits its patch in any viable pose, so there are no scores; check the ranges and frames")
    elif step := _coarse_step(result):
        found.append(
            f"a step of {step:g}° may miss the best pose, which would make every score too high; "
            "calibrate with a finer step, or refine"
        )
    found += [caution["message"] for caution in cautions_of(result)]
    found += uncertainty.warnings_of(result)
    agreement = result.notes.get("agreement")
    if agreement and not agreement["agrees"]:
        found.append(f"the engines disagree: {describe_agreement(agreement)}")
    return found


def cautions_of(result: Result) -> list[dict[str, str]]:
    """What is wrong with the rig that gave a result, each with a `kind` and a `message`."""
    stored = result.notes.get("cautions")
    found = [
        {"kind": str(caution.get("kind")), "message": str(caution["message"])}
        for caution in (stored if isinstance(stored, list) else ())
        if isinstance(caution, dict) and caution.get("message")
    ]
    return [*found, {"kind": "prism_edge", "message": edge}] if (edge := _edge(result)) else found


def agreement(result: Result, engine: Engine) -> dict[str, Any]:
    """Rescore winners with another engine: the best, and others spread evenly down the ranking."""
    ranked = np.flatnonzero(result.viable)[np.argsort(-result.raw[result.viable], kind="stable")]
    top, rest = np.split(ranked, [_SAMPLE // 4])
    rows = np.r_[top, rest[np.linspace(0, len(rest) - 1, min(len(rest), _SAMPLE - len(top))).astype(int)]]
    again = engine.score(result.configurations[rows])
    differences = np.abs(again.raw - result.raw[rows])[again.viable]
    close, largest = int((differences <= _RAW_TOLERANCE).sum()), float(differences.max(initial=0))
    return {
        "engine": engine.name,
        "rotations": len(rows),
        "same_viability": int(again.viable.sum()),
        "within_tolerance": close,
        "largest_difference": largest,
        "agrees": bool(again.viable.all()) and raws_agree(differences),
    }


def raws_agree(differences: Floats) -> bool:
    close = (differences <= _RAW_TOLERANCE).sum() >= int(_CLOSE_SHARE * len(differences))
    return bool(close and differences.max(initial=0) <= RIM_TOLERANCE)


def describe_agreement(found: dict[str, Any]) -> str:
    engine = found["engine"].replace("bvhtree", "BVHTree")
    return (
        f"{engine} rescored {found['rotations']} winners and found {found['same_viability']} viable, "
        f"{found['within_tolerance']} with raw within {_RAW_TOLERANCE:g} "
        f"(largest difference {found['largest_difference']:.1g})"
    )


def describe_guidance(result: Result) -> str | None:
    """What the check of a guided refinement found; None if the refinement was exact."""
    found = result.notes.get("guided")
    if not isinstance(found, dict):
        return "The refinement was guided, and has not been checked" if result.settings.get("refine_guided") else None
    if found.get("margin") is None:
        return "The guided search failed its check against the exact one, so the refinement was exact"
    try:
        wider = f", with margins {found['margin']:g} times the usual" * (found["margin"] > 1)
        again = f", and {found['searched_again']:,} near those were searched exactly" * bool(found["searched_again"])
        return (
            f"The refinement was guided{wider}. The exact search found the same translation at "
            f"{found['same_winner']:,} of {found['sampled']:,} random rotations; the largest shortfall among those and "
            f"the best {found['best_checked']:,} was {found['largest_shortfall']:.2f} points{again}"
        )
    except (KeyError, TypeError, ValueError):
        return "The refinement was guided, and the record of its check is damaged"


def describe_stop(stopped: str | None) -> str:
    """Why a search ended."""
    return "It stopped as its coverage had ceased to grow" if stopped == "coverage" else "It stopped at its budget"


def _coarse_step(result: Result) -> float | None:
    """The step of a whole, coarse sweep whose own best raw scores 100. A partial one is marked provisional instead."""
    grid = result.grid
    if grid is None or not grid.whole or grid.step <= _COARSE or result.settings.get("refine"):
        return None
    return grid.step if result.max_raw == np.nanmax(result.raw) else None


def _edge(result: Result) -> str | None:
    if result.grid is None:
        return _edge_of_search(result)
    translations = result.configurations[result.at_least(HIGH_SCORE), 3:]
    on_edge = result.prism.on_edge(translations)
    if not len(translations) or (share := on_edge.any(axis=1).mean()) < EDGE_SHARE:
        return None
    upper = translations > result.prism.bounds.mean(axis=0)
    counts = {
        f"{name} = {result.prism.bounds[end, axis]:.4g}": int((on_edge[:, axis] & (upper[:, axis] == end)).sum())
        for axis, name in enumerate(TRANSLATIONS)
        for end in (0, 1)
    }
    return (
        f"the best translation lies on the prism's edge at {share:.0%} of the rotations that score {HIGH_SCORE:g} "
        f"and up, most often at {max(counts, key=counts.__getitem__)}; a wider prism may change the map"
    )


def _edge_of_search(result: Result) -> str | None:
    """A search keeps every translation and not the best of each rotation, so only its best pose can tell."""
    if result.best is None or not result.raw[result.best] > 0:
        return None
    best = result.configurations[result.best, 3:]
    searched = np.ptp(result.configurations[:, 3:], axis=0) > 0
    ends = [
        f"{TRANSLATIONS[axis]} = {best[axis]:.4g}" for axis in np.flatnonzero(result.prism.on_edge(best) & searched)
    ]
    if not ends:
        return None
    return f"the best pose lies on the prism's edge, at {' and '.join(ends)}; check the frames and the prism"
