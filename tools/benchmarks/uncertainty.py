"""What an ensemble of rigs costs beside a whole 5° sweep of the same joint, in seconds of CPU on one worker.

Each is a whole process with a warm compile cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ONE_ROTATION

OSTRICH = Path(__file__).resolve().parents[3] / "shared" / "data" / "ostrich_mtp" / "joint.toml"


def cpu_seconds(*arguments: object, shown: bool = True) -> float:
    command = [sys.executable, "-m", "condyle", *map(str, arguments), "--workers", "1", "--quiet", "--overwrite"]
    before = os.times()
    subprocess.run(command, check=True, capture_output=not shown)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--joint", type=Path, default=OSTRICH)
    parser.add_argument("--rigs", type=int, default=16)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a folder for the two results")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        sweep, ensemble = ((args.keep or Path(scratch)) / f"{name}.condyle" for name in ("sweep", "ensemble"))
        cpu_seconds("sweep", args.joint, "-o", Path(scratch) / "warm.condyle", *ONE_ROTATION, shown=False)
        one = cpu_seconds("sweep", args.joint, "-o", sweep)
        many = cpu_seconds("uncertainty", args.joint, sweep, "-o", ensemble, "--rigs", args.rigs)
    print(f"{args.rigs} rigs cost {many / one:.2f} sweeps: {many:.0f} s of CPU against {one:.0f} s")


if __name__ == "__main__":
    main()
