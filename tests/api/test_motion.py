import csv
import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import condyle
from condyle import CondyleError, CondyleWarning
from condyle._engines import create_engine
from condyle._files.meshes.mesh_file import read_mesh
from condyle._files.motion.tracks import is_matrix_heading, tracks_of
from condyle._files.tables.table import read_table
from condyle._joints.bone import Bone
from condyle._joints.joint import Calibration
from condyle._joints.prism import Prism
from condyle._samples.joints import sample_joint
from made_results import made

LABELS = ["R11", "R12", "R13", "01", "R21", "R22", "R23", "02", "R31", "R32", "R33", "03", "TX", "TY", "TZ", "1"]
pytestmark = pytest.mark.filterwarnings("error::condyle.CondyleWarning")


@pytest.fixture(scope="module")
def toe():
    return sample_joint("toe", detail=0.5)


@pytest.fixture
def poses(toe):
    rotations = [[-20, 1, 2], [0, -3, 4], [25, 5, -6], [40, 0, 10]]
    return np.c_[rotations, toe.prism.bounds.mean(axis=0) + np.outer(np.arange(4), [0.1, -0.1, 0.05])]


def rigid(turn, shift):
    return np.block([[turn.as_matrix(), np.reshape(shift, (3, 1))], [np.eye(4)[3]]])


def worlds(joint, poses):
    """(2, n, 4, 4): the proximal bone tumbles, and the distal one keeps each pose to it."""
    pairs = []
    for frame, (fe, abad, lar, *shift) in enumerate(poses):
        proximal = rigid(Rotation.from_rotvec([0.3, -1, 0.2 * frame]), [100, 20 * frame, -50])
        pose = rigid(
            Rotation.from_euler("ZYX", [fe, abad, lar], degrees=True),
            Rotation.from_euler("z", fe, degrees=True).apply(shift),
        )
        pairs.append([proximal, proximal @ joint.proximal.frame @ pose @ np.linalg.inv(joint.distal.frame)])
    return np.swapaxes(pairs, 0, 1)


def write(path, bodies, *, names=None, suffix="", frames=None, by_row=False):
    rows = np.hstack([(body if by_row else body.swapaxes(1, 2)).reshape(-1, 16) for body in bodies])
    header = [f"{name}_{label}{suffix}" for name in names or () for label in LABELS]
    if frames is not None:
        rows, header = np.c_[frames, rows], header and ["Frame", *header]
    np.savetxt(path, rows, delimiter=",", header=",".join(header), comments="")
    return path


def read(*arguments, **options):
    return condyle.motion(*arguments, engine=None, **options)


@pytest.mark.parametrize("header", [None, "", "_50Hz"])
@pytest.mark.parametrize("frames", [None, [11, 12, 13, 15]])
def test_xmalab_in_every_form(toe, poses, tmp_path, header, frames):
    proximal, distal = worlds(toe, poses)
    names = None if header is None else ["Toe_1", "Other", "Foot"]
    path = write(tmp_path / "a.csv", [distal, proximal[::-1], proximal], names=names, suffix=header, frames=frames)
    measured = read(toe, path, proximal="foot" if names else "3", distal="Toe_1" if names else "1")
    assert measured.configurations == pytest.approx(poses)
    assert measured.frames.tolist() == (frames or [1, 2, 3, 4])


def test_a_missing_frame_stays_missing(cli, toe, poses, tmp_path):
    bodies = worlds(toe, poses)
    bodies[1, 0] = np.nan
    condyle.save_joint(toe, tmp_path / "joint.toml")
    files = [write(tmp_path / f"{name}.csv", [body]) for name, body in zip("ab", bodies, strict=True)]
    done = cli("motion", tmp_path / "joint.toml", *files, "-o", tmp_path / "out.csv", "--json")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:7] == ["frame", "fe", "abad", "lar", "tx", "ty", "tz"]
    assert rows[0] == ["1"] + [""] * (len(header) - 1)
    assert np.array([row[1:7] for row in rows[1:]], dtype=float) == pytest.approx(poses[1:], abs=1e-8)
    assert [json.loads(done.stdout)[key] for key in ("frames", "missing", "scored")] == [4, 1, 3]


def test_files_are_matched_by_their_frame_numbers(toe, poses, tmp_path):
    proximal, distal = worlds(toe, poses)
    first = write(tmp_path / "a.csv", [proximal[:3]], frames=[5, 6, 7])
    measured = read(toe, first, write(tmp_path / "b.csv", [distal[1:]], frames=[6, 7, 8]))
    assert (measured.frames.tolist(), measured.present.tolist()) == ([5, 6, 7, 8], [False, True, True, False])
    assert measured.configurations[1:3] == pytest.approx(poses[1:3])


def test_autoscoper_takes_the_nearest_rotation(toe, poses, tmp_path):
    bodies = worlds(toe, poses)
    # A symmetric stretch leaves the nearest rotation what it was.
    bodies[..., :3, :3] = bodies[..., :3, :3] @ [[1.004, 0.002, 0], [0.002, 0.997, 0], [0, 0, 1]]
    files = [write(tmp_path / f"{name}.tra", [body], by_row=True) for name, body in zip("ab", bodies, strict=True)]
    assert read(toe, *files).configurations == pytest.approx(poses)


