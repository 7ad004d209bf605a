"""Small scenes that the tests of joints in Blender share."""

import bpy
import numpy as np
from mathutils import Matrix

from condyle._blender.host import meshes
from condyle._blender.joint import frames, importing, live, records
from condyle._engines import create_engine
from condyle._samples.joints import sample_joint

POSE = [30, 5, 10, 13.5, 0.5, -0.25]


def toe(side="right"):
    return sample_joint("toe", side=side, detail=0.5)


def add(joint=None):
    (record,) = importing.add_joints(bpy.context.scene, "test", [joint or toe()])
    return record


def active():
    return records.required(bpy.context.scene)


def raw_of(joint, configuration):
    """From an engine that never saw the scene."""
    scores = create_engine(joint, "bvhtree").score(np.array([configuration], dtype=float))
    assert scores.viable[0]
    return scores.raw[0]


def shown_raw(record):
    return live.state_of(record).raw


def relative(record):
    """The mobile frame in the fixed one, from where Blender has put the meshes."""
    proximal, distal = frames.both(record, meshes.current_depsgraph())
    return np.linalg.inv(proximal.world_frame) @ distal.world_frame


def world_vertices(obj):
    copy = obj.evaluated_get(meshes.current_depsgraph())
    matrix = np.array(copy.matrix_world)
    return meshes.array_of(copy.data.vertices, "co", np.float32, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def select_faces(obj, faces):
    obj.data.polygons.foreach_set("select", np.isin(np.arange(len(obj.data.polygons)), faces))


def faces_of(patch, mesh):
    middles = {tuple(row) for row in patch.triangles.sum(axis=1)}
    return [index for index, row in enumerate(mesh.triangles.sum(axis=1)) if tuple(row) in middles]


def by_hand(joint, world=None, name="joint"):
    """The joint's bones and patches, without frames. Each mesh is stored so that `world` puts it where it belongs."""
    world = np.eye(4) if world is None else world
    bpy.ops.condyle.add_joint(name=name)
    record = active()
    record.kind, record.side, record.rays = joint.kind, joint.side, joint.rays or 0
    for role in records.ROLES:
        bone = getattr(joint, role)
        obj = meshes.create_object(bpy.context.collection, role, bone.mesh.transformed(np.linalg.inv(world)))
        obj.matrix_world = Matrix(world.tolist())
        record.bone(role).object = obj
        for patch, mesh in bone.patches.items():
            select_faces(obj, faces_of(mesh, bone.mesh))
            bpy.ops.condyle.mark_patch(role=role, patch=patch, action="assign")
    return record


def empty_at(matrix, name="frame"):
    empty = bpy.data.objects.new(name, None)
    bpy.context.collection.objects.link(empty)
    empty.matrix_world = Matrix(np.asarray(matrix).tolist())
    return empty


def snapshot():
    """All that a failed operator must leave as it was."""
    meshes.current_depsgraph()
    found = [
        (obj.name, obj.parent and obj.parent.name, np.array(obj.matrix_world).tobytes()) for obj in bpy.data.objects
    ]
    stored = [(r.proximal.frame, r.distal.frame, r.prism) for r in records.in_scene(bpy.context.scene)]
    marks = [
        (data.name, sorted(each.name for each in data.attributes if "condyle" in each.name)) for data in bpy.data.meshes
    ]
    return found, stored, marks, len(bpy.data.armatures), len(bpy.data.collections)
