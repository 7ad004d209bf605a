"""The fields of the Soft Tissue panel. They are views of the active joint, and store only what is chosen."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy

from ...._errors import CondyleError
from ...._joints.tissue import Ligament
from ...host import events, fields
from ...host.meshes import UNEVALUATED
from ...joint import frames, sliders
from ...joint.properties import CondyleJoint
from ...joint.tissue import limits
from ...joint.tissue.limits import SoftTissue

STRAIN = 20.0
_LENGTH = {"precision": 4, "step": 1}


def chosen(scene: Any, tissue: SoftTissue) -> int:
    """The index of the ligament that the panel shows."""
    if not tissue.ligaments:
        raise CondyleError("add a ligament first")
    return min(CondyleTissue.of(scene).index, len(tissue.ligaments) - 1)


def tissue_of(record: CondyleJoint, depsgraph: Any = UNEVALUATED) -> SoftTissue:
    return limits.present(record, frames.both(record, depsgraph))


def change(record: CondyleJoint, depsgraph: Any = UNEVALUATED, **changes: Any) -> None:
    bones = frames.both(record, depsgraph)
    limits.store(record, bones, replace(limits.present(record, bones), **changes))


def _of_gap(key: str) -> dict[str, Any]:
    def put(record: CondyleJoint, value: float) -> None:
        change(record, **{key: fields.from_float32(value)})

    return sliders.view(lambda record: getattr(tissue_of(record), key), put, 0.0) | {"update": events.redraw}


def _of_ligament(key: str, blank: Any, entered: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    def get(record: CondyleJoint) -> Any:
        tissue = tissue_of(record)
        return getattr(tissue.ligaments[chosen(bpy.context.scene, tissue)], key)

    def put(record: CondyleJoint, value: Any) -> None:
        tissue = tissue_of(record)
        ligaments: list[Ligament] = list(tissue.ligaments)
        at = chosen(bpy.context.scene, tissue)
        ligaments[at] = replace(ligaments[at], **{key: entered(value)})
        change(record, ligaments=tuple(ligaments))

    return sliders.view(get, put, blank) | {"update": events.redraw}


def strain_field() -> float:
    text = "How far a ligament may stretch, in percent"
    return fields.number("Strain", text, default=STRAIN, min=-99, soft_min=0, soft_max=100, subtype="PERCENTAGE")


class CondyleTissue(fields.Group):
    attached_as = "Scene.condyle_tissue"
    index = fields.integer("Ligament", min=0, update=events.redraw)
    strain = strain_field()
    least = fields.number("Least", "No ray may be shorter. 0 is no limit", min=0, **_LENGTH, **_of_gap("least"))
    most = fields.number(
        "Largest", "The mean ray may not be longer. 0 is no limit", min=0, **_LENGTH, **_of_gap("most")
    )
    ligament_name = fields.text("Name", "The ligament's name", **_of_ligament("name", ""))
    max_length = fields.number(
        "Largest Length",
        "In the joint's unit",
        min=0,
        **_LENGTH,
        **_of_ligament("max_length", 0.0, fields.from_float32),
    )
    wrap = fields.flag("Wrap Round Bones", "Take the shortest path round the bones", **_of_ligament("wrap", False))


class CondyleRow(fields.Group):
    """A row of the list of ligaments. Blender's lists need a collection, but what they show is in the joint."""


PROPERTIES = {"WindowManager.condyle_ligament_rows": fields.groups(CondyleRow)}
