"""The generated Deinonychus foot in a scene: bones, joints, sheaths, the IK rig with its keys, and both walks."""

from collections.abc import Callable, Iterable
from math import radians
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ..._samples import walk
from ..._samples.foot import ABOUT, NAME, NOTICE, deinonychus
from ..._stride.model import Cycle
from ..host import keys, meshes, saving
from ..joint import armatures, frames, importing, pose, records, view
from ..joint.display import CondyleDisplay
from ..stride.settings import CondyleStride, CondyleStrideJoint
from . import ik_motion, ik_rigs

_BONE, _HORN, _GROUND = (0.8, 0.69, 0.5, 1), (0.075, 0.05, 0.035, 1), (0.33, 0.34, 0.36, 1)
# In mm: the corners of the ground.
_TRACK = (-190, -130), (walk.STRIDE + 240, 130)


def is_loaded(scene: Any) -> bool:
    return any(record.id_data.get("about") == NOTICE for record in records.in_scene(scene))


def load(scene: Any) -> Any:
    """Gives the foot's armature, which plays the rough walk. The refined one is another action."""
    ik_rig = build(scene)
    ik_rig.drive(False)
    for name in ("refined", "rough"):
        _key(ik_rig.fk, f"{name.capitalize()} walk", walk.stored_cycle(name))
    scene.frame_set(scene.frame_start)
    return ik_rig.fk


def build(scene: Any) -> ik_rigs.IKRig:
    """The foot as its IK rig moves it."""
    sample = deinonychus()
    added = importing.add_joints(scene, NAME, sample.joints, sample.bone_names, seat=False)
    fk, horn = armatures.required_controls(added[0]).rig, _material("Horn", _HORN)
    paint_bones(obj for record in added for obj in (record.proximal.object, record.distal.object))
    collection = fk.users_collection[0]
    for joint, record, seat in zip(sample.joints, added, sample.seats, strict=True):
        record.id_data["about"] = NOTICE
        pose.set_configuration(record, [walk.stance(joint.name), 0, 0, *seat])
        if joint.name in sample.sheaths:
            name = f"Sheath {joint.name.partition('_')[0]}"
            sheath = meshes.create_object(collection, name, sample.sheaths[joint.name])
            sheath.parent = record.distal.object
            _paint(sheath, horn)
        if joint.name in walk.PLANTED:
            planted = walk.PLANTED[joint.name]
            CondyleStrideJoint.of(record.id_data).planted = f"{planted[0]}-{planted[1]}" if planted else "none"
    # With the armature on the world's origin, its root bone's keys are places in the world.
    ik_rigs.root_of(fk).matrix_basis = Matrix(walk.standing().tolist()) @ fk.matrix_world
    fk.matrix_world = Matrix.Identity(4)
    # At the scale of a whole stride, its handles would hide the bones.
    fk.show_in_front = False
    ik_rig = ik_rigs.build(fk)
    _key_targets(ik_rig, {joint.name: record for joint, record in zip(sample.joints, added, strict=True)})
    _add_ground(collection)
    scene.frame_start, scene.frame_end, scene.render.fps = int(walk.FRAMES[0]), int(walk.FRAMES[-1]), 50
    CondyleStride.of(scene).use_ground, CondyleStride.of(scene).ground, CondyleStride.of(scene).loop = True, 0, "closed"
    CondyleDisplay.of(scene).scope = "all"
    records.activate(scene, added[3])
    return ik_rig


def show() -> None:
    """The whole stride, from the side of the sickle claw."""
    axes = np.array(Euler((radians(76), 0, radians(30))).to_matrix())
    view.look(np.array([0.8 * walk.STRIDE, 0, 70]), 0.74 * walk.STRIDE, axes)


def save(path: Path) -> None:
    """Write a file that holds the foot alone. Whatever Blender had open is closed."""

    def fill(scene: Any) -> None:
        load(scene)
        show()

    save_alone(path, NAME, ABOUT, fill)


