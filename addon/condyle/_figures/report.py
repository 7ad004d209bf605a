"""One HTML page that needs no other file. Every text goes through `escape`, and the page allows no script."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape
from itertools import count
from typing import TypeAlias

import numpy as np
from matplotlib.figure import Figure

from .._errors import CondyleError
from .._explore.analysis.coupling import coupling_of
from .._explore.analysis.diagnostics import describe_agreement
from .._explore.analysis.regions import Region, arc
from .._explore.analysis.removal import Removal, removals_of
from .._explore.analysis.summary import Extent
from .._explore.lookup import Located, canonical, locate
from .._explore.result import Result
from .._explore.rig_record import RigRecord
from .._joints.pose import DEGREES_OF_FREEDOM
from .._joints.score import SUBSCORES
from . import methods, rig_description, style
from .ensemble import ensemble_section
from .maps import map_figure
from .pose_map import PoseMap, described
from .removals import removal_figure
from .searches import convergence_figure, coupling_figure

Pictures: TypeAlias = Mapping[str, Callable[[float], Figure]]
_DPI = 250
# Users' text is escaped, so this is found only where a figure needs its number.
_FIGURE = "<figcaption>"
_BONE_CAPTIONS = {
    "patches": "The articular patches face-on, with the fixed frame and, primed, the mobile one.",
    "pose": "The best pose, with the rays that hit. The mobile frame's axes are primed.",
    "gaps": "The length of the rays in the best pose, where they leave and where they land. The score hardly sees it.",
    "motion": "The gap over the measured motion, which is thinned evenly if it is long.",
}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 58rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { margin: 2rem 0 .5rem; font-size: 1.2rem; break-after: avoid }
h1 + p, figcaption, small { color: #555 }
figure { margin: 1rem 0 }
figcaption { font-size: .9rem }
figure, table { break-inside: avoid }
img { width: 100% }
img.narrow { max-width: 38rem }
table { border-collapse: collapse; margin: .5rem 0 1.2rem; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid #ddd;
  overflow-wrap: break-word }
tbody th { font-weight: normal; color: #555 }
.cautions { background: #fff7e6; border-left: 3px solid #e0a030; padding: .6rem 1rem .6rem 2rem }
"""


def page(pose_map: PoseMap, extents: Sequence[Extent], record: RigRecord | None, pictures: Pictures) -> str:
    """`pictures` draws those of `_BONE_CAPTIONS` that there are, at a given resolution."""
    result, threshold = pose_map.result, pose_map.threshold
    located = None if pose_map.poses is None else locate(result, pose_map.poses, threshold)
    rows = [extent.rows() for extent in extents]
    body = [
        _tag("h1", result.name),
        _tag("p", f"Articulation analysis of a {_kind(result)} joint: {described(result)}"),
        _list(methods.cautions(result), "cautions"),
        *_rig(result, record, pictures),
        _tag("h2", "Pose maps"),
        *_figures(pose_map),
        *(_measured(pose_map, located) if located else ()),
        *_pictures(pictures, "motion"),
        _tag("h2", "Regions"),
        _table(([key, *(row[key] for row in rows)] for key in rows[0]), ["", *(extent.label for extent in extents)]),
        _tag(
            "small",
            "Volumes are cosine-corrected; all of pose space is 14,851,066 deg³. Ranges run between the "
            "outermost poses, and pass 180° where they straddle ±180°. An alpha shape ends at those "
            "poses, and cells half a step further.",
        ),
        *_uncertainty(pose_map),
        *_soft_tissue(pose_map),
        *(() if result.grid else _search(result, threshold)),
        *_best(result),
        *_pictures(pictures, "pose", "gaps"),
        _tag("h2", "Settings"),
        _table(_settings(result).items()),
        _tag("h2", "Methods"),
        _tag("p", methods.paragraph(result, threshold, located, record)),
        _tag("h2", "References"),
        _list(methods.references(result), "references"),
    ]
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        _tag("title", f"{result.name}: articulation analysis"),
        f"<style>{_STYLE}</style>",
    ]
    numbers = count(1)
    body = [re.sub(_FIGURE, lambda _: f"<figcaption>Figure {next(numbers)}. ", part) for part in body]
    return "\n".join(["<!DOCTYPE html>", '<html lang="en"><head>', *head, "</head><body>", *body, "</body></html>\n"])


def _kind(result: Result) -> str:
    return f"{result.side} {result.kind.upper() if result.kind in ('mtp', 'ip') else result.kind}"


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def _list(items: Iterable[str], kind: str) -> str:
    return f'<ul class="{kind}">{"".join(_tag("li", item) for item in items)}</ul>'


