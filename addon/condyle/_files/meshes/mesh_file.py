"""Reading a mesh from a file in any of our formats, and writing one as PLY."""

import lzma
import warnings
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np

from ..._errors import CondyleError, CondyleWarning
from ..._geometry.mesh import Mesh
from ..._geometry.polygons import triangulated
from ..._geometry.topology import edges_of, welded
from ..._limits import MAX_CORNERS, MAX_MESH_BYTES
from ..atomic import write_bytes
from ..inputs import opened
from .glb import glb_polygons
from .ply import ply_polygons
from .polygon_files import obj_polygons, off_polygons, stl_polygons
from .polygons import Polygons, check_corners, check_counts
from .vtk import vtk_polygons
from .vtp import vtp_polygons

_READERS = {
    ".ply": ply_polygons,
    ".obj": obj_polygons,
    ".stl": stl_polygons,
    ".vtp": vtp_polygons,
    ".vtk": vtk_polygons,
    ".off": off_polygons,
    ".glb": glb_polygons,
}
SUFFIXES = tuple(_READERS)
# In any unit that a bone is measured in. Far beyond it, areas overflow single precision.
_FARTHEST = 1e15


def read_mesh(path: Path, *, whole_bone: bool = False) -> Mesh:
    """Return the file's faces, with polygons split into triangles. A file that is cut off or holds NaN is refused.

    An OBJ file that is cut off cannot be told from a patch that was saved with all its bone's vertices. It gets a
    warning, or is refused if it should be a `whole_bone`.
    """
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise CondyleError(f"{path} is not a PLY, OBJ or STL file, nor VTP, VTK, OFF or GLB")
    with opened(path, MAX_MESH_BYTES, "a mesh") as stream:
        if not stream.read(1):
            raise CondyleError(f"{path} is empty")
        stream.seek(0)
        try:
            # Damaged numbers overflow on their way to the checks that refuse them.
            with np.errstate(all="ignore"):
                mesh = _mesh(_READERS[suffix](stream))
        except CondyleError as error:
            raise CondyleError(f"{path} {error}") from None
        except (ValueError, OverflowError, LookupError, ParseError, zlib.error, lzma.LZMAError) as error:
            kind = suffix[1:].upper()
            raise CondyleError(f"{path} is cut off or damaged, or is not {kind}: {str(error)[:120]}") from error
    if not len(mesh.faces):
        raise CondyleError(f"{path} has no faces: it is empty, cut off, or a cloud of points")
    if suffix == ".obj" and _lost_faces(mesh):
        message = f"{path} looks cut off: it is open and has vertices in no face. If whole, delete those"
        if whole_bone:
            raise CondyleError(message)
        warnings.warn(message, CondyleWarning, stacklevel=2)
    return mesh


def write_ply(path: Path, mesh: Mesh) -> None:
    """Write a binary PLY file, in double precision only where single would lose something."""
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
    check_corners(polygons)
    return Mesh(vertices, triangulated(vertices, corners.astype(np.int32, copy=False), sizes))


def _lost_faces(mesh: Mesh) -> bool:
    """Tell whether a mesh is open and has unused vertices, the only sign that an OBJ file was cut off."""
    if np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices)).all():
        return False
    return bool((edges_of(welded(mesh)).uses == 1).any())
