import bpy


def _handlers():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    return [handler for each in lists if isinstance(each, list) for handler in each]


def _registered():
    classes = [getattr(bpy.types, name) for name in dir(bpy.types)]
    everything = [*classes, *_handlers()]
    return sorted(item.__name__ for item in everything if getattr(item, "__module__", "").startswith("condyle"))


def test_disabling_leaves_nothing_and_enabling_restores_everything(addon):
    before = _registered()
    assert before
    addon.unregister()
    try:
        assert _registered() == []
    finally:
        addon.register()
    assert _registered() == before
