"""The reader of GLB files, the binary form of glTF. trimesh does the reading, after we have checked what it will do."""

import io
import json
import struct
from typing import Any, BinaryIO

import numpy as np

from ..._errors import CondyleError
from ..._limits import MAX_MESH_BYTES
from ..inputs import check_size
from .polygons import SHORT, Polygons, check_counts, joined, read_exactly

_HEADER = struct.Struct("<4s4I")
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
# Extensions that leave the shape alone, or that trimesh follows.
_HARMLESS = ("KHR_materials", "KHR_texture", "EXT_texture", "KHR_lights", "KHR_mesh_quantization")
_AGAIN = "which is not read; import it into Blender, and export it as PLY"


def glb_polygons(stream: BinaryIO) -> Polygons:
    """Return all the meshes of the file's scene, each where its node places it."""
    from trimesh.exchange.gltf import load_glb

    magic, version, length, json_length, _ = _HEADER.unpack(read_exactly(stream, _HEADER.size))
    if (magic, version) != (b"glTF", 2):
        raise ValueError("it does not begin as glTF 2 does")
    try:
        header = json.loads(read_exactly(stream, json_length))
        _check_features(header)
        _check_sizes(header, stream.seek(0, io.SEEK_END), length)
        stream.seek(0)
        # With no resolver, trimesh opens no other file and no address.
        return _placed(load_glb(_Bounded(stream), resolver=None, skip_materials=True))
    except (CondyleError, MemoryError, ValueError):
        raise
    except Exception as error:  # JSON may hold anything, and trimesh raises whatever it trips over
        raise ValueError(f"its scene is not valid glTF ({error!r})") from error


class _Bounded(io.IOBase):
    """A stream that takes no memory for the length that a damaged chunk claims."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def tell(self) -> int:
        return self._stream.tell()

    def read(self, size: int = 0) -> bytes:
        return self._stream.read(size) if size <= _HEADER.size else read_exactly(self._stream, size)


def _check_features(header: dict[str, Any]) -> None:
    """Refuse what trimesh would leave out or misplace without a word."""
    for name in header.get("extensionsRequired", []):
        if not name.startswith(_HARMLESS):
            raise CondyleError(f"uses {'Draco compression' if 'draco' in name else name[:60]}, {_AGAIN}")
    if any(not buffer.get("uri", "data:").startswith("data:") for buffer in header.get("buffers", [])):
        raise CondyleError("keeps its data in another file, which is never opened; export it as one GLB file")
    for node in (node for node in header.get("nodes", []) if "mesh" in node):
        mesh = header["meshes"][node["mesh"]]
        arrays = [header["accessors"][part["attributes"]["POSITION"]] for part in mesh["primitives"]]
        arrays += [header["accessors"][part["indices"]] for part in mesh["primitives"] if "indices" in part]
        features = {
            "a skin or shape keys": "skin" in node or any(node.get("weights", mesh.get("weights", []))),
            "instancing": "EXT_mesh_gpu_instancing" in node.get("extensions", {}),
            "a mesh on a camera": "camera" in node,
            "a triangle fan": any(part.get("mode") == _FAN for part in mesh["primitives"]),
            "sparse or compressed storage": any("sparse" in each or "bufferView" not in each for each in arrays),
            "normalised whole numbers for coordinates": any(each.get("normalized") for each in arrays),
        }
        for feature in filter(features.get, features):
            raise CondyleError(f"uses {feature}, {_AGAIN}")


def _check_sizes(header: dict[str, Any], length: int, stated_length: int) -> None:
    """A mesh counts once for each node that shows it, and arrays may share bytes, so a small file can hold much."""
    counts, sizes = [abs(int(each["count"])) for each in header.get("accessors", [])], []
    for mesh in header.get("meshes", []):
        vertices = triangles = 0
        for part in mesh["primitives"]:
            positions, mode = part["attributes"]["POSITION"], part.get("mode", _TRIANGLES)
            corners = counts[part.get("indices", positions)]
            vertices += counts[positions]
            triangles += {_TRIANGLES: corners // 3, _STRIP: max(corners - 2, 0)}.get(mode, 0)
        sizes.append((triangles, vertices))
    for meshes in (sizes, [sizes[node["mesh"]] for node in header.get("nodes", []) if "mesh" in node]):
        check_counts(sum(size[0] for size in meshes), sum(size[1] for size in meshes))
    if length < max(stated_length, *counts, 0):
        raise ValueError(SHORT)
    views = sum(abs(view["byteLength"]) for view in header.get("bufferViews", []))
    check_size("holds data that", max(views, 16 * sum(counts)), MAX_MESH_BYTES, "a mesh")


def _placed(scene: dict[str, Any]) -> Polygons:
    to_world, parts = {scene["base_frame"]: np.eye(4)}, []
    # A node comes after its parent.
    for node in scene["graph"]:
        if node["frame_to"] in to_world:
            raise ValueError("a node of its scene has two parents")
        matrix = to_world[node["frame_to"]] = to_world[node["frame_from"]] @ node["matrix"]
        if "faces" in (mesh := scene["geometry"].get(node.get("geometry"), {})):
            faces = mesh["faces"][:, ::-1] if np.linalg.det(matrix) < 0 else mesh["faces"]
            vertices = mesh["vertices"] @ matrix[:3, :3].T + matrix[:3, 3]
            parts.append(Polygons(vertices, faces.ravel(), np.full(len(faces), 3)))
    return joined(parts)
