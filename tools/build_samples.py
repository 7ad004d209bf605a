"""Rebuild the sample joints' calibrations, and then their files in sample_rigs/.

    python tools/build_samples.py [NAME ...]
    blender -b --python-exit-code 1 -P tools/build_samples.py -- [NAME ...]

The first calibrates the joints, and takes `hindlimb` as a NAME too. The second needs the extension installed with
those calibrations; run it in the oldest Blender that Condyle supports, whose files every later one opens.
"""

import argparse
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RIGS = ROOT / "sample_rigs"


def store_calibration(name: str, calibration: object) -> None:
    import tomlkit

    from condyle._files.atomic import write_bytes
    from condyle._samples.calibrations import TABLE

    table = {name: {key: value for key, value in vars(calibration).items() if value is not None}}
    write_bytes(TABLE, tomlkit.dumps(tomllib.loads(TABLE.read_text()) | table).encode())


def calibrate(joints: list) -> None:
    import condyle

    for joint in joints:
        found = condyle.calibrate(joint).calibration
        store_calibration(joint.name, found)
        print(f"{joint.name}: max_raw {found.max_raw:.5f}", flush=True)


def save_rig(name: str) -> None:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    # The other workspaces hold file browsers, which remember folders of this machine.
    others = [workspace for workspace in bpy.data.workspaces if workspace.name != "Layout"]
    bpy.data.batch_remove([*others, *(screen for workspace in others for screen in workspace.screens)])
    bpy.context.scene.render.filepath = "//"
    bpy.ops.condyle.load_sample(sample=name)
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        area.spaces.active.show_region_ui = True
    bpy.context.preferences.filepaths.save_version = 0
    path = RIGS / f"generated_{name}.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", metavar="NAME", nargs="*", help="default: every sample")
    if "bpy" in sys.modules:
        names = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []).names
        samples = sys.modules["bpy"].ops.condyle.load_sample.get_rna_type().properties["sample"].enum_items
        for name in names or samples.keys():
            save_rig(name)
        return
    sys.path.insert(0, str(ROOT / "addon"))
    from condyle._samples.hindlimb.limb import hindlimb
    from condyle._samples.joints import SAMPLES, sample_joint

    for name in parser.parse_args().names or [*SAMPLES, "hindlimb"]:
        calibrate(hindlimb()[0] if name == "hindlimb" else [sample_joint(name)])


if __name__ == "__main__":
    main()
