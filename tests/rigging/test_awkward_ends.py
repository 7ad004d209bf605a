"""Knuckles, notches and hooked claws on generated bones, and two awkward pairs of real ones."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.mesh import joined
from condyle._rigging.chain import rig_bones
from condyle._rigging.scans import Link, Scan, cleaned_scan
from condyle._rigging.surfaces import surfaces_apart, surfaces_in_place
from condyle._samples.foot import deinonychus
from condyle._samples.girdles import blob, rod
from condyle._samples.surfaces import intersection, surface_of, union

DISTAL, DORSAL, RIGHT = np.eye(3)


def solid(field):
    return surface_of(field, np.array([-80, -30, -20]), np.array([80, 20, 20]), 0.8)


def spool(points):
    """Condyles about Z, of radius 10 with a groove."""
    groove = 1.5 * np.exp(-((points[..., 2] / 3) ** 2))
    return np.hypot(points[..., 0], points[..., 1]) - 10 + groove


def found_patches(scans, kind, *, placed):
    bones = [cleaned_scan(scan.mesh, 15) for scan in scans]
    link = Link(0, 1, kind)
    found = (
        surfaces_in_place(link, scans, bones, "right", None) if placed else surfaces_apart(link, scans, bones, "right")
    )
    return found, [bone.mesh.subset(np.r_[*own.values()]) for bone, own in zip(bones, found.patches, strict=True)]


def test_a_knuckle_keeps_the_axis_that_was_given_and_says_so():
    """The head is longest on a slant, which would draw a free fit aside."""
    slant = Rotation.from_euler("x", 40, degrees=True).as_matrix()
    head = solid(lambda p: union(blob(p @ slant, 0, (10, 10, 10.8)), rod(p, (-70, 0, 0), (-10, 0, 0), 6, 6), 3))
    base = solid(lambda p: intersection(rod(p, (12, 0, 0), (65, 0, 0), 9, 5), -blob(p, 0, (11.2,) * 3), 1))
    (rig,) = rig_bones(
        [Scan("head", head, DORSAL), Scan("base", base)], [Link(0, 1, "mtp")], "right", "mm", placed=True
    )
    assert rig.articulated
    for bone in (rig.joint.proximal, rig.joint.distal):
        assert bone.frame[:3, 2] @ RIGHT > np.cos(np.radians(5))
    assert any("the end of head is as round as a ball" in caution.message for caution in rig.cautions)


def test_a_notch_in_the_side_of_a_bone_is_found_where_the_bones_lie_together():
    def humerus(p):
        return union(intersection(spool(p), np.abs(p[..., 2]) - 10, 2), rod(p, (-70, 0, 0), (-8, 0, 0), 5, 5), 2)

    def ulna(p):
        return intersection(rod(p, (-14, -15, 0), (65, -12, 0), 10, 5), 1.2 - spool(p), 1)

    scans = Scan("humerus", solid(humerus), DORSAL), Scan("ulna", solid(ulna))
    found, (_, notch) = found_patches(scans, "hinge", placed=True)
    assert (found.articulated, found.fit_cautions) == (True, ())
    assert np.average(np.abs(spool(notch.triangles.mean(axis=1)) - 1.2) < 0.5, weights=notch.areas) > 0.9


@pytest.mark.parametrize("pitch", [-50, 50])
def test_a_claws_surface_is_found_though_its_direction_follows_the_hook(pitch):
    joint = next(joint for joint in deinonychus().joints if joint.name == "II_ip2")
    hook = Rotation.from_euler("z", pitch, degrees=True).as_matrix()
    scans = Scan("phalanx", joint.proximal.mesh, DORSAL, DISTAL), Scan("claw", joint.distal.mesh, *hook.T[[1, 0]])
    _, (_, patch) = found_patches(scans, "ungual", placed=False)
    truth = joined(*joint.distal.patches.values())
    assert np.linalg.norm(patch.centroid - truth.centroid) < 0.1 * truth.size


def test_a_malleolus_that_leads_the_way_is_not_taken_for_condyles(shared_data):
    meshes = (read_mesh(shared_data / "human_ankles" / f"R05_{bone}.ply") for bone in ("tibia", "talus"))
    scans = [Scan("bone", mesh, (0, -1, 0), (0.44, -0.25, -0.9)) for mesh in meshes]
    assert found_patches(scans, "ankle", placed=False)[0].rays_from == "proximal"


def test_scans_that_touch_out_of_joint_get_the_patches_that_they_get_apart(shared_data):
    meshes = [read_mesh(shared_data / "ostrich_leg" / f"phalanx{number}.ply") for number in (2, 3)]
    scans = [Scan("bone", mesh, (0, 0, 1), (1, 0, 0)) for mesh in meshes]
    found, together = found_patches(scans, "ip", placed=True)
    assert not found.articulated
    for patch, apart in zip(together, found_patches(scans, "ip", placed=False)[1], strict=True):
        assert np.linalg.norm(patch.centroid - apart.centroid) < 0.05 * apart.size
