"""Any number of sweeps together: their ranges and volumes, how far each pair overlaps, and what they all share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from ..._errors import CondyleError, warn
from ..._joints.pose import ANGLES
from ..result import Result
from ..rig_record import recorded
from .alignment import MOST_TURN, Alignment, known_alignment, searched_alignment
from .common_cells import CommonCells, interpolated_cells, own_cells
from .comparison import check_comparable
from .regions import Range, Region, is_solid, region_of

# Of a specimen's high-scoring region: more than this outside another's sweep deserves a warning.
_UNSWEPT = 0.01


@dataclass(frozen=True, eq=False)
class Specimen:
    """One of the sweeps, on the scale that it is compared on. `label` tells it from the others.

    region: its high-scoring region, in the reference's frames.
    """

    label: str
    result: Result
    alignment: Alignment
    region: Region


@dataclass(frozen=True, eq=False)
class Specimens:
    """Sweeps compared in the frames of the first.

    unaligned: the cells before alignment, if it was asked for. rescaled: the labels of those put on another's scale.
    """

    specimens: tuple[Specimen, ...]
    threshold: float
    cells: CommonCells
    unaligned: CommonCells | None = None
    rescaled: tuple[str, ...] = ()

    @property
    def aligned(self) -> bool:
        return self.unaligned is not None

    @cached_property
    def overlap(self) -> float | None:
        """The volume that all the regions share, over that of their union."""
        return self.cells.overlap(range(len(self.specimens)))

    @cached_property
    def overlaps(self) -> list[list[float | None]]:
        """The overlap of each pair."""
        count = len(self.specimens)
        table = [[self.cells.overlap([one]) for _ in range(count)] for one in range(count)]
        for one, other in combinations(range(count), 2):
            table[one][other] = table[other][one] = self.cells.overlap([one, other])
        return table

    @cached_property
    def shared(self) -> Region:
        """The region in which every sweep reaches the threshold."""
        return self.cells.shared(range(len(self.specimens)))

    @property
    def summary(self) -> dict[str, Any]:
        """The figures, in JSON's types."""
        found: dict[str, Any] = {"threshold": self.threshold, "overlap": self.overlap, "aligned": self.aligned}
        if self.unaligned:
            found["overlap_unaligned"] = self.unaligned.overlap(range(len(self.specimens)))
        return found | {
            "provisional": any(each.result.provisional for each in self.specimens),
            "specimens": [
                {"name": each.label, "kind": each.result.kind, "side": each.result.side}
                | {"max_raw": each.result.max_raw, **_numbers(each.region), "alignment": each.alignment.numbers()}
                for each in self.specimens
            ],
            "overlaps": self.overlaps,
            "shared": _numbers(self.shared),
        }

    @property
    def sentences(self) -> list[str]:
        """The findings that no table holds."""
        found, first, level = self.summary, self.specimens[0].label, f"{self.threshold:g} and up"
        if self.overlap is None:
            lines = [f"No sweep scores {level} at the rotations that all of them hold"]
        elif len(self.specimens) == 2:
            lines = [f"The regions scoring {level} overlap by {self.overlap:.1%} (intersection over union)"]
        else:
            lines = [f"All {len(self.specimens)} regions scoring {level} share {self.overlap:.1%} of their union"]
        if (before := found.get("overlap_unaligned")) is not None:
            lines[0] += f" once aligned, and {before:.1%} before"
        for each in self.specimens[1:] if self.aligned else ():
            how = {"exact": "exactly, as the bones are the same", "searched": "by overlaying the maps"}
            lines.append(f"{each.label} is turned from {first}: {each.alignment} (found {how[each.alignment.method]})")
        if any(each.alignment.method == "searched" for each in self.specimens):
            lines.append("Overlaying maps can hide a true difference: report these turns with the overlap")
            if any(_roughly_scaled(each.result) for each in self.specimens):
                lines.append("A coarse sweep misses its best raw, which widens its region; refine the sweeps first")
        if self.rescaled:
            lines.append(f"Scaled to the best raw of another sweep of the same surfaces: {', '.join(self.rescaled)}")
        if found["provisional"]:
            lines.append("The scores are provisional, as only part of pose space was swept")
        return lines


