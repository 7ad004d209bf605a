"""What a result records of its rig, so that it can be aligned and described without the joint's files."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError
from .._geometry.mesh import Mesh
from .._joints.bone import check_frame
from .._joints.joint import Joint
from .._joints.rigging import KEYS, Rigging, patches_digest
from .result import Result

NOTE = "rig"
ROLES = ("proximal", "distal")


@dataclass(frozen=True)
class PatchRecord:
    """A patch as it was scored. `area` is in the joint's unit squared, and `rays` is 0 if it casts none."""

    digest: str
    triangles: int
    area: float
    rays: int


@dataclass(frozen=True, eq=False)
class BoneRecord:
    """A bone: the `digest` that names its mesh, and its 4×4 `frame` in that mesh's coordinates."""

    digest: str
    triangles: int
    frame: Floats
    patches: Mapping[str, PatchRecord]
    # How many other bones move with it.
    others: int = 0


@dataclass(frozen=True, eq=False)
class RigRecord:
    """The proximal and the distal bone of a result's joint, and how its rig was made.

    residuals: each fit's root mean square as a share of the joint's radius, measured on the patches that were scored.
    edited: whether the patches differ from those that `rigging` describes.
    """

    bones: tuple[BoneRecord, ...]
    residuals: Mapping[str, float]
    rigging: Rigging
    edited: bool

    def note(self) -> dict[str, Any]:
        """The record in JSON's types, as it is kept in a result's notes."""
        bones = {role: asdict(b) | {"frame": b.frame.tolist()} for role, b in zip(ROLES, self.bones, strict=True)}
        return bones | {"residuals": dict(self.residuals), "rigging": self.rigging.table(), "edited": self.edited}


def record_of(joint: Joint, residuals: Mapping[str, float]) -> RigRecord:
    bones = []
    for role, bone, framed in zip(ROLES, (joint.proximal, joint.distal), joint.in_frames, strict=True):
        patches = {}
        for name, patch in zip(joint.patch_names, framed.patches, strict=True):
            rays = (joint.rays or len(patch.vertices)) * (role == joint.rays_from)
            area = float(f"{patch.areas.sum():.6g}")
            patches[name] = PatchRecord(_digest(bone.patches[name]), len(patch.faces), area, rays)
        bones.append(BoneRecord(_digest(bone.mesh), len(bone.mesh.faces), bone.frame, patches, len(bone.others)))
    rigging = without_folders(joint.rigging or Rigging())
    edited = rigging.patches_digest not in ("", patches_digest(joint.proximal.patches, joint.distal.patches))
    return RigRecord(tuple(bones), {name: round(float(share), 4) for name, share in residuals.items()}, rigging, edited)


def without_folders(rigging: Rigging) -> Rigging:
    """The record with its scans named by their files alone, since results and archives leave the author's machine."""
    return replace(rigging, sources=tuple(PureWindowsPath(source).name for source in rigging.sources))


def recorded(result: Result) -> RigRecord | None:
    """The record that a result holds; None if it was written before results held one."""
    if NOTE not in result.notes:
        return None
    note = result.notes[NOTE]
    try:
        return RigRecord(
            tuple(_bone(note[role], role) for role in ROLES),
            {name: float(share) for name, share in note["residuals"].items()},
            Rigging(**{key: value for key, value in note["rigging"].items() if key in KEYS}),
            bool(note["edited"]),
        )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, CondyleError) as error:
        raise CondyleError(f"the result for {result.name} has a damaged record of its rig ({error})") from error


def _digest(mesh: Mesh) -> str:
    return mesh.digest.hex()[:32]


def _bone(note: Mapping[str, Any], role: str) -> BoneRecord:
    frame = np.array(note["frame"], dtype=float)
    check_frame(frame, role)
    patches = {
        name: PatchRecord(str(patch["digest"]), int(patch["triangles"]), float(patch["area"]), int(patch["rays"]))
        for name, patch in note["patches"].items()
    }
    return BoneRecord(str(note["digest"]), int(note["triangles"]), frame, patches, int(note.get("others", 0)))
