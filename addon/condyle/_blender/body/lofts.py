"""The lofted body, its legs and the marker at its centre of mass. All three are remade whenever the body changes."""

from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats, Ints
from ..._body.body import Body
from ..._body.loft import loft
from ..._body.parts import Part, Tissue
from ..._body.sections import Sections
from ..._geometry.mesh import Mesh, joined
from .settings import CondyleBody

COLLECTION = "Body"
_NAMES = {"loft": "Lofted body", "loft_legs": "Lofted legs", "marker": "Centre of mass"}
# Neighbouring regions take the two colours in turn, and so do the marker's quarters.
_COLOURS = {
    "loft": {"Condyle body": (0.42, 0.47, 0.30, 1), "Condyle body, pale": (0.58, 0.60, 0.40, 1)},
    "loft_legs": {"Condyle legs": (0.50, 0.40, 0.26, 1)},
    "marker": {"Condyle centre": (1.0, 0.72, 0.02, 1), "Condyle centre, dark": (0.01, 0.01, 0.01, 1)},
}
# In radians. Smoothing across the step between two exponents would draw a dark band.
_SHARP = 1.0
# As a share of the body's length.
_MARKER_RADIUS = 0.016


def collection_of(scene: Any) -> Any:
    found = next((each for each in scene.collection.children if each.name.split(".")[0] == COLLECTION), None)
    if found is None:
        found = bpy.data.collections.new(COLLECTION)
        scene.collection.children.link(found)
    return found


def create(settings: CondyleBody) -> None:
    """Whichever of the three objects this scene lacks."""
    scene = settings.id_data
    for role, name in _NAMES.items():
        if _own(settings, role):
            continue
        obj: Any = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        # Edits to them would be lost, and clicks should reach the outlines.
        obj.hide_select, obj.show_in_front = True, role == "marker"
        obj.lock_location = obj.lock_rotation = obj.lock_scale = (True, True, True)
        for label, colour in _COLOURS[role].items():
            material: Any = bpy.data.materials.get(label) or bpy.data.materials.new(label)
            material.diffuse_color, material.roughness = colour, 0.7
            obj.data.materials.append(material)
        collection_of(scene).objects.link(obj)
        setattr(settings, role, obj)


def show(settings: CondyleBody, body: Body, midline: float, centre: Floats, metres: float) -> None:
    lofted = isinstance(body.axial.shape, Sections)
    surface = loft(body.axial) if lofted else None
    bands = np.searchsorted(body.axial.cuts, surface.triangles[..., 0].mean(axis=1)) % 2 if surface else None
    _fill(_own(settings, "loft"), surface, 1 / metres, bands)
    _fill(_own(settings, "loft_legs"), body.legs(midline) if lofted else None, 1 / metres)
    if marker := _own(settings, "marker"):
        ball, quarters = _marker()
        _fill(marker, ball, _MARKER_RADIUS * float(np.ptp(body.axial.span)) / metres, quarters)
        marker.location = centre / metres


def clear(settings: CondyleBody) -> None:
    """A body that cannot be built must not go on showing its last shape."""
    for role in _NAMES:
        _fill(_own(settings, role), None, 1)


def _own(settings: CondyleBody, role: str) -> Any:
    obj = getattr(settings, role)
    return obj if obj and not obj.library and settings.id_data in obj.users_scene else None


def _marker() -> tuple[Mesh, Ints]:
    """The quartered ball of engineering drawings, on a needle along the yaw axis."""
    angles = np.linspace(0, np.pi, 13)
    profiles = (-np.cos(angles), np.sin(angles)), (np.array([-4.0, 4]), np.array([0.07, 0.07]))
    ball, needle = (
        loft(Part("", Sections(np.c_[0 * z, 0 * z, z], np.c_[r, r, 0 * z], 2), (Tissue(exponent=2),)))
        for z, r in profiles
    )
    quarters = (ball.triangles.mean(axis=1) > 0).sum(axis=1) % 2
    return joined(ball, needle), np.r_[quarters, np.zeros(len(needle.faces), dtype=int)]


def _fill(obj: Any, mesh: Mesh | None, scale: float, materials: Ints | None = None) -> None:
    if obj is None or obj.data.is_editmode:
        return
    data = obj.data
    data.clear_geometry()
    if mesh is None:
        return
    data.from_pydata((mesh.vertices * scale).tolist(), [], mesh.faces.tolist(), shade_flat=False)
    if materials is not None:
        data.polygons.foreach_set("material_index", materials.astype(np.int32))
    data.set_sharp_from_angle(angle=_SHARP)
    data.update()
