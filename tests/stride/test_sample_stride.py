"""The sample's rough walk, with noise on top, is mended. It is rescored here with BVHTree."""

from dataclasses import replace

import numpy as np

from bpy_wheel import bpy_works
from condyle._engines import create_engine
from condyle._jobs.strides import refine
from condyle._samples import walk
from condyle._samples.foot import deinonychus
from condyle._stride.model import carried, placements, tip_paths
from made_feet import noisy


def test_the_noisy_rough_walk_is_mended_and_still_walks(require):
    require(bpy_works(), "the bpy wheel")
    foot, rough = deinonychus().foot, walk.stored_cycle("rough")
    goals = replace(walk.goals(foot.names), smooth_motion=True)
    refined = refine(foot, noisy(rough, degrees=2, length=0.2), goals, workers=1).cycle
    poses, placed = refined.configurations, placements(foot, refined)[1]
    for index, link in enumerate(foot.links):
        engine, own = create_engine(link.joint, "bvhtree"), poses[:, index]
        assert engine.score(own).score.min() >= 95
        assert engine.viable((own[1:] + own[:-1]) / 2).all()
        assert link.joint.prism.contains(own[:, 3:]).all()
        assert carried(placed[:, index, None], link.body.vertices)[..., 2].min() >= 0
    np.testing.assert_array_equal(poses[0], poses[-1])
    assert np.ptp(poses[:, foot.names.index("III_mtp"), 0]) >= 40
    for index, path in tip_paths(foot, refined).items():
        if goals.planted[index].any():
            assert np.linalg.norm(np.ptp(path[goals.planted[index]], axis=0)) < 0.01 * foot.length
    bends = [np.abs(np.diff(each.configurations[..., :3], 2, axis=0)).max() for each in (refined, rough)]
    assert bends[0] <= bends[1]