def _table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    head = f"<thead><tr>{''.join(_tag('th', cell) for cell in header)}</tr></thead>" if header else ""
    lines = (f"<tr>{_tag('th', row[0])}{''.join(_tag('td', cell) for cell in row[1:])}</tr>\n" for row in rows)
    return f"<table>{head}<tbody>{''.join(lines)}</tbody></table>"


def _rig(result: Result, record: RigRecord | None, pictures: Pictures) -> list[str]:
    parts = [_tag("h2", "The rig"), *_pictures(pictures, "patches")]
    if not pictures:
        parts.append(_tag("p", "A result holds no meshes. For pictures of the bones, give its joint too."))
    if record is None:
        return [*parts, _tag("p", "This result was written before results recorded their rig.")]
    return [
        *parts,
        _table(rig_description.making_rows(record).items()),
        _table(rig_description.surface_rows(record), ["Mesh", "Triangles", f"Area ({result.unit}²)", "Rays", "Digest"]),
        _table(rig_description.frame_rows(record), ["In its mesh's coordinates", "Fixed frame", "Mobile frame"]),
    ]


def _pictures(pictures: Pictures, *names: str) -> list[str]:
    return [
        _figure(partial(pictures[key], _DPI), f"The bones: {key}", _BONE_CAPTIONS[key])
        for key in names
        if key in pictures
    ]


def _uncertainty(pose_map: PoseMap) -> list[str]:
    if (section := ensemble_section(pose_map)) is None:
        text = "Not measured. Ranges and volumes depend on where the patches' rims lie; an ensemble says how much."
        return [_tag("h2", "Uncertainty"), _tag("p", text)] * bool(pose_map.result.grid and pose_map.high.any())
    return [
        _tag("h2", "Uncertainty"),
        _list((f"{finding}." for finding in section.findings), "findings"),
        _figure(section.draw, "Pose map by share", section.caption),
        _table(section.rows.items()),
        _tag("small", section.method),
    ]


def _figures(pose_map: PoseMap) -> list[str]:
    corrected = f" Axes are {'' if pose_map.cosine else 'not '}cosine-corrected."
    scores = "Articulation scores. a–c, All poses explored; the flat views show the best score along the hidden axis."
    scores += f" d–f, The poses that score {pose_map.threshold:g} and up." * bool(pose_map.high.any())
    scores += " Dashed lines bound the measured flexion, with its histogram above." * pose_map.flexion_alone
    viability = "Viability. The flat views show where any pose along the hidden axis is viable."
    figures = []
    for colour, caption in (("score", scores), ("viability", viability)):
        draw = partial(map_figure, replace(pose_map, colour=colour))
        figures.append(_figure(draw, f"Pose map by {colour}", caption + corrected))
    return figures


def _figure(draw: Callable[[], Figure], name: str, caption: str) -> str:
    with style.styled():
        image = base64.b64encode(style.rendered(figure := draw(), "png", _DPI)).decode()
    narrow = ' class="narrow"' * bool(figure.get_figwidth() < 0.8 * style.PAGE)
    return (
        f'<figure><img alt="{name}"{narrow} src="data:image/png;base64,{image}">{_tag("figcaption", caption)}</figure>'
    )


def _soft_tissue(pose_map: PoseMap) -> list[str]:
    result, removals = pose_map.result, removals_of(pose_map.result)
    if not result.limits:
        return []
    if removals is None:
        limits = ([limit.name, methods.limit_text(limit, result.unit)] for limit in result.limits)
        return [_tag("h2", "Soft tissue"), _table(limits)]

    def sizes(region: Region) -> list[str]:
        volume = "" if region.cell_volume is None else f"{region.cell_volume:,.0f}"
        return [f"{region.count:,}", volume, f"{removals.share(region):.1%}"]

    def limit_of(each: Removal) -> str:
        return methods.limit_text(each.limit, result.unit) if each.limit else ""

    caption = "What each limit removes, in sections through the best pose, with its share of the whole."
    left = [["Bones alone", *sizes(removals.bones)], ["With every limit", *sizes(removals.viable)]]
    removed = ([each.name, limit_of(each), *sizes(each.region)] for each in removals.each)
    return [
        _tag("h2", "Soft tissue"),
        _table(left, ["Viable", "Rotations", "deg³", "Share"]),
        _figure(partial(removal_figure, pose_map), "Pose map by limits", caption),
        _table(removed, ["Removed by", "Limit", "Rotations", "deg³", "Share"]),
        _tag(
            "small",
            "A ligament removes a rotation if it alone forbids every translation that the bones allow, so several may "
            "remove the same one. The gap is charged only with what the ligaments leave, the least before the largest. "
            "Shares are of what the bones allow.",
        ),
    ]


