"""The time and memory that it takes to open a result of 2 million rotations and have its map ready to turn."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def write(path: Path, rotations: int) -> None:
    """A 1° sweep in which every pose is viable and every number differs, which is the slowest kind to read."""
    from condyle._explore.grid import Grid
    from condyle._explore.result import result_of
    from condyle._files.result_file import save_result
    from condyle._joints.score import Scores
    from condyle._samples.joints import sample_joint

    half = (rotations / 2e6) ** (1 / 3) * np.array([100, 50, 50])
    settings = {
        "step": 1.0,
        **{name: (-end, end) for name, end in zip(("fe", "abad", "lar"), half.round(), strict=True)},
    }
    grid, joint, random = Grid(**settings), sample_joint("toe", detail=0.5), np.random.default_rng(0)
    angles = grid.rotations(grid.keys())
    raw = 4.5 - 0.4 * ((angles / half) ** 2).sum(axis=1) - 0.01 * random.random(grid.count)
    configurations = np.c_[angles, random.choice(joint.prism.translations, grid.count)]
    scores = Scores(configurations, raw > 0, random.random((grid.count, 5)), raw, random.random(grid.count), "compiled")
    save_result(
        result_of(joint, scores, method="sweep", settings=settings, provisional=True, cell=np.ones(grid.count)), path
    )


def measure(path: Path) -> dict[str, float]:
    """What the viewport does between Open Result and its first picture, short of the upload to the graphics card."""
    start = time.perf_counter()
    from condyle import load_result
    from condyle._explore.analysis.summary import extents_of
    from condyle._figures.orbit import Cubes
    from condyle._figures.pose_map import PoseMap

    result = load_result(path)
    cubes = Cubes(PoseMap(result))
    corners, _ = cubes.quads((1, -1, 1))
    extents_of(result, 95, alpha=False)
    opened = time.perf_counter()
    cubes.quads((1, 1, 1))
    turned = time.perf_counter()
    return {
        "rotations": len(result),
        "open": opened - start,
        "turn": turned - opened,
        "faces": len(corners),
        "peak": _peak(),
    }


def _peak() -> float:
    """In MB."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rotations", type=int, default=2_000_000)
    parser.add_argument("--write", type=Path, help="only write the result, to open it in Blender")
    parser.add_argument("--measure", type=Path, help="only open this result, and print the figures as JSON")
    args = parser.parse_args(argv)
    if args.write:
        write(args.write, args.rotations)
    elif args.measure:
        print(json.dumps(measure(args.measure)))
    else:
        # A child's peak memory starts from its parent's, so this process stays small.
        with tempfile.TemporaryDirectory() as folder:
            command, path = (
                [sys.executable, __file__, "--rotations", str(args.rotations)],
                Path(folder) / "large.condyle",
            )
            subprocess.run([*command, "--write", path], check=True)
            found = json.loads(subprocess.check_output([*command, "--measure", path]))
        print(f"{found['rotations']:,} rotations open in {found['open']:.2f} s and {found['peak']:.0f} MB")
        print(f"the map has {found['faces']:,} faces, and turning it past a corner takes {1000 * found['turn']:.0f} ms")


if __name__ == "__main__":
    main()
