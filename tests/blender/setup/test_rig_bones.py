"""From raw scans to a rigged foot by the Rig Bones button, on the generated foot's bones."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scipy.spatial import cKDTree

import condyle
from blender import scenes
from condyle._blender.joint import armatures, joints, live, pose, records
from condyle._blender.joint.properties import ROLES
from condyle._blender.setup import reviews
from made_scans import DISTAL, DORSAL, SIDE, foot_scans, write_scans

TOE = ["III_mtp", "III_ip1"]


def imported(folder, scans):
    write_scans(folder, scans)
    bpy.ops.condyle.import_scans(directory=str(folder))
    return bpy.context.scene.condyle_scans


def in_order():
    return armatures.joints_of(armatures.required_controls(scenes.active()).rig)


def world_axis(record, role, axis):
    return live.state_of(record).bones[ROLES.index(role)].world_frame[:3, axis]


@pytest.fixture(scope="module")
def rigged_file(addon, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    settings = imported(folder := tmp_path_factory.mktemp("toe"), foot_scans(TOE))
    settings.side, settings.claws, settings.scans[0].dorsal = SIDE, False, DORSAL
    bpy.ops.condyle.rig_bones()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "toe.blend"))
    return folder / "toe.blend"


@pytest.fixture
def rigged(rigged_file, fresh_scene):
    bpy.ops.wm.open_mainfile(filepath=str(rigged_file))
    return in_order()


def test_the_button_says_what_only_the_user_knows(tmp_path):
    settings = imported(tmp_path, foot_scans(TOE))
    with pytest.raises(RuntimeError, match="Choose the side"):
        bpy.ops.condyle.rig_bones()
    settings.side = SIDE
    with pytest.raises(RuntimeError, match="Point out dorsal"):
        bpy.ops.condyle.rig_bones()
    settings.scans[0].dorsal = DORSAL
    for index, obj in enumerate(settings.objects()):
        obj.location.z = 500 * index
    with pytest.raises(RuntimeError, match="No scan lies end to end"):
        bpy.ops.condyle.rig_bones()
    assert not records.in_scene(bpy.context.scene)


def test_scans_that_were_moved_into_place_keep_their_coordinates_and_their_pose(tmp_path):
    scans = foot_scans(TOE, fe=-25)
    places = [Matrix.Translation((40 * n, -90, 7)) @ Matrix.Rotation(n + 1, 4, (1, 2, n)) for n in range(3)]
    own = {
        name: mesh.transformed(np.array(place.inverted()))
        for (name, mesh), place in zip(scans.items(), places, strict=True)
    }
    settings = imported(tmp_path, own)
    for obj, place in zip(settings.objects(), places, strict=True):
        obj.matrix_world = place
    settings.side, settings.claws = SIDE, False
    settings.scans[0].dorsal = np.array(places[0].inverted())[:3, :3] @ DORSAL
    bpy.ops.condyle.rig_bones()
    assert [record.kind for record in in_order()] == ["mtp", "ip"]
    for scan, place, mesh in zip(settings.scans, places, scans.values(), strict=True):
        np.testing.assert_allclose(scan.bone.matrix_world, place, atol=2e-3)
        assert np.median(cKDTree(scenes.world_vertices(scan.bone)).query(mesh.vertices)[0]) < 0.5
        assert scan.object.hide_get()
    for record in in_order():
        state = live.state_of(record)
        assert state.configuration[:3] == pytest.approx([-25, 0, 0], abs=8)
        assert state.score > 85 and not state.outside_prism
        assert condyle.scene_joint(records.name_of(record)).rigging.method == "mated"


def test_two_toes_apart_become_one_foot_on_the_trochleae_that_were_clicked(tmp_path):
    scans = foot_scans(["III_mtp", "IV_mtp"])
    metatarsus, *phalanges = scans.values()
    starts = [mesh.vertices[mesh.vertices[:, 0].argmin()] for mesh in phalanges]
    settings = imported(tmp_path, scans)
    settings.side, settings.lie = SIDE, "apart"
    for scan in settings.scans:
        scan.dorsal, scan.distal = DORSAL, DISTAL
    for scan, start in zip(settings.scans[1:], starts, strict=True):
        scan.parent, scan.end = (
            settings.scans[0].object,
            metatarsus.vertices[cKDTree(metatarsus.vertices).query(start)[1]],
        )
    bpy.ops.condyle.rig_bones()
    assert (len(bpy.data.armatures), len(in_order()), len({r.proximal.object for r in in_order()})) == (1, 2, 1)
    for record, start in zip(in_order(), starts, strict=True):
        state = live.state_of(record)
        assert abs(state.joint.proximal.frame[2, 3] - start[2]) < 15
        assert state.viable and not state.outside_prism


def test_rigging_again_replaces_and_a_folder_of_joint_files_is_one_chain(rigged, tmp_path):
    names, counts = [records.name_of(record) for record in rigged], (len(bpy.data.objects), len(bpy.data.meshes))
    bpy.ops.condyle.rig_bones()
    assert [records.name_of(record) for record in in_order()] == names
    assert (len(bpy.data.objects), len(bpy.data.meshes)) == counts
    before = [live.state_of(record).score for record in in_order()]
    for name in names:
        condyle.save_joint(condyle.scene_joint(name), tmp_path / "toe" / name / "joint.toml")
    for paths in ([tmp_path / "toe"], [tmp_path / "toe" / name / "joint.toml" for name in names]):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        for path in paths:
            bpy.ops.condyle.import_joint(filepath=str(path))
        assert (len(bpy.data.armatures), sum(bool(mesh.polygons) for mesh in bpy.data.meshes)) == (1, 3)
        assert [live.state_of(record).score for record in in_order()] == pytest.approx(before, abs=0.05)


def test_turning_over_renames_the_same_poses_and_keeps_the_scores(rigged):
    first, second = rigged
    # On a left toe, Y is plantar.
    assert world_axis(first, "proximal", 1) @ DORSAL < -0.9
    pose.set_configuration(first, pose.configuration_of(first) + np.array([20, 2, 3, 0, 0, 0]))
    before, vertices = [live.state_of(record) for record in rigged], scenes.world_vertices(second.distal.object)
    bpy.ops.condyle.turn_over()
    assert world_axis(first, "proximal", 1) @ DORSAL > 0.9
    assert np.abs(scenes.world_vertices(second.distal.object) - vertices).max() < 1e-2
    for record, old in zip(rigged, before, strict=True):
        new = live.state_of(record)
        assert new.configuration == pytest.approx(old.configuration * [-1, -1, 1, 1, -1, -1], abs=1e-2)
        assert new.score == pytest.approx(old.score, abs=0.05) and not new.outside_prism
        assert new.joint.distal.patches["medial"].digest == old.joint.distal.patches["lateral"].digest
        assert new.joint.rigging.scanned == pytest.approx(
            np.multiply(old.joint.rigging.scanned, [-1, -1, 1, 1, -1, -1])
        )
    up = np.array(second.distal.object.matrix_world)[:3, :3] @ DORSAL
    records.activate(bpy.context.scene, second)
    bpy.ops.condyle.turn_over(bones="distal")
    assert np.array(second.distal.object.matrix_world)[:3, :3] @ DORSAL @ up < -0.9
    assert "turned over" in joints.joint_of(second).rigging.fit_cautions[0]


def kinds(record):
    bpy.ops.condyle.review_joint()
    return [kind for kind, _ in reviews.stored(record).cautions]


def test_a_caution_is_stored_until_it_is_mended(rigged, tmp_path):
    record = scenes.active()
    assert reviews.stored(record).cautions == []
    # Scaling the whole rig leaves its frames and its scanned pose as good as they were.
    armatures.required_controls(record).rig.scale = (2, 2, 2)
    assert kinds(record) == []
    bpy.ops.condyle.resize_patch(role="distal", shrink=True)
    assert "stale_frames" in kinds(record)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert "stale_frames" in [kind for kind, _ in reviews.stored(scenes.active()).cautions]
    bpy.ops.condyle.fit_frames()
    assert "stale_frames" not in kinds(scenes.active())
