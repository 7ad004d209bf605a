"""Prints how far a joint's region of 95 and up survives an uneven mesh and a turned frame, for docs/validation.md.

The box suits the ostrich's joint. A line says so if a region reaches its end. Running it again resumes.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import condyle
from condyle._explore.analysis.uncertainty import spread_of
from condyle._geometry.cleanup import subdivided
from condyle._geometry.mesh import joined
from condyle._geometry.topology import welded
from condyle._joints.rays import DEFAULT_RAYS

BOX = {"fe": (-75, 75), "abad": (-15, 20), "lar": (-50, 45)}
# A turn about Y moves the region along abad.
TURNED_BOX = {"fe": (-80, 80), "abad": (-10, 25), "lar": (-50, 45)}


def uneven(joint: condyle.Joint) -> condyle.Joint:
    """The same surfaces, with each face of the cotyles' dorsal half cut into four."""
    patches = {}
    for name, patch in joint.distal.patches.items():
        dorsal = (patch.triangles.mean(axis=1) - patch.centroid) @ joint.distal.frame[:3, 1] > 0
        patches[name] = welded(joined(subdivided(patch.subset(dorsal)), patch.subset(~dorsal)))
    return replace(joint, distal=replace(joint.distal, patches=patches))


def turned(joint: condyle.Joint) -> condyle.Joint:
    """The same joint, with its mobile frame turned by 7° about Y."""
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler("y", 7, degrees=True).as_matrix()
    return replace(joint, distal=replace(joint.distal, frame=joint.distal.frame @ turn))


def swept(joint: condyle.Joint, file: Path, box: dict = BOX) -> condyle.Result:
    result = condyle.sweep(joint, file, workers=1, **box)
    if ends := spread_of(result, np.array([result.at_least()] * 2))["cut_off"]:
        print(f"{file.stem} reaches the end of the box in {' and '.join(ends)}")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joint", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the results")
    args = parser.parse_args()
    warnings.simplefilter("ignore", condyle.CondyleWarning)
    joint, folder = condyle.load_joint(args.joint), args.output
    folder.mkdir(parents=True, exist_ok=True)
    for name, rays in (("even", DEFAULT_RAYS), ("vertices", None)):
        casting = replace(joint, rays=rays)
        pair = swept(casting, folder / f"{name}.condyle"), swept(uneven(casting), folder / f"{name}_uneven.condyle")
        print(f"Subdivided, rays {name}: {condyle.compare(*pair)['overlap']:.2f}", flush=True)
    pair = condyle.load_result(folder / "vertices.condyle"), swept(turned(joint), folder / "turned.condyle", TURNED_BOX)
    # Without their records, the two are not known to be of the same bones.
    unknown = [replace(result, notes={}) for result in pair]
    one_scale = [replace(result, max_raw=max(each.max_raw for each in pair)) for result in unknown]
    for name, results in (("exact", pair), ("searched", unknown), ("searched on one scale", one_scale)):
        found = condyle.compare(*results, align=True)
        print(f"Turned: {found['overlap_unaligned']:.2f}, and {name} {found['overlap']:.2f}", end=" ")
        print(found["specimens"][1]["alignment"])


if __name__ == "__main__":
    main()
