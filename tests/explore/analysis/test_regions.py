import math

import numpy as np
import pytest

from condyle._explore.analysis import regions
from condyle._explore.analysis.regions import alpha_shape, region_of
from condyle._explore.lookup import locate
from made_results import hill, made

# 360 · 360 · 2 · 180/π, and 100 · 40 · 2 · sin 30° · 180/π.
WHOLE, BOX = 14_851_066, 229_183


def level(rotations):
    return np.ones(len(rotations))


@pytest.mark.parametrize("step", [5, 15])
def test_all_of_pose_space_by_cells(step):
    result = made(level, step=step)
    region = region_of(result, result.viable)
    assert round(region.cell_volume) == WHOLE
    assert [str(span) for span in region.ranges] == ["all round", f"−90° to {90 - step}°", "all round"]


@pytest.mark.parametrize("refine", [None, lambda rotations: rotations[:, 0] < 20])
def test_a_box_by_cells(refine):
    result = made(level, fe=(2.5, 100), abad=(-27.5, 30), lar=(-17.5, 20), refine=refine)
    assert round(region_of(result, result.viable).cell_volume) == BOX


@pytest.mark.parametrize("low", [0, 130])
def test_a_box_by_alpha_shape_wherever_it_lies(low):
    result = made(level, fe=(low, low + 101), abad=(-30, 31), lar=(-20, 21))
    # Straight edges in place of the cosine's arcs lose (5°)² / 12 = 0.06%.
    assert alpha_shape(result, result.viable).volume == pytest.approx(BOX, rel=1e-3)
    assert str(region_of(result, result.viable).ranges[0]) == f"{low}° to {low + 100}°"


def test_an_alpha_shape_closes_round_the_circle_and_keeps_a_gap_open():
    ring = made(level, abad=(-30, 31), lar=(0, 11))
    assert alpha_shape(ring, ring.viable).volume == pytest.approx(BOX * 3.6 / 4, rel=2e-3)
    apart = (np.abs(ring.rotations[:, 0]) >= 30) & (np.abs(ring.rotations[:, 0]) <= 80)
    assert alpha_shape(ring, apart).volume == pytest.approx(BOX / 4, rel=2e-3)


def test_a_thinned_alpha_shape_keeps_the_surface(monkeypatch):
    monkeypatch.setattr(regions, "_MOST_POINTS", 1000)
    monkeypatch.setattr(regions, "_THINNED_POINTS", 500)
    result = made(level, step=2, fe=(0, 101), abad=(-30, 31), lar=(-20, 21))
    assert alpha_shape(result, result.viable).volume == pytest.approx(BOX, rel=0.01)


def test_scattered_poses_have_an_alpha_shape_and_no_cells():
    result = made(level, scattered=np.random.default_rng(0).uniform((0, -30, -20), (100, 30, 20), (8000, 3)))
    assert region_of(result, result.viable).cell_volume is None
    assert 0.9 * BOX < alpha_shape(result, result.viable).volume < 1.01 * BOX


def test_an_ellipsoid_across_180():
    result = made(
        lambda rows: hill(rows, (180, 0, 0), (30.5, 8.5, 10.5)), step=1, fe=(140, 220), abad=(-10, 10), lar=(-12, 12)
    )
    region = region_of(result, result.at_least(95))
    assert region.cell_volume == pytest.approx(4 / 3 * math.pi * 30.5 * 8.5 * 10.5, rel=0.01)
    assert [str(span) for span in region.ranges] == ["150° to 210°", "−8° to 8°", "−10° to 10°"]


def test_a_sweep_with_lar_held_has_no_volume():
    result = made(step=10, lar=(0, 0))
    region = region_of(result, result.viable)
    assert (region.solid, region.cell_volume, alpha_shape(result, result.viable)) == (False, None, None)


def test_poses_fall_in_the_right_cells():
    def numbered(rotations):
        return np.where(rotations[:, 1] > 6, np.nan, 1 + rotations[:, 0] % 360 / 1000 + rotations[:, 2] / 1e5)

    result = made(numbered, fe=(170, -160), abad=(0, 15), lar=(0, 10), refine=lambda rows: rows[:, 0] == -170)
    poses = [[177, 0, 0], [178, 0, 0], [179, 0, 0], [181, 0, 0], [-178, 0, 0], [183, 0, 0], [191.2, 0, 0.9]]
    poses += [[0, 180, 180], [180, 10, 0], [90, 0, 0], [np.nan] * 3]
    located = locate(result, np.array(poses))
    expected = [1.175, 1.18, 1.18, 1.18, 1.18, 1.185, 1.19101, 1.18, np.nan, np.nan, np.nan]
    assert located.raw == pytest.approx(expected, nan_ok=True)
    assert (located.inside.tolist(), located.share) == ([True] * 9 + [False] * 2, 0.8)
    alone = locate(result, np.array([[179, np.nan, np.nan], [191, np.nan, np.nan]]))
    assert alone.raw == pytest.approx([1.18005, 1.19107])
