"""Animators' rigs round the sample's third toe. The Blender application runs this too, so it needs only bpy.

It reaches Condyle through the operators and the stored properties alone, as an animator's script would.
"""

from math import radians

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

FRAMES, WORST = 9, 5


def add_toe(module, count=2):
    """The first joints of the toe, seated and flexed by 10°. `module` imports one of Condyle's by its name."""
    sample, scene = module("_samples.foot").deinonychus(), bpy.context.scene
    rows = [row for row, joint in enumerate(sample.joints) if joint.name.startswith("III")][:count]
    given = [sample.joints[row] for row in rows]
    chosen = module("_blender.joint.importing").add_joints(scene, "toe", given, sample.bone_names, seat=False)
    for record, row in zip(chosen, rows, strict=True):
        module("_blender.joint.pose").set_configuration(record, [10, 0, 0, *sample.seats[row]])
    scene.frame_end = FRAMES
    bpy.context.view_layer.update()
    return chosen


def bones_of(chosen):
    return [chosen[0].proximal.object, *(record.distal.object for record in chosen)]


def free(chosen):
    """Takes Condyle's rig away. Gives points along the toe, through the condyles' centres, and its axis of flexion."""
    rig = chosen[0].distal.object.parent
    swings = [rig.matrix_world @ rig.pose.bones[r.distal.object.parent_bone].parent.matrix for r in chosen]
    centres = [swing.translation for swing in swings]
    for obj in bones_of(chosen):
        world, obj.parent = obj.matrix_world.copy(), None
        obj.matrix_world = world
    bpy.data.objects.remove(rig)
    bpy.context.view_layer.update()
    first, last = (Vector(vertices(obj).mean(axis=0)) for obj in (chosen[0].proximal.object, chosen[-1].distal.object))
    return [first, *centres, 2 * last - centres[-1]], swings[0].col[2].xyz


def armature(line, axis, *, connected=True):
    """Bones named "bone 0" and so on along the line, which flex about their own Z."""
    rig = bpy.data.objects.new("own", bpy.data.armatures.new("own"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for at in range(len(line) - 1):
        bone = rig.data.edit_bones.new(f"bone {at}")
        bone.head, bone.tail = line[at], line[at + 1]
        bone.align_roll(axis)
        bone.parent, bone.use_connect = rig.data.edit_bones.get(f"bone {at - 1}"), connected
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def skin(obj, rig, bone):
    obj.vertex_groups.new(name=bone).add(range(len(obj.data.vertices)), 1, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = rig


def hang(obj, rig, bone):
    world = obj.matrix_world.copy()
    obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    obj.matrix_world = world


def own_rig(chosen, bind=skin, **options):
    rig = armature(*free(chosen), **options)
    for at, obj in enumerate(bones_of(chosen)):
        bind(obj, rig, f"bone {at}")
    bpy.context.view_layer.update()
    return rig


def twist(bone, frames=(1, WORST, FRAMES), degrees=25):
    """Bézier keys that turn a bone about its length and back."""
    for frame, angle in zip(frames, (0, degrees, 0), strict=True):
        bone.rotation_mode, bone.rotation_quaternion = "QUATERNION", Quaternion((0, 1, 0), radians(angle))
        bone.keyframe_insert("rotation_quaternion", frame=frame)
    bpy.context.scene.frame_set(1)


def add_ik(rig):
    """IK on the deforming bones themselves. Its target swings sideways and back, which kinks the toe."""
    last = rig.pose.bones[-1]
    target = bpy.data.objects.new("target", None)
    rig.users_collection[0].objects.link(target)
    solver = last.constraints.new("IK")
    solver.target, solver.chain_count = target, len(rig.pose.bones) - 1
    start, axes = last.bone.tail_local, last.bone.matrix_local.to_3x3()
    for frame, aside in ((1, 0), (WORST, 1), (FRAMES, 0)):
        target.location = start + axes @ Vector((0, -12 * aside, 42 * aside))
        target.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(1)
    return target


def rigify(chosen, kind="limbs.simple_tentacle"):
    """Generates a rig, and gives it with the names of the deforming bones, proximal first."""
    bpy.ops.preferences.addon_enable(module="rigify")
    metarig = armature(*free(chosen))
    metarig.pose.bones["bone 0"].rigify_type = "basic.super_copy"
    metarig.pose.bones["bone 1"].rigify_type = kind
    metarig.data.collections.new("Toe").rigify_ui_row = 1
    for bone in metarig.data.bones:
        metarig.data.collections["Toe"].assign(bone)
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    return metarig.data.rigify_target_rig, [f"DEF-{bone.name}" for bone in metarig.pose.bones]


def join(objects):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]
    bpy.ops.object.join()
    return objects[0]


def vertices(obj):
    """In the world, as Blender draws them."""
    copy = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    found, world = np.empty(3 * len(copy.data.vertices), dtype=np.float32), np.array(copy.matrix_world)
    copy.data.vertices.foreach_get("co", found)
    return found.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]


def motion(obj, last=FRAMES):
    """(2 · last - 1, n, 3) vertices on frames and half-frames."""
    found = []
    for half in range(2, 2 * last + 1):
        bpy.context.scene.frame_set(half // 2, subframe=half % 2 / 2)
        found.append(vertices(obj))
    bpy.context.scene.frame_set(1)
    return np.array(found)


def placements(rest, posed):
    """The 4×4 that best takes (n, 3) vertices to each of (m, n, 3) others, by Kabsch's method."""
    found = []
    for points in posed:
        u, _, vt = np.linalg.svd((points - points.mean(axis=0)).T @ (rest - rest.mean(axis=0)))
        shift = points.mean(axis=0) - u @ vt @ rest.mean(axis=0)
        found.append(np.array(Matrix.Translation(shift) @ Matrix((u @ vt).tolist()).to_4x4()))
    return np.array(found)


def inventory():
    """All that a layer might leave behind."""
    blocks = [sorted(getattr(bpy.data, kind).keys()) for kind in ("objects", "armatures", "actions", "scenes")]
    owners = [each for obj in bpy.data.objects for each in (obj, *(obj.pose.bones if obj.pose else ()))]
    parts = [(o.name, o.constraints.keys(), getattr(o, "modifiers", {}).keys(), list(o.keys())) for o in owners]
    return blocks, [(name, list(a), list(b), [key for key in c if key != "condyle_stride"]) for name, a, b, c in parts]
