"""The Frame Builder, worked with the pointer."""

import pytest

from window.rigging_steps import SETUP, look


def test_a_clicked_landmark_and_a_fitted_shape_are_drawn_with_their_frame(window):
    window.run("bpy.ops.condyle.load_sample(sample='toe'); bpy.data.objects['Cube'].hide_set(True)")
    window.run(SETUP)
    window.open_tab()
    window.open_panel("Frames")
    window.open_panel("Frame Builder")
    look(window, (-20, 0, 0), 200, (0, -1, 0))
    window.run("bpy.ops.condyle.click_landmarks('INVOKE_DEFAULT')")
    window.click_point((-50, 0, 0))
    window.key("Return")
    window.run("bpy.ops.condyle.fit_shape(shape='cylinder')")
    x, _, z = window.run("list(bpy.data.objects['Point'].matrix_world.translation)")
    assert (x, z) == pytest.approx((-50, 0), abs=2)
    window.run("""
        recipe, named = bpy.data.objects['generated_toe'].condyle_builder.proximal, bpy.data.objects
        recipe.first.start = named['Point']
        recipe.origin = recipe.first.end = recipe.second.start = named['Cylinder']
    """)
    assert "The bone does not have this frame yet." in " ".join(window.texts())
