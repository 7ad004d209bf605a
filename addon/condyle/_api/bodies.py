"""Mass properties and turning agility."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from .._body import agility as formulas
from .._body.body import Body, Masses
from .._body.inertia import MassProperties
from .._body.loft import loft
from .._body.parts import Tissue
from .._body.slicing import Leg
from .._errors import CondyleError, warn
from .._files.atomic import check_outputs
from .._files.body import specimens
from .._files.body.bodies import Built, Recipe, Scaling, read_body
from .._files.body.slices import read_regions
from .._files.body.slices import write_slices as save_slices
from .._files.meshes.mesh_file import write_ply
from .._files.tables.table import Table
from .._geometry.mesh import joined
from .inputs import File


def mass(
    source: File,
    dorsal: File | None = None,
    *,
    exponent: float = 2.3,
    density: float = 1000.0,
    method: str = "exact",
    regions: File | None = None,
    slices: int = 100,
    head: str = "left",
    up: str = "z",
    scale: float | None = None,
    length: float | None = None,
    known_length: float | None = None,
    drawn_length: float | None = None,
    leg: File | None = None,
    leg_half_width: float | None = None,
    leg_offset: float | None = None,
    leg_taper: bool = False,
    ilium_area: float | None = None,
    caudofemoralis_area: float | None = None,
    tail: Sequence[float] | None = None,
    sensitivity: bool = False,
    ribcage: float = 0.1,
    write_slices: File | None = None,
    write_mesh: File | None = None,
    add_to: File | None = None,
    taxon: str | None = None,
    group: str | None = None,
    replace: bool = False,
) -> dict[str, Any]:
    """Weigh a table of slices or contours, a closed mesh, or a lateral and a dorsal silhouette.

    Returns what `condyle mass --json` prints: `mass` (kg), `com` (m along x) and `yaw_inertia` (kg·m²) of the
    axial body, and more. Lengths are in m, densities in kg/m³ and areas in cm². docs/body.md describes each option.
    """
    check_outputs([write_slices, write_mesh, add_to], [source, dorsal, leg, regions])
    if write_mesh and Path(write_mesh).suffix.lower() != ".ply":
        raise CondyleError(f"the mesh is written as PLY, so {write_mesh} must end in .ply")
    if bool(add_to) != bool(taxon) or ((group or replace) and not add_to):
        raise CondyleError("--add-to needs --taxon, and --taxon, --group and --replace need --add-to")
    scaling = Scaling(scale, length, known_length, drawn_length)
    recipe = _recipe(exponent, density, regions, scaling, (leg_half_width, leg_offset, leg_taper), slices, head)
    built = read_body(Path(source), recipe, Path(dorsal) if dorsal else None, Path(leg) if leg else None, up)
    found = describe(built, method, ilium_area, caudofemoralis_area, tail, ribcage if sensitivity else None)
    if write_slices:
        save_slices(Path(write_slices), built.body)
    if write_mesh:
        axial, legs = loft(built.body.axial), built.body.legs(found["centre_of_mass"][1])
        write_ply(Path(write_mesh), joined(axial, legs) if legs else axial)
    if add_to and taxon:
        record(Path(add_to), taxon, group, found, replace)
    return found


def agility(table: File) -> list[dict[str, Any]]:
    """For each row of a table of specimens: its mass, its inertia and every index, planted and on one leg.

    A value is None where the row lacks what it needs. docs/body.md lists the columns.
    """
    return agility_rows(specimens.read_specimens(Path(table)))


def agility_table(path: Path, output: Path | None, plot: Path | None, index: str) -> dict[str, Any]:
    """What `agility` gives, as "specimens", with "notes". It can write the table with its indices, and plot one."""
    check_outputs([output, plot], [path])
    table = specimens.read_specimens(path)
    rows, notes = agility_rows(table), [formulas.SEMICIRCLE_NOTE] * any(specimens.from_tail(table))
    if plot:
        from .._figures.allometry import plot_agility

        plot_agility(plot, rows, index)
    if output:
        specimens.write_indices(output, table, rows)
    return {"specimens": rows, "notes": notes}


def _recipe(
    exponent: float,
    density: float,
    regions: File | None,
    scaling: Scaling,
    leg: tuple[float | None, float | None, bool],
    slices: int,
    head: str,
) -> Recipe:
    if head not in ("left", "right"):
        raise CondyleError(f"the head is at the left or the right, not {head!r}")
    tissue = Tissue("", exponent, density)
    listed = read_regions(Path(regions), tissue) if regions else []
    leg_tissue = next(
        (found for _, found in listed if found.name.casefold() == "leg"), Tissue("leg", exponent, density)
    )
    axial = [(start, found) for start, found in listed if found is not leg_tissue]
    return Recipe(tissue, axial, scaling, Leg(*leg, leg_tissue), slices, head == "left")


def describe(
    built: Built,
    method: str,
    ilium: float | None,
    caudofemoralis: float | None,
    tail: Sequence[float] | None,
    ribcage: float | None,
) -> dict[str, Any]:
    """Everything known of one body, in JSON's types. There is no sensitivity table without `ribcage`."""
    if tail is not None and (caudofemoralis is not None or len(tail) != 3):
        raise CondyleError(
            "give either the caudofemoralis area, or the tail's depth and the centrum's width and height"
        )
    muscle = caudofemoralis if tail is None else formulas.caudofemoralis_area(*tail)
    ilium = built.ilium if ilium is None else ilium
    body = built.body
    weighed = {name: body.weigh(name) for name in dict.fromkeys((*body.methods, method))}
    masses = weighed[method]
    if masses.axial.mass <= 0:
        raise CondyleError(f"the method {method} finds no volume in so few sections")
    specimen = formulas.specimen_of(masses, ilium, muscle)
    for message in specimen.warnings:
        warn(message, 3)
    found = _properties(masses.axial) | {
        "method": method,
        "length": body.axial.span[1] - body.axial.span[0],
        "scale": built.scale,
        "methods": {name: _summary(each.axial) for name, each in weighed.items()},
        "regions": _regions(body, masses),
        "air_volume": sum(-space.volume for space in masses.air),
        "leg": masses.leg and _properties(masses.leg),
        "whole": masses.leg and _properties(masses.whole),
        "one_leg": masses.swinging and _properties(masses.swinging),
        "agility": asdict(specimen) | formulas.indices(specimen),
        "notes": [] if tail is None else [formulas.SEMICIRCLE_NOTE],
    }
    return found if ribcage is None else found | {"sensitivity": formulas.sensitivity(masses, ilium, muscle, ribcage)}


