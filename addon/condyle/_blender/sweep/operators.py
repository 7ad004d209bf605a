"""The buttons of the Sweep panel."""

from typing import Any

import bpy

from ..._errors import CondyleError
from ..host import base, fields, pictures, tasks, widgets
from ..joint import records
from . import sweeps
from .settings import CondyleSweepSettings

_VARIATIONS = [
    ("prism", "Wider Prism", "Sweep again with two more steps at both ends of each translation, and compare"),
    ("formula", "Other Formula", "Sweep again with the paper's other formula, and compare"),
    ("gap", "Looser Gap", "Sweep again with both limits of the gap loosened by a quarter, and compare"),
]


def joint_name_property() -> str:
    return fields.text("Joint", "If empty, the active one", options={"HIDDEN", "SKIP_SAVE"})


def _entry_number() -> int:
    return fields.integer("Entry", "Its number in the queue; 0 for all", options={"HIDDEN", "SKIP_SAVE"})


class Queueing(base.Operator):
    """Queues work. Nothing in the scene changes until that is done, so there is nothing to undo."""

    bl_options = {"REGISTER"}

    def queued(self, entries: list[tasks.Task]) -> str | None:
        if not (self.properties.wait if self.properties.is_property_set("wait") else bpy.app.background):
            return None
        tasks.wait_for(entries)
        for entry in entries:
            for message in entry.outcome.warnings:
                self.report({"WARNING"}, widgets.sentence(message))
        return "Wrote " + ", ".join(str(entry.outcome.figure or entry.outcome.result) for entry in entries)


def wait_property() -> bool:
    description = "Return only once it is finished. That is the default without a window"
    return fields.flag("Wait", description, options={"HIDDEN", "SKIP_SAVE"})


class _Sweeping(Queueing):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        try:
            records.required(context.scene)
            CondyleSweepSettings.of(context.scene).plan()
        except CondyleError as error:
            return widgets.sentence(error)
        return None

    def sweep(self, scene: Any, variation: str | None = None) -> str | None:
        name = self.properties.joint
        record = records.named(scene, name) if name else records.required(scene)
        return self.queued([sweeps.add_sweep(record, sweeps.sweep_of(scene, record, variation))])


class CONDYLE_OT_sweep(_Sweeping):
    bl_idname = "condyle.sweep"
    bl_label = "Sweep"
    bl_description = "Score every rotation of the joint in the background. An unfinished sweep carries on"

    joint = joint_name_property()
    wait = wait_property()

    def run(self, context: Any) -> str | None:
        return self.sweep(context.scene)


class CONDYLE_OT_sweep_all(_Sweeping):
    bl_idname = "condyle.sweep_all"
    bl_label = "Sweep All Joints"
    bl_description = "Queue a sweep of every joint in the scene"

    wait = wait_property()

    def run(self, context: Any) -> str | None:
        entries, unready = [], []
        for record in records.in_scene(context.scene):
            try:
                entries.append(sweeps.add_sweep(record, sweeps.sweep_of(context.scene, record)))
            except CondyleError as error:
                unready.append(f"{records.name_of(record)} was left out: {error}")
        if not entries:
            raise CondyleError("; ".join(unready))
        for message in unready:
            self.report({"WARNING"}, message)
        return self.queued(entries)


class CONDYLE_OT_sensitivity(_Sweeping):
    bl_idname = "condyle.sensitivity"
    bl_label = "Sensitivity Run"

    vary = fields.choice("Vary", items=_VARIATIONS, options={"HIDDEN"})
    joint = joint_name_property()
    wait = wait_property()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for key, _, text in _VARIATIONS if key == properties.vary)

    def run(self, context: Any) -> str | None:
        return self.sweep(context.scene, self.vary)


