"""Meshes that an Armature modifier moves, and the vertex groups of any mesh, as rigid bodies.

Blender gives a skinned mesh only as it is posed, with new rounding on every frame. So its shape is read from its own
data, and its motion from the pose bone that carries it. Each pose is then compared with what Blender drew.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from . import file_state, meshes
from .meshes import UNEVALUATED, Reading

# A smaller weight is a stray one, and does not put a vertex in a group.
_STRAY = 1e-4
# How far a rigid body's vertices may be from their places: as a share of its size, and of their coordinates.
_BENT, _ROUNDING = 2e-4, 4e-6


class DeformsError(CondyleError):
    """The mesh does not move as one rigid body."""


@dataclass(eq=False)
class _Body:
    """A mesh or a group of it. `vertices` are numbers in the whole mesh, and `weights` their sum in each group."""

    reading: Reading
    vertices: Ints
    weights: dict[str, float]
    # The change after which it was last found to be rigid.
    compared: int = -1


@dataclass(eq=False)
class Skin:
    """A mesh object's own data, before any modifier. `weights` is (vertices, groups)."""

    key: tuple[Any, ...]
    whole: Reading
    groups: list[str]
    weights: sparse.csc_matrix
    bodies: dict[str, _Body] = field(default_factory=dict)
    drawn: tuple[int, Any] = (-1, None)

    @cached_property
    def pieces(self) -> Ints:
        """For each vertex, the number of the connected piece that it is in."""
        faces, count = self.whole.mesh.faces, len(self.whole.mesh.vertices)
        edges = sparse.coo_matrix((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())), (count, count))
        return connected_components(edges, directed=False)[1]

    def members(self, groups: Collection[str]) -> Flags:
        """For each vertex, whether it is in any of these groups."""
        return self.weights @ np.isin(self.groups, list(groups)).astype(float) > _STRAY


@dataclass
class _Skins(file_state.Part):
    known: file_state.ByObject[Skin] = field(default_factory=file_state.ByObject)


def armatures_of(obj: Any) -> list[Any]:
    """The armatures that deform an object, in the order in which they do."""
    found = [obj.parent] if obj.parent_type == "ARMATURE" else []
    found += [each.object for each in obj.modifiers if each.type == "ARMATURE" and each.show_viewport]
    return [each for each in found if each is not None and each.pose]


def read(obj: Any, group: str, depsgraph: Any) -> tuple[Reading, Floats]:
    """The mesh, or its vertex group if one is named, and the 4×4 that takes it to the world.

    It is the same Reading in every pose. Raises DeformsError, with the cause, if no one matrix gives what Blender drew.
    """
    world, skin = meshes.world_matrix(obj, depsgraph), skin_of(obj, depsgraph)
    body, posed = _body(obj, skin, group, keep=depsgraph is not UNEVALUATED), world
    for armature in () if _shows_rest(obj) else armatures_of(obj):
        if name := _heaviest(body, armature):
            posed = _deformation(armature, name, depsgraph) @ posed
    if depsgraph is UNEVALUATED:
        return body.reading.copy(), posed
    change = file_state.changes().of_shape(obj)
    if body.compared != change and len(body.vertices):
        if skin.drawn[0] != change:
            skin.drawn = change, _drawn(obj, depsgraph)
        if not _is_rigid(body, skin, world, posed):
            raise DeformsError(f"{label(obj, group)} deforms: {_cause(obj, skin, body)}")
        body.compared = change
    return body.reading, posed


def label(obj: Any, group: str) -> str:
    return f"the group {group!r} of {obj.name!r}" if group else repr(obj.name)


def carrier_of(obj: Any, group: str = "") -> Any:
    """The pose bone with the most weight in a skinned mesh or its group; or None."""
    for armature in armatures_of(obj)[:1] if obj.type == "MESH" else ():
        body = _body(obj, skin_of(obj, meshes.current_depsgraph()), group)
        return armature.pose.bones.get(_heaviest(body, armature))
    return None


def carried_by(obj: Any, bone: Any, without: Collection[str], depsgraph: Any) -> Mesh:
    """The pieces of a skinned mesh that one pose bone alone moves, less those in the groups `without`."""
    skin = skin_of(obj, depsgraph)
    others = tuple(name for name in _deforming(skin.groups, bone.id_data) if name != bone.name)

    def find() -> Mesh:
        alone = skin.members([bone.name]) & ~skin.members([*others, *without])
        whole = ~np.isin(skin.pieces, skin.pieces[~alone])
        return skin.whole.mesh.subset(whole[skin.whole.mesh.faces[:, 0]])

    return skin.whole.remembered("carried", (skin.key, bone.name, others, frozenset(without)), find)


def bone_world(obj: Any, name: str, depsgraph: Any) -> Floats:
    """The 4×4 that takes to the world those vertices of a skinned mesh that the pose bone `name` alone moves."""
    world = meshes.world_matrix(obj, depsgraph)
    for armature in armatures_of(obj):
        if _deforming([name], armature):
            world = _deformation(armature, name, depsgraph) @ world
    return world


def skin_of(obj: Any, depsgraph: Any) -> Skin:
    """It is read again when the mesh or its weights are edited, but not when it is posed."""
    if obj.type != "MESH":
        raise DeformsError(f"{obj.name!r} is not a mesh")
    known, changes, groups = _Skins.current().known, file_state.changes(), obj.vertex_groups.keys()
    editing, old = obj.data.is_editmode, known.get(obj.session_uid)
    key = obj.data.session_uid, changes.of_shape(obj.data), editing and changes.of_shape(obj), *groups
    if old is not None and (old.key == key or (editing and depsgraph is UNEVALUATED)):
        return old
    if not editing:
        skin = _read_skin(key, obj.data, groups)
    elif depsgraph is UNEVALUATED or not _shows_rest(obj):
        raise DeformsError(f"{obj.name!r} is posed while it is edited; leave Edit Mode")
    else:
        # Edit Mode keeps its data apart, and gives it only as it is drawn.
        copy = meshes.evaluated(obj, depsgraph)
        try:
            skin = _read_skin(key, copy.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph), groups)
        finally:
            copy.to_mesh_clear()
    if depsgraph is not UNEVALUATED:
        skin.whole = meshes.reusing(old.whole if old else None, skin.whole)
        known[obj.session_uid] = skin
    return skin


