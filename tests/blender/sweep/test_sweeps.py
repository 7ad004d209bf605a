import time
from dataclasses import replace

import bpy
import numpy as np
import pytest

import condyle
from condyle._blender.host import tasks
from condyle._blender.joint import importing, joints, records
from condyle._blender.results import pose_map
from condyle._blender.sweep import sweeps
from condyle._blender.sweep.settings import CondyleSweepSettings
from condyle._files.checkpoint import Checkpoint
from condyle._jobs.background import State
from condyle._samples.joints import sample_joint
from hills import Hill


@pytest.fixture
def settings(fresh_scene, tmp_path):
    toe = sample_joint("toe", detail=0.5)
    importing.add_joints(fresh_scene, "toe", [toe], seat=False)
    settings = fresh_scene.condyle_sweep
    settings.step, settings.workers, settings.limited, settings.folder = 30, 1, True, str(tmp_path)
    settings.fe, settings.abad, settings.lar = (-60, 30), (0, 0), (0, 60)
    return settings


def test_a_queue_from_an_unsaved_scene_verifies_calibrates_and_outlives_a_failure(settings, fresh_scene, tmp_path):
    [first] = records.in_scene(fresh_scene)
    other = replace(joints.joint_of(first), name="other", formula="alternative")
    [second] = importing.add_joints(fresh_scene, "other", [other], seat=False)
    blocked = sweeps.sweep_of(fresh_scene, first).output
    blocked.write_text("notes")
    with pytest.raises(RuntimeError, match=r"generated_toe.*it was kept"):
        bpy.ops.condyle.sweep_all()
    assert [entry.state for entry in sweeps.listed()] == [State.FAILED, State.DONE]
    assert (blocked.read_text(), records.calibration_of(first)) == ("notes", None)
    result = condyle.load_result(*tmp_path.glob("other_30deg_*.condyle"))
    assert result.rotations.tolist() == [[fe, 0, lar] for fe in (-60, -30, 0) for lar in (0, 30)]
    assert result.notes["agreement"]["agrees"]
    assert joints.joint_of(second).max_raw == np.nanmax(result.raw)
    assert records.calibration_of(second).provisional


def test_resuming_is_refused_once_the_joint_has_changed(settings, fresh_scene, tmp_path):
    settings.engine, settings.limited = "bvhtree", False
    bpy.ops.condyle.sweep(wait=False)
    bpy.ops.condyle.sweep(wait=False)
    [entry] = sweeps.listed()
    while entry.pending and not (entry.progress and entry.progress.done):
        tasks.poll()
        time.sleep(0.02)
    bpy.ops.condyle.cancel_sweep()
    [path] = tmp_path.glob("*.partial")
    described, rows = Checkpoint(path).read()
    assert described["engine"] == "bvhtree"
    assert len(rows) >= entry.progress.done > 0
    kept = path.read_bytes()
    records.required(fresh_scene).viability = "vertex"
    with pytest.raises(RuntimeError, match="has changed since this sweep began"):
        bpy.ops.condyle.resume_sweep()
    assert (entry.state, path.read_bytes()) == (State.CANCELLED, kept)
    assert sweeps.sweep_of(fresh_scene, records.required(fresh_scene)).output != entry.work.output


def test_bad_requests_queue_nothing(settings):
    with pytest.raises(RuntimeError, match="no joint named 'toes'; the joints are generated_toe"):
        bpy.ops.condyle.sweep(joint="toes")
    settings.folder = "//results"
    with pytest.raises(RuntimeError, match="has not been saved"):
        bpy.ops.condyle.sweep()
    settings.step, settings.limited = 0.1, False
    with pytest.raises(RuntimeError, match="use a larger step"):
        bpy.ops.condyle.sweep()
    assert not sweeps.listed()


def test_results_go_beside_the_file_once_there_is_one(settings, fresh_scene, tmp_path):
    settings.folder, settings.step = "", 0.1
    assert CondyleSweepSettings.of(fresh_scene).plan().grid.shape == (900, 1, 600)
    assert not CondyleSweepSettings.of(fresh_scene).results_folder().is_relative_to(bpy.app.tempdir)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "foot.blend"))
    assert CondyleSweepSettings.of(fresh_scene).results_folder() == tmp_path / "condyle_results"


def test_two_results_are_compared_and_the_card_dismissed(settings, fresh_scene, tmp_path):
    joint = joints.joint_of(records.required(fresh_scene))
    for name, peak in (("first", 0), ("second", 5)):
        Hill((peak, 0, 0), width=2.1).sweep(joint, tmp_path / name, fe=(-40, 40), abad=(0, 0), lar=(0, 0))
        setattr(settings, name, str(tmp_path / name))
    bpy.ops.condyle.compare_results()
    [task] = sweeps.listed()
    assert any("66.7%" in finding for finding in task.outcome.findings)
    bpy.ops.condyle.sweep(wait=False)
    bpy.ops.condyle.dismiss_sweep()
    assert [each.state for each in sweeps.listed()] == [State.WAITING]
    assert task.outcome.figure.read_bytes()[1:4] == b"PNG"


def test_three_results_are_aligned_and_tabulated(settings, fresh_scene, tmp_path):
    joint = joints.joint_of(records.required(fresh_scene))
    for name, peak in (("first", 0), ("second", 5), ("third", 10)):
        Hill((peak, 0, 0), width=2.1).sweep(joint, tmp_path / name, fe=(-40, 40), abad=(-15, 20), lar=(-15, 20))
    settings.first, settings.second, settings.align = str(tmp_path / "first"), str(tmp_path / "second"), True
    bpy.ops.condyle.add_compared_result()
    bpy.ops.condyle.add_compared_result(filepath=str(tmp_path / "third"))
    assert not bpy.ops.condyle.compare_results.poll()
    bpy.ops.condyle.remove_compared_result(index=0)
    bpy.ops.condyle.compare_results()
    [task] = sweeps.listed()
    assert task.outcome.findings[0].startswith("All 3 regions") and "found exactly" in task.outcome.findings[2]
    assert len(task.outcome.figure.with_suffix(".csv").read_text("utf-8").splitlines()) == 5


def test_the_uncertainty_button_sweeps_first_and_then_shows_the_shares(settings, fresh_scene, tmp_path):
    settings.rigs, settings.refine = 3, "box"
    bpy.ops.condyle.uncertainty()
    [entry], shown = sweeps.listed(), pose_map.shown()
    assert sorted(tmp_path.glob("*.condyle"))[1:] == [shown.path]
    joint = joints.joint_of(records.required(fresh_scene))
    swept = condyle.load_result(min(tmp_path.glob("*.condyle")))
    assert shown.result.share.tolist() == condyle.uncertainty(joint, swept, rigs=3, workers=1).share.tolist()
    assert pose_map.cubes_of(fresh_scene, shown).pose_map.colour == "share"
    assert "not a confidence interval" in entry.outcome.findings[-1]
    assert pose_map.pose_at(fresh_scene, shown, shown.result.best).endswith("95 and up in 3 of 3 rigs")
    bpy.ops.condyle.export_result(filepath=str(tmp_path / "table.csv"))
    assert (tmp_path / "table.csv").read_text().splitlines()[0].endswith(",score,share")
    # The shares cover any other colouring, in a saved figure as in the viewport.
    for colour in ("score", "limits"):
        pose_map.settings().colour = colour
        bpy.ops.condyle.save_figure(filepath=str(tmp_path / f"{colour}.png"), view="fe-lar")
    assert (tmp_path / "limits.png").read_bytes() == (tmp_path / "score.png").read_bytes()
