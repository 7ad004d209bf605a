"""From the scene's scans to rigged joints: the work is read from the scene, and its joints are put into it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._api.rigging.rigs import FailedJoint, Link, RiggedJoint, Scan
from ..._api.rigging.scene_rigs import RiggingBones
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from ..host import events, meshes, modes, tasks
from ..joint import armatures, building, frames, importing, joints, pose, records, view
from ..joint.display import CondyleDisplay
from ..joint.properties import CondyleJoint
from . import fitting, reviews
from .scans import CondyleScans

PANEL, RIGGING = "rig", "Rigging the bones"


def start(scene: Any) -> str | None:
    """Without a window it is done at once, and the answer says how it went."""
    settings, depsgraph = CondyleScans.of(scene), meshes.current_depsgraph()
    listed, objects, apart = settings.present(), settings.objects(), settings.lie == "apart"
    scans, placements, stretches = [], [], []
    for each, obj in zip(listed, objects, strict=True):
        reading, world = meshes.read(obj, depsgraph), meshes.world_matrix(obj, depsgraph)
        stretch = meshes.stretch_of(obj, reading, world)
        dorsal, distal = (stretch.matrix[:3, :3] @ way if any(way) else None for way in (each.dorsal, each.distal))
        scans.append(Scan(obj.name, reading.transformed(stretch.matrix), dorsal, distal, each.source))
        placements.append(world @ stretch.inverse)
        stretches.append(stretch.matrix[:3, :3])
    links = []
    for index, each in enumerate(listed):
        if apart and each.parent in objects:
            parent = objects.index(each.parent)
            links.append(Link(parent, index, "", end=stretches[parent] @ each.end if any(each.end) else None))
    first = next(index for index, each in enumerate(listed) if any(each.dorsal) and not (apart and each.parent))
    if settings.first_kind == "hip" and settings.midline and settings.midline.users_collection:
        plane = np.linalg.inv(placements[first]) @ meshes.world_matrix(settings.midline, depsgraph)
        scans[first] = replace(scans[first], midsagittal=[plane[:3, 3], np.cross(plane[:3, 0], plane[:3, 1])])
    choices = settings.first_kind, settings.claws, settings.side, settings.unit, settings.smooth
    work, uids = RiggingBones(scans, None if apart else placements, links, first, *choices), _uids(scene)

    def finish(results: list[RiggedJoint | FailedJoint]) -> str:
        if _uids(bpy.context.scene) != uids:
            raise CondyleError("the scene or its list of scans changed meanwhile, so nothing was added; rig them again")
        done = _add(bpy.context.scene, results, placements)
        events.push_undo("Rig Bones")
        return done

    return tasks.start(PANEL, RIGGING, work, finish, telling=True)


def made_before(scene: Any) -> list[CondyleJoint]:
    """The joints that the last press of the button made from these scans."""
    bones = {scan.bone for scan in CondyleScans.of(scene).scans if scan.bone}
    return [record for record in records.in_scene(scene) if {record.proximal.object, record.distal.object} <= bones]


def _uids(scene: Any) -> list[int]:
    return [each.session_uid for each in (scene, *CondyleScans.of(scene).objects())]


def _add(scene: Any, results: Sequence[RiggedJoint | FailedJoint], placements: Sequence[Any]) -> str:
    scans, rigged = CondyleScans.of(scene).present(), [each for each in results if isinstance(each, RiggedJoint)]
    notes = [f"{each.name} failed: {each.message}" for each in results if isinstance(each, FailedJoint)]
    if not rigged:
        raise CondyleError("; ".join(notes))
    modes.leave_edit_mode()
    _remove_last(scene)
    cleaned: dict[Mesh, int] = {}
    for each in rigged:
        cleaned |= {each.joint.proximal.mesh: each.link.proximal, each.joint.distal.mesh: each.link.distal}
    added = importing.add_joints(
        scene,
        scans[rigged[0].link.proximal].object.name,
        [each.joint for each in rigged],
        {mesh: f"{scans[index].object.name} clean" for mesh, index in cleaned.items()},
        seat=False,
        placements={mesh: placements[index] for mesh, index in cleaned.items()},
    )
    for record, each in zip(added, rigged, strict=True):
        for bone, index in zip(
            frames.both(record, meshes.current_depsgraph()), (each.link.proximal, each.link.distal), strict=True
        ):
            frames.store(record, bone, bone.framing.matrix, fitting.stored_fits(each.fits, bone.role))
            scans[index].bone = record.bone(bone.role).object
            scans[index].object.hide_set(True)
            scans[index].object.hide_render = True
        if not each.articulated:
            pose.set_configuration(record, np.array(each.configuration))
        reviews.store(record, joints.joint_of(record), each.best_raw, each.cautions)
    CondyleDisplay.of(scene).scope = "all"
    view.show_joint(added[0])
    linked = {index for each in results for index in (each.link.proximal, each.link.distal)}
    if left := [scan.object.name for index, scan in enumerate(scans) if index not in linked]:
        notes.append(f"{', '.join(left)} met no other bone, or was not pointed out")
    if crossed := [
        each.name for each in rigged if each.joint.rigging and each.joint.rigging.scanned and not each.articulated
    ]:
        notes.append(f"the scans cross at {', '.join(crossed)}, so they were slid clear; Scanned Pose puts them back")
    cautioned = sum(bool(each.cautions) for each in rigged)
    return "; ".join(
        [f"Rigged {len(added)} joint{'s' * (len(added) > 1)}, {cautioned or 'none'} with cautions", *notes]
    )


def _remove_last(scene: Any) -> None:
    old = made_before(scene)
    bones = {record.bone(role).object for record in old for role in ("proximal", "distal")}
    collections = {record.id_data.users_collection[0] for record in old}
    for record in building.chain_of(old)[::-1]:
        if record in old:
            building.remove(record)
    bones -= set(armatures.bones_in_scene())
    bpy.data.batch_remove([*bones, *(obj.data for obj in bones if obj.data.users == 1)])
    bpy.data.batch_remove([each for each in collections if not (each.all_objects or each.is_embedded_data)])
