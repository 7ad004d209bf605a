"""Keeping a joint's calibration when the joint is mirrored or scaled.

A calibration holds only a fingerprint. So the joint that has this fingerprint is found, and compared with the present
one vertex by vertex. While an object's transform is not applied, the stored frames lead back to that joint. Applying it
rounds the mesh for good, so each calibrated joint is also remembered while the file is open, and saving stores the
calibration under the new fingerprint.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._joints.bone import Bone
from ..._joints.joint import Joint
from ..._joints.similarity import with_calibration_of
from ..host import file_state
from . import frames, records
from .frames import Framing, PlacedBone
from .properties import CondyleJoint
from .tissue import limits


@dataclass
class _Originals(file_state.Part):
    """The joints that calibrations were found for, by their fingerprint."""

    known: dict[str | None, Joint] = field(default_factory=dict)


def carried(record: CondyleJoint, joint: Joint, before: Joint | None, as_framed: Callable[[], Sequence[Bone]]) -> Joint:
    """The joint as it was read, with a calibration that is made current if that can be proved.

    before: the joint as it was last read. as_framed: gives its bones at the scale that their frames were set at.
    """
    if joint.calibration is None:
        return joint
    known, wanted = _Originals.current().known, joint.calibration.fingerprint
    for each in (before, joint):
        if each is not None and each.fingerprint == wanted:
            # A copy, without what engines have cached on it.
            known[wanted] = replace(each)
    if joint.max_raw is not None:
        return joint
    if wanted not in known and (original := original_of(record, joint, as_framed())):
        known[wanted] = original
    if wanted not in known:
        return joint
    return with_calibration_of(joint, replace(known[wanted], calibration=joint.calibration))


def original_of(record: CondyleJoint, joint: Joint, as_framed: Sequence[Bone]) -> Joint | None:
    """The joint that the record's calibration was found for, if the file alone still gives it."""
    prism, calibration = records.stored_prism(record) or joint.prism, records.calibration_of(record)
    original = replace(joint, proximal=as_framed[0], distal=as_framed[1], prism=prism, calibration=calibration)
    tissue = limits.as_set(record)
    original = replace(original, gap=tissue.gap, ligaments=tissue.ligaments)
    return None if original.max_raw is None else original


def store(record: CondyleJoint, joint: Joint, bones: Sequence[PlacedBone]) -> None:
    """Store the frames, the prism, the soft tissue and the calibration as they are now. No number changes."""
    limits.store(record, bones, limits.present(record, bones))
    for bone in bones:
        frames.store(record, bone, bone.framing.matrix, [_fit(each, bone.framing) for each in bone.framing.stored.fits])
    record.prism = records.encoded(joint.prism)
    records.set_calibration(record, joint.calibration)


def _fit(fit: dict[str, Any], framing: Framing) -> dict[str, Any]:
    """A fitted shape in the bone's present coordinates."""
    carry, scale = framing.carry, abs(framing.scale)
    moved: dict[str, Any] = {name: fit[name] * scale for name in ("radius", "height", "rms") if name in fit}
    moved["centre"] = carry[:3] @ np.r_[fit["centre"], 1]
    return fit | moved | ({"axis": carry[:3, :3] @ fit["axis"] / scale} if "axis" in fit else {})
