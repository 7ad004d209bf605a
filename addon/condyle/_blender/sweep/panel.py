"""The Sweep panel: settings with their cost, the queue, and sensitivity runs."""

from typing import Any

from ..._errors import CondyleError
from ..._jobs.background import State
from ..._jobs.progress import duration, expected_seconds
from ..._joints.pose import ANGLES
from ..host import base, tasks, widgets
from ..joint import joints, records
from . import sweeps
from .settings import CondyleSweepSettings

_ICONS = {
    State.WAITING: "SORTTIME",
    State.RUNNING: "PLAY",
    State.DONE: "CHECKMARK",
    State.CANCELLED: "PAUSE",
    State.FAILED: "ERROR",
}


class CONDYLE_PT_sweep(base.Panel):
    bl_label = "Sweep"
    bl_order = base.SWEEP

    @classmethod
    def poll(cls, context: Any) -> bool:
        # Work on a joint that has been removed can still be watched and cancelled.
        return bool(sweeps.listed()) or records.active(context.scene) is not None

    def draw_panel(self, context: Any, layout: Any) -> None:
        scene = context.scene
        _draw_settings(layout, CondyleSweepSettings.of(scene))
        try:
            _draw_cost(layout, context)
        except CondyleError as error:
            widgets.wrapped(layout, context, widgets.sentence(error), icon="INFO")
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("condyle.sweep", icon="PLAY")
        if len(records.in_scene(scene)) > 1:
            row.operator("condyle.sweep_all", text="All Joints")
        entries = sweeps.listed()
        if sum(entry.pending for entry in entries) > 1:
            layout.operator("condyle.cancel_sweep", text="Cancel All", icon="CANCEL")
        elif sum(entry.stopped for entry in entries) > 1:
            layout.operator("condyle.resume_sweep", text="Resume All", icon="PLAY")
        # What is under way comes first, in its order, and then the rest from the newest.
        for entry in sorted(
            entries, key=lambda entry: (not entry.pending, entry.number * (1 if entry.pending else -1))
        ):
            _draw_entry(layout.box(), context, entry)


class _Subpanel(base.Panel):
    bl_parent_id = "CONDYLE_PT_sweep"
    bl_options = {"DEFAULT_CLOSED"}


class CONDYLE_PT_uncertainty(_Subpanel):
    bl_label = "Uncertainty"

    def draw_panel(self, context: Any, layout: Any) -> None:
        widgets.form(layout, CondyleSweepSettings.of(context.scene), "rigs", "rim", "seed")
        layout.operator("condyle.uncertainty", icon="PLAY")


class CONDYLE_PT_sensitivity(_Subpanel):
    bl_label = "Sensitivity"

    def draw_panel(self, context: Any, layout: Any) -> None:
        column = layout.column(align=True)
        column.operator("condyle.sensitivity", text="Wider Prism").vary = "prism"
        column.operator("condyle.sensitivity", text="Other Formula").vary = "formula"
        column.operator("condyle.sensitivity", text="Looser Gap").vary = "gap"
        settings = CondyleSweepSettings.of(context.scene)
        column = widgets.form(layout, settings, "first", "second")
        for index, each in enumerate(settings.more):
            row = column.row(align=True)
            row.prop(each, "path", text=f"Result {index + 3}")
            row.operator("condyle.remove_compared_result", text="", icon="X").index = index
        row = layout.row()
        row.operator("condyle.add_compared_result", icon="ADD")
        row.prop(settings, "align")
        layout.operator("condyle.compare_results", text="Compare Results")


class CONDYLE_PT_sweep_options(_Subpanel):
    bl_label = "Engine and Folder"
    bl_order = 1

    def draw_panel(self, context: Any, layout: Any) -> None:
        widgets.form(layout, CondyleSweepSettings.of(context.scene), "engine", "workers", "folder")
        try:
            folder = CondyleSweepSettings.of(context.scene).results_folder()
        except CondyleError as error:
            widgets.wrapped(layout, context, widgets.sentence(error), icon="ERROR")
            return
        if folder.is_dir():
            layout.operator("wm.path_open", text="Open Results Folder", icon="FILE_FOLDER").filepath = str(folder)


