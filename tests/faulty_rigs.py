"""A sound joint with one fault put into it, as people have met them on real scans."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from condyle._geometry.cleanup import smoothed, subdivided
from condyle._geometry.mesh import Mesh, joined
from condyle._geometry.solid import solid_of
from condyle._geometry.topology import welded
from condyle._rigging.brushing import resized
from condyle._rigging.frames import Anatomy, fit_frames


def middles(mesh, frame):
    """Of the faces, in the frame's coordinates."""
    return (mesh.triangles.mean(axis=1) - frame[:3, 3]) @ frame[:3, :3]


def with_cotyles(joint, medial, lateral, **more):
    return replace(joint, distal=replace(joint.distal, patches={"medial": medial, "lateral": lateral}, **more))


def refitted(joint):
    bones = joint.proximal, joint.distal
    fitted = fit_frames(joint.kind, joint.side, *(Anatomy(bone.mesh, bone.patches) for bone in bones))
    proximal, distal = replace(bones[0], frame=fitted.proximal), replace(bones[1], frame=fitted.distal)
    return replace(joint, proximal=proximal, distal=distal, prism=fitted.prism)


def cut_down(joint, faces):
    """The medial cotyle keeps only the faces nearest to its middle."""
    medial, lateral = joint.distal.patches.values()
    order = np.linalg.norm(medial.triangles.mean(axis=1) - medial.centroid, axis=1).argsort()
    return with_cotyles(joint, medial.subset(order[:faces]), lateral)


def split_along(joint, axis, share):
    """The cotyles are parted across an axis of their frame, with this share of the faces called medial."""
    both = joined(*joint.distal.patches.values())
    heights = middles(both, joint.distal.frame)[:, axis]
    low = heights < np.quantile(heights, share)
    return with_cotyles(joint, both.subset(low), both.subset(~low))


def down_the_shaft(joint, distance):
    """Both cotyles run over their rim by this distance."""
    mesh, both = joint.distal.mesh, joined(*joint.distal.patches.values())
    faces = resized(mesh, cKDTree(both.triangles.mean(axis=1)).query(mesh.triangles.mean(axis=1))[0] < 1e-3, distance)
    medial = middles(mesh, joint.distal.frame)[:, 2] < 0
    return with_cotyles(joint, mesh.subset(faces & medial), mesh.subset(faces & ~medial))


def dorsal_half_subdivided(joint):
    patches = []
    for patch in joint.distal.patches.values():
        dorsal = middles(patch, joint.distal.frame)[:, 1] > 0
        patches.append(joined(subdivided(patch.subset(dorsal)), patch.subset(~dorsal)))
    return with_cotyles(joint, *patches)


def staircase(joint, side, passes=1):
    """The distal bone's base as voxels of this side, with their corners rounded off much as marching cubes would."""
    bone = joint.distal
    both = joined(*bone.patches.values())
    low = both.vertices.min(axis=0) - 4 * side
    shape = (np.ptp(both.vertices, axis=0) / side).astype(int) + 9
    centres = low + side * (np.indices(shape).reshape(3, -1).T + 0.5)
    inside = np.pad(solid_of(bone.mesh).contains(centres).reshape(shape)[1:-1, 1:-1, 1:-1], 1)
    squares = []
    for axis in range(3):
        u, v = np.roll(np.eye(3), -axis, axis=0)[1:]
        for step in (1, -1):
            corners = np.argwhere(inside & ~np.roll(inside, -step, axis)) + np.eye(3)[axis] * (step > 0)
            squares.append(corners[:, None] + np.array([0 * u, u, u + v, v])[::step])
    triangles = low + side * np.concatenate(squares)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    mesh = smoothed(welded(Mesh(triangles, np.arange(len(triangles)))), passes)
    distances, near = cKDTree(both.triangles.mean(axis=1)).query(mesh.triangles.mean(axis=1))
    medial = near < len(bone.patches["medial"].faces)
    return with_cotyles(joint, *(mesh.subset((distances < 0.7 * side) & half) for half in (medial, ~medial)), mesh=mesh)
