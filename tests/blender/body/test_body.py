import csv
import json
import os
from math import pi
from pathlib import Path

import bpy
import numpy as np
import pytest
import trimesh
from PIL import Image

import condyle
from condyle._blender.body import specimens, tracing, weighing
from condyle._blender.host import meshes

ROOT = Path(__file__).parents[3]
ops = bpy.ops.condyle


def found():
    weighing.refresh()
    state = weighing.state_of(bpy.context.scene)
    assert not state.error
    return state.found


def three(result):
    return [result["mass"], result["com"], result["yaw_inertia"]]


def solid(obj):
    mesh = meshes.read_data(obj.data).mesh
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def cube(**options):
    bpy.ops.mesh.primitive_cube_add(**options)
    return bpy.context.object


@pytest.fixture
def settings(fresh_scene):
    return fresh_scene.condyle_body


@pytest.fixture
def theropod(settings):
    ops.load_theropod()
    return settings


@pytest.fixture
def solid_theropod(theropod):
    theropod.air, theropod.scaling = None, "units"
    for region in theropod.regions:
        region.air = 0
    return theropod


@pytest.fixture
def block(settings):
    settings.source, settings.mesh = "mesh", cube(location=(5, 0, 1))
    settings.mesh.scale = -2, 1, 0.5
    ops.build_body()
    return settings


def test_loft_agrees_with_the_frusta(solid_theropod):
    result, surface = found(), solid(solid_theropod.loft)
    lofted = [1000 * surface.volume, surface.center_mass[0], 1000 * surface.moment_inertia[2, 2]]
    assert lofted == pytest.approx(three(result), rel=0.005)
    assert 1000 * solid(solid_theropod.loft_legs).volume == pytest.approx(2 * result["leg"]["mass"], rel=0.005)


def test_body_is_recovered_from_its_rendered_silhouettes(solid_theropod, fresh_scene, tmp_path):
    wanted, render = found(), fresh_scene.render
    for obj in fresh_scene.objects:
        obj.hide_render = obj != solid_theropod.loft
    bpy.ops.object.camera_add()
    camera = fresh_scene.camera = bpy.context.object
    camera.data.type, camera.data.ortho_scale = "ORTHO", 8
    render.engine, render.film_transparent, render.use_compositing = "CYCLES", True, False
    render.resolution_x, render.resolution_y, render.resolution_percentage = 1000, 240, 100
    fresh_scene.cycles.samples, fresh_scene.cycles.use_denoising, fresh_scene.cycles.max_bounces = 4, False, 0
    for view, place, tilt in (("lateral", (3.8, -9, 2), pi / 2), ("dorsal", (3.8, 0, 9), 0)):
        camera.location, camera.rotation_euler, render.filepath = place, (tilt, 0, 0), str(tmp_path / f"{view}.png")
        bpy.ops.render.render(write_still=True)
        setattr(solid_theropod, f"{view}_image", render.filepath)
    solid_theropod.source, solid_theropod.scaling, solid_theropod.ilium = "images", "known", None
    solid_theropod.known_length, solid_theropod.drawn_length = 1, 125
    recovered = found()
    assert [recovered["mass"], recovered["com"] - 0.2, recovered["yaw_inertia"]] == pytest.approx(three(wanted), 0.02)


def test_known_length_scales_the_body_and_leaves_the_loft_on_its_outlines(theropod):
    before, place = found(), theropod.marker.location.copy()
    theropod.known_length *= 2
    after = found()
    assert three(after) == pytest.approx(np.array(three(before)) * [8, 2, 32], rel=1e-5)
    assert after["agility"]["ilium_area_cm2"] == pytest.approx(4 * before["agility"]["ilium_area_cm2"], rel=1e-5)
    assert (theropod.marker.location - place).length < 1e-5


def test_centre_of_mass_follows_edits_and_the_stance(solid_theropod):
    before = found()["com"]
    solid_theropod.lateral.data.splines[0].bezier_points[-10].co.y -= 0.3
    after = found()
    assert after["com"] < before - 0.005
    assert solid_theropod.marker.location[:] == pytest.approx(after["centre_of_mass"], abs=1e-6)
    solid_theropod.stance = "one_leg"
    assert found()["one_leg"]["centre_of_mass"] == pytest.approx(solid_theropod.marker.location[:], abs=1e-6)


def test_crossing_outlines_clear_the_body_until_mended(theropod):
    point, before = theropod.lateral.data.splines[0].bezier_points[14], found()["mass"]
    point.co.y -= 1
    with pytest.raises(RuntimeError, match=r"Lateral \(generated\)' crosses itself near"):
        ops.build_body()
    assert not theropod.loft.data.vertices and not theropod.marker.data.vertices
    point.co.y += 1
    assert found()["mass"] == pytest.approx(before, rel=1e-5)


def test_mirrored_mesh_in_centimetres_with_an_air_space(block, fresh_scene):
    assert three(found()) == pytest.approx([8000, 5, 8000 * 20 / 12])
    block.air = bpy.data.collections.new("Air")
    block.air.objects.link(cube(size=0.5, location=(6, 0, 1)))
    fresh_scene.unit_settings.scale_length = 0.01
    assert three(found())[:2] == pytest.approx([7875e-6, (8 * 5 - 0.125 * 6) / 787.5])
    assert block.marker.location.x == pytest.approx(100 * found()["com"])


