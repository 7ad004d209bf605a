import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import condyle
from bpy_wheel import bpy_works
from condyle._api import demo
from condyle._engines import create_engine
from condyle._explore.analysis.diagnostics import agreement, warnings_of
from hills import Hill

ONE = ("--workers", 1)
FEW = ("--fe", -60, 30, "--abad", 0, 0, "--lar", 0, 60, "--step", 30, *ONE)


def rows_of(path):
    with path.open() as stream:
        return list(csv.DictReader(stream))


def test_sweep_then_export_gives_rows_that_rescore_to_their_raw(cli, toe_file, small_toe, tmp_path):
    before = toe_file.read_bytes()
    run = cli("sweep", toe_file, "-o", tmp_path / "r", "--step", 72, "--abad", 0, 0, "--lar", 0, 144, *ONE, "--json")
    summary = json.loads(run.stdout)
    assert (summary["rotations"], summary["provisional"], toe_file.read_bytes()) == (10, True, before)
    assert "10 of 10 rotations, ETA" in run.stderr
    assert "provisional" in cli("export", tmp_path / "r", "-o", tmp_path / "r.csv").stderr
    rows = rows_of(tmp_path / "r.csv")
    assert ",".join(rows[0]) == (
        "fe,abad,lar,tx,ty,tz,viable,overlap_medial,overlap_lateral,symmetry,congruence_medial,congruence_lateral,"
        "raw,score"
    )
    assert {row["raw"] + row["score"] + row["tx"] for row in rows if row["viable"] == "0"} == {""}
    viable = np.array([list(row.values()) for row in rows if row["viable"] == "1"], dtype=float)
    np.testing.assert_allclose(create_engine(small_toe, "compiled").score(viable[:, :6]).raw, viable[:, -2], atol=1e-9)
    np.testing.assert_allclose(viable[:, -1], 100 * viable[:, -2] / viable[:, -2].max())


def test_a_sweep_with_lar_held_fixed_has_no_volume(cli, small_toe, tmp_path):
    Hill().sweep(small_toe, tmp_path / "r", step=10, lar=(0, 0), refine="grow")
    run = cli("volume", tmp_path / "r")
    assert run.returncode == 0
    assert "no 3-d volume" in run.stdout.lower()


def test_export_can_filter_and_never_replaces_its_input(cli, small_toe, tmp_path):
    Hill(width=1.1).sweep(small_toe, tmp_path / "r", fe=(-20, 20), abad=(0, 0), lar=(0, 0))
    cli("export", tmp_path / "r", "-o", tmp_path / "r.csv", "--threshold", 95)
    assert [row["fe"] for row in rows_of(tmp_path / "r.csv")] == ["-5", "0", "5"]
    for layout, column in (("romfinder", "rot_z"), ("maya", "generated_toe_rz")):
        cli("export", tmp_path / "r", "-o", tmp_path / "r.csv", "--layout", layout)
        assert [int(row[column]) for row in rows_of(tmp_path / "r.csv")] == list(range(-20, 20, 5))
    assert cli("export", tmp_path / "r", "-o", tmp_path / "r").returncode == 1
    assert len(condyle.load_result(tmp_path / "r")) == 8


@pytest.mark.parametrize(
    "flags",
    [
        *(("--step", step) for step in ("0", "-5", "nan", "inf", "0.001", "1e-320", "five")),
        ("--workers", "0"),
        ("--abad", "0", "200"),
        ("--refine-threshold", "nan"),
        ("--calibrate", "--formula", "alternative"),
    ],
)
def test_an_impossible_setting_gets_one_message_and_no_file(cli, toe_file, tmp_path, flags):
    run = cli("sweep", toe_file, "-o", tmp_path / "r", *flags)
    assert run.returncode != 0
    [message] = run.stderr.splitlines()
    assert flags[0].split("-")[-1] in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["toe"]


def test_calibrate_raises_the_joint_files_calibration_and_never_lowers_it(cli, toe_file, tmp_path):
    found = []
    for name, lar in (("poor", 30), ("good", 0), ("poor_again", 30)):
        run = cli("sweep", toe_file, "-o", tmp_path / name, *FEW, "--lar", lar, lar, "--calibrate", "--json")
        found.append((json.loads(run.stdout)["best"]["raw"], condyle.load_joint(toe_file).max_raw))
    (poor, _), (good, _), _ = found
    assert poor < good
    assert found == [(poor, poor), (good, good), (poor, good)]
    assert condyle.load_result(tmp_path / "poor_again").max_raw == good


