"""Refined actions are judged as Blender plays them: by BVHTree, and from the meshes' own matrices."""

import csv
import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from condyle._blender.host import keys
from condyle._blender.joint import importing, joints, pose, records
from condyle._blender.stride import checks, strides
from condyle._engines import create_engine
from condyle._jobs import strides as stride_jobs
from condyle._joints.pose import configurations_of, nearest_rigid
from made_feet import PHALANX, SEAT, made_foot, shift, straight, waving

ENGINES = {}


@pytest.fixture(autouse=True)
def kept_engines(monkeypatch):
    """Making engines would take most of these tests' time."""

    def engine_of(joint, name):
        key = joint.fingerprint, joint.max_raw, name
        return ENGINES.get(key) or ENGINES.setdefault(key, create_engine(joint, name))

    for module in (joints, stride_jobs):
        monkeypatch.setattr(module, "create_engine", engine_of)


def add_foot(cycle=None, links=slice(None)):
    scene = bpy.context.scene
    added = importing.add_joints(scene, "foot", [link.joint for link in made_foot().links[links]], seat=False)
    if cycle is not None:
        scene.frame_start, scene.frame_end = 1, len(cycle.frames)
        for record, values in zip(added, cycle.configurations[:, links].transpose(1, 0, 2), strict=True):
            pose.key_configurations(record, cycle.frames, values)
        scene.frame_set(1)
    return added


