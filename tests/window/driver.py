"""Drives a real Blender window on a display of its own, with the real pointer and keyboard."""

import json
import os
import select
import subprocess
import tempfile
import textwrap
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from .profiles import PACKAGE, find_blender, quick_profile

# Generous, since software rendering on a busy machine is slow. Nothing waits this long unless it is broken.
PATIENCE = 120
# Panels slide into place for 0.3 s.
_SLIDE = 0.35


class Window:
    """Use it in a `with` block. Pixels count from the top left, as in a screenshot.

    Without a profile it runs this checkout's source in the quick profile, which suits scripts for screenshots.
    """

    def __init__(self, profile=None, *, blend=None, size=(1280, 960)):
        self.profile = profile or quick_profile(find_blender())
        self.size = size
        self._checked = self.clicks = 0
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._start_display(stack)
            self._start_blender(stack, blend)
            self.settle()
            self._stack = stack.pop_all()

    def _start_display(self, stack):
        read, write = os.pipe()
        command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "{}x{}x24".format(*self.size), "-nolisten", "tcp"]
        # With -terminate the display goes soon after Blender does, even if this process is killed.
        server = subprocess.Popen([*command, "-terminate", "30"], pass_fds=[write], stderr=subprocess.DEVNULL)
        stack.callback(server.wait)
        stack.callback(server.terminate)
        os.close(write)
        with os.fdopen(read) as stream:
            self.display = ":" + stream.readline().strip()
        assert self.display != ":", "Xvfb did not start"

    def _start_blender(self, stack, blend):
        (far_in, near_out), (near_in, far_out) = os.pipe(), os.pipe()
        command = [self.profile.executable, "-noaudio", "--window-geometry", 0, 0, *self.size, *filter(None, [blend])]
        command += ["--python-exit-code", 1, "-P", Path(__file__).with_name("agent.py"), "--", PACKAGE, far_in, far_out]
        with (self._folder / "output").open("ab") as log:
            self._process = subprocess.Popen(
                list(map(str, command)),
                env=self.profile.environment | {"DISPLAY": self.display, "TMPDIR": str(self._folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[far_in, far_out],
            )
        stack.callback(self._process.wait)
        stack.callback(self._process.kill)
        os.close(far_in)
        os.close(far_out)
        self._requests = stack.enter_context(os.fdopen(near_out, "w"))
        self._replies = stack.enter_context(os.fdopen(near_in))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self._stack:
            if failure is None:
                self.quit()

    def quit(self):
        """Quit as a user would, and check that Blender left cleanly."""
        self._requests.close()
        code = self._process.wait(PATIENCE)
        self._check_output()
        assert code == 0, f"Blender ended with {code}:\n{self.output}"

    @property
    def output(self):
        """All that Blender has printed."""
        return (self._folder / "output").read_text(errors="replace")

    def _check_output(self):
        output = self.output
        new, self._checked = output[self._checked :], len(output)
        # The last three are how Blender tells of a panel that names something which does not exist.
        signs = ("Traceback (most recent call last)", "property not found", "unknown operator", "missing srna")
        assert not any(sign in new for sign in signs), f"Blender printed:\n{new}"

    def run(self, code, *, in_view=True, timeout=PATIENCE, **values):
        """Run Python in Blender and give the value of its last expression, as JSON carries it.

        Names last from call to call. Given are `values`, bpy, condyle, module("_blender.api"), view() and sidebar().
        The 3D view is the context unless `in_view` is false, as it must be for code that loads a file.
        """
        request = {"code": textwrap.dedent(code), "in_view": in_view, "values": values}
        print(json.dumps(request, default=os.fspath), file=self._requests, flush=True)
        assert select.select([self._replies], [], [], timeout)[0], f"no answer to {code!r}:\n{self.output}"
        line = self._replies.readline()
        assert line, f"Blender ended during {code!r}:\n{self.output}"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        self._check_output()
        return reply["value"]

    def wait(self, condition, *, timeout=PATIENCE, **values):
        """Wait until an expression is true in Blender, and give its value."""
        deadline = time.monotonic() + timeout
        while not (value := self.run(condition, **values)):
            assert time.monotonic() < deadline, f"{condition!r} never came true:\n{self.output}"
            time.sleep(0.1)
        return value

    def settle(self):
        """Let Blender handle the events that it has been sent, and draw what follows from them."""
        for _ in range(3):
            self.run("None", in_view=False)

    def screenshot(self, path=None, region=None):
        """A Pillow image of the window, or of its "sidebar" or "viewport" alone. Also saved, given a path."""
        self.settle()
        image = ImageGrab.grab(self.box(region) if region else None, xdisplay=self.display)
        if path:
            image.save(path)
        return image

    def box(self, region):
        """Left, top, right and bottom of the "sidebar", or of the part of the "viewport" that it leaves free."""
        x, y, width, height = self.run(
            "_r = sidebar() if _side else view()['region']; _r.x, _r.y, _r.width, _r.height",
            _side={"sidebar": True, "viewport": False}[region],
        )
        right = x + width if region == "sidebar" else x + width - self.run("sidebar().width")
        return x, self.size[1] - y - height, right, self.size[1] - y

    def pixel_of(self, point):
        """Where a point in world coordinates appears."""
        code = """
            from bpy_extras.view3d_utils import location_3d_to_region_2d
            location_3d_to_region_2d(bpy.context.region, bpy.context.region_data, _point)
        """
        x, y = self.run(code, _point=list(map(float, point)))
        left, _, _, bottom = self.box("viewport")
        return round(left + x), round(bottom - 1 - y)

    def _send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=os.environ | {"DISPLAY": self.display}, check=True)
        self.settle()

    def move(self, x, y):
        # A button lights up, and so takes a click, only when the pointer moves on it.
        self._send("mousemove", x - 1, y, "mousemove", x, y)

    def click_at(self, x, y, *, button=1, hold=None):
        """Click a pixel, perhaps holding "ctrl", "shift" or "alt"."""
        self.clicks += 1
        self.move(x, y)
        if hold:
            self._send("keydown", hold)
        self._send("mousedown", button)
        self._send("mouseup", button)
        if hold:
            self._send("keyup", hold)

    def click_point(self, point, **options):
        """Click in the viewport where a point in world coordinates appears."""
        self.click_at(*self.pixel_of(point), **options)

    def drag_points(self, start, end, *, hold=None):
        """Drag across the viewport, from where one point of the world appears to where another does."""
        path = np.linspace(self.pixel_of(start), self.pixel_of(end), 6).round().astype(int)
        self.move(*path[0])
        if hold:
            self._send("keydown", hold)
        self._send("mousedown", 1)
        for x, y in path[1:]:
            self._send("mousemove", x, y)
        self._send("mouseup", 1)
        if hold:
            self._send("keyup", hold)

    def key(self, *keys):
        """Press keys by their X names, such as "Return" or "ctrl+z". They go to what is under the pointer."""
        for key in keys:
            self._send("key", key)

    def open_tab(self, name="Condyle"):
        self.run("bpy.context.space_data.show_region_ui = True")
        self.settle()  # A tab exists only once the sidebar has drawn.
        self.run("sidebar().active_panel_category = _name; sidebar().tag_redraw()", _name=name)
        self.settle()

    def _record(self):
        self.run("watcher.start()")
        self.settle()
        return self.run("watcher.stop()")

    def texts(self):
        """The labels of all that the open panels hold, in order."""
        return [label for _, label, _ in self._record()[0] if label]

    def open_panel(self, label, *, alone=False):
        """Open a panel or subpanel by clicking its header. `alone` closes those beside it, to make room."""
        if alone:
            self.close_panel(label)
        if label not in self._record()[1]:
            self._toggle(label, hold="ctrl" if alone else None)
            assert label in self._record()[1], f"the panel {label!r} did not open"

    def close_panel(self, label):
        if label in self._record()[1]:
            self._toggle(label)

    def _toggle(self, label, hold=None):
        with self._still():
            left, top, right, bottom = self._search(label, "blank(_mark)", "blank()", label)
            self.click_at((left + right) // 2, (top + bottom) // 2, hold=hold)
        time.sleep(_SLIDE)
        self.settle()

    @contextmanager
    def _still(self):
        """Inside it, the sidebar's controls stay where they are."""
        self.run("pause.start(); sidebar().tag_redraw()")
        before = self.screenshot(region="sidebar")
        if before != self.screenshot(region="sidebar"):
            time.sleep(_SLIDE)
        yield
        # The click may have put a file browser in the view's place.
        self.run("pause.stop()", in_view=False)

    def find(self, name, index=0):
        """The box of a control in the sidebar, scrolling to it if need be.

        `name` is an operator's id, a property's identifier, or a label. `index` chooses among equals, from the top.
        """
        places = [place for *names, place in self._record()[0] if name in names and names[0]]
        if not places:  # Perhaps something that Blender labels by itself, such as an item of an enum.
            return self._search(name, "blank(_mark)", "blank()", name, index)
        return self._search(name, "watcher.start(_mark)", "watcher.stop()", places[index])

    def _search(self, name, mark, unmark, value, index=0):
        """The box that changes when something is marked: in the sidebar as it is, then page by page from its top."""
        left, top, _, bottom = self.box("sidebar")
        self.move(self.size[0] // 3, self.size[1] - 8)  # On the status bar, where it lights no control up.
        for page in range(50):
            plain = np.asarray(self.screenshot(region="sidebar"), int)
            self.run(mark, _mark=value)
            marked = np.asarray(self.screenshot(region="sidebar"), int)
            self.run(unmark)
            # A tint is told by its redness, so that a grey readout which changes meanwhile cannot pass for it.
            change = (marked - plain) @ ((1, -1, 0) if "watcher" in mark else (0, 1, 0))
            if boxes := _boxes(np.abs(change) > 6):
                x0, y0, x1, y1 = boxes[index]
                return x0 + left, y0 + top, x1 + left, y1 + top
            if not self.scroll((bottom - top) // 60 if page else -100) and page:
                break
        raise AssertionError(f"the sidebar shows no {name!r}; its open panels hold {self._record()[0]}")

    def scroll(self, notches):
        """Scroll the sidebar down by so many notches of the wheel, or up if negative. Tells if it moved."""
        code = """
            _before = sidebar().view2d.region_to_view(0, 0)
            with bpy.context.temp_override(region=sidebar()):
                for _ in range(abs(_notches) if bpy.ops.view2d.scroll_down.poll() else 0):
                    (bpy.ops.view2d.scroll_down if _notches > 0 else bpy.ops.view2d.scroll_up)()
        """
        self.run(code, _notches=notches)
        self.settle()
        return self.run("sidebar().view2d.region_to_view(0, 0) != _before")

    def click(self, name, index=0, *, at=0.5, **options):
        """Click a control (see `find`), the fraction `at` of the way across it."""
        with self._still():
            left, top, right, bottom = self.find(name, index)
            self.click_at(round(left + at * (right - left)), (top + bottom) // 2, **options)

    def drag(self, name, pixels, index=0):
        """Drag a slider to the right by so many pixels, or to the left if negative."""
        with self._still():
            left, top, right, bottom = self.find(name, index)
            x, y = (left + right) // 2, (top + bottom) // 2
            self.move(x, y)
            self._send("mousedown", 1)
        x += 8 if pixels > 0 else -8  # The first few pixels only start the drag.
        for step in (0, pixels // 2, pixels):
            self._send("mousemove", x + step, y)
        self._send("mouseup", 1)

    def enter(self, name, text, index=0):
        """Type into a field or a slider."""
        self.click(name, index)
        self.key("ctrl+a")
        self._send("type", "--", text)
        self.key("Return")


def _boxes(changed):
    """The boxes round each run of rows with flagged pixels, from the top."""
    rows = np.flatnonzero(changed.any(axis=1))
    boxes = []
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        if len(run) > 4:
            columns = np.flatnonzero(changed[run].any(axis=0))
            boxes.append((int(columns[0]), int(run[0]), int(columns[-1]), int(run[-1])))
    return boxes
