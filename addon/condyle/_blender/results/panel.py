"""The Results panel: a result's map, its regions, and its figures."""

from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..._errors import CondyleError, warn
from ..._explore.analysis.diagnostics import warnings_of
from ..._explore.analysis.removal import removals_of
from ..._explore.analysis.summary import NO_VOLUME, extents_of
from ..._explore.analysis.uncertainty import NO_CONFIDENCE, rows_of
from ..._figures.pose_map import described
from ..._files.atomic import check_outputs
from ..._files.names import file_stem
from ..host import base, fields, tasks, widgets
from ..joint import joints, records
from . import last_results, measured, pose_map

_ALPHA = "Measuring alpha shapes"
_MOST_LIMITS = 9
_VIEWS = [
    ("all", "All", "The three views, of everything and of the high-scoring region"),
    ("3d", "3-D", ""),
    ("fe-lar", "FE / LAR", ""),
    ("fe-abad", "FE / ABAD", ""),
    ("convergence", "Convergence", "Of a search: what it had found after each number of tests"),
    ("coupling", "Coupling", "Of a search: each degree of freedom against each other"),
]


def _required() -> pose_map.Shown:
    entry = pose_map.shown()
    if entry is None:
        raise CondyleError("run a sweep or open a result first")
    return entry


class _ResultOperator(base.Operator):
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if pose_map.shown() else "Run a sweep or open a result first"


class _Saving(_ResultOperator, base.Saving):
    """Asks for a file, and writes it in the background."""

    def writer(self, context: Any, entry: pose_map.Shown, path: Path) -> Any:
        raise NotImplementedError

    def suggested(self, context: Any) -> Path:
        entry = _required()
        return entry.path or Path(file_stem(entry.result.name))

    def run(self, context: Any) -> str | None:
        entry, path = _required(), base.chosen_path(self)
        check_outputs([path], [entry.path, bpy.data.filepath or None, *measured.sources()])
        return tasks.start(
            measured.PANEL, f"Writing {path.name}", self.writer(context, entry, path), lambda _: f"Wrote {path.name}"
        )

    def drawn(self, context: Any, entry: pose_map.Shown) -> dict[str, Any]:
        poses = measured.motion_of(pose_map.record_of(context.scene, entry))
        return {"poses": poses, "threshold": pose_map.threshold(), "cosine": pose_map.settings().cosine}


