"""Rebuild what is stored of the sample foot, in this order after a change to its bones or its IK keys.

    python tools/build_foot.py calibrate    sweeps its twelve joints
    python tools/build_foot.py walk         transfers its IK rig's walk, and refines that; needs the bpy wheel

Then install the extension in the oldest Blender that Condyle supports, whose files every later one opens:

    blender -c condyle sample deinonychus -o DIR

and copy the .blend file from DIR to sample_rigs/.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from build_samples import store_calibration

ROOT = Path(__file__).resolve().parent.parent
# The paper's box round the scores of 85 and up holds about eight times as many rotations.
REFINEMENT = {"refine": "grow", "refine_threshold": 95}


def calibrate() -> None:
    import condyle
    from condyle._explore.analysis.diagnostics import calibration_after
    from condyle._samples.foot import deinonychus

    for joint in deinonychus().joints:
        joint = replace(joint, calibration=None)
        result = condyle.sweep(joint, workers=1, **REFINEMENT)
        store_calibration(joint.name, calibration_after(joint, result))
        best = result.configurations[result.best].round(2).tolist()
        print(f"{joint.name}: max_raw {result.max_raw:.5f} at {best}, of {len(result.raw):,} rotations", flush=True)


def walk() -> None:
    import bpy

    import condyle
    from condyle._blender.ik import foot_sample, ik_motion
    from condyle._blender.joint import records
    from condyle._blender.stride import strides
    from condyle._jobs.strides import refine
    from condyle._samples import walk
    from condyle._samples.foot import deinonychus

    condyle.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene, foot = bpy.context.scene, deinonychus().foot
    ik_motion.transfer(scene, foot_sample.build(scene), walk.FRAMES, "Rough walk")
    _, rough = strides.read(scene, [records.named(scene, name) for name in foot.names], walk.FRAMES)
    walk.store_cycle("rough", rough)
    refined = refine(foot, walk.stored_cycle("rough"), walk.goals(foot.names), workers=1, tell=print)
    if refined.faults:
        sys.exit("\n".join(fault.message for fault in refined.faults))
    walk.store_cycle("refined", refined.cycle)
    print(refined.headline)


def main() -> None:
    steps = {"calibrate": calibrate, "walk": walk}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    sys.path.insert(0, str(ROOT / "addon"))
    steps[parser.parse_args().step]()


if __name__ == "__main__":
    main()
