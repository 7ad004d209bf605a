"""Collisions that other tools miss or invent."""

import numpy as np
import pytest
import trimesh

from condyle._engines import create_engine
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.mesh import Mesh, joined
from condyle._geometry.topology import flipped, welded
from condyle._joints.bone import Bone
from shapes import any_two, bone, box, cube, joint_of

rules = pytest.mark.parametrize("rule", ["surface", "vertex"])


def viable(engine_name, fixed, mobile, offsets, rule="surface"):
    poses = np.c_[np.zeros((len(offsets), 3)), offsets]
    return create_engine(any_two(fixed, mobile, viability=rule), engine_name).viable(poses).tolist()


@rules
@pytest.mark.parametrize("sides", [(2, 0.5), (0.5, 2), (2, 1.999), (1.999, 2)])
def test_a_cube_inside_another_is_not_viable(engine_name, rule, sides):
    assert viable(engine_name, *map(cube, sides), [(0, 0, 0), (3, 0, 0)], rule) == [False, True]


def test_cubes_that_share_planes_cross_or_touch(engine_name):
    offsets = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (-2, 0, 0), (0, 2, 2), (2, -2, 2), (2.001, 0, 0), (2.001, 2, 0)]
    assert viable(engine_name, cube(2), cube(2), offsets) == [False] * 6 + [True] * 2


def test_frames_far_from_their_bones_lose_no_precision(engine_name):
    far = Mesh(cube(2).vertices + 1e5, cube(2).faces)
    assert viable(engine_name, far, cube(2), 1e5 + np.array([(2, 0, 0), (2.001, 0, 0)])) == [False, True]


def test_only_the_default_rule_sees_crossings_between_vertices(engine_name):
    bars, offsets = (box([-5, -1, -1], [5, 1, 1]), box([-1, -5, -1], [1, 5, 1])), [(0, 0, 1), (0, 0, 2), (0, 0, 2.001)]
    assert viable(engine_name, *bars, offsets) == [False, False, True]
    assert viable(engine_name, *bars, offsets, "vertex") == [True, True, True]


@rules
def test_a_point_beyond_a_sharp_edge_is_outside(engine_name, rule):
    corners = [(x, y, z) for z in (-1, 1) for x, y in ((0, 0), (-5, 0.5), (-5, -0.5))]
    wedge = Mesh(corners, [(0, 2, 1), (3, 4, 5), (0, 1, 4), (0, 4, 3), (1, 2, 5), (1, 5, 4), (2, 0, 3), (2, 3, 5)])
    offsets = [(0.5, 0.5, 0), (0.5, -0.5, 0), (-1, 0, 0)]
    assert viable(engine_name, wedge, cube(0.01), offsets, rule) == [True, True, False]


@rules
def test_an_open_shaft_is_as_good_as_closed(engine_name, rule):
    shaft = box([-10, -1, -1], [0, 1, 1], 3)
    shaft = shaft.subset(shaft.face_normals[:, 0] > -0.5)
    offsets = [(-5, 0, 0), (-9.9, 0, 0), (-10.3, 0, 0), (-12, 0.2, 0.1), (-5, 2, 0)]
    assert viable(engine_name, shaft, cube(0.5), offsets, rule) == [False, False, True, True, True]


@rules
def test_a_marrow_cavity_and_mixed_winding_change_nothing(engine_name, rule):
    hollow = joined(cube(4, 3), flipped(cube(3), np.ones(12, dtype=bool)))
    hollow = flipped(hollow, np.arange(len(hollow.faces)) % 3 == 1)
    offsets = [(0, 0, 0), (1.75, 0, 0), (2.1, 0, 0), (2.3, 0, 0)]
    assert viable(engine_name, hollow, cube(0.4), offsets, rule) == [False, False, False, True]
    assert viable(engine_name, cube(0.4), hollow, offsets, rule) == [False, False, False, True]


def winding_number(mesh, points):
    """By solid angles, which shares nothing with the engines' crossing counts."""
    a, b, c = np.moveaxis(mesh.triangles[None] - points[:, None, None], 2, 0)
    a, b, c = (each / np.linalg.norm(each, axis=-1, keepdims=True) for each in (a, b, c))
    cosines = (a * b + b * c + c * a).sum(axis=-1)
    return np.arctan2((a * np.cross(b, c)).sum(axis=-1), 1 + cosines).sum(axis=1) / (2 * np.pi)


@pytest.mark.parametrize("name", ["r_phalanx1", "r_phalanx4", "r_tarsometatarsus"])
def test_raw_scans_hold_what_their_outer_shell_holds(engine_name, shared_data, name):
    scan = welded(read_mesh(shared_data / "ostrich_raw" / f"{name}.stl"))
    pieces = trimesh.Trimesh(scan.vertices, scan.faces, process=False).split(only_watertight=False)
    largest = max(pieces, key=lambda piece: len(piece.faces))
    outer, random = Mesh(largest.vertices, largest.faces), np.random.default_rng(0)
    points = random.choice(scan.vertices, 120) + random.normal(0, 0.003, (120, 3))
    inside = np.abs(winding_number(outer, points)) > 0.5
    assert 20 < inside.sum() < 100
    joint = joint_of(Bone(scan, {"patch": outer.subset([0])}, np.eye(4)), bone(cube(1e-6), patch=[0]))
    assert np.array_equal(create_engine(joint, engine_name).viable(np.c_[points * 0, points]), ~inside)
