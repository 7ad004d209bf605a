"""A check is never given as current once the scene has changed."""

import csv

import bpy
import pytest

from blender import scenes
from condyle._blender.joint import armatures, importing, pose
from condyle._blender.stride import checks
from made_feet import made_foot, straight


@pytest.fixture
def toe(fresh_scene):
    """It lies level, 20 above the ground, with its tip planted, and passes."""
    added = importing.add_joints(fresh_scene, "foot", [link.joint for link in made_foot().links[:2]], seat=False)
    cycle, settings = straight(3), fresh_scene.condyle_stride
    for record, values in zip(added, cycle.configurations.transpose(1, 0, 2), strict=False):
        pose.key_configurations(record, cycle.frames, values)
    fresh_scene.frame_end, settings.use_ground, settings.ground = 3, True, -20
    added[1].id_data.condyle_stride.planted = "1-3"
    bpy.ops.condyle.check_stride()
    assert not checks.last(fresh_scene).audit.faults
    return added


def lower(toe):
    armatures.required_controls(toe[0]).rig.location.z -= 50


def change_tip(toe):
    toe[1].id_data.condyle_stride.tip = scenes.empty_at(toe[1].distal.object.matrix_world)


def twist_by_constraint(toe):
    limit = armatures.required_controls(toe[1]).mobile.constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_x, limit.min_x, limit.max_x = "LOCAL", True, 0.6, 0.6


def attach_sheath(toe):
    bpy.ops.mesh.primitive_cube_add(size=100)
    bpy.context.object.parent = toe[1].distal.object


def exported_faults(path):
    bpy.ops.condyle.export_stride(filepath=str(path))
    return {row["faults"] for row in csv.DictReader(path.open())} - {""}


@pytest.mark.parametrize("frame", [2, 40])
@pytest.mark.parametrize("edit", [lower, change_tip, twist_by_constraint, attach_sheath])
def test_an_edit_dims_the_check_and_is_exported(toe, fresh_scene, tmp_path, edit, frame):
    fresh_scene.frame_set(frame)
    check = checks.last(fresh_scene)
    assert not checks.is_stale(fresh_scene, check)
    edit(toe)
    assert checks.is_stale(fresh_scene, check)
    faults = exported_faults(tmp_path / "a.csv")
    assert checks.last(fresh_scene) is not check
    assert bool(faults) == (edit is not change_tip)


def test_what_has_nothing_to_do_with_the_foot_changes_no_check(toe, fresh_scene, tmp_path):
    check = checks.last(fresh_scene)
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.keyframe_insert("location")
    bpy.ops.condyle.bake_scores()
    bpy.ops.condyle.choose_joint(name="a2")
    assert scenes.active() == toe[1]
    for locked in (True, False):
        bpy.ops.condyle.lock_joint()
        assert toe[1].id_data.condyle_stride.locked[:] == (locked,) * 6
    assert not checks.is_stale(fresh_scene, check)
    assert exported_faults(tmp_path / "a.csv") == set() and checks.last(fresh_scene) is check
    with pytest.raises(RuntimeError, match="no joint named 'b1'; the joints are a1, a2"):
        bpy.ops.condyle.choose_joint(name="b1")


def test_a_script_checks_a_stride_with_goals_of_its_own(toe, addon, tmp_path):
    assert addon.check_stride()["passed"]
    found = addon.check_stride(frames=(1, 2), ground=100, csv=tmp_path / "a.csv")
    assert (found["frames"], {fault["kind"] for fault in found["faults"]}) == ([1, 2], {"ground"})
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + 2 * 2
    with pytest.raises(addon.CondyleError, match="auto, closed or open"):
        addon.refine_stride(loop="shut")
