"""Comparing two sweeps, and the sensitivity runs that make the second from the first."""

from dataclasses import dataclass, replace
from pathlib import Path

from .._explore.analysis.comparison import Comparison, compare
from .._explore.analysis.regions import check_threshold
from .._explore.result import Result
from .._figures.style import format_of
from .._files.atomic import check_outputs
from .._files.comparison_table import write_comparison_table
from .._files.result_file import checkpoint_path, load_result
from .._joints.joint import Joint
from .figures import plot_comparison
from .runs import Runner
from .sweeps import on_its_own_scale, varied


@dataclass(frozen=True)
class ComparisonFiles:
    """The difference map and the table to write, if any, and the score that counts as high."""

    figure: Path | None
    table: Path | None
    threshold: float

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        if self.figure:
            format_of(self.figure)

    def write(self, first: Result, second: Result) -> Comparison:
        comparison = compare(first, second, self.threshold)
        if self.table:
            write_comparison_table(comparison, self.table)
        if self.figure:
            plot_comparison(comparison, self.figure)
        return comparison


def compare_files(first: Path, second: Path, files: ComparisonFiles) -> Comparison:
    check_outputs([files.figure, files.table], [first, second])
    return files.write(load_result(first), load_result(second))


def sensitivity(
    runner: Runner, joint: Joint, first: Path, variation: str, output: Path, files: ComparisonFiles
) -> Comparison:
    """Repeat the sweep in `first` on its own engine with one choice changed, into `output`, and compare the two."""
    check_outputs([output, checkpoint_path(output), files.figure, files.table], [first, *joint.sources])
    baseline = load_result(first)
    with replace(runner, engine=baseline.engine) as running:
        result = running.run(*varied(joint, baseline, variation), output)
    return files.write(on_its_own_scale(baseline), result)
