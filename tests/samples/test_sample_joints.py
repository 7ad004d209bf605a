import numpy as np
import pytest
import trimesh

from condyle import CondyleError
from condyle._engines import create_engine
from condyle._samples.joints import sample_joint

NAMES = ["toe", "ankle", "hip", "shoulder"]


@pytest.mark.parametrize("detail", [0.5, 1.0])
@pytest.mark.parametrize("name", NAMES)
def test_bones_are_closed_smooth_and_face_outward(name, detail):
    joint = sample_joint(name, detail=detail)
    for bone in (joint.proximal, joint.distal):
        mesh = trimesh.Trimesh(bone.mesh.vertices, bone.mesh.faces, process=False)
        assert mesh.is_volume
        assert mesh.euler_number == 2
        assert mesh.face_adjacency_angles.max() < np.pi / 2
        assert (bone.mesh.vertices.astype(np.float32) == bone.mesh.vertices).all()
        for patch in bone.patches.values():
            assert trimesh.Trimesh(patch.vertices, patch.faces, process=False).euler_number == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_left_is_the_mirror_image_with_every_axis_of_its_frame_reversed(name):
    right, left = (sample_joint(name, side=side, detail=0.5) for side in ("right", "left"))
    for ours, theirs in zip(right.in_frames, left.in_frames, strict=True):
        for a, b in zip(ours.patches, theirs.patches, strict=True):
            np.testing.assert_allclose(a.centroid, -b.centroid, atol=1e-6)
    np.testing.assert_allclose(right.prism.bounds, -left.prism.bounds[::-1])


def test_the_same_joint_every_time():
    assert sample_joint.__wrapped__("toe", detail=0.5).fingerprint == sample_joint("toe", detail=0.5).fingerprint


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("knee", {}, "toe, ankle"), ("toe", {"side": "up"}, "side"), ("toe", {"detail": 0}, "detail")],
)
def test_bad_choices_are_named(name, options, message):
    with pytest.raises(CondyleError, match=message):
        sample_joint(name, **options)


@pytest.mark.parametrize(
    ("name", "side", "flexions"), [("toe", "right", (-60, 0, 60)), ("ankle", "left", (90, 150, 210))]
)
def test_they_articulate_through_a_wide_arc_inside_the_prism(name, side, flexions):
    joint = sample_joint(name, side=side, detail=0.5)
    engine = create_engine(joint, "compiled")
    best = engine.best(np.outer(flexions, [1.0, 0, 0]))
    assert (best.raw > 0.95 * 5).all()
    assert not joint.prism.on_edge(best.configurations[:, 3:]).any()
    assert (engine.best(np.array([[flexions[1], 20.0, 0], [flexions[1], 0, 45]])).raw < 0.95 * best.raw.min()).all()
