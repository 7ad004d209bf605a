"""The Gap Map panel, and the button for a picture of the pose."""

from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._figures.bones.camera import VIEWS
from ..._files.atomic import check_outputs
from ..._files.names import file_stem
from ..._limits import MAX_FRAMES
from ..host import base, fields, keys, tasks, widgets
from ..joint import frames, guides, joints, live, pose, records, ui
from ..joint.display import CondyleDisplay
from ..joint.gaps import maps
from ..joint.properties import CondyleJoint
from . import measured

_SOURCES = [
    ("animation", "Animation", "Every frame of the scene's range"),
    ("measured", "Measured", "The frames that Import Motion read"),
]
_VIEWS = [("viewport", "As in the Viewport", ""), *((name, name.title(), "") for name in VIEWS)]


class _Framed(ui.JointOperator):
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        return None if frames.has_frames(records.required(context.scene)) else "Fit the frames first"


class _Drawing(_Framed, base.Saving):
    """Asks for a file, and draws into it in the background."""

    suffixes = (".png", ".svg", ".pdf")
    subject: ClassVar[str]

    def suggested(self, context: Any) -> Path:
        return Path(f"{file_stem(records.name_of(records.required(context.scene)))}_{self.subject}")

    def start(self, panel: str, draw: Any) -> str | None:
        from ..._api.figures import check_figure

        check_figure(path := base.chosen_path(self), 300)
        check_outputs([path], [bpy.data.filepath or None])
        return tasks.start(panel, f"Writing {path.name}", partial(draw, output=path), lambda _: f"Wrote {path.name}")


class CONDYLE_OT_save_picture(_Drawing):
    """Write the bones with their patches, rays, axes, a scale bar and the score, as PNG, SVG or PDF"""

    bl_idname, bl_label = "condyle.save_picture", "Picture of This Pose"

    view = fields.choice("View", items=_VIEWS)
    zoom = fields.number("Zoom", default=1, min=0.01, max=100)
    rays = fields.flag("Rays", default=True)
    axes = fields.flag("Axes", default=True)

    subject = "pose"

    def run(self, context: Any) -> str | None:
        from ..._api.publishing.pictures import picture

        state = live.state_of(records.required(context.scene))
        view = _viewport_axes(context) @ state.bones[0].world_frame[:3, :3] if self.view == "viewport" else self.view
        options: dict[str, Any] = {"view": view, "zoom": self.zoom, "rays": self.rays, "axes": self.axes}
        return self.start(
            guides.PANEL, partial(picture, state.joint, pose=state.configuration, engine="bvhtree", **options)
        )


def _viewport_axes(context: Any) -> Floats:
    """The right, up and backward of the viewport that the button is in, or else of the largest."""
    areas = [area for area in (context.screen.areas if context.screen else ()) if area.type == "VIEW_3D"]
    if not areas:
        raise CondyleError("there is no viewport to take the view from; choose a named view")
    area = context.area if context.area in areas else max(areas, key=lambda each: each.width * each.height)
    return np.array(area.spaces.active.region_3d.view_rotation.normalized().to_matrix()).T


class CONDYLE_OT_map_gaps(_Framed):
    """Find the least gap at each place on the patches over a whole motion, and how often it is covered"""

    bl_idname, bl_label = "condyle.map_gaps", "Map the Motion"

    source = fields.choice("Motion", items=_SOURCES)

    def run(self, context: Any) -> str | None:
        from ..._api.publishing.gap_maps import gap_map

        record = records.required(context.scene)
        joint, key = joints.joint_of(record), record.id_data.session_uid
        poses = _animated(context.scene, record) if self.source == "animation" else _measured(record)
        if (show := CondyleDisplay.of(context.scene)).gaps in ("off", "pose"):
            show.gaps = "least"
        keep = partial(maps.keep_motion, key, joint.fingerprint)
        return tasks.start(maps.PANEL, f"Mapping the gaps of {joint.name}", partial(gap_map, joint, poses), keep)


def _animated(scene: Any, record: CondyleJoint) -> Floats:
    times = range(scene.frame_start, scene.frame_end + 1)
    if len(times) > MAX_FRAMES:
        raise CondyleError(f"a gap map takes at most {MAX_FRAMES:,} frames, and the scene has {len(times):,}")
    with keys.keeping_frame(scene):
        return np.array([pose.configuration_of(record, keys.go_to(scene, time)) for time in times])


def _measured(record: CondyleJoint) -> Floats:
    if (motion := measured.motion_of(record)) is None:
        raise CondyleError("import motion first")
    if motion.fingerprint != joints.joint_of(record).fingerprint:
        raise CondyleError("the joint has changed since its motion was read; import it again")
    return motion.configurations


class CONDYLE_OT_save_gap_map(_Drawing):
    """Write the gap map that is shown, with both bones face-on, as PNG, SVG or PDF"""

    bl_idname, bl_label = "condyle.save_gap_map", "Save Gap Map"

    subject = "gaps"

    def run(self, context: Any) -> str | None:
        from ..._api.publishing.gap_maps import gaps, save_gap_map

        record = records.required(context.scene)
        state = live.state_of(record)
        if CondyleDisplay.of(context.scene).gaps in ("off", "pose"):
            return self.start(maps.PANEL, partial(gaps, state.joint, state.configuration, engine="bvhtree"))
        if (found := maps.of_motion(record, state)) is None:
            raise CondyleError("map the motion first")
        return self.start(maps.PANEL, partial(save_gap_map, state.joint, found))


class CONDYLE_PT_gaps(ui.JointPanel):
    bl_label, bl_parent_id = "Gap Map", "CONDYLE_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        show, state = CondyleDisplay.of(context.scene), live.shown(record)
        layout.row().prop(show, "gaps", expand=True)
        column = layout.column(align=True)
        column.operator("condyle.map_gaps", text="Map the Animation").source = "animation"
        if measured.motion_of(record) is not None:
            column.operator("condyle.map_gaps", text="Map the Measured Motion").source = "measured"
        column.operator("condyle.save_gap_map")
        if found := maps.shown(record, state, show.gaps):
            rows: list[tuple[object, ...]] = [(f"Covered, {state.joint.unit}²", "Area", "Of")]
            for role, areas in zip(("Proximal", "Distal"), found.areas.tolist(), strict=True):
                rows += [(f"{role} {name}", *row) for name, row in zip(state.joint.patch_names, areas, strict=True)]
            widgets.table(layout.box(), rows, 0.52)
            if found.left_out:
                widgets.wrapped(layout, context, f"Frames left out as not viable: {found.left_out:,}", icon="ERROR")
            if found.seated:
                widgets.wrapped(
                    layout, context, "Translations were not measured, and are the prism's best", icon="INFO"
                )
        elif show.gaps == "pose" and state.inspection and not state.viable:
            widgets.wrapped(layout, context, "A pose that is not viable has no gap map")
        elif show.gaps in ("least", "share"):
            widgets.wrapped(layout, context, "No motion has been mapped for the joint as it is now")
        widgets.tasks(layout, context, tasks.listed(maps.PANEL))
