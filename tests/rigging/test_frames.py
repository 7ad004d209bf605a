from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from condyle import CondyleError, CondyleWarning
from condyle._geometry.fits import Cylinder, Plane
from condyle._geometry.mesh import Mesh, joined
from condyle._joints.conventions import anatomical_frame, flipped_frame
from condyle._joints.pose import configurations_of
from condyle._rigging.frames import Anatomy, fit_frames
from condyle._samples.joints import sample_joint
from condyle._samples.long_bone import LongBone, Trochlea, generate

pytestmark = pytest.mark.filterwarnings("error::condyle.CondyleWarning")
# The generated bones of both limbs lie along these.
DISTAL, DORSAL, RIGHT = np.eye(3)


def placement(rotation=(0, 0, 0), shift=(0, 0, 0)):
    return np.r_[np.c_[Rotation.from_rotvec(rotation, degrees=True).as_matrix(), shift], [[0, 0, 0, 1]]]


def anatomy(bone, place=None, **others):
    place = np.eye(4) if place is None else place
    patches = {name: patch.transformed(place) for name, patch in bone.patches.items()}
    return Anatomy(bone.mesh.transformed(place), patches, **others)


def swapped(bone):
    return replace(bone, patches={"medial": bone.patches["lateral"], "lateral": bone.patches["medial"]})


def degrees_apart(a, b):
    return np.degrees(Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]).magnitude())


def as_posed(fitted):
    return configurations_of(np.linalg.inv(fitted.proximal) @ fitted.distal, turning=True)


@pytest.fixture(scope="module")
def toe():
    return sample_joint("toe", detail=0.5)


@pytest.mark.parametrize(
    ("name", "side", "axes", "straight"),
    [
        ("toe", "right", [DISTAL, DORSAL, RIGHT], 0),
        ("toe", "left", [-DISTAL, -DORSAL, RIGHT], 0),
        ("ankle", "right", [DISTAL, -DORSAL, -RIGHT], 180),
        ("ankle", "left", [-DISTAL, DORSAL, -RIGHT], 180),
    ],
)
def test_axes_of_each_convention_wherever_the_bones_lie(name, side, axes, straight):
    joint = sample_joint(name, side=side, detail=0.5)
    places = placement((20, -70, 40), (1000, 0, 5)), placement((-100, 10, 30), (3, -400, 0))
    fitted = fit_frames(joint.kind, side, anatomy(joint.proximal, places[0]), anatomy(joint.distal, places[1]))
    fixed, mobile = np.linalg.inv(places) @ [fitted.proximal, fitted.distal]
    expected = np.transpose(axes)
    assert degrees_apart(mobile, expected) < 1
    assert degrees_apart(fixed, expected @ placement((0, 0, straight))[:3, :3]) < 1
    np.testing.assert_allclose([fixed, mobile], [joint.proximal.frame, joint.distal.frame], atol=0.2)
    np.testing.assert_allclose(fitted.prism.bounds, joint.prism.bounds, rtol=0.015)
    assert fitted.prism.contains(as_posed(replace(fitted, proximal=fixed, distal=mobile))[3:])


def test_the_ostrich_gets_the_frames_and_prism_it_came_with(ostrich):
    fitted = fit_frames("mtp", "right", anatomy(ostrich.proximal), anatomy(ostrich.distal))
    assert degrees_apart(fitted.proximal, ostrich.proximal.frame) < 3
    # Its distal frame has the scan's axes, which are only roughly anatomical.
    assert degrees_apart(fitted.distal, ostrich.distal.frame) < 12
    for ours, bone in ((fitted.proximal, ostrich.proximal), (fitted.distal, ostrich.distal)):
        np.testing.assert_allclose(ours[:3, 3], bone.frame[:3, 3], atol=0.5)
    np.testing.assert_allclose(fitted.prism.bounds, ostrich.prism.bounds, rtol=0.02)