def test_open_mesh_is_named(block):
    import bmesh

    editing = bmesh.new()
    editing.from_mesh(block.mesh.data)
    editing.faces.remove(editing.faces[:][0])
    editing.to_mesh(block.mesh.data)
    with pytest.raises(RuntimeError, match="'Cube' is open: 4 edges"):
        ops.build_body()


def test_ilium_from_selected_faces(block):
    import bmesh

    pelvis = cube(size=0.2, rotation=(0, 0, pi / 6))
    block.ilium = pelvis
    assert found()["agility"]["ilium_area_cm2"] == pytest.approx(400 * (0.5 + 3**0.5 / 2))
    bpy.ops.object.mode_set(mode="EDIT")
    for face in bmesh.from_edit_mesh(pelvis.data).faces:
        face.select = abs(face.normal.y) > 0.9
    ops.mark_ilium()
    bpy.ops.object.mode_set(mode="OBJECT")
    # The two faces overlap from the side, and between them reach as far as the whole cube does.
    assert found()["agility"]["ilium_area_cm2"] == pytest.approx(400 * (0.5 + 3**0.5 / 2))
    pelvis.rotation_euler.z = pi / 3
    assert found()["agility"]["ilium_area_cm2"] == pytest.approx(400 * 2 * 0.5, rel=1e-3)


def test_tracing_from_scratch(settings, tmp_path):
    Image.new("RGB", (40, 20)).save(tmp_path / "side.png")
    ops.add_reference(filepath=str(tmp_path / "side.png"), view="lateral")
    assert bpy.context.object.empty_display_size == 10
    for role in ("lateral", "dorsal"):
        ops.add_outline(role=role)
        getattr(settings, role).data.resolution_u = 1
    settings.exponent = 2
    ops.add_region()
    ops.remove_region()
    ops.build_body()
    assert [region["name"] for region in found()["regions"]] == ["head", "neck", "trunk"]
    # Both outlines are now twelve-sided, so the body is six frusta with similar ends.
    x, r = -5 * np.cos(np.arange(7) * pi / 6), np.sin(np.arange(7) * pi / 6)
    volume = pi * 0.7 * 0.5 * np.diff(x) @ (r[:-1] ** 2 + r[:-1] * r[1:] + r[1:] ** 2) / 3
    assert found()["volume"] == pytest.approx(volume, rel=1e-3)
    settings.dorsal.rotation_euler.x = pi / 2
    with pytest.raises(RuntimeError, match="edge-on in Top view"):
        ops.build_body()


def test_half_an_outline_needs_its_mirror(fresh_scene):
    data = bpy.data.meshes.new("Half")
    data.from_pydata([(0, 0, 0), (1, 1, 0), (4, 0, 0)], [(0, 1), (1, 2)], [])
    fresh_scene.collection.objects.link(obj := bpy.data.objects.new("Half", data))
    with pytest.raises(condyle.CondyleError, match="trace its other side"):
        tracing.outline(obj, "dorsal", bpy.context.evaluated_depsgraph_get())
    obj.modifiers.new("", "MIRROR").use_axis = False, True, False
    assert np.ptp(tracing.outline(obj, "dorsal", bpy.context.evaluated_depsgraph_get()), axis=0).tolist() == [4, 2]


def test_exported_tables(solid_theropod, tmp_path):
    wanted = found()
    for content in ("slices", "sensitivity"):
        ops.export_body(filepath=str(tmp_path / content), content=content)
    with (tmp_path / "sensitivity.csv").open() as stream:
        assert float(next(csv.DictReader(stream))["best"]) == pytest.approx(wanted["mass"])
    solid_theropod.regions.clear()
    solid_theropod.source, solid_theropod.table = "table", str(tmp_path / "slices.csv")
    assert found()["agility"] == pytest.approx(wanted["agility"])
    with pytest.raises(RuntimeError, match="one of the inputs"):
        ops.export_body(filepath=solid_theropod.table)


def test_specimens_are_added_and_compared_as_the_command_does(block, tmp_path):
    study, (data, tree) = block.study, (tmp_path / "study.csv", tmp_path / "tree.nwk")
    study.table, block.leg_mesh = str(data), cube(size=0.5, location=(5, 1, 0))
    tree.write_text("((a,b,c),(d,(e,f)));")
    for index, name in enumerate("abcdef"):
        block.density, block.ilium_area = 500 + 100 * index, 3000 + 700 * (index**2 % 5)
        study.taxon, study.group, study.first_age = name, "xy"[index // 3], 100 - 4 * index
        ops.add_specimen()
    study.tree, study.date, block.stance = str(tree), True, "one_leg"
    ops.compare_specimens()
    options = {"x": "mass_kg", "y": "agility_force_one_leg", "group": "group", "log": "both"}
    saved = json.loads((tmp_path / "study_pgls_force_one_leg.json").read_text())
    assert saved == condyle.pgls(data, tree, ages=data, root_length=1, **options)
    assert bpy.data.images["study_pgls_force_one_leg.png"].size[0] > 1000
    assert specimens._key(block) in specimens._Compared.current().last
    os.utime(data, (0, 0))
    assert specimens._key(block) not in specimens._Compared.current().last


def test_sample_file_is_the_generated_theropod(theropod):
    wanted = found()["agility"]
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "sample_rigs" / "generated_theropod.blend"))
    assert found()["agility"] == pytest.approx(wanted, rel=1e-4)


def test_body_from_a_newer_version_is_refused(block):
    block.version = 99
    with pytest.raises(RuntimeError, match="newer Condyle"):
        ops.build_body()