def save_alone(path: Path, name: str, about: str, fill: Callable[[Any], object]) -> None:
    """Write a file with one scene, which `fill` puts a sample in."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.name, scene.render.filepath = name, "//"
    bpy.data.texts.new("About this file").write(about)
    fill(scene)
    spaces: list[Any] = [(screen, s) for screen in bpy.data.screens for area in screen.areas for s in area.spaces]
    for screen, space in spaces:
        # Opening the sidebar of a screen that is not shown leaks memory, of which Blender complains at exit.
        if space.type == "VIEW_3D" and screen == bpy.context.screen:
            space.show_region_ui = True
        elif space.type == "FILE_BROWSER" and space.params:
            # It would store the home folder of whoever writes the file.
            space.params.directory = b"//"
    saving.save_copy(path)


def _key_targets(ik_rig: ik_rigs.IKRig, named: dict[str, Any]) -> None:
    times, turns = walk.keyed("frame")[:, 0], walk.keyed("roll", "slope", "yaw")
    keys.key(ik_rig.metatarsus, "location", times, walk.keyed("x", "y", "z"))
    keys.key(ik_rig.metatarsus, "rotation_euler", times, np.radians(turns - turns[0]))
    for toe, digit in zip(ik_rig.toes, ("II", "III", "IV"), strict=True):
        if digit == walk.CARRIED:
            toe.target.parent, rows = ik_rig.metatarsus, np.array(walk.CARRIED_KEYS, dtype=float)
            keys.key(toe.target, "location", rows[:, 0], rows[:, 1:])
            continue
        keys.key(toe.target, "location", times, walk.keyed(*(f"{digit}_{axis}" for axis in "xyz")))
        for name in (name for name in named if name.startswith(f"{digit}_")):
            _add_curl(ik_rig.armature.pose.bones[f"{records.name_of(named[name])} IK"], toe.target, name)
            keys.key(toe.target, f'["{name}"]', times, walk.keyed(name))
    for target in ik_rig.targets:
        for curve in keys.curves_of(target):
            for point in curve.keyframe_points:
                point.interpolation = "BEZIER"
            curve.update()
        target.animation_data.action.update_tag()


def _add_curl(bone: Any, target: Any, name: str) -> None:
    """The IK starts from the fe in this property. It is on the target, so that all a toe's keys are in one place."""
    target[name] = walk.stance(name)
    target.id_properties_ui(name).update(description="The flexion, in degrees, from which this joint's IK starts")
    driver = bone.driver_add("rotation_euler", 2).driver
    variable = driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = "fe", target, f'["{name}"]'
    driver.expression = f"radians(fe - {walk.stance(name):g})"


def _key(fk: Any, name: str, cycle: Cycle) -> None:
    depsgraph, chain = meshes.current_depsgraph(), armatures.joints_of(fk)
    root = np.array(fk.evaluated_get(depsgraph).pose.bones[ik_rigs.root_of(fk).name].matrix)
    offset = np.linalg.inv(frames.placed(chain[0], "proximal", depsgraph).placement) @ root
    names = [joint.name for joint in deinonychus().joints]
    # Blender numbers a name that the file holds already.
    order = [names.index(records.name_of(record).partition(".")[0]) for record in chain]
    roots = [Matrix((placement @ offset).tolist()) for placement in cycle.roots[:, 0]]
    ik_motion.key_action(fk, name, cycle.frames, cycle.configurations[:, order], roots)


def _add_ground(collection: Any) -> None:
    (left, near), (right, far) = _TRACK
    data: Any = bpy.data.meshes.new("Ground")
    data.from_pydata([(left, near, 0), (right, near, 0), (right, far, 0), (left, far, 0)], [], [(0, 1, 2, 3)])
    text: Any = bpy.data.curves.new("Notice", "FONT")
    text.body, text.size, text.align_x, text.resolution_u = NOTICE, 41, "LEFT", 3
    text.offset = 0.4
    ground, notice = bpy.data.objects.new("Ground", data), bpy.data.objects.new("Notice", text)
    notice.location, notice.rotation_euler.x = (left + 20, near, -46), radians(90)
    for obj, material in ((ground, _material("Ground", _GROUND)), (notice, _material("Notice", (0.9, 0.9, 0.9, 1)))):
        obj.data.materials.append(material)  # type: ignore[union-attr]
        obj.hide_select = True
        collection.objects.link(obj)


def paint_bones(objects: Iterable[Any]) -> None:
    material = _material("Bone", _BONE)
    for obj in objects:
        _paint(obj, material)


def _paint(obj: Any, material: Any) -> None:
    if not obj.data.materials:
        obj.data.materials.append(material)
        obj.data.shade_smooth()


def _material(name: str, colour: tuple[float, ...]) -> Any:
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = colour, 0.5
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = colour
    return material
