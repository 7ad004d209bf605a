"""Summaries, tables and volumes of a result."""

from pathlib import Path
from typing import Any

import numpy as np

from .._errors import warn
from .._explore.analysis.coupling import Coupling, coupling_of
from .._explore.analysis.diagnostics import cautions_of, describe_agreement, describe_guidance, describe_stop
from .._explore.analysis.regions import check_threshold
from .._explore.analysis.removal import removals_of
from .._explore.analysis.summary import Extent, extents_of, numbers_of
from .._explore.result import Result
from .._files.atomic import check_outputs
from .._files.motion.pose_export import write_maya, write_romfinder, write_scores
from .._files.result_file import load_result
from .._files.tables.table import write_table
from .._joints.pose import DEGREES_OF_FREEDOM

_NAMED_LIMITS = 4


def summary_of(result: Result, path: Path) -> dict[str, Any]:
    """The main figures of the result stored at `path`, in JSON's types."""
    best = None
    if (row := result.best) is not None:
        best = dict(zip(DEGREES_OF_FREEDOM, result.configurations[row].tolist(), strict=True))
        best["raw"] = float(result.raw[row])
    return {
        "joint": result.name,
        "result": str(path),
        "engine": result.engine,
        "unit": result.unit,
        **({"rotations": len(result)} if result.grid else {key: result.notes[key] for key in ("tested", "stopped")}),
        "viable": int(result.viable.sum()),
        "high_scoring": int(result.at_least().sum()),
        "best": best,
        "max_raw": result.max_raw,
        "provisional": result.provisional,
        "agreement": result.notes.get("agreement"),
        "cautions": cautions_of(result),
        **({"guided": guided} if (guided := describe_guidance(result)) else {}),
    } | ({"limits": removals.numbers()} if (removals := removals_of(result)) else {})


def sentences_of(summary: dict[str, Any]) -> list[str]:
    """What `summary_of` gave, as lines for a terminal."""
    searched = "tested" in summary
    counts = "{tested:,} configurations tested" if searched else "{rotations:,} rotations"
    counts = "{joint}: " + counts + ", {viable:,} viable, {high_scoring:,} scoring 95 and up ({engine} engine)"
    lines = [counts.format(**summary)]
    if searched:
        lines.append(describe_stop(summary["stopped"]))
    if limits := summary.get("limits"):
        most = ", ".join(f"{each['name']} {each['share']:.1%}" for each in limits["removed"][:_NAMED_LIMITS])
        lines.append(
            f"Soft tissue leaves {limits['with_limits']['share']:.1%} of what the bones allow. Removed: {most}"
        )
    if summary["best"]:
        lines.append("Best raw {raw:.5f} at fe {fe:g}, abad {abad:g}, lar {lar:g}".format(**summary["best"]))
    if summary["max_raw"]:
        provisional = f"; they are provisional, as only part of pose space was {'tested' if searched else 'swept'}"
        lines.append(f"Scores are 100 at raw {summary['max_raw']:.5f}{provisional * summary['provisional']}")
    lines += [summary["guided"]] if "guided" in summary else []
    if summary["agreement"]:
        lines.append(f"Check: {describe_agreement(summary['agreement'])}")
    return [*lines, f"Result: {summary['result']}"]


def export(path: Path, output: Path, threshold: float | None, layout: str) -> None:
    """Write a result file's rows as CSV: all of them, or those that score `threshold` and up."""
    check_outputs([output], [path])
    result = load_result(path)
    if threshold is not None:
        check_threshold(threshold)
        result = result.subset(result.at_least(threshold))
    if layout == "maya":
        poses = result.configurations[result.viable]
        write_maya(output, poses, np.arange(1, len(poses) + 1), name=result.name, turning=result.turning)
    elif layout == "romfinder":
        write_romfinder(output, result.configurations, result.viable, turning=result.turning)
    else:
        write_scores(output, result)
    if result.provisional and result.max_raw and (layout == "condyle" or threshold is not None):
        warn("the scores are provisional: only part of pose space was visited", 1)


def coupling(path: Path, output: Path | None, threshold: float | None) -> Coupling:
    """How the degrees of freedom of a stored search confine each other. `output` is a table of every range."""
    check_outputs([output], [path])
    found = coupling_of(load_result(path), threshold)
    if output:
        rows = [
            (pair.name, pair.given, *along, *ends, count)
            for pair in found.pairs.values()
            for along, ends, count in zip(pair.slices, pair.ranges, pair.poses, strict=True)
        ]
        headings = ("name", "given", "given_low", "given_high", "low", "high", "poses")
        write_table(output, {heading: [row[index] for row in rows] for index, heading in enumerate(headings)})
    return found


def volumes(path: Path, threshold: float, alpha: float | None) -> tuple[list[Extent], dict[str, Any]]:
    """The viable and the high-scoring region of a result file, and their volumes and ranges in JSON's types."""
    check_threshold(threshold)
    result = load_result(path)
    extents = extents_of(result, threshold, radius=alpha)
    return extents, numbers_of(result, threshold, extents)
