"""A file of the first version opens whole. version_1.py says what was put into it."""

from pathlib import Path

import bpy
import numpy as np
import pytest

import condyle
import shapes
from blender import version_1
from condyle._blender.body import weighing
from condyle._blender.host import meshes
from condyle._blender.ik import ik_rigs
from condyle._blender.joint import armatures, frames, live, pose, records
from condyle._blender.setup import fitting


@pytest.fixture(autouse=True)
def opened(fresh_scene):
    bpy.ops.wm.open_mainfile(filepath=str(Path(version_1.__file__).with_suffix(".blend")))


def record(name):
    return records.named(bpy.context.scene, name)


def read(value, expected):
    """Blender's data, in the shape of what is expected."""
    if isinstance(value, bpy.types.ID):
        return f"<{value.name}>"
    if isinstance(expected, dict):
        return {key: read(getattr(value, key), each) for key, each in expected.items()}
    if isinstance(expected, list):
        return [read(*pair) for pair in zip(value, expected, strict=True)]
    return round(value, 6) if isinstance(value, float) else value


def test_every_setting_is_as_it_was_saved():
    assert bpy.data.version[:2] == (4, 3)
    owners = [(bpy.data.scenes["Set"], version_1.SET), (bpy.data.scenes["Untouched"], version_1.UNTOUCHED)]
    for owner, expected in owners + [(bpy.data.objects[name], each) for name, each in version_1.JOINTS.items()]:
        assert {key: read(getattr(owner, key), each) for key, each in expected.items()} == expected
    assert records.name_of(records.active(bpy.context.scene)) == "slabs"


def test_every_choice_keeps_its_number():
    for group, choices in version_1.ITEMS.items():
        properties = bpy.types.PropertyGroup.bl_rna_get_subclass_py(group).bl_rna.properties
        for name, items in choices.items():
            numbers = {item.identifier: item.value for item in properties[name].enum_items}
            assert [numbers[item] for item in items.split()] == list(range(len(items.split()))), (group, name)


def test_a_joint_has_its_bones_patches_prism_and_calibration():
    joint, made = condyle.scene_joint("slabs"), shapes.slabs()
    for role in records.ROLES:
        bone, original = getattr(joint, role), getattr(made, role)
        assert np.array_equal(bone.frame, np.eye(4))
        for mesh, expected in (bone.mesh, original.mesh), *((bone.patches[n], p) for n, p in original.patches.items()):
            assert sorted(mesh.triangles.tolist()) == sorted(expected.triangles.tolist())
    assert (joint.prism.bounds.tolist(), joint.prism.steps) == ([[1, -1, -1], [3, 1, 1]], 3)
    assert (joint.max_raw, joint.calibration.provisional) == (version_1.MAX_RAW, True)
    assert len(condyle.scene_joint("plate").proximal.patches["patch"].faces) == 8


def test_the_rig_plays_its_keys_and_is_scored():
    for frame, configuration in version_1.KEYS.items():
        bpy.context.scene.frame_set(frame)
        assert pose.configuration_of(record("slabs")) == pytest.approx(configuration, abs=1e-5)
    bpy.context.scene.frame_set(1)
    # Flat, parallel faces: every subscore is 1.
    assert live.state_of(record("slabs")).score == pytest.approx(100 * 5 / version_1.MAX_RAW)
    armature = armatures.required_controls(record("slabs")).rig
    assert armature["score slabs"] == pytest.approx(100 * 5 / version_1.MAX_RAW)
    assert [toe.target.name for toe in ik_rigs.ik_rig_of(armature).toes] == ["slabs tip target"]


def test_baked_rays_are_replaced_and_not_doubled():
    before = bpy.data.objects.keys()
    assert {"frame", "radius", "colour"} <= set(bpy.data.objects["slabs rig rays"].data.attributes.keys())
    bpy.ops.condyle.bake_rays()
    assert bpy.data.objects.keys() == before


def test_fitted_frames_keep_their_fits():
    bones = frames.both(record("toe"), meshes.current_depsgraph())
    assert [[fit["shape"] for fit in fitting.fits_of(bone)] for bone in bones] == [["cylinder"], ["plane"]]
    assert live.state_of(record("toe")).viable


def test_the_last_result_is_found_beside_the_file(tmp_path):
    condyle.sweep(condyle.scene_joint("slabs"), fe=(0, 5), abad=(0, 5), lar=(0, 5), engine="bvhtree",
                  output=tmp_path / "slabs.condyle")  # fmt: skip
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "moved.blend"))
    assert bpy.ops.condyle.open_result(filepath=bpy.data.objects["slabs"].condyle_result) == {"FINISHED"}


def test_the_body_is_weighed():
    """A box of 4 × 1 × 1 drawn at half size, with a cube of air of side 0.5 in its trunk."""
    found = weighing.build(bpy.context).found
    head, trunk, lung = 2 * 2 * 2, 6 * 2 * 2, 1
    assert found["mass"] == pytest.approx(head * 900 * 0.9 + (trunk - lung) * 1100)
