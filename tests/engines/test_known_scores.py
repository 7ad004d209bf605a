"""Shapes whose scores follow from the formula by hand."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

import condyle
from condyle._engines import create_engine
from condyle._geometry.mesh import Mesh, joined
from condyle._joints.joint import Calibration
from condyle._joints.prism import Prism
from shapes import bone, box, facing, joint_of, slabs


def scored(joint, engine_name, configuration):
    scores = create_engine(joint, engine_name).score([configuration])
    assert scores.viable[0]
    assert scores.engine == engine_name
    return [*scores.subscores[0], scores.raw[0]]


def near(values):
    return pytest.approx(values, abs=1e-7)


def test_parallel_faces_score_five(engine_name):
    # Every ray runs through a vertex or an edge of the patch it hits.
    scores = create_engine(slabs(), engine_name).score([[0, 0, 0, 1.5, 0, 0]])
    assert [*scores.subscores[0], scores.raw[0], scores.gap[0]] == near([1, 1, 1, 1, 1, 5, 1.5])


@pytest.mark.parametrize("degrees", [1, 10, 20])
def test_tilting_costs_congruence_and_symmetry(engine_name, degrees):
    lift = 3 * np.sin(np.radians(degrees))
    symmetry, congruence = (2 - lift) / (2 + lift), 1 - degrees / 90
    expected = [1, 1, symmetry, congruence, congruence, 2 + symmetry + 2 * congruence]
    assert scored(slabs(), engine_name, [0, degrees, 0, 2, 0.1, 0]) == near(expected)


def test_sliding_off_costs_overlap(engine_name):
    assert scored(slabs(), engine_name, [0, 0, 0, 1, 3.5, 0]) == near([0.6, 0.6, 1, 1, 1, 3])


def test_a_ray_on_the_rim_hits(engine_name):
    assert scored(slabs(), engine_name, [0, 0, 0, 1, 2, 0]) == near([1, 1, 1, 1, 1, 5])


def test_a_medial_ray_sees_only_the_medial_patch(engine_name):
    assert scored(slabs(), engine_name, [0, 0, 0, 1, 0, 2.5]) == near([2 / 3, 1, 1, 1, 1, 5 / 3 + 2.5])


def test_a_side_without_hits_has_no_congruence_and_no_symmetry(engine_name):
    assert scored(slabs(), engine_name, [0, 0, 0, 1, 0, 4.5]) == near([0, 2 / 3, 0, 0, 1, 2 / 3 + 1 / 3])


def test_the_alternative_formula_weights_congruence_by_its_own_side(engine_name):
    joint = slabs(formula="alternative")
    assert scored(joint, engine_name, [0, 0, 0, 1, 0, 4.5]) == near([0, 2 / 3, 0, 0, 1, 2 / 3 + 2 / 3])


def test_no_hit_scores_zero_and_a_collision_has_no_score(engine_name):
    engine, poses = create_engine(slabs(), engine_name), [[0, 0, 0, 1, 30, 0], [0, 30, 0, 0.5, 0, 0]]
    scores = engine.score(poses)
    assert scores.viable.tolist() == [True, False]
    assert scores.raw[0] == 0
    assert np.isnan([scores.raw[1], *scores.subscores[1]]).all()
    # The medial rays start inside the bone, behind their patch.
    assert engine.score(poses, ignore_collision=True).raw[1] == near(1 + (2 / 3) / 2)


def test_a_hit_from_behind_is_a_miss(engine_name):
    assert scored(slabs(), engine_name, [180, 0, 0, 6, 0, 0]) == near([0] * 6)


def test_a_ray_takes_its_nearest_hit(engine_name):
    floor, shelf = box([-4, -8, -8], [0, 8, 8], 4), box([1, 0.5, -8], [2, 8, 8])
    upper, lower = joined(floor, shelf), box([0, -2, -2], [1, 2, 2], 4)
    joint = joint_of(bone(upper, patch=facing(upper, 1)), bone(lower, patch=facing(lower, -1)), kind="planar")
    # Of five rows of rays, three are 5 long and two are 3: mean 4.2, deviation 2·√0.24.
    symmetry = 1 - 2 * np.sqrt(0.24) / 4.2
    assert scored(joint, engine_name, [0, 0, 0, 5, 0, 0.3]) == near([1, 1, symmetry, 1, 1, 4 + symmetry])


def test_rays_can_start_from_the_proximal_bone(engine_name):
    # Of the 3 × 3 proximal vertices of a side, only that at y = 0, |z| = 4 is over its distal patch.
    assert scored(slabs(rays_from="proximal"), engine_name, [0, 0, 0, 1, 0, 0]) == near([1 / 9, 1 / 9, 1, 1, 1, 5 / 9])


def test_the_prism_turns_with_flexion_at_a_hinge_and_not_otherwise(engine_name):
    upper, lower = box([-2, -2, -2], [2, 2, 2]), box([0, -1, -1], [1, 1, 1], 2)
    bones = bone(upper, patch=upper.face_normals[:, 1] > 0.9), bone(lower, patch=facing(lower, -1))
    assert scored(joint_of(*bones, kind="hinge"), engine_name, [90, 0, 0, 3, 0, 0])[-1] == near(5)
    assert scored(joint_of(*bones, kind="planar"), engine_name, [90, 0, 0, 0, 3, 0])[-1] == near(5)


def test_a_ball_centred_in_its_socket_is_even_and_congruent(engine_name):
    sphere = trimesh.creation.icosphere(3)
    ball = Mesh(sphere.vertices, sphere.faces)
    # A cube-like block whose +X side is pressed in as a sphere of radius 1.5 about the origin.
    block = box([-3, -1, -1], [-1, 1, 1], 16)
    outward = block.vertices / np.linalg.norm(block.vertices, axis=1, keepdims=True)
    socket = Mesh(outward * (0.5 - block.vertices[:, :1]), block.faces)
    cup, head = bone(socket, patch=facing(block, 1)), bone(ball, patch=np.ones(len(ball.faces), dtype=bool))
    joint = joint_of(cup, head, kind="ball", rays_from="proximal")
    overlap, _, symmetry, congruence, _, _ = scored(joint, engine_name, [40, 20, -70, 0, 0, 0])
    assert overlap == 1
    # Facets sag by at most 0.005 of a gap of 0.5, and tilt by a few degrees.
    assert symmetry > 0.99
    assert congruence > 1 - 4 / 90


@pytest.mark.parametrize("prune", [True, False])
def test_the_best_translation_is_kept_and_ties_go_to_the_centre(engine_name, prune):
    engine = create_engine(slabs(prism=Prism((-1, 3), (0, 6), (0, 0), 3)), engine_name)
    best = engine.best([[0, 0, 0], [0, 10, 0], [0, 90, 0]], prune=prune)
    assert best.viable.tolist() == [True, True, False]
    # Level, tx = 1 and 3 tie; tilted, the wider gap is the more even.
    assert best.configurations[:2, 3:].tolist() == [[1, 0, 0], [3, 0, 0]]
    assert np.isnan(best.configurations[2, 3:]).all()


def test_scores_are_percentages_of_a_current_calibration_only():
    joint, pose = slabs(calibration=Calibration(4.0)), [[0, 0, 0, 1, 0, 0]]
    assert condyle.score(joint, pose).score == near([125])
    assert np.isnan(condyle.score(slabs(), pose).score).all()
    with pytest.warns(condyle.CondyleWarning, match="stale"):
        assert np.isnan(condyle.score(replace(joint, formula="alternative"), pose).score).all()


def test_a_pose_outside_the_prism_is_flagged():
    with pytest.warns(condyle.CondyleWarning, match="outside the prism: 1"):
        scores = condyle.score(slabs(), [[0, 0, 0, 1e7, 0, 0], [0, 0, 0, 2, 0, 0], [np.nan] * 6])
    assert scores.raw[:2] == near([5, 5])
    assert np.isnan(scores.raw[2])


def test_each_ray_has_its_own_length_and_a_miss_has_none(engine_name):
    rays = create_engine(slabs(), engine_name).rays([0, 10, 0, 2, 3.5, 0])
    x, y, z = rays.origins.T
    assert np.allclose(rays.directions, [-np.cos(np.radians(10)), 0, np.sin(np.radians(10))])
    assert np.array_equal(rays.patch, z > 0)
    assert np.allclose(rays.lengths, np.where(y < 4, x / np.cos(np.radians(10)), np.nan), equal_nan=True)
