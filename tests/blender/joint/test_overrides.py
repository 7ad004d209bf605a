"""Linked and overridden rigs, and the getters and setters that Blender calls as it compares them."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

import condyle
from blender import overrides, scenes
from blender.scenes import POSE
from condyle._blender.host import file_state, meshes
from condyle._blender.joint import armatures, live, records
from condyle._joints.joint import Calibration
from condyle._joints.pose import matrices

STORED = Path(__file__).parents[1] / "version_1.blend"


def test_overriding_a_plain_rig_or_the_sample_foot_does_not_crash_blender(tmp_path):
    code = (
        "import bpy, condyle, overrides as o; condyle.register(); "
        f"print('made', o.override_often(o.plain_rig, {str(tmp_path)!r}, 25), "
        f"o.override_often(o.sample_foot, {str(tmp_path)!r}, 5) > 24)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=STORED.parent, capture_output=True, text=True)
    assert (done.returncode, "made 2 True" in done.stdout) == (0, True), done.stderr


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def set_pose(sliders, configuration):
    sliders.fe, sliders.abad, sliders.lar = configuration[:3]
    sliders.translation = configuration[3:]


@pytest.mark.parametrize("editable", [True, False])
def test_an_overridden_joint_is_posed_keyed_scored_and_calibrated(tmp_path, editable):
    scenes.add()
    # The library's own action is linked, and so takes no keys.
    bpy.ops.condyle.key_pose()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    overrides.override(tmp_path / "rig.blend", "test", editable=editable)
    bpy.context.scene.frame_set(10)
    set_pose(bpy.context.scene.condyle_pose, POSE)
    bpy.ops.condyle.key_pose()
    records.set_calibration(scenes.active(), Calibration(4.5, condyle.scene_joint().fingerprint))
    for _ in range(2):
        record = scenes.active()
        assert record.id_data.override_library and record.distal.object.override_library
        assert scenes.relative(record) == pytest.approx(matrices(POSE, turning=True), abs=1e-4)
        assert live.state_of(record).score == pytest.approx(100 * scenes.raw_of(scenes.toe(), POSE) / 4.5, abs=0.01)
        bpy.context.scene.frame_set(1)
        assert record.id_data.condyle_pose.fe == pytest.approx(0, abs=1e-4)
        bpy.context.scene.frame_set(10)
        reopen(tmp_path / "shot.blend")
    scenes.active().id_data.condyle_pose.fe = -20
    assert live.state_of(scenes.active()).configuration[0] == pytest.approx(-20)


def test_a_rig_of_the_first_release_can_be_overridden(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(STORED))
    overrides.override(STORED, bpy.data.objects["toe"].users_collection[0].name)
    for fe in (15, -15):
        record = records.named(bpy.context.scene, "toe")
        record.id_data.condyle_pose.fe = fe
        assert armatures.required_controls(record).rig.override_library
        assert live.state_of(record).configuration[0] == pytest.approx(fe)
        reopen(tmp_path / "shot.blend")


def test_getters_and_setters_evaluate_nothing_and_change_no_cache(tmp_path):
    scenes.add()
    bpy.ops.mesh.primitive_cube_add()
    reopen(tmp_path / "a.blend")
    scene, empty, cube = bpy.context.scene, scenes.active().id_data, bpy.data.objects["Cube"]
    count = file_state.changes().count
    set_pose(empty.condyle_pose, POSE)
    empty.condyle_prism.steps = 3
    for owner in (empty, scene):
        sliders = owner.condyle_pose
        assert [sliders.fe, sliders.abad, sliders.lar, *sliders.translation] == pytest.approx(POSE)
        assert owner.condyle_prism.steps == 3
    assert (cube.condyle_pose.fe, cube.condyle_prism.x[:]) == (0, (0, 0))
    assert not cube.is_property_set("condyle_joint")
    assert (file_state.changes().count, meshes._Readings.current().known) == (count, {})
    assert scenes.relative(scenes.active()) == pytest.approx(matrices(POSE, turning=True), abs=1e-4)
    assert file_state.changes().count > count


def test_sliders_follow_channels_and_constraints_that_a_script_has_just_set():
    record = scenes.add()
    sliders, swing = record.id_data.condyle_pose, armatures.required_controls(record).swing
    swing.rotation_euler.z = np.radians(25)
    assert sliders.fe == pytest.approx(25)
    limit = swing.constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_z, limit.max_z = "LOCAL", True, np.radians(30)
    sliders.fe, sliders.lar = 70, 4
    assert (sliders.fe, sliders.lar) == pytest.approx((30, 4), abs=1e-3)


@pytest.mark.parametrize("keyed", [False, True])
def test_an_ankles_flexion_reads_back_as_it_was_set(keyed):
    bpy.ops.condyle.load_sample(sample="ankle")
    sliders = scenes.active().id_data.condyle_pose
    assert sliders.fe == pytest.approx(180)
    if keyed:
        bpy.ops.condyle.key_pose()
    for fe in (150, 200, 90) if keyed else (150, -170, 200):
        sliders.fe = fe
        assert (sliders.fe, sliders.fe_ankle) == pytest.approx((fe, fe % 360), abs=1e-3)
