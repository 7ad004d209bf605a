"""What a .blend file stores of a body: `Scene.condyle_body`. The numbers of enum items are stored: keep them.

Lengths are plain numbers in metres, because a traced drawing may be at any scale in the scene.
"""

from typing import Any

import bpy

from ..._errors import CondyleError
from ..host import fields, file_state, meshes

VERSION = 1
NEWER = "this body was saved by a newer Condyle; update the add-on to use it"

_SOURCES = [
    ("curves", "Curves", "Outlines traced in Front and Top view", 0),
    ("images", "Images", "A lateral and a dorsal silhouette", 1),
    ("table", "Table", "A table of slices, or of digitised contours", 2),
    ("mesh", "Mesh", "Any closed mesh that lies along X", 3),
]
_SCALINGS = [
    ("units", "As Drawn", "The scene's units, or the table's", 0),
    ("known", "Known Length", "Scale by a length that was measured on the specimen, such as the femur's", 1),
    ("length", "Body Length", "Scale to a length from snout to tail tip, measured along X", 2),
]
_HEADS = [("left", "−X", "The snout is at the left in Front view", 0), ("right", "+X", "The snout is at the right", 1)]
METHODS = [
    ("exact", "Exact", "Superellipse frusta, integrated exactly", 0),
    ("paper", "Paper", "The approximation of Snively et al. 2019", 1),
    ("gdi", "GDI", "Graphic double integration: each slice is a cylinder on its front face", 2),
]
_STANCES = [
    ("planted", "Planted", "The axial body turns about its own centre of mass", 0),
    ("one_leg", "One Leg", "The body and the swing leg turn about their common centre of mass", 1),
]
INDICES = [
    ("force", "Force", "Ilium area over yaw inertia", 0),
    ("caudofemoralis", "Caudofemoralis", "The muscle's section over yaw inertia", 1),
    ("moment", "Moment", "Relative torque, from ilium area and body mass, over yaw inertia", 2),
]
_MUSCLES = [
    ("tail", "From Tail", "A semicircle below the caudal ribs, less the centrum", 0),
    ("area", "Area", "An area found elsewhere", 1),
]


def _usable(settings: "CondyleBody", obj: Any) -> bool:
    return bool(obj.users_scene) and obj not in (settings.loft, settings.loft_legs, settings.marker)


def _is_shape(settings: "CondyleBody", obj: Any) -> bool:
    return obj.type in ("CURVE", "MESH") and _usable(settings, obj)


def _is_mesh(settings: "CondyleBody", obj: Any) -> bool:
    return meshes.has_surface(obj) and _usable(settings, obj)


def _object(name: str, description: str, poll: Any = _is_shape) -> Any:
    return fields.pointer(bpy.types.Object, name, description, poll=poll, update=file_state.note_edit)


def _number(name: str, description: str, default: float = 0, **options: Any) -> float:
    usual: dict[str, Any] = {"min": 0, "precision": 3, "step": 1, "options": set()}
    return fields.number(name, description, default=default, update=file_state.note_edit, **usual | options)


def _choice(name: str, items: Any) -> str:
    return fields.choice(name, items=items, update=file_state.note_edit)


def _path(name: str, description: str, update: Any = file_state.note_edit) -> str:
    return fields.path(name, description, update=update)


def _exponent(name: str = "Exponent") -> float:
    description = "Of the superellipse sections: 2 is an ellipse, and more is squarer"
    return _number(name, description, 2.3, min=0.5, max=1000, soft_min=1.5, soft_max=4, precision=2, step=5)


def _density(name: str = "Density (kg/m³)") -> float:
    return _number(name, "Of the tissue, without air", 1000, min=1, soft_max=2000, precision=0, step=1000)


def _share(name: str, description: str, default: float = 0) -> float:
    return _number(name, description, default, max=99.9, subtype="PERCENTAGE", precision=1, step=100)


class CondyleRegion(fields.Group):
    name = fields.text("Name", "Sensitivity cases vary `trunk` and `tail`", update=file_state.note_edit)
    start = _share("Starts At", "Of the body's length, from the snout")
    exponent = _exponent()
    density = _density()
    air = _share("Air", "The share of the region's volume that weighs nothing")


