"""Mesh objects as Meshes, and back.

An object's world matrix is a rigid *placement* times a *stretch* (its scale, shear and mirror). *Bone coordinates*
are the evaluated mesh's own after the stretch: they measure as the world does, and posing never changes them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh, joined
from ..._geometry.topology import stitched
from . import file_state

# Single precision moves a stretch by less than this share as a chain of bones is posed, and by less than the second
# where Stretch To constraints work out each bone's length anew, as in Rigify.
_STRETCH_NOISE, _CONSTRAINT_NOISE = 2e-5, 2e-4
_PATCH_PREFIX = "condyle_"
# In place of a depsgraph, for getters and setters of properties, which Blender calls from any thread.
# With it nothing is evaluated and no cache is changed.
UNEVALUATED: Any = object()
_Value = TypeVar("_Value")


@dataclass(eq=False)
class Reading:
    """An object's triangles. For each, `polygon` is the face it came from, and `marks` its patch attributes.

    It also keeps what was worked out from them, which so lasts exactly as long as the mesh stays the same.
    """

    mesh: Mesh
    polygon: Ints
    marks: dict[str, Flags]
    stretch: "Stretch | None" = None
    derived: dict[str, dict[Any, Any]] = field(default_factory=dict)

    def remembered(self, kind: str, key: Any, make: Callable[[], _Value], most: int = 32) -> _Value:
        """The value of `make`, which is called once for each of the last `most` keys of one kind."""
        known = self.derived.setdefault(kind, {})
        if key not in known:
            if len(known) >= most:
                del known[next(iter(known))]
            known[key] = make()
        return known[key]

    def copy(self) -> "Reading":
        """One in which more may be remembered without changing this one."""
        return replace(self, derived={kind: dict(values) for kind, values in self.derived.items()})

    def subset(self, faces: Flags) -> "Reading":
        marks = {name: marked[faces] for name, marked in self.marks.items()}
        return Reading(self.mesh.subset(faces), self.polygon[faces], marks)

    @property
    def finite(self) -> bool:
        return self.remembered("finite", None, lambda: bool(np.isfinite(self.mesh.vertices).all()))

    def transformed(self, matrix: Floats) -> Mesh:
        """The same Mesh for the same matrix, because solids and digests are cached on it."""
        mesh, key = self.mesh, matrix.tobytes()
        return self.remembered(
            "mesh", key, lambda: mesh if (matrix == np.eye(4)).all() else mesh.transformed(matrix), 4
        )


@dataclass
class _Readings(file_state.Part):
    """Each object's reading, with the number of the change that it was read after."""

    known: file_state.ByObject[tuple[int, Reading]] = field(default_factory=file_state.ByObject)


def current_depsgraph() -> Any:
    return bpy.context.evaluated_depsgraph_get()


