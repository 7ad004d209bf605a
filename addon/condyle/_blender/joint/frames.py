"""A bone's stored frame, which stays with the bone when its transform is applied, scaled or mirrored."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..._arrays import Floats, Ints, frozen
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from ..._geometry.proximity import nearest
from ..._joints.pose import nearest_rigid
from ..._joints.prism import Prism
from ..host import meshes, saving, skins
from . import records
from .properties import ROLES, CondyleJoint

_ANCHORS = 24
# As shares of the bone's size: how well anchors must fit a similarity, or else how near its surface they must lie.
_SIMILAR, _NEAR = 1e-4, 0.01


@dataclass(frozen=True, eq=False)
class StoredFrame:
    """In bone coordinates as they were when it was set.

    `anchors` are some vertices, evenly spaced among the `vertex_count`; they show how the coordinates have changed
    since. `fits` are the shapes that the frame was made from, for display.
    """

    matrix: Floats
    stretch: Floats
    vertex_count: int
    anchors: Floats
    fits: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, shape in (("matrix", (4, 4)), ("stretch", (4, 4)), ("anchors", (_ANCHORS, 3))):
            object.__setattr__(self, name, frozen(getattr(self, name)).reshape(shape))

    @cached_property
    def known_stretch(self) -> meshes.Stretch:
        return meshes.Stretch(self.stretch)


@dataclass(frozen=True, eq=False)
class Framing:
    """A stored frame today. `carry` is the similarity from its coordinates to the present ones."""

    stored: StoredFrame
    carry: Floats

    @cached_property
    def scale(self) -> float:
        """Negative for a mirror, which reverses all three axes and all three translations."""
        scale = float(np.cbrt(np.linalg.det(self.carry)))
        return float(np.sign(scale)) if abs(abs(scale) - 1) < _SIMILAR else scale

    @cached_property
    def matrix(self) -> Floats:
        if (self.carry == np.eye(4)).all():
            return self.stored.matrix
        moved = self.carry @ self.stored.matrix
        moved[:3, :3] /= self.scale
        return frozen(nearest_rigid(moved))

    @cached_property
    def rigid(self) -> Floats:
        """A file's frame may be a little off orthonormal; engines use the nearest that is not."""
        return frozen(nearest_rigid(self.matrix))

    @cached_property
    def inverse(self) -> Floats:
        return frozen(np.linalg.inv(self.rigid))


@dataclass(frozen=True, eq=False)
class PlacedBone:
    """A bone as it is in the scene now. `mesh` is in bone coordinates, and `placement` takes those to the world.

    `deforms` says why a skinned bone is not rigid, if it is not. Its mesh is then as it is posed.
    """

    reading: meshes.Reading
    mesh: Mesh
    world: Floats
    stretch: Floats
    placement: Floats
    stored: StoredFrame | None
    role: str
    deforms: str = ""

    @cached_property
    def framing(self) -> Framing:
        if (stored := self.stored) is None:
            raise CondyleError("press Fit Frames")

        def find() -> Framing | None:
            carry = _carry(stored, self.mesh, self.stretch)
            return None if carry is None else Framing(stored, carry)

        framing = self.reading.remembered("framing", (stored, self.stretch.tobytes()), find)
        if framing is None and self.deforms:
            raise CondyleError(self.deforms)
        if framing is None:
            raise CondyleError(f"the {self.role} bone has changed shape since its frame was set; press Fit Frames")
        return framing

    @cached_property
    def world_frame(self) -> Floats:
        return self.placement @ self.framing.rigid


def placed(record: CondyleJoint, role: str, depsgraph: Any) -> PlacedBone:
    """One bone as it is now. Here and below, `depsgraph` may be `meshes.UNEVALUATED`."""
    obj, slot = records.bone_object(records.checked(record), role), record.bone(role)
    return placed_from(record, role, *shape_of(obj, slot.group, depsgraph))


def shape_of(obj: Any, group: str, depsgraph: Any) -> tuple[meshes.Reading, Floats, str]:
    """A mesh or its vertex group, the 4×4 that takes it to the world, and why it deforms if it is skinned and does."""
    deforms = ""
    if group or skins.armatures_of(obj):
        try:
            return *skins.read(obj, group, depsgraph), ""
        except skins.DeformsError as error:
            if group:
                raise
            deforms = str(error)
    return meshes.read(obj, depsgraph), meshes.world_matrix(obj, depsgraph), deforms


def placed_from(
    record: CondyleJoint, role: str, reading: meshes.Reading, world: Floats, deforms: str = ""
) -> PlacedBone:
    """A bone with this shape and this world matrix."""
    obj, text = (slot := record.bone(role)).object, slot.frame
    stored = reading.remembered("frame", text, lambda: records.decoded(text, StoredFrame, "frame"))
    if not len(reading.mesh.faces):
        raise CondyleError(f"the {role} bone {slot.group or obj.name!r} is empty: it has no faces")
    if not reading.finite:
        raise CondyleError(f"the {role} bone {obj.name!r} has non-finite coordinates (NaN or infinity)")
    stretch = meshes.stretch_of(obj, reading, world, stored.known_stretch if stored else None)
    mesh = reading.transformed(stretch.matrix)
    return PlacedBone(reading, mesh, world, stretch.matrix, world @ stretch.inverse, stored, role, deforms)


