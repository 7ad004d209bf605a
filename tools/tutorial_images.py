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
MEDIAL_Y = f"""
_graph = bpy.context.evaluated_depsgraph_get()
_bone = module("_blender.joint.frames").placed({RECORD}, role, _graph)
float(module("_blender.joint.joints").patch_of({RECORD}, _bone, "medial", _graph).centroid[1])
"""
LOOK = """
from mathutils import Vector
_view = bpy.context.region_data
_view.view_location, _view.view_distance, _view.view_rotation = at, distance, Vector(back).to_track_quat("Z", "Y")
"""


def write_scans(folder: Path) -> list[Path]:
    """The generated toe as scans might come: apart, with a marrow cavity and a hole."""
    from condyle._files.meshes.mesh_file import write_ply
    from condyle._geometry.mesh import joined
    from condyle._samples.joints import sample_joint

    joint, paths = sample_joint("toe"), [folder / "metatarsal.ply", folder / "phalanx.ply"]
    for bone, path, shift in zip((joint.proximal, joint.distal), paths, (0, 30), strict=True):
        upright = np.array([[1, 0, 0, shift], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
        shrunk = np.diag([0.3, 0.15, 0.15, 1])
        shrunk[:3, 3] = bone.mesh.centroid * [0.7, 0.85, 0.85]
        holed = bone.mesh.subset(np.arange(len(bone.mesh.faces)) != np.abs(bone.mesh.triangles[:, 0, 0]).argmax())
        write_ply(path, joined(holed, bone.mesh.transformed(shrunk)).transformed(upright))
    return paths


def save(window: Any, name: str) -> None:
    left, top, _, bottom = window.box("viewport")
    window.move(left + 300, bottom + 80)
    image = window.screenshot().crop((left, top + 52, window.box("sidebar")[2], bottom))
    image.convert("RGB").save(ROOT / "docs" / "images" / f"tutorial-{name}.jpg", quality=80, optimize=True)


def try_the_sample(window: Any) -> None:
    window.click("Load Sample")
    window.wait(READY)
    window.close_panel("Bones")
    for name, value in (("fe", "-25"), ("lar", "4")):
        window.enter(name, value)
    window.click("Best Translation")
    save(window, "pose")
    window.enter("translation", "7")
    save(window, "crossing")
    window.run("bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections]); None")
    window.settle()


def rig_two_scans(window: Any, scans: list[Path]) -> None:
    window.click("Add Joint")
    window.open_panel("Bones")
    for role, path in zip(("proximal", "distal"), scans, strict=True):
        window.run("bpy.ops.condyle.import_bone(role=role, filepath=path); None", role=role, path=path)
    window.run(LOOK, at=(25, 0, 0), distance=260, back=(0, -1, 0.4))
    save(window, "bones")
    for index in (0, 1):
        window.click("Clean Up", index)
    window.close_panel("Bones")
    window.open_panel("Patches")
    for index, point, back in ((1, (41.5, -4, 0), (-1, -0.2, 0.2)), (0, (10, -5, 0), (1, -0.5, 0.3))):
        window.click("Alone", index)
        window.run(LOOK, at=point, distance=90, back=back)
        window.click("Grow from a Click", index)
        window.click_point(point)
        if window.run(MEDIAL_Y, role=("proximal", "distal")[index]) < 0:
            window.click("Swap", index)
    save(window, "patches")
    window.close_panel("Patches")
    window.open_panel("Frames")
    window.click("Fit Frames")
    window.wait(READY)
    save(window, "frames")


def main() -> None:
    sys.path[:0] = [str(ROOT / "addon"), str(ROOT / "tests")]
    from window.driver import Window

    with tempfile.TemporaryDirectory() as folder, Window() as window:
        window.open_tab()
        try_the_sample(window)
        rig_two_scans(window, write_scans(Path(folder)))


if __name__ == "__main__":
    main()
