"""The clicks from scans to a rig, for the tests and for the tutorial's pictures."""

import time

import numpy as np

SETUP = """
from mathutils import Vector
tasks, records, live = module("_blender.host.tasks"), module("_blender.joint.records"), module("_blender.joint.live")
bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
joints = lambda: records.in_scene(bpy.context.scene)
"""
LOOK = """
_view = bpy.context.region_data
_view.view_location, _view.view_distance, _view.view_rotation = at, distance, Vector(back).to_track_quat("Z", "Y")
"""
BROWSER = "next((a for a in bpy.context.window_manager.windows[0].screen.areas if a.type == 'FILE_BROWSER'), None)"


def look(window, at, distance, back):
    window.run(LOOK, at=list(map(float, at)), distance=float(distance), back=list(map(float, back)))
    window.settle()


def import_scans(window, folder):
    """Every scan of a folder. Going to the folder stands for one click in the browser."""
    window.click("Import Scans")
    while not window.run(f"bool((_a := {BROWSER}) and _a.spaces.active.params)", in_view=False):
        time.sleep(0.1)
    window.run(f"{BROWSER}.spaces.active.params.directory = (folder + '/').encode()", in_view=False, folder=folder)
    window.settle()
    window.click_at(window.size[0] - 60, window.size[1] - 45)
    window.wait("len(bpy.context.scene.condyle_scans.scans)")


def click_on(window, name, towards, along=0.5):
    """Turn the view to a scan's side that faces `towards`, and click it there. `along` is from its -X to its +X end."""
    code = "_o = bpy.data.objects[name]; [list(_o.matrix_world @ Vector(corner)) for corner in _o.bound_box]"
    corners = np.array(window.run(code, name=name))
    middle = corners.mean(axis=0) + np.array([(along - 0.5) * np.ptp(corners[:, 0]), 0, 0])
    look(window, middle, 2 * np.ptp(corners, axis=0).max(), towards)
    window.click_point(middle)


def rig(window):
    """Press the button, and give each joint's name and live score."""
    window.click("condyle.rig_bones")
    window.wait("not tasks.is_running('Rigging the bones')", timeout=600)
    assert window.run("bool(joints())"), window.texts()
    window.wait("all(live.shown(record).inspection for record in joints())")
    return window.run("{record.id_data.name: live.shown(record).score for record in joints()}")
