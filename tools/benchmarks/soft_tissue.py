"""What a gap and four ligaments add to the time of a sweep, and how much of pose space they leave.

The ligaments are placed by rule, on a hinge that is straight at 0: two collaterals from the condyles' axis, a dorsal
and a plantar band. Each may stretch by `--strain` over its length in the straight, seated pose.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import ONE_ROTATION, timed_sweep

import condyle
from condyle._engines import create_engine
from condyle._geometry.proximity import nearest
from condyle._joints.tissue import Gap, Ligament

# Points that are moved onto each bone: in its frame, and in lengths of the seated translation.
ENDS = {
    "medial": ((0, 0, -2), (0.3, -0.2, -2)),
    "lateral": ((0, 0, 2), (0.3, -0.2, 2)),
    "dorsal": ((-1.2, 1, 0), (0.4, 1, 0)),
    "plantar": ((-1.2, -1, 0), (0.4, -1, 0)),
}


def variants(joint, strain):
    """The joint with each set of limits. The gap is from a third of the seated one to one and a half times it."""
    seated = condyle.score(joint, [0, 0, 0])
    gap, reach = Gap(seated.gap[0] / 3, 1.5 * seated.gap[0]), seated.configurations[0, 3]

    def on_bone(bone, point):
        place = bone.frame[:3] @ [*np.multiply(point, reach), 1]
        return nearest(bone.mesh, place[None], bone.mesh.size)[0][0]

    def ligaments(wrap):
        bands = [
            Ligament(name, on_bone(joint.proximal, a), on_bone(joint.distal, b), 1, wrap)
            for name, (a, b) in ENDS.items()
        ]
        lengths = create_engine(replace(joint, ligaments=bands), "compiled").verdicts(seated.configurations).lengths[0]
        return [replace(band, max_length=(1 + strain) * length) for band, length in zip(bands, lengths, strict=True)]

    return {
        "a gap and four straight ligaments": replace(joint, gap=gap, ligaments=ligaments(False)),
        "a gap and four wrapped ligaments": replace(joint, gap=gap, ligaments=ligaments(True)),
        "four wrapped ligaments": replace(joint, ligaments=ligaments(True)),
        "the gap alone": replace(joint, gap=gap),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joint", type=Path, help="a joint file")
    parser.add_argument("--step", type=float, default=5, help="of the grid (default: 5)")
    parser.add_argument("--strain", type=float, default=0.5, help="as a share (default: 0.5)")
    args = parser.parse_args()
    timed_sweep(args.joint, *ONE_ROTATION)
    plain = timed_sweep(args.joint, "--step", args.step)
    print(f"bones alone: {plain.seconds:.1f} s; {plain.result.viable.sum():,} rotations viable", flush=True)
    for label, joint in variants(condyle.load_joint(args.joint), args.strain).items():
        with tempfile.TemporaryDirectory() as folder:
            condyle.save_joint(joint, Path(folder) / "joint.toml")
            run = timed_sweep(Path(folder) / "joint.toml", "--step", args.step)
        viable = f"{run.result.viable.sum():,} rotations viable"
        print(f"{label}: {run.seconds:.1f} s, {run.seconds / plain.seconds:.2f} of the first; {viable}", flush=True)


if __name__ == "__main__":
    main()
