"""Carrying joints over to one mesh that holds many bones, such as Join makes and animators skin."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Matrix

from ..._arrays import Flags, Floats, Ints
from ..._errors import CondyleError, warn
from ..._geometry.mesh import Mesh
from ..host import base, fields, file_state, meshes, modes, skins
from ..joint import calibrations, frames, joints, patches, records
from ..joint.properties import ROLES, CondyleJoint

# As a share of a bone's size: how near its copy must lie to be taken for it, where no patch is marked on the copy.
_SAME_PLACE = 0.01


@dataclass(frozen=True, eq=False)
class _Found:
    """A bone in the new mesh. `vertices` are its numbers there, and `old` is the bone as it was."""

    record: CondyleJoint
    role: str
    vertices: Ints
    old: frames.PlacedBone
    patches: dict[str, Mesh]


def carry(scene: Any, target: Any) -> list[CondyleJoint]:
    """Makes each bone that has a copy in the target a vertex group of that mesh. Gives the joints that changed."""
    if target.library or target.override_library or target.data.library:
        raise CondyleError(f"{target.name!r} is linked from another file; carry the joints over there")
    depsgraph, listed = meshes.current_depsgraph(), records.in_scene(scene)
    file_state.changes().invalidate(target)
    skin = skins.skin_of(target, depsgraph)
    found: list[_Found] = []
    for record in listed:
        proximal, distal = (_old_bone(record, role, target, depsgraph) for role in ROLES)
        with suppress(CondyleError):
            # Reading the joint as it was lets its calibration be carried to a similar one.
            joints.joint_of(record, depsgraph, (proximal, distal) if proximal and distal else None)
        found += filter(None, (_find(record, old, target, skin, depsgraph) for old in (proximal, distal) if old))
    if not found:
        raise CondyleError(
            f"{target.name!r} holds no copy of a joint's bone; each must have that bone's vertices in the same order, "
            "and either its marked patches or its place"
        )
    groups: dict[int, str] = {}
    for each in found:
        slot, first = each.record.bone(each.role), int(each.vertices[0])
        groups[first] = groups.get(first) or _group_of(target, skin, each.vertices, slot.group or slot.object.name)
    for each in found:
        slot = each.record.bone(each.role)
        slot.group, slot.object = groups[int(each.vertices[0])], target
    for each in found:
        _carry_patches(each, target, skin)
    changed = list(dict.fromkeys(each.record for each in found))
    for record in changed:
        # The old meshes may now be deleted, so the calibration is stored for the new ones.
        try:
            calibrations.store(record, joints.joint_of(record), frames.both(record, meshes.current_depsgraph()))
        except CondyleError as error:
            warn(f"{records.name_of(record)} is not ready: {error}")
    return changed


def _old_bone(record: CondyleJoint, role: str, target: Any, depsgraph: Any) -> frames.PlacedBone | None:
    """The bone as it was before any Join; None if it cannot be read, or is a group of the target already."""
    slot = records.checked(record).bone(role)
    obj, stored = slot.object, records.decoded(slot.frame, frames.StoredFrame, "frame")
    if obj is None or stored is None or (obj == target and slot.group):
        return None
    with suppress(CondyleError):
        if obj.users_collection and obj != target:
            return frames.placed(record, role, depsgraph)
        # Join deletes the other objects but leaves their meshes, and puts the active one's vertices first.
        whole = meshes.read_data(obj.data)
        reading = whole.subset(whole.mesh.faces.max(axis=1) < stored.vertex_count) if obj == target else whole
        return frames.placed_from(record, role, reading, np.array(obj.matrix_world, dtype=float))
    return None


def _find(record: CondyleJoint, old: frames.PlacedBone, target: Any, skin: skins.Skin, depsgraph: Any) -> _Found | None:
    role, whole = old.role, skin.whole.mesh
    own: dict[str, Mesh] = {}
    with suppress(CondyleError):
        own = joints.patches_of(record, old, depsgraph)
    count, anchors = len(old.mesh.vertices), frames.anchors_of(old.mesh)
    marked, size = np.zeros(len(whole.vertices), dtype=bool), np.linalg.norm(np.ptp(anchors, axis=0))
    for name in records.patch_names(record):
        if (faces := skin.whole.marks.get(records.attribute_name(record, role, name))) is not None:
            marked[whole.faces[faces]] = True
    drawn, best = _in_world(target, whole, depsgraph), (2.0, np.inf, 0)
    for first in np.unique(skin.pieces, return_index=True)[1]:
        rows = first + frames.anchor_rows(count)
        there = whole.vertices[rows.clip(max=len(whole.vertices) - 1)]
        fits = frames.similarity(anchors, there, 2 * float(np.linalg.norm(np.ptp(there, axis=0)))) is not None
        if fits and first + count <= len(whole.vertices):
            gap = np.abs(anchors @ old.placement[:3, :3].T + old.placement[:3, 3] - drawn[rows]).max()
            unmarked = not marked[first : first + count].any()
            if not unmarked or gap <= _SAME_PLACE * size:
                best = min(best, (unmarked, gap, first))
    return _Found(record, role, best[2] + np.arange(count), old, own) if best[0] < 2 else None


def _in_world(obj: Any, rest: Mesh, depsgraph: Any) -> Floats:
    """A mesh's (n, 3) vertices as they are posed, unless modifiers change their number."""
    drawn = meshes.read(obj, depsgraph).mesh
    return (
        (drawn if len(drawn.vertices) == len(rest.vertices) else rest)
        .transformed(meshes.world_matrix(obj, depsgraph))
        .vertices
    )


