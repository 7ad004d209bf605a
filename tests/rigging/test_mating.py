"""Patches and frames found from how two bones mate, on generated bones whose truth is known from their construction."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from condyle._geometry.mesh import Mesh, joined
from condyle._rigging.frames import Anatomy, fit_frames
from condyle._rigging.scans import Link, Scan, cleaned_scan, default_kinds, directions_from_clicks, find_links
from condyle._rigging.surfaces import surfaces_apart, surfaces_in_place
from condyle._samples.foot import deinonychus
from condyle._samples.joints import sample_joint

DISTAL, DORSAL, RIGHT = np.eye(3)


def placement(rotation=(0, 0, 0), shift=(0, 0, 0), scale=1):
    return np.r_[np.c_[scale * Rotation.from_rotvec(rotation, degrees=True).as_matrix(), shift], [[0, 0, 0, 1]]]


def degrees_apart(a, b):
    return np.degrees(Rotation.from_matrix(a[:3, :3].T @ b[:3, :3] / np.linalg.norm(a[:3, 0])).magnitude())


def share_on(patch, truth):
    """The share of a patch's area that lies on another patch, to within a face."""
    distances = cKDTree(truth.triangles.mean(axis=1)).query(patch.triangles.mean(axis=1))[0]
    return np.average(distances < 2 * np.sqrt(truth.areas.mean()), weights=patch.areas)


def mated(kind, side, scans, end=None):
    bones = [cleaned_scan(scan.mesh, 15) for scan in scans]
    found = surfaces_apart(Link(0, 1, kind, end=end), scans, bones, side)
    patches = [{k: bone.mesh.subset(f) for k, f in own.items()} for bone, own in zip(bones, found.patches, strict=True)]
    anatomy = (Anatomy(bone.mesh, own) for bone, own in zip(bones, patches, strict=True))
    return found, patches, fit_frames(kind, side, *anatomy, found.docked)


@pytest.mark.parametrize(("name", "side", "scale"), [("toe", "right", 1), ("toe", "left", 1e-3), ("ankle", "left", 50)])
def test_bones_in_any_coordinates_and_unit_with_rough_directions(name, side, scale):
    joint = sample_joint(name, side=side, detail=0.5)
    truths = joint.proximal, joint.distal
    places = placement((20, -70, 40), (9 * scale, 0, 0), scale), placement((-100, 10, 30), (0, -400 * scale, 0), scale)
    errors = placement((8, 4, -5)), placement((-7, 0, 7))
    scans = [
        Scan("bone", bone.mesh.transformed(place), (place @ error)[:3, 1], (place @ error)[:3, 0])
        for bone, place, error in zip(truths, places, errors, strict=True)
    ]
    found, patches, fitted = mated(joint.kind, side, scans)
    assert (found.rays_from, found.fit_cautions) == ("distal", ())
    for truth, place, own, frame in zip(truths, places, patches, (fitted.proximal, fitted.distal), strict=True):
        assert degrees_apart(place @ truth.frame, frame) < 4
        for key, patch in truth.patches.items():
            assert share_on(patch.transformed(place), own[key]) > 0.85
            assert share_on(own[key], patch.transformed(place)) > 0.7


def test_rays_start_from_a_concave_proximal_bone():
    """The toe from its tip, so that what was its right is its left."""
    joint = sample_joint("toe", detail=0.5)
    scans = [Scan("bone", bone.mesh, DORSAL, -DISTAL) for bone in (joint.distal, joint.proximal)]
    found, patches, fitted = mated("hinge", "right", scans)
    assert found.rays_from == "proximal"
    assert share_on(joint.distal.patches["lateral"], patches[0]["medial"]) > 0.85
    for frame in (fitted.proximal, fitted.distal):
        assert degrees_apart(np.diag([-1.0, 1, -1]), frame) < 4
        np.testing.assert_allclose(frame[:3, 3], 0, atol=1.5)


