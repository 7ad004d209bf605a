import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import condyle
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.mesh import Mesh
from condyle._joints.bone import Bone
from condyle._joints.joint import Joint
from condyle._rigging.frames import Anatomy, fit_frames
from condyle._samples import girdles
from condyle._samples.joints import sample_joint
from shapes import box, facing

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")


def rigged(kind, *parts, side="right", **choices):
    """Each part is a bone's mesh and its patch."""
    fitted = fit_frames(kind, side, *(Anatomy(mesh, {"patch": patch}) for mesh, patch in parts))
    frames = fitted.proximal, fitted.distal
    proximal, distal = (Bone(mesh, {"patch": patch}, frame) for (mesh, patch), frame in zip(parts, frames, strict=True))
    settings = {"name": kind, "kind": kind, "side": side, "unit": "mm", "prism": fitted.prism}
    return Joint(proximal=proximal, distal=distal, **settings, **choices)


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_ball_is_framed_at_its_centre_wherever_its_bones_lie(side):
    hip, move = sample_joint("hip", side=side, detail=0.5), np.eye(4)
    move[:3] = np.c_[Rotation.from_rotvec([0.3, -0.5, 0.4]).as_matrix(), [70, -20, 5]]
    femur = hip.distal.mesh.transformed(move), hip.distal.patches["patch"].transformed(move)
    joint = rigged("ball", (hip.proximal.mesh, hip.proximal.patches["patch"]), femur, side=side, rays_from="proximal")
    # The femur's principal axis is some degrees off the line from its head to its condyles.
    np.testing.assert_allclose(joint.proximal.frame, hip.proximal.frame, atol=0.12)
    np.testing.assert_allclose(joint.distal.frame, move @ hip.distal.frame, atol=0.12)
    np.testing.assert_allclose(joint.prism.bounds[1], 0.3 * girdles.HEAD_RADIUS, rtol=0.01)
    swept = condyle.sweep(joint, step=10, fe=(0, 20), abad=(0, 0), lar=(0, 0), workers=1)
    # The middle of a square facet lies edge² / 4r below its sphere.
    assert (swept.gap > girdles.HIP_GAP).all()
    assert (swept.gap < girdles.HIP_GAP + (girdles.HIP.cell / 0.5) ** 2 / (4 * girdles.HEAD_RADIUS)).all()
    assert swept.raw.min() > 4.9


@pytest.mark.parametrize("rays_from", ["distal", "proximal"])
@pytest.mark.parametrize(("kind", "bend"), [("planar", 0), ("saddle", 0.03)])
def test_gliding_surfaces_are_framed_on_their_normal(kind, bend, rays_from):
    parts = []
    for sign, mesh in ((1, box([-6, -4, -5], [0, 4, 5], 12)), (-1, box([1, -4, -5], [7, 4, 5], 12))):
        x, y, z = mesh.vertices.T
        bent = Mesh(np.c_[x + bend * (z * z - y * y), y, z], mesh.faces)
        parts.append((bent, bent.subset(facing(mesh, sign))))
    joint = rigged(kind, *parts, rays_from=rays_from)
    np.testing.assert_allclose(joint.proximal.frame, np.eye(4), atol=0.02)
    np.testing.assert_allclose(joint.distal.frame - np.outer([1, 0, 0, 0], [0, 0, 0, 1]), np.eye(4), atol=0.02)
    scores = condyle.score(joint, [[0, 0, 0, 0.1, 0, 0], [0, 0, 0, -0.1, 0, 0]])
    assert scores.viable.tolist() == [True, False]
    assert scores.gap[0] == pytest.approx(0.1, rel=0.05)


def test_the_shoulder_articulates_along_its_helix_and_not_across_it():
    fe, radius = np.array([-25.0, 0, 25]), girdles.SCREW_RADIUS
    turn, none = np.radians(fe), np.zeros(3)
    poses = np.c_[fe, none, none, radius * (np.cos(turn) - 1), radius * np.sin(turn), girdles.SCREW_PITCH * fe / 360]
    joint = sample_joint("shoulder", detail=0.5)
    assert condyle.score(joint, poses).raw.min() > 4.7
    assert condyle.score(joint, poses * [1, 1, 1, 1, 1, 0]).viable.tolist() == [False, True, False]


def test_the_human_ankle_is_rigged_and_its_run_is_scored(shared_data):
    folder = shared_data / "human_ankle"
    tibia, talus = (read_mesh(folder / f"{name}.ply") for name in ("tibia", "talus"))
    files = [folder / f"SQ07_Run_03_{name}.tra" for name in ("tib", "tal")]
    # Model-labelled patches: the faces that lie near the other bone, and look at it, between the malleoli.
    parts = []
    for own, other, up, reach, steepest in ((tibia, talus, -1, 5, 0.6), (talus, tibia, 1, 12, 0.2)):
        x, _, z = (middles := own.triangles.mean(axis=1)).T
        near = (KDTree(other.vertices).query(middles)[0] < reach) & (x > 100) & (x < 124) & (z > -93)
        normals = own.face_normals
        parts.append((own, own.subset(near & (up * normals[:, 2] > steepest) & (np.abs(normals[:, 0]) < 0.5))))
    joint = rigged("saddle", *parts, rays_from="proximal")
    run = condyle.motion(joint, *files, frames=(44, 123), ignore_collision=True)
    assert (len(run), run.scored.sum(), run.interpenetrating.sum()) == (80, 80, 31)
    # An ankle flexes far more than it abducts or twists, and stays articulated as it does.
    fe, abad, lar = np.ptp(run.configurations[:, :3], axis=0)
    assert fe > 1.5 * max(abad, lar)
    assert np.abs(np.median(run.configurations[:, 1:3], axis=0)).max() < 15
    assert (run.raw > 0).all()
    # A ray that starts inside the talus misses, so frames that cross score less.
    assert np.median(run.raw[run.interpenetrating]) < np.median(run.raw[~run.interpenetrating])
