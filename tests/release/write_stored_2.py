"""Writes the formats that came with 0.2.0 into a new folder. Run it again in Blender 4.3, to add the .blend file.

PYTHONPATH=addon:tests python tests/release/write_stored_2.py FOLDER
blender -b --python-exit-code 1 -P tests/release/write_stored_2.py -- FOLDER
"""

import sys
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

GUIDED = {"step": 5, "fe": (-10, 15), "abad": (-10, 15), "lar": (0, 0), "refine": "box", "guided": True}
ENDS = (-1, 0, -8), (1, 0, -4)


def write(folder):
    import condyle
    from condyle._joints.rigging import Rigging
    from release.write_stored import stop_after
    from shapes import box, slabs

    folder.mkdir(parents=True)
    limits = {"gap": condyle.Gap(0.5, 2.5), "ligaments": [condyle.Ligament("band", *ENDS, 6, True)]}
    joint = slabs(name="generated", rays=40, rigging=Rigging(specimen="none"), **limits)
    joint = replace(joint, distal=replace(joint.distal, others=(box([3, 5, -1], [4, 6, 1]),)))
    condyle.save_joint(condyle.calibrate(joint), path := folder / "joint" / "joint.toml")
    result = condyle.sweep(path, folder / "guided.condyle", workers=1, **GUIDED)
    condyle.uncertainty(path, result, folder / "ensemble.condyle", rigs=2, workers=1)
    with suppress(KeyboardInterrupt):
        condyle.sweep(path, folder / "unfinished.condyle", workers=1, progress=stop_after(20), **GUIDED)
    condyle.archive([path], folder / "archive.zip")


def write_blend(folder):
    import bpy

    def module(name):
        return import_module(f"bl_ext.user_default.condyle.{name}")

    sys.path.append(str(Path(__file__).parents[1] / "blender"))
    import animators

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    others = [workspace for workspace in bpy.data.workspaces if workspace.name != "Layout"]
    bpy.data.batch_remove([*others, *(screen for workspace in others for screen in workspace.screens)])
    # Of the hindlimb, only the armatures and targets are kept.
    bpy.ops.condyle.load_hindlimb()
    bpy.data.batch_remove([*bpy.data.meshes, *(obj for obj in bpy.data.objects if obj.condyle_joint.version)])
    bpy.ops.condyle.import_joint(filepath=str(folder / "joint" / "joint.toml"))
    toe = animators.add_toe(module)
    animators.twist(animators.own_rig(toe).pose.bones["bone 2"])
    bpy.context.scene.render.filepath = "//"
    bpy.ops.condyle.refine_stride(output="layer", workers=1)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "version_2.blend"), compress=True)


if __name__ == "__main__":
    (write_blend if "bpy" in sys.modules else write)(Path(sys.argv[-1]).absolute())
