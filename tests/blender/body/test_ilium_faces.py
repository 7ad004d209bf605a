import bpy
import pytest

from condyle import CondyleError
from condyle._blender.body import tracing


def test_marks_that_a_modifier_drops_do_not_make_the_whole_mesh_the_ilium():
    bpy.ops.mesh.primitive_uv_sphere_add()
    obj = bpy.context.object
    obj.data.attributes.new(tracing.ILIUM_FACES, "INT", "FACE").data[100].value = 1
    obj.modifiers.new("Remesh", "REMESH")
    with pytest.raises(CondyleError, match="modifier"):
        tracing.lateral_area(obj, bpy.context.evaluated_depsgraph_get())
