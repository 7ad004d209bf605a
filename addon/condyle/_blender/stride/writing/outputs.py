"""Where a repair goes, as a layer or as a new action, with which keys; and the part of the panel that chooses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...._api import strides as work
from ...._arrays import Flags, Floats
from ...._errors import CondyleError
from ...._stride.audit import ARTICULATION, Audit
from ...._stride.model import Cycle, Goals
from ...._stride.seats import units_of
from ...host import curves, fields, keys, widgets
from ...joint import joints, records, ui
from ...joint.properties import CondyleJoint
from .. import strides
from . import actions, corrections, layers
from .corrections import Correction

KINDS = [
    ("action", "Action", "A copy of the action. What constraints do to the toes is baked, and they are turned off", 1),
    ("layer", "Layer", "Corrections over your rig, whose controls and curves stay as they are", 2),
]
# In the units of `units_of`: how far sparse keys may stray at first. Each round that finds faults tightens it there.
_SLACK, _ROUNDS = 0.25, 4


class CondyleStrideOutput(fields.Group):
    """What the panel's buttons write. The numbers of enum items are stored: keep them."""

    attached_as = "Scene.condyle_stride_output"
    kind = fields.choice(
        "Output", items=[("auto", "Auto", "A layer where controls drive the foot, and else an action", 0), *KINDS]
    )
    sparse = fields.flag("Sparse Keys", "Few Bézier keys, with which every frame and half-frame still passes")


@dataclass(frozen=True)
class Output:
    """`kind` is "action" or "layer". With `adding`, the repair is of the motion as a layer corrects it already."""

    kind: str = "action"
    sparse: bool = False
    adding: bool = False

    def __post_init__(self) -> None:
        if self.kind not in (kind for kind, *_ in KINDS):
            raise CondyleError(f"a repair is written as an action or as a layer, not as {self.kind!r}")

    def check(self, chosen: Sequence[CondyleJoint]) -> None:
        """Raises CondyleError if this foot cannot take it."""
        strides.carriers(chosen)
        if self.kind == "action":
            actions.writable(chosen)
        if self.kind == "layer" or layers.layer_of(chosen):
            layers.check_writable(chosen)


def of_panel(scene: Any, chosen: Sequence[CondyleJoint]) -> Output:
    settings, kind = CondyleStrideOutput.of(scene), "action"
    with suppress(CondyleError):
        kind = "layer" if layers.layer_of(chosen) or actions.is_driven(chosen) else "action"
    return Output(kind if settings.kind == "auto" else settings.kind, settings.sparse)


def write(
    scene: Any,
    chosen: Sequence[CondyleJoint],
    refined: Cycle,
    output: Output,
    *,
    rough: Cycle | None = None,
    goals: Goals | None = None,
    suffix: str = "refined",
) -> None:
    """Makes the foot follow `refined`. Either output takes the place of a layer that there is.

    rough: the cycle that was refined. Edits made since it was read are then kept.
    goals: what sparse keys are held to, if more than the scene's. suffix: ends the name of a new action.
    """
    output.check(chosen)
    as_layer = output.kind == "layer"
    with keys.keeping_frame(scene) as unkeyed:
        with layers.lifted(chosen):
            timing = corrections.timing_of(scene, chosen, refined)
        layered = strides.read(scene, chosen, timing.times)[1] if output.adding and layers.layer_of(chosen) else None
        with layers.lifted(chosen):
            posed = strides.carriers(chosen) if as_layer else actions.posed_bones(chosen)
            correction = corrections.correction_of(scene, chosen, posed, timing, refined, rough, layered)
        if as_layer:
            channels = layers.begin(scene, chosen, correction)
        else:
            layers.remove(chosen)
            channels = actions.begin(scene, chosen, correction, suffix)
        for _, each in channels:
            unkeyed.pop((each.owner.id_data, each.owner.path_from_id(each.name), each.index), None)
        writers = [curves.Rewriter(each, correction.times, correction.period) for _, each in channels]
        if output.sparse and channels:
            _thin(scene, chosen, correction, list(zip(channels, writers, strict=True)), goals)
        for writer in () if output.sparse else writers:
            writer.write()


