"""From files to live scores and a swept map, and mending a patch, all by clicking."""

import numpy as np

from made_scans import DORSAL, foot_scans, write_scans
from window import rigging_steps as steps

MARKS = """
_read = module("_blender.joint.patches").read_faces
[int(_read(records.active(bpy.context.scene), "proximal", name).sum()) for name in ("medial", "lateral")]
"""
UP = "[float(live.shown(record).bones[0].world_frame[1, 1]) for record in joints()]"


def test_a_toe_goes_from_files_to_four_live_scores_and_a_map(window, tmp_path):
    write_scans(tmp_path, foot_scans(["III_mtp", "III_ip1", "III_ip2", "III_ip3"]))
    window.run(steps.SETUP)
    window.open_tab()
    steps.import_scans(window, tmp_path)
    window.click("Left")
    window.click("Point Out Dorsal")
    steps.click_on(window, "metatarsus", DORSAL)
    scores = steps.rig(window)
    # Opening the tab and going to the folder were scripted.
    assert window.clicks + 2 <= 15
    assert list(scores) == ["phalanx1_mtp", "phalanx2_ip", "phalanx3_ip", "phalanx4_ungual"]
    assert min(scores.values()) > 85
    # On a left toe, Y is plantar.
    assert max(window.run(UP)) < -0.9
    assert "no proof" in " ".join(window.texts())

    window.run("_s = bpy.context.scene.condyle_sweep; _s.step, _s.workers, _s.folder = 30, 1, folder", folder=tmp_path)
    window.click("condyle.sweep")
    window.wait("tasks.listed('sweep')[0].outcome is not None", timeout=300)
    assert window.run("len(module('_blender.results.pose_map').shown().result)") == 12 * 6 * 12
    window.key("ctrl+z", "ctrl+z")
    assert window.run("len(joints()), bpy.data.objects['metatarsus'].visible_get()") == [0, True]


def test_scans_apart_take_two_clicks_each(window, tmp_path):
    scans = foot_scans(["III_mtp"])
    # Upside down, and where the other bone is.
    scans["phalanx1"] = scans["phalanx1"].transformed(
        np.array([[1, 0, 0, -90], [0, -1, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1.0]])
    )
    write_scans(tmp_path, scans)
    window.run(steps.SETUP + "bpy.ops.condyle.import_scans(directory=folder); None", folder=tmp_path)
    window.open_tab()
    window.click("Left")
    window.click("Apart")
    window.click("Point Out Each Bone")
    for name, dorsal in (("metatarsus", DORSAL), ("phalanx1", -DORSAL)):
        steps.click_on(window, name, dorsal, along=0.95)
        steps.click_on(window, name, dorsal)
    assert "phalanx1 on metatarsus" in window.texts()
    assert steps.rig(window)["phalanx1_mtp"] > 85
    assert window.run("bpy.data.objects['phalanx1 clean'].matrix_world[1][1]") < -0.9


def test_a_patch_is_brushed_and_its_split_dragged(window):
    window.run(steps.SETUP + "bpy.ops.condyle.load_sample(); bpy.ops.ed.undo_push()\nNone")
    window.open_tab()
    window.open_panel("Patches", alone=True)
    window.click("Alone")
    # The sample stands with its distal end at +X, and its medial condyle at +Y.
    steps.look(window, (10, 0, 0), 70, (1, 0, 0))
    medial, lateral = window.run(MARKS)
    window.click("condyle.brush_patch")
    window.drag_points((10, 7, 3), (10, -7, 3), hold="ctrl")
    window.key("Escape")
    brushed = window.run(MARKS)
    assert brushed[0] < medial - 10 and brushed[1] == lateral
    window.key("ctrl+z")
    assert window.run(MARKS) == [medial, lateral]

    window.click("condyle.move_split")
    window.drag_points((8, 0, 0), (10, 4, 0))
    window.key("Return")
    moved = window.run(MARKS)
    assert moved[0] < 0.8 * medial and sum(moved) == medial + lateral
    window.open_panel("Cautions")
    window.wait("'stale_frames' in records.active(bpy.context.scene).review", timeout=300)
    assert "fit the frames again" in " ".join(window.texts())
