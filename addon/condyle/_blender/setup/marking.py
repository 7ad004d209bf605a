"""Growing, painting, splitting and swapping patches. Faces are those before modifiers; call outside Edit Mode."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, warn
from ..._geometry.mesh import Mesh
from ..._joints.joint import TWO_PATCHES
from ..._joints.rigging import Rigging
from ..._rigging.brushing import Brush
from ..._rigging.growing import Grower
from ..._rigging.sides import Halves, medial_first
from ..._rigging.splitting import own_half, plane_between, split_at, split_patch
from ..host import meshes
from ..joint import frames, joints, patches, provenance, records
from ..joint.properties import CondyleJoint
from . import fitting

BOTH = "both"
_Tool = TypeVar("_Tool")


class Surface:
    """One bone of a joint, as triangles in bone coordinates, for marking its patches."""

    def __init__(self, record: CondyleJoint, role: str) -> None:
        self.record, self.role = record, role
        obj = records.bone_object(record, role)
        self.bone = frames.placed(record, role, meshes.current_depsgraph())
        reading = meshes.read_data(obj.data) if obj.modifiers and not record.bone(role).group else self.bone.reading
        self.mesh, self.polygon = reading.transformed(self.bone.stretch), reading.polygon
        self.face_count = len(obj.data.polygons)

    def tool(self, make: Callable[[Mesh], _Tool]) -> _Tool:
        """A Grower or a Brush. It is kept with the bone's reading, so that using it again is quick."""
        return self.bone.reading.remembered(make.__name__, self.mesh.digest, lambda: make(self.mesh), 1)

    def triangle(self, face: int) -> int:
        if not (self.polygon == face).any():
            raise CondyleError(f"the {self.role} bone has no face {face}")
        return int(np.argmax(self.polygon == face))

    def faces(self, triangles: Ints | Flags) -> Flags:
        return np.bincount(self.polygon[triangles], minlength=self.face_count) > 0

    def marked(self, *names: str) -> Flags:
        """The faces of these patches together."""
        return np.any([patches.read_faces(self.record, self.role, name) for name in names], axis=0)

    def free(self, name: str) -> Flags:
        """The faces that a patch may take: all but those of the bone's other patch."""
        others = [other for other in records.patch_names(self.record) if other != name]
        return ~self.marked(*others) if others else np.ones(self.face_count, dtype=bool)

    def from_mate(self) -> tuple[Mesh | None, dict[str, Mesh]]:
        """The joint's other bone, and its patches if it has them all, in this one's coordinates."""
        depsgraph, mate, found = meshes.current_depsgraph(), None, {}
        with suppress(CondyleError):
            other = frames.placed(self.record, records.other_role(self.role), depsgraph)
            across = np.linalg.inv(self.bone.placement) @ other.placement
            mate = other.reading.remembered(
                "mate", (other.mesh, across.tobytes()), lambda: other.mesh.transformed(across), 1
            )
            found = {
                name: each.transformed(across)
                for name, each in joints.patches_of(self.record, other, depsgraph).items()
            }
        return mate, found

    def named(self, first: Ints, second: Ints, dorsal: Floats | None = None) -> Halves:
        """Two sets of triangles as medial and lateral. Only patches whose own names are sure can tell."""
        sure = not self.record.bone(records.other_role(self.role)).unoriented
        far, mate = fitting.far_patches(self.record, self.role, sure=True), self.from_mate()[1] if sure else None
        return medial_first(self.mesh, first, second, self.record.side, dorsal=dorsal, far=far, mate=mate)


def put(record: CondyleJoint, role: str, name: str, faces: Flags) -> None:
    """Make these faces the patch, in place of any separate mesh. They leave the bone's other patch, with a warning."""
    names = records.patch_names(record)
    if name not in names:
        raise CondyleError(f"this joint has no {name!r} patch; it has {' and '.join(map(repr, names))}")
    marks = {other: patches.read_faces(record, role, other) for other in names if other != name}
    for other, old in marks.items():
        if taken := int((old & faces).sum()):
            warn(f"{taken:,} of the {other} patch's {old.sum():,} faces went to the {name} patch")
    _write(record, role, {other: old & ~faces for other, old in marks.items()} | {name: faces}, [name])


def grow(record: CondyleJoint, role: str, name: str, face: int, tolerance: float) -> str | None:
    """Grow a patch from a face, up to the other patch. With BOTH, the surface is split too. Gives a note, if any."""
    surface, names = Surface(record, role), records.patch_names(record)
    grown = surface.tool(Grower).grow(surface.triangle(face), tolerance, surface.from_mate()[0])
    if name == BOTH and names == TWO_PATCHES:
        return _split(surface, grown)
    name = names[0] if name == BOTH else name
    if names == TWO_PATCHES:
        grown = own_half(surface.mesh, grown, surface.triangle(face))
    faces, free = surface.faces(grown), surface.free(name)
    if name in names and not free[face]:
        raise CondyleError("that face is in the other patch; shrink that first, or grow both and drag the split")
    put(record, role, name, faces & free)
    return None if free[faces].all() else "it stops at the other patch"