def test_a_chain_takes_x_and_z_from_the_far_condyles(toe):
    bone = generate(LongBone(62, Trochlea(10, 21), Trochlea(7.5, 16.5)), 1.5)
    # Twisted by 20° and bent up by 6 beyond the middle, so that neither the cotyles nor the principal axis can tell.
    share = np.clip((bone.mesh.vertices[:, :1] - 35) / 15, 0, 1)
    mesh = Mesh(
        Rotation.from_rotvec(20 * share * DISTAL, degrees=True).apply(bone.mesh.vertices.copy()) + 6 * share * DORSAL,
        bone.mesh.faces,
    )
    near, far = ({name: mesh.subset(faces) for name, faces in end.items()} for end in (bone.cotyles, bone.condyles))
    fitted = fit_frames("ip", "right", anatomy(toe.proximal), Anatomy(mesh, near, far))
    long_axis = np.array([62, 6, 0]) - fitted.distal[:3, 3]
    np.testing.assert_allclose(fitted.distal[:3, 0], long_axis / np.linalg.norm(long_axis), atol=0.01)
    assert fitted.distal[1, 2] == pytest.approx(-np.sin(np.radians(20)), abs=0.02)
    shapes = [(fit.role, type(fit.shape)) for fit in fitted.fits]
    assert shapes == [("proximal", Cylinder), ("distal", Plane), ("distal", Cylinder)]
    following = fit_frames("ip", "right", Anatomy(mesh, far, near), anatomy(toe.distal, placement(shift=(500, 0, 0))))
    assert degrees_apart(following.proximal, fitted.distal) < 3
    with pytest.raises(CondyleError, match="swapped at one end of the distal bone"):
        fit_frames("ip", "right", anatomy(toe.proximal), swapped(Anatomy(mesh, near, far)))


def test_an_ungual_ignores_its_claw(toe):
    vertices = toe.distal.mesh.vertices
    hooked = Mesh(vertices - np.maximum(vertices[:, :1] - 20, 0) ** 2 / 60 * DORSAL, toe.distal.mesh.faces)
    frames = {
        kind: fit_frames(kind, "right", anatomy(toe.proximal), Anatomy(hooked, toe.distal.patches)).distal
        for kind in ("ungual", "ip")
    }
    assert degrees_apart(frames["ungual"], np.eye(3)) < 2
    assert degrees_apart(frames["ip"], np.eye(3)) > 20


@pytest.mark.parametrize(
    ("fixed", "mobile"),
    [
        (None, placement()),
        (placement(shift=(2, -2, 6)), None),
        (placement((0, 0, 180)), placement((0, 0, 90), (40, 3, -5))),
    ],
)
def test_the_prism_suits_given_frames_at_every_flexion(toe, fixed, mobile):
    fitted = fit_frames("mtp", "right", anatomy(toe.proximal, frame=fixed), anatomy(toe.distal, frame=mobile))
    for given, kept in ((fixed, fitted.proximal), (mobile, fitted.distal)):
        assert given is None or np.array_equal(given, kept)
    for flexion in (-90, 0, 60):
        turned = replace(fitted, distal=placement((0, 0, flexion)) @ fitted.distal)
        assert fitted.prism.contains(as_posed(turned)[3:])
    assert np.ptp(fitted.prism.x) < 10


def test_cotyles_on_the_proximal_bone(toe):
    fitted = fit_frames("hinge", "right", anatomy(toe.distal), anatomy(toe.proximal))
    assert fitted.fits[0].role == "distal"
    for flexion in (-60, 0, 60):
        posed = as_posed(replace(fitted, distal=placement((0, 0, flexion)) @ fitted.distal))
        assert abs(posed[0]) == pytest.approx(abs(flexion), abs=1)
        assert fitted.prism.contains(posed[3:])


def test_a_hinge_with_one_patch_a_bone(toe):
    bones = [Anatomy(bone.mesh, {"patch": joined(*bone.patches.values())}) for bone in (toe.proximal, toe.distal)]
    with pytest.warns(CondyleWarning, match="does not tell medial from lateral"):
        fitted = fit_frames("hinge", "right", *bones)
    np.testing.assert_allclose(as_posed(fitted)[:3], 0, atol=1)


def test_patches_swapped_on_one_bone(toe):
    with pytest.raises(CondyleError, match="swapped on one bone"):
        fit_frames("mtp", "right", anatomy(toe.proximal), swapped(anatomy(toe.distal)))


def test_what_cannot_be_fitted_is_named(toe):
    upper, lower = anatomy(toe.proximal), anatomy(toe.distal)
    twice = replace(lower, patches=dict.fromkeys(lower.patches, lower.patches["medial"]))
    for kind, distal, message in [
        ("ball", lower, "ball joint has one patch a bone"),
        ("mtp", twice, "distal patches cover the same place"),
        ("mtp", replace(lower, patches={}), "distal bone needs"),
        ("mtp", replace(lower, frame=np.diag([2.0, 2, 2, 1])), "distal frame is scaled"),
    ]:
        with pytest.raises(CondyleError, match=message):
            fit_frames(kind, "right", upper, distal)


@pytest.mark.parametrize("axis", "xyz")
def test_a_flip_is_half_a_turn_about_the_frames_own_axis(axis):
    frame = anatomical_frame("mtp", "right", "distal", np.array([1.0, 2, 3]), np.array([1.0, 2, 0]), np.ones(3))
    np.testing.assert_allclose(
        flipped_frame(frame, axis), frame @ placement(180 * np.eye(3)["xyz".index(axis)]), atol=1e-12
    )
