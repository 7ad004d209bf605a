"""The sample foot and its IK Rig panel, worked with the pointer."""

from pathlib import Path

SHIPPED = Path(__file__).parents[2] / "sample_rigs" / "generated_deinonychus.blend"
FE = "module('_blender.joint.pose').configuration_of(bpy.data.objects['III_mtp'].condyle_joint)[0].item()"
# From the target to the nearest vertex of the claw's sheath.
MISS = """
_sheath, _target = (bpy.data.objects[name] for name in ("Sheath III", "III tip target"))
min((_sheath.matrix_world @ each.co - _target.matrix_world.translation).length for each in _sheath.data.vertices)
"""


def test_an_animator_lifts_a_toe_and_transfers_it(open_window):
    window = open_window(blend=SHIPPED)
    window.open_tab()
    # With the first panel alone there is no scrolling, which is slow.
    window.open_panel("Joints", alone=True)
    window.close_panel("Joints")
    window.open_panel("Stride")
    window.open_panel("IK Rig")
    before = window.run(FE)
    window.click("Toe III")
    assert window.run("bpy.context.object.name") == "III tip target"
    window.run("bpy.ops.transform.translate(value=(-8, 0, 30)); bpy.context.object.keyframe_insert('location')")
    lifted = window.run(FE)
    assert abs(lifted - before) > 5 and window.run(MISS) < 1
    window.click("condyle.transfer_ik")
    assert window.run("bpy.data.objects['Generated Deinonychus foot rig'].animation_data.action.name") == "IK transfer"
    assert abs(window.run(FE) - lifted) < 0.01
    window.key("ctrl+z")
    assert window.run("'IK transfer' not in bpy.data.actions")
