import numpy as np
import pytest

from condyle._files.result_file import save_result
from made_results import made

RED, YELLOW = ((110, 0, 0), (215, 50, 60)), ((245, 205, 0), (255, 230, 60))
POSE = "pose_map.pose.configuration_of(pose_map.records.required(bpy.context.scene)).tolist()"
SHOW = """
from dataclasses import replace
for obj in list(bpy.data.objects):
    bpy.data.objects.remove(obj)
toe = module("_samples.joints").sample_joint("toe", detail=0.5)
(record,) = module("_blender.joint.importing").add_joints(bpy.context.scene, "toe", [toe], seat=False)
module("_blender.joint.pose").set_configuration(record, [0, 0, 100, 12, 0, 0])
result = condyle.load_result(path)
result = replace(result, fingerprint=module("_blender.joint.joints").joint_of(record).fingerprint)
pose_map = module("_blender.results.pose_map")
half = {name: getattr(result, name)[: len(result) // 2] for name in module("_explore.result").ROWS}
pose_map.show(bpy.context.scene, replace(result, complete=False, **half))
pose_map.settings().azimuth, pose_map.settings().elevation, pose_map.settings().size = -90, 0, 0.6
bpy.context.space_data.overlay.show_axis_x = bpy.context.space_data.overlay.show_cursor = False
bpy.ops.wm.tool_set_by_id(name="builtin.cursor")
bpy.ops.ed.undo_push()
"""


def pixels(window, colour):
    """(n, 2) x and y of the pixels within a range of colours, in the map's part of the window."""
    image = np.asarray(window.screenshot())[190:530, 80:560, :3]
    return np.argwhere(((image >= colour[0]) & (image <= colour[1])).all(axis=2))[:, ::-1] + (80, 190)


def drag(window, start, end, button):
    window.move(*start)
    window._send("mousedown", button)
    window.move(*end)
    window._send("mouseup", button)


def test_the_map_fills_in_turns_and_poses_the_joint(window, tmp_path):
    save_result(made(step=10), tmp_path / "r.condyle")
    window.run(SHOW, path=str(tmp_path / "r.condyle"))
    half = pixels(window, RED)
    window.run("pose_map.show(bpy.context.scene, result)")
    whole = pixels(window, RED)
    assert 0.4 < len(half) / len(whole) < 0.6 and half[:, 0].min() == whole[:, 0].min()

    # Seen from -abad, fe runs to the right: the last red cell is the end of the ellipsoid. No tool takes the click.
    tip = whole[whole[:, 0] == whole[:, 0].max() - 3].mean(axis=0).astype(int)
    window.click_at(*tip)
    assert window.run(POSE) == pytest.approx([60, 0, 0, 12, 1, 0], abs=1e-4)
    assert np.linalg.norm(pixels(window, YELLOW).min(axis=0) + 5 - tip) < 8
    assert window.run("bpy.context.scene.cursor.location.length") == 0

    view = window.run("list(bpy.context.region_data.view_rotation)")
    turn = 0.5 * 80 / window.run("bpy.context.preferences.system.ui_scale")
    for button in (1, 2):
        drag(window, (200, 300), (280, 300), button)
        assert window.run("pose_map.settings().azimuth") == pytest.approx(-90 - turn * button)
    assert np.ptp(pixels(window, RED)[:, 0]) < np.ptp(whole[:, 0]) / 2
    assert window.run("list(bpy.context.region_data.view_rotation)") == view
    drag(window, (720, 600), (760, 600), 2)
    assert window.run("list(bpy.context.region_data.view_rotation)") != view

    window.key("ctrl+z")
    assert window.run(POSE)[:3] == pytest.approx([0, 0, 100], abs=1e-4)

    window.open_tab()
    window.open_panel("Results", alone=True)
    window.open_panel("Volumes and Ranges")
    assert "−60° to 60°" in window.texts()
    window.click("condyle.measure_alpha_shapes")
    window.wait("not module('_blender.host.tasks')._Tasks.current().queue.busy")
    assert "Alpha 15°" in window.texts()


def test_every_colouring_is_drawn_with_its_legend(window, tmp_path):
    """The driver fails on any traceback from drawing. Only the key of what limits remove is a dark orange."""
    save_result(made(step=10), tmp_path / "r.condyle")
    window.run(SHOW, path=str(tmp_path / "r.condyle"))
    for colour in window.run("[key for key, *_ in pose_map._COLOURS]"):
        window.run("pose_map.settings().colour = colour", colour=colour)
        image = np.asarray(window.screenshot())[130:660, 66:560, :3]
        # 60% of #d9730d over the dark inset, blended in linear light.
        removed = ((image >= (165, 84, 13)) & (image <= (181, 100, 33))).all(axis=2).sum()
        assert (removed > 100) == (colour == "limits")
