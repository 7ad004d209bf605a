"""Everything that touches Blender's data or interface.

Every module in scene/ and in ui/ is found by itself. Whichever of these it has is added, and later taken out:

- `CLASSES`
- `PROPERTIES`, by a name such as "Scene.condyle_body"
- `HANDLERS`, by the name of their list in `bpy.app.handlers`
- `OVERLAYS`, which draw in the 3D view, by stage
- `BUTTONS`, the operator that each mouse button starts in the 3D view
- `register()` and `unregister()`, for anything else
"""

import atexit
import pkgutil
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, cast

FEATURES = ("host", "joint", "setup", "results", "sweep", "stride", "ik", "body")
_undo: list[Callable[[], None]] = []


def register() -> None:
    """Does nothing when already registered, so that scripts on the bpy wheel may call it freely."""
    if _undo:
        return
    try:
        _register(_modules())
    except BaseException:
        unregister()
        raise


def unregister() -> None:
    while _undo:
        _undo.pop()()


def _register(modules: list[ModuleType]) -> None:
    import bpy

    classes = [each for module in modules for each in getattr(module, "CLASSES", ())]
    # A subpanel needs its parent, whichever module that is in.
    classes.sort(key=lambda each: (bool(getattr(each, "bl_parent_id", "")), getattr(each, "bl_order", 0)))
    for each in classes:
        bpy.utils.register_class(each)
        _undo.append(partial(bpy.utils.unregister_class, each))
    for module in modules:
        _hook(module)
        if not bpy.app.background:
            _hook_viewport(module)
        if hasattr(module, "register"):
            module.register()
        if hasattr(module, "unregister"):
            _undo.append(module.unregister)
    if not bpy.app.binary_path:
        # The bpy wheel hangs at exit while a handler or a timer is registered.
        atexit.register(unregister)
        _undo.append(partial(atexit.unregister, unregister))


def _hook(module: ModuleType) -> None:
    import bpy

    for path, definition in getattr(module, "PROPERTIES", {}).items():
        owner, name = path.split(".")
        setattr(getattr(bpy.types, owner), name, definition)
        _undo.append(partial(delattr, getattr(bpy.types, owner), name))
    for event, handler in getattr(module, "HANDLERS", {}).items():
        handlers = getattr(bpy.app.handlers, event)
        handlers.append(bpy.app.handlers.persistent(handler))
        _undo.append(partial(_discard, handlers, handler))


def _discard(handlers: list[Any], handler: Any) -> None:
    """Some scripts clear Blender's lists."""
    if handler in handlers:
        handlers.remove(handler)


def _hook_viewport(module: ModuleType) -> None:
    import bpy

    space, manager = bpy.types.SpaceView3D, cast(Any, bpy.context.window_manager)
    for stage, draw in getattr(module, "OVERLAYS", {}).items():
        _undo.append(partial(space.draw_handler_remove, space.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW"))
    for button, operator in getattr(module, "BUTTONS", {}).items():
        items = manager.keyconfigs.addon.keymaps.new(name="3D View", space_type="VIEW_3D").keymap_items
        _undo.append(partial(items.remove, items.new(operator.bl_idname, button, "PRESS")))


def _modules() -> list[ModuleType]:
    packages = [import_module(f"{__name__}.{name}") for name in FEATURES]
    return [
        import_module(f"{package.__name__}.{found.name}")
        for package in packages
        for found in pkgutil.iter_modules(package.__path__)
    ]