def compare_specimens(results: Sequence[Result], names: Sequence[str], threshold: float, *, align: bool) -> Specimens:
    """`names`, such as the files', stand in as labels where neither the joints' names nor their sides differ."""
    check_comparable(results, threshold)
    labels, given = _labels(results, names), results
    if len({result.kind == "ankle" for result in results}) > 1:
        warn("an ankle is straight at fe = 180 and other joints at 0, so these maps do not line up")
    for choice in ("formula", "viability", "rays_from", "rays", "limits"):
        if len({getattr(result, choice) for result in results}) > 1:
            warn(f"these sweeps differ in `{choice}`, so not all of their difference is the bones'")
    cells, unaligned = own_cells(results, threshold), None
    alignments, interpolated = [Alignment()] * len(results), False
    if align:
        results, unaligned = _on_one_scale(results), cells
        unturned, alignments = alignments, _alignments(results, labels, threshold)
        if len({result.settings["step"] for result in results}) > 1:
            warn("these sweeps' steps differ; a coarse step blurs a thin region, which lowers its overlaps")
            # The few rotations that such sweeps share would flatter the overlap before alignment.
            unaligned = interpolated_cells(given, unturned, threshold)
        grids = {result.grid.axes for result in results if result.grid}
        interpolated = len(grids) > 1 or any(alignment.moves for alignment in alignments)
        cells = interpolated_cells(results, alignments, threshold) if interpolated else own_cells(results, threshold)
    if not cells.meet:
        advice = "with ranges that meet" if align else "with the same step and ranges"
        raise CondyleError(f"these sweeps have no rotation in common; sweep them all {advice}")
    for index, label in enumerate(labels):
        if (share := cells.unswept(index)) > _UNSWEPT:
            warn(
                f"{share:.0%} of the high-scoring region of {label} lies at rotations that another sweep lacks; "
                "overlaps leave those out, so use the same step and wider ranges"
            )
    # Measured on the same cells as the shared region, which so lies inside each of them.
    regions = [
        cells.shared([index]) if interpolated else region_of(result, result.at_least(threshold))
        for index, result in enumerate(results)
    ]
    specimens = tuple(Specimen(*each) for each in zip(labels, results, alignments, regions, strict=True))
    rescaled = tuple(new.label for new, old in zip(specimens, given, strict=True) if new.result.max_raw != old.max_raw)
    return Specimens(specimens, threshold, cells, unaligned, rescaled)


def range_texts(region: Region) -> list[str]:
    """The three ranges to a tenth of a degree, which is all that interpolated cells deserve."""
    rounded = (Range(round(span.low, 1) + 0.0, round(span.high, 1) + 0.0, span.closed) for span in region.ranges)
    return [str(span) for span in rounded] or ["none"] * 3


def _numbers(region: Region) -> dict[str, Any]:
    ranges = {name: asdict(span) for name, span in zip(ANGLES, region.ranges, strict=False)}
    return {"cell_volume": region.cell_volume, "ranges": ranges}


def _roughly_scaled(result: Result) -> bool:
    """Whether 100 is the best raw of cells wider than 2°."""
    return result.best is not None and result.raw[result.best] == result.max_raw and result.cell[result.best] > 2


def _labels(results: Sequence[Result], names: Sequence[str]) -> list[str]:
    labels = [result.name for result in results]
    sided = [f"{result.name} ({result.side})" for result in results]
    for others in (sided, names):
        counts, apart = Counter(labels), Counter(others)
        pairs = zip(labels, others, strict=True)
        labels = [other if counts[label] > 1 and other and apart[other] == 1 else label for label, other in pairs]
    counts = Counter(labels)
    return [f"{label} ({number})" if counts[label] > 1 else label for number, label in enumerate(labels, 1)]


def _on_one_scale(results: Sequence[Result]) -> list[Result]:
    """Sweeps of the same surfaces have one largest raw, which each lattice misses by its own amount."""

    def surfaces(result: Result) -> object:
        if (record := recorded(result)) is None:
            return result.fingerprint
        bones = [(bone.digest, dict(bone.patches)) for bone in record.bones]
        return bones, result.rays, result.limits, result.formula, result.viability, result.method_version

    keys = [surfaces(result) for result in results]
    best = [max(other.max_raw or 0 for other, k in zip(results, keys, strict=True) if k == key) for key in keys]
    return [replace(result, max_raw=raw or None) for result, raw in zip(results, best, strict=True)]


def _alignments(results: Sequence[Result], labels: Sequence[str], threshold: float) -> list[Alignment]:
    for result, label in zip(results, labels, strict=True):
        if not is_solid(result):
            raise CondyleError(f"alignment needs all three angles swept, and the sweep of {label} held one fixed")
        if not result.at_least(threshold).any():
            raise CondyleError(f"no rotation of {label} scores {threshold:g} and up, so there is nothing to align")
    found = [Alignment()]
    for result, label in zip(results[1:], labels[1:], strict=True):
        # The same bones as any earlier sweep are aligned through that one, so the two agree exactly.
        known = ((known_alignment(earlier, result), onward) for earlier, onward in zip(results, found, strict=False))
        alignment = next((step.then(onward) for step, onward in known if step), None)
        if alignment is None:
            alignment = searched_alignment(results[0], result, threshold)
            if alignment.degrees.max() > MOST_TURN - 0.05:
                warn(f"aligning {label} stopped at the limit of {MOST_TURN:g}°; its map or its frames truly differ")
        found.append(alignment)
    return found
