"""The generated theropod, as outlines in a scene."""

from math import dist
from typing import Any

import bpy

from ..._samples import theropod
from . import lofts, sources, tracing
from .settings import CondyleBody


def add_regions(settings: CondyleBody, regions: Any) -> None:
    for start, tissue in regions:
        region = settings.regions.add()
        region.name, region.start, region.air = tissue.name, 100 * start, 100 * tissue.air
        region.exponent, region.density = tissue.exponent, tissue.density


def add_theropod(scene: Any) -> None:
    """At life size in the scene's units. Every setting but the comparison's becomes the sample's."""
    settings, scale = CondyleBody.of(scene).checked(), 1 / sources.unit_of(scene)
    for name in set(settings.bl_rna.properties.keys()) - {"rna_type", "name", "study", "loft", "loft_legs", "marker"}:
        settings.property_unset(name)
    collection = bpy.data.collections.new(theropod.NAME)
    lofts.collection_of(scene).children.link(collection)
    for role, label, points in (
        ("lateral", "Lateral", theropod.LATERAL),
        ("dorsal", "Dorsal", theropod.DORSAL),
        ("leg", "Leg", theropod.LEG),
        ("ilium", "Ilium", theropod.ILIUM),
        ("bar", "Femur", theropod.FEMUR),
    ):
        view, scaled = "dorsal" if role == "dorsal" else "lateral", [(a * scale, b * scale) for a, b in points]
        setattr(settings, role, tracing.create_curve(collection, f"{label} (generated)", scaled, view))
    settings.scaling, settings.known_length = "known", round(dist(*theropod.FEMUR), 3)
    settings.leg_half_width, settings.leg_offset = theropod.LEG_HALF_WIDTH, theropod.LEG_OFFSET
    settings.leg_taper = True
    settings.tail_depth, settings.centrum_width, settings.centrum_height = theropod.TAIL
    add_regions(settings, theropod.REGIONS)
    settings.air = bpy.data.collections.new("Air spaces")
    collection.children.link(settings.air)
    settings.air.objects.link(_lungs(scale))
    settings.study.taxon = theropod.NAME


def _lungs(scale: float) -> Any:
    import bmesh

    data, ball = bpy.data.meshes.new("Lungs (generated)"), bmesh.new()
    bmesh.ops.create_icosphere(ball, subdivisions=2, radius=1)
    ball.to_mesh(data)
    ball.free()
    obj: Any = bpy.data.objects.new(data.name, data)
    obj.location, obj.scale = ([scale * value for value in values] for values in theropod.LUNGS)
    obj.display_type, obj.show_in_front, obj.hide_render = "WIRE", True, True
    return obj
