"""Seeded properties on random rugged bones."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bpy_wheel import bpy_works
from condyle._engines import create_engine
from condyle._engines.bounds import extremes, raw_bound
from condyle._joints.bone import Bone
from condyle._joints.prism import Prism
from condyle._joints.score import raw_of
from condyle._samples.joints import sample_joint
from shapes import rugged

seeds = st.integers(0, 2**32 - 1)
joints = st.builds(
    rugged,
    seeds,
    one_pair=st.booleans(),
    rays_from=st.sampled_from(["distal", "proximal"]),
    viability=st.sampled_from(["surface", "vertex"]),
    formula=st.sampled_from(["standard", "alternative"]),
)


def rotations(seed, count):
    """Mostly near the straight pose, where there is something to hit."""
    random = np.random.default_rng(seed)
    return random.uniform(-1, 1, (count, 3)) * [180, 90, 180] * random.choice([0.1, 0.3, 1], (count, 1))


def configurations(joint, seed, count):
    return np.c_[rotations(seed, count), np.random.default_rng(seed).uniform(*joint.prism.bounds, (count, 3))]


def remade(joint, matrices, frame_change=None, **changes):
    """With each bone's meshes moved by its matrix, and its frame following them."""
    bones = {}
    for role, matrix in zip(("proximal", "distal"), matrices, strict=True):
        bone = getattr(joint, role)
        patches = {name: patch.transformed(matrix) for name, patch in bone.patches.items()}
        frame = matrix @ bone.frame @ (np.eye(4) if frame_change is None else frame_change)
        bones[role] = Bone(bone.mesh.transformed(matrix), patches, frame)
    return replace(joint, **bones, **changes)


def assert_same_scores(engine_name, joint, other, seed, length_factor):
    poses = configurations(joint, seed, 12)
    engines = create_engine(joint, engine_name), create_engine(other, engine_name)
    pairs = [
        (engines[0].score(poses), engines[1].score(poses * np.repeat([1, length_factor], 3))),
        tuple(engine.best(poses[:4, :3], prune=True) for engine in engines),
    ]
    for first, second in pairs:
        assert np.array_equal(first.viable, second.viable)
        np.testing.assert_allclose(first.raw, second.raw, rtol=0, atol=1e-6)


def assert_identical(first, second):
    for field in ("configurations", "viable", "subscores", "raw", "gap"):
        np.testing.assert_array_equal(getattr(first, field), getattr(second, field))


@settings(max_examples=12)
@given(joint=joints, seed=seeds)
def test_pruned_equals_exhaustive(engine_name, joint, seed):
    engine, poses = create_engine(joint, engine_name), rotations(seed, 300 if engine_name == "compiled" else 6)
    assert_identical(engine.best(poses, prune=True), engine.best(poses, prune=False))


def test_pruned_equals_exhaustive_on_real_bones_in_any_order(ostrich):
    engine, poses = create_engine(ostrich, "compiled"), rotations(0, 90)
    pruned = engine.best(poses, prune=True)
    assert pruned.viable.sum() > 45
    assert_identical(pruned, engine.best(poses, prune=False))
    assert np.array_equal(engine.best(poses[::-1]).raw[::-1], pruned.raw, equal_nan=True)
    rescored = engine.score(pruned.configurations[pruned.viable])
    np.testing.assert_allclose(rescored.raw, pruned.raw[pruned.viable], rtol=0, atol=1e-12)


@settings(max_examples=5)
@given(joint=joints, seed=seeds)
def test_rigid_motion_changes_nothing(engine_name, joint, seed):
    random, matrices = np.random.default_rng(seed), np.array([np.eye(4)] * 2)
    matrices[:, :3, :3] = Rotation.from_quat(random.normal(size=(2, 4))).as_matrix()
    matrices[:, :3, 3] = random.uniform(-1000, 1000, (2, 3))
    assert_same_scores(engine_name, joint, remade(joint, matrices), seed, 1)


@settings(max_examples=5)
@given(joint=joints, seed=seeds, power=st.floats(-4, 4))
def test_uniform_scale_changes_nothing(engine_name, joint, seed, power):
    factor = 10**power
    scale, prism = np.diag([factor] * 3 + [1]), Prism(*(joint.prism.bounds.T * factor), joint.prism.steps)
    assert_same_scores(engine_name, joint, remade(joint, [scale] * 2, np.linalg.inv(scale), prism=prism), seed, factor)


