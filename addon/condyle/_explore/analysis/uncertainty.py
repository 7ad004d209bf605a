"""What an ensemble of rigs found: the numbers that its result stores, and those as sentences and table rows.

docs/uncertainty.md describes the ensemble, and docs/formats.md the numbers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._arrays import Flags, Floats
from ..._errors import CondyleError
from ..._joints.pose import ANGLES
from ..result import Result
from .regions import Range, region_of

NO_CONFIDENCE = "This is a sensitivity to rims and smoothing, not a confidence interval"
CHOICES = {
    "proximal_rims": "the rims of the proximal patches",
    "distal_rims": "the rims of the distal patches",
    "smoothing": "smoothing",
}
# With fewer, a fit of three choices and a mean leaves too little over to tell a choice from chance.
FEWEST_FOR_EFFECTS = 8
# A face joins or leaves a patch when the rim passes its middle, which is a third of its height away or more.
_COARSE = 4


def uncertainty_of(result: Result) -> dict[str, Any] | None:
    """The stored numbers of an ensemble's result, in JSON's types; None for any other result."""
    return result.notes.get("uncertainty")


def reached_by(result: Result) -> Flags:
    """(rigs, n): whether each rig of an ensemble's result reaches the threshold at each row. The original is first."""
    return np.unpackbits(result.extras["reached"], axis=1, count=result.settings["rigs"]).T.astype(bool)


def spread_of(result: Result, reached: Flags) -> dict[str, Any]:
    """How the ranges and the volume vary among the (rigs, n) regions of a sweep's rows. The first is its own."""
    regions = [region_of(result, rows) for rows in reached]
    spans = [region.ranges for region in regions if region.count]
    volumes = [region.cell_volume for region in regions if region.cell_volume is not None]
    overlaps = (reached & reached[0]).sum(axis=1) / (reached | reached[0]).sum(axis=1)
    anywhere = np.any(reached, axis=0)
    core, union = region_of(result, np.all(reached, axis=0)), region_of(result, anywhere)
    return {
        "ranges": {name: _ends([span[axis] for span in spans]) for axis, name in enumerate(ANGLES)},
        "volume": interval(volumes) if volumes else None,
        "overlap": interval(overlaps[1:]),
        "original": {"poses": regions[0].count, "volume": regions[0].cell_volume},
        "every_rig": {"poses": core.count, "volume": core.cell_volume},
        "any_rig": {"poses": union.count, "volume": union.cell_volume},
        "cut_off": _cut_off(result, anywhere),
    }


def effects_of(choices: Floats, scores: Floats) -> dict[str, Any]:
    """How far each choice moves the (rigs, m) scores of the same m rotations. `choices` is (rigs, 3), as `CHOICES`.

    Each rotation's scores are fitted by a straight line in the choices. An effect is the root mean square, over rigs
    and rotations, of that choice's term, in points.
    """
    if len(scores) < FEWEST_FOR_EFFECTS:
        return {"effects": None, "matters_most": None}
    centred = choices - choices.mean(axis=0)
    slopes = np.linalg.lstsq(centred, scores - scores.mean(axis=0), rcond=None)[0]
    points = np.round(centred.std(axis=0) * np.sqrt((slopes**2).mean(axis=1)), 6)
    most = list(CHOICES)[int(points.argmax())] if points.any() else None
    return {"effects": dict(zip(CHOICES, points.tolist(), strict=True)), "matters_most": most}


def interval(values: Sequence[float] | Floats) -> list[float]:
    return [float(np.min(values)) + 0.0, float(np.max(values)) + 0.0]


def check_uncertainty(result: Result) -> None:
    """Refuses an ensemble's result whose numbers or arrays are not whole."""
    if uncertainty_of(result) is None and result.share is None:
        return
    try:
        _ = sentences_of(result), method_of(result), warnings_of(result)
        if reached_by(result).shape[1:] == np.shape(result.extras["share"]) == (len(result),):
            return
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        pass
    raise CondyleError("the numbers of its ensemble are damaged")


def method_of(result: Result) -> str:
    """How the ensemble of this result was made, as sentences for a methods paragraph."""
    found = result.notes["uncertainty"]
    return (
        f"The ensemble has {found['rigs']} rigs (seed {found['seed']}): the original, and {found['rigs'] - 1} in which "
        f"the patches' rims were moved in and out, smoothly along their length, by {found['rim']:.3g} {result.unit} "
        f"({found['rim_share']:.1%} of the joint's radius; root mean square), and the patches were given 0 to "
        f"{found['smoothing']} more passes of smoothing. Each was scaled to its own best raw and read in the "
        f"original's frames. {NO_CONFIDENCE}."
    )


