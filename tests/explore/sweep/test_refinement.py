import itertools
from dataclasses import replace

import numpy as np
import pytest

from condyle import CondyleError, CondyleWarning
from condyle._explore.analysis.comparison import compare
from condyle._explore.analysis.diagnostics import calibration_after, warnings_of
from condyle._joints.joint import Calibration
from hills import Hill

NEAR = {"fe": (-30, 30), "abad": (-30, 30), "lar": (-30, 30)}


def as_set(rotations):
    return set(map(tuple, np.asarray(rotations, dtype=float).tolist()))


def test_the_box_wraps_at_180_and_its_cells_replace_the_coarse_ones(small_toe):
    # 85 is reached 6° from the peak: at 175, -180 and -175, and at -5, 0 and 5.
    result = Hill((180, 0, 0), width=0.4).sweep(small_toe, refine="box", abad=(-30, 30), lar=(-30, 30))
    around = range(-7, 8)
    expected = itertools.product([(180 + turn + 180) % 360 - 180 for turn in around], around, around)
    assert as_set(result.rotations[result.cell == 1]) == as_set(list(expected))
    assert len(as_set(result.rotations)) == len(result) == 72 * 12 * 12 - 27 + 15**3
    assert (result.cell**3).sum() == 360 * 60 * 60


@pytest.mark.parametrize("mode", ["box", "grow"])
def test_scores_are_rescaled_to_a_peak_between_grid_points(small_toe, mode):
    hill = Hill((2, -1, 2))
    assert hill.sweep(small_toe, **NEAR).max_raw == pytest.approx(4 * 0.97)
    result = hill.sweep(small_toe, refine=mode, **NEAR)
    assert (result.max_raw, result.rotations[result.best].tolist()) == (4, [2, -1, 2])
    np.testing.assert_allclose(result.score, 100 - hill.distance(result.rotations))


def test_growing_finds_every_high_rotation_for_less_than_the_box(small_toe):
    hill = Hill((180, 0, 0), width=1.37)
    grown, boxed = (hill.sweep(small_toe, refine=mode, abad=(-40, 40), lar=(-40, 40)) for mode in ("grow", "box"))
    lattice = np.indices((45, 45, 45)).reshape(3, -1).T - 22
    ball = lattice[np.linalg.norm(lattice, axis=1) <= 15 * 1.37]
    ball[:, 0] = ball[:, 0] % 360 - 180
    assert as_set(grown.rotations[grown.at_least(85)]) == as_set(ball)
    assert (grown.cell == 1).sum() < 0.8 * (boxed.cell == 1).sum()
    assert (grown.cell**3).sum() == 360 * 80 * 80


def test_refinement_keeps_to_the_ranges_and_leaves_a_held_angle_alone(small_toe):
    result = Hill().sweep(small_toe, refine="box", fe=(0, 10), abad=(-5, 5), lar=(0, 0))
    assert as_set(result.rotations) == as_set(list(itertools.product(range(10), range(-5, 5), [0])))


def test_refinement_needs_a_coarser_step_than_its_own(small_toe):
    with pytest.raises(CondyleError, match="step above"):
        Hill().sweep(small_toe, refine="box", step=1, **NEAR)


def test_no_viable_pose_gives_a_result_without_scores(small_toe):
    result = Hill(reach=-1).sweep(small_toe, refine="grow", step=30)
    assert (len(result), result.best, result.max_raw) == (864, None, None)
    assert np.isnan(result.score).all()
    assert "no pose is viable" in warnings_of(result)[0]
    assert calibration_after(small_toe, result) is None


def test_a_partial_sweep_is_provisional_and_never_lowers_a_calibration(small_toe):
    part = Hill().sweep(small_toe, step=10, fe=(10, 30))
    assert part.provisional
    assert calibration_after(small_toe, part) == Calibration(3.6, small_toe.fingerprint, provisional=True)
    for stored, fingerprint, expected in [(3.9, small_toe.fingerprint, 3.9), (3.0, None, 3.6), (3.9, "stale", 3.6)]:
        joint = replace(small_toe, calibration=Calibration(stored, fingerprint))
        result = Hill().sweep(joint, step=10, fe=(10, 30))
        assert result.max_raw == calibration_after(joint, result).max_raw == expected
    joint = replace(small_toe, calibration=calibration_after(small_toe, part))
    assert calibration_after(joint, Hill().sweep(joint, step=30)) == Calibration(4, joint.fingerprint)


def test_winners_on_the_prisms_edge_are_named(small_toe):
    centre, low = small_toe.prism.bounds.mean(axis=0), small_toe.prism.y[0]
    assert warnings_of(Hill(translation=tuple(centre)).sweep(small_toe, **NEAR)) == []
    [message] = warnings_of(Hill(translation=(centre[0], low, 0)).sweep(small_toe, **NEAR))
    assert "edge at 100%" in message
    assert f"ty = {low:.4g}" in message


def test_overlap_and_difference_of_two_shifted_hills(small_toe):
    # Along fe alone, 95 is reached from -10 to 10 and from -5 to 15: four rotations in both, of six in either.
    line = {"fe": (-40, 40), "abad": (0, 0), "lar": (0, 0)}
    first, second = (Hill((peak, 0, 0), width=2.1, reach=30).sweep(small_toe, **line) for peak in (0, 5))
    comparison = compare(first, second)
    assert comparison.overlap == pytest.approx(4 / 6)
    assert comparison.shared == pytest.approx((0.8, 0.8))
    assert comparison.summary["viable_in_one"] == 2
    assert comparison.difference[comparison.rotations[:, 0] == 20] == pytest.approx(5 / 2.1)


def test_overlap_is_by_corrected_volume(small_toe):
    column = {"step": 60, "fe": (0, 0), "abad": (0, 61), "lar": (0, 0)}
    wide, narrow = Hill(width=100).sweep(small_toe, **column), Hill().sweep(small_toe, **column)
    assert compare(wide, narrow).overlap == pytest.approx(1 / (1 + np.cos(np.radians(60))))


def test_a_refined_sweep_is_compared_where_the_other_has_rows(small_toe):
    coarse, fine = Hill().sweep(small_toe, **NEAR), Hill().sweep(small_toe, refine="grow", **NEAR)
    comparison = compare(fine, coarse)
    assert (len(comparison.rotations), comparison.overlap, set(comparison.cell)) == (12**3, 1, {5})
    with pytest.warns(CondyleWarning, match="different grids"):
        assert len(compare(coarse, Hill().sweep(small_toe, step=10, **NEAR)).rotations) == 6**3
    with pytest.raises(CondyleError, match="no rotation in common"):
        compare(coarse, Hill().sweep(small_toe, fe=(1, 1)))


def test_a_coarse_sweep_that_sets_the_scale_gets_a_warning(small_toe):
    def warned(joint, **settings):
        return any("may miss the best pose" in each for each in warnings_of(Hill((9, 9, 9)).sweep(joint, **settings)))

    assert warned(small_toe, step=30)
    assert not warned(small_toe, step=10)
    assert not warned(small_toe, step=30, refine="grow", threshold=99)
    assert not warned(replace(small_toe, calibration=Calibration(4.0)), step=30)