def test_shafts_that_are_cut_open_and_inside_out():
    joint = sample_joint("toe", detail=0.5)
    stubs = [bone.mesh.subset(np.abs(bone.mesh.triangles[:, 0, 0]) < 45) for bone in (joint.proximal, joint.distal)]
    scans = [Scan("bone", Mesh(stub.vertices, stub.faces[:, ::-1]), DORSAL, DISTAL) for stub in stubs]
    _, _, fitted = mated("mtp", "right", scans)
    assert fitted.proximal[:3, 2] @ RIGHT > np.cos(np.radians(2))
    np.testing.assert_allclose(fitted.proximal[:3, 3], 0, atol=0.7)


def test_a_point_chooses_among_trochleae_and_without_one_there_is_a_caution():
    joint = sample_joint("toe", detail=0.5)
    shifts = np.array([[-3, 0, -29], [0, 0, 0], [-5, 0, 29]])
    metatarsus = joined(*(joint.proximal.mesh.transformed(placement(shift=shift)) for shift in shifts))
    scans = Scan("metatarsus", metatarsus, DORSAL, DISTAL), Scan("phalanx", joint.distal.mesh, DORSAL, DISTAL)
    found, _, fitted = mated("mtp", "right", scans)
    assert "several articular ends" in found.fit_cautions[0]
    np.testing.assert_allclose(fitted.proximal[:3, 3], shifts[1], atol=0.7)
    found, _, fitted = mated("mtp", "right", scans, end=shifts[2] + (10, 0, -6))
    assert not found.fit_cautions
    np.testing.assert_allclose(fitted.proximal[:3, 3], shifts[2], atol=0.7)


@pytest.mark.parametrize(("turn", "shift", "articulated"), [(-60, 0, True), (20, 9, False)])
def test_one_dorsal_serves_a_flexed_or_roughly_placed_pair(turn, shift, articulated):
    joint = sample_joint("toe", detail=0.5)
    place = placement((0, 0, turn), (shift, 0, shift / 3))
    scans = Scan("first", joint.proximal.mesh, DORSAL), Scan("second", joint.distal.mesh.transformed(place))
    bones = [cleaned_scan(scan.mesh, 15) for scan in scans]
    found = surfaces_in_place(Link(0, 1, "mtp"), scans, bones, "right", None)
    assert found.articulated == articulated
    for key, faces in found.patches[1].items():
        assert share_on(joint.distal.patches[key].transformed(place), bones[1].mesh.subset(faces)) > 0.85


@pytest.mark.parametrize("inside_out", [False, True])
def test_two_clicks_give_a_bones_directions(inside_out):
    bone, place = sample_joint("toe", detail=0.5).proximal.mesh, placement((50, 20, -110), (30, 0, 7))
    middles = bone.triangles.mean(axis=1)
    end, top = (np.linalg.norm(middles - point, axis=1).argmin() for point in ((10, 3, 6), (-40, 20, 1)))
    mesh = Mesh(bone.vertices, bone.faces[:, :: -1 if inside_out else 1]).transformed(place)
    found = directions_from_clicks(mesh, *mesh.triangles.mean(axis=1)[[end, top]], mesh.face_normals[top])
    assert (np.sum(found * place[:3, :2].T, axis=1) > np.cos(np.radians(10))).all()


def test_toes_that_lie_side_by_side_are_linked_only_end_to_end():
    """Two generated toes, straight, with their first phalanges touching, on one metatarsus."""
    toe = [joint for joint in deinonychus().joints if joint.name.startswith("III")][:3]
    bones, place = [], np.eye(4)
    for joint in toe:
        place = place @ placement(shift=joint.proximal.frame[:3, 3])
        bones.append(joint.distal.mesh.transformed(place))
    beside = placement(shift=(0, 0, np.ptp(bones[0].vertices[:, 2])))
    metatarsus = joined(toe[0].proximal.mesh, toe[0].proximal.mesh.transformed(beside))
    stray = bones[2].transformed(placement(shift=(0, 200, 0)))
    meshes = [*bones[::-1], metatarsus, *(bone.transformed(beside) for bone in bones), stray]
    pairs = find_links(meshes, 3)
    assert pairs == [(3, 2), (2, 1), (1, 0), (3, 4), (4, 5), (5, 6)]
    assert default_kinds(pairs) == ["mtp", "ip", "ungual"] * 2
    assert default_kinds(pairs[:3], "ankle", claws=False) == ["ankle", "mtp", "ip"]