def rows_of(result: Result) -> dict[str, str]:
    """The ensemble's findings as a table of labels and values; empty for a result that has no ensemble."""
    if (found := uncertainty_of(result)) is None:
        return {}
    rows = {}
    for name in ANGLES:
        ends = found["ranges"][name]
        rows[f"{name.upper()} from"], rows[f"{name.upper()} to"] = _degrees(ends["low"]), _degrees(ends["high"])
        if ends["all_round"]:
            rows[f"{name.upper()} all round"] = f"in {ends['all_round']} of {found['rigs']} rigs"
    if found["volume"]:
        rows["Volume, deg³"] = _between(found["volume"], ",.0f")
    rows["Sure poses"] = f"{found['every_rig']['poses']:,}"
    rows["Doubtful poses"] = f"{found['any_rig']['poses'] - found['every_rig']['poses']:,}"
    rows["Overlap"] = _between(found["overlap"], ".2f")
    rows["Best raw"] = _between(found["best_raw"], ".3f")
    rows["Patch areas"] = _between([area - 1 for area in found["areas"]], "+.0%")
    for role, moved in (found["frames"] or {}).items():
        rows[f"{role.capitalize()} frame"] = f"up to {moved['angle']:.1f}°, {moved['shift']:.2g} {result.unit}"
    for name, points in (found["effects"] or {}).items():
        rows[name.replace("_", " ").capitalize()] = f"±{points:.2f} points"
    return rows


def sentences_of(result: Result) -> list[str]:
    """The ensemble's findings, without full stops; none for a result that has no ensemble."""
    if (found := uncertainty_of(result)) is None:
        return []
    sure, either, rows = found["every_rig"]["poses"], found["any_rig"]["poses"], rows_of(result)
    lines = [
        f"Of {found['rigs']} rigs, all score {found['threshold']:g} and up at {sure:,} rotations (sure), and only "
        f"some at {either - sure:,} more (doubtful); the original does at {found['original']['poses']:,}"
    ]
    for name in map(str.upper, ANGLES):
        closed = f"; it goes all round {rows[f'{name} all round']}" if f"{name} all round" in rows else ""
        lines.append(f"{name} starts at {rows[f'{name} from']} and ends at {rows[f'{name} to']}{closed}")
    volume = f"The volume is {rows['Volume, deg³']} deg³, and the" if found["volume"] else "The"
    lines.append(f"{volume} overlap with the original's region is {rows['Overlap']}")
    if found["frames"]:
        lines.append(
            f"Fitted again, the proximal frame moves by {rows['Proximal frame']}, "
            f"and the distal one by {rows['Distal frame']}"
        )
    else:
        lines.append("Frames cannot be fitted to these patches, so their spread is not known")
    if found["effects"] is None:
        lines.append(f"It takes {FEWEST_FOR_EFFECTS} rigs or more to tell which choice matters most")
    elif found["matters_most"]:
        ranked = sorted(found["effects"].items(), key=lambda effect: -effect[1])
        first, *rest = (f"{CHOICES[name]} (±{points:.2f} points of score)" for name, points in ranked)
        lines.append(f"What matters most is {first}, then {' and '.join(rest).replace(' points of score', '')}")
    return lines


def warnings_of(result: Result) -> list[str]:
    """What makes the ensemble's spread too small."""
    found, messages = uncertainty_of(result), []
    if found and found["cut_off"]:
        messages.append(
            f"some rig's region reaches the end of the sweep in {' and '.join(found['cut_off'])}, so its range and "
            "volume may be larger than is stated; sweep wider ranges first"
        )
    if found and found["edge"] > _COARSE * found["rim"]:
        messages.append(
            f"a patch's edges are {found['edge']:.2g} {result.unit} long, too coarse for a rim to move by "
            f"{found['rim']:.2g}, so the spread is too small; subdivide the bones, or move the rims further"
        )
    return messages


def _ends(spans: list[Range]) -> dict[str, Any]:
    """Each range is turned by whole circles to lie nearest the first, so that no interval jumps at ±180."""
    ends = np.array([(span.low, span.high) for span in spans])
    middles, closed = ends.mean(axis=1), np.array([span.closed for span in spans])
    ends -= 360 * np.round((middles - middles[0]) / 360)[:, None]
    ends[closed] = middles[0] + np.array([-180, 180]) if not closed[0] else ends[0]
    return {"low": interval(ends[:, 0].round(9)), "high": interval(ends[:, 1].round(9)), "all_round": int(closed.sum())}


def _cut_off(result: Result, chosen: Flags) -> list[str]:
    """The angles in which the chosen rows reach an end of the sweep that is not an end of pose space."""
    names = []
    for name, axis, angles in zip(
        ANGLES, result.grid.axes if result.grid else (), result.rotations[chosen].T, strict=False
    ):
        ends = axis.angles(np.array([0, axis.count - 1]) * axis.ratio)
        if not axis.circular:
            ends = ends[[ends[0] - axis.step >= -90, ends[1] + axis.step < 90]]
        if axis.count > 1 and not axis.closed and np.isin(angles, ends).any():
            names.append(name)
    return names


def _degrees(ends: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{round(end, 2):g}°" for end in ends)).replace("-", "−")


def _between(ends: Sequence[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(ends[end], form) for end in (0, 1))).replace("-", "−")
