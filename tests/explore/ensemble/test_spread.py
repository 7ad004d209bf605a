"""The parts of an ensemble, on scores that are a formula and on flat bones."""

import numpy as np
import pytest

import shapes
from condyle import CondyleError
from condyle._explore.analysis.uncertainty import effects_of, spread_of
from condyle._explore.sweep.ensemble import WAVE, EnsemblePlan
from condyle._figures import palette
from condyle._figures.orbit import Cubes
from condyle._figures.pose_map import PoseMap
from condyle._geometry.mesh import Mesh
from condyle._geometry.solid import solid_of
from condyle._rigging.ensemble.ground import grounds_of
from made_results import hill, made, with_shares


def hills(rotations, centre, radii, island):
    return np.fmax(hill(rotations, centre, radii), island * hill(rotations, (20, 40, 90), (10, 10, 10)))


def test_growing_finds_a_region_that_has_moved_across_180_and_an_island_that_has_risen():
    plan = EnsemblePlan(made(lambda at: hills(at, (150, 0, 0), (21, 11, 11), 0.9), step=10))

    def rig(rotations):
        return 0.9 * hills(rotations, (-170, 10, 20), (61, 11, 21), 0.99)

    def best(rotations):
        return made(rig, scattered=rotations)

    rows, whole = plan.reach.swept(best), made(rig, step=10)
    found = np.sort(rows["key"][plan.reach.scores(rows["raw"]) >= 95])
    assert found.tolist() == np.flatnonzero(whole.at_least(95)).tolist()
    assert [20, 40, 90] in whole.rotations[found].tolist()
    assert len(np.unique(rows["key"])) == len(rows) < len(whole) / 20


def test_intervals_do_not_jump_at_180():
    result = made(lambda at: hill(at, (180, 0, 0)), step=10)
    fe, abad, lar = result.rotations.T
    ends = [(150, 200), (170, 230), (180, 190), (140, 170)]
    reached = np.array([(fe % 360 >= low) & (fe % 360 <= high) & (abad == 0) & (lar == 0) for low, high in ends])
    found = spread_of(result, reached)
    assert found["ranges"]["fe"] == {"low": [140, 180], "high": [170, 230], "all_round": 0}
    cube = 100 * 2 * np.degrees(np.sin(np.radians(5)))
    assert found["volume"] == pytest.approx([2 * cube, 7 * cube])
    assert found["overlap"] == pytest.approx([2 / 6, 4 / 9])
    assert (found["every_rig"]["poses"], found["any_rig"]["poses"], found["cut_off"]) == (0, 10, [])
    reached[1] = (abad == 0) & (lar == 0)
    assert spread_of(result, reached)["ranges"]["fe"] == {"low": [-5, 180], "high": [170, 355], "all_round": 1}


def test_a_region_at_the_end_of_a_partial_sweep_is_cut_off_but_a_held_angle_is_not():
    result = made(fe=(-100, 40), abad=(-30, 30), lar=(0, 0))
    assert spread_of(result, np.array([result.at_least()] * 2))["cut_off"] == ["fe"]


def test_the_choices_have_the_stated_size_and_their_effects_are_recovered():
    choices = EnsemblePlan(made(step=30), rigs=64).choices
    assert not choices[0].any() and set(choices[1:, 2]) == set(range(16))
    assert np.sqrt((choices[1:, :2] ** 2).mean(axis=0) + WAVE**2) == pytest.approx([1, 1], abs=1e-3)
    # Opposite at the two rotations, as when a region moves and keeps its volume.
    scores = 96 + np.outer(choices[:, 1], [2, -2]) + 0.1 * choices[:, 2:]
    found = effects_of(choices, scores)
    assert list(found["effects"].values()) == pytest.approx(choices.std(axis=0) * [0, 2, 0.1], abs=1e-5)
    assert found["matters_most"] == "distal_rims"
    assert effects_of(choices[:7], scores[:7])["matters_most"] is None


def test_a_refined_sweep_gives_its_own_grid_and_keeps_its_scale():
    def raw(rotations):
        return hill(rotations, (2, 2, 2))

    ranges = {"fe": (-20, 20), "abad": (-20, 20), "lar": (-20, 20)}
    refined = made(raw, refine=lambda at: np.abs(at).max(axis=1) < 10, **ranges)
    plan = EnsemblePlan(refined.subset(np.lexsort(refined.rotations.T[::-1])))
    with pytest.raises(CondyleError, match="no region to vary"):
        EnsemblePlan(plan.sweep, threshold=100)
    assert len(plan.original) == 8**3
    assert plan.reach.top == pytest.approx(25 * raw(np.zeros((1, 3)))[0])


def top_of_a_cube(cuts):
    cube = shapes.cube(32, cuts)
    x, y, z = cube.triangles.mean(axis=1).T
    square = (z == 16) & (np.abs(x) < 8) & (np.abs(y) < 8)
    return cube, {"medial": cube.subset(square & (x < 0)), "lateral": cube.subset(square & (x > 0))}


@pytest.mark.parametrize("separate", [False, True])
def test_a_rim_moves_by_its_distance_and_stops_at_the_other_patch(separate):
    bone, patches = top_of_a_cube(32)
    if separate:
        bone = top_of_a_cube(4)[0]
        patches = {name: Mesh(patch.vertices + np.array([0, 0, 0.1]), patch.faces) for name, patch in patches.items()}
    grounds = grounds_of(solid_of(bone), patches, 3)
    assert len(grounds) == 1 + separate
    for ground in grounds:
        for name, distances in ground.distances.items():
            grown, shrunk = (ground.mesh.subset(distances < move) for move in (2, -2))
            # Three sides move out, with round corners. The border between two faces of one mesh stays.
            assert grown.areas.sum() == pytest.approx(8 * 16 + 2 * 32 + 2 * np.pi, rel=0.03)
            assert shrunk.areas.sum() == pytest.approx(12 * (4 if separate else 6), rel=0.03)
            # A skirt's faces are not cut along the border, so one may lie across it.
            across = grown.triangles.mean(axis=1)[:, 0] * (1 if name == "medial" else -1)
            assert across.max() < 0.5 * separate
            assert grown.vertices[:, 2] == pytest.approx(16 + 0.1 * separate)


def test_the_map_is_solid_where_every_rig_agrees_and_faint_where_some_do():
    result = with_shares(made(step=10), (93, 95, 97))
    faint, solid = Cubes(PoseMap(result).by_share()).layers
    assert solid.rows.tolist() == np.flatnonzero(result.at_least(97)).tolist()
    assert faint.rows.tolist() == np.flatnonzero(result.at_least(93)).tolist()
    assert (solid.colour, solid.opacity) == (palette.HIGH, 1) and faint.opacity < 1
    with pytest.raises(CondyleError, match="only an ensemble's result has shares"):
        PoseMap(made(step=30)).by_share()
