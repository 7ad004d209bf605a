"""Calibrate and Calibrate All: each joint's largest raw, found in the background with no map."""

from functools import partial
from typing import Any

import bpy

from ..._api.calibrations import peaks_of, with_peak
from ..._errors import CondyleError, warn
from ..host import events, meshes, tasks
from ..joint import joints, records, ui
from ..joint.properties import CondyleJoint
from ..joint.showing.pose_panel import CALIBRATING
from .settings import CondyleSweepSettings


def start(scene: Any, chosen: list[CondyleJoint]) -> str | None:
    ready, problems = {}, []
    for record in chosen:
        try:
            for obj in joints.objects_of(record):
                meshes.check_modifiers(obj)
            ready[record.id_data.session_uid] = joints.joint_of(records.checked(record))
        except CondyleError as error:
            problems.append(f"{records.name_of(record)} was left out: {error}")
    if not ready:
        raise CondyleError("; ".join(problems))

    def finish(peaks: list[float | CondyleError]) -> str | None:
        done = 0
        for (uid, joint), peak in zip(ready.items(), peaks, strict=True):
            record = records.by_uid(uid)
            if isinstance(peak, CondyleError):
                problems.append(str(peak))
            elif record is None or (now := joints.joint_of(record)).fingerprint != joint.fingerprint:
                problems.append(f"{joint.name} changed meanwhile, so it was not calibrated")
            else:
                records.set_calibration(record, with_peak(now, peak).calibration)
                done += 1
        if not done:
            raise CondyleError("; ".join(problems))
        events.push_undo("Calibrate")
        if problems and bpy.app.background:
            warn("; ".join(problems))
            return None
        return "; ".join(problems)

    work = partial(peaks_of, [*ready.values()], CondyleSweepSettings.of(scene).workers or None)
    return tasks.start(CALIBRATING, CALIBRATING, work, finish)


class CONDYLE_OT_calibrate(ui.JointOperator):
    """Find the joint's largest raw by climbing, in seconds and with no map. Scores are 100 at that raw"""

    bl_idname, bl_label = "condyle.calibrate", "Calibrate"

    def run(self, context: Any) -> str | None:
        return start(context.scene, [records.required(context.scene)])


class CONDYLE_OT_calibrate_all(ui.JointOperator):
    """Find the largest raw of every joint in the scene by climbing, with no map"""

    bl_idname, bl_label = "condyle.calibrate_all", "Calibrate All"

    def run(self, context: Any) -> str | None:
        return start(context.scene, records.in_scene(context.scene))
