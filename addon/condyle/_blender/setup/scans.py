"""The scene's raw scans, and what the user has said of each. The numbers of enum items are stored: keep them."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats, unit
from ..._geometry.cleanup import DEFAULT_SMOOTH
from ..._geometry.mesh import Mesh
from ..host import fields, meshes
from ..host.pointing import Hit
from ..joint import view
from ..joint.properties import KINDS, SIDES, unit_field
from . import bones

_LAYOUTS = [
    ("placed", "In Place", "The scans lie articulated, or have been moved roughly so", 0),
    ("apart", "Apart", "Each scan has coordinates of its own. They are laid out side by side, to be clicked", 1),
]
# A click's normal is the mean of those within this share of the bone's length.
_AROUND = 0.04


class CondyleScan(fields.Group):
    """Directions and points are in the object's own coordinates. A direction of zero has not been given."""

    object = fields.pointer(bpy.types.Object, "Scan")
    source = fields.text("File", "The name of the scan's file")
    dorsal = fields.numbers("Dorsal")
    distal = fields.numbers("Distal")
    parent = fields.pointer(bpy.types.Object, "Hangs From", "The scan that is proximal to this one")
    end = fields.numbers("End", "A point on the parent's articular end; zero lets its distal direction choose")
    bone = fields.pointer(bpy.types.Object, "Bone", "The cleaned copy that was rigged")


def _lay_out(settings: "CondyleScans", _context: Any) -> None:
    """By their delta locations, so that choosing In Place again puts every scan back."""
    objects, x = settings.objects(), 0.0
    settings.forget_directions()
    for obj in objects:
        obj.delta_location = 0, 0, 0
    for obj in objects if settings.lie == "apart" else ():
        world = meshes.world_matrix(obj, meshes.current_depsgraph())
        corners = np.array(obj.bound_box) @ world[:3, :3].T + world[:3, 3]
        obj.delta_location = np.array([x - corners[:, 0].min(), *-corners[:, 1:].mean(axis=0)])
        x += np.ptp(corners[:, 0]) + 0.5 * np.ptp(corners, axis=0).min()
    if objects:
        view.show_objects(objects)


class CondyleScans(fields.Group):
    attached_as = "Scene.condyle_scans"
    scans = fields.groups(CondyleScan)
    lie = fields.choice("Scans Lie", items=_LAYOUTS, update=_lay_out)
    side = fields.choice("Side", items=[*SIDES, ("unset", "Not Chosen", "", 2)], default="unset")
    unit = unit_field()
    first_kind = fields.choice("First Joint", "The kind of the most proximal joint", items=KINDS, default="mtp")
    midline = fields.pointer(
        bpy.types.Object, "Midline", "For half a pelvis: an empty or a plane whose X and Y span the midsagittal plane"
    )
    claws = fields.flag("Toes End in Claws", "The last joint of each toe is an ungual's", default=True)
    smooth = fields.integer("Smooth", "Passes of smoothing", default=DEFAULT_SMOOTH, min=0, max=1000)

    def present(self) -> list[CondyleScan]:
        """The scans whose objects have not been deleted."""
        return [scan for scan in self.scans if scan.object and scan.object.users_collection]

    def objects(self) -> list[Any]:
        return [scan.object for scan in self.present()]

    def scan_of(self, obj: Any) -> CondyleScan:
        return next(scan for scan in self.scans if scan.object == obj)

    def forget_directions(self) -> None:
        for scan in self.scans:
            scan.dorsal, scan.distal, scan.end, scan.parent = [0, 0, 0], [0, 0, 0], [0, 0, 0], None

    def use(self, objects: Sequence[Any], sources: Sequence[str] = ()) -> None:
        """Start a new list. The unit is guessed from the scans' size, and the panel shows it."""
        self.scans.clear()
        for obj, source in zip(objects, sources or [""] * len(objects), strict=True):
            scan = self.scans.add()
            scan.object, scan.source = obj, source
        meshes.current_depsgraph()
        self.unit = bones.likely_unit(max(obj.dimensions.length for obj in objects))
        self.lie = "placed"

    def missing(self) -> str | None:
        """What the user has still to say before the scans can be rigged."""
        scans = self.present()
        oriented = [scan for scan in scans if any(scan.dorsal) and (self.lie == "placed" or any(scan.distal))]
        if len(scans) < 2:
            return "Import two scans or more first"
        if self.side == "unset":
            return "Choose the side: a left bone upside down looks like a right one"
        if not oriented or (self.lie == "apart" and not any(scan.parent for scan in oriented)):
            return "Point out dorsal: the shapes of bones cannot tell"
        return None


def outward(mesh: Mesh, hit: Hit) -> Floats:
    """The unit vector out of a bone at a click. A shaft has ridges, so nearby faces and the line of sight count."""
    near = np.linalg.norm(mesh.triangles.mean(axis=1) - hit.point, axis=1) < _AROUND * mesh.size
    alike = mesh.face_normals[near] @ hit.normal
    weights = mesh.areas[near] * np.sign(alike) * (np.abs(alike) > 0.5)
    return unit(unit(weights @ mesh.face_normals[near]) + hit.towards_eye)
