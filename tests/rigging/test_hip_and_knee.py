"""Hips and knees from scans. The scans stand in a world with x cranial, y left and z up, and are posed by hand."""

from dataclasses import replace
from functools import cache
from unittest import mock

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import condyle
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._files.result_file import header_of
from condyle._geometry.cleanup import clean_bone
from condyle._geometry.mesh import Mesh
from condyle._joints.pose import configurations_of
from condyle._rigging.anatomy import Anatomy
from condyle._rigging.chain import rig_bones
from condyle._rigging.frames import fit_frames
from condyle._rigging.leg.knee import mate_knee
from condyle._rigging.mating.ends import Shell
from condyle._rigging.scans import Link, Scan, cleaned_scan, find_links
from condyle._rigging.surfaces import surfaces_apart, surfaces_in_place
from condyle._samples.hindlimb.bones import AXES, MIDLINE, leg_bones

CRANIAL, LEFT, UP = np.eye(3)
KNEE = np.array([0, 0, -AXES[0]])
HIP_LINK = Link(0, 1, "hip")


@cache
def standing(side):
    """Pelvis, femur, tibia and metatarsus, with this side's hip on the origin and the leg straight down."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.c_[-UP, CRANIAL, LEFT * (1 if side == "left" else -1)]
    return [bone.mesh.transformed(matrix) for bone in leg_bones()[:4]]


@cache
def rigged():
    scans = [Scan(str(n), mesh, None if n else [0.2, 0.1, 1]) for n, mesh in enumerate(standing("right")[:3])]
    # These meshes are clean, and subdividing them would only take time.
    with mock.patch("condyle._rigging.chain.cleaned_scan", lambda mesh, _: Shell(mesh)):
        return rig_bones(scans, [HIP_LINK, Link(1, 2, "knee")], "right", "mm", placed=True)


@cache
def joints(side):
    """The right hip and knee as they were rigged. Of the left only the frames are made, as a prism takes long."""
    if side == "right":
        return [each.joint for each in rigged()]
    bones = [Shell(mesh) for mesh in standing(side)[:3]]
    scans = [Scan("", bone.mesh, [0.2, 0.1, 1]) for bone in bones]
    hip = surfaces_in_place(HIP_LINK, scans[:2], bones[:2], side, None)
    knee = surfaces_in_place(Link(1, 2, "knee"), scans[1:], bones[1:], side, hip.medial)
    head, condyles, facets = (
        {name: bones[at].mesh.subset(faces) for name, faces in patches.items()}
        for at, patches in zip((1, 1, 2), (hip.patches[1], *knee.patches), strict=True)
    )
    fitted = fit_frames("knee", side, Anatomy(bones[1].mesh, condyles, head), Anatomy(bones[2].mesh, facets))
    return [
        replace(
            right,
            side=side,
            proximal=replace(right.proximal, frame=own.proximal),
            distal=replace(right.distal, frame=own.distal),
        )
        for right, own in zip(joints("right"), (hip.fitted, fitted), strict=True)
    ]


@cache
def shells():
    return tuple(Shell(mesh) for mesh in standing("right")[:2])


def turn(start, end, degrees, about=(0, 0, 0)):
    """The 4×4 that turns the direction `start` towards `end`."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(degrees * np.cross(start, end), degrees=True).as_matrix()
    matrix[:3, 3] = about - matrix[:3, :3] @ about
    return matrix


