"""Growing, splitting and swapping patches. Faces are those of the mesh before modifiers; call outside Edit Mode."""

from contextlib import suppress

import numpy as np

from ..._arrays import Flags, Ints
from ..._errors import CondyleError, warn
from ..._geometry.mesh import Mesh
from ..._joints.joint import TWO_PATCHES
from ..._rigging.growing import Grower
from ..._rigging.sides import medial_first
from ..._rigging.splitting import split_patch
from ..host import meshes
from ..joint import frames, joints, patches, records
from ..joint.properties import CondyleJoint
from . import fitting

BOTH = "both"
KEPT = "check that yellow is medial, and swap if it is not"


def put(record: CondyleJoint, role: str, name: str, faces: Flags) -> None:
    """Make these faces the patch. They leave the bone's other patch, and take the place of a separate mesh."""
    names = records.patch_names(record)
    if name not in names:
        raise CondyleError(f"this joint has no {name!r} patch; it has {' and '.join(map(repr, names))}")
    for other in names:
        patches.write_faces(
            record, role, other, faces if other == name else patches.read_faces(record, role, other) & ~faces
        )
    if getattr(record.bone(role), name):
        setattr(record.bone(role), name, None)


def grow(record: CondyleJoint, role: str, name: str, face: int, tolerance: float) -> str | None:
    """Grow a patch from a face. With BOTH, the surface is split too, and the answer says how medial was told."""
    mesh, polygon = _surface(record, role)
    if not (polygon == face).any():
        raise CondyleError(f"the {role} bone has no face {face}")
    grown = _grower_of(record, role, mesh).grow(int(np.argmax(polygon == face)), tolerance)
    if name == BOTH and records.patch_names(record) == TWO_PATCHES:
        return _split(record, role, mesh, polygon, grown)
    put(record, role, records.patch_names(record)[0] if name == BOTH else name, _flags(polygon, grown))
    return None


def split(record: CondyleJoint, role: str, faces: Flags) -> str:
    """Part a surface at its groove or ridge into medial and lateral; says how medial was told."""
    _check_two(record)
    if not faces.any():
        raise CondyleError(f"there is nothing to split: grow or assign the whole {role} surface first")
    mesh, polygon = _surface(record, role)
    return _split(record, role, mesh, polygon, np.flatnonzero(faces[polygon]))


def swap(record: CondyleJoint, role: str) -> None:
    _check_two(record)
    slot, (medial, lateral) = record.bone(role), (patches.read_faces(record, role, name) for name in TWO_PATCHES)
    patches.write_faces(record, role, "medial", lateral)
    patches.write_faces(record, role, "lateral", medial)
    slot.medial, slot.lateral = slot.lateral, slot.medial


def _check_two(record: CondyleJoint) -> None:
    if records.patch_names(record) != TWO_PATCHES:
        raise CondyleError("this joint has one patch a bone, with no medial and lateral")


def _surface(record: CondyleJoint, role: str) -> tuple[Mesh, Ints]:
    """The bone's triangles in bone coordinates, and the face that each is part of."""
    reading = meshes.read_data(records.bone_object(record, role).data)
    return reading.transformed(frames.placed(record, role, meshes.current_depsgraph()).stretch), reading.polygon


def _split(record: CondyleJoint, role: str, mesh: Mesh, polygon: Ints, triangles: Ints) -> str:
    clues = {"far": fitting.far_patches(record, role), "mate": _mate(record, role)}
    halves = medial_first(mesh, *split_patch(mesh, triangles), record.side, **clues)  # type: ignore[arg-type]
    medial, lateral = _flags(polygon, halves.medial), _flags(polygon, halves.lateral)
    told = f"medial (yellow) is {'known ' * halves.certain}{halves.reason}"
    # Names that the surface has already are kept: a guess could change with the tolerance, or undo a swap.
    old = [patches.read_faces(record, role, name) for name in TWO_PATCHES]
    kept, swapped = (min((a & old[0]).sum(), (b & old[1]).sum()) for a, b in ((medial, lateral), (lateral, medial)))
    if swapped > kept:
        medial, lateral, told = lateral, medial, KEPT
    elif not halves.certain and not kept:
        warn(told)
    put(record, role, "lateral", lateral)
    put(record, role, "medial", medial)
    return told


def _mate(record: CondyleJoint, role: str) -> dict[str, Mesh]:
    """The other bone's patches in this one's coordinates, if it has them."""
    depsgraph = meshes.current_depsgraph()
    with suppress(CondyleError):
        own, other = (frames.placed(record, each, depsgraph) for each in (role, records.other_role(role)))
        across = np.linalg.inv(own.placement) @ other.placement
        return {name: patch.transformed(across) for name, patch in joints.patches_of(record, other, depsgraph).items()}
    return {}


def _flags(polygon: Ints, triangles: Ints) -> Flags:
    return np.bincount(polygon[triangles], minlength=polygon.max() + 1) > 0


def _grower_of(record: CondyleJoint, role: str, mesh: Mesh) -> Grower:
    """It is kept with the bone's reading, so that a change of tolerance is quick."""
    reading = meshes.read(records.bone_object(record, role), meshes.current_depsgraph())
    return reading.remembered("grower", hash((mesh.vertices.tobytes(), mesh.faces.tobytes())), lambda: Grower(mesh), 1)
