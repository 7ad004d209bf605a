from dataclasses import replace

import numpy as np
import pytest

from condyle._engines import create_engine
from condyle._geometry.cleanup import subdivided
from condyle._joints.bone import Bone
from condyle._joints.prism import Prism
from condyle._rigging.prisms import fitted_prism
from condyle._samples import girdles
from condyle._samples.joints import sample_joint


@pytest.fixture(scope="module")
def prism(ostrich):
    # One in which the bones always collide, since a new prism must owe nothing to the old.
    return fitted_prism(replace(ostrich, prism=Prism((0, 1), (0, 1), (0, 1))))


def test_few_best_translations_lie_on_the_edge_and_the_joint_stays_together(ostrich, prism):
    rotations = np.random.default_rng(0).uniform((-70, -10, -30), (70, 10, 40), (300, 3))
    best = create_engine(replace(ostrich, prism=prism), "compiled").best(rotations)
    high = best.raw > 0.95 * 4.47175
    assert high.sum() > 60 and np.nanmax(best.raw) > 0.99 * 4.47175
    assert prism.on_edge(best.configurations[high, 3:]).any(axis=1).mean() < 0.1
    # The condyles' radius is 20.7, and the bones touch at about tx = 20.
    assert prism.steps == 7 and prism.x[0] < 21 and prism.x[1] < 2 * 20.7


def test_subdividing_moves_the_prism_by_less_than_a_step(ostrich, prism):
    patches = {name: subdivided(patch) for name, patch in ostrich.distal.patches.items()}
    finer = fitted_prism(replace(ostrich, distal=replace(ostrich.distal, patches=patches)))
    assert (np.abs(finer.bounds - prism.bounds) < np.ptp(prism.bounds, axis=0) / 6).all()


def test_a_left_limb_gets_the_mirrored_prism_and_a_held_pose_is_inside():
    right, left = (sample_joint("toe", side=side, detail=0.5) for side in ("right", "left"))
    np.testing.assert_allclose(fitted_prism(left).bounds, -fitted_prism(right).bounds[::-1], atol=0.5)
    held = np.array([30, 0, 0, -18, 5, -4.0])
    wider = fitted_prism(left, held)
    assert wider.contains(held[3:]) and not wider.on_edge(held[3:]).any()


def test_a_hinge_whose_proximal_bone_is_concave_keeps_its_centres_together():
    toe = sample_joint("toe", detail=0.5)
    # With the bones' roles exchanged, and both origins on the condyles' axis.
    cup, head = (Bone(bone.mesh, bone.patches, toe.proximal.frame) for bone in (toe.distal, toe.proximal))
    joint = replace(toe, kind="hinge", proximal=cup, distal=head, rays_from="proximal")
    prism = fitted_prism(joint)
    assert prism.contains(np.zeros(3)) and np.abs(prism.bounds).max() < 7
    assert create_engine(replace(joint, prism=prism), "compiled").best([[-40, 0, 0], [40, 0, 0]]).raw.min() > 4.6


def test_a_balls_box_is_centred_on_its_socket():
    low, high = fitted_prism(sample_joint("hip", detail=0.5)).bounds
    assert np.abs(low + high).max() / 2 < girdles.HIP_GAP < high.min() and high.max() < 0.4 * girdles.HEAD_RADIUS
