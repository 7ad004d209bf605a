"""Motion, trees and tables as other programs write them."""

import csv
import subprocess
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import condyle
from condyle import CondyleError, CondyleWarning
from condyle._api.figures import measured_poses
from condyle._api.scores import score_table
from condyle._files.motion.point_tracks import read_point_tracks
from condyle._files.trees import read_tree
from condyle._joints.prism import Prism
from shapes import slabs

pytestmark = pytest.mark.filterwarnings("error::condyle.CondyleWarning")
POSES = np.array([[fe, 5, 2, 12, 0, 0] for fe in (10, 20, 30)], dtype=float)
UPPER = Rotation.from_euler("ZYX", [[10, 5, -20], [11, 5, -20], [12, 5, -20]], degrees=True)
LOWER = UPPER * Rotation.from_euler("ZYX", POSES[:, :3], degrees=True)
AT = np.array([[100, 50, 20], [100, 50, 21], [100, 50, 22]], dtype=float)
REACH = Rotation.from_euler("z", POSES[:, :1], degrees=True).apply(POSES[:, 3:])
BODIES = {"upper": (UPPER, AT), "lower": (LOWER, AT + UPPER.apply(REACH))}
STO = "Coordinates\nversion=1\nnRows=3\nnColumns=4\ninDegrees={}\n\nUnits are S.I. (second, meters)\nendheader\n"


@pytest.fixture(scope="module")
def joint():
    return replace(slabs(), kind="mtp", prism=Prism((9, 15), (-3, 3), (-3, 3)))


@pytest.fixture
def read(joint, tmp_path):
    def run(*texts, suffix=".csv", **options):
        paths = [tmp_path / f"{number}{suffix}" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return condyle.motion(joint, *paths, engine=None, **options).configurations

    return run


def rows(*columns, gap=","):
    return "".join(gap.join(f"{value:.12g}" for value in row) + "\n" for row in np.column_stack(columns))


def matrices(turn, at):
    whole = np.tile(np.eye(4), (3, 1, 1))
    whole[:, :3, :3], whole[:, :3, 3] = turn.as_matrix(), at
    return whole


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    "names", ["trans_x,trans_y,trans_z", "Translation X,Translation Y,Translation Z", "t_x,t_y,t_z"]
)
def test_translations_under_other_headings_are_scored(joint, tmp_path, cli, names):
    condyle.save_joint(joint, tmp_path / "joint.toml")
    (tmp_path / "in.csv").write_text(f"fe,abad,lar,{names}\n30,0,0,99,0,0\n")
    cli("score", tmp_path / "joint.toml", "--poses", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["tx"], row["in_prism"]) == ("99", "0")


@pytest.mark.parametrize("names", ["x,y,z", "dx,dy,dz", "translateX,translateY,translateZ", "knee_tx,knee_ty,knee_tz"])
def test_columns_that_may_be_translations_are_named(read, names):
    with pytest.warns(CondyleWarning, match=f"not read as translations: `{names.split(',')[0]}`"):
        assert np.isnan(read(f"fe,abad,lar,{names}\n30,0,0,99,0,0\n")[0, 3:]).all()


def test_xromm_blender_tools(read):
    close(read("toe_x, toe_y, toe_z, toe_rx, toe_ry, toe_rz\n" + rows(REACH, POSES[:, 2::-1], gap=", ")), POSES)


def test_romfinders_mode_is_stated_or_chosen(read):
    text = "rot_x,rot_y,rot_z,trans_x,trans_y,trans_z,Valid_pose\n0,10,30,12,0,0,1\n"
    with pytest.warns(CondyleWarning, match="taken to turn with flexion"):
        close(read(text), [[30, 10, 0, 12, 0, 0]])
    ten, thirty = np.radians([10, 30])
    close(read(text, translation_axes="mobile"), [[30, 10, 0, 12 * np.cos(ten), 0, -12 * np.sin(ten)]])
    close(read(text, translation_axes="fixed"), [[30, 10, 0, 12 * np.cos(thirty), -6, 0]])


