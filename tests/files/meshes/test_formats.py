"""Each format of mesh, as other programs write it. Volumes and areas are those of the shapes' geometry."""

import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

from condyle import CondyleError, CondyleWarning
from condyle._api.rigging.meshes import fit_shape
from condyle._files.meshes.mesh_file import read_mesh
from files.meshes.glb import FACES, INDICES, POSITIONS, PRIMITIVE, VERTICES, glb

BY_VTK = Path(__file__).parent / "written_by_vtk"
BOX = trimesh.creation.box((1, 2, 3))
PIECE = """<Piece NumberOfPoints="4" NumberOfPolys="4"><Points>
<DataArray type="Float32" NumberOfComponents="3" format="ascii">0 0 0 1 0 0 0 1 0 0 0 {}</DataArray></Points><Polys>
<DataArray type="Int32" Name="connectivity" format="ascii">0 2 1 0 1 3 1 2 3 0 3 {}</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">3 6 9 12</DataArray></Polys></Piece>"""


def vtp(*pieces):
    """As OpenSim's files are: text, though they name a compressor."""
    start = '<?xml version="1.0"?>\n<VTKFile type="PolyData" compressor="vtkZLibDataCompressor"><PolyData>'
    return f"{start}{''.join(pieces)}</PolyData></VTKFile>"


def volume(mesh):
    return np.linalg.det(mesh.triangles).sum() / 6


@pytest.fixture
def read(tmp_path):
    def write_and_read(suffix, content):
        (path := tmp_path / f"scan.{suffix}").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_mesh(path)

    return write_and_read


@pytest.mark.parametrize("name", sorted(path.name for path in BY_VTK.iterdir()))
def test_what_vtk_wrote_is_read_and_refused_when_cut_off(read, name):
    mesh, hexagon = read_mesh(BY_VTK / name), 1.5 * 3**0.5
    assert len(mesh.faces) == 12 + 20
    assert (volume(mesh), mesh.areas.sum()) == pytest.approx((6 + hexagon, 22 + 6 + 2 * hexagon), rel=1e-5)
    content = (BY_VTK / name).read_bytes()
    with pytest.raises(CondyleError, match="cut off"):
        read(name[-3:], content[: len(content) // 2])


def test_each_piece_of_a_vtp_file_numbers_its_own_vertices(read):
    assert volume(read("vtp", vtp(PIECE.format(1, 2), PIECE.format(6, 2)))) == pytest.approx(1 / 6 + 1)
    with pytest.raises(CondyleError, match="not there"):
        read("vtp", vtp(PIECE.format(1, 4), PIECE.format(6, 2)))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("appended_raw_zlib.vtp", b"vtkZLib", b"vtkLZ4", "save it with zlib"),
        ("text.vtp", b'type="PolyData"', b'type="ImageData"', "no PolyData"),
        ("text_42.vtk", b"POLYDATA", b"STRUCTURED_POINTS", "not a surface"),
        ("text_42.vtk", b"TRIANGLE_STRIPS", b"TRIANGLE_STRAPS", "triangle_straps"),
        ("grid_text_42.vtk", b"\n9\n", b"\n10\n", "type 10"),
    ],
)
def test_a_vtk_file_that_is_not_read_whole_says_why(read, name, old, new, message):
    with pytest.raises(CondyleError, match=message):
        read(name[-3:], (BY_VTK / name).read_bytes().replace(old, new))


@pytest.mark.parametrize(
    "start", ["OFF\n6 1 0", "# a note\nCOFF\n\n6 1 6", "OFF 6 1 0", "OFF6 1 0", "\ufeffNOFF\r\n6 1"]
)
def test_an_off_file_with_a_concave_face_and_colours(read, start):
    corners = "".join(f"{x} {y} 0 9 9 9 255\n" for x, y in [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)])
    assert read("off", f"{start}\n{corners}6 0 1 2 3 4 5 0.5 0.5 0.5\n").areas.sum() == pytest.approx(3)


def test_an_off_file_is_refused_when_cut_off(read):
    text = BOX.export(file_type="off").rstrip()
    assert volume(read("off", text)) == pytest.approx(6)
    for cut in (text[:-2], text.rpartition("\n")[0]):
        with pytest.raises(CondyleError, match="cut off"):
            read("off", cut)


