"""Naming a joint's specimen, and writing the scene's joints with their results as an archive."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..._errors import CondyleError, naming, warn
from ..._joints.rigging import Rigging
from ..host import base, fields, saving, tasks
from ..joint import joints, provenance, records, ui
from . import last_results, measured, pose_map


class CONDYLE_OT_name_specimen(ui.JointOperator):
    """Say which specimen the active joint is from, for its reports and archives"""

    bl_idname, bl_label = "condyle.name_specimen", "Name Specimen"

    specimen = fields.text("Specimen", "Such as a taxon and a museum's number")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        return "It is linked: name it in its own file" if records.required(context.scene).id_data.library else None

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        with base.reporting(self):
            self.specimen = (provenance.stored(records.required(context.scene)) or Rigging()).specimen
            return context.window_manager.invoke_props_dialog(self, width=400)
        return {"CANCELLED"}

    def run(self, context: Any) -> None:
        record = records.required(context.scene)
        named = replace(provenance.stored(record) or Rigging(), specimen=self.specimen.strip())
        saving.keep_changes(record.id_data)
        provenance.store(record, named)


class CONDYLE_OT_save_archive(ui.JointOperator, base.Saving):
    """Write every joint with its meshes, last result, measured motion, figures and report as one zip file"""

    bl_idname, bl_label = "condyle.save_archive", "Archive the Study"
    bl_options = {"REGISTER"}

    suffixes = (".zip",)

    def suggested(self, context: Any) -> Path:
        return Path(bpy.data.filepath or "study")

    def run(self, context: Any) -> str | None:
        from ..._api.publishing.archives import archive

        items: list[Any] = []
        path, results = base.chosen_path(self), set()
        for record in records.in_scene(context.scene):
            with naming(records.name_of(record)):
                items += [joints.joint_of(record), *filter(None, [measured.motion_of(record)])]
            if result := last_results.path_of(record):
                results.add(result)
            else:
                warn(f"{records.name_of(record)} has no result, so only its meshes and settings are archived")
        if any(result.suffix != ".condyle" for result in results):
            raise CondyleError("the name of a result must end in .condyle to be archived")
        work = partial(archive, [*items, *sorted(results)], path, threshold=pose_map.threshold())
        return tasks.start(measured.PANEL, f"Writing {path.name}", work, lambda _: f"Wrote {path.name}")