def record(
    path: Path, taxon: str, group: str | None, found: dict[str, Any], replace: bool, ages: Sequence[float] = ()
) -> int:
    """Add a body that `describe` gave to a table of specimens, and return how many that has now."""
    specimen = formulas.Specimen(**{field.name: found["agility"][field.name] for field in fields(formulas.Specimen)})
    notes = ({"group": group} if group else {}) | dict(zip(("FAD", "LAD"), ages, strict=False))
    return specimens.add_specimen(path, taxon, specimen, notes | {"method": found["method"]}, replace)


def agility_rows(table: Table) -> list[dict[str, Any]]:
    groups = table.texts("group") if table.has("group") else [""] * len(table)
    measured = specimens.specimens_in(table)
    if not any(specimen.ilium_area_cm2 or specimen.caudofemoralis_area_cm2 for specimen in measured):
        raise CondyleError(f"{table.path} gives no `ilium_area`, `caudofemoralis_area` or `tail_depth`, so no index")
    return [
        {"taxon": name, "group": group or None} | asdict(specimen) | formulas.indices(specimen)
        for name, group, specimen in zip(specimens.names_in(table), groups, measured, strict=True)
    ]


def _summary(part: MassProperties) -> dict[str, Any]:
    return {"mass": part.mass, "com": float(part.centre[0]), "yaw_inertia": part.yaw_inertia}


def _properties(part: MassProperties) -> dict[str, Any]:
    more = {"volume": part.volume, "centre_of_mass": part.centre.tolist(), "inertia_tensor": part.tensor.tolist()}
    return _summary(part) | more


def _regions(body: Body, masses: Masses) -> list[dict[str, Any]]:
    """Each region's tissue with its mass, before air spaces are taken from it."""
    low, high = body.axial.span
    return [
        asdict(tissue) | {"from": max(start, low), "to": min(end, high), "mass": part.mass}
        for tissue, (start, end), (_, part) in zip(body.axial.tissues, body.axial.bounds, masses.regions, strict=True)
    ]