@pytest.mark.parametrize(("unit", "factor"), [("cm", 10), ("m", 1000), ("um", 0.001)])
def test_motion_in_another_unit_is_noticed_and_converted(toe, poses, tmp_path, unit, factor):
    # Each scan has an origin of its own.
    toe = replace(toe, distal=replace(toe.distal, frame=rigid(Rotation.identity(), [40, -30, 9]) @ toe.distal.frame))
    bodies = worlds(toe, poses)
    bodies[..., :3, 3] /= factor
    path = write(tmp_path / "a.csv", bodies, names=["a", "b"])
    with pytest.warns(CondyleWarning, match=f"multiplied by {factor}: if the motion is in {unit},"):
        read(toe, path, proximal="a")
    assert read(toe, path, proximal="a", unit=unit).configurations == pytest.approx(poses)


def test_a_curve_is_continuous_across_180_and_gimbal_lock_is_flagged(toe, poses, tmp_path):
    poses[:, 0] = 178, 179, 181, 182
    measured = read(toe, write(tmp_path / "a.csv", worlds(toe, poses)), proximal="1")
    assert measured.configurations == pytest.approx(poses) and not measured.gimbal_lock.any()
    poses[2, 1:3] = 90, 0
    measured = read(toe, write(tmp_path / "a.csv", worlds(toe, poses)), proximal="1")
    assert measured.gimbal_lock.tolist() == [False, False, True, False]


def test_abad_past_a_pole_is_the_same_placement(toe, poses, tmp_path):
    poses[:, 1] += 120
    np.savetxt(tmp_path / "a.csv", poses, delimiter=",", header="fe,abad,lar,tx,ty,tz")
    configurations = read(toe, tmp_path / "a.csv").configurations
    assert np.abs(configurations[:, 1]).max() <= 90
    assert worlds(toe, configurations) == pytest.approx(worlds(toe, poses))


@pytest.mark.parametrize("kind", ["mtp", "ball"])
def test_exports_have_each_tools_layout_and_read_back(toe, tmp_path, kind):
    joint = replace(toe, prism=Prism((-40, 40), (-40, 40), (-40, 40)))
    if kind == "ball":
        bones = {role: getattr(toe, role) for role in ("proximal", "distal")}
        joint = replace(
            joint, kind=kind, **{r: Bone(b.mesh, {"patch": b.patches["medial"]}, b.frame) for r, b in bones.items()}
        )
    (tmp_path / "in.csv").write_text("frame,j_tx,j_ty,j_tz,j_rx,j_ry,j_rz\n3,-2,30,1,30,20,90\n")
    expected = {
        "maya": (
            "frame," + ",".join(f"generated_toe_{key}" for key in ["tx", "ty", "tz", "rx", "ry", "rz"]),
            [3, -2, 30, 1, 30, 20, 90],
        ),
        "romfinder": ("rot_x,rot_y,rot_z,trans_x,trans_y,trans_z,Valid_pose", [30, 20, 90, 30, 2, 1, 1]),
    }
    for layout, (header, row) in expected.items():
        measured = condyle.motion(joint, tmp_path / "in.csv", output=tmp_path / "out.csv", layout=layout)
        lines = (tmp_path / "out.csv").read_text().splitlines()
        assert (lines[0], [float(cell) for cell in lines[1].split(",")]) == (header, pytest.approx(row))
        again = read(joint, tmp_path / "out.csv", translation_axes="turning" if layout == "romfinder" else None)
        assert again.configurations == pytest.approx(measured.configurations)


def test_interpenetration_is_flagged_and_scored_on_request(toe, tmp_path):
    best = create_engine(toe, "compiled").best(np.zeros((1, 3)))
    joint, poses = replace(toe, calibration=Calibration(best.raw[0])), np.repeat(best.configurations, 2, axis=0)
    poses[1, 3] -= best.gap[0]
    np.savetxt(tmp_path / "a.csv", poses, delimiter=",", header="fe,abad,lar,tx,ty,tz")
    strict, lenient = (condyle.motion(joint, tmp_path / "a.csv", ignore_collision=flag) for flag in (False, True))
    assert strict.interpenetrating.tolist() == lenient.interpenetrating.tolist() == [False, True]
    assert (strict.score, strict.share) == (pytest.approx([100, np.nan], nan_ok=True), 0.5)
    assert 0 < lenient.raw[1] < 5


