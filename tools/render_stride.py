"""Render docs/images/stride.png: poses of the sample's refined walk with their baked rays. Needs the bpy wheel."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
from mathutils import Matrix, Vector
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "docs" / "images" / "stride.png"
WIDTH, ROW, CLOSE = 1280, 370, 560
# Each pose's frame, and where along X its third metatarsal ends in the picture, in mm.
POSES = {1: 0, 26: 305, 35: 580, 47: 900}
CLOSE_UP = 16
# How much of the rays shows through the bones.
SEE_THROUGH = 0.6
PAPER, INK = (255, 255, 255), (90, 90, 90)


def main() -> None:
    sys.path.insert(0, str(ROOT / "addon"))
    import condyle
    from condyle._blender.ik import foot_sample
    from condyle._blender.stride import baked_rays, strides
    from condyle._samples.foot import NOTICE

    condyle.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    animation = foot_sample.load(scene).animation_data
    animation.action = bpy.data.actions["Refined walk"]
    animation.action_slot = animation.action.slots[0]
    rays = baked_rays.bake(scene, strides.foot_records(scene), thickness=1.4)
    set_stage(scene)
    moving = [obj for obj in scene.objects if obj.type == "MESH" and not obj.hide_render]
    picture = Image.new("RGB", (WIDTH, ROW + CLOSE))
    poses = [freeze(scene, moving, frame, x) for frame, x in (*POSES.items(), (CLOSE_UP, -2000))]
    *row, close = (copies[moving.index(rays)] for copies in poses)
    for obj in moving:
        obj.hide_render = True
    picture.paste(render(scene, row, ROW, (455, 0, 184), (0, -1, 0), 1290), (0, 0))
    picture.paste(render(scene, [close], CLOSE, (-1940, -8, 62), (0.2, -1, 0.38), 345), (0, ROW))
    draw, font, ground = ImageDraw.Draw(picture), ImageFont.load_default(17), ROW - 1
    draw.line((0, ground, WIDTH, ground), fill=(190, 190, 190), width=2)
    draw.text((14, 14), NOTICE, fill=INK, font=font)
    draw.text((14, ROW + CLOSE - 30), "Rays run from red (shortest) to blue (longest)", fill=INK, font=font)
    palette = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
    picture.quantize(palette=palette).save(TARGET, optimize=True)


def set_stage(scene: Any) -> None:
    scene.render.engine, scene.render.film_transparent, scene.render.dither_intensity = "BLENDER_WORKBENCH", True, 0
    scene.display.shading.color_type, scene.display.render_aa = "MATERIAL", "5"
    scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 0.6
    for obj in scene.objects:
        obj.hide_render = obj.name in ("Ground", "Notice")
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.clip_start, scene.camera.data.clip_end = "ORTHO", 500, 1500
    scene.collection.objects.link(scene.camera)


def freeze(scene: Any, objects: list[Any], frame: int, x: float) -> list[Any]:
    """Still copies of the objects as they are on a frame."""
    scene.frame_set(frame)
    depsgraph, copies = bpy.context.evaluated_depsgraph_get(), []
    shift = Matrix.Translation((x - scene.objects["Metatarsal III"].matrix_world.translation.x, 0, 0))
    for obj in objects:
        copy = bpy.data.objects.new(obj.name, bpy.data.meshes.new_from_object(obj.evaluated_get(depsgraph)))
        copy.matrix_world = shift @ obj.matrix_world
        copies.append(copy)
    for copy in copies:
        scene.collection.objects.link(copy)
    return copies


def render(
    scene: Any, rays: list[Any], height: int, centre: tuple[float, ...], toward: tuple[float, ...], width: float
) -> Image.Image:
    """`toward` points at the camera, and `width` is in mm."""
    camera, backward, views = scene.camera, Vector(toward).normalized(), []
    camera.location, camera.data.ortho_scale = Vector(centre) + 1000 * backward, width
    camera.rotation_euler = backward.to_track_quat("Z", "Y").to_euler()
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, height
    for in_front in (False, True):
        for obj in rays:
            obj.show_in_front = in_front
        with TemporaryDirectory() as folder:
            scene.render.filepath = f"{folder}/view.png"
            bpy.ops.render.render(write_still=True)
            with Image.open(scene.render.filepath) as view:
                views.append(Image.alpha_composite(Image.new("RGBA", view.size, PAPER), view).convert("RGB"))
    return Image.blend(*views, SEE_THROUGH)


if __name__ == "__main__":
    main()
