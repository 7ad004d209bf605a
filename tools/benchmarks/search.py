"""A search beside a whole sweep of the same joint, and beside a grid and uniform random sampling of equal budget."""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import condyle
from condyle._engines import create_engine
from condyle._explore.search.space import space_of

OSTRICH = Path(__file__).resolve().parents[3] / "shared" / "data" / "ostrich_mtp" / "joint.toml"
NEAR = 10.0
AT_ONCE = 50_000


def lattice(space, budget: int) -> np.ndarray:
    """The finest grid within the budget whose steps are about equal in the search's own metric."""
    counts = np.ones(len(space.spans), dtype=int)
    while True:
        finer = counts + (np.arange(len(counts)) == (space.spans / counts).argmax())
        if finer.prod() > budget:
            return (np.indices(counts).reshape(len(counts), -1).T + 0.5) / counts * space.spans
        counts = finer


def describe(label: str, tested: int, rotations: np.ndarray, raw: np.ndarray, seconds: float, wanted) -> None:
    distances = KDTree((rotations + 180) % 360, boxsize=360).query((wanted + 180) % 360, distance_upper_bound=2 * NEAR)
    print(
        f"{label:<8}{tested:>9,} tested, {len(raw):>7,} viable ({len(raw) / tested:.1%}), "
        f"{(distances[0] <= NEAR).mean():.1%} of the sweep's viable rotations within {NEAR:g}°, "
        f"best raw {raw.max(initial=0):.5f}, {seconds:.1f} s of CPU",
        flush=True,
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path, help="the result of a whole sweep of the joint")
    parser.add_argument("--joint", type=Path, default=OSTRICH)
    parser.add_argument("--budget", type=int, default=640_000)
    args = parser.parse_args(argv)
    joint, sweep = condyle.load_joint(args.joint), condyle.load_result(args.sweep)
    wanted, space = sweep.rotations[sweep.viable], space_of(joint, {})
    print(f"sweep: {len(wanted):,} viable rotations, best raw {np.nanmax(sweep.raw):.5f}")
    engine, seconds = create_engine(joint, "compiled"), []
    for budget in (args.budget // 10, args.budget):
        start = time.process_time()
        found = condyle.search(joint, budget=budget, workers=1)
        seconds.append(time.process_time() - start)
        describe("search", found.notes["tested"], found.rotations, found.raw, seconds[-1], wanted)
        uniform = np.random.default_rng(0).random((budget, len(space.spans))) * space.spans
        for label, points in (("grid", lattice(space, budget)), ("random", uniform)):
            start = time.process_time()
            parts = [engine.score(space.configurations(part)) for part in np.array_split(points, budget // AT_ONCE + 1)]
            rotations = np.concatenate([part.configurations[part.viable, :3] for part in parts])
            raw = np.concatenate([part.raw[part.viable] for part in parts])
            describe(label, len(points), rotations, raw, time.process_time() - start, wanted)
    print(f"ten times the budget takes {seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    main()