def test_flexion_alone_is_found_on_the_map(toe, tmp_path):
    (tmp_path / "a.csv").write_text("fe\n0\n30\n-50\n90\n")
    result = made(step=10)
    assert (
        condyle.motion(toe, tmp_path / "a.csv", result=replace(result, fingerprint=toe.fingerprint)).map_share == 0.75
    )
    with pytest.warns(CondyleWarning, match="another joint"):
        condyle.motion(toe, tmp_path / "a.csv", result=result)


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda b: b, {"proximal": "Skull"}, "no body `Skull`; the bodies are a, b"),
        (lambda b: b, {"proximal": "a", "distal": "a"}, "both a"),
        (lambda b: b, {"proximal": "a", "frames": (8, 9)}, "they run from 1 to 4"),
        (lambda b: b[:1], {}, "holds one body"),
        (lambda b: b * [2, 2, 2, 1], {}, "line 2: the matrix of body a is scaled"),
        (lambda b: b * [-1, 1, 1, 1], {}, "line 2: the matrix of body a is mirrored"),
        (lambda b: b * [1, 1, 1, np.nan], {}, "line 2: body a has only some"),
        (lambda b: b * np.nan, {"proximal": "a"}, "every frame .* is missing"),
    ],
)
def test_bad_recordings_are_named(toe, poses, tmp_path, damage, options, message):
    bodies = damage(worlds(toe, poses))
    with pytest.raises(CondyleError, match=message):
        read(toe, write(tmp_path / "a.csv", bodies, names="ab"[: len(bodies)]), **options)


@settings(max_examples=150)
@given(
    st.booleans(),
    st.lists(
        st.tuples(st.integers(0, 200), st.sampled_from(["", "NaN", "0", "1e300", "-7", "x", "1\n2", "a_R11", "1,2"])),
        max_size=3,
    ),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_recording_gives_poses_or_our_own_error(toe, tmp_path_factory, header, changes):
    path, bodies = (
        tmp_path_factory.getbasetemp() / "fuzzed.csv",
        worlds(toe, [[0, 0, 0, 12, 0, 0], [9, 1, 2, 12, 0, 0]]),
    )
    cells = write(path, bodies, names="ab" if header else None, frames=[1, 2]).read_text().split(",")
    for place, text in changes:
        cells[place % len(cells)] = text
    path.write_text(",".join(cells))
    try:
        with warnings.catch_warnings(action="ignore", category=CondyleWarning):
            measured = read(toe, path)
    except CondyleError as error:
        assert "fuzzed.csv" in str(error)
    else:
        assert np.isfinite(measured.configurations[measured.present]).all()


def test_an_input_is_never_replaced(toe, tmp_path):
    (tmp_path / "a.csv").write_text("fe\n1\n")
    with pytest.raises(CondyleError, match="one of the inputs"):
        read(toe, tmp_path / "a.csv", output=tmp_path / "a.csv")


def test_the_pig_of_xmalab(toe, shared_data):
    upper, lower = sorted((shared_data / "xmalab").glob("*.csv"))
    (track,) = tracks_of(read_table(upper, is_matrix_heading), "cm")
    assert (track.name, len(track.frames)) == ("Upper", 147)
    assert track.matrices[0] @ [1, 0, 0, 1] == pytest.approx([12.95097, 12.02426, 5.20060, 1], abs=1e-5)
    measured = read(toe, upper, lower)
    turns = [
        Rotation.from_matrix(np.loadtxt(path, delimiter=",", skiprows=1).reshape(-1, 4, 4)[:, :3, :3]).inv()
        for path in (upper, lower)
    ]
    frames = [Rotation.from_matrix(np.array(bone.frame[:3, :3])) for bone in (toe.proximal, toe.distal)]
    expected = (turns[0] * frames[0]).inv() * turns[1] * frames[1]
    assert (
        expected.inv() * Rotation.from_euler("ZYX", measured.configurations[:, :3], degrees=True)
    ).magnitude().max() < 1e-6


def test_the_human_ankle_crosses_in_31_of_its_80_frames(toe, shared_data):
    folder = shared_data / "human_ankle"
    tibia, talus = (read_mesh(folder / f"{name}.ply") for name in ("tibia", "talus"))
    files = [folder / f"SQ07_Run_03_{name}.tra" for name in ("tib", "tal")]
    # Viability needs no true patches or frames: both frames sit where the talus is at row 80.
    at = [np.loadtxt(path, delimiter=",")[80].reshape(4, 4) for path in files]
    relative = np.linalg.inv(at[0]) @ at[1]
    centre = rigid(Rotation.identity(), talus.centroid)
    frames = rigid(Rotation.from_matrix(relative[:3, :3]), relative[:3, 3]) @ centre, centre
    bones = [
        Bone(mesh, {"patch": mesh.subset(np.arange(30))}, frame)
        for mesh, frame in zip((tibia, talus), frames, strict=True)
    ]
    prism = Prism((-40, 40), (-40, 40), (-40, 40))
    joint = replace(toe, kind="hinge", proximal=bones[0], distal=bones[1], prism=prism)
    with pytest.warns(CondyleWarning, match="move only from frame 43 to 124"):
        assert len(read(joint, *files)) == 262
    measured = condyle.motion(joint, *files, frames=(44, 123))
    assert (len(measured), measured.interpenetrating.sum()) == (80, 31)
