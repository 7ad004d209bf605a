"""Refine Stride on the sample foot, and scrubbing its twelve live joints. Needs the bpy wheel.

Every figure is taken from the written action as Blender plays it, and scores are BVHTree's.
With --against, this checkout and another take turns to mend the other's rough walk.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import condyle
from condyle._blender.ik import foot_sample
from condyle._blender.joint import live, pose
from condyle._blender.joint.showing import drawing
from condyle._blender.stride import checks, strides
from condyle._engines import create_engine
from condyle._samples.joints import sample_joint

# It uses only what every release offers. One run in a process, so that none finds another's caches.
MEND = """
import sys, time, bpy, condyle
from condyle._engines import create_engine
from condyle._samples.joints import sample_joint
condyle.register()
create_engine(sample_joint("toe", detail=0.5), "compiled")
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
start = time.perf_counter()
bpy.ops.condyle.refine_stride(workers=int(sys.argv[2]))
print(f"took {time.perf_counter() - start:.1f} s")
"""


def compare(other: Path, workers: int, runs: int) -> None:
    walk = other / "sample_rigs/generated_deinonychus.blend"
    for checkout in (other, Path(__file__).parents[2]) * runs:
        command, path = [sys.executable, "-c", MEND, str(walk), str(workers)], {"PYTHONPATH": str(checkout / "addon")}
        printed = subprocess.run(command, env=os.environ | path, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(checkout, next(line for line in printed.splitlines() if line.startswith("took")), flush=True)


def scrub(scene: Any) -> None:
    """Times all that the viewport asks of every joint, short of the upload to the graphics card."""
    chosen = strides.foot_records(scene)
    for record in chosen:
        live.state_of(record)
    for label in ("new frames", "frames seen before"):
        milliseconds = []
        for frame in range(scene.frame_end, scene.frame_start - 1, -1):
            start = time.perf_counter()
            scene.frame_set(frame)
            for record in chosen:
                drawing.hit_lines(live.state_of(record).inspection.rays)
            milliseconds.append(1000 * (time.perf_counter() - start))
        print(f"    scrubbing {label}: median {np.median(milliseconds):.1f} ms, slowest {max(milliseconds):.1f} ms")


def add_noise(scene: Any, degrees: float) -> None:
    """To every angle of every frame, and a tenth as many millimetres to every translation."""
    chosen, random = strides.foot_records(scene), np.random.default_rng(0)
    cycle = strides.sample_animation(scene, chosen).cycle
    for record, values in zip(chosen, cycle.configurations.transpose(1, 0, 2), strict=True):
        noise = degrees * np.repeat([1, 0.1], 3) * random.normal(size=values.shape)
        pose.key_configurations(record, cycle.frames, values + noise)


def describe(label: str, scene: Any) -> None:
    audit = checks.current(scene)
    poses = audit.cycle.configurations
    travel = np.ptp(poses[:, audit.foot.names.index("III_mtp"), 0])
    bends = np.abs(np.diff(poses[..., :3], 2, axis=0)).max()
    print(
        f"{label}: {audit.failing.any(axis=1).sum()} of {len(poses)} frames fail, {len(audit.faults)} faults, "
        f"lowest score {np.nanmin(audit.score):.2f}, III_mtp travels {travel:.1f}°, tips slide "
        f"{100 * (audit.slide or 0):.2f}% of the longest toe, largest second difference {bends:.2f}°"
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--noise", type=float, nargs="*", default=[0, 2], help="a run for each; in degrees")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="only compare with this one")
    parser.add_argument("--runs", type=int, default=3, help="of each checkout, with --against")
    args = parser.parse_args(argv)
    if args.against:
        compare(args.against.resolve(), args.workers, args.runs)
        return
    condyle.register()
    # Kernels are compiled once for a machine, which is no part of a refinement.
    create_engine(sample_joint("toe", detail=0.5), "compiled")
    for noise in args.noise:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        scene = bpy.context.scene
        foot_sample.load(scene)
        if noise:
            add_noise(scene, noise)
        start = time.perf_counter()
        bpy.ops.condyle.refine_stride(workers=args.workers)
        seconds, label = time.perf_counter() - start, f"with {noise:g}° of noise" if noise else "the rough cycle"
        print(f"Refine Stride on {label}, {args.workers} workers, with writing and checking: {seconds:.1f} s")
        describe("  after", scene)
        if not noise:
            scrub(scene)
            strides.armature_of(strides.foot_records(scene)[0]).animation_data.action = bpy.data.actions["Rough walk"]
            describe("  before", scene)
            scrub(scene)


if __name__ == "__main__":
    main()
