"""Library overrides, as an animator makes them. The Blender application runs this too, so it needs only bpy."""

import bpy


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def plain_rig():
    """A collection with an armature that carries a cube, and nothing of Condyle's."""
    collection = bpy.data.collections.new("plain")
    bpy.context.scene.collection.children.link(collection)
    bpy.ops.object.armature_add()
    bpy.ops.mesh.primitive_cube_add()
    cube, armature = bpy.data.objects["Cube"], bpy.data.objects["Armature"]
    cube.parent, cube.parent_type, cube.parent_bone = armature, "BONE", armature.data.bones[0].name
    for obj in (cube, armature):
        collection.objects.link(obj)
    return collection.name


def sample_foot():
    bpy.ops.condyle.load_foot()
    return bpy.data.objects["III_mtp"].users_collection[0].name


def override(library, collection, *, editable=True):
    """Link a collection into a new file, and override all of it."""
    new_file()
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.collections = [collection]
    context = bpy.context
    linked.collections[0].override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=editable)
    context.view_layer.update()


def override_often(make, folder, times):
    """Blender compares overrides on several threads as it makes and saves them, which once crashed it."""
    new_file()
    collection = make()
    bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/library.blend")
    for _ in range(times):
        override(f"{folder}/library.blend", collection)
    bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/shot.blend")
    return sum(bool(obj.override_library) for obj in bpy.context.scene.objects)
