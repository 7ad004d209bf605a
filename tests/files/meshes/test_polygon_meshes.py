"""Mesh files whose faces are not plain triangles."""

import struct

import numpy as np
import pytest

from condyle import CondyleError
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.mesh import Mesh
from condyle._geometry.polygons import triangulated
from condyle._geometry.topology import edges_of

# Each with its area, counted in squares.
OUTLINES = {
    "ell": ([(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)], 3),
    "dart": ([(0, 0), (2, 1), (0, 2), (1, 1)], 1),
    "comb": (
        [(0, 0), (2, 0), (5, 0), (5, 2), (4, 2), (4, 1), (3, 1), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)],
        8,
    ),
    "keyhole": ([(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)], 8),
}
FORMATS = ["obj", "ascii", "binary_little_endian", "binary_big_endian"]


def written(folder, layout, vertices, polygons):
    if layout == "obj":
        lines = [*(("v", *point) for point in vertices), *(("f", *(i + 1 for i in face)) for face in polygons)]
        (folder / "a.obj").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
        return folder / "a.obj"
    header = (
        f"ply\nformat {layout} 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\nproperty uchar red\n"
        f"element face {len(polygons)}\nproperty list uchar uint vertex_indices\nend_header\n"
    )
    rows = [("3fB", (*point, 7)) for point in vertices] + [(f"B{len(face)}I", (len(face), *face)) for face in polygons]
    if layout == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for _, row in rows).encode()
    else:
        body = b"".join(struct.pack((">" if "big" in layout else "<") + codes, *row) for codes, row in rows)
    (folder / "a.ply").write_bytes(header.encode() + body)
    return folder / "a.ply"


def extruded_ell():
    """Height 1: two concave hexagons and six quads."""
    vertices = [(x, y, z) for z in (0, 1) for x, y in OUTLINES["ell"][0]]
    walls = [(i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6) for i in range(6)]
    return vertices, [*walls, (0, 5, 4, 3, 2, 1), (6, 7, 8, 9, 10, 11)]


@pytest.mark.parametrize("name", OUTLINES)
def test_a_concave_polygon_is_covered_once_from_any_first_corner(name):
    outline, area = OUTLINES[name]
    vertices = np.c_[np.zeros(len(outline)), outline]
    for start in range(len(outline)):
        mesh = Mesh(vertices, triangulated(vertices, np.roll(range(len(outline)), start), np.array([len(outline)])))
        assert len(mesh.faces) == len(outline) - 2
        assert mesh.areas.sum() == pytest.approx(area)
        assert mesh.areas @ mesh.face_normals == pytest.approx([area, 0, 0])


def test_a_bent_quad_is_split_from_its_first_corner():
    vertices = np.array([(0, 0, 0), (1, 0, 0.2), (1, 1, 0), (0, 1, 0.2)])
    assert triangulated(vertices, np.arange(4), np.array([4])).tolist() == [[0, 1, 2], [0, 2, 3]]


@pytest.mark.parametrize("layout", FORMATS)
def test_quads_and_concave_ngons_in_one_file(tmp_path, layout):
    mesh = read_mesh(written(tmp_path, layout, *extruded_ell()))
    assert (edges_of(mesh).uses == 2).all()
    assert mesh.areas.sum() == pytest.approx(2 * 3 + 8)
    assert np.linalg.det(mesh.triangles).sum() / 6 == pytest.approx(3)


@pytest.mark.parametrize("layout", FORMATS[1:])
def test_a_ply_of_polygons_that_is_cut_off_is_refused(tmp_path, layout):
    path = written(tmp_path, layout, *extruded_ell())
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(CondyleError, match="cut off"):
        read_mesh(path)


@pytest.mark.parametrize("layout", FORMATS)
def test_a_polygon_with_a_vertex_that_is_not_there_is_refused(tmp_path, layout):
    vertices, polygons = extruded_ell()
    with pytest.raises(CondyleError, match="not there"):
        read_mesh(written(tmp_path, layout, vertices, [*polygons, (0, 1, 2, 12)]))


def test_relative_indices_count_back_from_their_own_face(tmp_path):
    tetrahedron = "v 0 0 {0}\nv 1 0 {0}\nv 0 1 {0}\nv 0 0 {1}\nf -4 -2 -3\nf -4 -3 -1\nf -3 -2 -1\nf -4 -1 -2\n"
    (tmp_path / "a.obj").write_text(tetrahedron.format(0, 1) + tetrahedron.format(5, 7))
    assert np.linalg.det(read_mesh(tmp_path / "a.obj").triangles).sum() / 6 == pytest.approx(1 / 6 + 2 / 6)
