import numpy as np

TOE = """
bpy.data.batch_remove(list(bpy.data.objects))
bpy.ops.condyle.load_sample(sample="toe")
scene, checks, tasks = bpy.context.scene, module("_blender.stride.checks"), module("_blender.host.tasks")
record = module("_blender.joint.records").active(scene)
poses = [[2 * frame, 0, 30 * (frame in (4, 9)), 11.6, 0, 0] for frame in range(1, 13)]
module("_blender.joint.pose").key_configurations(record, range(1, 13), poses)
scene.frame_end, rig = 12, record.distal.object.parent.name
bpy.ops.wm.tool_set_by_id(name="builtin.cursor")
bpy.ops.ed.undo_push()
"""
CELL = """
_strip = module("_blender.stride.heat_strip").strip_of(bpy.context)
(_strip.corner(frame - 1, 0) + _strip.cell / 2 + (bpy.context.region.x, bpy.context.region.y)).tolist()
"""
ACTION = "bpy.data.objects[rig].animation_data.action.name"


def cell(window, frame):
    x, y = window.run(CELL, frame=frame)
    return int(x), window.size[1] - int(y)


def warm_frames(window):
    image = np.asarray(window.screenshot()).astype(int)
    pixels = {frame: image[cell(window, frame)[::-1]] for frame in (3, 4, 9)}
    return [frame for frame, (red, _, blue) in pixels.items() if red > blue + 50]


def test_a_stride_is_checked_visited_refined_and_undone(window):
    window.run(TOE)
    old = window.run(ACTION)
    window.open_tab()
    window.open_panel("Stride", alone=True)
    window.click("Check Stride")
    window.wait("bool(checks.last(scene).audit)")
    assert "2 of 12 frames fail" in window.texts()
    assert warm_frames(window) == [4, 9]

    window.click_at(*cell(window, 7))
    assert window.run("scene.frame_current, scene.cursor.location.length") == [7, 0]
    window.click("condyle.failing_frame", 1)
    assert window.run("scene.frame_current") == 9
    guided = "module('_blender.joint.guides').shown(scene, record, module('_blender.joint.live').shown(record))"
    window.wait(f"bool(found := {guided}) and bool(abs(found.nearest[2]) < 20)", timeout=180)

    window.click("Refine Stride")
    assert window.run(f"len(tasks.listed(checks.PANEL)), {ACTION}") == [1, old]
    window.wait("bool(checks.last(scene).refined and checks.last(scene).audit)", timeout=180)
    assert window.run(ACTION) == f"{old} refined"
    assert "All 12 frames pass" in " ".join(window.texts())
    assert warm_frames(window) == []

    window.key("ctrl+z")
    assert window.run(ACTION) == old
    assert "has changed since" in " ".join(window.texts())
