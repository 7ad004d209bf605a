"""Overrides, renders and background tasks in the Blender application."""

from pathlib import Path

from hills import Hill
from made_feet import made_foot

OVERRIDES = """
import sys
sys.path.append({tests!r})
import overrides as o
print("made", o.override_often(o.plain_rig, {folder!r}, 25), o.override_often(o.sample_foot, {folder!r}, 5) > 24)
"""
# Holds a panel's draw open while Cycles starts, which is what leaves Blender refusing every script's edit.
RENDER = """
import threading, time
starting, drawing = threading.Event(), threading.Event()
panel = bpy.types.CONDYLE_PT_pose
draw_joint = panel.draw_joint

def slow(*arguments):
    if starting.is_set() and not drawing.is_set():
        drawing.set()
        time.sleep(1)
    draw_joint(*arguments)

panel.draw_joint = slow
bpy.app.handlers.render_pre.append(lambda *_: starting.set() or drawing.wait(2))
bpy.app.handlers.render_complete.append(lambda *_: drawing.set())
bpy.context.preferences.view.render_display_type = "NONE"
scene = bpy.context.scene
scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", 8, 8
cycles = scene.cycles
cycles.samples, cycles.time_limit, cycles.use_adaptive_sampling, cycles.use_denoising = 10**6, 1.5, False, False
bpy.ops.render.render("INVOKE_DEFAULT")
None
"""


def test_overriding_a_plain_rig_or_the_sample_foot_does_not_crash_blender(blender, tmp_path):
    tests = str(Path(__file__).parents[1] / "blender")
    assert "made 2 True" in blender.python(OVERRIDES.format(tests=tests, folder=str(tmp_path)))


def test_scripts_may_still_edit_after_a_cycles_render_beside_the_sidebar(window):
    window.run("bpy.ops.condyle.load_sample(); None")
    window.open_tab()
    window.run(RENDER)
    window.wait("sidebar().tag_redraw() or not bpy.app.is_job_running('RENDER')")
    assert window.run("scene.frame_end = 2; scene.frame_end") == 2
    assert "Best Translation" in window.texts()


def test_a_difference_map_opens_and_refining_is_cancelled(window, tmp_path):
    for name, peak in (("first", 0), ("second", 5)):
        Hill((peak, 0, 0), 2.1).sweep(
            made_foot().links[0].joint, tmp_path / name, fe=(-40, 40), abad=(0, 0), lar=(0, 0)
        )
    code = """
        tasks, scene = module("_blender.host.tasks"), bpy.context.scene
        bpy.ops.condyle.load_sample()
        scene.frame_end, settings = 3, scene.condyle_sweep
        bpy.ops.condyle.refine_stride()
        running = len(tasks.listed())
        bpy.ops.condyle.cancel_refining()
        left = len(tasks.listed())
        settings.first, settings.second, settings.folder = f"{folder}/first", f"{folder}/second", folder
        bpy.ops.condyle.compare_results()
        running, left
    """
    assert window.run(code, folder=tmp_path) == [1, 0]
    window.wait("tasks.listed()[0].outcome is not None")
    assert window.run("len(bpy.data.actions)") == 0
    window.run("bpy.ops.condyle.show_difference(); None")
    shown = window.run("bpy.context.window_manager.windows[-1].screen.areas[0].spaces.active.image.filepath")
    assert shown == str(next(tmp_path.glob("second_less_first_*.png")))
