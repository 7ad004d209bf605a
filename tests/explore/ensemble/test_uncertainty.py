"""`condyle uncertainty` on generated joints."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import condyle
from condyle import CondyleError
from condyle._explore.analysis.uncertainty import reached_by
from condyle._explore.sweep.ensemble import EnsemblePlan
from condyle._figures import palette
from condyle._figures.ensemble import ensemble_section
from condyle._figures.pose_map import PoseMap
from condyle._files.result_file import save_result
from condyle._geometry.cleanup import subdivided
from condyle._joints.tissue import Ligament
from condyle._rigging.ensemble.variants import Variants
from condyle._samples.joints import sample_joint

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
GRID = {"step": 10, "fe": (-130, 130), "abad": (-10, 20), "lar": (-30, 40)}


@pytest.fixture(scope="module")
def folder(small_toe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ensemble")
    condyle.save_joint(small_toe, folder / "joint.toml")
    condyle.sweep(small_toe, folder / "sweep", workers=1, **GRID)
    condyle.uncertainty(folder / "joint.toml", folder / "sweep", folder / "out", rigs=4, workers=1)
    return folder


def test_shares_and_intervals_are_those_of_whole_sweeps_of_each_rig(folder, small_toe, cli, tmp_path):
    plan = EnsemblePlan(condyle.load_result(folder / "sweep"), rigs=4)
    variants = Variants(small_toe, plan.rim, plan.seed, plan.choices)
    high = np.array([condyle.sweep(variants.rig(n), workers=1, **GRID).at_least(95) for n in range(4)])
    assert np.array_equal(reached_by(condyle.load_result(folder / "out")), high)
    assert len({rows.tobytes() for rows in high}) > 2

    done = cli("uncertainty", folder / "joint.toml", folder / "sweep", "-o", folder / "out", "--rigs", 4, "--json")
    found = json.loads(done.stdout)
    for axis, name in enumerate(("fe", "abad", "lar")):
        for end, pick in (("low", np.min), ("high", np.max)):
            ends = [pick(plan.sweep.rotations[rows, axis]) for rows in high]
            assert found["ranges"][name][end] == [min(ends), max(ends)]
    assert found["swept"] < 3 * len(plan.sweep) and 0 < found["frames"]["distal"]["angle"] < 10

    cli("export", folder / "out", "-o", tmp_path / "all.csv")
    cli("export", folder / "out", "-o", tmp_path / "high.csv", "--threshold", 95)
    for name, rows in (("all", slice(None)), ("high", high[0])):
        table = np.genfromtxt(tmp_path / f"{name}.csv", delimiter=",", names=True)
        assert table["share"].tolist() == high.mean(axis=0)[rows].tolist()


def test_it_resumes_to_the_same_file_on_other_workers_and_no_sweep_takes_its_rows(folder, small_toe, tmp_path):
    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    arguments, counts = (small_toe, folder / "sweep", tmp_path / "out"), []
    with pytest.raises(KeyboardInterrupt):
        condyle.uncertainty(*arguments, rigs=4, workers=1, progress=stop)
    with pytest.raises(CondyleError, match="other settings: seed 0, not 1"):
        condyle.uncertainty(*arguments, rigs=4, seed=1)
    for output in (tmp_path / "out", folder / "out"):
        with pytest.raises(CondyleError, match="holds the result of a sweep of an ensemble; it was kept"):
            condyle.sweep(small_toe, output, refine=True, **GRID)
    condyle.uncertainty(*arguments, rigs=4, workers=2, progress=lambda done, _: counts.append(done))
    assert counts == [2, 3, 4]
    assert (tmp_path / "out").read_bytes() == (folder / "out").read_bytes()


def test_one_pair_with_even_rays_and_patches_of_their_own():
    hip = sample_joint("hip", detail=0.5)
    bones = {role: getattr(hip, role) for role in ("proximal", "distal")}
    bones = {role: replace(bone, patches={"patch": subdivided(bone.patches["patch"])}) for role, bone in bones.items()}
    hip = replace(hip, **bones, rays=100, calibration=None)
    swept = condyle.sweep(hip, step=20, fe=(-60, 80), abad=(-60, 80), lar=(0, 0), workers=1)
    result = condyle.uncertainty(hip, swept, rigs=3, rim=10, workers=1)
    found = result.notes["uncertainty"]
    assert found["areas"][0] < 0.97 and found["areas"][1] > 1.03 and found["volume"] is None
    assert result.share[swept.best] == 1 and result.share[~swept.viable].max(initial=0) == 0
    assert found["best_raw"] == pytest.approx([swept.max_raw] * 2, rel=0.03)


def test_every_rig_keeps_the_ligaments_and_the_result_what_they_remove(small_toe, tmp_path):
    ends = [(bone.frame @ (0, 12, 0, 1))[:3] for bone in (small_toe.proximal, small_toe.distal)]
    tied = replace(small_toe, ligaments=(Ligament("dorsal", *map(tuple, ends), 16),), calibration=None)
    grid = {"step": 20, "fe": (-80, 100), "abad": (0, 0), "lar": (0, 0), "workers": 1}
    free, swept = (condyle.sweep(joint, **grid) for joint in (small_toe, tied))
    assert (free.at_least() & ~swept.viable).any()
    condyle.uncertainty(tied, swept, tmp_path / "out", rigs=3, workers=1)
    result = condyle.load_result(tmp_path / "out")
    assert result.share.max() == 1 and not result.share[~swept.viable].any()
    assert np.array_equal(result.removed_by, swept.removed_by)


def test_a_report_gets_a_section_only_for_an_ensemble(folder):
    assert ensemble_section(PoseMap(condyle.load_result(folder / "sweep"))) is None
    result = condyle.load_result(folder / "out")
    section = ensemble_section(PoseMap(result))
    assert section.rows["Sure poses"] == str((result.share == 1).sum()) and "4 rigs (seed 0)" in section.method
    assert "Doubtful: in some rigs" in [text.get_text() for text in section.draw().legends[0].get_texts()]


def test_the_report_has_the_ensembles_findings_figure_and_method(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("condyle._figures.report._DPI", 30)
    condyle.report(folder / "out", tmp_path / "r.html")
    findings, _, methods = (tmp_path / "r.html").read_text("utf-8").partition("<h2>Methods")
    assert "Of 4 rigs, all score 95" in findings and "Pose map by share" in findings
    assert "The ensemble has 4 rigs (seed 0)" in methods


def test_the_figure_shows_both_the_sure_and_the_doubtful(folder, tmp_path):
    condyle.plot(folder / "out", tmp_path / "map.png", view="fe-lar", colour="share", dpi=100)
    image = np.asarray(Image.open(tmp_path / "map.png").convert("RGB")).astype(int)
    share = condyle.load_result(folder / "out").share.reshape(26, 3, 7).max(axis=1)
    counts = {
        each: (np.abs(image - 255 * palette.share_colours(np.array(100 * each))) <= 1).all(axis=2).sum()
        for each in np.unique(share[share > 0])
    }
    assert len(counts) > 1
    # The colour bar adds the same to each.
    most, fewest = (pick(counts, key=lambda each: (share == each).sum()) for pick in (max, min))
    assert counts[most] > counts[fewest] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rigs": 1}, "rigs must be a whole number from 2 to 256"),
        ({"rigs": 10**6}, "rigs must be"),
        ({"seed": -1}, "seed must be"),
        ({"rim": float("nan")}, "rim must be a number above 0"),
        ({"threshold": 101}, "threshold must be"),
    ],
)
def test_bad_settings_are_refused(folder, small_toe, options, message):
    with pytest.raises(CondyleError, match=message):
        condyle.uncertainty(small_toe, folder / "sweep", **options)


def test_the_wrong_joint_a_search_a_damaged_file_and_writing_over_the_sweep_are_refused(folder, small_toe, tmp_path):
    with pytest.raises(CondyleError, match="is not of the joint"):
        condyle.uncertainty(replace(small_toe, rays=100), folder / "sweep")
    with pytest.raises(CondyleError, match="finished sweep"):
        condyle.uncertainty(small_toe, replace(condyle.load_result(folder / "sweep"), method="search"))
    before = (folder / "sweep").read_bytes()
    with pytest.raises(CondyleError):
        condyle.uncertainty(small_toe, folder / "sweep", folder / "sweep", overwrite=True)
    assert (folder / "sweep").read_bytes() == before
    save_result(replace(condyle.load_result(folder / "out"), extras={}), tmp_path / "cut")
    with pytest.raises(CondyleError, match="ensemble are damaged"):
        condyle.load_result(tmp_path / "cut")
