"""A joint's stored gap and ligaments, which stay with its bones when those are scaled or mirrored, as frames do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...._errors import CondyleError
from ...._joints.tissue import Gap, Ligament
from ...host import saving
from .. import frames, records
from ..frames import Framing, PlacedBone, StoredFrame
from ..properties import CondyleJoint


@dataclass(frozen=True)
class SoftTissue:
    """In bone coordinates. A gap of 0 is no limit. The two need not agree here, so that either can be typed first."""

    least: float = 0.0
    most: float = 0.0
    ligaments: tuple[Ligament, ...] = ()

    @property
    def gap(self) -> Gap:
        return Gap(self.least or None, self.most or None)


@dataclass(eq=False)
class _Stored:
    """The tissue as it was when it was set, and for each bone what shows how its coordinates have changed since."""

    tissue: SoftTissue
    bones: Sequence[StoredFrame]


def present(record: CondyleJoint, bones: Sequence[PlacedBone]) -> SoftTissue:
    """The tissue on the bones as they are now."""
    if not record.tissue:
        return SoftTissue()
    stored = _stored(record, bones)
    try:
        framings = tuple(replace(bone, stored=own).framing for bone, own in zip(bones, stored.bones, strict=True))
    except CondyleError as error:
        text = "a bone has changed shape since the soft tissue was set; keep or clear that under Soft Tissue"
        raise CondyleError(bones[0].deforms or bones[1].deforms or text) from error
    return bones[0].reading.remembered("carried tissue", framings, lambda: _carried(stored.tissue, *framings))


def as_set(record: CondyleJoint) -> SoftTissue:
    """The tissue in the coordinates that the bones had when it was set."""
    return _decoded(record.tissue).tissue if record.tissue else SoftTissue()


def store(record: CondyleJoint, bones: Sequence[PlacedBone], tissue: SoftTissue) -> None:
    """`tissue` is in the bones' present coordinates."""
    anchored = [StoredFrame(np.eye(4), b.stretch, len(b.mesh.vertices), frames.anchors_of(b.mesh)) for b in bones]
    saving.keep_changes(record.id_data)
    record.tissue = records.encoded(None if tissue == SoftTissue() else _Stored(tissue, anchored))


def _stored(record: CondyleJoint, bones: Sequence[PlacedBone]) -> _Stored:
    return bones[0].reading.remembered("tissue", text := record.tissue, lambda: _decoded(text))


def _decoded(text: str) -> _Stored:
    def read(tissue: dict, bones: list[dict]) -> _Stored:
        ligaments = tuple(Ligament(**each) for each in tissue.pop("ligaments", ()))
        return _Stored(SoftTissue(**tissue, ligaments=ligaments), [StoredFrame(**each) for each in bones])

    return records.decoded(text, read, "soft tissue")


def _carried(tissue: SoftTissue, proximal: Framing, distal: Framing) -> SoftTissue:
    """Lengths follow the proximal bone, as the prism does."""
    scale = abs(proximal.scale)
    ligaments = tuple(each.moved(proximal.carry, distal.carry, scale) for each in tissue.ligaments)
    return SoftTissue(scale * tissue.least, scale * tissue.most, ligaments)
