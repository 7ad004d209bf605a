"""Everything that touches Blender's data or interface, with a folder for each feature.

Every module in those folders is found by itself. Whichever of these it has is registered, and later taken out:

- classes whose names begin with `Condyle` (groups of properties) or `CONDYLE_` (operators, panels and the like)
- `PROPERTIES` that are in no group, by a name such as "Scene.condyle_active"
- `OVERLAYS`, which draw in the 3D view, by stage
- `BUTTONS`, the operator that each mouse button starts in the 3D view
"""

import atexit
import pkgutil
import typing
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType
from typing import Any

# Each may import those before it.
_FEATURES = ("host", "joint", "setup", "results", "sweep", "stride", "ik", "body")
# What undoes the registration, while there is one.
_registration: list[ExitStack] = []


def register() -> None:
    """Does nothing when already registered, so that scripts on the bpy wheel may call it freely."""
    if not _registration:
        with ExitStack() as undo:
            _register(undo)
            _registration.append(undo.pop_all())


def unregister() -> None:
    while _registration:
        _registration.pop().close()


def _register(undo: ExitStack) -> None:
    import bpy

    from .host import file_state

    modules = _modules()
    classes = [each for module in modules for each in _classes_of(module)]
    # A subpanel needs its parent, whichever module that is in.
    classes.sort(key=lambda each: (bool(getattr(each, "bl_parent_id", "")), getattr(each, "bl_order", 0)))
    for each in classes:
        bpy.utils.register_class(each)
        undo.callback(bpy.utils.unregister_class, each)
    properties = {each.attached_as: each.declaration() for each in classes if getattr(each, "attached_as", "")}
    for module in modules:
        properties |= getattr(module, "PROPERTIES", {})
    for path, declaration in properties.items():
        owner, name = path.split(".")
        setattr(getattr(bpy.types, owner), name, declaration)
        undo.callback(delattr, getattr(bpy.types, owner), name)
    file_state.close()
    undo.callback(file_state.close)
    for event, handler in file_state.HANDLERS.items():
        handlers = getattr(bpy.app.handlers, event)
        handlers.append(bpy.app.handlers.persistent(handler))
        undo.callback(_discard, handlers, handler)
    for module in () if bpy.app.background else modules:
        _hook_viewport(module, undo)
    if not bpy.app.binary_path:
        # The bpy wheel hangs at exit while a handler or a timer is registered.
        atexit.register(unregister)
        undo.callback(atexit.unregister, unregister)
        atexit.register(_clear_typing_caches)


def _clear_typing_caches() -> None:
    """They can outlive Python, with the glTF exporter's classes and so `bpy`, which then hangs or crashes at exit."""
    for clear in getattr(typing, "_cleanups", ()):
        clear()


def _discard(handlers: list[Any], handler: Any) -> None:
    """Some scripts clear Blender's lists."""
    if handler in handlers:
        handlers.remove(handler)


def _hook_viewport(module: ModuleType, undo: ExitStack) -> None:
    import bpy

    space: Any = bpy.types.SpaceView3D
    manager: Any = bpy.context.window_manager
    for stage, draw in getattr(module, "OVERLAYS", {}).items():
        undo.callback(space.draw_handler_remove, space.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW")
    for button, operator in getattr(module, "BUTTONS", {}).items():
        items = manager.keyconfigs.addon.keymaps.new(name="3D View", space_type="VIEW_3D").keymap_items
        undo.callback(items.remove, items.new(operator.bl_idname, button, "PRESS"))


def _modules() -> list[ModuleType]:
    packages = [import_module(f"{__name__}.{name}") for name in _FEATURES]
    return [
        import_module(found.name)
        for package in packages
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]


def _classes_of(module: ModuleType) -> list[Any]:
    named = (each for name, each in vars(module).items() if name.upper().startswith("CONDYLE"))
    return [each for each in named if getattr(each, "__module__", None) == module.__name__]