class Stretch:
    """A symmetric 4×4 `matrix`, with its first row negated if it mirrors."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.inverse = matrix, np.linalg.inv(matrix)
        self._metric = matrix[:3, :3].T @ matrix[:3, :3]
        self._slack, self._mirrored = _CONSTRAINT_NOISE * self._metric.max(), matrix[0, 0] < 0

    def fits(self, metric: Floats, *, mirrored: bool) -> bool:
        return bool(mirrored == self._mirrored and abs(self._metric - metric).max() <= self._slack)


def evaluated(obj: Any, depsgraph: Any) -> Any:
    """Blender neither moves nor modifies what is disabled, and would give out-of-date data without a word."""
    if not is_enabled(obj, depsgraph):
        raise CondyleError(
            f"{obj.name!r} is disabled in viewports, excluded or not in this scene; to hide it, use its eye icon"
        )
    return obj.evaluated_get(depsgraph)


def is_enabled(obj: Any, depsgraph: Any) -> bool:
    layer = depsgraph.view_layer
    return obj.visible_get(view_layer=layer) or (not obj.hide_viewport and _enabled(obj, layer.layer_collection))


def _enabled(obj: Any, branch: Any) -> bool:
    """Whether the object is in this layer collection, or one below it, that is switched on."""
    if branch.collection.hide_viewport:
        return False
    here = not branch.exclude and branch.collection.objects.get(obj.name) == obj
    return here or any(_enabled(obj, child) for child in branch.children)


def read(obj: Any, depsgraph: Any) -> Reading:
    """With modifiers applied and instances included. It is the same Reading for as long as nothing in it changes."""
    known, change = _Readings.current().known, file_state.changes().of_shape(obj)
    read_after, reading = known.get(obj.session_uid, (None, None))
    if depsgraph is UNEVALUATED:
        if reading is None or read_after != change:
            return read_data(obj.data if obj.type == "MESH" else None)
        return reading.copy()
    copy = evaluated(obj, depsgraph)
    # An instance may move without its owner's geometry changing.
    if obj.instance_type != "NONE":
        change = file_state.changes().count
    if reading is None or read_after != change:
        reading = reusing(reading, _read_evaluated(copy, depsgraph))
        known[obj.session_uid] = change, reading
    return reading


def has_surface(obj: Any) -> bool:
    """Whether the object may draw faces: its own, or those of its instances."""
    return obj.type in ("MESH", "SURFACE", "META", "CURVE", "FONT") or obj.instance_type != "NONE"


def _read_evaluated(copy: Any, depsgraph: Any) -> Reading:
    if not has_surface(copy):
        raise CondyleError(f"{copy.name!r} is not a mesh")
    try:
        # What any other type of object draws is among its instances.
        own = read_data(copy.to_mesh() if copy.type == "MESH" else None)
    finally:
        copy.to_mesh_clear()
    if copy.type == "MESH" and not (copy.is_instancer or copy.modifiers):
        return own
    inward = np.array(copy.matrix_world.inverted_safe(), dtype=float)
    instances = [
        stitched(read_data(each.object.data).mesh).transformed(inward @ np.array(each.matrix_world, dtype=float))
        for each in depsgraph.object_instances
        if each.is_instance and each.parent.original == copy.original and each.object.type == "MESH"
    ]
    added = (0, sum(len(each.faces) for each in instances))
    marks = {name: np.pad(marked, added) for name, marked in own.marks.items()}
    return Reading(joined(own.mesh, *instances), np.pad(own.polygon, added, constant_values=-1), marks)


def check_modifiers(obj: Any) -> None:
    """Before a result is made of a mesh: some modifiers, such as Decimate, do not run in Edit Mode."""
    for modifier in obj.modifiers if obj.type == "MESH" and obj.data.is_editmode else ():
        if modifier.show_viewport and not modifier.show_in_editmode:
            raise CondyleError(f"the modifier {modifier.name!r} of {obj.name!r} is off while editing; leave Edit Mode")


def read_data(data: Any) -> Reading:
    """A mesh datablock as it is, outside Edit Mode. None has no faces."""
    if data is None:
        return Reading(Mesh(np.empty((0, 3)), np.empty((0, 3), dtype=int)), np.empty(0, dtype=int), {})
    vertices = array_of(data.vertices, "co", np.float32, 3)
    faces = array_of(data.loop_triangles, "vertices", np.int32, 3)
    polygon = array_of(data.loop_triangle_polygons, "value", np.int32)
    marks = {
        each.name: array_of(each.data, "value", np.int32)[polygon] != 0
        for each in data.attributes
        if each.name.startswith(_PATCH_PREFIX) and each.domain == "FACE" and each.data_type == "INT"
    }
    return Reading(Mesh(vertices, faces), polygon, marks)


def array_of(items: Any, name: str, dtype: Any, width: int = 1) -> Any:
    values = np.empty(len(items) * width, dtype=dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def world_matrix(obj: Any, depsgraph: Any) -> Floats:
    return np.array(_composed(obj) if depsgraph is UNEVALUATED else evaluated(obj, depsgraph).matrix_world, dtype=float)


def is_constrained(obj: Any) -> bool:
    """Whether a constraint may move the object, so that only evaluation can tell where it is."""
    owners = [obj, *(obj.pose.bones if obj.pose else ())]
    active = any(each.enabled and each.influence for owner in owners for each in owner.constraints)
    return active or (obj.parent is not None and is_constrained(obj.parent))


def _composed(obj: Any) -> Matrix:
    """The world matrix from the channels of the object and its parents; else as Blender last evaluated it."""
    if obj.parent_type not in ("OBJECT", "BONE") or is_constrained(obj):
        return obj.matrix_world
    if obj.parent is None:
        return obj.matrix_basis
    local, pose = obj.matrix_parent_inverse @ obj.matrix_basis, obj.parent.pose
    if bone := obj.parent_type == "BONE" and pose and pose.bones.get(obj.parent_bone):
        local = _posed(bone) @ Matrix.Translation((0, bone.bone.length, 0)) @ local
    return _composed(obj.parent) @ local


def _posed(bone: Any) -> Matrix:
    above = bone.parent and {"parent_matrix": _posed(bone.parent), "parent_matrix_local": bone.parent.bone.matrix_local}
    return bone.bone.convert_local_to_pose(bone.matrix_basis, bone.bone.matrix_local, **above or {})


def relative_matrix(child: Any, obj: Any, depsgraph: Any) -> Floats:
    """From the child's coordinates to the object's, and the same in every pose if it is parented to it."""
    if child.parent == obj and child.parent_type == "OBJECT" and not child.constraints:
        return np.array(child.matrix_parent_inverse, dtype=float) @ np.array(child.matrix_basis, dtype=float)
    own, other = world_matrix(child, depsgraph), world_matrix(obj, depsgraph)
    return np.eye(4) if np.array_equal(own, other) else np.linalg.inv(other) @ own


def stretch_of(obj: Any, reading: Reading, world: Floats, known: Stretch | None = None) -> Stretch:
    """It is `known`, or the last one found, while that still fits: rounding must not change a fingerprint."""
    linear = world[:3, :3]
    (a, b, c), (d, e, f), (g, h, i) = linear.tolist()
    # By hand, as this runs for every bone at every update and LAPACK is slow to start.
    metric, determinant = linear.T @ linear, a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    if determinant == 0 or not math.isfinite(determinant + world.sum()):
        raise CondyleError(f"{obj.name!r} has a scale of zero, or a transform that is not a number")
    for stretch in (known, reading.stretch):
        if stretch is not None and stretch.fits(metric, mirrored=determinant < 0):
            return stretch
    _, scales, axes = np.linalg.svd(linear)
    part = axes.T @ np.diag(scales) @ axes
    tidy = part.round(3 - int(np.floor(np.log10(scales[0]))))
    matrix = np.eye(4)
    matrix[:3, :3] = tidy if np.abs(tidy - part).max() <= _STRETCH_NOISE / 4 * scales[0] else part
    matrix[0] *= np.sign(determinant)
    reading.stretch = Stretch(matrix + 0.0)
    return reading.stretch


def create_object(collection: Any, name: str, mesh: Mesh) -> Any:
    """Face i of the object is face i of the mesh."""
    mesh = _valid_for_blender(mesh)
    data: Any = bpy.data.meshes.new(name)
    data.vertices.add(len(mesh.vertices))
    data.vertices.foreach_set("co", mesh.vertices.astype(np.float32).ravel())
    data.loops.add(mesh.faces.size)
    data.loops.foreach_set("vertex_index", mesh.faces.flatten())
    data.polygons.add(len(mesh.faces))
    data.polygons.foreach_set("loop_start", np.arange(0, mesh.faces.size, 3, dtype=np.int32))
    data.update(calc_edges=True)
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    return obj


def _valid_for_blender(mesh: Mesh) -> Mesh:
    """Collapsed and doubled faces get vertices of their own: dropping them would change the mesh."""
    corners = np.sort(mesh.faces, axis=1)
    order = np.lexsort(corners.T)
    invalid = (corners[:, 0] == corners[:, 1]) | (corners[:, 1] == corners[:, 2])
    invalid[order[1:]] |= (corners[order[1:]] == corners[order[:-1]]).all(axis=1)
    if not invalid.any():
        return mesh
    faces = mesh.faces.copy()
    faces[invalid] = len(mesh.vertices) + np.arange(3 * invalid.sum()).reshape(-1, 3)
    return Mesh(np.r_[mesh.vertices, mesh.vertices[mesh.faces[invalid].ravel()]], faces)


def reusing(old: Reading | None, new: Reading) -> Reading:
    """The old reading with the new one's marks if their shapes are equal, and else the new one."""
    if old is None or not (
        np.array_equal(old.mesh.vertices, new.mesh.vertices) and np.array_equal(old.mesh.faces, new.mesh.faces)
    ):
        return new
    for name, mark in new.marks.items():
        if name in old.marks and np.array_equal(mark, old.marks[name]):
            new.marks[name] = old.marks[name]
    old.polygon, old.marks = new.polygon, new.marks
    return old