@settings(max_examples=5)
@given(joint=joints, seed=seeds, axis=st.integers(0, 2))
def test_mirroring_changes_only_the_sign_of_translations(engine_name, joint, seed, axis):
    mirror, prism = np.diag(np.where(np.arange(4) == axis, -1.0, 1)), Prism(*-joint.prism.bounds.T, joint.prism.steps)
    left = remade(joint, [mirror] * 2, np.diag([-1, -1, -1, 1]), prism=prism, side="left")
    assert_same_scores(engine_name, joint, left, seed, -1)


def every_triangle(source, target, turn, offset):
    """Overlap, lengths and congruence from solving for each ray with each triangle."""
    origins, directions, corners = source.vertices @ turn.T + offset, source.vertex_normals @ turn.T, target.triangles
    sides = np.broadcast_arrays(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], -directions[:, None])
    solved = np.linalg.solve(np.stack(sides, axis=-1), (origins[:, None] - corners[:, 0])[..., None])
    u, v, length = np.moveaxis(solved[..., 0], -1, 0)
    length = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (length >= 0), length, np.inf)
    lengths, angles = [], []
    for ray, face in enumerate(length.argmin(axis=1)):
        if np.isfinite(length[ray, face]) and target.face_normals[face] @ directions[ray] < 0:
            weights = 1 - u[ray, face] - v[ray, face], u[ray, face], v[ray, face]
            normal = weights @ target.vertex_normals[target.faces[face]]
            angles.append(min(np.degrees(np.arccos(-normal @ directions[ray] / np.linalg.norm(normal))), 90))
            lengths.append(length[ray, face])
    return len(lengths) / len(origins), np.mean(lengths or 0), 1 - np.mean(angles or 90) / 90


@settings(max_examples=8)
@given(seed=seeds)
def test_rays_find_what_trying_every_triangle_finds(engine_name, seed):
    joint = rugged(seed)
    poses = configurations(joint, seed, 15)
    found = create_engine(joint, engine_name).score(poses, ignore_collision=True)
    for pose, subscores in zip(poses, found.subscores, strict=True):
        turn = Rotation.from_euler("ZYX", pose[:3], degrees=True).as_matrix()
        offset = Rotation.from_euler("z", pose[0], degrees=True).apply(pose[3:])
        sides = (
            every_triangle(joint.distal.patches[n], joint.proximal.patches[n], turn, offset) for n in joint.patch_names
        )
        overlaps, lengths, congruences = zip(*sides, strict=True)
        symmetry = min(lengths) / (max(lengths) or 1)
        np.testing.assert_allclose(subscores, [*overlaps, symmetry, *congruences], rtol=0, atol=1e-9)


def test_the_engines_agree_on_a_generated_joint_under_both_rules(require):
    require(bpy_works(), "the bpy wheel")
    toe, viable = sample_joint("toe", detail=0.5), []
    poses = configurations(toe, 1, 300)
    for rule in ("surface", "vertex"):
        first, second = (
            create_engine(replace(toe, viability=rule), name).score(poses) for name in ("compiled", "bvhtree")
        )
        np.testing.assert_allclose(first.raw, second.raw, rtol=0, atol=1e-9)
        viable.append(first.viable)
    assert 30 < viable[0].sum() < 270
    assert (viable[1] >= viable[0]).all()


@settings(max_examples=300)
@given(seed=seeds, alternative=st.booleans())
def test_no_choice_of_hits_beats_the_bound(seed, alternative):
    random, overlaps, fits, sides = np.random.default_rng(seed), [], [], []
    for rays in random.integers(1, 40, 2):
        bounds = random.uniform(0, 1, random.integers(0, rays + 1)) ** random.choice([0.2, 1, 5])
        # Keeping only the best rays is what raises a mean.
        hits = np.sort(bounds)[::-1][: random.integers(0, len(bounds) + 1)]
        sides.append(
            extremes(random.integers(0, len(hits) + 1), len(bounds), bounds.sum(), bounds.max(initial=0), rays)
        )
        overlaps.append(len(hits) / rays)
        fits.append(hits.sum() / max(len(hits), 1))
    assert raw_of(*overlaps, float(min(overlaps) > 0), *fits, alternative) <= raw_bound(*sides, alternative)
