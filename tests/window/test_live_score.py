"""From Load Sample to a live score, by clicking, with the overlay's pixels as the evidence."""

import numpy as np

from condyle._engines import create_engine
from condyle._samples.calibrations import calibrated
from condyle._samples.joints import sample_joint

SETUP = """
live, records = module("_blender.joint.live"), module("_blender.joint.records")
scene = lambda: bpy.context.scene
state = lambda: live.shown(records.active(scene()))
"""
COUNT_UPDATES = """
engine_class, updates = module("_engines.bvhtree").BVHTreeEngine, []
inspect = engine_class.inspect
engine_class.inspect = lambda *arguments: updates.append(1) or inspect(*arguments)
"""
RENDER = """
bpy.context.preferences.view.render_display_type = "NONE"
render = scene().render
render.engine, render.resolution_x, render.resolution_y, render.filepath = "BLENDER_WORKBENCH", 8, 8, folder + "/"
scene().display.render_aa = "OFF"
scene().frame_end = 100
bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
None
"""


def pixels(window):
    """Counts of the overlay's colours round the joint, clear of the toolbar, the gizmos and the readout."""
    x, y = window.pixel_of((0, 0, 0))
    red, green, blue = np.asarray(window.screenshot().convert("RGB"), int)[y - 150 : y + 150, x - 120 : x + 180].T
    return {
        "red": ((red > 200) & (green < 50) & (blue < 90)).sum(),
        "blue": ((blue > 200) & (green < 50) & (red < 110)).sum(),
        "magenta": ((red > 200) & (green < 60) & (blue > 170)).sum(),
        "yellow": ((red > 150) & (green > 140) & (red - blue > 70)).sum(),
        "green": ((green - red > 35) & (blue > red)).sum(),
    }


def readout(window):
    left, _, _, bottom = window.box("viewport")
    return np.asarray(window.screenshot().crop((left + 60, bottom - 230, left + 260, bottom - 45)).convert("L")) > 200


def inset_colours(window):
    """How many pixels are coloured where the gap map shows the patches face-on."""
    window.settle()
    left, _, _, bottom = window.box("sidebar")
    pixels = np.asarray(window.screenshot().convert("RGB"), int)[bottom - 190 : bottom - 80, left - 270 : left - 20]
    return (np.ptp(pixels, axis=2) > 90).sum()


def headline(window):
    return next(text for text in window.texts() if text.startswith(("Score", "Raw ", "Not ")))


def test_from_load_sample_to_a_live_score(window, tmp_path):
    window.run(SETUP)
    window.open_tab()
    window.click("Load Sample")
    window.wait("state().inspection is not None")
    window.close_panel("Bones")
    # These are red too.
    window.run("scene().condyle_display.frames = False; overlay = bpy.context.space_data.overlay")
    window.run("overlay.show_cursor = overlay.show_axis_x = False")
    seen, text = pixels(window), readout(window)
    assert min(seen["red"], seen["yellow"], seen["green"]) > 200 and seen["blue"] > 5 and not seen["magenta"], seen
    assert text.sum() > 500

    window.run(COUNT_UPDATES)
    window.move(400, 400)
    window.run("for area in bpy.context.screen.areas: area.tag_redraw()")
    window.settle()
    assert window.run("len(updates)") == 0

    window.drag("fe", 20)
    configuration = window.run("state().configuration.tolist()")
    assert configuration[0] > 5 and window.run("len(updates)") > 0
    window.enter("lar", "4")
    assert (readout(window) != text).any()
    window.click("Best Translation")
    joint = calibrated(sample_joint("toe"))
    scores = create_engine(joint, "compiled").score(np.array([window.run("state().configuration.tolist()")]))
    assert headline(window) == f"Score {scores.score[0]:.1f}"

    window.click("condyle.key_pose")
    window.run("scene().frame_set(100)")
    window.enter("translation", "7")
    seen = pixels(window)
    assert seen["magenta"] > 100 and not seen["red"], seen
    assert headline(window) == "Not viable"
    window.key("ctrl+z")
    assert window.run("state().viable")

    window.run(
        "module('_blender.joint.pose').key_configurations(records.active(scene()), [100], [-30, 0, 0, 13, 0, 0])"
    )
    window.run("scene().frame_set(100)")
    before = window.screenshot(region="viewport")
    window.run("scene().frame_set(1)")
    assert window.run("state().configuration[0]") == configuration[0]
    assert window.screenshot(region="viewport").tobytes() != before.tobytes()

    window.run(RENDER, folder=str(tmp_path))
    window.wait("view()['area'].tag_redraw() or not bpy.app.is_job_running('RENDER')")
    assert len(list(tmp_path.glob("*.png"))) == 100
    assert pixels(window)["red"] > 50
    window.run("scene().condyle_display.rays = False")
    assert not pixels(window)["red"]

    assert not inset_colours(window)
    window.run("scene().condyle_display.gaps = 'pose'")
    window.wait("module('_blender.joint.gaps.maps').of_pose(records.active(scene()), state()) is not None")
    assert inset_colours(window) > 2000


def test_a_patch_is_grown_from_a_click_and_undone(window):
    window.run(SETUP + "bpy.ops.condyle.load_sample(); bpy.ops.ed.undo_push()\nNone")
    faces = "int(module('_blender.joint.patches').read_faces(records.active(scene()), 'proximal', 'lateral').sum())"
    window.open_tab()
    window.close_panel("Bones")
    window.open_panel("Patches")
    given = window.run(faces)
    window.click("condyle.mark_patch", 1)
    assert window.run(faces) == 0 and "The proximal lateral patch is" in " ".join(window.texts())
    window.click("Grow from a Click")
    window.click_point((0, -5, 10))
    grown = window.run("state().joint.proximal.patches['lateral'].centroid.tolist()")
    # The lateral condyle of a right toe is at +Z, within the radius of 10 from the axis.
    assert window.run(faces) > 0.7 * given and 3 < grown[2] < 8 and np.hypot(*grown[:2]) < 10
    window.key("ctrl+z")
    assert window.run(faces) == 0
