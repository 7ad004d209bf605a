"""Rigs as animators make them, on the sample's bones. Poses are judged from the vertices that Blender draws."""

import subprocess
import sys
from functools import partial
from importlib import import_module

import bpy
import numpy as np
import pytest

import condyle
from blender import animators, overrides
from blender.animators import FRAMES, WORST
from blender.stride.test_stride import kept_engines  # noqa: F401
from condyle._blender.host import keys, meshes
from condyle._blender.joint import joints, pose, records
from condyle._blender.stride import checks, strides
from condyle._blender.stride.writing import layers, outputs
from condyle._joints.pose import configurations_of, nearest_rigid
from condyle._samples.foot import deinonychus

NAMES = ["III_mtp", "III_ip1"]


@pytest.fixture
def toe():
    return animators.add_toe(lambda name: import_module(f"condyle.{name}"))


def sample_joints():
    return [joint for joint in deinonychus().joints if joint.name in NAMES]


def drawn_poses():
    """(frames and half-frames, joints, 6), from the sample's own frames."""
    given, chosen = sample_joints(), [records.named(bpy.context.scene, name) for name in NAMES]
    rests = [given[0].proximal.mesh.vertices, *(joint.distal.mesh.vertices for joint in given)]
    objects = list(dict.fromkeys(animators.bones_of(chosen)))
    drawn = np.concatenate([animators.motion(obj) for obj in objects], axis=1)
    bones = np.split(drawn, np.cumsum([len(rest) for rest in rests]), axis=1)
    placed = [animators.placements(rest, posed) for rest, posed in zip(rests, bones, strict=False)]
    relative = [
        np.linalg.inv(placed[at] @ j.proximal.frame) @ placed[at + 1] @ j.distal.frame for at, j in enumerate(given)
    ]
    return configurations_of(nearest_rigid(np.stack(relative, axis=1)), turning=True)


def passes():
    poses = drawn_poses()
    for at, joint in enumerate(sample_joints()):
        engine = joints.create_engine(joint, "bvhtree")
        if not (engine.viable(poses[:, at]).all() and engine.score(poses[::2, at]).score.min() >= 95):
            return False
    return True


def check_and_mend(**options):
    found = condyle.check_stride()
    assert WORST in found["failing_frames"] and 1 not in found["failing_frames"]
    np.testing.assert_allclose(checks.last(bpy.context.scene).audit.cycle.configurations, drawn_poses()[::2], atol=2e-3)
    found = condyle.refine_stride(workers=1, **options)
    assert found["passed"] and passes(), found["faults"]
    return found


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def test_skinned_and_connected_bones_keep_their_joints_and_are_mended_by_turning(toe, fresh_scene):
    rig = animators.own_rig(toe)
    animators.twist(rig.pose.bones["bone 2"])
    for frame in (WORST, 2, 1):
        fresh_scene.frame_set(frame)
        assert [condyle.scene_joint(name).fingerprint for name in NAMES] == [j.fingerprint for j in sample_joints()]
    assert toe[1].version == 1
    for link in strides.read_foot(toe).links:
        np.testing.assert_allclose(link.pivot, link.joint.proximal.frame[:3, 3], atol=1e-3)
    assert outputs.of_panel(fresh_scene, toe).kind == "action"
    check_and_mend()
    np.testing.assert_allclose(drawn_poses()[..., 3:] @ [1, 0, 0], drawn_poses()[:1, :, 3].repeat(17, axis=0), atol=0.3)
    assert not any(any(bone.location) for bone in rig.pose.bones)


def blend_weights(obj, _rig):
    obj.vertex_groups.new(name="bone 1").add(range(50), 0.5, "REPLACE")


def bend(_obj, rig):
    rig.data.bones["bone 2"].bbone_segments = 4


def subdivide(obj, _rig):
    obj.modifiers.new("Finer", "SUBSURF").levels = 1


def stretch(_obj, rig):
    for frame, scale in ((WORST, 1.2), (1, 1)):
        rig.pose.bones["bone 2"].scale.y = scale
        rig.pose.bones["bone 2"].keyframe_insert("scale", frame=frame)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (blend_weights, "weights for both 'bone 2' and 'bone 1'"),
        (bend, "'bone 2' is a Bendy Bone"),
        (subdivide, "reshaped by 'Finer'"),
        (stretch, "changes its shape or size on frame 1.5"),
    ],
)
def test_a_bone_that_truly_deforms_is_named(toe, spoil, words):
    rig = animators.own_rig(toe)
    animators.twist(rig.pose.bones["bone 2"])
    spoil(toe[1].distal.object, rig)
    with pytest.raises(condyle.CondyleError, match=f"'Phalanx III-2' .*{words}"):
        condyle.check_stride()