def played(chosen, last):
    """(2 · last - 1, joints, 6) configurations and their scores, half-frames included."""
    poses = []
    for half in range(2, 2 * last + 1):
        bpy.context.scene.frame_set(half // 2, subframe=half % 2 / 2)
        poses.append([])
        for record in chosen:
            joint = joints.joint_of(record)
            fixed = np.array(record.proximal.object.matrix_world) @ joint.proximal.frame
            mobile = np.array(record.distal.object.matrix_world) @ joint.distal.frame
            poses[-1].append(configurations_of(nearest_rigid(np.linalg.inv(fixed) @ mobile), turning=True))
    poses = np.array(poses)
    return poses, np.stack([joints.engine_of(r).score(poses[:, at]).score for at, r in enumerate(chosen)], axis=1)


def assert_passes(scores):
    assert scores[::2].min() >= 95
    assert np.isfinite(scores).all()


def keys_of(rig):
    return {(c.data_path, c.array_index): [tuple(p.co) for p in c.keyframe_points] for c in keys.curves_of(rig)}


def twisted_toe():
    return add_foot(waving(13, twist=30), slice(2, 4))


def test_refining_writes_a_new_action_that_passes_and_keeps_the_old():
    chosen = twisted_toe()
    rig = strides.armature_of(chosen[0])
    old, keys = rig.animation_data.action, keys_of(rig)
    assert played(chosen, 13)[1][12, 1] < 90
    bpy.ops.condyle.bake_scores()
    bpy.context.scene.frame_set(7)
    assert rig["score b2"] == pytest.approx(played(chosen, 13)[1][12, 1], abs=0.01)

    bpy.ops.condyle.refine_stride(workers=1)
    assert rig.animation_data.action.name == f"{old.name} refined"
    assert keys_of(rig).keys() == keys.keys(), "the old scores are no longer true"
    assert_passes(played(chosen, 13)[1])
    rig.animation_data.action = old
    assert old.use_fake_user
    assert keys.items() <= keys_of(rig).items()


def test_a_part_of_the_range_is_refined_and_the_rest_stays():
    chosen, settings = twisted_toe(), bpy.context.scene.condyle_stride
    before = played(chosen, 13)[0][::2]
    settings.use_range, settings.start, settings.end, settings.loop = True, 3, 10, "open"
    bpy.ops.condyle.refine_stride(workers=1)
    after, scores = played(chosen, 13)
    assert_passes(scores[4:19])
    np.testing.assert_allclose(after[::2][[0, 1, 10, 11, 12]], before[[0, 1, 10, 11, 12]], atol=1e-3)


def test_an_animators_own_armature_with_ik_is_read_and_mended():
    scene, chosen = bpy.context.scene, add_foot(straight(1), slice(2))
    scene.frame_end = 6
    meshes = [chosen[0].proximal.object, *(record.distal.object for record in chosen)]
    own = bpy.data.objects.new("own", bpy.data.armatures.new("own"))
    target = bpy.data.objects.new("target", None)
    for obj in (own, target):
        scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = own
    bpy.ops.object.mode_set(mode="EDIT")
    for at in range(3):
        bone = own.data.edit_bones.new(f"bone {at}")
        bone.head, bone.tail = (PHALANX * (at - 1), 0, 0), (PHALANX * at, 0, 0)
        bone.parent = own.data.edit_bones.get(f"bone {at - 1}")
    bpy.ops.object.mode_set(mode="OBJECT")
    for at, mesh in enumerate(meshes):
        mesh.parent, mesh.parent_type, mesh.parent_bone = own, "BONE", f"bone {at}"
        bpy.context.view_layer.update()
        mesh.matrix_world = Matrix.Identity(4)
    solver = own.pose.bones["bone 2"].constraints.new("IK")
    solver.target, solver.chain_count = target, 2
    for frame, place in ((1, (97, 0, -15)), (6, (88, 38, -20))):
        target.location = place
        target.keyframe_insert("location", frame=frame)
    before, scores = played(chosen, 6)
    assert not scores[-1].min() >= 95

    bpy.ops.condyle.check_stride()
    np.testing.assert_allclose(checks.last(scene).audit.cycle.configurations, before[::2], atol=1e-3)
    bpy.ops.condyle.refine_stride(workers=1)
    assert_passes(played(chosen, 6)[1])
    np.testing.assert_allclose(meshes[0].matrix_world, np.eye(4), atol=1e-4)
    own.animation_data.action = next(
        a for a in bpy.data.actions if a.name.startswith("own") and "refined" not in a.name
    )
    np.testing.assert_allclose(played(chosen, 6)[0], before, atol=1e-3)


def test_the_nearest_passing_pose_is_blended_into_a_copy_and_respects_locks():
    scene, chosen = bpy.context.scene, twisted_toe()
    rig = strides.armature_of(chosen[0])
    old, keys = rig.animation_data.action, keys_of(rig)
    before = played(chosen, 13)[0][::2]
    records.activate(scene, chosen[1])
    scene.frame_set(7)
    locks = chosen[1].id_data.condyle_stride
    locks.locked[2] = True
    with pytest.raises(RuntimeError, match=r"No pose of b2 .* with these locks"):
        bpy.ops.condyle.nearest_passing_pose()
    locks.locked = [True, False, False, False, False, False]
    bpy.ops.condyle.nearest_passing_pose()
    after, scores = (each[::2] for each in played(chosen, 13))
    assert 95 <= scores[6, 1] < 96.5
    assert after[6, 1, 0] == pytest.approx(before[6, 1, 0], abs=1e-3)
    np.testing.assert_allclose(after[:, 0], before[:, 0], atol=1e-3)
    bends = [np.abs(np.diff(poses[:, 1, 2], 2)).max() for poses in (after, before)]
    assert bends[0] <= bends[1]
    rig.animation_data.action = old
    assert keys_of(rig) == keys


def test_failing_frames_are_visited_in_turn_and_edits_are_noticed():
    cycle = straight(9)
    cycle.configurations[2, 0, 2] = cycle.configurations[6, 1, 2] = 30
    scene, chosen = bpy.context.scene, add_foot(cycle, slice(2))

    def jump(**options):
        bpy.ops.condyle.failing_frame(**options)
        return scene.frame_current, records.name_of(records.active(scene))

    assert [jump(), jump(), jump(), jump(backward=True)] == [(3, "a1"), (7, "a2"), (3, "a1"), (7, "a2")]
    assert not checks.is_stale(scene, checks.last(scene))
    pose.key_configurations(chosen[0], np.array([3]), np.array([[0, 0, 0, SEAT, 0, 0]]))
    assert checks.is_stale(scene, checks.last(scene))
    assert jump() == (7, "a2")


def test_a_loop_that_closes_after_the_scenes_range_gets_that_frame():
    chosen = twisted_toe()
    assert len(strides.sample_animation(bpy.context.scene, chosen).cycle.frames) == 13
    bpy.context.scene.frame_end = 12
    assert len(strides.sample_animation(bpy.context.scene, chosen).cycle.frames) == 13
    bpy.context.scene.condyle_stride.loop = "open"
    assert len(strides.sample_animation(bpy.context.scene, chosen).cycle.frames) == 12


def test_a_sheath_counts_against_the_ground():
    scene, chosen = bpy.context.scene, add_foot(straight(2), slice(2))
    scene.condyle_stride.use_ground, scene.condyle_stride.ground = True, -20
    assert not checks.current(scene).faults
    bpy.ops.mesh.primitive_cube_add(size=4)
    sheath = bpy.context.object
    sheath.parent = chosen[1].distal.object
    sheath.matrix_world = Matrix(shift(110, 0, -19).tolist())
    bpy.ops.condyle.check_stride()
    assert [fault[:3] for fault in checks.last(scene).audit.faults] == [("ground", "a2", [1, 2])]


def test_baked_rays_show_one_frame_at_a_time_and_the_action_exports(tmp_path):
    cycle = straight(3)
    cycle.configurations[1, 0, 3] = 5
    cycle.configurations[2, 0, 0] = -40
    scene, _ = bpy.context.scene, add_foot(cycle, slice(2))
    for _ in range(2):
        bpy.ops.condyle.bake_rays(rays=20, thickness=2)
    (rays,) = (obj for obj in scene.objects if obj.name.startswith("foot rig rays"))

    def rods(frame):
        scene.frame_set(frame)
        data = rays.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return np.array([vertex.co for vertex in data.vertices]).reshape(-1, 2, 4, 3)

    assert [len(rods(frame)) for frame in (1, 2, 4)] == [40, 20, 0]
    # Each rod ends on its condyle, of radius 10 less the groove; the second joint has swung down by 40°.
    centre = PHALANX * np.array([np.cos(np.radians(40)), -np.sin(np.radians(40))])
    ends = rods(3)[20:, 1]
    assert np.all(np.abs(np.linalg.norm(ends.mean(axis=1)[:, ::2] - centre, axis=1) - 9) < 1.3)
    np.testing.assert_allclose(np.linalg.norm(ends[:, 0] - ends[:, 2], axis=1), 0.06 * 9.3, rtol=0.01)

    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "foot.gltf"), export_format="GLTF_SEPARATE")
    exported = json.loads((tmp_path / "foot.gltf").read_text())
    moved = {exported["nodes"][each["target"]["node"]]["name"] for each in exported["animations"][0]["channels"]}
    assert {"a1", "a1 fe", "a2"} <= moved