def _group_of(target: Any, skin: skins.Skin, vertices: Ints, name: str) -> str:
    """The vertex group that holds just these vertices. A new one is not named as a pose bone, which would move it."""
    for group in skin.groups:
        if np.array_equal(np.flatnonzero(skin.members([group])), vertices):
            return group
    made = target.vertex_groups.new(name=f"{name[:48]} (Condyle)")
    made.add(vertices.tolist(), 1, "REPLACE")
    file_state.changes().invalidate(target)
    return str(made.name)


def _carry_patches(found: _Found, target: Any, skin: skins.Skin) -> None:
    """Marks are copied, and separate patches come to hang from the target."""
    record, role, old = found.record, found.role, found.old
    slot, whole = record.bone(role), skin.whole
    triangles = np.flatnonzero(np.isin(whole.mesh.faces[:, 0], found.vertices))
    carry = frames.similarity(old.mesh.vertices, whole.mesh.vertices[found.vertices], np.inf)
    for name, patch in found.patches.items():
        marks = old.reading.marks.get(records.attribute_name(record, role, name))
        if (separate := getattr(slot, name)) is not None:
            own = frames.shape_of(separate, "", meshes.current_depsgraph())[0].mesh
            local = carry @ frames.similarity(own.vertices, patch.vertices, np.inf)  # type: ignore[operator]
            separate.parent, separate.parent_type = target, "OBJECT"
            separate.matrix_parent_inverse = Matrix(local.tolist()) @ separate.matrix_basis.inverted_safe()
        elif marks is not None:
            faces: Flags = np.zeros(len(target.data.polygons), dtype=bool)
            keys = _face_keys(whole.mesh.faces[triangles] - found.vertices[0])
            faces[whole.polygon[triangles[np.isin(keys, _face_keys(old.mesh.faces[marks]))]]] = True
            patches.write_faces(record, role, name, faces)


def _face_keys(faces: Ints) -> Any:
    """Equal for (n, 3) faces with the same corners."""
    return np.sort(faces, axis=1).astype(np.int32).view("V12").ravel()


class CONDYLE_OT_carry_joints(base.Operator):
    """Move every joint whose bones were joined into the active mesh over to that mesh, with its calibration"""

    bl_idname, bl_label = "condyle.carry_joints", "Carry Joints to Mesh"
    mesh = fields.text("Mesh", "The mesh that holds the bones; by default the active object", options={"SKIP_SAVE"})

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if records.in_scene(context.scene) else "Add a joint or load a sample first"

    def run(self, context: Any) -> str:
        target = context.scene.objects.get(self.mesh) if self.mesh else context.view_layer.objects.active
        if target is None or target.type != "MESH":
            raise CondyleError("select the mesh that holds the bones")
        modes.leave_edit_mode()
        changed = carry(context.scene, target)
        return f"Carried to {target.name}: {', '.join(map(records.name_of, changed))}"
