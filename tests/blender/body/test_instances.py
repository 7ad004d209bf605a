"""Whatever Blender draws is weighed: instances, and surfaces that are no meshes."""

from itertools import pairwise
from math import pi

import bpy
import pytest

from condyle._blender.body import weighing


def cube(size, x=0.0):
    bpy.ops.mesh.primitive_cube_add(size=size, location=(x, 0, 0))
    return bpy.context.object


def doubled(obj, shift):
    """Geometry Nodes add an instance of the mesh beside it."""
    tree = bpy.data.node_groups.new("double", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeGeometryToInstance", "GeometryNodeTransform", "GeometryNodeJoinGeometry"
    nodes = [tree.nodes.new(kind) for kind in (*kinds, "NodeGroupOutput")]
    for first, second in (*pairwise(nodes), (nodes[0], nodes[3])):
        tree.links.new(first.outputs[0], second.inputs[0])
    nodes[2].inputs["Translation"].default_value = shift, 0, 0
    obj.modifiers.new("double", "NODES").node_group = tree
    return obj


def instanced(obj, x):
    """An empty that shows a collection, which is itself in no scene."""
    collection = bpy.data.collections.new("source")
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    bpy.ops.object.collection_instance_add(collection=collection.name, location=(x, 0, 0))
    return bpy.context.object


def nurbs_ball():
    bpy.ops.surface.primitive_nurbs_surface_sphere_add(radius=1)
    bpy.context.object.data.resolution_u = bpy.context.object.data.resolution_v = 16
    return bpy.context.object


def weigh(body, air=None):
    settings = bpy.context.scene.condyle_body
    settings.source, settings.mesh = "mesh", body
    if air:
        settings.air = bpy.data.collections.new("air")
        settings.air.objects.link(air)
    return weighing.build(bpy.context).found


def test_a_body_with_an_instance_weighs_both():
    found = weigh(doubled(cube(1, x=10), 3))
    assert (found["mass"], found["com"]) == pytest.approx((2000, 11.5))


@pytest.mark.parametrize(
    ("make", "volume"),
    [(lambda: doubled(cube(1, -1), 2), 2), (lambda: instanced(cube(1), 1), 1), (nurbs_ball, 4 * pi / 3)],
    ids=["nodes", "collection", "nurbs"],
)
def test_an_air_space_of_any_kind_is_taken_out(make, volume):
    # The facets of the ball lie inside the true sphere.
    assert weigh(cube(4), make())["air_volume"] == pytest.approx(volume, rel=0.01)


def test_a_nurbs_body_is_weighed_once():
    assert weigh(nurbs_ball())["mass"] == pytest.approx(4000 * pi / 3, rel=0.01)