def _search(result: Result, threshold: float) -> list[str]:
    """Each section is left out if the result cannot give it, as with only one degree of freedom."""
    parts = []
    with suppress(CondyleError):
        caption = "Convergence. While the curve in b still rises, a larger budget would reach further."
        parts += [_tag("h2", "Convergence"), _figure(partial(convergence_figure, result), "Convergence", caption)]
    with suppress(CondyleError):
        coupling = coupling_of(result)
        caption = "The viable poses, for each pair of degrees of freedom."
        header, *rows = ([cell.replace("-", "−") for cell in row] for row in coupling.table)
        parts += [
            _tag("h2", "Coupling"),
            _figure(partial(coupling_figure, result, coupling, threshold), "Coupling", caption),
            _table(rows, header),
            _tag("small", "The share of its range that each degree of freedom keeps, on average, given another."),
            _list(coupling.slopes, "slopes"),
        ]
    return parts


def _measured(pose_map: PoseMap, located: Located) -> list[str]:
    rotations = canonical(np.asarray(pose_map.poses)[located.present])
    rows: dict[str, object] = {
        "Poses": f"{len(rotations):,}",
        "Missing frames": f"{(~located.present).sum():,}",
        "In cells that are not viable": f"{(located.inside & np.isnan(located.raw)).sum():,}",
    }
    if not np.isnan(located.score).all():
        rows["Lowest and median score"] = f"{np.nanmin(located.score):.1f}, {np.nanmedian(located.score):.1f}"
    for name, angles in zip(("FE", "ABAD", "LAR"), rotations.T, strict=True):
        if len(angles) and not np.isnan(angles).any():
            rows[name] = arc(angles)
    return [_tag("h2", "Measured motion"), _tag("p", f"{located}."), _table(rows.items())]


def _best(result: Result) -> list[str]:
    if result.best is None:
        return []
    row, units = result.best, ["°"] * 3 + [f" {result.unit}"] * 3
    # Translations get five digits of the prism's size, in whatever unit, so that a rounding error shows as 0.
    places = [3] * 3 + [4 - int(np.floor(np.log10(np.abs(result.prism.bounds).max() or 1)))] * 3
    values = zip(DEGREES_OF_FREEDOM, result.configurations[row], places, units, strict=True)
    texts = [f"{name} {round(value, n) + 0:g}{unit}".replace(" -", " −") for name, value, n, unit in values]
    rows = {"Rotation": ", ".join(texts[:3]), "Translation": ", ".join(texts[3:])}
    rows |= {"Raw score": f"{result.raw[row]:.5f} of 5", "Score": f"{result.score[row]:.1f}"}
    for name, value in zip(SUBSCORES, result.subscores[row], strict=True):
        rows[name.replace("_", ", ").capitalize()] = f"{value:.3f}"
    return [_tag("h2", "Best pose"), _table(rows.items())]


def _settings(result: Result) -> dict[str, str]:
    rows = {"Joint": f"{result.name}: {_kind(result)}, in {result.unit}", "Fingerprint": result.fingerprint}
    rows["Method"] = result.method
    settings = dict(result.settings)
    if result.grid:
        rows["Rotations"] = f"{methods.grid_text(result)}, every {result.grid.step:g}°"
        hidden = ("step", "fe", "abad", "lar", *(() if settings.get("refine") else ("refine_threshold",)))
        settings = {key: value for key, value in settings.items() if key not in hidden}
    else:
        rows["Bounds"] = methods.bounds_text(result)
        settings = {
            key: value for key, value in settings.items() if key not in DEGREES_OF_FREEDOM and value is not None
        }
    rows["Translations"] = methods.prism_text(result) + f", in {result.prism.steps} steps each" * bool(result.grid)
    rows["Rays"] = f"{result.rays:,} a patch, spread evenly" if result.rays else "one from every vertex"
    rows |= {"Rays from": result.rays_from, "Viability rule": result.viability, "Formula": result.formula}
    rows["Calibration"] = f"{result.max_raw:.5f}{', provisional' * result.provisional}" if result.max_raw else "none"
    notes = {key: value for key, value in result.notes.items() if key not in ("cautions", "rig", "uncertainty")}
    rows |= {key.replace("_", " ").capitalize(): _plain(value) for key, value in (settings | notes).items()}
    if agreement := result.notes.get("agreement"):
        rows["Agreement"] = describe_agreement(agreement)
    return rows | {"Engine": result.engine, "Condyle": f"{result.condyle_version}, method {result.method_version}"}


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{str(key).replace('_', ' ')}: {_plain(each)}" for key, each in value.items())
    if isinstance(value, bool) or value is None:
        return "yes" if value else "no"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