def _read_skin(key: tuple[Any, ...], data: Any, groups: list[str]) -> Skin:
    # Blender has no way to read all the weights at once.
    listed = [(at, each.group, each.weight) for at, vertex in enumerate(data.vertices) for each in vertex.groups]
    rows, columns, weights = np.array([each for each in listed if each[1] < len(groups)]).reshape(-1, 3).T
    matrix = sparse.csc_matrix((weights, (rows.astype(int), columns.astype(int))), (len(data.vertices), len(groups)))
    return Skin(key, meshes.read_data(data), groups, matrix)


def _body(obj: Any, skin: Skin, group: str, *, keep: bool = True) -> _Body:
    if group in skin.bodies:
        return skin.bodies[group]
    reading, vertices = skin.whole, np.arange(len(skin.whole.mesh.vertices))
    if group:
        if group not in skin.groups:
            raise CondyleError(f"{obj.name!r} has no vertex group {group!r}; choose another under Bones")
        corners = skin.members([group])[reading.mesh.faces]
        faces = corners.all(axis=1)
        if (corners.any(axis=1) != faces).any():
            raise CondyleError(
                f"{label(obj, group)} is joined to faces outside it, so it is no bone of its own; "
                "give each bone's vertices a weight of 1 in one group, and none in the others"
            )
        part = reading.subset(np.asarray(faces))
        vertices = np.unique(reading.mesh.faces[faces])
        # An edit of weights or marks leaves the shape, and all that was worked out from it.
        reading = meshes.reusing(reading.remembered("group", group, lambda: part, 4096), part) if keep else part
    sums = skin.weights.T @ np.bincount(vertices, minlength=skin.weights.shape[0])
    body = _Body(reading, vertices, {name: total for name, total in zip(skin.groups, sums, strict=True) if total})
    if keep:
        skin.bodies[group] = body
    return body


def _deforming(groups: Collection[str], armature: Any) -> list[str]:
    bones = armature.data.bones
    return [name for name in groups if (bone := bones.get(name)) and bone.use_deform]


def _heaviest(body: _Body, armature: Any) -> str:
    return max(_deforming(body.weights, armature), key=body.weights.__getitem__, default="")


def _deformation(armature: Any, name: str, depsgraph: Any) -> Floats:
    """What a pose bone does to its vertices, as a 4×4 in the world."""
    copy = armature if depsgraph is UNEVALUATED else armature.evaluated_get(depsgraph)
    bone, world = copy.pose.bones[name], np.array(copy.matrix_world, dtype=float)
    return world @ np.array(bone.matrix, dtype=float) @ np.linalg.pinv(world @ np.array(bone.bone.matrix_local))


def _shows_rest(obj: Any) -> bool:
    """Whether the mesh is in Edit Mode, with its armatures off."""
    return bool(obj.data.is_editmode and not any(m.type == "ARMATURE" and m.show_in_editmode for m in obj.modifiers))


def _drawn(obj: Any, depsgraph: Any) -> Floats | None:
    """The (n, 3) vertices after every modifier; None in Edit Mode, where they are what was read."""
    if obj.data.is_editmode:
        return None
    positions = meshes.evaluated(obj, depsgraph).data.attributes.get("position")
    return meshes.array_of(positions.data, "vector", np.float32, 3) if positions else np.empty((0, 3))


def _is_rigid(body: _Body, skin: Skin, world: Floats, posed: Floats) -> bool:
    drawn, rest = skin.drawn[1], body.reading.mesh
    if drawn is None:
        return True
    if len(drawn) != len(skin.whole.mesh.vertices):
        return False
    local = np.linalg.pinv(world) @ posed
    gap = np.abs(rest.vertices @ local[:3, :3].T + local[:3, 3] - drawn[body.vertices]).max()
    reach = np.abs(local[:3, 3]).max() + np.abs(rest.vertices[0]).max()
    return bool(gap <= _BENT * rest.size * np.linalg.norm(local[:3, :3], axis=0).max() + _ROUNDING * reach)


def _cause(obj: Any, skin: Skin, body: _Body) -> str:
    others = [each.name for each in obj.modifiers if each.show_viewport and each.type != "ARMATURE"]
    reshaped = f"it is reshaped by {' or '.join(map(repr, others))}; apply or remove that modifier"
    if others and len(skin.drawn[1]) != len(skin.whole.mesh.vertices):
        return reshaped
    for armature in armatures_of(obj)[:1]:
        names = sorted(_deforming(body.weights, armature), key=body.weights.__getitem__, reverse=True)
        if len(names) > 1:
            return f"it has weights for both {names[0]!r} and {names[1]!r}; weight it to one bone alone"
        if names and not skin.members(names)[body.vertices].all():
            return f"some of its vertices have no weight for {names[0]!r}"
        if names and armature.data.bones[names[0]].bbone_segments > 1:
            return f"{names[0]!r} is a Bendy Bone; set its Segments to 1"
    if others:
        return reshaped
    if obj.data.shape_keys:
        return "its shape keys change it"
    return "its Armature modifier must bind by vertex groups alone, without envelopes or a mask"