class CONDYLE_OT_open_result(base.Operator):
    bl_idname = "condyle.open_result"
    bl_label = "Open Result"
    bl_description = "Show the result of a sweep or a search as a map in the viewport"

    filepath = fields.path(options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> str:
        result = pose_map.open_result(context.scene, base.chosen_path(self))
        return f"{result.name}: {len(result):,} poses"


class CONDYLE_OT_close_result(_ResultOperator):
    bl_idname = "condyle.close_result"
    bl_label = "Close Result"
    bl_description = "Take the map out of the viewport. The result's file stays"

    def run(self, context: Any) -> None:
        tasks.stop(_ALPHA)
        pose_map.close()


class CONDYLE_OT_pose_best(_ResultOperator):
    bl_idname = "condyle.pose_at_best_cell"
    bl_label = "Go to Best Cell"
    bl_description = "Pose the joint at the result's highest score"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> str:
        entry = _required()
        if entry.result.best is None:
            raise CondyleError("no pose of this result is viable")
        return pose_map.pose_at(context.scene, entry, entry.result.best)


class CONDYLE_OT_measure_alpha_shapes(_ResultOperator):
    bl_idname = "condyle.measure_alpha_shapes"
    bl_label = "Measure Alpha Shapes"
    bl_description = "Find the volume of the alpha shape through each region's poses. This takes some seconds"

    def run(self, context: Any) -> None:
        entry, threshold = _required(), pose_map.threshold()

        def finish(extents: Any) -> None:
            entry.kept["alpha"] = threshold, extents

        tasks.start(measured.PANEL, _ALPHA, partial(extents_of, entry.result, threshold), finish)


class CONDYLE_OT_save_figure(_Saving):
    bl_idname = "condyle.save_figure"
    bl_label = "Save Figure"
    bl_description = "Write the map as PNG, SVG or PDF, with the colour, threshold and measured motion shown here"

    view = fields.choice("View", items=_VIEWS)

    suffixes = (".png", ".svg", ".pdf")

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.prop(self, "view")
        layout.label(text="End the name in .png, .svg or .pdf")

    def writer(self, context: Any, entry: pose_map.Shown, path: Path) -> Any:
        from ..._api.figures import SEARCH_VIEWS, plot

        chosen, colour = pose_map.settings(), pose_map.colour_of(entry)
        options: dict[str, Any] = {
            "view": self.view,
            "colour": colour,
            "high_only": chosen.zoomed and chosen.colour == "score",
        }
        if colour == "limits" and self.view not in SEARCH_VIEWS:
            return partial(plot, entry.result, path, **options, cosine=chosen.cosine)
        if self.view in SEARCH_VIEWS:
            options |= {"colour": "score", "threshold": pose_map.threshold()}
            return partial(plot, entry.result, path, **options)
        options |= self.drawn(context, entry)
        if colour == "share":
            options["threshold"] = entry.result.settings["threshold"]
        return partial(plot, entry.result, path, **options)


class CONDYLE_OT_save_report(_Saving):
    bl_idname = "condyle.save_report"
    bl_label = "Save Report"
    bl_description = "Write one HTML page with the rig, figures, tables, settings and a methods paragraph"

    suffixes = (".html",)

    def writer(self, context: Any, entry: pose_map.Shown, path: Path) -> Any:
        from ..._api.publishing.reports import report

        record = pose_map.record_of(context.scene, entry)
        joint = joints.joint_of(record) if record and pose_map.is_current(record, entry.result) else None
        if joint is None:
            warn("the report has no pictures of the bones, as no joint here is that of this result")
        return partial(report, entry.result, path, joint=joint, **self.drawn(context, entry))


class CONDYLE_OT_export_result(_Saving):
    bl_idname = "condyle.export_result"
    bl_label = "Export Table"
    bl_description = "Write every pose of the result, with its scores, as CSV"

    def writer(self, context: Any, entry: pose_map.Shown, path: Path) -> Any:
        from ..._files.motion.pose_export import write_scores

        return partial(write_scores, path, entry.result)


class CONDYLE_PT_results(base.Panel):
    bl_label = "Results"
    bl_order = base.RESULTS
    bl_options = {"DEFAULT_CLOSED"}

    def draw_panel(self, context: Any, layout: Any) -> None:
        entry, active = pose_map.shown(), records.active(context.scene)
        row = layout.row(align=True)
        row.operator("condyle.open_result", icon="FILEBROWSER")
        last = last_results.path_of(active) if active else None
        if last and not (entry and entry.path and entry.path.resolve() == last):
            layout.operator("condyle.open_result", text=f"Show {last.name}", icon="RECOVER_LAST").filepath = str(last)
        if entry is not None:
            row.prop(pose_map.settings(), "visible", text="", icon="HIDE_OFF")
            row.operator("condyle.close_result", text="", icon="X")
            _draw_result(context, layout, entry)
        row = layout.row(align=True)
        row.operator("condyle.name_specimen", text="Specimen")
        row.operator("condyle.save_archive", text="Archive")
        widgets.tasks(layout, context, tasks.listed(measured.PANEL))


def _draw_result(context: Any, layout: Any, entry: pose_map.Shown) -> None:
    chosen, result, record = pose_map.settings(), entry.result, pose_map.record_of(context.scene, entry)
    widgets.wrapped(layout, context, f"{result.name}: {described(result)}")
    if record is not None and not pose_map.is_current(record, result):
        text = f"This result is of another joint, or {records.name_of(record)} has changed since"
        widgets.wrapped(layout, context, text, icon="ERROR")
    if result.share is not None:
        layout.prop(chosen, "shares")
    row = layout.row()
    row.active = pose_map.colour_of(entry) != "share"
    row.prop(chosen, "colour", expand=True)
    if pose_map.colour_of(entry) == "limits":
        _draw_removals(context, layout, entry)
    column = layout.column(align=True)
    column.prop(chosen, "threshold", slider=True)
    column.prop(chosen, "size")
    column = layout.column(align=True)
    row = column.row()
    row.active = pose_map.colour_of(entry) == "score"
    row.prop(chosen, "zoomed")
    column.prop(chosen, "cosine")
    layout.operator("condyle.pose_at_best_cell", icon="SOLO_ON")
    row = layout.row(align=True)
    for name, text in (("save_figure", "Figure"), ("save_report", "Report"), ("export_result", "Table")):
        button = row.operator(f"condyle.{name}", text=text)
        if name == "save_figure" and result.grid is None:
            button.view = "all"
    if result.grid is None:
        row = layout.row(align=True)
        for view in ("convergence", "coupling"):
            row.operator("condyle.save_figure", text=view.title()).view = view


def _draw_removals(context: Any, layout: Any, entry: pose_map.Shown) -> None:
    """A button for each of the limits that remove most, which shows that one on the map."""
    removals = entry.cached("removals", None, lambda: removals_of(entry.result))
    if removals is None:
        widgets.wrapped(layout, context, "Only a finished sweep with soft tissue has limits to show.", icon="INFO")
        return
    widgets.wrapped(layout, context, "Removed from what the bones allow:")
    column, limits = layout.column(align=True), entry.result.limits
    rows = [(0, "All limits", 1 - removals.share(removals.viable))]
    rows += [(1 + limits.index(r.limit), r.name, removals.share(r.region)) for r in removals.each if r.limit]
    for number, name, share in rows[:_MOST_LIMITS]:
        text, pressed = f"{name}: {share:.1%}", pose_map.settings().limit == number
        button = column.operator("wm.context_set_int", text=text, depress=pressed, translate=False)
        button.data_path, button.value = "window_manager.condyle_map.limit", number


class CONDYLE_PT_regions(base.Panel):
    bl_label = "Volumes and Ranges"
    bl_parent_id = "CONDYLE_PT_results"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        entry = pose_map.shown()
        return entry is not None and entry.result.complete

    def draw_panel(self, context: Any, layout: Any) -> None:
        entry = _required()
        threshold, with_alpha = entry.kept.get("alpha", (None, None))
        has_alpha = threshold == pose_map.threshold()
        for extent in with_alpha if has_alpha else pose_map.extents(entry):
            column = layout.box().column(align=True)
            column.label(text=extent.label)
            rows = {"Poses": extent.rows()["Poses"], "Cells": extent.by_cells}
            if has_alpha:
                alpha = extent.alpha
                rows |= {f"Alpha {alpha.radius:.3g}°": f"{alpha.volume:,.0f} deg³"} if alpha else {"Alpha": NO_VOLUME}
            for key, text in (rows | {key: extent.rows()[key] for key in ("FE", "ABAD", "LAR")}).items():
                split = column.split(factor=0.4)
                split.label(text=key)
                split.label(text=text)
        if not has_alpha:
            layout.operator("condyle.measure_alpha_shapes")
        widgets.wrapped(layout, context, "Volumes are always cosine-corrected")
        for message in entry.cached("warnings", None, lambda: warnings_of(entry.result)):
            widgets.wrapped(layout, context, widgets.sentence(message), icon="INFO")


class CONDYLE_PT_spread(base.Panel):
    bl_label = "Spread over the Rigs"
    bl_parent_id = "CONDYLE_PT_results"

    @classmethod
    def poll(cls, context: Any) -> bool:
        entry = pose_map.shown()
        return entry is not None and entry.result.share is not None

    def draw_panel(self, context: Any, layout: Any) -> None:
        result, column = _required().result, layout.box().column(align=True)
        column.label(text=f"Score {result.settings['threshold']:g} and up")
        for key, text in rows_of(result).items():
            split = column.split(factor=0.42)
            split.label(text=key)
            split.label(text=text)
        widgets.wrapped(layout, context, NO_CONFIDENCE)