def test_bones_that_were_joined_into_one_skinned_mesh_are_carried_over_and_mended(toe, tmp_path):
    rig = animators.own_rig(toe, connected=False)
    bpy.ops.mesh.primitive_cube_add(location=rig.pose.bones["bone 2"].tail)
    animators.skin(bpy.context.object, rig, "bone 2")
    mesh = animators.join([*animators.bones_of(toe), bpy.context.object])
    animators.twist(rig.pose.bones["bone 2"])
    bpy.ops.condyle.carry_joints()
    assert [r.distal.identity for r in toe] == [(mesh, "bone 1"), (mesh, "Phalanx III-2 (Condyle)")]
    reopen(tmp_path / "one.blend")
    toe = strides.foot_records(bpy.context.scene)
    assert [(records.name_of(record), record.version) for record in toe] == [(name, 2) for name in NAMES]
    foot = strides.read_foot(toe)
    assert [link.joint.max_raw for link in foot.links] == [joint.max_raw for joint in sample_joints()]
    assert [[len(each.vertices) for each in link.attached] for link in foot.links] == [[], [8]]
    check_and_mend(write_as="layer", sparse=True)
    toe[1].distal.group = "gone"
    with pytest.raises(condyle.CondyleError, match="has no vertex group 'gone'"):
        condyle.scene_joint("III_ip1")


def test_joints_are_carried_to_an_unmarked_copy_that_lies_where_the_bones_do(toe):
    world = [meshes.read_data(obj.data).mesh.transformed(np.array(obj.matrix_world)) for obj in animators.bones_of(toe)]
    mesh = animators.join([meshes.create_object(bpy.context.collection, "copy", each) for each in world[::-1]])
    before = [pose.configuration_of(record) for record in toe]
    mesh.location.x = 100
    with pytest.raises(RuntimeError, match="holds no copy of a joint's bone"):
        bpy.ops.condyle.carry_joints()
    mesh.location.x = 0
    bpy.ops.condyle.carry_joints(mesh="copy")
    assert {record.bone(role).object for record in toe for role in records.ROLES} == {mesh}
    assert [joints.joint_of(record).max_raw for record in toe] == [joint.max_raw for joint in sample_joints()]
    np.testing.assert_allclose([pose.configuration_of(record) for record in toe], before, atol=1e-3)


PLAY = """
import sys, bpy, numpy
sys.path.append(sys.argv[1])
import animators
bpy.ops.wm.open_mainfile(filepath=sys.argv[2], use_scripts=False)
assert not hasattr(bpy.types.Object, "condyle_joint")
numpy.save(sys.argv[3], animators.motion(bpy.data.objects["Phalanx III-2"]))
"""


@pytest.mark.parametrize("bind", [animators.hang, animators.skin])
def test_a_layer_over_ik_leaves_the_control_live_and_goes_without_trace(toe, fresh_scene, tmp_path, bind):
    rig, last = animators.own_rig(toe, bind), toe[1].distal.object
    target = animators.add_ik(rig)

    def answer():
        """How far the toe's end moves as its control is lifted by 3 mm."""
        fresh_scene.frame_set(WORST)
        before = animators.vertices(last)
        end = np.linalg.norm(before - rig.pose.bones[-1].tail, axis=1).argmin()
        target.delta_location = 3 * rig.pose.bones[1].bone.matrix_local.col[0].xyz
        moved = np.linalg.norm(animators.vertices(last)[end] - before[end])
        target.delta_location = 0, 0, 0
        return moved

    rough, far, before = animators.motion(last), answer(), animators.inventory()
    assert outputs.of_panel(fresh_scene, toe).kind == "layer"
    assert check_and_mend(write_as="layer")["action"] is None
    assert far > 2 and answer() == pytest.approx(far, rel=0.1)
    mended, layer = animators.motion(last), layers.layer_of(toe)
    if bind is animators.skin:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "layer.blend"), copy=True)
        arguments = [animators.__file__.removesuffix("animators.py"), tmp_path / "layer.blend", tmp_path / "played.npy"]
        subprocess.run([sys.executable, "-c", PLAY, *arguments], check=True, capture_output=True)
        np.testing.assert_allclose(np.load(tmp_path / "played.npy"), mended, atol=1e-3)

    distances = []
    for share in (0.0, 0.5):
        layer["influence"] = share
        layer.update_tag()
        distances.append(np.abs(animators.motion(last) - rough).max() / np.abs(mended - rough).max())
    assert distances == pytest.approx([0, 0.5], abs=0.03)
    assert checks.is_stale(fresh_scene, checks.last(fresh_scene))
    if bind is animators.hang:
        # With the kink taken out of the controls, nothing is left to correct.
        target.animation_data.action, layer["influence"] = None, 0.0
        layer.update_tag()
        rough = animators.motion(last)
        bpy.ops.condyle.refine_stride(output="layer", workers=1)
        np.testing.assert_allclose(animators.motion(last), rough, atol=1e-3)
    bpy.ops.condyle.remove_layer()
    assert animators.inventory() == before
    np.testing.assert_allclose(animators.motion(last), rough, atol=1e-4)