def _draw_settings(layout: Any, settings: CondyleSweepSettings) -> None:
    column = widgets.form(layout)
    column.prop(settings, "step", text="Step (°)")
    column.prop(settings, "refine")
    if settings.refine != "none":
        column.prop(settings, "refine_threshold")
        row = column.row()
        row.active = settings.engine == "compiled"
        row.prop(settings, "guided")
    column.prop(settings, "limited")
    if settings.limited:
        ranges = layout.column(align=True)
        for name in ANGLES:
            split = ranges.split(factor=0.25, align=True)
            split.label(text=name.upper())
            split.row(align=True).prop(settings, name, text="")


def _draw_cost(layout: Any, context: Any) -> None:
    scene = context.scene
    plan, record = CondyleSweepSettings.of(scene).plan(), records.required(scene)
    if (prism := records.stored_prism(record)) is None:
        raise CondyleError("fit the joint's frames first")
    rays = None
    if engine := joints.ready_engine(record):
        rays = sum(len(origins) for origins, _ in engine.joint.patch_rays)
    count, translations = plan.grid.count, len(prism.translations)
    seconds = expected_seconds(
        plan.grid,
        CondyleSweepSettings.of(scene).engine,
        CondyleSweepSettings.of(scene).worker_count(),
        rays,
        translations,
    )
    column = layout.column(align=True)
    widgets.wrapped(column, context, f"{count:,} rotations")
    widgets.wrapped(column, context, f"{count * translations:,} configurations")
    then = ", then refinement, which takes far longer" if plan.refine else ""
    widgets.wrapped(column, context, f"About {' to '.join(map(duration, seconds))}{then}")


def _draw_entry(box: Any, context: Any, entry: tasks.Task) -> None:
    row = box.row(align=True)
    row.label(text=entry.label, icon=_ICONS[entry.state], translate=False)
    if entry.state is not State.RUNNING:
        operator = "condyle.cancel_sweep" if entry.pending else "condyle.dismiss_sweep"
        row.operator(operator, text="", icon="X", emboss=False).entry = entry.number
    if entry.state is State.WAITING:
        widgets.wrapped(box, context, f"{entry.details}; waiting" if entry.details else "Waiting")
        return
    if entry.details:
        widgets.wrapped(box, context, entry.details)
    if entry.state is State.DONE:
        _draw_outcome(box, context, entry)
    elif progress := entry.progress:
        share, running = progress.done / progress.total, entry.state is State.RUNNING
        left = f", {duration(progress.eta)} left" if running and progress.eta else ""
        box.progress(factor=share, text=f"{progress.label if running else entry.state.value} {int(100 * share)}%{left}")
        widgets.wrapped(box, context, progress.counts)
    elif not entry.message:
        box.label(text=entry.state.value)
    if entry.message:
        widgets.wrapped(box, context, widgets.sentence(entry.message), alert=entry.state is not State.RUNNING)
    if entry.state is State.RUNNING:
        box.operator("condyle.cancel_sweep", icon="CANCEL").entry = entry.number
    elif entry.stopped:
        box.operator("condyle.resume_sweep", icon="PLAY").entry = entry.number


def _draw_outcome(box: Any, context: Any, entry: tasks.Task) -> None:
    for finding in entry.outcome.findings:
        widgets.wrapped(box, context, finding)
    for message in entry.outcome.warnings:
        widgets.wrapped(box, context, widgets.sentence(message), icon="ERROR")
    if entry.outcome.figure:
        regions = getattr(entry.work, "more", ()) or getattr(entry.work, "align", False)
        text = "Show Shared Region" if regions else "Show Difference Map"
        box.operator("condyle.show_difference", text=text, icon="IMAGE_DATA").entry = entry.number
