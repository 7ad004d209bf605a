"""The Specimens subpanel: add the body to a table, and compare that table's agility across a tree."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ..._api import bodies, phylogeny
from ..._errors import CondyleError
from ..._files.atomic import write_bytes
from ..._files.body.specimens import read_specimens
from ..host import base, fields, file_state, pictures, widgets
from ..host.widgets import labelled, table
from . import weighing
from .panel import Subpanel
from .settings import CondyleBody, CondyleStudy

_OPTIONS = ("table", "tree", "index", "by_group", "date", "root_length", "to_last", "drop_unmatched")


@dataclass
class _Compared(file_state.Part):
    """The last comparison, under the settings and files that gave it, so that it is not shown beside others."""

    last: dict[tuple[Any, ...], dict[str, Any]] = field(default_factory=dict)


class TableOperator(base.Operator):
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if CondyleBody.of(context.scene).study.table else "Name a table of specimens first"


class CONDYLE_OT_add_specimen(TableOperator):
    """Add this body's masses, inertias and muscle areas to the table, as one row"""

    bl_idname, bl_label = "condyle.add_specimen", "Add This Body"

    def run(self, context: Any) -> str:
        study = CondyleBody.of(context.scene).checked().study
        path, found = fields.path_of(study.table, "a table of specimens"), weighing.build(context).found or {}
        first, last = fields.from_float32(study.first_age), fields.from_float32(study.last_age)
        if last > first:
            raise CondyleError("the last appearance (LAD) is older than the first (FAD)")
        ages = (first, last or first) if first else ()
        count = bodies.record(path, study.taxon.strip(), study.group.strip(), found, study.replace, ages)
        _Compared.current().last.clear()
        return f"{study.taxon} is in {path.name}, which has {count} specimen{'s' * (count > 1)}"


class CONDYLE_OT_compare_specimens(TableOperator):
    """Plot agility against mass; with a tree, run PGLS and phylANCOVA too. The results are saved beside the table"""

    bl_idname, bl_label = "condyle.compare_specimens", "Compare Specimens"

    def run(self, context: Any) -> str:
        from ..._figures.allometry import plot_agility, plot_regression

        settings = CondyleBody.of(context.scene).checked()
        study, data = settings.study, fields.path_of(settings.study.table, "a table of specimens")
        _Compared.current().last.clear()
        if study.tree:
            comparison = _compare(study, data, f"agility_{study.index}_{settings.stance}")
            plot = data.with_name(f"{data.stem}_pgls_{study.index}_{settings.stance}.png")
            found = _Compared.current().last[_key(settings)] = phylogeny.summary(comparison)
            plot_regression(plot, comparison)
            write_bytes(plot.with_suffix(".json"), json.dumps(found, indent=1).encode())
        else:
            plot = data.with_name(f"{data.stem}_agility_{study.index}.png")
            plot_agility(plot, bodies.agility(data), study.index)
        pictures.show(context, plot)
        return f"Wrote {plot}"


class CONDYLE_PT_body_specimens(Subpanel):
    bl_label, bl_order = "Specimens", 6

    def draw_body(self, context: Any, layout: Any, settings: CondyleBody, found: dict[str, Any] | None) -> None:
        study = settings.study
        labelled(layout, study, "table")
        column = layout.column(align=True)
        labelled(column, study, "taxon")
        labelled(column, study, "group")
        column.prop(study, "first_age")
        column.prop(study, "last_age")
        row = layout.split(factor=0.6)
        row.operator("condyle.add_specimen")
        row.prop(study, "replace")
        layout.separator()
        column = layout.column(align=True)
        labelled(column, study, "index")
        labelled(column, study, "tree")
        if study.tree:
            labelled(layout, settings, "stance", expand=True)
            column = layout.column(align=True)
            for name in ("by_group", "drop_unmatched", "date", *("to_last", "root_length") * study.date):
                column.prop(study, name)
        layout.operator("condyle.compare_specimens", icon="GRAPH")
        if result := _Compared.current().last.get(_key(settings)):
            _draw_result(context, layout, result)


def _key(settings: CondyleBody) -> tuple[Any, ...]:
    study = settings.study
    files = _stamp(study.table), _stamp(study.tree)
    return bpy.data.filepath, settings.stance, *files, *(getattr(study, name) for name in _OPTIONS)


def _stamp(text: str) -> int | None:
    """When a file was last written, since a spreadsheet may change the table."""
    try:
        return fields.path_of(text, "a file").stat().st_mtime_ns
    except (CondyleError, OSError):
        return None


def _compare(study: CondyleStudy, data: Path, index: str) -> Any:
    drop, path = study.drop_unmatched, fields.path_of(study.tree, "a tree")
    ages, root_length = (data, fields.from_float32(study.root_length)) if study.date else (None, None)
    tree = phylogeny.load_tree(path, None, ages, root_length, study.date and study.to_last, drop)
    specimens = read_specimens(data)
    group = "group" if study.by_group and specimens.has("group") and any(specimens.texts("group")) else None
    return phylogeny.compare(data, tree, "mass_kg", index, group, "both", drop=drop)


def _draw_result(context: Any, layout: Any, found: dict[str, Any]) -> None:
    rows: list[Sequence[object]] = [(f"Log index on log mass, {found['n']} taxa",), ("", "Estimate", "SE")]
    rows += [(key.capitalize(), found[key], found[f"se_{key}"]) for key in ("intercept", "slope")]
    table(layout.box(), [*rows, ("λ", round(found["lambda"], 4), ""), ("R²", found["r2"], "")], 0.33)
    if "groups" not in found:
        return
    tests = {"Among groups": (found["ancova_intercept"], found["ancova_slope"])}
    for each in found["between"] if len(found["groups"]) > 2 else ():
        tests[f"{each['group']} against {each['other'] or 'the rest'}"] = each["intercept"], each["slope"]
    box = layout.box()
    table(box, [("", "F", "p", "α(p)")], 0.28)
    for heading, pair in tests.items():
        widgets.wrapped(box, context, heading)
        cells = [[f"{test['F']:.3g}", f"{test['p']:.2g}", f"{test['alpha']:.2g}"] for test in pair]
        table(box, [("Intercept", *cells[0]), ("Slope", *cells[1])], 0.28)
