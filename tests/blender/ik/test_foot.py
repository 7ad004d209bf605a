"""The sample foot in Blender, the IK rig, and the way out through glTF."""

import json
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import condyle
from condyle._blender.host import meshes
from condyle._blender.ik import ik_motion, ik_rigs
from condyle._blender.joint import armatures, importing, pose, records
from condyle._blender.stride import strides
from condyle._blender.stride.writing import outputs
from condyle._files.motion.point_tracks import read_point_tracks
from condyle._samples import walk
from condyle._samples.foot import NOTICE, deinonychus
from condyle._stride.model import placements

SHIPPED = Path(__file__).parents[3] / "sample_rigs" / "generated_deinonychus.blend"
FRAMES = np.array([1, 27, 48])


def open_shipped():
    bpy.ops.wm.open_mainfile(filepath=str(SHIPPED), load_ui=False)
    return bpy.context.scene, bpy.data.objects["Generated Deinonychus foot rig"]


def play(fk, name):
    fk.animation_data.action = action = bpy.data.actions[name]
    if hasattr(action, "slots"):
        fk.animation_data.action_slot = action.slots[0]


def assert_walks(scene, name, degrees=1e-3):
    foot, stored = deinonychus().foot, walk.stored_cycle(name)
    found, cycle = strides.read(scene, [records.named(scene, each) for each in foot.names], FRAMES)
    assert [link.joint.max_raw for link in found.links] == [link.joint.max_raw for link in foot.links]
    assert cycle.configurations == pytest.approx(stored.configurations[FRAMES - 1], abs=degrees)
    assert cycle.roots[:, :1] == pytest.approx(stored.roots[FRAMES - 1], abs=2e-3)
    assert np.array(list(found.tips.values())) == pytest.approx(np.array(list(foot.tips.values())), abs=1e-3)


def test_the_command_writes_a_labelled_file_with_both_walks(cli, tmp_path):
    assert cli("sample", "deinonychus", "-o", tmp_path).stderr == ""
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / SHIPPED.name), load_ui=False)
    scene = bpy.context.scene
    assert scene.objects["Notice"].data.body == NOTICE
    assert not bpy.ops.condyle.load_foot.poll()
    assert_walks(scene, "rough")
    play(scene.objects["Generated Deinonychus foot rig"], "Refined walk")
    assert_walks(scene, "refined")
    bpy.ops.condyle.drive_ik(on=True)
    assert_walks(scene, "rough", degrees=0.2)


def test_the_shipped_file_is_current_and_its_ik_rig_makes_the_rough_walk():
    scene, fk = open_shipped()
    play(fk, "Refined walk")
    assert_walks(scene, "refined")
    before = len(bpy.data.actions)
    bpy.ops.condyle.transfer_ik()
    assert len(bpy.data.actions) == before + 1
    bpy.ops.condyle.remove_ik()
    assert not [obj for obj in scene.objects if "target" in obj.name]
    # Blender's solver stops within a fraction of a degree, which may differ between its versions.
    assert_walks(scene, "rough", degrees=0.2)


def test_the_ik_rig_takes_over_again_after_its_motion_was_refined():
    scene, fk = open_shipped()
    bpy.ops.condyle.drive_ik(on=True)
    chosen = strides.foot_records(scene)
    outputs.write(scene, chosen, walk.stored_cycle("refined"), outputs.Output())
    assert not ik_rigs.ik_rig_of(fk).driving
    assert_walks(scene, "refined")
    bpy.ops.condyle.drive_ik(on=True)
    assert_walks(scene, "rough", degrees=0.2)
    bpy.ops.condyle.drive_ik(on=False)
    assert_walks(scene, "refined")


def test_gltf_holds_every_bone_where_it_was(tmp_path):
    scene, fk = open_shipped()
    play(fk, "Refined walk")
    path, fps, sample = tmp_path / "walk.glb", scene.render.fps, deinonychus()
    bpy.ops.export_scene.gltf(filepath=str(path), export_animation_mode="ACTIVE_ACTIONS")
    content = path.read_bytes()
    document = json.loads(content[20 : 20 + struct.unpack("<I", content[12:16])[0]])
    assert {*sample.bone_names.values(), "Sheath II"} <= {node["name"] for node in document["nodes"]}
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = fps
    bpy.ops.import_scene.gltf(filepath=str(path))
    expected = placements(sample.foot, walk.stored_cycle("refined"))[1]
    for frame in FRAMES:
        bpy.context.scene.frame_set(int(frame))
        for index, joint in enumerate(sample.joints):
            obj = bpy.data.objects[sample.bone_names[joint.distal.mesh]]
            assert np.array(obj.matrix_world) == pytest.approx(expected[frame - 1, index], abs=0.01)


@pytest.fixture
def toe(fresh_scene):
    """One arched toe with no sheath and no IK rig, as a user would have made it."""
    sample = deinonychus()
    added = importing.add_joints(fresh_scene, "own", sample.joints[3:7], seat=False)
    for record, fe, seat in zip(added, (30, -15, -15, -15), sample.seats[3:7], strict=True):
        pose.set_configuration(record, [fe, 0, 0, *seat])
    return added


