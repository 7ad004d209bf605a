"""The rig, its keys, and the live score."""

from dataclasses import replace
from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import condyle
from blender import scenes
from blender.scenes import POSE
from condyle._blender.joint import armatures, frames, importing, joints, live, pose, records
from condyle._blender.joint.showing import drawing, readout
from condyle._blender.joint.showing.pose_panel import meanings
from condyle._engines.bvhtree import BVHTreeEngine
from condyle._engines.protocol import Rays
from condyle._geometry.mesh import joined
from condyle._joints.bone import Bone
from condyle._joints.pose import matrices
from condyle._samples.joints import sample_joint


def chain():
    """Two joints in a row. The middle bone is a toe's two bones in one mesh, end to end."""
    first, shift = scenes.toe(), np.array(Matrix.Translation((130, 0, 0)))
    middle = joined(first.distal.mesh, first.proximal.mesh.transformed(shift))

    def moved(bone, mesh):
        return Bone(mesh, {name: patch.transformed(shift) for name, patch in bone.patches.items()}, shift @ bone.frame)

    second = replace(first, name="second", proximal=moved(first.proximal, middle))
    second = replace(second, distal=moved(first.distal, first.distal.mesh.transformed(shift)))
    return replace(first, name="first", distal=replace(first.distal, mesh=middle)), second


def test_a_chain_shares_its_bone_and_one_armature():
    given = chain()
    second, first = importing.add_joints(bpy.context.scene, "toe", given[::-1])
    assert (len(bpy.data.armatures), sum(bool(mesh.polygons) for mesh in bpy.data.meshes)) == (1, 3)
    pose.set_configuration(second, POSE)
    raw = scenes.shown_raw(second)
    pose.set_configuration(first, [-40, 3, 2, 12, 0, 1])
    assert scenes.relative(second) == pytest.approx(matrices(POSE, turning=True), abs=1e-4)
    assert scenes.shown_raw(second) == raw == pytest.approx(scenes.raw_of(scenes.toe(), POSE), abs=1e-4)
    assert [condyle.scene_joint(joint.name).fingerprint for joint in given] == [joint.fingerprint for joint in given]

    records.activate(bpy.context.scene, first)
    before = scenes.world_vertices(second.distal.object)
    bpy.ops.condyle.nudge_frame(role="distal", rotation=(0, 0, radians(4)), offset=(0.5, 0, 0))
    assert np.abs(scenes.world_vertices(second.distal.object) - before).max() < 1e-3
    bpy.ops.condyle.remove_joint()
    pose.set_configuration(second, [0, 0, 0, 12, 0, 0])
    assert scenes.relative(second)[:3, 3] == pytest.approx([12, 0, 0], abs=1e-4)


def test_keys_carry_the_bone_round_the_condyles_and_across_180():
    record, scene = scenes.add(), bpy.context.scene
    rows = [[100, 0, 0, 12, 0, 0], [np.nan] * 6, [-160, 0, 0, 12, 0, 0]]
    pose.key_configurations(record, np.array([1, 2, 11]), np.array(rows))
    scene.frame_set(6)
    assert live.state_of(record).configuration == pytest.approx([150, 0, 0, 12, 0, 0], abs=1e-3)
    assert scenes.relative(record)[:3, 3] == pytest.approx([-12 * 3**0.5 / 2, 6, 0], abs=1e-4)
    record.id_data.condyle_pose.lar = 7
    bpy.ops.condyle.key_pose()
    for frame, lar in ((1, 0), (6, 7)):
        scene.frame_set(frame)
        assert record.id_data.condyle_pose.lar == pytest.approx(lar, abs=1e-4)


def test_the_score_follows_a_constraint():
    record = scenes.add()
    pose.set_configuration(record, [70, *POSE[1:]])
    limit = armatures.controls_of(record).swing.constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_z, limit.max_z = "LOCAL", True, radians(30)
    assert live.state_of(record).configuration == pytest.approx(POSE, abs=1e-3)
    assert scenes.shown_raw(record) == pytest.approx(scenes.raw_of(scenes.toe(), POSE), abs=1e-3)


def test_meshes_moved_by_hand_are_scored_and_the_sliders_go_on_from_there():
    record = scenes.add()
    start = pose.configuration_of(record)
    record.proximal.object.location.x -= 30
    assert live.state_of(record).configuration[3] == pytest.approx(start[3] + 30, abs=1e-4)
    assert "outside the prism" in readout.flags(live.state_of(record))
    record.distal.object.location.y += 1
    proximal = scenes.world_vertices(record.proximal.object)
    record.id_data.condyle_pose.fe = 10
    assert pose.configuration_of(record) == pytest.approx([10, 0, 0, start[3] + 30, 1, 0], abs=1e-4)
    assert np.abs(scenes.world_vertices(record.proximal.object) - proximal).max() < 1e-4


