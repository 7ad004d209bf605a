"""The rules of the Blender layer that no linter checks."""

import sys
from weakref import WeakKeyDictionary


def is_cached(value, module):
    return hasattr(value, "cache_clear") and value.__module__ == module.__name__


def test_no_module_has_a_variable_that_could_remember_the_open_file():
    """Tables that never change have names in capitals."""
    modules = [module for name, module in sys.modules.items() if name.count(".") >= 3 and "._blender." in name]
    assert len(modules) > 50
    variables = [
        f"{module.__name__}.{name}"
        for module in modules
        for name, value in vars(module).items()
        if not name.startswith("__")
        and not name.isupper()
        and (isinstance(value, dict | list | set | int | WeakKeyDictionary) or is_cached(value, module))
    ]
    assert variables == ["condyle._blender.host.file_state.current"]