def tip_of(toe):
    """The claw's point, which is its vertex farthest from its own origin."""
    meshes.current_depsgraph()
    claw = toe[-1].distal.object
    return claw.matrix_world @ max((vertex.co for vertex in claw.data.vertices), key=lambda co: co.length)


@pytest.mark.parametrize("scale", [1, 0.01, -1])
def test_a_tip_follows_its_target_and_the_transfer_keeps_it_there(fresh_scene, toe, scale):
    fk = armatures.required_controls(toe[0]).rig
    fk.matrix_world = Matrix.Translation((3, 4, 5)) @ Matrix.Rotation(1, 4, "X") @ Matrix.Scale(scale, 4)
    start, before = tip_of(toe), [pose.configuration_of(record) for record in toe]
    bpy.ops.condyle.build_ik()
    ik_rig, near = ik_rigs.ik_rig_of(fk), 0.5 * abs(scale)
    assert np.array([pose.configuration_of(record) for record in toe]) == pytest.approx(np.array(before), abs=0.02)
    target = ik_rig.toes[0].target
    assert (target.location - start).length < near
    goal = start + fk.matrix_world.to_3x3() @ Vector((20, 25, 6))
    target.location = goal
    ik_rig.metatarsus.rotation_euler.x = 0.1
    assert (tip_of(toe) - goal).length < near
    driven = tip_of(toe)
    fresh_scene.frame_end = 2
    bpy.ops.condyle.transfer_ik()
    target.location = start
    assert not ik_rig.driving
    assert (tip_of(toe) - driven).length < near / 100
    for record, first in zip(toe, before, strict=True):
        # Bones turn about the condyles' centre, so they keep their distance from it.
        assert np.linalg.norm(pose.configuration_of(record)[3:]) == pytest.approx(np.linalg.norm(first[3:]), rel=1e-3)


def test_toes_that_were_rigged_apart_become_one_foot(fresh_scene, toe):
    (other,) = importing.add_joints(fresh_scene, "other", deinonychus().joints[:1])
    start = tip_of(toe)
    assert not bpy.ops.condyle.join_toes.poll()
    toe[1].distal.object.select_set(True)
    bpy.ops.condyle.join_toes()
    bpy.ops.condyle.build_ik()
    assert [each.name for each in ik_rigs.ik_rig_of(armatures.required_controls(other).rig).toes] == ["III", "II_mtp"]
    assert (tip_of(toe) - start).length < 0.1


def test_tracks_move_the_targets(fresh_scene, toe, tmp_path):
    bpy.ops.condyle.build_ik()
    ik_rig, start, path = (
        ik_rigs.ik_rig_of(armatures.required_controls(toe[0]).rig),
        tip_of(toe),
        tmp_path / "tracks.csv",
    )
    columns = [f"III_tip_{axis}" for axis in "XYZ"] + [f"metatarsus_{a}" for a in ("x", "y", "z", "rx", "ry", "rz")]
    path.write_text(f"frame,{','.join(columns)}\n5,100,0,0,9,9,9,0,0,0\n7,96,1,5,10,9,9,0,4,0\n")
    bpy.ops.condyle.import_tracks(filepath=str(path), scale=2, y_up=True, relative=True)
    assert (fresh_scene.frame_start, fresh_scene.frame_end) == (5, 7)
    fresh_scene.frame_set(7)
    assert (tip_of(toe) - start - Vector((-8, -10, 2))).length < 0.5
    assert ik_rig.metatarsus.location[:] == pytest.approx((2, 0, 0), abs=1e-4)
    assert ik_rig.metatarsus.rotation_euler[:] == pytest.approx((0, 0, np.radians(4)), abs=1e-6)


def test_tracks_that_fit_no_target_or_lie_out_of_reach_are_named(fresh_scene, toe, tmp_path):
    bpy.ops.condyle.build_ik()
    ik_rig, path = ik_rigs.ik_rig_of(armatures.required_controls(toe[0]).rig), tmp_path / "tracks.csv"
    path.write_text("knee_x,knee_y,knee_z\n1,2,3\n")
    with pytest.raises(RuntimeError, match="the targets are metatarsus, III"):
        bpy.ops.condyle.import_tracks(filepath=str(path))
    path.write_text("knee_x,knee_y,knee_z,III_x,III_y,III_z\n1,2,3,900,0,0\n")
    with pytest.warns(condyle.CondyleWarning, match="left out: knee"):
        ik_motion.follow_tracks(fresh_scene, ik_rig, read_point_tracks(path, "mm"), scale=1, y_up=False, relative=False)
    with pytest.warns(condyle.CondyleWarning, match="toe III does not reach its target in 1 of the frames"):
        ik_motion.transfer(fresh_scene, ik_rig, np.array([1]), "far")
    ik_rig.metatarsus.scale = 2, 2, 2
    with pytest.raises(RuntimeError, match="was scaled"):
        bpy.ops.condyle.transfer_ik()
