import numpy as np
import pytest

from condyle._explore.analysis.regions import cell_volume, region_of
from made_results import made


def band(step):
    """All of fe and lar, and three cubes of abad."""
    return pytest.approx(360**2 * 2 * np.degrees(np.sin(np.radians(1.5 * step))), rel=1e-9)


@pytest.mark.parametrize("step", [7, 10, 12.7, 25])
def test_a_whole_turn_counts_360_degrees_whatever_the_step(step):
    result = made(lambda rotations: np.ones(len(rotations)), step=step, abad=(-step, 2 * step))
    assert region_of(result, result.viable).cell_volume == band(step)


@pytest.mark.parametrize("step", [7, 8, 11, 12.7, 15, 40, 50])
def test_a_whole_grid_has_the_volume_of_pose_space_whatever_the_step(step):
    result = made(lambda rotations: np.ones(len(rotations)), step=step)
    assert region_of(result, result.viable).cell_volume == pytest.approx(360**2 * np.degrees(2), rel=1e-9)


def test_refining_a_cube_at_the_seam_changes_no_volume():
    grid = made(step=7, abad=(-7, 14)).grid
    coarse, lattice = grid.rotations(grid.keys()), np.arange(np.prod(grid.lattice))
    (split,) = np.flatnonzero((coarse == (-180, 0, 177)).all(axis=1))
    fine = grid.rotations(lattice[grid.cells(lattice) == split])
    cell = np.r_[np.full(len(coarse) - 1, 7.0), np.ones(len(fine))]
    assert cell_volume(np.r_[np.delete(coarse, split, axis=0), fine], cell, grid) == band(7)
