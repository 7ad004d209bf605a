"""Tests on the bpy wheel. Each has the add-on registered and an empty scene, and may import bpy at the top."""

import pytest

import condyle
from bpy_wheel import bpy_works


class _WithoutBpy(pytest.Module):
    """Stands in for a module that cannot be imported, with one test that skips, or fails in CI."""

    def collect(self):
        return [pytest.Function.from_parent(self, name="test_all", callobj=lambda addon: None)]


def pytest_pycollect_makemodule(module_path, parent):
    return None if bpy_works() else _WithoutBpy.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def addon(require):
    """The package, registered. The wheel hangs at exit if a timer or a handler is left behind."""
    require(bpy_works(), "the bpy wheel")
    import bpy  # noqa: F401

    condyle.register()
    yield condyle
    condyle.unregister()


@pytest.fixture(autouse=True)
def fresh_scene(addon):
    import bpy

    # read_factory_settings would also delete the wheels in the developer's own Blender profile.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    # The window manager outlives the file.
    bpy.context.window_manager.property_unset("condyle_map")
    return bpy.context.scene
