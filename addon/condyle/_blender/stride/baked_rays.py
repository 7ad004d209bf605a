"""The rays of every frame as one object that renders, with no handler and no add-on.

Its mesh holds them all as edges in the world. Geometry Nodes keep those of the present frame and make them rods.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError
from ..._stride.model import carried, placements
from ..._stride.seats import units_of
from ..joint import joints
from ..joint.properties import CondyleJoint
from ..joint.showing import drawing
from . import strides

# On the object: the key of the first joint that it was baked for, so that baking again replaces it.
_MARK = "condyle_rays"
_NAME = "Condyle rays"
_MOST_RAYS, _SHADES = 5_000_000, 6


def bake(scene: Any, chosen: Sequence[CondyleJoint], *, most: int = 200, thickness: float = 1.0) -> Any:
    """At most `most` rays a joint, the same ones on every frame. A pose that is not viable has none."""
    first, last = strides.frame_range(scene)
    if (last - first + 1) * len(chosen) * most > _MOST_RAYS:
        raise CondyleError(f"that is over {_MOST_RAYS:,} rays; bake fewer frames, or fewer rays a joint")
    foot, cycle = strides.read(scene, chosen, np.arange(first, last + 1))
    proximal, ends, colours, times, radii = placements(foot, cycle)[0], [], [], [], []
    for index, (record, link) in enumerate(zip(chosen, foot.links, strict=True)):
        engine = joints.engine_of(record)
        for frame, placement, configuration in zip(
            cycle.frames, proximal[:, index], cycle.configurations[:, index], strict=True
        ):
            inspection = engine.inspect(configuration)
            if inspection.scores.viable[0]:
                count = len(inspection.rays.lengths)
                kept = (np.diff(np.arange(count + 1) * min(most, count) // count) > 0)[
                    np.isfinite(inspection.rays.lengths)
                ]
                lines, tints = (each[kept.repeat(2)] for each in drawing.hit_lines(inspection.rays))
                ends.append(carried(placement @ link.fixed, lines))
                colours.append(tints)
                times.append(np.full(len(lines), frame))
                radii.append(np.full(len(lines), 3 * thickness * units_of(link.joint)[3]))
    if not sum(map(len, ends)):
        raise CondyleError("no joint is viable with a ray that hits on any frame, so there is nothing to bake")
    data = _mesh(*(np.concatenate(each) for each in (ends, colours, times, radii)))
    return _place(scene, chosen[0], data)


def _mesh(ends: Floats, colours: Floats, times: Floats, radii: Floats) -> Any:
    data: Any = bpy.data.meshes.new(_NAME)
    data.vertices.add(len(ends))
    data.vertices.foreach_set("co", ends.astype(np.float32).ravel())
    data.edges.add(len(ends) // 2)
    data.edges.foreach_set("vertices", np.arange(len(ends), dtype=np.int32))
    for name, kind, part, values in (
        ("frame", "INT", "value", times.astype(np.int32)),
        ("radius", "FLOAT", "value", radii.astype(np.float32)),
        ("colour", "FLOAT_COLOR", "color", colours.astype(np.float32)),
    ):
        data.attributes.new(name, kind, "POINT").data.foreach_set(part, values.ravel())
    data.update()
    return data


def _place(scene: Any, record: CondyleJoint, data: Any) -> Any:
    obj: Any = next((each for each in scene.objects if each.get(_MARK) == record.key), None)
    if obj is None:
        obj = bpy.data.objects.new(f"{(strides.armature_of(record) or record.id_data).name} rays", data)
        obj[_MARK], obj.hide_select = record.key, True
        record.id_data.users_collection[0].objects.link(obj)
        obj.modifiers.new(_NAME, "NODES").node_group = bpy.data.node_groups.get(_NAME) or _nodes()
    else:
        old, obj.data = obj.data, data
        if not old.users:
            bpy.data.meshes.remove(old)
    return obj


def _material(shade: int) -> Any:
    """They differ only in the colour that Solid view and Workbench show, which cannot read the rods' attribute."""
    material: Any = bpy.data.materials.new(_NAME)
    material.diffuse_color = drawing.SHORTEST + shade / (_SHADES - 1) * (drawing.LONGEST - drawing.SHORTEST)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    colour = tree.nodes.new("ShaderNodeAttribute")
    colour.attribute_name, colour.location = "colour", (-250, 200)
    surface = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    # They lie in the shade between two bones.
    surface.inputs["Emission Strength"].default_value = 0.8
    for name in ("Base Color", "Emission Color"):
        tree.links.new(colour.outputs["Color"], surface.inputs[name])
    return material


def _nodes() -> Any:
    tree: Any = bpy.data.node_groups.new(_NAME, "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")

    def add(kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        node = tree.nodes.new(kind)
        node.location = 180 * len(tree.nodes), -160 * (len(tree.nodes) % 3)
        for name, value in settings.items():
            setattr(node, name, value)
        for name, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node

    def attribute(name: str) -> Any:
        return add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type="FLOAT").outputs[0]

    now = add("ShaderNodeMath", {0: add("GeometryNodeInputSceneTime", {}).outputs["Frame"]}, operation="ROUND")
    due = add("ShaderNodeMath", {0: attribute("frame"), 1: now.outputs[0], 2: 0.25}, operation="COMPARE")
    every = add("NodeGroupInput", {}).outputs[0]
    kept = add("GeometryNodeSeparateGeometry", {"Geometry": every, "Selection": due.outputs[0]})
    curves = add("GeometryNodeMeshToCurve", {"Mesh": kept.outputs[0]})
    profile = add("GeometryNodeCurvePrimitiveCircle", {"Resolution": 4, "Radius": 1})
    rods = add("GeometryNodeCurveToMesh", {"Curve": curves.outputs[0], "Profile Curve": profile.outputs[0]})
    # Before Blender 4.5 the node reads the radius by itself.
    if "Scale" in rods.inputs:
        tree.links.new(attribute("radius"), rods.inputs["Scale"])
    blue = add("GeometryNodeInputNamedAttribute", {"Name": "colour"}, data_type="FLOAT_VECTOR")
    share = add("ShaderNodeSeparateXYZ", {0: blue.outputs[0]}).outputs["Z"]
    for shade in range(_SHADES):
        longer = add("ShaderNodeMath", {0: share, 1: (shade - 0.5) / (_SHADES - 1)}, operation="GREATER_THAN")
        paint = {"Geometry": rods.outputs[0], "Selection": longer.outputs[0], "Material": _material(shade)}
        rods = add("GeometryNodeSetMaterial", paint)
    add("NodeGroupOutput", {0: rods.outputs[0]})
    return tree
