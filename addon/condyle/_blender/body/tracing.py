"""Outlines traced in the scene, as curves or as chains of mesh edges, and the images behind them."""

from collections.abc import Sequence
from math import pi
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from scipy.spatial.distance import pdist

from ..._arrays import Floats, Ints
from ..._body.outlines import area, between, checked, shadow_area
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from ..host import meshes

# The world axes that each view shows, and Blender's name for it.
VIEWS = {"lateral": ([0, 2], "Front"), "dorsal": ([0, 1], "Top")}
ILIUM_FACES = "condyle_ilium"
# An open curve whose ends are farther apart than this share of its size is only one side of an outline.
_WIDEST_GAP = 0.5
_MOST_BAR_POINTS = 2000


def world_mesh(obj: Any, depsgraph: Any) -> Mesh:
    meshes.check_modifiers(obj)
    return meshes.read(obj, depsgraph).mesh.transformed(meshes.world_matrix(obj, depsgraph))


def outline(obj: Any, view: str, depsgraph: Any) -> Floats:
    """One loop, or two open lines that run the same stretch, as (n, 2) in the view's two axes."""
    (axes, view_name), name = VIEWS[view], f"the outline {obj.name!r}"
    points, edges = _wire(obj, depsgraph)
    chains = _chains(edges, name)
    lines = [points[chain][:, axes] for chain in chains]
    if lines and np.ptp(np.concatenate(lines), axis=0).min() <= 1e-4 * np.ptp(points, axis=0).max():
        raise CondyleError(f"{name} is seen edge-on in {view_name} view, where it must be traced")
    if len(lines) == 2 and all(chain[0] != chain[-1] for chain in chains):
        return between(lines[0], lines[1], name)
    if len(lines) != 1:
        raise CondyleError(f"{name} must be one closed curve or two open ones, but it has {len(lines)}")
    if np.linalg.norm(lines[0][0] - lines[0][-1]) > _WIDEST_GAP * np.ptp(lines[0], axis=0).max():
        raise CondyleError(f"{name} is open; trace its other side, mirror it, or close it with Alt C")
    return checked(lines[0], name)


def lateral_area(obj: Any, depsgraph: Any) -> float:
    """In scene units: of an outline, or else of what a mesh's marked faces, or all its faces, cover in Front view."""
    reading = meshes.read(obj, depsgraph) if obj.type == "MESH" else None
    if reading is None or not len(reading.mesh.faces):
        return area(outline(obj, "lateral", depsgraph))
    if ILIUM_FACES in obj.data.attributes and ILIUM_FACES not in reading.marks:
        raise CondyleError(f"a modifier of {obj.name!r} loses the ilium's faces; apply it and select them again")
    triangles = world_mesh(obj, depsgraph).triangles[reading.marks.get(ILIUM_FACES, slice(None))]
    covered = shadow_area(triangles[..., VIEWS["lateral"][0]]) if len(triangles) else 0
    if not covered:
        raise CondyleError(f"the ilium's faces on {obj.name!r} cover nothing in Front view")
    return covered


def mark_ilium(obj: Any) -> int:
    """Remember which faces are selected in Edit Mode, and return how many."""
    import bmesh

    editing = bmesh.from_edit_mesh(obj.data)
    count = sum(face.select for face in editing.faces)
    if not count:
        raise CondyleError("select the ilium's faces first")
    layer = editing.faces.layers.int.get(ILIUM_FACES) or editing.faces.layers.int.new(ILIUM_FACES)
    for face in editing.faces:
        face[layer] = int(face.select)
    bmesh.update_edit_mesh(obj.data)
    return count


def reach(obj: Any, depsgraph: Any) -> float:
    """The distance between an object's two farthest points."""
    points = _wire(obj, depsgraph)[0]
    if not 2 <= len(points) <= _MOST_BAR_POINTS or not np.ptp(points, axis=0).any():
        raise CondyleError(f"{obj.name!r} must be a line from one end of the known length to the other")
    return float(pdist(points).max())


