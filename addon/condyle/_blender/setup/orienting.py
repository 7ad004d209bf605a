"""Which way round the bones lie. That comes from the user, once, and is handed on along the chain."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError, warn
from ..._joints.conventions import flipped_frame
from ..._joints.joint import TWO_PATCHES
from ..._joints.prism import Prism
from ..host import keys, meshes
from ..joint import armatures, frames, joints, pose, provenance, records
from ..joint.properties import ROLES, CondyleJoint
from . import fitting, marking
from .scans import CondyleScans


def orient(record: CondyleJoint, role: str, dorsal: Floats) -> int:
    """Name one bone's patches by its dorsal direction, in bone coordinates, and then all others that follow.

    Gives the number of surfaces that were named.
    """
    if (swapped := _is_swapped(record, role, dorsal)) is None:
        raise CondyleError("that does not tell medial from lateral; click the dorsal side of the shaft")
    _settle(record, role, swapped)
    waiting, count = [(each, own) for each in _chain(record) for own in ROLES if each.bone(own).unoriented], 1
    while known := next(((*end, found) for end in waiting if (found := _is_swapped(*end)) is not None), None):
        _settle(*known)
        waiting.remove(known[:2])
        count += 1
    return count


def turn_over(record: CondyleJoint, role: str | None) -> None:
    """Give one bone, or with None the whole chain, the opposite dorsal side.

    A whole chain stays where it is, and keeps its scores. One bone makes half a turn between its neighbours.
    """
    chain = _chain(record)
    bones = {each.bone(own).object for each in chain for own in ROLES} if role is None else {record.bone(role).object}
    turned = [(each, roles) for each in chain if (roles := [own for own in ROLES if each.bone(own).object in bones])]
    posed = [(each, pose.configuration_of(each)) for each, _ in turned if armatures.controls_of(each)]
    for each, roles in turned:
        _turn(each, roles)
    for each, configuration in posed if role else ():
        pose.set_configuration(each, configuration)
    for scan in CondyleScans.of(bpy.context.scene).scans:
        if scan.bone in bones:
            scan.dorsal = [-value for value in scan.dorsal]
    if any(keys.curves_of(armatures.required_controls(each).rig) for each, _ in posed):
        warn("the rig's keys were set for the old frames, and now give other poses")


def _chain(record: CondyleJoint) -> list[CondyleJoint]:
    """The joint, and all that are joined to it through their bones."""
    chain, others = [record], records.in_scene(bpy.context.scene)
    for each in chain:
        own = {each.proximal.object, each.distal.object} - {None}
        chain += [
            other for other in others if other not in chain and own & {other.proximal.object, other.distal.object}
        ]
    return chain


def _is_swapped(record: CondyleJoint, role: str, dorsal: Floats | None = None) -> bool | None:
    """Whether a bone's two patches have each other's names; None if nothing tells."""
    try:
        surface = marking.Surface(record, role)
        medial, lateral = marking.halves_of(surface)
    except CondyleError:
        if dorsal is None:
            return None
        raise
    halves = surface.named(medial, lateral, dorsal)
    return halves.medial is not medial if halves.certain else None


def _settle(record: CondyleJoint, role: str, swapped: bool) -> None:
    if swapped:
        _turn(record, [role])
    record.bone(role).unoriented = False


def _turn(record: CondyleJoint, roles: Sequence[str]) -> None:
    """Swap these bones' patches, and turn their frames half way round X."""
    before = None
    with suppress(CondyleError):
        before = joints.joint_of(record)
    fresh = before is not None and not provenance.is_stale(record, joints.both_patches(record))
    for role in roles if records.patch_names(record) == TWO_PATCHES else ():
        marking.swap(record, role)
    if before is None:
        return
    bones, prism = frames.both(record, meshes.current_depsgraph()), before.prism
    if "proximal" in roles:
        prism = Prism(prism.x, (-prism.y[1], -prism.y[0]), (-prism.z[1], -prism.z[0]), prism.steps)
    placed = [flipped_frame(b.framing.matrix, "x") if b.role in roles else b.framing.matrix for b in bones]
    fitting.set_frames(record, bones, placed, prism)
    if rigging := provenance.stored(record):
        if len(roles) == 2:
            rigging = replace(rigging, dorsal=tuple(tuple(-np.array(each)) for each in rigging.dorsal))
        elif rigging.method == "mated":
            caution = "a bone was turned over after its surfaces were found by mating; press Rig Again, or check them"
            rigging = replace(rigging, scanned=None, fit_cautions=(caution,))
        provenance.store(record, rigging, joints.both_patches(record) if fresh else None)
    if len(roles) == 2 and before.max_raw and before.calibration:
        # The same poses under other names have the same raws.
        records.set_calibration(record, replace(before.calibration, fingerprint=joints.joint_of(record).fingerprint))
