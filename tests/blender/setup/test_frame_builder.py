"""Frames from landmarks and shapes, on the generated toe, whose condyles turn about the world's Z."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from blender import scenes
from condyle._blender.host import meshes
from condyle._blender.joint import frames, joints, pose
from condyle._blender.setup import fitting, landmarks, recipes


@pytest.fixture
def record(monkeypatch):
    """Its fixed frame has a recipe: X from a point on the shaft to the condyles' cylinder, and Z along that."""
    monkeypatch.setattr(fitting, "size_prism", lambda _: None)
    record = scenes.add()
    bpy.ops.condyle.fit_shape(shape="cylinder")
    cylinder, point = bpy.data.objects["Cylinder"], landmarks.add_point(record.proximal.object, [-60, -60, 0])
    recipe = record.id_data.condyle_builder.proximal
    recipe.origin, recipe.first.start, recipe.first.end, recipe.second.start = cylinder, point, cylinder, cylinder
    return record


def fixed(record):
    return frames.placed(record, "proximal", meshes.current_depsgraph()).world_frame


def in_use(record):
    return recipes.is_in_use(record, "proximal", meshes.current_depsgraph())


def test_a_built_frame_renames_the_pose_and_moves_no_bone(record, tmp_path):
    pose.set_configuration(record, scenes.POSE)
    before, raw = scenes.world_vertices(record.distal.object), scenes.shown_raw(record)
    assert not in_use(record)
    bpy.ops.condyle.build_frames()
    assert fixed(record) == pytest.approx(np.array(Matrix.Rotation(np.pi / 4, 4, "Z")), abs=0.15)
    assert pose.configuration_of(record)[:3] == pytest.approx([30 - 45, 5, 10], abs=0.3)
    assert scenes.world_vertices(record.distal.object) == pytest.approx(before, abs=1e-3)
    assert scenes.shown_raw(record) == pytest.approx(raw, abs=1e-4)
    pose.armatures.required_controls(record).rig.rotation_euler = 1, 2, 3
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert in_use(scenes.active())
    bpy.data.objects["Point"].location.y += 1
    assert not in_use(scenes.active())


def test_a_joint_without_frames_gets_the_built_one_and_a_fitted_one(monkeypatch):
    monkeypatch.setattr(fitting, "size_prism", lambda _: None)
    record = scenes.by_hand(scenes.toe(), np.diag([2.0, 2, 2, 1]))
    a, b, c = (landmarks.add_point(record.proximal.object, p) for p in ([0, 0, -3], [0, 0, 3], [0, 4, 1]))
    recipe = record.id_data.condyle_builder.proximal
    recipe.origin, recipe.midway, recipe.first_axis, recipe.second_axis = a, b, "z", "y"
    recipe.first.start, recipe.first.end, recipe.second.start, recipe.second.end = a, b, c, a
    recipe.second.reverse = True
    bpy.ops.condyle.build_frames()
    assert fixed(record) == pytest.approx(np.eye(4), abs=1e-6)
    assert joints.joint_of(record).distal.frame[:3, :3] == pytest.approx(np.eye(3), abs=0.05)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda recipe: setattr(recipe, "second_axis", "x"), "both axes are X"),
        (lambda recipe: setattr(recipe.first, "end", recipe.first.start), "starts and ends at one point"),
        (lambda recipe: setattr(recipe.first, "end", None), "'Point' has no axis of its own"),
        (lambda recipe: setattr(recipe.first.start, "location", (0, 0, 40)), "run along nearly one line"),
        (lambda recipe: setattr(recipe.second, "reverse", True), "or that frame's Z is"),
        (lambda recipe: bpy.ops.condyle.remove_landmark(name="Point"), "choose an origin"),
    ],
)
def test_a_recipe_that_gives_no_sound_frame_changes_nothing(record, spoil, message):
    spoil(record.id_data.condyle_builder.proximal)
    before = scenes.snapshot()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.condyle.build_frames()
    assert scenes.snapshot() == before


def test_a_shape_is_fitted_to_the_selected_faces_as_they_lie_in_the_world(record):
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3, location=(5, 6, 7))
    bpy.context.object.scale, bpy.context.scene.condyle_building.surface = (4, 2, 3), "selected"
    scenes.select_faces(bpy.context.object, [])
    with pytest.raises(RuntimeError, match="Select some faces"):
        bpy.ops.condyle.fit_shape(shape="ellipsoid")
    scenes.select_faces(bpy.context.object, range(200))
    bpy.ops.condyle.fit_shape(shape="ellipsoid")
    empty = bpy.data.objects["Ellipsoid"]
    assert landmarks.shape_of(empty)["radii"] == pytest.approx([2, 3, 4], abs=1e-4)
    world = meshes.world_matrix(empty, meshes.current_depsgraph())
    assert np.abs(world[:3]) == pytest.approx(np.array([[0, 0, 1, 5], [1, 0, 0, 6], [0, 1, 0, 7]]), abs=1e-4)
