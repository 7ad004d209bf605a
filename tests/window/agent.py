"""Runs inside Blender: answers the requests of driver.py, which come as lines of JSON down a pipe."""

import ast
import importlib
import json
import os
import select
import sys
import traceback
from contextlib import nullcontext

import bpy

PACKAGE, REQUESTS, REPLIES = sys.argv[-3], os.fdopen(int(sys.argv[-2])), os.fdopen(int(sys.argv[-1]), "w")
# Which of these calls' leading arguments name a control.
CONTROLS = {"operator": 0, "operator_menu_enum": 0, "menu": 0, "prop": 1, "prop_search": 1, "prop_enum": 1}


def view():
    """The window, and the area and main region of its largest 3D view."""
    window = bpy.context.window_manager.windows[0]
    area = max((a for a in window.screen.areas if a.type == "VIEW_3D"), key=lambda a: a.width * a.height)
    return {"window": window, "area": area, "region": next(r for r in area.regions if r.type == "WINDOW")}


def sidebar():
    return next(region for region in view()["area"].regions if region.type == "UI")


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


class Watcher:
    """Blender tells Python nothing of where it draws a control, so tint it red and let a screenshot tell."""

    def start(self, target=None):
        """Record the next redraw of the sidebar, tinting the control whose place in the record is `target`."""
        self._calls, self._target = {}, target
        bpy.types.UILayout.__getattribute__ = lambda layout, name: self._intercept(layout, name)
        sidebar().tag_redraw()

    def stop(self):
        """The controls that were drawn, as (identifier, label, place), and the labels of the open panels."""
        del bpy.types.UILayout.__getattribute__
        calls, self._calls = self._calls, {}
        if self._target:
            sidebar().tag_redraw()
        opened = [label for key, (_, label, _) in calls.items() if "draw_header" not in key]
        return [control for _, _, controls in calls.values() for control in controls], opened

    def _current(self):
        """The name and the controls so far of the draw method that Blender is in."""
        frame = sys._getframe()
        while frame.f_back:
            frame = frame.f_back
        panel = frame.f_locals[frame.f_code.co_varnames[0]]
        key = f"{type(panel).__name__}.{frame.f_code.co_name}"
        # Blender may lay a panel out twice for one redraw.
        if key not in self._calls or self._calls[key][0] is not frame:
            self._calls[key] = frame, getattr(panel, "bl_label", ""), []
        return key, self._calls[key][2]

    def _intercept(self, layout, name):
        found = bpy.types.bpy_struct.__getattribute__(layout, name)
        if bpy.context.region != sidebar():
            return found
        key, controls = self._current()
        if name not in CONTROLS and name != "label":
            return found

        def draw(*arguments, **options):
            place = f"{key}:{len(controls)}"
            controls.append([*_describe(name, arguments, options), place])
            was = layout.alert
            layout.alert = was != (place == self._target)
            try:
                return found(*arguments, **options)
            finally:
                layout.alert = was

        return draw


def _describe(kind, arguments, options):
    """A control's identifier and its label."""
    if kind == "label":
        return ["", options.get("text", "")]
    identifier, label = arguments[CONTROLS[kind]], ""
    if kind.startswith("operator"):
        group, name = identifier.split(".")
        label = getattr(getattr(bpy.ops, group), name).get_rna_type().name
    elif kind.startswith("prop") and (found := arguments[0].bl_rna.properties.get(identifier)):
        label = found.name
    if kind == "prop_enum":
        identifier = label = arguments[2]
    return [identifier, options.get("text", label)]


def blank(text=None):
    """Have Blender leave a text out, as if so translated. It finds what Python does not draw, such as headers."""
    bpy.app.translations.unregister(__name__)
    if text:
        bpy.app.translations.register(__name__, {"en_US": {("*", text): " "}})
    sidebar().tag_redraw()


class Pause:
    """Keeps Condyle's timers back, so that no background task can move a control between aiming at it and the click."""

    def start(self):
        state = module("_blender.host.file_state")
        self._real = state.start_timer, state.stop_timer
        self._due = {timer: 0.1 for timer in state.current().timers if bpy.app.timers.is_registered(timer)}
        for timer in self._due:
            state.stop_timer(timer)
        state.start_timer = lambda timer, delay=0: self._due.setdefault(timer, delay)
        state.stop_timer = lambda timer: self._due.pop(timer, None)

    def stop(self):
        state = module("_blender.host.file_state")
        state.start_timer, state.stop_timer = self._real
        for timer, delay in self._due.items():
            state.start_timer(timer, delay)


NAMES = {"bpy": bpy, "view": view, "sidebar": sidebar, "module": module, "blank": blank}
NAMES |= {"condyle": sys.modules[PACKAGE], "watcher": Watcher(), "pause": Pause()}


def _execute(code, in_view, values):
    NAMES.update(values)
    tree = ast.parse(code)
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    with bpy.context.temp_override(**view()) if in_view else nullcontext():
        exec(compile(tree, "<test>", "exec"), NAMES)
        return eval(compile(ast.fix_missing_locations(ast.Expression(last)), "<test>", "eval"), NAMES)


def _plain(value):
    if hasattr(value, "tolist"):
        return value.tolist()
    try:
        return list(value)
    except TypeError:
        return getattr(value, "name", None) or str(value)


def _answer():
    """One request each time round Blender's loop, so that events are handled and drawn between two of them."""
    if not select.select([REQUESTS], [], [], 0)[0]:
        return 0.02
    if not (line := REQUESTS.readline()):
        bpy.ops.wm.quit_blender()
        return None
    try:
        reply = json.dumps({"value": _execute(**json.loads(line))}, default=_plain)
    except Exception:
        reply = json.dumps({"error": traceback.format_exc()})
    print(reply, file=REPLIES, flush=True)
    return 0.01


sys.stdout.reconfigure(line_buffering=True)
bpy.context.preferences.view.language = "en_US"
bpy.context.preferences.view.use_translate_interface = True
bpy.app.timers.register(_answer, first_interval=0.1, persistent=True)
