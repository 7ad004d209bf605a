"""The guided 1° pass against the exact one, and `calibrate` against both, on whole runs of the paper's protocol."""

import argparse
import shutil
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import condyle


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def measure(joint, threshold, around, workers, folder):
    condyle.score(joint, [0, 0, 0])
    runs, box = [], {}
    if around:
        coarse = condyle.sweep(joint, step=15, workers=workers)
        middle = coarse.rotations[coarse.best].clip([-180, around - 90, -180], [180, 85 - around, 180])
        box = {name: (at - around, at + around + 5) for name, at in zip(("fe", "abad", "lar"), middle, strict=True)}
    grid, seconds = timed(condyle.sweep, joint, folder / "grid", workers=workers, **box)
    print(f"{joint.name}: the 5° grid takes {seconds:.1f} s with {workers} workers", flush=True)
    if not around:
        climbed, climbing = timed(condyle.calibrate, replace(joint, calibration=None))
        share = f"{climbing / seconds:.2f} of that time and {climbing / seconds / workers:.2f} of its work"
        print(f"    calibrate: raw {climbed.max_raw:.5f} in {climbing:.1f} s on one core, {share}")
    for guided in (True, False):
        # A finished sweep keeps its rows, so only the 1° pass is timed.
        path = shutil.copy(folder / "grid", folder / str(guided))
        options = {"refine": "box", "refine_threshold": threshold, "guided": guided, "workers": workers}
        runs.append(timed(condyle.sweep, joint, path, **options, **box))
        print(
            f"    {'guided' if guided else 'exact'}: raw {np.nanmax(runs[-1][0].raw):.5f} in {runs[-1][1]:.1f} s",
            flush=True,
        )
    (found, quick), (exact, slow) = runs
    assert np.array_equal(found.rotations, exact.rotations) and np.array_equal(found.viable, exact.viable)
    fine = exact.cell < grid.grid.step
    same = np.isclose(found.configurations, exact.configurations, rtol=0, atol=0, equal_nan=True).all(axis=1)
    short = 100 * np.nanmax(exact.raw - found.raw) / np.nanmax(exact.raw)
    print(
        f"    {slow / quick:.1f} times as fast on {fine.sum():,} rotations; {same[fine].mean():.3%} have the same "
        f"winner, and the worst is {short:.2f} points short",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joints", type=Path, nargs="+", help="joint files")
    parser.add_argument("--threshold", type=float, default=85, help="a higher one gives a smaller box (default: 85)")
    parser.add_argument("--around", type=float, help="sweep only within this many degrees of a high peak")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="an empty folder for one joint's results")
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    warnings.simplefilter("ignore", condyle.CondyleWarning)
    for path in args.joints:
        with tempfile.TemporaryDirectory() as folder:
            measure(condyle.load_joint(path), args.threshold, args.around, args.workers, args.keep or Path(folder))


if __name__ == "__main__":
    main()