def _thin(
    scene: Any,
    chosen: Sequence[CondyleJoint],
    correction: Correction,
    writers: list[tuple[tuple[int, curves.Channel], curves.Rewriter]],
    goals: Goals | None,
) -> None:
    """Writes sparse keys, plays them, and adds keys wherever that shows a fault."""
    engines, times = [joints.engine_of(record) for record in chosen], correction.times
    # Half-frames are free until one fails.
    slack = np.outer(np.where(times % 1, 4 * _SLACK, _SLACK), np.ones(len(chosen)))
    for count in range(_ROUNDS + 1):
        for (link, channel), writer in writers:
            # A bone that no joint moves carries the whole foot, so it may not stray at all.
            writer.write(slack[:, link] * _unit(correction, link, channel) * (link >= 0))
        if count == _ROUNDS:
            return
        animation = strides.sample_animation(scene, chosen)
        if goals and all(len(flags) == len(animation.cycle.frames) for flags in goals.planted.values()):
            animation = replace(animation, goals=goals)
        faulty = _faulty(work.check(animation, engines), correction) & (slack > 0)
        if not faulty.any():
            return
        slack[:, faulty.any(axis=0)] *= 0.5 * (count < _ROUNDS - 1)
        slack[faulty] = 0


def _unit(correction: Correction, link: int, channel: curves.Channel) -> float:
    """How much of a channel makes a degree, or its equal in length."""
    if channel.name == "location":
        return float(units_of(correction.foot.links[link].joint)[3]) * correction.scale
    return 0 if channel.name == "scale" else np.radians(0.5 if channel.name == "rotation_quaternion" else 1)


def _faulty(audit: Audit, correction: Correction) -> Flags:
    """(times, links): where a link's keys may be the cause of a fault."""
    found = np.zeros(correction.changed.shape, dtype=bool)
    for kind, flags in audit.flags.items():
        for row, link in np.argwhere(flags & (kind != "uncalibrated")):
            apart: Floats = correction.times - audit.cycle.frames[row] - 0.5 * (kind == "half_frame")
            at = (apart % correction.period if correction.period else apart) == 0
            found[np.ix_(at, [link] if kind in ARTICULATION else audit.foot.chain(link))] = True
    return found


class CONDYLE_OT_remove_layer(ui.JointOperator):
    """Take the layer of corrections off this foot, which then moves as your rig alone moves it"""

    bl_idname, bl_label = "condyle.remove_layer", "Remove"

    def run(self, context: Any) -> str:
        chosen = strides.foot_records(context.scene)
        if layers.layer_of(chosen):
            layers.check_writable(chosen)
        layers.remove(chosen)
        return f"{records.name_of(chosen[0])} and the rest of its foot have no corrections now"


def draw_layer(layout: Any, context: Any, record: CondyleJoint) -> None:
    """What Refine Stride will write, and the layer's influence if the foot has one."""
    scene = context.scene
    settings, chosen = CondyleStrideOutput.of(scene), strides.feet(scene)[strides.armature_of(record)]
    column = layout.column(align=True)
    row = column.row(align=True)
    auto = f"Auto: {of_panel(scene, chosen).kind.title()}" if settings.kind == "auto" else settings.kind.title()
    row.prop_menu_enum(settings, "kind", text=auto)
    row.prop(settings, "sparse", toggle=True)
    try:
        layer = layers.layer_of(chosen)
    except CondyleError as error:
        widgets.wrapped(layout, context, widgets.sentence(error), icon="ERROR")
        return
    if layer and layers.INFLUENCE in layer:
        row = column.split(factor=0.68, align=True)
        row.prop(layer, f'["{layers.INFLUENCE}"]', text="Layer", slider=True)
        row.operator("condyle.remove_layer")
