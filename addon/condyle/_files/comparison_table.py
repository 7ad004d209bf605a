"""Writing a comparison of two sweeps as a table."""

from pathlib import Path

from .._explore.analysis.comparison import Comparison
from .._joints.pose import ANGLES
from .tables.table import write_table


def write_comparison_table(comparison: Comparison, path: Path) -> None:
    columns = {
        **dict(zip(ANGLES, comparison.rotations.T, strict=True)),
        **dict(zip(("viable_first", "viable_second"), comparison.viable, strict=True)),
        **dict(zip(("score_first", "score_second"), comparison.scores, strict=True)),
        "difference": comparison.difference,
    }
    write_table(path, columns)
