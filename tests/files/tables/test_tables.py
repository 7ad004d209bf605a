import math

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from condyle import CondyleError, CondyleWarning
from condyle._files.joint_file import save_joint
from condyle._files.motion.poses import read_poses
from condyle._files.tables.table import read_table, write_table
from shapes import slabs

CLEAN = "fe,abad,lar\n10.5,-2,0\n1.234,4,-170.25\n"
VALUES = [[10.5, -2, 0], [1.234, 4, -170.25]]


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", "   ", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", ",\n", "\n,,\n")),
        *(f"Émeu\n{CLEAN}".encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        "\ufeffFE;ABAD;LAR\n10,5;-2;0\n1,234;4;-170,25",
        'fe,abad,lar\n"10,5",-2,0\n"1,234",4,"-170,25"',
        f"Trial 3: fe, abad, lar\nfe\n\n{CLEAN}# checked\n",
        f"# {CLEAN}",
        CLEAN.replace("-", "−"),
        CLEAN.replace("\n1.", "\nfe,abad,lar\n1."),
        CLEAN.replace("lar\n", "lar\ndeg,°,(degrees)\n"),
        'LAR [°],note,FE (deg),Ab/Ad_deg\n0,"a, b\nc",10.5°,-2\n-170.25,,+1.234,4\n',
        "FE (deg)  ABAD (deg)  LAR (deg)\n10.5 -2 0\n1.234 4 -170.25",
        "rot_x,rot_y,rot_z,Valid_pose\n0,-2,10.5,1\n-170.25,4,1.234,0",
    ],
)
@pytest.mark.filterwarnings("ignore:.*empty rows are skipped")
def test_every_spelling_gives_the_clean_poses(file, content):
    assert read_poses(file(content)).configurations[:, :3].tolist() == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_short_tables_keep_their_accents_and_signs(file, encoding):
    names = ["Å", "ÁÉÍÓÚ", "Ñandú", "Müller’s rail", "Bécasse – mâle", "10°", "5 µm", "cm²", "T. rex †", "a—b", "½"]
    for name in names:
        for end in ("", "\n"):
            assert read_table(file(f"name,x\n{name},1{end}".encode(encoding)), ["name", "x"]).texts("name") == [name]


def test_joined_files_lose_their_marks(file):
    assert read_table(file("name\nÉ\n".encode("utf-8-sig") * 2), ["name"]).texts("name") == ["É", "É"]
    mixed = "name\n".encode("utf-8-sig") + "É\n".encode("cp1252")
    assert read_table(file(mixed), ["name"]).texts("name") == ["É"]


def test_separators_and_line_ends_in_a_name_stay_in_its_cell(tmp_path):
    write_table(tmp_path / "a.csv", {"name": ["a;b", "c\td", "e\rf", "g\nh"], "x": [1, 2, 3, 4]})
    assert read_table(tmp_path / "a.csv", ["name", "x"]).numbers("x", unit=None).tolist() == [1, 2, 3, 4]


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Trial")
    for row in (["Title"], [], [None, "FE", "ABAD", "LAR"], *([None, *row] for row in VALUES)):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_poses(tmp_path / "a.xlsx").configurations[:, :3].tolist() == VALUES
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(CondyleWarning, match="several sheets.*'Trial'"):
        read_poses(tmp_path / "a.xlsx")


def test_units_are_converted(file):
    poses = read_poses(file(f"fe (rad),abad,lar,tx_cm,ty [m],tz\n{math.pi},0,0,2,0.003,4 cm"), unit="mm")
    assert poses.configurations[0] == pytest.approx([180, 0, 0, 20, 3, 40])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1.234,5;2.000", [1234.5, 2000]),
        ("1,234.5;2,000", [1234.5, 2000]),
        ("1 234,5;1,5E3", [1234.5, 1500]),
        ("1'234.5;.5", [1234.5, 0.5]),
        ("1.234;2", [1.234, 2]),
    ],
)
def test_the_table_shows_which_mark_is_decimal(file, cells, expected):
    table = read_table(file(f"a;b\n{cells}"), ("a", "b"))
    assert [table.numbers(name, unit=None)[0] for name in "ab"] == expected


def test_flexion_alone_with_decimal_commas(file):
    poses = read_poses(file("FE\n10,5\n-3\nNaN\n"))
    assert (poses.given, poses.present.tolist(), poses.frames.tolist()) == (1, [True, True, False], [1, 2, 3])
    assert poses.configurations[:2, 0].tolist() == [10.5, -3]


def test_maya_translations_are_turned_into_the_prism(file):
    path = file("frame,hip_tx,hip_ty,hip_tz,hip_rx,hip_ry,hip_rz\n7,0,2,3,30,20,90\n8,,,,,,\n")
    poses = read_poses(path)
    assert poses.configurations[0] == pytest.approx([90, 20, 30, 2, 0, 3])
    assert (poses.frames.tolist(), poses.present.tolist()) == ([7, 8], [True, False])
    assert read_poses(path, turning=False).configurations[0, 3:].tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("fe,abad,lar\n", "no rows"),
        ("a,b\n1,2", "no header"),
        ("fe,lar\n1,2", "no column `abad`"),
        ("fe,abad,lar,tx\n1,2,3,4", "no column `ty`"),
        ("fe,abad,lar\n1,2,3\n\n10,5,0,0", "line 4: 4 cells"),
        ("fe,abad,lar\n1,,3", "line 2: `abad` has no value"),
        ("fe,abad,lar\n1,1_0,3", "line 2: `1_0` in `abad` is not a number"),
        ("fe,abad,lar\n1,inf,3", "line 2: `abad` is infinite"),
        ("fe\tabad\tlar\n1,234\t0\t0", "line 2: `1,234`.*thousands"),
        ("fe (gon),abad,lar\n1,2,3", "`gon`, cannot be turned into deg"),
        ("fe,FE,abad,lar\n1,2,3,4", "columns 1 and 2"),
        ('fe,abad,lar,note\n1,2,3,"open\n4,5,6,x\n', "line 2: a quote"),
        ("frame,fe\n1.5,2", "line 2: the frame"),
        ("a_rz,b_rz\n1,2", "several joints; name one of a, b"),
        (b"PK\x03\x04 cut", "damaged"),
        (b"\x89PNG\r\n\0\0\0", "not a table"),
    ],
)
def test_what_is_unclear_is_named(file, content, message):
    with pytest.raises(CondyleError, match=f"table.csv.*{message}"):
        read_poses(file(content))


