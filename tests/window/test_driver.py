"""The other window tests prove nothing unless the driver clicks what it is told to, and notices errors."""

import pytest

PANELS = """
clicked, lines = [], 0

def shift():
    global lines
    lines = (lines + 1) % 5
    sidebar().tag_redraw()
    return 0.05

class TEST_OT_note(bpy.types.Operator):
    bl_idname, bl_label = "test.note", "Note"
    word: bpy.props.StringProperty()
    def execute(self, context):
        clicked.append(self.word)
        self.report({"INFO"}, "noted " + self.word)
        return {"FINISHED"}

class TEST_PT_long(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category, bl_label = "VIEW_3D", "UI", "Test", "Long"
    bl_options = {"DEFAULT_CLOSED"}
    def draw(self, context):
        for _ in range(lines):
            self.layout.label(text="")
        row = self.layout.row(align=True)
        row.operator("test.note", text="Left").word = "left"
        row.operator("test.note", text="Right").word = "right"
        self.layout.prop(context.scene, "frame_end")
        self.layout.row().prop(context.scene.unit_settings, "system", expand=True)
        self.layout.separator(factor=150)
        self.layout.operator("test.note").word = "far"

bpy.utils.register_class(TEST_OT_note)
bpy.utils.register_class(TEST_PT_long)
"""


def test_the_driver_works_controls_and_notices_tracebacks(open_window):
    window = open_window(size=(900, 600))
    window.run(PANELS)
    window.open_tab("Test")
    window.open_panel("Long")
    assert window.texts()[:3] == ["Left", "Right", "End Frame"]
    window.click("Right")
    window.click("Note")
    window.click("test.note")
    assert window.run("clicked") == ["right", "far", "left"]

    # As when a background task adds a line to a panel.
    window.run("module('_blender.host.file_state').start_timer(shift)")
    window.click("Right")
    window.click("Left")
    assert window.run("clicked[3:], bpy.app.timers.is_registered(shift)") == [["right", "left"], True]
    window.run("bpy.app.timers.unregister(shift)")

    window.enter("frame_end", "77")
    assert window.run("bpy.context.scene.frame_end") == 77
    window.drag("frame_end", 40)
    assert window.run("bpy.context.scene.frame_end") > 77
    window.click("Imperial")
    assert window.run("bpy.context.scene.unit_settings.system") == "IMPERIAL"

    window.run("bpy.ops.object.select_all(action='DESELECT')")
    window.click_point((0, 0, 0))
    assert window.wait("bpy.context.selected_objects") == ["Cube"]

    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        window.run("bpy.app.timers.register(lambda: 1 / 0)")
        window.settle()