def test_what_maya_lacks_is_written_as_nan(read, tmp_path):
    read("frame,fe,abad,lar\n1,10,5,2\n2,NaN,NaN,NaN\n", output=tmp_path / "maya.csv", layout="maya")
    assert (tmp_path / "maya.csv").read_text().splitlines()[1:] == ["1,NaN,NaN,NaN,2,5,10", "2" + ",NaN" * 6]
    close(read((tmp_path / "maya.csv").read_text())[0, :3], [10, 5, 2])


def test_mayas_matrices(read):
    ends = [f"r{axis}{part}" for axis in "xyz" for part in "xyz0"] + ["tx", "ty", "tz", "t1"]
    header = ",".join(f"{body}.{end}" for body in BODIES for end in ends)
    values = rows(*(matrices(*body).swapaxes(1, 2).reshape(3, 16) for body in BODIES.values()))
    close(read(f"{header}\n{values}", proximal="upper"), POSES)


def test_autoscopers_angles(read):
    upper, lower = (np.c_[at, turn.as_euler("ZYX", degrees=True)] for turn, at in BODIES.values())
    close(read(rows(upper), rows(lower), suffix=".tra"), POSES)
    close(read(rows(upper, lower), suffix=".tra", proximal="1"), POSES)
    with pytest.warns(CondyleWarning, match="is read as Autoscoper's"):
        close(read(rows(upper), rows(lower)), POSES)
    in_radians = [1, 1, 1, *[np.pi / 180] * 3]
    with pytest.warns(CondyleWarning) as caught:
        read(rows(upper * in_radians), rows(lower * in_radians), suffix=".tra")
    assert "small enough for radians" in str(caught[0].message)
    with pytest.raises(CondyleError, match="need a header such as fe"):
        read(rows(POSES), suffix=".tra")
    with pytest.raises(CondyleError, match="12 columns"):
        read(*(rows(matrices(*body)[:, :3].reshape(3, 12)) for body in BODIES.values()), suffix=".tra")


def test_opensims_matrices_are_in_metres(read):
    header = "\t".join(f"{body}_T{row}{column}" for body in BODIES for row in "1234" for column in "1234")
    values = rows(
        [0, 0.01, 0.02], *(matrices(turn, at / 1000).reshape(3, 16) for turn, at in BODIES.values()), gap="\t"
    )
    close(read(f"DataType=double\nendheader\ntime\t{header}\n{values}", suffix=".sto", distal="lower"), POSES)


def test_a_real_sto_file_gives_what_its_matrices_give(joint, shared_data):
    folder, joint = shared_data / "human_knee", replace(joint, unit="m", prism=Prism(*[(-1, 1)] * 3))
    found = condyle.motion(
        joint, folder / "passive.sto", proximal="femur_distal_r", distal="tibia_proximal_r", engine=None
    )
    other = condyle.motion(joint, folder / "passive_femur.tra", folder / "passive_tibia.tra", engine=None)
    np.testing.assert_allclose(found.configurations, other.configurations, atol=1e-3)


def test_opensims_body_kinematics_give_rotations(read):
    header = "\t".join(f"{body}_{end}" for body in BODIES for end in ("X", "Y", "Z", "Ox", "Oy", "Oz"))
    values = rows([0, 1, 2], *(np.c_[at, turn.as_euler("XYZ")] for turn, at in BODIES.values()), gap="\t")
    text = f"{STO.format('no')}time\t{header}\tcenter_of_mass_X\n" + values.replace("\n", "\t0\n")
    with pytest.warns(CondyleWarning, match="centres of mass"):
        close(read(text, suffix=".sto", proximal="upper"), POSES * [1, 1, 1, np.nan, np.nan, np.nan])
    with pytest.raises(CondyleError, match="velocities"):
        read(text.replace("Coordinates", "Velocities"), suffix=".sto")