def paint(surface: Surface, name: str, face: int, point: Floats, radius: float, *, remove: bool = False) -> None:
    """One dab of the brush, at a point in the object's own coordinates."""
    centre = surface.bone.stretch[:3, :3] @ point
    under, old = (
        surface.faces(surface.tool(Brush).brushed(surface.triangle(face), centre, radius)),
        surface.marked(name),
    )
    if ((new := old & ~under if remove else old | (under & surface.free(name))) != old).any():
        put(surface.record, surface.role, name, new)


def resize(record: CondyleJoint, role: str, name: str, distance: float) -> None:
    """Move a patch's rim out along the surface, or in by a negative distance. With BOTH, the outer rim of the two."""
    surface, names = Surface(record, role), records.patch_names(record) if name == BOTH else (name,)
    old, brush = surface.marked(*names), surface.tool(Brush)
    if not old.any():
        raise CondyleError("there is nothing to resize: mark the patch first")
    new = surface.faces(brush.resized(old[surface.polygon], distance))
    if not new.any() or (new == old).all():
        fault = "would leave nothing of the patch" if not new.any() else "is too short to reach another face"
        raise CondyleError(f"{abs(distance):.3g} {record.unit} {fault}")
    if len(names) == 1:
        put(record, role, names[0], new & surface.free(names[0]))
        return
    point, normal = split_line(surface)
    nearer_medial = surface.faces((surface.mesh.triangles.mean(axis=1) - point) @ normal > 0)
    medial = new & np.where(old, surface.marked("medial"), nearer_medial)
    _write(record, role, {"medial": medial, "lateral": new & ~medial})


def split(record: CondyleJoint, role: str, faces: Flags) -> str:
    """Part a surface at its groove or ridge into medial and lateral; says how medial was told."""
    _check_two(record)
    if not faces.any():
        raise CondyleError(f"there is nothing to split: grow or assign the whole {role} surface first")
    surface = Surface(record, role)
    return _split(surface, np.flatnonzero(faces[surface.polygon]))


def halves_of(surface: Surface) -> tuple[Ints, Ints]:
    """The triangles of the medial and of the lateral patch."""
    _check_two(surface.record)
    medial, lateral = (np.flatnonzero(surface.marked(name)[surface.polygon]) for name in TWO_PATCHES)
    if not (len(medial) and len(lateral)):
        raise CondyleError(f"mark both patches of the {surface.role} bone first")
    return medial, lateral


def split_line(surface: Surface) -> tuple[Floats, Floats]:
    """A point of the plane between the two patches, and its normal, which points medially."""
    return plane_between(*map(surface.mesh.subset, halves_of(surface)))


def move_split(surface: Surface, point: Floats, normal: Floats) -> None:
    """Part the two patches anew at a plane in bone coordinates. Each keeps its name."""
    old = halves_of(surface)
    halves = sorted(split_at(surface.mesh, np.r_[old], point, normal), key=lambda half: -np.isin(half, old[0]).mean())
    _write_halves(surface, *halves)


def swap(record: CondyleJoint, role: str) -> None:
    _check_two(record)
    slot, (medial, lateral) = record.bone(role), (patches.read_faces(record, role, name) for name in TWO_PATCHES)
    _write(record, role, {"medial": lateral, "lateral": medial}, [])
    slot.medial, slot.lateral = slot.lateral, slot.medial


def _check_two(record: CondyleJoint) -> None:
    if records.patch_names(record) != TWO_PATCHES:
        raise CondyleError("this joint has one patch a bone, with no medial and lateral")


def _split(surface: Surface, triangles: Ints) -> str:
    slot = surface.record.bone(surface.role)
    halves = surface.named(*split_patch(surface.mesh, triangles, mate=surface.from_mate()[1] or None))
    named = [halves.medial, halves.lateral]
    # Names that the surface has already are kept, or growing it again would undo the user's choice.
    old = [surface.marked(name)[surface.polygon] for name in TWO_PATCHES]
    kept, swapped = (min(old[0][a].sum(), old[1][b].sum()) for a, b in (named, named[::-1]))
    if (kept or swapped) and not (slot.unoriented and halves.certain):
        _write_halves(surface, *(named if kept > swapped else named[::-1]))
        return "medial (yellow) is on the same side as before"
    _write_halves(surface, *named)
    slot.unoriented = not halves.certain
    told = f"medial (yellow) is {'known ' * halves.certain}{halves.reason}"
    if slot.unoriented:
        warn(told)
    return told


def _write_halves(surface: Surface, medial: Ints, lateral: Ints) -> None:
    faces = surface.faces(medial)
    _write(surface.record, surface.role, {"medial": faces, "lateral": surface.faces(lateral) & ~faces})


def _write(record: CondyleJoint, role: str, marks: dict[str, Flags], replacing: Sequence[str] = TWO_PATCHES) -> None:
    """The marks take the place of the separate meshes of the patches named in `replacing`."""
    if frames.has_frames(record) and not ((rigging := provenance.stored(record)) and rigging.patches_digest):
        # Frames of unknown making are taken to belong to the patches as they were until now.
        with suppress(CondyleError):
            provenance.store(record, rigging or Rigging(), joints.both_patches(record))
    for name, faces in marks.items():
        patches.write_faces(record, role, name, faces)
    for name in replacing:
        if getattr(record.bone(role), name):
            setattr(record.bone(role), name, None)
