"""Walk through docs/tutorial.md in a real Blender window, on generated bones, and save its screenshots.

Needs what the window tests need: see docs/development.md.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
RECORD = 'module("_blender.joint.records").active(bpy.context.scene)'
READY = f'module("_blender.joint.live").shown({RECORD}).inspection is not None'


def save(window: Any, name: str, *, move: bool = True) -> None:
    left, top, _, bottom = window.box("viewport")
    if move:
        window.move(left + 300, bottom + 80)
    image = window.screenshot().crop((left, top + 52 * move, window.box("sidebar")[2], bottom))
    image.convert("RGB").save(ROOT / "docs" / "images" / f"tutorial-{name}.jpg", quality=80, optimize=True)


def try_the_sample(window: Any) -> None:
    window.click("Load Sample")
    window.wait(READY)
    for name, value in (("fe", "-25"), ("lar", "4")):
        window.enter(name, value)
    window.click("Best Translation")
    save(window, "pose")
    window.enter("translation", "7")
    save(window, "crossing")
    window.run("bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections]); None")
    window.settle()


def rig_a_toe(window: Any, folder: Path) -> None:
    from made_scans import foot_scans, write_scans
    from window import rigging_steps as steps

    upright = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
    scans = foot_scans(["III_mtp", "III_ip1", "III_ip2", "III_ip3"], fe=-8)
    write_scans(folder, {name: mesh.transformed(upright) for name, mesh in scans.items()})
    window.run(steps.SETUP)
    steps.import_scans(window, folder)
    window.click("Left")
    window.click("Point Out Dorsal")
    steps.click_on(window, "metatarsus", (0, 0, 1))
    steps.look(window, (40, 0, 0), 480, (0.1, -1, 0.5))
    save(window, "scans")
    steps.rig(window)
    steps.look(window, (90, 0, -20), 300, (0.1, -1, 0.5))
    save(window, "rigged")
    window.open_panel("Patches", alone=True)
    window.click("Alone")
    steps.look(window, (8, 6, 0), 75, (1, -0.2, 0.3))
    window.click("condyle.brush_patch")
    window.move(*window.pixel_of((10, -5, 3)))
    save(window, "patches", move=False)
    window.key("Escape")


def bend_the_knee(window: Any) -> None:
    from window import rigging_steps as steps

    window.run(
        "bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections]); bpy.ops.condyle.load_hindlimb(); None"
    )
    window.run(steps.SETUP)
    # The map that is shown is still the toe's.
    window.run("bpy.context.window_manager.condyle_map.visible = False")
    window.wait(READY)
    window.open_panel("Pose", alone=True)
    window.enter("lar", "28")
    window.open_panel("Soft Tissue")
    window.scroll(100)
    at = window.run(f'module("_blender.joint.live").shown({RECORD}).bones[0].world_frame[:3, 3].tolist()')
    steps.look(window, at, 170, (1, -0.8, 0.1))
    window.wait("not module('_blender.host.tasks').listed(module('_blender.joint.guides').PANEL)", timeout=300)
    save(window, "ligaments")


def main() -> None:
    sys.path[:0] = [str(ROOT / "addon"), str(ROOT / "tests")]
    from window.driver import Window

    with tempfile.TemporaryDirectory() as folder, Window() as window:
        window.open_tab()
        try_the_sample(window)
        rig_a_toe(window, Path(folder))
        bend_the_knee(window)


if __name__ == "__main__":
    main()
