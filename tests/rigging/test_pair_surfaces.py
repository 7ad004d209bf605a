import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from condyle import CondyleError
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.cleanup import clean_bone
from condyle._rigging.mating.ends import Shell
from condyle._rigging.pair_surfaces import pair_surfaces, rough_placement
from condyle._samples.joints import sample_joint
from shapes import box

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
X, Y, Z = np.eye(3)
MOVE = np.r_[np.c_[Rotation.from_rotvec([1.3, -0.5, 2.1]).as_matrix(), [70, -20, 500]], [[0, 0, 0, 1]]]


def holds(mesh, faces, patch):
    """The share of a true patch that lies among the faces."""
    return np.isin(KDTree(mesh.triangles.mean(axis=1)).query(patch.triangles.mean(axis=1))[1], faces).mean()


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("placed", [True, False])
def test_the_generated_hip_is_found_with_its_own_frames(side, placed):
    hip, move = sample_joint("hip", side=side, detail=0.5), np.eye(4) if placed else MOVE
    bones = Shell(hip.proximal.mesh), Shell(hip.distal.mesh.transformed(move))
    placement = None if placed else rough_placement("ball", side, bones, (X, move[:3, 0]), (Y, move[:3, 1]))
    found = pair_surfaces("ball", side, bones, Y, placement)
    assert (found.rays_from, found.articulated) == ("proximal", placed)
    # The femur's principal axis is some degrees off the line from its head to its condyles.
    np.testing.assert_allclose(found.fitted.proximal, hip.proximal.frame, atol=0.3)
    np.testing.assert_allclose(found.fitted.distal, move @ hip.distal.frame, atol=0.3)
    for bone, faces in zip((hip.proximal, hip.distal), found.patches, strict=True):
        assert holds(bone.mesh, faces["patch"], bone.patches["patch"]) > 0.95


def test_the_generated_shoulder_casts_rays_from_its_head():
    shoulder = sample_joint("shoulder", detail=0.5)
    found = pair_surfaces("saddle", "right", (Shell(shoulder.proximal.mesh), Shell(shoulder.distal.mesh)), Y)
    assert (found.rays_from, found.articulated) == ("distal", True)
    assert holds(shoulder.distal.mesh, found.patches[1]["patch"], shoulder.distal.patches["patch"]) > 0.7
    assert found.fitted.proximal[:3, 1] @ Y > 0.85 and found.fitted.distal[:3, 1] @ Y > 0.85


@pytest.mark.parametrize("dorsal", [Y, -Z])
def test_dorsal_alone_turns_the_frames_of_two_flat_faces(dorsal):
    bones = Shell(box([-12, -6, -8], [0, 6, 8], 24)), Shell(box([0.5, -4, -5], [12, 4, 5], 24))
    found = pair_surfaces("planar", "right", bones, dorsal)
    for bone, faces, frame, sign in zip(
        bones, found.patches, (found.fitted.proximal, found.fitted.distal), (1, -1), strict=True
    ):
        np.testing.assert_allclose(frame[:3, :2], np.c_[X, dorsal], atol=1e-6)
        assert (sign * bone.mesh.face_normals[faces["patch"], 0] > 0.99).all()
    assert found.rays_from == "distal"
    with pytest.raises(CondyleError, match=r"round head|face each other"):
        pair_surfaces("ball", "right", bones, dorsal)


def test_the_ostrichs_hip_is_centred_where_its_source_model_has_it(shared_data):
    bones = [Shell(clean_bone(read_mesh(shared_data / "ostrich_leg" / f"{name}.ply"))) for name in ("pelvis", "femur")]
    found = pair_surfaces("ball", "right", bones, X)
    assert found.rays_from == "proximal"
    assert np.linalg.norm(found.fitted.distal[:3, 3] - [-114.4, -46.9, 136.0]) < 4
    assert np.linalg.norm(found.fitted.proximal[:3, 3] - [-114.4, -46.9, 136.0]) < 10
    assert found.fitted.proximal[:3, 2] @ -Y > 0.9


def test_a_human_ankle_as_a_saddle_leaves_out_the_malleolus(shared_data):
    bones = [Shell(clean_bone(read_mesh(shared_data / "human_ankle" / f"{name}.ply"))) for name in ("tibia", "talus")]
    found = pair_surfaces("saddle", "right", bones, Y)
    roof, dome = (bone.mesh.subset(faces["patch"]) for bone, faces in zip(bones, found.patches, strict=True))
    assert (found.rays_from, found.articulated) == ("proximal", True)
    assert 400 < roof.areas.sum() < dome.areas.sum() and roof.face_normals[:, 2].max() < -0.5
    assert found.fitted.proximal[:3, 2] @ found.fitted.distal[:3, 2] > np.cos(np.radians(20))