@pytest.mark.parametrize(("degrees", "scale"), [("yes", 1), ("no", np.pi / 180)])
@pytest.mark.parametrize("gap", ["\t", "   "])
def test_opensims_coordinates(read, degrees, scale, gap):
    def text(*names):
        return STO.format(degrees) + "\t".join(["time", *names]) + "\n" + rows([0, 1, 2], POSES[:, :3] * scale, gap=gap)

    close(read(text("fe", "abad", "lar"), suffix=".mot")[:, :3], POSES[:, :3])
    own = text("knee_flex_r", "knee_add_r", "knee_rot_r")
    with pytest.raises(CondyleError, match=r"`knee_flex_r`.*--columns"):
        read(own, suffix=".mot")
    columns = {"fe": "knee_flex_r", "abad": "-knee_add_r", "lar": "knee_rot_r"}
    close(read(own, suffix=".mot", columns=columns)[:, :3], POSES[:, :3] * [1, -1, 1])
    with pytest.warns(CondyleWarning, match="may be cut off"):
        read(own.replace("nRows=3", "nRows=30"), suffix=".mot", columns=columns)
    with pytest.raises(CondyleError, match="inDegrees"):
        read(own.replace("inDegrees", "x"), suffix=".mot", columns=columns)


def test_a_table_of_poses_from_opensim_is_read_as_its_motion_is(joint, tmp_path):
    path = tmp_path / "poses.mot"
    score = partial(
        score_table, output=tmp_path / "scores.csv", engine="compiled", ignore_collision=False, workers=1, progress=None
    )
    text = STO.format("yes") + "time\tfe\tabad\tlar\ttx\tty\ttz\n"
    text += rows([0, 1, 2], POSES[:, :3], POSES[:, 3:] / 1000, gap="\t")
    path.write_text(text)
    close(condyle.motion(joint, path, engine=None).configurations, POSES)
    close(score(joint, path).configurations, POSES)
    close(measured_poses(path, joint), POSES)
    path.write_text(text.replace("nRows=3", "nRows=30"))
    with pytest.warns(CondyleWarning, match="may be cut off"):
        measured_poses(path)
    path.write_text(text.replace("Coordinates", "Velocities"))
    with pytest.raises(CondyleError, match="velocities"):
        score(joint, path)


@pytest.mark.parametrize("heading", ["III_25Hz_{}", "III_{}_25Hz", "III_12.5Hz_{}"])
def test_xmalabs_filtered_points(tmp_path, heading):
    (tmp_path / "a.csv").write_text("Frame," + ",".join(map(heading.format, "XYZ")) + "\n1,4,5,6\n")
    assert read_point_tracks(tmp_path / "a.csv", "mm")["III"].places.tolist() == [[4, 5, 6]]


TAXA = "begin taxa; dimensions ntax=3; taxlabels 'A a' B_b O'Neil; end;"
TRANSLATE = "translate 1 'A a', 2 B_b, 3 'O''Neil';"
TREE = "((1:1,2:2):1,3:3)"


@pytest.mark.parametrize(
    "body",
    [
        f"""begin trees; translate 1 "A a", 2 "B_b", 3 "O'Neil"; tree t = [&R] {TREE}; end;""",
        f"begin trees; {TRANSLATE} tree = {TREE}; end;",
        f"BEGIN TREES; {TRANSLATE[:-1]},; TREE * UNTITLED={TREE}; ENDBLOCK;",
        f"{TAXA} begin trees; tree con 50 majrule = {TREE};",
        f"[it's [nested]; yes] {TAXA} begin trees; title 'a; b'; link a = x; tree 'a = (b)' [&lnP=-1] = {TREE}; end;",
        f'begin data; format symbols="0 1"; matrix A (01); end; begin trees; {TRANSLATE} tree a = {TREE}; end;',
        f'begin trees; {TRANSLATE} tree a = ((1[&x={{1,2}}]:[&r=1]1,2:2):1,3:3); end; begin figtree; set a="b;"; end;',
    ],
)
def test_nexus_as_other_programs_write_it(tmp_path, body):
    (tmp_path / "a.nex").write_text(f"#NEXUS\n{body}\n")
    tree = read_tree(tmp_path / "a.nex")
    assert tree.names == ["A a", "B_b", "O'Neil"]
    assert tree.covariance().tolist() == [[2, 1, 0], [1, 3, 0], [0, 0, 3]]


