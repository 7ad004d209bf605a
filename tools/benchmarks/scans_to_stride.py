"""The clicks and the time from a right toe's scans to a mended stride, in a real window. Run it with tests on the path.

The scans are the ostrich's in ../shared/data/ostrich_leg, or others of those names that face +X.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from window import rigging_steps as steps
from window.driver import Window

BONES = ("tarsometatarsus", "phalanx1", "phalanx2", "phalanx3", "phalanx4")
# By frame, the flexion of the first two joints.
KEYS = {1: (30, -5), 13: (-20, -35), 25: (30, -5)}
# In pixels of a new window: the timeline's controls, and the first two rows of the list of joints.
AUTO_KEY, FRAME, END, ROWS = (441, 882), (805, 882), (1000, 882), ((900, 133), (900, 154))
CHECKED = "bool((_c := module('_blender.stride.checks').last(bpy.context.scene)) and _c.audit and _c.refined)"


def rig(window: Window, folder: str) -> None:
    steps.import_scans(window, folder)
    window.click("Right")
    window.click("Point Out Dorsal")
    steps.click_on(window, BONES[0], (1, 0, 0.001))
    steps.rig(window)


def animate(window: Window) -> None:
    def enter(place: tuple[int, int], number: int) -> None:
        window.click_at(*place)
        window.key("ctrl+a", *str(number), "Return")

    enter(END, max(KEYS))
    window.click_at(*AUTO_KEY)
    active = 0
    for frame, angles in KEYS.items():
        if frame > 1:
            enter(FRAME, frame)
        window.enter("fe", str(angles[active]))
        window.scroll(-100)
        window.click_at(*ROWS[active := 1 - active])
        window.enter("fe", str(angles[active]))


def mend(window: Window) -> None:
    window.open_panel("Stride", alone=True)
    window.click("Refine Stride")
    window.wait(CHECKED, timeout=900)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", type=Path)
    parser.add_argument("--picture", type=Path, help="where to save the last screenshot")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder, Window() as window:
        for name in BONES:
            shutil.copy(args.scans / f"{name}.ply", folder)
        window.run(steps.SETUP)
        window.open_tab()
        # Opening the tab and going to the folder are scripted.
        window.clicks, start = 2, time.perf_counter()
        for label, step in (("rigged", lambda _: rig(window, folder)), ("keyed", animate), ("mended", mend)):
            step(window)
            print(f"{label} after {window.clicks} clicks and {time.perf_counter() - start:.0f} s", flush=True)
        print(*window.run("_c.audit.headline, _c.changes.headline"), sep="\n")
        window.screenshot(args.picture)


if __name__ == "__main__":
    main()
