"""The Search subpanel of the Sweep panel. Its work joins the same queue."""

from typing import Any

from ..._joints.pose import DEGREES_OF_FREEDOM
from ..host import base, widgets
from ..joint import records, ui
from . import search_settings, sweeps
from .operators import Queueing, joint_name_property, wait_property
from .search_settings import CondyleSearchSettings


class CONDYLE_OT_search(Queueing):
    bl_idname = "condyle.search"
    bl_label = "Search"
    bl_description = "Breed new poses from the viable ones known, after APSE. An unfinished search carries on"

    joint = joint_name_property()
    wait = wait_property()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return ui.JointOperator.obstacle(context)

    def run(self, context: Any) -> str | None:
        scene = context.scene
        record = records.named(scene, self.joint) if self.joint else records.required(scene)
        return self.queued([sweeps.add_search(record, search_settings.search_of(scene, record))])


class CONDYLE_PT_search(base.Panel):
    bl_label = "Search Without a Grid"
    bl_parent_id = "CONDYLE_PT_sweep"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_panel(self, context: Any, layout: Any) -> None:
        settings = CondyleSearchSettings.of(context.scene)
        widgets.form(layout, settings, "budget", "start", *["table"] * (settings.start == "table"))
        layout.label(text="A viable pose also needs:")
        column = layout.column(align=True)
        for name in search_settings.CRITERIA:
            split = column.split(factor=0.62, align=True)
            split.prop(settings, f"use_{name}")
            row = split.row(align=True)
            row.active = getattr(settings, f"use_{name}")
            row.prop(settings, name, text="")
        row = layout.row()
        row.scale_y = 1.3
        row.operator("condyle.search", icon="VIEWZOOM")


class CONDYLE_PT_search_options(base.Panel):
    bl_label = "Bounds and Options"
    bl_parent_id = "CONDYLE_PT_search"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_panel(self, context: Any, layout: Any) -> None:
        settings, column = CondyleSearchSettings.of(context.scene), layout.column(align=True)
        for name in DEGREES_OF_FREEDOM:
            split = column.split(factor=0.25, align=True)
            split.label(text=name.upper())
            right = split.column(align=True)
            right.row(align=True).prop(settings, f"{name}_mode", expand=True)
            if getattr(settings, f"{name}_mode") == "limit":
                right.row(align=True).prop(settings, name, text="")
        column = widgets.form(layout)
        column.prop(settings, "seed", text="Seed")
        for name in ("resolution", "restarts", "climb"):
            column.prop(settings, name)
