"""Walk through docs/stride.md in a real Blender window, on the sample foot, and save its and foot.md's screenshots.

Needs what the window tests need: see docs/development.md.
"""

import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CHECK = 'module("_blender.stride.checks").last(bpy.context.scene)'
LOOK = """
from mathutils import Vector
_view = bpy.context.region_data
_view.view_location = at
_view.view_distance, _view.view_rotation = distance, Vector(back).to_track_quat("Z", "Y")
"""
DRIVE = """
bpy.ops.condyle.drive_ik(on=True)
bpy.context.scene.condyle_stride.show_strip = bpy.context.scene.condyle_display.earlier = False
bpy.context.scene.frame_set(20)
"""
PREPARE = """
bpy.data.batch_remove(list(bpy.data.objects))
bpy.ops.condyle.load_foot()
bpy.context.space_data.show_region_toolbar = False
bpy.context.space_data.overlay.show_bones = bpy.context.space_data.overlay.show_relationship_lines = False
bpy.context.scene.condyle_display.prism = False
"""
GUIDED = """
_record = module("_blender.joint.records").active(bpy.context.scene)
bool(module("_blender.joint.guides").shown(bpy.context.scene, _record, module("_blender.joint.live").shown(_record)))
"""


def save(window: Any, name: str) -> None:
    left, top, _, bottom = window.box("viewport")
    window.move(left + 300, bottom + 40)
    image = window.screenshot().crop((left, top + 52, window.box("sidebar")[2], bottom))
    image.convert("RGB").save(ROOT / "docs" / "images" / f"{name}.jpg", quality=80, optimize=True)


def main() -> None:
    sys.path[:0] = [str(ROOT / "addon"), str(ROOT / "tests")]
    from window.driver import Window

    with Window(size=(1440, 1000)) as window:
        window.run(PREPARE, timeout=120)
        window.open_tab()
        window.open_panel("Stride", alone=True)
        window.click("Check Stride")
        window.wait(f"bool({CHECK}.audit)", timeout=120)
        window.run("bpy.context.scene.frame_set(27)")
        window.click("condyle.failing_frame", 1)
        window.run(LOOK, at=(85, 0, 45), distance=520, back=(0.35, -1, 0.35))
        window.wait(GUIDED, timeout=600)
        save(window, "stride-rough")
        window.click("Refine Stride")
        window.wait(f"bool({CHECK}.refined and {CHECK}.audit)", timeout=300)
        window.open_panel("Finish")
        save(window, "stride-refined")
        window.close_panel("Finish")
        window.run(DRIVE)
        window.open_panel("IK Rig")
        window.click("Toe III")
        save(window, "ik-rig")


if __name__ == "__main__":
    main()