@pytest.mark.parametrize("output", ["action", "layer"])
def test_an_overridden_link_is_mended_and_stays_so(toe, tmp_path, cli, output):
    collection = toe[0].id_data.users_collection[0]
    if output == "layer":
        collection.objects.link(rig := animators.own_rig(toe))
        animators.twist(rig.pose.bones["bone 2"])
    else:
        now = pose.configuration_of(toe[1])
        pose.key_configurations(toe[1], [1, WORST, FRAMES], now + np.outer([0, 25, 0], np.eye(6)[2]))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    overrides.override(tmp_path / "library.blend", collection.name, editable=False)
    bpy.context.scene.frame_end = FRAMES
    reopen(tmp_path / "shot.blend")
    assert not passes()
    done = cli("stride", "refine", tmp_path / "shot.blend", "--as", output, "--workers", 1)
    assert (done.returncode, f"Wrote the {output} " in done.stdout) == (0, True), done.stdout + done.stderr
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot_refined.blend"))
    assert passes()
    if output == "layer":
        bpy.ops.condyle.remove_layer()
        reopen(tmp_path / "again.blend")
        assert not passes() and not any(layers.NAME in obj.modifiers for obj in bpy.data.objects)


def as_imported(toe, bind):
    """An IK rig as FBX files bring them: turned, at a scale of 0.01, the parent of its meshes, and moving itself."""
    rig = animators.own_rig(toe, bind)
    target = animators.add_ik(rig)
    for obj in (target, *(each for each in animators.bones_of(toe) if each.parent is None)):
        obj.parent = rig
    rig.scale, rig.rotation_euler.x = (0.01,) * 3, np.pi / 2
    for frame in (FRAMES, 1):
        rig.location.y = frame / 10
        rig.keyframe_insert("location", frame=frame)
    return rig, target


def test_a_layer_repeats_with_cyclic_controls_while_the_rig_walks_on(toe):
    for curve in (curve for obj in as_imported(toe, animators.skin) for curve in keys.curves_of(obj)):
        curve.modifiers.new("CYCLES").mode_after = "REPEAT_OFFSET"
    assert 21 in condyle.check_stride(frames=(17, 25))["failing_frames"]
    condyle.refine_stride(workers=1, write_as="layer", frames=(1, FRAMES))
    assert condyle.check_stride(frames=(17, 25))["passed"]


@pytest.mark.parametrize("bind", [animators.hang, animators.skin])
def test_exports_hold_what_a_layer_corrects(toe, tmp_path, bind):
    def middles():
        drawn = animators.motion(bpy.data.objects["Phalanx III-2"])[::2]
        return (drawn.min(axis=1) + drawn.max(axis=1)) / 2

    rig, _ = as_imported(toe, bind)
    if bind is animators.hang:
        # Blender's glTF importer misplaces what hangs from the bones of a scaled armature.
        rig.scale = 1, 1, 1
    rough = middles()
    condyle.refine_stride(workers=1, write_as="layer")
    mended, before = middles(), animators.inventory()
    assert np.abs(mended - rough).max() > 0.1
    for name in ("toe.glb", "toe.fbx"):
        bpy.ops.condyle.export_feet(filepath=str(tmp_path / name))
    assert animators.inventory() == before
    np.testing.assert_allclose(middles(), mended, atol=1e-6)
    for name, read in (
        ("toe.glb", bpy.ops.import_scene.gltf),
        ("toe.fbx", partial(bpy.ops.import_scene.fbx, anim_offset=0)),
    ):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        read(filepath=str(tmp_path / name))
        assert bpy.data.objects["own"].type == "ARMATURE"
        np.testing.assert_allclose(middles(), mended, atol=1e-3)


def test_goals_follow_controls_that_a_script_retimes_under_a_layer(toe, fresh_scene):
    target = animators.add_ik(animators.own_rig(toe))
    toe[1].id_data.condyle_stride.planted = "1-2"
    condyle.refine_stride(workers=1, write_as="layer", frames=(1, FRAMES))
    for curve in keys.curves_of(target):
        for point in curve.keyframe_points:
            point.co.x += 10
        curve.update()
    found = condyle.refine_stride(workers=1, write_as="layer")
    assert (toe[1].id_data.condyle_stride.planted, found["frames"], found["failing_frames"]) == ("11-12", [11, 19], [])
