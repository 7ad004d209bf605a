"""This checkout against another: the exact engine, scrubbing the sample foot, and Best Translation."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from timing import ONE_ROTATION, timed_sweep

SWEEPS = {"the whole 5° grid": (), "the band": ("--step", 1, "--fe", -20, 20, "--abad", -5, 5, "--lar", 0, 10)}
# Prints milliseconds. Each joint is first posed often enough to be given the compiled engine, where there is one.
LIVE = """
import importlib.util, sys, time, bpy, numpy, condyle
condyle.register()
def module(*names):
    found = (name for name in names if importlib.util.find_spec("condyle._blender." + name.split(".")[0]))
    return importlib.import_module("condyle._blender." + next(found))
def prepare():
    if importlib.util.find_spec("condyle._blender.joint"):
        module("joint.quick_engines").prepare()
def timed(step, values):
    times = [(time.perf_counter(), step(value), time.perf_counter()) for value in values]
    return 1000 * numpy.median([end - start for start, _, end in times])
def show(frame):
    scene.frame_set(int(frame), subframe=frame % 1)
    return [drawing.hit_lines(live.state_of(record).inspection.rays) for record in records]
live, drawing = module("joint.live", "scene.live"), module("joint.showing.drawing", "scene.drawing")
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
scene = bpy.context.scene
records = [obj.condyle_joint for obj in scene.objects if obj.condyle_joint.version]
timed(show, numpy.arange(1.5, 60)), prepare()
scrubbing = timed(show, range(1, 61))
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.ops.condyle.import_joint(filepath=sys.argv[2])
[empty] = [obj for obj in bpy.data.objects if obj.condyle_joint.version]
def seat(fe):
    empty.condyle_pose.fe = fe
    bpy.ops.condyle.best_translation()
seat(1), live.state_of(empty.condyle_joint), prepare()
print("ms", scrubbing, timed(seat, range(-30, 31, 10)))
condyle.unregister()
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("joint", type=Path, help="a joint file")
    parser.add_argument("--only", choices=("sweeps", "live"))
    args = parser.parse_args()
    environments = [
        os.environ | {"PYTHONPATH": str(each / "addon")} for each in (args.checkout, Path(__file__).parents[2])
    ]
    for environment in environments:
        timed_sweep(args.joint, *ONE_ROTATION, environment=environment)
    for label, options in SWEEPS.items() if args.only != "live" else ():
        # Both at once, a core each, since a shared machine's speed changes from minute to minute.
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(timed_sweep, args.joint, *options, environment=each) for each in environments]
        old, new = (run.result() for run in runs)
        same = all(
            np.array_equal(*(getattr(run.result, key) for run in (old, new)), True) for key in ("raw", "configurations")
        )
        times = f"{old.seconds:.1f} s, and here {new.seconds:.1f} s: {old.seconds / new.seconds:.2f} times"
        print(f"{label}: {times}; same bits: {same}", flush=True)
    if args.only != "sweeps":
        command = [
            sys.executable,
            "-c",
            LIVE,
            args.checkout / "sample_rigs" / "generated_deinonychus.blend",
            args.joint,
        ]
        printed = (subprocess.run(command, env=each, stdout=subprocess.PIPE, text=True).stdout for each in environments)
        old, new = (np.array(text.partition("\nms ")[2].split()[:2], dtype=float) for text in printed)
        for label, before, now in zip(("scrubbing new frames", "Best Translation"), old, new, strict=True):
            print(f"{label}: {before:.1f} ms, and here {now:.1f} ms: {before / now:.1f} times")


if __name__ == "__main__":
    main()