def test_ages_from_the_paleobiology_database_and_a_missing_one(tmp_path):
    def fit(heading, fourth, newick="(((A,B),C),((D,E),F));", **options):
        lines = [f"taxon,x,y,{heading}", "A,1,2,70", "B,2,2.5,80", "C,3.5,5,95", *fourth, "E,6,8,120", "F,7,7.5,150"]
        (path := tmp_path / "a.csv").write_text("\n".join(lines))
        (tmp_path / "a.nwk").write_text(newick)
        return condyle.pgls(path, tmp_path / "a.nwk", x="x", y="y", lambda_=1, ages=path, root_length=10, **options)

    assert fit("max_ma", ["D,4,4,100"]) == fit("FAD", ["D,4,4,100"])
    with pytest.raises(CondyleError, match="no age is given for D"):
        fit("FAD", ["D,4,4,NA"])
    with pytest.warns(CondyleWarning, match="D"):
        dropped = fit("FAD", ["D,4,4,NA"], drop_unmatched=True)
    assert dropped == fit("FAD", [], "(((A,B),C),(E,F));") and dropped["n"] == 5


@pytest.mark.parametrize("first", ["group", "clade"])
def test_specimens_without_names(tmp_path, first):
    (tmp_path / "a.csv").write_text(f"{first},body_mass,body_inertia,ilium_area\ntyr,80,35,300\ntyr,90,45,350\n")
    with pytest.raises(CondyleError, match="no column of names; add one headed `taxon`"):
        condyle.agility(tmp_path / "a.csv")


@pytest.fixture
def slices(tmp_path):
    (tmp_path / "slices.csv").write_text("x,half_width,half_height\n0,0.1,0.2\n3,0.5,0.7\n")
    return tmp_path / "slices.csv"


@pytest.mark.parametrize(
    ("name", "encoding"), [("Sébécus Ö", "mac_roman"), ("福井竜 ソ\u3000あ", "shift_jis"), ("Éo", "utf-8-sig")]
)
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_adding_a_body_keeps_the_old_bytes(slices, tmp_path, name, encoding, end):
    old = f"taxon,body_mass,body_inertia{end}{name},80.50, 35".encode(encoding)
    (path := tmp_path / "a.csv").write_bytes(old)
    condyle.mass(slices, add_to=path, taxon="B")
    lines = path.read_bytes().split(end.encode())
    assert all(new.startswith(line + b",") for line, new in zip(old.split(end.encode()), lines, strict=False))
    assert len(lines) == 4 and lines[2].startswith(b"B,") and len({line.count(b",") for line in lines[:3]}) == 1
    with nullcontext() if "utf" in encoding else pytest.raises(CondyleError, match="save it as UTF-8"):
        condyle.mass(slices, add_to=path, taxon="Δ")


def test_bodies_added_at_once_are_all_kept(slices, tmp_path, command):
    add = [*command, "mass", slices, "--add-to", tmp_path / "a.csv", "--taxon"]
    runs = [subprocess.Popen([*add, name], stdout=subprocess.DEVNULL) for name in "ABCDEF"]
    assert [run.wait() for run in runs] == [0] * 6
    assert sorted(line[0] for line in (tmp_path / "a.csv").read_text().splitlines()[1:]) == list("ABCDEF")
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", "slices.csv"}
