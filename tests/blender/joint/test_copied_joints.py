"""A joint that is appended twice, or duplicated, has its original's key."""

import bpy
import pytest

from blender.scenes import active, add, toe
from condyle._blender.joint import joints, patches, records
from condyle._blender.results import measured


@pytest.fixture
def twins():
    record = add()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.duplicate()
    first, second = records.in_scene(bpy.context.scene)
    assert first == record and second.distal.object != first.distal.object
    return first, second


def test_a_renamed_copy_stays_the_active_joint(twins):
    _, copy = twins
    records.activate(bpy.context.scene, copy)
    copy.id_data.name = "the left one"
    assert active() == copy


def test_a_copy_has_motion_of_its_own(twins, tmp_path):
    for record, fe in zip(twins, (10, 40), strict=True):
        (path := tmp_path / f"{fe}.csv").write_text(f"frame,fe\n1,{fe}\n2,{fe}\n")
        records.activate(bpy.context.scene, record)
        bpy.ops.condyle.import_motion(filepath=str(path), keyframes=False)
    assert [measured.motion_of(record).configurations[0, 0] for record in twins] == [10, 40]
    bpy.ops.condyle.forget_motion()
    assert [measured.motion_of(record) is None for record in twins] == [False, True]


@pytest.mark.parametrize("swapped", [0, 1])
def test_a_linked_duplicate_has_marks_of_its_own(swapped):
    add()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.duplicate(linked=True)
    twins = records.in_scene(bpy.context.scene)
    assert twins[0].distal.object.data == twins[1].distal.object.data
    before = [patches.read_faces(twins[0], "distal", name).tolist() for name in ("medial", "lateral")]
    records.activate(bpy.context.scene, twins[swapped])
    bpy.ops.condyle.swap_patches(role="distal")
    assert active() == twins[swapped]
    for index, record in enumerate(twins):
        now = [patches.read_faces(record, "distal", name).tolist() for name in ("medial", "lateral")]
        assert now == (before[::-1] if index == swapped else before)
    assert joints.joint_of(twins[1 - swapped]).fingerprint == toe().fingerprint