@pytest.mark.parametrize("variation", ["prism", "formula"])
def test_a_sensitivity_run_changes_one_choice_and_maps_the_difference(cli, toe_file, small_toe, tmp_path, variation):
    cli("sweep", toe_file, "-o", tmp_path / "a", *FEW)
    run = cli("sensitivity", toe_file, tmp_path / "a", "--vary", variation, "-o", tmp_path / "b", *ONE, "--json")
    assert run.returncode == 0, run.stderr
    first, second = condyle.load_result(tmp_path / "a"), condyle.load_result(tmp_path / "b")
    assert first.settings == second.settings
    if variation == "prism":
        assert (len(second.prism.translations), second.formula) == (11**3, "standard")
        assert (second.raw >= first.raw - 1e-9)[first.viable].all()
    else:
        assert (second.prism, second.formula) == (small_toe.prism, "alternative")
    assert (tmp_path / "b.png").read_bytes()[1:4] == b"PNG"
    assert json.loads(run.stdout)["rotations"] == 6
    wrong = cli("sensitivity", toe_file, tmp_path / "b", "--vary", "prism", "-o", tmp_path / "a", *ONE)
    assert wrong.returncode == 1


def test_compare_prints_the_overlap_and_tabulates_the_difference(cli, small_toe, tmp_path):
    for name, peak in (("a", 0), ("b", 5)):
        Hill((peak, 0, 0), width=2.1).sweep(small_toe, tmp_path / name, fe=(-40, 40), abad=(0, 0), lar=(0, 0))
    run = cli("compare", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "d.svg", "--table", tmp_path / "d.csv")
    assert "overlap by 66.7%" in run.stdout
    assert float(rows_of(tmp_path / "d.csv")[0]["difference"]) == pytest.approx(-5 / 2.1)
    assert "<svg" in (tmp_path / "d.svg").read_text()


def test_a_batch_goes_on_past_a_joint_that_fails(cli, small_toe, toe_file, tmp_path):
    condyle.save_joint(replace(small_toe, name="../II mtp"), tmp_path / "other.toml")
    (tmp_path / "all").mkdir()
    (tmp_path / "all" / "generated_toe.condyle").write_text("notes")
    run = cli("batch", toe_file, tmp_path / "other.toml", "-o", tmp_path / "all", *FEW, "--json")
    assert (run.returncode, list(json.loads(run.stdout)["failed"])) == (1, ["generated_toe"])
    assert len(condyle.load_result(tmp_path / "all" / "_II_mtp.condyle")) == 6
    assert "two joints are named" in cli("batch", toe_file, toe_file, "-o", tmp_path / "all").stderr


def test_bvhtree_confirms_true_winners_and_notices_false_ones(cli, toe_file, small_toe, tmp_path, require):
    require(bpy_works(), "the bpy wheel")
    assert "BVHTree rescored" in cli("sweep", toe_file, "-o", tmp_path / "r", *FEW, "--verify").stdout
    result = condyle.load_result(tmp_path / "r")
    found = result.notes["agreement"]
    assert (found["agrees"], found["within_tolerance"]) == (True, result.viable.sum())
    found = agreement(replace(result, raw=result.raw + 0.03), create_engine(small_toe, "bvhtree"))
    assert found["largest_difference"] == pytest.approx(0.03, abs=1e-4)
    assert "the engines disagree" in warnings_of(replace(result, notes={"agreement": found}))[-1]


def test_the_demo_writes_a_calibrated_joint_a_result_and_a_map(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(demo._STEPS, "compiled", 45)
    run = cli("demo", "-o", tmp_path, *ONE)
    assert run.returncode == 0, run.stderr
    result = condyle.load_result(tmp_path / "generated_toe.condyle")
    assert not result.provisional
    assert np.abs(result.rotations[result.best, 1:]).max() == 0
    assert condyle.load_joint(tmp_path / "generated_toe.toml").max_raw == result.max_raw
    assert (tmp_path / "generated_toe.png").read_bytes()[1:4] == b"PNG"