class CondyleStudy(fields.Group):
    """The comparison of specimens."""

    table = _path("Table", "A CSV table of specimens; it is made when the first is added", None)
    taxon = fields.text("Taxon", "This body's name, as on its tip of the tree")
    group = fields.text("Group", "The group in which this body is compared")
    first_age = fields.number("FAD (Ma)", "First appearance; 0 for none", min=0)
    last_age = fields.number("LAD (Ma)", "Last appearance; 0 for the same as the first", min=0)
    replace = fields.flag("Replace", "Replace a specimen of the same name")
    tree = _path("Tree", "A Newick or Nexus tree; without one, agility is only plotted", None)
    index = fields.choice("Index", items=INDICES)
    by_group = fields.flag("Compare Groups", "Run phylANCOVA on the group column", default=True)
    date = fields.flag("Date Tree", '"Equal" time calibration from the table\'s FAD column')
    root_length = fields.number("Root (Myr)", "The root's age less the oldest FAD", default=1, min=0)
    to_last = fields.flag("Tips to LAD", "Extend each tip to its last appearance")
    drop_unmatched = fields.flag("Drop Unmatched", "Leave out taxa that lack a tip, a row or a value")


class CondyleBody(fields.Group):
    attached_as = "Scene.condyle_body"
    # 0 until a body has been built, so that the number is always stored.
    version = fields.integer(options={"HIDDEN"})
    source = _choice("Source", _SOURCES)
    lateral = _object("Lateral", "The outline of head, trunk and tail in Front view (X and Z)")
    dorsal = _object("Dorsal", "The same outline in Top view (X and Y)")
    leg = _object("Leg", "The outline of one straight hind leg in Front view")
    lateral_image = _path("Lateral", "A silhouette of head, trunk and tail from the side")
    dorsal_image = _path("Dorsal", "The same from above, facing the same way")
    leg_image = _path("Leg", "One hind leg from the side, on a canvas of the lateral image's size")
    table = _path("Table", "Slices (x, half_width, half_height) or contours (contour, x, y)")
    mesh = _object("Body", "A closed mesh of head, trunk and tail", _is_mesh)
    leg_mesh = _object("Leg", "A closed mesh of one hind leg, in its place", _is_mesh)
    head = _choice("Head", _HEADS)
    slices = fields.integer("Slices", default=100, min=60, max=5000, soft_max=300, update=file_state.note_edit)

    scaling = _choice("Scale", _SCALINGS)
    bar = _object("Line", "A line traced along the known length; its two farthest points count")
    known_length = _number("Known (m)", "The real length of that line")
    drawn_length = _number("Drawn", "The known length in the image's pixels or the table's unit", precision=1)
    length = _number("Length (m)", "From snout to tail tip, along X")

    exponent = _exponent()
    density = _density()
    regions = fields.groups(CondyleRegion)
    active_region = fields.integer("Region")
    air = fields.pointer(
        bpy.types.Collection,
        "Air Spaces",
        "A collection of closed meshes inside the body, which weigh nothing",
        update=file_state.note_edit,
    )
    leg_half_width = _number("Half-Width (m)", "From the femur's midline to the outside of the thigh")
    leg_offset = _number("Offset (m)", "From the body's midline to the femur's; 0 puts it at the body wall")
    leg_taper = fields.flag(
        "Taper", "Narrow the leg with its outline; the paper keeps one width throughout", update=file_state.note_edit
    )
    leg_exponent = _exponent()
    leg_density = _density()

    method = _choice("Method", METHODS)
    stance = _choice("Stance", _STANCES)
    ilium = _object("Ilium", "The ilium's outline in Front view, or its mesh")
    ilium_area = _number("Area (cm²)", "The ilium's area in lateral view, when none is traced", precision=1, step=1000)
    muscle = _choice("Caudofemoralis", _MUSCLES)
    muscle_area = _number("Area (cm²)", "The greatest section of the caudofemoralis", precision=1, step=1000)
    tail_depth = _number("Depth (m)", "From the caudal ribs to the tip of the deepest haemal spine")
    centrum_width = _number("Centrum Width (m)", "Of that vertebra")
    centrum_height = _number("Centrum Height (m)", "Of that vertebra")
    ribcage = _share("Ribcage ±", "How far the trunk's width is varied", 10)

    study = fields.group(CondyleStudy)
    loft = fields.pointer(bpy.types.Object)
    loft_legs = fields.pointer(bpy.types.Object)
    marker = fields.pointer(bpy.types.Object)

    def checked(self) -> "CondyleBody":
        if self.version > VERSION:
            raise CondyleError(NEWER)
        return self