def angles(joint, placement):
    relative = np.linalg.inv(joint.proximal.frame) @ placement @ joint.distal.frame
    fe, abad, lar = configurations_of(relative, turning=joint.turning)[:3]
    return fe % 360, abad, lar


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip(first @ second, -1, 1)))


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_signs_of_a_hip(side):
    hip, lateral = joints(side)[0], LEFT if side == "left" else -LEFT
    forward, out, toes_out = turn(-UP, CRANIAL, 30), turn(-UP, lateral, 20), turn(CRANIAL, lateral, 15)
    assert angles(hip, np.eye(4)) == pytest.approx((90, 0, 0), abs=2)
    assert angles(hip, forward) == pytest.approx((60, 0, 0), abs=2)
    assert angles(hip, out) == pytest.approx((90, 20, 0), abs=2)
    assert angles(hip, toes_out) == pytest.approx((90, 0, 15), abs=2)
    assert angles(hip, forward @ out @ toes_out) == pytest.approx((60, 20, 15), abs=2)
    assert degrees_between(hip.proximal.frame[:3, 2], LEFT) < 1
    assert np.abs([hip.proximal.frame[:3, 3], hip.distal.frame[:3, 3]]).max() < 0.5
    assert (hip.turning, hip.rays_from) == (False, "proximal")


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_signs_of_a_knee(side):
    knee, lateral = joints(side)[1], LEFT if side == "left" else -LEFT
    bent, inward = turn(-UP, -CRANIAL, 70, KNEE), turn(-UP, -lateral, 10, KNEE)
    toes_out = turn(CRANIAL, lateral, 15, KNEE)
    assert angles(knee, np.eye(4)) == pytest.approx((180, 0, 0), abs=2)
    assert angles(knee, bent) == pytest.approx((110, 0, 0), abs=2)
    assert angles(knee, inward) == pytest.approx((180, 10, 0), abs=2)
    assert angles(knee, toes_out) == pytest.approx((180, 0, 15), abs=2)
    assert angles(knee, bent @ inward @ toes_out) == pytest.approx((110, 10, 15), abs=2)
    assert degrees_between(knee.proximal.frame[:3, 2], -LEFT) < 1
    assert knee.proximal.frame[:3, 3] == pytest.approx(KNEE, abs=0.6)
    assert knee.turning


def test_a_sound_leg_is_rigged_as_it_lies_with_no_caution():
    for each in rigged():
        assert (each.articulated, each.cautions) == (True, ())


def test_a_knee_sweeps_across_the_seam_and_older_releases_refuse_its_result(tmp_path):
    knee = replace(joints("right")[1], rays=None)
    result = condyle.sweep(knee, tmp_path / "a.condyle", fe=(0, 360), abad=(0, 1), lar=(0, 1), step=60, workers=1)
    assert result.turning
    assert sorted(result.rotations[result.at_least(80), 0] % 360) == [60, 120, 180]
    assert header_of(result)["format"] > 1


def test_the_femur_is_found_in_the_side_of_the_pelvis():
    pelvis, femur, tibia, _ = standing("right")
    bent = tibia.transformed(turn(-UP, -CRANIAL, 80, KNEE))
    assert find_links([bent, pelvis, femur], 1, pelvis=True) == [(1, 2), (2, 0)]


def half_pelvis():
    pelvis = standing("right")[0]
    return Shell(clean_bone(pelvis.subset(pelvis.triangles.mean(axis=1)[:, 1] < -MIDLINE), 0))


def test_half_a_pelvis_needs_its_midsagittal_plane():
    bones = half_pelvis(), shells()[1]
    scans = Scan("pelvis", bones[0].mesh, [0.3, 0, 1]), Scan("femur", bones[1].mesh)
    with pytest.raises(condyle.CondyleError, match=r"no second acetabulum.*--midsagittal"):
        surfaces_in_place(HIP_LINK, scans, bones, "right", None)
    told = replace(scans[0], midsagittal=[7, -MIDLINE, 3, 0, -2, 0]), scans[1]
    found = surfaces_in_place(HIP_LINK, told, bones, "right", None)
    assert found.fitted.proximal[:3, :3] == pytest.approx(np.c_[CRANIAL, -UP, LEFT], abs=0.03)
    assert not found.fit_cautions


def test_bones_in_coordinates_of_their_own_give_the_same_hip():
    away = turn(UP, LEFT, 130, np.array([40.0, 9, 70]))
    femur = Shell(shells()[1].mesh.transformed(away))
    scans = (
        Scan("pelvis", shells()[0].mesh, [0.2, 0, 1], [-1, 0.2, 0]),
        Scan("femur", femur.mesh, away[:3, :3] @ [1, 0.3, 0], away[:3, :3] @ -UP),
    )
    fitted, hip = surfaces_apart(HIP_LINK, scans, (shells()[0], femur), "right").fitted, joints("right")[0]
    for found, wanted in ((fitted.proximal, hip.proximal), (np.linalg.inv(away) @ fitted.distal, hip.distal)):
        assert found[:3, :3] == pytest.approx(wanted.frame[:3, :3], abs=0.02)
        assert found[:3, 3] == pytest.approx(wanted.frame[:3, 3], abs=0.3)


