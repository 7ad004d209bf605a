import json
from math import pi

import numpy as np
import pytest
import trimesh

import condyle
from condyle import CondyleError, CondyleWarning
from condyle._body.loft import loft
from condyle._body.parts import Part, Tissue
from condyle._body.sections import Sections, area_factor, integrate
from condyle._body.shells import closed, slabs
from condyle._files.meshes.mesh_file import write_ply
from condyle._geometry.mesh import Mesh, joined

HEADER = "x,half_width,half_height"


@pytest.fixture
def table(tmp_path):
    def write(*lines, name="slices.csv"):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write


@pytest.fixture
def weigh_mesh(tmp_path):
    def weigh(mesh, **options):
        write_ply(tmp_path / "body.ply", mesh)
        return condyle.mass(tmp_path / "body.ply", **options)

    return weigh


def three(found):
    return [found["mass"], found["com"], found["yaw_inertia"]]


def box(sides, centre=(0, 0, 0)):
    made = trimesh.creation.box(sides)
    return Mesh(made.vertices + centre, made.faces)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (("0,0.3,0.6", "1.2,0.5,0.7"), (1035.792385, 0.664968153, 167.372159)),
        (("0,0.2,0.7", "1,0.6,0.3"), (615.757681, 0.517857143, 77.030515)),
        (("1001,0.6,0.3", "1000,0.2,0.7"), (615.757681, 1000.517857143, 77.030515)),
    ],
)
def test_frustum_check_values(table, rows, expected):
    assert three(condyle.mass(table(HEADER, *rows))) == pytest.approx(expected, abs=1e-6)


def test_command_on_the_check_body(cli, shared_data):
    found = json.loads(cli("mass", shared_data / "body" / "slices.csv", "--json").stdout)
    assert three(found) == pytest.approx([8976.757384, 4.518817, 31430.625521], abs=1e-6)
    assert area_factor(2.3) / pi == pytest.approx(1.050009, abs=1e-6)


def test_units_in_the_header(table):
    path = table("x (cm);half_width (mm);half_height;density (g/cm³)", "0;300;0,6;1", "120;500;0,7;1")
    assert three(condyle.mass(path)) == pytest.approx([1035.792385, 0.664968153, 167.372159], abs=1e-6)


def test_approximations_side_by_side(table):
    methods = condyle.mass(table(HEADER, "0,0.2,0.7", "1,0.6,0.3"))["methods"]
    frustum = 1047 * pi * (0.14 + 0.18 + (0.14 * 0.18) ** 0.5) / 3
    assert methods["paper"]["mass"] == pytest.approx(frustum)
    assert methods["paper"]["yaw_inertia"] == pytest.approx(1047 * pi / 4 * 0.5 * 0.4**3)
    assert 1 - frustum * 1.050009 / 1.047 / methods["exact"]["mass"] == pytest.approx(0.145, abs=5e-4)
    for rows, (a, b) in ((("0,0.2,0.7", "1,0.6,0.3"), (0.2, 0.7)), (("1,0.6,0.3", "0,0.2,0.7"), (0.6, 0.3))):
        cylinder = 1000 * pi * a * b
        found = condyle.mass(table(HEADER, *rows), exponent=2, method="gdi")
        assert three(found) == pytest.approx([cylinder, 0.5, cylinder * (a**2 / 4 + 1 / 12)])


def test_regions_and_an_air_space_across_them(table):
    path = table(
        f"{HEADER},part,region,exponent,density,air",
        *("0,1,1,,front,2,800,0.25", "2,1,1,,back,1,1000,", "4,1,1,,back,1,1000,"),
        *("1,0.5,0.5,air,lung,2,,", "3,0.5,0.5,air,lung,2,,"),
    )
    masses = np.array([600 * pi * 2, 1000 * 2 * 2, -600 * pi / 4, -1000 * pi / 4])
    centres = np.array([1, 3, 1.5, 2.5])
    own = masses @ [4 / 12 + 1 / 4, 4 / 12 + 1 / 6, 1 / 12 + 1 / 16, 1 / 12 + 1 / 16]
    com = masses @ centres / masses.sum()
    assert three(condyle.mass(path)) == pytest.approx([masses.sum(), com, own + masses @ (centres - com) ** 2])


@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("exponent", [0.7, 1, 1.5, 2, 2.3, 4, 50])
def test_loft_agrees_with_the_frusta(exponent, axis):
    centres = np.roll([[0, 0, 0], [1, 0.1, 0.4], [1.5, 0, 0.2], [3, -0.2, 0]], axis, axis=1)
    radii = np.roll([[0, 0.2, 0.7], [0, 0.6, 0.3], [0, 0.9, 1], [0, 0, 0]], axis, axis=1)
    sections = Sections(centres, radii, axis)
    exact, mesh = integrate(sections, exponent), loft(Part("", sections, (Tissue(exponent=exponent),)))
    judge = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert judge.is_watertight
    assert judge.volume == pytest.approx(exact.mass, rel=0.005)
    assert judge.center_mass == pytest.approx(exact.centre, abs=1e-3)
    assert judge.moment_inertia == pytest.approx(exact.tensor, rel=0.005, abs=1e-3 * exact.yaw_inertia)


