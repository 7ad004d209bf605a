import json
import os
import signal
import textwrap
import time

import numpy as np
import pytest

import condyle

SET_UP = """
for obj in list(bpy.data.objects):
    bpy.data.objects.remove(obj)
scene, records, joints = bpy.context.scene, module("_blender.joint.records"), module("_blender.joint.joints")
toe = module("_samples.joints").sample_joint("toe", detail=0.5)
module("_blender.joint.importing").add_joints(scene, "toe", [toe], seat=False)
scene.condyle_sweep.step, scene.condyle_sweep.workers, scene.condyle_sweep.folder = 10, 2, folder
queue, pose_map = module("_blender.host.tasks")._Tasks.current().queue, module("_blender.results.pose_map")
sweeps = module("_blender.sweep.sweeps")
bpy.ops.ed.undo_push()
"""
HOLD_THE_NEXT_SWEEP = """
import os, signal
background = module("_jobs.background")
start_worker = background.start_worker
def start_held(function, work):
    worker = start_worker(function, work)
    # The rig's review runs in the same queue.
    if any(task.work is work for task in sweeps.listed()):
        background.start_worker = start_worker
        os.kill(worker.pid, signal.SIGSTOP)
    return worker
background.start_worker = start_held
"""
PIXEL = """
cubes = pose_map.cubes_of(bpy.context.scene, pose_map.shown())
camera = module("_blender.results.map_overlay").inset_of(bpy.context).camera(cubes)
camera.pixels(__import__("numpy").array(rotation)).tolist()
"""
RECORD = "records.required(bpy.context.scene)"


def step_until(window, condition):
    """Lets the held sweep run in short bursts, so that it cannot finish unseen, however slowly the window answers."""
    pid, deadline = window.wait("task in queue._workers and queue._workers[task].pid"), time.monotonic() + 300
    while not (value := window.run(condition)):
        assert time.monotonic() < deadline, f"{condition!r} never came true"
        burst = 0.05 if window.run("bool(task.progress)") else 0.3
        os.kill(pid, signal.SIGCONT)
        time.sleep(burst)
        os.kill(pid, signal.SIGSTOP)
        window.settle()
    return value


def test_a_sweep_is_started_watched_cancelled_resumed_and_clicked(window, tmp_path):
    window.run(SET_UP, folder=str(tmp_path / "results"))
    assert window.run("bpy.data.filepath") == ""
    window.open_tab()
    window.open_panel("Sweep", alone=True)
    assert {"23,328 rotations", "8,001,504 configurations"} <= set(window.texts())
    window.run(HOLD_THE_NEXT_SWEEP)
    window.click("condyle.sweep")
    window.run("(task,) = sweeps.listed()")
    # Each of these answers comes from Blender's main loop while the sweep is under way.
    first = step_until(window, "task.progress and task.progress.done")
    step_until(window, f"task.progress.done > {first} and pose_map.shown() is not None")
    assert not window.run("pose_map.shown().result.complete")
    assert any(text.endswith(" of 23,328 rotations") for text in window.texts())
    window.click("condyle.cancel_sweep")
    assert window.run("task.state.name") == "CANCELLED"
    assert [path.suffix for path in (tmp_path / "results").glob("[!.]*")] == [".partial"]
    kept = window.run("task.progress.done")
    assert 0 < kept < 23328

    window.run("task.progress = None")
    window.click("condyle.resume_sweep")
    assert window.wait("task.progress and [task.progress.done]")[0] >= kept
    window.wait("not task.pending", timeout=300)
    [path] = (tmp_path / "results").iterdir()
    result = condyle.load_result(path)
    assert (len(result), result.provisional, result.notes["agreement"]["agrees"]) == (23328, False, True)
    assert window.run(f"joints.joint_of({RECORD}).max_raw") == np.nanmax(result.raw)
    assert any(text.startswith("BVHTree rescored") for text in window.texts())

    window.run("pose_map.settings().azimuth, pose_map.settings().elevation = -90, 0")
    x, y = window.run(PIXEL, rotation=[30, 0, 0])
    left, _, _, bottom = window.box("viewport")
    window.click_at(round(left + x), round(bottom - 1 - y))
    pose = window.run(f"module('_blender.joint.pose').configuration_of({RECORD}).tolist()")
    [row] = np.flatnonzero((result.rotations == (30, 0, 0)).all(axis=1))
    assert pose == pytest.approx(result.configurations[row], abs=1e-3)
    window.key("ctrl+z")
    assert window.run(f"joints.joint_of({RECORD}).max_raw") == result.max_raw


def test_without_a_window_a_sweep_is_checked_and_a_misspelt_joint_is_named(blender, tmp_path):
    blend = tmp_path / "toe.blend"
    code = f"""
        import bpy, importlib, sys
        package = next(name for name in sys.modules if name.startswith("bl_ext.") and name.endswith(".condyle"))
        toe = importlib.import_module(package + "._samples.joints").sample_joint("toe", detail=0.5)
        importlib.import_module(package + "._blender.joint.importing").add_joints(bpy.context.scene, "toe", [toe])
        bpy.ops.wm.save_as_mainfile(filepath={str(blend)!r})
    """
    blender.python(textwrap.dedent(code))
    line = "-c", "condyle", "sweep", blend, "-o", tmp_path / "r", "--step", 90, "--workers", 1, "--json", "--joint"
    run = blender.run(*line, "generated_to")
    assert run.returncode != 0
    assert "the joints are generated_toe" in run.stderr
    assert list(tmp_path.iterdir()) == [blend]
    run = blender.run(*line, "generated_toe")
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)["agreement"]["agrees"]
