"""Clicked points and fitted shapes to build frames from. Each is an empty that hangs from its bone.

So Blender saves, undoes, renames and moves them, and any other object of the user's serves as well.
"""

import json
from dataclasses import asdict
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._geometry.fits import Ellipsoid, across, fit_cylinder, fit_ellipsoid, fit_plane, fit_sphere
from ..._geometry.mesh import Mesh
from ..host import meshes, skins

# A custom property: JSON with the `shape`, and its sizes in the empty's own coordinates.
MARK = "condyle_landmark"
FITS: dict[str, Any] = {"sphere": fit_sphere, "ellipsoid": fit_ellipsoid, "cylinder": fit_cylinder, "plane": fit_plane}
# As a share of the bone's size.
_DRAWN = 0.02


def add_point(bone: Any, point: Floats) -> Any:
    """`point` is in the bone's own coordinates."""
    place = np.eye(4)
    place[:, 3] = meshes.world_matrix(bone, meshes.current_depsgraph()) @ np.r_[point, 1]
    return _add(bone, "Point", place, {"shape": "point"})


def add_shape(bone: Any, shape: str, surface: Mesh) -> Any:
    """`surface` is in the world. The empty's Z is a cylinder's axis, a plane's normal or an ellipsoid's longest."""
    fit, place = FITS[shape](surface), np.eye(4)
    sizes = asdict(fit)
    place[:3, 3] = sizes.pop("centre")
    if isinstance(fit, Ellipsoid):
        place[:3, :3], sizes["radii"] = sizes.pop("axes").T, fit.radii.tolist()
    elif (axis := sizes.pop("axis", None)) is not None:
        place[:3, :3] = np.c_[across(axis).T, axis]
    return _add(bone, shape.title(), place, {"shape": shape, **sizes})


def shape_of(obj: Any) -> dict[str, Any] | None:
    """As `drawing.fit_lines` takes it, in the empty's coordinates. None for an object that is not ours."""
    try:
        return {"centre": (0, 0, 0), "axis": (0, 0, 1), **json.loads(obj[MARK])}
    except (KeyError, TypeError, ValueError):
        return None


def on(bone: Any) -> list[Any]:
    return [child for child in bone.children if MARK in child and child.users_collection]


def _add(bone: Any, name: str, place: Floats, shape: dict[str, Any]) -> Any:
    if skins.armatures_of(bone):
        raise CondyleError(f"{bone.name!r} is skinned, so a landmark would not stay on it; use frames of your own")
    world = meshes.world_matrix(bone, meshes.current_depsgraph())
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_type = {"point": "PLAIN_AXES", "sphere": "PLAIN_AXES", "ellipsoid": "ARROWS"}.get(
        shape["shape"], "SINGLE_ARROW"
    )
    empty.empty_display_size = shape.get("radius") or shape.get("radii", [_DRAWN * bone.dimensions.length])[0]
    empty.show_in_front, empty[MARK] = True, json.dumps(shape)
    local = [each for each in bone.users_collection if not (each.library or each.override_library)]
    (local[0] if local else bpy.context.scene.collection).objects.link(empty)  # type: ignore[union-attr]
    empty.parent, empty.matrix_parent_inverse = bone, Matrix(np.linalg.inv(world).tolist())
    empty.matrix_basis = Matrix(place.tolist())
    return empty
