"""Marking and fitting by hand: what each tool may change, and what it must leave alone."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from blender import scenes
from condyle._blender.host import meshes
from condyle._blender.joint import joints, live, patches, pose, records
from condyle._blender.joint.properties import ROLES
from condyle._files.meshes.mesh_file import read_mesh
from condyle._rigging.cautions import rig_cautions
from condyle._samples.foot import deinonychus
from condyle._samples.joints import sample_joint
from made_scans import DORSAL, foot_scans


def centres(obj):
    return meshes.array_of(obj.data.polygons, "center", np.float32, 3)


def face_at(obj, point):
    return int(np.linalg.norm(centres(obj) - point, axis=1).argmin())


def marks(record, role="proximal"):
    return [patches.read_faces(record, role, name) for name in ("medial", "lateral")]


def test_the_brush_removes_and_adds_within_its_radius_and_spares_the_other_patch():
    record = scenes.add()
    obj, (medial, lateral) = record.proximal.object, marks(record)
    face = face_at(obj, (9, 0, -2))
    near = np.linalg.norm(centres(obj) - centres(obj)[face], axis=1) < 4
    assert (near & lateral).any()
    bpy.ops.condyle.brush_patch(role="proximal", patch="medial", face=face, radius=4, remove=True)
    assert np.array_equal(marks(record), [medial & ~near, lateral])
    bpy.ops.condyle.brush_patch(role="proximal", patch="medial", face=face, radius=4)
    assert np.array_equal(marks(record), [medial | (near & ~lateral), lateral])


def test_growing_one_patch_never_eats_the_other():
    record = scenes.add()
    obj, (medial, _) = record.proximal.object, marks(record)
    bpy.ops.condyle.grow_patch(role="proximal", patch="lateral", face=face_at(obj, (9, 0, 5)), tolerance=1)
    assert np.array_equal(marks(record)[0], medial)
    with pytest.raises(RuntimeError, match="in the other patch"):
        bpy.ops.condyle.grow_patch(role="proximal", patch="lateral", face=face_at(obj, (9, 0, -5)))


def test_a_rim_moves_by_a_distance():
    """The condyles have a radius of 10, so 2 along them is 11.5° at each end of the arc."""
    record = scenes.add()
    middles = centres(record.proximal.object)

    def arc():
        crest = np.any(marks(record), axis=0) & (np.abs(np.abs(middles[:, 2]) - 5) < 1)
        return np.ptp(np.degrees(np.arctan2(middles[crest, 1], middles[crest, 0])))

    before = arc()
    bpy.ops.condyle.resize_patch(role="proximal", distance=2, shrink=True)
    assert before - arc() == pytest.approx(23, abs=6)
    bpy.ops.condyle.resize_patch(role="proximal", distance=2)
    assert arc() == pytest.approx(before, abs=6)
    assert (middles[marks(record)[0], 2] < 0).all() and (middles[marks(record)[1], 2] > 0).all()
    with pytest.raises(RuntimeError, match="would leave nothing"):
        bpy.ops.condyle.resize_patch(role="proximal", distance=50, shrink=True)


def test_the_split_moves_and_each_patch_keeps_its_name():
    record = scenes.add()
    whole, z = np.any(marks(record), axis=0), centres(record.proximal.object)[:, 2]
    bpy.ops.condyle.move_split(role="proximal", point=(9, 0, 3), normal=(0, 0, 1))
    assert np.array_equal(marks(record), [whole & (z < 3), whole & (z > 3)])


def test_alone_hides_everything_else_and_shows_only_that_again():
    record = scenes.add()
    for hidden in (False, True):
        bpy.ops.mesh.primitive_cube_add()
        bpy.context.object.hide_set(hidden)
    shown = set(bpy.context.visible_objects)
    for role in ROLES:
        bpy.ops.condyle.show_bone(role=role)
        assert bpy.context.visible_objects == [record.bone(role).object]
    bpy.ops.condyle.show_bone(role="both")
    assert set(bpy.context.visible_objects) == shown


def test_a_hip_casts_its_rays_from_the_socket(capfd):
    record = scenes.add(replace(sample_joint("hip", detail=0.5), rays_from="distal"))
    record.prism = ""
    bpy.ops.condyle.fit_frames()
    assert record.rays_from == "proximal" and "Rays now start from the proximal bone" in capfd.readouterr().out


def scanned_toe(fe):
    """Two joints of the generated foot in a scanned pose, each surface grown from one click."""
    foot, scans = deinonychus(), foot_scans(["III_mtp", "III_ip1"], fe)
    objects = [meshes.create_object(bpy.context.collection, name, mesh) for name, mesh in scans.items()]
    made = []
    for index, joint in enumerate(foot.joints[3:5]):
        bpy.ops.condyle.add_joint(name=joint.name)
        made.append(record := scenes.active())
        record.kind, record.side = joint.kind, joint.side
        for role, obj in zip(ROLES, objects[index:], strict=False):
            record.bone(role).object, bone = obj, getattr(joint, role)
            middle = bone.mesh.triangles.mean(axis=1) - bone.patches["medial"].centroid
            bpy.ops.condyle.grow_patch(role=role, face=int(np.linalg.norm(middle, axis=1).argmin()))
    return made


def fit(record):
    records.activate(bpy.context.scene, record)
    bpy.ops.condyle.fit_frames()


@pytest.mark.parametrize("up", [1, -1])
def test_orientation_is_unknown_all_along_a_chain_until_it_is_given_once(up):
    made = scanned_toe(0)
    assert all(record.bone(role).unoriented for record in made for role in ROLES)
    fit(made[0])
    assert "orientation" in [caution.kind for caution in rig_cautions(joints.joint_of(made[0]))]
    bpy.ops.condyle.orient_bone(role="proximal", dorsal=up * DORSAL)
    assert not any(record.bone(role).unoriented for record in made for role in ROLES)
    fit(made[1])
    for record in made:
        state = live.state_of(record)
        # On a left toe, Y is plantar.
        assert [up * bone.world_frame[1, 1] < -0.9 for bone in state.bones] == [True, True]
        assert not {"orientation", "stale_frames"} & {caution.kind for caution in rig_cautions(state.joint)}


@pytest.mark.parametrize("apart", [0, 300])
def test_fitting_keeps_a_scanned_pose_and_a_childs_too(apart):
    first, second = scanned_toe(-30)
    records.activate(bpy.context.scene, first)
    bpy.ops.condyle.orient_bone(role="proximal", dorsal=DORSAL)
    first.proximal.object.matrix_world = Matrix.Translation((0, 0, apart))
    fit(first)
    fit(second)
    assert pose.configuration_of(first)[0] == pytest.approx(0 if apart else -30, abs=6)
    np.testing.assert_allclose(second.proximal.object.matrix_world, second.distal.object.matrix_world, atol=1e-3)
    assert pose.configuration_of(second)[0] == pytest.approx(-30, abs=6)
    assert not live.state_of(second).outside_prism


@pytest.fixture
def knee(shared_data):
    """A living knee, posed as in the first frame of its scan. The tibia has no patches yet."""
    folder = shared_data / "human_knee"
    bpy.ops.condyle.add_joint()
    record = scenes.active()
    record.kind, record.unit = "hinge", "m"
    for role, name, file in (("proximal", "femur", "femur_surface.ply"), ("distal", "tibia", "tibia.ply")):
        bpy.ops.condyle.import_bone(role=role, filepath=str(folder / file))
        placement = np.loadtxt(folder / f"passive_{name}.tra", delimiter=",")[0].reshape(4, 4)
        record.bone(role).object.matrix_world = Matrix(placement.tolist())
    return record, read_mesh(folder / "tibia_surface.ply")


def test_each_tibial_plateau_keeps_its_faces_and_a_living_knee_its_pose(knee):
    record, plateaus = knee
    tibia, sizes = record.distal.object, []
    # On this right knee, medial is -Z.
    for patch, sign in (("medial", -1), ("lateral", 1)):
        middle = plateaus.vertices[sign * plateaus.vertices[:, 2] > 0].mean(axis=0)
        bpy.ops.condyle.grow_patch(role="distal", patch=patch, face=face_at(tibia, middle))
        sizes.append([int(each.sum()) for each in marks(record, "distal")])
    assert sizes[1][0] == sizes[0][0] > 300 and sizes[1][1] > 300
    condyles = centres(record.proximal.object)
    for patch, sign in (("medial", -1), ("lateral", 1)):
        # Behind the groove of the patella.
        scenes.select_faces(
            record.proximal.object, np.flatnonzero((sign * condyles[:, 2] > 0) & (condyles[:, 0] < 0.01))
        )
        bpy.ops.condyle.mark_patch(role="proximal", patch=patch, action="assign")
    before = scenes.world_vertices(tibia)
    bpy.ops.condyle.fit_frames()
    assert np.abs(scenes.world_vertices(tibia) - before).max() < 1e-5
    assert not live.state_of(record).outside_prism
