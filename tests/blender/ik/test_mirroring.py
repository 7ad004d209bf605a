"""The other foot is judged from where Blender puts its vertices, against the first foot's."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from blender.scenes import snapshot, world_vertices
from blender.stride.test_stride import add_foot
from condyle._blender.host import keys
from condyle._blender.joint import joints, live, records
from condyle._blender.stride import strides
from condyle._blender.stride.settings import CondyleStrideJoint
from made_feet import waving

SHIPPED = Path(__file__).parents[3] / "sample_rigs" / "generated_deinonychus.blend"
TRAVEL = np.array([120.0, 0, 0])


def walking():
    """Twelve frames a cycle, along X."""
    added = add_foot(waving(13, twist=10))
    rig = strides.armature_of(added[0])
    keys.key(rig, "location", [1, 13], np.array(rig.location) + np.outer([0, 1], TRAVEL))
    return added


def vertices(chosen, frame):
    bpy.context.scene.frame_set(frame)
    return np.concatenate([world_vertices(r.bone(role).object) for r in chosen for role in records.ROLES])


def test_the_other_foot_is_the_mirror_image_half_a_cycle_later(fresh_scene):
    added = walking()
    CondyleStrideJoint.of(added[1].id_data).planted = "1-8"
    bpy.ops.condyle.mirror_foot(plane="y")
    other = [records.named(fresh_scene, f"{records.name_of(record)}.L") for record in added]
    for frame, shown, ahead in ((1, 7, -0.5), (4, 10, -0.5), (7, 1, 0.5), (10, 4, 0.5), (13, 7, 0.5)):
        expected = (vertices(added, shown) + ahead * TRAVEL) * (1, -1, 1)
        assert vertices(other, frame) == pytest.approx(expected, abs=1e-3)
    assert {record.side for record in other} == {"left"}
    assert [joints.joint_of(record).max_raw for record in other] == [joints.joint_of(added[0]).max_raw] * 4
    assert CondyleStrideJoint.of(other[1].id_data).planted == "1-2, 7-13"


def test_by_default_it_stands_on_the_medial_side_and_clear_of_the_first(fresh_scene):
    added = walking()
    bpy.ops.condyle.mirror_foot()
    other = strides.foot_records(fresh_scene)
    # A right foot that walks along +X has its medial side towards +Y.
    assert 0 < vertices(other, 1)[:, 1].min() - vertices(added, 1)[:, 1].max() < 25


def test_frames_that_are_no_cycle_are_refused_unless_there_is_no_offset(fresh_scene):
    walking()
    fresh_scene.frame_end, before = 4, snapshot()
    with pytest.raises(RuntimeError, match="no cycle"):
        bpy.ops.condyle.mirror_foot()
    assert snapshot() == before
    assert bpy.ops.condyle.mirror_foot(offset=0) == {"FINISHED"}


def test_the_shipped_foot_mirrored_at_a_thousandth_keeps_all_twelve_scores():
    bpy.ops.wm.open_mainfile(filepath=str(SHIPPED))
    scene = bpy.context.scene
    chosen = strides.foot_records(scene)
    scene.frame_set(10)
    expected = [live.state_of(record).score for record in chosen]
    bpy.ops.condyle.mirror_foot()
    other = strides.foot_records(scene)
    strides.armature_of(other[0]).scale = (0.001,) * 3
    for record in other:
        record.unit = "m"
    scene.frame_set(10 + (scene.frame_end - scene.frame_start) // 2)
    assert len(other) == 12 and None not in expected and not set(other) & set(chosen)
    assert [live.state_of(record).score for record in other] == pytest.approx(expected, abs=0.01)
