"""A joint's bones: reading scans, checking them, and cleaning copies."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from scipy.spatial import cKDTree

from ..._errors import CondyleError
from ..._files.meshes.mesh_file import SUFFIXES, read_mesh
from ..._geometry.checks import METRES, Defect, check_bone
from ..._geometry.cleanup import clean_bone
from ..._geometry.mesh import Mesh
from ..host import meshes, skins
from ..joint import armatures, frames, patches, records
from ..joint.properties import ROLES, CondyleJoint

PATTERNS = ";".join(f"*{suffix}" for suffix in SUFFIXES)
# Few bones are under this many millimetres long, and few over this many metres.
_METRES_BELOW = 2.5


def read_scan(path: Path) -> Mesh:
    mesh = read_mesh(path, whole_bone=True)
    if path.suffix.lower() not in (".stl", ".glb"):
        return mesh
    # These formats repeat a vertex for every face, or at every seam.
    vertices, renumber = np.unique(mesh.vertices, axis=0, return_inverse=True)
    return Mesh(vertices, renumber.ravel()[mesh.faces])


def import_scan(record: CondyleJoint, role: str, path: Path) -> Any:
    mesh = read_scan(path)
    obj = record.bone(role).object = meshes.create_object(record.id_data.users_collection[0], path.stem, mesh)
    if record.bone(records.other_role(role)).object is None:
        record.unit = likely_unit(mesh.size)
    return obj


def likely_unit(size: float) -> str:
    return "m" if size < _METRES_BELOW else "mm"


def check(record: CondyleJoint, role: str) -> list[Defect]:
    bone, unit = frames.placed(record, role, meshes.current_depsgraph()), record.unit
    return bone.reading.remembered(
        "defects", (bone.mesh, unit), lambda: check_bone(bone.mesh, unit if unit in METRES else None), 2
    )


def last_check(record: CondyleJoint, role: str) -> list[Defect] | None:
    """None unless the bone was checked as it is now."""
    bone = frames.placed(record, role, meshes.current_depsgraph())
    return bone.reading.derived.get("defects", {}).get((bone.mesh, record.unit))


def clean(record: CondyleJoint, role: str, smooth: int, subdivide: int) -> Any:
    """A cleaned copy takes the bone's place in every joint, with its patches. The original is hidden, unchanged."""
    original = records.bone_object(record, role)
    if record.bone(role).group or skins.armatures_of(original):
        raise CondyleError(
            f"a cleaned copy of {original.name!r} would lose its weights; clean a bone before skinning it"
        )
    reading = frames.placed(record, role, meshes.current_depsgraph()).reading
    mesh = clean_bone(reading.mesh, smooth, subdivide)
    # A copy of the object keeps its parent, constraints and keys; its modifiers are in the new mesh already.
    made = meshes.create_object(original.users_collection[0], f"{original.name} clean", mesh)
    copy, data = original.copy(), made.data
    bpy.data.objects.remove(made)
    copy.data, copy.name = data, data.name
    copy.modifiers.clear()
    original.users_collection[0].objects.link(copy)
    if reading.marks:
        source = cKDTree(reading.mesh.triangles.mean(axis=1)).query(mesh.triangles.mean(axis=1))[1]
        for name, marks in reading.marks.items():
            patches.mark(copy, name, marks[source])
    for child in original.children:
        inverse = child.matrix_parent_inverse.copy()
        child.parent, child.matrix_parent_inverse = copy, inverse
    for slot in (each.bone(r) for each in records.in_scene(bpy.context.scene) for r in ROLES):
        if slot.object == original:
            slot.object = copy
        for other in (each for each in slot.others if each.object == original):
            other.object = copy
    if armatures.is_carried(original):
        armatures.free(original)
    original.hide_set(True)
    original.hide_render = True
    return copy