@pytest.mark.parametrize(
    ("piece", "count", "limit"),
    [("\n1", 10_001_000, "10,000,000 rows"), (",1", 600_000, "1,000,000 characters")],
)
def test_limits_are_stated(file, piece, count, limit):
    with pytest.raises(CondyleError, match=f"limit of {limit}"):
        read_poses(file("fe" + piece * count))


@pytest.mark.parametrize("content", ["1.5,2,3\n4,5,6", "Trial 3\n1,5;2;3\n4;5;6", "1,5 2 3\n4 5 6"])
def test_a_table_may_have_no_header(file, content):
    table = read_table(file(content), ("fe",), headerless=True)
    assert [table.numbers(place, unit=None).tolist() for place in range(3)] == [[1.5, 4], [2, 5], [3, 6]]


def test_written_names_stay_text_and_read_back(tmp_path):
    names = ["=1+1", '-a, "b"', "É"]
    columns = {
        "name": names,
        "x": np.array([-0.0, np.nan, 0.1]),
        "ok": np.array([True, False, True]),
        "n": [1, None, -2.5],
    }
    write_table(tmp_path / "a.csv", columns)
    assert (tmp_path / "a.csv").read_text("utf-8") == 'name,x,ok,n\n\'=1+1,0,1,1\n"\'-a, ""b""",,0,\nÉ,0.1,1,-2.5\n'
    assert read_table(tmp_path / "a.csv", columns).texts("name") == names


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*'019,,;;\t\n\n\r ".-e#()°\0', "fe", "abad", "lar", "rad", "frame", CLEAN]), max_size=30)
)
def test_any_text_gives_poses_or_our_own_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text("".join(pieces), "utf-8")
    try:
        poses = read_poses(path)
    except CondyleError as error:
        assert "fuzzed.csv" in str(error)
    else:
        assert len(poses) and not np.isinf(poses.configurations).any()


@pytest.mark.parametrize(
    "content",
    ['fe,abad,lar,digits\n1.125,0,0,"2,3"', "fe;abad;lar;date\n1,125;0,5;0;25.12", "fe;abad;lar;x\n1,125;0;0;2,5"],
)
def test_an_unknown_column_does_not_make_thousands_of_a_fraction(file, content):
    assert read_poses(file(content)).configurations[0, 0] == 1.125


@pytest.mark.parametrize("content", ["fe;abad;lar;date\n1,125;0;0;25.12", "fe\tabad\tlar\tdigits\n1.125\t0\t0\t2,3"])
def test_an_unknown_column_is_no_proof_of_a_thousands_mark(file, content):
    with pytest.raises(CondyleError, match="decimal mark or a thousands mark"):
        read_poses(file(content))


def test_a_workbooks_numbers_stay_right_beside_text_with_decimal_commas(tmp_path):
    book = openpyxl.Workbook()
    for row in (["fe", "abad", "lar"], ["10,5", 0, 0], [1.125, -20.375, 0]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_poses(tmp_path / "a.xlsx").configurations[:, :2].tolist() == [[10.5, 0], [1.125, -20.375]]


def test_a_missing_pose_written_as_bare_commas_is_not_skipped_in_silence(file, recwarn):
    for content in ("fe,abad,lar\n1,2,3\n\n4,5,6\n,,\n", "frame,fe\n1,2\n,\n3,4"):
        assert len(read_poses(file(content))) == 2
    assert not recwarn
    with pytest.warns(CondyleWarning, match="line 2: empty rows are skipped"):
        read_poses(file("fe,abad,lar\n,,\n4,5,6\n"))


@pytest.mark.parametrize("frame", ["IMG_1", "", "0.5"])
def test_score_ignores_a_frame_column_of_something_else(cli, file, tmp_path, frame):
    save_joint(slabs(), tmp_path / "joint.toml")
    poses = file(f"frame,fe,abad,lar\n{frame},7,0,0\n")
    assert cli("score", tmp_path / "joint.toml", "--poses", poses, "-o", tmp_path / "out.csv").returncode == 0
    assert read_table(tmp_path / "out.csv", ("fe",)).texts("fe") == ["7"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("density_kg_m3", 950),
        ("Density kg m-3", 950),
        ("density_g_per_cm3", 0.95),
        ("density in g/cm³", 0.95),
        ("density\uff08g/ml\uff09", 0.95),
    ],
)
def test_a_unit_of_several_words_is_read(file, heading, cell):
    table = read_table(file(f"x,{heading}\n0,{cell}"), ("x", "density"))
    assert table.numbers("density", unit="kg/m3") == pytest.approx([950])


def test_a_misspelt_optional_column_is_named(file):
    with pytest.warns(CondyleWarning, match="`Densty .kg/m3.` is not read; did you mean `density`"):
        read_table(file("x,Densty (kg/m3),notes\n0,950,"), ("x", "density"))