def create_curve(collection: Any, name: str, points: Sequence[Sequence[float]], view: str) -> Any:
    """A smooth loop through points in a view, or a line between two. Its points cannot leave that plane."""
    data: Any = bpy.data.curves.new(name, "CURVE")
    data.dimensions, data.fill_mode = "2D", "NONE"
    spline = data.splines.new("BEZIER")
    spline.use_cyclic_u = len(points) > 2
    spline.bezier_points.add(len(points) - 1)
    for point, place in zip(spline.bezier_points, points, strict=True):
        point.co = (*place, 0)
    for point in spline.bezier_points:
        point.handle_left_type = point.handle_right_type = "AUTO" if spline.use_cyclic_u else "VECTOR"
    obj = _placed(collection, name, data, view)
    obj.show_in_front = True
    return obj


def create_reference(collection: Any, path: Path, view: str, length: float) -> Any:
    """An image that starts at x = 0 and is `length` wide, shown only when looked at squarely."""
    try:
        image: Any = bpy.data.images.load(str(path))
    except RuntimeError:
        raise CondyleError(f"cannot read {path}") from None
    width, height = image.size
    if not width:
        bpy.data.images.remove(image)
        raise CondyleError(f"{path} is not an image")
    obj = _placed(collection, f"{view.capitalize()} reference", None, view)
    obj.empty_display_type, obj.data = "IMAGE", image
    obj.empty_display_size = length * max(width, height) / width
    obj.empty_image_offset = 0, 0 if view == "lateral" else -0.5
    obj.empty_image_depth, obj.show_empty_image_only_axis_aligned = "BACK", True
    # Curves are drawn black, and would vanish against a black silhouette.
    obj.use_empty_image_alpha, obj.color[3] = True, 0.5
    return obj


def _placed(collection: Any, name: str, data: Any, view: str) -> Any:
    obj: Any = bpy.data.objects.new(name, data)
    obj.rotation_euler.x = pi / 2 if view == "lateral" else 0
    collection.objects.link(obj)
    return obj


def _wire(obj: Any, depsgraph: Any) -> tuple[Floats, Ints]:
    """Points in the world, and the edges that are loose or on the rim of a filled shape."""
    copy, matrix = meshes.evaluated(obj, depsgraph), meshes.world_matrix(obj, depsgraph)
    if obj.type not in ("CURVE", "MESH"):
        raise CondyleError(f"{obj.name!r} is neither a curve nor a mesh")
    try:
        data = copy.to_mesh()
        if data is None:
            return np.empty((0, 3)), np.empty((0, 2), dtype=int)
        points = meshes.array_of(data.vertices, "co", np.float32, 3)
        edges = meshes.array_of(data.edges, "vertices", np.int32, 2)
        uses = np.bincount(meshes.array_of(data.loops, "edge_index", np.int32), minlength=len(edges))
    finally:
        copy.to_mesh_clear()
    if obj.type == "CURVE" and (obj.data.bevel_depth or obj.data.extrude or obj.data.bevel_object):
        raise CondyleError(f"{obj.name!r} has a bevel or an extrusion; set these to zero to use it as a line")
    return points @ matrix[:3, :3].T + matrix[:3, 3], edges[uses < 2]


def _chains(edges: Ints, name: str) -> list[list[int]]:
    """Runs of vertices; a loop ends with its first."""
    links: dict[int, list[int]] = {}
    for a, b in edges.tolist():
        links.setdefault(a, []).append(b)
        links.setdefault(b, []).append(a)
    if any(len(others) > 2 for others in links.values()):
        raise CondyleError(f"{name} branches; each of its points may join two others at most")
    chains = []
    for start in sorted(links, key=lambda vertex: len(links[vertex])):
        chain = [start]
        while links[chain[-1]]:
            chain.append(links[chain[-1]].pop())
            links[chain[-1]].remove(chain[-2])
        if len(chain) > 1:
            chains.append(chain)
    return chains
