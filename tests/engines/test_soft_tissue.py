"""Gaps, ligaments and segments of several bones, against mathematics and a script that tries every translation."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from condyle._engines import create_engine
from condyle._geometry.mesh import Mesh
from condyle._joints.tissue import Gap, Ligament
from shapes import bone, box, cube, facing, joint_of, rugged, slabs

STRAIGHT = (
    Ligament("medial", (-1, 0, -5), (1, 0, -3), 4.9),
    Ligament("lateral", (-1, 0, 5), (1, 0, 3), 5.4),
)
# From the side of the upper box, round its edge.
WRAPPED = (Ligament("dorsal", (-4, 5, 0), (2, 3, 0), 9.0, wrap=True),)
# A strut beside the proximal box, which the distal one can swing into.
STRUT = box([-3, -8, -2], [5, -5.5, 2], 2)
LIMITS = {
    "least": {"gap": Gap(least=1.5)},
    "most": {"gap": Gap(most=2.4)},
    "straight": {"ligaments": STRAIGHT},
    "wrapped": {"ligaments": WRAPPED},
    "other bones": {},
    "all": {"gap": Gap(0.5, 2.9), "ligaments": STRAIGHT + WRAPPED},
}


def rotations(seed, count):
    random = np.random.default_rng(seed)
    return random.uniform(-1, 1, (count, 3)) * [180, 90, 180] * random.choice([0.04, 0.15, 0.6], (count, 1))


def limited(joint, name):
    proximal = replace(joint.proximal, others=(STRUT,)) if name in ("other bones", "all") else joint.proximal
    return replace(joint, proximal=proximal, **LIMITS[name])


def ray_lengths(joint, turn, offset):
    """From solving for every ray with every triangle."""
    found = []
    for name in joint.patch_names:
        source, target = joint.distal.patches[name], joint.proximal.patches[name]
        origins, ways, corners = source.vertices @ turn.T + offset, source.vertex_normals @ turn.T, target.triangles
        first, second, start = (
            corners[:, 1] - corners[:, 0],
            corners[:, 2] - corners[:, 0],
            origins[:, None] - corners[:, 0],
        )
        normal, across = np.cross(first, second), np.cross(start, ways[:, None])
        against = -ways @ normal.T
        u, v, length = ((a * b).sum(axis=2) / against for a, b in ((across, second), (across, -first), (start, normal)))
        length = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (length >= 0), length, np.inf)
        front = against[np.arange(len(ways)), length.argmin(axis=1)] > 0
        found += [each for each in length.min(axis=1)[front] if each < np.inf]
    return np.array(found)


@cache
def every_translation():
    """Raws without limits, and for each limit which translations it allows: all (rotations, translations)."""
    joint, turns = rugged(3), rotations(1, 24)
    poses = np.array([[*turn, *shift] for turn in turns for shift in joint.prism.translations])
    strut = joint_of(bone(STRUT, patch=[0]), replace(joint.distal, patches={"patch": joint.distal.patches["medial"]}))
    raw, clear = create_engine(joint, "compiled").score(poses).raw, create_engine(strut, "compiled").viable(poses)
    # The tests on a sphere and a cylinder answer for these lengths.
    wrapped = create_engine(replace(joint, ligaments=WRAPPED), "compiled").verdicts(poses).lengths[:, 0]
    shortest, mean, reach = np.zeros(len(poses)), np.zeros(len(poses)), np.zeros((len(poses), 2))
    for row in np.flatnonzero(np.isfinite(raw)):
        turn = Rotation.from_euler("ZYX", poses[row, :3], degrees=True).as_matrix()
        offset = Rotation.from_euler("z", poses[row, 0], degrees=True).apply(poses[row, 3:])
        lengths = ray_lengths(joint, turn, offset)
        shortest[row], mean[row] = lengths.min(initial=np.inf), lengths.mean() if len(lengths) else np.inf
        reach[row] = [np.linalg.norm(turn @ each.distal + offset - each.proximal) for each in STRAIGHT]
    allowed = {
        "least": shortest >= 1.5,
        "most": mean <= 2.4,
        "medial": reach[:, 0] <= 4.9,
        "lateral": reach[:, 1] <= 5.4,
        "straight": (reach <= [4.9, 5.4]).all(axis=1),
        "wrapped": wrapped <= 9,
        "other bones": clear,
        "least of all": shortest >= 0.5,
        "most of all": mean <= 2.9,
    }
    allowed["all"] = np.all([allowed[key] for key in ("least of all", "most of all", "straight", "wrapped")], 0) & clear
    return turns, raw.reshape(len(turns), -1), {key: each.reshape(len(turns), -1) for key, each in allowed.items()}


@pytest.mark.parametrize("name", LIMITS)
def test_engines_find_what_trying_every_translation_finds(engine_name, name):
    joint, (turns, raw, allowed) = limited(rugged(3), name), every_translation()
    kept = np.where(allowed[name], raw, np.nan)
    expected = np.fmax.reduce(kept, axis=1)
    assert np.isfinite(expected).sum() >= 4
    assert not np.array_equal(expected, np.fmax.reduce(raw, axis=1), equal_nan=True), "the limit must matter"
    engine = create_engine(joint, engine_name)
    np.testing.assert_allclose(engine.best(turns, prune=True).raw, expected, rtol=0, atol=1e-6)
    poses = np.array([[*turn, *shift] for turn in turns for shift in joint.prism.translations])[::17]
    np.testing.assert_allclose(engine.score(poses).raw, kept.ravel()[::17], rtol=0, atol=1e-6)
    verdicts = engine.verdicts(poses)
    for viable in (engine.viable(poses), ~verdicts.collides & ~verdicts.broken.any(axis=1)):
        assert np.array_equal(viable, np.isfinite(kept.ravel()[::17]))


def test_each_rotation_is_charged_to_the_limits_that_leave_it_no_translation(engine_name):
    turns, raw, allowed = every_translation()
    clear = np.isfinite(raw) & allowed["other bones"]
    bones, ligaments = clear.any(axis=1), clear & allowed["straight"] & allowed["wrapped"]
    alone = [bones & ~(clear & allowed[key]).any(axis=1) for key in ("medial", "lateral", "wrapped")]
    wide_enough, viable = (ligaments & allowed["least of all"]).any(axis=1), (clear & allowed["all"]).any(axis=1)
    expected = np.array([~bones, *alone, ligaments.any(axis=1) & ~wide_enough, wide_enough]).T[~viable]
    assert expected[:, 1:4].any(axis=0).all()
    assert np.array_equal(create_engine(limited(rugged(3), "all"), engine_name).removers(turns[~viable]), expected)
    for key in ("least", "most"):
        lost = ~(np.isfinite(raw) & allowed[key]).any(axis=1)
        found = create_engine(limited(rugged(3), key), engine_name).removers(turns[lost])
        assert np.array_equal(found[:, 1], np.isfinite(raw[lost]).any(axis=1))


@settings(max_examples=8)
@given(
    seed=st.integers(0, 2**32 - 1),
    name=st.sampled_from(list(LIMITS)),
    one_pair=st.booleans(),
    rays_from=st.sampled_from(["distal", "proximal"]),
)
def test_pruned_equals_exhaustive_under_limits(engine_name, seed, name, one_pair, rays_from):
    engine = create_engine(limited(rugged(seed, one_pair=one_pair, rays_from=rays_from), name), engine_name)
    turns = rotations(seed, 150 if engine_name == "compiled" else 3)
    pruned, exhaustive = engine.best(turns, prune=True), engine.best(turns, prune=False)
    for field in ("configurations", "viable", "subscores", "raw", "gap"):
        np.testing.assert_array_equal(getattr(pruned, field), getattr(exhaustive, field))


def test_flat_faces_are_viable_from_the_least_gap_to_the_largest(engine_name):
    engine = create_engine(slabs(gap=Gap(1, 2)), engine_name)
    poses = [[0, 0, 0, x, y, 0] for x, y in ((0.99, 0), (1, 0), (2, 0), (2.01, 0), (1.5, 20))]
    assert engine.viable(poses).tolist() == [False, True, True, False, False]
    assert engine.verdicts(poses).broken.tolist() == [[1, 0], [0, 0], [0, 0], [0, 1], [0, 1]]
    np.testing.assert_allclose(engine.score(poses, ignore_collision=True).raw, [5, 5, 5, 5, 0], atol=1e-6)


def test_a_patch_may_lie_on_another_bone_that_overlaps_its_own(engine_name):
    joint, shaft = slabs(), box([-9, -2, -2], [-1, 2, 2])
    joint = replace(joint, proximal=replace(joint.proximal, mesh=shaft, others=(joint.proximal.mesh,)))
    scores = create_engine(joint, engine_name).score([[0, 0, 0, 1, 0, 0], [0, 0, 0, -0.5, 0, 0], [0, 0, 0, -8.5, 0, 0]])
    np.testing.assert_allclose(scores.raw, [5, np.nan, np.nan], atol=1e-6)


def round_a_circle(a, b):
    """The exact length round a circle or a sphere of radius 1, or None where the straight line is clear."""
    first, second = np.linalg.norm(a), np.linalg.norm(b)
    arc = np.arccos(a @ b / first / second) - np.arccos(min(1 / first, 1)) - np.arccos(min(1 / second, 1))
    return np.sqrt(max(first**2 - 1, 0)) + np.sqrt(max(second**2 - 1, 0)) + arc if arc > 0 else None


@cache
def round_bone(shape):
    if shape == "sphere":
        z = np.linspace(-1, 1, 1500)
        angle, radius = np.arange(len(z)) * np.pi * (3 - 5**0.5), np.sqrt(1 - z**2)
    else:
        z, angle, radius = np.repeat([-4, 4], 96), np.linspace(0, 4 * np.pi, 192, endpoint=False), 1
    points = np.c_[radius * np.cos(angle), radius * np.sin(angle), z]
    mesh = Mesh(points, ConvexHull(points).simplices)
    return bone(mesh, patch=np.arange(len(mesh.faces)))


@pytest.mark.parametrize("shape", ["sphere", "cylinder"])
def test_wrapped_lengths_are_within_a_hundredth_of_the_exact_ones(engine_name, shape):
    random, speck, ligaments, expected = np.random.default_rng(0), cube(0.01), [], []
    while len(ligaments) < 40:
        ends = random.normal(size=(2, 3 if shape == "sphere" else 2))
        a, b = ends / np.linalg.norm(ends, axis=1, keepdims=True) * random.choice([1, 1.1, 1.9], (2, 1))
        if length := round_a_circle(a, b):
            # Unrolled, a path round a cylinder rises steadily.
            heights = random.uniform(-2, 2, 2) if shape == "cylinder" else [a[2], b[2]]
            ligaments.append(((*a[:2], heights[0]), (*b[:2], heights[1])))
            expected.append(np.hypot(length, np.ptp(heights) * (shape == "cylinder")))
    # The other bone is a speck, which carries one end to each place in turn.
    bands = [Ligament(str(n), a, (0, 0, 0), 99, wrap=True) for n, (a, _) in enumerate(ligaments)]
    fixed, mobile = round_bone(shape), bone(speck, patch=facing(speck, -1))
    engine = create_engine(joint_of(fixed, mobile, kind="ball", ligaments=bands), engine_name)
    found = [engine._wrapped(engine._tissue, n, _at(b)[None])[0] for n, (_, b) in enumerate(ligaments)]
    np.testing.assert_allclose(found, expected, rtol=0.01)
    # The same with the bones' parts exchanged, and the round one turned.
    turn = Rotation.from_euler("ZYX", [40, -25, 70], degrees=True)
    band = Ligament("turned", (0, 0, 0), ligaments[0][0], 99, wrap=True)
    engine = create_engine(joint_of(mobile, fixed, kind="ball", ligaments=[band]), engine_name)
    length = engine.verdicts([40, -25, 70, *-turn.apply(ligaments[0][1])]).lengths[0, 0]
    assert length == pytest.approx(expected[0], rel=0.01)


def _at(point):
    return np.r_[np.c_[np.eye(3), point], [[0, 0, 0, 1]]]
