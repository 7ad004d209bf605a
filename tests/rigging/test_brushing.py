import numpy as np
import pytest
import trimesh

from condyle import CondyleError
from condyle._geometry.mesh import Mesh
from condyle._rigging.brushing import Brush, brushed, resized
from shapes import box


@pytest.fixture(scope="module")
def sphere():
    """Of radius 10 and unwelded, as from an STL file, with each face's distance from the pole along the surface."""
    corners = trimesh.creation.icosphere(5, radius=10).triangles
    middles = corners.mean(axis=1)
    arcs = 10 * np.arccos(middles[:, 2] / np.linalg.norm(middles, axis=1))
    return Mesh(corners.reshape(-1, 3), np.arange(corners.size // 3)), arcs


@pytest.mark.parametrize("distance", [1.0, 4.0, 12.0, -1.0, -4.0])
def test_a_cap_grows_and_shrinks_by_the_distance_along_the_sphere(sphere, distance):
    mesh, arcs = sphere
    found = resized(mesh, arcs < 6, distance)
    # The cap's own rim is ragged by half a face, whose edges are 0.38 long.
    assert found[arcs < 6 + distance - 0.3].all()
    assert not found[arcs > 6 + distance + 0.3].any()


def test_resizing_nothing_everything_or_by_nothing_changes_nothing(sphere):
    mesh, arcs = sphere
    brush = Brush(mesh)
    for faces, distance in ((arcs < 0, 3), (arcs > 0, -3), (arcs < 6, 0)):
        assert np.array_equal(brush.resized(faces, distance), faces)
    assert not brush.resized(arcs < 6, -7).any()
    with pytest.raises(CondyleError, match="finite distance"):
        brush.resized(arcs < 6, np.nan)


def test_neither_tool_reaches_through_a_thin_wall():
    plate = box([-10, -10, 0], [10, 10, 0.5], 20)
    middles = plate.triangles.mean(axis=1)
    point = np.array([0.1, 0.2, 0.5])
    distances, top = np.linalg.norm(middles - point, axis=1), plate.face_normals[:, 2] > 0.5
    assert np.array_equal(brushed(plate, distances.argmin(), point, 4), np.flatnonzero(top & (distances <= 4)))
    assert brushed(plate, distances.argmin(), point, 0).tolist() == [distances.argmin()]
    assert not resized(plate, top & (distances < 3), 3)[~top].any()


def test_a_brush_names_the_faces_of_an_unwelded_mesh(sphere):
    mesh, arcs = sphere
    inside = np.linalg.norm(mesh.triangles.mean(axis=1) - [0, 0, 10], axis=1) <= 3
    assert np.array_equal(Brush(mesh).brushed(arcs.argmin(), np.array([0, 0, 10.0]), 3), np.flatnonzero(inside))
