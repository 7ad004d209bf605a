import csv
import json
from math import pi

import pytest

import condyle
from condyle import CondyleError, CondyleWarning

HEADER = "taxon,body_mass_kg,body_inertia_kgm2,leg_mass_kg,leg_inertia_kgm2,leg_distance_m,ilium_area_cm2"
# A cylinder 6 m long of radius 0.5 m, half of it tail, and a leg 2 m long of radius 0.1 m.
SLICES = """part,region,x,y,z,half_width,half_height,half_length
body,trunk,0,0,2,0.5,0.5,
body,tail,3,0,2,0.5,0.5,
body,tail,6,0,2,0.5,0.5,
leg,,3.8,0.6,2,0.1,,0.1
leg,,3.8,0.6,0,0.1,,0.1
"""
BODY, LEG = 1500 * pi, 20 * pi
PLANTED = BODY * (36 / 12 + 0.25 / 4)


@pytest.fixture
def slices(tmp_path):
    (tmp_path / "slices.csv").write_text(SLICES)
    return tmp_path / "slices.csv"


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (tmp_path / "specimens.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "specimens.csv"

    return write


def test_both_stances_and_all_indices(slices):
    found = condyle.mass(slices, exponent=2, ilium_area=3000, tail=(0.4, 0.1, 0.2))
    one_leg = PLANTED + LEG * 0.01 / 2 + BODY * (LEG / (BODY + LEG)) ** 2 + LEG * (BODY / (BODY + LEG)) ** 2
    muscle, torque = pi * 40**2 / 2 - pi * 5 * 10, (BODY + 2 * LEG) ** (1 / 3) / 100 * 3000 * 20
    for stance, inertia in (("planted", PLANTED), ("one_leg", one_leg)):
        indices = [found["agility"][f"agility_{name}_{stance}"] for name in ("force", "caudofemoralis", "moment")]
        assert indices == pytest.approx([3000 / inertia, muscle / inertia, torque / inertia], rel=1e-12)
    assert found["one_leg"]["yaw_inertia"] == pytest.approx(one_leg)
    assert found["whole"]["centre_of_mass"][1] == pytest.approx(0)
    assert "both sides" in found["notes"][0]


def test_sensitivity_cases(slices):
    table = condyle.mass(slices, exponent=2, ilium_area=3000, caudofemoralis_area=1000, sensitivity=True)["sensitivity"]
    halves = {"low": 1.8, "best": 2, "high": 1.1 + 1.1 * 1.4, "tail_shallow": 1.9, "tail_deep": 2.1, "tail_wide": 2.4}
    halves |= {"ribcage_narrow": 1.9, "ribcage_wide": 2.1}
    assert table["body_mass_kg"] == pytest.approx({case: BODY / 2 * share for case, share in halves.items()})
    muscle = table["caudofemoralis_area_cm2"]
    assert [muscle[case] for case in ("tail_shallow", "tail_deep", "tail_wide")] == pytest.approx([810, 1210, 1400])
    wide = BODY / 2 * ((9 / 12 + 0.5**2 / 4) + 1.4 * (9 / 12 + 0.7**2 / 4) + 1.4 / 2.4 * 9)
    assert table["agility_force_planted"]["tail_wide"] == pytest.approx(3000 / wide)


def test_table_in_other_units_with_gaps(table):
    path = table(
        "Specimen,Body mass (t),Body inertia,Leg mass,Ilium area (m²),Tail depth (cm),Centrum width,Centrum height",
        "A,0.8,500,100,0.1,20,0,0",
        "B,2,2000,,0.2,,,",
    )
    a, b = condyle.agility(path)
    assert [a["mass_kg"], a["agility_force_planted"], a["agility_moment_planted"]] == pytest.approx([1000, 2, 4])
    assert a["agility_caudofemoralis_planted"] == pytest.approx(200 * pi / 500)
    assert [a["agility_force_one_leg"], b["mass_kg"], b["agility_moment_planted"]] == [None] * 3


def test_bodies_are_added_to_a_table_and_compared(cli, slices, table, tmp_path):
    path = table("Species,note,offset,body_mass (t),body_inertia,leg_mass,ilium_area", 'A a,"x, y",-1.5,1,900,50,800')
    add = ("mass", slices, "--exponent", 2, "--add-to", path, "--ilium-area")
    assert cli(*add, 1000, "--taxon", "B", "--group", "g").returncode == 0
    assert "already has B" in cli(*add, 3000, "--taxon", "B").stderr
    assert cli(*add, 3000, "--taxon", "B", "--replace").returncode == 0
    assert cli(*add, 2000, "--taxon", "C", "--density", 700).returncode == 0
    out, plot = tmp_path / "out.csv", tmp_path / "plot.svg"
    run = cli("agility", path, "-o", out, "--plot", plot, "--json")
    assert json.loads(run.stdout)["specimens"][1]["agility_force_planted"] == pytest.approx(3000 / PLANTED)
    assert "leaves out A a" in run.stderr
    assert "Body mass (kg)" in plot.read_text(encoding="utf-8")
    with out.open() as stream:
        a, b, _ = csv.DictReader(stream)
    assert [a["note"], a["offset"], a["mass_kg"], b["group"]] == ["x, y", "-1.5", "1100", "g"]
    assert float(b["body_mass (t)"]) == pytest.approx(BODY / 1000)
    (tmp_path / "tree.nwk").write_text("((A_a:1,B:1):1,C:2);")
    options = {"x": "mass_kg", "y": "agility_force_planted", "log": "both", "lambda_": 1}
    direct, written = (condyle.pgls(each, tmp_path / "tree.nwk", **options)["slope"] for each in (path, out))
    assert direct == pytest.approx(written)


def test_a_table_with_a_layout_is_not_rewritten(cli, slices, table):
    path = table("My specimens", HEADER, "A,1000,900,50,2,0.5,800")
    before = path.read_bytes()
    assert "not plain CSV" in cli("mass", slices, "--add-to", path, "--taxon", "B").stderr
    assert path.read_bytes() == before


def test_bad_specimens_name_their_cause(table):
    for row, cause in (("A,1000,0,,,,800", "line 2: body_inertia_kgm2 must be above zero"), ("A,1,1,,,,", "no index")):
        with pytest.raises(CondyleError, match=cause):
            condyle.agility(table(HEADER, row))
    with pytest.warns(CondyleWarning, match="check the units"):
        condyle.agility(table(HEADER, "A,1000,900,,,,0.08"))


def test_tail_given_in_centimetres_gets_a_warning(slices):
    with pytest.warns(CondyleWarning, match="caudofemoralis section .* check the units"):
        condyle.mass(slices, tail=(40, 10, 20))


def test_adding_a_body_leaves_notes_that_look_like_numbers_alone(cli, slices, table):
    path = table("taxon,references,offset,body_mass,body_inertia", 'A,"12,30",-1.5,1.125,900')
    assert cli("mass", slices, "--add-to", path, "--taxon", "B").returncode == 0
    assert path.read_text("utf-8").splitlines()[1].startswith('A,"12,30",-1.5,1.125,900')


def test_adding_a_body_follows_a_table_of_decimal_commas(cli, slices, table):
    path = table("taxon,FAD,body_mass,body_inertia", 'A,"66,125","10,5",900')
    assert cli("mass", slices, "--add-to", path, "--taxon", "B").returncode == 0
    _, old, new = csv.reader(path.read_text("utf-8").splitlines())
    assert old[:4] == ["A", "66,125", "10,5", "900"] and "," in new[2] and "." not in "".join(new[:4])


def test_a_row_of_totals_is_pointed_out(tmp_path):
    (path := tmp_path / "a.csv").write_text("taxon,body_mass,body_inertia,ilium_area\nA,80,35,300\nTotal,80,35,300\n")
    with pytest.warns(condyle.CondyleWarning, match="line 3: `Total` is read as a specimen"):
        condyle.agility(path)