def test_frames_fitted_to_marked_patches_say_what_they_guess():
    hip = joints("right")[0]
    with pytest.warns(condyle.CondyleWarning) as warned:
        fitted = fit_frames("hip", "right", *(Anatomy(b.mesh, b.patches) for b in (hip.proximal, hip.distal)))
    assert [str(each.message).split()[0] for each in warned] == ["dorsal", "medial"]
    assert fitted.proximal[:3, :3] == pytest.approx(np.c_[CRANIAL, -UP, LEFT], abs=0.03)
    assert fitted.distal[:3, :3] == pytest.approx(np.c_[-UP, -CRANIAL, LEFT], abs=0.03)


@pytest.mark.parametrize(
    ("kinds", "plane", "message"),
    [
        ("knee hip", "", "a hip must be the first joint"),
        ("knee ankle", "0 0 0 0 1 0", "is for the pelvis of a hip"),
        ("hip knee", "0 0 0 0 0 0", "normal is 0 0 0"),
    ],
)
def test_a_chain_that_makes_no_sense_is_refused(cli, tmp_path, kinds, plane, message):
    write_ply(mesh := tmp_path / "bone.ply", Mesh(np.eye(3), [[0, 1, 2]]))
    options = f"--kind {kinds} --side right --unit mm --dorsal 0 0 1 {'--midsagittal ' * bool(plane)}{plane}"
    done = cli("rig", mesh, mesh, mesh, "-o", tmp_path / "out", *options.split())
    assert done.returncode
    assert message in done.stderr


def test_the_ostrich_hip_and_knee_agree_with_their_source_model(shared_data):
    meshes = [read_mesh(shared_data / "ostrich_leg" / f"{name}.ply") for name in ("pelvis", "femur", "tibiotarsus")]
    scans = [Scan(str(n), mesh, UP) for n, mesh in enumerate(meshes)]
    bones = [cleaned_scan(mesh, 15) for mesh in meshes]
    hip = surfaces_in_place(HIP_LINK, scans[:2], bones[:2], "right", None)
    assert degrees_between(hip.fitted.proximal[:3, 2], LEFT) < 15
    assert np.linalg.norm(hip.fitted.proximal[:3, 3] - (-114.4, -46.9, 136.0)) < 15
    knee = surfaces_in_place(Link(1, 2, "knee"), scans[1:], bones[1:], "right", hip.medial)
    # This femur's medial condyle is cut off flat, so the axis is the pelvis's, and the user must be told.
    assert degrees_between(knee.held_axis, LEFT) < 15
    assert "too irregular to show an axis" in knee.fit_cautions[0]


def test_a_human_knee_agrees_with_its_authors_frame_and_surfaces(shared_data):
    femur, tibia, facets = (
        read_mesh(shared_data / "human_knee" / f"{name}.ply") for name in ("femur_surface", "tibia", "tibia_surface")
    )
    bones, down, medial = (cleaned_scan(femur, 15), cleaned_scan(tibia, 15)), np.array([0, -1.0, 0]), -UP
    askew = turn(medial, CRANIAL, 15)[:3, :3] @ medial
    mating = mate_knee(bones, (down, down), (askew, medial), "right")
    assert degrees_between(mating.trochleae[0].axis, medial) < 5
    assert np.linalg.norm(mating.trochleae[0].centre) < 0.005
    for faces, sign in zip(mating.patches[1].values(), (-1, 1), strict=True):
        theirs = facets.subset(sign * (facets.triangles.mean(axis=1)[:, 2] - facets.centroid[2]) > 0)
        assert np.linalg.norm(bones[1].mesh.subset(faces).centroid - theirs.centroid) < 0.005
