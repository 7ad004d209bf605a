"""Meshes from PLY, OBJ and STL files, and to PLY."""

from pathlib import Path

import numpy as np

from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from ..._geometry.polygons import triangulated
from ..._geometry.topology import edges_of, welded
from ..._limits import MAX_CORNERS, MAX_MESH_BYTES
from ..atomic import write_bytes
from ..inputs import opened
from .ply import ply_polygons
from .polygon_files import Polygons, check_counts, obj_polygons, stl_polygons

_READERS = {".ply": ply_polygons, ".obj": obj_polygons, ".stl": stl_polygons}
SUFFIXES = tuple(_READERS)
# In any unit that a bone is measured in. Far beyond it, areas overflow single precision.
_FARTHEST = 1e15


def read_mesh(path: Path) -> Mesh:
    """The file's faces, with polygons split into triangles. A file that is cut off or holds NaN is refused."""
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise CondyleError(f"{path} is not a PLY, OBJ or STL file")
    with opened(path, MAX_MESH_BYTES, "a mesh") as stream:
        if not stream.read(1):
            raise CondyleError(f"{path} is empty")
        stream.seek(0)
        try:
            mesh = _mesh(_READERS[suffix](stream))
        except CondyleError as error:
            raise CondyleError(f"{path} {error}") from None
        except (ValueError, OverflowError) as error:
            kind = suffix[1:].upper()
            raise CondyleError(f"{path} is cut off or damaged, or is not {kind}: {str(error)[:120]}") from error
    if not len(mesh.faces):
        raise CondyleError(f"{path} has no faces: it is empty, cut off, or a cloud of points")
    if suffix == ".obj" and _lost_faces(mesh):
        raise CondyleError(f"{path} looks cut off: it is open and has vertices in no face. If whole, delete those")
    return mesh


def write_ply(path: Path, mesh: Mesh) -> None:
    """Binary, and in double precision only where single would lose something."""
    single = mesh.vertices.astype("<f4")
    vertices, number = (single, "float") if (single == mesh.vertices).all() else (mesh.vertices.astype("<f8"), "double")
    faces = np.empty(len(mesh.faces), dtype=[("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property {number} {axis}" for axis in "xyz"),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    write_bytes(path, "\n".join(header).encode() + vertices.tobytes() + faces.tobytes())


def _mesh(polygons: Polygons) -> Mesh:
    vertices, corners, sizes = polygons
    check_counts(len(corners) - 2 * len(sizes))
    if sizes.max(initial=0) > MAX_CORNERS:
        raise CondyleError(f"has a face with more than the limit of {MAX_CORNERS:,} corners; triangulate it")
    if not np.isfinite(vertices).all():
        raise CondyleError("has non-finite coordinates (NaN or infinity)")
    if max(float(vertices.max(initial=0)), -float(vertices.min(initial=0))) > _FARTHEST:
        raise CondyleError("is damaged: a vertex lies impossibly far away")
    if len(corners) and not (0 <= corners.min() <= corners.max() < len(vertices) and _are_whole(corners)):
        raise CondyleError("is damaged: a face names a vertex that is not there")
    return Mesh(vertices, triangulated(vertices, corners.astype(np.int32, copy=False), sizes))


def _are_whole(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind != "f" or bool((numbers == numbers.round()).all())


def _lost_faces(mesh: Mesh) -> bool:
    """An OBJ file states no counts, so vertices left without faces beside a hole are the only sign of a cut."""
    if np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices)).all():
        return False
    return bool((edges_of(welded(mesh)).uses == 1).any())
