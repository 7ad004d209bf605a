"""Nothing of a file outlives it, and nothing of a joint outlives its removal."""

import gc
import weakref

import bpy
import pytest

from blender import scenes
from condyle._blender.host import file_state, tasks
from condyle._blender.joint import joints, live
from condyle._blender.results import measured, pose_map
from condyle._blender.stride import checks


@pytest.fixture
def used(fresh_scene, tmp_path):
    """Uses each feature that remembers something, and gives weak references to what was remembered."""
    record, settings = scenes.add(), fresh_scene.condyle_sweep
    settings.engine, settings.workers, settings.folder, settings.limited = "bvhtree", 1, str(tmp_path), True
    settings.fe = settings.abad = settings.lar = (0, 0)
    record.id_data.condyle_prism.steps = fresh_scene.frame_end = 2
    bpy.ops.condyle.sweep()
    bpy.ops.condyle.check_stride()
    (tmp_path / "a.csv").write_text("fe\n1\n2\n")
    bpy.ops.condyle.import_motion(filepath=str(tmp_path / "a.csv"), keyframes=False)
    settings.limited = False
    bpy.ops.condyle.sweep(wait=False)
    tasks.poll()
    (worker,) = tasks._Tasks.current().queue._workers.values()
    kept = joints.engine_of(record), live.state_of(record).bones[0].mesh, measured.motion_of(record)
    return worker, [weakref.ref(each) for each in (*kept, pose_map.shown().result, checks.last(fresh_scene).audit)]


def alive(references):
    gc.collect()
    return [type(reference()).__name__ for reference in references if reference() is not None]


@pytest.mark.parametrize("ending", ["new", "open", "disable"])
def test_nothing_of_the_last_file_shows_or_stays(used, addon, tmp_path, ending):
    worker, references = used
    assert worker.poll() is None and len(alive(references)) == 5
    if ending == "new":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    elif ending == "open":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    else:
        addon.unregister()
        addon.register()
    assert worker.poll() is not None
    assert (alive(references), tasks.listed(), pose_map.shown(), file_state.current().timers) == ([], [], None, set())


@pytest.mark.parametrize("how", ["undo", "remove"])
def test_a_joint_that_is_gone_keeps_no_engine(how):
    bpy.ops.ed.undo_push()
    references = [weakref.ref(joints.engine_of(scenes.add()))]
    live.state_of(scenes.active())
    bpy.ops.ed.undo_push()
    (bpy.ops.ed.undo if how == "undo" else bpy.ops.condyle.remove_joint)()
    assert alive(references) == []
