"""How long the live score takes to follow a pose, on the bpy wheel.

An update is all that a changed pose costs outside the GPU: Blender's evaluation, reading the pose, the collision
test, the rays, and the overlay's lines and colours.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
OSTRICH = ROOT.parent / "shared" / "data" / "ostrich_mtp" / "joint.toml"
FOOT = 12


def median_ms(step: Callable[[int], object], count: int) -> float:
    times = []
    for index in range(count):
        start = time.perf_counter()
        step(index)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def update(records: Sequence[Any]) -> list[Any]:
    from condyle._blender.joint import live
    from condyle._blender.joint.showing import drawing

    states = [live.state_of(record) for record in records]
    for state in states:
        drawing.hit_lines(state.inspection.rays)
    return states


def flexing(record: Any, count: int, *, reach: float = 0.8) -> np.ndarray:
    """From -30° to 30° of flexion, at this share of the way out along the prism."""
    from condyle._blender.joint import joints

    low, high = joints.joint_of(record).prism.x
    rows = np.zeros((count, 6))
    rows[:, 0], rows[:, 3] = np.linspace(-30, 30, count), low + reach * (high - low)
    return rows


def one_joint(path: Path, count: int) -> None:
    import bpy

    import condyle
    from condyle._blender.joint import importing, live, pose

    (record,) = importing.add_joints(bpy.context.scene, "joint", [condyle.load_joint(path)])
    update([record])
    for label, reach in (("clear", 0.8), ("pressed together", 0.0)):
        rows, viable = flexing(record, count, reach=reach), []

        def drag(index: int, rows: np.ndarray = rows, viable: list[bool] = viable) -> None:
            pose.set_configuration(record, rows[index])
            viable.append(update([record])[0].viable)

        print(f"slider, {label}: {median_ms(drag, count):.1f} ms an update ({sum(viable)} of {count} viable)")
    print(f"at rest: {median_ms(lambda _: live.state_of(record), count):.3f} ms")
    print(f"Best Translation: {median_ms(lambda _: pose.best_configuration(record, np.zeros(3)), 1):.0f} ms")


def many_joints(count: int) -> None:
    import bpy

    from condyle._blender.joint import importing, pose
    from condyle._geometry.mesh import Mesh
    from condyle._samples.joints import sample_joint

    joint, scene = sample_joint("toe", detail=0.5), bpy.context.scene
    own = [replace(joint.distal, mesh=Mesh(joint.distal.mesh.vertices, joint.distal.mesh.faces)) for _ in range(FOOT)]
    records = importing.add_joints(scene, "foot", [replace(joint, distal=distal) for distal in own])
    for record in records:
        pose.key_configurations(record, np.arange(count), flexing(record, count, reach=0.4))
    rays = len(update(records)[0].inspection.rays.lengths)
    elapsed = median_ms(lambda index: (scene.frame_set(index), update(records)), count)
    print(f"scrubbing {FOOT} generated joints of {rays} rays: {elapsed:.1f} ms a frame")


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--joint", type=Path, default=OSTRICH)
    parser.add_argument("--updates", type=int, default=100)
    args = parser.parse_args(argv)
    sys.path.insert(0, str(ROOT / "addon"))
    import bpy

    import condyle

    condyle.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    one_joint(args.joint, args.updates)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    many_joints(args.updates)


if __name__ == "__main__":
    main(sys.argv[1:])
