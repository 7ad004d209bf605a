"""`condyle.compare`, and the sensitivity runs that make a second sweep from a first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from .._errors import CondyleError
from .._explore.analysis import comparison as pairs
from .._explore.analysis.comparison import Comparison
from .._explore.analysis.regions import check_threshold
from .._explore.analysis.specimens import Specimens, compare_specimens
from .._explore.result import HIGH_SCORE, Result
from .._figures import style
from .._files.atomic import check_outputs
from .._files.comparison_table import write_comparison_table, write_specimen_table
from .._files.result_file import checkpoint_path, load_result
from .._joints.joint import Joint
from .._limits import MAX_COMPARED
from .figures import plot_comparison
from .inputs import File, result_from
from .runs import Runner
from .sweeps import on_its_own_scale, varied


@dataclass(frozen=True)
class ComparisonFiles:
    """The figure and the table to write, if any, and the score that counts as high."""

    figure: Path | None
    table: Path | None
    threshold: float
    dpi: float = 300

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        if self.figure:
            style.format_of(self.figure)

    def write(self, first: Result, second: Result) -> Comparison:
        comparison = pairs.compare(first, second, self.threshold)
        if self.table:
            write_comparison_table(comparison, self.table)
        if self.figure:
            plot_comparison(comparison, self.figure, dpi=self.dpi)
        return comparison

    def write_specimens(self, results: Sequence[Result], names: Sequence[str], align: bool) -> Specimens:
        from .._figures.specimens import specimens_figure

        found = compare_specimens(results, names, self.threshold, align=align)
        if self.table:
            write_specimen_table(found, self.table)
        if self.figure:
            style.save(self.figure, partial(specimens_figure, found), self.dpi)
        return found


def compare(
    *results: Result | File,
    align: bool = False,
    threshold: float = HIGH_SCORE,
    output: File | None = None,
    table: File | None = None,
) -> dict[str, Any]:
    """Compare the high-scoring regions of two or more sweeps, of left or right joints.

    Returns what `condyle compare --json` prints. Its "overlap" is the volume that all share over that of their union.
    align: read every sweep in the frames of the first, and give the turn of each frame.
    output: the figure, as PNG, SVG or PDF. table: a CSV file.
    """
    figure, rows = (None if path is None else Path(path) for path in (output, table))
    return compared(results, ComparisonFiles(figure, rows, threshold), align=align).summary


def compared(given: Sequence[Result | File], files: ComparisonFiles, *, align: bool) -> Comparison | Specimens:
    """Two sweeps as they are differ rotation by rotation. More, or aligned ones, are compared by their regions."""
    if not 2 <= len(given) <= MAX_COMPARED:
        raise CondyleError(f"a comparison takes from 2 to {MAX_COMPARED} results, not {len(given)}")
    check_outputs([files.figure, files.table], given)
    results = [result_from(each) for each in given]
    if len(results) == 2 and not align:
        return files.write(*results)
    return files.write_specimens(
        results, ["" if isinstance(each, Result) else Path(each).stem for each in given], align
    )


def sensitivity(
    runner: Runner, joint: Joint, first: Path, variation: str, output: Path, files: ComparisonFiles, **gap: float
) -> Comparison:
    """Repeat the sweep in `first` on its own engine with one choice changed, into `output`, and compare the two."""
    check_outputs([output, checkpoint_path(output), files.figure, files.table], [first, *joint.sources])
    baseline = load_result(first)
    with replace(runner, engine=baseline.engine) as running:
        result = running.run(*varied(joint, baseline, variation, gap), output)
    return files.write(on_its_own_scale(baseline), result)
