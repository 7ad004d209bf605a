from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from condyle import CondyleError, CondyleWarning
from condyle._arrays import unit
from condyle._engines import create_engine
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.cleanup import clean_bone
from condyle._geometry.mesh import Mesh, joined
from condyle._joints.bone import Bone
from condyle._rigging.frames import Anatomy, fit_frames
from condyle._rigging.growing import Grower
from condyle._rigging.sides import medial_first
from condyle._rigging.splitting import plane_between, split_at, split_patch, split_plane
from condyle._samples.long_bone import LongBone, Trochlea, generate
from condyle._samples.surfaces import surface_of, union

LENGTH = 50
DORSAL = np.array([0.0, 1, 0])


@pytest.fixture(scope="module")
def bone():
    return generate(LongBone(LENGTH, Trochlea(10, 21), Trochlea(10, 21)), 1.2)


@pytest.fixture(scope="module")
def grower(bone):
    return Grower(bone.mesh)


def face_at(mesh, point):
    return int(np.linalg.norm(mesh.triangles.mean(axis=1) - point, axis=1).argmin())


def both(patches):
    return np.flatnonzero(patches["medial"] | patches["lateral"])


def as_scanned(mesh):
    """Unwelded, inside out, in metres, turned and far from the origin, with the faces in the same order."""
    corners = Rotation.from_rotvec([0.4, -1.1, 2]).apply(mesh.triangles[:, ::-1].reshape(-1, 3)) / 1000 + 3
    return Mesh(corners, np.arange(len(corners)))


@pytest.mark.parametrize("click", [(LENGTH + 10, 0, 6), (LENGTH, 8, 0), (LENGTH + 5, -8, -8)])
def test_one_click_takes_the_condyles_and_neither_shaft_nor_pits(bone, grower, click):
    faces = grower.grow(face_at(bone.mesh, click))
    assert np.isin(both(bone.condyles), faces).mean() > 0.98
    x, y, _ = bone.mesh.subset(faces).triangles.mean(axis=1).T
    assert np.abs(np.hypot(x - LENGTH, y) - 9).max() < 3


def test_a_click_in_each_cotyle_stops_at_the_rim(bone, grower):
    faces = np.union1d(*(grower.grow(face_at(bone.mesh, (12, 0, z))) for z in (-6, 6)))
    assert np.isin(both(bone.cotyles), faces).mean() > 0.98
    assert bone.mesh.face_normals[faces, 0].max() < -0.5


def test_more_tolerance_takes_more(bone, grower):
    face = face_at(bone.mesh, (LENGTH + 10, 0, 6))
    sizes = [len(grower.grow(face, tolerance)) for tolerance in (0, 0.2, 0.5, 1)]
    assert sizes[0] == 1
    assert (np.diff(sizes) > 0).all()


def test_growing_ignores_unit_place_winding_and_inner_shells(bone, grower):
    face, count = face_at(bone.mesh, (LENGTH + 10, 0, 6)), len(bone.mesh.faces)
    cavity = trimesh.creation.icosphere(1, radius=2)
    scanned = Grower(as_scanned(joined(Mesh(cavity.vertices + np.array([LENGTH + 6, 0, 6]), cavity.faces), bone.mesh)))
    ours, theirs = grower.grow(face), scanned.grow(face + len(cavity.faces)) - len(cavity.faces)
    assert len(np.setxor1d(ours, theirs)) < 0.03 * len(ours)
    for bad, tolerance, message in [
        (0, 0.5, "inside the bone"),
        (2 * count, 0.5, "not in the mesh"),
        (99, 2, "0 to 1"),
    ]:
        with pytest.raises(CondyleError, match=message):
            scanned.grow(bad, tolerance)


def test_a_ball_stops_at_its_neck():
    def field(points):
        x, y, z = np.moveaxis(points, -1, 0)
        neck = np.sqrt((x - np.clip(x, -40, 0)) ** 2 + y**2 + z**2) - 6
        return union(np.linalg.norm(points, axis=-1) - 10, neck, 2)

    mesh = surface_of(field, np.array([-47, -11, -11]), np.full(3, 11), 1.3)
    faces = Grower(mesh).grow(face_at(mesh, (7, 7, 0)))
    x = mesh.triangles.mean(axis=1)[:, 0]
    assert np.isin(np.flatnonzero(x > -5), faces).all()
    assert x[faces].min() > -11


@pytest.mark.parametrize("end", ["condyles", "cotyles"])
def test_a_split_follows_the_groove_or_ridge_even_off_centre(bone, end):
    z = bone.mesh.triangles.mean(axis=1)[:, 2]
    faces = both(getattr(bone, end))
    faces = faces[z[faces] < 5]
    larger, smaller = split_patch(as_scanned(bone.mesh), faces)
    assert np.array_equal(np.sort(np.r_[larger, smaller]), faces)
    assert z[larger].max() < 0.5
    assert z[smaller].min() > -0.5


