"""Soft tissue from the command line: sweeps, what each limit removes, scoring, searches and sensitivity."""

import csv
import json

import numpy as np
import pytest

import condyle
from condyle._joints.tissue import Gap, Ligament
from shapes import slabs

# Long-axis rotation alone, of flat faces that are 1, 2 or 3 apart and may slide by 1.
TWIST = ("--fe", 0, 0, "--abad", 0, 0, "--step", 15, "--workers", 1)
BAND = Ligament("<b>MCL", (0, 0, -4), (0, 0, -4), 3)


def saved(tmp_path, **limits):
    condyle.save_joint(slabs(**limits), path := tmp_path / "joint.toml")
    return path


def test_a_sweep_says_what_each_limit_removes(cli, tmp_path):
    joint = saved(tmp_path, ligaments=[BAND, Ligament("loose", (0, 0, 4), (0, 0, 4), 99)], gap=Gap(1.5, 2.5))
    summary = json.loads(cli("sweep", joint, "-o", tmp_path / "r", *TWIST, "--json").stdout)
    result = condyle.load_result(tmp_path / "r")
    # The end swings on a circle of radius 4, and the best slide takes up to 1 off each of its two offsets.
    lar = np.radians(result.rotations[:, 2])
    across = sum(np.abs(offset[:, None] + [-1, 0, 1]).min(1) ** 2 for offset in (4 * np.sin(lar), 4 - 4 * np.cos(lar)))
    assert np.array_equal(result.viable, across + 2**2 <= 9 + 1e-9)
    assert np.array_equal(result.removed_by[:, 1], across + 1**2 > 9 + 1e-9)
    assert not result.removed_by[:, [0, 2, 4]].any()
    removed = {each["name"]: each["poses"] for each in summary["limits"]["removed"]}
    narrow = int(((across > 5) & (across <= 8)).sum())
    assert (removed["<b>MCL"], removed["loose"], removed["Least gap"]) == ((across > 8).sum(), 0, narrow)
    assert cli("plot", tmp_path / "r", "-o", tmp_path / "m.svg", "--colour", "limits").returncode == 0
    assert f"MCL: {(across > 8).mean():.1%}" in (tmp_path / "m.svg").read_text()


def test_a_report_lists_the_limits_as_text(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("condyle._figures.report._figure", lambda *_: "")
    cli("sweep", saved(tmp_path, ligaments=[BAND], gap=Gap(most=2.5)), "-o", tmp_path / "r", *TWIST)
    cli("report", tmp_path / "r", "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<th>&lt;b&gt;MCL</th><td>straight, at most 3 mm</td>" in page
    assert "their mean length was over 2.5 mm; or if a ligament (1 straight)" in page


def test_a_ligament_that_no_pose_satisfies_is_named_once(cli, tmp_path):
    joint = saved(tmp_path, ligaments=[Ligament("short", (0, 0, -4), (0, 0, -4), 0.5), BAND])
    (tmp_path / "p.csv").write_text("fe,abad,lar\n0,0,0\n0,0,10\n")
    runs = (
        cli("sweep", joint, "-o", tmp_path / "r", *TWIST),
        cli("search", joint, "-o", tmp_path / "s", "--budget", 300, "--workers", 1, "--fe", 0, 0, "--abad", 0, 0),
        cli("score", joint, "--poses", tmp_path / "p.csv", "-o", tmp_path / "o.csv"),
    )
    for run in runs:
        assert run.stderr.count("the ligament short, at 0.5 mm, forbids all that the bones allow;") == 1
        assert "collide" not in run.stderr


def test_a_table_of_scores_names_what_forbids_each_pose(cli, tmp_path):
    joint = saved(tmp_path, ligaments=[BAND], gap=Gap(1.5, 2.5))
    (tmp_path / "p.csv").write_text("fe,abad,lar,tx,ty,tz\n" + "".join(f"0,0,0,{x},0,0\n" for x in (2, 1, 3.5, -1)))
    cli("score", joint, "--poses", tmp_path / "p.csv", "-o", tmp_path / "o.csv")
    with (tmp_path / "o.csv").open() as stream:
        found = [row["forbidden_by"] for row in csv.DictReader(stream)]
    assert found == ["", "least gap", "<b>MCL; largest gap", "bones; largest gap"]


def test_a_search_keeps_only_poses_within_the_limits():
    with pytest.warns(condyle.CondyleWarning):
        found = condyle.search(
            slabs(ligaments=[BAND], gap=Gap(1.5, 2.5)), budget=600, fe=(0, 0), abad=(0, 0), workers=1
        )
    _, _, lar, x, y, z = found.configurations.T
    lengths = np.linalg.norm([x, y + 4 * np.sin(np.radians(lar)), z + 4 - 4 * np.cos(np.radians(lar))], axis=0)
    assert 2.9 < lengths.max() <= 3 + 1e-6
    assert 1.5 - 1e-6 <= x.min() < 1.6 < 2.4 < x.max() <= 2.5 + 1e-6


def test_a_sensitivity_run_varies_the_gap(cli, tmp_path):
    joint = saved(tmp_path, gap=Gap(1.2, 2.8))
    cli("sweep", joint, "-o", tmp_path / "r", *TWIST)
    vary = ("sensitivity", joint, tmp_path / "r", "--workers", 1, "--json", "--vary")
    assert cli(*vary, "gap", "-o", tmp_path / "a").returncode == 0
    assert [each.length for each in condyle.load_result(tmp_path / "a").limits] == pytest.approx([0.9, 3.5])
    # The prism has no translation between these limits.
    lost = json.loads(cli(*vary, "gap", "--most", 1.8, "-o", tmp_path / "b").stdout)["viable_in_one"]
    assert lost == condyle.load_result(tmp_path / "r").viable.sum() > 0
    assert "is for varying the gap" in cli(*vary, "prism", "--most", 2, "-o", tmp_path / "c").stderr
