"""The bounds that the compiled engine leaves on a rotation's losing translations are above their exact scores."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from condyle._engines import create_engine
from condyle._engines.compiled.candidates import PREFILTERED
from condyle._samples.joints import sample_joint
from shapes import rugged


def margins(joint, rotations):
    """Bound less raw: of the translations that were prefiltered in part, and of those prefiltered to the last ray."""
    engine, margin, whole = create_engine(joint, "compiled"), [], []
    candidates = engine._scratch.candidates
    for rotation in rotations:
        candidates.bounds[:] = np.nan
        engine.best(rotation, prune=True)
        used = np.flatnonzero(~np.isnan(candidates.bounds))
        bounds, translations = candidates.bounds[used], joint.prism.translations[candidates.translation[used]]
        whole += (candidates.progress[used] == PREFILTERED).tolist()
        exact = engine.score(np.c_[np.tile(rotation, (len(used), 1)), translations], ignore_collision=True)
        margin += (bounds - exact.raw).tolist()
    margin, whole = np.array(margin), np.array(whole, dtype=bool)
    return margin[~whole], margin[whole]


def near_straight(seed, count):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 3)) * [60, 20, 30]


@settings(max_examples=12)
@given(seed=st.integers(0, 2**32 - 1), one_pair=st.booleans(), rays_from=st.sampled_from(["distal", "proximal"]))
def test_on_rugged_bones(seed, one_pair, rays_from):
    partly, wholly = margins(rugged(seed, one_pair=one_pair, rays_from=rays_from), near_straight(seed, 40))
    # The winner's bound is its score, summed in another order.
    assert (partly >= -1e-12).all() and (wholly >= 0).all()


def test_the_prefilter_is_also_close(ostrich):
    for joint in (ostrich, sample_joint("hip", detail=0.5)):
        partly, wholly = margins(joint, near_straight(0, 30))
        assert (partly >= -1e-12).all() and len(wholly) > 100
        assert wholly.min() >= 0 and wholly.max() < 0.01
