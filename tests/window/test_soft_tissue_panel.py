"""A ligament from two clicks to a pose that it forbids, with the overlay's pixels as the evidence."""

import numpy as np

SETUP = """
live, records = module("_blender.joint.live"), module("_blender.joint.records")
state = lambda: live.shown(records.active(bpy.context.scene))
show = bpy.context.scene.condyle_display
show.rays = show.frames = show.patches = show.prism = show.guidance = show.readout = False
overlay = bpy.context.space_data.overlay
overlay.show_cursor = overlay.show_axis_x = False
"""


def red_pixels(window):
    x, y = window.pixel_of((0, 0, 0))
    red, green, blue = np.asarray(window.screenshot().convert("RGB"), int)[y - 200 : y + 200, x - 200 : x + 250].T
    return ((red > 220) & (green < 40) & (blue < 80)).sum()


def test_a_ligament_is_clicked_drawn_and_named_when_it_forbids_a_pose(window):
    window.run(SETUP)
    window.open_tab()
    window.click("Load Sample")
    window.wait("state().inspection is not None")
    window.open_panel("Soft Tissue")
    window.click("condyle.add_ligament")
    for bone, point in enumerate(([-12, 3, 0, 1], [8, 3, 0, 1])):
        window.click_point(window.run("(state().bones[bone].world_frame @ point)[:3].tolist()", bone=bone, point=point))
    window.wait("len(state().joint.ligaments) == 1 and state().inspection is not None")
    assert ("83%" in window.texts(), red_pixels(window)) == (True, 0)
    window.enter("max_length", "10")
    window.wait("not state().viable")
    assert "ligament 1 is too long" in " ".join(window.texts())
    assert red_pixels(window) > 200
    window.key("ctrl+z")
    window.wait("state().viable")