def test_the_commands_check_and_refine_a_file(tmp_path, cli):
    twisted_toe()
    rough, refined, table = tmp_path / "walk.blend", tmp_path / "walk_refined.blend", tmp_path / "scores.csv"
    bpy.ops.wm.save_as_mainfile(filepath=str(rough))
    content = rough.read_bytes()
    done = cli("stride", "check", rough, "--json", "-o", table)
    summary, rows = json.loads(done.stdout), list(csv.DictReader(table.open()))
    assert (done.returncode, summary["passed"], summary["engine"]) == (1, False, "bvhtree")
    assert 7 in summary["failing_frames"]
    assert [int(row["frame"]) for row in rows if float(row["score"]) < 95] == summary["failing_frames"]
    assert float(rows[13 + 6]["lar"]) == pytest.approx(30)

    for arguments, words in (
        (("-o", rough), "one of the inputs"),
        (("--lock", "c1"), "b1, b2"),
        (("--threshold", 101), "at most 100"),
        (("--lock-frames", "9-3"), "rising range"),
        (("--action", "run"), "foot rig"),
    ):
        done = cli("stride", "refine", rough, *arguments)
        assert (done.returncode, words in done.stderr, refined.exists()) == (1, True, False), done.stderr

    done = cli("stride", "refine", rough, "--workers", 1, "--lock-frames", 7)
    assert done.returncode == 1
    assert "b2 scores below 95 on frame 7 " in done.stdout
    assert "exists" in cli("stride", "refine", rough).stderr
    assert cli("stride", "refine", rough, "--workers", 1, "-o", refined).returncode == 0
    assert cli("stride", "check", refined).returncode == 0
    assert rough.read_bytes() == content
    assert sorted(path.name for path in tmp_path.iterdir()) == [table.name, rough.name, refined.name]