def test_two_pieces_stay_apart(bone):
    z = bone.mesh.triangles.mean(axis=1)[:, 2]
    faces = both(bone.cotyles)
    pieces = faces[z[faces] < 2], faces[z[faces] > 4]
    for found, piece in zip(split_patch(bone.mesh, np.concatenate(pieces)), pieces, strict=True):
        assert np.array_equal(found, piece)
    with pytest.raises(CondyleError, match="whole articular surface"):
        split_patch(bone.mesh, faces[:2])


def test_a_plain_cylinder_is_split_half_way_with_a_warning():
    plain = generate(LongBone(LENGTH, Trochlea(10, 21), Trochlea(10, 21, groove=0)), 1.8)
    with pytest.warns(CondyleWarning, match="no groove"):
        halves = split_patch(plain.mesh, both(plain.condyles))
    assert {frozenset(half) for half in halves} == {frozenset(np.flatnonzero(x)) for x in plain.condyles.values()}


@pytest.mark.parametrize(("end", "other", "shift"), [("condyles", "cotyles", LENGTH), ("cotyles", "condyles", -LENGTH)])
def test_medial_is_certain_only_with_a_clue(bone, end, other, shift):
    medial, lateral = (np.flatnonzero(faces) for faces in getattr(bone, end).values())
    far = {name: bone.mesh.subset(faces) for name, faces in getattr(bone, other).items()}
    mate = {name: Mesh(patch.vertices + np.array([shift, 0, 0]), patch.faces) for name, patch in far.items()}
    for side, clue, expected in [
        ("right", {"dorsal": DORSAL}, medial),
        ("left", {"dorsal": DORSAL}, lateral),
        ("right", {"far": far}, medial),
        ("right", {"mate": mate}, medial),
    ]:
        halves = medial_first(bone.mesh, lateral, medial, side, **clue)
        assert halves.certain
        assert np.array_equal(halves.medial, expected)
    for clue in ({}, {"mate": far}, {"dorsal": np.array([0.0, 0, 1])}):
        assert not medial_first(bone.mesh, lateral, medial, "right", **clue).certain


def test_from_the_raw_ostrich_scans_to_a_working_joint(shared_data, ostrich):
    bones = []
    for name, click, dorsal in [
        ("r_tarsometatarsus", (0.015, -0.445, -0.012), (1, 0, 0)),
        ("r_phalanx1", (0.026, -0.001, -0.015), (0, 1, 0)),
    ]:
        mesh = clean_bone(read_mesh(shared_data / "ostrich_raw" / f"{name}.stl"))
        halves = medial_first(mesh, *split_patch(mesh, Grower(mesh).grow(face_at(mesh, click))), "right", dorsal=dorsal)
        bones.append(Anatomy(mesh, {"medial": mesh.subset(halves.medial), "lateral": mesh.subset(halves.lateral)}))
    fitted = fit_frames("mtp", "right", *bones)
    assert fitted.cylinder.radius == pytest.approx(0.0207, rel=0.1)
    assert fitted.proximal[:3, 2] @ ostrich.proximal.frame[:3, 2] > np.cos(np.radians(10))
    proximal, distal = (
        Bone(bone.mesh, bone.patches, frame)
        for bone, frame in zip(bones, (fitted.proximal, fitted.distal), strict=True)
    )
    joint = replace(ostrich, unit="m", proximal=proximal, distal=distal, prism=fitted.prism)
    ours, theirs = (
        create_engine(each, "compiled").best(np.outer([-30.0, 0, 30], [1, 0, 0])) for each in (joint, ostrich)
    )
    assert (ours.raw > 0.9 * theirs.raw).all()


def test_without_a_clue_the_order_does_not_follow_the_halves_sizes(bone):
    medial, lateral = (np.flatnonzero(faces) for faces in bone.condyles.values())
    for first, second in ((medial[::3], lateral), (medial, lateral[::3])):
        for given in ((first, second), (second, first)):
            halves = medial_first(bone.mesh, *given, "right")
            assert halves.medial is second and "orientation was not given" in halves.reason