def test_glb_nodes_place_their_meshes(read):
    quarter_turn, mirror = [0, 0, 0.5**0.5, 0.5**0.5], np.diag([-1, 1, 1, 1]).ravel().tolist()
    nodes = [
        {"name": "a", "children": [1], "translation": [10, 0, 0], "rotation": quarter_turn},
        {"name": "a", "mesh": 0, "scale": [2, 3, 4]},
        {"mesh": 1, "matrix": mirror},
        {"mesh": 0, "name": "in no scene"},
    ]
    meshes = [{"primitives": [PRIMITIVE]}, {"primitives": [PRIMITIVE, PRIMITIVE]}]
    mesh = read("glb", glb(scenes=[{"nodes": [0, 2]}], nodes=nodes, meshes=meshes))
    assert volume(mesh) == pytest.approx(24 / 6 + 2 / 6)
    expected = {(10, 0, 0), (10, 2, 0), (7, 0, 0), (10, 0, 4), (0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, 0, 1)}
    assert set(map(tuple, mesh.vertices.round(9))) == expected


def test_a_glb_file_never_makes_us_open_another(read, tmp_path):
    for name in ("skin.png", "data.bin"):
        (tmp_path / name).write_bytes(VERTICES.tobytes() + FACES.tobytes())
    opened = []
    sys.addaudithook(lambda event, given: event == "open" and str(tmp_path) in str(given[0]) and opened.append(given))
    textured = glb(
        meshes=[{"primitives": [PRIMITIVE | {"material": 0}]}],
        materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        textures=[{"source": 0}],
        images=[{"uri": "skin.png"}],
    )
    assert volume(read("glb", textured)) == pytest.approx(1 / 6)
    with pytest.raises(CondyleError, match="another file"):
        read("glb", glb(buffers=[{"uri": "data.bin", "byteLength": 72}]))
    assert {Path(given[0]).name for given in opened} == {"scan.glb"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "Draco"),
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "meshopt"),
        ({"accessors": [POSITIONS | {"sparse": {}}, INDICES]}, "sparse"),
        ({"accessors": [POSITIONS | {"normalized": True}, INDICES]}, "normalised"),
        ({"meshes": [{"primitives": [PRIMITIVE, PRIMITIVE | {"mode": 6}]}]}, "fan"),
        ({"nodes": [{"mesh": 0, "skin": 0}]}, "skin"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "two parents"),
    ],
)
def test_a_glb_file_that_would_be_misread_says_why(read, changes, message):
    with pytest.raises(CondyleError, match=message):
        read("glb", glb(**changes))


@pytest.mark.parametrize("rows", [["6 0 2 1 3 0 2"], ["9 0 2 1 3 -1 3 2 0 -1", "3 0 1 3"], ["10 0 2 1 3 3 1 1 3 0 2"]])
def test_ply_strips(read, rows):
    header = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element tristrips {len(rows)}\nproperty list int int vertex_indices\nend_header\n"
    mesh = read("ply", header + "1 1 1\n2 1 1\n1 2 1\n1 1 2\n" + "\n".join(rows))
    assert (len(mesh.faces), volume(mesh)) == (4, pytest.approx(1 / 6))


@pytest.mark.parametrize("title", [b"box", b"solid box"])
@pytest.mark.parametrize(("count", "tail"), [(0, b""), (12, b"\n"), (12, bytes(100)), (12, b"endsolid box" * 25)])
def test_a_binary_stl_file_with_no_count_or_with_trailing_bytes(read, title, count, tail):
    mesh = read("stl", title.ljust(80) + struct.pack("<I", count) + BOX.export(file_type="stl")[84:] + tail)
    assert (len(mesh.faces), volume(mesh)) == (12, pytest.approx(6))


@pytest.mark.parametrize(("count", "end"), [(11, None), (0, -1), (13, None)])
def test_a_binary_stl_file_never_loses_a_triangle_in_silence(read, count, end):
    with pytest.raises(CondyleError, match="cut off"):
        read("stl", bytes(80) + struct.pack("<I", count) + BOX.export(file_type="stl")[84:end])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("kind", ["obj", "stl_ascii", "off"])
def test_a_text_mesh_in_any_encoding(read, kind, encoding):
    text = BOX.export(file_type=kind)
    text = text.replace("solid", "solid fémur") if kind == "stl_ascii" else f"# fémur\n{text}"
    assert volume(read(kind[:3], text.encode(encoding))) == pytest.approx(6)


def test_a_patch_saved_with_all_of_its_bones_vertices_is_fitted_alone(tmp_path):
    ball = trimesh.creation.icosphere(2, radius=10)
    lines = [f"v {x} {y} {z}" for x, y, z in [*ball.vertices, (50, 50, 50)]]
    lines += [f"f {a} {b} {c}" for a, b, c in ball.faces[ball.triangles_center[:, 0] > 4] + 1]
    (tmp_path / "cap.obj").write_text("\n".join(lines))
    with pytest.warns(CondyleWarning, match="vertices in no face"):
        assert fit_shape(tmp_path / "cap.obj", "sphere")["radius"] == pytest.approx(10)
