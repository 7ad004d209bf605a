"""`condyle.verify`: an archive's checksums, and its numbers worked out again from its meshes."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..._engines import create_engine
from ..._errors import CondyleError, collecting, naming
from ..._explore.analysis import uncertainty
from ..._explore.analysis.measured import Motion
from ..._explore.analysis.regions import check_threshold
from ..._explore.analysis.rescoring import rescored, sample_of
from ..._explore.analysis.summary import extents_of, numbers_of
from ..._explore.lookup import locate
from ..._explore.result import Result
from ..._files.archive_file import INDEX, JointEntry, checked_files, read_index, unpacked
from ..._files.joint_file import load_joint, named_files
from ..._files.result_file import load_result
from ..._joints.joint import Joint
from ..._joints.score import METHOD_VERSION
from ..inputs import File, varied_as
from ..motion import motion, summary_of

ROWS = 1000
# Another machine's libraries may round a volume's last digits otherwise.
_TOLERANCE = 1e-6


def verify(archive: File, *, rows: int | None = ROWS, engine: str = "compiled") -> dict[str, Any]:
    """Check an archive of a study, as a zip file or unpacked. Nothing in it is changed.

    rows: how many poses of each result are scored again from the meshes; None for all.

    Returns whether it `passed`, a sentence for each of its `failures`, the count of `files`, and for each of its
    `results` the `file`, its `rows`, how many were `rescored` and the `largest_difference`.
    """
    if rows is not None and (type(rows) is not int or rows < 1):
        raise CondyleError(f"rows must be a whole number of 1 or more, not {rows!r}")
    # The rig's cautions are the report's to give.
    with unpacked(Path(archive)) as folder, naming(archive), collecting():
        names, failures = checked_files(folder)
        checked: list[dict[str, Any]] = []
        if not failures:
            threshold, entries = read_index(folder / INDEX)
            check_threshold(threshold)
            _check_names(folder, entries, set(names))
            for entry in entries:
                failures += _failures(folder, entry, threshold, rows, engine, checked.append)
    return {"passed": not failures, "failures": failures, "files": len(names), "results": checked}


def result_numbers(result: Result, threshold: float, measured: Motion | None) -> dict[str, Any]:
    """What an archive's index states of a result, in JSON's types."""
    numbers = numbers_of(result, threshold, extents_of(result, threshold))
    numbers |= {"rows": len(result), "max_raw": result.max_raw}
    if result.best is not None:
        numbers["best"] = {"raw": result.raw[result.best], "configuration": result.configurations[result.best].tolist()}
    if measured is not None:
        numbers["map_share"] = locate(result, measured.configurations[:, :3], threshold).share
    if result.share is not None:
        numbers["spread"] = uncertainty.spread_of(result, uncertainty.reached_by(result))
    return json.loads(json.dumps(numbers))


def motion_numbers(measured: Motion) -> dict[str, Any]:
    raws = measured.raw[~np.isnan(measured.raw)]
    return summary_of(measured) | {"mean_raw": float(raws.mean()) if len(raws) else None}


def sentences_of(found: dict[str, Any]) -> list[str]:
    """What `verify` gave, as lines for a terminal."""
    lines = [
        "{file}: scored {rescored:,} of {rows:,} poses again; largest difference {largest_difference:.1g}".format(
            **each
        )
        for each in found["results"]
    ]
    passed = f"Passed: all {found['files']} files match their checksums, and the numbers came out the same"
    return [*lines, *(f"Failed: {failure}" for failure in found["failures"]), *[passed] * found["passed"]]


def _check_names(folder: Path, entries: list[JointEntry], listed: set[str]) -> None:
    """So that nothing is opened but the files whose checksums held, each for one purpose."""
    unused = set(listed)
    for entry in entries:
        for name in (entry.file, *entry.motion, *entry.results):
            if name not in unused:
                raise CondyleError(f"{INDEX} names {name!r:.200} twice, or it has no checksum")
            unused.remove(name)
        for name in named_files(folder / entry.file):
            if str(PurePosixPath(entry.file).parent / name) not in listed:
                raise CondyleError(f"{entry.file} names {name!r:.200}, which is not a file of the archive")


def _failures(
    folder: Path, entry: JointEntry, threshold: float, rows: int | None, engine: str, note: Callable[[Any], None]
) -> Iterator[str]:
    joint, measured = load_joint(folder / entry.file), None
    if joint.fingerprint != entry.fingerprint:
        yield f"{entry.file} is not the joint that was archived, or this Condyle's method ({METHOD_VERSION}) is another"
        return
    for name, stated in entry.motion.items():
        measured = motion(joint, folder / name, threshold=threshold, engine=engine)
        yield from _differences(f"{name}:", stated, motion_numbers(measured))
    for name, stated in entry.results.items():
        result = load_result(folder / name)
        yield from _differences(f"{name}:", stated, numbers := result_numbers(result, threshold, measured))
        if result.share is not None:
            yield from _differences(f"{name}: ensemble", numbers["spread"], uncertainty.uncertainty_of(result))
            reached = uncertainty.reached_by(result)
            own = result.at_least(result.settings["threshold"])
            if not (np.allclose(result.share, reached.mean(axis=0)) and np.array_equal(reached[0], own)):
                yield f"{name}: its shares are not those of its rigs"
        yield from _rescoring(name, joint, result, threshold, rows, engine, note)


def _rescoring(
    name: str,
    joint: Joint,
    result: Result,
    threshold: float,
    rows: int | None,
    engine: str,
    note: Callable[[Any], None],
) -> Iterator[str]:
    if (own := varied_as(joint, result)) is None:
        yield f"{name} is not a result of its joint"
        return
    found = rescored(result, create_engine(own, engine), sample_of(result, threshold, rows or len(result)))
    largest = float(found.differences.max(initial=0))
    note({"file": name, "rows": len(result), "rescored": found.rows, "largest_difference": largest})
    if not found.agrees:
        cause = f"viability differs at {found.wrong:,} poses, and scores by up to {largest:.2g}"
        yield f"{name}: the bones give other numbers: {cause}"


def _differences(label: str, stated: Any, found: Any) -> Iterator[str]:
    """Whatever is stated must be found. A later Condyle may find more."""
    if isinstance(stated, dict) and isinstance(found, dict):
        for key, value in stated.items():
            yield from _differences(f"{label} {key!r:.50}".replace("'", ""), value, found.get(key))
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for own, other in zip(stated, found, strict=True):
            yield from _differences(label, own, other)
    elif stated != found and not _close(stated, found):
        yield f"{label} is stated as {stated!r:.80}, but comes out as {found!r:.80}"


def _close(stated: Any, found: Any) -> bool:
    return type(stated) is type(found) is float and math.isclose(stated, found, rel_tol=_TOLERANCE, abs_tol=1e-12)
