"""From a scene's body settings to a Body in metres."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._body.agility import CM2_PER_M2
from ..._body.parts import Part, Tissue
from ..._body.shells import closed
from ..._body.slicing import Drawing, Leg
from ..._errors import CondyleError
from ..._files.body.bodies import Built, Recipe, Scaling, from_drawing, from_meshes, read_body
from ..host import meshes
from ..host.fields import from_float32, path_of
from . import tracing
from .settings import CondyleBody


def build(settings: CondyleBody, depsgraph: Any) -> tuple[Built, float]:
    """The body, and the metres in one scene unit where it is shown: over its outlines, or at life size."""
    recipe = _recipe(settings, depsgraph)
    if settings.source == "curves":
        built = from_drawing(_drawing(settings, depsgraph), recipe)
    elif settings.source == "mesh":
        if not settings.mesh:
            raise CondyleError("choose the body's mesh")
        axial, *legs = (_closed(obj, depsgraph) for obj in (settings.mesh, settings.leg_mesh) if obj)
        built = from_meshes(axial, legs[0] if legs else None, recipe)
    elif settings.source == "table":
        built = read_body(path_of(settings.table, "a table of slices or contours"), recipe)
    else:
        lateral = path_of(settings.lateral_image, "the lateral image")
        leg = path_of(settings.leg_image, "the leg's image") if settings.leg_image else None
        built = read_body(lateral, recipe, path_of(settings.dorsal_image, "the dorsal image"), leg)
    metres = built.scale if in_scene(settings) else unit_of(settings.id_data)
    scaled = np.diag([metres, metres, metres, 1])
    if air := [Part(repr(obj.name), _closed(obj, depsgraph).transformed(scaled)) for obj in air_spaces(settings)]:
        built = replace(built, body=replace(built.body, air=(*built.body.air, *air)))
    if settings.ilium:
        return replace(built, ilium=tracing.lateral_area(settings.ilium, depsgraph) * metres**2 * CM2_PER_M2), metres
    return replace(built, ilium=from_float32(settings.ilium_area) or built.ilium), metres


def muscle(settings: CondyleBody) -> tuple[float | None, list[float] | None]:
    """The caudofemoralis as an area, or as the tail's three measurements."""
    if settings.muscle == "area":
        return from_float32(settings.muscle_area) or None, None
    tail = [from_float32(value) for value in (settings.tail_depth, settings.centrum_width, settings.centrum_height)]
    return None, tail if tail[0] else None


def in_scene(settings: CondyleBody) -> bool:
    return settings.source in ("curves", "mesh")


def unit_of(scene: Any) -> float:
    """Metres to a scene unit. Blender ignores its unit scale while there is no unit system."""
    return 1.0 if scene.unit_settings.system == "NONE" else from_float32(scene.unit_settings.scale_length)


def air_spaces(settings: CondyleBody) -> list[Any]:
    """Every object of the collection that has a surface, or instances of one."""
    return [obj for obj in (settings.air.all_objects if settings.air else ()) if meshes.has_surface(obj)]


def _closed(obj: Any, depsgraph: Any) -> Any:
    return closed(tracing.world_mesh(obj, depsgraph), f"the mesh {obj.name!r}")


def _drawing(settings: CondyleBody, depsgraph: Any) -> Drawing:
    if not (settings.lateral and settings.dorsal):
        raise CondyleError("choose or add a lateral and a dorsal outline")
    return Drawing(
        tracing.outline(settings.lateral, "lateral", depsgraph),
        tracing.outline(settings.dorsal, "dorsal", depsgraph),
        tracing.outline(settings.leg, "lateral", depsgraph) if settings.leg else None,
    )


def _scaling(settings: CondyleBody, depsgraph: Any) -> Scaling:
    if settings.scaling == "length":
        return Scaling(length=from_float32(settings.length))
    if settings.scaling == "units":
        return Scaling(scale=unit_of(settings.id_data)) if in_scene(settings) else Scaling()
    if not in_scene(settings):
        return Scaling(known=from_float32(settings.known_length), drawn=from_float32(settings.drawn_length) or None)
    return Scaling(
        known=from_float32(settings.known_length), drawn=settings.bar and tracing.reach(settings.bar, depsgraph)
    )


def _recipe(settings: CondyleBody, depsgraph: Any) -> Recipe:
    regions = [
        (
            from_float32(each.start) / 100,
            Tissue(each.name, from_float32(each.exponent), from_float32(each.density), from_float32(each.air) / 100),
        )
        for each in settings.regions
    ]
    tissue = Tissue("leg", from_float32(settings.leg_exponent), from_float32(settings.leg_density))
    leg = Leg(
        from_float32(settings.leg_half_width), from_float32(settings.leg_offset) or None, settings.leg_taper, tissue
    )
    axial = Tissue("", from_float32(settings.exponent), from_float32(settings.density))
    return Recipe(axial, regions, _scaling(settings, depsgraph), leg, settings.slices, settings.head == "left")
