"""Writing a comparison of sweeps as a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._explore.analysis.comparison import Comparison
from .._joints.pose import ANGLES
from .tables.table import write_table

if TYPE_CHECKING:
    from .._explore.analysis.specimens import Specimens


def write_comparison_table(comparison: Comparison, path: Path) -> None:
    columns = {
        **dict(zip(ANGLES, comparison.rotations.T, strict=True)),
        **dict(zip(("viable_first", "viable_second"), comparison.viable, strict=True)),
        **dict(zip(("score_first", "score_second"), comparison.scores, strict=True)),
        "difference": comparison.difference,
    }
    write_table(path, columns)


def write_specimen_table(found: "Specimens", path: Path) -> None:
    """Write a row for each specimen, and a last one for the region that they all share."""
    summary, rows = found.summary, []
    for each, overlaps in zip(summary["specimens"], summary["overlaps"], strict=True):
        row = {key: each[key] for key in ("name", "kind", "side", "max_raw")} | _region(each)
        row["alignment"] = each["alignment"]["method"]
        for frame in ("fixed", "mobile"):
            turn = each["alignment"][frame]
            row[f"{frame}_turn"] = turn["degrees"]
            row |= {f"{frame}_axis_{name}": part for name, part in zip("xyz", turn["axis"] or [None] * 3, strict=True)}
        rows.append(row | {f"overlap_{number}": share for number, share in enumerate(overlaps, 1)})
    rows.append({"name": "shared by all"} | _region(summary["shared"]))
    write_table(path, {key: [row.get(key) for row in rows] for key in rows[0]})


def _region(numbers: dict[str, Any]) -> dict[str, Any]:
    ends = {f"{name}_{end}": numbers["ranges"].get(name, {}).get(end) for name in ANGLES for end in ("low", "high")}
    return {"cell_volume": numbers["cell_volume"], **ends}