class CONDYLE_OT_uncertainty(_Sweeping):
    bl_idname = "condyle.uncertainty"
    bl_label = "Sweep Other Rigs"
    bl_description = (
        "Find how much of the map is owed to the rig: sweep the joint if need be, then rigs with the patches' rims "
        "and smoothing varied. It is a sensitivity to those choices, not a confidence interval"
    )

    joint = joint_name_property()
    wait = wait_property()

    def run(self, context: Any) -> str | None:
        scene, name = context.scene, self.properties.joint
        return self.queued(
            [sweeps.add_ensemble(scene, records.named(scene, name) if name else records.required(scene))]
        )


class CONDYLE_OT_compare_results(Queueing):
    bl_idname = "condyle.compare_results"
    bl_label = "Compare"
    bl_description = "Map how sweeps differ, such as those of several individuals, and give their overlap"

    wait = wait_property()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        settings = CondyleSweepSettings.of(context.scene)
        if not (settings.first and settings.second):
            return "Choose two result files first"
        return None if all(each.path for each in settings.more) else "Choose a result in every row, or remove the row"

    def run(self, context: Any) -> str | None:
        return self.queued([sweeps.add_comparison(context.scene)])


class CONDYLE_OT_add_compared_result(base.Operator):
    bl_idname = "condyle.add_compared_result"
    bl_label = "Add Result"
    bl_description = "Add a row for one more result to compare"
    bl_options = {"REGISTER", "UNDO"}

    filepath = fields.path(options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Any) -> None:
        CondyleSweepSettings.of(context.scene).more.add().path = self.filepath


class CONDYLE_OT_remove_compared_result(base.Operator):
    bl_idname = "condyle.remove_compared_result"
    bl_label = "Remove Result"
    bl_description = "Take this result out of the comparison. Its file stays"
    bl_options = {"REGISTER", "UNDO"}

    index = fields.integer("Index", "Among the results after the second, from 0", options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Any) -> None:
        more = CondyleSweepSettings.of(context.scene).more
        if not 0 <= self.index < len(more):
            raise CondyleError(f"there is no further result with the index {self.index}")
        more.remove(self.index)


def _entries(number: int) -> list[tasks.Task]:
    return [sweeps.numbered(number)] if number else list(sweeps.listed())


class CONDYLE_OT_cancel_sweep(Queueing):
    bl_idname = "condyle.cancel_sweep"
    bl_label = "Cancel"
    bl_description = "Stop now. What is finished is kept, so that it can be resumed"

    entry = _entry_number()

    def run(self, context: Any) -> None:
        for entry in _entries(self.entry):
            tasks.cancel(entry)


class CONDYLE_OT_resume_sweep(Queueing):
    bl_idname = "condyle.resume_sweep"
    bl_label = "Resume"
    bl_description = "Carry on from where it stopped"

    entry = _entry_number()
    wait = wait_property()

    def run(self, context: Any) -> str | None:
        entries = [entry for entry in _entries(self.entry) if entry.stopped]
        if not entries:
            raise CondyleError("nothing in the queue is cancelled or has failed")
        for entry in entries:
            sweeps.resume(entry)
        return self.queued(entries)


class CONDYLE_OT_dismiss_sweep(Queueing):
    bl_idname = "condyle.dismiss_sweep"
    bl_label = "Dismiss"
    bl_description = "Take it off this list. Its files stay"

    entry = _entry_number()

    def run(self, context: Any) -> None:
        for entry in _entries(self.entry):
            if not entry.pending:
                tasks.remove(entry)


class CONDYLE_OT_show_difference(Queueing):
    bl_idname = "condyle.show_difference"
    bl_label = "Show Difference Map"
    bl_description = "Open the figure of the comparison in a window of its own"

    entry = _entry_number()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return "It needs a window" if bpy.app.background else None

    def run(self, context: Any) -> None:
        figures = [entry.outcome.figure for entry in _entries(self.entry) if entry.outcome and entry.outcome.figure]
        if not figures or not figures[-1].is_file():
            raise CondyleError("there is no difference map to show; run the comparison again")
        pictures.show(context, figures[-1])