@pytest.mark.parametrize("flaw", ["none", "inside out", "mixed", "unwelded"])
def test_tensor_of_a_turned_box_far_away(weigh_mesh, flaw):
    place = trimesh.transformations.euler_matrix(0.3, 0.5, 0.7)
    place[:3, 3] = 1000, -2000, 500
    mesh = box((1, 2, 3)).transformed(place)
    mesh = {
        "none": mesh,
        "inside out": Mesh(mesh.vertices, mesh.faces[:, ::-1]),
        "mixed": Mesh(mesh.vertices, np.r_[mesh.faces[:5, ::-1], mesh.faces[5:]]),
        "unwelded": Mesh(mesh.triangles, np.arange(36)),
    }[flaw]
    found, turn = weigh_mesh(mesh), place[:3, :3]
    assert [found["mass"], *found["centre_of_mass"]] == pytest.approx([6000, 1000, -2000, 500])
    np.testing.assert_allclose(found["inertia_tensor"], turn @ np.diag([13, 10, 5]) @ turn.T * 500, rtol=1e-8)


def test_mesh_with_regions_in_millimetres_and_y_up(weigh_mesh, table):
    regions = table("region,start,density", "head,0,500", "tail,0.25,1000", name="regions.csv")
    found = weigh_mesh(box((4000, 2000, 1000)), regions=regions, scale=0.001, up="y", head="right")
    com = (1000 * 1.5 - 6000 * 0.5) / 7000
    inertia = 1000 * (2 / 12 + (1.5 - com) ** 2) + 6000 * (10 / 12 + (0.5 + com) ** 2)
    assert three(found) == pytest.approx([7000, com, inertia])


def test_slabs_of_a_pyramid():
    pyramid = closed(Mesh(np.r_[np.eye(3), [[0, 0, 0]]], [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]), "")
    base, tip = slabs(pyramid, np.array([-np.inf, 0.5, np.inf]))
    assert [base.mass, tip.mass, *tip.centre] == pytest.approx([7 / 48, 1 / 48, 0.625, 0.125, 0.125])


def test_several_shells(weigh_mesh):
    cube = box((2, 2, 2))
    assert weigh_mesh(joined(cube, box((2, 2, 2), (2, 0, 0))))["volume"] == pytest.approx(16)
    with pytest.warns(CondyleWarning, match="air spaces"):
        assert weigh_mesh(joined(cube, box((1, 1, 1))))["volume"] == pytest.approx(7)
    with pytest.warns(CondyleWarning, match="counts twice"):
        weigh_mesh(joined(cube, box((1, 1, 1), (1, 0, 0))))


def test_open_mesh_is_refused(weigh_mesh):
    with pytest.raises(CondyleError, match=r"body\.ply is open: 3 edges border a hole"):
        weigh_mesh(box((1, 1, 1)).subset(np.arange(11)))


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        ((HEADER, "0,1,1", "1,-0.2,1"), {}, "line 3: `half_width` is -0.2; a radius cannot be negative"),
        ((HEADER, "0,1,1", "2,1,1", "1,1,1"), {}, "line 4: `x` repeats or turns back"),
        ((HEADER, "0,1,1", "1,1,"), {}, "line 3: `half_height` has no value"),
        ((HEADER, "0,1,1"), {}, "one section"),
        ((HEADER, "0,0,1", "1,0,1"), {}, "no volume"),
        (("x,half_width", "0,1", "1,1"), {}, "no column `half_height`"),
        ((HEADER, "0,1,1", "1,1,1"), {"exponent": 0}, "exponent"),
        ((HEADER, "0,1,1", "1,1,1"), {"density": float("nan")}, "density"),
        ((HEADER, "0,1,1", "1,1,1"), {"method": "other"}, "choose from exact, paper, gdi"),
        ((HEADER, "0,1,1", "1,1,1"), {"length": 3}, "not scaled"),
        ((HEADER, "0,1,1", "1,1,1"), {"sensitivity": True}, "region named tail"),
        ((f"{HEADER},part", "0,1,1,", "2,1,1,", "1,.5,.5,air", "3,.5,.5,air"), {}, "reaches outside the body"),
    ],
)
def test_bad_slices_name_their_cause(table, lines, options, cause):
    with pytest.raises(CondyleError, match=cause):
        condyle.mass(table(*lines), **options)


@pytest.mark.parametrize(
    ("sides", "options", "message"),
    [
        ((4000, 500, 900), {}, "4,000 m long"),
        ((4, 1, 1), {"density": 0.95}, "g/cm³"),
        ((1, 4, 1), {"length": 4}, "longer in y"),
    ],
)
def test_likely_slips_get_a_warning(weigh_mesh, sides, options, message):
    with pytest.warns(CondyleWarning, match=message):
        weigh_mesh(box(sides), **options)