def test_the_plane_of_a_split_is_given_and_can_be_moved(bone):
    faces, z = both(bone.condyles), bone.mesh.triangles.mean(axis=1)[:, 2]
    point, normal = split_plane(bone.mesh, faces)
    assert abs(normal[2]) > np.cos(np.radians(1)) and abs(point[2]) < 0.2
    larger, smaller = split_at(bone.mesh, faces, np.array([0, 0, 4.0]), np.array([0, 0, 2.0]))
    assert np.array_equal(larger, faces[z[faces] <= 4]) and np.array_equal(smaller, faces[z[faces] > 4])
    point, normal = plane_between(bone.mesh.subset(smaller), bone.mesh.subset(larger))
    assert normal[2] > np.cos(np.radians(2)) and point[2] == pytest.approx(4, abs=0.3)
    with pytest.raises(CondyleError, match="one side of the line"):
        split_at(bone.mesh, faces, np.array([0, 0, 40.0]), normal)


@pytest.fixture(scope="module")
def leg(shared_data):
    return cache(lambda name: clean_bone(read_mesh(shared_data / "ostrich_leg" / f"{name}.ply")))


@pytest.mark.parametrize("clue", [{}, {"dorsal": np.array([1.0, 0, 0])}])
def test_with_its_mate_a_birds_cotyles_stay_off_the_shaft_and_are_split_side_from_side(leg, clue):
    """In the source model this ankle's centre is at (-114.4, -101.2, -539.8), and it turns about y."""
    mesh, grower = leg("tarsometatarsus"), Grower(leg("tarsometatarsus"))
    top = np.flatnonzero(mesh.face_normals[:, 2] > 0.7)
    clicks = [top[face_at(mesh.subset(top), (-112, y, -570))] for y in (-122, -101, -82)]
    first, *others = (grower.grow(face, mate=leg("tibiotarsus")) for face in clicks)
    assert all(np.array_equal(first, other) for other in others)
    patch = mesh.subset(first)
    assert np.ptp(patch.vertices[:, 1]) > 55 and np.ptp(patch.vertices[:, 2]) < 25
    assert patch.areas[patch.face_normals[:, 2] < 0].sum() < 0.01 * patch.areas.sum()
    halves = [mesh.subset(half) for half in split_patch(mesh, first, **clue)]
    assert abs(unit(halves[0].centroid - halves[1].centroid)[1]) > np.cos(np.radians(30))
    assert halves[1].areas.sum() > 0.3 * patch.areas.sum()


def test_a_mate_that_lies_far_off_or_is_the_concave_one_changes_nothing(bone, grower):
    def moved(shift):
        return Mesh(bone.mesh.vertices + np.array([shift, 0, 0]), bone.mesh.faces)

    cotyle, condyle = face_at(bone.mesh, (12, 0, 6)), face_at(bone.mesh, (LENGTH + 10, 0, 6))
    assert np.array_equal(grower.grow(cotyle, mate=moved(-3 * LENGTH)), grower.grow(cotyle))
    assert np.array_equal(grower.grow(condyle, mate=moved(LENGTH)), grower.grow(condyle))
    assert np.isin(both(bone.cotyles), grower.grow(cotyle, mate=moved(-LENGTH))).mean() > 0.95


def test_a_fingers_shallow_cotyles_are_split_as_its_mates_halves_are(shared_data):
    """The finger runs along z with y dorsal, so its groove lies across x."""
    head, base = (clean_bone(read_mesh(shared_data / "fingers" / f"index_{n}.ply")) for n in ("proximal", "middle"))
    condyles = split_patch(head, Grower(head).grow(int(head.triangles.mean(axis=1)[:, 2].argmax())))
    mate = {"medial": head.subset(condyles[0]), "lateral": head.subset(condyles[1])}
    cotyles = Grower(base).grow(face_at(base, joined(*mate.values()).centroid), mate=head)
    for clue in ({}, {"dorsal": DORSAL}, {"mate": mate}):
        assert abs(split_plane(base, cotyles, **clue)[1][0]) > np.cos(np.radians(20))


def test_a_real_groove_is_followed(ostrich):
    mesh = joined(*ostrich.proximal.patches.values())
    axis = ostrich.proximal.frame[:3, 2]
    assert abs(split_plane(mesh, np.arange(len(mesh.faces)))[1] @ axis) > np.cos(np.radians(5))


def test_three_clicks_in_one_acetabulum_give_one_patch(leg):
    """The source model's hip is centred at (-114.4, -46.9, 136.0)."""
    mesh, centre = leg("pelvis"), np.array([-114.4, -46.9, 136.0])
    grower = Grower(mesh)
    patches = [grower.grow(face_at(mesh, centre + way)) for way in ((0, -4, 24), (22, -4, 8), (-22, -4, 8))]
    for faces in patches:
        assert len(np.intersect1d(faces, patches[0])) > 0.85 * len(np.union1d(faces, patches[0])) > 100
        assert np.linalg.norm(mesh.subset(faces).vertices - centre, axis=1).max() < 40