def test_nothing_is_recomputed_while_nothing_moves(monkeypatch):
    record, calls = scenes.add(), []
    engine, inspect = joints.engine_of(record), BVHTreeEngine.inspect
    monkeypatch.setattr(BVHTreeEngine, "inspect", lambda *args: calls.append(1) or inspect(*args))
    state = live.state_of(record)
    assert live.shown(record) is state
    bpy.context.scene.frame_set(5)
    armatures.controls_of(record).rig.location = (100, 200, 300)
    record.distal.object.update_tag(refresh={"DATA"})
    record.id_data.condyle_prism.steps = 5
    assert live.state_of(record).inspection is state.inspection
    record.id_data.condyle_pose.fe = 20
    assert live.state_of(record).raw != state.raw
    assert (len(calls), joints.ready_engine(record)) == (2, engine)


def test_best_translation_is_the_best_of_the_prism():
    record = scenes.add()
    record.id_data.condyle_prism.steps = 3
    pose.set_configuration(record, [20, 0, 5, 2, 0, 0])
    assert readout.headline(live.state_of(record)) == "Not viable"
    assert len(live.state_of(record).inspection.crossing)
    bpy.ops.condyle.best_translation()
    state = live.state_of(record)
    every = np.c_[np.tile([20, 0, 5], (27, 1)), state.joint.prism.translations]
    assert state.raw == pytest.approx(np.nanmax(joints.engine_of(record).score(every).raw), abs=1e-5)
    assert readout.flags(state) == ["not calibrated"]
    record.id_data.condyle_pose.fe = 180
    with pytest.raises(RuntimeError, match="No translation of the prism is viable"):
        bpy.ops.condyle.best_translation()


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("name", ["toe", "ankle"])
def test_the_sliders_say_what_their_signs_do(name, side):
    """The samples lie straight, with distal at +X, dorsal at +Y and the animal's right at +Z."""
    record = scenes.add(sample_joint(name, side=side, detail=0.5))
    directions = {"distal": 1, "proximal": -1, "dorsal": 2, "plantar": -2, "animal’s right": 3, "animal’s left": -3}
    for axis, meaning in enumerate(meanings(record)[3:]):
        before = scenes.world_vertices(record.distal.object)[0]
        record.id_data.condyle_pose.translation[axis] += 1
        moved = scenes.world_vertices(record.distal.object)[0] - before
        assert moved @ [1, 2, 3] == pytest.approx(directions[meaning], abs=1e-3)


def test_a_keyed_mesh_is_scored_without_a_rig(capfd):
    record = scenes.by_hand(scenes.toe())
    record.distal.object.keyframe_insert("location")
    bpy.ops.condyle.fit_frames()
    assert "gets no rig" in capfd.readouterr().out
    assert frames.has_frames(record) and not bpy.data.armatures
    assert scenes.shown_raw(record) > 4.5


def test_rays_run_from_red_for_the_shortest_to_blue_for_the_longest():
    rays = Rays(np.zeros((4, 3)), np.tile([0.0, 0, 1], (4, 1)), np.array([3, np.nan, 1, 2]), np.zeros(4, dtype=int))
    ends, colours = drawing.hit_lines(rays)
    assert ends[:, 2].tolist() == [0, 3, 0, 1, 0, 2]
    assert colours[::2, [0, 2]].tolist() == [[0, 1], [1, 0], [0.5, 0.5]]
    assert drawing.miss_lines(rays, 5).tolist() == [[0, 0, 0], [0, 0, 5]]


def test_a_mesh_that_changes_with_the_frame_is_read_again():
    record, scene = scenes.add(), bpy.context.scene
    swelling = record.distal.object.modifiers.new("cartilage", "DISPLACE")
    for frame, strength in ((1, 0), (2, 0.4)):
        swelling.strength = strength
        swelling.keyframe_insert("strength", frame=frame)
    gaps = []
    for frame in (1, 2):
        scene.frame_set(frame)
        gaps.append(live.state_of(record).inspection.scores.gap[0])
    # The modifier moves each vertex outward by half its strength.
    assert gaps[0] - gaps[1] == pytest.approx(0.2, abs=0.02)


def test_inverse_kinematics_drives_a_chain_beside_another_in_one_armature():
    first, second = chain()
    aside = np.array(Matrix.Translation((0, 0, 50)))
    bones = {
        role: Bone(b.mesh.transformed(aside), {n: p.transformed(aside) for n, p in b.patches.items()}, aside @ b.frame)
        for role, b in (("proximal", first.proximal), ("distal", first.distal))
    }
    added = importing.add_joints(bpy.context.scene, "foot", [first, second, replace(first, name="other", **bones)])
    assert len(bpy.data.armatures) == 1
    for record in added:
        for bone in (armatures.controls_of(record).swing, armatures.controls_of(record).mobile):
            bone.lock_ik_x = bone.lock_ik_y = True
        bone.lock_ik_z = True
    solver = armatures.controls_of(added[1]).mobile.constraints.new("IK")
    solver.target, solver.chain_count = scenes.empty_at(Matrix.Translation((125, -50, 0))), 4
    bent, _, still = (live.state_of(record) for record in added)
    assert bent.configuration[0] < -10 and abs(still.configuration[0]) < 1e-3
    assert bent.raw == pytest.approx(scenes.raw_of(scenes.toe(), bent.configuration), abs=1e-4)
    assert scenes.relative(added[0]) == pytest.approx(matrices(bent.configuration, turning=True), abs=1e-4)
