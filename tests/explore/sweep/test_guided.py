"""Guided refinement and calibration by climbing, against the exact search."""

import json
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import condyle
from condyle._cli import main
from condyle._engines import create_engine
from condyle._explore.grid import Grid
from condyle._explore.sweep import guided
from condyle._explore.sweep.plan import Plan
from condyle._figures.methods import paragraph
from condyle._jobs.pool import InlinePool, ProcessPool
from condyle._jobs.sweeping import Sweep
from condyle._joints.joint import Calibration
from condyle._joints.prism import Prism
from condyle._joints.tissue import Gap
from condyle._samples.joints import sample_joint
from hills import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
BOX = {"fe": (-10, 10), "abad": (-5, 10), "lar": (0, 10), "refine": True, "refine_threshold": 50, "workers": 1}


@pytest.fixture(scope="module")
def exact(small_toe):
    return condyle.sweep(small_toe, **BOX)


def shortfall(found, exact):
    np.testing.assert_array_equal(found.rotations, exact.rotations)
    np.testing.assert_array_equal(found.viable, exact.viable)
    return np.nan_to_num(100 * (exact.raw - found.raw) / np.nanmax(exact.raw))


def assert_close(found, exact, joint):
    short = shortfall(found, exact)
    assert 0 <= short.min() <= short.max() <= 0.5
    assert (short == 0).mean() >= 0.995
    again = create_engine(joint, "compiled").score(found.configurations[found.viable][::7])
    assert again.viable.all()
    np.testing.assert_allclose(again.raw, found.raw[found.viable][::7], atol=1e-12)


def test_guided_rows_are_real_and_nearly_all_the_exact_ones(small_toe, exact, tmp_path):
    found = condyle.sweep(small_toe, tmp_path / "r", guided=True, **BOX)
    assert len(found) > 2000
    assert_close(found, exact, small_toe)
    assert found.max_raw == exact.max_raw
    assert found.notes["guided"]["margin"] == 1
    assert "The refinement was guided. The exact search found" in paragraph(found, 95, None, None)
    assert "guided" not in paragraph(exact, 95, None, None).lower()
    # The first release would take a guided result for an exact one, so it must refuse the file.
    assert json.loads(zipfile.ZipFile(tmp_path / "r").read("condyle.json"))["format"] == 2
    with pytest.raises(condyle.CondyleError, match="refinement is guided, not exact"):
        condyle.sweep(small_toe, tmp_path / "r", **BOX)


@pytest.mark.parametrize(
    "grid",
    [
        {"fe": (0, 180), "abad": (0, 0), "lar": (0, 0)},
        {"step": 7.5, "fe": (-10, 12), "abad": (0, 0), "lar": (-15, 15)},
        {"step": 20, "fe": (-180, 180), "abad": (0, 0), "lar": (5, 5)},
        {"step": 2, "fe": (0, 6), "abad": (14, 22), "lar": (0, 4)},
    ],
)
def test_any_grid_keeps_its_viable_rotations(small_toe, grid):
    options = BOX | grid | {"refine_threshold": 1}
    assert_close(condyle.sweep(small_toe, guided=True, **options), condyle.sweep(small_toe, **options), small_toe)


def test_one_pair_of_surfaces_and_a_limited_gap(small_toe, exact):
    gap = Gap(least=0.8 * float(np.nanmedian(exact.gap)))
    options = BOX | {"fe": (0, 10), "abad": (0, 10)}
    for joint in (sample_joint("shoulder", detail=0.5), replace(small_toe, gap=gap)):
        found = condyle.sweep(joint, guided=True, **options)
        assert found.viable.sum() > 100
        assert_close(found, condyle.sweep(joint, **options), joint)


def test_a_failed_check_falls_back_on_the_exact_search(small_toe, exact, monkeypatch):
    # Predictions are turned upside down, which no margin mends.
    monkeypatch.setattr(guided._Block, "raw", lambda _, terms: -10 * (terms[0] + terms[2]))
    found = condyle.sweep(small_toe, guided=True, **BOX)
    assert found.notes["guided"]["margin"] is None
    assert not shortfall(found, exact).any()
    assert "failed its check" in paragraph(found, 95, None, None)


def test_the_last_check_catches_what_the_trial_missed(small_toe, exact, monkeypatch):
    monkeypatch.setattr(guided._Block, "raw", lambda _, terms: -10 * (terms[0] + terms[2]))
    monkeypatch.setattr("condyle._jobs.guiding.Guidance.widening", 4.0)
    assert not shortfall(condyle.sweep(small_toe, guided=True, **BOX), exact).any()


def test_it_resumes_and_is_the_same_with_any_number_of_workers(small_toe, tmp_path):
    job = Sweep(small_toe, Plan(Grid(5, (-10, 10), (-5, 5), (0, 10)), "grow", 90, guided=True), output=tmp_path / "r")

    def interrupt(progress):
        if progress.stage == "refine" and progress.done > 200:
            raise KeyboardInterrupt

    with closing(InlinePool()) as one, closing(ProcessPool(2)) as two:
        whole = replace(job, output=None).run(one)
        with pytest.raises(KeyboardInterrupt):
            replace(job).run(one, interrupt)
        resumed = replace(job)
        found = resumed.run(two)
    assert 0 < resumed.computed < len(whole) - 200
    assert_same(found, whole)
    assert found.notes["guided"] == whole.notes["guided"]


def test_guidance_needs_refinement_and_the_compiled_engine(small_toe):
    with pytest.raises(condyle.CondyleError, match="only refinement can be guided"):
        condyle.sweep(small_toe, guided=True)
    with pytest.raises(condyle.CondyleError, match="needs the compiled engine"):
        condyle.sweep(small_toe, guided=True, refine=True, engine="bvhtree")


def test_calibrate_stores_a_peak_that_no_sweep_beats(small_toe, exact, tmp_path, capsys):
    good, bad = tmp_path / "good" / "joint.toml", tmp_path / "bad" / "joint.toml"
    condyle.save_joint(replace(small_toe, calibration=Calibration(1.0, provisional=True)), good)
    condyle.save_joint(replace(small_toe, name="sunk", prism=Prism((0, 0), (0, 0), (0, 0), 1), calibration=None), bad)
    assert main(["calibrate", str(bad), str(good), "--json", "--workers", "2"]) == 1
    said = capsys.readouterr()
    assert "sunk cannot be calibrated" in said.err
    found = condyle.load_joint(good)
    assert json.loads(said.out)["joints"] == [{"name": found.name, "file": str(good), "max_raw": found.max_raw}]
    assert np.nanmax(exact.raw) - 0.005 <= found.max_raw < 5
    assert (found.calibration.method, found.calibration.provisional) == ("climbed", False)
    assert condyle.load_joint(bad).calibration is None
