"""Bones of the generated foot as scans might come: articulated, with nothing marked."""

import numpy as np

from condyle._files.meshes.mesh_file import write_ply
from condyle._geometry.mesh import joined
from condyle._joints.pose import matrices
from condyle._samples.foot import deinonychus

# The foot is a left one. Its metatarsals lie along X, with the dorsal side up Y.
SIDE, DISTAL, DORSAL = "left", np.array([1.0, 0, 0]), np.array([0, 1.0, 0])


def foot_scans(names, fe=0):
    """The bones of these joints, each flexed by `fe`, by names that sort proximal first. The metatarsals are fused."""
    foot = deinonychus()
    joints = {joint.name: (joint, seat) for joint, seat in zip(foot.joints, foot.seats, strict=True)}
    metatarsals = [joints[name][0].proximal.mesh for name in names if name.endswith("mtp")]
    places, scans = dict.fromkeys(metatarsals, np.eye(4)), {"metatarsus": joined(*metatarsals)}
    for joint, seat in (joints[name] for name in names):
        posed = joint.proximal.frame @ matrices(np.array([fe, 0, 0, *seat]), turning=True)
        places[joint.distal.mesh] = places[joint.proximal.mesh] @ posed @ np.linalg.inv(joint.distal.frame)
        scans[f"phalanx{len(scans)}"] = joint.distal.mesh.transformed(places[joint.distal.mesh])
    return scans


def write_scans(folder, scans):
    for name, mesh in scans.items():
        write_ply(folder / f"{name}.ply", mesh)
