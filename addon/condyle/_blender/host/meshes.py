"""Mesh objects as Meshes, and back.

An object's world matrix is a rigid *placement* times a *stretch* (its scale, shear and mirror). *Bone coordinates*
are the evaluated mesh's own after the stretch: they measure as the world does, and posing never changes them.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh

# Single precision moves a stretch by less than this share as a chain of bones is posed.
_STRETCH_NOISE = 2e-5
_STRETCHES_KEPT = 4
_PATCH_PREFIX = "condyle_"


@dataclass(eq=False)
class Reading:
    """An object's triangles. For each, `polygon` is the face it came from, and `marks` its patch attributes."""

    mesh: Mesh
    polygon: Ints
    marks: dict[str, Flags]
    _stretched: dict[bytes, Mesh] = field(default_factory=dict)

    @cached_property
    def finite(self) -> bool:
        return bool(np.isfinite(self.mesh.vertices).all())

    def transformed(self, matrix: Floats) -> Mesh:
        """The same Mesh for the same matrix, because solids and digests are cached on it."""
        key = matrix.tobytes()
        if key not in self._stretched:
            if len(self._stretched) >= _STRETCHES_KEPT:
                del self._stretched[next(iter(self._stretched))]
            self._stretched[key] = self.mesh if (matrix == np.eye(4)).all() else self.mesh.transformed(matrix)
        return self._stretched[key]


class Stretch:
    """A symmetric 4×4 `matrix`, with its first row negated if it mirrors."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.inverse = matrix, np.linalg.inv(matrix)
        self._metric = matrix[:3, :3].T @ matrix[:3, :3]
        self._slack, self._mirrored = _STRETCH_NOISE * self._metric.max(), matrix[0, 0] < 0

    def fits(self, metric: Floats, *, mirrored: bool) -> bool:
        return bool(mirrored == self._mirrored and abs(self._metric - metric).max() <= self._slack)


# By session_uid, which outlives undo and renaming.
_readings: dict[int, Reading] = {}
_current: set[int] = set()
_stretches: dict[int, Stretch] = {}
_epoch = 0


def epoch() -> int:
    """Rises whenever anything in the scene may have changed."""
    return _epoch


def evaluated(obj: Any, depsgraph: Any) -> Any:
    """Blender neither moves nor modifies what is disabled, and would give out-of-date data without a word."""
    layer = depsgraph.view_layer
    if not obj.visible_get(view_layer=layer) and (obj.hide_viewport or not _enabled(obj, layer.layer_collection)):
        raise CondyleError(
            f"{obj.name!r} is disabled in viewports, excluded or not in this scene; to hide it, use its eye icon"
        )
    return obj.evaluated_get(depsgraph)


def _enabled(obj: Any, branch: Any) -> bool:
    """Whether the object is in this layer collection, or one below it, that is switched on."""
    if branch.collection.hide_viewport:
        return False
    here = not branch.exclude and branch.collection.objects.get(obj.name) == obj
    return here or any(_enabled(obj, child) for child in branch.children)


def read(obj: Any, depsgraph: Any) -> Reading:
    """With modifiers applied. It is the same Reading for as long as nothing in it changes."""
    uid, copy = obj.session_uid, evaluated(obj, depsgraph)
    if uid not in _current:
        if obj.type != "MESH":
            raise CondyleError(f"{obj.name!r} is not a mesh")
        try:
            _readings[uid] = _reusing(_readings.get(uid), read_data(copy.to_mesh()))
        finally:
            copy.to_mesh_clear()
        _current.add(uid)
    return _readings[uid]


def check_modifiers(obj: Any) -> None:
    """Before a result is made of a mesh: some modifiers, such as Decimate, do not run in Edit Mode."""
    for modifier in obj.modifiers if obj.type == "MESH" and obj.data.is_editmode else ():
        if modifier.show_viewport and not modifier.show_in_editmode:
            raise CondyleError(f"the modifier {modifier.name!r} of {obj.name!r} is off while editing; leave Edit Mode")


def read_data(data: Any) -> Reading:
    """A mesh datablock as it is, outside Edit Mode."""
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
    return np.array(evaluated(obj, depsgraph).matrix_world, dtype=float)


def stretch_of(obj: Any, world: Floats, known: Stretch | None = None) -> Stretch:
    """It is `known`, or the last one found, while that still fits: rounding must not change a fingerprint."""
    linear = world[:3, :3]
    (a, b, c), (d, e, f), (g, h, i) = linear.tolist()
    # By hand, as this runs for every bone at every update and LAPACK is slow to start.
    metric, determinant = linear.T @ linear, a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    if determinant == 0 or not math.isfinite(determinant + world.sum()):
        raise CondyleError(f"{obj.name!r} has a scale of zero, or a transform that is not a number")
    for stretch in (known, _stretches.get(obj.session_uid)):
        if stretch is not None and stretch.fits(metric, mirrored=determinant < 0):
            return stretch
    _, scales, axes = np.linalg.svd(linear)
    part = axes.T @ np.diag(scales) @ axes
    tidy = part.round(3 - int(np.floor(np.log10(scales[0]))))
    matrix = np.eye(4)
    matrix[:3, :3] = tidy if np.abs(tidy - part).max() <= _STRETCH_NOISE / 4 * scales[0] else part
    matrix[0] *= np.sign(determinant)
    _stretches[obj.session_uid] = Stretch(matrix + 0.0)
    return _stretches[obj.session_uid]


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


def doubt(obj: Any = None) -> None:
    """Have an object, or every one, read again when it is next needed."""
    global _epoch
    _epoch += 1
    if obj is None:
        _current.clear()
    else:
        _current.discard(obj.session_uid)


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


def _reusing(old: Reading | None, new: Reading) -> Reading:
    if old is None or not (
        np.array_equal(old.mesh.vertices, new.mesh.vertices) and np.array_equal(old.mesh.faces, new.mesh.faces)
    ):
        return new
    for name, mark in new.marks.items():
        if name in old.marks and np.array_equal(mark, old.marks[name]):
            new.marks[name] = old.marks[name]
    old.polygon, old.marks = new.polygon, new.marks
    return old


def _note_changes(_: Any, depsgraph: Any = None) -> None:
    """Also called from the render thread, so it only takes notes."""
    global _epoch
    if depsgraph is not None and depsgraph.mode == "VIEWPORT":
        _epoch += 1
        for update in depsgraph.updates:
            if update.is_updated_geometry:
                _current.discard(update.id.original.session_uid)


def _doubt_all(*_: Any) -> None:
    doubt()


def _forget(*_: Any) -> None:
    doubt()
    _readings.clear()
    _stretches.clear()


HANDLERS = {
    "depsgraph_update_post": _note_changes,
    "frame_change_post": _note_changes,
    "undo_post": _doubt_all,
    "redo_post": _doubt_all,
    "load_pre": _forget,
}


unregister = _forget