def both(record: CondyleJoint, depsgraph: Any) -> tuple[PlacedBone, PlacedBone]:
    proximal, distal = (placed(record, role, depsgraph) for role in ROLES)
    (obj, group), (other, other_group) = record.proximal.identity, record.distal.identity
    if obj == other and (group == other_group or not (group and other_group)):
        raise CondyleError(
            "the proximal and the distal bone are the same object; choose two under Bones, or a vertex group for each"
        )
    return proximal, distal


def has_frames(record: CondyleJoint) -> bool:
    return bool(record.proximal.frame and record.distal.frame and record.prism)


def store(record: CondyleJoint, bone: PlacedBone, matrix: Floats, fits: list[dict[str, Any]] | None = None) -> None:
    """`matrix` and `fits` are in the bone's present coordinates. Store the prism too: it follows the proximal one."""
    stored = StoredFrame(matrix, bone.stretch, len(bone.mesh.vertices), anchors_of(bone.mesh), fits or [])
    record.bone(bone.role).frame = records.encoded(stored)


def prism_of(record: CondyleJoint, proximal: PlacedBone) -> Prism:
    prism, scale = records.stored_prism(record), proximal.framing.scale
    if prism is None:
        raise CondyleError("press Fit Frames")
    return _scaled(prism, scale)


def set_prism(record: CondyleJoint, prism: Prism, depsgraph: Any) -> None:
    saving.keep_changes(record.id_data)
    record.prism = records.encoded(_scaled(prism, 1 / placed(record, "proximal", depsgraph).framing.scale))


def _scaled(prism: Prism, scale: float) -> Prism:
    if scale == 1:
        return prism
    x, y, z = ((low * scale, high * scale) for low, high in (prism.x, prism.y, prism.z))
    return Prism(x, y, z, prism.steps)


def anchor_rows(vertex_count: int) -> Ints:
    return np.arange(_ANCHORS) * vertex_count // _ANCHORS


def anchors_of(mesh: Mesh) -> Floats:
    return mesh.vertices[anchor_rows(len(mesh.vertices))]


def _carry(stored: StoredFrame, mesh: Mesh, stretch: Floats) -> Floats | None:
    """None if the bone is no longer where, or what, the frame was set on."""
    if len(mesh.vertices) == stored.vertex_count:
        now = anchors_of(mesh)
        if np.array_equal(now, stored.anchors):
            return np.eye(4)
        if (carry := similarity(stored.anchors, now, mesh.size)) is not None:
            return carry
    # Sculpted, smoothed or remeshed: the frame holds if the surface is still about where it was.
    carries, change = [np.eye(4)], stretch @ stored.known_stretch.inverse
    metric = change[:3, :3].T @ change[:3, :3]
    # The object may have been scaled or mirrored too. Only the anchors tell that from a scale that was applied.
    if not np.array_equal(stretch, stored.stretch) and np.abs(metric / metric[0, 0] - np.eye(3)).max() <= _SIMILAR:
        carries.append(change)
    gaps = [_gap(stored.anchors @ carry[:3, :3].T, mesh) for carry in carries]
    return carries[int(np.argmin(gaps))] if np.isfinite(gaps).any() else None


def _gap(points: Floats, mesh: Mesh) -> float:
    """The mean distance of (n, 3) points from the surface; infinite unless three in four are near it."""
    reach = _NEAR * mesh.size
    found, faces = nearest(mesh, points, reach)
    distances = np.where(faces >= 0, np.linalg.norm(found - points, axis=1), reach)
    return float(distances.mean()) if (faces >= 0).mean() >= 0.75 else np.inf


def similarity(before: Floats, after: Floats, size: float) -> Floats | None:
    """The least-squares rotation or reflection, uniform scale and shift between two sets of (n, 3) points.

    None if it misses by more than rounding would, on a bone that is `size` long after it.
    """
    a, b = before - before.mean(axis=0), after - after.mean(axis=0)
    u, spread, vt = np.linalg.svd(b.T @ a)
    # Points in one plane cannot show a reflection.
    if spread[2] <= _SIMILAR**2 * spread[0] and np.linalg.det(u @ vt) < 0:
        u[:, 2] *= -1
    matrix = np.eye(4)
    matrix[:3, :3] = u @ vt * spread.sum() / ((a**2).sum() or 1)
    matrix[:3, 3] = after.mean(axis=0) - matrix[:3, :3] @ before.mean(axis=0)
    return matrix if np.abs(before @ matrix[:3, :3].T + matrix[:3, 3] - after).max() <= _SIMILAR * size else None
